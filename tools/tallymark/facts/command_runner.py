"""Run the commands of claims and invariants. Shell commands run in parallel, and each runs only once."""

import os
import posixpath
import shutil
from argparse import Namespace
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from tallymark.facts.query_parser import parse_query, resolve_query_paths
from tallymark.facts.shell import ShellExecutor, StartFolder, build_output, has_quoted_bar
from tallymark.model import limits
from tallymark.model.errors import CheckError
from tallymark.model.facts import CommandOutcome, CommandOutput, FactKind
from tallymark.model.ids import find_nearest_key
from tallymark.model.options import TRUST_HINT
from tallymark.model.rows import Claim, Invariant, Prerequisite, RowCommand
from tallymark.session.snapshots import Snapshot
from tallymark.system.pools import PoolJob
from tallymark.util import values
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import format_did_you_mean, format_list, shorten

if TYPE_CHECKING:
    from tallymark.facts.row_command_run import RowCommandRun

_RunningCommand: TypeAlias = "PoolJob[CommandOutcome] | RowCommandRun"
_StartedCommand: TypeAlias = "CommandOutcome | _RunningCommand"
# A search of one file, with nothing that a shell would expand: `grep -c '^### E' LEDGER.md`.
_FILE_SEARCH = lazy_regex(r"grep(?: -[EFPchilnoqvwx]++)* '[^'-][^']*+' ([\w./-]++)")
_REPLACEMENT_CHARACTER = "\ufffd"


