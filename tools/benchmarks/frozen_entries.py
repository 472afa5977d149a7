"""The part of the benchmark that times `append-only` on a record with a long history."""

import os
import shutil
import statistics
from collections.abc import Iterator
from pathlib import Path

from benchmarks.records import PROSE, create_repository, format_claims_table, format_commit, run_git
from benchmarks.results import Measurement
from benchmarks.timing import build_installed_program, run_program

_COMMIT_COUNT = 1000
_ROUNDS = 5


def measure_frozen_history(scratch: Path) -> Iterator[Measurement]:
    """Compare a check with an empty cache with one that follows it, for short entries and for long ones."""
    for label, body in (("short", "The job wrote no rows."), ("1.2 KB", f"{PROSE}\n\n{PROSE}\n\n{PROSE}")):
        folder = create_repository(scratch / label)
        run_git(folder, "fast-import --quiet", stdin="".join(_generate_history(body)))
        run_git(folder, "reset --quiet --hard")
        run_git(folder, "push --quiet origin main")
        check = build_installed_program(folder, "tallymark", "check")._replace(exit_code=1)
        rounds = []
        for _ in range(_ROUNDS + 1):
            shutil.rmtree(os.environ["XDG_CACHE_HOME"], ignore_errors=True)
            rounds.append((run_program(check), run_program(check)))
        cold, warm = (statistics.median(cost.seconds for cost in costs) for costs in zip(*rounds[1:], strict=True))
        work = f"{_COMMIT_COUNT:,} commits of {label} entries under `append-only: text`, with an empty cache"
        yield Measurement(work, cold, "the same with a warm cache", cold / warm, target=6)


def _generate_history(body: str) -> Iterator[str]:
    """Yield commits that each add an entry and raise its count. Every tenth closes one, and one rewords one."""
    entries = []
    for number in range(1, _COMMIT_COUNT + 1):
        entries.append(f"### E{number}. Fault {number}\n**Status:** open\n\n{body}\n")
        if number % 10 == 0:
            entries[number // 2] = entries[number // 2].replace("open", "closed", 1)
        if number == _COMMIT_COUNT // 2:
            entries[7] = entries[7].replace("Fault", "Error")
        files = {
            "tallymark.yaml": "append-only: text\n",
            "AGENTS.md": format_claims_table([(number, "tallymark count entries")]),
            "LEDGER.md": "\n".join(entries),
        }
        yield format_commit(number, files)
