"""The ways in which a text names an entry: `E12`, `ADR #0012`, `decision 12`, `12`, a file's name, a date, a link."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from tallymark.model.document import Document, Link, Span, span_at
from tallymark.model.entries import Entry
from tallymark.model.ids import ADR, ID, key_of
from tallymark.parse.forms.filenames import name_in, stem_of
from tallymark.util.regexes import regex
from tallymark.util.values import DATE, date_in

DECORATION = r"[ \t*_`\"'“”‘’\[\]]*+"
# `D-023-era` and `D3.js` run on, where `E1-E3` is a range.
_RUNS_ON = rf"-(?!{ID}|[0-9])[^\W_]|\.[^\W_]"
_WHOLE_ID = regex(rf"(?i:(?P<id>{ID}))(?!{_RUNS_ON})")
_WITH_A_DASH = regex("([A-Z]{1,32})–[0-9]{1,64}(?![^\\W_])")
_NUMBER = rf"(?P<number>[0-9]{{1,5}}[a-z]?)(?![^\W_]|{_RUNS_ON})"
_WORDED = regex(rf"(?i:(?P<noun>adr|decision|entry)s?(?:\s?(?:#|no\. ?|number )?|[-–_]))\s?{_NUMBER}")
# `Replaces 3 services` names nothing.
_BARE = regex(
    rf"(?P<sign>#?)(?![0-9]{{4}}-[0-9]{{2}}-){_NUMBER}"
    r"(?P<alone>[ *_`\"'”\]]*+(?:\Z|[\n,;.:()/&·–—]|-[ 0-9]|(?:and|or|to|through|in part|partly|partially|only)\b))?"
)
_A_NAME = regex(r"(?:[\w.-]*+/)*+(?P<name>[\w%\u0300-\u036f-]+(?:\.[\w%-]+)*)")
_DATE = regex(rf"(?:the )?(?P<date>{DATE})(?![0-9]|-[^\W_])")
_BEFORE = regex(rf"{DECORATION}(?:\n{DECORATION})?")
_DIGIT = regex("[0-9]")
_WORD = regex(r"(?<![^\W_])(?<![-./#])[^\W_]")
_TITLE_WORDS = 4
_LONGEST_TITLE = 120
_EXTENSION = regex(r"(?i)\.(?:md|markdown|html)$")


class Named(NamedTuple):
    """It is not `sure` where it may be something else, such as an issue's `#12` or another project's ADR.

    `reads` is what a link's text names, where its target is another entry.
    """

    id: str
    offset: int
    end: int
    sure: bool = True
    reads: str | None = None


def _loosely(name: str) -> str:
    return unicodedata.normalize("NFC", _EXTENSION.sub("", unquote(name))).casefold()


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def _whole_names(entry: Entry) -> Iterator[str]:
    """Those that are more than an id: a file's name, a dated id, `ORG-ADR-012`."""
    spellings = [entry.spelled]
    if entry.form == "file":
        yield (stem := stem_of(entry.place.path))
        spellings += [name.spelled] if (name := name_in(stem)) else []
    if entry.key.dated:
        yield entry.id
    yield from (one for one in spellings if one.count("-") > 1 and one[0].isalpha())


def _first_word(prose: str, start: int, end: int) -> int:
    return match.end() if (match := _BEFORE.match(prose, start, end)) else start


