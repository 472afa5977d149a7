"""One run's hold on the world: the repository, and snapshots of it."""

import os
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime, time
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from tallymark.git.history import USUAL_DEFAULTS, Commits
from tallymark.git.overlay_tree import DraftTree
from tallymark.git.repository import Repository
from tallymark.git.tree import Blob, Tree, or_raise
from tallymark.git.worktree import WorkingTree
from tallymark.model import limits
from tallymark.model.config import Config
from tallymark.model.document import Document
from tallymark.model.errors import Refusal
from tallymark.model.options import Options
from tallymark.model.push import Update
from tallymark.session.checkouts import Rehearsal, clean_checkout
from tallymark.session.permission import decide_permission
from tallymark.session.remotes import Remotes
from tallymark.syntax.repository_names import Directory
from tallymark.system.processes import without_hook_variables
from tallymark.system.sandbox import Sandbox
from tallymark.system.workers import Workers

if TYPE_CHECKING:
    from tallymark.model.record import Record
    from tallymark.model.rows import Command

_Result = TypeVar("_Result")

UNSHALLOW = "run `git fetch --unshallow`; in GitHub Actions, give the checkout `fetch-depth: 0`"


class Snapshot:
    """The working tree, or one commit. `commit` is None in a repository that has none yet."""

    def __init__(self, session: "Session", commit: str | None, tree: Tree) -> None:
        self.session, self.repository, self.commit, self.tree = session, session.repository, commit, tree

    @property
    def parse(self) -> Callable[[str, bytes], Document]:
        return self.session.parse

    @property
    def now(self) -> datetime:
        """In UTC, so that all who check on one day agree."""
        day = self.session.options.as_of
        return datetime.combine(day, time(), UTC) if day else datetime.now(UTC)

    def ask_ahead(self) -> None:
        """What a check will want to know of git. If git refuses, that is said when the answer is needed."""
        with suppress(Refusal):
            if self.repository.default_branches and self.commit:
                self.repository.parents(self.commit)

    def derived(
        self, paths: Iterable[str], purpose: Hashable, derive: Callable[[str, bytes | Refusal], _Result]
    ) -> dict[str, _Result]:
        """Something from each file. A file that another snapshot has had for the same purpose is not read again."""
        known, names = self.session.derived.setdefault(purpose, {}), {path: self.tree.files[path] for path in paths}
        unread = [path for path, blob in names.items() if not blob.name or (path, blob) not in known]
        known |= {(path, names[path]): derive(path, data) for path, data in self.tree.read_all(unread)}
        return {path: known[path, blob] for path, blob in names.items()}

    @cached_property
    def config(self) -> Config:
        from tallymark.parse.config import read_config

        config, options = read_config(self.tree), self.session.options
        entries = dict.fromkeys(map(self.session.from_root, options.entries)) or config.entries
        # With no command to wait for, a stranger has no cause to keep a reader waiting.
        timeout = (
            min(config.timeout, limits.USUAL_SECONDS)
            if options.commands == "none" and options.confined
            else config.timeout
        )
        return config._replace(entries=entries, timeout=options.timeout or timeout)

    @cached_property
    def record(self) -> "Record":
        from tallymark.parse.loader import read_record

        return read_record(self.tree, self.config, self.parse)

    @cached_property
    def outline(self) -> "Record":
        """The record files alone."""
        from tallymark.parse.loader import read_record

        return read_record(self.tree, self.config, self.parse, outline=True)

    @cached_property
    def directory(self) -> Directory:
        return Directory(self.repository.remotes, self.config.repositories)

    @cached_property
    def remotes(self) -> Remotes:
        return Remotes(self.repository, self.session.workers, self.session.options, self.config.timeout)

    @cached_property
    def ancestors(self) -> Commits:
        return Commits(self.repository.git, *filter(None, [self.commit]))

    @cached_property
    def is_pushed(self) -> bool:
        """Whether a remote has the commit, as far as this clone knows."""
        options, commit, own = self.session.options, self.commit, self.directory.own
        if commit is None:
            return False
        if options.push or options.cloned_from or self.repository.is_pushed(commit):
            return True
        if not self.repository.is_tagged(commit):
            return False

        def on_the_remote() -> bool:  # A tag has no remote-tracking ref, so only the remote can tell.
            return any(refs.commits.starting(commit) for refs in self.remotes.refs(own))

        if not on_the_remote():
            self.remotes.fetch([own])
        return on_the_remote()

    @cached_property
    def _checkout(self) -> Path | Refusal:
        return clean_checkout(self)

    @property
    def in_place(self) -> bool:
        return isinstance(self.tree, WorkingTree) and not self.session.options.confined

    @property
    def folder(self) -> Path:
        """Where commands run: the repository's root, or a clean checkout."""
        return self.repository.root if self.in_place else or_raise(self._checkout)

    def folder_for(self, command: "Command") -> Path:
        return (
            self.session.rehearsal.folder({})
            if self.is_behind(command) and self.session.options.as_committed
            else self.folder
        )

    def is_behind(self, command: "Command") -> bool:
        """Whether the command reads a HEAD that lacks uncommitted changes."""
        return command.reads_head and bool(self.tree.uncommitted)


