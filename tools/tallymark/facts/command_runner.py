"""The outcome of each claim's and invariant's command. Shell commands run side by side, and each only once."""

import glob
import os
import shutil
from argparse import Namespace
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal
from functools import cached_property
from pathlib import Path

from tallymark.facts.query_parser import parse_query
from tallymark.facts.shell import Shell, build_output
from tallymark.model import limits
from tallymark.model.errors import Refusal
from tallymark.model.facts import Outcome, Output
from tallymark.model.ids import key_of
from tallymark.model.options import TRUST_HINT
from tallymark.model.rows import Claim, Command, Invariant, Need
from tallymark.session.session import Snapshot
from tallymark.system.pools import Job
from tallymark.util import values
from tallymark.util.globs import matching
from tallymark.util.text import did_you_mean, listed, shortened


class Runner:
    """`recursive` is for a query on the command line, which a command of this very record may have started.

    `claims` are those that `calc` takes its values from, if not the snapshot's own.
    """

    def __init__(self, snapshot: Snapshot, *, recursive: bool = False, claims: Sequence[Claim] = ()) -> None:
        self._claims = claims
        self._snapshot, self._session, self._recursive = snapshot, snapshot.session, recursive
        self._pool = self._session.workers.pool("commands", max(8, os.cpu_count() or 1))
        self._started: dict[tuple[str, Path, int], Job[Outcome]] = {}
        self._outcomes: dict[Command, Outcome | Job[Outcome]] = {}
        self._answering: set[Command] = set()

    @property
    def shell_ran(self) -> bool:
        return bool(self._started)

    @cached_property
    def _shell(self) -> Shell:
        return Shell(self._session, self._snapshot.config.timeout)

    def rows_for(self, checks: Collection[str]) -> list[Claim | Invariant]:
        record = self._snapshot.record
        marked = {key_of(marker.id) for marker in record.markers} if "marker" in checks else set()
        rows = [claim for claim in record.claims if "claim" in checks or claim.key in marked]
        return [*rows, *(record.invariants if "invariant" in checks else ())]

    def start(self, rows: Iterable[Claim | Invariant]) -> None:
        """Set the shell commands going, so that they run while other facts are gathered."""
        for row in rows:
            for command in row.commands:
                if not command.query:
                    self._begin(row, command)

    def outcomes(self, rows: Iterable[Claim | Invariant]) -> dict[Command, Outcome]:
        return {command: self._outcome(row, command) for row in rows for command in row.commands}

    def run(self, command: str, label: str) -> Outcome:
        """A shell command that is no row's."""
        refusal = self._shell.why_not(command, recursive=self._recursive)
        return refusal or self._shell.prepare(command, self._snapshot.folder, label)()

    def answer(self, query: Namespace, snapshot: Snapshot) -> str:
        if query.query == "calc":
            from tallymark.facts.calc import calculate

            return calculate(query.expression, query.digits, self._value_of)
        from tallymark.facts.queries import answer

        return answer(snapshot, query)

    def _outcome(self, row: Claim | Invariant, command: Command) -> Outcome:
        outcome = self._begin(row, command)
        outcome = outcome.result() if isinstance(outcome, Job) else outcome
        is_behind = self._snapshot.is_behind(command) and not self._session.options.as_committed
        return outcome._replace(behind=True) if is_behind and isinstance(outcome, Output) else outcome

    def _begin(self, row: Claim | Invariant, command: Command) -> Outcome | Job[Outcome]:
        if command in self._answering:
            raise Refusal(f"{row.id} depends on its own value", "let calc use only other claims")
        if command not in self._outcomes:
            self._answering.add(command)
            try:
                self._outcomes[command] = self._run(row, command)
            except Refusal as refusal:
                self._outcomes[command] = refusal
            finally:
                self._answering.remove(command)
        return self._outcomes[command]

    def _run(self, row: Claim | Invariant, command: Command) -> Outcome | Job[Outcome]:
        snapshot = self._snapshot
        if isinstance(row, Claim) and row.at:
            from tallymark.facts.commits import commit_at

            snapshot = self._session.at(commit_at(snapshot, row.at))
        if refusal := self._check_needs(row, command, snapshot):
            return refusal
        if command.query:
            return build_output(self.answer(parse_query(command.query), snapshot))
        if command.checks and isinstance(row, Invariant):
            if "external-link" in command.checks and "link" not in command.checks and not snapshot.remotes.online:
                return Refusal("it was not run, because it needs the network", "run with --online", status="skip")
            return Output("")  # The checks that it calls give the answer.
        if refusal := self._shell.why_not(command.text, recursive=self._recursive):
            return refusal
        job = command.text, snapshot.folder_for(command), row.expect if isinstance(row, Invariant) else 0
        if job not in self._started:
            self._started[job] = self._pool.submit(self._shell.prepare(job[0], job[1], row.id, job[2]))
        return self._started[job]

    def _check_needs(self, row: Claim | Invariant, command: Command, snapshot: Snapshot) -> Refusal | None:
        """Return the skip for a row whose NEEDS are not met."""
        options = self._session.options
        absent = [need for need in row.needs if not self._has(need, snapshot)]
        # An untrusted clone is not told of files and variables, so this machine may well have them.
        may_be_present = options.awaits_trust and all(need.kind != "tool" for need in absent)
        if not absent or (may_be_present and command.needs_shell):
            return None
        lacking = "the clone, with the system's programs," if options.confined else "this machine"
        message = f"it was not run, because {lacking} lacks {listed(map(str, absent))}"
        return Refusal(message, TRUST_HINT if may_be_present else None, status="skip")

    def _has(self, need: Need, snapshot: Snapshot) -> bool:
        confined, tree = self._session.options.confined, snapshot.tree
        if need.kind == "tool" and not (confined and os.path.dirname(need.name)):
            return shutil.which(need.name, path=self._shell.path) is not None
        if need.kind == "env":
            return not confined and bool(self._shell.environment.get(need.name))
        if confined:
            path = tree.resolve(need.name)
            if path is None or (tree.is_submodule(path) and not need.name.rstrip("/").endswith(path)):
                return False
            return tree.has(path) or bool(matching([path], [*tree.files, *tree.folders]))
        name = os.path.expandvars(os.path.expanduser(need.name))
        return os.path.exists(snapshot.folder / name) or any(glob.iglob(name, root_dir=snapshot.folder))

    def _value_of(self, id: str) -> Decimal:
        """What another claim regenerates."""
        claims = self._claims or self._snapshot.record.claims
        claim = next((claim for claim in claims if claim.key == key_of(id)), None)
        if claim is None:
            guess = did_you_mean(id, (claim.id for claim in claims))
            raise Refusal(f"{id} is no claim{guess}", "calc takes the ids of DERIVED rows")
        if len(self._answering) > limits.CALC_DEPTH:
            message = f"claims rest on one another deeper than the limit of {limits.CALC_DEPTH}"
            raise Refusal(message, "list each claim after those that it uses")
        outcome = self._outcome(claim, claim.command)
        if isinstance(outcome, Refusal):
            reason = shortened(outcome.message)
            raise Refusal(f"it needs {claim.id}, and {reason}", outcome.hint, status=outcome.status)
        number = values.number(outcome.text) if outcome.answered and len(outcome.text) <= limits.CALC_DIGITS else None
        if number is None:
            raise Refusal(f"it needs a number, and {claim.id} gives `{shortened(outcome.text)}`", f"mend {claim.id}")
        return number
