"""Renumbering entries whose ids are bare numbers or are in file names: `0003-title.md`, `ADR 3`, `decision 3`."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from urllib.parse import quote, unquote

from tallymark.model.document import Document, Span, span_at
from tallymark.model.ids import ADR, Key, key_of
from tallymark.model.record import Entry, Record
from tallymark.reading.forms.filenames import is_index, name_in, stem_of
from tallymark.reading.names import WORDED
from tallymark.writing.habits import renumbered

# Where a number stands in a line, and what it becomes.
Swap = tuple[int, int, str]

_WORDED = re.compile(rf"(?<![\w-]){WORDED}|(?<![\w./#-])(?P<padded>0[0-9]{{2,4}})(?![\w/-]|\.[0-9])")
_NUMBER = re.compile(r"(?<![0-9])[0-9]+(?![0-9])")
_ITS_OWN_NUMBER = ("id", "number", "adr", "title", "nav order", "sidebar position", "weight", "order")


class Renames:
    """`paths` has each file or folder of the moving side that gets another name."""

    def __init__(self, moving: Record, ids: Mapping[Key, str]) -> None:
        self._numbers = {key: key_of(id).number for key, id in ids.items()}
        self._stems: dict[str, str] = {}
        self._swaps: defaultdict[tuple[str, str], set[Swap]] = defaultdict(set)
        self.paths: dict[str, str] = {}
        self.headings: dict[str, str] = {}
        for entry in moving.entries:
            if entry.key in ids and (entry.form == "file" or entry.key.series == ADR):
                self._take(moving.documents[entry.place.path], entry)
        for end in moving.relation_ends:
            if (key := key_of(end.other)) in ids and end.standing == "stated":
                at = moving.offset(end.place)
                if number := _NUMBER.match(moving.documents[end.place.path].prose, at):
                    self._note(moving.documents[end.place.path], Span(*number.span()), key)
        self.documents = {path for path, _ in self._swaps}
        stems = "|".join(map(re.escape, sorted(self._stems, key=len, reverse=True))) or "(?!)"
        self._stem = re.compile(rf"(?<![\w-])(?:{stems})(?![\w-])")
        numbers = "|".join(str(key.number) for key in ids if key.series == ADR)
        worded = [rf"(?:adr|decision)[ #-]*0*(?:{numbers})|0+(?:{numbers})"] if numbers else []
        self.pattern = "|".join([stems, *worded])

    def before(self, path: str) -> str:
        """The name that the moving side has for a file."""
        return next(
            (old + path[len(new) :] for old, new in self.paths.items() if f"{path}/".startswith(f"{new}/")), path
        )

    def _take(self, document: Document, entry: Entry) -> None:
        spans = [Span(*entry.heading[:2])] if entry.spelled else []
        spans += (field.spans[0] for field in entry.fields if field.form == "yaml" and field.name in _ITS_OWN_NUMBER)
        for span in spans:
            self._note(document, span, entry.key)
        new = renumbered(entry.spelled, self._numbers[entry.key])
        self.headings[entry.heading.text] = entry.heading.text.replace(entry.spelled, new, 1)
        if entry.form == "file" and (name := name_in(stem := stem_of(path := entry.place.path))):
            new = renumbered(name.spelled, self._numbers[entry.key]) + stem[len(name.spelled) :]
            self._stems |= {stem: new, quote(stem): quote(new)}
            home, base = posixpath.split(path := posixpath.dirname(path) if is_index(path) else path)
            self.paths[path] = posixpath.join(home, base.replace(stem, new, 1))

    def _note(self, document: Document, span: Span, key: Key) -> None:
        """The first number there, if it is the entry's."""
        source, number = document.source, _NUMBER.search(document.source.text, *span)
        if number and int(number[0][:20]) == key.number:
            start = source.line_start(number.start())
            swap = number.start() - start, number.end() - start, renumbered(number[0], self._numbers[key])
            self._swaps[document.path, source.text[start : source.line_end(start)]].add(swap)

    def in_line(self, document: Document, start: int, line: str) -> Iterator[Swap]:
        """With offsets in the file."""
        end = start + len(line)
        yield from (
            (start + first, start + last, new) for first, last, new in self._swaps.get((document.path, line), ())
        )
        yield from (
            (*match.span(), self._stems[match[0]]) for match in self._stem.finditer(document.source.text, start, end)
        )
        for link in document.links_in(Span(start, end)):
            number = _NUMBER.search(document.prose, *link.span)
            name = name_in(stem := stem_of(unquote(link.target).partition("#")[0]))
            if number and name and stem in self._stems and int(number[0][:20]) == key_of(name.id).number:
                new = name_in(self._stems[stem])
                yield *number.span(), renumbered(number[0], key_of(new.id).number if new else 0)
        for match in _WORDED.finditer(document.prose, start, end):
            group = "padded" if match["padded"] else "number"
            is_ours = not span_at(document.link_spans, match.start()) or not self._stems
            if (key := key_of(match[group])) in self._numbers and is_ours and not span_at(document.code, match.start()):
                yield *match.span(group), renumbered(match[group], self._numbers[key])
