"""Where each cited hash stands, as a fresh clone of its repository would see it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property

from tallymark.git.client import Git
from tallymark.git.history import CommitIndex, read_commit_subjects
from tallymark.git.repository import UNSHALLOW_HINT
from tallymark.model.errors import CheckError
from tallymark.model.facts import Citation, CommitLookup
from tallymark.model.repositories import CitedRepository
from tallymark.session.snapshots import Snapshot

CommitLookupKey = tuple[CitedRepository, str]
CommitLookupFunction = Callable[[Snapshot, Iterable[Citation]], Mapping[CommitLookupKey, CommitLookup | CheckError]]


def look_up_commits(
    snapshot: Snapshot, citations: Iterable[Citation]
) -> dict[CommitLookupKey, CommitLookup | CheckError]:
    """Each spelling is looked up by itself, since a long hash can be false where its short form is true."""
    claimed_subjects = {
        (citation.repository, item.hash): [subject for row in citation.rows for subject in row.subjects]
        for citation in citations
        if isinstance(citation.repository, CitedRepository) and citation.mentions
        for item in citation.occurrences
    }
    return _Resolver(snapshot, claimed_subjects).lookups() if claimed_subjects else {}


def resolve_claim_commit(snapshot: Snapshot, revision: str) -> str:
    """The commit that a claim's AT names. A branch would move, so only a hash or a pushed tag will do."""
    repository, remotes, own = snapshot.repository, snapshot.remotes, snapshot.repository_resolver.this_repository
    is_hash = re.fullmatch("[0-9a-fA-F]{7,64}", revision)
    ancestors = snapshot.ancestors.find_by_prefix(revision.lower()) if is_hash else ()
    commit = (
        ancestors[0]
        if len(ancestors) == 1
        else repository.resolve_commit(revision if is_hash else f"refs/tags/{revision}")
    )
    if commit and is_hash:
        return commit  # The hash is a citation too, so that rule sees to it that a reader has the commit.
    if not commit and repository.is_shallow:
        raise CheckError(f"this shallow clone lacks the commit {revision}", UNSHALLOW_HINT, status="pending")

    def on_the_remote() -> bool:
        if is_hash:
            return any(refs.commits.find_by_prefix(revision.lower()) for refs in remotes.list_refs(own))
        return any(revision in refs.tags and commit in (None, refs.tags[revision]) for refs in remotes.list_refs(own))

    if remotes.is_online or not on_the_remote():
        remotes.fetch([own])
    if on_the_remote():
        if commit:
            return commit
        raise CheckError(
            f"this clone lacks {revision}, which the remote has", "fetch all branches and tags", status="pending"
        )
    if commit:
        raise remotes.find_fetch_error(own) or CheckError(
            f"the tag {revision} is not pushed", "push it", status="pending"
        )
    raise remotes.find_fetch_error(own) or CheckError(
        f"AT is `{revision}`, which is no hash or tag of a commit", "write the commit's hash"
    )


