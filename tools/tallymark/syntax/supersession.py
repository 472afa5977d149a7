"""Work out from a record's relations which of its entries no longer apply."""

from tallymark.model.entries import Entry, Item
from tallymark.model.ids import IdKey
from tallymark.model.record import Record, RelationEnd
from tallymark.syntax.verdicts import INACTIVE_STATUSES, STRIKETHROUGH
from tallymark.util.regexes import lazy_regex

# A status of an entry that was never accepted, or was taken back: `proposed`, `In review`, `declined`.
_INACTIVE_PATTERN = (
    rf"{'|'.join(INACTIVE_STATUSES)}|proposal|proposing|declined|abandoned|not accepted"
    r"|(?:in|under|awaiting|pending)[ _-](?:review|discussion|approval|acceptance)"
)
# `🟡 Proposed`
_INACTIVE_STATUS = lazy_regex(rf"(?i)\W*(?P<status>{_INACTIVE_PATTERN})\b")
# The `→ Accepted` of `Proposed → Accepted`, or the `, rejected` of `proposed 1 May, rejected 3 May`.
_LATER_STATUS = lazy_regex(
    r"(?i)(?:[→>,;.(\n]|\bthen|\bnow) *"
    r"(?:accepted|approved|adopted|implemented|superseded|deprecated|(?P<status>rejected|withdrawn|declined))\b"
)
# The `[Proposed]` of `Use queues [Proposed]`.
_INACTIVE_TITLE = lazy_regex(rf"(?i)[\[(](?P<status>{_INACTIVE_PATTERN})[\])]")


def find_inactive_status(item: Item) -> str | None:
    """Return a status such as `proposed` or `rejected` if that keeps an entry from correcting another, or else None."""
    if not isinstance(item, Entry):
        return None
    if statuses := item.render_field("status"):
        text = STRIKETHROUGH.sub("", " \n".join(statuses))
        match = _INACTIVE_STATUS.match(text)
        if match:
            match = [match, *_LATER_STATUS.finditer(text)][-1]
    else:
        match = _INACTIVE_TITLE.search(item.title)
    return match["status"].lower() if match and match["status"] else None


def is_in_effect(record: Record, end: RelationEnd) -> bool:
    """Tell whether an end counts. It does not if it may mean two entries, or if the newer one is not accepted."""
    newer_key, _ = end.newer_and_older
    newer = record.items_by_key.get(newer_key)
    return not end.conflict and not (newer and find_inactive_status(newer))


def find_superseded_ids(record: Record) -> set[IdKey]:
    """Return the keys of the retracted and superseded items.

    A successor supersedes nothing if it is retracted, only proposed, or rejected.
    """
    retracted_keys = {entry.key for entry in record.entries if entry.is_retracted}
    successions = []
    for end in record.relation_ends:
        if end.kind != "stated" or end.reciprocal_relation == "amends" or not end.other_id:
            continue
        newer, older = end.newer_and_older
        if newer == older or newer not in record.items_by_key or not is_in_effect(record, end):
            continue
        if end.relation == "retracts":
            retracted_keys.add(older)
        else:
            successions.append((newer, older))
    return retracted_keys | {older for newer, older in successions if newer not in retracted_keys}
