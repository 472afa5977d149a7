"""Resolving one conflict, where all that clashes is entries, rows and relations that were added, and counts."""

import difflib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from tallymark.merge.segments import MergeSegment


class _Changes(NamedTuple):
    """What one side did, by positions in the base. `added` has True in its key for what follows new text there."""

    unchanged: dict[int, MergeSegment]
    added: defaultdict[tuple[int, bool], list[MergeSegment]]
    edits: dict[tuple[int, int], list[MergeSegment]]


class UnresolvableConflictError(Exception):
    """The conflict is for a person."""


def _changes(base: Sequence[MergeSegment], side: Sequence[MergeSegment]) -> _Changes:
    changes = _Changes({}, defaultdict(list), {})
    old, new = ([piece.normalized_text for piece in pieces] for pieces in (base, side))
    for tag, start, end, first, last in difflib.SequenceMatcher(None, old, new).get_opcodes():
        pieces = list(side[first:last])
        if tag == "equal":
            changes.unchanged.update(zip(range(start, end), pieces, strict=True))
            continue
        trail = _addition(pieces[::-1])[::-1]
        lead = _addition(pieces[: len(pieces) - len(trail)])
        core = pieces[len(lead) : len(pieces) - len(trail)]
        if core or start < end:
            changes.edits[start, end] = core
        changes.added[start, False] += lead
        changes.added[end, bool(core) and start == end] += trail
    return changes


def _addition(pieces: Sequence[MergeSegment]) -> list[MergeSegment]:
    run = list(takewhile(lambda piece: piece.kind != "text", pieces))
    return run if any(piece.kind != "blank" for piece in run) else []


def resolve_conflict(
    base: Sequence[MergeSegment],
    kept: Sequence[MergeSegment],
    moving: Sequence[MergeSegment],
    newest_first: bool,
    blank: MergeSegment,
) -> list[MergeSegment]:
    """At most one side may have changed words."""
    one, other = _changes(base, kept), _changes(base, moving)
    edits = _edits(base, one, other)
    positions = [position for side in (one, other) for (position, _), pieces in side.added.items() if pieces]
    if any(start < position < end for start, end in edits for position in positions):
        raise UnresolvableConflictError
    ends, result, position = {start: end for start, end in edits if start < end}, [], 0
    while True:
        inserted = edits.get((position, position), [])
        before, after = (
            _both(one.added[position, late], other.added[position, late], newest_first, blank) for late in (False, True)
        )
        # Words that were added to the end of an entry stay in it. A new section comes after new entries.
        is_section = next((piece.normalized_text.startswith("#") for piece in inserted if piece.kind != "blank"), True)
        result += [*before[0], *(before[1] + inserted if is_section else inserted + before[1]), *after[0], *after[1]]
        if position == len(base):
            return result
        if position in ends:
            result += edits[position, ends[position]]
            position = ends[position]
        else:
            versions = (side.unchanged.get(position, base[position]) for side in (one, other))
            result.append(next((piece for piece in versions if piece.raw != base[position].raw), base[position]))
            position += 1


def _edits(base: Sequence[MergeSegment], *sides: _Changes) -> dict[tuple[int, int], list[MergeSegment]]:
    """Those of the side that changed words, or that changed more than blank lines."""
    worded = [
        {
            (start, end): [piece.normalized_text for piece in core]
            for (start, end), core in side.edits.items()
            if any(piece.kind != "blank" for piece in (*base[start:end], *core))
        }
        for side in sides
    ]
    if all(worded) and worded[0] != worded[1]:
        raise UnresolvableConflictError
    return sides[1].edits if worded[1] else sides[0].edits or sides[1].edits


def _both(
    kept: list[MergeSegment], moving: list[MergeSegment], newest_first: bool, blank: MergeSegment
) -> tuple[list[MergeSegment], list[MergeSegment]]:
    """What both sides added at one place: what belongs to the text above, and then the entries."""
    kept, moving = (
        list(_fuller(kept, moving)),
        [piece for piece in moving if not any(_is_one(piece, twin) for twin in kept)],
    )
    if all(piece.kind == "blank" for piece in moving) and kept:
        moving = []
    heads = [list(takewhile(lambda piece: piece.kind != "entry", pieces)) for pieces in (kept, moving)]
    first, second = kept[len(heads[0]) :], moving[len(heads[1]) :]
    if newest_first:
        first, second = second, first
    touch = first and second and first[-1].raw.splitlines()[-1].strip() and second[0].raw.splitlines()[0].strip()
    return heads[0] + heads[1], [*first, *([blank] if touch else []), *second]


def _is_one(piece: MergeSegment, other: MergeSegment) -> bool:
    return piece.kind != "blank" and (
        piece.normalized_text == other.normalized_text
        or (piece.identity is not None and piece.identity == other.identity)
    )


def _fuller(kept: list[MergeSegment], moving: list[MergeSegment]) -> Iterator[MergeSegment]:
    """Both sides may have one entry, as after a squash. Then one version must have every line of the other."""
    for piece in kept:
        twin = next((other for other in moving if _is_one(piece, other)), piece)
        longer, shorter = sorted((piece, twin), key=lambda one: -len(one.normalized_text))
        lines = iter(longer.normalized_text.split("\n"))
        if not all(line in lines for line in shorter.normalized_text.split("\n")):
            raise UnresolvableConflictError
        yield longer
