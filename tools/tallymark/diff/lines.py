"""The lines that two texts share."""

import difflib
from collections.abc import Sequence
from itertools import takewhile
from typing import AnyStr


def count_common_end_lines(one: Sequence[AnyStr], other: Sequence[AnyStr]) -> tuple[int, int]:
    """How many lines both start with, and how many more both end with."""

    def alike(left: Sequence[AnyStr], right: Sequence[AnyStr]) -> int:
        return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(left, right, strict=False)))

    first = alike(one, other)
    return first, alike(one[first:][::-1], other[first:][::-1])


def match_unchanged_lines(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """For each line of `new` that a diff finds in `old`, its index there."""
    first, last = count_common_end_lines(old, new)
    middle = difflib.SequenceMatcher(None, old[first : len(old) - last], new[first : len(new) - last])
    blocks = [(a + first, b + first, size) for a, b, size in middle.get_matching_blocks()]
    blocks += (0, 0, first), (len(old) - last, len(new) - last, last)
    return {b + step: a + step for a, b, size in blocks for step in range(size)}
