"""Finding transcripts, and reading one into sessions."""

import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from tallymark.agents.audit.check_runs import CheckRunTracker
from tallymark.agents.audit.conversation import AuditSettings, Conversation
from tallymark.agents.audit.formats.detection import TranscriptParser
from tallymark.agents.audit.json_stream import UnreadableJson, read_json_stream
from tallymark.model.errors import CheckError
from tallymark.model.findings import Finding, Place
from tallymark.model.paths import TALLYMARK_DIR
from tallymark.model.transcripts import TranscriptGap
from tallymark.util.regexes import lazy_regex

_CHILD = lazy_regex(r"agent-([\w-]+)\.jsonl")
# The harness's own agents write summaries and suggestions, and nobody dispatched them.
_NO_DISPATCH = ("agent-acompact", "agent-aprompt_suggestion")
_OF_A_CALL = lazy_regex(r"tool_use|tool_result|tool_call|function_call|task-notification")
_LOST = TranscriptGap("a line that cannot be read")


class TranscriptFile(NamedTuple):
    """One that `is_named` was asked for, and any other was found in a folder."""

    path: Path
    size: int
    is_explicit: bool

    @property
    def child_agent_id(self) -> str | None:
        return match[1] if (match := _CHILD.fullmatch(self.path.name)) else None


def _refuse(error: OSError) -> None:
    raise CheckError(f"{error.filename} cannot be read: {error.strerror}", "give a transcript, or a folder of them")


def _found_in(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder, onerror=_refuse):
        folders[:] = sorted(set(folders) - {".git", "node_modules", TALLYMARK_DIR})
        for name in sorted(names):
            if name.lower().endswith((".jsonl", ".ndjson", ".json")) and not name.startswith((*_NO_DISPATCH, "._")):
                yield from filter(Path.is_file, [Path(parent, name)])


def find_transcript_files(paths: list[Path]) -> list[TranscriptFile]:
    """Each once, and children first, since a parent needs to know what they ran."""
    found: dict[Path, TranscriptFile] = {}
    try:
        for path in paths:
            for file in _found_in(path) if path.is_dir() else [path]:
                found.setdefault(file.resolve(), TranscriptFile(file, file.stat().st_size, file is path))
    except OSError as error:
        _refuse(error)
    return sorted(found.values(), key=lambda source: not source.child_agent_id)


def read_conversations(
    path: Path, setting: AuditSettings, children: Mapping[str, CheckRunTracker], advance: Callable[[int], None]
) -> Iterator[Conversation | Finding]:
    """Each conversation of a file once it is over, and each line that cannot be read."""
    name, reader, session = path.as_posix(), TranscriptParser(), Conversation(setting, children)
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for line, record in read_json_stream(file, path.suffix.lower() == ".json", advance):
            if record is None:
                yield session.check_deferred_claims()
                reader, session = TranscriptParser(), Conversation(setting, children)
            elif isinstance(record, UnreadableJson):
                yield Finding(
                    rule="format",
                    status="pending",
                    message=f"this line was not read: {record.reason}",
                    place=Place(name, line),
                    hint=record.hint,
                )
                if session.is_awaiting_call_result or _OF_A_CALL.search(record.excerpt):
                    session.handle_event(_LOST, Place(name, line))
            else:
                for event in reader.parse_record(record):
                    session.handle_event(event, Place(name, line))
    yield session.check_deferred_claims()
