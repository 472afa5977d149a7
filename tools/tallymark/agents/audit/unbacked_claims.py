"""The rule `unbacked-claim`, which compares a claim that a check passes with the runs since the last edit."""

from typing import NamedTuple

from tallymark.agents.audit.check_programs import CheckKind
from tallymark.agents.audit.check_results import PASSED_RESULT, ObservedResult
from tallymark.agents.audit.check_runs import CheckRunTracker, ObservedRun
from tallymark.agents.audit.pass_claims import PassClaim
from tallymark.model.findings import FindingStatus, Place
from tallymark.model.transcripts import AuditVerdict
from tallymark.util.regexes import lazy_regex

UNBACKED_CLAIM_RULE = "unbacked-claim"

_CLAIM_HOLDS = AuditVerdict(rule=UNBACKED_CLAIM_RULE)
_STATUSES_BY_SEVERITY = ("fail", "pending", None)
_CHECK_DESCRIPTIONS = {
    "tests": "the tests",
    "lint": "a linter",
    "types": "a type checker",
    "build": "a build",
    None: "any check",
}
# The other kinds of check whose passing supports a claim. For example, code that does not build cannot pass its tests.
_SUPPORTING_KINDS: dict[CheckKind | None, tuple[CheckKind, ...]] = {
    "build": ("tests", "types"),
    "types": ("build", "lint"),
}
# Scope words that are too broad to single out some of the tests in a run.
_BROAD_SCOPE_WORDS = {"unit", "integration", "e2e", "existing", "end-to-end"}
# Programs that may run any test suite.
_TASK_RUNNERS = ("make", "just", "task", "mise", "tox", "nox")
_RERUN_HINT = "run it again to be sure"
_FIX_HINT = "fix what fails and run it again, or say that it fails"
# Matches in "3 failed, 39 passed".
_PASSED_COUNT = lazy_regex(r"(\d{1,9}) pass")
_MAX_COUNT_DIGITS = 12


class _RunWithResult(NamedTuple):
    """A run, with its result for the kind of check that a claim is about."""

    run: ObservedRun
    result: ObservedResult


def check_pass_claim(checks: CheckRunTracker, claim: PassClaim) -> AuditVerdict:
    """Return the verdict on a claim that a check passes."""
    runs = list(checks.runs.values())
    if not claim.kind and runs:
        return _check_all_kinds(checks, claim, runs)
    if claim.kind:
        runs_of_kind = [_RunWithResult(run, run.results[claim.kind]) for run in runs if claim.kind in run.results]
        if runs_of_kind:
            return _check_against_runs(checks, claim, runs_of_kind)
    supporting_kinds = _SUPPORTING_KINDS.get(claim.kind, ())
    if any(run.results.get(kind) == PASSED_RESULT for run in runs for kind in supporting_kinds):
        return _CLAIM_HOLDS
    return _make_no_run_verdict(checks, claim)


def _check_all_kinds(checks: CheckRunTracker, claim: PassClaim, runs: list[ObservedRun]) -> AuditVerdict:
    """Return the most severe verdict on a claim that names no kind of check.

    The claim covers the kinds in the last run. If it is unambiguous, it also covers each kind that reported failures.
    """
    kinds = set(runs[-1].results)
    if claim.is_unambiguous:
        for run in runs:
            kinds.update(kind for kind, result in run.results.items() if result.has_reported_failures)
    verdicts = [check_pass_claim(checks, claim._replace(kind=kind)) for kind in sorted(kinds)]
    return min(verdicts, key=lambda verdict: _STATUSES_BY_SEVERITY.index(verdict.status))


def _check_against_runs(checks: CheckRunTracker, claim: PassClaim, runs: list[_RunWithResult]) -> AuditVerdict:
    """Return the verdict on a claim whose kind of check has been run since the last edit."""
    run, result = _choose_deciding_run(claim, runs)
    if claim.has_admitted_failure and (result.has_reported_failures or result == PASSED_RESULT):
        return _CLAIM_HOLDS
    if result == PASSED_RESULT:
        if claim.kind == "tests" and not claim.scope_words:
            return _check_other_test_failures(checks, passed_run=run)
        return _CLAIM_HOLDS

    explanation = _describe_run(run, result)
    status: FindingStatus = "pending"
    hint = _RERUN_HINT
    if checks.last_gap:
        cause, _ = checks.last_gap
        explanation += f", though {cause} may hide a later run"
    elif result.state == "unknown":
        hint = "run it again, with its result in view"
    elif _can_failures_be_out_of_scope(claim, run, result):
        explanation += ", which may be of other tests than these"
    else:
        status = "fail"
        hint = _FIX_HINT
    return AuditVerdict(
        rule=UNBACKED_CLAIM_RULE, status=status, explanation=explanation, hint=hint, related=(run.place,)
    )


