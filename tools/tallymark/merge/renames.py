"""Renumbering entries whose ids are bare numbers or are in file names: `0003-title.md`, `ADR 3`, `decision 3`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from urllib.parse import quote, unquote

from tallymark.edit.conventions import replace_id_number
from tallymark.model.document import Document, Span, find_span_at
from tallymark.model.entries import Entry
from tallymark.model.ids import ADR_SERIES, IdKey, parse_id
from tallymark.model.record import Record
from tallymark.parse.forms.filenames import get_entry_stem, parse_entry_filename
from tallymark.util.regexes import lazy_regex

# Where a number stands in a line, and what it becomes.
TextReplacement = tuple[int, int, str]

# `ADR 4`, `decisions 4 and 5`, `0004/0005`. In `ADR 4 and 5 others`, only the first is an id.
_LISTED = lazy_regex(
    r"(?:(?<![\w-])(?i:adr|decision)s?[ #-]{0,2}|(?<![\w./#-])(?=0[0-9]{2}))[0-9]{1,5}"
    r"(?:(?:, (?![0-9]+ (?!and |or )[a-z])|/|[-–]|,? (?:and|or|to|&) )"
    r"[0-9]{1,5}(?! (?:other|more)|[%\w]))*(?!\w|[-/.]\w)"
)
_NUMBER = lazy_regex(r"(?<![0-9])[0-9]+(?![0-9])")
_ITS_OWN_NUMBER = ("id", "number", "adr", "title", "nav order", "sidebar position", "weight", "order")


class EntryRenames:
    def __init__(self, moving: Record, ids: Mapping[IdKey, str]) -> None:
        self._numbers = {key: parse_id(id).number for key, id in ids.items()}
        self._stems: dict[str, str] = {}
        self._swaps: defaultdict[tuple[str, str], set[TextReplacement]] = defaultdict(set)
        self.new_headings: dict[str, str] = {}
        for entry in moving.entries:
            if entry.key in ids and (entry.form == "file" or entry.key.series == ADR_SERIES):
                self._take(moving.documents[entry.place.path], entry)
        for end in moving.relation_ends:
            if (key := parse_id(end.other_id)) in ids and end.kind == "stated":
                at = moving.to_offset(end.place)
                if number := _NUMBER.match(moving.documents[end.place.path].prose, at):
                    self._note(moving.documents[end.place.path], Span(*number.span()), key)
        self.affected_paths = {path for path, _ in self._swaps}
        stems = "|".join(map(re.escape, sorted(self._stems, key=len, reverse=True))) or "(?!)"
        self._stem = re.compile(rf"(?<![\w-])(?:{stems})(?![\w-])")
        self._before = {self.get_new_path(path): path for path in moving.documents if self._stems}
        numbers = "|".join(str(key.number) for key in ids if key.series == ADR_SERIES)
        worded = (
            [rf"(?:adr|decision)s?[ #-]*(?:[0-9]+(?:\W{{1,2}}| and | or | to )){{0,9}}0*(?:{numbers})|0+(?:{numbers})"]
            if numbers
            else []
        )
        self.old_name_pattern = "|".join([stems, *worded])

    def get_new_path(self, path: str) -> str:
        """A file's new name. An entry's translations and images have its name in theirs, and go with it."""
        return self._stem.sub(lambda match: self._stems[match[0]], path)

    def get_old_path(self, path: str) -> str:
        return self._before.get(path, path)

    def _take(self, document: Document, entry: Entry) -> None:
        spans = [Span(*entry.heading[:2])] if entry.written_id else []
        spans += (field.spans[0] for field in entry.fields if field.form == "yaml" and field.name in _ITS_OWN_NUMBER)
        for span in spans:
            self._note(document, span, entry.key)
        new = replace_id_number(entry.written_id, self._numbers[entry.key])
        self.new_headings[entry.heading.text] = entry.heading.text.replace(entry.written_id, new, 1)
        if entry.form == "file" and (name := parse_entry_filename(stem := get_entry_stem(entry.place.path))):
            new = replace_id_number(name.id_spelling, self._numbers[entry.key]) + stem[len(name.id_spelling) :]
            self._stems |= {stem: new, quote(stem): quote(new)}

    def _note(self, document: Document, span: Span, key: IdKey) -> None:
        """The first number there, if it is the entry's."""
        source, number = document.source, _NUMBER.search(document.source.text, *span)
        if number and int(number[0][:20]) == key.number:
            start = source.find_line_start(number.start())
            swap = number.start() - start, number.end() - start, replace_id_number(number[0], self._numbers[key])
            self._swaps[document.path, source.text[start : source.find_line_end(start)]].add(swap)

    def find_line_replacements(self, document: Document, start: int, line: str) -> Iterator[TextReplacement]:
        """With offsets in the file."""
        end = start + len(line)
        yield from (
            (start + first, start + last, new) for first, last, new in self._swaps.get((document.path, line), ())
        )
        yield from (
            (*match.span(), self._stems[match[0]]) for match in self._stem.finditer(document.source.text, start, end)
        )
        for link in document.find_links_in(Span(start, end)):
            number = _NUMBER.search(document.prose, *link.span)
            name = parse_entry_filename(stem := get_entry_stem(unquote(link.target).partition("#")[0]))
            if number and name and stem in self._stems and int(number[0][:20]) == parse_id(name.id).number:
                new = parse_entry_filename(self._stems[stem])
                yield *number.span(), replace_id_number(number[0], parse_id(new.id).number if new else 0)
        for match in _LISTED.finditer(document.prose, start, end):
            if not find_span_at(document.code_spans, match.start()) and not (
                self._stems and find_span_at(document.link_spans, match.start())
            ):
                numbers = (
                    one for one in _NUMBER.finditer(document.prose, *match.span()) if parse_id(one[0]) in self._numbers
                )
                yield from (
                    (*one.span(), replace_id_number(one[0], self._numbers[parse_id(one[0])])) for one in numbers
                )
