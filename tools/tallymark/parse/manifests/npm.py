"""Read the declarations of package.json and of npm's lock files."""

from collections.abc import Iterator
from typing import Any

from tallymark.model.manifests import ConstraintSyntax, Declaration, DeclarationRole
from tallymark.parse.data_files import parse_data_file
from tallymark.parse.manifests.support import require_text
from tallymark.parse.manifests.versions import find_lowest_version
from tallymark.util.regexes import lazy_regex

_DEPENDENCY_TABLES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_VOLTA_TOOLS = ("node", "npm", "pnpm", "yarn")
# The text before the range in `npm:other-name@^1.2` or `workspace:^1.2`.
_PROTOCOL_PREFIX = lazy_regex(r"^(?:npm:.+@|workspace:)")


def strip_protocol(npm_range: str) -> str:
    """Return the range in an alias or a workspace's dependency, such as the `^1.2` of `npm:other-name@^1.2`."""
    return _PROTOCOL_PREFIX.sub("", npm_range.strip())


def read_package_json(path: str, text: str) -> Iterator[Declaration]:
    """Yield the declarations of the dependencies, of the toolchains, and of the project's own version."""
    data = parse_data_file(path, text)
    for table in _DEPENDENCY_TABLES:
        yield from _read_ranges(data.get(table, {}), "dependency")
    for engine in _read_ranges(data.get("engines", {}), "toolchain"):
        yield engine._replace(is_minimum=True)
    if data.get("version") is not None:
        yield _build_declaration(data.get("name") or "", "project", data["version"], "exact")
    yield from _read_pinned_toolchains(data)


def _read_ranges(table: dict[str, Any], role: DeclarationRole) -> Iterator[Declaration]:
    for name, npm_range in table.items():
        # A key that starts with `//` is a comment by convention, and its value may be a list.
        if npm_range is not None and not name.startswith("//"):
            yield _build_declaration(name, role, npm_range, "npm")


def _read_pinned_toolchains(data: dict[str, Any]) -> Iterator[Declaration]:
    """Yield the exact versions that Corepack and Volta install. npm ignores these keys, so they may hold anything."""
    package_manager = data.get("packageManager")
    if isinstance(package_manager, str) and "@" in package_manager:
        name, _, version = package_manager.partition("@")
        yield _build_declaration(name, "toolchain", version, "label")
    volta = data.get("volta")
    for name in _VOLTA_TOOLS:
        if isinstance(volta, dict) and isinstance(volta.get(name), str):
            yield _build_declaration(name, "toolchain", volta[name], "label")


def read_lock_file(path: str, text: str) -> Iterator[Declaration]:
    """Yield the locked version of each top-level package or, for one that is only nested, that of each copy."""
    data = parse_data_file(path, text)
    packages: dict[str, Any] = data.get("packages", {})
    top_level = {**data.get("dependencies", {})}
    for folder, package in packages.items():
        if package and folder.startswith("node_modules/"):
            top_level[folder.removeprefix("node_modules/")] = package
    copies = list(top_level.items())
    for folder, package in packages.items():
        parent, _, name = folder.rpartition("/node_modules/")
        if parent and name not in top_level:
            copies.append((name, package))
    for name, package in copies:
        yield _build_declaration(name, "dependency", package.get("version", ""), "exact")._replace(is_alternative=True)


def _build_declaration(name: str, role: DeclarationRole, constraint: str, syntax: ConstraintSyntax) -> Declaration:
    return Declaration(
        name=name.lower(),
        role=role,
        constraint=require_text(constraint),
        version=find_lowest_version(strip_protocol(constraint)),
        syntax=syntax,
        ecosystem="npm",
        written_name=name,
    )
