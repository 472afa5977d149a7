"""A record's regular expressions, which are Python's, under a time limit that `re` itself lacks."""

import io
import re
import signal
import subprocess
import sys
import threading
import time
import warnings
from collections.abc import Iterable
from typing import Any

from tallymark.model import limits
from tallymark.model.errors import CheckError
from tallymark.system.processes import build_python_command

_BATCH_CHARACTERS = 4_000_000


def _count_lines(pattern: str, text: str) -> int:
    search = re.compile(pattern).search
    return sum(1 for line in text.split("\n")[:-1] if search(line))


def _first_group(pattern: str, text: str) -> list[str]:
    match = re.search(pattern, text, re.MULTILINE)
    return [match[1] or ""] if match else []


def _spans(pattern: str, text: str) -> list[tuple[int, int]]:
    return [match.span() for match in re.finditer(pattern, text, re.MULTILINE) if match[0]]


def _agents(pattern: str, text: str) -> list[str]:
    return [match["agent"] for match in re.finditer(pattern, text) if match["agent"]]


_JOBS = {"count": _count_lines, "group": _first_group, "spans": _spans, "agents": _agents}


def serve() -> None:
    """The child's side of `_in_a_child`."""
    import json

    job, pattern, text = json.load(sys.stdin)
    json.dump(_JOBS[job](pattern, text), sys.stdout)


def _in_a_child(job: str, pattern: str, text: str, seconds: float) -> Any:
    import json

    argv, request = (
        build_python_command(f"import {__name__} as worker; worker.serve()"),
        json.dumps([job, pattern, text]),
    )
    try:
        done = subprocess.run(argv, input=request.encode(), capture_output=True, timeout=seconds, check=True)
    except subprocess.TimeoutExpired:
        raise TimeoutError from None
    return json.loads(done.stdout)


def _under_an_alarm(job: str, pattern: str, text: str, seconds: float) -> Any:
    def ring(*_: object) -> None:
        raise TimeoutError

    previous = signal.signal(signal.SIGALRM, ring)
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        return _JOBS[job](pattern, text)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def _alarm_is_free() -> bool:
    on_main_thread = threading.current_thread() is threading.main_thread()
    return hasattr(signal, "setitimer") and on_main_thread and not signal.getitimer(signal.ITIMER_REAL)[0]


class UserPattern:
    """The timeout is for all of its uses together. Unless the user has raised it, one search gets far less."""

    def __init__(self, text: str, timeout: float) -> None:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                self.group_count, self.named_groups = (compiled := re.compile(text)).groups, compiled.groupindex
        except (re.error, OverflowError, RecursionError) as error:
            raise CheckError(f"`{text}` is no regular expression: {error}", "write it in Python's syntax") from error
        if posix_class := re.search(r"\[:[a-z]{5,6}:\]", text):
            hint = r"write \d, \s, \w or a range such as [a-z]"
            raise CheckError(f"Python's regular expressions have no class {posix_class[0]}", hint)
        self._text, self._timeout, self._left = text, timeout, timeout

    def count_lines(self, texts: Iterable[str]) -> int:
        """Texts are searched in batches, because each search may have to start a process."""
        total, batch = 0, io.StringIO()
        for text in filter(None, texts):
            batch.write(text if text.endswith("\n") else text + "\n")
            if batch.tell() > _BATCH_CHARACTERS:
                total, batch = total + self._run("count", batch.getvalue()), io.StringIO()
        return int(total + self._run("count", batch.getvalue()))

    def find_first_group(self, text: str) -> tuple[str, ...]:
        """The first group of the first match, or nothing."""
        return tuple(self._run("group", text))

    def find_spans(self, text: str) -> list[tuple[int, int]]:
        """Where each match that is not empty starts and ends."""
        return [(start, end) for start, end in self._run("spans", text)]

    def find_agent_names(self, command: str) -> list[str]:
        """Each match's group `agent`. With no alarm it has no limit, since a process for each command would be slow."""
        return list(self._run("agents", command)) if _alarm_is_free() else _agents(self._text, command)

    def _run(self, job: str, text: str) -> Any:
        started, seconds = time.monotonic(), self._timeout
        if self._timeout <= limits.DEFAULT_TIMEOUT_SECONDS:
            seconds = min(seconds, limits.BASE_SEARCH_SECONDS + len(text) // limits.SEARCH_CHARACTERS_PER_SECOND)
        run = _under_an_alarm if _alarm_is_free() else _in_a_child
        try:
            return run(job, self._text, text, max(min(seconds, self._left), 1e-3))
        except TimeoutError:
            above = max(self._timeout, limits.DEFAULT_TIMEOUT_SECONDS)
            hint = f"take out nested repeats such as (a+)+, or raise `timeout` above {above:g}"
            limit = seconds if seconds < self._left else self._timeout
            raise CheckError(f"the pattern `{self._text}` timed out after {limit:g} s", hint) from None
        finally:
            self._left -= time.monotonic() - started
