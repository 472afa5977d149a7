"""`receipt run`, which runs a command and signs a receipt of what it changed and what was read back."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from tallymark.agents.receipts.known_words import WordFilter, build_word_filter
from tallymark.agents.receipts.path_states import PathStates, read_path_states, summarize_states
from tallymark.agents.receipts.readback import ReadBackSpec, require_shell, run_read_back
from tallymark.agents.receipts.redaction import CredentialMasker
from tallymark.agents.receipts.store import ReceiptStore, ReceiptWriter
from tallymark.agents.receipts.subprocess_relay import RelayResult, run_and_relay_output
from tallymark.agents.receipts.undo_copies import SavedPath, UndoCopy, format_relative_path
from tallymark.agents.receipts.watched_paths import (
    format_receipt_path,
    list_excluded_paths,
    reject_output_in_path,
    resolve_watched_paths,
)
from tallymark.facts.leaks import LeakSearcher
from tallymark.model import limits
from tallymark.model.errors import CheckError
from tallymark.model.options import ProgressTracker
from tallymark.model.receipts import PathChange, PathState, ReadBack, Receipt, RunAction
from tallymark.system.processes import KEY_VARIABLE
from tallymark.util.text import shorten

# The disk space that is set aside for the receipt while the command runs.
_RESERVED_BYTES = 128 * 1024


class RunRequest(NamedTuple):
    """The arguments of `receipt run`."""

    command: Sequence[str]
    watched_paths: Sequence[str]  # From --changes.
    read_backs: Sequence[ReadBackSpec]
    authorized_by: str | None
    is_undoable: bool
    timeout: float | None  # For each read-back, in seconds.
    should_keep_arguments: bool  # Whether to store words that the repository lacks. Credentials are always masked.

    @property
    def quoted_texts(self) -> list[str]:
        """Every argument that the receipt would quote, other than the command."""
        texts = list(self.watched_paths)
        for spec in self.read_backs:
            texts += [spec.command, *spec.expected_texts]
        texts.append(self.authorized_by or "")
        return texts

    def validate(self) -> None:
        """Raise CheckError if the arguments are incomplete or over a limit, or if a read-back would have no shell."""
        if not self.command or not self.command[0]:
            raise CheckError("there is no command to run", "put it last, after `--`")
        if self.is_undoable and not self.watched_paths:
            raise CheckError("--undoable has nothing to copy", "name each file or folder with --changes")
        if self.authorized_by is not None and not self.authorized_by.strip():
            raise CheckError("--authorized-by is empty", "give a name, or leave it out")
        total_bytes = sum(len(text.encode(errors="replace")) + 1 for text in (*self.command, *self.quoted_texts))
        if total_bytes > limits.MAX_COMMAND_BYTES:
            hint = "move the command into a script"
            raise CheckError(f"the arguments are longer than the limit of {limits.MAX_COMMAND_BYTES:,} bytes", hint)
        if len(self.watched_paths) + len(self.read_backs) > limits.MAX_EFFECTS:
            message = f"there are more than the limit of {limits.MAX_EFFECTS} of --changes and --read-back"
            raise CheckError(message, "name a folder in place of its files")
        if self.read_backs:
            require_shell()


class ReceiptRunner:
    """One run of a command with a receipt. Every error that can be foreseen is raised before the command starts.

    After `run`, `failures` and `notes` hold messages for the user. Their credentials are masked, but unlike the
    receipt they keep the words that the repository lacks.
    """

    def __init__(self, store: ReceiptStore, request: RunRequest, track_progress: ProgressTracker) -> None:
        request.validate()
        self._store = store
        self._request = request
        self._track_progress = track_progress
        self._writer = ReceiptWriter(store)
        searcher = LeakSearcher(store.config.disclosure, store.config.timeout)
        self._masker = CredentialMasker(request.command, request.quoted_texts, searcher.mask_text)
        if request.should_keep_arguments:
            self._word_filter = WordFilter(is_known=lambda word: True)
        else:
            self._word_filter = build_word_filter(store.repository, self._filter_all_texts)
        self._stored_command = self._word_filter.filter_command(self._masker.mask_command())
        if searcher.pattern_errors:
            raise searcher.pattern_errors[0]
        self._watched_paths = resolve_watched_paths(request.watched_paths, store.root)
        self._excluded_paths = list_excluded_paths(store)
        self._env = {name: value for name, value in os.environ.items() if name != KEY_VARIABLE}
        self._is_interrupted = False
        self.failures: list[str] = []
        self.notes: list[str] = []

    def run(self) -> Receipt:
        """Run the command and its read-backs, and return the receipt that was written, even if they failed."""
        mask = self._masker.mask_text
        folder = format_receipt_path(Path.cwd(), self._store.root)
        undo_copy, saved_paths = self._capture_states_before()
        result = self._run_command(undo_copy)
        saved_paths = [
            saved._replace(after=self._read_states_after(watched.path))
            for watched, saved in zip(self._watched_paths, saved_paths, strict=True)
        ]
        changes = self._summarize_changes(saved_paths)
        read_backs = tuple(self._run_read_back(spec) for spec in self._request.read_backs)
        authorized_by = mask(self._request.authorized_by) if self._request.authorized_by else None
        action = RunAction(
            command=self._stored_command,
            folder=mask(folder),
            commit=self._store.repository.head,
            exit_code=result.exit_code,
            stdout_digest=result.stdout_digest,
            stderr_digest=result.stderr_digest,
            changes=changes,
            read_backs=read_backs,
            authorized_by=authorized_by,
            is_undoable=self._request.is_undoable,
            is_interrupted=self._is_interrupted,
        )
        self.failures = list(action.list_failures())
        stored_read_backs = tuple(map(self._word_filter.filter_read_back, read_backs))
        return self._write_receipt(action._replace(read_backs=stored_read_backs), undo_copy, saved_paths)

    def _filter_all_texts(self, word_filter: WordFilter) -> None:
        """Pass the command and the read-backs through a filter, as they will be passed for the receipt."""
        word_filter.filter_command(self._masker.mask_command())
        for spec in self._request.read_backs:
            word_filter.filter_read_back(self._mask_read_back(spec.unfinished_result))

    def _mask_read_back(self, read_back: ReadBack) -> ReadBack:
        mask = self._masker.mask_text
        return read_back._replace(
            command=mask(read_back.command),
            expected_texts=tuple(map(mask, read_back.expected_texts)),
            missing_texts=tuple(map(mask, read_back.missing_texts)),
        )

    def _capture_states_before(self) -> tuple[UndoCopy | None, list[SavedPath]]:
        """Read the state of each watched path, and copy the paths if the run is to be undoable."""
        undo_copy = None
        try:
            if self._request.is_undoable:
                undo_copy = UndoCopy.create_unsigned(self._store)
            return undo_copy, self._save_watched_paths(undo_copy)
        except BaseException as error:
            if undo_copy:
                undo_copy.discard()
            if not isinstance(error, OSError):
                raise
            verb = "copied" if self._request.is_undoable else "read"
            message = f"{error.filename or 'a file'} cannot be {verb}: {error.strerror}"
            raise CheckError(message, "fix that; the command was not run") from error

    def _save_watched_paths(self, undo_copy: UndoCopy | None) -> list[SavedPath]:
        root = self._store.root
        read_states = undo_copy.save_path if undo_copy else read_path_states
        with self._track_progress("the watched paths"):
            all_states = [read_states(watched.path, self._excluded_paths) for watched in self._watched_paths]
        saved_paths = []
        for watched, states in zip(self._watched_paths, all_states, strict=True):
            reject_output_in_path(watched.path, states)
            saved_paths.append(
                SavedPath(
                    path=format_relative_path(watched.path, root),
                    real_parent=format_relative_path(watched.path.parent.resolve(), root),
                    before=states,
                    after={},
                )
            )
        if undo_copy:
            undo_copy.write_manifest(saved_paths)
        return saved_paths

    def _run_command(self, undo_copy: UndoCopy | None) -> RelayResult:
        program, *arguments = self._request.command
        executable = program
        if sys.platform == "win32":  # Windows does not find a script such as npm.cmd by its bare name.
            executable = shutil.which(program) or program
        reserved_bytes = _RESERVED_BYTES
        if undo_copy:  # The manifest is written again afterwards, with the new states added.
            reserved_bytes += 2 * undo_copy.manifest_size
        with _reserve_space(self._store.git_folder, reserved_bytes):
            result = run_and_relay_output([executable, *arguments], self._env)
        self._is_interrupted = result.is_interrupted
        if result.start_error:
            note = f"`{self._masker.mask_command()[0]}` could not be started: {result.start_error}"
            if " " in program:
                note += "; for a line of shell, write -- sh -c '...'"
            self.notes.append(note)
        return result

    def _read_states_after(self, path: Path) -> PathStates:
        """Read the states of a watched path. On an error or Ctrl-C it is `unreadable`, so the run gets its receipt."""
        try:
            with self._track_progress("the watched paths"):
                return read_path_states(path, self._excluded_paths)
        except KeyboardInterrupt:
            self._is_interrupted = True
        except OSError as error:
            self.notes.append(f"{error.filename}: {error.strerror}")
        return {"": PathState("unreadable")}

    def _summarize_changes(self, saved_paths: Sequence[SavedPath]) -> tuple[PathChange, ...]:
        mask = self._masker.mask_text
        return tuple(
            PathChange(
                path=mask(watched.name),
                before=summarize_states(saved.before),
                after=summarize_states(saved.after),
                via_symlink=mask(watched.via_symlink) if watched.via_symlink else None,
            )
            for watched, saved in zip(self._watched_paths, saved_paths, strict=True)
        )

    def _run_read_back(self, spec: ReadBackSpec) -> ReadBack:
        """Run a read-back unless the user has interrupted, and return its result with the credentials masked.

        It runs even after a command that failed, since a rollout may have reached some of its targets.
        """
        masked_command = self._masker.mask_text(spec.command)
        read_back = spec.unfinished_result
        explanation = ""
        try:
            if not self._is_interrupted:
                timeout = self._request.timeout or self._store.config.timeout
                with self._track_progress(f"read-back: {masked_command}"):
                    read_back, explanation = run_read_back(spec, self._env, timeout)
        except KeyboardInterrupt:
            self._is_interrupted = True
        if explanation and (read_back.exit_code != 0 or read_back.missing_texts):
            masked_explanation = self._masker.mask_text(explanation[:9999])
            self.notes.append(f"`{shorten(masked_command, 80)}`: {shorten(masked_explanation)}")
        return self._mask_read_back(read_back)

    def _write_receipt(
        self, action: RunAction, undo_copy: UndoCopy | None, saved_paths: Sequence[SavedPath]
    ) -> Receipt:
        """Write the receipt, and rename the undo copy to its id. If that fails, the error says how to undo the run."""
        try:
            if undo_copy:
                undo_copy.write_manifest(saved_paths)
            receipt = self._writer.sign_and_write(action)
            if undo_copy:
                undo_copy.folder.rename(UndoCopy.from_id(self._store, receipt.id).folder)
        except (OSError, CheckError) as error:
            cause = error.message if isinstance(error, CheckError) else error.strerror
            message = f"the command ran and exited {action.exit_code}, but it has no receipt: {cause}"
            hint = "fix that before the next run"
            if undo_copy:
                folder = undo_copy.folder
                hint = f"the copy is in {folder}; `tallymark receipt undo {folder.name}` restores it"
            raise CheckError(message, hint) from error
        return receipt


@contextmanager
def _reserve_space(folder: Path, size: int) -> Iterator[None]:
    """Hold some disk space, so that a command which fills the disk leaves enough for its receipt."""
    with ExitStack() as stack:
        with suppress(OSError):  # The command may be the one that frees a full disk.
            file = stack.enter_context(tempfile.TemporaryFile(dir=folder, buffering=0))
            file.write(os.urandom(size))  # A file system may compress zeros away.
        yield
