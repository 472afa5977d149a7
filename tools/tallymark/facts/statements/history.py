"""Answer questions about the history, reusing the answers that were found for an earlier commit."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from tallymark.facts.statements.blob_search import BlobSearch
from tallymark.facts.statements.questions import Answer, Evidence, HistorySearch, Question
from tallymark.git.history import read_commit_summaries
from tallymark.git.timeline import Timeline
from tallymark.git.tree import Tree
from tallymark.git.walk import Commit, list_commits
from tallymark.model.document import Document
from tallymark.model.errors import CheckError
from tallymark.model.record import Record
from tallymark.model.statements import CommitSummary
from tallymark.parse.statements.reader import StatementReader
from tallymark.session.session import Session
from tallymark.system.disk_cache import DiskCache

if TYPE_CHECKING:
    from tallymark.facts.statements.past import Past

# With more commits or branches since the stored answers, reading the whole history is about as quick.
_MAX_RECENT_COMMITS = 500
_MAX_RECENT_BRANCHES = 8
_MAX_SOURCES = 5

# None means that the statement was never true.
Answers = dict[Question, Answer | None]


class _StoredAnswers(NamedTuple):
    """Answers to questions whose statements are all false at one commit."""

    commit: str | None
    by_key: dict[str, Answer | None]


class StatementHistory:
    """Searches the history of one repository. A caller that checks many commits gives the last of them as `tip`."""

    def __init__(self, session: Session, tip: str | None = None) -> None:
        self._repository = session.repository.without_fetching()
        self._tip = tip
        is_temporary = session.options.cloned_from is not None or tip is not None
        self.cache = None if is_temporary else DiskCache(session.repository.root)
        self.blob_search = BlobSearch(self.cache and self.cache.load("terms"))
        self._answers = _StoredAnswers(None, {})
        if self.cache and not self._repository.is_shallow and (stored := self.cache.load("statements")):
            self._answers = _decode_answers(*stored)
        self._previous_answers = _StoredAnswers(None, {})
        self._has_new_answers = False
        self._reader: StatementReader | None = None
        self._recent_past: Past | None = None
        self._whole_past: Past | None = None
        self._evidence: dict[Question, Evidence] = {}  # From the whole past.

    def ask(self, head: str | None, tree: Tree, search: HistorySearch, questions: Iterable[Question]) -> Answers:
        """Find when each statement, which is false in the tree, was last true in the history of `head`.

        A question is left out of the result if the clone lacks the commits or the blobs that would decide it.
        """
        questions = list(dict.fromkeys(questions))
        if head is None or not questions:
            return dict.fromkeys(questions)
        if head != self._answers.commit:
            self._previous_answers = self._answers
            self._answers = _StoredAnswers(head, {})
            self._recent_past = None
        answers = self._reuse_answers(self._answers, questions)
        try:
            for find_answers in (self._search_recent_commits, self._search_whole_past):
                if remaining := [question for question in questions if question not in answers]:
                    answers |= find_answers(head, tree, search, remaining)
        except CheckError:  # A partial clone may lack old trees.
            if not self._repository.is_partial:
                raise
        return answers

    def open_reader(self, record: Record, documents: Iterable[Document]) -> StatementReader:
        """Return a reader that reuses what the last one, in this run or an earlier one, found in the same texts."""
        stored = self._reader.to_stored() if self._reader else self.cache and self.cache.load("documents")
        self._reader = StatementReader(record, documents, stored or {})
        return self._reader

    def save(self, tree: Tree) -> None:
        """Store what later runs can reuse."""
        if self.cache and self._reader and self._reader.has_changed:
            self.cache.store("documents", self._reader.to_stored())
        if self.cache and self.blob_search.has_changed:
            self.cache.store("terms", self.blob_search.to_stored(blob.object_id for blob in tree.files.values()))
        if self.cache and self._has_new_answers:
            self.cache.store("statements", self._answers)

    def _reuse_answers(self, stored: _StoredAnswers, questions: Iterable[Question]) -> Answers:
        keys = {question: question.cache_key for question in questions}
        answers = {question: stored.by_key[key] for question, key in keys.items() if key in stored.by_key}
        self._remember(answers)
        return answers

    def _remember(self, answers: Answers) -> None:
        for question, answer in answers.items():
            self._has_new_answers |= question.cache_key not in self._answers.by_key
            self._answers.by_key[question.cache_key] = answer

    def _search_recent_commits(
        self, head: str, tree: Tree, search: HistorySearch, questions: list[Question]
    ) -> Answers:
        """Answer where a statement holds at `head`, and reuse an earlier answer where it has not held since then."""
        if not tree.uncommitted_paths:  # So every statement is false at `head`.
            if not self._previous_answers.by_key:
                return {}
            if self._read_parents(head) == [self._previous_answers.commit]:
                return self._reuse_answers(self._previous_answers, questions)
        if self._tip:
            return {}
        past = self._recent_past = self._recent_past or self._read_recent_past(head, tree)
        evidence = search.find_evidence(past, questions)
        head_set = 0 if search.needs_full_history else past.timeline.get_commit_set(head)
        true_at_head = {question: evidence[question] for question in questions if evidence[question].commits & head_set}
        always_false = (item for item in questions if not evidence[item].commits and item not in past.open_questions)
        return self._reuse_answers(self._previous_answers, always_false) | _build_answers(
            past, head, search, true_at_head
        )

    def _read_parents(self, commit: str) -> list[str]:
        """Return a commit's parents. Git is not asked if the whole past has been read."""
        if self._whole_past and commit in self._whole_past.timeline.commits:
            return list(self._whole_past.timeline.commits[commit].parents)
        return self._repository.read_parents(commit)

    def _read_recent_past(self, head: str, tree: Tree) -> "Past":
        """Return the commits since the earlier answers. If those are of no use, drop them and return `head` alone."""
        commits = self._list_recent_commits(head) if self._previous_answers.by_key else []
        if not commits:
            self._previous_answers = _StoredAnswers(None, {})
        timeline = Timeline(self._repository, commits, boundary=[] if commits else [head])
        return self._open_past(timeline, head, tree)

    def _open_past(self, timeline: Timeline, head: str, tree: Tree) -> "Past":
        from tallymark.facts.statements.past import Past  # A run in which all statements are true does not need it.

        return Past(timeline, head, tree, self.blob_search)

    def _list_recent_commits(self, head: str) -> list[Commit]:
        """List the commits since the earlier answers, if they are few and their first parents lead to that commit."""
        options = ("--ignore-missing", f"--max-count={_MAX_RECENT_COMMITS}")
        commits = list_commits(self._repository, *options, head, f"^{self._previous_answers.commit}")
        parents_by_commit = {commit.hash: commit.parents for commit in commits}
        outside_parents = {parent for commit in commits for parent in commit.parents} - parents_by_commit.keys()
        oldest = head
        while parents_by_commit.get(oldest):
            oldest = parents_by_commit[oldest][0]
        is_complete = oldest == self._previous_answers.commit and len(commits) < _MAX_RECENT_COMMITS
        return commits if is_complete and len(outside_parents) <= _MAX_RECENT_BRANCHES else []

    def _search_whole_past(self, head: str, tree: Tree, search: HistorySearch, questions: list[Question]) -> Answers:
        """Answer each question that the commits and blobs of this clone can decide."""
        if self._whole_past is None:
            timeline = Timeline(self._repository, list_commits(self._repository, self._tip or head))
            self._whole_past = self._open_past(timeline, self._tip or head, tree)
        past = self._whole_past
        if new_questions := [question for question in questions if question not in self._evidence]:
            self._evidence.update(search.find_evidence(past, new_questions))
        answers = _build_answers(past, head, search, {question: self._evidence[question] for question in questions})
        for question, answer in list(answers.items()):
            if self._repository.is_shallow or question in past.open_questions:
                if answer is None:
                    del answers[question]
            elif _is_final(past, question, answer):
                self._remember({question: answer})
        return answers


