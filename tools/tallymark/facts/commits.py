"""Where each cited hash stands, as a fresh clone of its repository would see it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property

from tallymark.git.client import Git
from tallymark.git.history import Commits, subjects
from tallymark.model.errors import Refusal
from tallymark.model.facts import Citation, Lookup
from tallymark.model.repositories import Home
from tallymark.session.session import UNSHALLOW, Snapshot

Question = tuple[Home, str]
LookUp = Callable[[Snapshot, Iterable[Citation]], Mapping[Question, Lookup | Refusal]]


def look_up(snapshot: Snapshot, citations: Iterable[Citation]) -> dict[Question, Lookup | Refusal]:
    """Each spelling is looked up by itself, since a long hash can be false where its short form is true."""
    claimed_subjects = {
        (citation.home, item.hash): [subject for row in citation.rows for subject in row.subjects]
        for citation in citations
        if isinstance(citation.home, Home) and citation.mentions
        for item in citation.spellings
    }
    return _Resolver(snapshot, claimed_subjects).lookups() if claimed_subjects else {}


def commit_at(snapshot: Snapshot, revision: str) -> str:
    """The commit that a claim's AT names. A branch would move, so only a hash or a pushed tag will do."""
    repository, remotes, own = snapshot.repository, snapshot.remotes, snapshot.directory.own
    is_hash = re.fullmatch("[0-9a-fA-F]{7,64}", revision)
    ancestors = snapshot.ancestors.starting(revision.lower()) if is_hash else ()
    commit = (
        ancestors[0] if len(ancestors) == 1 else repository.commit(revision if is_hash else f"refs/tags/{revision}")
    )
    if commit and is_hash:
        return commit  # The hash is a citation too, so that rule sees to it that a reader has the commit.
    if not commit and repository.shallow:
        raise Refusal(f"this shallow clone lacks the commit {revision}", UNSHALLOW, status="pending")

    def on_the_remote() -> bool:
        if is_hash:
            return any(refs.commits.starting(revision.lower()) for refs in remotes.refs(own))
        return any(revision in refs.tags and commit in (None, refs.tags[revision]) for refs in remotes.refs(own))

    if remotes.online or not on_the_remote():
        remotes.fetch([own])
    if on_the_remote():
        if commit:
            return commit
        raise Refusal(
            f"this clone lacks {revision}, which the remote has", "fetch all branches and tags", status="pending"
        )
    if commit:
        raise remotes.doubt(own) or Refusal(f"the tag {revision} is not pushed", "push it", status="pending")
    raise remotes.doubt(own) or Refusal(
        f"AT is `{revision}`, which is no hash or tag of a commit", "write the commit's hash"
    )


