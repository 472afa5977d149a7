"""Replace old ids with new ones in a line of a document: in prose, ranges, markers, anchors and file names."""

import re
from collections.abc import Iterator, Mapping
from urllib.parse import quote, unquote

from tallymark.facts.renumbering.new_ids import list_renumbered_items
from tallymark.facts.renumbering.renames import EntryRenames, TextReplacement
from tallymark.facts.renumbering.sides import MergeSides
from tallymark.model.document import Document, find_span_at
from tallymark.model.ids import ID_PATTERN, IdKey, format_id_like, get_id_prefix, parse_id
from tallymark.parse.entry_parts import strip_part_letter
from tallymark.parse.inlines import slugify_heading
from tallymark.parse.mentions import is_standalone_id
from tallymark.util.regexes import lazy_regex

# "E5", "E5–E7", "E5 to E7" or "E5-7"
_ID_OR_RANGE = lazy_regex(
    rf"(?P<id>{ID_PATTERN})(?:(?P<dash>[-–]|\.\.\.?| to | through )(?P<last>{ID_PATTERN}|(?<=[-–])[0-9]{{1,9}}\b))?"
)
# "e5-title" in "LEDGER.md#e5-title" or in '<a id="e5-title">'
_ANCHOR = lazy_regex(r"""(?:(?<=#)|(?<= id=["'])|(?<= name=["']))[\w%-]+""")
# "DRV-01" in "<!--=DRV-01-->"
_MARKER_ID = lazy_regex(rf"(?:(?<=<!--[=~])|(?<=\{{/\*[=~]))\s*(?P<id>{ID_PATTERN})")
# With "E0*5" for "{names}": "E5", "e05" or "E5b", but not "E50" or "E5th"
_OLD_ID_TEMPLATE = r"(?i)(?<![^\W_])(?:{names})(?![0-9]|[^\W_]{{2}})"


