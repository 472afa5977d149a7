"""Find the notes that were deleted after another had replaced them, as is usual in a memory folder."""

import posixpath

from tallymark.model.errors import UNSHALLOW_HINT, CheckError
from tallymark.model.ids import IdKey, parse_id
from tallymark.session.snapshots import Snapshot

_MAX_LOOKUPS = 100


def read_pruned_notes(snapshot: Snapshot) -> dict[IdKey, CheckError | None]:
    """Return the missing notes that a relation names as the older one, and whose files the history has.

    The value is an error if this clone cannot tell.
    """
    record = snapshot.record
    missing_keys = {mention.key for mention in record.mentions if mention.key.is_slug}
    if not missing_keys or not snapshot.commit:
        return {}
    ends = (end for end in record.relation_ends if end.is_forward and parse_id(end.other_id) in missing_keys)
    folder_by_name = {end.other_id: posixpath.dirname(end.place.path) for end in ends}
    pruned: dict[IdKey, CheckError | None] = {}
    for name, folder in list(folder_by_name.items())[:_MAX_LOOKUPS]:
        stems = dict.fromkeys([name, name.replace("-", "_"), name.replace("_", "-")])
        paths = (posixpath.join(folder, f"{stem}.md") for stem in stems)
        if any(snapshot.repository.find_last_change(snapshot.commit, path) for path in paths):
            pruned[parse_id(name)] = None
        elif snapshot.repository.is_shallow:
            message = f"a shallow clone cannot tell whether {name} was a note that has been deleted"
            pruned[parse_id(name)] = CheckError(message, UNSHALLOW_HINT, status="pending")
    return pruned
