"""How a record writes its entries, as seen in the neighbours of a new one."""

import re
from collections.abc import Sequence
from datetime import date
from itertools import pairwise

from tallymark.edit.conventions import (
    FieldPairs,
    find_field_label,
    format_date_like,
    has_dated_serial_id,
    replace_id_number,
)
from tallymark.fixes.fields import FieldStyle, detect_field_style, find_field_separator
from tallymark.fixes.markdown_literals import sanitize_inline, to_yaml_scalar
from tallymark.fixes.tables import insert_table_row
from tallymark.model.document import Span
from tallymark.model.entries import Entry
from tallymark.model.errors import CheckError
from tallymark.model.findings import Edit
from tallymark.model.ids import parse_id
from tallymark.model.record import Record
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import format_list, normalize_name

_MARK = lazy_regex(r"\](?:[.:]| [-–—·])?|\.| ?[:：]| [–—·|]| -+|[–—](?= )")
_RULE = lazy_regex(r" {0,3}([-*_])(?: *\1){2,} *")
_OWN_ANCHOR = lazy_regex(r"(?m)^<a (?:id|name)=[^>\n]*>(?:</a>)?\s*\Z")


def find_content_end(record: Record, entry: Entry) -> int:
    """The end of the entry's last line that is not blank, a rule or the next entry's anchor."""
    lines = record.get_item_text(entry).split("\n")
    while (
        not lines[-1].strip() or _OWN_ANCHOR.match(lines[-1]) or (_RULE.fullmatch(lines[-1]) and not lines[-2].strip())
    ):
        lines.pop()
    return entry.span.start + len("\n".join(lines))


def _order(entry: Entry) -> tuple[int, str]:
    """Entries of one day stand in no order of their ids."""
    return entry.key.number, entry.key.letter[:10] if entry.id[0].isdigit() else entry.key.letter


def is_newest_first(entries: Sequence[Entry]) -> bool:
    pairs = ((_order(one), _order(later)) for one, later in pairwise(entries) if one.key.series == later.key.series)
    steps = [later < one for one, later in pairs if later != one]
    return sum(steps) * 2 > len(steps)


def list_newest_first(record: Record, series: str) -> list[Entry]:
    own = [entry for entry in record.entries if entry.key.series == series]
    own = own if is_newest_first(own) else own[::-1]
    return sorted(own, key=lambda entry: (entry.key.is_dated or not entry.key.letter, _order(entry)), reverse=True)


