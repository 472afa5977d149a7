"""`evidence`: a verdict rests on what can support it and has not expired, and an assertion has a date and a source."""

import re
from collections.abc import Iterator
from datetime import date

from tallymark.model.errors import CheckError
from tallymark.model.facts import FactKind, Facts
from tallymark.model.faults import Fault
from tallymark.model.findings import Finding, FindingStatus
from tallymark.model.record import Record
from tallymark.model.rows import Assertion, Verdict
from tallymark.model.rule_definitions import Check, Rule
from tallymark.rules.evidence_support import EvidenceChecker, find_active_verdicts, find_certain_status
from tallymark.rules.row_faults import build_assertion_row, build_row_fault
from tallymark.syntax.verdicts import KNOWN_BASES, SOUND_BASES, VERIFIED_STATUSES, parse_expiry, parse_verdict_word
from tallymark.util.text import format_did_you_mean, format_list, shorten
from tallymark.util.values import get_first_clause, has_date, is_placeholder

_WOULD_DO = "read the result back where it is received (`consumer`), or regenerate it with a claim (`derived`)"
_UNSOUND = {
    "writer": "`writer` shows only that our side saw no error",
    "testimony": "`testimony` is only someone's word",
    "hypothesis": "`hypothesis` was never tested",
}


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    for row in record.assertions:
        yield from _dated_and_sourced(row)
    backing = EvidenceChecker(record, facts)
    for warrant in find_active_verdicts(record):
        yield from _basis(warrant)
        yield from backing.check_verdict(warrant)
        yield from _expiry(warrant, facts.today)


def _dated_and_sourced(row: Assertion) -> Iterator[Finding]:
    id, day, source = row
    if not has_date(day.text):
        message = f"its DATE `{day.text}` is no date" if day.text else "it has no DATE"
        hint = "write the day it was asserted, as YYYY-MM-DD"
        yield Finding(rule="evidence", status="fail", message=message, place=day.place, id=id, hint=hint, about="DATE")
    if is_placeholder(source.text):
        hint = "say who or what it rests on"
        yield Finding(
            rule="evidence",
            status="fail",
            message="it has no SOURCE",
            place=source.place,
            id=id,
            hint=hint,
            about="SOURCE",
        )


def _basis(warrant: Verdict) -> Iterator[Finding]:
    status, id = find_certain_status(warrant), warrant.id
    claimed = status and parse_verdict_word(status.text)
    if status and not warrant.bases:
        hint = f"{_WOULD_DO}, and give that as its Basis; else lower its status"
        yield Finding(
            rule="evidence",
            status="fail",
            message=f"it is {claimed}, and has no Basis",
            place=status.place,
            id=id,
            hint=hint,
            about="Basis",
        )
    for text, place in warrant.bases:
        word, clause = parse_verdict_word(text), shorten(get_first_clause(text) or text, 60)
        if word not in KNOWN_BASES:
            # In many decision logs, Basis is a sentence that gives the reason.
            level: FindingStatus = "fail" if status or " " not in clause else "note"
            message = (
                f"its Basis `{clause}` is none of {format_list(KNOWN_BASES)}{format_did_you_mean(clause, KNOWN_BASES)}"
            )
            hint = "start it with one of them; what only our own side saw is `writer`"
            yield Finding(rule="evidence", status=level, message=message, place=place, id=id, hint=hint, about="Basis")
        elif status and word not in SOUND_BASES:
            message, hint = f"it is {claimed}, but its Basis {_UNSOUND[word]}", f"{_WOULD_DO}; else lower its status"
            yield Finding(
                rule="evidence",
                status="fail",
                message=message,
                place=place,
                id=id,
                hint=hint,
                expected=" or ".join(SOUND_BASES),
                actual=word,
                about="Basis",
            )


def _expiry(warrant: Verdict, today: date) -> Iterator[Finding]:
    id, words = warrant.id, {parse_verdict_word(text) for text, _ in (*warrant.statuses, *warrant.bases)}
    for text, place in warrant.expiries:
        day = parse_expiry(text)
        if isinstance(day, CheckError):
            # An entry that is no verdict may say when a token or a lease expires.
            is_meant = words & {*VERIFIED_STATUSES, *KNOWN_BASES} or re.search("[0-9]{4}", text)
            yield Finding(
                rule="evidence",
                status="fail" if is_meant else "note",
                message=day.message,
                place=place,
                id=id,
                hint=day.hint,
                about="Expires",
            )
        elif day < today and "hypothesis" not in words:
            message = f"it expired after {day}, so on {today} it is only a hypothesis"
            hint = f"test it again, and run `tallymark recheck {id} --evidence TEXT --expires DATE`; or supersede it"
            yield Finding(
                rule="evidence",
                status="pending",
                message=message,
                place=place,
                id=id,
                hint=hint,
                expected=str(day),
                actual=str(today),
                about="Expires",
            )


def _build_faults(record: Record) -> Iterator[Fault]:
    yield build_row_fault("verified, by its writer", build_assertion_row("Sent.", status="verified", basis="writer"))


def _count_checked(record: Record, facts: Facts) -> dict[str, int]:
    return {"assertions": len(record.assertions), "verdicts": len(find_active_verdicts(record))}


RULE = Rule(
    checks=[
        Check(
            name="evidence",
            run=check,
            faults=_build_faults,
            needs_if={
                FactKind.CITATIONS: lambda record: bool(record.verdicts),
                FactKind.RECEIPTS: lambda record: bool(record.receipt_citations),
            },
            is_in_use=lambda record: bool(record.assertions or record.verdicts),
        ),
    ],
    count_checked=_count_checked,
    should_report_unjudged=False,  # A verdict that is pending was judged, and has expired.
)
