"""An entry or a row as it is shown to one who looks it up."""

from typing import NamedTuple

from tallymark.model.findings import Place
from tallymark.model.relations import Relation


class RelatedItem(NamedTuple):
    """The other end of a correction. It is not `stated` where only running prose says so."""

    id: str
    relation: Relation
    title: str
    is_stated: bool


class SealOrigin(NamedTuple):
    """The commit that first held a seal's digest, or else why it is not known. `intact` is about the text today."""

    commit: str | None
    date: str | None
    why_unknown: str | None
    is_intact: bool


class Card(NamedTuple):
    """`expired` is the Expires field of a verdict that is past it, or whose day cannot be read.

    `sealed` is for the row of a seal, and for what stands in the section of the seal `sealed_by`.
    """

    id: str
    title: str
    place: Place
    text: str
    fields: dict[str, str]
    is_retracted: bool
    is_withdrawn: bool
    lapsed_expiry: str | None
    corrected_by: tuple[RelatedItem, ...]
    corrects: tuple[RelatedItem, ...]
    seal_origin: SealOrigin | None = None
    sealed_by: str | None = None

    @property
    def state(self) -> str:
        relations = {tie.relation for tie in self.corrected_by if tie.is_stated}
        states = {
            "retracted": self.is_retracted or "retracts" in relations,
            "superseded": "supersedes" in relations or self.is_withdrawn,
            "hypothesis": self.lapsed_expiry is not None,
            "amended": bool(relations),
        }
        return next((state for state, holds in states.items() if holds), "current")
