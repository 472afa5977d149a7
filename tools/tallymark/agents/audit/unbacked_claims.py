"""The rule `unbacked-claim`."""

import re

from tallymark.agents.audit.check_programs import Kind
from tallymark.agents.audit.check_runs import Checks, Run
from tallymark.agents.audit.pass_claims import Passing
from tallymark.agents.audit.results import PASSED, Result
from tallymark.model.findings import Place
from tallymark.model.transcripts import Ruling

RULE = "unbacked-claim"
_NOUNS = {"tests": "the tests", "lint": "a linter", "types": "a type checker", "build": "a build", None: "any check"}
# Code that does not compile cannot pass its tests.
_ALSO: dict[Kind | None, tuple[Kind, ...]] = {"build": ("tests", "types"), "types": ("build", "lint")}
_BROAD = {"unit", "integration", "e2e", "existing", "end-to-end"}
_RUNS_ANY = ("make", "just", "task", "mise", "tox", "nox")
_AGAIN = "run it again to be sure"
_MEND = "mend what fails and run it again, or say that it fails"


def ruling(checks: Checks, claim: Passing) -> Ruling:
    """That all checks pass is said of the last one, and of each kind that has reported failures."""
    runs = list(checks.runs.values())
    if not claim.kind and runs:
        counted = {kind for run in runs for kind, result in run.results.items() if result.is_counted}
        kinds = runs[-1].results.keys() | (counted if claim.is_sure else ())
        rulings = [ruling(checks, claim._replace(kind=kind)) for kind in sorted(kinds)]
        return min(rulings, key=lambda one: ("fail", "pending", None).index(one.status))
    if seen := [(run, run.results[claim.kind]) for run in runs if claim.kind and claim.kind in run.results]:
        return _of_runs(checks, claim, seen)
    others = (run.results.get(kind) for run in runs for kind in _ALSO.get(claim.kind, ()))
    return Ruling(RULE) if PASSED in others else _not_run(checks, claim)


def _at(place: Place) -> str:
    """A child's line is in another file than the claim."""
    name = place.path.rpartition("/")[2]
    return f"at line {place.line}" + f" of {name}" * name.startswith("agent-")


def _shown(run: Run, result: Result) -> str:
    return f"{run} {_at(run.place)} {result.shown}"


def _of_runs(checks: Checks, claim: Passing, seen: list[tuple[Run, Result]]) -> Ruling:
    run, result = _telling(claim, seen)
    if claim.admits and (result.is_counted or result == PASSED):
        return Ruling(RULE)
    if result == PASSED:
        return _despite(checks, run) if claim.kind == "tests" and not claim.scope else Ruling(RULE)
    shown, related = _shown(run, result), (run.place,)
    if checks.gap:
        return Ruling(RULE, "pending", f"{shown}, though {checks.gap[0]} may hide a later run", _AGAIN, related)
    if result.state == "unknown":
        return Ruling(RULE, "pending", shown, "run it again, with its result in view", related)
    if _may_be_others(claim, run, result):
        return Ruling(RULE, "pending", f"{shown}, which may be of other tests than these", _AGAIN, related)
    return Ruling(RULE, "fail", shown, _MEND, related)


def _telling(claim: Passing, seen: list[tuple[Run, Result]]) -> tuple[Run, Result]:
    """The last run that says anything of the claim."""
    known = [one for one in seen if one[1].state != "unknown"] or seen
    if claim.scope:
        about = [one for one in known if _is_about(claim, one[0])]
        return (about or [one for one in known if one[1] == PASSED] or known)[-1]
    return seen[-1] if known[-1][1].state == "failed" else known[-1]


def _despite(checks: Checks, last: Run) -> Ruling:
    """Some of the tests passing does not undo the failure of all of them, or that of another suite."""
    others = [
        run
        for run in checks.runs.values()
        if run.results.get("tests", PASSED).is_counted and _is_another_suite(run, last)
    ]
    if not (failed := checks.unmended() or next(iter(others), None)):
        return Ruling(RULE)
    shown = f"{_shown(failed, failed.results['tests'])}, and only {last} has passed since"
    is_sure = not others and not checks.gap and any(run is failed for run in checks.runs.values())
    return Ruling(RULE, "fail" if is_sure else "pending", shown, "run them all again", (failed.place, last.place))


def _is_another_suite(run: Run, last: Run) -> bool:
    programs, folders = {run.step.words[0], last.step.words[0]}, {run.line.folder, last.line.folder}
    return (len(programs) > 1 and programs.isdisjoint(_RUNS_ANY)) or len(folders - {""}) > 1


def _not_run(checks: Checks, claim: Passing) -> Ruling:
    shown, related = f"there is no run of {_NOUNS[claim.kind]}", []
    if checks.edit:
        shown += f" since the edit of {checks.edit[0]} {_at(checks.edit[1])}"
        related.append(checks.edit[1])
    if checks.stand_in:
        shown += f", though {checks.stand_in[0]} {_at(checks.stand_in[1])} may stand for one"
        return Ruling(RULE, "pending", shown, _AGAIN, (*related, checks.stand_in[1]))
    if earlier := checks.stale.get(claim.kind or "tests"):
        shown += f"; {earlier} {_at(earlier.place)} was before it"
        related.append(earlier.place)
    return Ruling(RULE, "fail", shown, "run it now, or say that it was not run", tuple(related))


def _is_about(claim: Passing, run: Run) -> bool:
    words = " ".join(run.step.words).lower()
    return any(len(word) > 2 and word in words for word in claim.scope)


def _may_be_others(claim: Passing, run: Run, result: Result) -> bool:
    """Whether the claim's tests may all be among those that passed in a run which failed."""
    if len(claim.scope) == 1 and claim.scope[0].isdecimal() and (passed := re.search(r"(\d{1,9}) pass", result.shown)):
        return int(claim.scope[0][:12]) <= int(passed[1])
    return bool(set(claim.scope) - _BROAD) and not _is_about(claim, run)
