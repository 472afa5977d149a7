"""Resolve a source in a requirements file or pyproject.toml, with what they include, and with uv's settings."""

import posixpath
from collections.abc import Iterable
from typing import Any

from tallymark.model.errors import CheckError
from tallymark.model.manifests import Declaration
from tallymark.parse.manifests import python
from tallymark.parse.manifests.git_refs import apply_ref, find_table_ref
from tallymark.parse.manifests.locks import mark_alternatives
from tallymark.parse.manifests.sources import (
    ManifestFiles,
    SourceQuery,
    Workspace,
    is_same_python_name,
    join_path,
    list_enclosing_folders,
)
from tallymark.parse.manifests.support import split_logical_lines
from tallymark.util.regexes import lazy_regex

_MANIFEST = "pyproject.toml"
# `-r base.txt`, `-cpins.txt` or `--requirement="a b.txt"`.
_INCLUDE = lazy_regex(r"""\s*+(?:-[rc]|--requirement|--constraint)[\s=]*+(?P<target>"[^"]++"|'[^']++'|\S++)""")


def resolve_requirements_file(query: SourceQuery) -> list[Declaration]:
    """Return the source's requirements in a file, and in each one that it includes with `-r` or `-c`."""
    return _read_requirements_files(query, [query.path])


def _read_requirements_files(query: SourceQuery, first_paths: Iterable[str]) -> list[Declaration]:
    """Read the files and their includes. Raise CheckError for an include that is missing, or unreadable and needed."""
    files = query.files
    paths = list(first_paths)
    seen_paths = set(paths)
    declarations = []
    outside_includes = []
    for path in paths:  # The list grows as it is read.
        declarations += query.read_with(python.read_requirements_file, path)
        for line_number, target in _list_includes(files.read_text(path) or ""):
            included_path = join_path(posixpath.dirname(path), target)
            if "://" in target or "${" in target or target.startswith("/") or files.is_in_submodule(included_path):
                outside_includes.append(f"{path}:{line_number}")
            elif files.read_text(included_path) is None:
                message = f"{path}:{line_number} includes {target}, which git does not track"
                raise CheckError(message, "add that file, or correct the line")
            elif included_path not in seen_paths:
                seen_paths.add(included_path)
                paths.append(included_path)
    if outside_includes and not any(map(_is_exact, declarations)):
        message = f"{outside_includes[0]} includes a file from outside the repository, which may decide the version"
        raise CheckError(message, f"require {query.source} with `==`, or pin a lock file", status="pending")
    return declarations


def _list_includes(text: str) -> list[tuple[int, str]]:
    """Return the line number and the target of each include."""
    matches = ((line_number, _INCLUDE.match(line)) for line_number, line in split_logical_lines(text))
    return [(line_number, match["target"].strip("\"'")) for line_number, match in matches if match]


def _is_exact(declaration: Declaration) -> bool:
    """Tell whether a requirement leaves no choice of version."""
    constraint = declaration.constraint
    return declaration.syntax != "pep440" or (constraint.startswith("==") and "*" not in constraint)


def resolve_pyproject(query: SourceQuery) -> list[Declaration]:
    """Return what pyproject.toml declares about the source, after uv's constraints, overrides and sources."""
    declarations = query.read_with(python.read_pyproject, query.path)
    declarations += _read_requirements_files(query, _list_dynamic_files(query))
    workspace = _find_workspace(query.files, query.folder)
    root_path = join_path(workspace.root, _MANIFEST)
    if root_path != query.path and not declarations:
        return []
    settings_path = join_path(workspace.root, "uv.toml")
    if not (settings := query.files.read_data(settings_path)):
        settings_path = root_path
        settings = _read_uv_settings(query.files, root_path)
    constraints = query.select(python.read_requirements(settings.get("constraint-dependencies", ())), settings_path)
    declarations += constraints
    overrides = query.select(python.read_requirements(settings.get("override-dependencies", ())), settings_path)
    if sources := _read_uv_sources(query, workspace, declarations, overrides):
        overrides = sources
    elif overrides:  # An override takes the place of the requirements, but the constraints still apply.
        overrides += constraints
    return [*declarations, *(override._replace(is_override=True) for override in overrides)]


def _list_dynamic_files(query: SourceQuery) -> list[str]:
    """Return the requirements files from which setuptools reads the project's dependencies."""
    dynamic = query.files.read_data(query.path).get("tool", {}).get("setuptools", {}).get("dynamic", {})
    names = []
    for table in (dynamic.get("dependencies", {}), *dynamic.get("optional-dependencies", {}).values()):
        names += _as_list(table.get("file", []))
    return [join_path(query.folder, name) for name in names]


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _read_uv_settings(files: ManifestFiles, path: str) -> Any:
    return files.read_data(path).get("tool", {}).get("uv", {})


def _find_workspace(files: ManifestFiles, folder: str) -> Workspace:
    """Return the uv workspace that the project in a folder belongs to. One that is in none is its own root."""
    for root in list_enclosing_folders(folder):
        table = _read_uv_settings(files, join_path(root, _MANIFEST)).get("workspace", {})
        patterns = [*table.get("members", ()), *(f"!{pattern}" for pattern in table.get("exclude", ()))]
        if patterns and (workspace := Workspace(root, patterns)).has_member(folder):
            return workspace
    return Workspace(folder, ())


def _read_uv_sources(
    query: SourceQuery, workspace: Workspace, declarations: list[Declaration], overrides: list[Declaration]
) -> list[Declaration]:
    """Return what `[tool.uv.sources]` puts in the place of the source's requirements, here or else in the root."""
    requirements = overrides or declarations
    for path in (query.path, join_path(workspace.root, _MANIFEST)):
        for name, value in _read_uv_settings(query.files, path).get("sources", {}).items():
            if not requirements or not is_same_python_name(name, query.source):
                continue
            tables = _as_list(value)
            sources = [
                item for table in tables for item in _read_uv_source(query._replace(path=path), workspace, table)
            ]
            # Where a source is for some platforms or extras only, the requirement applies to the rest.
            if sources and (len(tables) > 1 or tables[0].keys() & {"marker", "extra", "group"}):
                return mark_alternatives([*sources, *requirements])
            return sources
    return []


def _read_uv_source(query: SourceQuery, workspace: Workspace, table: dict[str, Any]) -> list[Declaration]:
    """Return the version that one source fixes. An index fixes none, and nor does git with no ref."""
    location = table.get("url") or table.get("path", "")
    declaration = python.build_declaration(query.source, "dependency", location, "url")._replace(path=query.path)
    if ref := find_table_ref(table):
        return [apply_ref(declaration, ref)]
    if "url" in table or location.endswith((".whl", ".tar.gz", ".zip")):
        return [declaration]
    if location:
        return query.read_project_version(python.read_pyproject, join_path(query.folder, location, _MANIFEST))
    if table.get("workspace"):
        for path in (join_path(workspace.root, _MANIFEST), *workspace.list_manifests(query.files, _MANIFEST)):
            if is_same_python_name(query.files.read_data(path).get("project", {}).get("name", ""), query.source):
                return query.read_project_version(python.read_pyproject, path)
    return []
