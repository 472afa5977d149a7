"""Finding transcripts, and reading one into sessions."""

import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from tallymark.agents.audit.check_runs import Checks
from tallymark.agents.audit.conversation import Session, Setting
from tallymark.agents.audit.formats.detection import Reader
from tallymark.agents.audit.json_stream import Unreadable, items
from tallymark.model.errors import Refusal
from tallymark.model.findings import Finding, Place
from tallymark.model.paths import HOME
from tallymark.model.transcripts import Gap
from tallymark.util.regexes import regex

_CHILD = regex(r"agent-([\w-]+)\.jsonl")
# The harness's own agents write summaries and suggestions, and nobody dispatched them.
_NO_DISPATCH = ("agent-acompact", "agent-aprompt_suggestion")
_OF_A_CALL = regex(r"tool_use|tool_result|tool_call|function_call|task-notification")
_LOST = Gap("a line that cannot be read")


class Source(NamedTuple):
    """One that `is_named` was asked for, and any other was found in a folder."""

    path: Path
    size: int
    is_named: bool

    @property
    def child(self) -> str | None:
        return match[1] if (match := _CHILD.fullmatch(self.path.name)) else None


def _refuse(error: OSError) -> None:
    raise Refusal(f"{error.filename} cannot be read: {error.strerror}", "give a transcript, or a folder of them")


def _found_in(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder, onerror=_refuse):
        folders[:] = sorted(set(folders) - {".git", "node_modules", HOME})
        for name in sorted(names):
            if name.lower().endswith((".jsonl", ".ndjson", ".json")) and not name.startswith((*_NO_DISPATCH, "._")):
                yield from filter(Path.is_file, [Path(parent, name)])


def sources(paths: list[Path]) -> list[Source]:
    """Each once, and children first, since a parent needs to know what they ran."""
    found: dict[Path, Source] = {}
    try:
        for path in paths:
            for file in _found_in(path) if path.is_dir() else [path]:
                found.setdefault(file.resolve(), Source(file, file.stat().st_size, file is path))
    except OSError as error:
        _refuse(error)
    return sorted(found.values(), key=lambda source: not source.child)


def read(
    path: Path, setting: Setting, children: Mapping[str, Checks], advance: Callable[[int], None]
) -> Iterator[Session | Finding]:
    """Each conversation of a file once it is over, and each line that cannot be read."""
    name, reader, session = path.as_posix(), Reader(), Session(setting, children)
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for line, record in items(file, path.suffix.lower() == ".json", advance):
            if record is None:
                yield session.close()
                reader, session = Reader(), Session(setting, children)
            elif isinstance(record, Unreadable):
                yield Finding(
                    "format", "pending", f"this line was not read: {record.why}", Place(name, line), hint=record.hint
                )
                if session.is_waiting_for_a_call or _OF_A_CALL.search(record.text):
                    session.see(_LOST, Place(name, line))
            else:
                for event in reader.events(record):
                    session.see(event, Place(name, line))
    yield session.close()
