"""Read the declarations of requirements files, pyproject.toml, uv.lock and poetry.lock."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from packaging.requirements import Requirement

from tallymark.model.manifests import ConstraintSyntax, Declaration, DeclarationRole
from tallymark.parse.data_files import parse_data_file
from tallymark.parse.manifests.support import require_text, split_logical_lines
from tallymark.parse.manifests.versions import find_lowest_version
from tallymark.util.regexes import lazy_regex

# `-e git+https://example.com/a.git@v1#egg=a`.
_EGG_REQUIREMENT = lazy_regex(r"^(?:(?:-e|--editable) +)?(?P<url>\S+)#egg=(?P<name>[\w.-]+).*")
# The start of a comment or an option: ` #` in `a==1 # why`, or ` --` in `a==1 --hash=sha256:0`.
_COMMENT_OR_OPTION = lazy_regex(r"(?:^|\s)(?:#|--)")
# The `>=1, <2` of `a[b] (>=1, <2)`.
_SPECIFIER = lazy_regex(r"[<>=!~][^)]*")


def read_requirements_file(path: str, text: str) -> Iterator[Declaration]:
    """Yield a declaration for each line that is a requirement."""
    for line_number, line in split_logical_lines(text):
        requirement = _EGG_REQUIREMENT.sub(r"\g<name> @ \g<url>", line.strip())
        requirement = _COMMENT_OR_OPTION.split(requirement, maxsplit=1)[0]
        if declaration := _read_requirement(requirement):
            yield declaration._replace(line=line_number)


def read_pyproject(path: str, text: str) -> Iterator[Declaration]:
    """Yield the declarations of the dependencies, of Python, and of the project's own version."""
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
        if isinstance(requirement, str) and (declaration := _read_requirement(requirement)):
            yield declaration
    if "requires-python" in project:
        yield _build_declaration("python", "toolchain", project["requires-python"], "pep440")
    poetry = tool.get("poetry", {})
    for metadata in (project, poetry):
        if "version" in metadata:
            yield _build_declaration(metadata.get("name", ""), "project", metadata["version"], "python-version")
    for group in (poetry, *poetry.get("group", {}).values()):
        yield from _read_poetry_group(group)


def read_lock_file(path: str, text: str) -> Iterator[Declaration]:
    """Yield the locked version of each package. One package may be locked at several versions."""
    for package in parse_data_file(path, text).get("package", ()):
        locked = _build_declaration(package.get("name", ""), "dependency", package.get("version", ""), "python-version")
        yield locked._replace(is_alternative=True)


def _read_requirement(text: str) -> Declaration | None:
    """Return the declaration in one PEP 508 requirement, or None if it is invalid."""
    try:
        requirement = Requirement(text)
    except (ValueError, SyntaxError, RecursionError):  # A bad marker may raise more than InvalidRequirement.
        return None
    if requirement.url:
        return _build_declaration(requirement.name, "dependency", requirement.url, "url")
    specifier = _SPECIFIER.search(text.partition(";")[0])
    constraint = specifier[0].strip() if specifier else ""
    declaration = _build_declaration(requirement.name, "dependency", constraint, "pep440")
    return declaration._replace(is_alternative=requirement.marker is not None)


def _read_poetry_group(group: dict[str, Any]) -> Iterator[Declaration]:
    """Yield the declarations in one group of Poetry's dependencies. Each is a constraint, a table or a list of them."""
    for name, dependency in (*group.get("dependencies", {}).items(), *group.get("dev-dependencies", {}).items()):
        role: DeclarationRole = "toolchain" if name.lower() == "python" else "dependency"
        has_alternatives = isinstance(dependency, list)
        alternatives = dependency if has_alternatives else [dependency]
        for alternative in alternatives:
            constraint = alternative
            if isinstance(alternative, dict):
                constraint = alternative.get("version", alternative.get("tag", ""))
            yield _build_declaration(name, role, constraint, "poetry")._replace(is_alternative=has_alternatives)


def _build_declaration(name: str, role: DeclarationRole, constraint: object, syntax: ConstraintSyntax) -> Declaration:
    if isinstance(constraint, int):  # `version = 2`, without quotes.
        constraint = str(constraint)
    constraint = require_text(constraint)
    return Declaration(
        name=name.lower(),
        role=role,
        constraint=constraint,
        version=find_lowest_version(constraint),
        is_minimum=role == "toolchain",
        syntax=syntax,
        ecosystem="python",
    )
