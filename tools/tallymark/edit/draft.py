"""The working tree as a writer would leave it. Nothing is on disk until the whole of it is saved."""

from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from itertools import groupby
from pathlib import Path

from tallymark.edit.changes import FileChange, append_block, apply_edits, make_file_changed_error, write_changes
from tallymark.edit.write_lock import hold_write_lock
from tallymark.model.errors import CheckError
from tallymark.model.findings import Edit, Finding
from tallymark.model.options import Options
from tallymark.model.paths import CONFIG_PATH
from tallymark.model.record import Record
from tallymark.parse.files import MERGE_CONFLICT_MESSAGE, decode_text_strictly
from tallymark.session.snapshots import OverlaySnapshot, SnapshotStore, open_snapshots


class Draft:
    """`fixed` are the findings whose edits it has taken."""

    def __init__(self, snapshots: SnapshotStore) -> None:
        self.snapshots, self.snapshot = snapshots, OverlaySnapshot(snapshots, {})
        self.original, self.fixed_findings = self.snapshot, list[Finding]()
        self._before: dict[str, bytes | None] = {}
        self._after: dict[str, bytes | None] = {}

    def copy(self) -> "Draft":
        other = Draft(self.snapshots)
        other._before = self._before
        other.original = self.original
        other.set_files(self._after)
        return other

    def adopt_changes(self, copy: "Draft") -> None:
        """Make the changes of a copy of this draft its own."""
        self._after, self.snapshot = copy._after, copy.snapshot
        self.fixed_findings += copy.fixed_findings

    @property
    def record(self) -> Record:
        return self.snapshot.record

    def read_file(self, path: str) -> bytes | None:
        if path not in self._before:
            tree = self.snapshot.tree
            self._before[path] = tree.read(path) if path in tree.files else None
        return self._after.get(path, self._before[path])

    def set_files(self, files: Mapping[str, bytes | None]) -> None:
        """None removes a file."""
        for path in files:
            self.read_file(path)
        self._after |= files
        self.snapshot = OverlaySnapshot(self.snapshots, self._after) if self._after else self.original

    def compute_edited_files(self, version: OverlaySnapshot, edits: Iterable[Edit]) -> dict[str, bytes]:
        """The files that the edits touch, as they would leave them in this version of the working tree."""
        files = {}
        for path, group in groupby(sorted(edits, key=lambda edit: edit.path), key=lambda edit: edit.path):
            if path not in version.files:
                self.require_unchanged(version.record, path)
            files[path] = apply_edits(
                (version.files[path] if path in version.files else self.read_file(path)) or b"", group
            )
        return files

    def require_unchanged(self, record: Record, path: str) -> None:
        """An edit's offsets hold only for the text that the record was read from."""
        text = decode_text_strictly(path, self.read_file(path) or b"")
        read = record.config.text if path == CONFIG_PATH else record.documents[path].source.text
        if text.removesuffix("\n") != read.removesuffix("\n"):
            raise make_file_changed_error(path)

    def preview_record(self, files: Mapping[str, bytes]) -> Record:
        """The record files as they would be with these contents, which are not kept."""
        return OverlaySnapshot(self.snapshots, {**self._after, **files}).outline

    def apply_edits(self, edits: Iterable[Edit]) -> None:
        if files := self.compute_edited_files(self.snapshot, edits):
            self.set_files(files)

    def add_section(self, name: str, heading: str, text: str) -> None:
        """At the end of a file, which may be new. A SECTIONS line lists the ## headings, so it gains none."""
        path = self.snapshot.tree.resolve_symlinks(name) or name
        level = "###" if any(line.place.path == path for line in self.record.sections_lines) else "##"
        self.set_files(
            {path: append_block(self.read_file(path) or f"# {name}\n".encode(), f"{level} {heading}\n\n{text}")}
        )

    def apply_fixes(self, findings: Iterable[Finding], spared: Container[str] = ()) -> set[str]:
        """Take the edits of these findings, apart from those to the `spared` files. Gives the files that they touch."""
        mendable = [found for found in findings if found.edits and not any(edit.path in spared for edit in found.edits)]
        self.apply_edits(edit for finding in mendable for edit in finding.edits)
        self.fixed_findings += mendable
        return {edit.path for finding in mendable for edit in finding.edits}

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
        changed = ((path, after) for path, after in sorted(self._after.items()) if after != self._before[path])
        return [FileChange(path, self._before[path], after or b"", is_removal=after is None) for path, after in changed]

    def save(self) -> None:
        write_changes(self.snapshots.repository.root, self.changes)


@contextmanager
def open_draft(folder: Path, options: Options, dry_run: bool) -> Iterator[Draft]:
    """One writer at a time reads and writes a working tree."""
    with open_snapshots(folder, options._replace(as_committed=True)) as snapshots:
        lock = nullcontext() if dry_run else hold_write_lock(snapshots.repository, options.track_progress)
        with lock:
            yield Draft(snapshots)
