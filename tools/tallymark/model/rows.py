"""The rows of the tables that are checked: claims, invariants, assertions, pins, seals and citations."""

import re
from typing import Literal, NamedTuple

from tallymark.model.document import Span
from tallymark.model.errors import Refusal
from tallymark.model.findings import Place
from tallymark.model.ids import Key


class Command(NamedTuple):
    """A command cell. `query` has the arguments of a query, and `checks` names the checks that the cell only calls."""

    text: str
    place: Place
    query: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()

    @property
    def needs_shell(self) -> bool:
        return not self.query and not self.checks

    @property
    def reads_head(self) -> bool:
        return not self.query and re.search(r"\bgit\b.*\bHEAD\b", self.text) is not None


class Need(NamedTuple):
    kind: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind}:{self.name}"


class Witness(NamedTuple):
    """A command that must turn its row red, or move its value by `step`."""

    command: str
    place: Place
    step: int | None = None


class Claim(NamedTuple):
    """`value` is the VALUE cell as GitHub shows it, and `written` is the cell as typed."""

    id: str
    key: Key
    place: Place
    value: str
    written: str
    command: Command
    cross_check: Command | None
    needs: tuple[Need, ...]
    at: str
    witness: Witness | Refusal | None = None

    @property
    def commands(self) -> tuple[Command, ...]:
        return (self.command, self.cross_check) if self.cross_check else (self.command,)


class Invariant(NamedTuple):
    id: str
    expect: int
    command: Command
    needs: tuple[Need, ...]
    witness: Witness | Refusal | None = None

    @property
    def commands(self) -> tuple[Command, ...]:
        return (self.command,)


class Stated(NamedTuple):
    """A cell's text, which is empty where the row states nothing, and its place."""

    text: str
    place: Place


class Assertion(NamedTuple):
    id: str
    date: Stated
    source: Stated


class Warrant(NamedTuple):
    """What an entry or an ASSERTED row says of how well it is known. `evidence` are spans of its own file."""

    id: str
    key: Key
    place: Place
    statuses: tuple[Stated, ...]
    bases: tuple[Stated, ...]
    expiries: tuple[Stated, ...]
    evidence: tuple[Span, ...]


class Seal(NamedTuple):
    """`section` is FILE#anchor from the root, and `sha256` is in lower case."""

    id: str
    key: Key
    section: Stated
    until: Stated
    sha256: Stated

    @property
    def terms(self) -> dict[str, str]:
        return {"SECTION": self.section.text, "UNTIL": self.until.text, "SHA256": self.sha256.text}


class Forecast(NamedTuple):
    """A row of a table of predictions, or of one that scores them. A column that its table lacks is None."""

    id: str
    place: Place
    prediction: Stated | None
    refuted_if: Stated | None
    outcome: Stated | None
    table: Place


class Pin(NamedTuple):
    id: str
    key: Key
    source: str
    version: Stated
    where: Stated
    match: Stated
    commit: Stated
    sha256: Stated
    read: Stated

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
    repository: Stated
    cited_in: Stated
    subjects: tuple[str, ...]
    citers: tuple[str, ...] = ()


class Sealed(NamedTuple):
    """The part of a file that a seal names, as it is now."""

    path: str
    span: Span
    digest: str
