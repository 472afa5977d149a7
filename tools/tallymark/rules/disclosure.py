"""`disclosure`: no document holds a credential, nor what else tallymark.yaml asks to keep out."""

from collections.abc import Iterator
from functools import partial

from tallymark.model.facts import FactKind, Facts, LeakSearchResult, LocatedLeak
from tallymark.model.faults import AppendText, Fault
from tallymark.model.findings import Finding, Place
from tallymark.model.paths import CONFIG_PATH
from tallymark.model.receipts import MIN_RECEIPT_DIGITS, is_receipt_path, to_receipt_id
from tallymark.model.record import Record
from tallymark.model.rule_definitions import Check, Rule
from tallymark.util.secret_detectors import CREDENTIAL_DETECTORS, IDENTIFIER_DETECTORS


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    if record.config.disclosure.is_off:
        yield Finding(
            rule="disclosure",
            status="skip",
            message="tallymark.yaml turns the search for credentials off",
            place=Place(CONFIG_PATH),
        )
    else:
        yield from _reported(facts.leak_searches[FactKind.LEAKS])


def check_secrets(record: Record, facts: Facts) -> Iterator[Finding]:
    return _reported(facts.leak_searches[FactKind.WIDEST_LEAKS])


def _reported(search: LeakSearchResult) -> Iterator[Finding]:
    yield from (gap.to_finding("disclosure") for gap in search.errors)
    for found in search.leaks:
        message = f"this is {found.name}"
        yield Finding(
            rule="disclosure",
            status="fail",
            message=message,
            place=found.place,
            id=found.entry_id,
            hint=_remedy(found),
            about=found.about,
        )


def _remedy(found: LocatedLeak) -> str:
    if is_receipt_path(found.place.path):
        command = f"tallymark receipt withdraw {to_receipt_id(found.place.path)[:MIN_RECEIPT_DIGITS]} --because REASON"
        return f"a receipt cannot be edited: run `{command}`, and revoke this if it was pushed"
    if any(detector.name == found.name for detector in CREDENTIAL_DETECTORS):
        return "write [redacted] in its place; amend an unpushed commit that has it, and revoke it if one was pushed"
    return "write [redacted] in its place, or `accept` it if it may be public"


def _build_faults(record: Record, use_widest_scope: bool = False) -> Iterator[Fault]:
    """Yield one fault that holds the specimen of every detector in the scope. Each must be found."""
    scope = record.config.disclosure
    specimens = [detector.specimen for detector in CREDENTIAL_DETECTORS]
    if use_widest_scope or scope.identifiers:
        specimens += (detector.specimen for detector in IDENTIFIER_DETECTORS)
    specimens += (pattern.specimen for pattern in scope.patterns if pattern.specimen)
    change = AppendText("\n\n".join(specimens))
    yield Fault(f"the specimens of {len(specimens)} detectors", change, expected_failures=len(specimens))


RULE = Rule(
    checks=[
        Check(
            name="disclosure",
            run=check,
            faults=_build_faults,
            needs=(FactKind.LEAKS,),
            is_in_use=lambda record: not record.config.disclosure.is_off,
        ),
        Check(
            name="secrets",
            run=check_secrets,
            faults=partial(_build_faults, use_widest_scope=True),
            needs=(FactKind.WIDEST_LEAKS,),
        ),
    ],
    should_report_unjudged=False,
)
