"""What a slow run is waiting for. A quick run says nothing."""

import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self, TextIO

from tallymark.model.wording import shortened
from tallymark.output.terminal import inert, is_interactive

_SLOW_SECONDS = 1.0
_TICK_SECONDS = 0.25
_CLEAR_LINE = "\r\x1b[K"


class Progress:
    """On a terminal, one line that is rewritten and then cleared. In a log, one line for each slow piece of work."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self._rewrites = stream, is_interactive(stream)
        self._running: dict[object, tuple[str, float]] = {}
        self._announced: set[object] = set()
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
    def watch(self, label: str) -> Iterator[None]:
        self._running[work := object()] = inert(shortened(label, 100)), time.monotonic()
        try:
            yield
        finally:
            del self._running[work]

    def _tick(self) -> None:
        while not self._done.wait(_TICK_SECONDS):
            now = time.monotonic()
            slow = {work: state for work, state in self._running.copy().items() if now - state[1] >= _SLOW_SECONDS}
            if not self._rewrites:
                self._write("".join(f"waiting for {slow[work][0]}\n" for work in slow if work not in self._announced))
            elif slow:
                label, started = next(iter(slow.values()))
                others = f" and {len(slow) - 1} more" if len(slow) > 1 else ""
                line = f"waiting {now - started:.0f} s for {label}"[
                    : shutil.get_terminal_size().columns - len(others) - 1
                ]
                self._write(_CLEAR_LINE + line + others)
            self._announced.update(slow)

    def _write(self, text: str) -> None:
        self._stream.write(text)
        self._stream.flush()
