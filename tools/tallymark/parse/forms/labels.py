"""Parse an entry's label: the id, number or date that opens the entry, together with its title."""

import re
from bisect import bisect_left
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from tallymark.model.document import Heading, Span
from tallymark.model.entries import EntryForm
from tallymark.model.ids import ID_DATE_PATTERN, ID_PATTERN, make_slug_id, parse_id
from tallymark.parse.forms.dates import ANY_DATE_PATTERN, parse_date
from tallymark.parse.inlines import slugify_heading
from tallymark.syntax.labels import STATUS_WORD_PATTERN
from tallymark.util.regexes import lazy_regex

# `id` is `E12` or `ADR 12`; `long` is `ERR-API-012`; `stamp` is `ERR-20260301-001`; `number` is `12` or `Decision 12`.
# `title` is a title with neither id nor date.
LabelKind = Literal["id", "long", "stamp", "number", "date", "title"]

# An emoji such as `✅ `, or the `~~` that strikes a heading out.
_ORNAMENT_PATTERN = r"[~ \u2190-\u2bff\ufe0f\U0001f000-\U0001faff]*+"
# The text after an id: `. Title`, ` — Title`, `: Title`.
# It rejects a range (E1–E3), a name (D3.js) and the start of a UUID (E2150000-…).
_SEPARATOR_AND_TITLE_PATTERN = (
    rf"(?! (?:to|through|and) {ID_PATTERN})"
    rf"(?:(?P<separator>\.(?= |$)| ?[:：]| [–—·|]|[–—](?!{ID_PATTERN}|[0-9])| -+(?![0-9])|-+ |[\])](?:[.:]| [-–—·])?)"
    rf"|\.(?![0-9]|[a-z]{{1,4}}\b)|-(?!{ID_PATTERN})(?=[A-Z])|(?= |$))(?P<title>.*)"
)
# `12`, `12b`
_NUMBER_PATTERN = r"[0-9]{1,5}[a-z]?(?![^\W_])"
# The word or sign before a number: `Decision `, `Lesson no. `, `#`.
_NOUN_PATTERN = r"(?i:adr|decision|entry|error|mistake|lesson|finding|incident)(?: ?#?|-| no\.? )|#"
# `ERR-20260301-001`, `INC-2026-014`
_STAMP_PATTERN = rf"[A-Z]{{1,32}}-(?:{ID_DATE_PATTERN}-[0-9A-Za-z]{{1,4}}|(?:19|20)[0-9]{{2}}-[0-9]{{2,6}})"
# An optional time after a date: ` 14:30`, `T14:30:00Z`.
_TIME_PATTERN = r"(?:[T ,]+[0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?(?: ?(?:Z|UTC|[-+][0-9:]{4,5}))?)?"


def _make_label_regex(id_pattern: str) -> re.Pattern[str]:
    return lazy_regex(rf"{_ORNAMENT_PATTERN}\[?(?P<spelling>{id_pattern}){_SEPARATOR_AND_TITLE_PATTERN}")


