"""The ways in which a record's checks ask less than they did."""

import math
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from tallymark.model.config import MODES, Config
from tallymark.model.entries import Entry
from tallymark.model.findings import Place
from tallymark.model.ids import key_of
from tallymark.model.record import Record
from tallymark.model.rows import Assertion, Claim, Invariant, Pin, Warrant
from tallymark.util import values
from tallymark.util.regexes import regex
from tallymark.util.text import listed, shortened

Check = Claim | Invariant | Pin | Assertion

_CANNOT_FAIL = regex(r"(?:echo|printf|true|false|exit|:)(?: [^|;&`$<*]*)?|tallymark calc [^A-Z]*")
_SWALLOWS = regex(r"(?:\|\||;) *(?:true|:|exit 0) *$")


class Weakening(NamedTuple):
    """It is not `certain` where the check has only changed, and may be as strong as it was."""

    id: str
    place: Place
    what: str
    certain: bool = True


def in_rows(old: Record, new: Record) -> Iterator[Weakening]:
    ours = {(type(check), key_of(check.id)): check for check in reversed(_checks(new))}
    broken = {key_of(finding.id) for finding, _ in new.problems if finding.id and finding.status == "fail"}
    for before in _checks(old):
        key = key_of(before.id)
        row, after = new.defined.get(key), ours.get((type(before), key))
        place = row.place if row else Place(old.defined[key].place.path if key in old.defined else "AGENTS.md")
        if after is None and key not in broken:
            yield Weakening(before.id, place, "is no longer in a table that checks it" if row else "was removed")
        elif after:
            yield from (Weakening(before.id, place, what) for what in _weaker(before, after))
            yield from (Weakening(before.id, place, what, certain=False) for what in _changed(before, after))


def in_verdicts(old: Record, new: Record) -> Iterator[Weakening]:
    """An expiry that is dropped, or put off on the same evidence."""
    ours = {warrant.key: warrant for warrant in new.warrants}
    for before in (one for one in old.warrants if one.expiries and one.key in new.defined):
        after, place = ours.get(before.key), new.defined[before.key].place
        if not after or not after.expiries:
            yield Weakening(before.id, place, f"has lost its expiry, {shortened(before.expiries[0].text)}")
        elif before.expiries[0].text != after.expiries[0].text and _grounds(old, before) == _grounds(new, after):
            yield Weakening(before.id, place, "has another expiry, and no sign that it was checked again")


def _grounds(record: Record, warrant: Warrant) -> list[str]:
    holder, text = record.defined[warrant.key], record.documents[warrant.place.path].source.text
    rechecked = holder.shown("rechecked") if isinstance(holder, Entry) else []
    dates = (row.date.text for row in record.assertions if row.id == warrant.id)
    return [*(text[start:end].strip() for start, end in warrant.evidence), *rechecked, *dates]


def _checks(record: Record) -> list[Check]:
    return [*record.claims, *record.invariants, *record.pins, *record.assertions]


def _weaker(old: Check, new: Check) -> Iterator[str]:
    if isinstance(old, Claim) and isinstance(new, Claim):
        yield from _weaker_claim(old, new)
    if isinstance(old, Claim | Invariant) and isinstance(new, Claim | Invariant):
        if needs := [str(need) for need in new.needs if need not in old.needs]:
            yield f"now NEEDS {listed(needs)}, and is skipped without"
        if old.witness and not new.witness:
            yield "lost its WITNESS"
        if cannot_fail(new) and not cannot_fail(old):
            yield f"now has a command that cannot fail: {shortened(new.command.text)}"
    if (
        isinstance(old, Invariant)
        and isinstance(new, Invariant)
        and old.command.text.split() == new.command.text.split()
        and old.expect != new.expect
    ):
        yield f"now expects exit {new.expect} of the same command, not {old.expect}"
    if isinstance(old, Pin) and isinstance(new, Pin):
        columns = (
            ("MATCH", old.match, new.match),
            ("COMMIT", old.commit, new.commit),
            ("SHA256", old.sha256, new.sha256),
        )
        yield from (f"lost its {name}" for name, before, after in columns if before.text and not after.text)


def _weaker_claim(old: Claim, new: Claim) -> Iterator[str]:
    before, after = values.bound(old.value), values.bound(new.value)
    if after and not before:
        yield f"turned from the value {shortened(old.value)} into the bound {new.value}"
    elif after and before and _is_looser(before, after):
        yield f"has the looser bound {new.value}, for {old.value}"
    if old.cross_check and not new.cross_check:
        yield "lost its CROSS-CHECK"
    elif new.cross_check and _is_second_route(old) and not _is_second_route(new):
        yield f"now has a CROSS-CHECK that cannot disagree: {shortened(new.cross_check.text)}"
    if new.at and not old.at:
        yield f"is now about the commit {new.at} only"


def _is_second_route(claim: Claim) -> bool:
    text = claim.cross_check.text if claim.cross_check else ""
    return text.split() not in ([], claim.command.text.split()) and not _CANNOT_FAIL.fullmatch(text)


def _is_looser(old: values.Bound, new: values.Bound) -> bool:
    """Whether the new bound admits a number that the old one does not."""
    limits = Decimal(old.limit), Decimal(new.limit)
    samples = (*limits, sum(limits) / 2, min(limits) - 1, max(limits) + 1)
    return any(new.admits(Decimal(number)) and not old.admits(Decimal(number)) for number in samples)


def cannot_fail(row: Claim | Invariant) -> bool:
    text = row.command.text
    return bool(_CANNOT_FAIL.fullmatch(text) or (isinstance(row, Invariant) and _SWALLOWS.search(text)))


def _changed(old: Check, new: Check) -> Iterator[str]:
    if isinstance(old, Claim | Invariant) and isinstance(new, Claim | Invariant) and not any(_weaker(old, new)):
        for name, before, after in zip(("command", "CROSS-CHECK"), old.commands, new.commands, strict=False):
            if before.text.split() != after.text.split():
                yield f"has another {name}; it was: {shortened(before.text)}"
    elif isinstance(old, Pin) and isinstance(new, Pin) and old.where.text != new.where.text:
        yield f"is now looked for in {shortened(new.where.text)}, not in {shortened(old.where.text)}"


def in_settings(before: Config, after: Config) -> Iterator[str]:
    yield from (f"`exclude` gained {shortened(item)}" for item in after.exclude if item not in before.exclude)
    earlier = {str(item): item.times or math.inf for item in before.accept}
    if gained := [str(item) for item in after.accept if (item.times or math.inf) > earlier.get(str(item), 0)]:
        yield f"`accept` gained {listed(map(shortened, gained), 3)}"
    yield from (f"`watch` lost {shortened(noun)}" for noun in before.watch if noun not in after.watch)
    rules = {(rule.series, rule.name): rule for rule in after.fields}
    for old in before.fields:
        new = rules.get((old.series, old.name))
        if (
            not new
            or new.first not in (None, old.first)
            or (old.allowed and not set(new.allowed or [None]) <= set(old.allowed))
        ):
            yield f"`fields` asks less of {shortened(old.label)} in the series {old.series}"
    was, now = before.disclosure, after.disclosure
    if (
        now.is_off > was.is_off
        or now.identifiers < was.identifiers
        or {*was.paths} - {*now.paths}
        or {own.regex for own in was.patterns} - {own.regex for own in now.patterns}
    ):
        yield "`disclosure` searches less"
    if MODES.index(after.append_only) < MODES.index(before.append_only):
        yield f"`append-only` went from {before.append_only} to {after.append_only}"
