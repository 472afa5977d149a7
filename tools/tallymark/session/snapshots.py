"""Versions of the repository that a run can read: the working tree, a commit, or the working tree with edits."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, time
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tallymark.git.history import CommitIndex
from tallymark.git.overlay_tree import OverlayTree
from tallymark.git.tree import Tree, raise_if_error
from tallymark.git.worktree import WorkingTree
from tallymark.model import limits
from tallymark.model.config import Config
from tallymark.model.document import Document
from tallymark.model.errors import CheckError
from tallymark.model.options import Options
from tallymark.model.paths import CONFIG_PATH
from tallymark.session.checkouts import OverlayCheckout, create_clean_checkout
from tallymark.session.pushed_commits import is_commit_pushed
from tallymark.session.remotes import Remotes
from tallymark.session.session import Session, open_session
from tallymark.syntax.repository_names import KnownRepositories, RepositoryResolver

if TYPE_CHECKING:
    from tallymark.git.command_settings import GitSetting
    from tallymark.model.ids import IdKey
    from tallymark.model.record import Record
    from tallymark.model.rows import RowCommand
    from tallymark.session.local_differences import LocalDifferences


class Snapshot:
    """The working tree, or one commit, with its settings and its record. `commit` is None before the first commit."""

    def __init__(self, snapshots: "SnapshotStore", commit: str | None, tracked_files: Tree) -> None:
        self.snapshots = snapshots
        self.session = snapshots.session
        self.repository = snapshots.repository
        self.commit = commit
        self._tree_with_config = tracked_files.with_untracked([CONFIG_PATH])
        self._checkouts: dict[str, Path | CheckError] = {}
        self._is_plain_by_path: dict[str, bool] = {}

    @property
    def parse(self) -> Callable[[str, bytes], Document]:
        """The function that parses one of its Markdown files."""
        return self.session.file_cache.parse

    @property
    def now(self) -> datetime:
        """The time of the check, in UTC, so that all who check on one day agree."""
        day = self.session.options.as_of
        return datetime.combine(day, time(), UTC) if day else datetime.now(UTC)

    def prefetch_git_data(self) -> None:
        """Ask git early for what a check will need. An error is raised later, when the answer is used."""
        with suppress(CheckError):
            if self.repository.default_branches and self.commit:
                self.repository.read_parents(self.commit)

    @cached_property
    def config(self) -> Config:
        """Its tallymark.yaml, with the command line's overrides."""
        from tallymark.parse.config import read_config

        config = read_config(self._tree_with_config)
        options = self.session.options
        entries = dict.fromkeys(map(self.session.resolve_user_path, options.entries)) or config.entries
        timeout = config.timeout
        if options.command_mode == "none" and options.is_untrusted:  # No command runs, so none needs a long timeout.
            timeout = min(timeout, limits.DEFAULT_TIMEOUT_SECONDS)
        return config._replace(entries=entries, timeout=options.timeout or timeout)

    @cached_property
    def tree(self) -> Tree:
        """Its files: those that git tracks and, on disk, those of the record that are still to be added."""
        if not isinstance(self._tree_with_config, WorkingTree | OverlayTree):
            return self._tree_with_config
        from tallymark.parse.untracked_files import include_untracked_record

        try:
            config = self.config
        except CheckError:  # Whoever asks for the settings gets this error.
            config = Config()
        return include_untracked_record(self._tree_with_config, config, self.parse)

    @cached_property
    def record(self) -> "Record":
        """The record, with all the other Markdown documents."""
        from tallymark.parse.loader import read_record

        return read_record(self.tree, self.config, self.parse)

    @cached_property
    def outline(self) -> "Record":
        """The record without the other documents, which is quicker to read."""
        from tallymark.parse.loader import read_record

        return read_record(self.tree, self.config, self.parse, outline_only=True)

    def resolve_row_key(self, typed_id: str) -> "IdKey":
        """Return the key of the row that a user means, in the folder where the run was started."""
        return self.record.resolve_row_key(typed_id, self.session.resolve_user_path("."))

    @cached_property
    def repository_resolver(self) -> RepositoryResolver:
        """Maps the repository names in its record to remotes and addresses."""
        return RepositoryResolver(self.repository.remote_urls, self.config.repositories, self.session.own_remotes)

    @cached_property
    def known_repositories(self) -> KnownRepositories:
        """This repository, and those that its settings or its Citations table name."""
        return KnownRepositories(self.repository_resolver, (row.repository.text for row in self.record.citation_rows))

    @cached_property
    def remotes(self) -> Remotes:
        """The remote repositories, fetched with its configured timeout."""
        return Remotes(self.repository, self.session.workers, self.session.options, self.config.timeout)

    @cached_property
    def ancestors(self) -> CommitIndex:
        """Its commit and all the commits before it."""
        revisions = [self.commit] if self.commit else []
        return CommitIndex(self.repository.git, *revisions)

    @cached_property
    def is_pushed(self) -> bool:
        """Whether a remote has its commit, as far as this clone knows."""
        return self.commit is not None and is_commit_pushed(self.session, self.remotes, self.commit)

    @property
    def is_in_place(self) -> bool:
        """Whether commands run in the user's own working tree."""
        return isinstance(self.tree, WorkingTree) and not self.session.options.is_untrusted

    @cached_property
    def local_differences(self) -> "LocalDifferences":
        """How the user's working tree differs from a reader's clone."""
        from tallymark.session.local_differences import LocalDifferences

        return LocalDifferences(self)

    def is_plain_file(self, path: str) -> bool:
        """Tell, with no call of git, whether a tracked file is checked out and has no sign of having been converted."""
        if path not in self._is_plain_by_path:
            is_present = self.tree.is_regular_file(path) and path not in self.tree.sparse_paths
            is_plain = is_present and not self.uses_filters
            if is_plain and self.is_in_place:
                _, data = next(self.tree.read_all([path]))
                is_plain = isinstance(data, bytes) and b"\r" not in data
            self._is_plain_by_path[path] = is_plain
        return self._is_plain_by_path[path]

    @cached_property
    def uses_filters(self) -> bool:
        """Whether its attributes give any file a filter, such as that of Git LFS."""
        tree = self.tree
        paths = [path for path in tree.files if path.endswith(".gitattributes") and tree.is_regular_file(path)]
        return any(self.session.file_cache.compute_per_file(tree, paths, "filters", _has_filter_attribute).values())

    @property
    def folder(self) -> Path:
        """Where commands run: the repository's root, or a clean checkout."""
        return self.repository.root if self.is_in_place else self.get_checkout("check")

    def get_folder_for(self, command: "RowCommand") -> Path:
        """Return where one command runs. With `as_committed`, one that reads HEAD sees uncommitted changes there."""
        if self.session.options.as_committed and self.is_head_outdated_for(command):
            return self.snapshots.overlay_checkout.switch_to({})
        return self.folder

    def is_head_outdated_for(self, command: "RowCommand") -> bool:
        """Tell whether the command reads a HEAD that lacks uncommitted changes."""
        from tallymark.session.command_inputs import is_head_dependent

        return bool(self.tree.uncommitted_paths) and is_head_dependent(command)

    def get_checkout(self, purpose: str) -> Path:
        """Return its clean checkout for one purpose. That is made on the first call, and a failure is remembered."""
        if purpose not in self._checkouts:
            name = "working-tree" if isinstance(self.tree, WorkingTree) else str(self.commit)[:12]
            folder = self.session.workers.scratch_folder / f"{purpose}-{name}"
            try:
                self._checkouts[purpose] = self.create_checkout(folder)
            except CheckError as error:
                self._checkouts[purpose] = error
        return raise_if_error(self._checkouts[purpose])

    def create_checkout(self, folder: Path) -> Path:
        """Make a new clean checkout in `folder`, and return that."""
        published_tags = self._fetch_published_tags() if self.session.options.push else None
        create_clean_checkout(self.session, self.tree, self.commit, folder, published_tags)
        return folder

    def _fetch_published_tags(self) -> set[str] | None:
        """Ask the remote for its tags. Return None if no command reads refs, or if the remote does not answer."""
        from tallymark.session.command_inputs import has_ref_dependent_command

        if not has_ref_dependent_command(self.snapshots.subject.record):
            return None
        this_repository = self.repository_resolver.this_repository
        self.remotes.fetch([this_repository])
        if self.remotes.find_fetch_error(this_repository):
            return None
        return {tag for refs in self.remotes.list_refs(this_repository) for tag in refs.tags}


