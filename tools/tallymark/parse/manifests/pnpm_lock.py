"""Resolve a source in pnpm-lock.yaml, from `lockfileVersion` 5 on."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from tallymark.model.manifests import Declaration
from tallymark.parse.data_files import parse_data_file
from tallymark.parse.manifests import npm
from tallymark.parse.manifests.git_refs import find_commit
from tallymark.parse.manifests.locks import select_node_copies
from tallymark.parse.manifests.sources import SourceQuery, join_path
from tallymark.util.regexes import lazy_regex

# A version, without the peers after it: `1.2.0` in `1.2.0(react@18.3.1)` or `1.2.0_react@18.3.1`.
_VERSION_PATTERN = r"(?P<version>[0-9]++\.[0-9]++\.[0-9][0-9A-Za-z.+-]*+)(?:[(_].*)?"
# A package and its version, or a version alone: `@a/b@1.2.0`, `/a@1.2.0`, `/a/1.2.0` or `1.2.0`.
_LOCKED_PACKAGE = lazy_regex(rf"(?:/?(?P<name>(?:@[^/@]++/)?[^/@(]++)[@/])??{_VERSION_PATTERN}")
# A line under `packages` that says more than a package's key, name or version: `    engines: {node: '>=18'}`.
_PACKAGE_DETAIL = lazy_regex(r"    (?!name:|version:)")


def resolve_lock_file(query: SourceQuery) -> list[Declaration]:
    """Return the copy that the pin's importer has, or else those of the other importers, or else each copy."""
    data = _parse_lock_file(query.path, query.text)
    packages = data.get("packages") or {}
    importers = data.get("importers") or {".": data}
    direct = {
        join_path(folder): list(_read_direct_copies(query, folder, importer or {}, packages))
        for folder, importer in importers.items()
    }
    copies = (_read_copy(query.source, key, packages) for key in packages if _get_name(key) == query.source)
    return select_node_copies(query, direct, copies)


@lru_cache(maxsize=2)
def _parse_lock_file(path: str, text: str) -> Any:
    """Parse the parts that give versions. The rest is nine tenths of a large file, and YAML is slow to parse.

    If there are two documents, the first locks pnpm itself and is left out. Each line keeps its number.
    """
    lines = [line.rstrip() for line in text.split("\n")]
    last_start = max((index for index, line in enumerate(lines) if line.startswith("lockfileVersion:")), default=0)
    if "---" not in lines[:last_start]:
        last_start = 0
    section = ""
    for index, line in enumerate(lines):
        if line[:1].isalpha():
            section = line.partition(":")[0]
        if index < last_start or section == "snapshots" or (section == "packages" and _PACKAGE_DETAIL.match(line)):
            lines[index] = ""
    return parse_data_file(path, "\n".join(lines)) or {}


def _read_direct_copies(
    query: SourceQuery, folder: str, importer: dict[str, Any], packages: dict[str, Any]
) -> Iterator[Declaration]:
    for table in npm.DEPENDENCY_TABLES:
        dependency = (importer.get(table) or {}).get(query.source)
        if dependency is None:
            continue
        reference = dependency.get("version", "") if isinstance(dependency, dict) else dependency
        if reference.startswith("link:"):
            path = join_path(query.folder, folder, reference.removeprefix("link:"), "package.json")
            versions = query.read_project_version(npm.read_package_json, path)
            yield from versions or [npm.build_declaration(query.source, "dependency", "", "exact")]
        else:
            yield _read_copy(query.source, reference, packages)


def _get_name(key: str) -> str:
    """Return the name in a key of `packages`."""
    locked = _LOCKED_PACKAGE.fullmatch(key)
    return locked["name"] if locked else npm.split_descriptor(key)[0]


def _read_copy(name: str, reference: str, packages: dict[str, Any]) -> Declaration:
    """Return the copy that a key or an importer refers to. One that is from git has its version under `packages`."""
    if locked := _LOCKED_PACKAGE.fullmatch(reference):
        return npm.build_declaration(name, "dependency", locked["version"], "exact")
    address = reference.partition("(")[0]
    package = packages.get(f"{name}@{address}") or packages.get(address) or {}
    declaration = npm.build_declaration(name, "dependency", package.get("version", ""), "exact")
    return declaration._replace(commit=find_commit(address))
