"""Write an entry's line for an index, in the style of the other lines and with nothing that is true only of them.

A line is taken apart into its link, id, title, status and date, which are replaced, and other words, which are dropped.
"""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple
from urllib.parse import quote, unquote

from tallymark.fixes.markdown_literals import escape_markdown, sanitize_inline
from tallymark.model.document import Span
from tallymark.model.entries import Entry
from tallymark.model.indexes import IndexLine, IndexSection
from tallymark.model.record import Record
from tallymark.syntax.index_coverage import STATUS_WORD_PATTERN, is_status_column
from tallymark.util.regexes import lazy_regex
from tallymark.util.values import DATE_PATTERN, get_first_clause, get_first_word

# Characters from the private use area stand for the parts of a line while it is taken apart.
_LINK_START, _LINK_END, _TITLE, _ID, _PATH, _STATUS, _DATE, _SUMMARY = map(chr, range(0xE000, 0xE008))
_PLACEHOLDER = lazy_regex("[\ue000-\ue007]")
# A run of text that is none of those parts, from its first word to its last: the `old (v2)` of ` — old (v2)`
_OTHER_WORDS = lazy_regex(
    r"[^\s\ue000-\ue007*_`~:;,.·|–—()\[\]/-](?:[^\ue000-\ue007]*[^\s\ue000-\ue007*_`:;,·|–—(\[/-])?"
)
# What is left where a part was dropped, and is marked by NUL: ` — *(NUL)*`, `, NUL` or the `NUL: ` that opens a line
_EMPTY_BRACKETS = lazy_regex(r"\(\0[\0,;: ]*\)?|\[\0\]|(\*\*|__|[*_`])\0\1")
_LEADING_GAP = lazy_regex(r"(^|[\ue000(])\0[\0\s:;,.·–—-]*")
_TRAILING_GAP = lazy_regex(r"(?<![\s:;,·–—-])[\s:;,·–—-]*+\0\.?")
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
# The marks that open a remark at the end of a text: ` _(`
_OPENING_MARKS = lazy_regex(r" [*_`(\[]++$")
_CHECKBOX = lazy_regex(r"^\[[ xX]\] ")
# A cell that is only a status, with any decoration: `✅ **Accepted**`
_STATUS_CELL = lazy_regex(rf"(?i)(?::\w+:|\W)*(?:{STATUS_WORD_PATTERN})\W*")
# A character of a path that must be percent-encoded in a link's target, such as a space or `#`
_UNSAFE_TARGET_CHARACTER = lazy_regex(r"[ ()<>%#?|]")
# The dash or the colon that ends `** — `
_SUMMARY_SEPARATOR = lazy_regex("[-–—:] *$")
# A status that says something of another entry: `Superseded by ADR 4`
_STATUS_WITH_RELATION = lazy_regex(r"[0-9]| by\b")
_STATUS_WORD = lazy_regex(rf"(?i)\b{STATUS_WORD_PATTERN}\b")
# The parts of `ADR-0012` or `E12b`
_ID_PARTS = lazy_regex(r"(?P<prefix>\D*)(?P<digits>[0-9]*)(?P<letter>.*)")
_NOT_LETTER_OR_DIGIT = lazy_regex(r"[\W_]")
_LETTER = lazy_regex(r"[^\W\d_]")
_TITLE_COLUMNS = ("title", "decision", "topic", "name", "entry", "summary", "error", "finding", "description")
_DATE_COLUMNS = ("date", "created", "decided", "proposed")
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
        # Each list is in the order of the ids. The lines of a series are also listed together, with None for a status.
        self._lines_by_group: dict[tuple[str, str | None], list[IndexLine]] = {}
        for line in sorted(section.lines, key=lambda line: line.entry.key):
            for group in (_get_example_group(line.entry), (line.entry.key.series, None)):
                self._lines_by_group.setdefault(group, []).append(line)

    def write_item(self, entry: Entry, fields: Mapping[str, str]) -> str:
        """Return the text of a list item. It has a status only if the lines of entries with that status do."""
        templates = [self._build_template(line, line.span) for line in self._list_examples(entry)]
        template = next((template for template in templates if _STATUS not in template.text), templates[0])
        text = _CHECKBOX.sub("", template.text)
        if _TITLE not in text:
            text = _mark_title(text)
        if _TITLE in text:
            text = _mark_summary(text)
        symbol = self._find_status_symbol(entry, lambda line: self._get_text(line.span).partition(" ")[0])
        return f"{symbol} {self._fill(template._replace(text=text), entry, fields)}".lstrip()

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
                cell = self._fill(template._replace(text=_mark_title_cell(text)), entry, fields)
            elif _is_name_cell(text) and (position == 0 or _LINK_START in text or _PATH in text or column == "id"):
                cell = self._fill(template, entry, fields)
            else:
                cell = _write_field_cell(column, self._get_text(spans[position]), line.entry, entry, fields)
                cell = self._find_status_symbol(entry, partial(_get_cell_text, position)) or cell
            cells.append(cell)
        return cells

    def _get_text(self, span: Span) -> str:
        return self._document.source.text[span.start : span.end]

    def _find_status_symbol(self, entry: Entry, get_text: Callable[[IndexLine], str]) -> str:
        """Return a symbol such as `✅` if the nearest lines of the entry's status all have it in one place."""
        group = _get_example_group(entry)
        texts = list(map(get_text, self._list_examples(entry))) if group[1] and group in self._lines_by_group else []
        return texts[0] if len(texts) > 1 and len(set(texts)) == 1 and _SYMBOL.fullmatch(texts[0]) else ""

    def _list_examples(self, entry: Entry) -> list[IndexLine]:
        """Return the lines to imitate: those of the entry's series and status if there are any, the nearest first."""
        lines = self._lines_by_group.get(_get_example_group(entry)) or self._lines_by_group[entry.key.series, None]
        position = bisect_left(lines, entry.key, key=lambda line: line.entry.key)
        return [
            *lines[max(position - _EXAMPLES_PER_SIDE, 0) : position][::-1],
            *lines[position : position + _EXAMPLES_PER_SIDE],
        ]

    def _build_template(self, line: IndexLine, span: Span) -> _Template:
        text = _PLACEHOLDER.sub("?", self._get_text(span))
        if line.link and span.start <= line.link.span.start < span.end:
            text = _mark_link(text, Span(line.link.span.start - span.start, line.link.span.end - span.start))
        text = text.replace("\\|", "|").replace("~~", "").rstrip()
        example = line.entry
        path = _find_path(text, example)
        if path:
            text = text.replace(path, _PATH, 1)
        titles = {self._record.get_markdown_title(example), example.title, escape_markdown(example.title)}
        for title in sorted(titles, key=lambda title: (-len(title), title)):
            if title and _TITLE not in text:
                text = re.sub(rf"(?<![^\W_]){re.escape(title)}(?![^\W_])", _TITLE, text, count=1)
        text = _DATE_ALONE.sub(_DATE, _RELATION_REMARK.sub("\0", text))
        text = _STATUS_ALONE.sub(rf"\g<before>{_STATUS}", _STATUS_REMARK.sub(_STATUS, text))
        id = _find_id(text, example)
        if id:
            text = text[: id.start()] + _ID + text[id.end() :]
        return _Template(text, line, id_spelling=id[0] if id else "", path_spelling=path)

    def _fill(self, template: _Template, entry: Entry, fields: Mapping[str, str]) -> str:
        """Return a template with the entry's own parts, and without its other words."""
        target = self._write_target(template.line, entry)
        summaries = (text for name in _SUMMARY_FIELDS for text in entry.render_field(name) if text != entry.title)
        example_text = self._get_text(template.line.span)
        values = {
            _TITLE: self._write_title(entry, is_in_link=_is_in_link(template.text, _TITLE)),
            _ID: _write_id(template.id_spelling, entry),
            _PATH: template.path_spelling.replace(_get_stem(template.line.entry), _get_stem(entry)),
            _STATUS: _match_letter_case(escape_markdown(_get_status(entry, fields)), example_text),
            _DATE: _get_date(entry, fields),
            _SUMMARY: escape_markdown(next(summaries, "")),
        }
        text = _OTHER_WORDS.sub("\0", _drop_description(template.text))
        text = _close_gaps(_PLACEHOLDER.sub(lambda match: match[0] if values.get(match[0], True) else "\0", text))
        if f"{_LINK_START}{_LINK_END}" in text:
            text = text.replace(_LINK_START, _LINK_START + _TITLE)
            values[_TITLE] = self._write_title(entry, is_in_link=True)
        values |= {_LINK_START: "[", _LINK_END: f"]({target})"} if target else {_LINK_START: "", _LINK_END: ""}
        return _PLACEHOLDER.sub(lambda match: values[match[0]], text)

    def _write_title(self, entry: Entry, is_in_link: bool) -> str:
        """Return a title as Markdown. Its links are dropped, since they would lead elsewhere from the index."""
        is_heading = entry.heading.level > 0
        markdown = self._record.get_markdown_title(entry) if is_heading else ""
        is_same_text = _NOT_LETTER_OR_DIGIT.sub("", markdown) == _NOT_LETTER_OR_DIGIT.sub("", entry.title)
        is_same_text = is_same_text and len(markdown) >= len(entry.title)
        title = sanitize_inline(markdown) if is_same_text else escape_markdown(entry.title)
        if is_in_link and title.count("[") != title.count("]"):
            return title.replace("[", "(").replace("]", ")")
        return title

    def _write_target(self, example: IndexLine, entry: Entry) -> str:
        """Return the address of an entry in the form of the example's link, or nothing if no link can reach it."""
        if not example.link:
            return ""
        address = unquote(example.link.target).partition("#")[0]
        path = entry.place.path
        old_path = example.entry.place.path
        old_stem = _get_stem(example.entry)
        if entry.form == "file" and old_stem in address and old_path.replace(old_stem, _get_stem(entry)) == path:
            address = _get_stem(entry).join(address.rsplit(old_stem, 1))
        elif path != old_path:
            folder = posixpath.dirname(self._document.path)
            address = "" if path == self._document.path else posixpath.relpath(f"/{path}", f"/{folder}")
        target = _UNSAFE_TARGET_CHARACTER.sub(lambda match: quote(match[0]), address)
        if entry.form == "file":
            return target
        return f"{target}#{entry.heading.anchor}" if entry.heading.anchor else ""


