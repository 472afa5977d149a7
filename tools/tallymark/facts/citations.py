"""Which hex strings are citations, and of which repository."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping

from tallymark.model.errors import Refusal
from tallymark.model.facts import Citation, Cited
from tallymark.model.record import Hash
from tallymark.model.repositories import Home
from tallymark.model.rows import CitationRow
from tallymark.session.session import Snapshot


def read_citations(snapshot: Snapshot) -> Cited:
    record = snapshot.record
    homes: dict[str | None, Home | Refusal] = {}
    found: defaultdict[str, list[tuple[Hash | CitationRow, Home | Refusal]]] = defaultdict(list)

    def add(item: Hash | CitationRow, name: str | None) -> None:
        if name not in homes:
            try:
                homes[name] = snapshot.directory.own if name is None else snapshot.directory.find(name)
            except Refusal as refusal:
                homes[name] = refusal
        home = homes[name]
        found[home.identity if isinstance(home, Home) else f"?{name}"].append((item, home))

    rows: defaultdict[str, list[CitationRow]] = defaultdict(list)
    for row in record.citation_rows:
        rows[row.hash].append(row)
        add(row, row.repository.text)
    in_rows, passed_over = sorted(rows), []
    for hash in record.hashes:
        if hash.repository:
            add(hash, hash.repository)
        elif names := {row.repository.text: None for row in _rows_for(hash.hash, rows, in_rows)}:
            for name in names:
                add(hash, name)
        elif hash.certain or snapshot.ancestors.starting(hash.hash):
            add(hash, None)
        else:
            passed_over.append(hash)
    return Cited(tuple(citation for items in found.values() for citation in _merged(items)), tuple(passed_over))


def _rows_for(hash: str, rows: Mapping[str, list[CitationRow]], in_rows: list[str]) -> Iterator[CitationRow]:
    """The rows with a shorter or a longer form of the hash."""
    shorter = (hash[:length] for length in range(4, len(hash)))
    longer = in_rows[bisect_left(in_rows, hash) : bisect_left(in_rows, hash + "g")]
    for form in (*shorter, *longer) if rows else ():
        yield from rows.get(form, ())


def _merged(items: list[tuple[Hash | CitationRow, Home | Refusal]]) -> Iterator[Citation]:
    """One citation for all the spellings of a hash in one repository."""
    groups: dict[str, list[tuple[Hash | CitationRow, Home | Refusal]]] = {}
    shortest = "?"
    for item, home in sorted(items, key=lambda pair: pair[0].hash):
        shortest = shortest if item.hash.startswith(shortest) else item.hash
        groups.setdefault(shortest, []).append((item, home))
    for group in groups.values():
        mentions = sorted({item for item, _ in group if isinstance(item, Hash)}, key=lambda mention: mention.place)
        rows = tuple(item for item, _ in group if isinstance(item, CitationRow))
        yield Citation(group[0][1], tuple(mentions), rows)
