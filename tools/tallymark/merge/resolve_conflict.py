"""Resolve one conflict in which only counts and added entries, rows and relations clash."""

import difflib
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from tallymark.merge.segments import MergeSegment

# The new text for each range of the base, by its start and end. An empty range is an insertion.
_TextEdits = dict[tuple[int, int], list[MergeSegment]]


class UnresolvableConflictError(Exception):
    """The conflict has to be resolved by a person."""


class _SideChanges(NamedTuple):
    """What one side did to the base. Positions are indexes into the base's segments."""

    unchanged: dict[int, MergeSegment]  # The side's own copy, whose counts and padding may differ.
    added: defaultdict[int, list[MergeSegment]]  # New entries, rows and relations.
    added_after_text: defaultdict[int, list[MergeSegment]]  # The same, where they follow text inserted there.
    text_edits: _TextEdits


class _JoinedAdditions(NamedTuple):
    """What both sides added at one position."""

    leading: list[MergeSegment]  # Rows and relations that belong to the text above.
    entries: list[MergeSegment]


def resolve_conflict(
    base: Sequence[MergeSegment],
    kept: Sequence[MergeSegment],
    moving: Sequence[MergeSegment],
    *,
    newest_first: bool,
    blank_line: MergeSegment,
) -> list[MergeSegment]:
    """Return the base with both sides' additions and at most one side's changes to its text.

    Raise UnresolvableConflictError if the sides changed the text in different ways, or if something was added inside
    changed text. `blank_line` is put between entries that would otherwise touch.
    """
    kept_changes = _find_changes(base, kept)
    moving_changes = _find_changes(base, moving)
    text_edits = _choose_text_edits(base, kept_changes.text_edits, moving_changes.text_edits)
    if _has_addition_inside(kept_changes, text_edits) or _has_addition_inside(moving_changes, text_edits):
        raise UnresolvableConflictError
    edit_ends = {start: end for start, end in text_edits if start < end}
    join = partial(_join_additions, newest_first=newest_first, blank_line=blank_line)
    result = []
    position = 0
    while True:
        inserted_text = text_edits.get((position, position), [])
        before = join(kept_changes.added[position], moving_changes.added[position])
        after = join(kept_changes.added_after_text[position], moving_changes.added_after_text[position])
        # A new section comes after new entries. Text that was added to the end of an entry stays in that entry.
        if _starts_section(inserted_text):
            result += [*before.leading, *before.entries, *inserted_text]
        else:
            result += [*before.leading, *inserted_text, *before.entries]
        result += [*after.leading, *after.entries]
        if position == len(base):
            return result
        if position in edit_ends:
            result += text_edits[position, edit_ends[position]]
            position = edit_ends[position]
        else:
            original = base[position]
            copies = (changes.unchanged.get(position, original) for changes in (kept_changes, moving_changes))
            result.append(next((copy for copy in copies if copy.raw != original.raw), original))
            position += 1


def _find_changes(base: Sequence[MergeSegment], side: Sequence[MergeSegment]) -> _SideChanges:
    """Compare a side with the base, and separate its additions from its changes to the text."""
    changes = _SideChanges(unchanged={}, added=defaultdict(list), added_after_text=defaultdict(list), text_edits={})
    matcher = difflib.SequenceMatcher(None, _list_normalized_texts(base), _list_normalized_texts(side))
    for tag, start, end, side_start, side_end in matcher.get_opcodes():
        segments = list(side[side_start:side_end])
        if tag == "equal":
            changes.unchanged.update(zip(range(start, end), segments, strict=True))
            continue
        text_end = len(segments) - _count_leading_additions(segments[::-1])
        text_start = _count_leading_additions(segments[:text_end])
        text = segments[text_start:text_end]
        if text or start < end:
            changes.text_edits[start, end] = text
        changes.added[start] += segments[:text_start]
        if text and start == end:
            changes.added_after_text[end] += segments[text_end:]
        else:
            changes.added[end] += segments[text_end:]
    return changes


def _list_normalized_texts(segments: Sequence[MergeSegment]) -> list[str]:
    return [segment.normalized_text for segment in segments]


def _count_leading_additions(segments: Sequence[MergeSegment]) -> int:
    """Return the number of segments before the first line of text, or 0 if all of those are blank."""
    leading = list(takewhile(lambda segment: segment.kind != "text", segments))
    return 0 if _is_blank(leading) else len(leading)


