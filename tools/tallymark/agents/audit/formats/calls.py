"""Parse tool calls and their results, for every transcript format."""

import shlex
from collections.abc import Iterator

from tallymark.agents.audit.formats.json_values import (
    JsonObject,
    as_json_object,
    decode_json_object,
    extract_content_text,
    get_first_string,
)
from tallymark.agents.audit.formats.notices import parse_agent_states, parse_background_notices
from tallymark.model.agents import DEFAULT_AGENT_TYPE, DISPATCH_TOOLS
from tallymark.model.transcripts import (
    CallOutcome,
    DispatchAction,
    OtherAction,
    ShellAction,
    TranscriptCall,
    TranscriptCallResult,
    TranscriptEvent,
    WriteAction,
)
from tallymark.syntax.agent_names import classify_agent_error, parse_agent_status
from tallymark.util.regexes import lazy_regex

_DISPATCH_TOOL_NAMES = {*DISPATCH_TOOLS, "task", "spawn_agent", "dispatch_agent", "delegate_task"}
# `Bash`, `local_shell` or `exec_command`.
_SHELL_TOOL_NAME = lazy_regex(
    r"(?i)bash|powershell|terminal|(?:local_|run_)?shell(?:_command)?|(?:exec|run|execute)_command"
)
# `MultiEdit`, `write_file`, `apply_patch` or `str_replace_editor`.
_WRITE_TOOL_NAME = lazy_regex(
    r"(?i)(?:multi|notebook)?edit(?:_?file)?|(?:write|create_|strreplace)_?file|write|(?:apply_)?patch|\w*_replace\w*"
)
# `*** Update File: src/export.py`
_PATCHED_FILE = lazy_regex(r"\*\*\* (?:Add|Update|Delete) File: ([^\n\\]+)")

# "Chunk ID: 7\nWall time: 2s\n", or nothing. Only the start of a result is from the harness. The rest is the command's.
_HEADER_PATTERN = r"\A(?:(?:Chunk ID|Wall time)[^\n]*\n){0,2}"
# `Exit code 1` or `Process exited with code 0`.
_EXIT_CODE_HEADER = lazy_regex(rf"(?i){_HEADER_PATTERN}(?:Process exited with code|Exit code:?) (-?[0-9]+)")
# `Command running in background with ID: b7`. The group is the handle.
_BACKGROUND_HEADER = lazy_regex(
    rf"{_HEADER_PATTERN}(?:Process running with session ID |Command running in background with ID: "
    r"|Async agent launched[^\n]*\nagentId: |task_id: (?=\S+\nkind: ))([\w-]+)"
)
# `Error: no such file` or `The agent timed out`.
_ERROR_START = lazy_regex(
    r"(?i)\s*(?:<system>)?(?:error(?::| \(|\s*\Z)|<tool_use_error>|aborted\b|[\w ]{0,30} failed: "
    r"|(?:the )?(?:task|(?:sub-?)?agent|command) (?:timed out|crashed|was (?:killed|cancell?ed)|type \S+ not found))"
)


def parse_tool_call(call_id: str, tool: str, raw_arguments: object) -> TranscriptCall:
    """Classify a call by the name of its tool. The arguments may be an object, JSON text or plain text."""
    arguments = decode_json_object(raw_arguments)
    name = tool.removeprefix("functions.")
    if name in _DISPATCH_TOOL_NAMES:
        return TranscriptCall(call_id, tool, _parse_dispatch(arguments))
    if _SHELL_TOOL_NAME.fullmatch(name):
        command = arguments.get("command") or arguments.get("cmd") or raw_arguments
        return TranscriptCall(call_id, tool, ShellAction(_to_command_line(command)))
    if _WRITE_TOOL_NAME.fullmatch(name) and arguments.get("command") != "view":
        return TranscriptCall(call_id, tool, WriteAction(_find_written_paths(arguments, raw_arguments)))
    return TranscriptCall(call_id, tool, OtherAction(str(raw_arguments)))


def _parse_dispatch(arguments: JsonObject) -> DispatchAction:
    agent = get_first_string(arguments, "subagent_type", "agent_type", "subagent_name", "agent", "agent_name")
    name = get_first_string(arguments, "name", "task_name")
    description = get_first_string(arguments, "description")
    return DispatchAction(
        agent=agent.strip() or DEFAULT_AGENT_TYPE,
        label=f"{name} {description}",
        prompt=get_first_string(arguments, "prompt", "message", "task", "goal"),
    )


def _to_command_line(command: object) -> str:
    if isinstance(command, list):
        return shlex.join(map(str, command))
    return command if isinstance(command, str) else ""


def _find_written_paths(arguments: JsonObject, raw_arguments: object) -> tuple[str, ...]:
    """Return the path that the arguments name, or else the paths in the patch that they contain."""
    if path := get_first_string(arguments, "file_path", "path", "notebook_path"):
        return (path,)
    return tuple(_PATCHED_FILE.findall(str(arguments or raw_arguments)))


def parse_tool_result(call_id: str, content: object, is_error: bool | None = None) -> Iterator[TranscriptEvent]:
    """Yield any news of background work in a tool's result, and then the result itself.

    `is_error` is None if the format does not say whether the call failed. The content must then show it.
    """
    text = extract_content_text(content)
    fields = as_json_object(content)
    if is_error is None and not isinstance(content, dict):
        fields = decode_json_object(text)
    outputs = (get_first_string(fields, key) for key in ("output", "stdout", "stderr", "error"))
    text = "\n".join(filter(None, outputs)) or text

    yield from parse_agent_states(fields)
    if text.startswith(("<retrieval_status>", "retrieval_status: ")):
        yield from parse_background_notices(text)
    if header := _BACKGROUND_HEADER.match(text):
        is_async_agent = header[0].startswith("Async")
        yield TranscriptCallResult(call_id, "unfinished", text, handle=header[1], is_end_observable=is_async_agent)
    elif "status" not in fields and (agent_id := get_first_string(fields, "agent_id", "task_name")):
        yield TranscriptCallResult(call_id, "unfinished", text, handle=agent_id, is_end_observable=False)
    else:
        yield TranscriptCallResult(call_id, _infer_outcome(fields, text, is_error), text)


def _infer_outcome(fields: JsonObject, text: str, is_error: bool | None) -> CallOutcome:
    """Return how a call ended, going by its exit code, or else by signs of an error, or else by its status."""
    exit_code = get_first_string(as_json_object(fields.get("metadata")) | fields, "exit_code", "returncode")
    if not exit_code and is_error is not False and (header := _EXIT_CODE_HEADER.match(text)):
        exit_code = header[1]
    if exit_code:
        return "completed" if exit_code == "0" else "failed"
    if is_error is None:
        is_error = bool(fields.get("error") or fields.get("is_error") or _ERROR_START.match(text))
    if is_error:
        return classify_agent_error(text[:300])
    status = get_first_string(fields, "status")
    if status in ("running", "async_launched"):
        return "unfinished"
    return parse_agent_status(status) or "completed"
