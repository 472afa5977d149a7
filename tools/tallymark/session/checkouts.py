"""A snapshot's clean checkout, with the refs and the branch that its commands would see in a fresh clone."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tallymark.git.checkout import check_out, commit_in_copy
from tallymark.git.tree import or_raise
from tallymark.git.worktree import WorkingTree
from tallymark.model.errors import Refusal
from tallymark.model.push import Push
from tallymark.util.regexes import regex

if TYPE_CHECKING:
    from tallymark.session.session import Snapshot

_HEADS, _TAGS = "refs/heads/", "refs/tags/"
_READS_TAGS = regex(r"\b(?:tags?|describe|for-each-ref|show-ref)\b|--all\b")


class Rehearsal:
    """One copy of the working tree, in which each draft in turn is committed, for commands to run on."""

    def __init__(self, snapshot: "Snapshot") -> None:
        self._snapshot = snapshot
        self._shown: Mapping[str, bytes | None] | None = None

    @cached_property
    def _checkout(self) -> Path | Refusal:
        return clean_checkout(self._snapshot, "rehearsal")

    def folder(self, files: Mapping[str, bytes | None]) -> Path:
        """The commands that ran on the last draft must have ended."""
        folder, tree = or_raise(self._checkout), self._snapshot.tree
        if files != self._shown:
            undone = {
                path: tree.read(path) if path in tree.files else None for path in self._shown or () if path not in files
            }
            commit_in_copy(folder, self._snapshot.commit, {**undone, **files})
            self._shown = files
        return folder


def clean_checkout(snapshot: "Snapshot", name: str = "working-tree") -> Path | Refusal:
    name = name if isinstance(snapshot.tree, WorkingTree) else str(snapshot.commit)[:12]
    try:
        return checked_out(snapshot, snapshot.session.workers.scratch / name)
    except Refusal as refusal:
        return refusal


def checked_out(snapshot: "Snapshot", folder: Path) -> Path:
    session, options = snapshot.session, snapshot.session.options
    refs = _refs_after(options.push, snapshot) if options.push else snapshot.repository.refs()
    try:
        with options.watch("a clean checkout"):
            check_out(snapshot.tree, snapshot.commit, folder, refs, _branch(snapshot), distrusted=options.confined)
    except Refusal as refusal:
        hint = "see that a fresh clone can check it out"
        raise Refusal(f"it needs a clean checkout, and {refusal.message}", hint) from refusal
    if session.sandbox:
        session.workers.cleanups.callback(session.sandbox.empty, folder)
    return folder


def _branch(snapshot: "Snapshot") -> str | None:
    if push := snapshot.session.options.push:
        pushed = (ref for ref, new, _ in push.updates if new == snapshot.commit and ref.startswith(_HEADS))
        return next((ref.removeprefix(_HEADS) for ref in pushed), None)
    return snapshot.repository.branch() if snapshot.commit == snapshot.repository.head else None


def _refs_after(push: Push, snapshot: "Snapshot") -> dict[str, str]:
    """Of the clone's own branches there are only the default one and those that are pushed."""
    repository, local = snapshot.repository, snapshot.repository.refs()
    tracking = f"refs/remotes/{push.remote if push.remote in repository.remotes else 'origin'}/"
    published = _published_tags(snapshot)
    refs: dict[str, str | None] = {
        name: target
        for name, target in local.items()
        if name.startswith("refs/remotes/") or (name.startswith(_TAGS) and (published is None or name in published))
    }
    for ref, new, _ in push.updates:
        if ref.startswith(_HEADS):
            refs[ref] = refs[ref.replace(_HEADS, tracking, 1)] = new
        elif ref.startswith(_TAGS):
            refs[ref] = new and local.get(ref, new)  # An annotated tag stays one.
    if default := repository.default_branches.get(push.remote):
        refs[_HEADS + default.name] = refs.get(tracking + default.name)
    return {name: target for name, target in refs.items() if target}


def _published_tags(snapshot: "Snapshot") -> set[str] | None:
    """Only the remote can tell, so it is asked only for a record whose commands look at tags."""
    record, remotes, own = snapshot.session.subject.record, snapshot.remotes, snapshot.directory.own
    commands = (command for rows in (record.claims, record.invariants) for row in rows for command in row.commands)
    if not any(_READS_TAGS.search(command.text) for command in commands if not command.query):
        return None
    remotes.fetch([own])
    return None if remotes.doubt(own) else {_TAGS + name for refs in remotes.refs(own) for name in refs.tags}
