"""The results of `witness` and `history` as JSON. Users rely on these keys."""

from tallymark.model.witness_results import Event, Stretch, Trial


def encode_witness_result(result: Trial) -> dict[str, object]:
    """Return an item of `trials`."""
    return {"check": result.check, "result": result.result, "fault": result.fault, "seen": result.seen}


def encode_failure_span(span: Stretch) -> dict[str, object]:
    """Return an item of `spans`."""
    return {
        "rule": span.rule,
        "id": span.id,
        "first": span.first,
        "fixed": span.fixed,
        "commits": span.commits,
        "days": span.days,
        "date": span.date,
        "ended": span.ended,
        "path": span.path,
        "message": span.message,
    }


def encode_history_event(event: Event) -> dict[str, object]:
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
