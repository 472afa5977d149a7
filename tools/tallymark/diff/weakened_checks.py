"""Find the checks, verdicts and settings that demand less than they did in an earlier version of a record."""

import math
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from typing import NamedTuple

from tallymark.diff.renamed_paths import NO_RENAMES, RenamedPaths, is_same_but_for_renames
from tallymark.model.config import APPEND_ONLY_MODES, Config, FieldRule
from tallymark.model.entries import Entry
from tallymark.model.findings import Place
from tallymark.model.ids import IdKey
from tallymark.model.record import Record
from tallymark.model.rows import Assertion, Claim, Invariant, Pin, Verdict
from tallymark.util import values
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import format_list, shorten

CheckedRow = Claim | Invariant | Pin | Assertion

# "echo 2", "true" or "tallymark calc 1 + 1"
_CONSTANT_COMMAND = lazy_regex(r"(?:echo|printf|true|false|exit|:)(?: [^|;&`$<*]*)?|tallymark calc [^A-Z]*")
# "|| true" or "; exit 0" at the end of a command
_IGNORED_FAILURE = lazy_regex(r"(?:\|\||;) *(?:true|:|exit 0) *$")


class Weakening(NamedTuple):
    """A change that makes a check or a verdict demand less."""

    id: str
    place: Place
    description: str  # Completes a sentence whose subject is the id.
    is_certain: bool = True  # False if the check has only changed, and may be as strong as it was.


def find_weakened_rows(old: Record, new: Record, renamed_paths: RenamedPaths = NO_RENAMES) -> Iterator[Weakening]:
    """Yield the ways in which claims, invariants, pins and assertions were removed, weakened or changed."""
    new_rows = _index_checked_rows(new)
    findings = (problem.finding for problem in new.problems)
    malformed_keys = {new.find_key(each.id, each.path) for each in findings if each.id and each.status == "fail"}
    for old_row in _list_checked_rows(old):
        key = old_row.key
        place = _locate_row(old, new, key)
        if new_row := new_rows.get((type(old_row), key)):
            moved_row = _follow_renames(old_row, new_row, renamed_paths)
            for description in _describe_weakenings(moved_row, new_row):
                yield Weakening(old_row.id, place, description)
            for description in _describe_other_changes(moved_row, new_row):
                yield Weakening(old_row.id, place, description, is_certain=False)
        elif key not in malformed_keys:
            description = "is no longer in a table that checks it" if key in new.items_by_key else "was removed"
            yield Weakening(old_row.id, place, description)


def _list_checked_rows(record: Record) -> list[CheckedRow]:
    return [*record.claims, *record.invariants, *record.pins, *record.assertions]


def _index_checked_rows(record: Record) -> dict[tuple[type, IdKey], CheckedRow]:
    return {(type(row), row.key): row for row in reversed(_list_checked_rows(record))}


def pair_row_texts(old: Record, new: Record) -> Iterator[tuple[str, str, str]]:
    """Yield the document, the old text and the new text of each row whose commands, NEEDS or WHERE have changed."""
    new_rows = _index_checked_rows(new)
    for key, old_row in _index_checked_rows(old).items():
        if key in new_rows:
            old_text = _join_cells_with_paths(old_row)
            new_text = _join_cells_with_paths(new_rows[key])
            if old_text != new_text:
                yield _locate_row(old, new, key[1]).path, old_text, new_text


def _join_cells_with_paths(row: CheckedRow) -> str:
    if isinstance(row, Claim | Invariant):
        return "\n".join([*(command.text for command in row.commands), *map(str, row.prerequisites)])
    return row.where.text if isinstance(row, Pin) else ""


def _follow_renames(old: CheckedRow, new: CheckedRow, renamed_paths: RenamedPaths) -> CheckedRow:
    """Return the old row with the new commands, NEEDS and WHERE, as far as they have only followed renames."""
    if not renamed_paths:
        return old
    is_same = partial(is_same_but_for_renames, renamed_paths=renamed_paths)
    if isinstance(old, Pin) and isinstance(new, Pin) and is_same(old.where.text, new.where.text):
        return old._replace(where=new.where)
    if not isinstance(old, Claim | Invariant) or not isinstance(new, Claim | Invariant):
        return old
    if is_same(old.command.text, new.command.text):
        old = old._replace(command=new.command)
    if is_same(" ".join(map(str, old.prerequisites)), " ".join(map(str, new.prerequisites))):
        old = old._replace(prerequisites=new.prerequisites)
    if isinstance(old, Claim) and isinstance(new, Claim):
        return _follow_renames_in_cross_check(old, new, renamed_paths)
    return old


def _follow_renames_in_cross_check(old: Claim, new: Claim, renamed_paths: RenamedPaths) -> Claim:
    if not old.cross_check or not new.cross_check:
        return old
    is_same = is_same_but_for_renames(old.cross_check.text, new.cross_check.text, renamed_paths)
    return old._replace(cross_check=new.cross_check) if is_same else old


