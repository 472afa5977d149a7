"""Statements: what a document says about the repository without any markup, such as a path or a version."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from tallymark.model.document import Document, Span
from tallymark.model.errors import CheckError

StatementKind = Literal["path", "symbol", "command", "version", "count"]


class Quote(NamedTuple):
    """The words of a document that make a statement."""

    document: Document
    span: Span

    @property
    def text(self) -> str:
        """The words as they are written."""
        return self.document.source.text[self.span.start : self.span.end]


class PathStatement(NamedTuple):
    """A document names a file, a folder or a glob."""

    quote: Quote
    path: str  # As it is written, but in a drawing of a tree with the folders that it is drawn under.
    is_in_tree_drawing: bool = False
    needs_known_folder: bool = False  # It may be words such as `and/or`, unless it starts with the name of a folder.


class SymbolStatement(NamedTuple):
    """A code span names an identifier or a flag."""

    quote: Quote
    name: str  # The last name, such as `read` for `Parser.read()`. A flag keeps its dashes.


class CommandStatement(NamedTuple):
    """A document runs a script or a target that a manifest should define."""

    quote: Quote  # The whole call, such as `npm run lint`.
    runner: str  # The kind of manifest: `npm`, `make`, `just`, `task` or `python`.
    name: str


class VersionStatement(NamedTuple):
    """A document gives a version number."""

    quote: Quote  # The number alone, without its `v` or `+`.
    label: str  # The words before it, which may name what has that version.
    names: tuple[tuple[str, str], ...]  # Each name that the label may end in: its last word, and the normalized name.
    is_minimum: bool  # It is written as `3.9+`, `>= 3.9` or `3.9 or later`.
    has_prefix: bool  # It is written with a `v`.
    is_in_code_block: bool


class CountStatement(NamedTuple):
    """A document has a number before a plural noun."""

    quote: Quote  # The number alone.
    value: int
    words: tuple[str, ...]  # The words after the number, in lower case. The last one is the noun.
    named_paths: tuple[str, ...]  # The paths that its sentence names.
    line_words: tuple[str, ...]  # The words of its line, sorted, by which it is known in older texts.
    list_size: int | None  # The size of the list that it introduces.


Statement = PathStatement | SymbolStatement | CommandStatement | VersionStatement | CountStatement
STATEMENT_KINDS: Mapping[type[Statement], StatementKind] = {
    PathStatement: "path",
    SymbolStatement: "symbol",
    CommandStatement: "command",
    VersionStatement: "version",
    CountStatement: "count",
}


class CommitSummary(NamedTuple):
    """A commit, as a finding shows it."""

    hash: str
    date: str
    subject: str


class StaleStatement(NamedTuple):
    """A statement that was true, is false now, and is worded as the present."""

    quote: Quote
    about: str  # The statement in a few words, such as `React 18` or `three tools`.
    true_at: str  # The last commit at which it was true.
    false_since: CommitSummary | None  # The commit after that, or None if uncommitted work made it false.
    source: str  # What made it true: a file, or the description of a set.
    actual: str | None = None  # The new path, the present version or size, or the likely successor of a name.
    replacement: str | None = None  # What can safely be written in place of the quote.
    doubt: str | None = None  # Why the evidence is too weak for a failure.


class StatementResults(NamedTuple):
    """What became of the statements of one kind. Those that were never true are left out."""

    true_count: int = 0
    stale: tuple[StaleStatement, ...] = ()
    undecided: tuple[Quote, ...] = ()  # They are false now, and this clone lacks the history that would decide them.
    broken_manifests: tuple[str, ...] = ()  # The paths of those that do not parse, and so were not compared with.


class StatementFacts(NamedTuple):
    """The results for each kind of statement that was checked."""

    results: Mapping[StatementKind, StatementResults] = {}
    documents: Mapping[str, Document] = {}  # The documents that were searched, which need not be named as Markdown.
    read_errors: Mapping[str, CheckError] = {}  # Why a document was not searched, by its path.

    @property
    def is_empty(self) -> bool:
        """Whether no statement is true, stale or undecided."""
        return not any(results.true_count or results.stale or results.undecided for results in self.results.values())
