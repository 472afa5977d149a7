"""Timing whole processes. It needs a POSIX system, for the memory that each one held."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

_KILOBYTE = 1000 if sys.platform == "darwin" else 1


class Program(NamedTuple):
    folder: Path
    argv: Sequence[str]


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def installed(folder: Path, name: str, *arguments: str) -> Program:
    return Program(folder, [str(Path(sys.executable).with_name(name)), *arguments])


def run(program: Program) -> Cost:
    """A run that does not end in 0 may have done less than its work, so it stops the benchmark."""
    started = time.perf_counter()
    with subprocess.Popen(
        program.argv, cwd=program.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(program.argv)} ended in {os.waitstatus_to_exitcode(status)}")
    return Cost(time.perf_counter() - started, usage.ru_maxrss / _KILOBYTE / 1000)


def in_turn(programs: Sequence[Program], rounds: int) -> list[Cost]:
    """Each one's median time and most memory. Taking turns spreads a busy moment over all. Round 0 is not timed."""
    columns = zip(*[list(map(run, programs)) for _ in range(rounds + 1)][1:], strict=True)
    return [
        Cost(statistics.median(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))
        for costs in columns
    ]
