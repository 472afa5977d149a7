"""Recognize references to entries: `E12`, `ADR #0012`, `decision 12`, `12`, a file's name, a date or a link."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from typing import NamedTuple
from urllib.parse import unquote

from tallymark.model.document import Document, Link, Span, find_span_at
from tallymark.model.entries import Entry
from tallymark.model.ids import ADR_SERIES, ID_PATTERN, SLUG_SERIES, IdKey, make_slug_id, parse_id
from tallymark.model.series_aliases import find_series_aliases
from tallymark.parse.entry_parts import EntryParts, strip_part_letter
from tallymark.parse.entry_slugs import SlugIndex
from tallymark.parse.forms.filenames import get_entry_stem, parse_entry_filename
from tallymark.syntax.link_targets import resolve_target, split_target
from tallymark.syntax.wiki_links import WIKI_LINK, get_stem
from tallymark.util.regexes import lazy_regex
from tallymark.util.values import DATE_PATTERN, find_date

# The spaces, emphasis, quotes and brackets that may surround an id: ` **[`.
ID_DECORATION_PATTERN = r"[ \t*_`\"'“”‘’\[\]]*+"
# The same, with at most one line break: `**\n  [`.
_LEADING_DECORATION = lazy_regex(rf"{ID_DECORATION_PATTERN}(?:\n{ID_DECORATION_PATTERN})?")
# The text that makes an id part of a longer word, as in `D-023-era` and `D3.js`. `E1-E3` is a range, and not a word.
_WORD_CONTINUATION_PATTERN = rf"-(?!{ID_PATTERN}|[0-9])[^\W_]|\.[^\W_]"
# `E12`, `adr-12`
_ID_IN_ANY_CASE = lazy_regex(rf"(?i:(?P<id>{ID_PATTERN}))(?!{_WORD_CONTINUATION_PATTERN})")
# `D–012`
_ID_WITH_EN_DASH = lazy_regex(r"(?P<series>[A-Z]{1,32})–[0-9]{1,64}(?![^\W_])")
# `12`, `12b`
_NUMBER_PATTERN = rf"(?P<number>[0-9]{{1,5}}[a-z]?)(?![^\W_]|{_WORD_CONTINUATION_PATTERN})"
# `ADR #12`, `decision 12`, `entry no. 12`
_NOUN_AND_NUMBER = lazy_regex(
    rf"(?i:(?P<noun>adr|decision|entry)s?(?:\s?(?:#|no\. ?|number )?|[-–_]))\s?{_NUMBER_PATTERN}"
)
# `KEP-12`, `KEP 0012`
_SERIES_AND_NUMBER = lazy_regex(rf"(?P<series>[A-Z]{{1,32}})(?:s? #?|[-–]?){_NUMBER_PATTERN}")
# `12,`, `#12 and`. The group `alone` is unset if another word follows, because "Replaces 3 services" names no entry.
_BARE_NUMBER = lazy_regex(
    rf"(?P<sign>#?)(?![0-9]{{4}}-[0-9]{{2}}-){_NUMBER_PATTERN}"
    r"(?P<alone>[ *_`\"'”\]]*+(?:\Z|[\n,;.:()/&·–—]|-[ 0-9]|(?:and|or|to|through|in part|partly|partially|only)\b))?"
)
# The start of `012` or `0012`.
_ZERO_PADDING = lazy_regex("0[0-9]{2}")
# `./0001-use-queues.md`, `2026-03-01-use-queues`
_PATH_OR_NAME = lazy_regex(r"(?:[\w.-]*+/)*+(?P<name>[\w%\u0300-\u036f-]+(?:\.[\w%-]+)*)")
# `the 2026-03-01`
_DATE = lazy_regex(rf"(?:the )?(?P<date>{DATE_PATTERN})(?![0-9]|-[^\W_])")
# The first character of a word that is not joined to an earlier one: the `a` and the `c` of `a-b c`.
_WORD_START = lazy_regex(r"(?<![^\W_])(?<![-./#])[^\W_]")
# `.md`, `.HTML`
_PAGE_EXTENSION = lazy_regex(r"(?i)\.(?:md|markdown|html)$")
_DIGIT = lazy_regex("[0-9]")
# Entries of one day are told apart by this many words at the start of their titles.
_TITLE_WORD_COUNT = 4
_MAX_TITLE_LENGTH = 120


class EntryReference(NamedTuple):
    """A piece of text that names an entry."""

    id: str
    start: int
    end: int
    is_certain: bool = True  # False if it may be something else, such as an issue's `#12` or another project's ADR.
    is_part: bool = False  # Whether it names only a part of the entry, as `E2-A` does.
    path: str | None = None  # The entry's file, if the text gives it.
    is_doubtful: bool = False  # Whether the words beside it suggest that a relation's verb has another object.


class EntryReferenceResolver:
    """Finds references in text, and resolves them to the ids of a record.

    Each `default_series` is the series that a bare number belongs to, normally that of the entry that has the text.
    `needs_id` is true at a position where only a reference can be meant, which allows looser spellings.
    """

    def __init__(self, entries: Sequence[Entry], documents: Mapping[str, Document], other_ids: Iterable[str]) -> None:
        self.entries = entries
        self.entry_by_key = {entry.key: entry for entry in reversed(entries)}
        self._documents = documents
        self.parts = EntryParts(entries, documents)
        self.slugs = SlugIndex(entries)
        self.series_aliases = find_series_aliases(entries)
        self.id_by_key = {parse_id(id): id for id in (*other_ids, *(entry.id for entry in entries))}
        self.known_series = {key.series for key in self.id_by_key if key.is_numbered or key.is_dated or key.is_slug}
        self.entry_series = {entry.key.series for entry in entries}
        self._entry_by_path = {entry.place.path: entry for entry in entries if entry.form == "file"}
        self.entry_folders = {posixpath.dirname(path) for path in self._entry_by_path}
        self._entry_by_long_name: dict[str, Entry] = {}
        self._entry_by_anchor: dict[tuple[str, str], Entry] = {}
        # A dated entry is listed under its day with no words, and under its day with the first words of its title.
        self._ids_by_day_and_words: defaultdict[tuple[date, tuple[str, ...]], list[str]] = defaultdict(list)
        for entry in entries:
            for name in _list_long_names(entry):
                self._entry_by_long_name[_normalize_long_name(name)] = entry
            if entry.heading.anchor:
                self._entry_by_anchor[entry.place.path, entry.heading.anchor.replace("-", "")] = entry
            if entry.key.is_dated and (day := find_date(entry.id)):
                self._ids_by_day_and_words[day, ()].append(entry.id)
                if title_words := _split_words(entry.title)[:_TITLE_WORD_COUNT]:
                    self._ids_by_day_and_words[day, title_words].append(entry.id)

    def find_reference_at(self, document: Document, start: int, end: int, default_series: str) -> EntryReference | None:
        """Return the reference that begins at `start`, after any spaces, emphasis or quotes."""
        word_start = _skip_decoration(document.prose, start, end)
        if link := next(document.find_links_in(Span(start, min(word_start + 1, end))), None):
            return self._resolve_link(document, link, default_series)
        return self.resolve_text(document.prose, word_start, end, default_series, needs_id=True)

    def find_references_between(
        self, document: Document, start: int, end: int, default_series: str
    ) -> Iterator[EntryReference]:
        """Return the references to known series between two offsets. A bare number counts only with leading zeros."""
        links = document.find_links_in(Span(start, end))
        references = [reference for link in links if (reference := self._resolve_link(document, link, default_series))]
        # Only a long name can lack a digit. The digits of a reference that starts in the range may be past its end.
        if self._entry_by_long_name or not self.slugs.is_empty or _DIGIT.search(document.prose, start, end + 40):
            link_spans = [Span(reference.start, reference.end) for reference in references]
            references += self._find_text_references(document, Span(start, end), link_spans, default_series)
        references.sort(key=lambda reference: reference.start)
        return (reference for reference in references if parse_id(reference.id).series in self.known_series)

    def _find_text_references(
        self, document: Document, span: Span, skipped_spans: Sequence[Span], default_series: str
    ) -> Iterator[EntryReference]:
        previous_end = span.start
        for word in _WORD_START.finditer(document.prose, span.start, span.end):
            start = word.start()
            if start < previous_end or find_span_at(skipped_spans, start):
                continue
            block = find_span_at(document.blocks, start)
            end = block.end if block else span.end + 1
            if reference := self.resolve_text(document.prose, start, end, default_series, needs_id=False):
                yield reference
                previous_end = reference.end

    def has_word(self, key: IdKey, word: str) -> bool:
        """Tell whether the entry with this key has a word in its text or its path, in any letter case."""
        entry = self.entry_by_key.get(key)
        if not entry:
            return False
        text = self._documents[entry.place.path].prose[entry.span.start : entry.span.end]
        return word.casefold() in f"{entry.place.path} {text}".casefold()

    def _get_defined_id(self, id: str) -> str:
        """Return an id as the record spells it, or unchanged if the record does not have it."""
        return self.id_by_key.get(parse_id(id), id)

    def _make_id(self, series: str, number: str) -> str:
        return self._get_defined_id(number if series == ADR_SERIES else f"{series}-{number}")

    def resolve_text(
        self, prose: str, start: int, end: int, default_series: str, needs_id: bool
    ) -> EntryReference | None:
        """Return the reference whose first character is at `start`, trying each spelling in turn."""
        if wiki_link := _match_wiki_link_around(prose, start):
            return self._resolve_wiki_link(wiki_link, start, default_series)
        reference = self._resolve_spelling(prose, start, end, default_series, needs_id)
        if not needs_id or self.slugs.is_empty or (reference and parse_id(reference.id) in self.id_by_key):
            return reference
        if name := self.slugs.match_name(prose, start, end, allows_missing=default_series == SLUG_SERIES):
            return EntryReference(name[0], start, end=name[1])
        return reference

    def _resolve_wiki_link(self, link: re.Match[str], start: int, default_series: str) -> EntryReference | None:
        """Resolve `[[name]]`. Among entries that are known by slugs, a name that none has is a missing entry."""
        name = get_stem(link["name"])
        if id := self.slugs.find_id(link["name"]):
            return EntryReference(id, start, link.end())
        if reference := self._resolve_spelling(name, 0, len(name), default_series, needs_id=True):
            return reference._replace(start=start, end=link.end())
        return EntryReference(make_slug_id(name), start, link.end()) if default_series == SLUG_SERIES else None

    def _resolve_spelling(
        self, prose: str, start: int, end: int, default_series: str, needs_id: bool
    ) -> EntryReference | None:
        if self._entry_by_long_name and (match := _PATH_OR_NAME.match(prose, start, end)):
            reference = self._resolve_long_name(match, needs_id)
            if reference:
                return reference
        if self._ids_by_day_and_words and (match := _DATE.match(prose, start, end)):
            return self._resolve_date(prose, match, needs_id)
        if match := _NOUN_AND_NUMBER.match(prose, start, end):
            series = self._resolve_noun(match["noun"].upper(), default_series)
            if series:
                return self._make_reference(self._make_id(series, match["number"]), start, match.end())
        if (match := _SERIES_AND_NUMBER.match(prose, start, end)) and match["series"] in self.series_aliases:
            id = self._make_id(self.series_aliases[match["series"]], match["number"])
            return EntryReference(id, start, match.end())
        if (match := _ID_WITH_EN_DASH.match(prose, start, end)) and match["series"] in self.known_series:
            return EntryReference(match[0].replace("–", "-"), start, match.end())
        if match := _ID_IN_ANY_CASE.match(prose, start, end):
            return self._resolve_id(match, needs_id)
        if match := _BARE_NUMBER.match(prose, start, end):
            return self._resolve_bare_number(match, default_series, needs_id)
        return None

    def _resolve_long_name(self, match: re.Match[str], needs_id: bool) -> EntryReference | None:
        """Resolve a file's name or a dated id. The name of a missing file still shows which id is meant."""
        name = match["name"]
        if "-" not in name and not _PAGE_EXTENSION.search(name):
            return None
        if entry := self._entry_by_long_name.get(_normalize_long_name(name)):
            return EntryReference(entry.id, match.start(), match.end(), path=entry.place.path)
        if not self._entry_by_path:
            return None
        filename = parse_entry_filename(_PAGE_EXTENSION.sub("", name))
        if not filename or not filename.title_slug[:1].isalpha():
            return None
        if filename.id.startswith("0") or (needs_id and parse_id(filename.id).is_dated):
            return EntryReference(self._get_defined_id(filename.id), match.start(), match.end())
        return None

    def _resolve_noun(self, noun: str, default_series: str) -> str | None:
        """Return the series of `ADR 12`, `decision 12` or `entry 12`, or None if it is to be read as a normal id."""
        if noun == ADR_SERIES:
            return ADR_SERIES if ADR_SERIES in self.known_series else None
        if noun in self.known_series or default_series == SLUG_SERIES:
            return None
        if noun == "DECISION" and ADR_SERIES in self.known_series:
            return ADR_SERIES
        return default_series

    def _resolve_id(self, match: re.Match[str], needs_id: bool) -> EntryReference | None:
        """Resolve an id such as `E12`. In lower case, it counts only where an id is needed and only if it exists."""
        id = re.sub("^[a-z]+", lambda letters: letters[0].upper(), match["id"])
        key = parse_id(id)
        if not key.is_numbered or not (id == match["id"] or (needs_id and key in self.id_by_key)):
            return None
        return self._make_reference(id, match.start(), match.end())

    def _make_reference(self, id: str, start: int, end: int) -> EntryReference:
        """Return the reference for an id. One such as `E2-A` may be a reference to a part of E2."""
        key = parse_id(id)
        if key not in self.id_by_key and self.parts.is_part(id, key):
            return EntryReference(strip_part_letter(id), start, end, is_part=True)
        return EntryReference(id, start, end)

    def _resolve_bare_number(self, match: re.Match[str], default_series: str, needs_id: bool) -> EntryReference | None:
        if default_series == SLUG_SERIES:
            return None
        number = match["number"]
        is_alone = match["alone"] is not None
        if not _ZERO_PADDING.match(number) and not (needs_id and is_alone):
            return None
        id = self._make_id(default_series, number)
        is_short_adr_number = default_series == ADR_SERIES and len(number) < len("2026")  # Too short to be a year.
        if parse_id(id) not in self.id_by_key and not number.startswith("0") and not is_short_adr_number:
            return None
        is_certain = not match["sign"] and default_series in self.known_series
        return EntryReference(id, match.start(), match.end("number"), is_certain=is_certain)

    def _resolve_date(self, prose: str, match: re.Match[str], needs_id: bool) -> EntryReference | None:
        """Resolve a date to the only entry of that day, or to the one whose title follows the date."""
        day = find_date(match["date"])
        if not day:
            return None
        following_text = prose[match.end() : min(match.endpos, match.end() + _MAX_TITLE_LENGTH)]
        ids_by_title = self._find_ids_by_title(day, _split_words(following_text))
        ids = ids_by_title or self._ids_by_day_and_words.get((day, ()), [])
        if len(ids) != 1:
            return None
        return EntryReference(ids[0], match.start("date"), match.end(), is_certain=bool(ids_by_title) or needs_id)

    def _find_ids_by_title(self, day: date, words: tuple[str, ...]) -> list[str]:
        """Return the ids of a day's entries whose title begins near the start of the words. Longer matches win."""
        for length in range(_TITLE_WORD_COUNT, 0, -1):
            for skipped in range(_TITLE_WORD_COUNT):
                title_words = words[skipped : skipped + length]
                if title_words and (ids := self._ids_by_day_and_words.get((day, title_words))):
                    return ids
        return []

    def _resolve_link(self, document: Document, link: Link, default_series: str) -> EntryReference | None:
        """Resolve a link. If it leads to an entry's file, it names that entry, whatever its text says."""
        address, _ = split_target(link.target)
        path, _ = resolve_target(document.path, link.target)
        end = link.span.end
        word_start = _skip_decoration(document.prose, link.span.start, end)
        start = word_start if word_start < end else link.span.start
        entry = self.find_linked_entry(document, link)
        if entry and (entry.form == "file" or not entry.key.is_numbered):
            return EntryReference(entry.id, start, end, path=entry.place.path)
        is_in_entry_folder = "://" not in address and posixpath.dirname(path) in self.entry_folders
        if address.endswith(".md") and is_in_entry_folder and default_series == SLUG_SERIES:
            return EntryReference(make_slug_id(get_stem(path)), start, end)
        if text_reference := self.resolve_text(document.prose, word_start, end, default_series, needs_id=True):
            # If entries are files, a link to a file elsewhere may be to an entry of another project.
            if self._entry_by_path and address and not is_in_entry_folder:
                return text_reference._replace(is_certain=False, end=end)
            return text_reference
        if entry:
            return EntryReference(entry.id, start, end)
        if address and is_in_entry_folder and (filename := parse_entry_filename(get_entry_stem(path))):
            return EntryReference(self._get_defined_id(filename.id), start, end)
        return None

    def find_linked_entry(self, document: Document, link: Link) -> Entry | None:
        """Return the entry to whose file or heading a link leads. A file's name is enough, in whatever folder."""
        address, _ = split_target(link.target)
        path, anchor = resolve_target(document.path, link.target)
        if address:
            stem = _normalize_long_name(get_entry_stem(address.rstrip("/")))
            if entry := self._entry_by_path.get(path) or self._entry_by_long_name.get(stem):
                return entry
        return self._entry_by_anchor.get((path, anchor.lower().replace("-", "")))


