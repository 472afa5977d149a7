"""Reading an effect back where it is received."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from tallymark.model import limits
from tallymark.model.errors import CheckError
from tallymark.model.receipts import ReadBack
from tallymark.parse.files import decode_text
from tallymark.system.processes import WAIT_FOR_SUPERVISOR, ProcessSupervisor, find_shell, start_process
from tallymark.util.digests import compute_sha256
from tallymark.util.values import strip_colours


class ReadBackSpec(NamedTuple):
    command: str
    expected_texts: tuple[str, ...]

    @property
    def unfinished_result(self) -> ReadBack:
        return ReadBack(self.command, self.expected_texts, None, compute_sha256(b""), self.expected_texts)


def pair_read_backs(commands: Sequence[str], texts: Sequence[str]) -> list[ReadBackSpec]:
    if not all(text.strip() for text in (*commands, *texts)):
        raise CheckError("--read-back or --expect is empty, and would prove nothing", "is a variable not set?")
    if len(commands) == len(texts):
        return [ReadBackSpec(command, (text,)) for command, text in zip(commands, texts, strict=True)]
    if min(len(commands), len(texts)) == 1:
        return [ReadBackSpec(command, tuple(texts)) for command in commands]
    hint = "give each --read-back its --expect, or give one --expect for all of them"
    raise CheckError(f"there are {len(commands)} of --read-back and {len(texts)} of --expect", hint)


def has_token(output: str, text: str) -> bool:
    """`1.2` is not in `1.2.3`, `1.2-rc1` or `-1.2`, and `ready` is not in `not-ready`. A full stop may follow it."""
    text = text.strip()
    before = r"(?<!\w)(?<!\w[.+-])" if re.match(r"\w", text) else ""
    after = r"(?![.+-]?\w)" if re.match(r"\w", text[-1]) else ""
    before += r"(?<![-−.])" if text[0].isdigit() else ""
    before += r"(?<![0-9],(?=[0-9]{3}(?![0-9])))" if text[0].isdigit() else ""
    after += r"(?!,[0-9]{3}(?![0-9]))" if text[-1].isdigit() else ""
    return re.search(before + re.escape(text) + after, strip_colours(output)) is not None


def require_shell() -> str:
    if not (program := find_shell(os.environ.get("PATH", os.defpath))[0]):
        raise CheckError("a read-back needs a POSIX shell", "put bash on the PATH; on Windows it comes with Git")
    return program


def run_read_back(probe: ReadBackSpec, env: Mapping[str, str], timeout: float) -> tuple[ReadBack, str]:
    """With what to tell the user if it does not hold."""
    try:
        process = start_process([require_shell(), "-c", WAIT_FOR_SUPERVISOR + probe.command], Path(), env)
    except OSError as error:
        return probe.unfinished_result, f"it could not be started: {error.strerror}"
    with closing(ProcessSupervisor()) as supervisor:
        done = supervisor.wait_for(process, timeout, limits.MAX_PAGE_BYTES)
    if done.exceeded_limit == "time":
        return probe.unfinished_result, f"it timed out after {timeout:g} s; --timeout gives it longer"
    if done.exceeded_limit:
        return probe.unfinished_result, f"it printed more than the limit of {limits.format_mib(limits.MAX_PAGE_BYTES)}"
    output, complaint = decode_text(done.stdout), decode_text(done.stderr)
    missing = tuple(text for text in probe.expected_texts if not has_token(output, text))
    said = f"it printed: {output}" if output.strip() else "it printed nothing"
    if complaint.strip() and (done.exit_code or not output.strip()):
        said = f"on stderr, which is not searched, it said: {complaint}"
    return ReadBack(probe.command, probe.expected_texts, done.exit_code, compute_sha256(done.stdout), missing), said
