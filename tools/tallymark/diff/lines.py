"""Find the lines that two texts share."""

import difflib
from collections.abc import Iterable, Sequence
from typing import AnyStr


def count_common_prefix(left: Iterable[AnyStr], right: Iterable[AnyStr]) -> int:
    """Return the number of equal items at the start of two sequences."""
    count = 0
    for left_item, right_item in zip(left, right, strict=False):
        if left_item != right_item:
            break
        count += 1
    return count


def count_common_end_lines(left: Sequence[AnyStr], right: Sequence[AnyStr]) -> tuple[int, int]:
    """Return how many lines both texts start with, and how many of the remaining lines both end with."""
    leading = count_common_prefix(left, right)
    trailing = count_common_prefix(reversed(left[leading:]), reversed(right[leading:]))
    return leading, trailing


def match_unchanged_lines(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """Map the index of each line of `new` that a diff finds unchanged to its index in `old`."""
    leading, trailing = count_common_end_lines(old, new)
    old_end = len(old) - trailing
    new_end = len(new) - trailing
    matcher = difflib.SequenceMatcher(None, old[leading:old_end], new[leading:new_end])
    blocks = [(block.a + leading, block.b + leading, block.size) for block in matcher.get_matching_blocks()]
    blocks += [(0, 0, leading), (old_end, new_end, trailing)]
    return {new_start + step: old_start + step for old_start, new_start, size in blocks for step in range(size)}