def _has_filter_attribute(path: str, data: bytes | CheckError) -> bool:
    return isinstance(data, bytes) and b"filter=" in data


class OverlaySnapshot(Snapshot):
    """The working tree as it would be with these files written. Commands see all of it committed, in a copy."""

    def __init__(self, snapshots: "SnapshotStore", files: Mapping[str, bytes | None]) -> None:
        subject = snapshots.subject
        super().__init__(snapshots, subject.commit, OverlayTree(subject.tree, files))
        self.files = dict(files)

    @property
    def folder(self) -> Path:
        """Where commands run: the shared overlay checkout, with these files committed."""
        return self.snapshots.overlay_checkout.switch_to(self.files)

    def is_head_outdated_for(self, command: "RowCommand") -> bool:
        """Return False, since every change is committed where its commands run."""
        return False


class SnapshotStore:
    """Loads the snapshots of one run, each of them once."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.repository = session.repository
        self._snapshots_by_commit: dict[str, Snapshot] = {}

    @cached_property
    def subject(self) -> Snapshot:
        """The snapshot that is being checked: the commit of --rev, or else the working tree."""
        revision = self.session.options.rev
        if revision is None:
            return Snapshot(self, self.repository.head, WorkingTree(self.repository))
        if commit := self.repository.resolve_commit(revision):
            return self.load_commit(commit)
        raise CheckError(f"`{revision}` names no commit here", "give --rev a branch, a tag or a hash")

    @cached_property
    def git_settings(self) -> list["GitSetting"]:
        """Git's configuration, as it applies in the user's clone."""
        from tallymark.git.command_settings import read_git_settings

        return read_git_settings(self.repository)

    @cached_property
    def overlay_checkout(self) -> OverlayCheckout:
        """The checkout that all overlay snapshots take turns in."""
        subject = self.subject
        return OverlayCheckout(subject.tree, subject.commit, lambda: subject.get_checkout("overlay"))

    def load_commit(self, commit: str) -> Snapshot:
        """Return the snapshot of a commit, given its full hash."""
        if commit not in self._snapshots_by_commit:
            self._snapshots_by_commit[commit] = Snapshot(self, commit, Tree.from_commit(self.repository, commit))
        return self._snapshots_by_commit[commit]


@contextmanager
def open_snapshots(folder: Path, options: Options) -> Iterator[SnapshotStore]:
    """Open a session on the repository that holds `folder`, and give its snapshots."""
    with open_session(folder, options) as session:
        yield SnapshotStore(session)
