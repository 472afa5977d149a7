"""The part of the `supersede` rule that fails a dead link which is all that tells what replaced an entry.

The `link` rule gives only a note for a dead link in a superseded entry.
"""

from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import unquote

from tallymark.model.document import Span
from tallymark.model.entries import Entry
from tallymark.model.facts import Facts
from tallymark.model.findings import Finding
from tallymark.model.ids import IdKey
from tallymark.model.record import Record
from tallymark.util.regexes import lazy_regex

# The start of a status that leads to a link: `Superseded by [`, `Replaced (see [`, `Deprecated in favour of [`.
_POINTING_STATUS = lazy_regex(r"(?i)\W*(?:super[sc]ee?ded|replaced|obsoleted?|retracted|deprecated,? in favou?r)\b")


def check_successor_links(record: Record, facts: Facts) -> Iterator[Finding]:
    """Report each entry that names no successor, and whose first link after words such as `Superseded by` is dead."""
    dead_places = {
        link.place
        for link, target in facts.link_targets.items()
        if target.is_dead and not (target.exemption or target.note_reason)
    }
    if not dead_places:
        return
    keys_with_successor = set()
    statements_by_key: defaultdict[IdKey, list[Span]] = defaultdict(list)
    for end in record.relation_ends:
        _, older_key = end.newer_and_older
        if end.kind == "stated" and end.relation != "amends" and end.other_id:
            keys_with_successor.add(older_key)
        elif end.is_back_pointer and end.relation != "amends":
            statements_by_key[older_key].append(end.span)
    for entry in record.entries:
        if entry.key in keys_with_successor:
            continue
        document = record.documents[entry.place.path]
        for span in (*statements_by_key[entry.key], *_list_pointing_statuses(entry)):
            link = next(document.find_links_in(span), None)
            if link and (place := document.source.to_place(link.span.start)) in dead_places:
                target = unquote(link.target)
                yield Finding(
                    rule="supersede",
                    status="fail",
                    message=f"only a dead link says what replaced {entry.id}: {target}",
                    place=place,
                    id=entry.id,
                    hint="link to the entry that replaced it, or give its id",
                    about=target,
                    link_target=target,
                )
                break


def _list_pointing_statuses(entry: Entry) -> list[Span]:
    return [
        field.spans[0] for field in entry.fields if field.name == "status" and _POINTING_STATUS.match(field.values[0])
    ]