def _locate_row(old: Record, new: Record, key: IdKey) -> Place:
    """Return the row's place in the new record, or else the file that it was in."""
    if key in new.items_by_key:
        return new.items_by_key[key].place
    if key in old.items_by_key:
        return Place(old.items_by_key[key].place.path)
    return Place("AGENTS.md")


def _describe_weakenings(old: CheckedRow, new: CheckedRow) -> Iterator[str]:
    """Describe each change that certainly makes the row demand less."""
    if isinstance(old, Claim) and isinstance(new, Claim):
        yield from _describe_weaker_claim(old, new)
        yield from _describe_weaker_command(old, new)
    elif isinstance(old, Invariant) and isinstance(new, Invariant):
        yield from _describe_weaker_command(old, new)
        is_same_command = old.command.text.split() == new.command.text.split()
        if is_same_command and old.expected_exit_code != new.expected_exit_code:
            yield f"now expects exit {new.expected_exit_code} of the same command, not {old.expected_exit_code}"
    elif isinstance(old, Pin) and isinstance(new, Pin):
        yield from _describe_weaker_pin(old, new)


def _describe_weaker_claim(old: Claim, new: Claim) -> Iterator[str]:
    old_bound = values.parse_bound(old.value)
    new_bound = values.parse_bound(new.value)
    if new_bound and not old_bound:
        yield f"turned from the value {shorten(old.value)} into the bound {new.value}"
    elif new_bound and old_bound and _is_looser(old_bound, new_bound):
        yield f"has the looser bound {new.value}, for {old.value}"
    if old.cross_check and not new.cross_check:
        yield "lost its CROSS-CHECK"
    elif new.cross_check and _has_independent_cross_check(old) and not _has_independent_cross_check(new):
        yield f"now has a CROSS-CHECK that cannot disagree: {shorten(new.cross_check.text)}"
    if new.revision and not old.revision:
        yield f"is now about the commit {new.revision} only"


def _describe_weaker_command(old: Claim | Invariant, new: Claim | Invariant) -> Iterator[str]:
    if added_needs := [str(need) for need in new.prerequisites if need not in old.prerequisites]:
        yield f"now NEEDS {format_list(added_needs)}, and is skipped without"
    if old.witness and not new.witness:
        yield "lost its WITNESS"
    if has_vacuous_command(new) and not has_vacuous_command(old):
        yield f"now has a command that cannot fail: {shorten(new.command.text)}"


def _describe_weaker_pin(old: Pin, new: Pin) -> Iterator[str]:
    if old.match.text and not new.match.text:
        yield "lost its MATCH"
    if old.commit.text and not new.commit.text:
        yield "lost its COMMIT"
    if old.sha256.text and not new.sha256.text:
        yield "lost its SHA256"


def _has_independent_cross_check(claim: Claim) -> bool:
    """Tell whether the claim has a cross-check that is neither a copy of its command nor a constant."""
    text = claim.cross_check.text if claim.cross_check else ""
    words = text.split()
    return bool(words) and words != claim.command.text.split() and not _CONSTANT_COMMAND.fullmatch(text)


def _is_looser(old: values.NumericBound, new: values.NumericBound) -> bool:
    """Tell whether the new bound admits a number that the old one does not.

    A tolerance may move with what it measures, so it is looser only if it is wider, both in itself and as a share.
    """
    if "±" in (old.comparator, new.comparator):
        if old.comparator != new.comparator:
            return old.comparator == "±"
        is_wider_share = new.tolerance * abs(Decimal(old.limit)) > old.tolerance * abs(Decimal(new.limit))
        return new.tolerance > old.tolerance and (is_wider_share or not Decimal(old.limit))
    limits = (Decimal(old.limit), Decimal(new.limit))
    samples = (*limits, sum(limits, Decimal(0)) / 2, min(limits) - 1, max(limits) + 1)
    return any(new.is_satisfied_by(number) and not old.is_satisfied_by(number) for number in samples)


def has_vacuous_command(row: Claim | Invariant) -> bool:
    """Tell whether the row's command has a constant result, so that it checks nothing."""
    text = row.command.text
    if _CONSTANT_COMMAND.fullmatch(text):
        return True
    return isinstance(row, Invariant) and _IGNORED_FAILURE.search(text) is not None


def _describe_other_changes(old: CheckedRow, new: CheckedRow) -> Iterator[str]:
    """Describe each change that may or may not make the row demand less."""
    if isinstance(old, Claim | Invariant) and isinstance(new, Claim | Invariant):
        if any(_describe_weakenings(old, new)):
            return
        for name, old_command, new_command in zip(("command", "CROSS-CHECK"), old.commands, new.commands, strict=False):
            if old_command.text.split() != new_command.text.split():
                yield f"has another {name}; it was: {shorten(old_command.text)}"
    elif isinstance(old, Pin) and isinstance(new, Pin) and old.where.text != new.where.text:
        yield f"is now looked for in {shorten(new.where.text)}, not in {shorten(old.where.text)}"


