"""The `supersede` rule checks that both ends of a correction exist and name each other, and that there is no cycle.

A correction, or relation, is one item amending, superseding or retracting another. An end is the text in which one of
the two names the other.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tallymark.fixes.relations import build_forward_end_edits, build_missing_end_edits, format_item_name
from tallymark.model.facts import FactKind, Facts
from tallymark.model.faults import EditDocuments, Fault
from tallymark.model.findings import Finding, FindingStatus
from tallymark.model.ids import ADR_SERIES, IdKey, parse_id, parse_user_id
from tallymark.model.record import Record, RelationEnd
from tallymark.model.rule_definitions import Check, Rule
from tallymark.rules.fix_hints import suggest_fix
from tallymark.rules.link_conflicts import report_link_conflict
from tallymark.rules.relation_cycles import check_cycles
from tallymark.rules.relation_statuses import check_statuses, may_be_unaccepted
from tallymark.rules.relation_wording import describe_end, format_relate_command, get_verb
from tallymark.rules.row_faults import PLANTED_ID, build_assertion_row, build_row_fault
from tallymark.rules.successor_links import check_successor_links
from tallymark.syntax.supersession import find_inactive_status

# The newer and the older id.
RelationPair = tuple[IdKey, IdKey]


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    """Report relations that name a wrong id, are stated at only one end, or form a cycle."""
    dead_pointers = {finding.id: finding for finding in check_successor_links(record, facts)}
    yield from dead_pointers.values()
    for end in record.relation_ends:
        if not end.other_id and end.item_id in dead_pointers:
            continue
        if end.misspelt_verb:
            yield _report_misspelt_verb(end)
        elif end.conflict and end.kind == "stated":
            yield report_link_conflict("supersede", end.conflict)
        elif end.is_forward and parse_id(end.other_id) in facts.pruned_notes:
            if error := facts.pruned_notes[parse_id(end.other_id)]:
                yield error.to_finding("supersede", end.place, end.item_id)
        elif end.kind in ("stated", "index") and not end.conflict and parse_id(end.other_id) not in facts.retired_keys:
            yield from _check_target(record, end)
    yield from (finding for finding in check_statuses(record) if finding.id not in dead_pointers)
    ends_by_pair = _select_pairs_to_compare(record)
    first_stated_ends = {}
    for pair, ends in ends_by_pair.items():
        if stated_ends := _select_stated(ends):
            first_stated_ends[pair] = stated_ends[0]
    cycle_findings = list(check_cycles(record, first_stated_ends))
    places_in_cycles = {place for finding in cycle_findings for place in (finding.place, *finding.related)}
    ambiguous_keys = _find_ambiguous_keys(record) if ends_by_pair else set()
    for pair, ends in ends_by_pair.items():
        is_ambiguous = not ambiguous_keys.isdisjoint(pair) or any(_may_mean_own_series(record, end) for end in ends)
        is_in_cycle = not places_in_cycles.isdisjoint(end.place for end in ends)
        can_fix = not (is_ambiguous or is_in_cycle or any(may_be_unaccepted(record, end) for end in ends))
        yield from _check_relation(record, ends, can_fix)
    yield from cycle_findings


def _select_pairs_to_compare(record: Record) -> dict[RelationPair, list[RelationEnd]]:
    """Return the ends of each relation whose two items must name each other.

    They need not while the newer one is not accepted. Nor is an end missed that a link or a verb may be meant as, if
    that has a finding of its own.
    """
    pairs_in_doubt = {
        end._replace(other_id=id).newer_and_older
        for end in record.relation_ends
        if (end.conflict and end.kind == "stated") or end.misspelt_verb
        for id in (end.other_id, *(end.conflict.ids if end.conflict else ()))
    }
    return {
        (newer, older): ends
        for (newer, older), ends in group_relation_ends(record).items()
        if (newer, older) not in pairs_in_doubt and not find_inactive_status(record.items_by_key[newer])
    }


def _find_ambiguous_keys(record: Record) -> set[IdKey]:
    """Return the ids that two entries have, also if one of them has it only in its title."""
    keys = {key for key, entries in record.entries_by_key.items() if len(entries) > 1}
    for entry in record.entries:
        written_number = parse_user_id(entry.written_id).number
        if entry.form == "file" and entry.key.is_numbered and written_number != entry.key.number:
            keys.add(entry.key._replace(number=written_number))
    return keys


def _may_mean_own_series(record: Record, end: RelationEnd) -> bool:
    """Tell whether an `ADR 2` with no link may be the second entry of the subfolder in which it is written."""
    item_key, other_key = parse_id(end.item_id), parse_id(end.other_id)
    if end.other_path or other_key.series != ADR_SERIES or item_key.series == ADR_SERIES:
        return False
    namesakes = record.entries_by_key.get(other_key._replace(series=item_key.series), ())
    return any(entry.form == "file" and entry.key != item_key for entry in namesakes)


def _report_misspelt_verb(end: RelationEnd) -> Finding:
    verb = get_verb(end.relation, end.is_forward)
    return Finding(
        rule="supersede",
        status="note",
        message=f"`{end.misspelt_verb}` is no verb of a relation, so nothing checks that {describe_end(end)}",
        place=end.place,
        id=end.item_id,
        hint=f"if that is meant, write `{verb}`",
        about=end.other_id,
    )


def group_relation_ends(record: Record) -> dict[RelationPair, list[RelationEnd]]:
    """Return the ends of each relation between two different items that exist.

    A relation is left out unless a field, an opening line or an index declares it, or a sentence plainly asserts it.
    """
    ends_by_pair: defaultdict[RelationPair, list[RelationEnd]] = defaultdict(list)
    for end in record.relation_ends:
        newer, older = end.newer_and_older
        if newer != older and newer in record.items_by_key and older in record.items_by_key:
            ends_by_pair[newer, older].append(end)
    return {
        pair: ends
        for pair, ends in ends_by_pair.items()
        if any(end.kind in ("stated", "index") or end.is_direct for end in ends)
    }


def _check_target(record: Record, end: RelationEnd) -> Iterator[Finding]:
    """Report an end that names no id, an unknown id or its own id."""
    other_key = parse_id(end.other_id)
    status: FindingStatus = "fail" if end.kind == "stated" else "note"
    is_missing = False
    if not end.other_id:
        status = "note"
        message = f"`{get_verb(end.relation, end.is_forward)}` is followed by no id, so nothing is checked"
        hint = "put the id straight after the verb, or write `none`"
    elif other_key in record.unread_keys:
        return
    elif other_key.series not in record.last_item_by_series and other_key.series not in record.entry_series:
        status = "note"
        message = f"{describe_end(end)}, but this record has no series {other_key.series}"
        hint = "correct the id, unless it belongs to another record"
    elif other_key not in record.items_by_key:
        is_missing = True
        message = f"{describe_end(end)}, which does not exist"
        last_item = record.last_item_by_series.get(other_key.series)
        hint = f"correct the id; the series ends at {last_item.id}" if last_item else "correct the name"
    elif other_key == parse_id(end.item_id) and end.other_path in (None, end.place.path):
        message = f"{describe_end(end)}, which is itself"
        hint = "name the other entry"
    else:
        return
    yield Finding(
        rule="supersede",
        status=status,
        message=message,
        place=end.place,
        id=end.item_id,
        hint=hint,
        about=end.other_id,
        missing_id=end.other_id if is_missing else None,
        link_target=end.link_target if is_missing or not end.other_id else None,
    )


def _check_relation(record: Record, ends: Sequence[RelationEnd], can_fix: bool) -> Iterator[Finding]:
    """Report a relation, given as all of its ends, unless both items state it with verbs that agree."""
    stated_ends = _select_stated(ends)
    if stated_ends:
        # If an item says in one place that all is replaced and in another that a part is, only the part is sure.
        same_side_ends = (end for end in stated_ends if end.is_forward == stated_ends[0].is_forward)
        first_end = min(same_side_ends, key=lambda end: end.reciprocal_relation != "amends")
    elif index_end := next((end for end in ends if end.kind == "index"), None):
        yield Finding(
            rule="supersede",
            status="note",
            message=f"only the index says that {describe_end(index_end)}",
            place=index_end.place,
            id=index_end.item_id,
            hint="say so in both entries",
        )
        return
    else:
        first_end = next(end for end in ends if end.is_direct)
    opposite_ends = [end for end in ends if end.is_forward != first_end.is_forward and end.kind != "index"]
    if not opposite_ends:
        yield _report_missing_end(record, first_end, can_fix)
    elif stated_ends:
        yield from _check_opposite_ends(record, stated_ends, opposite_ends)


def _report_missing_end(record: Record, end: RelationEnd, can_fix: bool) -> Finding:
    """Return the finding for a relation that the other item does not mention.

    It is only a note if the relation is in running prose.
    """
    other_item = record.items_by_key[parse_id(end.other_id)]
    message = f"{describe_end(end)}, but {other_item.id} does not say so"
    if end.kind != "stated":
        return _report_at_other_item(record, end, f"in passing, {message}")
    purpose = _describe_fix_purpose(record, end)
    finding = replace(_report_at_other_item(record, end, message), status="fail", hint=f"edit it {purpose}")
    if not can_fix:
        return finding
    return suggest_fix(record, finding, build_missing_end_edits(record, end), purpose)


def _check_opposite_ends(
    record: Record, stated_ends: Sequence[RelationEnd], opposite_ends: Sequence[RelationEnd]
) -> Iterator[Finding]:
    """Note a stated relation that the other item mentions only in running prose, or states with another verb."""
    first_end = stated_ends[0]
    stated_opposites = _select_stated(opposite_ends)
    if not stated_opposites:
        other_item = record.items_by_key[parse_id(first_end.other_id)]
        message = f"{describe_end(first_end)}, and {other_item.id} says so only in passing"
        yield replace(_report_at_other_item(record, first_end, message), place=opposite_ends[0].place)
        return
    same_side_ends = [end for end in stated_ends if end.is_forward == first_end.is_forward]
    if not any(_has_agreeing_verbs(end, opposite) for end in same_side_ends for opposite in stated_opposites):
        message = f"the two ends disagree: {describe_end(first_end)}, but {describe_end(stated_opposites[0])}"
        finding = _report_at_other_item(record, first_end, message)
        yield replace(finding, place=stated_opposites[0].place, hint="use one verb")


def _report_at_other_item(record: Record, end: RelationEnd, message: str) -> Finding:
    """Return a note at the item that this end names, with a hint to run `relate`."""
    item = record.items_by_key[parse_id(end.item_id)]
    other_key = parse_id(end.other_id)
    linked_entries = (entry for entry in record.entries_by_key.get(other_key, ()) if entry.place.path == end.other_path)
    other_item = next(linked_entries, record.items_by_key[other_key])
    return Finding(
        rule="supersede",
        status="note",
        message=message,
        place=other_item.place,
        id=other_item.id,
        hint=f"run `{format_relate_command(end)}` {_describe_fix_purpose(record, end)}",
        related=(end.place,),
        about=item.id,
    )


def _select_stated(ends: Sequence[RelationEnd]) -> list[RelationEnd]:
    return [end for end in ends if end.kind == "stated"]


def _has_agreeing_verbs(end: RelationEnd, opposite: RelationEnd) -> bool:
    """Tell whether two ends state the same relation.

    If either does not say whether all or part is replaced, `amends` also agrees with the other verbs.
    """
    if end.relation == opposite.relation:
        return True
    return (end.is_vague or opposite.is_vague) and "amends" in (end.relation, opposite.relation)


def _describe_fix_purpose(record: Record, end: RelationEnd) -> str:
    """Return the part of a hint that says what the other item must state, such as "to have E1 say `Amended by E2`"."""
    item = record.items_by_key[parse_id(end.item_id)]
    other_item = record.items_by_key[parse_id(end.other_id)]
    verb = get_verb(end.reciprocal_relation, is_forward=not end.is_forward)
    return f"to have {other_item.id} say `{verb.capitalize()} {format_item_name(item)}`"


def _build_faults(record: Record) -> Iterator[Fault]:
    """Yield an edit that this rule must catch: a one-sided correction between two entries, or else two new rows."""
    related_keys = {key for end in record.relation_ends for key in end.newer_and_older}
    unrelated = [
        entry
        for entry in record.entries
        if entry.key not in related_keys and entry.status in ("", "accepted") and not entry.key.is_dated
        if not find_inactive_status(entry)
    ]
    if len(unrelated) > 1:
        older = unrelated[0]
        newer = unrelated[-1]
        edits = tuple(build_forward_end_edits(record, newer, "amends", older))
        yield Fault(f"{newer.id} amends {older.id}, which is silent", EditDocuments(edits))
    else:
        newer_row = build_assertion_row(f"Supersedes {PLANTED_ID}.", id="PLANTED-2")
        yield build_row_fault("a correction with one end", build_assertion_row("Old."), newer_row)


def _count_checked(record: Record, facts: Facts) -> dict[str, int]:
    stated = [ends for ends in group_relation_ends(record).values() if any(end.kind == "stated" for end in ends)]
    return {"relations": len(stated)}


RULE = Rule(
    checks=[
        Check(
            name="supersede",
            run=check,
            faults=_build_faults,
            needs=(FactKind.RETIRED_IDS, FactKind.LINK_TARGETS),
            is_in_use=lambda record: bool(record.relation_ends),
        ),
    ],
    count_checked=_count_checked,
)
