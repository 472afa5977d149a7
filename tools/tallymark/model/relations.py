"""The ways in which one entry corrects another."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from tallymark.model.findings import Place

Relation = Literal["amends", "supersedes", "retracts"]
# How the older entry states each relation.
BACKWARD_PHRASES: Mapping[Relation, str] = {
    "amends": "amended by",
    "supersedes": "superseded by",
    "retracts": "retracted by",
}


class LinkConflict(NamedTuple):
    """A link, a file's name or an id with a title that can be read as two entries: `[ADR 2](0003-logs.md)`."""

    place: Place
    target: str  # Where it leads, without percent-encoding, or else the id.
    ids: tuple[str, ...]  # Each entry that may be meant.
    description: str  # How the readings differ, as a sentence.
