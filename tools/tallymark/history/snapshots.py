"""The commits of a history as snapshots, which share all that has not changed between them."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

from tallymark.facts.commits import CommitLookupKey, look_up_commits
from tallymark.git.checkout import switch_checkout
from tallymark.git.tree import Tree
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


class HistorySnapshotLoader:
    """Whether a reader can have a cited commit is judged as it is today, from the tip."""

    def __init__(self, tip: Snapshot) -> None:
        self.tip, self._lookups = tip, dict[tuple[CommitLookupKey, bool], CommitLookup | CheckError]()
        self._parsed, self._earlier = dict[tuple[str, bytes], Document](), dict[tuple[str, bytes], Document]()
        self._folder: Path | None = None
        options = tip.session.options
        self.remotes = Remotes(
            tip.repository, tip.session.workers, options, options.timeout or limits.DEFAULT_TIMEOUT_SECONDS
        )

    def iter_snapshots(self, commits: Sequence[Commit]) -> Iterator["HistorySnapshot"]:
        repository = self.tip.repository
        tree = CachingTree(repository, Tree.from_commit(repository, commits[0].hash).files, {})
        yield HistorySnapshot(self, commits[0], tree)
        changed = list(iter_commit_changes(repository, commits[1:]))
        wanted = [[blob for path, blob in one.items() if blob and is_markdown(path)] for one in changed]
        # One stream has the new documents of all the commits, so that none needs a call of its own.
        stream = read_blobs(repository, chain.from_iterable(wanted))
        for commit, changes, blobs in zip(commits[1:], changed, wanted, strict=True):
            ahead = {blob.object_id: data for blob, data in islice(stream, len(blobs)) if isinstance(data, bytes)}
            self._parsed, self._earlier, tree = {}, self._parsed, tree.with_changes(changes, ahead)
            yield HistorySnapshot(self, commit, tree)

    def parse_document(self, path: str, data: bytes) -> Document:
        if (key := (path, data)) not in self._parsed:
            self._parsed[key] = self._earlier.get(key) or parse_document(path, data)
        return self._parsed[key]

    def look_up_citations(
        self, snapshot: Snapshot, citations: Iterable[Citation]
    ) -> Mapping[CommitLookupKey, CommitLookup | CheckError]:
        asked = {
            ((home, item.hash), any(row.subjects for row in citation.rows)): citation
            for citation in citations
            if isinstance(home := citation.repository, CitedRepository) and citation.mentions
            for item in citation.occurrences
        }
        new = {key: citation for key, citation in asked.items() if key not in self._lookups}
        answers = look_up_commits(snapshot, new.values())
        self._lookups |= {key: answers[key[0]] for key in new}
        return {key[0]: self._lookups[key] for key in asked}

    def check_out_snapshot(self, snapshot: Snapshot) -> Path:
        """One checkout is moved along, unless a sandbox has written in it: git does not run in such a one."""
        sandbox = snapshot.session.sandbox
        if self._folder and sandbox:
            sandbox.clear_folder(self._folder)
            shutil.rmtree(self._folder)
        if sandbox or not self._folder:
            self._folder = snapshot.create_checkout(snapshot.session.workers.scratch_folder / "replay")
        switch_checkout(
            self._folder,
            str(snapshot.commit),
            _refs_then(snapshot) if has_ref_dependent_command(snapshot.record) else None,
        )
        return self._folder


class HistorySnapshot(Snapshot):
    def __init__(self, replay: HistorySnapshotLoader, commit: Commit, tree: Tree) -> None:
        super().__init__(replay.tip.snapshots, commit.hash, tree)
        self._replay, self._time, self.is_pushed = replay, commit.time, True
        self.ancestors, self.remotes = replay.tip.ancestors, replay.remotes

    @property
    def parse(self) -> Callable[[str, bytes], Document]:
        return self._replay.parse_document

    @property
    def now(self) -> datetime:
        return datetime.fromtimestamp(self._time, UTC)

    @cached_property
    def folder(self) -> Path:
        return self._replay.check_out_snapshot(self)


def _refs_then(snapshot: Snapshot) -> dict[str, str]:
    """The default branch at this commit, and the tags that it reaches."""
    repository, commit = snapshot.repository, str(snapshot.commit)
    refs = {name: target for name, target in repository.read_refs(commit).items() if name.startswith("refs/tags/")}
    for remote, branch in repository.default_branches.items():
        refs[f"refs/heads/{branch.name}"] = refs[f"refs/remotes/{remote}/{branch.name}"] = commit
    return refs
