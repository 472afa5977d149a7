"""For a cited commit that only a pull request reaches, find the commit that landed on the default branch instead."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice

from tallymark.facts.commits import CommitLookupKey
from tallymark.git.client import Git
from tallymark.git.history import CommitIndex
from tallymark.git.objects import CommitPair, ObjectReader
from tallymark.git.patches import Patch, has_most_of_change, select_same_patches
from tallymark.git.pull_requests import LoggedCommit, PullRequest, PullRequests, find_ancestors, read_log
from tallymark.model import limits
from tallymark.model.errors import CheckError
from tallymark.model.facts import CommitLookup, LandedCommit
from tallymark.model.repositories import CitedRepository
from tallymark.session.snapshots import Snapshot
from tallymark.util.git_urls import normalize_git_url
from tallymark.util.regexes import lazy_regex

# How a forge names the pull request in a subject: `Export all rows (#7)`, `Merge pull request #7 from sam/export`.
_REFERENCE_IN_SUBJECT = lazy_regex(r" ?\((?P<last>[#!][0-9]+)\)\Z|\AMerge pull request (?P<first>#[0-9]+)\b")
# How it is named in the body: `See merge request acme/widget!7`, `PR-URL: https://github.com/acme/widget/pull/7`.
_REFERENCE_IN_BODY = lazy_regex(
    r"(?m)^(?:See merge request |(?:PR-URL|Pull Request resolved|Reviewed-on): )(?:https://[^/\s]++/)?"
    r"(?P<project>[\w./-]*?)(?:(?P<github>/pulls?/)|!|/-/merge_requests/)(?P<number>[0-9]++)[ \r]*$"
)
_CLOCK_SKEW_SECONDS = 86_400
_MIN_HASH_LENGTH = 4


def look_up_in_pull_requests(
    snapshot: Snapshot, keys: Iterable[CommitLookupKey]
) -> dict[CommitLookupKey, CommitLookup | CheckError]:
    """Return a lookup for each hash that a pull request reaches, and an error for each that could not be looked up."""
    hashes_by_repository = defaultdict(list)
    for repository, hash in keys:
        hashes_by_repository[repository].append(hash)
    lookups: dict[CommitLookupKey, CommitLookup | CheckError] = {}
    for repository, hashes in hashes_by_repository.items():
        sources = snapshot.remotes.list_pull_requests(repository)
        if isinstance(sources, CheckError):
            lookups |= {(repository, hash): sources for hash in hashes}
            continue
        for pull_requests in sources:
            for hash, lookup in _SquashFinder(snapshot, repository, pull_requests).look_up_all(hashes):
                earlier = lookups.get((repository, hash))
                if not isinstance(earlier, CommitLookup) or not earlier.landed:
                    lookups[repository, hash] = lookup
    return lookups


class _Branch:
    """The history of a default branch, in the clone or the mirror that has it."""

    def __init__(self, git: Git, reader: ObjectReader, tip: str, url: str, is_pushed: bool) -> None:
        self.git = git
        self.reader = reader
        self.is_pushed = is_pushed
        self.commits = read_log(git, [tip])
        self._address = normalize_git_url(url)

    def list_commits_after(self, base: str | None) -> list[LoggedCommit]:
        """List the commits that have a parent and that `base` does not reach, the earliest first."""
        earlier = find_ancestors(self.commits, base) if base else set()
        return [commit for commit in self.commits.values() if commit.hash not in earlier and commit.parents]

    @cached_property
    def references(self) -> dict[str, str]:
        """The pull request, such as `#7`, that each commit says it merges. A mere mention does not count."""
        references = {}
        for commit in self.commits.values():
            if reference := self.read_trailer(commit):
                references[commit.hash] = reference
            elif match := _REFERENCE_IN_SUBJECT.search(commit.subject):
                references[commit.hash] = match["last"] or match["first"]
        return references

    def read_trailer(self, commit: LoggedCommit) -> str | None:
        """Return the pull request of this repository that a commit's body names, or None."""
        trailer = _REFERENCE_IN_BODY.search(commit.body)
        if not trailer or not self._address.endswith(trailer["project"].lower()):
            return None
        return ("#" if trailer["github"] else "!") + trailer["number"]

    def read_patch(self, commit: LoggedCommit) -> Patch:
        """Return what a commit changes from its first parent."""
        return _read_patch(self.reader, commit.parents[0], commit.hash)

    def find_same_patch(self, patch: Patch, commits: Iterable[LoggedCommit]) -> LoggedCommit | None:
        """Return the first of the commits that makes this change."""
        plain_commits = islice((commit for commit in commits if len(commit.parents) == 1), limits.MAX_PATCH_CANDIDATES)
        candidates = {CommitPair(commit.parents[0], commit.hash): commit for commit in plain_commits}
        return next((candidates[pair] for pair in select_same_patches(patch, candidates, self.reader)), None)

    def choose_squashed_commit(self, commit: LoggedCommit) -> LoggedCommit:
        """Return the one commit that a merge brings in, as after GitLab's squash, or else the commit itself."""
        if len(commit.parents) == 2:
            merged = self.commits[commit.parents[1]]
            if len(merged.parents) == 1 and merged.parents[0] in find_ancestors(self.commits, commit.parents[0]):
                return merged
        return commit

    @cached_property
    def index(self) -> CommitIndex:
        """The commits among which a hash that `fix` writes must be unique."""
        return CommitIndex(self.git, "--branches", "--remotes", "--tags")


