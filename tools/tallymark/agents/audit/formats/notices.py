"""Parse what a harness itself writes into a transcript: news of background work, and summaries after a compaction."""

import re
from collections.abc import Iterator

from tallymark.agents.audit.formats.json_values import JsonObject, as_json_object, decode_json_object, get_first_string
from tallymark.model.transcripts import COMPACTION_GAP, BackgroundNotice, TranscriptEvent, UserPrompt
from tallymark.syntax.agent_names import parse_agent_status
from tallymark.util.regexes import lazy_regex

_TASK_NOTICE_PREFIXES = ("<task-notification>", "<notification ", "<retrieval_", "retrieval_", "<system-")
# `<task-id>b7` or `Task ID: b7`.
_TASK_ID = lazy_regex(r"(?:<task[-_]id>|^Task ID: |^task_id: )([\w-]+)", re.MULTILINE)
# `<status>completed` or `Status: failed`.
_TASK_STATUS = lazy_regex(r"(?:<status>|^[Ss]tatus: )(\w+)", re.MULTILINE)
# `This session is being continued from a previous conversation.`
_COMPACTION_SUMMARY_START = lazy_regex(
    r"\s*(?:<system>)?(?:This session is being continued from|Previous context has been compacted"
    r"|Another language model started to solve)"
)
# `<system-reminder>` or `Stop hook feedback`, but not `<command-name>`, which wraps a command that the user typed.
_HARNESS_MESSAGE_START = lazy_regex(
    r"\s*(?:<(?!command-|bash-)[a-z][\w -]*[>=]|Stop hook feedback|# AGENTS\.md instructions)"
)


def parse_user_text(text: str) -> Iterator[TranscriptEvent]:
    """Yield the events of a message in the user's role, which may come from the user or from the harness."""
    if _COMPACTION_SUMMARY_START.match(text):
        yield COMPACTION_GAP
    elif _HARNESS_MESSAGE_START.match(text):
        yield from parse_background_notices(text)
    elif text:
        yield UserPrompt(text)


def parse_background_notices(text: str) -> Iterator[BackgroundNotice]:
    """Yield a notice for each background task or agent whose status the text reports."""
    stripped = text.lstrip()
    if stripped.startswith("<subagent_notification>"):
        between_tags = text.partition(">")[2].rpartition("<")[0]
        yield from parse_agent_states(decode_json_object(between_tags))
    elif stripped.startswith(_TASK_NOTICE_PREFIXES):
        for part in text.split("<task-notification>"):
            if (task_id := _TASK_ID.search(part)) and (status := _TASK_STATUS.search(part)):
                yield BackgroundNotice(task_id[1], parse_agent_status(status[1]) or "unfinished", part)


def parse_agent_states(fields: JsonObject) -> Iterator[BackgroundNotice]:
    """Yield a notice for each Codex agent that has ended.

    A state looks like `"running"` or `{"completed": "its answer"}`. The `status` field holds the state of one agent, or
    the states of several by their ids.
    """
    status = fields.get("status")
    agent_id = get_first_string(fields, "agent_id", "agent_path")
    states_by_id = {agent_id: status} if agent_id else as_json_object(status)
    for handle, state in states_by_id.items():
        state_name = state
        answer = ""
        if isinstance(state, dict):
            state_name, answer = next(iter(state.items()), ("", ""))
        if outcome := parse_agent_status(str(state_name)):
            yield BackgroundNotice(handle, outcome, str(answer))
