"""Clean up after a writer that was killed: finish or undo its write, and remove its temporary files."""

import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from tallymark.git import merges
from tallymark.git.repository import Repository
from tallymark.model.document import is_markdown
from tallymark.model.paths import CHECK_SCRIPT
from tallymark.session.interrupted_write import InterruptedWrite
from tallymark.session.write_journal import PlannedFile, WriteJournal
from tallymark.system.file_writing import convert_write_errors, find_temporary_file_target, replace_file
from tallymark.util.text import format_list

_CONFLICT_MARKER = b"<" * 7


def recover_from_kill(repository: Repository) -> list[str]:
    """Clean up, and return the lines that tell the user what was done. The caller must hold the write lock.

    If this is killed too, the next call goes on from there.
    """
    notes = list(_remove_temporary_files(repository))
    journal = WriteJournal(repository)
    if plan := journal.read_plan():
        notes += _finish_or_undo(InterruptedWrite(journal, plan))
    journal.remove()
    return notes


def _remove_temporary_files(repository: Repository) -> Iterator[str]:
    for path in repository.git.run_lines("ls-files", "-z", "--others", "--exclude-standard"):
        target = find_temporary_file_target(Path(path))
        if target and _is_written_by_tallymark(Path(target).name) and (repository.root / path).is_file():
            with convert_write_errors(repository.root / path):
                (repository.root / path).unlink(missing_ok=True)
            yield f"removed {path}, which an interrupted write had left"


def _is_written_by_tallymark(name: str) -> bool:
    """Tell whether a file of this name is of a kind that a writer changes. Other programs' temporary files stay."""
    return is_markdown(name) or name.startswith(("tallymark", CHECK_SCRIPT, ".gitattributes"))


def _finish_or_undo(write: InterruptedWrite) -> Iterator[str]:
    if write.should_finish:
        left_files = _finish(write)
        paths = [file.path for file in write.plan.files if file not in left_files]
        yield f"finished an interrupted write to {format_list(paths or write.plan.digests_to_stage)}"
        for file in left_files:
            action = "remove" if file.is_removal else "change"
            yield f"left {file.path} as you have edited it since, although the write was to {action} it"
    else:
        undone_files = write.list_files_to_undo()
        left_files = write.list_files_changed_by_user()
        write.journal.undo(write.plan, undone_files)
        if undone_files:
            yield f"undid an interrupted write to {format_list(file.path for file in undone_files)}"
        for file in left_files:
            yield f"left {file.path} as you have it now, although it may hold a part of an interrupted write"
    if left_files or (write.is_abandoned and write.written_files):
        yield f"kept the write's copies of its files in {_keep_copies(write.journal)}"


def _finish(write: InterruptedWrite) -> list[PlannedFile]:
    """Write and stage the rest, and return the files in which the user's edits stand in the way."""
    journal = write.journal
    left_files = []
    for file in write.unwritten_files:
        if write.has_old_contents(file):
            journal.write_file(file)
        elif not _merge_with_edits(journal, file):
            left_files.append(file)
    unmerged_paths = merges.read_unmerged_stages(journal.repository).keys() - {file.path for file in left_files}
    paths_to_stage = [
        path
        for path, digest in write.plan.digests_to_stage.items()
        if journal.read_digest(path) == digest
        or (path in unmerged_paths and _is_resolved(journal.repository.root / path))
    ]
    merges.stage_paths(journal.repository, paths_to_stage)
    return left_files


def _merge_with_edits(journal: WriteJournal, file: PlannedFile) -> bool:
    """Add the write's change to a file that the user has edited, and tell whether the two went together."""
    target = journal.repository.root / file.path
    if file.is_removal or not file.old_digest or target.is_symlink() or not target.is_file():
        return False
    new_copy = journal.get_new_copy(file.path)
    merged = merges.merge_files(journal.repository, base=journal.get_old_copy(file.path), ours=target, theirs=new_copy)
    if merged is None:
        return False
    with convert_write_errors(target):
        replace_file(target, merged)
        new_copy.unlink()
    return True


def _is_resolved(path: Path) -> bool:
    return path.is_file() and _CONFLICT_MARKER not in path.read_bytes()


def _keep_copies(journal: WriteJournal) -> Path:
    """Move the journal to a folder that no run deletes, and return its new path."""
    kept_folder = journal.folder.parent / "tallymark" / "kept"
    with convert_write_errors(kept_folder):
        kept_folder.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(dir=kept_folder, prefix=f"{datetime.now(UTC):%Y%m%d-%H%M%S}-"))
        return journal.folder.rename(folder / "write")
