"""`published`: what was checked is committed and on a remote, so a reader can check the same."""

from collections.abc import Iterator

from tallymark.model.facts import Facts
from tallymark.model.findings import Finding, Place
from tallymark.model.record import Record
from tallymark.util.text import listed


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    state = facts.publication
    if state.uncommitted:
        message = f"there are uncommitted changes to {listed(state.uncommitted)}"
        yield Finding("published", "pending", message, Place(state.uncommitted[0]), hint="commit and push them")
    if state.commit is None:
        yield Finding("published", "pending", "the repository has no commit yet", hint="commit and push")
    elif not state.pushed:
        hint = "push it" if state.has_remote else "add a remote with `git remote add`, and push"
        yield Finding("published", "pending", f"the commit {state.commit[:7]} is not pushed", hint=hint)
    elif state.absent:
        yield state.absent.finding("published")
    if state.untracked and facts.shell_ran:
        message = f"a shell command may see untracked files that no reader has: {listed(state.untracked)}"
        yield Finding("published", "note", message, hint="run with --rev HEAD to check without them")
    if state.unfilled and facts.shell_ran:
        message = f"shell commands saw an empty folder for the submodule {listed(state.unfilled)}, as in a fresh clone"
        hint = "give a row that reads a submodule a NEEDS cell, with one of its files"
        yield Finding("published", "note", message, hint=hint)
