"""An entry or a row as it is shown to one who looks it up."""

from datetime import date
from typing import NamedTuple

from tallymark.model.findings import Place
from tallymark.model.record import Relation


class Tie(NamedTuple):
    """The other end of a correction. It is not `stated` where only running prose says so."""

    id: str
    relation: Relation
    title: str
    stated: bool


class Card(NamedTuple):
    """`expired` is the last day of a verdict that is past it, and so is a hypothesis again."""

    id: str
    title: str
    place: Place
    text: str
    fields: dict[str, str]
    retracted: bool
    expired: date | None
    corrected_by: tuple[Tie, ...]
    corrects: tuple[Tie, ...]

    @property
    def standing(self) -> str:
        relations = {tie.relation for tie in self.corrected_by if tie.stated}
        states = {
            "retracted": self.retracted or "retracts" in relations,
            "superseded": "supersedes" in relations,
            "hypothesis": self.expired is not None,
            "amended": bool(relations),
        }
        return next((state for state, holds in states.items() if holds), "current")