class CommandRunner:
    """Runs the queries and shell commands of one snapshot, and remembers their outcomes.

    Set `allow_recursion` for a query on the command line, which a command of this same record may have started.
    If `claims` are given, `calc` takes its values from them instead of from the snapshot's claims.
    """

    def __init__(self, snapshot: Snapshot, *, allow_recursion: bool = False, claims: Sequence[Claim] = ()) -> None:
        self._claims = claims
        self._snapshot = snapshot
        self._session = snapshot.session
        self._allow_recursion = allow_recursion
        self._pool = self._session.workers.get_pool("commands", max(8, os.cpu_count() or 1))
        # The key is the command's text, its folder and its expected exit code.
        self._shell_jobs: dict[tuple[str, StartFolder, int], PoolJob[CommandOutcome]] = {}
        self._outcomes: dict[RowCommand, _StartedCommand] = {}
        self._snapshots_by_command: dict[RowCommand, Snapshot] = {}  # Where each shell command runs.
        self._command_runs: list[RowCommandRun] = []
        self._commands_in_progress: set[RowCommand] = set()  # For finding cycles among `calc` queries.

    @property
    def has_run_shell(self) -> bool:
        """Whether the shell command of any row has been started."""
        return bool(self._shell_jobs)

    @cached_property
    def _shell(self) -> ShellExecutor:
        return ShellExecutor(self._snapshot)

    def select_rows(self, needs: Collection[FactKind]) -> list[Claim | Invariant]:
        """Return the rows whose commands must run to give these facts."""
        record = self._snapshot.record
        rows: list[Claim | Invariant] = []
        if FactKind.CLAIM_OUTCOMES in needs:
            rows += record.claims
        elif FactKind.MARKED_CLAIM_OUTCOMES in needs:
            marked_keys = set(map(record.find_marker_key, record.markers))
            rows += (claim for claim in record.claims if claim.key in marked_keys)
        if FactKind.INVARIANT_OUTCOMES in needs:
            rows += record.invariants
        return rows

    def start_commands(self, rows: Iterable[Claim | Invariant]) -> None:
        """Start the shell commands of these rows, so that they run while other facts are gathered."""
        for row in rows:
            for command in row.commands:
                if not command.query_args:
                    self._start_once(row, command)

    def collect_outcomes(self, rows: Iterable[Claim | Invariant]) -> dict[RowCommand, CommandOutcome]:
        """Return the outcome of each command of these rows, and run those that have not been started."""
        for command_run in self._command_runs:  # Those that must run again do so side by side.
            command_run.start_fallback()
        return {command: self._wait_for_outcome(row, command) for row in rows for command in row.commands}

    def run_shell_command(self, command: str, label: str, package: str) -> CommandOutcome:
        """Run a shell command that belongs to no row, in a package's folder. The label is shown as progress."""
        if error := self._shell.find_reason_not_to_run(command, allow_recursion=self._allow_recursion):
            return error
        run = self._shell.prepare_command(command, StartFolder(self._snapshot.folder, package), label)
        return run()

    def run_query(self, query: Namespace, snapshot: Snapshot, *, reads_disk: bool = False) -> str:
        """Return the text that a built-in query prints. With `reads_disk`, it gets the contents of Git LFS's files."""
        if query.query == "calc":
            from tallymark.facts.calc import calculate

            return calculate(query.expression, query.digits, partial(self._compute_claim_value, folder=query.folder))
        from tallymark.facts.queries import evaluate_query

        return evaluate_query(snapshot, Namespace(**vars(query), reads_disk=reads_disk))

    def _wait_for_outcome(self, row: Claim | Invariant, command: RowCommand) -> CommandOutcome:
        outcome = self._start_once(row, command)
        if not isinstance(outcome, CommandOutput | CheckError):
            outcome = outcome.wait_for_result()
            if isinstance(row, Claim) and _has_undecodable_text(outcome, row):
                hint = "make it print UTF-8, as with `| iconv -f latin1 -t utf-8`"
                return CheckError("the command printed text that is not UTF-8", hint)
            if isinstance(outcome, CommandOutput) and has_quoted_bar(command.text):
                outcome = self._compare_with_alternation(row, command, outcome)
        has_stale_head = self._snapshot.is_head_outdated_for(command) and not self._session.options.as_committed
        if has_stale_head and isinstance(outcome, CommandOutput):
            return outcome._replace(has_stale_head=True)
        return outcome

    def _compare_with_alternation(
        self, row: Claim | Invariant, command: RowCommand, output: CommandOutput
    ) -> CommandOutcome:
        """Run a command again if a `|` in its pattern may be meant as "or", and return an error if that matters."""
        from tallymark.facts.literal_bars import judge_literal_bar
        from tallymark.shell.basic_regexes import find_literal_bar

        bar = find_literal_bar(command.text)
        if not bar:
            return output
        other_outcome = None
        if bar.command_with_alternation:
            other_command = command._replace(text=bar.command_with_alternation)
            started = self._start_shell_command(row, other_command, self._snapshots_by_command[command])
            other_outcome = started.wait_for_result()
        return judge_literal_bar(bar, output, other_outcome, compares_text=isinstance(row, Claim))

    def _start_once(self, row: Claim | Invariant, command: RowCommand) -> _StartedCommand:
        """Return the command's outcome or its running job, and start it if this is the first request."""
        if command in self._commands_in_progress:
            raise CheckError(f"{row.id} depends on its own value", "let calc use only other claims")
        if command not in self._outcomes:
            self._commands_in_progress.add(command)
            try:
                self._outcomes[command] = self._start_command(row, command)
            except CheckError as error:
                self._outcomes[command] = error
            finally:
                self._commands_in_progress.remove(command)
        return self._outcomes[command]

    def _start_command(self, row: Claim | Invariant, command: RowCommand) -> _StartedCommand:
        """Return the outcome of a command that needs no shell, or the job of one that does."""
        snapshot = self._snapshot
        if isinstance(row, Claim) and row.revision:
            from tallymark.facts.commits import resolve_claim_commit

            snapshot = self._snapshot.snapshots.load_commit(resolve_claim_commit(snapshot, row.revision))
            if command.folder not in snapshot.tree.folders:
                return CheckError(f"{command.folder}, where the command starts, is no folder at {row.revision}")
        if error := self._check_prerequisites(row, command, snapshot):
            return error
        if command.query_args:
            return self._answer_query(row, command, snapshot)
        if command.delegated_checks and isinstance(row, Invariant):
            needs_network = "external-link" in command.delegated_checks and "link" not in command.delegated_checks
            if needs_network and not snapshot.remotes.is_online:
                return CheckError("it was not run, because it needs the network", "run with --online", status="skip")
            return CommandOutput("")  # The checks that it calls give the answer.
        if error := self._shell.find_reason_not_to_run(command.text, allow_recursion=self._allow_recursion):
            return error
        return self._start_shell_command(row, command, snapshot)

    def _answer_query(self, row: Claim | Invariant, command: RowCommand, snapshot: Snapshot) -> CommandOutput:
        """Return the output of a row's query. Raise CheckError if it has none, or a glob no longer matches."""
        from tallymark.facts.needed_files import needs_local_files

        query = resolve_query_paths(command.folder, parse_query(command.query_args))
        output = build_output(self.run_query(query, snapshot, reads_disk=needs_local_files(row, snapshot)))
        if command.query_args[0] != "count":
            return output
        from tallymark.facts.query_doubts import find_unknown_values, require_globs_still_match

        # An exact claim that has dropped to 0 either says so, or fails by its value.
        is_exact_zero = output.text == "0" and isinstance(row, Claim) and not values.parse_bound(row.value)
        if not is_exact_zero:
            require_globs_still_match(snapshot, query)
        return output._replace(notes=tuple(find_unknown_values(snapshot, query))) if output.text == "0" else output

    def _start_shell_command(self, row: Claim | Invariant, command: RowCommand, snapshot: Snapshot) -> _RunningCommand:
        self._snapshots_by_command[command] = snapshot
        if _is_plain_file_search(command, snapshot):
            return self._submit_once(row, command, snapshot.get_folder_for(command))
        from tallymark.facts.row_command_run import RowCommandRun

        command_run = RowCommandRun(row, command, snapshot, partial(self._submit_once, row, command))
        self._command_runs.append(command_run)
        return command_run

    def _submit_once(self, row: Claim | Invariant, command: RowCommand, folder: Path) -> PoolJob[CommandOutcome]:
        expected_exit_code = row.expected_exit_code if isinstance(row, Invariant) else 0
        start_folder = StartFolder(folder, command.folder)
        job_key = (command.text, start_folder, expected_exit_code)
        if job_key not in self._shell_jobs:
            run = self._shell.prepare_command(command.text, start_folder, row.id, expected_exit_code)
            self._shell_jobs[job_key] = self._pool.submit(run)
        return self._shell_jobs[job_key]

    def _check_prerequisites(
        self, row: Claim | Invariant, command: RowCommand, snapshot: Snapshot
    ) -> CheckError | None:
        """Return the error that skips a row whose NEEDS are not met, or None."""
        options = self._session.options
        missing = [need for need in row.prerequisites if not self._has_prerequisite(need, snapshot)]
        # Files and variables are hidden from an untrusted clone, so this machine may well have them.
        may_be_present = options.needs_trust and all(need.kind != "tool" for need in missing)
        if not missing or (may_be_present and command.needs_shell):
            return None
        searched_place = "the clone, with the system's programs," if options.is_untrusted else "this machine"
        message = f"it was not run, because {searched_place} lacks {format_list(map(str, missing))}"
        return CheckError(message, TRUST_HINT if may_be_present else None, status="skip")

    def _has_prerequisite(self, need: Prerequisite, snapshot: Snapshot) -> bool:
        """Tell whether a tool, variable or file is present. An untrusted clone sees only programs and its own files."""
        is_untrusted = self._session.options.is_untrusted
        if need.kind == "tool" and not (is_untrusted and os.path.dirname(need.name)):
            return shutil.which(need.name, path=self._shell.search_path) is not None
        if need.kind == "env":
            return not is_untrusted and bool(self._shell.environment.get(need.name))
        from tallymark.facts.needed_files import has_needed_file

        return has_needed_file(need.name, snapshot)

    def _compute_claim_value(self, claim_id: str, folder: str) -> Decimal:
        """Return the number that a claim's command gives, for use in a `calc` that starts in a folder."""
        claims = self._claims or self._snapshot.record.claims
        key = find_nearest_key(claim_id, folder, {claim.key for claim in claims if claim.key.folder})
        claim = next((claim for claim in claims if claim.key == key), None)
        if claim is None and any(claim.key._replace(folder="") == key for claim in claims):
            raise CheckError(
                f"{claim_id} is a claim only of a package below or beside this folder", "move the row there"
            )
        if claim is None:
            suggestion = format_did_you_mean(claim_id, (claim.id for claim in claims))
            raise CheckError(f"{claim_id} is no claim{suggestion}", "calc takes the ids of DERIVED rows")
        if len(self._commands_in_progress) > limits.MAX_CALC_DEPTH:
            message = f"claims rest on one another deeper than the limit of {limits.MAX_CALC_DEPTH}"
            raise CheckError(message, "list each claim after those that it uses")
        outcome = self._wait_for_outcome(claim, claim.command)
        if isinstance(outcome, CheckError):
            reason = shorten(outcome.message)
            raise CheckError(f"it needs {claim.id}, and {reason}", outcome.hint, status=outcome.status)
        number = None
        if outcome.is_answer and len(outcome.text) <= limits.MAX_CALC_DIGITS:
            number = values.parse_scientific(outcome.text)
        if number is None:
            raise CheckError(f"it needs a number, and {claim.id} gives `{shorten(outcome.text)}`", f"fix {claim.id}")
        return number


def _is_plain_file_search(command: RowCommand, snapshot: Snapshot) -> bool:
    """Tell whether a command only searches one file that is the same in every clone. This spares loading the parser."""
    match = _FILE_SEARCH.fullmatch(command.text)
    return match is not None and snapshot.is_plain_file(posixpath.join(command.folder, match[1]))


def _has_undecodable_text(outcome: CommandOutcome, claim: Claim) -> bool:
    has_replacement = isinstance(outcome, CommandOutput) and _REPLACEMENT_CHARACTER in outcome.text
    return has_replacement and _REPLACEMENT_CHARACTER not in claim.value