class Drafted(Snapshot):
    """The working tree as it would be with these files written. Commands see all of it committed, in a copy."""

    def __init__(self, session: "Session", files: Mapping[str, bytes | None]) -> None:
        super().__init__(session, session.subject.commit, DraftTree(session.subject.tree, files))
        self.files = dict(files)

    @property
    def folder(self) -> Path:
        return self.session.rehearsal.folder(self.files)

    def is_behind(self, command: "Command") -> bool:
        return False


class Session:
    def __init__(self, folder: Path, options: Options, workers: Workers) -> None:
        self.repository = Repository(folder, offline=options.network == "offline", allow_bare=options.push is not None)
        options = decide_permission(options, self.repository)
        if push := options.push:  # For an annotated tag, git names the tag and not its commit.
            commits = self.repository.peeled([update.new for update in push.updates if update.new])
            updates = tuple(update._replace(new=commits.get(update.new or "")) for update in push.updates)
            options = options._replace(push=push._replace(updates=updates))
        self.options, self.workers, self._start = options, workers, folder
        self._snapshots: dict[str, Snapshot] = {}
        self.derived: dict[Hashable, dict[tuple[str, Blob], Any]] = {}
        self.sandbox = Sandbox() if options.commands == "sandbox" else None

    @cached_property
    def subject(self) -> Snapshot:
        """What is being checked."""
        if self.options.rev is None:
            return Snapshot(self, self.repository.head, WorkingTree(self.repository))
        if commit := self.repository.commit(self.options.rev):
            return self.at(commit)
        raise Refusal(f"`{self.options.rev}` names no commit here", "give --rev a branch, a tag or a hash")

    @cached_property
    def parse(self) -> Callable[[str, bytes], Document]:
        """A file that two snapshots share is parsed once."""
        from tallymark.parse.files import document_of

        return cache(document_of)

    @cached_property
    def rehearsal(self) -> Rehearsal:
        return Rehearsal(self.subject)

    @cached_property
    def landing(self) -> Update | None:
        """What the push in hand does to its remote's default branch."""
        if not (push := self.options.push):
            return None
        known = self.repository.default_branches.get(push.remote)
        refs = [f"refs/heads/{name}" for name in ([known.name] if known else USUAL_DEFAULTS)]
        return next((update for update in push.updates if update.new and update.ref in refs), None)

    @cached_property
    def default_tips(self) -> list[str]:
        """The commit of each remote's default branch, with the push in hand taken as made."""
        tips = {remote: branch.commit for remote, branch in self.repository.default_branches.items()}
        if self.options.push and self.landing and self.landing.new:
            tips[self.options.push.remote] = self.landing.new
        return list(tips.values())

    def at(self, commit: str) -> Snapshot:
        if commit not in self._snapshots:
            self._snapshots[commit] = Snapshot(self, commit, Tree.at(self.repository, commit))
        return self._snapshots[commit]

    def from_root(self, path: str) -> str:
        """A path that the user typed: from the current folder if it is there, and else from the root."""
        from tallymark.parse.config import inside_repository

        typed = self._start / path
        if typed.exists():
            path = os.path.relpath(typed.parent.resolve() / typed.name, self.repository.root.resolve())
        return inside_repository(path)


@contextmanager
def open_session(folder: Path, options: Options) -> Iterator[Session]:
    options.validate()
    with without_hook_variables(), closing(Workers()) as workers:
        yield Session(folder, options, workers)
