"""The ways in which a record's checks ask less than they did."""

import math
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from tallymark.model.config import APPEND_ONLY_MODES, Config
from tallymark.model.entries import Entry
from tallymark.model.findings import Place
from tallymark.model.ids import parse_id
from tallymark.model.record import Record
from tallymark.model.rows import Assertion, Claim, Invariant, Pin, Verdict
from tallymark.util import values
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import format_list, shorten

CheckedRow = Claim | Invariant | Pin | Assertion

_CANNOT_FAIL = lazy_regex(r"(?:echo|printf|true|false|exit|:)(?: [^|;&`$<*]*)?|tallymark calc [^A-Z]*")
_SWALLOWS = lazy_regex(r"(?:\|\||;) *(?:true|:|exit 0) *$")


class Weakening(NamedTuple):
    """It is not `certain` where the check has only changed, and may be as strong as it was."""

    id: str
    place: Place
    description: str
    is_certain: bool = True


def find_weakened_rows(old: Record, new: Record) -> Iterator[Weakening]:
    ours = {(type(check), parse_id(check.id)): check for check in reversed(_checks(new))}
    broken = {parse_id(finding.id) for finding, _ in new.problems if finding.id and finding.status == "fail"}
    for before in _checks(old):
        key = parse_id(before.id)
        row, after = new.items_by_key.get(key), ours.get((type(before), key))
        place = (
            row.place if row else Place(old.items_by_key[key].place.path if key in old.items_by_key else "AGENTS.md")
        )
        if after is None and key not in broken:
            yield Weakening(before.id, place, "is no longer in a table that checks it" if row else "was removed")
        elif after:
            yield from (Weakening(before.id, place, what) for what in _weaker(before, after))
            yield from (Weakening(before.id, place, what, is_certain=False) for what in _changed(before, after))


def find_weakened_verdicts(old: Record, new: Record) -> Iterator[Weakening]:
    """An expiry that is dropped, or put off on the same evidence."""
    ours = {warrant.key: warrant for warrant in new.verdicts}
    for before in (one for one in old.verdicts if one.expiries and one.key in new.items_by_key):
        after, place = ours.get(before.key), new.items_by_key[before.key].place
        if not after or not after.expiries:
            yield Weakening(before.id, place, f"has lost its expiry, {shorten(before.expiries[0].text)}")
        elif before.expiries[0].text != after.expiries[0].text and _grounds(old, before) == _grounds(new, after):
            yield Weakening(before.id, place, "has another expiry, and no sign that it was checked again")


def _grounds(record: Record, warrant: Verdict) -> list[str]:
    holder, text = record.items_by_key[warrant.key], record.documents[warrant.place.path].source.text
    rechecked = holder.render_field("rechecked") if isinstance(holder, Entry) else []
    dates = (row.date.text for row in record.assertions if row.id == warrant.id)
    return [*(text[start:end].strip() for start, end in warrant.evidence_spans), *rechecked, *dates]


def _checks(record: Record) -> list[CheckedRow]:
    return [*record.claims, *record.invariants, *record.pins, *record.assertions]


def _weaker(old: CheckedRow, new: CheckedRow) -> Iterator[str]:
    if isinstance(old, Claim) and isinstance(new, Claim):
        yield from _weaker_claim(old, new)
    if isinstance(old, Claim | Invariant) and isinstance(new, Claim | Invariant):
        if needs := [str(need) for need in new.needs if need not in old.needs]:
            yield f"now NEEDS {format_list(needs)}, and is skipped without"
        if old.witness and not new.witness:
            yield "lost its WITNESS"
        if has_vacuous_command(new) and not has_vacuous_command(old):
            yield f"now has a command that cannot fail: {shorten(new.command.text)}"
    if (
        isinstance(old, Invariant)
        and isinstance(new, Invariant)
        and old.command.text.split() == new.command.text.split()
        and old.expected_exit_code != new.expected_exit_code
    ):
        yield f"now expects exit {new.expected_exit_code} of the same command, not {old.expected_exit_code}"
    if isinstance(old, Pin) and isinstance(new, Pin):
        columns = (
            ("MATCH", old.match, new.match),
            ("COMMIT", old.commit, new.commit),
            ("SHA256", old.sha256, new.sha256),
        )
        yield from (f"lost its {name}" for name, before, after in columns if before.text and not after.text)


