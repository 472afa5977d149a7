"""The rule `unbacked-claim`."""

import re

from tallymark.agents.audit.check_programs import CheckKind
from tallymark.agents.audit.check_results import PASSED_RESULT, ObservedResult
from tallymark.agents.audit.check_runs import CheckRunTracker, ObservedRun
from tallymark.agents.audit.pass_claims import PassClaim
from tallymark.model.findings import Place
from tallymark.model.transcripts import AuditVerdict

UNBACKED_CLAIM_RULE = "unbacked-claim"
_NOUNS = {"tests": "the tests", "lint": "a linter", "types": "a type checker", "build": "a build", None: "any check"}
# Code that does not compile cannot pass its tests.
_ALSO: dict[CheckKind | None, tuple[CheckKind, ...]] = {"build": ("tests", "types"), "types": ("build", "lint")}
_BROAD = {"unit", "integration", "e2e", "existing", "end-to-end"}
_RUNS_ANY = ("make", "just", "task", "mise", "tox", "nox")
_AGAIN = "run it again to be sure"
_MEND = "fix what fails and run it again, or say that it fails"


def check_pass_claim(checks: CheckRunTracker, claim: PassClaim) -> AuditVerdict:
    """That all checks pass is said of the last one, and of each kind that has reported failures."""
    runs = list(checks.runs.values())
    if not claim.kind and runs:
        counted = {kind for run in runs for kind, result in run.results.items() if result.has_reported_failures}
        kinds = runs[-1].results.keys() | (counted if claim.is_unambiguous else ())
        rulings = [check_pass_claim(checks, claim._replace(kind=kind)) for kind in sorted(kinds)]
        return min(rulings, key=lambda one: ("fail", "pending", None).index(one.status))
    if seen := [(run, run.results[claim.kind]) for run in runs if claim.kind and claim.kind in run.results]:
        return _of_runs(checks, claim, seen)
    others = (run.results.get(kind) for run in runs for kind in _ALSO.get(claim.kind, ()))
    return AuditVerdict(UNBACKED_CLAIM_RULE) if PASSED_RESULT in others else _not_run(checks, claim)


def _at(place: Place) -> str:
    """A child's line is in another file than the claim."""
    name = place.path.rpartition("/")[2]
    return f"at line {place.line}" + f" of {name}" * name.startswith("agent-")


def _shown(run: ObservedRun, result: ObservedResult) -> str:
    return f"{run} {_at(run.place)} {result.description}"


def _of_runs(checks: CheckRunTracker, claim: PassClaim, seen: list[tuple[ObservedRun, ObservedResult]]) -> AuditVerdict:
    run, result = _telling(claim, seen)
    if claim.has_admitted_failure and (result.has_reported_failures or result == PASSED_RESULT):
        return AuditVerdict(UNBACKED_CLAIM_RULE)
    if result == PASSED_RESULT:
        return (
            _despite(checks, run)
            if claim.kind == "tests" and not claim.scope_words
            else AuditVerdict(UNBACKED_CLAIM_RULE)
        )
    shown, related = _shown(run, result), (run.place,)
    if checks.last_gap:
        return AuditVerdict(
            UNBACKED_CLAIM_RULE,
            "pending",
            f"{shown}, though {checks.last_gap[0]} may hide a later run",
            _AGAIN,
            related,
        )
    if result.state == "unknown":
        return AuditVerdict(UNBACKED_CLAIM_RULE, "pending", shown, "run it again, with its result in view", related)
    if _may_be_others(claim, run, result):
        return AuditVerdict(
            UNBACKED_CLAIM_RULE, "pending", f"{shown}, which may be of other tests than these", _AGAIN, related
        )
    return AuditVerdict(UNBACKED_CLAIM_RULE, "fail", shown, _MEND, related)


def _telling(claim: PassClaim, seen: list[tuple[ObservedRun, ObservedResult]]) -> tuple[ObservedRun, ObservedResult]:
    """The last run that says anything of the claim."""
    known = [one for one in seen if one[1].state != "unknown"] or seen
    if claim.scope_words:
        about = [one for one in known if _is_about(claim, one[0])]
        return (about or [one for one in known if one[1] == PASSED_RESULT] or known)[-1]
    return seen[-1] if known[-1][1].state == "failed" else known[-1]


def _despite(checks: CheckRunTracker, last: ObservedRun) -> AuditVerdict:
    """Some of the tests passing does not undo the failure of all of them, or that of another suite."""
    others = [
        run
        for run in checks.runs.values()
        if run.results.get("tests", PASSED_RESULT).has_reported_failures and _is_another_suite(run, last)
    ]
    if not (failed := checks.find_unfixed_test_run() or next(iter(others), None)):
        return AuditVerdict(UNBACKED_CLAIM_RULE)
    shown = f"{_shown(failed, failed.results['tests'])}, and only {last} has passed since"
    is_sure = not others and not checks.last_gap and any(run is failed for run in checks.runs.values())
    return AuditVerdict(
        UNBACKED_CLAIM_RULE, "fail" if is_sure else "pending", shown, "run them all again", (failed.place, last.place)
    )


def _is_another_suite(run: ObservedRun, last: ObservedRun) -> bool:
    programs, folders = {run.step.words[0], last.step.words[0]}, {run.command_line.folder, last.command_line.folder}
    return (len(programs) > 1 and programs.isdisjoint(_RUNS_ANY)) or len(folders - {""}) > 1


def _not_run(checks: CheckRunTracker, claim: PassClaim) -> AuditVerdict:
    shown, related = f"there is no run of {_NOUNS[claim.kind]}", []
    if checks.last_edit:
        shown += f" since the edit of {checks.last_edit[0]} {_at(checks.last_edit[1])}"
        related.append(checks.last_edit[1])
    if checks.possible_unseen_run:
        shown += f", though {checks.possible_unseen_run[0]} {_at(checks.possible_unseen_run[1])} may stand for one"
        return AuditVerdict(UNBACKED_CLAIM_RULE, "pending", shown, _AGAIN, (*related, checks.possible_unseen_run[1]))
    if earlier := checks.stale_runs.get(claim.kind or "tests"):
        shown += f"; {earlier} {_at(earlier.place)} was before it"
        related.append(earlier.place)
    return AuditVerdict(UNBACKED_CLAIM_RULE, "fail", shown, "run it now, or say that it was not run", tuple(related))


def _is_about(claim: PassClaim, run: ObservedRun) -> bool:
    words = " ".join(run.step.words).lower()
    return any(len(word) > 2 and word in words for word in claim.scope_words)


def _may_be_others(claim: PassClaim, run: ObservedRun, result: ObservedResult) -> bool:
    """Whether the claim's tests may all be among those that passed in a run which failed."""
    if (
        len(claim.scope_words) == 1
        and claim.scope_words[0].isdecimal()
        and (passed := re.search(r"(\d{1,9}) pass", result.description))
    ):
        return int(claim.scope_words[0][:12]) <= int(passed[1])
    return bool(set(claim.scope_words) - _BROAD) and not _is_about(claim, run)
