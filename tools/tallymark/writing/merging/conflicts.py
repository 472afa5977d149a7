"""A file with git's conflict markers, and the two versions that it holds."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tallymark.comparing.lines import common_ends

_HUNK = re.compile(
    rb"^(?P<opening>(?P<signs><{7,}) [^\n]*\n)(?P<ours>.*?)(?:^(?P<ancestor>\|{7,} [^\n]*\n).*?)?"
    rb"^(?P<divider>={7,}\r?\n)(?P<theirs>.*?)^(?P<closing>>{7,} [^\n]*\n)",
    re.DOTALL | re.MULTILINE,
)


class Markers(NamedTuple):
    """The marker lines as git wrote them. `ancestor` is empty unless it shows the common ancestor."""

    opening: bytes
    ancestor: bytes
    divider: bytes
    closing: bytes

    def around(self, base: Sequence[bytes], ours: Sequence[bytes], theirs: Sequence[bytes]) -> bytes:
        if self.ancestor:
            return b"".join([self.opening, *ours, self.ancestor, *base, self.divider, *theirs, self.closing])
        first, last = common_ends(ours, theirs)
        one, other = ours[first : len(ours) - last], theirs[first : len(theirs) - last]
        return b"".join(
            [*ours[:first], self.opening, *one, self.divider, *other, self.closing, *ours[len(ours) - last :]]
        )


class Conflicted(NamedTuple):
    """`ours` and `theirs` both have all that git merged, and all that was edited since outside the markers."""

    base: bytes
    ours: bytes
    theirs: bytes
    markers: Markers
    hunks: int
    ends_bare: bool


def read_conflicted(data: bytes, base: bytes, stages: Sequence[bytes]) -> Conflicted | None:
    """None where there are no markers, or it is not plain which lines are git's. An example that a side has is text."""
    hunks = [hunk for hunk in _HUNK.finditer(data) if not any(hunk[0] in stage for stage in stages)]
    for hunk in hunks:
        if len(re.findall(rb"(?m)^(?:[<=>]{%d})(?: |\r?$)" % len(hunk["signs"]), hunk[0])) != 3:
            return None
    if not hunks:
        return None
    between = [
        data[one:other]
        for one, other in zip(
            [0, *(hunk.end() for hunk in hunks)], [*(hunk.start() for hunk in hunks), len(data)], strict=True
        )
    ]
    ours, theirs = (
        b"".join(text + hunk[side] for text, hunk in zip(between, hunks, strict=False)) + between[-1]
        for side in ("ours", "theirs")
    )
    markers = Markers(*(hunks[0][name] or b"" for name in Markers._fields))
    return Conflicted(base, ours, theirs, markers, len(hunks), not any(stage.endswith(b"\n") for stage in stages))
