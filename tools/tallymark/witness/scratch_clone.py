"""Create temporary clones of a snapshot, and run commands in them. Each fault gets a fresh clone."""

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

_CLONE_NUMBERS = count()


class ScratchCloneRunner:
    """Creates scratch clones of one snapshot and runs commands in them. `calc` takes its values from `claims`."""

    def __init__(self, snapshot: Snapshot, claims: Sequence[Claim]) -> None:
        self._snapshot = snapshot
        self._claims = claims
        session = snapshot.session
        entries = tuple(map(session.resolve_user_path, session.options.entries))
        self._options = session.options._replace(rev=None, entries=entries, timeout=snapshot.config.timeout)

    @contextmanager
    def create_clone(self) -> Iterator[ScratchCheckout]:
        """Create a clone in which the uncommitted changes are committed, and delete it afterwards."""
        folder = self._snapshot.session.workers.scratch_folder / f"witness-{next(_CLONE_NUMBERS)}"
        try:
            scratch = ScratchCheckout(self._snapshot.create_checkout(folder))
            scratch.commit_changes("after")
            yield scratch
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def open_clone_snapshots(self, scratch: ScratchCheckout, **overrides: Any) -> Iterator[SnapshotStore]:
        """Open the clone with the options of this run, changed by `overrides`."""
        with open_snapshots(scratch.folder, self._options._replace(**overrides)) as snapshots:
            yield snapshots

    def run_rows(
        self, scratch: ScratchCheckout, rows: Sequence[Claim | Invariant], is_baseline: bool = False
    ) -> Mapping[RowCommand, CommandOutcome]:
        """Run the commands of the rows in the clone, and return their outcomes.

        The rows come from the original record, since a fault may have changed the clone's copy of it.
        """
        claims = self._claims
        if not is_baseline:
            # A claim with AT would be computed on its own commit, which would hide the fault from `calc`.
            claims = [claim._replace(revision="") for claim in claims]
        for row in rows:  # A fault that removes all files must not keep a command from starting.
            (scratch.folder / row.key.folder).mkdir(parents=True, exist_ok=True)
        with self.open_clone_snapshots(scratch) as snapshots:
            runner = CommandRunner(snapshots.subject, claims=claims)
            runner.start_commands(rows)
            return runner.collect_outcomes(rows)

    def run_witness_command(self, scratch: ScratchCheckout, command: str, label: str, package: str) -> CommandOutcome:
        """Run the shell command of a WITNESS cell in the clone. In sandbox mode, return a pending error instead."""
        # Git would afterwards run outside the sandbox, in a clone that the sandboxed command has changed.
        if self._options.command_mode == "sandbox":
            hint = "read it, and use --commands trust"
            return CheckError("a WITNESS is not run in the sandbox", hint, status="pending")
        with self.open_clone_snapshots(scratch) as snapshots:
            return CommandRunner(snapshots.subject).run_shell_command(command, label, package)
