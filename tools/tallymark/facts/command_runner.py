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
from tallymark.facts.shell import ShellExecutor, build_output
from tallymark.model import limits
from tallymark.model.errors import CheckError
from tallymark.model.facts import CommandOutcome, CommandOutput, FactKind
from tallymark.model.ids import parse_id
from tallymark.model.options import TRUST_HINT
from tallymark.model.rows import Claim, Invariant, Prerequisite, RowCommand
from tallymark.session.snapshots import Snapshot
from tallymark.system.pools import PoolJob
from tallymark.util import values
from tallymark.util.globs import filter_by_globs
from tallymark.util.text import format_did_you_mean, format_list, shorten


class CommandRunner:
    """`recursive` is for a query on the command line, which a command of this very record may have started.

    `claims` are those that `calc` takes its values from, if not the snapshot's own.
    """

    def __init__(self, snapshot: Snapshot, *, recursive: bool = False, claims: Sequence[Claim] = ()) -> None:
        self._claims = claims
        self._snapshot, self._session, self._recursive = snapshot, snapshot.session, recursive
        self._pool = self._session.workers.get_pool("commands", max(8, os.cpu_count() or 1))
        self._started: dict[tuple[str, Path, int], PoolJob[CommandOutcome]] = {}
        self._outcomes: dict[RowCommand, CommandOutcome | PoolJob[CommandOutcome]] = {}
        self._answering: set[RowCommand] = set()

    @property
    def has_run_shell(self) -> bool:
        return bool(self._started)

    @cached_property
    def _shell(self) -> ShellExecutor:
        return ShellExecutor(self._session, self._snapshot.config.timeout)

    def select_rows(self, needs: Collection[FactKind]) -> list[Claim | Invariant]:
        """Return the rows whose commands must run to give these facts."""
        record = self._snapshot.record
        rows: list[Claim | Invariant] = []
        if FactKind.CLAIM_OUTCOMES in needs:
            rows += record.claims
        elif FactKind.MARKED_CLAIM_OUTCOMES in needs:
            marked_keys = {parse_id(marker.id) for marker in record.markers}
            rows += (claim for claim in record.claims if claim.key in marked_keys)
        if FactKind.INVARIANT_OUTCOMES in needs:
            rows += record.invariants
        return rows

    def start_commands(self, rows: Iterable[Claim | Invariant]) -> None:
        """Set the shell commands going, so that they run while other facts are gathered."""
        for row in rows:
            for command in row.commands:
                if not command.query_args:
                    self._begin(row, command)

    def collect_outcomes(self, rows: Iterable[Claim | Invariant]) -> dict[RowCommand, CommandOutcome]:
        return {command: self._outcome(row, command) for row in rows for command in row.commands}

    def run_shell_command(self, command: str, label: str) -> CommandOutcome:
        """A shell command that is no row's."""
        refusal = self._shell.find_reason_not_to_run(command, recursive=self._recursive)
        return refusal or self._shell.prepare_command(command, self._snapshot.folder, label)()

    def run_query(self, query: Namespace, snapshot: Snapshot) -> str:
        if query.query == "calc":
            from tallymark.facts.calc import calculate

            return calculate(query.expression, query.digits, self._value_of)
        from tallymark.facts.queries import evaluate_query

        return evaluate_query(snapshot, query)

    def _outcome(self, row: Claim | Invariant, command: RowCommand) -> CommandOutcome:
        outcome = self._begin(row, command)
        outcome = outcome.wait_for_result() if isinstance(outcome, PoolJob) else outcome
        is_behind = self._snapshot.is_head_outdated_for(command) and not self._session.options.as_committed
        return outcome._replace(has_stale_head=True) if is_behind and isinstance(outcome, CommandOutput) else outcome

    def _begin(self, row: Claim | Invariant, command: RowCommand) -> CommandOutcome | PoolJob[CommandOutcome]:
        if command in self._answering:
            raise CheckError(f"{row.id} depends on its own value", "let calc use only other claims")
        if command not in self._outcomes:
            self._answering.add(command)
            try:
                self._outcomes[command] = self._run(row, command)
            except CheckError as refusal:
                self._outcomes[command] = refusal
            finally:
                self._answering.remove(command)
        return self._outcomes[command]

    def _run(self, row: Claim | Invariant, command: RowCommand) -> CommandOutcome | PoolJob[CommandOutcome]:
        snapshot = self._snapshot
        if isinstance(row, Claim) and row.revision:
            from tallymark.facts.commits import resolve_claim_commit

            snapshot = self._snapshot.snapshots.load_commit(resolve_claim_commit(snapshot, row.revision))
        if refusal := self._check_needs(row, command, snapshot):
            return refusal
        if command.query_args:
            return build_output(self.run_query(parse_query(command.query_args), snapshot))
        if command.delegated_checks and isinstance(row, Invariant):
            if (
                "external-link" in command.delegated_checks
                and "link" not in command.delegated_checks
                and not snapshot.remotes.is_online
            ):
                return CheckError("it was not run, because it needs the network", "run with --online", status="skip")
            return CommandOutput("")  # The checks that it calls give the answer.
        if refusal := self._shell.find_reason_not_to_run(command.text, recursive=self._recursive):
            return refusal
        job = (
            command.text,
            snapshot.get_folder_for(command),
            row.expected_exit_code if isinstance(row, Invariant) else 0,
        )
        if job not in self._started:
            self._started[job] = self._pool.submit(self._shell.prepare_command(job[0], job[1], row.id, job[2]))
        return self._started[job]

    def _check_needs(self, row: Claim | Invariant, command: RowCommand, snapshot: Snapshot) -> CheckError | None:
        """Return the skip for a row whose NEEDS are not met."""
        options = self._session.options
        absent = [need for need in row.needs if not self._has(need, snapshot)]
        # An untrusted clone is not told of files and variables, so this machine may well have them.
        may_be_present = options.needs_trust and all(need.kind != "tool" for need in absent)
        if not absent or (may_be_present and command.needs_shell):
            return None
        lacking = "the clone, with the system's programs," if options.is_untrusted else "this machine"
        message = f"it was not run, because {lacking} lacks {format_list(map(str, absent))}"
        return CheckError(message, TRUST_HINT if may_be_present else None, status="skip")

    def _has(self, need: Prerequisite, snapshot: Snapshot) -> bool:
        confined, tree = self._session.options.is_untrusted, snapshot.tree
        if need.kind == "tool" and not (confined and os.path.dirname(need.name)):
            return shutil.which(need.name, path=self._shell.search_path) is not None
        if need.kind == "env":
            return not confined and bool(self._shell.environment.get(need.name))
        if confined:
            path = tree.resolve_symlinks(need.name)
            if path is None or (tree.is_submodule(path) and not need.name.rstrip("/").endswith(path)):
                return False
            return tree.has_path(path) or bool(filter_by_globs([path], [*tree.files, *tree.folders]))
        name = os.path.expandvars(os.path.expanduser(need.name))
        return os.path.exists(snapshot.folder / name) or any(glob.iglob(name, root_dir=snapshot.folder))

    def _value_of(self, id: str) -> Decimal:
        """What another claim regenerates."""
        claims = self._claims or self._snapshot.record.claims
        claim = next((claim for claim in claims if claim.key == parse_id(id)), None)
        if claim is None:
            guess = format_did_you_mean(id, (claim.id for claim in claims))
            raise CheckError(f"{id} is no claim{guess}", "calc takes the ids of DERIVED rows")
        if len(self._answering) > limits.MAX_CALC_DEPTH:
            message = f"claims rest on one another deeper than the limit of {limits.MAX_CALC_DEPTH}"
            raise CheckError(message, "list each claim after those that it uses")
        outcome = self._outcome(claim, claim.command)
        if isinstance(outcome, CheckError):
            reason = shorten(outcome.message)
            raise CheckError(f"it needs {claim.id}, and {reason}", outcome.hint, status=outcome.status)
        number = (
            values.parse_number(outcome.text)
            if outcome.is_answer and len(outcome.text) <= limits.MAX_CALC_DIGITS
            else None
        )
        if number is None:
            raise CheckError(f"it needs a number, and {claim.id} gives `{shorten(outcome.text)}`", f"fix {claim.id}")
        return number
