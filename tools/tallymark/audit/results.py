"""How one kind of check came out in one command, from its output and, where that can be trusted, its exit code."""

from typing import Literal, NamedTuple

from tallymark.audit import outputs
from tallymark.audit.runners import Kind
from tallymark.audit.shell import Line
from tallymark.model.transcripts import Outcome


class Result(NamedTuple):
    """`shown` completes "the run ...". It `is_counted` where the runner itself reports failures."""

    state: Literal["passed", "failed", "unknown"]
    shown: str = ""
    is_counted: bool = False


PASSED = Result("passed")


def _after_an_error(kind: Kind, line: Line, output: str, how: str) -> Result:
    """Something in the command failed, which need not be this check."""
    steps = [step for step in line.steps if step.does in ("run", "script", "remote", "agent")]
    if all(step.kinds == {kind} for step in steps) and not (line.hides and outputs.shows_success(kind, output)):
        return Result("failed", how)
    if outputs.shows_success(kind, output):
        return PASSED
    own = next(at for at, step in enumerate(steps) if kind in step.kinds)
    for at, step in enumerate(steps):
        if shown := next(filter(None, (outputs.failure(other, output) for other in sorted(step.kinds))), ""):
            return PASSED if own < at and not line.hides else Result("failed", f"stopped at `{shown}`")
    return Result("unknown", f"{how}, which may be for another of its steps")


def result_of(kind: Kind, line: Line, outcome: Outcome, output: str) -> Result:
    if shown := outputs.failure(kind, output):
        return Result("failed", f"shows `{shown}`", is_counted=True)
    if outcome in ("timed-out", "cancelled"):
        return Result("failed", "timed out" if outcome == "timed-out" else "was stopped")
    if line.hides and (shown := outputs.breakdown(output.removeprefix("Exit code"))):
        return _after_an_error(kind, line, output, f"shows `{shown}`")
    if outcome == "failed" and not line.seeks_failures:
        return _after_an_error(kind, line, output, "ended with an error")
    if outputs.shows_success(kind, output):
        return PASSED
    if outcome == "unfinished":
        return Result("unknown", "had not been seen to end")
    is_silence_good = line.seeks_failures or (kind != "tests" and not line.files)
    return PASSED if is_silence_good or not line.hides else Result("unknown", "hides its exit code and shows no result")
