"""Codex: OpenAI's items, each the `payload` of a `response_item`. An `event_msg` only repeats one."""

from collections.abc import Iterator

from tallymark.agents.audit.formats import responses
from tallymark.agents.audit.formats.values import Record, first, mapping
from tallymark.model.transcripts import COMPACTION, Event, Opened


def events(record: Record) -> Iterator[Event]:
    kind, payload = record.get("type"), mapping(record.get("payload"))
    if kind == "response_item":
        yield from responses.events(payload)
    elif kind == "session_meta":
        yield Opened(first(payload, "id"), first(record, "timestamp"), first(payload, "cwd"))
    elif kind == "compacted" or payload.get("type") == "context_compacted":
        yield COMPACTION
