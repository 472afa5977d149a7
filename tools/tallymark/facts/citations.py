"""Which hex strings are citations, and of which repository."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping

from tallymark.model.errors import CheckError
from tallymark.model.facts import Citation, CitationSet
from tallymark.model.record import HashMention
from tallymark.model.repositories import CitedRepository
from tallymark.model.rows import CitationRow
from tallymark.session.snapshots import Snapshot


def read_citations(snapshot: Snapshot) -> CitationSet:
    record = snapshot.record
    homes: dict[str | None, CitedRepository | CheckError] = {}
    found: defaultdict[str, list[tuple[HashMention | CitationRow, CitedRepository | CheckError]]] = defaultdict(list)

    def add(item: HashMention | CitationRow, name: str | None) -> None:
        if name not in homes:
            try:
                homes[name] = (
                    snapshot.repository_resolver.this_repository
                    if name is None
                    else snapshot.repository_resolver.resolve(name)
                )
            except CheckError as refusal:
                homes[name] = refusal
        home = homes[name]
        found[home.normalized_address if isinstance(home, CitedRepository) else f"?{name}"].append((item, home))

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
        elif hash.is_certain or snapshot.ancestors.find_by_prefix(hash.hash):
            add(hash, None)
        else:
            passed_over.append(hash)
    return CitationSet(tuple(citation for items in found.values() for citation in _merged(items)), tuple(passed_over))


def _rows_for(hash: str, rows: Mapping[str, list[CitationRow]], in_rows: list[str]) -> Iterator[CitationRow]:
    """The rows with a shorter or a longer form of the hash."""
    shorter = (hash[:length] for length in range(4, len(hash)))
    longer = in_rows[bisect_left(in_rows, hash) : bisect_left(in_rows, hash + "g")]
    for form in (*shorter, *longer) if rows else ():
        yield from rows.get(form, ())


def _merged(items: list[tuple[HashMention | CitationRow, CitedRepository | CheckError]]) -> Iterator[Citation]:
    """One citation for all the spellings of a hash in one repository."""
    groups: dict[str, list[tuple[HashMention | CitationRow, CitedRepository | CheckError]]] = {}
    shortest = "?"
    for item, home in sorted(items, key=lambda pair: pair[0].hash):
        shortest = shortest if item.hash.startswith(shortest) else item.hash
        groups.setdefault(shortest, []).append((item, home))
    for group in groups.values():
        mentions = sorted(
            {item for item, _ in group if isinstance(item, HashMention)}, key=lambda mention: mention.place
        )
        rows = tuple(item for item, _ in group if isinstance(item, CitationRow))
        yield Citation(group[0][1], tuple(mentions), rows)
