"""Compare the statuses of entries with their relations, for the `supersede` rule."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tallymark.fixes.statuses import build_retraction_edit, find_active_statuses, is_marked_retracted
from tallymark.model.entries import Entry, Field
from tallymark.model.findings import Finding, Place
from tallymark.model.ids import IdKey, parse_id
from tallymark.model.record import Record, RelationEnd
from tallymark.rules.fix_hints import suggest_fix
from tallymark.rules.relation_wording import describe_end, format_relate_command
from tallymark.syntax.supersession import find_inactive_status, is_decision, is_in_effect
from tallymark.syntax.verdicts import is_withdrawn
from tallymark.util.regexes import lazy_regex

# `Superseded`, `⛔ **superceded** (2026-03-01)`
_SUPERSEDED_STATUS = lazy_regex(r"(?i)\W*super[sc]ee?ded\b")
# A word with which a back pointer says itself that its successor is not in force: `(proposed)`, `if accepted`.
_RESERVATION = lazy_regex(r"(?i)\((?:[^()]*\W)?(?:propos|draft|pending|reject|withdrawn)|\b(?:if|once|when) .*accepted")
# A word in the status of an entry that is or was in force: `Accepted`, `done`, or the verb of `Supersedes ADR 1`.
_IN_FORCE_WORD = lazy_regex(
    r"(?i)\b(?:accept|approv|adopt|activ|implement|decided|agreed|ratified|confirmed|final|done|complete|current|live"
    r"|shipped|deprecated|in (?:force|effect))|\A\W*(?:super[sc]e|amend|replace)"
)
# A series does not keep its statuses up to date if it has more than this many proposals for each entry in force.
_MAX_PROPOSALS_PER_ACCEPTED = 4


def check_statuses(record: Record) -> Iterator[Finding]:
    """Report each entry whose status or back pointer disagrees with what has become of its successors."""
    ends_by_older: defaultdict[IdKey, list[RelationEnd]] = defaultdict(list)
    for end in record.relation_ends:
        _, older_key = end.newer_and_older
        ends_by_older[older_key].append(end)
    lasting_proposals = _find_lasting_proposals(record) if record.relation_ends else set()
    for entry in record.entries:
        if len(record.entries_by_key[entry.key]) > 1:
            continue
        for finding in _check_entry(record, entry, ends_by_older.get(entry.key, ())):
            if finding.about and parse_id(finding.about) in lasting_proposals:
                finding = replace(finding, status="note", detail="hardly any entry of this series is marked accepted")
            yield finding


def may_be_unaccepted(record: Record, end: RelationEnd) -> bool:
    """Tell whether the newer entry has an unknown status, where the older has one that a back pointer would replace."""
    newer, older = (record.items_by_key[key] for key in end.newer_and_older)
    if not (isinstance(newer, Entry) and isinstance(older, Entry)) or end.reciprocal_relation == "amends":
        return False
    if newer.status in ("", older.status) or _IN_FORCE_WORD.search(" ".join(newer.render_field("status"))):
        return False
    return end.is_forward and is_decision(newer) and bool(find_active_statuses(record, older))


def _find_lasting_proposals(record: Record) -> set[IdKey]:
    """Return the proposals of each series that has several, and hardly any accepted entry."""
    proposals = {entry.key for entry in record.entries if entry.is_draft}
    proposal_counts = Counter(key.series for key in proposals)
    accepted_counts = Counter(
        entry.key.series
        for entry in record.entries
        if entry.status and not (find_inactive_status(entry) or is_withdrawn(entry.status))
    )
    return {
        key
        for key in proposals
        if proposal_counts[key.series] > max(1, accepted_counts[key.series] * _MAX_PROPOSALS_PER_ACCEPTED)
    }


def _check_entry(record: Record, entry: Entry, ends: Sequence[RelationEnd]) -> Iterator[Finding]:
    """Check one entry, given the ends of all the relations in which it is the older one."""
    stated_ends = [end for end in ends if end.kind == "stated" and not end.conflict and _has_successor(record, end)]
    effective_ends = [end for end in stated_ends if is_in_effect(record, end)]
    premature_ends = [end for end in stated_ends if not is_in_effect(record, end)]
    status = next((field for field in entry.fields if _is_superseded_status(field)), None)
    back_pointers = {end.newer_and_older: end for end in reversed(premature_ends) if end.is_back_pointer}
    for end in back_pointers.values():
        yield from _check_premature_pointer(record, entry, end, is_status_changed=status is not None)
    if status and not ends:
        yield Finding(
            rule="supersede",
            status="note",
            message=f"the status of {entry.id} is superseded, but nothing says by what",
            place=_find_place(record, entry, status),
            id=entry.id,
            hint=f"run `tallymark relate NEW supersedes {entry.id} --because TEXT`, or write `deprecated`",
        )
    elif status and len(premature_ends) == len(ends) and not back_pointers:
        claim = f"the status of {entry.id} is superseded"
        yield _report_premature(record, entry, premature_ends[0], claim, _find_place(record, entry, status))
    yield from _check_status_in_force(record, entry, effective_ends)


def _has_successor(record: Record, end: RelationEnd) -> bool:
    newer_key, older_key = end.newer_and_older
    return newer_key != older_key and newer_key in record.items_by_key


def _is_superseded_status(field: Field) -> bool:
    return field.name == "status" and _SUPERSEDED_STATUS.match(field.values[0]) is not None


def _find_place(record: Record, entry: Entry, field: Field) -> Place:
    return record.documents[entry.place.path].source.to_place(field.spans[0].start)


def _check_premature_pointer(
    record: Record, entry: Entry, end: RelationEnd, is_status_changed: bool
) -> Iterator[Finding]:
    """Report a back pointer to an entry that is not in force, unless it says so. For an amendment this is a note."""
    statement = record.documents[end.place.path].prose[end.span.start : end.span.end]
    if is_status_changed or not _RESERVATION.search(statement):
        yield _report_premature(record, entry, end, claim=describe_end(end), place=end.place)


def _report_premature(record: Record, entry: Entry, end: RelationEnd, claim: str, place: Place) -> Finding:
    newer = record.items_by_key[end.newer_and_older[0]]
    is_amendment = end.is_back_pointer and end.reciprocal_relation == "amends"
    return Finding(
        rule="supersede",
        status="note" if is_amendment else "fail",
        message=f"{claim}, but the status of {newer.id} is {find_inactive_status(newer)}, so {entry.id} still stands",
        place=place,
        id=entry.id,
        hint=f"if {newer.id} was accepted, change its status; if not, take this out and restore that of {entry.id}",
        related=(newer.place,),
        about=newer.id,
    )


def _check_status_in_force(record: Record, entry: Entry, ends: Sequence[RelationEnd]) -> Iterator[Finding]:
    """Note an entry that says it is retracted or superseded as a whole, and is still counted as before."""
    pairs_in_doubt = {end.newer_and_older for end in ends if end.reciprocal_relation == "amends"}
    for end in ends:
        if not end.is_back_pointer or end.newer_and_older in pairs_in_doubt or is_marked_retracted(entry):
            continue
        if end.relation == "retracts":
            message = f"{describe_end(end)}, but its status does not say so, and it is still counted"
            finding = _make_note(entry, end, message, hint="give it the status `retracted`")
            yield suggest_fix(record, finding, [build_retraction_edit(record, entry)], "to give it that status")
            return
        words = [word.text for word in find_active_statuses(record, entry).values()]
        if words and words[0].lower() != "proposed":
            message = f"{describe_end(end)}, but its status is still {words[0]}"
            hint = f"run `{format_relate_command(end)}`; if a part of it stands, write `amended by`"
            yield _make_note(entry, end, message, hint)
            return


def _make_note(entry: Entry, end: RelationEnd, message: str, hint: str) -> Finding:
    return Finding(rule="supersede", status="note", message=message, place=end.place, id=entry.id, hint=hint)