def _match_wiki_link_around(prose: str, name_start: int) -> re.Match[str] | None:
    """Match the `[[name]]` or `[[#name]]` whose name starts at an offset, or at whose `#` the offset is."""
    opening = prose.rfind("[[", max(0, name_start - len("[[#")), name_start)
    return WIKI_LINK.match(prose, opening) if opening >= 0 else None


def _list_long_names(entry: Entry) -> Iterator[str]:
    """Yield an entry's names that are more than a series and a number: its file's name, a dated id, `ORG-ADR-012`."""
    spellings = [entry.written_id]
    if entry.form == "file":
        stem = get_entry_stem(entry.place.path)
        yield stem
        if filename := parse_entry_filename(stem):
            spellings.append(filename.id_spelling)
    if entry.key.is_dated:
        yield entry.id
    yield from (spelling for spelling in spellings if spelling.count("-") > 1 and spelling[0].isalpha())


def _normalize_long_name(name: str) -> str:
    return unicodedata.normalize("NFC", _PAGE_EXTENSION.sub("", unquote(name))).casefold()


def _split_words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", text.casefold()))


def _skip_decoration(prose: str, start: int, end: int) -> int:
    decoration = _LEADING_DECORATION.match(prose, start, end)
    return decoration.end() if decoration else start
