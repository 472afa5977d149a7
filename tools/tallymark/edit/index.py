"""A new entry's line in each table that is an index of its series."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from urllib.parse import quote, unquote

from tallymark.edit.conventions import replace_entry_number
from tallymark.fixes.markdown_literals import sanitize_inline
from tallymark.fixes.relations import format_item_reference
from tallymark.fixes.tables import insert_table_row
from tallymark.model.document import Span
from tallymark.model.entries import Entry
from tallymark.model.findings import Edit
from tallymark.model.record import Record
from tallymark.parse.forms.filenames import get_entry_stem, is_index_file
from tallymark.parse.forms.table_rows import TITLE_COLUMNS
from tallymark.parse.inlines import render_one_line
from tallymark.parse.tables import ID_COLUMN_ALIASES, normalize_column_name


def build_index_edits(record: Record, entry: Entry, fields: Mapping[str, str]) -> Iterator[Edit]:
    """An index is a table that has a line for every other entry of the series. `fields` go by folded names."""
    if entry.form == "file":
        yield from _in_listings(record, entry, fields)
    others = {one.key: one for one in record.entries if one.key.series == entry.key.series and one.key != entry.key}
    rows = {
        (row.place.path, row.span.start): row for row in record.rows if row.is_index_line and not row.is_in_known_table
    }
    for path, table, columns in record.tables:
        lines = {rows[path, line.span.start].key: line for line in table.rows if (path, line.span.start) in rows}
        # An index may start late, so under its own heading it need only be up to date.
        if not others or not (own := others.keys() & lines.keys()) or entry.key in lines:
            continue
        is_named = any(rows[path, line.span.start].is_in_index_table for line in lines.values())
        first = max(own) if is_named else min(others)
        if any(key not in lines for key in others if key >= first):
            continue
        model, document = others[max(others)], record.documents[path]
        line = lines[model.key]
        above = dict(zip(columns, (cell.raw for cell in line.cells), strict=False))
        titled = [column for column, raw in above.items() if render_one_line(raw) == model.title]
        title = next((column for column in (*titled, *TITLE_COLUMNS) if column in columns), None)
        cells = {column: sanitize_inline(fields.get(column, "")) for column in columns}
        cells |= {title: record.get_markdown_title(entry)} if title else {}
        cells["id"] = _like(above["id"], model, entry)
        if line == table.rows[0] and len(table.rows) > 1:  # The newest is first.
            at = document.source.find_line_start(line.span.start) - 1
        else:
            at = document.source.find_line_end(max(lines[key].span.end for key in own))
        yield insert_table_row(document, line, [cells[column] for column in columns], at)


def _like(text: str, model: Entry, entry: Entry) -> str:
    """What an index says of the model, said of the entry."""
    pairs = {model.heading.anchor: entry.heading.anchor, model.title: sanitize_inline(entry.title)}
    if entry.form == "file":
        old, new = (get_entry_stem(one.place.path) for one in (model, entry))
        pairs |= {old: new, quote(old): quote(new)}
    pattern = "|".join(map(re.escape, sorted(filter(None, pairs), key=len, reverse=True))) or "(?!)"
    parts = re.split(f"({pattern})", text)
    return "".join(
        pairs[part] if index % 2 else replace_entry_number(part, model, entry.id) for index, part in enumerate(parts)
    )


def _in_listings(record: Record, entry: Entry, fields: Mapping[str, str]) -> Iterator[Edit]:
    """A README beside the entries that links to each of the others, in a list or a table."""
    folder = posixpath.dirname(entry.place.path)
    others = {
        one.place.path: one
        for one in record.entries
        if posixpath.dirname(one.place.path) == folder and one.key != entry.key
    }
    for path, document in record.documents.items():
        if not others or not is_index_file(path) or posixpath.dirname(path) != folder or path in record.record_files:
            continue
        targets = ((posixpath.normpath(posixpath.join(folder, unquote(link.target))), link) for link in document.links)
        links = dict(reversed([(target, link) for target, link in targets if target in others]))
        if links.keys() != others.keys():
            continue
        source, model = document.source, max(others.values(), key=lambda one: one.key)
        at = links[model.place.path].span.start
        start, end = source.find_line_start(at), source.find_line_end(at)
        where = start - 1 if len(links) > 1 and at == min(link.span.start for link in links.values()) else end
        table = next((one for one in document.find_tables_in(Span(0, at))[-1:] if at < one.span.end), None)
        if table and (row := next((row for row in table.rows if row.span.start >= start), None)):
            columns = [normalize_column_name(cell.raw) for cell in table.head.cells]
            cells = [
                _cell(column, cell.raw, model, entry, fields) for column, cell in zip(columns, row.cells, strict=False)
            ]
            yield insert_table_row(document, row, cells, where)
        elif bullet := re.match(r" *[-*+] +", line := source.text[start:end]):
            remark = line.partition(model.title)[2].rpartition(")")[2]
            is_plain = model.title in line and not re.search(r"[^\W\d_]", remark)
            item = _like(line, model, entry) if is_plain else bullet[0] + format_item_reference(entry, path)
            yield Edit(path, where, where, f"\n{item}")


def _cell(column: str, above: str, model: Entry, entry: Entry, fields: Mapping[str, str]) -> str:
    if column in fields:
        return sanitize_inline(fields[column])
    if "](" in above or model.title in above or (column in ("id", *ID_COLUMN_ALIASES) and len(above) < 20):
        is_retold = (
            column in TITLE_COLUMNS and model.title not in above and "](" in above and len(render_one_line(above)) > 20
        )
        return (
            f"[{sanitize_inline(entry.title)}]({quote(posixpath.basename(entry.place.path))})"
            if is_retold
            else _like(above, model, entry)
        )
    return sanitize_inline(entry.title) if column in TITLE_COLUMNS else ""
