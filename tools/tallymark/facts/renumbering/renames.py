"""Renumber entries whose ids are bare numbers or are in file names: `0003-title.md`, `ADR 3`, `decision 3`."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple
from urllib.parse import quote, unquote

from tallymark.model.document import Document, Span, find_span_at
from tallymark.model.entries import Entry, Item
from tallymark.model.ids import ADR_SERIES, IdKey, parse_id, replace_id_number
from tallymark.model.record import Record
from tallymark.parse.forms.filenames import get_entry_stem, parse_entry_filename
from tallymark.util.regexes import lazy_regex

# "ADR 4", "decisions 4 and 5" or "0004/0005". In "ADR 4 and 5 others", only "ADR 4".
_ADR_LIST = lazy_regex(
    r"(?:(?<![\w-])(?i:adr|decision)s?[ #-]{0,2}|(?<![\w./#-])(?=0[0-9]{2}))[0-9]{1,5}"
    r"(?:(?:, (?![0-9]+ (?!and |or )[a-z])|/|[-–]|,? (?:and|or|to|&) )"
    r"[0-9]{1,5}(?! (?:other|more)|[%\w]))*(?!\w|[-/.]\w)"
)
# "0004"
_NUMBER = lazy_regex(r"(?<![0-9])[0-9]+(?![0-9])")
# With "5" for "{numbers}": "adr 5", "decisions 4 and 5" or "0005"
_ADR_MENTION_TEMPLATE = (
    r"(?:adr|decision)s?[ #-]*(?:[0-9]+(?:\W{{1,2}}| and | or | to )){{0,9}}0*(?:{numbers})|0+(?:{numbers})"
)
# With "0003-title" for "{stems}": that part of "docs/0003-title.md", but not of "0003-title-two.md"
_WHOLE_STEM_TEMPLATE = r"(?<![\w-])(?:{stems})(?![\w-])"
# With "docs/adr/0003" for "{paths}": that, or the same in "docs/adr/0003-*.md", but not in "docs/adr/0003-other.md"
_SHORT_PATH_TEMPLATE = r"(?<![\w-])(?:{paths})(?!\w|[-.]\w)"
# The start of a path or a URL that leads elsewhere: "https://example.com/" or "vendor/lib/", but not "../"
_OTHER_FOLDER = lazy_regex(r"[\w-]/\Z")
_NO_MATCH_PATTERN = "(?!)"

# The fields of a YAML header that may repeat the entry's own number.
_NUMBER_FIELDS = ("id", "number", "adr", "title", "nav order", "sidebar position", "weight", "order")
# `int` raises an error for a very long run of digits.
_MAX_DIGITS = 20


class TextReplacement(NamedTuple):
    """New text for the characters from `start` to `end`."""

    start: int
    end: int
    text: str


class EntryRenames:
    """The new file names, headings and bare numbers of the moving side's renumbered entries."""

    def __init__(self, moving: Record, new_ids: Mapping[IdKey, str], items: Iterable[Item]) -> None:
        self.new_headings: dict[str, str] = {}  # By the old text of each heading.
        self._new_numbers = {key: parse_id(new_id).number for key, new_id in new_ids.items()}
        self._new_stems: dict[str, str] = {}  # A stem is the name of an entry's file or folder, without an extension.
        self._new_short_paths: dict[str, str] = {}  # Paths that end at the number, such as `docs/adr/0003`.
        # By the path and the text of a line, with offsets from the start of that line.
        self._line_replacements: defaultdict[tuple[str, str], set[TextReplacement]] = defaultdict(set)
        for entry in items:
            if isinstance(entry, Entry) and (entry.form == "file" or entry.key.series == ADR_SERIES):
                self._add_entry(moving.documents[entry.place.path], entry)
        self._add_relations(moving)
        self.affected_paths = {path for path, _ in self._line_replacements}

        longest_first = sorted(self._new_stems, key=len, reverse=True)
        stems_pattern = "|".join(map(re.escape, longest_first)) or _NO_MATCH_PATTERN
        self._old_stem = re.compile(_WHOLE_STEM_TEMPLATE.format(stems=stems_pattern))
        paths_pattern = "|".join(map(re.escape, self._new_short_paths)) or _NO_MATCH_PATTERN
        self._old_short_path = re.compile(_SHORT_PATH_TEMPLATE.format(paths=paths_pattern))
        self._old_paths = {self.get_new_path(path): path for path in moving.documents if self._new_stems}
        # A fragment of a pattern, which matches the old stems and any text that may be an old bare number.
        self.old_name_pattern = stems_pattern
        if adr_numbers := [str(key.number) for key in new_ids if key.series == ADR_SERIES]:
            self.old_name_pattern += "|" + _ADR_MENTION_TEMPLATE.format(numbers="|".join(adr_numbers))

    def _add_entry(self, document: Document, entry: Entry) -> None:
        """Work out the changes to an entry's heading, YAML header and file name."""
        if entry.written_id:
            self._add_number(document, Span(entry.heading.start, entry.heading.end), entry.key)
        for field in entry.fields:
            if field.form == "yaml" and field.name in _NUMBER_FIELDS:
                self._add_number(document, field.spans[0], entry.key)
        new_number = self._new_numbers[entry.key]
        new_written_id = replace_id_number(entry.written_id, new_number)
        self.new_headings[entry.heading.text] = entry.heading.text.replace(entry.written_id, new_written_id, 1)
        if entry.form != "file":
            return
        stem = get_entry_stem(entry.place.path)
        if filename := parse_entry_filename(stem):
            new_spelling = replace_id_number(filename.id_spelling, new_number)
            new_stem = new_spelling + stem[len(filename.id_spelling) :]
            self._new_stems[stem] = new_stem
            self._new_stems[quote(stem)] = quote(new_stem)
            folder, _, _ = entry.place.path.rpartition(f"/{stem}")
            for name in filter(None, (folder, posixpath.basename(folder))):
                self._new_short_paths[f"{name}/{filename.id_spelling}"] = f"{name}/{new_spelling}"

    def _add_relations(self, moving: Record) -> None:
        """Work out the changes to relations that name a renumbered entry by a bare number, as in `Supersedes: 3`."""
        for end in moving.relation_ends:
            key = parse_id(end.other_id)
            if key in self._new_numbers and end.kind == "stated":
                document = moving.documents[end.place.path]
                if number := _NUMBER.match(document.prose, moving.to_offset(end.place)):
                    self._add_number(document, Span(*number.span()), key)

    def _add_number(self, document: Document, span: Span, key: IdKey) -> None:
        """Note a replacement for the first number in the span, if it is the number of this id."""
        source = document.source
        number = _NUMBER.search(source.text, span.start, span.end)
        if not number or int(number[0][:_MAX_DIGITS]) != key.number:
            return
        line_start = source.find_line_start(number.start())
        line = source.text[line_start : source.find_line_end(line_start)]
        new_text = replace_id_number(number[0], self._new_numbers[key])
        replacement = TextReplacement(number.start() - line_start, number.end() - line_start, new_text)
        self._line_replacements[document.path, line].add(replacement)

    def get_new_path(self, path: str) -> str:
        """Return a file's path after renumbering.

        An entry's translations and images have its stem in their names, so they are renamed with it.
        """
        return self._old_stem.sub(lambda match: self._new_stems[match[0]], path)

    def get_old_path(self, path: str) -> str:
        """Return a document's path before renumbering."""
        return self._old_paths.get(path, path)

    def map_renamed_paths(self, paths: Iterable[str]) -> dict[str, str]:
        """Map each of the paths that renumbering changes to its new path."""
        return {path: new_path for path in paths if (new_path := self.get_new_path(path)) != path}

    def find_line_replacements(self, document: Document, start: int, line: str) -> Iterator[TextReplacement]:
        """Yield the replacements for the line that begins at `start`. All offsets count from the start of the file."""
        span = Span(start, start + len(line))
        for replacement in self._line_replacements.get((document.path, line), ()):
            yield TextReplacement(start + replacement.start, start + replacement.end, replacement.text)
        for stem in self._old_stem.finditer(document.source.text, span.start, span.end):
            yield TextReplacement(*stem.span(), self._new_stems[stem[0]])
        for path in self._old_short_path.finditer(document.source.text, span.start, span.end):
            if not _OTHER_FOLDER.search(line, 0, path.start() - start):
                yield TextReplacement(*path.span(), self._new_short_paths[path[0]])
        yield from self._find_link_label_replacements(document, span)
        yield from self._find_adr_list_replacements(document, span)

    def _find_link_label_replacements(self, document: Document, span: Span) -> Iterator[TextReplacement]:
        """Yield a replacement for the number in the label of each link to a renamed file: `[3](0003-title.md)`."""
        for link in document.find_links_in(span):
            address, _, _ = unquote(link.target).partition("#")
            stem = get_entry_stem(address)
            if stem not in self._new_stems:
                continue
            number = _NUMBER.search(document.prose, link.span.start, link.span.end)
            old_filename = parse_entry_filename(stem)
            if number and old_filename and int(number[0][:_MAX_DIGITS]) == parse_id(old_filename.id).number:
                new_filename = parse_entry_filename(self._new_stems[stem])
                new_number = parse_id(new_filename.id).number if new_filename else 0
                yield TextReplacement(*number.span(), replace_id_number(number[0], new_number))

    def _find_adr_list_replacements(self, document: Document, span: Span) -> Iterator[TextReplacement]:
        """Yield replacements for the numbers in prose such as `decisions 4 and 5`."""
        for match in _ADR_LIST.finditer(document.prose, span.start, span.end):
            if find_span_at(document.code_spans, match.start()):
                continue
            if self._new_stems and find_span_at(document.link_spans, match.start()):
                continue  # The link's target tells which entry it means.
            for number in _NUMBER.finditer(document.prose, match.start(), match.end()):
                key = parse_id(number[0])
                if key in self._new_numbers:
                    yield TextReplacement(*number.span(), replace_id_number(number[0], self._new_numbers[key]))
