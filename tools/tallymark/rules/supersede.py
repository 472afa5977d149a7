"""`supersede`: both ends of a correction exist and name each other, and no correction comes round to itself."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise

from tallymark.fixes.relations import answer_to, name_of
from tallymark.model.entries import Entry
from tallymark.model.facts import Facts
from tallymark.model.findings import Finding, Status
from tallymark.model.ids import Key, key_of
from tallymark.model.record import Record, RelationEnd
from tallymark.model.relations import BACKWARD
from tallymark.rules.fix_hints import offering
from tallymark.syntax.verdicts import NOT_IN_FORCE

# The newer and the older id.
Pair = tuple[Key, Key]


def _verb(end: RelationEnd, forward: bool) -> str:
    return end.relation if forward else BACKWARD[end.relation]


def _says(end: RelationEnd) -> str:
    return f"{end.holder} {'' if end.forward else 'is '}{_verb(end, end.forward)} {end.other}"


def pairs(record: Record) -> dict[Pair, list[RelationEnd]]:
    """The ends of each relation between two ids that exist."""
    found: defaultdict[Pair, list[RelationEnd]] = defaultdict(list)
    for end in record.relation_ends:
        holder, other = key_of(end.holder), key_of(end.other)
        if holder != other and holder in record.defined and other in record.defined:
            found[end.pair].append(end)
    return {
        pair: ends
        for pair, ends in found.items()
        if any(end.standing in ("stated", "index") or end.direct for end in ends)
    }


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    for end in record.relation_ends:
        if end.standing in ("stated", "index"):
            yield from _loose_end(record, end)
    relations = pairs(record)
    stated = {pair: [end for end in ends if end.standing == "stated"] for pair, ends in relations.items()}
    cycles = list(_cycles(record, {pair: ends[0] for pair, ends in stated.items() if ends}))
    in_a_cycle = {place for cycle in cycles for place in (cycle.place, *cycle.related)}
    for ends in relations.values():
        is_clear = all(len(record.by_key.get(key, ())) <= 1 for key in ends[0].pair)
        yield from _both_ends(record, ends, is_clear and in_a_cycle.isdisjoint(end.place for end in ends))
    yield from cycles


def _loose_end(record: Record, end: RelationEnd) -> Iterator[Finding]:
    other = key_of(end.other)
    status: Status = "fail" if end.standing == "stated" else "note"
    if not end.other:
        message, status = f"`{_verb(end, end.forward)}` is followed by no id, so nothing is checked", "note"
        hint = "put the id straight after the verb, or write `none`"
    elif other in record.unread:
        return
    elif other.series not in record.highest and other.series not in record.entry_series:
        message, status = f"{_says(end)}, but this record has no series {other.series}", "note"
        hint = "correct the id, unless it belongs to another record"
    elif other not in record.defined:
        message = f"{_says(end)}, which does not exist"
        last = record.highest.get(other.series)
        hint = f"correct the id; the series ends at {last.id}" if last else "correct the name"
    elif other == key_of(end.holder):
        message, hint = f"{_says(end)}, which is itself", "name the other entry"
    elif end.reads:
        message, status = f"this link reads {end.reads}, and leads to {end.other}", "note"
        hint = "make them agree; it is the target that counts"
    else:
        return
    yield Finding("supersede", status, message, end.place, end.holder, hint, about=end.other)


def _both_ends(record: Record, ends: list[RelationEnd], is_sound: bool) -> Iterator[Finding]:
    stated = [end for end in ends if end.standing == "stated"]
    index = [end for end in ends if end.standing == "index"]
    if not stated and index:
        message = f"only the index says that {_says(index[0])}"
        yield Finding("supersede", "note", message, index[0].place, index[0].holder, "say so in both entries")
        return
    first = stated[0] if stated else next(end for end in ends if end.direct)
    holder, silent = record.defined[key_of(first.holder)], record.defined[key_of(first.other)]
    answers = [end for end in ends if end.forward != first.forward and end.standing != "index"]
    stated_answers = [end for end in answers if end.standing == "stated"]
    verb = _verb(first._replace(relation=first.answered_as), not first.forward).capitalize()
    purpose = f"to have {silent.id} say `{verb} {name_of(holder)}`"
    finding = Finding("supersede", "note", "", silent.place, silent.id, related=(first.place,), about=holder.id)
    finding = replace(finding, hint=f"run `tallymark relate {_relating(first)} --because TEXT` {purpose}")
    if not answers:
        finding = replace(finding, message=f"{_says(first)}, but {silent.id} does not say so")
        if not stated:
            yield replace(finding, message=f"in passing, {finding.message}")
        elif first.forward and isinstance(holder, Entry) and holder.status in NOT_IN_FORCE:
            yield replace(finding, message=f"{finding.message}; that may be right while {holder.id} is {holder.status}")
        else:
            finding = replace(finding, status="fail", hint=f"edit it {purpose}")
            yield offering(record, finding, answer_to(record, first) if is_sound else (), purpose)
    elif stated and not stated_answers:
        message = f"{_says(first)}, and {silent.id} says so only in passing"
        yield replace(finding, message=message, place=answers[0].place)
    elif stated and not any(
        _agree(one, answer) for one in stated if one.forward == first.forward for answer in stated_answers
    ):
        message = f"the two ends disagree: {_says(first)}, but {_says(stated_answers[0])}"
        yield replace(finding, message=message, place=stated_answers[0].place, hint="use one verb")


def _relating(end: RelationEnd) -> str:
    newer, older = (end.holder, end.other) if end.forward else (end.other, end.holder)
    return f"{newer.replace(' ', '-')} {end.relation} {older.replace(' ', '-')}"


def _agree(one: RelationEnd, other: RelationEnd) -> bool:
    relations = {one.relation, other.relation}
    return len(relations) == 1 or ((one.vague or other.vague) and "retracts" not in relations)


def _rounds(corrected: Mapping[Key, list[Key]]) -> Iterator[list[Key]]:
    """Cycles that share no id, from one depth-first walk."""
    done: set[Key] = set()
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


def _cycles(record: Record, relations: dict[Pair, RelationEnd]) -> Iterator[Finding]:
    corrected: dict[Key, list[Key]] = {}
    for newer, older in relations:
        corrected.setdefault(newer, []).append(older)
    for cycle in _rounds(corrected):
        ids = [record.defined[key].id for key in cycle]
        places = [relations[pair].place for pair in pairwise(cycle)]
        message = f"these correct one another in a cycle: {' -> '.join(ids if len(ids) < 12 else [*ids[:10], '...'])}"
        hint = "only the later entry corrects the earlier one; take out the link that points the other way"
        yield Finding("supersede", "fail", message, places[0], ids[0], hint, related=tuple(places[1:]), about="cycle")
