"""The `published` rule checks that the work is committed and pushed, so that a reader can check the same files."""

from collections.abc import Iterator

from tallymark.model.facts import FactKind, Facts
from tallymark.model.faults import AppendText, Fault
from tallymark.model.findings import Finding, Place
from tallymark.model.record import Record
from tallymark.model.rule_definitions import Check, Rule, never
from tallymark.util.text import format_list


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    """Report uncommitted or unpushed work, and note untracked files and empty submodules if a shell command ran."""
    state = facts.publication
    if state.uncommitted:
        yield Finding(
            rule="published",
            status="pending",
            message=f"there are uncommitted changes to {format_list(state.uncommitted)}",
            place=Place(state.uncommitted[0]),
            hint="commit and push them",
        )
    if state.commit is None:
        message = "the repository has no commit yet"
        yield Finding(rule="published", status="pending", message=message, hint="commit and push")
    elif not state.is_pushed:
        message = f"the commit {state.commit[:7]} is not pushed"
        hint = "push it" if state.has_remote else "add a remote with `git remote add`, and push"
        yield Finding(rule="published", status="pending", message=message, hint=hint)
    elif state.remote_error:
        yield state.remote_error.to_finding("published")
    for error in state.submodule_errors:
        yield error.to_finding("published")
    if state.untracked and facts.has_run_shell:
        message = f"a shell command may see untracked files that no reader has: {format_list(state.untracked)}"
        hint = "run with --rev HEAD to check without them"
        yield Finding(rule="published", status="note", message=message, hint=hint)
    if state.empty_submodules and facts.has_run_shell:
        submodules = format_list(state.empty_submodules)
        message = f"shell commands saw an empty folder for the submodule {submodules}, as in a fresh clone"
        hint = "give a row that reads a submodule a NEEDS cell, with one of its files"
        yield Finding(rule="published", status="note", message=message, hint=hint)


def _build_faults(record: Record) -> Iterator[Fault]:
    yield Fault("an uncommitted edit", AppendText("Planted."))


RULE = Rule(
    checks=[
        Check(
            name="published", run=check, faults=_build_faults, needs=(FactKind.PUBLICATION,), should_run_on_draft=never
        ),
    ],
    fault_status="pending",
    is_lasting=False,
)
