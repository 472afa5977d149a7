"""`disclosure`: no document holds a credential, nor what else tallymark.yaml asks to keep out."""

from collections.abc import Iterator

from tallymark.model.facts import Facts, LeakSearchResult, LocatedLeak
from tallymark.model.findings import Finding, Place
from tallymark.model.paths import CONFIG_PATH
from tallymark.model.receipts import MIN_RECEIPT_DIGITS, is_receipt_path, to_receipt_id
from tallymark.model.record import Record
from tallymark.util.secret_detectors import CREDENTIAL_DETECTORS


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    if record.config.disclosure.is_off:
        yield Finding(
            rule="disclosure",
            status="skip",
            message="tallymark.yaml turns the search for credentials off",
            place=Place(CONFIG_PATH),
        )
    else:
        yield from _reported(facts.leak_searches["disclosure"])


def check_secrets(record: Record, facts: Facts) -> Iterator[Finding]:
    return _reported(facts.leak_searches["secrets"])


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
