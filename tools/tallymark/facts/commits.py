"""Look up each cited hash as a fresh clone of its repository would see it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import product

from tallymark.git.client import Git
from tallymark.git.history import CommitIndex, read_commit_subjects, select_branches_and_tags
from tallymark.model.errors import UNSHALLOW_HINT, CheckError
from tallymark.model.facts import Citation, CommitLookup
from tallymark.model.repositories import CitedRepository
from tallymark.session.snapshots import Snapshot
from tallymark.util.regexes import lazy_regex

CommitLookupKey = tuple[CitedRepository, str]  # A repository, and a hash as the record spells it.
CommitLookupFunction = Callable[[Snapshot, Iterable[Citation]], Mapping[CommitLookupKey, CommitLookup | CheckError]]

# A short or whole hash: `4b825dc`.
_HASH = lazy_regex("[0-9a-fA-F]{7,64}")


def look_up_commits(
    snapshot: Snapshot, citations: Iterable[Citation]
) -> dict[CommitLookupKey, CommitLookup | CheckError]:
    """Return the state of each hash of these citations, or the reason why it is not known.

    Each spelling is looked up separately, because a long hash can be wrong where its short form is right.
    """
    claimed_subjects: dict[CommitLookupKey, list[str]] = {}
    for citation in citations:
        if isinstance(citation.repository, CitedRepository) and citation.mentions:
            subjects = [subject for row in citation.rows for subject in row.subjects]
            for occurrence in citation.occurrences:
                claimed_subjects[citation.repository, occurrence.hash] = subjects
    if not claimed_subjects:
        return {}
    return _CitedCommitFinder(snapshot, claimed_subjects).look_up_all()


def resolve_claim_commit(snapshot: Snapshot, revision: str) -> str:
    """Return the commit that a claim's AT names. It must be a hash or a pushed tag, because a branch would move."""
    is_hash = _HASH.fullmatch(revision) is not None
    if is_hash:
        commit = _resolve_hash(snapshot, revision)
        if commit:
            return commit  # The hash is a citation too, so that rule checks that a reader has the commit.
    else:
        commit = snapshot.repository.resolve_commit(f"refs/tags/{revision}")
    if not commit and snapshot.repository.is_shallow:
        raise CheckError(f"this shallow clone lacks the commit {revision}", UNSHALLOW_HINT, status="pending")

    this_repository = snapshot.repository_resolver.this_repository
    remote_refs = snapshot.remotes.list_refs(this_repository)
    if is_hash:
        published = [found for refs in remote_refs for found in refs.commits.find_by_prefix(revision.lower())]
    else:
        published = [refs.tags[revision] for refs in remote_refs if revision in refs.tags]
    if is_hash and len(published) == 1:
        commit = snapshot.repository.resolve_commit(published[0])  # A partial clone may fetch it now.
    if commit and commit in published:
        return commit
    if published and not commit:
        message = f"this clone lacks {revision}, which the remote has"
        raise CheckError(message, "fetch all branches and tags", status="pending")
    if fetch_error := snapshot.remotes.find_fetch_error(this_repository):
        raise fetch_error
    if not commit:
        raise CheckError(f"AT is `{revision}`, which is no hash or tag of a commit", "write the commit's hash")
    if published:
        message = f"the tag {revision} is at {commit[:7]} here, and at {published[0][:7]} on the remote"
        raise CheckError(message, "run `git fetch --tags --force`, or push yours", status="pending")
    raise CheckError(f"the tag {revision} is not pushed", "push it", status="pending")


def _resolve_hash(snapshot: Snapshot, hash: str) -> str | None:
    """Return the only ancestor that starts with the hash, or else the commit that git resolves it to."""
    ancestors = snapshot.ancestors.find_by_prefix(hash.lower())
    if len(ancestors) == 1:
        return ancestors[0]
    # A partial clone would fetch any commit that the remote still stores, even one that no ref reaches.
    return snapshot.repository.without_fetching().resolve_commit(hash)


def _select_missing(
    lookups: Mapping[CommitLookupKey, CommitLookup | CheckError],
) -> dict[CommitLookupKey, CommitLookup]:
    return {
        key: found for key, found in lookups.items() if isinstance(found, CommitLookup) and found.state == "missing"
    }


