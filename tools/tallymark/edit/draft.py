"""Collect changes to the working tree in memory, so that they can be checked before any of them is written."""

import posixpath
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from itertools import groupby
from pathlib import Path

from tallymark.edit.changes import FileChange, append_block, apply_edits, make_file_changed_error, write_changes
from tallymark.edit.write_lock import hold_write_lock
from tallymark.git.sparse_checkout import include_in_sparse_checkout
from tallymark.model.document import Document
from tallymark.model.errors import CheckError
from tallymark.model.findings import Edit, Finding
from tallymark.model.options import Options
from tallymark.model.paths import AGENT_FILES, CONFIG_PATH, VENDOR_AGENT_FILES
from tallymark.model.record import Record
from tallymark.parse.files import MERGE_CONFLICT_MESSAGE, decode_text_strictly
from tallymark.session.snapshots import OverlaySnapshot, SnapshotStore, open_snapshots

# Of files with the same bytes, the last in this order is the record file, and the others are its copies.
_AGENT_FILES = tuple(reversed(AGENT_FILES))


class Draft:
    """The working tree with unsaved changes. Nothing is written to disk until `save` is called."""

    def __init__(self, snapshots: SnapshotStore) -> None:
        self.snapshots = snapshots
        self.original = OverlaySnapshot(snapshots, {})  # The working tree without the changes.
        self.snapshot = self.original  # The working tree with the changes.
        self.fixed_findings: list[Finding] = []  # The findings whose edits have been applied.
        self.other_documents: dict[str, Document] = {}  # Those that edits may refer to and that the record lacks.
        # File contents by path. None stands for a file that does not exist.
        self._original_files: dict[str, bytes | None] = {}
        self._edited_files: dict[str, bytes | None] = {}

    def copy(self) -> "Draft":
        """Return a draft with the same changes, which can be edited without affecting this one."""
        other = Draft(self.snapshots)
        other._original_files = self._original_files
        other.other_documents = self.other_documents
        other.original = self.original
        other.set_files(self._edited_files)
        return other

    def adopt_changes(self, copy: "Draft") -> None:
        """Take over the changes that were made in a copy of this draft."""
        self._edited_files = copy._edited_files
        self.snapshot = copy.snapshot
        self.fixed_findings += copy.fixed_findings

    @property
    def record(self) -> Record:
        """The record with the draft's changes."""
        return self.snapshot.record

    def read_file(self, path: str) -> bytes | None:
        """Return a file's contents with the draft's changes, or None if it does not exist."""
        if path not in self._original_files:
            tree = self.snapshot.tree
            self._original_files[path] = tree.read(path) if path in tree.files else None
        return self._edited_files.get(path, self._original_files[path])

    def set_files(self, files: Mapping[str, bytes | None]) -> None:
        """Replace the contents of these files. None removes a file."""
        for path in files:
            self.read_file(path)  # This remembers the original contents.
        self._edited_files |= files
        self.snapshot = OverlaySnapshot(self.snapshots, self._edited_files) if self._edited_files else self.original

    def compute_edited_files(self, snapshot: OverlaySnapshot, edits: Iterable[Edit]) -> dict[str, bytes]:
        """Apply the edits to the files of a snapshot, and return the new contents. The draft is not changed."""
        files = {}
        sorted_edits = sorted(edits, key=lambda edit: edit.path)
        for path, file_edits in groupby(sorted_edits, key=lambda edit: edit.path):
            if path in snapshot.files:
                data = snapshot.files[path]
            else:
                self.require_unchanged(snapshot.record, path)
                data = self.read_file(path)
            files[path] = apply_edits(data or b"", file_edits)
        return files

    def require_unchanged(self, record: Record, path: str) -> None:
        """Raise CheckError if a file is not the text that the record was read from, since edits would be misplaced."""
        current_text = decode_text_strictly(path, self.read_file(path) or b"")
        if path == CONFIG_PATH:
            parsed_text = record.config.text
        else:
            parsed_text = (record.documents.get(path) or self.other_documents[path]).source.text
        if current_text.removesuffix("\n") != parsed_text.removesuffix("\n"):
            raise make_file_changed_error(path)

    def preview_record(self, files: Mapping[str, bytes]) -> Record:
        """Parse the record files as they would be with these contents. The draft is not changed."""
        return OverlaySnapshot(self.snapshots, {**self._edited_files, **files}).outline

    def apply_edits(self, edits: Iterable[Edit]) -> None:
        """Apply edits whose offsets refer to the draft's current text."""
        if files := self.compute_edited_files(self.snapshot, edits):
            self._set_files_and_copies(files)

    def add_section(self, name: str, heading: str, text: str) -> None:
        """Add a section to the end of the file `name`, creating the file if necessary."""
        path = self.snapshot.tree.resolve_symlinks(name) or name
        # A SECTIONS line lists the file's `##` headings, so another one would make it false.
        has_sections_line = any(line.place.path == path for line in self.record.sections_lines)
        hashes = "###" if has_sections_line else "##"
        data = self.read_file(path) or f"# {name}\n".encode()
        self._set_files_and_copies({path: append_block(data, f"{hashes} {heading}\n\n{text}")})

    def _set_files_and_copies(self, files: Mapping[str, bytes]) -> None:
        """Replace these files, and a CLAUDE.md or GEMINI.md with the same bytes, which would otherwise go stale."""
        copies = {}
        for folder in {posixpath.dirname(path) for path in files if posixpath.basename(path) in AGENT_FILES}:
            paths = [posixpath.join(folder, name) for name in _AGENT_FILES]
            new_by_old = {self.read_file(path): files[path] for path in paths if path in files}
            for path in (posixpath.join(folder, name) for name in VENDOR_AGENT_FILES):
                is_copy = self.snapshot.tree.is_regular_file(path) and self.read_file(path) in new_by_old
                if is_copy and path in self.record.documents:
                    copies[path] = new_by_old[self.read_file(path)]
        self.set_files({**files, **copies})

    def apply_fixes(self, findings: Iterable[Finding], protected_paths: Container[str] = ()) -> set[str]:
        """Apply the edits of each finding that touches no protected path, and return the paths that were edited."""
        fixable_findings = [
            finding
            for finding in findings
            if finding.edits and not any(edit.path in protected_paths for edit in finding.edits)
        ]
        edits = [edit for finding in fixable_findings for edit in finding.edits]
        self.apply_edits(edits)
        self.fixed_findings += fixable_findings
        return {edit.path for edit in edits}

    def require_readable_record(self) -> None:
        """Raise CheckError if a part of the record cannot be read, since a writer could then reuse an id."""
        finding = self.record.first_blocking_finding
        if finding is None:
            return
        hint = finding.hint
        if finding.message == MERGE_CONFLICT_MESSAGE:
            hint = "run `tallymark reconcile`, or resolve it by hand"
        raise CheckError(f"{finding.message}; nothing was written", hint, finding.place)

    @property
    def changes(self) -> list[FileChange]:
        """The files that differ from the working tree, sorted by path."""
        return [
            FileChange(path, before=self._original_files[path], after=data or b"", is_removal=data is None)
            for path, data in sorted(self._edited_files.items())
            if data != self._original_files[path]
        ]

    def save(self, paths_to_stage: Sequence[str] = ()) -> None:
        """Write all of the changes to disk and stage these paths, or do none of it."""
        root = self.snapshots.repository.root
        tree = self.snapshots.subject.tree
        changes = self.changes
        include_in_sparse_checkout(tree, (change.path for change in changes))
        changes = [_match_disk(root, change) if change.path in tree.sparse_paths else change for change in changes]
        write_changes(root, changes, paths_to_stage)


def _match_disk(root: Path, change: FileChange) -> FileChange:
    """Return a change to a file that was read from git, as it applies to what is on disk now.

    Git may have checked the file out with other line ends. It is still absent if it is only marked `skip-worktree`.
    """
    file = root / change.path
    if not file.is_file():
        return change._replace(before=None)
    data = file.read_bytes()
    if change.before is not None and data == change.before.replace(b"\n", b"\r\n"):
        return change._replace(before=data, after=change.after.replace(b"\n", b"\r\n"))
    return change


@contextmanager
def open_draft(folder: Path, options: Options, dry_run: bool) -> Iterator[Draft]:
    """Open a draft of the working tree. Unless this is a dry run, other writers wait until it is closed."""
    with open_snapshots(folder, options._replace(as_committed=True)) as snapshots:
        lock = nullcontext() if dry_run else hold_write_lock(snapshots.repository, options.track_progress)
        with lock:
            yield Draft(snapshots)
