"""The Index table, whose columns count as the entries' fields."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from tallymark.model.document import Document
from tallymark.model.entries import Entry, Row, Value
from tallymark.model.ids import Key
from tallymark.parse.entries import is_retracted
from tallymark.parse.inlines import plain


def with_index(entries: Sequence[Entry], rows: Iterable[Row], documents: Mapping[str, Document]) -> list[Entry]:
    cells: defaultdict[Key, list[Value]] = defaultdict(list)
    for row in rows:
        source = documents[row.place.path].source
        for column, (start, end) in row.cells.items() if row.in_index else ():
            if column != "id":
                cells[row.key].append(
                    Value(column, plain(source.text[start:end].replace("\\|", "|")), source.place(start))
                )
    return [_indexed(entry, cells[entry.key]) if entry.key in cells else entry for entry in entries]


def _indexed(entry: Entry, cells: Sequence[Value]) -> Entry:
    retracted = entry.retracted or any(is_retracted(cell.shown) for cell in cells if cell.name == "status")
    return entry._replace(indexed=tuple(cells), retracted=retracted)
