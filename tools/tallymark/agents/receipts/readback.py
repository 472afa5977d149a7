"""Reading an effect back where it is received."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from tallymark.model import limits
from tallymark.model.errors import Refusal
from tallymark.model.receipts import ReadBack
from tallymark.parse.files import text_of
from tallymark.system.processes import WAIT_FOR_SUPERVISOR, Supervisor, find_shell, start
from tallymark.util.digests import digest
from tallymark.util.values import strip_colours


class Probe(NamedTuple):
    command: str
    expect: tuple[str, ...]

    @property
    def not_run(self) -> ReadBack:
        return ReadBack(self.command, self.expect, None, digest(b""), self.expect)


def paired(commands: Sequence[str], texts: Sequence[str]) -> list[Probe]:
    if not all(text.strip() for text in (*commands, *texts)):
        raise Refusal("--read-back or --expect is empty, and would prove nothing", "is a variable not set?")
    if len(commands) == len(texts):
        return [Probe(command, (text,)) for command, text in zip(commands, texts, strict=True)]
    if min(len(commands), len(texts)) == 1:
        return [Probe(command, tuple(texts)) for command in commands]
    hint = "give each --read-back its --expect, or give one --expect for all of them"
    raise Refusal(f"there are {len(commands)} of --read-back and {len(texts)} of --expect", hint)


def has_token(output: str, text: str) -> bool:
    """`1.2` is not in `1.2.3`, `1.2-rc1` or `-1.2`, and `ready` is not in `not-ready`. A full stop may follow it."""
    text = text.strip()
    before = r"(?<!\w)(?<!\w[.+-])" if re.match(r"\w", text) else ""
    after = r"(?![.+-]?\w)" if re.match(r"\w", text[-1]) else ""
    before += r"(?<![-−.])" if text[0].isdigit() else ""
    before += r"(?<![0-9],(?=[0-9]{3}(?![0-9])))" if text[0].isdigit() else ""
    after += r"(?!,[0-9]{3}(?![0-9]))" if text[-1].isdigit() else ""
    return re.search(before + re.escape(text) + after, strip_colours(output)) is not None


def shell() -> str:
    if not (program := find_shell(os.environ.get("PATH", os.defpath))[0]):
        raise Refusal("a read-back needs a POSIX shell", "put bash on the PATH; on Windows it comes with Git")
    return program


def read_back(probe: Probe, env: Mapping[str, str], timeout: float) -> tuple[ReadBack, str]:
    """With what to tell the user if it does not hold."""
    try:
        process = start([shell(), "-c", WAIT_FOR_SUPERVISOR + probe.command], Path(), env)
    except OSError as error:
        return probe.not_run, f"it could not be started: {error.strerror}"
    with closing(Supervisor()) as supervisor:
        done = supervisor.finish(process, timeout, limits.PAGE_BYTES)
    if done.stopped == "time":
        return probe.not_run, f"it timed out after {timeout:g} s; --timeout gives it longer"
    if done.stopped:
        return probe.not_run, f"it printed more than the limit of {limits.in_mib(limits.PAGE_BYTES)}"
    output, complaint = text_of(done.stdout), text_of(done.stderr)
    missing = tuple(text for text in probe.expect if not has_token(output, text))
    said = f"it printed: {output}" if output.strip() else "it printed nothing"
    if complaint.strip() and (done.exit or not output.strip()):
        said = f"on stderr, which is not searched, it said: {complaint}"
    return ReadBack(probe.command, probe.expect, done.exit, digest(done.stdout), missing), said
