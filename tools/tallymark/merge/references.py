"""Giving the new ids to the lines that the moving side wrote, and to no others."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from urllib.parse import quote, unquote

from tallymark.diff.lines import match_unchanged_lines
from tallymark.merge.new_ids import find_moving_items
from tallymark.merge.renames import EntryRenames
from tallymark.merge.sides import MergeSides
from tallymark.model.document import Document, find_span_at
from tallymark.model.entries import Item
from tallymark.model.findings import Edit
from tallymark.model.ids import ID_PATTERN, IdKey, format_id_like, get_id_prefix, parse_id
from tallymark.model.record import Record
from tallymark.parse.inlines import slugify_heading
from tallymark.parse.mentions import is_standalone_id
from tallymark.util.regexes import lazy_regex

ID_OR_RANGE_PATTERN = lazy_regex(
    rf"(?P<id>{ID_PATTERN})(?:(?P<dash>[-–]|\.\.\.?| to | through )(?P<last>{ID_PATTERN}|(?<=[-–])[0-9]{{1,9}}\b))?"
)
_ANCHOR = lazy_regex(r"""(?:(?<=#)|(?<= id=["'])|(?<= name=["']))[\w%-]+""")
_MARKER = lazy_regex(rf"(?<=<!--=)\s*({ID_PATTERN})")


class Renumberer:
    def __init__(self, sides: MergeSides, ids: Mapping[IdKey, str]) -> None:
        self.sides, self.new_ids = sides, ids
        self._owned: dict[int, tuple[Record, list[Item]]] = {}
        self._prefixes = {get_id_prefix(id) for id in ids.values()}
        self._anchors = {sides.moving_record.items_by_key[key].id.lower(): id.lower() for key, id in ids.items()}
        self.renames = EntryRenames(sides.moving_record, ids)
        for document in sides.moving_record.documents.values():
            for heading in document.headings:
                new = self.renames.new_headings.get(heading.text) or ID_OR_RANGE_PATTERN.sub(
                    self.renumber_match, heading.text
                )
                if new != heading.text:
                    old = slugify_heading(heading.text)
                    self._anchors |= {old: slugify_heading(new), heading.anchor: slugify_heading(new)}
        old_ids = "|".join(
            [
                *(f"{get_id_prefix(id)}0*{key.number}" for key, id in ids.items() if get_id_prefix(id)),
                self.renames.old_name_pattern,
            ]
        )
        self.old_id_pattern = re.compile(rf"(?i)(?<![^\W_])(?:{old_ids})(?![0-9]|[^\W_]{{2}})")

    def get_new_id(self, id: str) -> str:
        new = self.new_ids.get(parse_id(id)) if get_id_prefix(id) in self._prefixes else None
        return new or id

    def renumber_match(self, match: re.Match[str]) -> str:
        """A range that reaches over the other side's numbers is split."""
        first, dash, last = match.group("id", "dash", "last")
        if not last:
            return self.get_new_id(first)
        whole = last if not last.isdigit() else format_id_like(first, int(last))
        low, high = parse_id(first), parse_id(whole)
        moved = sorted(key for key in self.new_ids if low < key <= high and not key.letter)
        if low in self.new_ids or high not in self.new_ids or low.series != high.series or not moved:
            end = self.get_new_id(whole)
            return (
                self.get_new_id(first)
                + dash
                + (last if end == whole else end.removeprefix(get_id_prefix(end) * last.isdigit()))
            )
        ends = ((first, format_id_like(first, moved[0].number - 1)), (self.new_ids[moved[0]], self.new_ids[high]))
        return ", ".join(one if parse_id(one) == parse_id(other) else f"{one}{dash}{other}" for one, other in ends)

    def find_new_lines(self, record: Record, path: str, older: Record) -> list[int]:
        """The lines that `older` lacks. Those of the side's own entries are its own, whatever they look like."""
        source = record.documents[path].source
        inside = {
            line
            for holder in self.get_moving_items(record)
            if holder.place.path == path
            for first in [(source.to_place(holder.span.start).line or 1) - 1]
            for line in range(first, first + max(1, record.get_item_text(holder).count("\n")))
        }
        lines = ["\0" if index in inside else line for index, line in enumerate(source.lines)]
        before = older.documents[path].source.lines if path in older.documents else []
        known, surplus = match_unchanged_lines(before, lines), Counter(lines) - Counter(before)
        # A diff can miss a line that repeats, so one is new only if there are more of it.
        return [index for index, line in enumerate(lines) if index not in known and line in surplus]

    def _written(self, record: Record, path: str) -> Sequence[int]:
        """The lines that the moving side wrote. If an entry of the fork has moved too, that is all of them."""
        if self.sides.keys_before_fork.isdisjoint(self.new_ids) or self.sides.fork_record is self.sides.kept_record:
            return self.find_new_lines(record, path, self.sides.fork_record)
        return range(len(record.documents[path].source.lines))

    def get_moving_items(self, record: Record) -> list[Item]:
        if id(record) not in self._owned:
            self._owned[id(record)] = record, find_moving_items(record, self.sides)
        return self._owned[id(record)][1]

    def _line(self, document: Document, index: int) -> str:
        start, line = document.source.line_starts[index], document.source.lines[index]
        text, end = document.source.text, start + len(line)
        if self.sides.moving_record.find_seal_at(document.path, end):
            return line
        found = [
            (*match.span(), self.renumber_match(match))
            for match in ID_OR_RANGE_PATTERN.finditer(document.prose, start, end)
            if is_standalone_id(document.prose, match)
            and (get_id_prefix(match["id"]).endswith("-") or not find_span_at(document.code_spans, match.start()))
            and not self._labels_another_record(document, match.start())
        ]
        found += (
            (*match.span(1), self.get_new_id(match[1]))
            for match in _MARKER.finditer(text, start, end)
            if find_span_at(document.comments, match.start())
        )
        for match in _ANCHOR.finditer(text, start, end):
            is_target = not document.prose[match.start()].strip() and not document.is_hidden(match.start())
            if is_target and (anchor := self._anchors.get(unquote(match[0]).lower())):
                found.append((*match.span(), quote(anchor) if "%" in match[0] else anchor))
        found += self.renames.find_line_replacements(document, start, line)
        parts, done = list[str](), start
        for first, last, new in sorted(found, key=lambda swap: (swap[0], -swap[1])):
            if first >= done and new != text[first:last]:
                parts += text[done:first], new
                done = last
        return "".join([*parts, text[done:end]])

    def _labels_another_record(self, document: Document, at: int) -> bool:
        """Tell whether an id is in the label of a link to a web page that has the old id, and keeps it."""
        span = find_span_at(document.link_spans, at)
        urls = [link.target for link in document.find_links_in(span) if "://" in link.target] if span else []
        kept = (url for url in urls if unquote(url.partition("#")[2]).lower() not in self._anchors)
        return any(self.old_id_pattern.search(url) for url in kept)

    def _pairs(self, path: str) -> list[tuple[str, str]]:
        """Each line that the moving side wrote in a file, before and after."""
        if not (document := self.sides.moving_record.documents.get(path := self.renames.get_old_path(path))):
            return []
        return [
            (document.source.lines[index], self._line(document, index))
            for index in self._written(self.sides.moving_record, path)
        ]

    def map_new_lines_to_old(self, path: str) -> dict[str, str]:
        """Those lines as they should be now, each with what it was."""
        return {new: old for old, new in self._pairs(path)}

    def find_affected_paths(self, record: Record) -> list[str]:
        known = self.renames.affected_paths
        return [
            path
            for path, document in record.documents.items()
            if path in known or self.old_id_pattern.search(document.source.text)
        ]

    def renumber_one_side(self, record: Record) -> Iterator[Edit]:
        """For a version in which all that is newer than the fork is the moving side's."""
        for path in self.find_affected_paths(record):
            for index in self._written(record, path):
                yield from _edit(record.documents[path], index, self._line(record.documents[path], index))

    def renumber_merged_record(self, record: Record, conflicted: Container[str], is_moving: bool) -> Iterator[Edit]:
        """For a version with both sides' lines, some of which may have their new ids already.

        Its `conflicted` files have the lines of one side only, which may be the one that `is_moving`.
        """
        moving = self.sides.moving_record
        for path in self.find_affected_paths(record):
            # A file that the moving side lacks is one of its own that the other side has renamed.
            gone = (one for one in self.find_affected_paths(moving) if one not in record.documents)
            pairs = [
                pair
                for origin in ([path] if self.renames.get_old_path(path) in moving.documents else gone)
                for pair in self._pairs(origin)
            ]
            document, own = record.documents[path], moving.documents.get(path)
            if (
                is_moving
                and path in conflicted
                and own
                and own.source.text == document.source.text
                and self.sides.fork_record is not self.sides.kept_record
            ):
                indexes = self._written(moving, path)
            else:
                indexes = self.find_new_lines(record, path, self.sides.kept_record)
            lines = [document.source.lines[index] for index in indexes]
            for position, new in _stale(pairs, lines, is_moving or path not in conflicted):
                yield from _edit(document, indexes[position], new)


def _stale(pairs: list[tuple[str, str]], lines: list[str], is_whole: bool) -> Iterator[tuple[int, str]]:
    """The position of each line that is still as the moving side wrote it, and what it should be."""
    renamed, results = {old: new for old, new in pairs if old != new}, Counter(new for _, new in pairs)
    missing = Counter(results)
    missing.subtract(lines)
    twins = match_unchanged_lines([_shape(old) for old, _ in pairs], list(map(_shape, lines)))
    waiting = [position for position, line in enumerate(lines) if line in renamed and (is_whole or line not in results)]
    waiting.sort(key=lambda position: position not in twins or pairs[twins[position]][0] != lines[position])
    # `See E6` may be the side's second entry, or its first one renumbered. It is stale only while `See E7` is missing.
    while waiting:
        later = []
        for position in waiting:
            old = lines[position]
            if old in results and missing[renamed[old]] <= 0:
                later.append(position)
            else:
                missing.update({renamed[old]: -1, old: 1})
                yield position, renamed[old]
        waiting = later if len(later) < len(waiting) else []


def _shape(line: str) -> str:
    return re.sub(r"[0-9]+[a-z]?\b", "0", line)


def _edit(document: Document, index: int, new: str) -> Iterator[Edit]:
    start, old = document.source.line_starts[index], document.source.lines[index]
    if new != old:
        yield Edit(document.path, start, start + len(old), new)
