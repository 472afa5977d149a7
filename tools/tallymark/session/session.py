"""One run's hold on the world: the repository, and snapshots of it."""

import os
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime, time
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from tallymark.git.history import DEFAULT_BRANCH_NAMES, CommitIndex
from tallymark.git.overlay_tree import OverlayTree
from tallymark.git.repository import Repository
from tallymark.git.tree import Blob, Tree, raise_if_error
from tallymark.git.worktree import WorkingTree
from tallymark.model import limits
from tallymark.model.config import Config
from tallymark.model.document import Document
from tallymark.model.errors import CheckError
from tallymark.model.options import Options
from tallymark.model.push import RefUpdate
from tallymark.session.checkouts import Rehearsal, clean_checkout
from tallymark.session.permission import decide_permission
from tallymark.session.remotes import Remotes
from tallymark.syntax.repository_names import RepositoryResolver
from tallymark.system.processes import without_hook_variables
from tallymark.system.sandbox import Sandbox
from tallymark.system.workers import Workers

if TYPE_CHECKING:
    from tallymark.model.record import Record
    from tallymark.model.rows import RowCommand

_Result = TypeVar("_Result")

UNSHALLOW_HINT = "run `git fetch --unshallow`; in GitHub Actions, give the checkout `fetch-depth: 0`"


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

    def prefetch_git_data(self) -> None:
        """What a check will want to know of git. If git refuses, that is said when the answer is needed."""
        with suppress(CheckError):
            if self.repository.default_branches and self.commit:
                self.repository.read_parents(self.commit)

    def compute_per_file(
        self, paths: Iterable[str], purpose: Hashable, derive: Callable[[str, bytes | CheckError], _Result]
    ) -> dict[str, _Result]:
        """Something from each file. A file that another snapshot has had for the same purpose is not read again."""
        known, names = self.session.derived.setdefault(purpose, {}), {path: self.tree.files[path] for path in paths}
        unread = [path for path, blob in names.items() if not blob.object_id or (path, blob) not in known]
        known |= {(path, names[path]): derive(path, data) for path, data in self.tree.read_all(unread)}
        return {path: known[path, blob] for path, blob in names.items()}

    @cached_property
    def config(self) -> Config:
        from tallymark.parse.config import read_config

        config, options = read_config(self.tree), self.session.options
        entries = dict.fromkeys(map(self.session.resolve_user_path, options.entries)) or config.entries
        # With no command to wait for, a stranger has no cause to keep a reader waiting.
        timeout = (
            min(config.timeout, limits.DEFAULT_TIMEOUT_SECONDS)
            if options.command_mode == "none" and options.is_untrusted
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

        return read_record(self.tree, self.config, self.parse, outline_only=True)

    @cached_property
    def repository_resolver(self) -> RepositoryResolver:
        return RepositoryResolver(self.repository.remote_urls, self.config.repositories)

    @cached_property
    def remotes(self) -> Remotes:
        return Remotes(self.repository, self.session.workers, self.session.options, self.config.timeout)

    @cached_property
    def ancestors(self) -> CommitIndex:
        return CommitIndex(self.repository.git, *filter(None, [self.commit]))

    @cached_property
    def is_pushed(self) -> bool:
        """Whether a remote has the commit, as far as this clone knows."""
        options, commit, own = self.session.options, self.commit, self.repository_resolver.this_repository
        if commit is None:
            return False
        if options.push or options.cloned_from or self.repository.is_pushed(commit):
            return True
        if not self.repository.is_reachable_from_tag(commit):
            return False

        def on_the_remote() -> bool:  # A tag has no remote-tracking ref, so only the remote can tell.
            return any(refs.commits.find_by_prefix(commit) for refs in self.remotes.list_refs(own))

        if not on_the_remote():
            self.remotes.fetch([own])
        return on_the_remote()

    @cached_property
    def _checkout(self) -> Path | CheckError:
        return clean_checkout(self)

    @property
    def is_in_place(self) -> bool:
        return isinstance(self.tree, WorkingTree) and not self.session.options.is_untrusted

    @property
    def folder(self) -> Path:
        """Where commands run: the repository's root, or a clean checkout."""
        return self.repository.root if self.is_in_place else raise_if_error(self._checkout)

    def get_folder_for(self, command: "RowCommand") -> Path:
        return (
            self.session.rehearsal.folder({})
            if self.is_head_outdated_for(command) and self.session.options.as_committed
            else self.folder
        )

    def is_head_outdated_for(self, command: "RowCommand") -> bool:
        """Whether the command reads a HEAD that lacks uncommitted changes."""
        return command.is_head_dependent and bool(self.tree.uncommitted_paths)


class OverlaySnapshot(Snapshot):
    """The working tree as it would be with these files written. Commands see all of it committed, in a copy."""

    def __init__(self, session: "Session", files: Mapping[str, bytes | None]) -> None:
        super().__init__(session, session.subject.commit, OverlayTree(session.subject.tree, files))
        self.files = dict(files)

    @property
    def folder(self) -> Path:
        return self.session.rehearsal.folder(self.files)

    def is_head_outdated_for(self, command: "RowCommand") -> bool:
        return False


class Session:
    def __init__(self, folder: Path, options: Options, workers: Workers) -> None:
        self.repository = Repository(folder, offline=options.network == "offline", allow_bare=options.push is not None)
        options = decide_permission(options, self.repository)
        if push := options.push:  # For an annotated tag, git names the tag and not its commit.
            commits = self.repository.peel_to_commits([update.new for update in push.updates if update.new])
            updates = tuple(update._replace(new=commits.get(update.new or "")) for update in push.updates)
            options = options._replace(push=push._replace(updates=updates))
        self.options, self.workers, self._start = options, workers, folder
        self._snapshots: dict[str, Snapshot] = {}
        self.derived: dict[Hashable, dict[tuple[str, Blob], Any]] = {}
        self.sandbox = Sandbox() if options.command_mode == "sandbox" else None

    @cached_property
    def subject(self) -> Snapshot:
        """What is being checked."""
        if self.options.rev is None:
            return Snapshot(self, self.repository.head, WorkingTree(self.repository))
        if commit := self.repository.resolve_commit(self.options.rev):
            return self.load_commit(commit)
        raise CheckError(f"`{self.options.rev}` names no commit here", "give --rev a branch, a tag or a hash")

    @cached_property
    def parse(self) -> Callable[[str, bytes], Document]:
        """A file that two snapshots share is parsed once."""
        from tallymark.parse.files import parse_document

        return cache(parse_document)

    @cached_property
    def rehearsal(self) -> Rehearsal:
        return Rehearsal(self.subject)

    @cached_property
    def landing(self) -> RefUpdate | None:
        """What the push in hand does to its remote's default branch."""
        if not (push := self.options.push):
            return None
        known = self.repository.default_branches.get(push.remote)
        refs = [f"refs/heads/{name}" for name in ([known.name] if known else DEFAULT_BRANCH_NAMES)]
        return next((update for update in push.updates if update.new and update.ref in refs), None)

    @cached_property
    def default_tips(self) -> list[str]:
        """The commit of each remote's default branch, with the push in hand taken as made."""
        tips = {remote: branch.commit for remote, branch in self.repository.default_branches.items()}
        if self.options.push and self.landing and self.landing.new:
            tips[self.options.push.remote] = self.landing.new
        return list(tips.values())

    def load_commit(self, commit: str) -> Snapshot:
        if commit not in self._snapshots:
            self._snapshots[commit] = Snapshot(self, commit, Tree.from_commit(self.repository, commit))
        return self._snapshots[commit]

    def resolve_user_path(self, path: str) -> str:
        """A path that the user typed: from the current folder if it is there, and else from the root."""
        from tallymark.parse.config import normalize_entries_path

        typed = self._start / path
        if typed.exists():
            path = os.path.relpath(typed.parent.resolve() / typed.name, self.repository.root.resolve())
        return normalize_entries_path(path)


@contextmanager
def open_session(folder: Path, options: Options) -> Iterator[Session]:
    options.validate()
    with without_hook_variables(), closing(Workers()) as workers:
        yield Session(folder, options, workers)
