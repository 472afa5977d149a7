"""Write an entry's line for an index, in the style of the other lines and with nothing that is true only of them.

A line is taken apart into its link, id, title, status and date, which are replaced, and other words, which are dropped.
"""

import posixpath
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote

from tallymark.fixes.line_templates import (
    DATE,
    ID,
    LINK_END,
    LINK_START,
    PATH,
    PLACEHOLDER,
    STATUS,
    SUMMARY,
    TITLE,
    drop_other_words,
    is_in_link,
    is_name_cell,
    is_well_formed,
    mark_summary,
    mark_title,
    mark_title_cell,
    unwrap_link,
)
from tallymark.fixes.markdown_literals import escape_markdown, escape_table_cell, sanitize_inline
from tallymark.model.document import Span
from tallymark.model.entries import Entry
from tallymark.model.indexes import IndexLine, IndexSection
from tallymark.model.record import Record
from tallymark.parse.files import parse_document
from tallymark.parse.forms.filenames import get_entry_stem
from tallymark.parse.index_lines import IndexLineReader, to_comparable_text
from tallymark.syntax.link_targets import split_target
from tallymark.syntax.status_words import (
    IN_FORCE,
    PROPOSED,
    STATUS_WORD_PATTERN,
    classify_status,
    find_named_statuses,
    find_status_column,
)
from tallymark.syntax.table_cells import join_cells
from tallymark.util.regexes import lazy_regex
from tallymark.util.values import DATE_PATTERN, get_first_clause, get_first_word

# A remark in brackets that ends a part of a line: ` (superseded by ADR 4)` or ` *(Proposed)*`
_STATUS_REMARK = lazy_regex(rf"(?i)(?<=[(\[])[^\w()\[\]]{{0,4}}{STATUS_WORD_PATTERN}(?=[*_]*[)\],;])")
# A status that is set off from what is around it: the `Accepted` of ` — Accepted` or of `**Accepted** ·`
_STATUS_ALONE = lazy_regex(
    rf"(?i)(?P<before>(?:^|[-–—·:,\ue001\ue002])[ *_`]*)(?:[^\x00-\x7f\w–—·\ue000-\ue007]+ ?)?{STATUS_WORD_PATTERN}"
    r"(?=[*_`]*(?:$|[.,:;]| [-–—·(\ue000]))"
)
# A remark that goes on after its status: ` (superseded by ADR 4)` or ` — Superseded by [4](0004-a.md)`
_RELATION_REMARK = lazy_regex(r"(?i)(?:\(|(?<=[-–—·] ))[*_]*(?:partly )?(?:supersed|amend|replac|deprecat)e[ds] .*")
_DATE_TEXT = lazy_regex(DATE_PATTERN)
# A date that follows no word: that of `(2026-03-01)`, but not that of `since 2026-03-01`
_DATE_ALONE = lazy_regex(rf"(?<![^\W_] )(?<![\w/-]){DATE_PATTERN}")
# `✅` or `:white_check_mark:`
_SYMBOL = lazy_regex(r"[^\x00-\x7f\w–—]+|:\w+:")
_CHECKBOX = lazy_regex(r"^\[[ xX]\] ")
# A cell that is only a status, with any decoration: `✅ **Accepted**`
_STATUS_CELL = lazy_regex(rf"(?i)(?::\w+:|\W)*(?:{STATUS_WORD_PATTERN})\W*")
# A character of a path that must be percent-encoded in a link's target, such as a space or `#`
_UNSAFE_TARGET_CHARACTER = lazy_regex(r"[ ()<>%#?|]")
# A status, where what follows only says by whom or when: the first word of `Superseded by ADR 4` or `Accepted 2026`
_STATUS_BEFORE_DETAIL = lazy_regex(rf"(?i)\W*(?P<word>{STATUS_WORD_PATTERN})(?= by\b| (?:on |in )?[0-9])")
# `<b>` or `</a>`
_HTML_TAG = lazy_regex(r"</?[A-Za-z][^<>]*+>")
# A word and a space, at the end of a text: that of `Move to `
_WORD_BEFORE = lazy_regex(r"[^\W_] \Z")
# The start of a text or of a link, up to its first word: `**` or `✅ `
_OPENING = lazy_regex(r"(?:^|\ue000)[^\w\ue002]*\Z")
# What ends an id that stands alone: the `.` of `3. Title`, or the end of a link
_ID_END = lazy_regex(r"[*_`]*(?:$|[.:)\]\ue001]| [-–—·\ue000\ue002])")
_STATUS_WORD = lazy_regex(rf"(?i)\b{STATUS_WORD_PATTERN}\b")
# The parts of `ADR-0012` or `E12b`
_ID_PARTS = lazy_regex(r"(?P<prefix>\D*)(?P<digits>[0-9]*)(?P<letter>.*)")
_NOT_LETTER_OR_DIGIT = lazy_regex(r"[\W_]")
_TITLE_COLUMNS = ("title", "decision", "topic", "name", "entry", "summary", "error", "finding", "description")
# The columns that may have an entry's date, each with the status that the entry must have for that, if any.
_STATUS_BY_DATE_COLUMN = {"date": None, "created": None, "decided": IN_FORCE, "proposed": PROPOSED}
_SUMMARY_FIELDS = ("description", "summary")
_EXAMPLES_PER_SIDE = 4


