"""Timing whole processes. This needs a POSIX system, which reports the peak memory of each one."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

# macOS gives `ru_maxrss` in bytes, and Linux in kilobytes.
_RSS_UNITS_PER_KILOBYTE = 1000 if sys.platform == "darwin" else 1


class Program(NamedTuple):
    """A command line, and the folder to run it in."""

    folder: Path
    argv: Sequence[str]
    exit_code: int = 0  # The code that it must end with.


class Cost(NamedTuple):
    """The elapsed time and the peak memory of a process."""

    seconds: float
    megabytes: float


def build_installed_program(folder: Path, name: str, *arguments: str) -> Program:
    """Return a call of a program that is installed beside the running Python."""
    return Program(folder, [str(Path(sys.executable).with_name(name)), *arguments])


def run_program(program: Program) -> Cost:
    """Run a program and return its cost. With another exit code it may have skipped work, so the benchmark stops."""
    start_time = time.perf_counter()
    with subprocess.Popen(
        program.argv, cwd=program.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) != program.exit_code:
        sys.exit(f"{' '.join(program.argv)} ended in {os.waitstatus_to_exitcode(status)}")
    return Cost(seconds=time.perf_counter() - start_time, megabytes=usage.ru_maxrss / _RSS_UNITS_PER_KILOBYTE / 1000)


def measure_programs(programs: Sequence[Program], rounds: int) -> list[Cost]:
    """Return each program's median time and peak memory over some rounds, after one round that is not timed.

    The programs take turns, so that a busy moment of the machine affects them all alike.
    """
    for program in programs:
        run_program(program)
    costs_by_program: list[list[Cost]] = [[] for _ in programs]
    for _ in range(rounds):
        for program, costs in zip(programs, costs_by_program, strict=True):
            costs.append(run_program(program))
    return [_summarize_costs(costs) for costs in costs_by_program]


def _summarize_costs(costs: Sequence[Cost]) -> Cost:
    median_seconds = statistics.median(cost.seconds for cost in costs)
    return Cost(seconds=median_seconds, megabytes=max(cost.megabytes for cost in costs))