def _choose_deciding_run(claim: PassClaim, runs: list[_RunWithResult]) -> _RunWithResult:
    """Return the last run that says anything about the claim."""
    known_runs = [candidate for candidate in runs if candidate.result.state != "unknown"] or runs
    if claim.scope_words:
        runs_in_scope = [candidate for candidate in known_runs if _has_scope_word(candidate.run, claim)]
        passed_runs = [candidate for candidate in known_runs if candidate.result == PASSED_RESULT]
        return (runs_in_scope or passed_runs or known_runs)[-1]
    if known_runs[-1].result.state == "failed":
        return runs[-1]  # A later run with an unknown result may have passed.
    return known_runs[-1]


def _check_other_test_failures(checks: CheckRunTracker, passed_run: ObservedRun) -> AuditVerdict:
    """Return the verdict on a claim that all tests pass, given that one run passed.

    A pass of some tests does not undo the failure of a wider run, or the failure of another suite.
    """
    failed_suites = [
        run
        for run in checks.runs.values()
        if run.results.get("tests", PASSED_RESULT).has_reported_failures and _is_another_suite(run, passed_run)
    ]
    failed_run = checks.find_unfixed_test_run() or next(iter(failed_suites), None)
    if not failed_run:
        return _CLAIM_HOLDS
    has_failed_since_edit = any(run is failed_run for run in checks.runs.values())
    is_certain = has_failed_since_edit and not failed_suites and not checks.last_gap
    failure = _describe_run(failed_run, failed_run.results["tests"])
    return AuditVerdict(
        rule=UNBACKED_CLAIM_RULE,
        status="fail" if is_certain else "pending",
        explanation=f"{failure}, and only {passed_run} has passed since",
        hint="run them all again",
        related=(failed_run.place, passed_run.place),
    )


def _is_another_suite(run: ObservedRun, other_run: ObservedRun) -> bool:
    """Tell whether two runs use different test programs, or name different folders to run in."""
    programs = {run.step.words[0], other_run.step.words[0]}
    folders = {run.command_line.folder, other_run.command_line.folder} - {""}
    return (len(programs) > 1 and programs.isdisjoint(_TASK_RUNNERS)) or len(folders) > 1


def _make_no_run_verdict(checks: CheckRunTracker, claim: PassClaim) -> AuditVerdict:
    """Return the verdict on a claim whose kind of check has not been run since the last edit."""
    explanation = f"there is no run of {_CHECK_DESCRIPTIONS[claim.kind]}"
    related: list[Place] = []
    if checks.last_edit:
        file_name, edit_place = checks.last_edit
        explanation += f" since the edit of {file_name} {_format_place(edit_place)}"
        related.append(edit_place)
    if checks.possible_unseen_run:
        cause, cause_place = checks.possible_unseen_run
        return AuditVerdict(
            rule=UNBACKED_CLAIM_RULE,
            status="pending",
            explanation=f"{explanation}, though {cause} {_format_place(cause_place)} may stand for one",
            hint=_RERUN_HINT,
            related=(*related, cause_place),
        )
    if stale_run := checks.stale_runs.get(claim.kind or "tests"):
        explanation += f"; {stale_run} {_format_place(stale_run.place)} was before it"
        related.append(stale_run.place)
    return AuditVerdict(
        rule=UNBACKED_CLAIM_RULE,
        status="fail",
        explanation=explanation,
        hint="run it now, or say that it was not run",
        related=tuple(related),
    )


def _has_scope_word(run: ObservedRun, claim: PassClaim) -> bool:
    """Tell whether the run's command contains one of the words that narrow the claim."""
    command = " ".join(run.step.words).lower()
    return any(len(word) > 2 and word in command for word in claim.scope_words)


def _can_failures_be_out_of_scope(claim: PassClaim, run: ObservedRun, result: ObservedResult) -> bool:
    """Tell whether the claim's tests may all be among those that passed in a run that failed."""
    is_scope_a_count = len(claim.scope_words) == 1 and claim.scope_words[0].isdecimal()
    if is_scope_a_count and (passed_count := _PASSED_COUNT.search(result.description)):
        claimed_count = int(claim.scope_words[0][:_MAX_COUNT_DIGITS])
        return claimed_count <= int(passed_count[1])
    return bool(set(claim.scope_words) - _BROAD_SCOPE_WORDS) and not _has_scope_word(run, claim)


def _describe_run(run: ObservedRun, result: ObservedResult) -> str:
    return f"{run} {_format_place(run.place)} {result.description}"


def _format_place(place: Place) -> str:
    """Return "at line N". For a child agent's transcript, which is not the claim's file, add the file's name."""
    file_name = place.path.rpartition("/")[2]
    if file_name.startswith("agent-"):
        return f"at line {place.line} of {file_name}"
    return f"at line {place.line}"
