"""The ways in which a text names an entry: `E12`, `ADR #0012`, `decision 12`, `12`, a file's name, a date, a link."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from tallymark.model.document import Document, Link, Span, find_span_at
from tallymark.model.entries import Entry
from tallymark.model.ids import ADR_SERIES, ID_PATTERN, parse_id
from tallymark.parse.forms.filenames import get_entry_stem, parse_entry_filename
from tallymark.util.regexes import lazy_regex
from tallymark.util.values import DATE_PATTERN, find_date

ID_DECORATION = r"[ \t*_`\"'“”‘’\[\]]*+"
# `D-023-era` and `D3.js` run on, where `E1-E3` is a range.
_RUNS_ON = rf"-(?!{ID_PATTERN}|[0-9])[^\W_]|\.[^\W_]"
_WHOLE_ID = lazy_regex(rf"(?i:(?P<id>{ID_PATTERN}))(?!{_RUNS_ON})")
_WITH_A_DASH = lazy_regex("([A-Z]{1,32})–[0-9]{1,64}(?![^\\W_])")
_NUMBER = rf"(?P<number>[0-9]{{1,5}}[a-z]?)(?![^\W_]|{_RUNS_ON})"
_WORDED = lazy_regex(rf"(?i:(?P<noun>adr|decision|entry)s?(?:\s?(?:#|no\. ?|number )?|[-–_]))\s?{_NUMBER}")
# `Replaces 3 services` names nothing.
_BARE = lazy_regex(
    rf"(?P<sign>#?)(?![0-9]{{4}}-[0-9]{{2}}-){_NUMBER}"
    r"(?P<alone>[ *_`\"'”\]]*+(?:\Z|[\n,;.:()/&·–—]|-[ 0-9]|(?:and|or|to|through|in part|partly|partially|only)\b))?"
)
_A_NAME = lazy_regex(r"(?:[\w.-]*+/)*+(?P<name>[\w%\u0300-\u036f-]+(?:\.[\w%-]+)*)")
_DATE = lazy_regex(rf"(?:the )?(?P<date>{DATE_PATTERN})(?![0-9]|-[^\W_])")
_BEFORE = lazy_regex(rf"{ID_DECORATION}(?:\n{ID_DECORATION})?")
_DIGIT = lazy_regex("[0-9]")
_WORD = lazy_regex(r"(?<![^\W_])(?<![-./#])[^\W_]")
_TITLE_WORDS = 4
_LONGEST_TITLE = 120
_EXTENSION = lazy_regex(r"(?i)\.(?:md|markdown|html)$")


class EntryReference(NamedTuple):
    """It is not `sure` where it may be something else, such as an issue's `#12` or another project's ADR.

    `reads` is what a link's text names, where its target is another entry.
    """

    id: str
    start: int
    end: int
    is_certain: bool = True
    link_text_id: str | None = None


def _loosely(name: str) -> str:
    return unicodedata.normalize("NFC", _EXTENSION.sub("", unquote(name))).casefold()


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def _whole_names(entry: Entry) -> Iterator[str]:
    """Those that are more than an id: a file's name, a dated id, `ORG-ADR-012`."""
    spellings = [entry.written_id]
    if entry.form == "file":
        yield (stem := get_entry_stem(entry.place.path))
        spellings += [name.id_spelling] if (name := parse_entry_filename(stem)) else []
    if entry.key.is_dated:
        yield entry.id
    yield from (one for one in spellings if one.count("-") > 1 and one[0].isalpha())


def _first_word(prose: str, start: int, end: int) -> int:
    return match.end() if (match := _BEFORE.match(prose, start, end)) else start


