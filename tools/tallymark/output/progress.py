"""What a slow run is waiting for. A quick run says nothing."""

import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self, TextIO

from tallymark.output.terminal import escape_for_terminal, is_interactive
from tallymark.util.text import shorten

_SLOW_SECONDS = 1.0
_AGAIN_SECONDS = 5.0
_TICK_SECONDS = 0.25
_CLEAR_LINE = "\r\x1b[K"


class ProgressDisplay:
    """On a terminal, one line that is rewritten and then cleared.

    In a log, one line for each slow piece of work, and another now and then if its label has changed.
    """

    def __init__(self, stream: TextIO) -> None:
        self._stream, self._rewrites = stream, is_interactive(stream)
        self._running: dict[object, tuple[object, float]] = {}
        self._announced: dict[object, tuple[str, float]] = {}
        self._done = threading.Event()
        self._ticker = threading.Thread(target=self._tick, daemon=True)

    def __enter__(self) -> Self:
        self._ticker.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._ticker.join()
        if self._rewrites and self._announced:
            self._write(_CLEAR_LINE)

    @contextmanager
    def watch(self, label: object) -> Iterator[None]:
        self._running[work := object()] = label, time.monotonic()
        try:
            yield
        finally:
            del self._running[work]
            if self._rewrites and work in self._announced:
                self._write(_CLEAR_LINE)

    def _tick(self) -> None:
        while not self._done.wait(_TICK_SECONDS):
            now, running = time.monotonic(), self._running.copy()
            slow = [(work, *state) for work, state in running.items() if now - state[1] >= _SLOW_SECONDS]
            for work, label, started in slow[:1] if self._rewrites else slow:
                text = escape_for_terminal(shorten(str(label), 100))
                said, when = self._announced.get(work, ("", now - _AGAIN_SECONDS))
                if self._rewrites:
                    others = f" and {len(slow) - 1} more" if len(slow) > 1 else ""
                    room = shutil.get_terminal_size().columns - len(others) - 1
                    self._write(_CLEAR_LINE + f"waiting {now - started:.0f} s for {text}"[:room] + others)
                elif text != said and (not said or now - when >= _AGAIN_SECONDS):
                    self._write(f"waiting for {text}\n")
                else:
                    continue
                self._announced[work] = text, now

    def _write(self, text: str) -> None:
        self._stream.write(text)
        self._stream.flush()
