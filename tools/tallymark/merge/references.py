"""Giving the new ids to the lines that the moving side wrote, and to no others."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from urllib.parse import quote, unquote

from tallymark.diff.lines import matched
from tallymark.merge.new_ids import own
from tallymark.merge.renames import Renames
from tallymark.merge.sides import Sides
from tallymark.model.document import Document, span_at
from tallymark.model.entries import Holder
from tallymark.model.findings import Edit
from tallymark.model.ids import ID, Key, key_of, prefix_of, spelled_like
from tallymark.model.record import Record
from tallymark.parse.inlines import slug
from tallymark.parse.mentions import stands_alone
from tallymark.util.regexes import regex

ID_OR_RANGE = regex(rf"(?P<id>{ID})(?:(?P<dash>[-–]|\.\.\.?| to | through )(?P<last>{ID}|(?<=[-–])[0-9]{{1,9}}\b))?")
_ANCHOR = regex(r"""(?:(?<=#)|(?<= id=["'])|(?<= name=["']))[\w%-]+""")
_MARKER = regex(rf"(?<=<!--=)\s*({ID})")


class Renumbered:
    def __init__(self, sides: Sides, ids: Mapping[Key, str]) -> None:
        self.sides, self.ids = sides, ids
        self._owned: dict[int, tuple[Record, list[Holder]]] = {}
        self._prefixes = {prefix_of(id) for id in ids.values()}
        self._anchors = {sides.moving.defined[key].id.lower(): id.lower() for key, id in ids.items()}
        self.renames = Renames(sides.moving, ids)
        for document in sides.moving.documents.values():
            for heading in document.headings:
                new = self.renames.headings.get(heading.text) or ID_OR_RANGE.sub(self.renamed, heading.text)
                if new != heading.text:
                    old = slug(heading.text)
                    self._anchors |= {old: slug(new), heading.anchor: slug(new)}
        old_ids = "|".join(
            [*(f"{prefix_of(id)}0*{key.number}" for key, id in ids.items() if prefix_of(id)), self.renames.pattern]
        )
        self.mention = re.compile(rf"(?i)(?<![^\W_])(?:{old_ids})(?![0-9]|[^\W_]{{2}})")

    def new(self, id: str) -> str:
        new = self.ids.get(key_of(id)) if prefix_of(id) in self._prefixes else None
        return new or id

    def renamed(self, match: re.Match[str]) -> str:
        """A range that reaches over the other side's numbers is split."""
        first, dash, last = match.group("id", "dash", "last")
        if not last:
            return self.new(first)
        whole = last if not last.isdigit() else spelled_like(first, int(last))
        low, high = key_of(first), key_of(whole)
        moved = sorted(key for key in self.ids if low < key <= high and not key.letter)
        if low in self.ids or high not in self.ids or low.series != high.series or not moved:
            end = self.new(whole)
            return (
                self.new(first) + dash + (last if end == whole else end.removeprefix(prefix_of(end) * last.isdigit()))
            )
        ends = ((first, spelled_like(first, moved[0].number - 1)), (self.ids[moved[0]], self.ids[high]))
        return ", ".join(one if key_of(one) == key_of(other) else f"{one}{dash}{other}" for one, other in ends)

    def new_lines(self, record: Record, path: str, older: Record) -> list[int]:
        """The lines that `older` lacks. Those of the side's own entries are its own, whatever they look like."""
        source = record.documents[path].source
        inside = {
            line
            for holder in self.own_in(record)
            if holder.place.path == path
            for first in [(source.place(holder.span.start).line or 1) - 1]
            for line in range(first, first + max(1, record.text_of(holder).count("\n")))
        }
        lines = ["\0" if index in inside else line for index, line in enumerate(source.lines)]
        before = older.documents[path].source.lines if path in older.documents else []
        known, surplus = matched(before, lines), Counter(lines) - Counter(before)
        # A diff can miss a line that repeats, so one is new only if there are more of it.
        return [index for index, line in enumerate(lines) if index not in known and line in surplus]

    def _written(self, record: Record, path: str) -> Sequence[int]:
        """The lines that the moving side wrote. If an entry of the fork has moved too, that is all of them."""
        if self.sides.older.isdisjoint(self.ids) or self.sides.fork is self.sides.kept:
            return self.new_lines(record, path, self.sides.fork)
        return range(len(record.documents[path].source.lines))

    def own_in(self, record: Record) -> list[Holder]:
        if id(record) not in self._owned:
            self._owned[id(record)] = record, own(record, self.sides)
        return self._owned[id(record)][1]

    def _line(self, document: Document, index: int) -> str:
        start, line = document.source.line_starts[index], document.source.lines[index]
        text, end = document.source.text, start + len(line)
        if self.sides.moving.seal_at(document.path, end):
            return line
        found = [
            (*match.span(), self.renamed(match))
            for match in ID_OR_RANGE.finditer(document.prose, start, end)
            if stands_alone(document.prose, match)
            and (prefix_of(match["id"]).endswith("-") or not span_at(document.code, match.start()))
            and not self._labels_another_record(document, match.start())
        ]
        found += (
            (*match.span(1), self.new(match[1]))
            for match in _MARKER.finditer(text, start, end)
            if span_at(document.comments, match.start())
        )
        for match in _ANCHOR.finditer(text, start, end):
            is_target = not document.prose[match.start()].strip() and not document.is_hidden(match.start())
            if is_target and (anchor := self._anchors.get(unquote(match[0]).lower())):
                found.append((*match.span(), quote(anchor) if "%" in match[0] else anchor))
        found += self.renames.in_line(document, start, line)
        parts, done = list[str](), start
        for first, last, new in sorted(found, key=lambda swap: (swap[0], -swap[1])):
            if first >= done and new != text[first:last]:
                parts += text[done:first], new
                done = last
        return "".join([*parts, text[done:end]])

    def _labels_another_record(self, document: Document, at: int) -> bool:
        """Tell whether an id is in the label of a link to a web page that has the old id, and keeps it."""
        span = span_at(document.link_spans, at)
        urls = [link.target for link in document.links_in(span) if "://" in link.target] if span else []
        kept = (url for url in urls if unquote(url.partition("#")[2]).lower() not in self._anchors)
        return any(self.mention.search(url) for url in kept)

    def _pairs(self, path: str) -> list[tuple[str, str]]:
        """Each line that the moving side wrote in a file, before and after."""
        if not (document := self.sides.moving.documents.get(path := self.renames.before(path))):
            return []
        return [
            (document.source.lines[index], self._line(document, index))
            for index in self._written(self.sides.moving, path)
        ]

    def versions(self, path: str) -> dict[str, str]:
        """Those lines as they should be now, each with what it was."""
        return {new: old for old, new in self._pairs(path)}

    def paths(self, record: Record) -> list[str]:
        known = self.renames.documents
        return [
            path
            for path, document in record.documents.items()
            if path in known or self.mention.search(document.source.text)
        ]

    def of_its_own(self, record: Record) -> Iterator[Edit]:
        """For a version in which all that is newer than the fork is the moving side's."""
        for path in self.paths(record):
            for index in self._written(record, path):
                yield from _edit(record.documents[path], index, self._line(record.documents[path], index))

    def of_joined(self, record: Record, conflicted: Container[str], is_moving: bool) -> Iterator[Edit]:
        """For a version with both sides' lines, some of which may have their new ids already.

        Its `conflicted` files have the lines of one side only, which may be the one that `is_moving`.
        """
        moving = self.sides.moving
        for path in self.paths(record):
            # A file that the moving side lacks is one of its own that the other side has renamed.
            gone = (one for one in self.paths(moving) if one not in record.documents)
            pairs = [
                pair
                for origin in ([path] if self.renames.before(path) in moving.documents else gone)
                for pair in self._pairs(origin)
            ]
            document, own = record.documents[path], moving.documents.get(path)
            if (
                is_moving
                and path in conflicted
                and own
                and own.source.text == document.source.text
                and self.sides.fork is not self.sides.kept
            ):
                indexes = self._written(moving, path)
            else:
                indexes = self.new_lines(record, path, self.sides.kept)
            lines = [document.source.lines[index] for index in indexes]
            for position, new in _stale(pairs, lines, is_moving or path not in conflicted):
                yield from _edit(document, indexes[position], new)


def _stale(pairs: list[tuple[str, str]], lines: list[str], is_whole: bool) -> Iterator[tuple[int, str]]:
    """The position of each line that is still as the moving side wrote it, and what it should be."""
    renamed, results = {old: new for old, new in pairs if old != new}, Counter(new for _, new in pairs)
    missing = Counter(results)
    missing.subtract(lines)
    twins = matched([_shape(old) for old, _ in pairs], list(map(_shape, lines)))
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
