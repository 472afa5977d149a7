"""What a record has lost of its frozen entries."""

from typing import Literal, NamedTuple

from tallymark.model.entries import Entry
from tallymark.model.findings import Place

# - `deleted`: no entry has its id
# - `replaced`: it was deleted, and another entry was later given its id
# - `reworded`: its frozen words have changed
# - `reopened`: it has gone back to the status of a draft, in which its words could change
LossKind = Literal["deleted", "replaced", "reworded", "reopened"]


class EntryLoss(NamedTuple):
    """A frozen entry that the record no longer has as it was."""

    kind: LossKind
    old_entry: Entry
    new_entry: Entry | None = None  # None if it was deleted.
    place: Place | None = None  # Where the new entry differs.
    old_words: str = ""  # For a rewording, an excerpt of each version from that place on.
    new_words: str = ""


class LastingLoss(NamedTuple):
    """A loss that an earlier commit caused, and that is neither undone nor explained."""

    loss: EntryLoss
    commit: str  # The commit that caused it.
    parent: str  # The commit that still has the entry as it was.
    is_parent_published: bool
