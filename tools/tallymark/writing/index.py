"""A new entry's line in each table that is an index of its series."""

from collections.abc import Iterator, Mapping

from tallymark.mending.literal import inline
from tallymark.mending.tables import new_row
from tallymark.model.findings import Edit
from tallymark.model.record import Entry, Record
from tallymark.reading.inlines import plain

_TITLES = ("title", "topic", "summary", "decision", "entry", "name")


def index_lines(record: Record, entry: Entry, fields: Mapping[str, str]) -> Iterator[Edit]:
    """An index is a table that has a line for every other entry of the series. `fields` go by folded names."""
    others = {one.key: one for one in record.entries if one.key.series == entry.key.series and one.key != entry.key}
    rows = {(row.place.path, row.span.start): row for row in record.rows if row.is_index_line and not row.checked}
    for path, table, columns in record.listings:
        lines = {rows[path, line.span.start].key: line for line in table.rows if (path, line.span.start) in rows}
        if not others or entry.key in lines or not others.keys() <= lines.keys():
            continue
        model, document = others[max(others)], record.documents[path]
        line = lines[model.key]
        above = dict(zip(columns, (cell.raw for cell in line.cells), strict=False))
        titled = [column for column, raw in above.items() if plain(raw) == model.title]
        title = next((column for column in (*titled, *_TITLES) if column in columns), None)
        cells = {column: inline(fields.get(column, "")) for column in columns}
        cells |= {title: record.title_of(entry)} if title else {}
        cells["id"] = above["id"].replace(model.heading.anchor, entry.heading.anchor).replace(model.id, entry.id, 1)
        if line == table.rows[0] and len(table.rows) > 1:  # The newest is first.
            at = document.source.line_start(line.span.start) - 1
        else:
            at = document.source.line_end(max(lines[key].span.end for key in others))
        yield new_row(document, line, [cells[column] for column in columns], at)
