"""Resolve a source in package.json, with the overrides, the catalogs and the other members of its workspace."""

from collections.abc import Collection, Iterator
from typing import Any

from tallymark.model.errors import CheckError
from tallymark.model.manifests import Declaration
from tallymark.parse.manifests import npm
from tallymark.parse.manifests.locks import mark_alternatives
from tallymark.parse.manifests.sources import ManifestFiles, SourceQuery, Workspace, join_path, list_enclosing_folders
from tallymark.util.regexes import lazy_regex

_MANIFEST = "package.json"
_PNPM_SETTINGS = "pnpm-workspace.yaml"
_YARN_SETTINGS = ".yarnrc.yml"
_LOCK_FILES = {"npm": "package-lock.json", "pnpm": "pnpm-lock.yaml", "yarn": "yarn.lock", "bun": "bun.lock"}
# The parent in the key of an override: `a@1>` in pnpm's `a@1>b`, but not the `a@>` of `a@>1`; or `a/` in Yarn's `a/b`.
_PARENT_PREFIX = lazy_regex(r"^(?:.*[^ |@]>|(?:(?:@[^/]++/)?+[^/]++/)++)")
# A dependency on a folder: `file:../a`, `link:a` or `workspace:../a`.
_FOLDER_RANGE = lazy_regex(r"(?:file:|link:|portal:|workspace:(?=\.)|(?=\.\.?/))(?P<folder>.+)")


def resolve_package_json(query: SourceQuery) -> list[Declaration]:
    """Return what a package.json declares about the source, and the overrides that its root has for it."""
    workspace = find_workspace(query.files, query.folder)
    declared = _drop_secondary_declarations(query.read_with(npm.read_package_json, query.path))
    root_path = join_path(workspace.root, _MANIFEST)
    if root_path != query.path and not declared:
        return query.select(npm.read_package_manager(query.files.read_data(root_path)), root_path)
    return _resolve_with_overrides(query, workspace, declared)


def resolve_pnpm_settings(query: SourceQuery) -> list[Declaration]:
    """Return the ranges that the catalogs and the overrides of pnpm-workspace.yaml have for the source."""
    catalogs = _read_catalogs(query.files.read_data(query.path))
    ranges = (declaration for catalog in catalogs.values() for declaration in npm.read_ranges(catalog))
    declared = mark_alternatives(query.select(ranges, query.path))
    return _resolve_with_overrides(query, find_workspace(query.files, query.folder), declared)


def _resolve_with_overrides(query: SourceQuery, workspace: Workspace, declared: list[Declaration]) -> list[Declaration]:
    """Add the root's overrides, and put what a range such as `catalog:` stands for in its place."""
    declarations = [*declared, *_read_overrides(query, workspace.root, is_declared=bool(declared))]
    return [resolved for item in declarations for resolved in _follow_protocol(query, workspace, item)]


def find_workspace(files: ManifestFiles, folder: str) -> Workspace:
    """Return the nearest workspace that the package in a folder belongs to. One that is in none is its own root."""
    for root in list_enclosing_folders(folder):
        patterns = files.read_data(join_path(root, _PNPM_SETTINGS)).get("packages")
        patterns = patterns or files.read_data(join_path(root, _MANIFEST)).get("workspaces")
        if isinstance(patterns, dict):
            patterns = patterns.get("packages")
        if patterns and (workspace := Workspace(root, patterns)).has_member(folder):
            return workspace
    return Workspace(folder, ())


def _drop_secondary_declarations(declarations: list[Declaration]) -> list[Declaration]:
    """Drop what `volta` says if anything else names the source, and `packageManager` too if it is a dependency."""
    if any(declaration.role == "dependency" for declaration in declarations):
        declarations = [item for item in declarations if item.role != "toolchain" or item.is_minimum]
    return [item for item in declarations if item.syntax != "label"] or declarations


