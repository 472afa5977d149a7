"""The runs of checks since a session's last edit."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import Self

from tallymark.agents.audit import outputs
from tallymark.agents.audit.check_programs import Kind
from tallymark.agents.audit.results import Result, result_of
from tallymark.agents.audit.shell import Line, Step, is_code
from tallymark.agents.receipts.redaction import quotable
from tallymark.model.findings import Place
from tallymark.model.transcripts import Outcome
from tallymark.util.regexes import regex

_OWN_TEST = regex(r"(?:&&|then)\s+echo [^\n]{0,80}PASS")
_NARROWS = regex(r"(?:-k|-t|--?run|--lf|--last-failed|--deselect|--ignore|--filter|--grep)\b|(?!\./\.\.\.\Z)[^-]")
_MOST_RUNS = 100


@dataclass
class Run:
    command: str
    line: Line
    step: Step
    place: Place
    results: dict[Kind, Result] = field(default_factory=dict)

    def see(self, outcome: Outcome, output: str) -> None:
        """More may be seen of a run in the background, or of one that writes to a file. A failure stays one."""
        for kind in self.step.kinds:
            new, old = result_of(kind, self.line, outcome, output), self.results.get(kind)
            if not old or not (old.is_counted or (new.state == "unknown" and old.state != "unknown")):
                self.results[kind] = new

    def is_narrower_than(self, other: "Run") -> bool:
        own, others = (set(filter(_NARROWS.match, run.step.words[1:])) for run in (self, other))
        return self.step.words[0] == other.step.words[0] and others < own

    def __str__(self) -> str:
        return f"`{quotable(self.command, 80)}`"


class Checks:
    """`stale` has the last run of each kind before the last edit, and `failed` the last one that reported failures.

    A `stand_in` may have run a check unseen since that edit. A `gap` may hide a later run than those that are known.
    """

    def __init__(self) -> None:
        self.runs: dict[tuple[object, ...], Run] = {}
        self.stale: dict[Kind, Run] = {}
        self.failed: Run | None = None
        self.edit: tuple[str, Place] | None = None
        self._followed: dict[str, list[Run]] = {}
        self._going: dict[str, tuple[str, Place]] = {}
        self.stand_in: tuple[str, Place] | None = None
        self.gap: tuple[str, Place] | None = None

    def edited(self, paths: Iterable[str], folder: str, place: Place) -> None:
        if code := [path for path in list(paths) or ["a file"] if is_code(path, folder)]:
            self.stale |= {kind: run for run in self.runs.values() for kind in run.step.kinds}
            self.failed = self.unmended()
            self.runs, self._followed, self.stand_in, self.gap = {}, {}, None, None
            self.edit = code[0].replace("\\", "/").rpartition("/")[2], place

    def unmended(self) -> Run | None:
        """The last run of tests that reported failures, unless one as wide has passed since."""
        failed = self.failed
        for run in (run for run in self.runs.values() if "tests" in run.results):
            is_narrower = failed and run.is_narrower_than(failed)
            if run.results["tests"].is_counted:
                failed = failed if is_narrower else run
            elif run.results["tests"].state == "passed" and not is_narrower:
                failed = None
        return failed

    def doubt(self, why: str, place: Place, is_gap: bool = False) -> None:
        self.stand_in = why, place
        self.gap = self.stand_in if is_gap else self.gap

    def _add(self, run: Run) -> None:
        self.runs.pop(key := (run.line.folder, run.step.words), None)
        self.runs[key], self.gap = run, None
        if len(self.runs) > _MOST_RUNS:
            del self.runs[next(iter(self.runs))]

    def ran(self, command: str, line: Line, end: tuple[Outcome, str, str], folder: str, place: Place) -> None:
        """`end` has the outcome, the output and the handle."""
        outcome, output, handle = end
        is_read = "PASS" in command or any(step.does not in ("other", "view", "edit") for step in line.steps)
        output = outputs.trimmed(output) if is_read else ""
        if handle and outcome == "unfinished":
            self._going[handle] = command, place
        if _OWN_TEST.search(command) and "PASS" in output:
            self.doubt(f"`{quotable(command, 60)}`", place)
        for step in line.steps:
            if step.does == "edit" and (outcome == "completed" or line.steps[1:]):
                self.edited(step.words, folder, place)
            elif step.does == "run" and line.is_about_other_code:
                self.doubt("a command that also changes the code that it checks", place)
            elif step.does == "run":
                self._add(run := Run(command, line, step, place))
                run.see(outcome, output)
                for name in filter(None, (handle, *line.files)):
                    self._followed.setdefault(name, []).append(run)
            elif step.does in ("script", "agent", "remote") and not line.runs("tests"):
                self._unknown(command, line._replace(steps=(step,)), outcome, output, place)

    def _unknown(self, command: str, line: Line, outcome: Outcome, output: str, place: Place) -> None:
        """A script is known for a run of tests by a runner's counts in its output, unless it only echoes them."""
        (step,) = line.steps
        if step.does == "script" and (counts := outputs.counts(output)):
            if counts not in command:
                step = Step("run", (command,), frozenset({"tests"}))
                self._add(run := Run(command, line._replace(steps=(step,)), step, place))
                run.see(outcome, output)
        elif step.does == "agent" or outputs.is_of_checks(output):
            self.doubt(f"`{quotable(command, 60)}`", place)

    def follow(self, text: str, outcome: Outcome, output: str) -> None:
        """`text` is a handle, or the arguments of a call that may ask after a run or read its log."""
        for name in islice(reversed(self._followed), _MOST_RUNS):
            for run in self._followed[name][-3:] if name in text and name != "/dev/null" else ():
                run.see(outcome, outputs.trimmed(output))
        for name, (command, place) in islice(reversed(self._going.items()), _MOST_RUNS):
            if name in text and name not in self._followed:
                self.doubt(f"`{quotable(command, 60)}`, which began before it and ended later,", place)

    def take(self, child: Self) -> None:
        if child.edit:
            self.edited([child.edit[0]], "", child.edit[1])
        self.stale |= child.stale
        for run in child.runs.values():
            self._add(run)
        self.stand_in = child.stand_in or self.stand_in
