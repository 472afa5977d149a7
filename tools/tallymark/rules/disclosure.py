"""The `disclosure` rule checks that no document has a credential, or other text that tallymark.yaml forbids."""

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
    """Report the leaks in the scope that tallymark.yaml sets, or a skip if it turns the search off."""
    if record.config.disclosure.is_off:
        yield Finding(
            rule="disclosure",
            status="skip",
            message="tallymark.yaml turns the search for credentials off",
            place=Place(CONFIG_PATH),
        )
    else:
        yield from _report_leaks(facts.leak_searches[FactKind.LEAKS])


def check_secrets(record: Record, facts: Facts) -> Iterator[Finding]:
    """Report the leaks in the scope of --secrets, which covers every file and includes identifiers."""
    return _report_leaks(facts.leak_searches[FactKind.WIDEST_LEAKS])


def _report_leaks(search: LeakSearchResult) -> Iterator[Finding]:
    for error in search.errors:
        yield error.to_finding("disclosure")
    for leak in search.leaks:
        yield Finding(
            rule="disclosure",
            status="fail",
            message=f"this is {leak.name}",
            place=leak.place,
            id=leak.entry_id,
            hint=_choose_hint(leak),
            about=leak.about,
        )


def _choose_hint(leak: LocatedLeak) -> str:
    if is_receipt_path(leak.place.path):
        command = f"tallymark receipt withdraw {to_receipt_id(leak.place.path)[:MIN_RECEIPT_DIGITS]} --because REASON"
        return f"a receipt cannot be edited: run `{command}`, and revoke this if it was pushed"
    if any(detector.name == leak.name for detector in CREDENTIAL_DETECTORS):
        return "write [redacted] in its place; amend an unpushed commit that has it, and revoke it if one was pushed"
    return "write [redacted] in its place, or `accept` it if it may be public"


def _build_faults(record: Record, use_widest_scope: bool = False) -> Iterator[Fault]:
    """Yield one fault that holds the specimen of every detector in the scope. Each must be found."""
    scope = record.config.disclosure
    specimens = [detector.specimen for detector in CREDENTIAL_DETECTORS]
    if use_widest_scope or scope.should_find_identifiers:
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
    should_report_unchecked=False,
)
