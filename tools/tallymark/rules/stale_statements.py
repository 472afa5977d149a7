"""What the five `stale-*` rules share: reporting statements that were true, are false now, and read as present."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from tallymark.fixes.statements import build_statement_edits
from tallymark.model.errors import UNSHALLOW_HINT, CheckError
from tallymark.model.facts import STATEMENT_FACTS, Facts
from tallymark.model.faults import Fault
from tallymark.model.findings import Finding, Place, StaleSpan
from tallymark.model.record import Record
from tallymark.model.rule_definitions import Check, Rule, never
from tallymark.model.statements import Quote, StaleStatement, StatementFacts, StatementKind, StatementResults
from tallymark.rules.fix_hints import suggest_fix
from tallymark.util.text import format_count, shorten

_REFETCH_HINT = "check a clone that was made without --filter"


def build_stale_rule(
    kind: StatementKind,
    describe: Callable[[StaleStatement], str],
    fix_purpose: str,
    faults: Callable[[Record], Iterator[Fault]],
) -> Rule:
    """Return the rule for one kind of statement. `describe` gives a finding's message."""
    check = Check(
        name=f"stale-{kind}",
        run=partial(_check, kind, describe, fix_purpose),
        faults=faults,
        needs=(STATEMENT_FACTS[kind],),
        is_in_use_by_statements=partial(_has_statements, kind),
        should_run_on_draft=never,
    )
    return Rule(checks=[check], count_checked=partial(_count_statements, kind))


def _has_statements(kind: StatementKind, statements: StatementFacts) -> bool:
    return statements.results.get(kind, StatementResults()) != StatementResults()


def _count_statements(kind: StatementKind, record: Record, facts: Facts) -> dict[str, int]:
    results = facts.statements.results.get(kind, StatementResults())
    return {"statements": results.true_count + len(results.stale)}


def _check(
    kind: StatementKind, describe: Callable[[StaleStatement], str], fix_purpose: str, record: Record, facts: Facts
) -> Iterator[Finding]:
    all_results = facts.statements.results
    rule = f"stale-{kind}"
    for stale in all_results.get(kind, StatementResults()).stale:
        yield _build_finding(record, rule, stale, describe(stale), fix_purpose)
    for path in all_results.get(kind, StatementResults()).broken_manifests:
        message = f"{path} does not parse, so no {kind} in a document is compared with it"
        yield Finding(rule=rule, status="note", message=message, place=Place(path), hint="fix the file")
    # What concerns all five rules is reported once, by the first that it applies to.
    if kind == next((other for other, results in all_results.items() if results.undecided), None):
        yield _report_undecided(rule, [quote for results in all_results.values() for quote in results.undecided], facts)
    if kind == next(iter(all_results), None):
        for path, error in facts.statements.read_errors.items():
            message = f"{error.message}, so its statements are not checked"
            yield Finding(rule=rule, status="skip", message=message, place=Place(path), hint=error.hint)


def _get_place(quote: Quote) -> Place:
    return quote.document.source.to_place(quote.span.start)


def _build_finding(record: Record, rule: str, stale: StaleStatement, message: str, fix_purpose: str) -> Finding:
    commit = stale.false_since
    if commit:
        detail = f'true until {commit.hash[:7]} ({commit.date}, "{shorten(commit.subject, 72)}")'
    else:
        detail = "true until a change that is not committed yet"
    finding = Finding(
        rule=rule,
        status="fail",
        message=message,
        place=_get_place(stale.quote),
        hint="correct the text; if it is about the past, put <!--=historic--> after it",
        expected=stale.quote.text,
        actual=stale.actual,
        about=stale.about,
        detail=detail,
        stale_span=StaleSpan(true_at=stale.true_at, false_since=commit.hash if commit else None),
    )
    if stale.doubt:
        return replace(finding, status="note", message=f"{message}; {stale.doubt}")
    if stale.replacement is None:
        return finding
    try:
        edits = build_statement_edits(stale.quote, stale.replacement, is_version=rule == "stale-version")
    except CheckError as error:
        return replace(finding, hint=f"correct the text by hand: {error.message}")
    return suggest_fix(record, finding, edits, fix_purpose)


def _report_undecided(rule: str, quotes: list[Quote], facts: Facts) -> Finding:
    lack = "is shallow" if facts.is_shallow else "lacks the contents of old files"
    statements = format_count(len(quotes), "statement")
    return Finding(
        rule=rule,
        status="pending",
        message=f"this clone {lack}, so it cannot tell whether {statements} with no match in the files went stale",
        hint=UNSHALLOW_HINT if facts.is_shallow else _REFETCH_HINT,
        related=tuple(sorted(map(_get_place, quotes))),
    )
