"""Claude Code: a record has a `type` and a `message`, whose content is blocks."""

from collections.abc import Iterator

from tallymark.agents.audit.formats import calls
from tallymark.agents.audit.formats.values import Record, first, mapping, records, text_of
from tallymark.model.agents import IN_THE_BACKGROUND
from tallymark.model.transcripts import COMPACTION, EARLIER, Event, Notice, Opened, Prompt, Returned, Said
from tallymark.syntax.agent_names import ending_named


class Claude:
    """A resumed session may repeat records of its own file."""

    def __init__(self) -> None:
        self._seen: set[str] = set()

    def events(self, record: Record) -> Iterator[Event]:
        kind, uuid, message = record.get("type"), first(record, "uuid"), mapping(record.get("message"))
        if uuid in self._seen:
            return
        if uuid and not self._seen:
            yield Opened(first(record, "sessionId"), first(record, "timestamp"), first(record, "cwd"))
            if record.get("parentUuid") and not record.get("isSidechain"):
                yield EARLIER
        self._seen.update([uuid] if uuid else ())
        if record.get("isCompactSummary") or record.get("subtype") == "compact_boundary":
            yield COMPACTION
        elif kind == "assistant" and not record.get("isApiErrorMessage"):
            yield from from_the_agent(message.get("content"))
        elif kind == "user":
            yield from results(message.get("content"), mapping(record.get("toolUseResult")))
            events = calls.from_the_user(text_of(message.get("content")))
            yield from (one for one in events if not (record.get("isMeta") and isinstance(one, Prompt)))
        elif kind == "queue-operation":
            yield from calls.notices(text_of(record.get("content")))
        elif kind == "attachment":
            attachment = mapping(record.get("attachment"))
            yield from calls.notices(text_of(attachment.get("prompt") or attachment.get("content")))


def from_the_agent(content: object) -> Iterator[Event]:
    if text := text_of(content):
        yield Said(text)
    for block in records(content):
        if block.get("type") == "tool_use":
            yield calls.call(first(block, "id"), first(block, "name"), block.get("input"))


def results(content: object, details: Record) -> Iterator[Event]:
    status, task = first(details, "status"), mapping(details.get("task"))
    for block in (one for one in records(content) if one.get("type") == "tool_result"):
        for event in calls.result(first(block, "tool_use_id"), block.get("content"), bool(block.get("is_error"))):
            yield _detailed(event, details) if isinstance(event, Returned) and details else event
        if task or "shellId" in details:
            handle, ending = first(task | details, "task_id", "shellId"), ending_named(first(task, "status") or status)
            yield Notice(handle, ending or "unfinished", text_of(block.get("content")))


def _detailed(result: Returned, details: Record) -> Returned:
    status, handle = first(details, "status"), first(details, "agentId", "backgroundTaskId", "agent_id", "taskId")
    if result.outcome not in ("completed", "unfinished"):
        return result
    if status in IN_THE_BACKGROUND or details.get("backgroundTaskId"):
        return result._replace(outcome="unfinished", handle=handle, is_followed=status == IN_THE_BACKGROUND[0])
    outcome = "cancelled" if details.get("interrupted") is True else ending_named(status) or result.outcome
    return result._replace(outcome=outcome, handle=handle or result.handle)
