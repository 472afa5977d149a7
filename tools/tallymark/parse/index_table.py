"""The Index table, whose columns count as the entries' fields."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from tallymark.model.document import Document
from tallymark.model.entries import Entry, FieldValue, Row
from tallymark.model.ids import IdKey
from tallymark.parse.entries import is_retracted_status
from tallymark.parse.inlines import render_one_line


def attach_index_values(
    entries: Sequence[Entry], rows: Iterable[Row], documents: Mapping[str, Document]
) -> list[Entry]:
    cells: defaultdict[IdKey, list[FieldValue]] = defaultdict(list)
    for row in rows:
        source = documents[row.place.path].source
        for column, (start, end) in row.cells.items() if row.is_in_index_table else ():
            if column != "id":
                cells[row.key].append(
                    FieldValue(
                        column, render_one_line(source.text[start:end].replace("\\|", "|")), source.to_place(start)
                    )
                )
    return [_indexed(entry, cells[entry.key]) if entry.key in cells else entry for entry in entries]


def _indexed(entry: Entry, cells: Sequence[FieldValue]) -> Entry:
    retracted = entry.is_retracted or any(is_retracted_status(cell.text) for cell in cells if cell.name == "status")
    return entry._replace(index_values=tuple(cells), is_retracted=retracted)
