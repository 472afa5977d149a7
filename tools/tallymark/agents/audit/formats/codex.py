"""Parse Codex records, in which each `response_item` has an item of the OpenAI responses format as its `payload`."""

from collections.abc import Iterator

from tallymark.agents.audit.formats import responses
from tallymark.agents.audit.formats.json_values import JsonObject, as_json_object, get_first_string
from tallymark.model.transcripts import COMPACTION_GAP, SessionStart, TranscriptEvent


def parse_codex_record(record: JsonObject) -> Iterator[TranscriptEvent]:
    """Yield the events of a record. The text of an `event_msg` is ignored, because it only repeats an item."""
    record_type = record.get("type")
    payload = as_json_object(record.get("payload"))
    if record_type == "response_item":
        yield from responses.parse_response_item(payload)
    elif record_type == "session_meta":
        yield SessionStart(
            session_id=get_first_string(payload, "id"),
            time=get_first_string(record, "timestamp"),
            folder=get_first_string(payload, "cwd"),
        )
    elif record_type == "compacted" or payload.get("type") == "context_compacted":
        yield COMPACTION_GAP
