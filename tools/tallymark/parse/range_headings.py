"""Find the ids that one heading stands for, such as `## ADR-001 .. ADR-009` above "See ARCHITECTURE.md"."""

from collections.abc import Iterable, Iterator, Sequence

from tallymark.model.document import Document
from tallymark.model.entries import Entry
from tallymark.model.ids import IdKey, parse_id
from tallymark.util.regexes import lazy_regex

# The start of `ADR-001 .. ADR-009`, `D3–D7: moved` or `ADR-002 to 009`, but not of `D3 - 7 retries`.
_RANGE = lazy_regex(
    r"(?P<first>(?P<prefix>[A-Z]{1,32}-?|ADR )[0-9]{1,9})"
    r"(?:(?: ?(?:\.{2,3}|…) ?|[–—]| (?:to|through) )(?P=prefix)?|(?: [-–—] |-)(?P=prefix))"
    r"(?P<last>[0-9]{1,9})(?=$|[.:]| [-–—·(]| (?:are|were|live|moved)\b)"
)
_MAX_RANGE_SIZE = 1000


def find_keys_in_range_headings(documents: Iterable[Document], entries: Sequence[Entry]) -> frozenset[IdKey]:
    """Return the ids in each range that opens a heading. A range that entries fall inside only groups them."""
    keys: set[IdKey] = set()
    for document in documents:
        for keys_in_range in _list_ranges(document):
            entry_keys = (entry.key for entry in entries if not _RANGE.match(entry.heading.text))
            if keys_in_range.isdisjoint(entry_keys):
                keys |= keys_in_range
    return frozenset(keys)


def _list_ranges(document: Document) -> Iterator[set[IdKey]]:
    for heading in document.headings:
        if not heading.is_quoted and (match := _RANGE.match(heading.text)):
            first = parse_id(match["first"])
            numbers = range(first.number, int(match["last"]) + 1)
            if first.is_numbered and 1 < len(numbers) <= _MAX_RANGE_SIZE:
                yield {IdKey(first.series, number) for number in numbers}
