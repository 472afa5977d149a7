"""A snapshot's clean checkout, with the refs and the branch that its commands would see in a fresh clone."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tallymark.git.checkout import commit_in_checkout, create_checkout
from tallymark.git.tree import raise_if_error
from tallymark.git.worktree import WorkingTree
from tallymark.model.errors import CheckError
from tallymark.model.push import Push
from tallymark.util.regexes import lazy_regex

if TYPE_CHECKING:
    from tallymark.session.session import Snapshot

_HEADS, _TAGS = "refs/heads/", "refs/tags/"
_READS_TAGS = lazy_regex(r"\b(?:tags?|describe|for-each-ref|show-ref)\b|--all\b")


class Rehearsal:
    """One copy of the working tree, in which each draft in turn is committed, for commands to run on."""

    def __init__(self, snapshot: "Snapshot") -> None:
        self._snapshot = snapshot
        self._shown: Mapping[str, bytes | None] | None = None

    @cached_property
    def _checkout(self) -> Path | CheckError:
        return clean_checkout(self._snapshot, "rehearsal")

    def folder(self, files: Mapping[str, bytes | None]) -> Path:
        """The commands that ran on the last draft must have ended."""
        folder, tree = raise_if_error(self._checkout), self._snapshot.tree
        if files != self._shown:
            undone = {
                path: tree.read(path) if path in tree.files else None for path in self._shown or () if path not in files
            }
            commit_in_checkout(folder, self._snapshot.commit, {**undone, **files})
            self._shown = files
        return folder


def clean_checkout(snapshot: "Snapshot", name: str = "working-tree") -> Path | CheckError:
    name = name if isinstance(snapshot.tree, WorkingTree) else str(snapshot.commit)[:12]
    try:
        return checked_out(snapshot, snapshot.session.workers.scratch_folder / name)
    except CheckError as refusal:
        return refusal


def checked_out(snapshot: "Snapshot", folder: Path) -> Path:
    session, options = snapshot.session, snapshot.session.options
    refs = _refs_after(options.push, snapshot) if options.push else snapshot.repository.read_refs()
    try:
        with options.track_progress("a clean checkout"):
            create_checkout(
                snapshot.tree, snapshot.commit, folder, refs, _branch(snapshot), is_untrusted=options.is_untrusted
            )
    except CheckError as refusal:
        hint = "see that a fresh clone can check it out"
        raise CheckError(f"it needs a clean checkout, and {refusal.message}", hint) from refusal
    if session.sandbox:
        session.workers.cleanups.callback(session.sandbox.clear_folder, folder)
    return folder


def _branch(snapshot: "Snapshot") -> str | None:
    if push := snapshot.session.options.push:
        pushed = (ref for ref, new, _ in push.updates if new == snapshot.commit and ref.startswith(_HEADS))
        return next((ref.removeprefix(_HEADS) for ref in pushed), None)
    return snapshot.repository.read_current_branch() if snapshot.commit == snapshot.repository.head else None


def _refs_after(push: Push, snapshot: "Snapshot") -> dict[str, str]:
    """Of the clone's own branches there are only the default one and those that are pushed."""
    repository, local = snapshot.repository, snapshot.repository.read_refs()
    tracking = f"refs/remotes/{push.remote if push.remote in repository.remote_urls else 'origin'}/"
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
    record, remotes, own = (
        snapshot.session.subject.record,
        snapshot.remotes,
        snapshot.repository_resolver.this_repository,
    )
    commands = (command for rows in (record.claims, record.invariants) for row in rows for command in row.commands)
    if not any(_READS_TAGS.search(command.text) for command in commands if not command.query_args):
        return None
    remotes.fetch([own])
    return (
        None
        if remotes.find_fetch_error(own)
        else {_TAGS + name for refs in remotes.list_refs(own) for name in refs.tags}
    )