class IdRewriter:
    """Rewrites the moving side's text with its new ids. It does not decide which lines belong to that side."""

    def __init__(self, sides: MergeSides, new_ids: Mapping[IdKey, str]) -> None:
        moving = sides.moving_record
        self.new_ids = new_ids
        self.renames = EntryRenames(moving, new_ids, list_renumbered_items(sides, new_ids))
        self._moving = moving
        self._prefixes = {get_id_prefix(new_id) for new_id in new_ids.values()}
        self._new_anchors = self._map_anchors()
        # Finds any text that may be an old id, which is more than `rewrite_line` replaces.
        self.old_id_pattern = self._compile_old_id_pattern()

    def _map_anchors(self) -> dict[str, str]:
        """Map each anchor that changes, whether it is a bare id or a heading's, to its new form."""
        anchors = {self._moving.items_by_key[key].id.lower(): new_id.lower() for key, new_id in self.new_ids.items()}
        for document in self._moving.documents.values():
            for heading in document.headings:
                new_text = self.renames.new_headings.get(heading.text) or self.rewrite_text(heading.text)
                if new_text != heading.text:
                    new_anchor = slugify_heading(new_text)
                    anchors[slugify_heading(heading.text)] = new_anchor
                    anchors[heading.anchor] = new_anchor
        return anchors

    def _compile_old_id_pattern(self) -> re.Pattern[str]:
        names = []
        for key, new_id in self.new_ids.items():
            if prefix := get_id_prefix(new_id):
                names.append(f"{prefix}0*{key.number}")
        names.append(self.renames.old_name_pattern)
        return re.compile(_OLD_ID_TEMPLATE.format(names="|".join(names)))

    def get_new_id(self, old_id: str) -> str:
        """Return the new id, or the old one if it does not change or is spelled with another prefix.

        A part of an entry, such as `E5-A`, follows its entry.
        """
        if get_id_prefix(old_id) not in self._prefixes:
            return old_id
        key = parse_id(old_id)
        whole_key = key._replace(letter="")
        if key.letter and key not in self._moving.items_by_key and whole_key in self.new_ids:
            return self.new_ids[whole_key] + old_id.removeprefix(strip_part_letter(old_id))
        return self.new_ids.get(key, old_id)

    def rewrite_text(self, text: str) -> str:
        """Replace every id and range of ids in plain text."""
        return _ID_OR_RANGE.sub(self._rewrite_id_or_range, text)

    def _rewrite_id_or_range(self, match: re.Match[str]) -> str:
        first_id, dash, last = match.group("id", "dash", "last")
        if not last:
            return self.get_new_id(first_id)
        is_abbreviated = last.isdigit()  # As in `E5-7`.
        last_id = format_id_like(first_id, int(last)) if is_abbreviated else last
        if split_range := self._split_range(first_id, dash, last_id):
            return split_range
        new_last = self.get_new_id(last_id)
        if new_last == last_id:
            new_last = last
        elif is_abbreviated:
            new_last = new_last.removeprefix(get_id_prefix(new_last))
        return self.get_new_id(first_id) + dash + new_last

    def _split_range(self, first_id: str, dash: str, last_id: str) -> str | None:
        """Split a range that would otherwise include the kept side's new ids: `E1–E3` becomes `E1–E2, E4`.

        Return None if the range needs no split.
        """
        first = parse_id(first_id)
        last = parse_id(last_id)
        if first in self.new_ids or last not in self.new_ids or first.series != last.series:
            return None
        first_moved = min((key for key in self.new_ids if first < key <= last and not key.letter), default=None)
        if first_moved is None:
            return None
        unmoved_range = _format_range(first_id, dash, format_id_like(first_id, first_moved.number - 1))
        moved_range = _format_range(self.new_ids[first_moved], dash, self.new_ids[last])
        return f"{unmoved_range}, {moved_range}"

    def rewrite_line(self, document: Document, index: int) -> str:
        """Return the document's line at this index with the new ids. A sealed line stays as it is."""
        text = document.source.text
        start = document.source.line_starts[index]
        parts = []
        position = start
        for replacement in self._list_replacements(document, index):
            parts += [text[position : replacement.start], replacement.text]
            position = replacement.end
        return "".join([*parts, text[position : start + len(document.source.lines[index])]])

    def has_old_id_left(self, document: Document, index: int) -> bool:
        """Tell whether the line has something like an old id that `rewrite_line` leaves as it is."""
        start = document.source.line_starts[index]
        replacements = self._list_replacements(document, index)
        return any(
            not any(other.start < start + match.end() <= other.end for other in replacements)
            for match in self.old_id_pattern.finditer(document.source.lines[index])
        )

    def _list_replacements(self, document: Document, index: int) -> list[TextReplacement]:
        """Return the changes to a line in order. Where two overlap, the first wins, and then the longest."""
        line = document.source.lines[index]
        start = document.source.line_starts[index]
        end = start + len(line)
        if self._moving.find_seal_at(document.path, end):
            return []
        candidates = [
            *self._find_prose_replacements(document, start, end),
            *self._find_marker_replacements(document, start, end),
            *self._find_anchor_replacements(document, start, end),
            *self.renames.find_line_replacements(document, start, line),
        ]
        replacements = []
        position = start
        for candidate in sorted(candidates, key=lambda candidate: (candidate.start, -candidate.end)):
            if candidate.start >= position and candidate.text != document.source.text[candidate.start : candidate.end]:
                replacements.append(candidate)
                position = candidate.end
        return replacements

    def _find_prose_replacements(self, document: Document, start: int, end: int) -> Iterator[TextReplacement]:
        for match in _ID_OR_RANGE.finditer(document.prose, start, end):
            if not is_standalone_id(document.prose, match) or self._is_of_package(match["id"], document):
                continue
            # In code, only a name with a hyphen is taken for an id: `DRV-01`, but not `E5`.
            has_hyphen = get_id_prefix(match["id"]).endswith("-")
            if not has_hyphen and find_span_at(document.code_spans, match.start()):
                continue
            if not self._is_in_link_to_other_record(document, match.start()):
                yield TextReplacement(*match.span(), self._rewrite_id_or_range(match))

    def _is_of_package(self, id: str, document: Document) -> bool:
        """Tell whether an id in a document means a package's own row."""
        return bool(self._moving.find_key(id, document.path).folder)

    def _is_in_link_to_other_record(self, document: Document, offset: int) -> bool:
        """Tell whether the offset is in the label of a link to a web page whose URL has an old id, and keeps it."""
        link_span = find_span_at(document.link_spans, offset)
        if not link_span:
            return False
        for link in document.find_links_in(link_span):
            _, _, anchor = link.target.partition("#")
            is_unchanged_url = "://" in link.target and unquote(anchor).lower() not in self._new_anchors
            if is_unchanged_url and self.old_id_pattern.search(link.target):
                return True
        return False

    def _find_marker_replacements(self, document: Document, start: int, end: int) -> Iterator[TextReplacement]:
        for match in _MARKER_ID.finditer(document.source.text, start, end):
            if find_span_at(document.comments, match.start()) and not self._is_of_package(match["id"], document):
                yield TextReplacement(*match.span("id"), self.get_new_id(match["id"]))

    def _find_anchor_replacements(self, document: Document, start: int, end: int) -> Iterator[TextReplacement]:
        for match in _ANCHOR.finditer(document.source.text, start, end):
            is_in_target_or_tag = not document.prose[match.start()].strip() and not document.is_hidden(match.start())
            if is_in_target_or_tag and (anchor := self._new_anchors.get(unquote(match[0]).lower())):
                yield TextReplacement(*match.span(), quote(anchor) if "%" in match[0] else anchor)


def _format_range(first_id: str, dash: str, last_id: str) -> str:
    if parse_id(first_id) == parse_id(last_id):
        return first_id
    return f"{first_id}{dash}{last_id}"