class EntryReferenceResolver:
    """`home` is the series of the entry that speaks, which is what a bare number means."""

    def __init__(self, entries: Sequence[Entry], other_ids: Iterable[str] = ()) -> None:
        self.id_by_key = {parse_id(id): id for id in (*other_ids, *(entry.id for entry in entries))}
        self.known_series = {key.series for key in self.id_by_key if key.is_numbered or key.is_dated}
        files = [entry for entry in entries if entry.form == "file"]
        self._folders = {posixpath.dirname(entry.place.path) for entry in files}
        self._paths = {entry.place.path: entry.id for entry in files}
        self._whole = {_loosely(name): entry.id for entry in entries for name in _whole_names(entry)}
        self._anchors = {
            (entry.place.path, entry.heading.anchor.replace("-", "")): entry.id
            for entry in entries
            if entry.heading.anchor
        }
        # By their day, and by that with the first words of their titles.
        self._days: defaultdict[tuple[object, ...], list[str]] = defaultdict(list)
        for entry in entries:
            if entry.key.is_dated and (day := find_date(entry.id)):
                for key in {(day,), (day, *_words(entry.title)[:_TITLE_WORDS])}:
                    self._days[key].append(entry.id)

    def find_reference_at(self, document: Document, start: int, end: int, home: str) -> EntryReference | None:
        """The name that stands at `start`."""
        first = _first_word(document.prose, start, end)
        if link := next(document.find_links_in(Span(start, min(first + 1, end))), None):
            return self._linked(document, link, home)
        return self._written(document.prose, first, end, home, bare=True)

    def find_references_between(self, document: Document, start: int, end: int, home: str) -> Iterator[EntryReference]:
        """The names of known series between two offsets. In a sentence, a bare number needs its zeros."""
        links = list(document.find_links_in(Span(start, end)))
        found = [named for link in links if (named := self._linked(document, link, home))]
        taken, done = [Span(named.start, named.end) for named in found], start
        may_name = self._whole or _DIGIT.search(document.prose, start, end + 40)
        for word in _WORD.finditer(document.prose, start, end) if may_name else ():
            if (at := word.start()) >= done and not find_span_at(taken, at):
                block = find_span_at(document.blocks, at) or Span(at, end + 1)
                if named := self._written(document.prose, at, block.end, home, bare=False):
                    found.append(named)
                    done = named.end
        return (
            named
            for named in sorted(found, key=lambda one: one.start)
            if parse_id(named.id).series in self.known_series
        )

    def _numbered(self, series: str, number: str) -> str:
        id = number if series == ADR_SERIES else f"{series}-{number}"
        return self.id_by_key.get(parse_id(id), id)

    def _written(self, prose: str, at: int, end: int, home: str, bare: bool) -> EntryReference | None:
        """`bare` is for a place where nothing but a name is expected."""
        if self._whole and (match := _A_NAME.match(prose, at, end)) and (id := self._whole_name(match, bare)):
            return EntryReference(id, at, match.end())
        if self._days and (match := _DATE.match(prose, at, end)):
            return self._dated(prose, match, bare)
        if (match := _WORDED.match(prose, at, end)) and (series := self._meant_by(match["noun"].upper(), home)):
            return EntryReference(self._numbered(series, match["number"]), at, match.end())
        if (match := _WITH_A_DASH.match(prose, at, end)) and match[1] in self.known_series:
            return EntryReference(match[0].replace("–", "-"), at, match.end())
        if match := _WHOLE_ID.match(prose, at, end):
            id = re.sub("^[a-z]+", lambda letters: letters[0].upper(), match["id"])
            is_id = parse_id(id).is_numbered and (id == match["id"] or (bare and parse_id(id) in self.id_by_key))
            return EntryReference(id, at, match.end()) if is_id else None
        return self._bare(match, home, bare) if (match := _BARE.match(prose, at, end)) else None

    def _whole_name(self, match: re.Match[str], bare: bool) -> str | None:
        """A file's name that no file has still says which entry was meant."""
        if "-" not in match["name"] and not _EXTENSION.search(match["name"]):
            return None
        if id := self._whole.get(_loosely(match["name"])):
            return id
        name = parse_entry_filename(_EXTENSION.sub("", match["name"])) if self._paths else None
        if (
            name
            and name.title_slug[:1].isalpha()
            and (name.id.startswith("0") or (bare and parse_id(name.id).is_dated))
        ):
            return self.id_by_key.get(parse_id(name.id), name.id)
        return None

    def _meant_by(self, noun: str, home: str) -> str | None:
        """The series of `ADR 12`, `decision 12` or `entry 12`. None where it is an id like any other."""
        if noun == ADR_SERIES:
            return ADR_SERIES if ADR_SERIES in self.known_series else None
        if noun in self.known_series:
            return None
        return ADR_SERIES if noun == "DECISION" and ADR_SERIES in self.known_series else home

    def _bare(self, match: re.Match[str], home: str, bare: bool) -> EntryReference | None:
        number = match["number"]
        if not re.match("0[0-9]{2}", number) and not (bare and match["alone"] is not None):
            return None
        id = self._numbered(home, number)
        if (
            parse_id(id) in self.id_by_key
            or number.startswith("0")
            or (home == ADR_SERIES and len(number) < len("2026"))
        ):
            return EntryReference(
                id, match.start(), match.end("number"), not match["sign"] and home in self.known_series
            )
        return None

    def _dated(self, prose: str, match: re.Match[str], bare: bool) -> EntryReference | None:
        """Of several entries with one date, the one whose title follows."""
        day = find_date(match["date"])
        words = _words(prose[match.end() : min(match.endpos, match.end() + _LONGEST_TITLE)])
        titles = (words[at : at + size] for size in range(_TITLE_WORDS, 0, -1) for at in range(_TITLE_WORDS))
        titled = next((ids for title in titles if title and (ids := self._days.get((day, *title)))), [])
        ids = titled or self._days.get((day,), [])
        return EntryReference(ids[0], match.start("date"), match.end(), bool(titled) or bare) if len(ids) == 1 else None

    def _linked(self, document: Document, link: Link, home: str) -> EntryReference | None:
        """A link to an entry's file names that entry, whatever its text says."""
        (start, end), (address, _, anchor) = link.span, unquote(link.target).partition("#")
        is_far = "://" in address
        path = posixpath.normpath(posixpath.join(posixpath.dirname(document.path), address)).lstrip("/")
        path = path if address else document.path
        first = _first_word(document.prose, start, end)
        offset, written = first if first < end else start, self._written(document.prose, first, end, home, bare=True)
        if address and (id := self._paths.get(path) or self._whole.get(_loosely(get_entry_stem(address.rstrip("/"))))):
            reads = written.id if written and written.is_certain else id
            numbers = parse_id(reads).number, parse_id(id).number
            return EntryReference(
                id, offset, end, link_text_id=reads if min(numbers) >= 0 and numbers[0] != numbers[1] else None
            )
        if written:
            is_foreign = self._paths and address and (is_far or posixpath.dirname(path) not in self._folders)
            return written._replace(is_certain=False, end=end) if is_foreign else written
        if id := self._anchors.get((path, anchor.lower().replace("-", ""))):
            return EntryReference(id, offset, end)
        name = (
            parse_entry_filename(get_entry_stem(path))
            if address and not is_far and posixpath.dirname(path) in self._folders
            else None
        )
        return name and EntryReference(self.id_by_key.get(parse_id(name.id), name.id), offset, end)
