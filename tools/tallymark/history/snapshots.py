"""Load consecutive commits as snapshots that share parsed documents, commit lookups and one checkout."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

from tallymark.facts.commits import CommitLookupKey, look_up_commits
from tallymark.facts.statements.history import StatementHistory
from tallymark.git.checkout import switch_checkout
from tallymark.git.tree import Blob, Tree
from tallymark.git.walk import CachingTree, Commit, iter_commit_changes, read_blobs
from tallymark.model import limits
from tallymark.model.document import Document, is_markdown
from tallymark.model.errors import CheckError
from tallymark.model.facts import Citation, CommitLookup
from tallymark.model.repositories import CitedRepository
from tallymark.parse.files import parse_document
from tallymark.session.command_inputs import has_ref_dependent_command
from tallymark.session.remotes import Remotes
from tallymark.session.snapshots import Snapshot

_PathAndContents = tuple[str, bytes]
# A cited commit, and whether its citation also claims a subject line for it. Such a claim needs a lookup of its own.
_LookupCacheKey = tuple[CommitLookupKey, bool]


class HistorySnapshotLoader:
    """Creates the snapshots of a replay, and holds what they share.

    Whether a reader can fetch a cited commit is decided as of today, from the `tip`, which is the newest commit.
    """

    def __init__(self, tip: Snapshot) -> None:
        self.tip = tip
        self.statement_history = StatementHistory(tip.session, tip=tip.commit)
        self._lookups: dict[_LookupCacheKey, CommitLookup | CheckError] = {}
        # Only the documents of the current commit and of the one before it are kept.
        self._documents: dict[_PathAndContents, Document] = {}
        self._previous_documents: dict[_PathAndContents, Document] = {}
        self._checkout_folder: Path | None = None
        options = tip.session.options
        timeout = options.timeout or limits.DEFAULT_TIMEOUT_SECONDS
        self.remotes = Remotes(tip.repository, tip.session.workers, options, timeout)

    def iter_snapshots(self, commits: Sequence[Commit]) -> Iterator["HistorySnapshot"]:
        """Yield a snapshot of each commit. Each commit must be the first parent of the next."""
        repository = self.tip.repository
        first_commit, *later_commits = commits
        tree = CachingTree(repository, Tree.from_commit(repository, first_commit.hash).files, {})
        yield HistorySnapshot(self, first_commit, tree)
        changes_per_commit = list(iter_commit_changes(repository, later_commits))
        blobs_per_commit = [_list_markdown_blobs(changes) for changes in changes_per_commit]
        # The changed documents of all the commits are read in one stream, so that no commit needs its own git call.
        stream = read_blobs(repository, chain.from_iterable(blobs_per_commit))
        for commit, changes, blobs in zip(later_commits, changes_per_commit, blobs_per_commit, strict=True):
            contents = {blob.object_id: data for blob, data in islice(stream, len(blobs)) if isinstance(data, bytes)}
            tree = tree.with_changes(changes, contents)
            self._previous_documents = self._documents
            self._documents = {}
            yield HistorySnapshot(self, commit, tree)

    def parse_document(self, path: str, data: bytes) -> Document:
        """Parse a file, or reuse the document of the previous commit if the file has not changed."""
        key = (path, data)
        if key not in self._documents:
            self._documents[key] = self._previous_documents.get(key) or parse_document(path, data)
        return self._documents[key]

    def look_up_citations(
        self, snapshot: Snapshot, citations: Iterable[Citation]
    ) -> Mapping[CommitLookupKey, CommitLookup | CheckError]:
        """Look up the cited commits, reusing the answers from earlier snapshots."""
        requested = _index_citations(citations)
        uncached = {cache_key: citation for cache_key, citation in requested.items() if cache_key not in self._lookups}
        answers = look_up_commits(snapshot, uncached.values())
        for key, has_subject in uncached:
            self._lookups[key, has_subject] = answers[key]
        return {key: self._lookups[key, has_subject] for key, has_subject in requested}

    def check_out_snapshot(self, snapshot: Snapshot) -> Path:
        """Switch the shared checkout to the snapshot's commit, and return its folder.

        With a sandbox the checkout is created anew each time, since git must not run where a sandboxed command wrote.
        """
        sandbox = snapshot.session.sandbox
        if self._checkout_folder and sandbox:
            sandbox.clear_folder(self._checkout_folder)
            shutil.rmtree(self._checkout_folder)
        if sandbox or not self._checkout_folder:
            self._checkout_folder = snapshot.create_checkout(snapshot.session.workers.scratch_folder / "replay")
        refs = _list_refs_at_commit(snapshot) if has_ref_dependent_command(snapshot.record) else None
        switch_checkout(self._checkout_folder, str(snapshot.commit), refs)
        return self._checkout_folder


class HistorySnapshot(Snapshot):
    """A snapshot of an old commit, which counts as pushed and takes the commit's date as the current time."""

    def __init__(self, loader: HistorySnapshotLoader, commit: Commit, tree: Tree) -> None:
        super().__init__(loader.tip.snapshots, commit.hash, tree)
        self._loader = loader
        self._commit_time = commit.time
        self.is_pushed = True
        self.ancestors = loader.tip.ancestors
        self.remotes = loader.remotes

    @property
    def parse(self) -> Callable[[str, bytes], Document]:
        """The loader's parser, which reuses unchanged documents."""
        return self._loader.parse_document

    @property
    def now(self) -> datetime:
        """The committer date of the commit."""
        return datetime.fromtimestamp(self._commit_time, UTC)

    @cached_property
    def folder(self) -> Path:
        """The shared checkout, switched to this commit. It is valid until a later snapshot asks for its folder."""
        return self._loader.check_out_snapshot(self)


def _list_markdown_blobs(changes: Mapping[str, Blob | None]) -> list[Blob]:
    """Return the blobs of the Markdown files that were added or changed."""
    return [blob for path, blob in changes.items() if blob and is_markdown(path)]


def _index_citations(citations: Iterable[Citation]) -> dict[_LookupCacheKey, Citation]:
    """Return the citations that need a lookup, each under one key for every spelling of its hash."""
    citations_by_key = {}
    for citation in citations:
        if isinstance(citation.repository, CitedRepository) and citation.mentions:
            has_subject = any(row.subjects for row in citation.rows)
            for occurrence in citation.occurrences:
                key = (citation.repository, occurrence.hash)
                citations_by_key[key, has_subject] = citation
    return citations_by_key


def _list_refs_at_commit(snapshot: Snapshot) -> dict[str, str]:
    """Return the refs that an old commit's commands see: the default branches at it, and the tags that it reaches."""
    repository = snapshot.repository
    commit = str(snapshot.commit)
    refs = {name: target for name, target in repository.read_refs(commit).items() if name.startswith("refs/tags/")}
    for remote, branch in repository.default_branches.items():
        refs[f"refs/heads/{branch.name}"] = commit
        refs[f"refs/remotes/{remote}/{branch.name}"] = commit
    return refs
