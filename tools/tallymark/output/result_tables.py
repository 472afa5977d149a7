"""The results of `witness` and `history` as text tables."""

from collections import Counter
from collections.abc import Sequence

from tallymark.model.witness_results import FailureSpan, HistoryEvent, WitnessResult
from tallymark.output.tables import format_table
from tallymark.util.text import format_count, shorten


def format_witness_results(results: Sequence[WitnessResult]) -> tuple[str, str]:
    """Return the table of results, and a line that sums them up."""
    rows = [
        (result.status, result.check, shorten(result.fault, 48) or "-", shorten(result.observation, 64))
        for result in results
    ]
    table = format_table(("RESULT", "CHECK", "FAULT", "SEEN"), rows)
    counts = Counter(result.status for result in results)
    summary = f"{counts['witnessed']} of {len(results)} witnessed"
    summary += "".join(f", {counts[status]} {status}" for status in ("vacuous", "unwitnessed") if counts[status])
    return table, summary


def format_history_results(
    commit_count: int, spans: Sequence[FailureSpan], events: Sequence[HistoryEvent]
) -> tuple[str, str]:
    """Return the tables of failure spans and of events as one text, and a line that sums them up."""
    span_rows = [
        (
            span.start_date,
            span.first_commit[:7],
            describe_span_end(span),
            span.commit_count,
            span.days,
            describe_span_subject(span),
            shorten(span.message, 80),
        )
        for span in spans
    ]
    event_rows = [
        (event.date, event.commit[:7], event.kind, event.id or "-", event.path, shorten(event.message, 100))
        for event in events
    ]
    span_table = format_table(("SINCE", "FIRST", "END", "COMMITS", "DAYS", "CHECK", "WHAT WAS FALSE"), span_rows)
    event_table = format_table(("DATE", "COMMIT", "EVENT", "ID", "FILE", "WHAT"), event_rows)
    return span_table + event_table, format_history_summary(commit_count, spans, events)


def format_history_summary(commit_count: int, spans: Sequence[FailureSpan], events: Sequence[HistoryEvent]) -> str:
    """Return one line with the numbers of commits, failure spans, open spans and events."""
    open_count = sum(not span.closing_commit for span in spans)
    span_summary = f"{format_count(len(spans), 'span')} in which something was false, {open_count} still open"
    return f"{format_count(commit_count, 'commit')} replayed: {span_summary}, {format_count(len(events), 'event')}"


def describe_span_subject(span: FailureSpan) -> str:
    """Return what failed, as in `claim DRV-02` or `link README.md`."""
    return f"{span.rule} {span.id or span.path or ''}"


def describe_span_end(span: FailureSpan) -> str:
    """Return how the span ended, as in `fixed in 1a2b3c4`, or else `still false`."""
    return f"{span.resolution} in {span.closing_commit[:7]}" if span.closing_commit else "still false"