def _mark_link(text: str, span: Span) -> str:
    """Replace the brackets and the target of a link with placeholders."""
    link = text[span.start : span.end]
    if not link.startswith("["):
        return f"{text[: span.start]}{_LINK_START}{_TITLE}{_LINK_END}{text[span.end :]}"
    label_end = max(link.rfind("]("), link.rfind("][")) if link.endswith(")") or "][" in link else len(link) - 1
    return f"{text[: span.start]}{_LINK_START}{link[1:label_end]}{_LINK_END}{text[span.end :]}"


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
    """Find an entry's id in any spelling, such as `ADR-0012`, `Decision #12` or `12`."""
    if not entry.key.is_numbered:
        return None
    series = rf"(?:(?i:{re.escape(entry.key.series)}|decision|[a-z]{{2,4}}(?=-))[-–_ ]?#?|#)?"
    return re.search(rf"(?<![^\W_]){series}0*{entry.key.number}(?:[a-z]|-[A-Z]\b)?(?![^\W_])", text)


def _write_id(example: str, entry: Entry) -> str:
    """Return an entry's id in the spelling of another id."""
    prefix, digits, _ = _ID_PARTS.findall(example)[0]
    _, _, letter = _ID_PARTS.findall(entry.id)[0]
    number = str(entry.key.number).zfill(len(digits) if digits.startswith("0") else 0)
    return f"{prefix}{number}{letter}"


