"""Codex: OpenAI's items, each the `payload` of a `response_item`. An `event_msg` only repeats one."""

from collections.abc import Iterator

from tallymark.agents.audit.formats import responses
from tallymark.agents.audit.formats.json_values import JsonObject, as_json_object, get_first_string
from tallymark.model.transcripts import COMPACTION_GAP, SessionStart, TranscriptEvent


def parse_codex_record(record: JsonObject) -> Iterator[TranscriptEvent]:
    kind, payload = record.get("type"), as_json_object(record.get("payload"))
    if kind == "response_item":
        yield from responses.parse_response_item(payload)
    elif kind == "session_meta":
        yield SessionStart(
            get_first_string(payload, "id"), get_first_string(record, "timestamp"), get_first_string(payload, "cwd")
        )
    elif kind == "compacted" or payload.get("type") == "context_compacted":
        yield COMPACTION_GAP
