"""The built-in queries. Each gives the text that it prints, or refuses: one that cannot be answered is never a 0."""

import re
from argparse import Namespace
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from tallymark.facts.citations import read_citations
from tallymark.facts.user_patterns import Pattern
from tallymark.git.tree import or_raise
from tallymark.model import limits
from tallymark.model.entries import Entry
from tallymark.model.errors import Refusal
from tallymark.model.ids import series_of
from tallymark.model.options import TRUST_HINT
from tallymark.model.record import Record
from tallymark.model.repositories import Home
from tallymark.parse import files
from tallymark.parse.data import read_data
from tallymark.parse.inlines import shown
from tallymark.parse.sections import extent, heading_with, split_section
from tallymark.parse.tables import column_name
from tallymark.session.session import UNSHALLOW, Snapshot
from tallymark.syntax.labels import one_clause
from tallymark.util.globs import matching
from tallymark.util.text import did_you_mean, folded, listed
from tallymark.util.values import says


def _require(name: str, known: Iterable[str], lacking: str, kind: str) -> None:
    known = sorted(set(known))
    if name not in known:
        hint = f"the {kind} are {listed(known, 12)}" if known else f"there are no {kind} at all"
        raise Refusal(f"{lacking} `{name}`{did_you_mean(name, known)}", hint)


def _conditions(query: Namespace) -> list[tuple[str, str]]:
    return [(name, one_clause(value)) for name, value in query.where]


def _entries(snapshot: Snapshot, query: Namespace) -> int:
    if not snapshot.record.entry_files:
        raise Refusal(
            "there is no LEDGER.md or other record to count entries in",
            "name the record under `entries` in tallymark.yaml",
        )
    return len(chosen_entries(snapshot.record, query))


def chosen_entries(record: Record, query: Namespace) -> list[Entry]:
    entries = [entry for entry in record.entries if query.all or not entry.retracted]
    if query.series is not None:
        _require(series_of(query.series), record.entry_series, "no entry is in the series", "series")
        entries = [entry for entry in entries if entry.key.series == series_of(query.series)]
    for name, wanted in _conditions(query):
        names = [field.name for entry in record.entries for field in entry.fields]
        names += (cell.name for entry in record.entries for cell in entry.indexed)
        _require(name := folded(name), names, "no entry has the field", "fields")
        entries = [entry for entry in entries if any(says(text, wanted) for text in entry.shown(name))]
    return entries


def _rows(snapshot: Snapshot, query: Namespace) -> int:
    name, anchor = split_section(query.section)
    path = snapshot.tree.locate(name)
    document = snapshot.record.documents.get(path) or snapshot.parse(path, snapshot.tree.read(path))
    table = next(iter(document.tables_in(extent(document, heading_with(document, anchor)))), None)
    if table is None:
        raise Refusal(f"there is no table under {query.section}", "name the heading that stands above the table")
    rows, columns = list(table.rows), [column_name(cell.raw) for cell in table.head.cells]
    for column, wanted in _conditions(query):
        _require(column := column_name(column), columns, "the table has no column", "columns")
        if ragged := next((row for row in rows if len(row.cells) != len(columns)), None):
            place = document.source.place(ragged.span.start)
            raise Refusal(f"the row at {place} has too few or too many cells", "give it a cell for each column")
        rows = [row for row in rows if says(shown(row.cells[columns.index(column)].raw), wanted)]
    return len(rows)


def _tracked(snapshot: Snapshot, globs: list[str]) -> list[str]:
    for glob in globs:
        if ".." in glob.split("/") or re.search(r"\{[^{}]*,[^{}]*\}", glob):
            raise Refusal(
                f"the glob `{glob}` has `..` or braces", "give each glob by itself, from the repository's root"
            )
    snapshot.record  # noqa: B018 - reading it brings in the record files that are not tracked yet
    return matching(globs, snapshot.tree.files)


def _files(snapshot: Snapshot, query: Namespace) -> int:
    return len(_tracked(snapshot, query.globs))


def _lines(snapshot: Snapshot, query: Namespace) -> int:
    tree, pattern = snapshot.tree, Pattern(query.pattern, snapshot.config.timeout)
    targets = (path if tree.is_plain(path) else tree.resolve(path) for path in _tracked(snapshot, query.globs))
    paths = list(dict.fromkeys(path for path in targets if path and tree.is_plain(path)))
    if not paths:
        raise Refusal(
            f"no tracked file matches {listed(query.globs)}", "globs start at the root; only ** crosses folders"
        )
    return pattern.count_lines(files.text_of(or_raise(data)) for _, data in tree.read_all(paths))


def _citations(snapshot: Snapshot, query: Namespace) -> int:
    cited = read_citations(snapshot)
    homes = [citation.home for citation in cited.citations if citation.mentions]
    wanted = snapshot.directory.find(query.repository) if query.repository is not None else None
    if cited.passed_over and snapshot.repository.shallow and (wanted is None or wanted.own):
        raise Refusal("a shallow clone cannot tell which hashes are its own commits", UNSHALLOW, status="pending")
    if wanted is None:
        return len(homes)
    count = sum(isinstance(home, Home) and home.identity == wanted.identity for home in homes)
    if not count and not wanted.own:
        known = [*snapshot.directory.configured, *(home.name for home in homes if isinstance(home, Home))]
        _require(wanted.name, known, "nothing cites or lists the repository", "repositories")
    return count


def _get(snapshot: Snapshot, query: Namespace) -> str:
    path = snapshot.tree.locate(query.file)
    value: Any = read_data(path, files.strict_text(path, snapshot.tree.read(path)))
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
        raise Refusal(f"{query.key} in {path} is not one value", "add the key or the index of one of its items")
    if isinstance(value, int) and abs(value) >= 10**limits.CALC_DIGITS:
        raise Refusal(f"{query.key} in {path} is past the limit of {limits.CALC_DIGITS} digits", "put it in quotes")
    return (
        {None: "null", True: "true", False: "false"}[value] if value is None or isinstance(value, bool) else str(value)
    )


def _age(snapshot: Snapshot, query: Namespace) -> int:
    tree, repository = snapshot.tree, snapshot.repository
    path = tree.resolve(query.path)
    if tree.has(path):
        change = snapshot.commit and repository.last_change(snapshot.commit, path or ".")
        if not change:
            raise Refusal(f"{query.path} has no commit yet", "commit it", status="pending")
        changed, has_parent = change
        if repository.shallow and not has_parent:
            raise Refusal(f"a shallow clone cannot tell when {query.path} last changed", UNSHALLOW, status="pending")
    elif snapshot.session.options.awaits_trust:
        message = f"{query.path} is not a tracked file, and this clone is not trusted to read others"
        raise Refusal(message, TRUST_HINT, status="pending")
    elif snapshot.session.options.confined:
        hint = f"if only some machines have it, put file:{query.path} in a NEEDS column"
        raise Refusal(f"{query.path} is not a tracked file, and nothing outside the clone is read", hint)
    else:
        try:
            changed = int((snapshot.folder / query.path).stat().st_mtime)
        except (OSError, ValueError) as error:
            hint = f"mend the path; if not every machine has it, put file:{query.path} in a NEEDS column"
            raise Refusal(f"there is no file {query.path}", hint) from error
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


def answer(snapshot: Snapshot, query: Namespace) -> str:
    """Any query but `calc`, which needs the values of claims."""
    return str(_QUERIES[query.query](snapshot, query))
