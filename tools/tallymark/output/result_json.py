"""The results of `witness` and `history` as JSON. Users rely on these keys."""

from tallymark.model.witness_results import FailureSpan, HistoryEvent, WitnessResult


def encode_witness_result(result: WitnessResult) -> dict[str, object]:
    """Return an item of `trials`."""
    return {"check": result.check, "result": result.status, "fault": result.fault, "seen": result.observation}


def encode_failure_span(span: FailureSpan) -> dict[str, object]:
    """Return an item of `spans`."""
    return {
        "rule": span.rule,
        "id": span.id,
        "first": span.first_commit,
        "fixed": span.closing_commit,
        "commits": span.commit_count,
        "days": span.days,
        "date": span.start_date,
        "ended": span.resolution,
        "path": span.path,
        "message": span.message,
    }


def encode_history_event(event: HistoryEvent) -> dict[str, object]:
    """Return an item of `events`."""
    return {
        "kind": event.kind,
        "id": event.id,
        "commit": event.commit,
        "date": event.date,
        "path": event.path,
        "line": event.line,
        "message": event.message,
    }
