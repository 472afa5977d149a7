"""Work out from a record's relations which of its entries no longer apply."""

import posixpath

from tallymark.model.entries import Entry, Item
from tallymark.model.ids import ADR_SERIES, IdKey
from tallymark.model.record import Record, RelationEnd
from tallymark.model.statuses import find_unaccepted_status
from tallymark.util.regexes import lazy_regex

# A series of decisions or proposals, other than that of ids with no letters: `D`, `DEC`, `RFC`.
_DECISION_SERIES = lazy_regex(r"D|DEC|DECISION|[A-Z]?DR|AD|RF[CD]|[A-Z][EI]P")
# A word in the path of a file that has decisions or proposals: `DECISIONS.md`, `docs/adr/`.
_DECISION_PATH = lazy_regex(r"(?i)(?<![a-z])(?:decision|adr|rf[cd]|proposal)s?(?![a-z])")
# A word in the path of a folder that has problems: `docs/incidents`.
_PROBLEM_FOLDER = lazy_regex(r"(?i)error|bug|issue|incident|finding|correction|mortem|ledger|lesson|risk")


def is_decision(entry: Entry) -> bool:
    """Tell from its series and its path whether an entry is a decision or a proposal, and not an error or a lesson."""
    if entry.key.is_numbered and entry.key.series != ADR_SERIES:
        return _DECISION_SERIES.fullmatch(entry.key.series) is not None
    if entry.form == "file" and not entry.key.is_slug:
        return not _PROBLEM_FOLDER.search(posixpath.basename(posixpath.dirname(entry.place.path)))
    return entry.written_id.startswith(ADR_SERIES) or _DECISION_PATH.search(entry.place.path) is not None


def find_inactive_status(item: Item) -> str | None:
    """Return a status such as `proposed` or `rejected` if that keeps an entry from correcting another, or else None."""
    if not isinstance(item, Entry):
        return None
    return find_unaccepted_status(item.render_field("status"), item.title, is_decision(item))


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
