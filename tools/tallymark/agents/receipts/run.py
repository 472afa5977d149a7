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
from tallymark.agents.receipts.path_states import Listing, listing, summed_up
from tallymark.agents.receipts.readback import Probe, read_back, shell
from tallymark.agents.receipts.redaction import Masker
from tallymark.agents.receipts.store import Notary, Store
from tallymark.agents.receipts.subprocess_relay import relay
from tallymark.agents.receipts.undo_copies import Copy, Saved, portable
from tallymark.agents.receipts.watched_paths import left_out, name_of, require_no_output_in, watched
from tallymark.facts.leaks import Searcher
from tallymark.model import limits
from tallymark.model.errors import Refusal
from tallymark.model.options import Watch
from tallymark.model.receipts import Effect, ReadBack, Receipt, Run, State
from tallymark.system.processes import KEY_VARIABLE, without_hook_variables
from tallymark.util.text import shortened

_RESERVED_BYTES = 128 * 1024


class Plan(NamedTuple):
    command: Sequence[str]
    changes: Sequence[str]
    probes: Sequence[Probe]
    authorized_by: str | None
    undoable: bool
    timeout: float | None
    keep_arguments: bool

    @property
    def texts(self) -> list[str]:
        """All that a receipt would quote, besides the command."""
        probing = (text for probe in self.probes for text in (probe.command, *probe.expect))
        return [*self.changes, *probing, self.authorized_by or ""]

    def validate(self) -> None:
        if not self.command or not self.command[0]:
            raise Refusal("there is no command to run", "put it last, after `--`")
        if self.undoable and not self.changes:
            raise Refusal("--undoable has nothing to copy", "name each file or folder with --changes")
        if self.authorized_by is not None and not self.authorized_by.strip():
            raise Refusal("--authorized-by is empty", "give a name, or leave it out")
        if sum(len(text.encode(errors="replace")) + 1 for text in (*self.command, *self.texts)) > limits.COMMAND_BYTES:
            hint = "move the command into a script"
            raise Refusal(f"the arguments are longer than the limit of {limits.COMMAND_BYTES:,} bytes", hint)
        if len(self.changes) + len(self.probes) > limits.EFFECTS:
            hint = "name a folder in place of its files"
            raise Refusal(f"there are more than the limit of {limits.EFFECTS} of --changes and --read-back", hint)
        if self.probes:
            shell()


