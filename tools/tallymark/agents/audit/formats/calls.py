"""What a call does, by its tool's name, and how it ended, by its result. Every format shares these."""

import re
import shlex
from collections.abc import Iterator

from tallymark.agents.audit.formats.values import Record, decoded, first, mapping, text_of
from tallymark.model.agents import DISPATCH_TOOLS, UNNAMED
from tallymark.model.transcripts import (
    COMPACTION,
    Call,
    Dispatch,
    Event,
    Notice,
    Other,
    Outcome,
    Prompt,
    Returned,
    Shell,
    Write,
)
from tallymark.syntax.agent_names import ending_named, ending_of_error
from tallymark.util.regexes import regex

_DISPATCHES = {*DISPATCH_TOOLS, "task", "spawn_agent", "dispatch_agent", "delegate_task"}
_SHELL = regex(r"(?i)bash|powershell|terminal|(?:local_|run_)?shell(?:_command)?|(?:exec|run|execute)_command")
_WRITER = regex(
    r"(?i)(?:multi|notebook)?edit(?:_?file)?|(?:write|create_|strreplace)_?file|write|(?:apply_)?patch|\w*_replace\w*"
)
_PATCHED = regex(r"\*\*\* (?:Add|Update|Delete) File: ([^\n\\]+)")
# Only what stands before a command's own output is the harness's.
_HEAD_LINE = r"\A(?:(?:Chunk ID|Wall time)[^\n]*\n){0,2}"
_EXIT = regex(rf"(?i){_HEAD_LINE}(?:Process exited with code|Exit code:?) (-?[0-9]+)")
_RUNNING = regex(
    rf"{_HEAD_LINE}(?:Process running with session ID |Command running in background with ID: "
    r"|Async agent launched[^\n]*\nagentId: |task_id: (?=\S+\nkind: ))([\w-]+)"
)
_ERROR = regex(
    r"(?i)\s*(?:<system>)?(?:error(?::| \(|\s*\Z)|<tool_use_error>|aborted\b|[\w ]{0,30} failed: "
    r"|(?:the )?(?:task|(?:sub-?)?agent|command) (?:timed out|crashed|was (?:killed|cancell?ed)|type \S+ not found))"
)
_TASK = regex(r"(?:<task[-_]id>|^Task ID: |^task_id: )([\w-]+)", re.MULTILINE)
_STATUS = regex(r"(?:<status>|^[Ss]tatus: )(\w+)", re.MULTILINE)
_SUMMARY = regex(
    r"\s*(?:<system>)?(?:This session is being continued from|Previous context has been compacted"
    r"|Another language model started to solve)"
)
_HARNESS = regex(r"\s*(?:<(?!command-|bash-)[a-z][\w -]*[>=]|Stop hook feedback|# AGENTS\.md instructions)")


def call(id: str, tool: str, given: object) -> Call:
    arguments, name = decoded(given), tool.removeprefix("functions.")
    if name in _DISPATCHES:
        agent = first(arguments, "subagent_type", "agent_type", "subagent_name", "agent", "agent_name").strip()
        label = f"{first(arguments, 'name', 'task_name')} {first(arguments, 'description')}"
        prompt = first(arguments, "prompt", "message", "task", "goal")
        return Call(id, tool, Dispatch(agent or UNNAMED, label, prompt))
    if _SHELL.fullmatch(name):
        return Call(id, tool, Shell(_command(arguments.get("command") or arguments.get("cmd") or given)))
    if _WRITER.fullmatch(name) and arguments.get("command") != "view":
        path = first(arguments, "file_path", "path", "notebook_path")
        return Call(id, tool, Write((path,) if path else tuple(_PATCHED.findall(str(arguments or given)))))
    return Call(id, tool, Other(str(given)))


def _command(value: object) -> str:
    return shlex.join(map(str, value)) if isinstance(value, list) else value if isinstance(value, str) else ""


def result(id: str, content: object, is_error: bool | None = None) -> Iterator[Event]:
    """With no `is_error` from the format, the text must say how the call ended."""
    text = text_of(content)
    fields = mapping(content) if is_error is not None else decoded(content if isinstance(content, dict) else text)
    text = "\n".join(filter(None, (first(fields, key) for key in ("output", "stdout", "stderr", "error")))) or text
    yield from _reports(fields)
    if text.startswith(("<retrieval_status>", "retrieval_status: ")):
        yield from notices(text)
    if handle := _RUNNING.match(text):
        yield Returned(id, "unfinished", text, handle[1], is_followed=handle[0].startswith("Async"))
    elif "status" not in fields and (agent := first(fields, "agent_id", "task_name")):
        yield Returned(id, "unfinished", text, agent, is_followed=False)
    else:
        yield Returned(id, _outcome(fields, text, is_error), text)


def _outcome(fields: Record, text: str, is_error: bool | None) -> Outcome:
    exit = first(mapping(fields.get("metadata")) | fields, "exit_code", "returncode")
    if exit := exit or (match[1] if is_error is not False and (match := _EXIT.match(text)) else ""):
        return "completed" if exit == "0" else "failed"
    if is_error or (is_error is None and (fields.get("error") or fields.get("is_error") or _ERROR.match(text))):
        return ending_of_error(text[:300])
    status = first(fields, "status")
    return "unfinished" if status in ("running", "async_launched") else ending_named(status) or "completed"


def _reports(fields: Record) -> Iterator[Notice]:
    """Codex gives an agent's state as `"running"` or `{"completed": "its answer"}`, for one or by their ids."""
    status, agent = fields.get("status"), first(fields, "agent_id", "agent_path")
    for handle, state in ({agent: status} if agent else mapping(status)).items():
        word, text = next(iter(state.items()), ("", "")) if isinstance(state, dict) else (state, "")
        if ending := ending_named(str(word)):
            yield Notice(handle, ending, str(text))


def notices(text: str) -> Iterator[Notice]:
    if text.lstrip().startswith("<subagent_notification>"):
        yield from _reports(decoded(text.partition(">")[2].rpartition("<")[0]))
    elif text.lstrip().startswith(("<task-notification>", "<notification ", "<retrieval_", "retrieval_", "<system-")):
        for part in text.split("<task-notification>"):
            if (task := _TASK.search(part)) and (status := _STATUS.search(part)):
                yield Notice(task[1], ending_named(status[1]) or "unfinished", part)


def from_the_user(text: str) -> Iterator[Event]:
    """A harness speaks in the user's role too."""
    if _SUMMARY.match(text):
        yield COMPACTION
    elif _HARNESS.match(text):
        yield from notices(text)
    elif text:
        yield Prompt(text)