def _is_final(past: "Past", question: Question, answer: Answer | None) -> bool:
    """Tell whether an answer is independent of uncommitted changes, and so may be stored."""
    if answer and not answer.false_since:
        return False
    return not question.document or past.documents.is_committed(question.document)


def _build_answers(past: "Past", head: str, search: HistorySearch, evidence: Mapping[Question, Evidence]) -> Answers:
    """Find where each question's evidence ends in the history of `head`."""
    timeline = past.timeline
    ends = {question: end for question in evidence if (end := timeline.find_end(evidence[question].commits, head))}
    summaries = read_commit_summaries(timeline.repository.git, {child for _, child in ends.values() if child})
    answers: Answers = dict.fromkeys(evidence)
    for question, (true_at, child) in ends.items():
        commit_set = timeline.get_commit_set(true_at)
        commits_by_source, details = evidence[question]
        sources = [source for source, commits in commits_by_source.items() if commits & commit_set]
        answer = Answer(true_at, summaries.get(child or ""), sources[:_MAX_SOURCES], details)
        if search.explain:
            answer = answer._replace(details={**details, **search.explain(past, question, answer)})
        answers[question] = answer
    return answers


def _decode_answers(commit: str, stored: Mapping[str, Sequence[Any] | None]) -> _StoredAnswers:
    answers: dict[str, Answer | None] = dict.fromkeys(stored)
    for key, fields in stored.items():
        if fields:
            true_at, false_since, sources, details = fields
            answers[key] = Answer(true_at, CommitSummary(*false_since), sources, details)
    return _StoredAnswers(commit, answers)