class _Template(NamedTuple):
    """A line or a cell with placeholders for its parts, and the line that it was made from."""

    text: str
    line: IndexLine
    id_spelling: str  # Such as `ADR-0012`, if the text has the id.
    path_spelling: str  # Such as `adr/0012-use-queues.md` or `[[use-queues]]`, if the text has the file's name.


class IndexLineWriter:
    """Writes new lines for one section of an index."""

    def __init__(self, record: Record, path: str, section: IndexSection) -> None:
        self._record = record
        self._document = record.documents[path]
        self._section = section
        self._reader = IndexLineReader(record)
        # Each list is in the order of the ids. The lines of a series are also listed together, with None for a status.
        self._lines_by_group: dict[tuple[str, str | None], list[IndexLine]] = {}
        for line in sorted(section.lines, key=lambda line: line.entry.key):
            for group in (_get_example_group(line.entry), (line.entry.key.series, None)):
                self._lines_by_group.setdefault(group, []).append(line)

    def write_item(self, entry: Entry, fields: Mapping[str, str]) -> str:
        """Return the text of a list item. It has a status only if the lines of entries with that status do."""
        templates = [self._build_template(line, line.span) for line in self._list_examples(entry)]
        template = next((template for template in templates if STATUS not in template.text), templates[0])
        text = _CHECKBOX.sub("", template.text)
        if TITLE not in text:
            text = mark_title(text)
        if TITLE in text:
            text = mark_summary(text)
        symbol = self._symbols_by_status.get(_get_example_group(entry)[1], "")
        item = f"{symbol} {self._fill(template._replace(text=text), entry, fields)}".lstrip()
        document = parse_document(self._document.path, f"- {item}".encode())
        span = Span(len("- "), len(document.source.text) - 1)
        line = self._reader.read_item(document, span, span.end, self._section.is_named_as_index)
        return item if line and line.entry.key == entry.key else self._write_plain_name(entry)

    def write_cells(self, entry: Entry, fields: Mapping[str, str]) -> list[str]:
        """Return the cells of a row. One whose value the entry does not give is empty."""
        line = self._list_examples(entry)[0]
        assert line.row
        columns = self._section.columns
        spans = [cell.span for cell in line.row.cells[: len(columns)]]
        spans += [Span(0, 0)] * (len(columns) - len(spans))
        templates = [self._build_template(line, span) for span in spans]
        title_position = _find_title_position(columns, templates)
        cells = []
        for position, (column, template) in enumerate(zip(columns, templates, strict=True)):
            text = template.text
            if position == title_position:
                cell = self._fill(template._replace(text=mark_title_cell(text)), entry, fields)
            elif is_name_cell(text) and (position == 0 or LINK_START in text or PATH in text or column == "id"):
                cell = self._fill(template, entry, fields)
            else:
                cell = self._write_field_cell(position, self._get_text(spans[position]), line.entry, entry, fields)
            cells.append(cell)
        return cells if self._is_row_of(entry, cells) else [self._write_plain_name(entry), *cells[1:]]

    def _is_row_of(self, entry: Entry, cells: Sequence[str]) -> bool:
        """Tell whether a row with these cells would be read as the entry's line."""
        row = join_cells(map(escape_table_cell, cells)) + "\n"
        document = parse_document(self._document.path, f"{row}{'|-' * len(cells)}|\n{row}".encode())
        rows = (row for table in document.tables for row in table.rows)
        lines = (self._reader.read_row(document, row, is_index=True, has_id_column=True) for row in rows)
        return any(line and line.entry.key == entry.key for line in lines)

    def _write_plain_name(self, entry: Entry) -> str:
        """Return a link to the entry, or else its id and its title. It is used where imitating a line has failed."""
        if target := self._write_target(entry):
            return f"[{self._write_title(entry, is_link_text=True) or escape_markdown(entry.id)}]({target})"
        return f"{escape_markdown(entry.id)}: {self._write_title(entry, is_link_text=False)}"

    def _write_field_cell(
        self, position: int, example: str, example_entry: Entry, entry: Entry, fields: Mapping[str, str]
    ) -> str:
        """Return the cell for a status, a date or another field."""
        column = self._section.columns[position]
        status = _get_status(entry, fields)
        if position == self._status_position:
            if _STATUS_CELL.fullmatch(example) and status.lower() == get_first_word(example).lower():
                return example
            return self._symbols_by_status.get(status.lower()) or _match_letter_case(escape_markdown(status), example)
        if column in fields:
            return sanitize_inline(fields[column])
        if column in _STATUS_BY_DATE_COLUMN and (column == "date" or not entry.get_field(column)):
            is_own_date = column == "date" or _get_date(example_entry, {}) in _DATE_TEXT.findall(example)
            has_status = _STATUS_BY_DATE_COLUMN[column] in (None, classify_status(status))
            return _get_date(entry, fields) if is_own_date and has_status else ""
        value = ", ".join(text.partition("\n")[0] for text in entry.render_field(column))
        example_value = ", ".join(example_entry.render_field(column))
        is_shortened = example != example_value and example.casefold() == get_first_clause(example_value).casefold()
        return escape_markdown(get_first_clause(value) if is_shortened else value)

    def _get_text(self, span: Span) -> str:
        return self._document.source.text[span.start : span.end]

    @cached_property
    def _status_position(self) -> int | None:
        """The column that is named for the status, or else the first in which most rows have their entry's status."""
        columns = self._section.columns
        lines = self._section.lines
        if (position := find_status_column(columns)) is not None:
            return position
        for position in range(len(columns)):
            pairs = ((_get_cell_text(position, line), _get_status(line.entry, {})) for line in lines)
            count = sum(
                bool(status) and to_comparable_text(cell) == to_comparable_text(status) for cell, status in pairs
            )
            if count * 2 > len(lines):
                return position
        return None

    @cached_property
    def _symbols_by_status(self) -> dict[str, str]:
        """The symbol, such as `✅`, that all the lines of a status open with or have in the column for the status."""
        marks_by_status: dict[str, list[str]] = {}
        for line in self._section.lines:
            mark = self._get_text(line.span).partition(" ")[0]
            if line.row:
                mark = "" if self._status_position is None else _get_cell_text(self._status_position, line)
            marks_by_status.setdefault(_get_example_group(line.entry)[1], []).append(mark)
        return {
            status: marks[0]
            for status, marks in marks_by_status.items()
            if status and len(marks) > 1 and len(set(marks)) == 1 and self._is_symbol_for(status, marks[0])
        }

    def _is_symbol_for(self, status: str, mark: str) -> bool:
        """Tell whether a mark is a symbol to which no legend, such as `✅ = tested`, gives another meaning."""
        if not _SYMBOL.fullmatch(mark):
            return False
        legend = re.search(rf"{re.escape(mark)}\W*(?:=|means|marks|indicates|denotes)(.*)", self._document.source.text)
        return not legend or status in legend[1].lower()

    @cached_property
    def _usual_id_prefix(self) -> str | None:
        """What stands before the entry's number in most of the lines, such as `DR-`. One line shows nothing."""
        lines = self._section.lines
        ids = (_find_id(self._mark_links(line, line.span), line.entry) for line in lines)
        counts = Counter(id["prefix"] for id in ids if id)
        return next((prefix for prefix, count in counts.items() if count > 1 and count * 2 >= len(lines)), None)

    def _is_id(self, number: re.Match[str]) -> bool:
        """Tell whether the entry's number in a line is its id, unlike that of `HTTP-3` or `3 tiers`."""
        is_opening = not number["prefix"] and _OPENING.search(number.string, 0, number.start())
        is_alone = is_opening and (number[0].startswith("0") or _ID_END.match(number.string, number.end()))
        return bool(number["series"] or is_alone) or number["prefix"] == self._usual_id_prefix

    def _mark_links(self, line: IndexLine, span: Span) -> str:
        """Put placeholders around the words of the entry's link. Of other links and of HTML, keep only the words."""
        text = PLACEHOLDER.sub("?", self._get_text(span))
        end = len(text)
        for link in sorted(self._document.find_links_in(span), key=lambda link: link.span.end, reverse=True):
            start = link.span.start - span.start
            if link.span.end - span.start <= end:  # It is not an image inside another link.
                marks = (LINK_START, LINK_END) if link == line.link else ("", "")
                text = unwrap_link(text, Span(start, link.span.end - span.start), *marks)
                end = start
        return _HTML_TAG.sub(lambda tag: tag[0] if tag[0] in line.entry.title else " " * tag[0].startswith("<br"), text)

    def _list_examples(self, entry: Entry) -> list[IndexLine]:
        """Return the lines to imitate: those of the entry's series and status if there are any, the nearest first."""
        lines = self._lines_by_group.get(_get_example_group(entry)) or self._lines_by_group[entry.key.series, None]
        position = bisect_left(lines, entry.key, key=lambda line: line.entry.key)
        return [
            *lines[max(position - _EXAMPLES_PER_SIDE, 0) : position][::-1],
            *lines[position : position + _EXAMPLES_PER_SIDE],
        ]

    def _build_template(self, line: IndexLine, span: Span) -> _Template:
        text = self._mark_links(line, span).replace("\\|", "|").replace("~~", "").rstrip()
        example = line.entry
        path = _find_path(text, example)
        if path:
            text = text.replace(path, PATH, 1)
        titles = {self._record.get_markdown_title(example), example.title, escape_markdown(example.title)}
        for title in sorted(titles, key=lambda title: (-len(title), title)):
            if title and TITLE not in text:
                text = re.sub(rf"(?<![^\W_]){re.escape(title)}(?![^\W_])", TITLE, text, count=1)
        own_date = _get_date(example, {})
        text = _RELATION_REMARK.sub("\0", text)
        text = _DATE_ALONE.sub(lambda date: DATE if own_date in ("", date[0]) else "\0", text)
        text = _STATUS_ALONE.sub(rf"\g<before>{STATUS}", _STATUS_REMARK.sub(STATUS, text))
        id = _find_id(text, example)
        if not id or not self._is_id(id):
            return _Template(text, line, id_spelling="", path_spelling=path)
        return _Template(text[: id.start()] + ID + text[id.end() :], line, id_spelling=id[0], path_spelling=path)

    def _fill(self, template: _Template, entry: Entry, fields: Mapping[str, str]) -> str:
        """Return a template with the entry's own parts, and no other words, or a plain name if that is broken."""
        target = self._write_target(entry, template.line) if template.line.link else ""
        summaries = (text for name in _SUMMARY_FIELDS for text in entry.render_field(name) if text != entry.title)
        example_text = self._get_text(template.line.span)
        values = {
            TITLE: self._write_title(entry, is_link_text=is_in_link(template.text, TITLE)),
            ID: _write_id(template.id_spelling, entry),
            PATH: template.path_spelling.replace(_get_stem(template.line.entry), _get_stem(entry)),
            STATUS: _match_letter_case(escape_markdown(_get_status(entry, fields)), example_text),
            DATE: _get_date(entry, fields),
            SUMMARY: escape_markdown(next(summaries, "")),
        }
        text = drop_other_words(template.text, empty_parts=[part for part, value in values.items() if not value])
        if f"{LINK_START}{LINK_END}" in text:
            text = text.replace(LINK_START, LINK_START + TITLE)
            values[TITLE] = self._write_title(entry, is_link_text=True)
        if not is_well_formed(text):
            return self._write_plain_name(entry)
        values |= {LINK_START: "[", LINK_END: f"]({target})"} if target else {LINK_START: "", LINK_END: ""}
        return PLACEHOLDER.sub(lambda match: values[match[0]], text)

    def _write_title(self, entry: Entry, is_link_text: bool) -> str:
        """Return a title as Markdown. Its links are dropped, since they would lead elsewhere from the index."""
        is_heading = entry.heading.level > 0
        markdown = self._record.get_markdown_title(entry) if is_heading else ""
        is_same_text = _NOT_LETTER_OR_DIGIT.sub("", markdown) == _NOT_LETTER_OR_DIGIT.sub("", entry.title)
        is_same_text = is_same_text and len(markdown) >= len(entry.title)
        title = sanitize_inline(markdown) if is_same_text else escape_markdown(entry.title)
        if is_link_text and title.count("[") != title.count("]"):
            return title.replace("[", "(").replace("]", ")")
        return title

    def _write_target(self, entry: Entry, example: IndexLine | None = None) -> str:
        """Return the address of an entry in the form of the example's link, or nothing if no link can reach it."""
        path = entry.place.path
        folder = posixpath.dirname(self._document.path)
        address = "" if path == self._document.path else posixpath.relpath(f"/{path}", f"/{folder}")
        if example and example.link:
            address = _adapt_address(split_target(example.link.target)[0], example.entry, entry) or address
        target = _UNSAFE_TARGET_CHARACTER.sub(lambda match: quote(match[0]), address)
        if entry.form == "file":
            return target
        return f"{target}#{entry.heading.anchor}" if entry.heading.anchor else ""


