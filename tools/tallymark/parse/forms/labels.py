"""What the words that open an entry say: an id, a number or a date, and a title."""

import re
from typing import Literal, NamedTuple

from tallymark.model.document import Heading, Span
from tallymark.model.entries import EntryForm
from tallymark.model.ids import ID_DATE_PATTERN, ID_PATTERN, parse_id
from tallymark.parse.inlines import slugify_heading
from tallymark.syntax.labels import STATUS_WORD_PATTERN
from tallymark.util.regexes import lazy_regex
from tallymark.util.values import DATE_PATTERN, find_date

# `id` is `E12` or `ADR 12`; `long` is `ERR-API-012`; `stamp` is `ERR-20260301-001`; `number` is `12` or `Decision 12`.
LabelKind = Literal["id", "long", "stamp", "number", "date"]

# An emoji, or the `~~` that strikes a heading out.
_ORNAMENT = r"[~ \u2190-\u2bff\ufe0f\U0001f000-\U0001faff]*+"
# `E1–E3` is a range, `D3.js` a name and `E2150000-…` the start of a UUID.
_MARK = (
    rf"(?! (?:to|through|and) {ID_PATTERN})"
    rf"(?:(?P<mark>\.(?= |$)| ?[:：]| [–—·|]|[–—](?!{ID_PATTERN}|[0-9])| -+(?![0-9])|-+ |[\])](?:[.:]| [-–—·])?)"
    rf"|\.(?![0-9]|[a-z]{{1,4}}\b)|-(?!{ID_PATTERN})(?=[A-Z])|(?= |$))(?P<title>.*)"
)
_NUMBER = r"[0-9]{1,5}[a-z]?(?![^\W_])"
_NOUN = r"(?i:adr|decision|entry|error|mistake|lesson|finding|incident)(?: ?#?|-| no\.? )|#"
_IDS: dict[LabelKind, str] = {
    "stamp": rf"(?P<id>[A-Z]{{1,32}}-(?:{ID_DATE_PATTERN}-[0-9A-Za-z]{{1,4}}|(?:19|20)[0-9]{{2}}-[0-9]{{2,6}}))",
    "id": rf"(?P<id>{ID_PATTERN}|ADR #?{_NUMBER})",
    "long": rf"(?:[A-Z]{{1,32}}-){{1,3}}(?P<id>{ID_PATTERN})",
    "number": rf"(?P<noun>{_NOUN})?(?P<id>{_NUMBER})",
}
_NUMBERED = {kind: lazy_regex(rf"{_ORNAMENT}\[?(?P<spelled>{id}){_MARK}") for kind, id in _IDS.items()}
_TIME = r"(?:[T ,]+[0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?(?: ?(?:Z|UTC|[-+][0-9:]{4,5}))?)?"
_DATE_FIRST = lazy_regex(
    rf"{_ORNAMENT}[\[(]?(?:[A-Z]{{1,32}}-|(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?"
    rf"(?P<spelled>{DATE_PATTERN}{_TIME})(?![0-9])[\])]?[ .:：·|,–—-]*(?P<title>.*)"
)
_MONTH_FIRST = lazy_regex(
    r"(?P<spelled>(?:19|20)[0-9]{2}-(?:0[1-9]|1[0-2]))(?: \(.{1,40}?\))?(?::| [·–—|-]) (?P<title>.+)"
)
_DATE_LAST = lazy_regex(
    rf"(?:[\[(]|(?<= )[–—·|-] )(?P<spelled>{DATE_PATTERN}{_TIME})(?:(?:[,;] [^()]{{1,40}})?[\])])?[.~]*"
    rf"(?P<state> [\[(][^\])]*[\])])?$"
)
_NO_PART_OF_A_NAME = lazy_regex(
    rf"(?i)[\[(](?:{STATUS_WORD_PATTERN}|partly|partially|replaced|reversed)\b[^\])]*[\])]|^RETRACTED\b|\[[^\]]{{1,30}}\]$"
)
_MISSPELLED = lazy_regex(r"([A-Za-z]{1,32})([-–_ ]?)([0-9]{1,64}[a-z]?)(?![^\W_])")
_LONGEST = 2000
_WORDS_IN_AN_ID = 8


class EntryLabel(NamedTuple):
    """`spelled` is the id or the date as it is written. `mark` is what sets it off, with any noun before it."""

    kind: LabelKind
    id: str
    id_spelling: str
    separator: str
    title: str


class DetectedEntry(NamedTuple):
    """An entry without its fields, which start at `body`. A field can be added at `header`."""

    label: EntryLabel
    form: EntryForm
    heading: Heading
    span: Span
    body_start: int
    header_end: int


def parse_entry_label(text: str) -> EntryLabel | None:
    """`text` is as a reader sees it, on one line."""
    if not re.search("[0-9]", text):
        return None
    has_year = re.search("[0-9]{4}", text)
    stamp = has_year and _NUMBERED["stamp"].match(text)
    date = has_year and not stamp and _DATE_FIRST.match(text)
    if date and (label := _dated(date["spelled"], date["title"])):
        return label
    if has_year and (month := _MONTH_FIRST.match(text)):
        return EntryLabel("date", make_dated_id(month["spelled"], month["title"]), month["spelled"], "", month["title"])
    for kind, pattern in _NUMBERED.items():
        if match := stamp or (kind != "stamp" and pattern.match(text)):
            mark = (match["mark"] or "") + ((match["noun"] or "").lower() if kind == "number" else "")
            if mark or kind != "number" or match["id"].startswith("0") or not match["title"]:
                return EntryLabel(kind, match["id"], match["spelled"], mark, match["title"].strip())
    date = _DATE_LAST.search(text) if has_year and len(text) < _LONGEST else None
    return _dated(date["spelled"], text[: date.start()].strip() + (date["state"] or "")) if date else None


def parse_misspelled_label(text: str) -> EntryLabel | None:
    """`e12. Title`, `D–012 — Title` or `D 012: Title`, which is an entry where that series has others."""
    match = _MISSPELLED.match(text)
    id = match and f"{match[1].upper()}{'-' * bool(match[2])}{match[3]}"
    label = parse_entry_label(id + text[match.end() :]) if match and id else None
    return label._replace(id_spelling=match[0]) if match and label and (label.separator or not label.title) else None


def _dated(spelled: str, title: str) -> EntryLabel | None:
    day = find_date(spelled)
    # A day that the calendar lacks is a slip, and no reason to lose the entry.
    iso = day.isoformat() if day else spelled[:10] if re.match("20[0-9]{2}-[0-9]{2}-[0-9]{2}", spelled) else None
    return EntryLabel("date", make_dated_id(iso, title), spelled, "", title.strip()) if iso else None


def make_dated_id(day: str, title: str) -> str:
    """Dates repeat, so the title's first words are part of it. A status that the title gains is not."""
    return "-".join(
        [day, *slugify_heading(_NO_PART_OF_A_NAME.sub("", title)).replace("-", " ").split()[:_WORDS_IN_AN_ID]]
    )


def is_id_label(label: EntryLabel | None) -> bool:
    return label is not None and label.kind == "id" and parse_id(label.id).is_numbered