def _read_patch(reader: ObjectReader, old: str, new: str) -> Patch:
    pair = CommitPair(old, new)
    return Patch(reader.list_changes([pair])[pair], reader)


class _SquashFinder:
    """Looks hashes up among the pull requests of one remote."""

    def __init__(self, snapshot: Snapshot, repository: CitedRepository, pull_requests: PullRequests) -> None:
        self._snapshot = snapshot
        self._repository = repository
        self._pull_requests = pull_requests
        self._mirror = pull_requests.refs.git
        self._reader = snapshot.remotes.open_objects(str(self._mirror.folder), repository)
        self._bases: dict[str, str | None] = {}

    def look_up_all(self, hashes: Sequence[str]) -> Iterator[tuple[str, CommitLookup | CheckError]]:
        """Yield each hash that a pull request reaches, with its lookup."""
        matches = {hash: commits for hash in hashes if (commits := self._pull_requests.index.find_by_prefix(hash))}
        self._prefetch_trees({commits[0] for commits in matches.values()})
        for hash, commits in matches.items():
            try:
                lookup = self._look_up(commits[0]) if len(commits) == 1 else CommitLookup("ambiguous", commits)
            except CheckError as error:
                yield hash, CheckError(error.message, error.hint, status="pending")
            else:
                yield hash, lookup

    def _prefetch_trees(self, hashes: Iterable[str]) -> None:
        """Fetch in few requests the trees that these commits and their nearest pull requests change."""
        pairs: list[CommitPair] = []
        for hash in hashes:
            pairs += (CommitPair(parent, hash) for parent in self._pull_requests.commits[hash].parents[:1])
            nearest = next(self._pull_requests.iter_containing(hash))
            if base := self._find_base(nearest):
                pairs.append(CommitPair(base, nearest.head))
        with suppress(CheckError):  # Each lookup meets the same error, and reports it.
            self._reader.list_changes(pairs)

    def _look_up(self, hash: str) -> CommitLookup:
        commit = self._pull_requests.commits[hash]
        containing = list(islice(self._pull_requests.iter_containing(hash), limits.MAX_PULL_REQUESTS))
        for branch in self._branches:
            if found := self._find_landed_commit(commit, containing, branch):
                pull_request, landed = found
                return CommitLookup(
                    "squashed",
                    (hash,),
                    clone=str(self._mirror.folder),
                    subject=commit.subject,
                    landed=self._build_landed_commit(landed, branch),
                    pull_request=pull_request.name,
                )
        return CommitLookup("missing", pull_request=containing[0].name)

    @cached_property
    def _branches(self) -> list[_Branch]:
        """The default branch as it is published, and then as it will be once the user has pushed it.

        It is read in this clone if that has its tip, and otherwise in the mirror, where trees have to be fetched.
        """
        snapshot = self._snapshot
        clone = snapshot.repository
        tip = self._pull_requests.refs.default_tip
        if not self._repository.is_this_repository:
            return [self._open_branch(self._mirror, tip)] if tip else []
        if update := snapshot.session.default_branches.pushed_update:
            tip = update.new
        branches = []
        if tip:
            branches.append(
                self._open_branch(clone.git if snapshot.ancestors.find_by_prefix(tip) else self._mirror, tip)
            )
        default_names = {branch.name for branch in clone.default_branches.values()}
        if snapshot.commit and not snapshot.is_pushed and clone.read_current_branch() in default_names:
            branches.append(self._open_branch(clone.git, snapshot.commit, is_pushed=False))
        return branches

    def _open_branch(self, git: Git, tip: str, is_pushed: bool = True) -> _Branch:
        reader = self._snapshot.remotes.open_objects(str(git.folder), self._repository)
        return _Branch(git, reader, tip, self._pull_requests.url, is_pushed)

    def _find_base(self, pull_request: PullRequest) -> str | None:
        """Return the last commit that a pull request shares with the default branch, or None if they share none."""
        head = pull_request.head
        if head not in self._bases:
            tip = self._pull_requests.refs.default_tip
            bases = self._mirror.run_lines("merge-base", head, tip, ok_codes=(0, 1)) if tip else []
            self._bases[head] = bases[0] if bases else None
        return self._bases[head]

    def _find_landed_commit(
        self, commit: LoggedCommit, containing: Sequence[PullRequest], branch: _Branch
    ) -> tuple[PullRequest, LoggedCommit] | None:
        """Return the pull request that brought a commit's change to the branch, and the commit that has it there.

        First comes a rebased copy, which has the same author's date and patch. Then comes the squash of a whole pull
        request, and last any commit with the same patch.
        """
        is_plain = len(commit.parents) == 1
        own_patch = _read_patch(self._reader, commit.parents[0], commit.hash) if is_plain else Patch({}, self._reader)
        later = branch.list_commits_after(self._find_base(containing[0]))
        same_date = (other for other in later if other.author_time == commit.author_time)
        if copy := branch.find_same_patch(own_patch, same_date):
            return containing[0], copy
        for pull_request in containing:
            if landed := self._find_squash(commit, own_patch, pull_request, branch):
                return pull_request, landed
        copy = branch.find_same_patch(own_patch, _select_since(later, commit))
        return (containing[0], copy) if copy else None

    def _find_squash(
        self, commit: LoggedCommit, own_patch: Patch, pull_request: PullRequest, branch: _Branch
    ) -> LoggedCommit | None:
        """Return the commit that merged a whole pull request, or None if it was not merged."""
        base = self._find_base(pull_request)
        if not base:
            return None
        later = branch.list_commits_after(base)
        patch = _read_patch(self._reader, base, pull_request.head)
        named = [other for other in later if branch.references.get(other.hash) == pull_request.reference]
        if len(named) > 1 and (exact := branch.find_same_patch(patch, named)):
            return exact
        # Only a forge writes a trailer. But if another pull request has the commit too, this one may have landed
        # without it.
        is_in_one_request = len(list(islice(self._pull_requests.iter_containing(commit.hash), 2))) == 1
        for other in named:
            if (
                (is_in_one_request and branch.read_trailer(other))
                or _repeats_subject(other, commit)
                or _has_change(branch.read_patch(other), own_patch, patch)
            ):
                return branch.choose_squashed_commit(other)
        return branch.find_same_patch(patch, _select_since(later, self._pull_requests.commits[pull_request.head]))

    def _build_landed_commit(self, commit: LoggedCommit, branch: _Branch) -> LandedCommit:
        lengths = range(_MIN_HASH_LENGTH, len(commit.hash) + 1)
        unique_length = next(length for length in lengths if len(branch.index.find_by_prefix(commit.hash[:length])) < 2)
        return LandedCommit(commit.hash, unique_length, commit.subject, str(branch.git.folder), branch.is_pushed)


