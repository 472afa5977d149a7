"""Taking the edits that the findings offer."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from tallymark.checker import chosen, examine
from tallymark.edit.draft import Draft
from tallymark.edit.draft_checks import ROUNDS, recount
from tallymark.facts.command_runner import Runner
from tallymark.model import limits
from tallymark.model.errors import Refusal
from tallymark.model.facts import Facts, Output
from tallymark.model.findings import Finding, Report
from tallymark.model.ids import Key, key_of, key_of_typed
from tallymark.model.paths import SETTINGS
from tallymark.session.session import Snapshot
from tallymark.util import values
from tallymark.util.text import did_you_mean

_VARIES = "`fix` leaves this, because the command gives another value each time; write a bound, such as <= 100"
_FEEDS_BACK = "`fix` leaves this, because the command reads the text that it would change"


def fix(draft: Draft) -> tuple[Report, dict[Key, str]]:
    """Put the offered edits into the draft: all, or those of the rows that the user named.

    Return what `check` found, and why each row is left whose edit would not make it hold.
    """
    session = draft.session
    named = _find_named_rows(session.subject, session.options.confirmed)
    report, facts = examine(session.subject, chosen(session.options), strict=False, most=limits.FINDINGS)
    offered = [finding for finding in report.findings if finding.edits and (not named or _row_of(finding) in named)]
    if not offered or not facts:
        return report, {}
    for path in {edit.path for finding in offered for edit in finding.edits}:
        draft.require_unchanged(session.subject.record, path)
    left = dict.fromkeys(_find_varying_rows(session.subject, facts, offered), _VARIES)
    if named:
        draft.mend(finding for finding in offered if _row_of(finding) not in left)
        return report, left
    trial = draft.copy()
    _apply(trial, offered, left)
    rewrites = Counter(_row_of(finding) for finding in trial.mended if finding.rule == "claim")
    if unsettled := [row for row, times in rewrites.items() if row and times > ROUNDS]:
        left |= dict.fromkeys(unsettled, _FEEDS_BACK)
        _apply(draft, offered, left)
    else:
        draft.take(trial)
    return report, left


def explain_left(findings: Sequence[Finding], left: Mapping[Key, str]) -> list[Finding]:
    """Return the findings, with no edit and a hint that says why for those of the rows that were left."""
    reasons = (left.get(row) if (row := _row_of(finding)) and finding.edits else None for finding in findings)
    return [replace(one, edits=(), hint=why) if why else one for one, why in zip(findings, reasons, strict=True)]


def _apply(draft: Draft, offered: Sequence[Finding], left: Mapping[Key, str]) -> None:
    """Take the edits, apart from those of the rows that are left, and refresh the counts that they move."""
    if touched := draft.mend(explain_left(offered, left)):
        only_values = all(map(_row_of, offered))
        recount(draft, touched=touched if only_values else None, screen=lambda found: explain_left(found, left))


def _row_of(finding: Finding) -> Key | None:
    """Return the claim or pin whose value the finding is about."""
    is_a_value = finding.rule in ("claim", "marker") and finding.path != SETTINGS
    return key_of(finding.id) if is_a_value and finding.id else None


def _find_named_rows(snapshot: Snapshot, ids: Sequence[str]) -> set[Key]:
    for id in ids:
        rows = snapshot.record.bindable
        if key_of_typed(id) not in rows:
            guess = did_you_mean(id, (row.id for row in rows.values()))
            raise Refusal(f"{id} is no claim or pin{guess}", "name rows of a DERIVED or PINS table, or none to fix all")
    return set(map(key_of_typed, ids))


def _find_varying_rows(snapshot: Snapshot, facts: Facts, offered: Sequence[Finding]) -> list[Key]:
    """Run the shell commands of these findings again, and return the rows that then give something else."""
    keys = set(map(_row_of, offered))
    rows = [row for row in snapshot.record.claims if row.key in keys and not row.command.query]
    rows = [row for row in rows if isinstance(facts.outcomes[row.command], Output) and not values.bound(row.value)]
    runner = Runner(snapshot)
    runner.start(rows)
    again = runner.outcomes(rows)
    return [row.key for row in rows if facts.outcomes[row.command] != again[row.command]]
