"""Showing what a slow run is waiting for. A quick run prints nothing."""

import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, Self, TextIO

from tallymark.output.terminal import escape_for_terminal, is_interactive
from tallymark.util.text import shorten

_SLOW_SECONDS = 1.0  # A task is shown once it has run for this long.
_REPEAT_SECONDS = 5.0  # The least time between two lines of a log about one task.
_TICK_SECONDS = 0.25
_MAX_LABEL_LENGTH = 100
_CLEAR_LINE = "\r\x1b[K"


class _WatchedTask(NamedTuple):
    label: object  # Converted to text at each tick, since its text may change.
    start_time: float

    def format_label(self) -> str:
        return escape_for_terminal(shorten(str(self.label), _MAX_LABEL_LENGTH))


class _ProgressAnnouncement(NamedTuple):
    text: str
    time: float


class ProgressDisplay:
    """A context manager that reports slow tasks from a background thread.

    On a terminal it keeps rewriting one line, and clears it at the end. In a log it prints one line for each slow
    task, and another from time to time if the task's label has changed.
    """

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._is_terminal = is_interactive(stream)
        # Both are keyed by a token that is unique to one call of `watch`.
        self._running_tasks: dict[object, _WatchedTask] = {}
        self._announcements: dict[object, _ProgressAnnouncement] = {}
        self._stop_event = threading.Event()
        self._thread = threading.Thread(target=self._report_until_stopped, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_event.set()
        self._thread.join()
        if self._is_terminal and self._announcements:
            self._write(_CLEAR_LINE)

    @contextmanager
    def watch(self, label: object) -> Iterator[None]:
        """Show `str(label)` while the block runs, if it turns out to be slow."""
        token = object()
        self._running_tasks[token] = _WatchedTask(label, time.monotonic())
        try:
            yield
        finally:
            del self._running_tasks[token]
            if self._is_terminal and token in self._announcements:
                self._write(_CLEAR_LINE)

    def _report_until_stopped(self) -> None:
        while not self._stop_event.wait(_TICK_SECONDS):
            now = time.monotonic()
            tasks = self._running_tasks.copy()  # Other threads change the original.
            slow_tasks = {token: task for token, task in tasks.items() if now - task.start_time >= _SLOW_SECONDS}
            if not slow_tasks:
                continue
            if self._is_terminal:
                self._rewrite_status_line(slow_tasks, now)
            else:
                self._log_tasks(slow_tasks, now)

    def _rewrite_status_line(self, slow_tasks: dict[object, _WatchedTask], now: float) -> None:
        """Show the oldest task and the number of others, cut to the width of the terminal."""
        token, task = next(iter(slow_tasks.items()))
        label = task.format_label()
        status = f"waiting {now - task.start_time:.0f} s for {label}"
        suffix = f" and {len(slow_tasks) - 1} more" if len(slow_tasks) > 1 else ""
        width = shutil.get_terminal_size().columns - len(suffix) - 1
        self._write(_CLEAR_LINE + status[:width] + suffix)
        self._announcements[token] = _ProgressAnnouncement(label, now)

    def _log_tasks(self, slow_tasks: dict[object, _WatchedTask], now: float) -> None:
        """Print a line for each task that has had none yet, or whose label has changed since a while ago."""
        for token, task in slow_tasks.items():
            label = task.format_label()
            previous = self._announcements.get(token, _ProgressAnnouncement("", now))
            is_due = not previous.text or now - previous.time >= _REPEAT_SECONDS
            if is_due and label != previous.text:
                self._write(f"waiting for {label}\n")
                self._announcements[token] = _ProgressAnnouncement(label, now)

    def _write(self, text: str) -> None:
        self._stream.write(text)
        self._stream.flush()
