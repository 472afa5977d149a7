"""Scratch clones of what is being checked. Each fault gets a fresh one."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

from tallymark.facts.command_runner import Runner
from tallymark.git.scratch_checkout import Scratch
from tallymark.model.errors import Refusal
from tallymark.model.facts import Outcome
from tallymark.model.rows import Claim, Command, Invariant
from tallymark.session.checkouts import checked_out
from tallymark.session.session import Session, Snapshot, open_session

_SERIAL = count()


class Lab:
    """`claims` are those that `calc` takes its values from."""

    def __init__(self, snapshot: Snapshot, claims: Sequence[Claim]) -> None:
        self._snapshot, self._claims = snapshot, claims
        entries = tuple(map(snapshot.session.from_root, snapshot.session.options.entries))
        self._options = snapshot.session.options._replace(rev=None, entries=entries, timeout=snapshot.config.timeout)

    @contextmanager
    def clone(self) -> Iterator[Scratch]:
        """With the uncommitted changes committed, as they will be."""
        folder = self._snapshot.session.workers.scratch / f"lab-{next(_SERIAL)}"
        try:
            scratch = Scratch(checked_out(self._snapshot, folder))
            scratch.commit("after")
            yield scratch
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def session(self, scratch: Scratch, **options: Any) -> Iterator[Session]:
        with open_session(scratch.folder, self._options._replace(**options)) as session:
            yield session

    def outcomes(
        self, scratch: Scratch, rows: Sequence[Claim | Invariant], is_sound: bool = False
    ) -> Mapping[Command, Outcome]:
        """The rows are those of the sound record, whatever the clone now says. No AT hides a fault from `calc`."""
        claims = self._claims if is_sound else [claim._replace(at="") for claim in self._claims]
        with self.session(scratch) as session:
            runner = Runner(session.subject, claims=claims)
            runner.start(rows)
            return runner.outcomes(rows)

    def run(self, scratch: Scratch, command: str, label: str) -> Outcome:
        # Git would then run outside the sandbox, in a clone that the command has changed.
        if self._options.commands == "sandbox":
            return Refusal("a WITNESS is not run in the sandbox", "read it, and use --commands trust", status="pending")
        with self.session(scratch) as session:
            return Runner(session.subject).run(command, label)
