"""What a renumbering has left behind."""

from typing import NamedTuple

from tallymark.model.findings import Place


class OutdatedMention(NamedTuple):
    """A line that still has the id which its branch's entry had before a rebase or a merge."""

    place: Place
    old_id: str
    new_id: str
    is_rewritable: bool  # Whether `reconcile` would give it the new id.
    is_certain: bool  # False if the text may be something other than that id.
    is_pushed: bool = False  # Whether a remote had the checked commit before this run.
