"""Giving the new ids to the lines that the moving side wrote, and to no others."""

import re
from collections.abc import Iterator, Mapping
from urllib.parse import quote, unquote

from tallymark.comparing.lines import matched
from tallymark.facts.session import Snapshot
from tallymark.model.document import Document, span_at
from tallymark.model.findings import Edit, Place
from tallymark.model.ids import ID, Key, key_of, prefix_of, spelled_like
from tallymark.model.record import Record
from tallymark.reading.files import text_of
from tallymark.reading.inlines import slug
from tallymark.reading.mentions import stands_alone
from tallymark.writing.merging.numbers import Holder, own
from tallymark.writing.merging.sides import Sides

_ID = re.compile(rf"(?P<id>{ID})(?:(?P<dash>[-–]|\.\.\.?| to | through )(?P<last>{ID}|(?<=[-–])[0-9]{{1,9}}\b))?")
_ANCHOR = re.compile(r"""(?:(?<=#)|(?<= id=["'])|(?<= name=["']))[\w%-]+""")
_MARKER = re.compile(rf"(?<=<!--=)\s*({ID})")


class Renumbered:
    def __init__(self, sides: Sides, ids: Mapping[Key, str]) -> None:
        self._sides, self._ids = sides, ids
        self._owned: dict[int, tuple[Record, list[Holder]]] = {}
        self._prefixes = {prefix_of(id) for id in ids.values()}
        self._anchors = {sides.moving.defined[key].id.lower(): id.lower() for key, id in ids.items()}
        for path, document in sides.moving.documents.items():
            older = sides.fork.documents[path].anchors if path in sides.fork.documents else frozenset()
            for heading in (heading for heading in document.headings if heading.anchor not in older):
                new = _ID.sub(self._renamed, heading.text)
                if new != heading.text:
                    old = slug(heading.text)
                    self._anchors |= {old: slug(new), heading.anchor: slug(new)}
        old_ids = "|".join(f"{prefix_of(id)}0*{key.number}" for key, id in ids.items())
        self._mention = re.compile(rf"(?i)(?<![^\W_])(?:{old_ids})(?![0-9]|[^\W_]{{2}})")

    def _new(self, id: str) -> str:
        new = self._ids.get(key_of(id)) if prefix_of(id) in self._prefixes else None
        return new or id

    def _renamed(self, match: re.Match[str]) -> str:
        """A range that reaches over the other side's numbers is split."""
        first, dash, last = match.group("id", "dash", "last")
        if not last:
            return self._new(first)
        whole = last if not last.isdigit() else spelled_like(first, int(last))
        low, high = key_of(first), key_of(whole)
        moved = sorted(key for key in self._ids if low < key <= high and not key.letter)
        if low in self._ids or high not in self._ids or low.series != high.series or not moved:
            end = self._new(whole)
            return (
                self._new(first) + dash + (last if end == whole else end.removeprefix(prefix_of(end) * last.isdigit()))
            )
        ends = ((first, spelled_like(first, moved[0].number - 1)), (self._ids[moved[0]], self._ids[high]))
        return ", ".join(one if key_of(one) == key_of(other) else f"{one}{dash}{other}" for one, other in ends)

    def _new_lines(self, record: Record, path: str, older: Record) -> list[int]:
        """The lines that `older` lacks. Those of the side's own entries are its own, whatever they look like."""
        source = record.documents[path].source
        inside = {
            line
            for holder in self._own(record)
            if holder.place.path == path
            for line in range(
                (holder.place.line or 1) - 1, (holder.place.line or 1) - 1 + max(1, record.text_of(holder).count("\n"))
            )
        }
        lines = ["\0" if index in inside else line for index, line in enumerate(source.lines)]
        known = matched(older.documents[path].source.lines, lines) if path in older.documents else {}
        return [index for index in range(len(lines)) if index not in known]

    def _own(self, record: Record) -> list[Holder]:
        if id(record) not in self._owned:
            self._owned[id(record)] = record, own(record, self._sides)
        return self._owned[id(record)][1]

    def _line(self, document: Document, index: int) -> str:
        start, line = document.source.line_starts[index], document.source.lines[index]
        text, end = document.source.text, start + len(line)
        found = [
            (*match.span(), self._renamed(match))
            for match in _ID.finditer(document.prose, start, end)
            if stands_alone(document.prose, match)
            and (prefix_of(match["id"]).endswith("-") or not span_at(document.code, match.start()))
        ]
        found += (
            (*match.span(1), self._new(match[1]))
            for match in _MARKER.finditer(text, start, end)
            if span_at(document.comments, match.start())
        )
        for match in _ANCHOR.finditer(text, start, end):
            is_target = not document.prose[match.start()].strip() and not document.is_hidden(match.start())
            if is_target and (anchor := self._anchors.get(unquote(match[0]).lower())):
                found.append((*match.span(), quote(anchor) if "%" in match[0] else anchor))
        for first, last, new in sorted(found, reverse=True):
            line = line[: first - start] + new + line[last - start :]
        return line

    def _paths(self, record: Record) -> list[str]:
        return [path for path, document in record.documents.items() if self._mention.search(document.source.text)]

    def of_its_own(self, record: Record) -> Iterator[Edit]:
        """For a version in which all that is newer than the fork is the moving side's."""
        for path in self._paths(record):
            for index in self._new_lines(record, path, self._sides.fork):
                yield from _edit(record.documents[path], index, self._line(record.documents[path], index))

    def of_joined(self, record: Record) -> Iterator[Edit]:
        """For a version with both sides' lines, some of which may have their new ids already."""
        moving = self._sides.moving
        for path in self._paths(record):
            origins = (
                [path]
                if path in moving.documents
                else [one for one in self._paths(moving) if one not in record.documents]
            )
            pairs = [
                (moving.documents[origin].source.lines[index], self._line(moving.documents[origin], index))
                for origin in origins
                for index in self._new_lines(moving, origin, self._sides.fork)
            ]
            document, indexes = record.documents[path], self._new_lines(record, path, self._sides.kept)
            lines = [document.source.lines[index] for index in indexes]
            # `See E6` may be the side's second entry, or its first one renumbered. Only its position tells.
            twins = matched([_shape(old) for old, _ in pairs], list(map(_shape, lines)))
            renamed, results = dict(pairs), {new for _, new in pairs}
            for position, (index, line) in enumerate(zip(indexes, lines, strict=True)):
                old, new = pairs[twins[position]] if position in twins else ("", "")
                if line == old or (line in renamed and line not in results):
                    yield from _edit(document, index, new if line == old else renamed[line])

    def doubtful(self, joined: Snapshot) -> Iterator[Place]:
        """The lines of the joined record that have an old id where it may be the moving side's.

        That is in code, in a line that both sides wrote, in one that neither did, and in a file that is no document.
        """
        record, moving = joined.record, self._sides.moving
        yield from self._in_other_files(joined)
        for path in self._paths(record):
            written = self._new_lines(moving, path, self._sides.fork) if path in moving.documents else []
            results = {
                self._line(moving.documents[path], index): moving.documents[path].source.lines[index]
                for index in written
            }
            lines, fresh = record.documents[path].source.lines, set(self._new_lines(record, path, self._sides.kept))
            missed = {old for new, old in results.items() if new not in lines}
            for index, line in enumerate(lines):
                if self._mention.search(line) and (
                    line in missed or (index in fresh and results.get(line, line) == line)
                ):
                    yield Place(path, index + 1)

    def _in_other_files(self, joined: Snapshot) -> Iterator[Place]:
        tree, kept = joined.tree, self._sides.kept_tree
        changed = (path for path, blob in tree.files.items() if blob != kept.files.get(path) and tree.is_plain(path))
        for path, data in tree.read_all(path for path in changed if path not in joined.record.documents):
            if isinstance(data, bytes) and b"\0" not in data and self._mention.search(text := text_of(data)):
                theirs = set(text_of(kept.read(path)).split("\n")) if kept.is_plain(path) else set()
                lines = enumerate(text.split("\n"), 1)
                yield from (
                    Place(path, number) for number, line in lines if line not in theirs and self._mention.search(line)
                )


def _shape(line: str) -> str:
    return re.sub(r"[0-9]+[a-z]?\b", "0", line)


def _edit(document: Document, index: int, new: str) -> Iterator[Edit]:
    start, old = document.source.line_starts[index], document.source.lines[index]
    if new != old:
        yield Edit(document.path, start, start + len(old), new)