# `ERR-20260301-001: Title`
_STAMP_LABEL = _make_label_regex(rf"(?P<id>{_STAMP_PATTERN})")
# `E12. Title`, `[ADR 12] Title`
_ID_LABEL = _make_label_regex(rf"(?P<id>{ID_PATTERN}|ADR #?{_NUMBER_PATTERN})")
# `ERR-API-012 — Title`
_LONG_ID_LABEL = _make_label_regex(rf"(?:[A-Z]{{1,32}}-){{1,3}}(?P<id>{ID_PATTERN})")
# `12. Title`, `Decision 12: Title`
_NUMBER_LABEL = _make_label_regex(rf"(?P<noun>{_NOUN_PATTERN})?(?P<id>{_NUMBER_PATTERN})")
# `2026-03-01 — Title`, `[Sun, 2026-03-01 14:30] Title`
_LEADING_DATE = lazy_regex(
    rf"{_ORNAMENT_PATTERN}[\[(]?(?:[A-Z]{{1,32}}-|(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?"
    rf"(?P<spelling>{ANY_DATE_PATTERN}{_TIME_PATTERN})(?![0-9])[\])]?[ .:：·|,–—-]*(?P<title>.*)"
)
# `2026-03: Title`, `~2026-03 (late) — Title`, `2026-03-xx · Title`
_LEADING_MONTH = lazy_regex(
    rf"{_ORNAMENT_PATTERN}(?P<spelling>(?:19|20)[0-9]{{2}}-(?:0[1-9]|1[0-2]))(?:-[xX?]{{2}})?(?: \(.{{1,40}}?\))?"
    r"(?::| [·–—|-]) (?P<title>.+)"
)
# The end of `Title (2026-03-01)` or of `Title — 2026-03-01 [closed]`.
_TRAILING_DATE = lazy_regex(
    rf"(?:[\[(]|(?<= )[–—·|-] )(?P<spelling>{ANY_DATE_PATTERN}{_TIME_PATTERN})(?:(?:[,;] [^()]{{1,40}})?[\])])?[.~]*"
    rf"(?P<status> [\[(][^\])]*[\])])?$"
)
# A date that is a word of its own, unlike that of `gpt-2026-03-01` or `2026-03-01.md`.
_INNER_DATE = lazy_regex(rf"(?<![^ \[(（~:：,])(?P<spelling>{ANY_DATE_PATTERN}{_TIME_PATTERN})(?![\w/]|[-.]\w)")
# The words before a date that only say what an entry is: `Session`, `Day 3`, `Lesson learned`.
_ENTRY_NOUN = lazy_regex(
    r"(?i)\W*(?:session|sesión|sessão|day|date|entry|log|note|lesson|learning|decision|incident|error|correction)"
    r"(?: learned| of| on| #?[0-9]+)?"
)
# The words before a date that tells how fresh a section is: `Open questions (as of `, `Last updated: `.
_BEFORE_DATE_OF_EDIT = lazy_regex(r"(?i)(?:\bas of|(?:\(|\blast )(?:updated|reviewed|checked|edited)(?: on)?):? $")
# The start of the brackets that a text ends in, and the rest of them: `(late, ` and `, revised)`.
_OPEN_BRACKET = lazy_regex(r"[\[(（][^\[\]()（）]{0,60}$")
_REST_OF_BRACKET = lazy_regex(r"[^\[\]()（）]{0,60}[\])）]")
_PUNCTUATION_AROUND_DATE = " .:：·|,~–—-"
# The title of a heading that continues an earlier entry: `(update)`, `Addendum 2`, `Correction: it was three`.
_CONTINUATION_TITLE = lazy_regex(
    r"(?i)\W*(?:addendum|amendment|update|revision|revised|revisited|correction|follow-?up|continued|cont)"
    r"(?: *[^\w ]|$| [0-9])"
)
# The start of `2026-02-30`, whether or not that day exists.
_ISO_DATE_SHAPE = lazy_regex("20[0-9]{2}-[0-9]{2}-[0-9]{2}")
# `(superseded by E2)`, a leading `RETRACTED`, or a trailing tag such as `[wip]`.
_STATUS_IN_TITLE = lazy_regex(
    rf"(?i)[\[(](?:{STATUS_WORD_PATTERN}|partly|partially|replaced|reversed)\b[^\])]*[\])]"
    r"|^RETRACTED\b|\[[^\]]{1,30}\]$"
)
# `e12`, `D–012`, `D 012`
_MISSPELLED_ID = lazy_regex(r"(?P<series>[A-Za-z]{1,32})(?P<joiner>[-–_ ]?)(?P<number>[0-9]{1,64}[a-z]?)(?![^\W_])")
# Entries are seldom written with a deeper heading than this.
MAX_USUAL_LEVEL = 3
_MAX_LABEL_LENGTH = 2000
_MAX_WORDS_IN_ID = 8


class EntryLabel(NamedTuple):
    """The parsed words that open an entry, such as `E12. Title`."""

    kind: LabelKind
    id: str
    id_spelling: str  # The id or the date as it is written.
    separator: str  # The punctuation between id and title, plus any noun that is written before a number.
    title: str


class DetectedEntry(NamedTuple):
    """An entry that has been located in a document, before its fields are read."""

    label: EntryLabel
    form: EntryForm
    heading: Heading
    span: Span
    body_start: int  # Where the search for fields starts.
    header_end: int  # Where a new field can be inserted.

    def holds_any(self, sorted_offsets: Sequence[int]) -> bool:
        """Tell whether one of these offsets is inside the entry."""
        return bisect_left(sorted_offsets, self.span.start) < bisect_left(sorted_offsets, self.span.end)


class Siblings(NamedTuple):
    """What stands among a file's entries and is not in their form."""

    entries: list[DetectedEntry]  # Those that are entries all the same.
    unread: list[DetectedEntry]  # Those that may be, and get a note.


def parse_heading_label(text: str) -> EntryLabel | None:
    """Parse a heading as an entry's label. Unlike in a lead-in or a cell, its date may stand anywhere."""
    return parse_entry_label(text) or _parse_inner_date(text)


def parse_date_in_heading(text: str) -> EntryLabel | None:
    """Parse a heading by its date alone, whatever id it opens with."""
    return _parse_leading_date(text) or _parse_trailing_date(text) or _parse_inner_date(text)


def parse_entry_label(text: str) -> EntryLabel | None:
    """Parse one line of rendered text as an entry's label, or return None if it is not one."""
    if not re.search("[0-9]", text):
        return None
    has_year = re.search("[0-9]{4}", text)
    if not has_year:
        return _parse_numbered_label(text)
    if stamp := _STAMP_LABEL.match(text):
        return _make_numbered_label("stamp", stamp)
    return _parse_leading_date(text) or _parse_numbered_label(text) or _parse_trailing_date(text)


def _parse_numbered_label(text: str) -> EntryLabel | None:
    if match := _ID_LABEL.match(text):
        return _make_numbered_label("id", match)
    if match := _LONG_ID_LABEL.match(text):
        return _make_numbered_label("long", match)
    if match := _NUMBER_LABEL.match(text):
        label = _make_numbered_label("number", match, noun=match["noun"] or "")
        # A number that merely starts a phrase, as in `3 ways to fail`, is not a label.
        if label.separator or label.id.startswith("0") or not match["title"]:
            return label
    return None