def _is_blank(segments: Sequence[MergeSegment]) -> bool:
    return all(segment.kind == "blank" for segment in segments)


def _choose_text_edits(base: Sequence[MergeSegment], kept_edits: _TextEdits, moving_edits: _TextEdits) -> _TextEdits:
    """Return the edits of the side that changed more than blank lines. Raise if both did, in different ways."""
    kept_rewording = _select_rewording(base, kept_edits)
    moving_rewording = _select_rewording(base, moving_edits)
    if kept_rewording and moving_rewording and kept_rewording != moving_rewording:
        raise UnresolvableConflictError
    if moving_rewording:
        return moving_edits
    return kept_edits or moving_edits


def _select_rewording(base: Sequence[MergeSegment], edits: _TextEdits) -> dict[tuple[int, int], list[str]]:
    """Return the normalized text of the edits that change more than blank lines."""
    return {
        (start, end): _list_normalized_texts(segments)
        for (start, end), segments in edits.items()
        if not _is_blank([*base[start:end], *segments])
    }


def _has_addition_inside(changes: _SideChanges, text_edits: _TextEdits) -> bool:
    """Tell whether a side added something in the middle of a range that is replaced."""
    additions = [*changes.added.items(), *changes.added_after_text.items()]
    positions = [position for position, segments in additions if segments]
    return any(start < position < end for start, end in text_edits for position in positions)


def _starts_section(segments: Sequence[MergeSegment]) -> bool:
    """Tell whether the first segment that is not blank is a heading. That is also true if there is none."""
    return next((segment.normalized_text.startswith("#") for segment in segments if segment.kind != "blank"), True)


def _join_additions(
    kept: list[MergeSegment], moving: list[MergeSegment], *, newest_first: bool, blank_line: MergeSegment
) -> _JoinedAdditions:
    """Join what the two sides added at one position. Anything that both added appears once."""
    from_kept = [_choose_fuller_version(segment, moving) for segment in kept]
    from_moving = [segment for segment in moving if not any(_is_same_addition(segment, other) for other in kept)]
    if from_kept and _is_blank(from_moving):
        from_moving = []
    kept_leading, kept_entries = _split_at_first_entry(from_kept)
    moving_leading, moving_entries = _split_at_first_entry(from_moving)
    if newest_first:
        entries = _join_entries(moving_entries, kept_entries, blank_line)
    else:
        entries = _join_entries(kept_entries, moving_entries, blank_line)
    return _JoinedAdditions(leading=kept_leading + moving_leading, entries=entries)


def _split_at_first_entry(segments: list[MergeSegment]) -> tuple[list[MergeSegment], list[MergeSegment]]:
    leading = list(takewhile(lambda segment: segment.kind != "entry", segments))
    return leading, segments[len(leading) :]


def _join_entries(upper: list[MergeSegment], lower: list[MergeSegment], blank_line: MergeSegment) -> list[MergeSegment]:
    """Join two runs of entries, with a blank line between them unless one of them already has it."""
    if upper and lower:
        line_above = upper[-1].raw.splitlines()[-1]
        line_below = lower[0].raw.splitlines()[0]
        if line_above.strip() and line_below.strip():
            return [*upper, blank_line, *lower]
    return upper + lower


def _is_same_addition(segment: MergeSegment, other: MergeSegment) -> bool:
    if segment.kind == "blank":
        return False
    has_same_identity = segment.identity is not None and segment.identity == other.identity
    return has_same_identity or segment.normalized_text == other.normalized_text


def _choose_fuller_version(segment: MergeSegment, others: Sequence[MergeSegment]) -> MergeSegment:
    """Return the segment, or the other side's version of it if that is longer.

    Both sides may have the same entry, as after a squash. Raise unless the longer version has every line of the shorter
    one, in order.
    """
    other_version = next((other for other in others if _is_same_addition(segment, other)), segment)
    longer, shorter = sorted((segment, other_version), key=lambda version: -len(version.normalized_text))
    # `in` consumes the iterator, so each line is looked for after the previous one.
    remaining_lines = iter(longer.normalized_text.split("\n"))
    if not all(line in remaining_lines for line in shorter.normalized_text.split("\n")):
        raise UnresolvableConflictError
    return longer