class _CitedCommitFinder:
    """Looks hashes up in this clone's history, and then on the remotes."""

    def __init__(self, snapshot: Snapshot, claimed_subjects: dict[CommitLookupKey, list[str]]) -> None:
        self._snapshot = snapshot
        self._repository = snapshot.repository
        self._remotes = snapshot.remotes
        self._claimed_subjects = claimed_subjects  # Each hash to look up, with its subjects in the Citations table.
        self._git_by_key: dict[CommitLookupKey, Git] = {}  # The clone or cache in which each hash was found.
        self._commits_by_subject: dict[CitedRepository, dict[str, str]] = {}

    def look_up_all(self) -> dict[CommitLookupKey, CommitLookup | CheckError]:
        """Return the state of each hash, and fetch the repositories for which that is needed."""
        lookups: dict[CommitLookupKey, CommitLookup | CheckError] = {}
        remaining_keys = []
        for key in self._claimed_subjects:
            if lookup := self._look_up_in_history(key):
                lookups[key] = lookup
            else:
                remaining_keys.append(key)
        self._remotes.fetch(repository for repository, _ in remaining_keys)
        for key in remaining_keys:
            repository, _ = key
            lookup = self._look_up_on_remotes(key) or self._remotes.find_fetch_error(repository)
            lookups[key] = lookup or CommitLookup("missing")
        lookups |= self._add_subjects({key: lookup for key, lookup in lookups.items() if self._claimed_subjects[key]})
        if missing_lookups := _select_missing(lookups):
            from tallymark.facts.squashes import look_up_in_pull_requests

            lookups |= look_up_in_pull_requests(self._snapshot, missing_lookups)
        return lookups | self._explain_missing_hashes(_select_missing(lookups))

    @cached_property
    def _unpushed_commits(self) -> CommitIndex:
        """The ancestors that no remote reaches. Only a remote whose branches this clone does not track is asked."""
        tips: set[str] = set()
        for name in self._snapshot.session.own_remotes:
            if not self._repository.is_fully_tracked(name):
                advertised = self._remotes.read_advertised_refs(name)
                if not isinstance(advertised, CheckError):
                    tips.update(select_branches_and_tags(advertised.targets).values())
        exclusions = [f"^{tip}" for tip in self._repository.find_local_objects(list(tips))] if tips else []
        return CommitIndex(self._repository.git, self._snapshot.commit or "", "--not", "--remotes", tips=exclusions)

    @cached_property
    def _other_branch_commits(self) -> CommitIndex:
        return CommitIndex(self._repository.git, "--remotes", "--not", self._snapshot.commit or "")

    @cached_property
    def _topic_branch_commits(self) -> CommitIndex:
        """The ancestors that no tag and no default branch reaches. It is empty if no default branch is known."""
        default_tips = self._snapshot.session.default_branches.tips
        if not default_tips:
            return CommitIndex(self._repository.git)
        return CommitIndex(self._repository.git, self._snapshot.commit or "", "--not", "--tags", *default_tips)

    def _look_up_in_history(self, key: CommitLookupKey) -> CommitLookup | CheckError | None:
        """Look a hash up among the snapshot's ancestors. Return None if the remote has to be consulted."""
        repository, hash = key
        if not repository.is_this_repository:
            return None
        if commits := self._snapshot.ancestors.find_by_prefix(hash):
            self._git_by_key[key] = self._repository.git
            commits += self._other_branch_commits.find_by_prefix(hash)
            if len(commits) > 1:
                return CommitLookup("ambiguous", commits)
            clone = str(self._repository.root)
            if not self._snapshot.is_pushed and self._unpushed_commits.find_by_prefix(hash):
                return CommitLookup("unpushed", commits, clone)
            return CommitLookup("topic" if self._topic_branch_commits.find_by_prefix(hash) else "found", commits, clone)
        if self._repository.is_shallow:
            message = "this clone is shallow, and its history does not reach that far"
            return CheckError(message, UNSHALLOW_HINT, status="pending")
        return None

    def _look_up_on_remotes(self, key: CommitLookupKey) -> CommitLookup | None:
        """Look a hash up among the commits that the branches and tags of its repository's remotes reach."""
        repository, hash = key
        for refs in self._remotes.list_refs(repository):
            if commits := refs.commits.find_by_prefix(hash):
                self._git_by_key[key] = refs.git
                if len(commits) > 1:
                    return CommitLookup("ambiguous", commits)
                is_topic = refs.topic_branch_commits.find_by_prefix(hash)
                return CommitLookup("topic" if is_topic else "found", commits, str(refs.git.folder))
        return None

    def _add_subjects(
        self, lookups: Mapping[CommitLookupKey, CommitLookup | CheckError | None]
    ) -> dict[CommitLookupKey, CommitLookup]:
        """Return only the lookups that found exactly one commit, each with that commit's subject filled in."""
        lookups_by_git: defaultdict[Git, dict[CommitLookupKey, CommitLookup]] = defaultdict(dict)
        for key, lookup in lookups.items():
            if isinstance(lookup, CommitLookup) and len(lookup.commits) == 1:
                lookups_by_git[self._git_by_key[key]][key] = lookup
        completed: dict[CommitLookupKey, CommitLookup] = {}
        for git, batch in lookups_by_git.items():
            subjects = read_commit_subjects(git, (lookup.commits[0] for lookup in batch.values()))
            completed |= {key: lookup._replace(subject=subjects[lookup.commits[0]]) for key, lookup in batch.items()}
        return completed

    def _explain_missing_hashes(
        self, keys: Mapping[CommitLookupKey, CommitLookup]
    ) -> dict[CommitLookupKey, CommitLookup]:
        """Return a lookup for each missing hash, with the clues that help a person to correct it.

        The clues are a local object with the hash, another repository that has it, and a commit with the same subject.
        """
        if not keys:
            return {}
        other_repositories = self._list_other_repositories()
        self._remotes.fetch(other_repositories)
        local_hashes = [hash for repository, hash in keys if repository.is_this_repository]
        local_objects = self._repository.find_local_objects(local_hashes)
        local_subjects = self._read_local_subjects(local_objects)
        other_lookups = self._look_up_in_repositories(other_repositories, [hash for _, hash in keys])
        lookups: dict[CommitLookupKey, CommitLookup] = {}
        for repository, hash in keys:
            lookup = self._locate_in_other_repositories(hash, other_repositories, other_lookups)
            subjects = self._claimed_subjects[repository, hash]
            if repository.is_this_repository and hash in local_objects:
                full_hash, object_type = local_objects[hash]
                lookup = lookup._replace(local_object_type=object_type)
                if full_hash in local_subjects:
                    subjects = [local_subjects[full_hash]]
            same_subject_commit = self._find_commit_by_subject(repository, subjects)
            pull_request = keys[repository, hash].pull_request
            lookups[repository, hash] = lookup._replace(
                same_subject_commit=same_subject_commit, pull_request=pull_request
            )
        return lookups

    def _list_other_repositories(self) -> list[CitedRepository]:
        """Return each repository but this one that the settings, the citations or the tag pins name."""
        resolver = self._snapshot.repository_resolver
        record = self._snapshot.record
        names = list(resolver.configured_addresses)
        names += (row.repository.text for row in record.citation_rows)
        names += (pin.repository for pin in record.pins if pin.kind == "tag")
        repositories = [repository for repository, _ in self._claimed_subjects]
        for name in dict.fromkeys(names):
            with suppress(CheckError):
                repositories.append(resolver.resolve(name))
        return [repository for repository in dict.fromkeys(repositories) if not repository.is_this_repository]

    def _read_local_subjects(self, local_objects: Mapping[str, tuple[str, str]]) -> dict[str, str]:
        """Return the subjects of the local objects that are commits, by full hash."""
        commits = [full_hash for full_hash, object_type in local_objects.values() if object_type == "commit"]
        return read_commit_subjects(self._repository.git, commits) if commits else {}

    def _look_up_in_repositories(
        self, repositories: list[CitedRepository], hashes: list[str]
    ) -> dict[CommitLookupKey, CommitLookup]:
        """Look each hash up in each repository, and return the lookups that found exactly one commit."""
        return self._add_subjects({key: self._look_up_on_remotes(key) for key in product(repositories, hashes)})

    def _locate_in_other_repositories(
        self, hash: str, repositories: list[CitedRepository], lookups: Mapping[CommitLookupKey, CommitLookup]
    ) -> CommitLookup:
        """Return a "missing" lookup that names a repository which does have the hash, if there is one."""
        lookup = CommitLookup("missing")
        for repository in repositories:
            if other_lookup := lookups.get((repository, hash)):
                lookup = lookup._replace(subject=other_lookup.subject, other_repository=repository.name)
                break
        if self._snapshot.ancestors.find_by_prefix(hash):
            return lookup._replace(other_repository=self._snapshot.repository_resolver.this_repository.name)
        return lookup

    def _find_commit_by_subject(self, repository: CitedRepository, subjects: list[str]) -> str | None:
        """Return a published commit of the repository that has one of these subjects, or None."""
        if not subjects:
            return None
        if repository not in self._commits_by_subject:
            self._commits_by_subject[repository] = self._index_commits_by_subject(repository)
        commits = self._commits_by_subject[repository]
        return next((commits[subject] for subject in subjects if subject in commits), None)

    def _index_commits_by_subject(self, repository: CitedRepository) -> dict[str, str]:
        commits: dict[str, str] = {}
        for refs in self._remotes.list_refs(repository):
            commits |= {subject: commit for commit, subject in reversed(refs.read_subjects().items())}
        return commits
