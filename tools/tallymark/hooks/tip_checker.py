"""Checking one pushed commit with the checker that CI would use: its own bundle, or else this tallymark."""

import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

from tallymark.checker import run_check
from tallymark.model.errors import CheckError
from tallymark.model.findings import EXIT_CODES, Report, ReportVerdict
from tallymark.model.options import Options, ProgressTracker
from tallymark.model.paths import BUNDLE_PATH, CHECK_SCRIPT, CHECK_SCRIPT_SIGNATURE, WORKFLOW_PATH
from tallymark.model.push import Push
from tallymark.output import text
from tallymark.output.terminal import should_use_colour
from tallymark.session.snapshots import Snapshot, open_snapshots
from tallymark.system.processes import run_checker_process

# Each is a file, the bytes in it that show that it runs another file, and that other file.
_CHECKER_CALLS = (
    (WORKFLOW_PATH, f"python {CHECK_SCRIPT}".encode(), CHECK_SCRIPT),
    (WORKFLOW_PATH, f"python {BUNDLE_PATH}".encode(), BUNDLE_PATH),
    (CHECK_SCRIPT, CHECK_SCRIPT_SIGNATURE, BUNDLE_PATH),
)


class TipOutcome(NamedTuple):
    """The verdict on a pushed commit, and the text to print on stderr for it."""

    verdict: ReportVerdict
    text: str  # Already escaped and coloured.
    lacks_findings: bool = False  # True if it fails or is pending, and its bundle gave no text that says why.


def render_for_stderr(report: Report) -> str:
    """Return a report as text, in colour if stderr takes it."""
    return text.render([report], should_use_colour(sys.stderr))


def check_pushed_tip(tip: Snapshot, push: Push) -> TipOutcome:
    """Run the tip's checker. A checker that is missing or crashes is a failure."""
    try:
        return _run_checker(tip, push)
    except CheckError as error:
        report = Report((error.to_finding(),))
        return TipOutcome(report.verdict, render_for_stderr(report))


def check_in_process(folder: Path, commit: str, push: Push, track_progress: ProgressTracker) -> Report:
    """Check a commit with this copy of tallymark, as if the push had been made."""
    return run_check(folder, Options(rev=commit, command_mode="trust", push=push, track_progress=track_progress))


def run_bundle_as_hook(folder: Path, commit: str, push: Push) -> int:
    """Have a commit's bundle check the whole push and print the results itself. Return its exit code."""
    with open_snapshots(folder, Options(push=push)) as snapshots:
        exit_code, _ = _run_bundle(snapshots.load_commit(commit), ["hook", "run", "--", push.remote], push)
    return exit_code


def _run_checker(tip: Snapshot, push: Push) -> TipOutcome:
    tree = tip.tree
    for caller, call, callee in _CHECKER_CALLS:
        if callee not in tree.files and tree.is_regular_file(caller) and call in tree.read(caller):
            hint = "restore it from git, or run `tallymark init`; then commit it"
            raise CheckError(f"the checker is missing: this commit's {caller} runs {callee}, which it lacks", hint)
    if BUNDLE_PATH in tree.files:
        return _ask_bundle(tip, push)
    report = check_in_process(tip.repository.root, str(tip.commit), push, tip.session.options.track_progress)
    return TipOutcome(report.verdict, render_for_stderr(report))


def _ask_bundle(tip: Snapshot, push: Push) -> TipOutcome:
    """Return the verdict and the text of the tip's bundle, or raise if it gives no verdict on this commit.

    An exit code alone is not enough: Python exits 0 on an empty file, and 2 on a file that it cannot open.
    """
    exit_code, stdout = _run_bundle(tip, ["hook", "judge", "--", str(tip.commit), push.remote], push)
    try:
        answer = json.loads(stdout)
        verdict = answer["verdict"]
        # A checker that fails before it has read the commit names none.
        is_valid = EXIT_CODES[verdict] == exit_code and (answer["commit"] == tip.commit or verdict == "fails")
    except (ValueError, LookupError, TypeError):
        is_valid = False
    if not is_valid:
        hint = "restore it from git, or run `tallymark init --upgrade` with an installed tallymark; then commit it"
        raise CheckError(f"the checker crashed: this commit's {BUNDLE_PATH} exited {exit_code} with no report", hint)
    if isinstance(answer.get("text"), str):
        return TipOutcome(verdict, answer["text"])
    verdict_line = f"{verdict}: this commit's bundle gives the hook no details; `tallymark init --upgrade` renews it\n"
    return TipOutcome(verdict, verdict_line, lacks_findings=verdict != "holds")


def _run_bundle(tip: Snapshot, arguments: list[str], push: Push) -> tuple[int, bytes]:
    """Run the tip's bundle with the push on its standard input, and return its exit code and stdout."""
    bundle = tip.session.workers.scratch_folder / os.path.basename(BUNDLE_PATH)
    bundle.write_bytes(tip.tree.read(tip.tree.require_tracked_file(BUNDLE_PATH)))
    argv = [sys.executable, "-P", str(bundle), *arguments]
    return run_checker_process(argv, tip.repository.root, os.fsencode(push.to_hook_input()))
