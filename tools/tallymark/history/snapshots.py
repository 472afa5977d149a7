"""The commits of a history as snapshots, which share all that has not changed between them."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

from tallymark.facts.commits import Question, look_up
from tallymark.git.checkout import move_to
from tallymark.git.tree import Tree
from tallymark.git.walk import Commit, Remembering, changes_in, contents
from tallymark.model import limits
from tallymark.model.document import Document, is_markdown
from tallymark.model.errors import Refusal
from tallymark.model.facts import Citation, Lookup
from tallymark.model.repositories import Home
from tallymark.parse.files import document_of
from tallymark.session.checkouts import checked_out
from tallymark.session.remotes import Remotes
from tallymark.session.session import Snapshot
from tallymark.util.regexes import regex

_READS_REFS = regex(r"\b(?:tags?|describe|branch|refs?|origin|main|master)\b|--all\b")


class Replay:
    """Whether a reader can have a cited commit is judged as it is today, from the tip."""

    def __init__(self, tip: Snapshot) -> None:
        self.tip, self._lookups = tip, dict[tuple[Question, bool], Lookup | Refusal]()
        self._parsed, self._earlier = dict[tuple[str, bytes], Document](), dict[tuple[str, bytes], Document]()
        self._folder: Path | None = None
        options = tip.session.options
        self.remotes = Remotes(tip.repository, tip.session.workers, options, options.timeout or limits.USUAL_SECONDS)

    def snapshots(self, commits: Sequence[Commit]) -> Iterator["Past"]:
        repository = self.tip.repository
        tree = Remembering(repository, Tree.at(repository, commits[0].hash).files, {})
        yield Past(self, commits[0], tree)
        changed = list(changes_in(repository, commits[1:]))
        wanted = [[blob for path, blob in one.items() if blob and is_markdown(path)] for one in changed]
        # One stream has the new documents of all the commits, so that none needs a call of its own.
        stream = contents(repository, chain.from_iterable(wanted))
        for commit, changes, blobs in zip(commits[1:], changed, wanted, strict=True):
            ahead = {blob.name: data for blob, data in islice(stream, len(blobs)) if isinstance(data, bytes)}
            self._parsed, self._earlier, tree = {}, self._parsed, tree.after(changes, ahead)
            yield Past(self, commit, tree)

    def parse(self, path: str, data: bytes) -> Document:
        if (key := (path, data)) not in self._parsed:
            self._parsed[key] = self._earlier.get(key) or document_of(path, data)
        return self._parsed[key]

    def look_up(self, snapshot: Snapshot, citations: Iterable[Citation]) -> Mapping[Question, Lookup | Refusal]:
        asked = {
            ((home, item.hash), any(row.subjects for row in citation.rows)): citation
            for citation in citations
            if isinstance(home := citation.home, Home) and citation.mentions
            for item in citation.spellings
        }
        new = {key: citation for key, citation in asked.items() if key not in self._lookups}
        answers = look_up(snapshot, new.values())
        self._lookups |= {key: answers[key[0]] for key in new}
        return {key[0]: self._lookups[key] for key in asked}

    def folder_at(self, snapshot: Snapshot) -> Path:
        """One checkout is moved along, unless a sandbox has written in it: git does not run in such a one."""
        sandbox = snapshot.session.sandbox
        if self._folder and sandbox:
            sandbox.empty(self._folder)
            shutil.rmtree(self._folder)
        if sandbox or not self._folder:
            self._folder = checked_out(snapshot, snapshot.session.workers.scratch / "replay")
        move_to(self._folder, str(snapshot.commit), _refs_then(snapshot) if _reads_refs(snapshot) else None)
        return self._folder


class Past(Snapshot):
    def __init__(self, replay: Replay, commit: Commit, tree: Tree) -> None:
        super().__init__(replay.tip.session, commit.hash, tree)
        self._replay, self._time, self.is_pushed = replay, commit.time, True
        self.ancestors, self.remotes = replay.tip.ancestors, replay.remotes

    @property
    def parse(self) -> Callable[[str, bytes], Document]:
        return self._replay.parse

    @property
    def now(self) -> datetime:
        return datetime.fromtimestamp(self._time, UTC)

    @cached_property
    def folder(self) -> Path:
        return self._replay.folder_at(self)


def _reads_refs(snapshot: Snapshot) -> bool:
    rows = (row for rows in (snapshot.record.claims, snapshot.record.invariants) for row in rows)
    return any(_READS_REFS.search(one.text) for row in rows for one in row.commands if not (one.query or one.checks))


def _refs_then(snapshot: Snapshot) -> dict[str, str]:
    """The default branch at this commit, and the tags that it reaches."""
    repository, commit = snapshot.repository, str(snapshot.commit)
    refs = {name: target for name, target in repository.refs(commit).items() if name.startswith("refs/tags/")}
    for remote, branch in repository.default_branches.items():
        refs[f"refs/heads/{branch.name}"] = refs[f"refs/remotes/{remote}/{branch.name}"] = commit
    return refs
