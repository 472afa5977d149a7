"""Format the id and the title of a new entry that shares its file with others, in the style of their headings."""

from collections.abc import Sequence
from datetime import date

from tallymark.edit.conventions import format_date_like, has_dated_serial_id
from tallymark.model.entries import Entry
from tallymark.model.ids import parse_id, replace_id_number
from tallymark.util.regexes import lazy_regex

# The punctuation between an id and its title: `.`, `:`, ` —` or `]:`
_TITLE_PUNCTUATION = lazy_regex(r"\](?:[.:]| [-–—·])?|\.| ?[:：]| [–—·|]| -+|[–—](?= )")
# An id that is written with no other words: `E12` or `adr-012`, but not `Decision 12` or `ERR-API-012`
_BARE_ID = lazy_regex(r"(?i)[A-Z]+[-–_]?[0-9]+(?:-?[A-Z])?")


def format_written_id(example_entry: Entry, id: str, day: date) -> str:
    """Return the new entry's id or date, written as the example entry writes its own."""
    key = example_entry.key
    if key.is_dated and not has_dated_serial_id(example_entry):
        return format_date_like(example_entry.written_id, day)
    if key.is_numbered and key.series == parse_id(id).series and not _BARE_ID.fullmatch(example_entry.written_id):
        return replace_id_number(example_entry.written_id, parse_id(id).number)
    return id


def format_heading_text(example_entry: Entry, nearest_entries: Sequence[Entry], written_id: str, title: str) -> str:
    """Join the id and the title, in the example entry's order and with the punctuation of the nearest entries."""
    before, _, after = example_entry.heading.text.partition(example_entry.written_id)
    if example_entry.key.is_dated and example_entry.title[:3] in before:
        # The date follows the title, as in `Use queues (2026-03-01)` or `Use queues — 2026-03-01`.
        separator = before[-2:] if before.endswith(("(", "[")) else before[-3:]
        closing_bracket = after[0] if after.startswith((")", "]")) else ""
        return f"{title}{separator}{written_id}{closing_bracket}"
    default_punctuation = " —" if example_entry.key.is_dated else "."
    punctuation = _find_title_punctuation(nearest_entries) or default_punctuation
    opening_bracket = "[" if punctuation.startswith("]") else ""
    space = "" if punctuation == "：" else " "
    return f"{opening_bracket}{written_id}{punctuation}{space}{title}"


def _find_title_punctuation(entries: Sequence[Entry]) -> str | None:
    """Return the punctuation after the id in the first of these entries that has any."""
    for entry in entries:
        after_id = entry.heading.text.partition(entry.written_id)[2]
        if match := _TITLE_PUNCTUATION.match(after_id):
            return match[0]
    return None
