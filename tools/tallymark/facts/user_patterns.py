"""Run the user's regular expressions, which have Python's syntax, under a time limit that `re` itself lacks."""

import io
import re
import signal
import subprocess
import sys
import threading
import time
import warnings
from collections.abc import Iterable
from typing import Any, NamedTuple

from tallymark.model import limits
from tallymark.model.errors import CheckError
from tallymark.system.processes import build_python_command
from tallymark.util.regexes import lazy_regex

_BATCH_CHARACTERS = 4_000_000
_MIN_SEARCH_SECONDS = 0.001  # A timer of 0 seconds would never go off.
# A POSIX character class, which Python's `re` does not have: `[:digit:]`.
_POSIX_CLASS = lazy_regex(r"\[:[a-z]{5,6}:\]")


class GroupMatch(NamedTuple):
    """Where a match starts, and where its first group starts and ends."""

    match_start: int
    start: int
    end: int


def _count_lines(pattern: str, text: str) -> int:
    """Count the lines that match. Each line, including the last, must end with a newline."""
    search = re.compile(pattern).search
    return sum(1 for line in text.split("\n")[:-1] if search(line))


def _find_first_group(pattern: str, text: str) -> list[int]:
    match = re.search(pattern, text, re.MULTILINE)
    if not match:
        return []
    group_span = (match.start(), match.start()) if match[1] is None else match.span(1)
    return [match.start(), *group_span]


def _find_spans(pattern: str, text: str) -> list[tuple[int, int]]:
    return [match.span() for match in re.finditer(pattern, text, re.MULTILINE) if match[0]]


def _find_agent_names(pattern: str, text: str) -> list[str]:
    return [match["agent"] for match in re.finditer(pattern, text) if match["agent"]]


# A search is chosen by name and returns JSON data, so that a child process can run it.
_SEARCHES = {"count": _count_lines, "group": _find_first_group, "spans": _find_spans, "agents": _find_agent_names}


def serve_search() -> None:
    """Read one search from stdin, and write its result to stdout. This is the child of `_search_in_child_process`."""
    import json

    search_name, pattern, text = json.load(sys.stdin)
    json.dump(_SEARCHES[search_name](pattern, text), sys.stdout)


def _search_in_child_process(search_name: str, pattern: str, text: str, seconds: float) -> Any:
    """Run a search in a new process, and raise TimeoutError if it takes too long."""
    import json

    argv = build_python_command(f"import {__name__} as worker; worker.serve_search()")
    request = json.dumps([search_name, pattern, text])
    try:
        result = subprocess.run(argv, input=request.encode(), capture_output=True, timeout=seconds, check=True)
    except subprocess.TimeoutExpired:
        raise TimeoutError from None
    return json.loads(result.stdout)


def _search_with_alarm(search_name: str, pattern: str, text: str, seconds: float) -> Any:
    """Run a search in this process, and have SIGALRM raise TimeoutError if it takes too long."""

    def raise_timeout(*_: object) -> None:
        raise TimeoutError

    previous_handler = signal.signal(signal.SIGALRM, raise_timeout)
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        return _SEARCHES[search_name](pattern, text)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous_handler)


def _can_use_alarm() -> bool:
    """Tell whether the system has a timer, this thread can receive its signal, and nothing else is using it."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    if not hasattr(signal, "setitimer") or not is_main_thread:
        return False
    seconds_until_alarm, _ = signal.getitimer(signal.ITIMER_REAL)
    return not seconds_until_alarm


class UserPattern:
    """A regular expression that the user wrote, whose searches have a time limit.

    The timeout is for all of its searches together. Unless the user has raised it, a single search gets far less.
    """

    def __init__(self, text: str, timeout: float) -> None:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                compiled = re.compile(text)
        except (re.error, OverflowError, RecursionError) as error:
            raise CheckError(f"`{text}` is no regular expression: {error}", "write it in Python's syntax") from error
        if posix_class := _POSIX_CLASS.search(text):
            hint = r"write \d, \s, \w or a range such as [a-z]"
            raise CheckError(f"Python's regular expressions have no class {posix_class[0]}", hint)
        self.group_count = compiled.groups
        self.named_groups = compiled.groupindex
        self._pattern = text
        self._timeout = timeout
        self._seconds_left = timeout

    def count_lines(self, texts: Iterable[str]) -> int:
        """Count the lines that match. The texts are searched in batches, because each search may start a process."""
        total = 0
        batch = io.StringIO()
        for text in filter(None, texts):
            batch.write(text if text.endswith("\n") else text + "\n")
            if batch.tell() > _BATCH_CHARACTERS:
                total += self._run_search("count", batch.getvalue())
                batch = io.StringIO()
        return int(total + self._run_search("count", batch.getvalue()))

    def find_first_group(self, text: str) -> GroupMatch | None:
        """Return the place of the first group of the first match, or None if there is no match."""
        offsets = self._run_search("group", text)
        return GroupMatch(*offsets) if offsets else None

    def find_spans(self, text: str) -> list[tuple[int, int]]:
        """Return the start and the end of each match that is not empty."""
        return [(start, end) for start, end in self._run_search("spans", text)]

    def find_agent_names(self, command: str) -> list[str]:
        """Return the group `agent` of each match.

        Where no alarm can be used there is no time limit, because a process for each command would be slow.
        """
        if _can_use_alarm():
            return list(self._run_search("agents", command))
        return _find_agent_names(self._pattern, command)

    def _run_search(self, search_name: str, text: str) -> Any:
        """Run one of `_SEARCHES` under the time limit, and take the time that it used off the time that is left."""
        started_at = time.monotonic()
        search_limit = limits.compute_search_seconds(self._timeout, len(text))
        seconds = max(min(search_limit, self._seconds_left), _MIN_SEARCH_SECONDS)
        search = _search_with_alarm if _can_use_alarm() else _search_in_child_process
        try:
            return search(search_name, self._pattern, text, seconds)
        except TimeoutError:
            timeout_to_exceed = max(self._timeout, limits.DEFAULT_TIMEOUT_SECONDS)
            hint = f"take out nested repeats such as (a+)+, or raise `timeout` above {timeout_to_exceed:g}"
            reached_limit = search_limit if search_limit < self._seconds_left else self._timeout
            raise CheckError(f"the pattern `{self._pattern}` timed out after {reached_limit:g} s", hint) from None
        finally:
            self._seconds_left -= time.monotonic() - started_at
