"""Give each entry the cells of its row in an Index table, which count as its fields."""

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
    """Return the entries with their `index_values` set. A status in the index can also mark an entry as retracted."""
    values_by_key: defaultdict[IdKey, list[FieldValue]] = defaultdict(list)
    for row in rows:
        if not row.is_in_index_table:
            continue
        source = documents[row.place.path].source
        for column, cell in row.cells.items():
            if column != "id":
                text = render_one_line(source.text[cell.start : cell.end].replace("\\|", "|"))
                values_by_key[row.key].append(FieldValue(column, text, source.to_place(cell.start)))
    return [_attach_values(entry, values_by_key.get(entry.key, ())) for entry in entries]


def _attach_values(entry: Entry, values: Sequence[FieldValue]) -> Entry:
    if not values:
        return entry
    statuses = (value.text for value in values if value.name == "status")
    is_retracted = entry.is_retracted or any(map(is_retracted_status, statuses))
    return entry._replace(index_values=tuple(values), is_retracted=is_retracted)
