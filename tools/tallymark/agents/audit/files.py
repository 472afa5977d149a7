"""Find transcript files, and read each into conversations."""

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

# `agent-a9.jsonl`, the transcript of the dispatched agent `a9`.
_CHILD_FILE_NAME = lazy_regex(r"agent-([\w-]+)\.jsonl")
# The `tool_use` of `{"type": "tool_use"`, or another sign that a record is about a tool call.
_TOOL_CALL_SIGN = lazy_regex(r"tool_use|tool_result|tool_call|function_call|task-notification")
_TRANSCRIPT_SUFFIXES = (".jsonl", ".ndjson", ".json")
# The harness's own agents write summaries and suggestions, and nobody dispatched them. macOS keeps metadata in `._*`.
_IGNORED_FILE_PREFIXES = ("agent-acompact", "agent-aprompt_suggestion", "._")
_IGNORED_FOLDERS = {".git", "node_modules", TALLYMARK_DIR}
_UNREADABLE_LINE_GAP = TranscriptGap("a line that cannot be read")


class TranscriptFile(NamedTuple):
    """A file that may hold a transcript."""

    path: Path
    size: int
    is_explicit: bool  # The user named the file itself, and not a folder that contains it.

    @property
    def child_agent_id(self) -> str | None:
        """Return the id of the dispatched agent whose transcript this is, or None for a main transcript."""
        match = _CHILD_FILE_NAME.fullmatch(self.path.name)
        return match[1] if match else None


def find_transcript_files(paths: list[Path]) -> list[TranscriptFile]:
    """Return the given files and the transcripts in the given folders, without duplicates.

    The transcripts of dispatched agents come first, because their parents need to know what they ran.
    """
    files_by_real_path: dict[Path, TranscriptFile] = {}
    try:
        for path in paths:
            is_folder = path.is_dir()
            files = _walk_transcripts(path) if is_folder else [path]
            for file in files:
                real_path = file.resolve()
                transcript = TranscriptFile(file, file.stat().st_size, is_explicit=not is_folder)
                files_by_real_path.setdefault(real_path, transcript)
    except OSError as error:
        _raise_unreadable(error)
    return sorted(files_by_real_path.values(), key=lambda transcript: not transcript.child_agent_id)


def read_conversations(
    path: Path, settings: AuditSettings, child_runs: Mapping[str, CheckRunTracker], advance: Callable[[int], None]
) -> Iterator[Conversation | Finding]:
    """Yield each conversation of a file once it has ended, and a finding for each line that cannot be read."""
    name = path.as_posix()
    parser = TranscriptParser()
    conversation = Conversation(settings, child_runs)
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for line, record in read_json_stream(file, is_document=path.suffix.lower() == ".json", advance=advance):
            if record is None:
                conversation.check_deferred_claims()
                yield conversation
                parser = TranscriptParser()
                conversation = Conversation(settings, child_runs)
            elif isinstance(record, UnreadableJson):
                yield Finding(
                    rule="format",
                    status="pending",
                    message=f"this line was not read: {record.reason}",
                    place=Place(name, line),
                    hint=record.hint,
                )
                if conversation.is_awaiting_call_result or _TOOL_CALL_SIGN.search(record.excerpt):
                    conversation.handle_event(_UNREADABLE_LINE_GAP, Place(name, line))
            else:
                for event in parser.parse_record(record):
                    conversation.handle_event(event, Place(name, line))
    conversation.check_deferred_claims()
    yield conversation


def _raise_unreadable(error: OSError) -> None:
    raise CheckError(f"{error.filename} cannot be read: {error.strerror}", "give a transcript, or a folder of them")


def _walk_transcripts(folder: Path) -> Iterator[Path]:
    for parent, subfolders, names in os.walk(folder, onerror=_raise_unreadable):
        subfolders[:] = sorted(set(subfolders) - _IGNORED_FOLDERS)
        for name in sorted(names):
            if name.lower().endswith(_TRANSCRIPT_SUFFIXES) and not name.startswith(_IGNORED_FILE_PREFIXES):
                path = Path(parent, name)
                if path.is_file():
                    yield path
