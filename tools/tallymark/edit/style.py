"""Detect how a file orders and lays out its entries, and insert a new entry in the same style."""

from collections.abc import Sequence
from datetime import date
from itertools import pairwise

from tallymark.edit.conventions import FieldPairs, find_field_label, format_date_like
from tallymark.edit.entry_heading import format_heading_text, format_written_id
from tallymark.edit.entry_row import build_entry_cells
from tallymark.fixes.fields import FieldStyle, detect_field_style, find_field_separator, list_line_fields
from tallymark.fixes.markdown_literals import sanitize_inline, to_yaml_scalar
from tallymark.fixes.tables import insert_table_row
from tallymark.model.document import Heading, Span
from tallymark.model.entries import Entry, Field
from tallymark.model.findings import Edit
from tallymark.model.record import Record
from tallymark.util.regexes import lazy_regex
from tallymark.util.values import find_date

# `---` or `* * *`
_HORIZONTAL_RULE = lazy_regex(r" {0,3}([-*_])(?: *\1){2,} *")
# An anchor on the last line of a text, which belongs to the entry that follows: `<a id="e12"></a>`
_TRAILING_ANCHOR = lazy_regex(r"(?m)^<a (?:id|name)=[^>\n]*>(?:</a>)?\s*\Z")
# How many characters before an entry are searched for its anchor.
_MAX_ANCHOR_LENGTH = 400
# A line end with a blank line after it: "\n\n"
_BLANK_LINE = lazy_regex(r"\n *\n")
# The indent, bullet or number that a line opens with: `- `, `> 12. `
_ITEM_OPENING = lazy_regex(r"[ >]*(?:(?:[-*+]|[0-9]+[.)])[ \t]+)?")
_ITEM_NUMBER = lazy_regex("[0-9]+")
# The end of a bold title, with the sign before its text: `**:` or `** —`
_SIGN_AFTER_TITLE = lazy_regex(r"(?:\*\*|__)(?P<sign>:| [-–—])(?= )")
# A letter or an underscore: `a`
_WORD_START = lazy_regex(r"[^\W\d]")
# A line end before a line that is blank or may start a block of its own: "\n-"
_BLOCK_BREAK = lazy_regex(r"\n\W")
# A line end before a line that is not empty: the "\n" of "\na"
_NEWLINE_BEFORE_TEXT = lazy_regex(r"\n(?=.)")


def find_content_end(record: Record, entry: Entry) -> int:
    """Return the end of the entry's last line that is not blank, a horizontal rule or the next entry's anchor."""
    lines = record.get_item_text(entry).split("\n")
    while _ends_with_filler_line(lines):
        lines.pop()
    return entry.span.start + len("\n".join(lines))


def _ends_with_filler_line(lines: Sequence[str]) -> bool:
    if not lines[-1].strip() or _TRAILING_ANCHOR.match(lines[-1]):
        return True
    # Directly under text, `---` is the underline of a heading.
    return bool(_HORIZONTAL_RULE.fullmatch(lines[-1])) and not lines[-2].strip()


def _get_sort_key(entry: Entry) -> tuple[int, str]:
    """Return a key that orders entries by age. Of an id that starts with a date, only the date counts.

    An entry that has only a title has the age that its Date field gives, if any.
    """
    if entry.key.is_slug:
        day = find_date(" ".join(entry.render_field("date")))
        return entry.key.number, day.isoformat() if day else ""
    letter = entry.key.letter[:10] if entry.id[0].isdigit() else entry.key.letter
    return entry.key.number, letter


def is_newest_first(entries: Sequence[Entry]) -> bool:
    """Tell whether the ids go down more often than up, from one entry to the next of the same series."""
    descents = 0
    ascents = 0
    for entry, next_entry in pairwise(entries):
        if entry.key.series != next_entry.key.series:
            continue
        key = _get_sort_key(entry)
        next_key = _get_sort_key(next_entry)
        if entry.key.is_slug and not (key[1] and next_key[1]):
            continue
        if next_key < key:
            descents += 1
        elif next_key > key:
            ascents += 1
    return descents > ascents


