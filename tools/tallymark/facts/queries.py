"""The built-in queries. Each gives the text that it prints, or refuses: one that cannot be answered is never a 0."""

import re
from argparse import Namespace
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from tallymark.facts.citations import read_citations
from tallymark.facts.user_patterns import UserPattern
from tallymark.git.repository import UNSHALLOW_HINT
from tallymark.git.tree import raise_if_error
from tallymark.model import limits
from tallymark.model.entries import Entry
from tallymark.model.errors import CheckError
from tallymark.model.ids import normalize_series
from tallymark.model.options import TRUST_HINT
from tallymark.model.record import Record
from tallymark.model.repositories import CitedRepository
from tallymark.parse import files
from tallymark.parse.data_files import parse_data_file
from tallymark.parse.inlines import render_multiline
from tallymark.parse.sections import find_section_span, get_heading_by_anchor, split_path_and_anchor
from tallymark.parse.tables import normalize_column_name
from tallymark.session.snapshots import Snapshot
from tallymark.syntax.labels import require_single_clause
from tallymark.util.globs import filter_by_globs
from tallymark.util.text import format_did_you_mean, format_list, normalize_name
from tallymark.util.values import is_field_match


def _require(name: str, known: Iterable[str], lacking: str, kind: str) -> None:
    known = sorted(set(known))
    if name not in known:
        hint = f"the {kind} are {format_list(known, 12)}" if known else f"there are no {kind} at all"
        raise CheckError(f"{lacking} `{name}`{format_did_you_mean(name, known)}", hint)


def _conditions(query: Namespace) -> list[tuple[str, str]]:
    return [(name, require_single_clause(value)) for name, value in query.where]


def _entries(snapshot: Snapshot, query: Namespace) -> int:
    if not snapshot.record.entry_files:
        raise CheckError(
            "there is no LEDGER.md or other record to count entries in",
            "name the record under `entries` in tallymark.yaml",
        )
    return len(filter_entries(snapshot.record, query))


def filter_entries(record: Record, query: Namespace) -> list[Entry]:
    entries = [entry for entry in record.entries if query.all or not entry.is_retracted]
    if query.series is not None:
        _require(normalize_series(query.series), record.entry_series, "no entry is in the series", "series")
        entries = [entry for entry in entries if entry.key.series == normalize_series(query.series)]
    for name, wanted in _conditions(query):
        names = [field.name for entry in record.entries for field in entry.fields]
        names += (cell.name for entry in record.entries for cell in entry.index_values)
        _require(name := normalize_name(name), names, "no entry has the field", "fields")
        entries = [entry for entry in entries if any(is_field_match(text, wanted) for text in entry.render_field(name))]
    return entries


def _rows(snapshot: Snapshot, query: Namespace) -> int:
    name, anchor = split_path_and_anchor(query.section)
    path = snapshot.tree.require_tracked_file(name)
    document = snapshot.record.documents.get(path) or snapshot.parse(path, snapshot.tree.read(path))
    table = next(
        iter(document.find_tables_in(find_section_span(document, get_heading_by_anchor(document, anchor)))), None
    )
    if table is None:
        raise CheckError(f"there is no table under {query.section}", "name the heading that stands above the table")
    rows, columns = list(table.rows), [normalize_column_name(cell.raw) for cell in table.head.cells]
    for column, wanted in _conditions(query):
        _require(column := normalize_column_name(column), columns, "the table has no column", "columns")
        if ragged := next((row for row in rows if len(row.cells) != len(columns)), None):
            place = document.source.to_place(ragged.span.start)
            raise CheckError(f"the row at {place} has too few or too many cells", "give it a cell for each column")
        rows = [row for row in rows if is_field_match(render_multiline(row.cells[columns.index(column)].raw), wanted)]
    return len(rows)


def _tracked(snapshot: Snapshot, globs: list[str]) -> list[str]:
    for glob in globs:
        if ".." in glob.split("/") or re.search(r"\{[^{}]*,[^{}]*\}", glob):
            raise CheckError(
                f"the glob `{glob}` has `..` or braces", "give each glob by itself, from the repository's root"
            )
    snapshot.record  # noqa: B018 - reading it brings in the record files that are not tracked yet
    return filter_by_globs(globs, snapshot.tree.files)


def _files(snapshot: Snapshot, query: Namespace) -> int:
    return len(_tracked(snapshot, query.globs))


