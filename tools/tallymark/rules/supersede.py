"""`supersede`: both ends of a correction exist and name each other, and no correction comes round to itself."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise

from tallymark.mending.ends import back_pointer, forward_end
from tallymark.mending.literal import inline
from tallymark.model.facts import Facts
from tallymark.model.findings import Edit, Finding, Status
from tallymark.model.ids import Key, key_of
from tallymark.model.record import BACKWARD, Entry, Record, RelationEnd
from tallymark.rules.offers import offering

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
    return {pair: ends for pair, ends in found.items() if any(end.standing != "prose" for end in ends)}


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    for end in record.relation_ends:
        if end.standing != "prose":
            yield from _loose_end(record, end)
    relations = pairs(record)
    stated = {pair: [end for end in ends if end.standing == "stated"] for pair, ends in relations.items()}
    cycles = list(_cycles(record, {pair: ends[0] for pair, ends in stated.items() if ends}))
    in_a_cycle = {place for cycle in cycles for place in (cycle.place, *cycle.related)}
    for ends in relations.values():
        yield from _both_ends(record, ends, in_a_cycle.isdisjoint(end.place for end in ends))
    yield from cycles


def _answer(record: Record, end: RelationEnd) -> list[Edit]:
    """The other end. What changed is not known, so the title of the correction stands for it."""
    holder, silent = record.defined[key_of(end.holder)], record.defined[key_of(end.other)]
    if not end.forward:
        return forward_end(record, silent, end.relation, holder.id)
    title = inline(record.title_of(holder)) if isinstance(holder, Entry) else ""
    return back_pointer(record, silent, end.relation, holder.id, title or f"see {holder.id}")


def _loose_end(record: Record, end: RelationEnd) -> Iterator[Finding]:
    other = key_of(end.other)
    status: Status = "fail" if end.standing == "stated" else "note"
    if not end.other:
        message, status = f"`{_verb(end, end.forward)}` is followed by no id, so nothing is checked", "note"
        hint = "put the id straight after the verb, or write `none`"
    elif other.series not in record.highest:
        message, status = f"{_says(end)}, but this record has no series {other.series}", "note"
        hint = "correct the id, unless it belongs to another record"
    elif other not in record.defined:
        message = f"{_says(end)}, which does not exist"
        hint = f"correct the id; the series ends at {record.highest[other.series].id}"
    elif other == key_of(end.holder):
        message, hint = f"{_says(end)}, which is itself", "name the other entry"
    else:
        return
    yield Finding("supersede", status, message, end.place, end.holder, hint)


def _both_ends(record: Record, ends: list[RelationEnd], is_sound: bool) -> Iterator[Finding]:
    stated = [end for end in ends if end.standing == "stated"]
    if not stated:
        end = next(end for end in ends if end.standing == "index")
        message = f"only the index says that {_says(end)}"
        yield Finding("supersede", "note", message, end.place, end.holder, "say so in both entries")
        return
    first = stated[0]
    silent = record.defined[key_of(first.other)]
    answers = [end for end in ends if end.forward != first.forward and end.standing != "index"]
    stated_answers = [end for end in answers if end.standing == "stated"]
    verb = _verb(first, not first.forward).capitalize()
    line = f"**{verb} {first.holder}:** what changed" if first.forward else f"**{verb}:** {first.holder}"
    where = "under the heading" if isinstance(silent, Entry) else "at the start of a cell"
    hint = f"add `{line}` {where} of {silent.id}"
    if not answers:
        message = f"{_says(first)}, but {silent.id} does not say so"
        finding = Finding("supersede", "fail", message, silent.place, silent.id, hint, related=(first.place,))
        yield offering(record, finding, _answer(record, first) if is_sound else (), f"to {hint}")
    elif not stated_answers:
        message = f"{_says(first)}, and {silent.id} says so only in passing"
        yield Finding("supersede", "note", message, answers[0].place, silent.id, hint, related=(first.place,))
    elif all(answer.relation != first.relation for answer in stated_answers):
        answer = stated_answers[0]
        message = f"the two ends disagree: {_says(first)}, but {_says(answer)}"
        yield Finding("supersede", "note", message, answer.place, silent.id, "use one verb", related=(first.place,))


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
        yield Finding("supersede", "fail", message, places[0], ids[0], hint, related=tuple(places[1:]))