def list_newest_first(record: Record, series: str) -> list[Entry]:
    """Return the entries of a series, the newest first. Those with a letter, such as `E1b`, come after all others."""
    entries = [entry for entry in record.entries if entry.key.series == series]
    if not is_newest_first(entries):
        entries.reverse()  # The sort is stable, so this puts the newest first among the entries of one day.
    if not all(entry.key.is_slug for entry in entries):
        entries.sort(key=lambda entry: (entry.key.is_dated or not entry.key.letter, _get_sort_key(entry)), reverse=True)
    return entries


def choose_example_entry(record: Record, newest_first: Sequence[Entry]) -> Entry | None:
    """Return the entry that a new one imitates: the newest of its series, or for a new series the record's last."""
    if newest_first:
        return newest_first[0]
    return record.entries[-1] if record.entries else None


class EntryStyle:
    """The style of a series whose entries share a file, as headings, bold lead-ins or table rows."""

    def __init__(self, record: Record, series: str, empty_log: str | None) -> None:
        series_entries = list_newest_first(record, series)
        self._record = record
        self.example_entry = choose_example_entry(record, series_entries)
        self.path = self.example_entry.place.path if self.example_entry else empty_log or record.entry_files[-1]
        self._document = record.documents[self.path]
        self._file_entries = record.entries_by_path.get(self.path, ())
        # The series' entries in this file, or all of the file's for a new series: in file order, and the newest first.
        self._neighbours = [entry for entry in self._file_entries if entry.key.series == series or not series_entries]
        self._nearest_entries = [entry for entry in series_entries if entry.place.path == self.path]
        if not self._nearest_entries:
            self._nearest_entries = list(reversed(self._file_entries))

    def build_entry_edit(self, *, id: str, title: str, fields: FieldPairs, body: str, day: date) -> Edit:
        """Return the edit that inserts a new entry into the file."""
        fields = [(find_field_label(self._record, name), value) for name, value in fields]
        example_entry = self.example_entry
        if not example_entry:
            heading = f"### {id}. {title}" if id else f"## {title}"
            return self._insert_first_entry(self._render_section(heading, fields, body))
        written_id = format_written_id(example_entry, id, day)
        if example_entry.form == "row":
            return self._insert_row(example_entry, written_id=written_id, title=title, fields=fields, body=body)
        heading_text = format_heading_text(
            example_entry, self._nearest_entries, written_id=written_id, title=title, day=day
        )
        if example_entry.form == "lead-in":
            text = self._render_lead_in(example_entry, heading_text, fields, body)
        else:
            text = self._render_section(f"{'#' * example_entry.heading.level} {heading_text}", fields, body)
        if example_entry.key.is_slug and (day_headings := self._list_day_headings()):
            return self._insert_under_day(day_headings, text, day)
        return self._insert_text(example_entry, text)

    def _list_day_headings(self) -> list[tuple[date, Heading]]:
        """Return the dates that the entries are grouped under, with their headings, if all entries are."""
        indexes = dict.fromkeys(entry.heading.parent_index for entry in self._neighbours)
        headings = [self._document.headings[index] for index in indexes if index]  # The file's title has index 0.
        days = [(day, heading) for heading in headings if (day := find_date(heading.text))]
        return days if len(days) == len(indexes) else []

    def _insert_under_day(self, day_headings: Sequence[tuple[date, Heading]], text: str, day: date) -> Edit:
        """Return the edit that puts the text under the heading of this day, and adds that heading if there is none."""
        last_day, heading = max(day_headings)
        headings = self._document.headings
        last_entry = [entry for entry in self._neighbours if headings[entry.heading.parent_index or 0] == heading][-1]
        end = find_content_end(self._record, last_entry)
        if last_day == day:
            return Edit(self.path, end, end, self._detect_gap_between_entries() + text)
        section = f"{'#' * heading.level} {format_date_like(heading.text, day)}\n\n{text}"
        if len(day_headings) > 1 and heading == day_headings[0][1]:
            start = self._document.source.find_line_start(heading.start)
            return Edit(self.path, start, start, f"{section}\n\n")
        return Edit(self.path, end, end, f"\n\n{section}")

    def _render_lead_in(self, example_entry: Entry, heading_text: str, fields: FieldPairs, body: str) -> str:
        """Return an entry that opens with a bold lead-in. A body of one paragraph continues on the lead-in's line."""
        text = self._document.source.text
        heading = example_entry.heading
        opening = _ITEM_OPENING.match(text, example_entry.span.start, heading.start)
        prefix = opening[0] if opening else ""  # Such as `- `.
        bold_marker = text[max(0, heading.start - 2) : heading.start]
        if bold_marker not in ("**", "__"):
            bold_marker = ""
        old_text = text[heading.start : heading.end]
        before_bold_end, inner_marker, _ = old_text.partition(bold_marker or "\0")
        if (old_text.rstrip("*").endswith(".") or not bold_marker or inner_marker) and heading_text[-1].isalnum():
            heading_text += "."
        if inner_marker:  # Only the id or the date is bold, as in `**2026-03-01**: Title.`
            label, space, title = heading_text.partition(" ")
            bold_label = label if before_bold_end.endswith(label[-1]) else label.rstrip(":.")
            line = f"{bold_marker}{bold_label}{bold_marker}{label.removeprefix(bold_label)}{space}{title}"
        else:
            line = f"{bold_marker}{heading_text}{bold_marker}"
        if bold_marker and body and (sign := _SIGN_AFTER_TITLE.match(text, heading.end)):
            line += sign["sign"]
        prefix = self._number_next_item(prefix)
        lines = [prefix + line]
        lines += (FieldStyle().format_field(name, sanitize_inline(value)) for name, value in fields)
        if _WORD_START.match(body) and not _BLOCK_BREAK.search(body):
            lines[0] += f" {body}"
        elif body:
            lines += ["", body]
        indent = " " * len(prefix)
        return _NEWLINE_BEFORE_TEXT.sub(f"\n{indent}", "\n".join(lines))

    def _number_next_item(self, prefix: str) -> str:
        """Return the opening of the list item that follows this one, such as `4. ` after `3. `."""
        number = _ITEM_NUMBER.search(prefix)
        if not number or is_newest_first(self._neighbours):
            return prefix
        return prefix.replace(number[0], str(int(number[0]) + 1))

    def _render_section(self, heading: str, fields: FieldPairs, body: str) -> str:
        """Return an entry that opens with a heading."""
        # Without a blank line before it, the body would be read as a part of the last field.
        content = "\n\n".join(filter(None, [self._render_fields(fields), body]))
        return heading + self._detect_gap_after_heading() + content if content else heading

    def _detect_gap_after_heading(self) -> str:
        """Return the line ends between the heading and the text of the nearest entry that has any text."""
        source = self._document.source
        for entry in self._nearest_entries:
            heading_end = source.find_line_end(entry.heading.end)
            if find_content_end(self._record, entry) > heading_end:
                return "\n\n" if _BLANK_LINE.match(source.text, heading_end) else "\n"
        return "\n"

    def _render_fields(self, fields: FieldPairs) -> str:
        """Return the fields as a YAML block or as labelled lines, like those of the nearest entry that has either."""
        example_entry = next(filter(_has_line_or_yaml_field, self._nearest_entries), None)
        if example_entry and example_entry.fields[0].form == "yaml" and fields:
            return self._render_yaml_block(example_entry.fields[0], fields)
        example_fields = _select_style_fields(example_entry) if example_entry else []
        style = detect_field_style(self._document, example_fields[0]) if example_fields else FieldStyle()
        separator = find_field_separator(self._document, example_fields) or "\n"
        return separator.join(style.format_field(name, sanitize_inline(value)) for name, value in fields)

    def _render_yaml_block(self, example_field: Field, fields: FieldPairs) -> str:
        if self._document.source.text[example_field.label_span.start].islower():
            fields = [(name.lower(), value) for name, value in fields]
        lines = [f"{to_yaml_scalar(name)}: {to_yaml_scalar(value)}" for name, value in fields]
        return "\n".join(["```yaml", *lines, "```"])

    def _insert_row(self, example_entry: Entry, *, written_id: str, title: str, fields: FieldPairs, body: str) -> Edit:
        """Return the edit that adds a row to the example entry's table, at the top if the newest is first."""
        table = self._document.find_tables_in(Span(0, example_entry.span.end))[-1]
        example_row = next(row for row in table.rows if row.span.start >= example_entry.span.start)
        cells = build_entry_cells(
            example_entry, table.head, written_id=written_id, title=title, fields=fields, body=body
        )
        table_entries = [entry for entry in self._file_entries if table.span.start < entry.span.start < table.span.end]
        if is_newest_first(table_entries):
            offset = table_entries[0].span.start - 1
        else:
            offset = self._document.source.find_line_end(table.span.end)
        return insert_table_row(self._document, example_row, cells, offset)

    def _insert_first_entry(self, text: str) -> Edit:
        end = len(self._document.source.text.rstrip("\n"))
        return Edit(self.path, end, end, f"\n\n{text}" if end else f"{text}\n")

    def _insert_text(self, example_entry: Entry, text: str) -> Edit:
        """Return the edit that puts the text last in the example entry's section, or first if the newest is first."""
        gap = self._detect_gap_between_entries()
        parent_index = example_entry.heading.parent_index
        section_entries = [entry for entry in self._neighbours if entry.heading.parent_index == parent_index]
        if is_newest_first(self._neighbours if len(self._neighbours) > 1 else self._file_entries):
            start = section_entries[0].span.start
            if anchor := _TRAILING_ANCHOR.search(self._document.source.text, max(0, start - _MAX_ANCHOR_LENGTH), start):
                start = anchor.start()
            return Edit(self.path, start, start, text + gap)
        last_entry = section_entries[-1]
        # Go past any subentries, such as `#### E1b` under `### E1`. Entries with and without a date are in one order.
        for entry in self._file_entries:
            is_subentry = entry.heading.level > example_entry.heading.level
            is_in_same_order = not entry.key.is_numbered and entry.key.is_slug != example_entry.key.is_slug
            if entry.span.start == last_entry.span.end and (is_subentry or is_in_same_order):
                last_entry = entry
        end = find_content_end(self._record, last_entry)
        return Edit(self.path, end, end, gap + text)

    def _detect_gap_between_entries(self) -> str:
        """Return the blank lines and any horizontal rule between the file's last two adjacent entries."""
        for entry, next_entry in reversed(list(pairwise(self._file_entries))):
            if entry.span.end == next_entry.span.start and entry.form == next_entry.form != "row":
                gap = self._document.source.text[find_content_end(self._record, entry) : next_entry.span.start]
                return _TRAILING_ANCHOR.sub("", gap)
        example = self.example_entry
        is_list_item = example and self._document.source.text.startswith(("- ", "* ", "1. "), example.span.start)
        return "\n" if is_list_item else "\n\n"


def _has_line_or_yaml_field(entry: Entry) -> bool:
    return any(field.form not in ("section", "cell") for field in entry.fields)


def _select_style_fields(entry: Entry) -> list[Field]:
    """Return the entry's labelled lines that show the record's style. A single `Note: …` in a body does not."""
    fields = list_line_fields(entry)
    if fields and fields[0].name in ("status", "date"):
        return fields
    if bold_fields := [field for field in fields if field.form == "bold"]:
        return bold_fields
    return fields if len(fields) > 1 else []