def _is_in_link(text: str, placeholder: str) -> bool:
    return placeholder in text.partition(_LINK_START)[2].partition(_LINK_END)[0]


def _is_name_cell(text: str) -> bool:
    return any(placeholder in text for placeholder in (_LINK_START, _ID, _PATH, _TITLE))


def _mark_title(text: str) -> str:
    """Take the first words in a link, or else the first words at all, for a title in other words."""
    runs = [match for match in _OTHER_WORDS.finditer(text) if _LETTER.search(match[0])]
    runs_in_link = [match for match in runs if text.find(_LINK_START) < match.start() < text.find(_LINK_END)]
    match = next(iter(runs_in_link or runs), None)
    return text[: match.start()] + _TITLE + text[match.end() :] if match else text


def _mark_title_cell(text: str) -> str:
    marked = text if _TITLE in text else _mark_title(text)
    return marked if _TITLE in marked else _TITLE


def _mark_summary(text: str) -> str:
    """Take the words that end a line, after a dash or a colon, for a summary of the entry."""
    start = max(text.rfind(placeholder) for placeholder in (_TITLE, _LINK_END, _STATUS, _DATE)) + 1
    match = _OTHER_WORDS.search(text, start)
    if not match or not _SUMMARY_SEPARATOR.search(text, start, match.start()):
        return text
    return text[: match.start()] + _SUMMARY


