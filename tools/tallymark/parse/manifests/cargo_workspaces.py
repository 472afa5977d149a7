"""Resolve a source in Cargo.toml, with what the crate inherits from its workspace, and with the workspace's patches."""

from collections.abc import Iterator
from typing import Any

from tallymark.model.errors import CheckError
from tallymark.model.manifests import Declaration
from tallymark.parse.manifests import cargo
from tallymark.parse.manifests.sources import SourceQuery, Workspace, join_path, list_enclosing_folders

_MANIFEST = "Cargo.toml"


def resolve_cargo_toml(query: SourceQuery) -> list[Declaration]:
    """Return what a Cargo.toml declares about the source, itself or through `workspace = true`."""
    data = query.files.read_data(query.path)
    root_path = _find_root(query)
    query = query._replace(source=_find_key(query, root_path))
    declarations = query.read_with(cargo.read_cargo_toml, query.path)
    if root_path != query.path:
        shared = query.files.read_data(root_path).get("workspace", {})
        inherited = cargo.read_package(data.get("package", {}), shared.get("package", {}))
        declarations = declarations or query.select(inherited, root_path)
    for path, dependency in _list_dependency_tables(query, root_path):
        if path != query.path:
            declarations += query.select([cargo.read_dependency(query.source, dependency)], path)
        if isinstance(dependency, dict) and "path" in dependency and "version" not in dependency:
            declarations += _read_crate_version(query, join_path(path, "..", dependency["path"], _MANIFEST))
    if declarations or root_path == query.path:
        declarations += _read_patches(query, root_path)
    return declarations


def _find_key(query: SourceQuery, root_path: str) -> str:
    """Return the key of a crate that is renamed, as in `a = { package = "b" }`, if it has only one; else the source."""
    source = query.source.lower()
    paths = {query.path, root_path}
    declarations = (item for path in paths for item in query.files.read_declarations(cargo.read_cargo_toml, path))
    keys = {item.written_name or item.name for item in declarations if source in (item.name, item.written_name)}
    return keys.pop() if len(keys) == 1 else query.source


def _find_root(query: SourceQuery) -> str:
    """Return the manifest of the crate's workspace, which is the crate's own if it is in none."""
    if folder := query.files.read_data(query.path).get("package", {}).get("workspace"):
        return join_path(query.folder, folder, _MANIFEST)
    for root in list_enclosing_folders(query.folder):
        table = query.files.read_data(join_path(root, _MANIFEST)).get("workspace")
        if table is None:
            continue
        excluded = Workspace(root, [f"{folder}/**" for folder in table.get("exclude", ())])
        if Workspace(root, table.get("members", ())).has_member(query.folder) or not excluded.has_member(query.folder):
            return join_path(root, _MANIFEST)
    return query.path


def _list_dependency_tables(query: SourceQuery, root_path: str) -> Iterator[tuple[str, Any]]:
    """Yield each dependency on the source with its file, which is the root's for one that is inherited."""
    data = query.files.read_data(query.path)
    for owner in (data, data.get("workspace", {}), *data.get("target", {}).values()):
        for key, dependency in cargo.list_dependencies(owner):
            if key.lower() != query.source.lower():
                continue
            if not cargo.is_inherited(dependency):
                yield query.path, dependency
                continue
            shared = query.files.read_data(root_path).get("workspace", {}).get("dependencies", {})
            if key not in shared:
                message = f"{query.path} inherits {key}, but no workspace above it has that dependency"
                raise CheckError(message, "add it to `[workspace.dependencies]`, or track the file that has it")
            yield root_path, shared[key]


def _read_crate_version(query: SourceQuery, path: str) -> list[Declaration]:
    """Return the version of a crate in this repository, which it may inherit, as that of a dependency on it."""
    package = query.files.read_data(path).get("package", {})
    if cargo.is_inherited(package.get("version")):
        root_path = _find_root(query._replace(path=path))
        shared = query.files.read_data(root_path).get("workspace", {}).get("package", {})
        versions = (item for item in cargo.read_package(package, shared) if item.role == "project")
        return [item._replace(role="dependency", path=root_path) for item in versions]
    return query.read_project_version(cargo.read_cargo_toml, path)


def _read_patches(query: SourceQuery, root_path: str) -> list[Declaration]:
    """Return the git references that `[patch]` puts in the place of the source."""
    registries = query.files.read_data(root_path).get("patch", {}).values()
    patches = (cargo.read_dependency(key, patch) for registry in registries for key, patch in registry.items())
    # A tag gives the version. A commit or a branch does not, but Cargo uses it only if it fits the requirement.
    tags = [patch for patch in query.select(patches, root_path) if patch.syntax == "git-ref" and patch.version]
    return [tag._replace(is_override=True) for tag in tags]
