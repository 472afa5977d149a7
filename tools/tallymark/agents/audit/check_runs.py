"""The runs of checks since a session's last edit."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import Self

from tallymark.agents.audit import check_output as outputs
from tallymark.agents.audit.check_programs import CheckKind
from tallymark.agents.audit.check_results import ObservedResult, infer_check_result
from tallymark.agents.audit.shell import AnalyzedCommandLine, CommandStep, is_code_file
from tallymark.agents.receipts.redaction import mask_and_shorten
from tallymark.model.findings import Place
from tallymark.model.transcripts import CallOutcome
from tallymark.util.regexes import lazy_regex

_OWN_TEST = lazy_regex(r"(?:&&|then)\s+echo [^\n]{0,80}PASS")
_NARROWS = lazy_regex(r"(?:-k|-t|--?run|--lf|--last-failed|--deselect|--ignore|--filter|--grep)\b|(?!\./\.\.\.\Z)[^-]")
_MOST_RUNS = 100


@dataclass
class ObservedRun:
    command: str
    command_line: AnalyzedCommandLine
    step: CommandStep
    place: Place
    results: dict[CheckKind, ObservedResult] = field(default_factory=dict)

    def update_results(self, outcome: CallOutcome, output: str) -> None:
        """More may be seen of a run in the background, or of one that writes to a file. A failure stays one."""
        for kind in self.step.check_kinds:
            new, old = infer_check_result(kind, self.command_line, outcome, output), self.results.get(kind)
            if not old or not (old.has_reported_failures or (new.state == "unknown" and old.state != "unknown")):
                self.results[kind] = new

    def is_narrower_than(self, other: "ObservedRun") -> bool:
        own, others = (set(filter(_NARROWS.match, run.step.words[1:])) for run in (self, other))
        return self.step.words[0] == other.step.words[0] and others < own

    def __str__(self) -> str:
        return f"`{mask_and_shorten(self.command, 80)}`"


class CheckRunTracker:
    """`stale` has the last run of each kind before the last edit, and `failed` the last one that reported failures.

    A `stand_in` may have run a check unseen since that edit. A `gap` may hide a later run than those that are known.
    """

    def __init__(self) -> None:
        self.runs: dict[tuple[object, ...], ObservedRun] = {}
        self.stale_runs: dict[CheckKind, ObservedRun] = {}
        self.failed_run_before_edit: ObservedRun | None = None
        self.last_edit: tuple[str, Place] | None = None
        self._followed: dict[str, list[ObservedRun]] = {}
        self._going: dict[str, tuple[str, Place]] = {}
        self.possible_unseen_run: tuple[str, Place] | None = None
        self.last_gap: tuple[str, Place] | None = None

    def record_edit(self, paths: Iterable[str], folder: str, place: Place) -> None:
        if code := [path for path in list(paths) or ["a file"] if is_code_file(path, folder)]:
            self.stale_runs |= {kind: run for run in self.runs.values() for kind in run.step.check_kinds}
            self.failed_run_before_edit = self.find_unfixed_test_run()
            self.runs, self._followed, self.possible_unseen_run, self.last_gap = {}, {}, None, None
            self.last_edit = code[0].replace("\\", "/").rpartition("/")[2], place

    def find_unfixed_test_run(self) -> ObservedRun | None:
        """The last run of tests that reported failures, unless one as wide has passed since."""
        failed = self.failed_run_before_edit
        for run in (run for run in self.runs.values() if "tests" in run.results):
            is_narrower = failed and run.is_narrower_than(failed)
            if run.results["tests"].has_reported_failures:
                failed = failed if is_narrower else run
            elif run.results["tests"].state == "passed" and not is_narrower:
                failed = None
        return failed

    def record_possible_run(self, why: str, place: Place, is_gap: bool = False) -> None:
        self.possible_unseen_run = why, place
        self.last_gap = self.possible_unseen_run if is_gap else self.last_gap

    def _add(self, run: ObservedRun) -> None:
        self.runs.pop(key := (run.command_line.folder, run.step.words), None)
        self.runs[key], self.last_gap = run, None
        if len(self.runs) > _MOST_RUNS:
            del self.runs[next(iter(self.runs))]

    def record_command(
        self, command: str, line: AnalyzedCommandLine, end: tuple[CallOutcome, str, str], folder: str, place: Place
    ) -> None:
        """`end` has the outcome, the output and the handle."""
        outcome, output, handle = end
        is_read = "PASS" in command or any(step.category not in ("other", "view", "edit") for step in line.steps)
        output = outputs.normalize_check_output(output) if is_read else ""
        if handle and outcome == "unfinished":
            self._going[handle] = command, place
        if _OWN_TEST.search(command) and "PASS" in output:
            self.record_possible_run(f"`{mask_and_shorten(command, 60)}`", place)
        for step in line.steps:
            if step.category == "edit" and (outcome == "completed" or line.steps[1:]):
                self.record_edit(step.words, folder, place)
            elif step.category == "run" and line.is_about_other_code:
                self.record_possible_run("a command that also changes the code that it checks", place)
            elif step.category == "run":
                self._add(run := ObservedRun(command, line, step, place))
                run.update_results(outcome, output)
                for name in filter(None, (handle, *line.output_files)):
                    self._followed.setdefault(name, []).append(run)
            elif step.category in ("script", "agent", "remote") and not line.has_check("tests"):
                self._unknown(command, line._replace(steps=(step,)), outcome, output, place)

    def _unknown(
        self, command: str, line: AnalyzedCommandLine, outcome: CallOutcome, output: str, place: Place
    ) -> None:
        """A script is known for a run of tests by a runner's counts in its output, unless it only echoes them."""
        (step,) = line.steps
        if step.category == "script" and (counts := outputs.find_test_counts(output)):
            if counts not in command:
                step = CommandStep("run", (command,), frozenset({"tests"}))
                self._add(run := ObservedRun(command, line._replace(steps=(step,)), step, place))
                run.update_results(outcome, output)
        elif step.category == "agent" or outputs.is_about_checks(output):
            self.record_possible_run(f"`{mask_and_shorten(command, 60)}`", place)

    def record_later_output(self, text: str, outcome: CallOutcome, output: str) -> None:
        """`text` is a handle, or the arguments of a call that may ask after a run or read its log."""
        for name in islice(reversed(self._followed), _MOST_RUNS):
            for run in self._followed[name][-3:] if name in text and name != "/dev/null" else ():
                run.update_results(outcome, outputs.normalize_check_output(output))
        for name, (command, place) in islice(reversed(self._going.items()), _MOST_RUNS):
            if name in text and name not in self._followed:
                self.record_possible_run(
                    f"`{mask_and_shorten(command, 60)}`, which began before it and ended later,", place
                )

    def merge_child(self, child: Self) -> None:
        if child.last_edit:
            self.record_edit([child.last_edit[0]], "", child.last_edit[1])
        self.stale_runs |= child.stale_runs
        for run in child.runs.values():
            self._add(run)
        self.possible_unseen_run = child.possible_unseen_run or self.possible_unseen_run
