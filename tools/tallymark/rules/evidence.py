"""The `evidence` rule checks that verdicts are supported and unexpired, and that assertions are dated and sourced."""

from collections.abc import Iterator
from datetime import date

from tallymark.model.errors import CheckError
from tallymark.model.facts import FactKind, Facts
from tallymark.model.faults import Fault
from tallymark.model.findings import Finding
from tallymark.model.record import Record
from tallymark.model.rows import Assertion, Verdict
from tallymark.model.rule_definitions import Check, Rule
from tallymark.rules.evidence_support import EvidenceChecker, find_active_verdicts, find_certain_status
from tallymark.rules.row_faults import build_assertion_row, build_row_fault
from tallymark.syntax.verdicts import KNOWN_BASES, SOUND_BASES, VERIFIED_STATUSES, parse_expiry, parse_verdict_word
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import format_did_you_mean, format_list, shorten
from tallymark.util.values import get_first_clause, has_date, is_placeholder

_SOUND_BASIS_HINT = "read the result back where it is received (`consumer`), or regenerate it with a claim (`derived`)"
_WEAKNESS_BY_BASIS = {
    "writer": "`writer` shows only that our side saw no error",
    "testimony": "`testimony` is only someone's word",
    "hypothesis": "`hypothesis` was never tested",
}
# Matches "2026".
_YEAR = lazy_regex("[0-9]{4}")


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    """Report incomplete assertions, and active verdicts that have a weak basis, lack evidence or have expired."""
    for assertion in record.assertions:
        yield from _check_assertion(assertion)
    evidence_checker = EvidenceChecker(record, facts)
    for verdict in find_active_verdicts(record):
        yield from _check_basis(verdict)
        yield from evidence_checker.check_verdict(verdict)
        yield from _check_expiry(verdict, facts.today)


def _check_assertion(assertion: Assertion) -> Iterator[Finding]:
    """Report an ASSERTED row that lacks a valid DATE or a SOURCE."""
    date_text = assertion.date.text
    if not has_date(date_text):
        yield Finding(
            rule="evidence",
            status="fail",
            message=f"its DATE `{date_text}` is no date" if date_text else "it has no DATE",
            place=assertion.date.place,
            id=assertion.id,
            hint="write the day it was asserted, as YYYY-MM-DD",
            about="DATE",
        )
    if is_placeholder(assertion.source.text):
        yield Finding(
            rule="evidence",
            status="fail",
            message="it has no SOURCE",
            place=assertion.source.place,
            id=assertion.id,
            hint="say who or what it rests on",
            about="SOURCE",
        )


def _check_basis(verdict: Verdict) -> Iterator[Finding]:
    """Report an unknown Basis, and a missing or weak one if the verdict says that it is verified."""
    certain_status = find_certain_status(verdict)
    status_word = parse_verdict_word(certain_status.text) if certain_status else None
    if certain_status and not verdict.bases:
        yield Finding(
            rule="evidence",
            status="fail",
            message=f"it is {status_word}, and has no Basis",
            place=certain_status.place,
            id=verdict.id,
            hint=f"{_SOUND_BASIS_HINT}, and give that as its Basis; else lower its status",
            about="Basis",
        )
    for basis in verdict.bases:
        basis_word = parse_verdict_word(basis.text)
        if basis_word not in KNOWN_BASES:
            clause = shorten(get_first_clause(basis.text) or basis.text, 60)
            suggestion = format_did_you_mean(clause, KNOWN_BASES)
            # In many decision logs, Basis is a sentence that gives the reason.
            is_plain_reason = not certain_status and " " in clause
            yield Finding(
                rule="evidence",
                status="note" if is_plain_reason else "fail",
                message=f"its Basis `{clause}` is none of {format_list(KNOWN_BASES)}{suggestion}",
                place=basis.place,
                id=verdict.id,
                hint="start it with one of them; what only our own side saw is `writer`",
                about="Basis",
            )
        elif certain_status and basis_word not in SOUND_BASES:
            yield Finding(
                rule="evidence",
                status="fail",
                message=f"it is {status_word}, but its Basis {_WEAKNESS_BY_BASIS[basis_word]}",
                place=basis.place,
                id=verdict.id,
                hint=f"{_SOUND_BASIS_HINT}; else lower its status",
                expected=" or ".join(SOUND_BASES),
                actual=basis_word,
                about="Basis",
            )


def _check_expiry(verdict: Verdict, today: date) -> Iterator[Finding]:
    """Report an expiry that is not a date, or that has passed on a verdict which is more than a hypothesis."""
    verdict_words = {parse_verdict_word(field.text) for field in (*verdict.statuses, *verdict.bases)}
    for expiry in verdict.expiries:
        expiry_date = parse_expiry(expiry.text)
        if isinstance(expiry_date, CheckError):
            # An entry that is not a verdict may have this field to say when a token or a lease expires.
            is_verdict = not verdict_words.isdisjoint((*VERIFIED_STATUSES, *KNOWN_BASES))
            yield Finding(
                rule="evidence",
                status="fail" if is_verdict or _YEAR.search(expiry.text) else "note",
                message=expiry_date.message,
                place=expiry.place,
                id=verdict.id,
                hint=expiry_date.hint,
                about="Expires",
            )
        elif expiry_date < today and "hypothesis" not in verdict_words:
            command = f"tallymark recheck {verdict.id} --evidence TEXT --expires DATE"
            yield Finding(
                rule="evidence",
                status="pending",
                message=f"it expired after {expiry_date}, so on {today} it is only a hypothesis",
                place=expiry.place,
                id=verdict.id,
                hint=f"test it again, and run `{command}`; or supersede it",
                expected=str(expiry_date),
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
    should_report_unchecked=False,  # A verdict that is pending was checked, and has expired.
)