def _weaker_claim(old: Claim, new: Claim) -> Iterator[str]:
    before, after = values.parse_bound(old.value), values.parse_bound(new.value)
    if after and not before:
        yield f"turned from the value {shorten(old.value)} into the bound {new.value}"
    elif after and before and _is_looser(before, after):
        yield f"has the looser bound {new.value}, for {old.value}"
    if old.cross_check and not new.cross_check:
        yield "lost its CROSS-CHECK"
    elif new.cross_check and _is_second_route(old) and not _is_second_route(new):
        yield f"now has a CROSS-CHECK that cannot disagree: {shorten(new.cross_check.text)}"
    if new.revision and not old.revision:
        yield f"is now about the commit {new.revision} only"


def _is_second_route(claim: Claim) -> bool:
    text = claim.cross_check.text if claim.cross_check else ""
    return text.split() not in ([], claim.command.text.split()) and not _CANNOT_FAIL.fullmatch(text)


def _is_looser(old: values.NumericBound, new: values.NumericBound) -> bool:
    """Whether the new bound admits a number that the old one does not."""
    limits = Decimal(old.limit), Decimal(new.limit)
    samples = (*limits, sum(limits) / 2, min(limits) - 1, max(limits) + 1)
    return any(new.is_satisfied_by(Decimal(number)) and not old.is_satisfied_by(Decimal(number)) for number in samples)


def has_vacuous_command(row: Claim | Invariant) -> bool:
    text = row.command.text
    return bool(_CANNOT_FAIL.fullmatch(text) or (isinstance(row, Invariant) and _SWALLOWS.search(text)))


def _changed(old: CheckedRow, new: CheckedRow) -> Iterator[str]:
    if isinstance(old, Claim | Invariant) and isinstance(new, Claim | Invariant) and not any(_weaker(old, new)):
        for name, before, after in zip(("command", "CROSS-CHECK"), old.commands, new.commands, strict=False):
            if before.text.split() != after.text.split():
                yield f"has another {name}; it was: {shorten(before.text)}"
    elif isinstance(old, Pin) and isinstance(new, Pin) and old.where.text != new.where.text:
        yield f"is now looked for in {shorten(new.where.text)}, not in {shorten(old.where.text)}"


def find_weakened_settings(before: Config, after: Config) -> Iterator[str]:
    yield from (f"`exclude` gained {shorten(item)}" for item in after.exclude if item not in before.exclude)
    earlier = {str(item): item.max_findings or math.inf for item in before.accept}
    if gained := [str(item) for item in after.accept if (item.max_findings or math.inf) > earlier.get(str(item), 0)]:
        yield f"`accept` gained {format_list(map(shorten, gained), 3)}"
    yield from (f"`watch` lost {shorten(noun)}" for noun in before.watched_nouns if noun not in after.watched_nouns)
    rules = {(rule.series, rule.name): rule for rule in after.field_rules}
    for old in before.field_rules:
        new = rules.get((old.series, old.name))
        if (
            not new
            or new.first_id not in (None, old.first_id)
            or (old.allowed_values and not set(new.allowed_values or [None]) <= set(old.allowed_values))
        ):
            yield f"`fields` asks less of {shorten(old.label)} in the series {old.series}"
    was, now = before.disclosure, after.disclosure
    if (
        now.is_off > was.is_off
        or now.identifiers < was.identifiers
        or {*was.paths} - {*now.paths}
        or {own.regex for own in was.patterns} - {own.regex for own in now.patterns}
    ):
        yield "`disclosure` searches less"
    if APPEND_ONLY_MODES.index(after.append_only) < APPEND_ONLY_MODES.index(before.append_only):
        yield f"`append-only` went from {before.append_only} to {after.append_only}"