def _adapt_address(address: str, example: Entry, entry: Entry) -> str | None:
    """Return the address of another entry's file with this entry's name in it, or None if that may lead nowhere."""
    old_path = example.place.path
    if old_path == entry.place.path:
        return address
    old_stem = _get_stem(example)
    is_other_site = "://" in address and not address.endswith(old_path)
    if is_other_site or old_stem not in address or old_path.replace(old_stem, _get_stem(entry)) != entry.place.path:
        return None
    return _get_stem(entry).join(address.rsplit(old_stem, 1))


def _find_path(text: str, entry: Entry) -> str:
    """Return the name of an entry's file as a text has it, with any folders and extension, unless it is in a phrase."""
    if entry.form != "file":
        return ""
    stem = re.escape(_get_stem(entry))
    match = re.search(
        rf"\[\[{stem}\]\]|(?<![\w./-])(?<!\w )(?:[\w.-]++/)*?{stem}(?:/\w++)?(?:\.\w++)?(?![\w-]| \w)", text
    )
    return match[0] if match else ""


def _find_id(text: str, entry: Entry) -> re.Match[str] | None:
    """Find an entry's number where it may be its id: in `ADR-0012`, `Decision #12` or `12`, but not after a word."""
    if not entry.key.is_numbered:
        return None
    series = rf"(?P<series>(?i:{re.escape(entry.key.series)}|decision|record|entry))"
    prefix = rf"(?P<prefix>(?:{series}|(?i:[a-z]{{2,4}})(?=-))[-–_ ]?#?|#?)"
    matches = re.finditer(rf"(?<![^\W_]){prefix}0*{entry.key.number}(?:[a-z]|-[A-Z]\b)?(?![^\W_]|\.[0-9])", text)
    return next((match for match in matches if not _WORD_BEFORE.search(text, 0, match.start())), None)


