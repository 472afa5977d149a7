"""Scratch clones of what is being checked. Each fault gets a fresh one."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

from tallymark.facts.command_runner import CommandRunner
from tallymark.git.scratch_checkout import ScratchCheckout
from tallymark.model.errors import CheckError
from tallymark.model.facts import CommandOutcome
from tallymark.model.rows import Claim, Invariant, RowCommand
from tallymark.session.snapshots import Snapshot, SnapshotStore, open_snapshots

_SERIAL = count()


class ScratchCloneRunner:
    """`claims` are those that `calc` takes its values from."""

    def __init__(self, snapshot: Snapshot, claims: Sequence[Claim]) -> None:
        self._snapshot, self._claims = snapshot, claims
        entries = tuple(map(snapshot.session.resolve_user_path, snapshot.session.options.entries))
        self._options = snapshot.session.options._replace(rev=None, entries=entries, timeout=snapshot.config.timeout)

    @contextmanager
    def create_clone(self) -> Iterator[ScratchCheckout]:
        """With the uncommitted changes committed, as they will be."""
        folder = self._snapshot.session.workers.scratch_folder / f"lab-{next(_SERIAL)}"
        try:
            scratch = ScratchCheckout(self._snapshot.create_checkout(folder))
            scratch.commit_changes("after")
            yield scratch
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def open_clone_snapshots(self, scratch: ScratchCheckout, **options: Any) -> Iterator[SnapshotStore]:
        with open_snapshots(scratch.folder, self._options._replace(**options)) as snapshots:
            yield snapshots

    def run_rows(
        self, scratch: ScratchCheckout, rows: Sequence[Claim | Invariant], is_baseline: bool = False
    ) -> Mapping[RowCommand, CommandOutcome]:
        """The rows are those of the sound record, whatever the clone now says. No AT hides a fault from `calc`."""
        claims = self._claims if is_baseline else [claim._replace(revision="") for claim in self._claims]
        with self.open_clone_snapshots(scratch) as snapshots:
            runner = CommandRunner(snapshots.subject, claims=claims)
            runner.start_commands(rows)
            return runner.collect_outcomes(rows)

    def run_witness_command(self, scratch: ScratchCheckout, command: str, label: str) -> CommandOutcome:
        # Git would then run outside the sandbox, in a clone that the command has changed.
        if self._options.command_mode == "sandbox":
            return CheckError(
                "a WITNESS is not run in the sandbox", "read it, and use --commands trust", status="pending"
            )
        with self.open_clone_snapshots(scratch) as snapshots:
            return CommandRunner(snapshots.subject).run_shell_command(command, label)