def _lines(snapshot: Snapshot, query: Namespace) -> int:
    tree, pattern = snapshot.tree, UserPattern(query.pattern, snapshot.config.timeout)
    targets = (
        path if tree.is_regular_file(path) else tree.resolve_symlinks(path) for path in _tracked(snapshot, query.globs)
    )
    paths = list(dict.fromkeys(path for path in targets if path and tree.is_regular_file(path)))
    if not paths:
        raise CheckError(
            f"no tracked file matches {format_list(query.globs)}", "globs start at the root; only ** crosses folders"
        )
    return pattern.count_lines(files.decode_text(raise_if_error(data)) for _, data in tree.read_all(paths))


def _citations(snapshot: Snapshot, query: Namespace) -> int:
    cited = read_citations(snapshot)
    homes = [citation.repository for citation in cited.citations if citation.mentions]
    wanted = snapshot.repository_resolver.resolve(query.repository) if query.repository is not None else None
    if cited.ignored_hashes and snapshot.repository.is_shallow and (wanted is None or wanted.is_this_repository):
        raise CheckError(
            "a shallow clone cannot tell which hashes are its own commits", UNSHALLOW_HINT, status="pending"
        )
    if wanted is None:
        return len(homes)
    count = sum(
        isinstance(home, CitedRepository) and home.normalized_address == wanted.normalized_address for home in homes
    )
    if not count and not wanted.is_this_repository:
        known = [
            *snapshot.repository_resolver.configured_addresses,
            *(home.name for home in homes if isinstance(home, CitedRepository)),
        ]
        _require(wanted.name, known, "nothing cites or lists the repository", "repositories")
    return count


def _get(snapshot: Snapshot, query: Namespace) -> str:
    path = snapshot.tree.require_tracked_file(query.file)
    value: Any = parse_data_file(path, files.decode_text_strictly(path, snapshot.tree.read(path)))
    steps = [step.strip('"') for step in re.findall(r'"[^"]*"|[^."\[\]]+', query.key)]
    while steps:
        items = value if isinstance(value, dict) else {}
        if isinstance(value, list):
            items = {str(index): item for index, item in enumerate(value)}
        # A key may itself hold dots.
        taken = next((count for count in range(1, len(steps) + 1) if ".".join(steps[:count]) in items), 1)
        _require(key := ".".join(steps[:taken]), items, f"{query.key} is not in {path}: there is no key", "keys there")
        value, steps = items[key], steps[taken:]
    if isinstance(value, dict | list):
        raise CheckError(f"{query.key} in {path} is not one value", "add the key or the index of one of its items")
    if isinstance(value, int) and abs(value) >= 10**limits.MAX_CALC_DIGITS:
        raise CheckError(
            f"{query.key} in {path} is past the limit of {limits.MAX_CALC_DIGITS} digits", "put it in quotes"
        )
    return (
        {None: "null", True: "true", False: "false"}[value] if value is None or isinstance(value, bool) else str(value)
    )


def _age(snapshot: Snapshot, query: Namespace) -> int:
    tree, repository = snapshot.tree, snapshot.repository
    path = tree.resolve_symlinks(query.path)
    if tree.has_path(path):
        change = snapshot.commit and repository.find_last_change(snapshot.commit, path or ".")
        if not change:
            raise CheckError(f"{query.path} has no commit yet", "commit it", status="pending")
        changed, has_parent = change
        if repository.is_shallow and not has_parent:
            raise CheckError(
                f"a shallow clone cannot tell when {query.path} last changed", UNSHALLOW_HINT, status="pending"
            )
    elif snapshot.session.options.needs_trust:
        message = f"{query.path} is not a tracked file, and this clone is not trusted to read others"
        raise CheckError(message, TRUST_HINT, status="pending")
    elif snapshot.session.options.is_untrusted:
        hint = f"if only some machines have it, put file:{query.path} in a NEEDS column"
        raise CheckError(f"{query.path} is not a tracked file, and nothing outside the clone is read", hint)
    else:
        try:
            changed = int((snapshot.folder / query.path).stat().st_mtime)
        except (OSError, ValueError) as error:
            hint = f"fix the path; if not every machine has it, put file:{query.path} in a NEEDS column"
            raise CheckError(f"there is no file {query.path}", hint) from error
    return max(0, int(snapshot.now.timestamp() - changed) // 3600)


_QUERIES: Mapping[str, Callable[[Snapshot, Namespace], int | str]] = {
    "entries": _entries,
    "rows": _rows,
    "files": _files,
    "lines": _lines,
    "citations": _citations,
    "get": _get,
    "age": _age,
}


def evaluate_query(snapshot: Snapshot, query: Namespace) -> str:
    """Any query but `calc`, which needs the values of claims."""
    return str(_QUERIES[query.query](snapshot, query))
