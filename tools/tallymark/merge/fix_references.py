"""What a renumbering leaves to mend, or to look at, once both sides are in one record."""

import posixpath
from collections.abc import Iterator, Sequence

from tallymark.fixes.markdown_literals import one_line
from tallymark.fixes.relations import back_pointer
from tallymark.merge.references import ID_OR_RANGE, Renumbered
from tallymark.model.document import Heading
from tallymark.model.entries import Holder
from tallymark.model.findings import Edit, Place
from tallymark.model.ids import key_of
from tallymark.model.record import Record
from tallymark.model.rows import CitationRow
from tallymark.parse.files import text_of
from tallymark.session.session import Snapshot


def lost_pointers(renumbered: Renumbered, record: Record) -> Iterator[Edit]:
    """Where both sides wrote one back pointer word for word, git has kept it once."""
    moving, there = renumbered.sides.moving, {end.pair for end in record.relation_ends if not end.forward}
    for end in moving.relation_ends:
        new, holder = renumbered.ids.get(key_of(end.other)), record.defined.get(key_of(renumbered.new(end.holder)))
        if (
            new
            and key_of(new) in record.defined
            and holder
            and end.standing == "stated"
            and not end.forward
            and (key_of(new), holder.key) not in there
        ):
            said = moving.documents[end.place.path].source.text[moving.offset(end.place) : end.span.end]
            if because := said.partition(":")[2].lstrip("*_ "):
                yield from back_pointer(
                    record,
                    holder,
                    end.relation,
                    record.defined[key_of(new)],
                    ID_OR_RANGE.sub(renumbered.renamed, one_line(because)),
                )


def shifted_anchors(renumbered: Renumbered, record: Record) -> Iterator[Edit]:
    """`#cause` becomes `#cause-1` once the other side's entry, with a heading of that name, stands above."""
    moving, anchors = renumbered.sides.moving, dict[tuple[str, str], str]()
    for entry in renumbered.own_in(moving):
        if twin := record.defined.get(key_of(renumbered.new(entry.id))):
            pairs = zip(_headings_in(moving, entry)[1:], _headings_in(record, twin)[1:], strict=False)
            anchors |= {(entry.place.path, old.anchor): new.anchor for old, new in pairs if old.text == new.text}
    for target, place, _ in record.links if anchors else ():
        address, _, anchor = target.partition("#")
        path = posixpath.normpath(posixpath.join(posixpath.dirname(place.path), address)).lstrip("/")
        new = anchors.get((path if address else place.path, anchor), anchor)
        if new == anchor:
            continue
        source, index = record.documents[place.path].source, (place.line or 1) - 1
        at = source.text.find(f"#{anchor}", record.offset(place), source.line_end(record.offset(place))) + 1
        is_unchanged = source.lines[index] in renumbered.versions(place.path)
        if at and is_unchanged and index in renumbered.new_lines(record, place.path, renumbered.sides.kept):
            yield Edit(place.path, at, at + len(anchor), new)


def doubtful(renumbered: Renumbered, joined: Snapshot) -> Iterator[Place]:
    """The places that have an old id where it may be the moving side's.

    That is in code, in a line that both sides wrote or neither did, in a file's name and in a file that is no
    document.
    """
    record = joined.record
    yield from _in_other_files(renumbered, joined)
    holders: list[Holder | CitationRow] = [*record.entries, *record.rows, *record.citation_rows]
    settled = {
        holder.place[:2] for holder in holders if isinstance(holder, CitationRow) or holder.key in renumbered.ids
    }
    settled |= {end.place[:2] for end in record.relation_ends if end.standing == "stated" and not end.forward}
    for path in renumbered.paths(record):
        results, lines = renumbered.versions(path), record.documents[path].source.lines
        fresh, present = set(renumbered.new_lines(record, path, renumbered.sides.kept)), set(lines)
        missed = {old for new, old in results.items() if new not in present}
        for index, line in enumerate(lines):
            is_open = line in missed or (index in fresh and results.get(line, line) == line)
            if is_open and (path, index + 1) not in settled and renumbered.mention.search(line):
                yield Place(path, index + 1)


def _in_other_files(renumbered: Renumbered, joined: Snapshot) -> Iterator[Place]:
    tree, kept = joined.tree, renumbered.sides.staying.tree
    changed = [path for path, blob in tree.files.items() if blob != kept.files.get(path) and tree.is_plain(path)]
    yield from (
        Place(path) for path in changed if renumbered.mention.search(path) and path in renumbered.sides.moving.documents
    )
    for path, data in tree.read_all(path for path in changed if path not in joined.record.documents):
        if isinstance(data, bytes) and b"\0" not in data and renumbered.mention.search(text := text_of(data)):
            theirs = set(text_of(kept.read(path)).split("\n")) if kept.is_plain(path) else set()
            for number, line in enumerate(text.split("\n"), 1):
                if line not in theirs and renumbered.mention.search(line):
                    yield Place(path, number)


def _headings_in(record: Record, holder: Holder) -> Sequence[Heading]:
    return record.documents[holder.place.path].headings_in(holder.span)
