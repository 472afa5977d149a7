"""Indexes, which are the lists and tables that have a line for each entry."""

from typing import NamedTuple

from tallymark.model.document import Link, Span, TableRow
from tallymark.model.entries import Entry
from tallymark.model.errors import CheckError
from tallymark.model.findings import Edit, Place
from tallymark.model.ids import IdKey


class IndexLine(NamedTuple):
    """A list item or a table row that stands for an entry."""

    entry: Entry
    span: Span  # The row, or the first line of the item's text.
    end: int  # Where its last line ends, with any lines that are indented below it.
    link: Link | None  # The link that leads to the entry.
    row: TableRow | None = None
    other_keys: tuple[IdKey, ...] = ()  # The further entries of a line such as `D1, D2 and D3`.


class IndexSection(NamedTuple):
    """One table, or the items of one list that have the same parent."""

    lines: tuple[IndexLine, ...]
    label: str  # What introduces it: the item above it, or else its heading and any sentence that leads into it.
    columns: tuple[str, ...]  # Normalized. A list has none.
    is_named_as_index: bool  # Whether its heading or its file's name says that it is an index.
    keys: frozenset[IdKey]  # Those of the entries that it lists.


class EntryIndex(NamedTuple):
    """The sections of one document that list entries together, as one for each status or topic does."""

    path: str
    sections: tuple[IndexSection, ...]

    @property
    def keys(self) -> set[IdKey]:
        """The keys of the entries that it lists."""
        return {key for section in self.sections for key in section.keys}

    @property
    def lines(self) -> list[IndexLine]:
        """The lines of all its sections."""
        return [line for section in self.sections for line in section.lines]

    @property
    def is_named_as_index(self) -> bool:
        """Whether a heading or its file's name says that it is an index."""
        return any(section.is_named_as_index for section in self.sections)


class IncompleteIndex(NamedTuple):
    """An index that lacks entries, and that once had them all or may have."""

    place: Place  # That of its first line.
    missing_entries: tuple[Entry, ...]
    complete_at: str | CheckError  # A commit at which it listed every entry, or the reason why that is unknown.
    edits: tuple[Edit, ...]  # They add the lines. There are none if the section for one of them is unknown.
    is_abandoned: bool  # Whether it is far from the entries, and seems to have been given up.
