"""Resolve a source in package-lock.json or npm-shrinkwrap.json, of any `lockfileVersion`."""

import posixpath
from typing import Any

from tallymark.model.manifests import Declaration
from tallymark.parse.manifests import npm
from tallymark.parse.manifests.git_refs import find_commit
from tallymark.parse.manifests.locks import build_other_workspace_error, choose_member, mark_alternatives
from tallymark.parse.manifests.sources import SourceQuery, list_enclosing_folders


def resolve_lock_file(query: SourceQuery) -> list[Declaration]:
    """Return the copy that Node.js would load or, for a package that is only nested in others, each copy."""
    data = query.files.read_data(query.path)
    packages: dict[str, Any] = data.get("packages") or _flatten_dependencies(data, "")
    member = choose_member(query, [folder for folder in packages if "node_modules/" not in folder])
    visible_folders = list(list_enclosing_folders(member))
    suffix = f"node_modules/{query.source}"
    for folder in visible_folders:
        if package := packages.get(posixpath.join(folder, suffix)):
            return [_read_package(query.source, package, packages)]
    owners = {path: path.partition("node_modules/")[0].rstrip("/") for path in packages if path.endswith(f"/{suffix}")}
    nested = [packages[path] for path, owner in owners.items() if owner in visible_folders]
    if owners and not nested:
        raise build_other_workspace_error(query, list(owners.values()))
    return mark_alternatives(_read_package(query.source, package, packages) for package in nested)


def _flatten_dependencies(parent: dict[str, Any], folder: str) -> dict[str, Any]:
    """Return the tree of the first `lockfileVersion` as the later ones have it: each package by its folder."""
    packages = {}
    for name, package in parent.get("dependencies", {}).items():
        path = posixpath.join(folder, "node_modules", name)
        packages[path] = package
        packages |= _flatten_dependencies(package, path)
    return packages


def _read_package(name: str, package: dict[str, Any], packages: dict[str, Any]) -> Declaration:
    if package.get("link"):
        package = packages.get(package.get("resolved", ""), {})
    version = npm.strip_protocol(package.get("version", ""))
    address = package.get("resolved") or version
    commit = find_commit(address) if address.startswith("git") else ""
    return npm.build_declaration(name, "dependency", version, "exact")._replace(commit=commit)
