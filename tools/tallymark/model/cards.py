"""An entry or a row as it is shown to one who looks it up."""

from typing import NamedTuple

from tallymark.model.findings import Place
from tallymark.model.relations import Relation


class Tie(NamedTuple):
    """The other end of a correction. It is not `stated` where only running prose says so."""

    id: str
    relation: Relation
    title: str
    stated: bool


class FirstHeld(NamedTuple):
    """The commit that first held a seal's digest, or else why it is not known. `intact` is about the text today."""

    commit: str | None
    date: str | None
    doubt: str | None
    intact: bool


class Card(NamedTuple):
    """`expired` is the Expires field of a verdict that is past it, or whose day cannot be read.

    `sealed` is for the row of a seal, and for what stands in the section of the seal `sealed_by`.
    """

    id: str
    title: str
    place: Place
    text: str
    fields: dict[str, str]
    retracted: bool
    is_withdrawn: bool
    expired: str | None
    corrected_by: tuple[Tie, ...]
    corrects: tuple[Tie, ...]
    sealed: FirstHeld | None = None
    sealed_by: str | None = None

    @property
    def standing(self) -> str:
        relations = {tie.relation for tie in self.corrected_by if tie.stated}
        states = {
            "retracted": self.retracted or "retracts" in relations,
            "superseded": "supersedes" in relations or self.is_withdrawn,
            "hypothesis": self.expired is not None,
            "amended": bool(relations),
        }
        return next((state for state, holds in states.items() if holds), "current")
