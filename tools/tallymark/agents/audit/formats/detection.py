"""Which reader takes a record. Its shape decides, so a file's name says nothing of its format."""

from collections.abc import Iterator

from tallymark.agents.audit.formats import chat, codex, responses
from tallymark.agents.audit.formats.claude import Claude
from tallymark.agents.audit.formats.values import Record, first, mapping
from tallymark.model.transcripts import EARLIER, Event


class Reader:
    """For one conversation. A record of an unknown type gives nothing."""

    def __init__(self) -> None:
        self._claude = Claude()

    def events(self, record: Record) -> Iterator[Event]:
        if "payload" in record:
            yield from codex.events(record)
        elif "role" in record:
            yield from chat.events(record)
        elif "uuid" in record or first(record, "type") in ("user", "assistant", "system", "queue-operation"):
            yield from self._claude.events(record)
        elif "type" in record:
            yield from responses.events(record)
        elif record.get("previous_response_id"):
            yield EARLIER
        else:  # One of a completion's `choices`.
            yield from chat.events(mapping(record.get("message")))
