"""The summary of an entry or a row that the lookup commands and the HTML page show."""

from typing import NamedTuple

from tallymark.model.findings import Place
from tallymark.model.relations import Relation


class RelatedItem(NamedTuple):
    """The entry or row at the other end of a relation."""

    id: str
    relation: Relation
    title: str
    is_stated: bool  # False if the relation is only mentioned, as in running prose.


class SealOrigin(NamedTuple):
    """The first commit that had both a seal's digest and the sealed text."""

    commit: str | None  # None if it is not known.
    date: str | None  # That commit's day in UTC, as YYYY-MM-DD.
    why_unknown: str | None  # The reason, if there is no commit.
    is_intact: bool  # Whether the text still has that digest.


class Card(NamedTuple):
    """An entry or a row with its relations and its seal, ready to be shown. Secrets in its text are masked."""

    id: str
    title: str
    place: Place
    text: str  # Its whole Markdown source.
    fields: dict[str, str]  # The rendered value of each field or cell, by normalized name.
    is_retracted: bool  # Whether its own title or status says that it is retracted.
    is_withdrawn: bool  # Whether its own status is one such as `deprecated` or `superseded`.
    lapsed_expiry: str | None  # The text of its Expires field, if that day has passed or has digits but cannot be read.
    corrected_by: tuple[RelatedItem, ...]  # The items that amend, supersede or retract this one.
    corrects: tuple[RelatedItem, ...]  # The items that this one amends, supersedes or retracts.
    seal_origin: SealOrigin | None = None  # Set if this is a seal's row, or is inside a sealed section.
    sealed_by: str | None = None  # The id of the seal whose section contains it.

    @property
    def state(self) -> str:
        """One word for whether it still applies: retracted, superseded, hypothesis, amended or current."""
        relations = {item.relation for item in self.corrected_by if item.is_stated}
        if self.is_retracted or "retracts" in relations:
            return "retracted"
        if self.is_withdrawn or "supersedes" in relations:
            return "superseded"
        if self.lapsed_expiry is not None:
            return "hypothesis"
        return "amended" if relations else "current"
