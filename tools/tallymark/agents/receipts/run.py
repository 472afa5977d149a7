"""`receipt run`: a command, what it changed, and what was read back."""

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
from tallymark.agents.receipts.subprocess_relay import run_and_relay_output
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

_RESERVED_BYTES = 128 * 1024


class RunRequest(NamedTuple):
    command: Sequence[str]
    watched_paths: Sequence[str]
    read_backs: Sequence[ReadBackSpec]
    authorized_by: str | None
    is_undoable: bool
    timeout: float | None
    should_keep_arguments: bool

    @property
    def quoted_texts(self) -> list[str]:
        """All that a receipt would quote, besides the command."""
        probing = (text for probe in self.read_backs for text in (probe.command, *probe.expected_texts))
        return [*self.watched_paths, *probing, self.authorized_by or ""]

    def validate(self) -> None:
        if not self.command or not self.command[0]:
            raise CheckError("there is no command to run", "put it last, after `--`")
        if self.is_undoable and not self.watched_paths:
            raise CheckError("--undoable has nothing to copy", "name each file or folder with --changes")
        if self.authorized_by is not None and not self.authorized_by.strip():
            raise CheckError("--authorized-by is empty", "give a name, or leave it out")
        if (
            sum(len(text.encode(errors="replace")) + 1 for text in (*self.command, *self.quoted_texts))
            > limits.MAX_COMMAND_BYTES
        ):
            hint = "move the command into a script"
            raise CheckError(f"the arguments are longer than the limit of {limits.MAX_COMMAND_BYTES:,} bytes", hint)
        if len(self.watched_paths) + len(self.read_backs) > limits.MAX_EFFECTS:
            hint = "name a folder in place of its files"
            raise CheckError(
                f"there are more than the limit of {limits.MAX_EFFECTS} of --changes and --read-back", hint
            )
        if self.read_backs:
            require_shell()


