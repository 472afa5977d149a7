"""Read old versions of documents and other files, and note which questions a missing blob leaves open."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache, partial

from tallymark.facts.statements.blob_search import BlobSearch
from tallymark.facts.statements.document_history import DocumentHistory, read_version_text
from tallymark.facts.statements.questions import Answer, Evidence, Question
from tallymark.git.renames import find_renames
from tallymark.git.timeline import CommitSet, FileHistory, Timeline, unite
from tallymark.git.tree import Tree
from tallymark.model.errors import CheckError
from tallymark.parse.files import decode_text

_MAX_CACHED_TEXTS = 16


class Past:
    """A timeline that ends at `head`, and the tree that is being checked, which may have uncommitted changes."""

    def __init__(self, timeline: Timeline, head: str, tree: Tree, blob_search: BlobSearch) -> None:
        self.timeline = timeline
        self.blob_search = blob_search
        self.documents = DocumentHistory(timeline, head, tree)
        self.open_questions: set[Question] = set()  # Those whose search needed a blob that the clone lacks.
        # One change to a file may make many statements stale.
        self.read_text = lru_cache(_MAX_CACHED_TEXTS)(partial(read_version_text, timeline))
        self._now = FileHistory(tree)
        self._read_present_text = lru_cache(_MAX_CACHED_TEXTS)(partial(read_version_text, self._now))
        self._renames: dict[tuple[str, str | None], dict[str, str]] = {}

    def iter_document_texts(
        self, questions: Iterable[Question], within: Mapping[Question, CommitSet] | None = None
    ) -> Iterator[tuple[Question, str, CommitSet]]:
        """Yield each question with each old text of its document, and the commits that have that text.

        With `within`, a question gets only the texts that are in one of the commits given for it.
        """
        questions_by_version = defaultdict(list)
        for question in questions:
            for version in self.documents.list_versions(question.document):
                if within is None or within[question] & version.commits:
                    questions_by_version[version].append(question)
        for version, data in self.timeline.read_versions(questions_by_version):
            if isinstance(data, CheckError):
                self.open_questions.update(questions_by_version[version])
                continue
            text = decode_text(data)
            for question in questions_by_version[version]:
                yield question, text, version.commits

    def keep_stated(
        self, sources: Mapping[Question, Mapping[str, CommitSet]], is_stated: Callable[[Question, str], bool]
    ) -> dict[Question, Evidence]:
        """Return the evidence of each question: those commits of its sources at which its document stated it."""
        true_commits = {question: unite(commits.values()) for question, commits in sources.items()}
        stated = dict.fromkeys(sources, 0)
        for question, text, commits in self.iter_document_texts(filter(true_commits.get, sources), true_commits):
            if is_stated(question, text):
                stated[question] |= commits
        return {
            question: Evidence({source: commits & stated[question] for source, commits in commits_by_source.items()})
            for question, commits_by_source in sources.items()
        }

    def read_text_before(self, answer: Answer, path: str) -> str:
        """Return a file's text at the last commit at which the statement was true, or an empty string."""
        return self.read_text(self.timeline.find_version_at(path, answer.true_at))

    def read_text_after(self, answer: Answer, path: str) -> str:
        """Return a file's text just after the statement became false, or an empty string."""
        if answer.false_since:
            return self.read_text(self.timeline.find_version_at(path, answer.false_since.hash))
        return self._read_present_text(next(iter(self._now.list_versions(path)), None))

    def find_renames(self, answer: Answer) -> Mapping[str, str]:
        """Return the files that were renamed by the change that made a statement false."""
        commits = (answer.true_at, answer.false_since.hash if answer.false_since else None)
        if commits not in self._renames:
            self._renames[commits] = find_renames(self.timeline.repository, *commits)
        return self._renames[commits]
