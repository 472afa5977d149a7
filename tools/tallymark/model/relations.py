"""The ways in which one entry corrects another."""

from collections.abc import Mapping
from typing import Literal

Relation = Literal["amends", "supersedes", "retracts"]
# How the older entry states each relation.
BACKWARD_PHRASES: Mapping[Relation, str] = {
    "amends": "amended by",
    "supersedes": "superseded by",
    "retracts": "retracted by",
}
