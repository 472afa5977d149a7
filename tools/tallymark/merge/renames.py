"""Renumbering entries whose ids are bare numbers or are in file names: `0003-title.md`, `ADR 3`, `decision 3`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from urllib.parse import quote, unquote

from tallymark.edit.conventions import renumbered
from tallymark.model.document import Document, Span, span_at
from tallymark.model.entries import Entry
from tallymark.model.ids import ADR, Key, key_of
from tallymark.model.record import Record
from tallymark.parse.forms.filenames import name_in, stem_of
from tallymark.util.regexes import regex

# Where a number stands in a line, and what it becomes.
Swap = tuple[int, int, str]

# `ADR 4`, `decisions 4 and 5`, `0004/0005`. In `ADR 4 and 5 others`, only the first is an id.
_LISTED = regex(
    r"(?:(?<![\w-])(?i:adr|decision)s?[ #-]{0,2}|(?<![\w./#-])(?=0[0-9]{2}))[0-9]{1,5}"
    r"(?:(?:, (?![0-9]+ (?!and |or )[a-z])|/|[-–]|,? (?:and|or|to|&) )"
    r"[0-9]{1,5}(?! (?:other|more)|[%\w]))*(?!\w|[-/.]\w)"
)
_NUMBER = regex(r"(?<![0-9])[0-9]+(?![0-9])")
_ITS_OWN_NUMBER = ("id", "number", "adr", "title", "nav order", "sidebar position", "weight", "order")


class Renames:
    def __init__(self, moving: Record, ids: Mapping[Key, str]) -> None:
        self._numbers = {key: key_of(id).number for key, id in ids.items()}
        self._stems: dict[str, str] = {}
        self._swaps: defaultdict[tuple[str, str], set[Swap]] = defaultdict(set)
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
        self._before = {self.after(path): path for path in moving.documents if self._stems}
        numbers = "|".join(str(key.number) for key in ids if key.series == ADR)
        worded = (
            [rf"(?:adr|decision)s?[ #-]*(?:[0-9]+(?:\W{{1,2}}| and | or | to )){{0,9}}0*(?:{numbers})|0+(?:{numbers})"]
            if numbers
            else []
        )
        self.pattern = "|".join([stems, *worded])

    def after(self, path: str) -> str:
        """A file's new name. An entry's translations and images have its name in theirs, and go with it."""
        return self._stem.sub(lambda match: self._stems[match[0]], path)

    def before(self, path: str) -> str:
        return self._before.get(path, path)

    def _take(self, document: Document, entry: Entry) -> None:
        spans = [Span(*entry.heading[:2])] if entry.spelled else []
        spans += (field.spans[0] for field in entry.fields if field.form == "yaml" and field.name in _ITS_OWN_NUMBER)
        for span in spans:
            self._note(document, span, entry.key)
        new = renumbered(entry.spelled, self._numbers[entry.key])
        self.headings[entry.heading.text] = entry.heading.text.replace(entry.spelled, new, 1)
        if entry.form == "file" and (name := name_in(stem := stem_of(entry.place.path))):
            new = renumbered(name.spelled, self._numbers[entry.key]) + stem[len(name.spelled) :]
            self._stems |= {stem: new, quote(stem): quote(new)}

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
        for match in _LISTED.finditer(document.prose, start, end):
            if not span_at(document.code, match.start()) and not (
                self._stems and span_at(document.link_spans, match.start())
            ):
                numbers = (
                    one for one in _NUMBER.finditer(document.prose, *match.span()) if key_of(one[0]) in self._numbers
                )
                yield from ((*one.span(), renumbered(one[0], self._numbers[key_of(one[0])])) for one in numbers)
