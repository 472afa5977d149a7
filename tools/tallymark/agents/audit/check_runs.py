"""Track the runs of checks in a conversation since its last edit of code."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import Self

from tallymark.agents.audit import check_output
from tallymark.agents.audit.check_programs import CheckKind
from tallymark.agents.audit.check_results import ObservedResult, infer_check_result
from tallymark.agents.audit.code_files import is_code_file
from tallymark.agents.audit.shell import AnalyzedCommandLine
from tallymark.agents.audit.shell_steps import CommandStep
from tallymark.agents.receipts.redaction import mask_and_shorten
from tallymark.model.findings import Place
from tallymark.model.transcripts import CallOutcome, TranscriptCallResult
from tallymark.util.regexes import lazy_regex

# The end of an improvised test: `&& echo PASS`.
_IMPROVISED_TEST = lazy_regex(r"(?:&&|then)\s+echo [^\n]{0,80}PASS")
# An argument that selects some of the tests: `-k`, `--lf` or `tests/a.py`, but not `-q` or Go's `./...`.
_NARROWING_ARGUMENT = lazy_regex(
    r"(?:-k|-t|--?run|--lf|--last-failed|--deselect|--ignore|--filter|--grep)\b|(?!\./\.\.\.\Z)[^-]"
)
_MAX_RUNS = 100


@dataclass
class ObservedRun:
    """One step of a command line that runs checks, with their results so far."""

    command: str
    command_line: AnalyzedCommandLine
    step: CommandStep
    place: Place
    results: dict[CheckKind, ObservedResult] = field(default_factory=dict)

    def update_results(self, outcome: CallOutcome, output: str) -> None:
        """Infer the results from more output, which may come later if the run is in the background or writes a log.

        Reported failures are never replaced, and a known result is never replaced by an unknown one.
        """
        for kind in self.step.check_kinds:
            previous = self.results.get(kind)
            if previous and previous.has_reported_failures:
                continue
            result = infer_check_result(kind, self.command_line, outcome, output)
            if not previous or previous.state == "unknown" or result.state != "unknown":
                self.results[kind] = result

    def is_narrower_than(self, other: "ObservedRun") -> bool:
        """Tell whether this run uses the same program as the other, with more arguments that select tests."""
        if self.step.words[0] != other.step.words[0]:
            return False
        return self._find_narrowing_arguments() > other._find_narrowing_arguments()

    def _find_narrowing_arguments(self) -> set[str]:
        return {word for word in self.step.words[1:] if _NARROWING_ARGUMENT.match(word)}

    def __str__(self) -> str:
        return f"`{mask_and_shorten(self.command, 80)}`"


class CheckRunTracker:
    """The check runs since the last edit of code, and the reasons why there may be others that cannot be seen."""

    def __init__(self) -> None:
        # The latest run of each command, by its folder and words. The oldest comes first.
        self.runs: dict[tuple[str, tuple[str, ...]], ObservedRun] = {}
        # The last run of each kind before the last edit.
        self.stale_runs: dict[CheckKind, ObservedRun] = {}
        # The last test run before the last edit that reported failures, unless it was fixed by then.
        self.failed_run_before_edit: ObservedRun | None = None
        # The name of the edited file, and the place of the edit.
        self.last_edit: tuple[str, Place] | None = None
        # The description and place of something that may have run a check unseen since the last edit.
        self.possible_unseen_run: tuple[str, Place] | None = None
        # The description and place of something that may hide a later run than the known ones.
        self.last_gap: tuple[str, Place] | None = None
        # The runs whose output may be read later, by their background handle or their output file.
        self._runs_by_output_source: dict[str, list[ObservedRun]] = {}
        # The text and place of each command that went into the background, by its handle. An edit does not clear these.
        self._background_commands: dict[str, tuple[str, Place]] = {}

    def record_edit(self, paths: Iterable[str], folder: str, place: Place) -> None:
        """Mark all runs as stale if any of the edited files is code. An edit of unknown files counts as code."""
        code_paths = [path for path in list(paths) or ["a file"] if is_code_file(path, folder)]
        if not code_paths:
            return
        for run in self.runs.values():
            self.stale_runs.update(dict.fromkeys(run.step.check_kinds, run))
        self.failed_run_before_edit = self.find_unfixed_test_run()
        self.runs = {}
        self._runs_by_output_source = {}
        self.possible_unseen_run = None
        self.last_gap = None
        file_name = code_paths[0].replace("\\", "/").rpartition("/")[2]
        self.last_edit = (file_name, place)

    def find_unfixed_test_run(self) -> ObservedRun | None:
        """Return the last test run that reported failures, unless a run that is no narrower has passed since."""
        failed_run = self.failed_run_before_edit
        for run in self.runs.values():
            result = run.results.get("tests")
            if not result or (failed_run and run.is_narrower_than(failed_run)):
                continue
            if result.has_reported_failures:
                failed_run = run
            elif result.state == "passed":
                failed_run = None
        return failed_run

    def record_possible_run(self, description: str, place: Place, is_gap: bool = False) -> None:
        """Note something that may have run a check unseen. A gap also casts doubt on the known runs before it."""
        self.possible_unseen_run = (description, place)
        if is_gap:
            self.last_gap = self.possible_unseen_run

    def record_command(
        self, command: str, line: AnalyzedCommandLine, result: TranscriptCallResult, folder: str, place: Place
    ) -> None:
        """Record the edits and check runs of a shell command that has returned. `folder` is the session's."""
        output = check_output.normalize_check_output(result.text) if _needs_output(command, line) else ""
        if result.handle and result.outcome == "unfinished":
            self._background_commands[result.handle] = (command, place)
        if _IMPROVISED_TEST.search(command) and "PASS" in output:
            self.record_possible_run(_quote_command(command), place)
        for step in line.steps:
            if step.category == "edit":
                # If the line has several steps, another one may have caused its failure.
                if result.outcome == "completed" or len(line.steps) > 1:
                    self.record_edit(step.words, folder, place)
            elif step.category == "run" and line.is_about_other_code:
                self.record_possible_run("a command that also changes the code that it checks", place)
            elif step.category == "run":
                run = ObservedRun(command, line, step, place)
                run.update_results(result.outcome, output)
                self._add_run(run)
                self._watch_output_sources(run, result.handle)
            elif step.category in ("script", "agent", "remote") and not line.has_check("tests"):
                self._record_opaque_step(ObservedRun(command, line, step, place), result.outcome, output)

    def record_later_output(self, reference: str, outcome: CallOutcome, output: str) -> None:
        """Apply output to the earlier runs that `reference` mentions.

        The reference is a background handle, or the arguments of a call that may poll a run or read its log.
        """
        for source in islice(reversed(self._runs_by_output_source), _MAX_RUNS):
            if source in reference and source != "/dev/null":
                for run in self._runs_by_output_source[source][-3:]:
                    run.update_results(outcome, check_output.normalize_check_output(output))
        for handle, (command, place) in islice(reversed(self._background_commands.items()), _MAX_RUNS):
            if handle in reference and handle not in self._runs_by_output_source:
                self.record_possible_run(f"{_quote_command(command)}, which began before it and ended later,", place)

    def merge_child(self, child: Self) -> None:
        """Take over the last edit and the runs of a dispatched agent that has ended."""
        if child.last_edit:
            file_name, place = child.last_edit
            self.record_edit([file_name], folder="", place=place)
        self.stale_runs |= child.stale_runs
        for run in child.runs.values():
            self._add_run(run)
        self.possible_unseen_run = child.possible_unseen_run or self.possible_unseen_run

    def _add_run(self, run: ObservedRun) -> None:
        key = (run.command_line.folder, run.step.words)
        self.runs.pop(key, None)  # A repeated command moves to the end.
        self.runs[key] = run
        self.last_gap = None
        if len(self.runs) > _MAX_RUNS:
            oldest_key = next(iter(self.runs))
            del self.runs[oldest_key]

    def _watch_output_sources(self, run: ObservedRun, handle: str) -> None:
        for source in (handle, *run.command_line.output_files):
            if source:
                self._runs_by_output_source.setdefault(source, []).append(run)

    def _record_opaque_step(self, candidate: ObservedRun, outcome: CallOutcome, output: str) -> None:
        """Record a step that is not a known check but may have run one.

        A script counts as a test run if its output has a test runner's counts, unless it only echoes them.
        """
        command = candidate.command
        if candidate.step.category == "script" and (counts := check_output.find_test_counts(output)):
            if counts not in command:
                step = CommandStep("run", (command,), frozenset({"tests"}))
                run = ObservedRun(command, candidate.command_line._replace(steps=(step,)), step, candidate.place)
                run.update_results(outcome, output)
                self._add_run(run)
        elif candidate.step.category == "agent" or check_output.is_about_checks(output):
            self.record_possible_run(_quote_command(command), candidate.place)


def _needs_output(command: str, line: AnalyzedCommandLine) -> bool:
    """Tell whether the output of a command may show the result of a check."""
    return "PASS" in command or any(step.category not in ("other", "view", "edit") for step in line.steps)


def _quote_command(command: str) -> str:
    return f"`{mask_and_shorten(command, 60)}`"
