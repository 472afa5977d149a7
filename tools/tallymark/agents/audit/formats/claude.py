"""Parse Claude Code records, which have a `type` and a `message` whose content is a list of blocks."""

from collections.abc import Iterator

from tallymark.agents.audit.formats import calls, notices
from tallymark.agents.audit.formats.json_values import (
    JsonObject,
    as_json_object,
    as_json_objects,
    extract_content_text,
    get_first_string,
)
from tallymark.model.agents import BACKGROUND_STATUSES
from tallymark.model.transcripts import (
    COMPACTION_GAP,
    CONTINUATION_GAP,
    AgentMessage,
    BackgroundNotice,
    SessionStart,
    TranscriptCallResult,
    TranscriptEvent,
    UserPrompt,
)
from tallymark.syntax.agent_names import parse_agent_status


class ClaudeTranscriptParser:
    """Parse the records of one conversation, skipping those that a resumed session repeats in its own file."""

    def __init__(self) -> None:
        self._seen_uuids: set[str] = set()

    def parse_record(self, record: JsonObject) -> Iterator[TranscriptEvent]:
        """Yield the events of a record. The first record with a `uuid` also starts the session."""
        uuid = get_first_string(record, "uuid")
        if uuid in self._seen_uuids:
            return
        if uuid:
            if not self._seen_uuids:
                yield from _parse_session_start(record)
            self._seen_uuids.add(uuid)
        yield from _parse_record_content(record)


def _parse_session_start(record: JsonObject) -> Iterator[TranscriptEvent]:
    yield SessionStart(
        session_id=get_first_string(record, "sessionId"),
        time=get_first_string(record, "timestamp"),
        folder=get_first_string(record, "cwd"),
    )
    if record.get("parentUuid") and not record.get("isSidechain"):
        yield CONTINUATION_GAP


def _parse_record_content(record: JsonObject) -> Iterator[TranscriptEvent]:
    record_type = record.get("type")
    content = as_json_object(record.get("message")).get("content")
    if record.get("isCompactSummary") or record.get("subtype") == "compact_boundary":
        yield COMPACTION_GAP
    elif record_type == "assistant" and not record.get("isApiErrorMessage"):
        yield from parse_assistant_content(content)
    elif record_type == "user":
        yield from parse_tool_result_blocks(content, details=as_json_object(record.get("toolUseResult")))
        for event in notices.parse_user_text(extract_content_text(content)):
            if not (record.get("isMeta") and isinstance(event, UserPrompt)):  # The user did not write a meta record.
                yield event
    elif record_type == "queue-operation":
        yield from notices.parse_background_notices(extract_content_text(record.get("content")))
    elif record_type == "attachment":
        attachment = as_json_object(record.get("attachment"))
        text = extract_content_text(attachment.get("prompt") or attachment.get("content"))
        yield from notices.parse_background_notices(text)


def parse_assistant_content(content: object) -> Iterator[TranscriptEvent]:
    """Yield the text of an assistant's message, and then its tool calls."""
    if text := extract_content_text(content):
        yield AgentMessage(text)
    for block in as_json_objects(content):
        if block.get("type") == "tool_use":
            call_id = get_first_string(block, "id")
            yield calls.parse_tool_call(call_id, get_first_string(block, "name"), block.get("input"))


def parse_tool_result_blocks(content: object, details: JsonObject) -> Iterator[TranscriptEvent]:
    """Yield the events of the tool results in a user's message. `details` is the record's `toolUseResult`."""
    task = as_json_object(details.get("task"))
    for block in as_json_objects(content):
        if block.get("type") != "tool_result":
            continue
        call_id = get_first_string(block, "tool_use_id")
        for event in calls.parse_tool_result(call_id, block.get("content"), is_error=bool(block.get("is_error"))):
            if details and isinstance(event, TranscriptCallResult):
                yield _apply_details(event, details)
            else:
                yield event
        if task or "shellId" in details:  # The call asked about a background task.
            status = get_first_string(task, "status") or get_first_string(details, "status")
            yield BackgroundNotice(
                handle=get_first_string(task | details, "task_id", "shellId"),
                outcome=parse_agent_status(status) or "unfinished",
                text=extract_content_text(block.get("content")),
            )


def _apply_details(result: TranscriptCallResult, details: JsonObject) -> TranscriptCallResult:
    """Return the result with the outcome and handle from `toolUseResult`, unless the call is known to have failed."""
    if result.outcome not in ("completed", "unfinished"):
        return result
    status = get_first_string(details, "status")
    handle = get_first_string(details, "agentId", "backgroundTaskId", "agent_id", "taskId")
    if status in BACKGROUND_STATUSES or details.get("backgroundTaskId"):
        return result._replace(outcome="unfinished", handle=handle, is_end_observable=status == "async_launched")
    if details.get("interrupted") is True:
        return result._replace(outcome="cancelled", handle=handle or result.handle)
    return result._replace(outcome=parse_agent_status(status) or result.outcome, handle=handle or result.handle)
