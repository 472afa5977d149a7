"""What a call does, by its tool's name, and how it ended, by its result. Every format shares these."""

import re
import shlex
from collections.abc import Iterator

from tallymark.agents.audit.formats.json_values import (
    JsonObject,
    as_json_object,
    decode_json_object,
    extract_content_text,
    get_first_string,
)
from tallymark.model.agents import DEFAULT_AGENT_TYPE, DISPATCH_TOOLS
from tallymark.model.transcripts import (
    COMPACTION_GAP,
    BackgroundNotice,
    CallOutcome,
    DispatchAction,
    OtherAction,
    ShellAction,
    TranscriptCall,
    TranscriptCallResult,
    TranscriptEvent,
    UserPrompt,
    WriteAction,
)
from tallymark.syntax.agent_names import classify_agent_error, parse_agent_status
from tallymark.util.regexes import lazy_regex

_DISPATCHES = {*DISPATCH_TOOLS, "task", "spawn_agent", "dispatch_agent", "delegate_task"}
_SHELL = lazy_regex(r"(?i)bash|powershell|terminal|(?:local_|run_)?shell(?:_command)?|(?:exec|run|execute)_command")
_WRITER = lazy_regex(
    r"(?i)(?:multi|notebook)?edit(?:_?file)?|(?:write|create_|strreplace)_?file|write|(?:apply_)?patch|\w*_replace\w*"
)
_PATCHED = lazy_regex(r"\*\*\* (?:Add|Update|Delete) File: ([^\n\\]+)")
# Only what stands before a command's own output is the harness's.
_HEAD_LINE = r"\A(?:(?:Chunk ID|Wall time)[^\n]*\n){0,2}"
_EXIT = lazy_regex(rf"(?i){_HEAD_LINE}(?:Process exited with code|Exit code:?) (-?[0-9]+)")
_RUNNING = lazy_regex(
    rf"{_HEAD_LINE}(?:Process running with session ID |Command running in background with ID: "
    r"|Async agent launched[^\n]*\nagentId: |task_id: (?=\S+\nkind: ))([\w-]+)"
)
_ERROR = lazy_regex(
    r"(?i)\s*(?:<system>)?(?:error(?::| \(|\s*\Z)|<tool_use_error>|aborted\b|[\w ]{0,30} failed: "
    r"|(?:the )?(?:task|(?:sub-?)?agent|command) (?:timed out|crashed|was (?:killed|cancell?ed)|type \S+ not found))"
)
_TASK = lazy_regex(r"(?:<task[-_]id>|^Task ID: |^task_id: )([\w-]+)", re.MULTILINE)
_STATUS = lazy_regex(r"(?:<status>|^[Ss]tatus: )(\w+)", re.MULTILINE)
_SUMMARY = lazy_regex(
    r"\s*(?:<system>)?(?:This session is being continued from|Previous context has been compacted"
    r"|Another language model started to solve)"
)
_HARNESS = lazy_regex(r"\s*(?:<(?!command-|bash-)[a-z][\w -]*[>=]|Stop hook feedback|# AGENTS\.md instructions)")


def parse_tool_call(id: str, tool: str, given: object) -> TranscriptCall:
    arguments, name = decode_json_object(given), tool.removeprefix("functions.")
    if name in _DISPATCHES:
        agent = get_first_string(
            arguments, "subagent_type", "agent_type", "subagent_name", "agent", "agent_name"
        ).strip()
        label = f"{get_first_string(arguments, 'name', 'task_name')} {get_first_string(arguments, 'description')}"
        prompt = get_first_string(arguments, "prompt", "message", "task", "goal")
        return TranscriptCall(id, tool, DispatchAction(agent or DEFAULT_AGENT_TYPE, label, prompt))
    if _SHELL.fullmatch(name):
        return TranscriptCall(
            id, tool, ShellAction(_command(arguments.get("command") or arguments.get("cmd") or given))
        )
    if _WRITER.fullmatch(name) and arguments.get("command") != "view":
        path = get_first_string(arguments, "file_path", "path", "notebook_path")
        return TranscriptCall(
            id, tool, WriteAction((path,) if path else tuple(_PATCHED.findall(str(arguments or given))))
        )
    return TranscriptCall(id, tool, OtherAction(str(given)))


def _command(value: object) -> str:
    return shlex.join(map(str, value)) if isinstance(value, list) else value if isinstance(value, str) else ""


def parse_tool_result(id: str, content: object, is_error: bool | None = None) -> Iterator[TranscriptEvent]:
    """With no `is_error` from the format, the text must say how the call ended."""
    text = extract_content_text(content)
    fields = (
        as_json_object(content)
        if is_error is not None
        else decode_json_object(content if isinstance(content, dict) else text)
    )
    text = (
        "\n".join(filter(None, (get_first_string(fields, key) for key in ("output", "stdout", "stderr", "error"))))
        or text
    )
    yield from _reports(fields)
    if text.startswith(("<retrieval_status>", "retrieval_status: ")):
        yield from parse_background_notices(text)
    if handle := _RUNNING.match(text):
        yield TranscriptCallResult(id, "unfinished", text, handle[1], is_end_observable=handle[0].startswith("Async"))
    elif "status" not in fields and (agent := get_first_string(fields, "agent_id", "task_name")):
        yield TranscriptCallResult(id, "unfinished", text, agent, is_end_observable=False)
    else:
        yield TranscriptCallResult(id, _outcome(fields, text, is_error), text)


def _outcome(fields: JsonObject, text: str, is_error: bool | None) -> CallOutcome:
    exit = get_first_string(as_json_object(fields.get("metadata")) | fields, "exit_code", "returncode")
    if exit := exit or (match[1] if is_error is not False and (match := _EXIT.match(text)) else ""):
        return "completed" if exit == "0" else "failed"
    if is_error or (is_error is None and (fields.get("error") or fields.get("is_error") or _ERROR.match(text))):
        return classify_agent_error(text[:300])
    status = get_first_string(fields, "status")
    return "unfinished" if status in ("running", "async_launched") else parse_agent_status(status) or "completed"


def _reports(fields: JsonObject) -> Iterator[BackgroundNotice]:
    """Codex gives an agent's state as `"running"` or `{"completed": "its answer"}`, for one or by their ids."""
    status, agent = fields.get("status"), get_first_string(fields, "agent_id", "agent_path")
    for handle, state in ({agent: status} if agent else as_json_object(status)).items():
        word, text = next(iter(state.items()), ("", "")) if isinstance(state, dict) else (state, "")
        if ending := parse_agent_status(str(word)):
            yield BackgroundNotice(handle, ending, str(text))


def parse_background_notices(text: str) -> Iterator[BackgroundNotice]:
    if text.lstrip().startswith("<subagent_notification>"):
        yield from _reports(decode_json_object(text.partition(">")[2].rpartition("<")[0]))
    elif text.lstrip().startswith(("<task-notification>", "<notification ", "<retrieval_", "retrieval_", "<system-")):
        for part in text.split("<task-notification>"):
            if (task := _TASK.search(part)) and (status := _STATUS.search(part)):
                yield BackgroundNotice(task[1], parse_agent_status(status[1]) or "unfinished", part)


def parse_user_text(text: str) -> Iterator[TranscriptEvent]:
    """A harness speaks in the user's role too."""
    if _SUMMARY.match(text):
        yield COMPACTION_GAP
    elif _HARNESS.match(text):
        yield from parse_background_notices(text)
    elif text:
        yield UserPrompt(text)