class Names:
    """`home` is the series of the entry that speaks, which is what a bare number means."""

    def __init__(self, entries: Sequence[Entry], other_ids: Iterable[str] = ()) -> None:
        self.spellings = {key_of(id): id for id in (*other_ids, *(entry.id for entry in entries))}
        self.series = {key.series for key in self.spellings if key.numbered or key.dated}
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
            if entry.key.dated and (day := date_in(entry.id)):
                for key in {(day,), (day, *_words(entry.title)[:_TITLE_WORDS])}:
                    self._days[key].append(entry.id)

    def at(self, document: Document, start: int, end: int, home: str) -> Named | None:
        """The name that stands at `start`."""
        first = _first_word(document.prose, start, end)
        if link := next(document.links_in(Span(start, min(first + 1, end))), None):
            return self._linked(document, link, home)
        return self._written(document.prose, first, end, home, bare=True)

    def within(self, document: Document, start: int, end: int, home: str) -> Iterator[Named]:
        """The names of known series between two offsets. In a sentence, a bare number needs its zeros."""
        links = list(document.links_in(Span(start, end)))
        found = [named for link in links if (named := self._linked(document, link, home))]
        taken, done = [Span(named.offset, named.end) for named in found], start
        may_name = self._whole or _DIGIT.search(document.prose, start, end + 40)
        for word in _WORD.finditer(document.prose, start, end) if may_name else ():
            if (at := word.start()) >= done and not span_at(taken, at):
                block = span_at(document.blocks, at) or Span(at, end + 1)
                if named := self._written(document.prose, at, block.end, home, bare=False):
                    found.append(named)
                    done = named.end
        return (named for named in sorted(found, key=lambda one: one.offset) if key_of(named.id).series in self.series)

    def _numbered(self, series: str, number: str) -> str:
        id = number if series == ADR else f"{series}-{number}"
        return self.spellings.get(key_of(id), id)

    def _written(self, prose: str, at: int, end: int, home: str, bare: bool) -> Named | None:
        """`bare` is for a place where nothing but a name is expected."""
        if self._whole and (match := _A_NAME.match(prose, at, end)) and (id := self._whole_name(match, bare)):
            return Named(id, at, match.end())
        if self._days and (match := _DATE.match(prose, at, end)):
            return self._dated(prose, match, bare)
        if (match := _WORDED.match(prose, at, end)) and (series := self._meant_by(match["noun"].upper(), home)):
            return Named(self._numbered(series, match["number"]), at, match.end())
        if (match := _WITH_A_DASH.match(prose, at, end)) and match[1] in self.series:
            return Named(match[0].replace("–", "-"), at, match.end())
        if match := _WHOLE_ID.match(prose, at, end):
            id = re.sub("^[a-z]+", lambda letters: letters[0].upper(), match["id"])
            is_id = key_of(id).numbered and (id == match["id"] or (bare and key_of(id) in self.spellings))
            return Named(id, at, match.end()) if is_id else None
        return self._bare(match, home, bare) if (match := _BARE.match(prose, at, end)) else None

    def _whole_name(self, match: re.Match[str], bare: bool) -> str | None:
        """A file's name that no file has still says which entry was meant."""
        if "-" not in match["name"] and not _EXTENSION.search(match["name"]):
            return None
        if id := self._whole.get(_loosely(match["name"])):
            return id
        name = name_in(_EXTENSION.sub("", match["name"])) if self._paths else None
        if name and name.rest[:1].isalpha() and (name.id.startswith("0") or (bare and key_of(name.id).dated)):
            return self.spellings.get(key_of(name.id), name.id)
        return None

    def _meant_by(self, noun: str, home: str) -> str | None:
        """The series of `ADR 12`, `decision 12` or `entry 12`. None where it is an id like any other."""
        if noun == ADR:
            return ADR if ADR in self.series else None
        if noun in self.series:
            return None
        return ADR if noun == "DECISION" and ADR in self.series else home

    def _bare(self, match: re.Match[str], home: str, bare: bool) -> Named | None:
        number = match["number"]
        if not re.match("0[0-9]{2}", number) and not (bare and match["alone"] is not None):
            return None
        id = self._numbered(home, number)
        if key_of(id) in self.spellings or number.startswith("0") or (home == ADR and len(number) < len("2026")):
            return Named(id, match.start(), match.end("number"), not match["sign"] and home in self.series)
        return None

    def _dated(self, prose: str, match: re.Match[str], bare: bool) -> Named | None:
        """Of several entries with one date, the one whose title follows."""
        day = date_in(match["date"])
        words = _words(prose[match.end() : min(match.endpos, match.end() + _LONGEST_TITLE)])
        titles = (words[at : at + size] for size in range(_TITLE_WORDS, 0, -1) for at in range(_TITLE_WORDS))
        titled = next((ids for title in titles if title and (ids := self._days.get((day, *title)))), [])
        ids = titled or self._days.get((day,), [])
        return Named(ids[0], match.start("date"), match.end(), bool(titled) or bare) if len(ids) == 1 else None

    def _linked(self, document: Document, link: Link, home: str) -> Named | None:
        """A link to an entry's file names that entry, whatever its text says."""
        (start, end), (address, _, anchor) = link.span, unquote(link.target).partition("#")
        is_far = "://" in address
        path = posixpath.normpath(posixpath.join(posixpath.dirname(document.path), address)).lstrip("/")
        path = path if address else document.path
        first = _first_word(document.prose, start, end)
        offset, written = first if first < end else start, self._written(document.prose, first, end, home, bare=True)
        if address and (id := self._paths.get(path) or self._whole.get(_loosely(stem_of(address.rstrip("/"))))):
            reads = written.id if written and written.sure else id
            numbers = key_of(reads).number, key_of(id).number
            return Named(id, offset, end, reads=reads if min(numbers) >= 0 and numbers[0] != numbers[1] else None)
        if written:
            is_foreign = self._paths and address and (is_far or posixpath.dirname(path) not in self._folders)
            return written._replace(sure=False, end=end) if is_foreign else written
        if id := self._anchors.get((path, anchor.lower().replace("-", ""))):
            return Named(id, offset, end)
        name = name_in(stem_of(path)) if address and not is_far and posixpath.dirname(path) in self._folders else None
        return name and Named(self.spellings.get(key_of(name.id), name.id), offset, end)
