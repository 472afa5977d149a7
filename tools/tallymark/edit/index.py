"""Add a line for a new entry to each table or list that is an index of its series."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from urllib.parse import quote, unquote

from tallymark.edit.conventions import replace_entry_number
from tallymark.fixes.markdown_literals import sanitize_inline
from tallymark.fixes.relations import format_item_reference
from tallymark.fixes.tables import insert_table_row
from tallymark.model.document import Document, Span, Table, TableRow
from tallymark.model.entries import Entry
from tallymark.model.findings import Edit
from tallymark.model.ids import IdKey
from tallymark.model.record import Record
from tallymark.parse.forms.filenames import get_entry_stem, is_index_file
from tallymark.parse.forms.table_rows import TITLE_COLUMNS
from tallymark.parse.inlines import render_one_line
from tallymark.parse.tables import ID_COLUMN_ALIASES, normalize_column_name
from tallymark.util.regexes import lazy_regex

# The start of a list item: `- `
_BULLET = lazy_regex(r" *[-*+] +")
# A letter of any script: `a` or `é`
_LETTER = lazy_regex(r"[^\W\d_]")
# A cell that is much longer than an id is taken for a title or a summary.
_ID_LENGTH_LIMIT = 20


def build_index_edits(record: Record, entry: Entry, fields: Mapping[str, str]) -> Iterator[Edit]:
    """Yield the edits that add a new entry to each index. `fields` has its values by normalized field name."""
    if entry.form == "file":
        yield from _build_readme_edits(record, entry, fields)
    yield from _build_index_table_edits(record, entry, fields)


def _build_index_table_edits(record: Record, entry: Entry, fields: Mapping[str, str]) -> Iterator[Edit]:
    """Yield an edit for each table in the record files that lists the other entries of the series."""
    neighbours = {other.key: other for other in record.entries if other.key.series == entry.key.series}
    neighbours.pop(entry.key, None)
    if not neighbours:
        return
    example_entry = neighbours[max(neighbours)]
    index_row_by_position = {
        (row.place.path, row.span.start): row for row in record.rows if row.is_index_line and not row.is_in_known_table
    }
    for table in record.tables:
        row_by_key = {}
        has_index_heading = False
        for row in table.table.rows:
            if index_row := index_row_by_position.get((table.path, row.span.start)):
                row_by_key[index_row.key] = row
                has_index_heading |= index_row.is_in_index_table
        if entry.key in row_by_key or not _is_index_up_to_date(row_by_key, neighbours, has_index_heading):
            continue
        document = record.documents[table.path]
        example_row = row_by_key[example_entry.key]
        cells = _build_index_cells(record, table.columns, example_row, example_entry, entry=entry, fields=fields)
        series_rows = [row for key, row in row_by_key.items() if key in neighbours]
        offset = _find_new_row_offset(document, table.table, example_row, series_rows)
        yield insert_table_row(document, example_row, cells, offset)


def _is_index_up_to_date(listed_keys: Collection[IdKey], keys: Collection[IdKey], has_index_heading: bool) -> bool:
    """Tell whether a table lists enough of the series' `keys` to be its index.

    It must list them all. Under a heading such as `## Index` the last is enough, since an index can be started late.
    """
    if has_index_heading:
        return max(keys) in listed_keys
    return all(key in listed_keys for key in keys)


def _build_index_cells(
    record: Record,
    columns: Sequence[str],
    example_row: TableRow,
    example_entry: Entry,
    *,
    entry: Entry,
    fields: Mapping[str, str],
) -> list[str]:
    """Return the cells of the new entry's row in an index table."""
    example_cells = {column: cell.raw for column, cell in zip(columns, example_row.cells, strict=False)}
    cells = {column: sanitize_inline(fields.get(column, "")) for column in columns}
    if title_column := _find_title_column(columns, example_cells, example_entry):
        cells[title_column] = record.get_markdown_title(entry)
    cells["id"] = _adapt_index_text(example_cells["id"], example_entry, entry)
    return [cells[column] for column in columns]


def _find_title_column(columns: Sequence[str], example_cells: Mapping[str, str], example_entry: Entry) -> str | None:
    """Return the column that has the example entry's title, or else one with a name such as `title`."""
    for column, markdown in example_cells.items():
        if render_one_line(markdown) == example_entry.title:
            return column
    return next((column for column in TITLE_COLUMNS if column in columns), None)


def _find_new_row_offset(document: Document, table: Table, newest_row: TableRow, rows: Sequence[TableRow]) -> int:
    """Return the line end after which a new row goes: above the table's rows if the newest is first, or else below."""
    if newest_row == table.rows[0] and len(table.rows) > 1:
        return document.source.find_line_start(newest_row.span.start) - 1
    return document.source.find_line_end(max(row.span.end for row in rows))


