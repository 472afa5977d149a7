"""An entry or a row as it is shown to one who looks it up."""

import re
from typing import NamedTuple

from tallymark.model.findings import Place
from tallymark.model.syntax import Relation


class Tie(NamedTuple):
    """The other end of a correction. It is not `stated` where only running prose says so."""

    id: str
    relation: Relation
    title: str
    stated: bool


class Card(NamedTuple):
    """`expired` is the Expires field of a verdict that is past it, or whose day cannot be read."""

    id: str
    title: str
    place: Place
    text: str
    fields: dict[str, str]
    retracted: bool
    expired: str | None
    corrected_by: tuple[Tie, ...]
    corrects: tuple[Tie, ...]

    @property
    def is_withdrawn(self) -> bool:
        """Whether its status says that it no longer stands."""
        return (
            re.match(r"(?i)super[sc]eded|obsolete|deprecated|withdrawn|replaced", self.fields.get("status", ""))
            is not None
        )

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
