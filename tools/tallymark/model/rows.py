"""The rows of the tables that are checked: claims, invariants, assertions, pins, seals and citations."""

from typing import Literal, NamedTuple

from tallymark.model.document import Span
from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.model.ids import IdKey


class RowCommand(NamedTuple):
    """A command cell. `query` has the arguments of a query, and `checks` names the checks that the cell only calls."""

    text: str
    place: Place
    query_args: tuple[str, ...] = ()
    delegated_checks: tuple[str, ...] = ()

    @property
    def needs_shell(self) -> bool:
        return not self.query_args and not self.delegated_checks


class Prerequisite(NamedTuple):
    kind: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind}:{self.name}"


class WitnessCommand(NamedTuple):
    """A command that must turn its row red, or move its value by `step`."""

    command: str
    place: Place
    step: int | None = None


class Claim(NamedTuple):
    """`value` is the VALUE cell as GitHub shows it, and `written` is the cell as typed."""

    id: str
    key: IdKey
    place: Place
    value: str
    written_value: str
    command: RowCommand
    cross_check: RowCommand | None
    needs: tuple[Prerequisite, ...]
    revision: str
    witness: WitnessCommand | CheckError | None = None

    @property
    def commands(self) -> tuple[RowCommand, ...]:
        return (self.command, self.cross_check) if self.cross_check else (self.command,)


class Invariant(NamedTuple):
    id: str
    expected_exit_code: int
    command: RowCommand
    needs: tuple[Prerequisite, ...]
    witness: WitnessCommand | CheckError | None = None

    @property
    def commands(self) -> tuple[RowCommand, ...]:
        return (self.command,)


class LocatedText(NamedTuple):
    """A cell's text, which is empty where the row states nothing, and its place."""

    text: str
    place: Place


class Assertion(NamedTuple):
    id: str
    date: LocatedText
    source: LocatedText


class Verdict(NamedTuple):
    """What an entry or an ASSERTED row says of how well it is known. `evidence` are spans of its own file."""

    id: str
    key: IdKey
    place: Place
    statuses: tuple[LocatedText, ...]
    bases: tuple[LocatedText, ...]
    expiries: tuple[LocatedText, ...]
    evidence_spans: tuple[Span, ...]


class Seal(NamedTuple):
    """`section` is FILE#anchor from the root, and `sha256` is in lower case."""

    id: str
    key: IdKey
    section: LocatedText
    until: LocatedText
    sha256: LocatedText

    @property
    def text_by_column(self) -> dict[str, str]:
        return {"SECTION": self.section.text, "UNTIL": self.until.text, "SHA256": self.sha256.text}


class PredictionRow(NamedTuple):
    """A row of a table of predictions, or of one that scores them. A column that its table lacks is None."""

    id: str
    place: Place
    prediction: LocatedText | None
    refuted_if: LocatedText | None
    outcome: LocatedText | None
    table_place: Place


class Pin(NamedTuple):
    id: str
    key: IdKey
    source: str
    version: LocatedText
    where: LocatedText
    match: LocatedText
    commit: LocatedText
    sha256: LocatedText
    read_date: LocatedText

    @property
    def value(self) -> str:
        """The version, which a marker follows as it does a claim's value."""
        return self.version.text

    @property
    def kind(self) -> Literal["file", "tag", "page"]:
        if self.where.text.lower().startswith(("http://", "https://")):
            return "page"
        return "tag" if self.where.text.startswith("git:") else "file"

    @property
    def repository(self) -> str:
        return self.where.text.removeprefix("git:").strip()


class CitationRow(NamedTuple):
    """A row of the Citations table. `subjects` is SUBJECT as shown and as typed, and `citers` the ids in CITED IN."""

    hash: str
    place: Place
    repository: LocatedText
    cited_in: LocatedText
    subjects: tuple[str, ...]
    citing_ids: tuple[str, ...] = ()


class SealedSection(NamedTuple):
    """The part of a file that a seal names, as it is now."""

    path: str
    span: Span
    digest: str
