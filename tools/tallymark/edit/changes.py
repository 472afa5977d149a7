"""Compute the new contents of files, show them as diffs, and write them atomically."""

import difflib
import os
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from tallymark.git import merges
from tallymark.git.repository import Repository
from tallymark.model.errors import CheckError
from tallymark.model.findings import Edit
from tallymark.parse.files import decode_text
from tallymark.session.write_journal import PlannedFile, WriteJournal, WritePlan, compute_digest
from tallymark.system.file_writing import DEFAULT_FILE_MODE, convert_write_errors, replace_file
from tallymark.util.regexes import lazy_regex
from tallymark.util.secret_detectors import mask_secrets

# A CRLF, CR or LF line end
_LINE_END = lazy_regex(r"\r\n|\r|\n")


class FileChange(NamedTuple):
    """The contents of one file before and after a change."""

    path: str
    before: bytes | None  # None for a new file.
    after: bytes  # Empty for a removal.
    description: str = ""  # A few words that tell the user what is written.
    is_removal: bool = False

    def format_diff(self, mask: Callable[[str], str] = mask_secrets) -> list[str]:
        """Return the lines of a unified diff, after passing both versions through `mask` to hide secrets."""
        if b"\0" in self.after:
            return [f"Binary file {self.path}: {len(self.after):,} bytes"]
        old_lines = _split_lines(mask(decode_text(self.before or b"")))
        new_lines = _split_lines(mask(decode_text(self.after)))
        old_name = "/dev/null" if self.before is None else f"a/{self.path}"
        new_name = "/dev/null" if self.is_removal else f"b/{self.path}"
        return list(difflib.unified_diff(old_lines, new_lines, old_name, new_name, lineterm=""))


def _split_lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def append_block(data: bytes, text: str) -> bytes:
    """Return a file's contents with the text added after a blank line, using the file's own line ends."""
    old_text = decode_text(data)
    if not old_text.strip() or old_text.endswith("\n\n"):
        gap = ""
    elif old_text.endswith("\n"):
        gap = "\n"
    else:
        gap = "\n\n"
    return data + (gap + text).encode().replace(b"\n", detect_line_ending(data))


def detect_line_ending(data: bytes) -> bytes:
    """Return the first line end in the data, or LF if there is none."""
    match = re.search(rb"\r\n|\r|\n", data)
    return match[0] if match else b"\n"


def apply_edits(data: bytes, edits: Iterable[Edit]) -> bytes:
    """Return a file's contents with the edits applied. If two edits overlap, only the first is applied.

    New lines get the line end of the line at which they are inserted.
    """
    raw_text = data.decode()
    # Edits count offsets in a text that has no BOM and only LF line ends, so their offsets have to be shifted.
    bom_length = 1 if raw_text.startswith("\ufeff") else 0
    crlf_offsets = [match.start() - bom_length - index for index, match in enumerate(re.finditer("\r\n", raw_text))]
    default_line_end = detect_line_ending(data).decode()
    parts: list[str] = []
    previous_end = 0
    for edit in sorted(dict.fromkeys(edits), key=lambda edit: (edit.start, edit.end)):
        start = edit.start + bom_length + bisect_left(crlf_offsets, edit.start)
        end = edit.end + bom_length + bisect_left(crlf_offsets, edit.end)
        if start < previous_end:
            continue
        new_text = edit.text
        if "\n" in new_text:
            line_end = _LINE_END.search(raw_text, start)
            new_text = new_text.replace("\n", line_end[0] if line_end else default_line_end)
        parts += [raw_text[previous_end:start], new_text]
        previous_end = end
    parts.append(raw_text[previous_end:])
    return "".join(parts).encode()


def write_atomically(path: Path, data: bytes, mode: int = DEFAULT_FILE_MODE) -> None:
    """Write a file whole or not at all. An existing file keeps its permissions, and a new one gets `mode`."""
    with convert_write_errors(path):
        replace_file(path, data, mode)


def write_changes(root: Path, changes: Sequence[FileChange], paths_to_stage: Sequence[str] = ()) -> None:
    """Write all of the changes and stage these paths, or do none of it. The caller must hold the write lock.

    A kill leaves a journal, from which the next holder of the lock finishes or undoes the write.
    """
    if not changes and not paths_to_stage:
        return
    journal = WriteJournal(Repository(root))
    # Removals come last, so that a renamed file exists under at least one of its names at all times.
    changes = sorted(changes, key=lambda change: change.is_removal)
    plan = _plan_write(journal, changes, paths_to_stage)
    with ExitStack() as rollback:
        rollback.callback(journal.remove)
        for change in changes:
            _require_writable(root, change.path)
            journal.save_copies(change.path, change.before, None if change.is_removal else change.after)
        journal.save_plan(plan)
        for file in plan.files:
            if journal.read_digest(file.path) != file.old_digest:
                raise make_file_changed_error(file.path)
        rollback.pop_all()
    try:
        for file in plan.files:
            journal.write_file(file)
        merges.stage_paths(journal.repository, paths_to_stage)
    except BaseException:
        journal.undo(plan, [file for file in plan.files if journal.read_digest(file.path) == file.new_digest])
        journal.remove()
        raise
    journal.remove()


def make_file_changed_error(path: str) -> CheckError:
    """Return the error for a file that something else changed between our reading and our writing."""
    return CheckError(f"{path} changed after it was read, so nothing was written", "run the command again")


def _plan_write(journal: WriteJournal, changes: Sequence[FileChange], paths_to_stage: Sequence[str]) -> WritePlan:
    repository = journal.repository
    has_removals = any(change.is_removal for change in changes)
    unstaged_paths = merges.list_unstaged_paths(repository) if has_removals else set()
    files = [
        PlannedFile(
            change.path,
            old_digest=compute_digest(change.before),
            new_digest=compute_digest(None if change.is_removal else change.after),
            is_only_copy=change.is_removal and change.path in unstaged_paths,
        )
        for change in changes
    ]
    new_digests = {file.path: file.new_digest for file in files}
    folders = {str(folder) for change in changes for folder in PurePosixPath(change.path).parents}
    return WritePlan(
        files=files,
        digests_to_stage={path: new_digests.get(path, journal.read_digest(path)) for path in paths_to_stage},
        new_folders=sorted((folder for folder in folders if not (repository.root / folder).exists()), reverse=True),
        head=repository.head,
        merged_commits=merges.list_commits_being_merged(repository, is_conflicted=False),
    )


def _require_writable(root: Path, path: str) -> None:
    if os.path.exists(root / path) and not os.access(root / path, os.W_OK):
        raise CheckError(f"{path} is read-only, so nothing was written", "make it writable")