class _Resolver:
    def __init__(self, snapshot: Snapshot, questions: dict[Question, list[str]]) -> None:
        self._snapshot, self._repository, self._remotes = snapshot, snapshot.repository, snapshot.remotes
        self._questions = questions
        self._found_in: dict[Question, Git] = {}

    def lookups(self) -> dict[Question, Lookup | Refusal]:
        answers = {question: answer for question in self._questions if (answer := self._in_history(question))}
        rest = [question for question in self._questions if question not in answers]
        self._remotes.fetch(home for home, hash in rest if self._remotes.online or not self._in_cache((home, hash)))
        for question in rest:
            found, doubt = self._in_cache(question), self._remotes.doubt(question[0])
            answers[question] = (doubt or found if self._remotes.online else found or doubt) or Lookup("missing")
        missing = [key for key, answer in answers.items() if isinstance(answer, Lookup) and answer.state == "missing"]
        answers |= self._with_subjects({key: answer for key, answer in answers.items() if self._questions[key]})
        return answers | dict(self._explained(missing))

    def _reached(self, *revisions: str) -> Commits:
        return Commits(self._repository.git, *revisions)

    @cached_property
    def _unpushed(self) -> Commits:
        return self._reached(self._snapshot.commit or "", "--not", "--remotes")

    @cached_property
    def _on_other_branches(self) -> Commits:
        return self._reached("--remotes", "--not", self._snapshot.commit or "")

    @cached_property
    def _off_the_default_branch(self) -> Commits:
        defaults = self._snapshot.session.default_tips
        return self._reached(self._snapshot.commit or "", "--not", "--tags", *defaults) if defaults else self._reached()

    def _in_history(self, question: Question) -> Lookup | Refusal | None:
        home, hash = question
        if not home.own:
            return None
        if commits := self._snapshot.ancestors.starting(hash):
            self._found_in[question] = self._repository.git
            commits += self._on_other_branches.starting(hash)
            if len(commits) > 1:
                return Lookup("ambiguous", commits)
            if self._unpushed.starting(hash) and not self._snapshot.is_pushed:
                return Lookup("unpushed", commits)
            return Lookup("topic" if self._off_the_default_branch.starting(hash) else "found", commits)
        if self._repository.shallow:
            return Refusal(
                "this clone is shallow, and its history does not reach that far", UNSHALLOW, status="pending"
            )
        return None

    def _in_cache(self, question: Question) -> Lookup | None:
        home, hash = question
        for refs in self._remotes.refs(home):
            if commits := refs.commits.starting(hash):
                self._found_in[question] = refs.git
                if len(commits) > 1:
                    return Lookup("ambiguous", commits)
                return Lookup("topic" if refs.on_topic_branches.starting(hash) else "found", commits)
        return None

    def _with_subjects(self, answers: Mapping[Question, Lookup | Refusal | None]) -> dict[Question, Lookup]:
        wanted: defaultdict[Git, dict[Question, Lookup]] = defaultdict(dict)
        for question, answer in answers.items():
            if isinstance(answer, Lookup) and len(answer.commits) == 1:
                wanted[self._found_in[question]][question] = answer
        completed: dict[Question, Lookup] = {}
        for git, lookups in wanted.items():
            known = subjects(git, (lookup.commits[0] for lookup in lookups.values()))
            completed |= {key: lookup._replace(subject=known[lookup.commits[0]]) for key, lookup in lookups.items()}
        return completed

    def _explained(self, missing: list[Question]) -> Iterator[tuple[Question, Lookup]]:
        """What a person would want to know next of each hash that is missing."""
        if not missing:
            return
        directory = self._snapshot.directory
        others = self._other_homes()
        self._remotes.fetch(others)
        local = self._repository.local_objects([hash for home, hash in missing if home.own])
        drafts = [name for name, kind in local.values() if kind == "commit"]
        draft_subjects = subjects(self._repository.git, drafts) if drafts else {}
        published: dict[Home, dict[str, str]] = {}
        abroad = self._with_subjects(
            {(one, hash): self._in_cache((one, hash)) for one in others for _, hash in missing}
        )
        for home, hash in missing:
            name, kind = local.get(hash, ("", None)) if home.own else ("", None)
            found = ((other.name, abroad[other, hash].subject) for other in others if (other, hash) in abroad)
            elsewhere, subject = next(found, (None, None))
            if self._snapshot.ancestors.starting(hash):
                elsewhere = directory.own.name
            wanted = [draft_subjects[name]] if name in draft_subjects else self._questions[home, hash]
            if wanted and home not in published:
                published[home] = self._by_subject(home)
            twin = next((published[home][words] for words in wanted if words in published[home]), None)
            yield (home, hash), Lookup("missing", subject=subject, local=kind, elsewhere=elsewhere, twin=twin)

    def _other_homes(self) -> list[Home]:
        directory, record = self._snapshot.directory, self._snapshot.record
        names = [*directory.configured, *(row.repository.text for row in record.citation_rows)]
        homes = [home for home, _ in self._questions]
        for name in dict.fromkeys([*names, *(pin.repository for pin in record.pins if pin.kind == "tag")]):
            with suppress(Refusal):
                homes.append(directory.find(name))
        return [home for home in dict.fromkeys(homes) if not home.own]

    def _by_subject(self, home: Home) -> dict[str, str]:
        known = (refs.subjects() for refs in self._remotes.refs(home))
        return {subject: commit for commits in known for commit, subject in reversed(commits.items())}