class Runner:
    """All that can be refused is refused before the command starts.

    `faults` and `remarks` are for the user. Unlike the receipt, they keep the words that the repository lacks.
    """

    def __init__(self, store: Store, plan: Plan, watch: Watch) -> None:
        plan.validate()
        self._store, self._plan, self._watch, self._notary = store, plan, watch, Notary(store)
        searcher = Searcher(store.config.disclosure, store.config.timeout)
        self._masker = Masker(plan.command, plan.texts, searcher.masked)
        self._words = WordFilter(lambda word: True)
        if not plan.keep_arguments:
            with without_hook_variables():
                self._words = build_word_filter(store.repository, self._filter_all)
        self._command = self._words.filter_command(self._masker.command())
        if searcher.faults:
            raise searcher.faults[0]
        self._watched, self._left_out = watched(plan.changes, store.root), left_out(store)
        self._env = {name: value for name, value in os.environ.items() if name != KEY_VARIABLE}
        self._interrupted = False
        self.faults = list[str]()
        self.remarks = list[str]()

    def _filter_all(self, words: WordFilter) -> None:
        """Pass every text that the receipt will quote through a filter."""
        words.filter_command(self._masker.command())
        for probe in self._plan.probes:
            words.filter_read_back(self._mask_read_back(probe.not_run))

    def _mask_read_back(self, back: ReadBack) -> ReadBack:
        masked = self._masker.masked
        return back._replace(
            command=masked(back.command),
            expect=tuple(map(masked, back.expect)),
            missing=tuple(map(masked, back.missing)),
        )

    def run(self) -> Receipt:
        plan, root, masked = self._plan, self._store.root, self._masker.masked
        folder = name_of(Path.cwd(), root)
        copy, saved = self._before()
        program = shutil.which(plan.command[0]) if sys.platform == "win32" else None  # Or npm.cmd is not found.
        with _reserve_space(self._store.git_folder, _RESERVED_BYTES + (2 * copy.manifest_bytes if copy else 0)):
            ran = relay([program or plan.command[0], *plan.command[1:]], self._env)
        self._interrupted = ran.interrupted
        if ran.failure:
            more = "; for a line of shell, write -- sh -c '...'" if " " in plan.command[0] else ""
            self.remarks.append(f"`{self._masker.command()[0]}` could not be started: {ran.failure}{more}")
        saved = [old._replace(after=self._after(one.path)) for one, old in zip(self._watched, saved, strict=True)]
        changes = tuple(
            Effect(masked(one.name), summed_up(states.before), summed_up(states.after), one.via and masked(one.via))
            for one, states in zip(self._watched, saved, strict=True)
        )
        backs, by = tuple(self._read_backs()), plan.authorized_by and masked(plan.authorized_by)
        start = self._command, masked(folder), self._store.repository.head
        run = Run(*start, *ran[:3], changes, backs, by, plan.undoable, self._interrupted)
        self.faults = list(run.faults())
        return self._sign(run._replace(read_backs=tuple(map(self._words.filter_read_back, backs))), copy, saved)

    def _sign(self, run: Run, copy: Copy | None, saved: Sequence[Saved]) -> Receipt:
        """Write the receipt, and name the copy by it. If either fails, say how to restore the copy without one."""
        try:
            if copy:
                copy.describe(saved)
            receipt = self._notary.sign(run)
            if copy:
                copy.folder.rename(Copy.of(self._store, receipt.id).folder)
        except (OSError, Refusal) as error:
            cause = error.message if isinstance(error, Refusal) else error.strerror
            hint = "fix that before the next run"
            if copy:
                hint = f"the copy is in {copy.folder}; `tallymark receipt undo {copy.folder.name}` restores it"
            raise Refusal(f"the command ran and exited {run.exit}, but it has no receipt: {cause}", hint) from error
        return receipt

    def _before(self) -> tuple[Copy | None, list[Saved]]:
        """Note the state of each watched path, and copy it if the run is to be undoable."""
        copy, root = None, self._store.root
        try:
            copy = Copy.start(self._store) if self._plan.undoable else None
            with self._watch("the watched paths"):
                before = [(copy.save if copy else listing)(one.path, self._left_out) for one in self._watched]
            for one, names in zip(self._watched, before, strict=True):
                require_no_output_in(one.path, names)
            saved = [
                Saved(portable(one.path, root), portable(one.path.parent.resolve(), root), names, after={})
                for one, names in zip(self._watched, before, strict=True)
            ]
            if copy:
                copy.describe(saved)
            return copy, saved
        except BaseException as error:
            if copy:
                copy.discard()
            if not isinstance(error, OSError):
                raise
            action = "copied" if self._plan.undoable else "read"
            what = f"{error.filename or 'a file'} cannot be {action}: {error.strerror}"
            raise Refusal(what, "mend that; the command was not run") from error

    def _after(self, path: Path) -> Listing:
        try:
            with self._watch("the watched paths"):
                return listing(path, self._left_out)
        except KeyboardInterrupt:
            self._interrupted = True
        except OSError as error:
            self.remarks.append(f"{error.filename}: {error.strerror}")
        return {"": State("unreadable")}

    def _read_backs(self) -> Iterator[ReadBack]:
        """Also after a command that failed, since a rollout may have reached some of its targets."""
        masked = self._masker.masked
        for probe in self._plan.probes:
            back, said, name = probe.not_run, "", masked(probe.command)
            try:
                if not self._interrupted:
                    with self._watch(f"read-back: {name}"):
                        back, said = read_back(probe, self._env, self._plan.timeout or self._store.config.timeout)
            except KeyboardInterrupt:
                self._interrupted = True
            if said and (back.exit != 0 or back.missing):
                self.remarks.append(f"`{shortened(name, 80)}`: {shortened(masked(said[:9999]))}")
            yield self._mask_read_back(back)


@contextmanager
def _reserve_space(folder: Path, size: int) -> Iterator[None]:
    """Hold some disk space, so that a command which fills the disk leaves enough for its receipt."""
    with ExitStack() as stack:
        with suppress(OSError):  # The command may be the one that frees a full disk.
            file = stack.enter_context(tempfile.TemporaryFile(dir=folder, buffering=0))
            file.write(os.urandom(size))  # A file system may compress zeros away.
        yield
