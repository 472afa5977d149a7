"""The parsed rows of the tables that are checked, such as claims, invariants, pins and seals.

A name in capitals is that of a table or a column in docs/format.md.
"""

from typing import Literal, NamedTuple

from tallymark.model.document import GeneratedBlock, Span
from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.model.ids import IdKey

# The VALUE of a claim whose value is a block of a document.
BLOCK_VALUE = "(block)"


class RowCommand(NamedTuple):
    """The command in a row's cell: a query, a call of tallymark's own checks, or a shell command."""

    text: str
    place: Place
    query_args: tuple[str, ...] = ()  # For a query, the arguments after the name of the program.
    delegated_checks: tuple[str, ...] = ()  # For a command that only calls checks, their names.
    folder: str = ""  # Where it starts, from the repository's root.

    @property
    def needs_shell(self) -> bool:
        """Whether it is a shell command, which tallymark cannot answer by itself."""
        return not self.query_args and not self.delegated_checks


class Prerequisite(NamedTuple):
    """An item of a NEEDS cell, such as `tool:jq`. Without it, the row is not run."""

    kind: str  # `file`, `tool` or `env`.
    name: str

    def __str__(self) -> str:
        return f"{self.kind}:{self.name}"


class WitnessCommand(NamedTuple):
    """A WITNESS cell: a command that plants a fault, to show that its row can fail."""

    command: str
    place: Place
    step: int | None = None  # By how much the fault must change the claim's value, if the cell says so.


class Claim(NamedTuple):
    """A row of a DERIVED table: a value, and the command that must print it."""

    id: str
    key: IdKey
    place: Place  # That of the VALUE cell.
    value: str  # The VALUE cell as GitHub renders it.
    written_value: str  # The VALUE cell in Markdown.
    command: RowCommand
    cross_check: RowCommand | None  # A second command that must give the same value.
    prerequisites: tuple[Prerequisite, ...]
    revision: str  # The AT cell: the commit at which the commands run. Empty for the one that is being checked.
    witness: WitnessCommand | CheckError | None = None  # An error if the cell is malformed.
    blocks: tuple[GeneratedBlock, ...] = ()  # If its VALUE is `(block)`, the blocks that name it.

    @property
    def is_block(self) -> bool:
        """Whether its value is in a document, and not in its VALUE cell."""
        return self.value.lower() == BLOCK_VALUE

    @property
    def commands(self) -> tuple[RowCommand, ...]:
        """The command, and the cross-check if there is one."""
        return (self.command, self.cross_check) if self.cross_check else (self.command,)


class Invariant(NamedTuple):
    """A row of an INVARIANTS table: a command, and the exit code that it must give."""

    id: str
    key: IdKey
    expected_exit_code: int
    command: RowCommand
    prerequisites: tuple[Prerequisite, ...]
    witness: WitnessCommand | CheckError | None = None  # An error if the cell is malformed.

    @property
    def commands(self) -> tuple[RowCommand, ...]:
        """The command alone, so that callers can treat claims and invariants alike."""
        return (self.command,)


class LocatedText(NamedTuple):
    """The text of a cell or a field, with its place."""

    text: str  # Empty if the row states nothing there.
    place: Place


class Assertion(NamedTuple):
    """A row of an ASSERTED table: a statement that no command can check, which needs a date and a source."""

    id: str
    key: IdKey
    date: LocatedText
    source: LocatedText


class Verdict(NamedTuple):
    """What an entry or an ASSERTED row says about how well it is known, and until when.

    An entry can give a field more than once, as in its header and in an index, so each is a tuple.
    """

    id: str
    key: IdKey
    place: Place
    statuses: tuple[LocatedText, ...]  # Such as `verified`.
    bases: tuple[LocatedText, ...]  # How it is known, such as `derived` or `testimony`.
    expiries: tuple[LocatedText, ...]
    evidence_spans: tuple[Span, ...]  # Where its evidence is written, in the same file.


class Seal(NamedTuple):
    """A row of a SEALED table: the digest of a section, so that a later edit to the section fails."""

    id: str
    key: IdKey
    section: LocatedText  # FILE#anchor, with the path from the repository's root.
    until: LocatedText  # The anchor of the heading to stop at. Empty to seal just that section.
    sha256: LocatedText  # In lower case.

    @property
    def text_by_column(self) -> dict[str, str]:
        """The values that define the seal, by the name of their column."""
        return {"SECTION": self.section.text, "UNTIL": self.until.text, "SHA256": self.sha256.text}


class PredictionRow(NamedTuple):
    """A row that makes a prediction, or gives the outcome of one. A column that its table lacks is None."""

    id: str
    place: Place
    prediction: LocatedText | None
    refuted_if: LocatedText | None
    outcome: LocatedText | None
    table_place: Place  # The start of its table.


class Pin(NamedTuple):
    """A row of a PINS table: the version of a file, a package or a page that the record relies on."""

    id: str
    key: IdKey
    source: str  # The name of what is pinned, such as a package.
    version: LocatedText
    where: LocatedText  # Where to look for the version: a path, a URL, `git:REPOSITORY` or `REPOSITORY:PATH`.
    match: LocatedText  # A regex whose first group is the version.
    commit: LocatedText  # The commit that a pinned tag must point to.
    sha256: LocatedText  # The digest that the file or page must have.
    read_date: LocatedText  # The READ cell: when the source was last read.

    @property
    def value(self) -> str:
        """The version, which a marker can be tied to just as it is to a claim's value."""
        return self.version.text

    @property
    def kind(self) -> Literal["file", "remote", "tag", "page"]:
        """What the WHERE cell points to. `remote` is a file of another repository."""
        if self.where.text.lower().startswith(("http://", "https://")):
            return "page"
        if self.where.text.startswith("git:"):
            return "tag"
        return "remote" if ":" in self.where.text else "file"

    @property
    def repository(self) -> str:
        """For a pin of a tag or of another repository's file, the name of the repository."""
        if self.kind == "remote":
            return self.where.text.rpartition(":")[0].strip()
        return self.where.text.removeprefix("git:").strip()


class CitationRow(NamedTuple):
    """A row of a Citations table, which lists a commit that the record cites."""

    hash: str  # In lower case.
    place: Place  # That of the HASH cell.
    repository: LocatedText
    cited_in: LocatedText
    subjects: tuple[str, ...]  # The SUBJECT cell, both rendered and in Markdown. Empty if the cell is.
    citing_ids: tuple[str, ...] = ()  # The ids in the CITED IN cell.


class SealedSection(NamedTuple):
    """The part of a file that a seal names, as it is in the version that is being checked."""

    path: str
    span: Span
    digest: str  # The SHA-256 of its text, to compare with the seal's.