class ReceiptRunner:
    """All that can be refused is refused before the command starts.

    `faults` and `remarks` are for the user. Unlike the receipt, they keep the words that the repository lacks.
    """

    def __init__(self, store: ReceiptStore, plan: RunRequest, watch: ProgressTracker) -> None:
        plan.validate()
        self._store, self._plan, self._watch, self._notary = store, plan, watch, ReceiptWriter(store)
        searcher = LeakSearcher(store.config.disclosure, store.config.timeout)
        self._masker = CredentialMasker(plan.command, plan.quoted_texts, searcher.mask_text)
        self._words = WordFilter(lambda word: True)
        if not plan.should_keep_arguments:
            self._words = build_word_filter(store.repository, self._filter_all)
        self._command = self._words.filter_command(self._masker.mask_command())
        if searcher.pattern_errors:
            raise searcher.pattern_errors[0]
        self._watched, self._left_out = (
            resolve_watched_paths(plan.watched_paths, store.root),
            list_excluded_paths(store),
        )
        self._env = {name: value for name, value in os.environ.items() if name != KEY_VARIABLE}
        self._interrupted = False
        self.failures = list[str]()
        self.notes = list[str]()

    def _filter_all(self, words: WordFilter) -> None:
        """Pass every text that the receipt will quote through a filter."""
        words.filter_command(self._masker.mask_command())
        for probe in self._plan.read_backs:
            words.filter_read_back(self._mask_read_back(probe.unfinished_result))

    def _mask_read_back(self, back: ReadBack) -> ReadBack:
        masked = self._masker.mask_text
        return back._replace(
            command=masked(back.command),
            expected_texts=tuple(map(masked, back.expected_texts)),
            missing_texts=tuple(map(masked, back.missing_texts)),
        )

    def run(self) -> Receipt:
        plan, root, masked = self._plan, self._store.root, self._masker.mask_text
        folder = format_receipt_path(Path.cwd(), root)
        copy, saved = self._before()
        program = shutil.which(plan.command[0]) if sys.platform == "win32" else None  # Or npm.cmd is not found.
        with _reserve_space(self._store.git_folder, _RESERVED_BYTES + (2 * copy.manifest_size if copy else 0)):
            ran = run_and_relay_output([program or plan.command[0], *plan.command[1:]], self._env)
        self._interrupted = ran.is_interrupted
        if ran.start_error:
            more = "; for a line of shell, write -- sh -c '...'" if " " in plan.command[0] else ""
            self.notes.append(f"`{self._masker.mask_command()[0]}` could not be started: {ran.start_error}{more}")
        saved = [old._replace(after=self._after(one.path)) for one, old in zip(self._watched, saved, strict=True)]
        changes = tuple(
            PathChange(
                masked(one.name),
                summarize_states(states.before),
                summarize_states(states.after),
                one.via and masked(one.via),
            )
            for one, states in zip(self._watched, saved, strict=True)
        )
        backs, by = tuple(self._read_backs()), plan.authorized_by and masked(plan.authorized_by)
        start = self._command, masked(folder), self._store.repository.head
        run = RunAction(*start, *ran[:3], changes, backs, by, plan.is_undoable, self._interrupted)
        self.failures = list(run.list_failures())
        return self._sign(run._replace(read_backs=tuple(map(self._words.filter_read_back, backs))), copy, saved)

    def _sign(self, run: RunAction, copy: UndoCopy | None, saved: Sequence[SavedPath]) -> Receipt:
        """Write the receipt, and name the copy by it. If either fails, say how to restore the copy without one."""
        try:
            if copy:
                copy.write_manifest(saved)
            receipt = self._notary.sign_and_write(run)
            if copy:
                copy.folder.rename(UndoCopy.from_id(self._store, receipt.id).folder)
        except (OSError, CheckError) as error:
            cause = error.message if isinstance(error, CheckError) else error.strerror
            hint = "fix that before the next run"
            if copy:
                hint = f"the copy is in {copy.folder}; `tallymark receipt undo {copy.folder.name}` restores it"
            raise CheckError(
                f"the command ran and exited {run.exit_code}, but it has no receipt: {cause}", hint
            ) from error
        return receipt

    def _before(self) -> tuple[UndoCopy | None, list[SavedPath]]:
        """Note the state of each watched path, and copy it if the run is to be undoable."""
        copy, root = None, self._store.root
        try:
            copy = UndoCopy.create_unsigned(self._store) if self._plan.is_undoable else None
            with self._watch("the watched paths"):
                before = [
                    (copy.save_path if copy else read_path_states)(one.path, self._left_out) for one in self._watched
                ]
            for one, names in zip(self._watched, before, strict=True):
                reject_output_in_path(one.path, names)
            saved = [
                SavedPath(
                    format_relative_path(one.path, root),
                    format_relative_path(one.path.parent.resolve(), root),
                    names,
                    after={},
                )
                for one, names in zip(self._watched, before, strict=True)
            ]
            if copy:
                copy.write_manifest(saved)
            return copy, saved
        except BaseException as error:
            if copy:
                copy.discard()
            if not isinstance(error, OSError):
                raise
            action = "copied" if self._plan.is_undoable else "read"
            what = f"{error.filename or 'a file'} cannot be {action}: {error.strerror}"
            raise CheckError(what, "fix that; the command was not run") from error

    def _after(self, path: Path) -> PathStates:
        try:
            with self._watch("the watched paths"):
                return read_path_states(path, self._left_out)
        except KeyboardInterrupt:
            self._interrupted = True
        except OSError as error:
            self.notes.append(f"{error.filename}: {error.strerror}")
        return {"": PathState("unreadable")}

    def _read_backs(self) -> Iterator[ReadBack]:
        """Also after a command that failed, since a rollout may have reached some of its targets."""
        masked = self._masker.mask_text
        for probe in self._plan.read_backs:
            back, said, name = probe.unfinished_result, "", masked(probe.command)
            try:
                if not self._interrupted:
                    with self._watch(f"read-back: {name}"):
                        back, said = run_read_back(probe, self._env, self._plan.timeout or self._store.config.timeout)
            except KeyboardInterrupt:
                self._interrupted = True
            if said and (back.exit_code != 0 or back.missing_texts):
                self.notes.append(f"`{shorten(name, 80)}`: {shorten(masked(said[:9999]))}")
            yield self._mask_read_back(back)


@contextmanager
def _reserve_space(folder: Path, size: int) -> Iterator[None]:
    """Hold some disk space, so that a command which fills the disk leaves enough for its receipt."""
    with ExitStack() as stack:
        with suppress(OSError):  # The command may be the one that frees a full disk.
            file = stack.enter_context(tempfile.TemporaryFile(dir=folder, buffering=0))
            file.write(os.urandom(size))  # A file system may compress zeros away.
        yield
