"""Read the version of a pinned source from requirements files, manifests, lock files and workflows."""

import posixpath
import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from tallymark.facts.version_constraints import (
    check_npm_range,
    check_poetry_constraint,
    check_python_specifier,
    has_version_in_url,
)
from tallymark.model.errors import CheckError
from tallymark.model.facts import VersionDeclaration
from tallymark.parse.data_files import parse_data_file
from tallymark.util.regexes import lazy_regex
from tallymark.util.values import is_same_version

# Takes a file's path and text, a source and its pinned version, and yields the file's declarations of that source.
ManifestReader = Callable[[str, str, str, str], Iterator[VersionDeclaration]]

# `requirements-dev.txt`, `constraints.txt` or `requirements/base.in`.
_REQUIREMENTS_PATH = lazy_regex(r"(?:requirements|constraints)[^/]*(?:/[^/]+)?\.(?:txt|in)$")
# A line break with no backslash before it.
_UNESCAPED_NEWLINE = lazy_regex(r"(?<!\\)\n")
# `-e git+https://example.com/a.git@v1#egg=a`.
_EGG_REQUIREMENT = lazy_regex(r"^(?:(?:-e|--editable) +)?(?P<url>\S+)#egg=(?P<name>[\w.-]+).*")
# The start of a comment or an option: ` #` in `a==1 # why`, or ` --` in `a==1 --hash=sha256:0`.
_COMMENT_OR_OPTION = lazy_regex(r"(?:^|\s)(?:#|--)")
# The start of a workflow's line, up to the action: `  - uses: ` or `- { name: a, uses: `.
_USES_KEY_PATTERN = r"[ -]*(?:\{(?:[^#]*,)? *)?uses: *"
# What follows an action's name: `@v4`, `/restore@v4` or nothing.
_ACTION_SUFFIX_PATTERN = r"""(?:/[^@\s]*)?(?:@(?P<ref>[^\s"',}]+))?(?![\w.-])"""
# `4b825dc642cb6eb9a060e54bf8d69288fbee4904`.
_FULL_SHA1 = lazy_regex("[0-9a-f]{40}")
# `v4.1.0` or `2.0-rc1`.
_VERSION_IN_COMMENT = lazy_regex(r"v?[0-9][\w.+-]*")
_MIN_SHORT_HASH_LENGTH = 7


def is_known_manifest(path: str) -> bool:
    """Tell whether versions can be read from a file with this path."""
    return _find_reader(path) is not None


def read_version_declarations(path: str, text: str, source: str, version: str) -> tuple[VersionDeclaration, ...]:
    """Return the file's declarations of a source, each tested against the pinned version.

    A declaration that gives no version has empty text.
    """
    reader = _find_reader(path)
    if not reader:
        return ()
    try:
        return tuple(reader(path, text, source, version))
    except (AttributeError, TypeError) as error:
        raise CheckError(f"{path} is not laid out as such a file should be", "fix it, or use a MATCH") from error


def _find_reader(path: str) -> ManifestReader | None:
    name = posixpath.basename(path)
    if _REQUIREMENTS_PATH.search(path):
        return _read_requirements_file
    if name.endswith((".yml", ".yaml")) and (name.startswith("action.") or ".github/" in path or "workflows/" in path):
        return _read_workflow
    return _READERS_BY_FILE_NAME.get(name)


def _is_same_project(name: str, source: str) -> bool:
    """Tell whether a Python project's name is that of the source, which may have extras, as in `a[b]`."""
    return canonicalize_name(name) == canonicalize_name(source.partition("[")[0])


def _read_requirement(text: str, source: str, version: str) -> VersionDeclaration | None:
    """Return the declaration in one PEP 508 requirement, or None if it is invalid or is for another project."""
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        return None
    if not _is_same_project(requirement.name, source):
        return None
    if requirement.url:
        return VersionDeclaration(requirement.url, has_version_in_url(requirement.url, version))
    specifier = ",".join(sorted(map(str, requirement.specifier), reverse=True))
    return check_python_specifier(specifier, version)._replace(is_alternative=requirement.marker is not None)


def _read_requirements_file(path: str, text: str, source: str, version: str) -> Iterator[VersionDeclaration]:
    line_number = 1
    for logical_line in _UNESCAPED_NEWLINE.split(text):
        requirement = logical_line.replace("\\\n", "").strip()
        requirement = _EGG_REQUIREMENT.sub(r"\g<name> @ \g<url>", requirement)
        requirement = _COMMENT_OR_OPTION.split(requirement, maxsplit=1)[0]
        if declaration := _read_requirement(requirement, source, version):
            yield declaration._replace(line=line_number)
        line_number += logical_line.count("\n") + 1


