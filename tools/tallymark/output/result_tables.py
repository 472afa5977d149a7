"""The tables of `witness` and `history`, as text."""

from collections import Counter
from collections.abc import Sequence

from tallymark.model.witness_results import FailureSpan, HistoryEvent, WitnessResult
from tallymark.output.tables import format_table
from tallymark.util.text import format_count, shorten


def format_witness_results(trials: Sequence[WitnessResult]) -> tuple[str, str]:
    """The table, and the line that sums it up."""
    rows = [(one.status, one.check, shorten(one.fault, 48) or "-", shorten(one.observation, 64)) for one in trials]
    found = Counter(trial.status for trial in trials)
    rest = "".join(f", {found[result]} {result}" for result in ("vacuous", "unwitnessed") if found[result])
    return format_table(
        ("RESULT", "CHECK", "FAULT", "SEEN"), rows
    ), f"{found['witnessed']} of {len(trials)} witnessed{rest}"


def describe_span_end(one: FailureSpan) -> str:
    return f"{one.resolution} in {one.closing_commit[:7]}" if one.closing_commit else "still false"


def format_history_results(
    commits: int, stretches: Sequence[FailureSpan], events: Sequence[HistoryEvent]
) -> tuple[str, str]:
    spans = [
        (
            one.start_date,
            one.first_commit[:7],
            describe_span_end(one),
            one.commit_count,
            one.days,
            f"{one.rule} {one.id or one.path or ''}",
            shorten(one.message, 80),
        )
        for one in stretches
    ]
    happened = [
        (one.date, one.commit[:7], one.kind, one.id or "-", one.path, shorten(one.message, 100)) for one in events
    ]
    tables = format_table(("SINCE", "FIRST", "END", "COMMITS", "DAYS", "CHECK", "WHAT WAS FALSE"), spans)
    tables += format_table(("DATE", "COMMIT", "EVENT", "ID", "FILE", "WHAT"), happened)
    return tables, format_history_summary(commits, stretches, events)


def format_history_summary(commits: int, stretches: Sequence[FailureSpan], events: Sequence[HistoryEvent]) -> str:
    still = sum(not one.closing_commit for one in stretches)
    false = f"{format_count(len(stretches), 'span')} in which something was false, {still} still open"
    return f"{format_count(commits, 'commit')} replayed: {false}, {format_count(len(events), 'event')}"
