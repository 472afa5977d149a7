"""What a link leads to."""

from typing import NamedTuple


class LinkTarget(NamedTuple):
    """The file or folder that a relative link leads to."""

    path: str  # From the repository's root.
    exists: bool = True
    anchor: str = ""  # The fragment that the link asks for, without the `#`.
    anchors: frozenset[str] | None = None  # The anchors that the file has. None if they are unknown or were not needed.
    line_count: int | None = None  # None for a folder, or a file that was not read.
    similar_path: str | None = None  # For a missing target, a path that differs only in case, slashes or Unicode form.
    is_untracked: bool = False  # For a missing target, whether it is on disk but not in git.
    is_generated: bool = False  # Whether it exists only in a site that is built from the files.
    renamed_to: "LinkTarget | None" = None  # For a missing target, what the link would reach if it followed a rename.
