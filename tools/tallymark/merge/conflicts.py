"""Parse and write git's conflict markers."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tallymark.diff.lines import count_common_end_lines

# "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> topic\n"
_HUNK = re.compile(rb"(?ms)^(?P<opening>(?P<signs><{7,}) [^\n]*\n)(?P<body>.*?)^(?P<closing>>{7,} [^\n]*\n)")
# The length of a marker is configurable, so these three patterns take it as "%d".
# "<<<<<<< "
_OPENING_PATTERN = rb"(?m)^<{%d} "
# "||||||| 1234abc\n"
_ANCESTOR_PATTERN = rb"(?m)^\|{%d} [^\n]*\n"
# "=======\n"
_DIVIDER_PATTERN = rb"(?m)^={%d}\r?\n"


class ConflictMarkers(NamedTuple):
    """The marker lines of a conflict, as git wrote them."""

    opening: bytes
    ancestor: bytes  # Empty unless the conflict style shows the common ancestor.
    divider: bytes
    closing: bytes

    def format_conflict(self, base: Sequence[bytes], ours: Sequence[bytes], theirs: Sequence[bytes]) -> bytes:
        """Write the lines of three versions as a conflict with these markers.

        If the ancestor is not shown, the lines that both sides start or end with go outside the markers.
        """
        if self.ancestor:
            return b"".join([self.opening, *ours, self.ancestor, *base, self.divider, *theirs, self.closing])
        leading, trailing = count_common_end_lines(ours, theirs)
        our_end = len(ours) - trailing
        their_end = len(theirs) - trailing
        conflict = [self.opening, *ours[leading:our_end], self.divider, *theirs[leading:their_end], self.closing]
        return b"".join([*ours[:leading], *conflict, *ours[our_end:]])


class ConflictedFile(NamedTuple):
    """The three versions of a file that has conflict markers.

    When `ours` and `theirs` are read from the markers, both include everything that git merged cleanly and any edits
    made since outside the markers.
    """

    base: bytes
    ours: bytes
    theirs: bytes
    markers: ConflictMarkers
    hunk_count: int
    lacks_final_newline: bool


class _ConflictHunk(NamedTuple):
    ours: bytes
    theirs: bytes
    markers: ConflictMarkers


def parse_conflicted_file(data: bytes, *, base: bytes, our_stage: bytes, their_stage: bytes) -> ConflictedFile | None:
    """Split a file with conflict markers into its two sides. The other arguments are its versions in git's index.

    Return None if there are no markers, or if it is unclear which lines are git's. A conflict that one side already
    contains, such as an example in documentation, is ordinary text.
    """
    our_parts: list[bytes] = []
    their_parts: list[bytes] = []
    hunks = []
    position = 0
    for match in _HUNK.finditer(data):
        if match[0] in our_stage or match[0] in their_stage:
            continue
        hunk = _parse_hunk(match, our_stage, their_stage)
        if not hunk:
            return None
        shared_text = data[position : match.start()]
        our_parts += [shared_text, hunk.ours]
        their_parts += [shared_text, hunk.theirs]
        hunks.append(hunk)
        position = match.end()
    if not hunks:
        return None
    return ConflictedFile(
        base=base,
        ours=b"".join([*our_parts, data[position:]]),
        theirs=b"".join([*their_parts, data[position:]]),
        markers=hunks[0].markers,
        hunk_count=len(hunks),
        lacks_final_newline=not our_stage.endswith(b"\n") and not their_stage.endswith(b"\n"),
    )


def _parse_hunk(match: re.Match[bytes], our_stage: bytes, their_stage: bytes) -> _ConflictHunk | None:
    """Split one conflict at its divider. Return None if that is ambiguous, or if another conflict is nested in it."""
    body = match["body"]
    marker_length = len(match["signs"])
    if re.search(_OPENING_PATTERN % marker_length, body):
        return None
    ancestor = re.search(_ANCESTOR_PATTERN % marker_length, body)
    ancestor_line = ancestor[0] if ancestor else b""
    search_start = ancestor.end() if ancestor else 0
    candidates = []
    for divider in re.compile(_DIVIDER_PATTERN % marker_length).finditer(body, search_start):
        markers = ConflictMarkers(
            opening=match["opening"], ancestor=ancestor_line, divider=divider[0], closing=match["closing"]
        )
        our_end = (ancestor or divider).start()
        candidates.append(_ConflictHunk(ours=body[:our_end], theirs=body[divider.end() :], markers=markers))
    if len(candidates) > 1:
        # `=======` also underlines a heading. Git's divider has our text before it and theirs after it.
        candidates = [
            hunk for hunk in candidates if hunk.ours.rstrip() in our_stage and hunk.theirs.rstrip() in their_stage
        ]
    return candidates[0] if len(candidates) == 1 else None