def _make_numbered_label(kind: LabelKind, match: re.Match[str], noun: str = "") -> EntryLabel:
    separator = (match["separator"] or "") + noun.lower()
    title = match["title"].strip()
    return EntryLabel(kind, id=match["id"], id_spelling=match["spelling"], separator=separator, title=title)


def _parse_leading_date(text: str) -> EntryLabel | None:
    date = _LEADING_DATE.match(text)
    if date and (label := _make_dated_label(date["spelling"], date["title"])):
        return label
    if month := _LEADING_MONTH.match(text):
        id = make_dated_id(month["spelling"], month["title"])
        return EntryLabel("date", id=id, id_spelling=month["spelling"], separator="", title=month["title"])
    return None


def _parse_trailing_date(text: str) -> EntryLabel | None:
    if len(text) >= _MAX_LABEL_LENGTH or not (date := _TRAILING_DATE.search(text)):
        return None
    title = text[: date.start()].strip() + (date["status"] or "")
    return _make_dated_label(date["spelling"], title)


def _parse_inner_date(text: str) -> EntryLabel | None:
    """Parse `Session 2026-03-01 — Title` or `Title (late, 2026-03-01) — shipped`."""
    has_year = re.search("(?:19|20)[0-9]{2}", text)
    if not has_year or len(text) >= _MAX_LABEL_LENGTH or not (date := _INNER_DATE.search(text)):
        return None
    before = text[: date.start()]
    after = text[date.end() :]
    if _BEFORE_DATE_OF_EDIT.search(before):
        return None
    bracket = _OPEN_BRACKET.search(before)
    if bracket and (rest := _REST_OF_BRACKET.match(after)):
        before = before[: bracket.start()]
        after = after[rest.end() :]
    opening = before.rstrip(_PUNCTUATION_AROUND_DATE)
    closing = after.lstrip(_PUNCTUATION_AROUND_DATE)
    if not opening or _ENTRY_NOUN.fullmatch(opening):
        return _make_dated_label(date["spelling"], closing)
    is_in_sentence = not bracket and before == f"{opening} " and after in ("", f" {closing}")
    title = text if is_in_sentence else " — ".join(filter(None, [opening, closing]))
    # What follows a date in brackets is often a status that is added later, so it is no part of the id.
    label = _make_dated_label(date["spelling"], opening if bracket else f"{opening} {closing}")
    return label._replace(title=title) if label else None


def _make_dated_label(spelling: str, title: str) -> EntryLabel | None:
    if day := parse_date(spelling):
        iso_date = day.isoformat()
    elif impossible_date := _ISO_DATE_SHAPE.match(spelling):
        iso_date = impossible_date[0]  # A day that does not exist is a typo, and no reason to lose the entry.
    else:
        return None
    id = make_dated_id(iso_date, title)
    return EntryLabel("date", id=id, id_spelling=spelling, separator="", title=title.strip())


def parse_misspelled_label(text: str) -> EntryLabel | None:
    """Parse a label whose id is misspelled, such as `e12. Title`, `D–012 — Title` or `D 012: Title`.

    Such a label opens an entry only if its series has other entries, which the caller must check.
    """
    match = _MISSPELLED_ID.match(text)
    if not match:
        return None
    hyphen = "-" if match["joiner"] else ""
    corrected_id = match["series"].upper() + hyphen + match["number"]
    label = parse_entry_label(corrected_id + text[match.end() :])
    if label and (label.separator or not label.title):
        return label._replace(id_spelling=match[0])
    return None


def make_dated_id(day: str, title: str) -> str:
    """Return the id of a dated entry, such as `2026-03-01-use-queues`.

    Dates repeat, so the id includes the first words of the title. It omits any status that is added to the title.
    """
    words = slugify_heading(_STATUS_IN_TITLE.sub("", title)).replace("-", " ").split()
    return "-".join([day, *words[:_MAX_WORDS_IN_ID]])


def make_title_label(title: str) -> EntryLabel:
    """Return the label of an entry that has only a title. Its id omits any status that is added to the title."""
    id = make_slug_id(_STATUS_IN_TITLE.sub("", title), _MAX_WORDS_IN_ID)
    return EntryLabel("title", id=id, id_spelling="", separator="", title=title)


def is_continuation_title(title: str) -> bool:
    """Tell whether a title says that its text adds to an earlier entry, as `Addendum 2` does."""
    return _CONTINUATION_TITLE.match(title) is not None


def has_few_repeated_ids(labels: Collection[EntryLabel]) -> bool:
    """Tell whether ids seldom repeat, as those of entries do. Those of steps or milestones often do."""
    repeat_count = len(labels) - len({parse_id(label.id) for label in labels})
    return repeat_count <= max(1, len(labels) // 5)


def is_id_label(label: EntryLabel | None) -> bool:
    """Tell whether a label has an id with a series and a number, such as `E12` or `ADR 12`."""
    return label is not None and label.kind == "id" and parse_id(label.id).is_numbered