def _write_id(example: str, entry: Entry) -> str:
    """Return an entry's id in the spelling of another id."""
    prefix, digits, _ = _ID_PARTS.findall(example)[0]
    _, _, letter = _ID_PARTS.findall(entry.id)[0]
    number = str(entry.key.number).zfill(len(digits) if digits.startswith("0") else 0)
    return f"{prefix}{number}{letter}"


def _find_title_position(columns: tuple[str, ...], templates: list[_Template]) -> int | None:
    """Return the position of the cell that has the title, or that has it in other words."""
    texts = [template.text for template in templates]
    with_title = [position for position, text in enumerate(texts) if TITLE in text]
    with_words = [position for position, text in enumerate(texts) if TITLE in mark_title(text)]
    named = [columns.index(name) for name in _TITLE_COLUMNS if name in columns]
    named = [position for position in named if position in with_words or not is_name_cell(texts[position])]
    in_link = [position for position in with_words if is_in_link(mark_title(texts[position]), TITLE)]
    with_id = [position for position in in_link if ID in texts[position]]
    unnamed = [position for position in with_words if " " in texts[position]] if len(columns) == 2 else []
    return next(iter([*with_title, *with_id, *named, *in_link, *unnamed]), None)


def _get_cell_text(position: int, line: IndexLine) -> str:
    return line.row.cells[position].raw if line.row and position < len(line.row.cells) else ""


