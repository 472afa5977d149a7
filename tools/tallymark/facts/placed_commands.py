"""Run a row's shell command where it sees what a reader would: in the working tree, or else in a copy of it."""

from collections.abc import Callable
from pathlib import Path

from tallymark.facts.lfs_files import build_lfs_error, find_lfs_file_read_by
from tallymark.facts.needed_files import needs_local_files
from tallymark.model.errors import CheckError
from tallymark.model.facts import CommandOutcome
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


class PlacedCommand:
    """One running command. `start` starts it in a folder, and the constructor chooses that folder."""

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
        self._tests_for_local_file = False
        self._globs: list[str] = []
        is_in_place = self._folder == snapshot.repository.root
        if not (is_in_place and needs_local_files(row, snapshot)):
            files = CommandFiles(command.text, snapshot.tree)
            self._lfs_file = find_lfs_file_read_by(files, snapshot)
            if is_in_place:
                self._difference = snapshot.local_differences.find(command.text, files)
                self._tests_for_local_file = files.tests_for_local_file()
                self._globs = files.list_globs_in_tracked_folders()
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
        if self._difference and not self._lfs_file and self._has_failed_to_run(self._job.wait_for_result()):
            self._job = self._start(self._folder)
        self._difference = None

    def wait_for_result(self) -> CommandOutcome:
        """Return the command's outcome, or the reason why its output is not what the row is about."""
        self.start_fallback()
        outcome = self._job.wait_for_result()
        if self._lfs_file and not self._is_stated_value(outcome):
            return build_lfs_error(self._lfs_file)
        return outcome

    def _has_failed_to_run(self, outcome: CommandOutcome) -> bool:
        """Tell whether an outcome in the copy is no answer. grep's "no" is one, and so is an invariant's exit code."""
        is_sparse = self._difference is LocalDifference.SPARSE
        if isinstance(outcome, CheckError):
            if any(glob in outcome.message for glob in self._globs):  # It ran, and only ignored files match its glob.
                return False
            # It may have complained of a file that a sparse checkout lacks, and would pass there for that reason.
            return not is_sparse or bool(_MISSING_INPUT_MESSAGE.search(outcome.message))
        if outcome.exit_code and self._tests_for_local_file:
            return isinstance(self._row, Claim) or outcome.exit_code != self._row.expected_exit_code
        return isinstance(self._row, Claim) and not outcome.is_answer and not is_sparse

    def _is_stated_value(self, outcome: CommandOutcome) -> bool:
        """Tell whether a claim states just what the command printed. A 0 may only mean that a pointer has no match."""
        if isinstance(self._row, Invariant) or isinstance(outcome, CheckError):
            return False
        return outcome.text != "0" and normalize_value(outcome.raw_text) == normalize_value(self._row.value)
