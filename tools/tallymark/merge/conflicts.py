"""A file with git's conflict markers, and the two versions that it holds."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tallymark.diff.lines import count_common_end_lines

_HUNK = re.compile(rb"(?ms)^(?P<opening>(?P<signs><{7,}) [^\n]*\n)(?P<body>.*?)^(?P<closing>>{7,} [^\n]*\n)")


class ConflictMarkers(NamedTuple):
    """The marker lines as git wrote them. `ancestor` is empty unless it shows the common ancestor."""

    opening: bytes
    ancestor: bytes
    divider: bytes
    closing: bytes

    def format_conflict(self, base: Sequence[bytes], ours: Sequence[bytes], theirs: Sequence[bytes]) -> bytes:
        if self.ancestor:
            return b"".join([self.opening, *ours, self.ancestor, *base, self.divider, *theirs, self.closing])
        first, last = count_common_end_lines(ours, theirs)
        one, other = ours[first : len(ours) - last], theirs[first : len(theirs) - last]
        return b"".join(
            [*ours[:first], self.opening, *one, self.divider, *other, self.closing, *ours[len(ours) - last :]]
        )


class ConflictedFile(NamedTuple):
    """Read from the markers, both sides have all that git merged, and all that was edited since around them."""

    base: bytes
    ours: bytes
    theirs: bytes
    markers: ConflictMarkers
    hunk_count: int
    lacks_final_newline: bool


class _Hunk(NamedTuple):
    ours: bytes
    theirs: bytes
    markers: ConflictMarkers


def parse_conflicted_file(data: bytes, base: bytes, stages: Sequence[bytes]) -> ConflictedFile | None:
    """None where there are no markers, or it is not plain which lines are git's. An example that a side has is text."""
    ours, theirs, hunks, done = list[bytes](), list[bytes](), [], 0
    for match in _HUNK.finditer(data):
        if any(match[0] in stage for stage in stages):
            continue
        if not (hunk := _hunk(match, stages)):
            return None
        ours += data[done : match.start()], hunk.ours
        theirs += data[done : match.start()], hunk.theirs
        hunks.append(hunk)
        done = match.end()
    if not hunks:
        return None
    ends_bare = not any(stage.endswith(b"\n") for stage in stages)
    return ConflictedFile(
        base, b"".join([*ours, data[done:]]), b"".join([*theirs, data[done:]]), hunks[0].markers, len(hunks), ends_bare
    )


def _hunk(match: re.Match[bytes], stages: Sequence[bytes]) -> _Hunk | None:
    """`=======` also underlines a heading. Of several, git's is the one that stands between the two sides' texts."""
    body, size = match["body"], len(match["signs"])
    ancestor = re.search(rb"(?m)^\|{%d} [^\n]*\n" % size, body)
    readings = [
        _Hunk(
            body[: (ancestor or divider).start()],
            body[divider.end() :],
            ConflictMarkers(match["opening"], ancestor[0] if ancestor else b"", divider[0], match["closing"]),
        )
        for divider in re.compile(rb"(?m)^={%d}\r?\n" % size).finditer(body, ancestor.end() if ancestor else 0)
    ]
    if len(readings) > 1:
        readings = [one for one in readings if one.ours.rstrip() in stages[0] and one.theirs.rstrip() in stages[1]]
    is_nested = re.search(rb"(?m)^<{%d} " % size, body)
    return readings[0] if len(readings) == 1 and not is_nested else None