class _Resolver:
    def __init__(self, snapshot: Snapshot, questions: dict[CommitLookupKey, list[str]]) -> None:
        self._snapshot, self._repository, self._remotes = snapshot, snapshot.repository, snapshot.remotes
        self._questions = questions
        self._found_in: dict[CommitLookupKey, Git] = {}

    def lookups(self) -> dict[CommitLookupKey, CommitLookup | CheckError]:
        answers = {question: answer for question in self._questions if (answer := self._in_history(question))}
        rest = [question for question in self._questions if question not in answers]
        self._remotes.fetch(home for home, hash in rest if self._remotes.is_online or not self._in_cache((home, hash)))
        for question in rest:
            found, doubt = self._in_cache(question), self._remotes.find_fetch_error(question[0])
            answers[question] = (doubt or found if self._remotes.is_online else found or doubt) or CommitLookup(
                "missing"
            )
        missing = [
            key for key, answer in answers.items() if isinstance(answer, CommitLookup) and answer.state == "missing"
        ]
        answers |= self._with_subjects({key: answer for key, answer in answers.items() if self._questions[key]})
        return answers | dict(self._explained(missing))

    def _reached(self, *revisions: str) -> CommitIndex:
        return CommitIndex(self._repository.git, *revisions)

    @cached_property
    def _unpushed(self) -> CommitIndex:
        return self._reached(self._snapshot.commit or "", "--not", "--remotes")

    @cached_property
    def _on_other_branches(self) -> CommitIndex:
        return self._reached("--remotes", "--not", self._snapshot.commit or "")

    @cached_property
    def _off_the_default_branch(self) -> CommitIndex:
        defaults = self._snapshot.session.default_branches.tips
        return self._reached(self._snapshot.commit or "", "--not", "--tags", *defaults) if defaults else self._reached()

    def _in_history(self, question: CommitLookupKey) -> CommitLookup | CheckError | None:
        home, hash = question
        if not home.is_this_repository:
            return None
        if commits := self._snapshot.ancestors.find_by_prefix(hash):
            self._found_in[question] = self._repository.git
            commits += self._on_other_branches.find_by_prefix(hash)
            if len(commits) > 1:
                return CommitLookup("ambiguous", commits)
            if self._unpushed.find_by_prefix(hash) and not self._snapshot.is_pushed:
                return CommitLookup("unpushed", commits)
            return CommitLookup("topic" if self._off_the_default_branch.find_by_prefix(hash) else "found", commits)
        if self._repository.is_shallow:
            return CheckError(
                "this clone is shallow, and its history does not reach that far", UNSHALLOW_HINT, status="pending"
            )
        return None

    def _in_cache(self, question: CommitLookupKey) -> CommitLookup | None:
        home, hash = question
        for refs in self._remotes.list_refs(home):
            if commits := refs.commits.find_by_prefix(hash):
                self._found_in[question] = refs.git
                if len(commits) > 1:
                    return CommitLookup("ambiguous", commits)
                return CommitLookup("topic" if refs.topic_branch_commits.find_by_prefix(hash) else "found", commits)
        return None

    def _with_subjects(
        self, answers: Mapping[CommitLookupKey, CommitLookup | CheckError | None]
    ) -> dict[CommitLookupKey, CommitLookup]:
        wanted: defaultdict[Git, dict[CommitLookupKey, CommitLookup]] = defaultdict(dict)
        for question, answer in answers.items():
            if isinstance(answer, CommitLookup) and len(answer.commits) == 1:
                wanted[self._found_in[question]][question] = answer
        completed: dict[CommitLookupKey, CommitLookup] = {}
        for git, lookups in wanted.items():
            known = read_commit_subjects(git, (lookup.commits[0] for lookup in lookups.values()))
            completed |= {key: lookup._replace(subject=known[lookup.commits[0]]) for key, lookup in lookups.items()}
        return completed

    def _explained(self, missing: list[CommitLookupKey]) -> Iterator[tuple[CommitLookupKey, CommitLookup]]:
        """What a person would want to know next of each hash that is missing."""
        if not missing:
            return
        directory = self._snapshot.repository_resolver
        others = self._other_homes()
        self._remotes.fetch(others)
        local = self._repository.find_local_objects([hash for home, hash in missing if home.is_this_repository])
        drafts = [name for name, kind in local.values() if kind == "commit"]
        draft_subjects = read_commit_subjects(self._repository.git, drafts) if drafts else {}
        published: dict[CitedRepository, dict[str, str]] = {}
        abroad = self._with_subjects(
            {(one, hash): self._in_cache((one, hash)) for one in others for _, hash in missing}
        )
        for home, hash in missing:
            name, kind = local.get(hash, ("", None)) if home.is_this_repository else ("", None)
            found = ((other.name, abroad[other, hash].subject) for other in others if (other, hash) in abroad)
            elsewhere, subject = next(found, (None, None))
            if self._snapshot.ancestors.find_by_prefix(hash):
                elsewhere = directory.this_repository.name
            wanted = [draft_subjects[name]] if name in draft_subjects else self._questions[home, hash]
            if wanted and home not in published:
                published[home] = self._by_subject(home)
            twin = next((published[home][words] for words in wanted if words in published[home]), None)
            yield (
                (home, hash),
                CommitLookup(
                    "missing",
                    subject=subject,
                    local_object_type=kind,
                    other_repository=elsewhere,
                    same_subject_commit=twin,
                ),
            )

    def _other_homes(self) -> list[CitedRepository]:
        directory, record = self._snapshot.repository_resolver, self._snapshot.record
        names = [*directory.configured_addresses, *(row.repository.text for row in record.citation_rows)]
        homes = [home for home, _ in self._questions]
        for name in dict.fromkeys([*names, *(pin.repository for pin in record.pins if pin.kind == "tag")]):
            with suppress(CheckError):
                homes.append(directory.resolve(name))
        return [home for home in dict.fromkeys(homes) if not home.is_this_repository]

    def _by_subject(self, home: CitedRepository) -> dict[str, str]:
        known = (refs.read_subjects() for refs in self._remotes.list_refs(home))
        return {subject: commit for commits in known for commit, subject in reversed(commits.items())}