def _drop_description(text: str) -> str:
    """Cut a template at the first other words after the entry's name. A later date or status belongs to them."""
    name_end = max(text.rfind(placeholder) for placeholder in (_LINK_END, _TITLE, _ID, _PATH, _SUMMARY)) + 1
    words = _OTHER_WORDS.search(text, name_end)
    return _OPENING_MARKS.sub("", text[: words.start()]) + "\0" if words else text


def _close_gaps(text: str) -> str:
    """Remove the NUL that marks each dropped part, with the punctuation that set it off."""
    count = 1
    while count:
        text, count = _EMPTY_BRACKETS.subn("\0", text)
    text = _TRAILING_GAP.sub("", _LEADING_GAP.sub(r"\1", text))
    for mark in ("**", "`"):  # Its other half may have been among the dropped words.
        if text.count(mark) % 2:
            text = "".join(text.rsplit(mark, 1))
    return text.strip()


def _find_title_position(columns: tuple[str, ...], templates: list[_Template]) -> int | None:
    """Return the position of the cell that has the title, or that has it in other words."""
    texts = [template.text for template in templates]
    with_title = [position for position, text in enumerate(texts) if _TITLE in text]
    with_words = [position for position, text in enumerate(texts) if _TITLE in _mark_title(text)]
    named = [columns.index(name) for name in _TITLE_COLUMNS if name in columns]
    named = [position for position in named if position in with_words or not _is_name_cell(texts[position])]
    in_link = [position for position in with_words if _is_in_link(_mark_title(texts[position]), _TITLE)]
    with_id = [position for position in in_link if _ID in texts[position]]
    unnamed = [position for position in with_words if " " in texts[position]] if len(columns) == 2 else []
    return next(iter([*with_title, *with_id, *named, *in_link, *unnamed]), None)


def _write_field_cell(column: str, example: str, example_entry: Entry, entry: Entry, fields: Mapping[str, str]) -> str:
    """Return the cell for a status, a date or another field."""
    if is_status_column(column) or _STATUS_CELL.fullmatch(example):
        status = _get_status(entry, fields)
        is_same_status = status and get_first_word(status).lower() == get_first_word(example).lower()
        if is_same_status and _STATUS_CELL.fullmatch(example):
            return example
        return _match_letter_case(escape_markdown(status), example)
    if column in fields:
        return sanitize_inline(fields[column])
    if column in _DATE_COLUMNS:
        return _get_date(entry, fields)
    value = ", ".join(text.partition("\n")[0] for text in entry.render_field(column))
    example_value = ", ".join(example_entry.render_field(column))
    is_shortened = example != example_value and example.casefold() == get_first_clause(example_value).casefold()
    return escape_markdown(get_first_clause(value) if is_shortened else value)


def _get_cell_text(position: int, line: IndexLine) -> str:
    return line.row.cells[position].raw if line.row and position < len(line.row.cells) else ""


def _get_stem(entry: Entry) -> str:
    """Return the name of an entry's file without its extension, or that of its folder if the file is a README."""
    folder, name = posixpath.split(entry.place.path)
    stem = posixpath.splitext(name)[0]
    return posixpath.basename(folder) if stem.lower() in ("readme", "index") else stem


def _get_status(entry: Entry, fields: Mapping[str, str]) -> str:
    """Return the status without its remarks and without what it says of other entries."""
    text = fields.get("status") or next(iter(entry.render_field("status")), "")
    clause = get_first_clause(text.partition("\n")[0])
    return get_first_word(clause) if _STATUS_WITH_RELATION.search(clause) else clause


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
    return status.lower() if words[-1].islower() else status.capitalize()
