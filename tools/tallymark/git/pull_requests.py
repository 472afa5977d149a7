"""Find the pull requests, or GitLab's merge requests, that reach a commit which no branch or tag reaches."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from tallymark.git.advertised_refs import PULL_REQUEST_REF
from tallymark.git.client import Git
from tallymark.git.history import CommitIndex, RemoteRefs


class PullRequest(NamedTuple):
    """A pull request or a merge request, which may or may not have been merged."""

    reference: str  # `#7`, or `!7` for a merge request.
    head: str

    @property
    def name(self) -> str:
        """What messages call it."""
        return f"{'pull' if self.reference.startswith('#') else 'merge'} request {self.reference}"


class LoggedCommit(NamedTuple):
    """A commit with its message."""

    hash: str
    parents: list[str]
    author_time: int
    commit_time: int
    subject: str
    body: str


def read_log(git: Git, revisions: Iterable[str]) -> dict[str, LoggedCommit]:
    """Return the commits that `git rev-list` gives for the revisions, by hash, each after its parents."""
    options = ("--topo-order", "--reverse", "--encoding=UTF-8", "--format=%x00%H%n%P%n%at%n%ct%n%s%n%b%x00")
    output = git.run("rev-list", *options, "--stdin", "--", stdin=revisions).decode(errors="replace")
    commits = {}
    for text in output.split("\0")[1::2]:  # Git puts a line `commit HASH` before each of ours.
        hash, parents, author_time, commit_time, subject, body = text.split("\n", 5)
        commits[hash] = LoggedCommit(hash, parents.split(), int(author_time or 0), int(commit_time or 0), subject, body)
    return commits


class PullRequests:
    """The pull requests of the remote at `url`. `refs` are its branches and tags, in the mirror that has them all."""

    def __init__(self, url: str, refs: RemoteRefs, heads: Mapping[str, str]) -> None:
        self.url = url
        self.refs = refs
        self._by_head: defaultdict[str, list[PullRequest]] = defaultdict(list)
        for name, head in sorted(heads.items()):
            if ref := PULL_REQUEST_REF.fullmatch(name):
                self._by_head[head].append(PullRequest(("#" if ref["github"] else "!") + ref["number"], head))
        published_tips = (*refs.branches.values(), *refs.tags.values())
        self._revisions = [*self._by_head, *(f"^{tip}" for tip in published_tips)]

    @cached_property
    def index(self) -> CommitIndex:
        """The commits that only pull requests reach."""
        return CommitIndex(self.refs.git, tips=self._revisions)

    @cached_property
    def commits(self) -> dict[str, LoggedCommit]:
        """The same commits, with their messages."""
        return read_log(self.refs.git, self._revisions)

    @cached_property
    def _children(self) -> Mapping[str, list[str]]:
        children = defaultdict(list)
        for commit in self.commits.values():
            for parent in commit.parents:
                children[parent].append(commit.hash)
        return children

    def iter_containing(self, commit: str) -> Iterator[PullRequest]:
        """Yield the pull requests that reach a commit, starting with the one whose head is nearest to it."""
        seen = {commit}
        queue = deque(seen)
        while queue:
            current = queue.popleft()
            yield from self._by_head.get(current, ())
            children = [child for child in self._children.get(current, ()) if child not in seen]
            seen.update(children)
            queue += children


def find_ancestors(commits: Mapping[str, LoggedCommit], start: str) -> set[str]:
    """Return a commit and its ancestors, as far as they are among these commits."""
    found = set()
    pending = [start]
    while pending:
        hash = pending.pop()
        if hash in commits and hash not in found:
            found.add(hash)
            pending += commits[hash].parents
    return found
