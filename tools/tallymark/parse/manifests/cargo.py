"""Read the declarations of Cargo.toml."""

from collections.abc import Iterator
from typing import Any

from tallymark.model.manifests import ConstraintSyntax, Declaration, DeclarationRole
from tallymark.parse.data_files import parse_data_file
from tallymark.parse.manifests.git_refs import apply_ref, find_commit, find_ref_version, find_table_ref
from tallymark.parse.manifests.support import require_text
from tallymark.parse.manifests.versions import find_lowest_version

_DEPENDENCY_TABLES = ("dependencies", "dev-dependencies", "build-dependencies")


def read_cargo_toml(path: str, text: str) -> Iterator[Declaration]:
    """Yield the declarations of the package and of the workspace, and those of their dependencies.

    What a package inherits from a workspace in another file is declared only there.
    """
    data = parse_data_file(path, text)
    workspace = data.get("workspace", {})
    yield from read_package(data.get("package", {}), workspace.get("package", {}))
    for owner in (data, workspace):
        yield from _read_dependencies(owner)
    for target in data.get("target", {}).values():
        for declaration in _read_dependencies(target):
            yield declaration._replace(is_alternative=True)


def read_package(package: dict[str, Any], shared: dict[str, Any]) -> Iterator[Declaration]:
    """Yield the version and the oldest Rust of `[package]`, and of `[workspace.package]`, which is `shared`."""
    version = package.get("version")
    if is_inherited(version):
        version = shared.get("version")
    if version is not None:
        yield _build_declaration(package.get("name", ""), "project", version, "exact")
    if "version" in shared and not is_inherited(package.get("version")):
        yield _build_declaration("", "project", shared["version"], "exact")._replace(written_name="workspace")
    for table in (package, shared):
        if "rust-version" in table and not is_inherited(table["rust-version"]):
            yield _build_declaration("rust", "toolchain", table["rust-version"], "label")._replace(is_minimum=True)


def list_dependencies(owner: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yield the key and the value of each dependency of a package, a workspace or a target."""
    for table in _DEPENDENCY_TABLES:
        yield from owner.get(table, {}).items()


def _read_dependencies(owner: dict[str, Any]) -> Iterator[Declaration]:
    for key, dependency in list_dependencies(owner):
        if not is_inherited(dependency):
            yield read_dependency(key, dependency)


def read_dependency(key: str, dependency: Any) -> Declaration:
    """Return the declaration of one dependency, which is a requirement or a table."""
    if isinstance(dependency, str):
        return _build_declaration(key, "dependency", dependency, "cargo")
    declaration = _build_declaration(
        dependency.get("package", key), "dependency", dependency.get("version", ""), "cargo"
    )
    declaration = declaration._replace(written_name=key)
    ref = find_table_ref(dependency)
    if "version" in dependency and not find_ref_version(ref):  # Cargo checks that the commit's version fits.
        return declaration._replace(ref=ref, commit=find_commit(ref))
    return apply_ref(declaration, ref) if ref else declaration


def is_inherited(value: object) -> bool:
    """Tell whether a value is `{ workspace = true }`."""
    return isinstance(value, dict) and "workspace" in value


def _build_declaration(name: str, role: DeclarationRole, constraint: str, syntax: ConstraintSyntax) -> Declaration:
    return Declaration(
        name=name.lower(),
        role=role,
        constraint=require_text(constraint),
        version=find_lowest_version(constraint),
        syntax=syntax,
        ecosystem="cargo",
    )
