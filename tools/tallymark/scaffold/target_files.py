"""Reading the files that `init` may write, and planning additions to them."""

import os
from pathlib import Path
from typing import NamedTuple

from tallymark.edit.changes import FileChange, append_block
from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.model.record import Record
from tallymark.parse.files import find_encoding_error, find_markdown_errors, parse_document
from tallymark.scaffold.templates import render_template
from tallymark.session.snapshots import Snapshot


class TargetFile(NamedTuple):
    """A file that `init` may create or change."""

    path: str  # From the repository's root, with symlinks resolved.
    content: bytes | None  # None if the file does not exist.


def read_target_file(snapshot: Snapshot, name: str) -> TargetFile:
    """Return the file that a name leads to, or raise if it could not be written safely."""
    root = snapshot.repository.root.resolve()
    path = (root / name).resolve()
    if not path.is_relative_to(root) or ".git" in path.relative_to(root).parts:
        raise CheckError(f"{name} leads out of the repository", "put the file itself there", Place(name))
    tree = snapshot.tree
    relative_path = path.relative_to(root).as_posix()
    tree_path = tree.resolve_symlinks(relative_path) or ""
    if tree.is_submodule(tree_path):
        raise CheckError(f"{name} would be inside the submodule {tree_path}", "move the submodule, and run init again")
    if tree.is_regular_file(relative_path) and not path.exists():
        raise CheckError(f"{name} is tracked, but not checked out", "run `git sparse-checkout disable` first")
    _require_no_conflict_on_disk(name, path)
    content = path.read_bytes() if path.exists() else None
    return TargetFile(relative_path, content)


def plan_appended_section(snapshot: Snapshot, name: str, section: str, description: str) -> FileChange:
    """Return the change that appends a section to a Markdown file. A missing file starts from its template."""
    path, before = read_target_file(snapshot, name)
    if before is None:
        template = render_template(f"{name}.template").encode()
        return FileChange(path, before=None, after=append_block(template, section), description=description)
    if encoding_error := find_encoding_error(path, before):
        raise encoding_error
    if markdown_error := next(find_markdown_errors(parse_document(path, before)), None):
        raise CheckError(markdown_error.message, markdown_error.hint, markdown_error.place)
    return FileChange(path, before, after=append_block(before, section), description=description)


def format_next_id(record: Record, series: str) -> str:
    """Return the id that follows the last one of a series, such as `DRV-03`."""
    last_item = record.last_item_by_series.get(series)
    number = last_item.key.number + 1 if last_item else 1
    return f"{series}-{number:02}"


def _require_no_conflict_on_disk(name: str, path: Path) -> None:
    """Raise if something that is already on disk is in the way of a file at this path."""
    if os.path.lexists(path) and not path.is_file():
        raise CheckError(f"{name} is not a file", "move it away, and run init again", Place(name))
    ancestor = next(parent for parent in path.parents if parent.exists())
    if not ancestor.is_dir():
        raise CheckError(f"{name} cannot be made, because {ancestor.name} is a file", "rename that file")

    child = path.relative_to(ancestor).parts[0]
    siblings = os.listdir(ancestor)
    if child in siblings:
        return
    for sibling in siblings:
        if sibling.lower() == child.lower():  # On macOS and Windows the two would be one file.
            raise CheckError(f"{sibling} differs from {child} only in letter case", f"run `git mv {sibling} {child}`")