def _adapt_index_text(text: str, example_entry: Entry, entry: Entry) -> str:
    """Rewrite an index's text about the example entry with the new entry's anchor, title, file name and number."""
    replacements = {
        example_entry.heading.anchor: entry.heading.anchor,
        example_entry.title: sanitize_inline(entry.title),
    }
    if entry.form == "file":
        old_stem = get_entry_stem(example_entry.place.path)
        new_stem = get_entry_stem(entry.place.path)
        replacements |= {old_stem: new_stem, quote(old_stem): quote(new_stem)}
    old_texts = sorted(filter(None, replacements), key=len, reverse=True)
    pattern = "|".join(map(re.escape, old_texts)) or "(?!)"  # `(?!)` never matches.
    parts = []
    for index, part in enumerate(re.split(f"({pattern})", text)):
        is_match = index % 2 == 1
        parts.append(replacements[part] if is_match else replace_entry_number(part, example_entry, entry.id))
    return "".join(parts)


def _build_readme_edits(record: Record, entry: Entry, fields: Mapping[str, str]) -> Iterator[Edit]:
    """Yield an edit for each README in the entry's folder that links to every other entry, in a list or a table."""
    folder = posixpath.dirname(entry.place.path)
    neighbour_by_path = {
        other.place.path: other
        for other in record.entries
        if posixpath.dirname(other.place.path) == folder and other.key != entry.key
    }
    if not neighbour_by_path:
        return
    example_entry = max(neighbour_by_path.values(), key=lambda neighbour: neighbour.key)
    for path, document in record.documents.items():
        if not is_index_file(path) or posixpath.dirname(path) != folder or path in record.record_files:
            continue
        link_offsets = _find_first_links(document, neighbour_by_path)
        if link_offsets.keys() != neighbour_by_path.keys():
            continue
        if edit := _build_readme_edit(document, link_offsets, example_entry, entry, fields):
            yield edit


def _find_first_links(document: Document, paths: Collection[str]) -> dict[str, int]:
    """Return the offset of the document's first link to each of these paths, for those that it links to."""
    folder = posixpath.dirname(document.path)
    offsets: dict[str, int] = {}
    for link in document.links:
        target = posixpath.normpath(posixpath.join(folder, unquote(link.target)))
        if target in paths:
            offsets.setdefault(target, link.span.start)
    return offsets


def _build_readme_edit(
    document: Document, link_offsets: Mapping[str, int], example_entry: Entry, entry: Entry, fields: Mapping[str, str]
) -> Edit | None:
    """Return the edit that adds a table row or a list item like the one that links to the example entry."""
    link_offset = link_offsets[example_entry.place.path]
    line_start = document.source.find_line_start(link_offset)
    line_end = document.source.find_line_end(link_offset)
    is_newest_first = len(link_offsets) > 1 and link_offset == min(link_offsets.values())
    offset = line_start - 1 if is_newest_first else line_end
    earlier_tables = document.find_tables_in(Span(0, link_offset))
    if earlier_tables and link_offset < earlier_tables[-1].span.end:
        table = earlier_tables[-1]
        if row := next((row for row in table.rows if row.span.start >= line_start), None):
            cells = [
                _build_readme_cell(normalize_column_name(head.raw), cell.raw, example_entry, entry, fields)
                for head, cell in zip(table.head.cells, row.cells, strict=False)
            ]
            return insert_table_row(document, row, cells, offset)
    line = document.source.text[line_start:line_end]
    bullet = _BULLET.match(line)
    if not bullet:
        return None
    # Words after the link describe the example entry, so a line that has any is not copied.
    remark = line.partition(example_entry.title)[2].rpartition(")")[2]
    if example_entry.title in line and not _LETTER.search(remark):
        new_line = _adapt_index_text(line, example_entry, entry)
    else:
        new_line = bullet[0] + format_item_reference(entry, document.path)
    return Edit(document.path, offset, offset, f"\n{new_line}")


def _build_readme_cell(
    column: str, example_cell: str, example_entry: Entry, entry: Entry, fields: Mapping[str, str]
) -> str:
    """Return the new entry's cell for one column of a README's table."""
    if column in fields:
        return sanitize_inline(fields[column])
    has_link = "](" in example_cell
    has_title = example_entry.title in example_cell
    if column in TITLE_COLUMNS and has_link and not has_title and len(render_one_line(example_cell)) > _ID_LENGTH_LIMIT:
        # The example's link gives its title in other words, which cannot be adapted.
        return f"[{sanitize_inline(entry.title)}]({quote(posixpath.basename(entry.place.path))})"
    is_id = column in ("id", *ID_COLUMN_ALIASES) and len(example_cell) < _ID_LENGTH_LIMIT
    if has_link or has_title or is_id:
        return _adapt_index_text(example_cell, example_entry, entry)
    return sanitize_inline(entry.title) if column in TITLE_COLUMNS else ""
