"""`supersede`: both ends of a correction exist and name each other, and no correction comes round to itself."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise

from tallymark.fixes.relations import build_forward_end_edits, build_missing_end_edits, format_item_name
from tallymark.model.entries import Entry
from tallymark.model.facts import Facts
from tallymark.model.faults import EditDocuments, Fault
from tallymark.model.findings import Finding, FindingStatus
from tallymark.model.ids import IdKey, parse_id
from tallymark.model.record import Record, RelationEnd
from tallymark.model.relations import BACKWARD_PHRASES
from tallymark.model.rule_definitions import Check, Rule
from tallymark.rules.fix_hints import suggest_fix
from tallymark.rules.row_faults import PLANTED_ID, build_assertion_row, build_row_fault
from tallymark.syntax.verdicts import INACTIVE_STATUSES

# The newer and the older id.
RelationPair = tuple[IdKey, IdKey]


def _verb(end: RelationEnd, forward: bool) -> str:
    return end.relation if forward else BACKWARD_PHRASES[end.relation]


def _says(end: RelationEnd) -> str:
    return f"{end.item_id} {'' if end.is_forward else 'is '}{_verb(end, end.is_forward)} {end.other_id}"


def group_relation_ends(record: Record) -> dict[RelationPair, list[RelationEnd]]:
    """The ends of each relation between two ids that exist."""
    found: defaultdict[RelationPair, list[RelationEnd]] = defaultdict(list)
    for end in record.relation_ends:
        holder, other = parse_id(end.item_id), parse_id(end.other_id)
        if holder != other and holder in record.items_by_key and other in record.items_by_key:
            found[end.newer_and_older].append(end)
    return {
        pair: ends
        for pair, ends in found.items()
        if any(end.kind in ("stated", "index") or end.is_direct for end in ends)
    }


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    for end in record.relation_ends:
        if end.kind in ("stated", "index"):
            yield from _loose_end(record, end)
    relations = group_relation_ends(record)
    stated = {pair: [end for end in ends if end.kind == "stated"] for pair, ends in relations.items()}
    cycles = list(_cycles(record, {pair: ends[0] for pair, ends in stated.items() if ends}))
    in_a_cycle = {place for cycle in cycles for place in (cycle.place, *cycle.related)}
    for ends in relations.values():
        is_clear = all(len(record.entries_by_key.get(key, ())) <= 1 for key in ends[0].newer_and_older)
        yield from _both_ends(record, ends, is_clear and in_a_cycle.isdisjoint(end.place for end in ends))
    yield from cycles


def _loose_end(record: Record, end: RelationEnd) -> Iterator[Finding]:
    other = parse_id(end.other_id)
    status: FindingStatus = "fail" if end.kind == "stated" else "note"
    if not end.other_id:
        message, status = f"`{_verb(end, end.is_forward)}` is followed by no id, so nothing is checked", "note"
        hint = "put the id straight after the verb, or write `none`"
    elif other in record.unread_keys:
        return
    elif other.series not in record.last_item_by_series and other.series not in record.entry_series:
        message, status = f"{_says(end)}, but this record has no series {other.series}", "note"
        hint = "correct the id, unless it belongs to another record"
    elif other not in record.items_by_key:
        message = f"{_says(end)}, which does not exist"
        last = record.last_item_by_series.get(other.series)
        hint = f"correct the id; the series ends at {last.id}" if last else "correct the name"
    elif other == parse_id(end.item_id):
        message, hint = f"{_says(end)}, which is itself", "name the other entry"
    elif end.link_text_id:
        message, status = f"this link reads {end.link_text_id}, and leads to {end.other_id}", "note"
        hint = "make them agree; it is the target that counts"
    else:
        return
    yield Finding(
        rule="supersede", status=status, message=message, place=end.place, id=end.item_id, hint=hint, about=end.other_id
    )


def _both_ends(record: Record, ends: list[RelationEnd], is_sound: bool) -> Iterator[Finding]:
    stated = [end for end in ends if end.kind == "stated"]
    index = [end for end in ends if end.kind == "index"]
    if not stated and index:
        message = f"only the index says that {_says(index[0])}"
        yield Finding(
            rule="supersede",
            status="note",
            message=message,
            place=index[0].place,
            id=index[0].item_id,
            hint="say so in both entries",
        )
        return
    first = stated[0] if stated else next(end for end in ends if end.is_direct)
    holder, silent = record.items_by_key[parse_id(first.item_id)], record.items_by_key[parse_id(first.other_id)]
    answers = [end for end in ends if end.is_forward != first.is_forward and end.kind != "index"]
    stated_answers = [end for end in answers if end.kind == "stated"]
    verb = _verb(first._replace(relation=first.reciprocal_relation), not first.is_forward).capitalize()
    purpose = f"to have {silent.id} say `{verb} {format_item_name(holder)}`"
    finding = Finding(
        rule="supersede",
        status="note",
        message="",
        place=silent.place,
        id=silent.id,
        related=(first.place,),
        about=holder.id,
    )
    finding = replace(finding, hint=f"run `tallymark relate {_relating(first)} --because TEXT` {purpose}")
    if not answers:
        finding = replace(finding, message=f"{_says(first)}, but {silent.id} does not say so")
        if not stated:
            yield replace(finding, message=f"in passing, {finding.message}")
        elif first.is_forward and isinstance(holder, Entry) and holder.status in INACTIVE_STATUSES:
            yield replace(finding, message=f"{finding.message}; that may be right while {holder.id} is {holder.status}")
        else:
            finding = replace(finding, status="fail", hint=f"edit it {purpose}")
            yield suggest_fix(record, finding, build_missing_end_edits(record, first) if is_sound else (), purpose)
    elif stated and not stated_answers:
        message = f"{_says(first)}, and {silent.id} says so only in passing"
        yield replace(finding, message=message, place=answers[0].place)
    elif stated and not any(
        _agree(one, answer) for one in stated if one.is_forward == first.is_forward for answer in stated_answers
    ):
        message = f"the two ends disagree: {_says(first)}, but {_says(stated_answers[0])}"
        yield replace(finding, message=message, place=stated_answers[0].place, hint="use one verb")


def _relating(end: RelationEnd) -> str:
    newer, older = (end.item_id, end.other_id) if end.is_forward else (end.other_id, end.item_id)
    return f"{newer.replace(' ', '-')} {end.relation} {older.replace(' ', '-')}"


def _agree(one: RelationEnd, other: RelationEnd) -> bool:
    relations = {one.relation, other.relation}
    return len(relations) == 1 or ((one.is_vague or other.is_vague) and "retracts" not in relations)


def _rounds(corrected: Mapping[IdKey, list[IdKey]]) -> Iterator[list[IdKey]]:
    """Cycles that share no id, from one depth-first walk."""
    done: set[IdKey] = set()
    for root in corrected:
        path, ahead = {root: 0}, [iter(corrected[root])]
        while ahead and root not in done:
            key = next(ahead[-1], None)
            if key is None:
                done.add(path.popitem()[0])
                ahead.pop()
            elif key in path:
                cycle = [path.popitem()[0] for _ in range(len(path) - path[key])]
                del ahead[len(path) :]
                done.update(cycle)
                yield [*reversed(cycle), key]
            elif key not in done:
                path[key] = len(path)
                ahead.append(iter(corrected.get(key, ())))


def _cycles(record: Record, relations: dict[RelationPair, RelationEnd]) -> Iterator[Finding]:
    corrected: dict[IdKey, list[IdKey]] = {}
    for newer, older in relations:
        corrected.setdefault(newer, []).append(older)
    for cycle in _rounds(corrected):
        ids = [record.items_by_key[key].id for key in cycle]
        places = [relations[pair].place for pair in pairwise(cycle)]
        message = f"these correct one another in a cycle: {' -> '.join(ids if len(ids) < 12 else [*ids[:10], '...'])}"
        hint = "only the later entry corrects the earlier one; take out the link that points the other way"
        yield Finding(
            rule="supersede",
            status="fail",
            message=message,
            place=places[0],
            id=ids[0],
            hint=hint,
            related=tuple(places[1:]),
            about="cycle",
        )


def _build_faults(record: Record) -> Iterator[Fault]:
    """Yield a correction that only its newer end states: between two unrelated entries, or else two new rows."""
    related_keys = {key for end in record.relation_ends for key in end.newer_and_older}
    unrelated = [
        entry
        for entry in record.entries
        if entry.key not in related_keys and entry.status in ("", "accepted") and entry.key.is_numbered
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
        Check(name="supersede", run=check, faults=_build_faults, is_in_use=lambda record: bool(record.relation_ends)),
    ],
    count_checked=_count_checked,
)