class EntryStyle:
    """The model is the highest entry of the series, or the last of the record where the series is new."""

    def __init__(self, record: Record, series: str) -> None:
        own = list_newest_first(record, series)
        self._record, self.example_entry = record, next(iter(own or reversed(record.entries)), None)
        self.path = self.example_entry.place.path if self.example_entry else record.entry_files[-1]
        self._document, self._in_file = record.documents[self.path], record.entries_by_path.get(self.path, ())
        self._neighbours = [entry for entry in self._in_file if entry.key.series == series or not own]
        self._nearest = [entry for entry in own if entry.place.path == self.path] or list(reversed(self._in_file))

    def build_entry_edit(self, id: str, title: str, fields: FieldPairs, body: str, day: date) -> Edit:
        fields = [(find_field_label(self._record, name), value) for name, value in fields]
        if self.example_entry and self.example_entry.form == "row":
            return self._row(self.example_entry, self._spelled(self.example_entry, id, day), title, fields, body)
        opening = self._opening(id, title, day)
        if self.example_entry and self.example_entry.form == "lead-in":
            return self._insertion(self._paragraph(self.example_entry, opening, fields, body))
        level = self.example_entry.heading.level if self.example_entry else 3
        return self._insertion(self._text(f"{'#' * level} {opening}", fields, body))

    def _spelled(self, model: Entry, id: str, day: date) -> str:
        if model.key.is_dated and not has_dated_serial_id(model):
            return format_date_like(model.written_id, day)
        # An id is all there is to `E12`, where `Decision 12` and `ERR-API-012` have more.
        has_more = model.key.series == parse_id(id).series and not re.fullmatch(
            r"(?i)[A-Z]+[-–_]?[0-9]+(?:-?[A-Z])?", model.written_id
        )
        return replace_id_number(model.written_id, parse_id(id).number) if model.key.is_numbered and has_more else id

    def _opening(self, id: str, title: str, day: date) -> str:
        if not self.example_entry:
            return f"{id}. {title}"
        spelled = self._spelled(self.example_entry, id, day)
        before, _, after = self.example_entry.heading.text.partition(self.example_entry.written_id)
        if self.example_entry.key.is_dated and self.example_entry.title[:3] in before:
            joint = before[-2:] if before.endswith(("(", "[")) else before[-3:]
            return f"{title}{joint}{spelled}{after[:1] * (after[:1] in ')]')}"
        marks = (_MARK.match(entry.heading.text.partition(entry.written_id)[2]) for entry in self._nearest)
        mark = next((match[0] for match in marks if match), " —" if self.example_entry.key.is_dated else ".")
        return f"{'[' * mark.startswith(']')}{spelled}{mark}{' ' * (mark != '：')}{title}"

    def _paragraph(self, model: Entry, opening: str, fields: FieldPairs, body: str) -> str:
        """A body of one paragraph goes on from the lead-in."""
        text = self._document.source.text
        start, typed = text[model.span.start : model.heading.start].replace("~", ""), text[slice(*model.heading[:2])]
        bold, opening = start[-2:], opening + "." * (typed.endswith(".") and opening[-1].isalnum())
        runs_on = re.match(r"[^\W\d]", body) and "\n\n" not in body and not re.search(r"\n\W", body)
        lines = [
            f"{start}{opening}{bold}{f' {body}' if runs_on else ''}",
            *(FieldStyle().format_field(name, sanitize_inline(value)) for name, value in fields),
        ]
        whole = "\n\n".join(filter(None, ["\n".join(lines), "" if runs_on else body]))
        return re.sub(r"\n(?=.)", "\n" + " " * (len(start) - len(bold)), whole)

    def _row(self, model: Entry, spelled: str, title: str, fields: FieldPairs, body: str) -> Edit:
        """The body goes into the longest column that is still empty, or after the title."""
        table = self._document.find_tables_in(Span(0, model.span.end))[-1]
        row = next(row for row in table.rows if row.span.start >= model.span.start)
        named = {field.spans[0].start: field for field in model.fields}
        given = {normalize_name(name): sanitize_inline(value) for name, value in fields}
        if lacking := [name for name, _ in fields if not model.get_field(normalize_name(name))]:
            hint = f"its columns are {format_list((field.name for field in model.fields), 12)}"
            raise CheckError(f"the table of entries has no column {format_list(lacking)}", hint, model.place)
        titled = next(
            (field for field in model.fields if model.title and field.rendered_values[0].startswith(model.title)), None
        )
        free = [
            field
            for field in model.fields
            if field is not titled and field.name not in given and " " in field.values[0]
        ]
        longest = max(free, key=lambda field: len(field.values[0]), default=None)
        given[titled.name if titled else model.fields[-1].name] = title
        if body:
            name = (longest or titled or model.fields[-1]).name
            given[name] = ". ".join(filter(None, [given.get(name), sanitize_inline(body)]))
        cells = [given.get(named[cell.start].name, "") if cell.start in named else spelled for cell in row.cells]
        rows = [entry for entry in self._in_file if table.span.start < entry.span.start < table.span.end]
        at = rows[0].span.start - 1 if is_newest_first(rows) else self._document.source.find_line_end(table.span.end)
        return insert_table_row(self._document, row, cells, at)

    def _text(self, heading: str, fields: FieldPairs, body: str) -> str:
        """A blank line stands before the body, which would otherwise run on from the last field."""
        text = self._document.source.text
        full = (entry for entry in self._nearest if find_content_end(self._record, entry) > self._under(entry))
        gap = "\n\n" if (one := next(full, None)) and re.compile(r"\n *\n").match(text, self._under(one)) else "\n"
        parts = [part for part in (self._fields(fields), body) if part]
        return gap.join([heading, "\n\n".join(parts)]) if parts else heading

    def _under(self, entry: Entry) -> int:
        return self._document.source.find_line_end(entry.heading.end)

    def _fields(self, fields: FieldPairs) -> str:
        model = next(
            (entry for entry in self._nearest if any(field.form not in ("section", "cell") for field in entry.fields)),
            None,
        )
        if model and model.fields[0].form == "yaml" and fields:
            is_lower = self._document.source.text[model.fields[0].label_span.start].islower()
            pairs = (
                f"{to_yaml_scalar(name.lower() if is_lower else name)}: {to_yaml_scalar(value)}"
                for name, value in fields
            )
            return "\n".join(["```yaml", *pairs, "```"])
        lines = [field for field in model.fields if field.form in ("bold", "plain")] if model else []
        bold = [field for field in lines if field.form == "bold"]
        # One `Note: …` in a body sets no style.
        lines = lines if lines[:1] and lines[0].name in ("status", "date") else bold or lines * (len(lines) > 1)
        style = detect_field_style(self._document, lines[0]) if lines else FieldStyle()
        joint = find_field_separator(self._document, lines) or "\n"
        return joint.join(style.format_field(name, sanitize_inline(value)) for name, value in fields)

    def _insertion(self, text: str) -> Edit:
        """At the end of the model's section, or at its start in a record that has the newest first."""
        if not self.example_entry:
            end = len(self._document.source.text.rstrip("\n"))
            return Edit(self.path, end, end, f"\n\n{text}" if end else f"{text}\n")
        gaps = (
            self._document.source.text[find_content_end(self._record, one) : later.span.start]
            for one, later in reversed(list(pairwise(self._in_file)))
            if one.span.end == later.span.start
        )
        gap = _OWN_ANCHOR.sub("", next(gaps, "\n\n"))
        section = [
            entry for entry in self._neighbours if entry.heading.parent_index == self.example_entry.heading.parent_index
        ]
        if is_newest_first(self._neighbours if len(self._neighbours) > 1 else self._in_file):
            start = section[0].span.start
            anchor = _OWN_ANCHOR.search(self._document.source.text, max(0, start - 400), start)
            return Edit(self.path, at := anchor.start() if anchor else start, at, text + gap)
        last = section[-1]
        for entry in self._in_file:  # One such as `#### E1b` stands under its `### E1`.
            if entry.span.start == last.span.end and entry.heading.level > self.example_entry.heading.level:
                last = entry
        end = find_content_end(self._record, last)
        return Edit(self.path, end, end, gap + text)