def _read_pyproject(path: str, text: str, source: str, version: str) -> Iterator[VersionDeclaration]:
    """Yield the declarations of a dependency, of `python`, or of the project's own version."""
    data = parse_data_file(path, text)
    project = data.get("project", {})
    tool = data.get("tool", {})
    requirement_lists = [
        project.get("dependencies", ()),
        *project.get("optional-dependencies", {}).values(),
        *data.get("dependency-groups", {}).values(),
        data.get("build-system", {}).get("requires", ()),
        tool.get("uv", {}).get("dev-dependencies", ()),
    ]
    for requirement in chain.from_iterable(requirement_lists):
        if isinstance(requirement, str) and (declaration := _read_requirement(requirement, source, version)):
            yield declaration
    if source.lower() == "python" and "requires-python" in project:
        yield check_python_specifier(project["requires-python"], version)
    poetry = tool.get("poetry", {})
    for metadata in (project, poetry):
        if "version" in metadata and _is_same_project(metadata.get("name", ""), source):
            yield check_python_specifier(f"=={metadata['version']}", version)
    for group in (poetry, *poetry.get("group", {}).values()):
        yield from _read_poetry_group(group, source, version)


def _read_poetry_group(group: dict[str, Any], source: str, version: str) -> Iterator[VersionDeclaration]:
    """Yield the declarations in one group of Poetry's dependencies. Each is a constraint, a table or a list of them."""
    for name, dependency in (*group.get("dependencies", {}).items(), *group.get("dev-dependencies", {}).items()):
        if not _is_same_project(name, source):
            continue
        has_alternatives = isinstance(dependency, list)
        alternatives = dependency if has_alternatives else [dependency]
        for alternative in alternatives:
            constraint = alternative
            if isinstance(alternative, dict):
                constraint = alternative.get("version", alternative.get("tag", ""))
            yield check_poetry_constraint(str(constraint), version)._replace(is_alternative=has_alternatives)


def _read_python_lock(path: str, text: str, source: str, version: str) -> Iterator[VersionDeclaration]:
    for package in parse_data_file(path, text).get("package", ()):
        if _is_same_project(package.get("name", ""), source):
            locked_version = package.get("version", "")
            is_satisfied = check_python_specifier(f"=={locked_version}", version).is_satisfied
            yield VersionDeclaration(locked_version, is_satisfied, is_alternative=True)


def _read_package_json(path: str, text: str, source: str, version: str) -> Iterator[VersionDeclaration]:
    data = parse_data_file(path, text)
    for table in ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies", "engines"):
        npm_range = data.get(table, {}).get(source)
        if npm_range is not None:
            yield check_npm_range(npm_range, version)
    if data.get("name") == source and "version" in data:
        yield VersionDeclaration(data["version"], is_same_version(data["version"], version))


def _read_package_lock(path: str, text: str, source: str, version: str) -> Iterator[VersionDeclaration]:
    """Yield the locked version of the top-level package or, if there is none, that of each nested copy."""
    data = parse_data_file(path, text)
    packages: dict[str, Any] = data.get("packages", {})
    top_level = packages.get(f"node_modules/{source}") or data.get("dependencies", {}).get(source)
    nested = (package for folder, package in packages.items() if folder.endswith(f"/node_modules/{source}"))
    copies = [top_level] if top_level else nested
    for package in copies:
        locked_version = package.get("version", "")
        yield VersionDeclaration(locked_version, is_same_version(locked_version, version), is_alternative=True)


def _read_workflow(path: str, text: str, source: str, version: str) -> Iterator[VersionDeclaration]:
    """Yield a declaration for each use of an action.

    The file is read line by line, because an action that is pinned by its commit has its version in a comment.
    """
    uses_line = re.compile(rf"""(?i){_USES_KEY_PATTERN}["']?{re.escape(source)}{_ACTION_SUFFIX_PATTERN}(?P<rest>.*)""")
    for line_number, line in enumerate(text.split("\n"), 1):
        if match := uses_line.match(line):
            comment = match["rest"].partition("#")[2].strip()
            yield _check_action_ref(match["ref"] or "", comment, version)._replace(line=line_number)


def _check_action_ref(ref: str, comment: str, version: str) -> VersionDeclaration:
    """Test a version against an action's ref. For a commit, it may be a prefix of the hash or be in the comment."""
    if not _FULL_SHA1.fullmatch(ref):
        return VersionDeclaration(ref, is_same_version(ref, version))
    if len(version) >= _MIN_SHORT_HASH_LENGTH and ref.startswith(version):
        is_satisfied = True
    else:
        stated_version = _VERSION_IN_COMMENT.search(comment)
        is_satisfied = stated_version is not None and is_same_version(stated_version[0], version)
    text = f"{ref} ({comment})" if comment else ref
    return VersionDeclaration(text, is_satisfied, commit=ref)


_READERS_BY_FILE_NAME: dict[str, ManifestReader] = {
    "pyproject.toml": _read_pyproject,
    "uv.lock": _read_python_lock,
    "poetry.lock": _read_python_lock,
    "package.json": _read_package_json,
    "package-lock.json": _read_package_lock,
    "npm-shrinkwrap.json": _read_package_lock,
}
