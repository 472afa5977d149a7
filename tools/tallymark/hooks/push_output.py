"""Printing the results of a push on stderr, and deciding whether it is blocked."""

import sys
from collections.abc import Sequence
from pathlib import Path

from tallymark.hooks.pre_push import PushedTipResult
from tallymark.hooks.tip_checker import render_for_stderr, run_bundle_as_hook
from tallymark.model.errors import CheckError
from tallymark.model.push import Push
from tallymark.output.terminal import escape_for_terminal
from tallymark.util.text import format_list


def report_push(folder: Path, push: Push, results: Sequence[PushedTipResult]) -> int:
    """Print the results and return the hook's exit code, or raise the error that says why the push is blocked."""
    has_failed_tip = any(result.outcome and result.outcome.verdict == "fails" for result in results)
    exit_code = 1 if has_failed_tip else 0
    is_printed_by_bundle = _show_findings_through_bundle(folder, push, results, exit_code)
    for result in results:
        if not is_printed_by_bundle:
            _print_outcome(result)
        _print_leak_report(result)

    failed_search_rules = _find_failed_search_rules(results)
    if "disclosure" in failed_search_rules:
        hint = "rewrite each commit that holds a leak, since a push publishes them all"
        raise CheckError("the push is blocked", hint)
    if failed_search_rules or (has_failed_tip and not is_printed_by_bundle):
        raise CheckError("the push is blocked", "fix the record, commit, and push again")
    return exit_code  # If it is 1, the bundle has already said that the push is blocked.


def _show_findings_through_bundle(
    folder: Path, push: Push, results: Sequence[PushedTipResult], expected_exit_code: int
) -> bool:
    """If a bundle gave no text for its findings, have it check the whole push again and print every tip's result.

    Tell whether that was done and ended as expected. The second run never changes a verdict.
    """
    for result in results:
        if result.outcome and result.outcome.lacks_findings:
            return run_bundle_as_hook(folder, result.commit, push) == expected_exit_code
    return False


def _find_failed_search_rules(results: Sequence[PushedTipResult]) -> set[str]:
    """Return a set with `disclosure` if a search found a leak, and with `error` if a search could not finish."""
    findings = (finding for result in results for finding in result.leak_report.findings)
    return {finding.rule for finding in findings if finding.status == "fail"}


def _print_leak_report(result: PushedTipResult) -> None:
    if result.leak_report.findings:
        sys.stderr.write(f"tallymark: searched the commits up to {_describe_tip(result)}\n")
        sys.stderr.write(render_for_stderr(result.leak_report))


def _print_outcome(result: PushedTipResult) -> None:
    if result.outcome:
        sys.stderr.write(f"tallymark: checked {_describe_tip(result)}\n{result.outcome.text}")
    else:
        sys.stderr.write(f"tallymark: {_describe_tip(result)}, has no record\n")


def _describe_tip(result: PushedTipResult) -> str:
    """Return a phrase such as `9f2c1ab, for main and tags/v1`."""
    ref_names = format_list(ref.removeprefix("refs/heads/").removeprefix("refs/") for ref in result.refs)
    return escape_for_terminal(f"{result.commit[:7]}, for {ref_names}")
