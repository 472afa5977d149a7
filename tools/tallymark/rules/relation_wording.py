"""Describe the ends of relations in messages and hints."""

from tallymark.model.record import RelationEnd
from tallymark.model.relations import BACKWARD_PHRASES, Relation


def get_verb(relation: Relation, is_forward: bool) -> str:
    """Return the words with which one end states a relation, such as "amends" or "amended by"."""
    return relation if is_forward else BACKWARD_PHRASES[relation]


def describe_end(end: RelationEnd) -> str:
    """Return a clause such as "E2 amends E1" or "E1 is amended by E2"."""
    if end.is_forward:
        return f"{end.item_id} {end.relation} {end.other_id}"
    return f"{end.item_id} is {BACKWARD_PHRASES[end.relation]} {end.other_id}"


def format_relate_command(end: RelationEnd) -> str:
    """Return the command that writes both ends of this end's relation."""
    item_id = end.item_id.replace(" ", "-")
    other_id = end.other_id.replace(" ", "-")
    if end.is_forward:
        return f"tallymark relate {item_id} {end.relation} {other_id} --because TEXT"
    return f"tallymark relate {other_id} {end.relation} {item_id} --because TEXT"
