"""What the checks of all kinds of statement share in one snapshot."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TypeVar

from tallymark.facts.statements.history import Answers, StatementHistory
from tallymark.facts.statements.questions import Answer, HistorySearch, Question
from tallymark.git.timeline import FileHistory
from tallymark.model.document import Document
from tallymark.model.statements import StaleStatement, Statement, StatementResults
from tallymark.parse.statements.reader import StatementReader
from tallymark.session.snapshots import Snapshot
from tallymark.syntax.file_roles import can_hold_symbols, is_own_source

_Statement = TypeVar("_Statement", bound=Statement)


class StatementContext:
    """A snapshot with its statements, its present files and its history."""

    def __init__(self, snapshot: Snapshot, documents: Iterable[Document], history: StatementHistory) -> None:
        self.snapshot = snapshot
        self.tree = snapshot.tree
        self.now = FileHistory(snapshot.tree)
        self.history = history
        self._documents = documents

    @cached_property
    def reader(self) -> StatementReader:
        """Finds the statements, and reads their wording."""
        return self.history.open_reader(self.snapshot.record, self._documents)

    def ask(self, search: HistorySearch, questions: Iterable[Question]) -> Answers:
        """Search the history for statements that are false in this snapshot."""
        return self.history.ask(self.snapshot.commit, self.tree, search, questions)

    def find_words_in_code(self, words: Sequence[str]) -> tuple[Mapping[str, list[str]], bool]:
        """Return the files that have each of the words, and whether all of the project's own source could be read."""
        paths = filter(can_hold_symbols, self.tree.files) if words else ()
        versions = (version for path in paths for version in self.now.list_versions(path))
        matches, unreadable = self.history.blob_search.search(self.now, versions, words)
        files_by_word: dict[str, list[str]] = {}
        for match in matches:
            files_by_word.setdefault(match.term, []).append(match.version.path)
        return files_by_word, not any(is_own_source(version.path) for version in unreadable)

    def decide(
        self,
        search: HistorySearch,
        true_count: int,
        questions: Iterable[tuple[_Statement, Question]],
        describe: Callable[[list[tuple[_Statement, Answer]]], Iterable[StaleStatement]],
    ) -> StatementResults:
        """Search the history for the false statements that are worded as the present, and describe those that held."""
        asked = [
            (statement, question) for statement, question in questions if self.reader.is_worded_as_present(statement)
        ]
        answers = self.ask(search, (question for _, question in asked))
        answered = [(statement, answer) for statement, question in asked if (answer := answers.get(question))]
        return StatementResults(
            true_count=true_count,
            stale=tuple(describe(answered)) if answered else (),
            undecided=tuple(statement.quote for statement, question in asked if question not in answers),
        )


def build_stale_statement(statement: Statement, answer: Answer) -> StaleStatement:
    """Return a stale statement with the fields that every kind fills alike."""
    return StaleStatement(
        quote=statement.quote,
        about=" ".join(statement.quote.text.split()),
        true_at=answer.true_at,
        false_since=answer.false_since,
        source=answer.sources[0],
    )
