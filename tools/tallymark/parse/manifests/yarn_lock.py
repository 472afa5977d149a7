"""Resolve a source in yarn.lock, of Yarn 1 or of a later one."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tallymark.model.errors import CheckError
from tallymark.model.manifests import Declaration
from tallymark.parse.manifests import npm
from tallymark.parse.manifests.git_refs import find_commit
from tallymark.parse.manifests.locks import select_node_copies
from tallymark.parse.manifests.npm_workspaces import find_workspace, read_member_version, resolve_package_json
from tallymark.parse.manifests.sources import SourceQuery, join_path
from tallymark.util.regexes import lazy_regex

# A field of an entry: `  version "1.2.0"` in Yarn 1, and `  version: 1.2.0` later.
_FIELD = lazy_regex(r'  "?(?P<key>version|resolved|resolution)"?:? +"?(?P<value>[^"]*+)"?')


class _Entry(NamedTuple):
    """One locked copy, and the ranges that resolve to it."""

    ranges: set[str]
    fields: dict[str, str]
    line: int


def resolve_lock_file(query: SourceQuery) -> list[Declaration]:
    """Return the copy for the range in the pin's package.json, or else those of the other members, or else each."""
    entries = _parse_lock_file(query.path, query.text).get(query.source, [])
    workspace = find_workspace(query.files, query.folder)
    if not entries:  # Yarn 1 does not list the members of the workspace.
        return read_member_version(query, workspace)
    member_paths = workspace.list_manifests(query.files, "package.json")
    direct = {}
    for path in (join_path(query.folder, "package.json"), *member_paths):
        member = posixpath.dirname(path).removeprefix(query.folder).lstrip("/")
        ranges = _list_ranges(query._replace(path=path))
        direct[member] = [copy for entry in entries if entry.ranges & ranges for copy in _read_copy(query, entry)]
    return select_node_copies(query, direct, (copy for entry in entries for copy in _read_copy(query, entry)))


def _list_ranges(query: SourceQuery) -> set[str]:
    """Return the ranges under which the lock file may have a member's dependency: its own, or a resolution's."""
    manifest = query.files.read_data(query.path)
    tables = (manifest.get(table, {}) for table in npm.DEPENDENCY_TABLES if table != "peerDependencies")
    ranges = [table[query.source] for table in tables if query.source in table]
    if ranges:
        ranges += (declaration.constraint for declaration in resolve_package_json(query) if declaration.syntax == "npm")
    return {npm_range.removeprefix("npm:") for npm_range in ranges}


@lru_cache(maxsize=2)
def _parse_lock_file(path: str, text: str) -> dict[str, list[_Entry]]:
    """Return the entries of each package. The two formats differ only in their quotes and colons."""
    entries_by_name = defaultdict(list)
    fields: dict[str, str] = {}
    for line_number, line in enumerate(map(str.rstrip, text.split("\n")), 1):
        if field := _FIELD.fullmatch(line):
            fields[field["key"]] = field["value"]
        elif line.startswith(":"):  # The second line of a long key, which YAML writes as `? KEY` and `:`.
            continue
        elif line and not line.startswith((" ", "#")):
            if not line.endswith(":") and not line.startswith("? "):
                raise CheckError(f"{path} cannot be parsed: line {line_number} starts no entry", "run `yarn install`")
            fields = {}
            for name, ranges in _parse_key(line).items():
                entries_by_name[name].append(_Entry(ranges, fields, line_number))
    return dict(entries_by_name)


def _parse_key(line: str) -> dict[str, set[str]]:
    """Return the ranges of each name in a line such as `"a@^1.2", a@~1.3:` or `"a@npm:^1.2, a@npm:~1.3":`."""
    ranges_by_name = defaultdict(set)
    for descriptor in line.removeprefix("? ").removesuffix(":").split(","):
        name, npm_range = npm.split_descriptor(descriptor.strip(' "'))
        ranges_by_name[name].add(npm_range.removeprefix("npm:"))
    return ranges_by_name


def _read_copy(query: SourceQuery, entry: _Entry) -> Iterator[Declaration]:
    """Yield an entry's version. That of a member of the workspace is in its package.json."""
    address = entry.fields.get("resolution") or entry.fields.get("resolved", "")
    if member := address.partition("@workspace:")[2]:
        yield from query.read_project_version(npm.read_package_json, join_path(query.folder, member, "package.json"))
        return
    declaration = npm.build_declaration(query.source, "dependency", entry.fields.get("version", ""), "exact")
    commit = "" if npm.has_archive_checksum(address) else find_commit(address)
    yield declaration._replace(line=entry.line, commit=commit)
