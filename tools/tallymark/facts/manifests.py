"""What requirements files, manifests, lock files and workflows say of a source's version."""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from tallymark.model.errors import CheckError
from tallymark.model.facts import VersionDeclaration
from tallymark.parse.data_files import parse_data_file
from tallymark.util.values import has_version, is_same_version, strip_version_prefix

# From a file's path and text, a source and a version, to the file's declarations of that source.
ManifestReader = Callable[[str, str, str, str], Iterator[VersionDeclaration]]


def is_known_manifest(path: str) -> bool:
    return _reader(path) is not None


def read_version_declarations(path: str, text: str, source: str, version: str) -> tuple[VersionDeclaration, ...]:
    """A declaration with no version has empty text."""
    reader = _reader(path)
    try:
        return tuple(reader(path, text, source, version)) if reader else ()
    except (AttributeError, TypeError) as error:
        raise CheckError(f"{path} is not laid out as such a file should be", "fix it, or use a MATCH") from error


def _reader(path: str) -> ManifestReader | None:
    name = posixpath.basename(path)
    if re.search(r"(?:requirements|constraints)[^/]*(?:/[^/]+)?\.(?:txt|in)$", path):
        return _requirements
    if name.endswith((".yml", ".yaml")) and (name.startswith("action.") or ".github/" in path or "workflows/" in path):
        return _workflow
    return _BY_NAME.get(name)


def _same_project(one: str, other: str) -> bool:
    return canonicalize_name(one) == canonicalize_name(other.partition("[")[0])


def _specifier(specifier: str, version: str) -> VersionDeclaration:
    try:
        admits = SpecifierSet(specifier).contains(Version(version), prereleases=True)
    except ValueError:
        admits = specifier.lstrip("=") == version
    return VersionDeclaration(specifier, admits)


def _url_admits(url: str, version: str) -> bool:
    """Only the ref, or the name of the archive, gives a version."""
    return has_version(re.split("[/@]", url.partition("#egg=")[0])[-1], version)


def _requirement(text: str, source: str, version: str) -> Iterator[VersionDeclaration]:
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        return
    if _same_project(requirement.name, source):
        if requirement.url:
            yield VersionDeclaration(requirement.url, _url_admits(requirement.url, version))
        else:
            specifier = ",".join(sorted(map(str, requirement.specifier), reverse=True))
            yield _specifier(specifier, version)._replace(is_alternative=requirement.marker is not None)


def _requirements(path: str, text: str, source: str, version: str) -> Iterator[VersionDeclaration]:
    number = 1
    for line in re.split(r"(?<!\\)\n", text):
        requirement = re.sub(
            r"^(?:(?:-e|--editable) +)?(\S+)#egg=([\w.-]+).*", r"\2 @ \1", line.replace("\\\n", "").strip()
        )
        requirement = re.split(r"(?:^|\s)(?:#|--)", requirement, maxsplit=1)[0]
        yield from (found._replace(line=number) for found in _requirement(requirement, source, version))
        number += line.count("\n") + 1


def _pyproject(path: str, text: str, source: str, version: str) -> Iterator[VersionDeclaration]:
    data = parse_data_file(path, text)
    project, tool = data.get("project", {}), data.get("tool", {})
    lists = [
        project.get("dependencies", ()),
        *project.get("optional-dependencies", {}).values(),
        *data.get("dependency-groups", {}).values(),
        data.get("build-system", {}).get("requires", ()),
        tool.get("uv", {}).get("dev-dependencies", ()),
    ]
    for requirement in (item for items in lists for item in items if isinstance(item, str)):
        yield from _requirement(requirement, source, version)
    if source.lower() == "python" and "requires-python" in project:
        yield _specifier(project["requires-python"], version)
    poetry = tool.get("poetry", {})
    for own in (project, poetry):
        if "version" in own and _same_project(own.get("name", ""), source):
            yield _specifier(f"=={own['version']}", version)
    for table in (poetry, *poetry.get("group", {}).values()):
        for name, wanted in (*table.get("dependencies", {}).items(), *table.get("dev-dependencies", {}).items()):
            for choice in (wanted if isinstance(wanted, list) else [wanted]) if _same_project(name, source) else ():
                constraint = choice.get("version", choice.get("tag", "")) if isinstance(choice, dict) else choice
                yield _poetry(str(constraint), version)._replace(is_alternative=isinstance(wanted, list))


