"""Work out from a record's relations which of its entries no longer apply."""

from tallymark.model.ids import IdKey
from tallymark.model.record import Record


def find_superseded_ids(record: Record) -> set[IdKey]:
    """Return the keys of the retracted and superseded items. A successor that is retracted supersedes nothing."""
    retracted_keys = {entry.key for entry in record.entries if entry.is_retracted}
    successions = []
    for end in record.relation_ends:
        if end.kind != "stated" or not end.other_id:
            continue
        newer, older = end.newer_and_older
        if newer == older or newer not in record.items_by_key:
            continue
        if end.relation == "retracts":
            retracted_keys.add(older)
        if end.reciprocal_relation == "supersedes":
            successions.append((newer, older))
    return retracted_keys | {older for newer, older in successions if newer not in retracted_keys}
