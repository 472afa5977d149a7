"""Read the declarations of requirements files and of pyproject.toml."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any
from urllib.parse import unquote

from packaging.requirements import Requirement

from tallymark.model.manifests import ConstraintSyntax, Declaration, DeclarationRole
from tallymark.parse.data_files import parse_data_file
from tallymark.parse.manifests.git_refs import apply_ref, find_table_ref
from tallymark.parse.manifests.support import require_text, split_logical_lines
from tallymark.parse.manifests.versions import find_lowest_version
from tallymark.util.regexes import lazy_regex

# The option before an editable requirement: `-e ` or `--editable=`.
_EDITABLE_OPTION = lazy_regex(r"^(?:-e|--editable)[\s=]++")
# `git+https://example.com/a.git@v1#egg=a`, or the same with `#subdirectory=b&egg=a`.
_EGG_REQUIREMENT = lazy_regex(r"^(?P<url>[^\s#]++)#(?:[^\s&]*+&)*?egg=(?P<name>[\w.-]+).*")
# A repository's address, up to the end of its ref: `git+ssh://git@example.com/a.git@v1`.
_VCS_REFERENCE = lazy_regex(r"(?:git|hg|svn|bzr)(?:\+\w++)?://[^/]*+/[^@#]*+@(?P<ref>[^#]++)")
# The start of a comment or an option: ` #` in `a==1 # why`, or ` --` in `a==1 --hash=sha256:0`.
_COMMENT_OR_OPTION = lazy_regex(r"(?:^|\s)(?:#|--)")
# The `>=1, <2` of `a[b] (>=1, <2)`.
_SPECIFIER = lazy_regex(r"[<>=!~][^)]*")


def read_requirements_file(path: str, text: str) -> Iterator[Declaration]:
    """Yield a declaration for each line that is a requirement."""
    for line_number, line in split_logical_lines(text):
        requirement = _EGG_REQUIREMENT.sub(r"\g<name> @ \g<url>", _EDITABLE_OPTION.sub("", line.strip()))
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
    yield from read_requirements(chain.from_iterable(requirement_lists))
    if "requires-python" in project:
        yield build_declaration("python", "toolchain", project["requires-python"], "pep440")
    poetry = tool.get("poetry", {})
    for metadata in (project, poetry):
        if "version" in metadata:
            yield build_declaration(metadata.get("name", ""), "project", metadata["version"], "python-version")
    for group in (poetry, *poetry.get("group", {}).values()):
        yield from _read_poetry_group(group)


def read_requirements(requirements: Iterable[object]) -> Iterator[Declaration]:
    """Yield a declaration for each item of a list that is a requirement."""
    for requirement in requirements:
        if isinstance(requirement, str) and (declaration := _read_requirement(requirement)):
            yield declaration


def _read_requirement(text: str) -> Declaration | None:
    """Return the declaration in one PEP 508 requirement, or None if it is invalid."""
    try:
        requirement = Requirement(text)
    except (ValueError, SyntaxError, RecursionError):  # A bad marker may raise more than InvalidRequirement.
        return None
    if not requirement.url:
        specifier = _SPECIFIER.search(text.partition(";")[0])
        constraint = specifier[0].strip() if specifier else ""
        declaration = build_declaration(requirement.name, "dependency", constraint, "pep440")
    else:
        declaration = build_declaration(requirement.name, "dependency", requirement.url, "url")
        if reference := _VCS_REFERENCE.match(requirement.url):
            declaration = apply_ref(declaration, unquote(reference["ref"]))
    return declaration._replace(is_alternative=requirement.marker is not None)


def _read_poetry_group(group: dict[str, Any]) -> Iterator[Declaration]:
    """Yield the declarations in one group of Poetry's dependencies. Each is a constraint, a table or a list of them."""
    for name, dependency in (*group.get("dependencies", {}).items(), *group.get("dev-dependencies", {}).items()):
        role: DeclarationRole = "toolchain" if name.lower() == "python" else "dependency"
        has_alternatives = isinstance(dependency, list)
        alternatives = dependency if has_alternatives else [dependency]
        for alternative in alternatives:
            yield _read_poetry_dependency(name, role, alternative)._replace(is_alternative=has_alternatives)


def _read_poetry_dependency(name: str, role: DeclarationRole, dependency: object) -> Declaration:
    if not isinstance(dependency, dict):
        return build_declaration(name, role, dependency, "poetry")
    if "url" in dependency:
        return build_declaration(name, role, dependency["url"], "url")
    declaration = build_declaration(name, role, dependency.get("version", ""), "poetry")
    ref = find_table_ref(dependency)
    return apply_ref(declaration, ref) if ref else declaration


def build_declaration(name: str, role: DeclarationRole, constraint: object, syntax: ConstraintSyntax) -> Declaration:
    """Return a declaration that goes by Python's rules for names."""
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