def _get_stem(entry: Entry) -> str:
    return get_entry_stem(entry.place.path)


def _get_status(entry: Entry, fields: Mapping[str, str]) -> str:
    """Return the status without its remarks, and without the name or the date that follows a plain one."""
    text = fields.get("status") or next(iter(entry.render_field("status")), "")
    line = text.partition("\n")[0]
    if classify_status(line) == PROPOSED and len(find_named_statuses(line)) > 1:
        return line  # It tells the entry's history, as `Proposed 1 May, rejected 3 May` does.
    plain_status = _STATUS_BEFORE_DETAIL.match(line)
    return plain_status["word"] if plain_status else get_first_clause(line)


def _get_example_group(entry: Entry) -> tuple[str, str]:
    """Return an entry's series and status. Entries that share both are likely to have lines of one style."""
    return entry.key.series, _get_status(entry, {}).lower()


def _get_date(entry: Entry, fields: Mapping[str, str]) -> str:
    texts = (fields.get("date", ""), *entry.render_field("date"), entry.id if entry.key.is_dated else "")
    return next((match[0] for match in map(_DATE_TEXT.search, texts) if match), "")


def _match_letter_case(status: str, example: str) -> str:
    """Return a status in lower case, in capitals or with one capital, as the last status in the example is."""
    words = _STATUS_WORD.findall(example)
    if not words:
        return status
    if words[-1].isupper():
        return status.upper()
    first_word, space, rest = status.partition(" ")
    return (first_word.lower() if words[-1].islower() else first_word.capitalize()) + space + rest
