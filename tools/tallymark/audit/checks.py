"""The runs of checks since a session's last edit, and the rule `unbacked-claim`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import Self

from tallymark.audit import outputs
from tallymark.audit.passing import Passing
from tallymark.audit.results import PASSED, Result, result_of
from tallymark.audit.runners import Kind
from tallymark.audit.shell import Line, Step, is_code
from tallymark.model.findings import Place
from tallymark.model.transcripts import Outcome, Ruling
from tallymark.receipts.masking import quotable

RULE = "unbacked-claim"
_NOUNS = {"tests": "the tests", "lint": "a linter", "types": "a type checker", "build": "a build", None: "any check"}
# Code that does not compile cannot pass its tests.
_ALSO: dict[Kind | None, tuple[Kind, ...]] = {"build": ("tests", "types"), "types": ("build", "lint")}
_BROAD = {"unit", "integration", "e2e", "existing", "end-to-end"}
_NARROWING = (
    "-k",
    "-t",
    "-run",
    "--run",
    "-m",
    "--lf",
    "--last-failed",
    "--deselect",
    "--ignore",
    "--filter",
    "--grep",
)
_OWN_TEST = re.compile(r"(?:&&|then)\s+echo [^\n]{0,80}PASS")
_MOST_RUNS = 100
_AGAIN = "run it again to be sure"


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

    def __str__(self) -> str:
        return f"`{quotable(self.command, 80)}`"


def _targets(run: Run) -> set[str]:
    words = (word.partition("=")[0] for word in run.step.words[1:])
    return {word for word in words if word in _NARROWING or "::" in word or ("/" in word and word != "./...")}


class Checks:
    """`doubt` is something since the last edit that may have run a check unseen, with its place."""

    def __init__(self) -> None:
        self._runs: dict[tuple[object, ...], Run] = {}
        self._stale: dict[Kind, Run] = {}
        self._edit: tuple[str, Place] | None = None
        self._followed: dict[str, list[Run]] = {}
        self._going: dict[str, tuple[str, Place]] = {}
        self._doubt: tuple[str, Place] | None = None
        self._gap: tuple[str, Place] | None = None

    def edited(self, paths: Iterable[str], folder: str, place: Place) -> None:
        if code := [path for path in list(paths) or ["a file"] if is_code(path, folder)]:
            self._stale |= {kind: run for run in self._runs.values() for kind in run.step.kinds}
            self._runs, self._followed, self._doubt, self._gap = {}, {}, None, None
            self._edit = code[0].replace("\\", "/").rpartition("/")[2], place

    def doubt(self, why: str, place: Place, is_gap: bool = False) -> None:
        """A gap may hide a later run than those that are known. Anything else only stands in for a missing one."""
        self._doubt = why, place
        self._gap = self._doubt if is_gap else self._gap

    def _add(self, run: Run) -> None:
        self._runs.pop(key := (run.step.kinds, run.step.words), None)
        self._runs[key], self._gap = run, None
        if len(self._runs) > _MOST_RUNS:
            del self._runs[next(iter(self._runs))]

    def ran(self, command: str, line: Line, end: tuple[Outcome, str, str], folder: str, place: Place) -> None:
        """`end` has the outcome, the output and the handle."""
        outcome, output, handle = end
        output = (
            outputs.trimmed(output) if "PASS" in command or any(step.does != "other" for step in line.steps) else ""
        )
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
                self.doubt(f"`{quotable(command, 60)}`, which went on in the background,", place)

    def take(self, child: Self) -> None:
        if child._edit:
            self.edited([child._edit[0]], "", child._edit[1])
        self._stale |= child._stale
        for run in child._runs.values():
            self._add(run)
        self._doubt = child._doubt or self._doubt

    def ruling(self, claim: Passing) -> Ruling:
        """That all checks pass is said of the last one, and of each kind that has reported failures."""
        if not claim.kind and self._runs:
            runs = list(self._runs.values())
            counted = {kind for run in runs for kind, result in run.results.items() if result.is_counted}
            kinds = sorted(counted | runs[-1].results.keys())
            rulings = [self.ruling(claim._replace(kind=kind)) for kind in kinds]
            return min(rulings, key=lambda ruling: ("fail", "pending", None).index(ruling.status))
        seen = [
            (run, run.results[claim.kind]) for run in self._runs.values() if claim.kind and claim.kind in run.results
        ]
        if not seen:
            others = (run.results.get(kind) for run in self._runs.values() for kind in _ALSO.get(claim.kind, ()))
            return Ruling(RULE) if PASSED in others else self._not_run(claim)
        run, result = self._telling(claim, seen)
        if result.state == "passed" or (claim.admits and result.is_counted):
            return Ruling(RULE)
        shown, related = f"{run} at line {run.place.line} {result.shown}", (run.place,)
        if self._gap:
            return Ruling(RULE, "pending", f"{shown}, though {self._gap[0]} may have run it since", _AGAIN, related)
        if result.state == "unknown":
            return Ruling(RULE, "pending", shown, "run it again, with its result in view", related)
        if _may_be_others(claim, run, result):
            return Ruling(RULE, "pending", f"{shown}, which may be of other tests than these", _AGAIN, related)
        return Ruling(RULE, "fail", shown, "mend what fails and run it again, or say that it fails", related)

    def _telling(self, claim: Passing, seen: list[tuple[Run, Result]]) -> tuple[Run, Result]:
        """The last run that says anything. But some of the tests passing does not undo the failure of all of them."""
        known = [one for one in seen if one[1].state != "unknown"] or seen
        if claim.scope:
            about = [one for one in known if _is_about(claim, one[0])]
            return (about or [one for one in known if one[1] == PASSED] or known)[-1]
        if known[-1][1].state == "failed" and seen[-1][1].state == "unknown":
            return seen[-1]
        last = known[-1][0]
        for run, result in reversed(known):
            if claim.kind == "tests" and _targets(run) < _targets(last):
                return (run, result) if result.is_counted else known[-1]
        return known[-1]

    def _not_run(self, claim: Passing) -> Ruling:
        shown, related = f"there is no run of {_NOUNS[claim.kind]}", []
        if self._edit:
            shown += f" since the edit of {self._edit[0]} at line {self._edit[1].line}"
            related.append(self._edit[1])
        if earlier := self._stale.get(claim.kind or "tests"):
            shown += f"; {earlier} at line {earlier.place.line} was before it"
            related.append(earlier.place)
        if self._doubt:
            shown += f", though {self._doubt[0]} at line {self._doubt[1].line} may stand for one"
            return Ruling(RULE, "pending", shown, _AGAIN, (*related, self._doubt[1]))
        return Ruling(RULE, "fail", shown, "run it now, or say that it was not run", tuple(related))


def _is_about(claim: Passing, run: Run) -> bool:
    words = " ".join(run.step.words).lower()
    return any(len(word) > 2 and word in words for word in claim.scope)


def _may_be_others(claim: Passing, run: Run, result: Result) -> bool:
    """Whether the claim's tests may all be among those that passed in a run which failed."""
    if len(claim.scope) == 1 and claim.scope[0].isdecimal() and (passed := re.search(r"(\d{1,9}) pass", result.shown)):
        return int(claim.scope[0][:12]) <= int(passed[1])
    return bool(set(claim.scope) - _BROAD) and not _is_about(claim, run)
