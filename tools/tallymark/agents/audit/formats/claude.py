"""Claude Code: a record has a `type` and a `message`, whose content is blocks."""

from collections.abc import Iterator

from tallymark.agents.audit.formats import calls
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
    """A resumed session may repeat records of its own file."""

    def __init__(self) -> None:
        self._seen: set[str] = set()

    def parse_record(self, record: JsonObject) -> Iterator[TranscriptEvent]:
        kind, uuid, message = (
            record.get("type"),
            get_first_string(record, "uuid"),
            as_json_object(record.get("message")),
        )
        if uuid in self._seen:
            return
        if uuid and not self._seen:
            yield SessionStart(
                get_first_string(record, "sessionId"),
                get_first_string(record, "timestamp"),
                get_first_string(record, "cwd"),
            )
            if record.get("parentUuid") and not record.get("isSidechain"):
                yield CONTINUATION_GAP
        self._seen.update([uuid] if uuid else ())
        if record.get("isCompactSummary") or record.get("subtype") == "compact_boundary":
            yield COMPACTION_GAP
        elif kind == "assistant" and not record.get("isApiErrorMessage"):
            yield from parse_assistant_content(message.get("content"))
        elif kind == "user":
            yield from parse_tool_result_blocks(message.get("content"), as_json_object(record.get("toolUseResult")))
            events = calls.parse_user_text(extract_content_text(message.get("content")))
            yield from (one for one in events if not (record.get("isMeta") and isinstance(one, UserPrompt)))
        elif kind == "queue-operation":
            yield from calls.parse_background_notices(extract_content_text(record.get("content")))
        elif kind == "attachment":
            attachment = as_json_object(record.get("attachment"))
            yield from calls.parse_background_notices(
                extract_content_text(attachment.get("prompt") or attachment.get("content"))
            )


def parse_assistant_content(content: object) -> Iterator[TranscriptEvent]:
    if text := extract_content_text(content):
        yield AgentMessage(text)
    for block in as_json_objects(content):
        if block.get("type") == "tool_use":
            yield calls.parse_tool_call(
                get_first_string(block, "id"), get_first_string(block, "name"), block.get("input")
            )


def parse_tool_result_blocks(content: object, details: JsonObject) -> Iterator[TranscriptEvent]:
    status, task = get_first_string(details, "status"), as_json_object(details.get("task"))
    for block in (one for one in as_json_objects(content) if one.get("type") == "tool_result"):
        for event in calls.parse_tool_result(
            get_first_string(block, "tool_use_id"), block.get("content"), bool(block.get("is_error"))
        ):
            yield _detailed(event, details) if isinstance(event, TranscriptCallResult) and details else event
        if task or "shellId" in details:
            handle, ending = (
                get_first_string(task | details, "task_id", "shellId"),
                parse_agent_status(get_first_string(task, "status") or status),
            )
            yield BackgroundNotice(handle, ending or "unfinished", extract_content_text(block.get("content")))


def _detailed(result: TranscriptCallResult, details: JsonObject) -> TranscriptCallResult:
    status, handle = (
        get_first_string(details, "status"),
        get_first_string(details, "agentId", "backgroundTaskId", "agent_id", "taskId"),
    )
    if result.outcome not in ("completed", "unfinished"):
        return result
    if status in BACKGROUND_STATUSES or details.get("backgroundTaskId"):
        return result._replace(outcome="unfinished", handle=handle, is_end_observable=status == BACKGROUND_STATUSES[0])
    outcome = "cancelled" if details.get("interrupted") is True else parse_agent_status(status) or result.outcome
    return result._replace(outcome=outcome, handle=handle or result.handle)