def _poetry(constraint: str, version: str) -> VersionDeclaration:
    def as_pep_440(clause: re.Match[str]) -> str:
        sign, base = clause[1], clause[2]
        if sign not in ("^", "~"):
            return f"{sign if sign not in ('', '=') else '=='}{base},"
        release = Version(base).release
        fixed = min(2, len(release)) if sign == "~" else next((i + 1 for i, n in enumerate(release) if n), len(release))
        return f">={base},=={'.'.join(map(str, release[:fixed]))}.*,"

    try:
        choices = [re.sub(r"([<>=!~^]*)\s*(v?[0-9][^\s,]*)[\s,]*", as_pep_440, part) for part in constraint.split("||")]
    except InvalidVersion:
        choices = []
    admits = any(_specifier(choice.strip(" ,"), version).is_satisfied for choice in choices)
    return VersionDeclaration("" if constraint.strip() == "*" else constraint, admits)


def _python_lock(path: str, text: str, source: str, version: str) -> Iterator[VersionDeclaration]:
    for package in parse_data_file(path, text).get("package", ()):
        if _same_project(package.get("name", ""), source):
            locked = package.get("version", "")
            yield VersionDeclaration(locked, _specifier(f"=={locked}", version).is_satisfied, is_alternative=True)


def _package_json(path: str, text: str, source: str, version: str) -> Iterator[VersionDeclaration]:
    data = parse_data_file(path, text)
    for table in ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies", "engines"):
        if (wanted := data.get(table, {}).get(source)) is not None:
            yield _npm_range(wanted, version)
    if data.get("name") == source and "version" in data:
        yield VersionDeclaration(data["version"], is_same_version(data["version"], version))


def _npm_range(wanted: str, version: str) -> VersionDeclaration:
    import semantic_version

    spec = re.sub(r"^(?:npm:.+@|workspace:)", "", wanted.strip())
    if re.fullmatch(r"[*^~]?|[a-zA-Z]+", spec):
        return VersionDeclaration("", is_satisfied=False)
    # npm takes spaces and a `v` after a sign, and the library does not.
    spec = " ".join(re.sub(r"([<>=~^])\s*v?", r"\1", spec).replace("~>", "~").split())
    padded = strip_version_prefix(version) + ".0" * (2 - version.count("."))
    try:
        admits = semantic_version.Version(padded) in semantic_version.NpmSpec(spec)
    except ValueError:
        admits = ":" in wanted and _url_admits(wanted, version)
    return VersionDeclaration(wanted, admits or wanted == version)


def _package_lock(path: str, text: str, source: str, version: str) -> Iterator[VersionDeclaration]:
    data = parse_data_file(path, text)
    packages: dict[str, Any] = data.get("packages", {})
    top = packages.get(f"node_modules/{source}") or data.get("dependencies", {}).get(source)
    nested = (package for place, package in packages.items() if place.endswith(f"/node_modules/{source}"))
    for package in [top] if top else nested:
        yield VersionDeclaration(
            package.get("version", ""), is_same_version(package.get("version", ""), version), is_alternative=True
        )


def _workflow(path: str, text: str, source: str, version: str) -> Iterator[VersionDeclaration]:
    """Read line by line, because the version of an action that is pinned by its commit stands in a comment."""
    action = rf"""["']?{re.escape(source)}(?:/[^@\s]*)?(?:@([^\s"',}}]+))?(?![\w.-])"""
    uses = re.compile(rf"(?i)[ -]*(?:\{{(?:[^#]*,)? *)?uses: *{action}(.*)")
    for number, line in enumerate(text.split("\n"), 1):
        if match := uses.match(line):
            ref, comment = match[1] or "", match[2].partition("#")[2].strip()
            if re.fullmatch("[0-9a-f]{40}", ref):
                stated = re.search(r"v?[0-9][\w.+-]*", comment)
                admits = (len(version) >= 7 and ref.startswith(version)) or bool(
                    stated and is_same_version(stated[0], version)
                )
                yield VersionDeclaration(f"{ref} ({comment})" if comment else ref, admits, number, commit=ref)
            else:
                yield VersionDeclaration(ref, is_same_version(ref, version), number)


_BY_NAME: dict[str, ManifestReader] = {
    "pyproject.toml": _pyproject,
    "uv.lock": _python_lock,
    "poetry.lock": _python_lock,
    "package.json": _package_json,
    "package-lock.json": _package_lock,
    "npm-shrinkwrap.json": _package_lock,
}
