"""`disclosure`: no document holds a credential, nor what else tallymark.yaml asks to keep out."""

from collections.abc import Iterator

from tallymark.model.facts import Disclosed, Facts, Search
from tallymark.model.findings import Finding, Place
from tallymark.model.paths import SETTINGS
from tallymark.model.receipts import SHORTEST, id_of, is_receipt
from tallymark.model.record import Record
from tallymark.util.secret_detectors import CREDENTIALS


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    if record.config.disclosure.is_off:
        yield Finding("disclosure", "skip", "tallymark.yaml turns the search for credentials off", Place(SETTINGS))
    else:
        yield from _reported(facts.searches["disclosure"])


def check_widely(record: Record, facts: Facts) -> Iterator[Finding]:
    return _reported(facts.searches["secrets"])


def _reported(search: Search) -> Iterator[Finding]:
    yield from (gap.finding("disclosure") for gap in search.gaps)
    for found in search.found:
        message = f"this is {found.name}"
        yield Finding("disclosure", "fail", message, found.place, found.holder, _remedy(found), about=found.about)


def _remedy(found: Disclosed) -> str:
    if is_receipt(found.place.path):
        command = f"tallymark receipt withdraw {id_of(found.place.path)[:SHORTEST]} --because REASON"
        return f"a receipt cannot be edited: run `{command}`, and revoke this if it was pushed"
    if any(detector.name == found.name for detector in CREDENTIALS):
        return "write [redacted] in its place; amend an unpushed commit that has it, and revoke it if one was pushed"
    return "write [redacted] in its place, or `accept` it if it may be public"
