"""What a link leads to."""

from collections.abc import Sequence
from typing import NamedTuple

from tallymark.model.errors import CheckError
from tallymark.model.findings import FindingStatus
from tallymark.util.regexes import lazy_regex

# Matches GitHub's anchors for lines, such as "L10", "L10-L20" and "L10C3-L20C8". The groups are the line numbers.
_LINE_ANCHOR = lazy_regex(r"L([0-9]{1,12})(?:C[0-9]+)?(?:-L?([0-9]{1,12})(?:C[0-9]+)?)?")


def parse_line_anchor(anchor: str) -> tuple[int, ...]:
    """Return the one or two line numbers of an anchor such as `L10-L20`, or none for any other anchor."""
    match = _LINE_ANCHOR.fullmatch(anchor)
    return tuple(int(number) for number in match.groups() if number) if match else ()


def format_line_range(lines: Sequence[int]) -> str:
    """Return `L10` or `L10-L20`."""
    return "-".join(f"L{number}" for number in lines)


class Exemption(NamedTuple):
    """Why a link that leads to nothing is only a note. All the links that have the same exemption share that note."""

    reason: str  # Follows a count of links, as in "2 links like this ...".
    hint: str
    status: FindingStatus = "note"  # `pending` or `skip` if a fuller clone could decide it.


class LinkTarget(NamedTuple):
    """The file or folder that a link leads to."""

    path: str  # From the repository's root.
    exists: bool = True
    anchor: str = ""  # The fragment that the link asks for, without the `#`.
    anchors: frozenset[str] | None = None  # The anchors that the file has. None if they are unknown or were not needed.
    line_count: int | None = None  # None for a folder, or a file that was not read.
    similar_path: str | None = None  # For a missing target, a path that differs only in case, slashes or Unicode form.
    likely_path: str | None = None  # For a missing target, what the link would reach with `.md`, or from the root.
    is_untracked: bool = False  # For a missing target, whether it is on disk but not in git.
    renamed_to: "LinkTarget | None" = None  # For a missing target, what the link would reach if it followed a rename.
    did_exist: bool | None = False  # For a missing target, whether it was once there. None if the clone cannot tell.
    missing_folder: str | None = None  # For a missing target, the highest folder of its path that is missing too.
    error: CheckError | None = None  # For a missing target that is no path of the repository, what is wrong.
    exemption: Exemption | None = None
    site_tool: str | None = None  # The tool that builds the site on which the link was followed, if any.
    note_reason: str | None = None  # Why a dead link that keeps a finding of its own is only a note.
    line_suffix: str = ""  # The `:129` of `a.py:129`, which `anchor` has as `L129`.
    root_prefix: str = ""  # What stands for the repository's root in the link: `mdc:`, or the start of a URL.
    moved_lines: tuple[int, ...] = ()  # Where the text is now that its lines had when the link was written.

    @property
    def has_line_anchor(self) -> bool:
        """Whether its anchor names lines of a file that was read."""
        return self.line_count is not None and _LINE_ANCHOR.fullmatch(self.anchor) is not None

    @property
    def lacks_anchor(self) -> bool:
        """Whether the file is known to lack the link's anchor or lines."""
        anchor = self.anchor.removeprefix("user-content-")  # GitHub puts this before the id of each heading.
        if not anchor or anchor in (self.anchors or ()):
            return False
        if self.line_count is not None and (lines := parse_line_anchor(anchor)):
            return not all(0 < number <= self.line_count for number in lines)
        return self.anchors is not None and anchor.lower() not in self.anchors and anchor.lower() != "top"

    @property
    def is_dead(self) -> bool:
        """Whether the file or the anchor is missing."""
        return not self.exists or self.lacks_anchor
