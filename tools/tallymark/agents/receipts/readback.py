"""Run read-backs: commands that confirm the effect of a run at the place where it should have arrived."""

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
from tallymark.system.processes import WAIT_FOR_SUPERVISOR, ProcessSupervisor, start_process
from tallymark.system.shells import find_shell
from tallymark.util.digests import compute_sha256
from tallymark.util.values import strip_colours

# These assertions keep an expected text from matching a part of a longer token.
# Before a word: `ready` matches in `is ready`, but not in `already` or `not-ready`.
_WORD_START_PATTERN = r"(?<!\w)(?<!\w[.+-])"
# After a word: `1.2` matches in `at 1.2.`, but not in `1.23`, `1.2.3` or `1.2-rc1`.
_WORD_END_PATTERN = r"(?![.+-]?\w)"
# Before a digit: `500` matches in `a,500`, but not in `-500`, `.500` or `1,500`.
_NUMBER_START_PATTERN = r"(?<![-−.])(?<![0-9],(?=[0-9]{3}(?![0-9])))"
# After a digit: `1` matches in `1,2`, but not in `1,500`.
_NUMBER_END_PATTERN = r"(?!,[0-9]{3}(?![0-9]))"


class ReadBackSpec(NamedTuple):
    """A line of shell to run, and the texts that it must print."""

    command: str
    expected_texts: tuple[str, ...]

    @property
    def unfinished_result(self) -> ReadBack:
        """The result to record if the command does not run to its end."""
        return ReadBack(
            command=self.command,
            expected_texts=self.expected_texts,
            exit_code=None,
            stdout_digest=compute_sha256(b""),
            missing_texts=self.expected_texts,
        )


def pair_read_backs(commands: Sequence[str], texts: Sequence[str]) -> list[ReadBackSpec]:
    """Pair the --read-back commands with the --expect texts, in order. A single one of either goes with all others."""
    if not all(text.strip() for text in (*commands, *texts)):
        raise CheckError("--read-back or --expect is empty, and would prove nothing", "is a variable not set?")
    if len(commands) == len(texts):
        return [ReadBackSpec(command, (text,)) for command, text in zip(commands, texts, strict=True)]
    if min(len(commands), len(texts)) == 1:
        return [ReadBackSpec(command, tuple(texts)) for command in commands]
    hint = "give each --read-back its --expect, or give one --expect for all of them"
    raise CheckError(f"there are {len(commands)} of --read-back and {len(texts)} of --expect", hint)


def has_token(output: str, text: str) -> bool:
    """Tell whether the output contains a text, other than as a part of a longer word or number.

    `1.2` is not in `1.2.3`, `1.2-rc1` or `-1.2`, and `ready` is not in `not-ready`. A full stop may follow the text.
    """
    text = text.strip()
    pattern = re.escape(text)
    if text[0].isdigit():
        pattern = _NUMBER_START_PATTERN + pattern
    if re.match(r"\w", text):
        pattern = _WORD_START_PATTERN + pattern
    if re.match(r"\w", text[-1]):
        pattern += _WORD_END_PATTERN
    if text[-1].isdigit():
        pattern += _NUMBER_END_PATTERN
    return re.search(pattern, strip_colours(output)) is not None


def require_shell() -> str:
    """Return the path of a POSIX shell, or raise CheckError if there is none."""
    program, *_ = find_shell(os.environ.get("PATH", os.defpath))
    if not program:
        raise CheckError("a read-back needs a POSIX shell", "put bash on the PATH; on Windows it comes with Git")
    return program


def run_read_back(spec: ReadBackSpec, env: Mapping[str, str], timeout: float) -> tuple[ReadBack, str]:
    """Run a read-back. Return its result, and an explanation to show to the user if it failed."""
    try:
        process = start_process([require_shell(), "-c", WAIT_FOR_SUPERVISOR + spec.command], Path(), env)
    except OSError as error:
        return spec.unfinished_result, f"it could not be started: {error.strerror}"
    with closing(ProcessSupervisor()) as supervisor:
        result = supervisor.wait_for(process, timeout, limits.MAX_PAGE_BYTES)
    if result.exceeded_limit == "time":
        return spec.unfinished_result, f"it timed out after {timeout:g} s; --timeout gives it longer"
    if result.exceeded_limit:
        return spec.unfinished_result, f"it printed more than the limit of {limits.format_mib(limits.MAX_PAGE_BYTES)}"
    stdout = decode_text(result.stdout)
    read_back = ReadBack(
        command=spec.command,
        expected_texts=spec.expected_texts,
        exit_code=result.exit_code,
        stdout_digest=compute_sha256(result.stdout),
        missing_texts=tuple(text for text in spec.expected_texts if not has_token(stdout, text)),
    )
    return read_back, _describe_output(stdout, decode_text(result.stderr), result.exit_code)


def _describe_output(stdout: str, stderr: str, exit_code: int | None) -> str:
    if stderr.strip() and (exit_code or not stdout.strip()):
        return f"on stderr, which is not searched, it said: {stderr}"
    if stdout.strip():
        return f"it printed: {stdout}"
    return "it printed nothing"