def _repeats_subject(squash: LoggedCommit, commit: LoggedCommit) -> bool:
    """Tell whether a squash has a commit's subject as its own, or in the list of commits that GitHub writes."""
    titles = {_REFERENCE_IN_SUBJECT.sub("", subject) for subject in (squash.subject, commit.subject)}
    return len(titles) == 1 or f"* {commit.subject}" in squash.body.splitlines()


def _has_change(squash: Patch, cited: Patch, pull_request: Patch) -> bool:
    """Tell whether a squash has a pull request's change to a file of the cited commit, or to most of its files.

    A number in a subject is not enough: it may be another repository's, or a mention of a request that was closed.
    """
    cited_paths = pull_request.changes.keys() & cited.changes.keys()
    if not pull_request.changes or any(has_most_of_change(squash, pull_request, path) for path in sorted(cited_paths)):
        return True
    landed_count = sum(
        has_most_of_change(squash, pull_request, path) for path in pull_request.changes.keys() - cited_paths
    )
    reworked_count = len(cited_paths & squash.changes.keys())  # As when a conflict was resolved in the merge.
    return landed_count > 0 and 2 * (landed_count + reworked_count) > len(pull_request.changes)


def _select_since(commits: Iterable[LoggedCommit], change: LoggedCommit) -> Iterator[LoggedCommit]:
    """Yield those of the commits that were made after `change` was written, allowing for wrong clocks."""
    return (commit for commit in commits if commit.commit_time >= change.author_time - _CLOCK_SKEW_SECONDS)
