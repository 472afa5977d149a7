"""Choose the parser for each record by the record's shape. The name of the file plays no part."""

from collections.abc import Iterator

from tallymark.agents.audit.formats import chat, codex, responses
from tallymark.agents.audit.formats.claude import ClaudeTranscriptParser
from tallymark.agents.audit.formats.json_values import JsonObject, as_json_object, get_first_string
from tallymark.model.transcripts import CONTINUATION_GAP, TranscriptEvent


class TranscriptParser:
    """Parse the records of one conversation, in any of the supported formats."""

    def __init__(self) -> None:
        self._claude = ClaudeTranscriptParser()

    def parse_record(self, record: JsonObject) -> Iterator[TranscriptEvent]:
        """Yield the events of a record, or nothing if its type is unknown."""
        if "payload" in record:
            yield from codex.parse_codex_record(record)
        elif "role" in record:
            yield from chat.parse_chat_message(record)
        elif "uuid" in record or get_first_string(record, "type") in ("user", "assistant", "system", "queue-operation"):
            yield from self._claude.parse_record(record)
        elif "type" in record:
            yield from responses.parse_response_item(record)
        elif record.get("previous_response_id"):
            yield CONTINUATION_GAP
        else:  # One of a completion's `choices`.
            yield from chat.parse_chat_message(as_json_object(record.get("message")))
