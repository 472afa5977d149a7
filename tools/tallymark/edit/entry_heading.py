"""Format the id and the title of a new entry that shares its file with others, in the style of their headings."""

from collections.abc import Sequence
from datetime import date

from tallymark.edit.conventions import format_date_like, has_dated_serial_id
from tallymark.model.entries import Entry
from tallymark.model.ids import parse_id, replace_id_number
from tallymark.parse.forms.dates import ANY_DATE_PATTERN
from tallymark.util.regexes import lazy_regex

# The punctuation between an id and its title: `.`, `:`, ` —` or `]:`
_TITLE_PUNCTUATION = lazy_regex(r"\](?:[.:]| [-–—·])?|\.| ?[:：]| [–—·|]| -+|[–—](?= )")
# An id that is written with no other words: `E12` or `adr-012`, but not `Decision 12` or `ERR-API-012`
_BARE_ID = lazy_regex(r"(?i)[A-Z]+[-–_]?[0-9]+(?:-?[A-Z])?")
_ANY_DATE = lazy_regex(ANY_DATE_PATTERN)
# The ` 14:30` after a date.
_TIME_OF_DAY = lazy_regex(r"^[T ,]+[0-9:]{4,8}")
# The ` — ` that ends a text.
_DASH_AT_END = lazy_regex(" [–—·|-] $")
# `Session ` or `Date: [`, but not the weekday `Monday `
_WORD_BEFORE_DATE = lazy_regex(r"(?P<word>(?!Mon|Tue|Wed|Thu|Fri|Sat|Sun)[A-Z][a-zñóã]+:? )\[?")


def format_written_id(example_entry: Entry, id: str, day: date) -> str:
    """Return the new entry's id or date, written as the example entry writes its own."""
    key = example_entry.key
    if key.is_dated and not has_dated_serial_id(example_entry):
        return format_date_like(example_entry.written_id, day)
    if key.is_numbered and key.series == parse_id(id).series and not _BARE_ID.fullmatch(example_entry.written_id):
        return replace_id_number(example_entry.written_id, parse_id(id).number)
    return id


def format_heading_text(
    example_entry: Entry, nearest_entries: Sequence[Entry], *, written_id: str, title: str, day: date
) -> str:
    """Join the id and the title, in the example entry's order and with the punctuation of the nearest entries."""
    if not written_id:
        return title
    before, after = _split_around_id(example_entry)
    if example_entry.key.is_dated and example_entry.title not in after:
        return _format_date_after_title(before, title, written_id)
    default_punctuation = " —" if example_entry.key.is_dated else "."
    punctuation = _find_title_punctuation(nearest_entries) or default_punctuation
    opening_bracket = "[" if punctuation.startswith("]") else ""
    space = "" if punctuation == "：" else " "
    return f"{_format_opening(before, day)}{opening_bracket}{written_id}{punctuation}{space}{title}"


def _split_around_id(entry: Entry) -> tuple[str, str]:
    """Return the text of a heading before and after its id or date."""
    if not entry.written_id:
        return "", ""
    before, _, after = entry.heading.text.partition(entry.written_id)
    return before, after


def _format_date_after_title(example_before: str, title: str, written_date: str) -> str:
    """Return `Use queues (2026-03-01)` or `Use queues — 2026-03-01`, given the example's text before its date."""
    if separator := _DASH_AT_END.search(example_before):
        return f"{title}{separator[0]}{written_date}"
    return f"{title} [{written_date}]" if example_before.endswith("[") else f"{title} ({written_date})"


def _format_opening(example_before: str, day: date) -> str:
    """Return what goes before the id or the date: a word such as `Session `, or the day as in `2026-03-01 — D1`."""
    if example_date := _ANY_DATE.search(example_before):
        opening = example_before[: example_date.start()]
        closing = _TIME_OF_DAY.sub("", example_before[example_date.end() :]).removesuffix("[")
        word = _format_opening(opening.removesuffix("("), day)
        bracket = opening[-1] if opening.endswith(("(", "[")) else ""
        return word + bracket + format_date_like(example_date[0], day) + closing
    match = _WORD_BEFORE_DATE.fullmatch(example_before)
    return match["word"] if match else ""


def _find_title_punctuation(entries: Sequence[Entry]) -> str | None:
    """Return the punctuation after the id in the first of these entries that has any."""
    for entry in entries:
        _, after_id = _split_around_id(entry)
        if match := _TITLE_PUNCTUATION.match(after_id):
            return match[0]
    return None