def _read_overrides(query: SourceQuery, root: str, is_declared: bool) -> list[Declaration]:
    """Return the root's overrides of the source. Those for one parent's copy count only if nothing else names it."""
    manifest_path = join_path(root, _MANIFEST)
    settings_path = join_path(root, _PNPM_SETTINGS)
    manifest = query.files.read_data(manifest_path)
    tables = [
        (manifest_path, manifest.get("overrides"), {"npm", "bun"}),
        (manifest_path, manifest.get("resolutions"), {"yarn", "pnpm", "bun"}),
        (manifest_path, (manifest.get("pnpm") or {}).get("overrides"), {"pnpm"}),
        (settings_path, query.files.read_data(settings_path).get("overrides"), {"pnpm"}),
    ]
    general = []
    for_one_parent = []
    for path, table, managers in tables:
        for descriptor, npm_range, has_parent in _flatten_overrides(table or {}, has_parent=False):
            name, selector = npm.split_descriptor(descriptor)
            if name != query.source or managers.isdisjoint(_find_package_managers(query.files, root)):
                continue
            override = npm.read_dependency(name, _expand_reference(npm_range, manifest))._replace(path=path)
            if has_parent:
                for_one_parent.append(override)
            else:
                general.append(override._replace(is_override=True, selector=npm.strip_protocol(selector)))
    return general if general or is_declared else mark_alternatives(for_one_parent)


def _find_package_managers(files: ManifestFiles, root: str) -> Collection[str]:
    """Return the tools that may install a project: that of `packageManager`, or those with a lock file, or any."""
    named = [item.name for item in npm.read_package_manager(files.read_data(join_path(root, _MANIFEST)))]
    return (
        named
        or [tool for tool, lock_file in _LOCK_FILES.items() if files.read_text(join_path(root, lock_file)) is not None]
        or _LOCK_FILES
    )


def _flatten_overrides(table: dict[str, Any], has_parent: bool) -> Iterator[tuple[str, str, bool]]:
    """Yield the package and the new range of each override, and whether it applies only below another package."""
    for key, value in table.items():
        descriptor = _PARENT_PREFIX.sub("", key)
        is_nested = has_parent or key not in (descriptor, f"**/{descriptor}")
        if isinstance(value, dict):
            yield from _flatten_overrides(value, has_parent=True)
            value = value.get(".")
        if isinstance(value, str):
            yield descriptor, "" if value == "-" else value, is_nested  # pnpm's `-` removes the package.


def _expand_reference(npm_range: str, manifest: dict[str, Any]) -> str:
    """Return the range of the root's dependency that an override such as `$react` refers to, or else the range."""
    if not npm_range.startswith("$"):
        return npm_range
    tables = (manifest.get(table, {}) for table in npm.DEPENDENCY_TABLES)
    return next((table[npm_range[1:]] for table in tables if npm_range[1:] in table), "")


def _follow_protocol(query: SourceQuery, workspace: Workspace, declaration: Declaration) -> list[Declaration]:
    """Return what a range such as `catalog:`, `workspace:*` or `file:../a` stands for. Any other stands for itself."""
    npm_range = declaration.constraint
    targets = []
    if npm_range.startswith("catalog:"):
        targets = [_read_catalog_entry(query, workspace.root, npm_range.removeprefix("catalog:") or "default")]
    elif local := _FOLDER_RANGE.fullmatch(npm_range):
        path = join_path(declaration.path, "..", local["folder"], _MANIFEST)
        targets = query.read_project_version(npm.read_package_json, path)
    elif npm_range == "*" or npm_range.startswith("workspace:"):
        targets = read_member_version(query, workspace)
    targets = [item._replace(is_override=declaration.is_override, selector=declaration.selector) for item in targets]
    return targets or [declaration]


def read_member_version(query: SourceQuery, workspace: Workspace) -> list[Declaration]:
    """Return the version of the workspace's member that has the source's name, if there is one."""
    for path in workspace.list_manifests(query.files, _MANIFEST):
        if query.files.read_data(path).get("name") == query.source:
            return query.read_project_version(npm.read_package_json, path)
    return []


def _read_catalog_entry(query: SourceQuery, root: str, catalog_name: str) -> Declaration:
    """Return the source's range in a catalog of pnpm, Yarn or Bun."""
    for file_name in (_PNPM_SETTINGS, _YARN_SETTINGS, _MANIFEST):
        path = join_path(root, file_name)
        catalog = _read_catalogs(query.files.read_data(path)).get(catalog_name, {})
        if query.source in catalog:
            return npm.read_dependency(query.source, catalog[query.source])._replace(path=path)
    message = f"{query.path} takes {query.source} from the catalog `{catalog_name}`, which does not have it"
    raise CheckError(message, f"add it to that catalog, or track the {_PNPM_SETTINGS} that has it")


def _read_catalogs(settings: dict[str, Any]) -> dict[str, dict[str, str]]:
    """Return each catalog by its name. Bun also allows them under `workspaces`."""
    if isinstance(settings.get("workspaces"), dict):
        settings = settings | settings["workspaces"]
    return {"default": settings.get("catalog") or {}, **(settings.get("catalogs") or {})}
