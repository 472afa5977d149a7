"""Run a row's shell command where it sees what a reader would: in the working tree, or else in a copy of it."""

from collections.abc import Callable
from pathlib import Path

from tallymark.facts.lfs_files import build_lfs_error, find_lfs_file_read_by
from tallymark.facts.needed_files import needs_local_files
from tallymark.model.errors import CheckError
from tallymark.model.facts import CommandOutcome, CommandOutput
from tallymark.model.rows import Claim, Invariant, RowCommand
from tallymark.session.command_files import CommandFiles
from tallymark.session.local_differences import LocalDifference
from tallymark.session.snapshots import Snapshot
from tallymark.system.pools import PoolJob
from tallymark.util.regexes import lazy_regex
from tallymark.util.values import normalize_value

# The message of a call that lacks a program, a package or a file: `sh: .venv/bin/python: No such file or directory`.
_MISSING_INPUT_MESSAGE = lazy_regex(r"(?i)not.?found|no such|no module|can(?:no|')t (?:find|open)|not be started")
_SPARSE_HINT = "this checkout is sparse; run it again when the remote answers, or run `git sparse-checkout disable`"


class RowCommandRun:
    """One run of a row's command. Constructing it starts the command: it chooses a folder, and calls `start`."""

    def __init__(
        self,
        row: Claim | Invariant,
        command: RowCommand,
        snapshot: Snapshot,
        start: Callable[[Path], PoolJob[CommandOutcome]],
    ) -> None:
        self._row = row
        self._start = start
        self._folder = snapshot.get_folder_for(command)
        self._lfs_file: str | None = None  # The file of Git LFS that the command is about.
        self._difference: LocalDifference | None = None  # Set while it runs in a copy of the working tree.
        self._sparse_copy_outcome: CommandOutcome | None = None  # Set if it had to fall back to a sparse checkout.
        self._files = CommandFiles(command.text, snapshot.tree, command.folder)
        is_in_place = self._folder == snapshot.repository.root
        if is_in_place and needs_local_files(row, snapshot):
            if snapshot.local_differences.lacks_file_for(self._files):
                raise _build_sparse_error()
        else:
            self._lfs_file = find_lfs_file_read_by(self._files, snapshot)
            if is_in_place:
                self._difference = snapshot.local_differences.find(command.text, self._files)
        self._job = start(self._get_copy(snapshot) if self._difference else self._folder)

    def _get_copy(self, snapshot: Snapshot) -> Path:
        """Return the copy of the working tree, or the working tree if that is whole and no copy can be made."""
        try:
            return snapshot.get_checkout("check")
        except CheckError as error:
            if self._difference is LocalDifference.SPARSE:  # As in a partial clone that is offline.
                raise CheckError(error.message, _SPARSE_HINT, status="pending") from error
            return self._folder

    def start_fallback(self) -> None:
        """If the command runs in a copy, wait for it, and start it in the working tree if it could not run there."""
        if self._difference and not self._lfs_file:
            outcome = self._job.wait_for_result()
            if self._has_failed_to_run(outcome):
                self._sparse_copy_outcome = outcome if self._is_sparse else None
                self._job = self._start(self._folder)
        self._difference = None

    def wait_for_result(self) -> CommandOutcome:
        """Return the command's outcome, or the reason why its output is not what the row is about."""
        self.start_fallback()
        outcome = self._job.wait_for_result()
        if self._lfs_file and not self._is_stated_value(outcome):
            return build_lfs_error(self._lfs_file)
        if self._sparse_copy_outcome is not None and not _is_same_error(outcome, self._sparse_copy_outcome):
            return _build_sparse_error()
        return outcome

    @property
    def _is_sparse(self) -> bool:
        return self._difference is LocalDifference.SPARSE

    def _has_failed_to_run(self, outcome: CommandOutcome) -> bool:
        """Tell whether an outcome in the copy may only mean that the copy lacks an untracked file."""
        if isinstance(outcome, CheckError):
            return self._may_be_about_local_file(outcome)
        if outcome.exit_code and self._files.tests_for_local_file():
            return not self._has_expected_exit_code(outcome)
        return self._is_claim_without_answer(outcome) and not self._is_sparse

    def _may_be_about_local_file(self, error: CheckError) -> bool:
        if self._names_unmatched_glob(error):
            return False
        if self._is_sparse:
            # Any other error may be a real fault in a file that only the copy has. The working tree would hide it.
            return _MISSING_INPUT_MESSAGE.search(error.message) is not None
        return True

    def _names_unmatched_glob(self, error: CheckError) -> bool:
        """Tell whether the command did run, and complained of a glob that only ignored files match."""
        return any(glob in error.message for glob in self._files.list_globs_in_tracked_folders())

    def _has_expected_exit_code(self, output: CommandOutput) -> bool:
        return isinstance(self._row, Invariant) and output.exit_code == self._row.expected_exit_code

    def _is_claim_without_answer(self, output: CommandOutput) -> bool:
        """Tell whether a claim's command gave no value. grep's "no match" is a value."""
        return isinstance(self._row, Claim) and not output.is_answer

    def _is_stated_value(self, outcome: CommandOutcome) -> bool:
        """Tell whether a claim states just what the command printed. A 0 may only mean that a pointer has no match."""
        if isinstance(self._row, Invariant) or isinstance(outcome, CheckError):
            return False
        return outcome.text != "0" and normalize_value(outcome.raw_text) == normalize_value(self._row.value)


def _is_same_error(first: CommandOutcome, second: CommandOutcome) -> bool:
    return isinstance(first, CheckError) and isinstance(second, CheckError) and first.message == second.message


def _build_sparse_error() -> CheckError:
    """Return the error for a command that finds all its files neither in the working tree nor in a copy."""
    message = "it needs a file that only this working tree has, and may read files that the sparse checkout leaves out"
    return CheckError(message, "run `git sparse-checkout disable`", status="pending")