def find_weakened_verdicts(old: Record, new: Record) -> Iterator[Weakening]:
    """Yield the verdicts whose expiry was removed, or was changed without new evidence."""
    new_verdicts = {verdict.key: verdict for verdict in new.verdicts}
    for old_verdict in old.verdicts:
        if not old_verdict.expiries or old_verdict.key not in new.items_by_key:
            continue
        old_expiry = old_verdict.expiries[0].text
        new_verdict = new_verdicts.get(old_verdict.key)
        place = new.items_by_key[old_verdict.key].place
        if not new_verdict or not new_verdict.expiries:
            yield Weakening(old_verdict.id, place, f"has lost its expiry, {shorten(old_expiry)}")
            continue
        is_expiry_changed = new_verdict.expiries[0].text != old_expiry
        if is_expiry_changed and _list_evidence(old, old_verdict) == _list_evidence(new, new_verdict):
            yield Weakening(old_verdict.id, place, "has another expiry, and no sign that it was checked again")


def _list_evidence(record: Record, verdict: Verdict) -> list[str]:
    """Return the texts that change when a verdict is checked again: its evidence and the dates of its checks."""
    item = record.items_by_key[verdict.key]
    text = record.documents[verdict.place.path].source.text
    evidence = [text[start:end].strip() for start, end in verdict.evidence_spans]
    if isinstance(item, Entry):
        evidence += item.render_field("rechecked")
    evidence += (row.date.text for row in record.assertions if row.key == verdict.key)
    return evidence


def find_weakened_settings(old: Config, new: Config) -> Iterator[str]:
    """Describe each change of the settings that makes the checker demand less."""
    for pattern in new.exclude:
        if pattern not in old.exclude:
            yield f"`exclude` gained {shorten(pattern)}"
    if accepted := _list_newly_accepted(old, new):
        yield f"`accept` gained {format_list(map(shorten, accepted), 3)}"
    for noun in old.watched_nouns:
        if noun not in new.watched_nouns:
            yield f"`watch` lost {shorten(noun)}"
    new_rules = {(rule.series, rule.name): rule for rule in new.field_rules}
    for rule in old.field_rules:
        if _is_field_rule_weaker(rule, new_rules.get((rule.series, rule.name))):
            yield f"`fields` asks less of {shorten(rule.label)} in the series {rule.series}"
    if _is_disclosure_narrower(old, new):
        yield "`disclosure` searches less"
    yield from _describe_narrower_stale_scope(old, new)
    if APPEND_ONLY_MODES.index(new.append_only) < APPEND_ONLY_MODES.index(old.append_only):
        yield f"`append-only` went from {old.append_only} to {new.append_only}"


def _describe_narrower_stale_scope(old: Config, new: Config) -> Iterator[str]:
    if new.stale.is_off and not old.stale.is_off:
        yield "`stale` was turned off"
        return
    for pattern in old.stale.include:
        if pattern not in new.stale.include:
            yield f"`stale.include` lost {shorten(pattern)}"


def _list_newly_accepted(old: Config, new: Config) -> list[str]:
    """Return the items of `accept` that are new, or that accept more findings than before."""
    old_limits = {str(item): item.max_findings or math.inf for item in old.accept}
    return [str(item) for item in new.accept if (item.max_findings or math.inf) > old_limits.get(str(item), 0)]


def _is_field_rule_weaker(old: FieldRule, new: FieldRule | None) -> bool:
    """Tell whether a field rule was removed, starts at another id, applies more seldom, or allows a further value."""
    if not new or new.first_id not in (None, old.first_id):
        return True
    old_conditions = {condition.name: condition.values for condition in old.conditions}
    for condition in new.conditions:
        if condition.name not in old_conditions or not _has_all_values(
            condition.values, old_conditions[condition.name]
        ):
            return True
    if not old.allowed_values:
        return False
    return not new.allowed_values or not _has_all_values(old.allowed_values, new.allowed_values)


def _has_all_values(values: tuple[str, ...], wanted_values: tuple[str, ...]) -> bool:
    return set(map(str.casefold, wanted_values)) <= set(map(str.casefold, values))


def _is_disclosure_narrower(old_config: Config, new_config: Config) -> bool:
    """Tell whether the search for leaks was turned off, or covers fewer identifiers, paths or patterns."""
    old = old_config.disclosure
    new = new_config.disclosure
    if (new.is_off and not old.is_off) or (old.should_find_identifiers and not new.should_find_identifiers):
        return True
    lost_paths = set(old.paths) - set(new.paths)
    lost_patterns = {pattern.regex for pattern in old.patterns} - {pattern.regex for pattern in new.patterns}
    return bool(lost_paths or lost_patterns)
