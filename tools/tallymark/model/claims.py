"""The rows of the tables that are checked: claims, invariants, assertions, pins and citations."""

import re
from typing import Literal, NamedTuple

from tallymark.model.findings import Place
from tallymark.model.ids import Key


class Command(NamedTuple):
    """A command cell. `query` has the arguments of a query, and `checks` names the checks that the cell only calls."""

    text: str
    place: Place
    query: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()

    @property
    def reads_head(self) -> bool:
        return not self.query and re.search(r"\bgit\b.*\bHEAD\b", self.text) is not None


class Need(NamedTuple):
    kind: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind}:{self.name}"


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

    @property
    def commands(self) -> tuple[Command, ...]:
        return (self.command, self.cross_check) if self.cross_check else (self.command,)


class Invariant(NamedTuple):
    id: str
    expect: int
    command: Command
    needs: tuple[Need, ...]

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
