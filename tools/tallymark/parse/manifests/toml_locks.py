"""Resolve a source in the lock files that are a TOML list of packages: those of Cargo, uv, Poetry and PDM."""

from itertools import chain
from typing import Any

from tallymark.model.manifests import ConstraintSyntax, Declaration
from tallymark.parse.manifests.git_refs import find_commit, find_query_ref
from tallymark.parse.manifests.locks import choose_member, select_copies
from tallymark.parse.manifests.sources import SourceQuery, is_same_python_name, join_path, list_enclosing_folders
from tallymark.parse.manifests.support import require_text
from tallymark.parse.manifests.versions import find_lowest_version


def resolve_cargo_lock(query: SourceQuery) -> list[Declaration]:
    """Return the copies that the workspace's own crates depend on, or else each copy."""
    packages = query.files.read_data(query.path).get("package", ())
    copies = [_read_copy(package, "exact") for package in packages if package["name"].lower() == query.source.lower()]
    folders_by_crate = _find_crate_folders(query)
    direct = {}
    for package in packages:
        if "source" not in package:  # It is in this repository.
            # A dependency is `name`, `name version` or `name version (source)`.
            dependencies = [dependency.split()[:2] for dependency in package.get("dependencies", ())]
            member = folders_by_crate.get(package["name"], package["name"])
            direct[member] = [
                copy for copy in copies if [copy.name] in dependencies or [copy.name, copy.constraint] in dependencies
            ]
    return select_copies(choose_member(query, direct), direct, copies)


def _find_crate_folders(query: SourceQuery) -> dict[str, str]:
    """Return the folder of each crate that a pin may be about, since Cargo.lock has only their names."""
    folders_by_crate = {}
    start = query.record_folder if query.workspace is None else join_path(query.folder, query.workspace)
    for folder in (*list_enclosing_folders(start), query.folder):
        if not query.folder or f"{folder}/".startswith(f"{query.folder}/"):
            crate = query.files.read_data(join_path(folder, "Cargo.toml")).get("package", {}).get("name")
            folders_by_crate[crate] = folder.removeprefix(query.folder).lstrip("/")
    return folders_by_crate


def resolve_python_lock(query: SourceQuery) -> list[Declaration]:
    """Return the copies that the members of a uv workspace depend on, or else each copy."""
    packages = query.files.read_data(query.path).get("package", ())
    named_packages = (package for package in packages if is_same_python_name(package["name"], query.source))
    copies = [_read_copy(package, "python-version") for package in named_packages]
    direct = {}
    for package in packages:
        source = package.get("source", {})
        if folder := source.get("editable") or source.get("virtual"):
            versions = _list_uv_versions(package, query.source)
            direct[join_path(folder)] = [copy for copy in copies if versions & {None, copy.constraint}]
    return select_copies(choose_member(query, direct), direct, copies)


def _list_uv_versions(member: dict[str, Any], source: str) -> set[str | None]:
    """Return the versions of the source that a member depends on. None stands for the only one in the lock file."""
    dependencies = chain(
        member.get("dependencies", ()),
        *member.get("optional-dependencies", {}).values(),
        *member.get("dev-dependencies", {}).values(),
    )
    return {item.get("version") for item in dependencies if is_same_python_name(item["name"], source)}


def _read_copy(package: dict[str, Any], syntax: ConstraintSyntax) -> Declaration:
    version = require_text(package.get("version", ""))
    ref, commit = _read_git_source(package)
    return Declaration(
        name=package["name"],
        role="dependency",
        constraint=version,
        version=find_lowest_version(version),
        syntax=syntax,
        ref=ref,
        commit=commit,
    )


def _read_git_source(package: dict[str, Any]) -> tuple[str, str]:
    """Return the ref and the commit of a package that is from git, or else two empty strings."""
    source = package.get("source", {})
    if isinstance(source, dict) and source.get("type") == "git":  # Poetry's.
        return require_text(source.get("reference", "")), find_commit(source.get("resolved_reference", ""))
    address = source.get("git", "") if isinstance(source, dict) else source
    return find_query_ref(address), find_commit(address)
