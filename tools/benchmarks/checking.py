"""The parts of the benchmark that time `tallymark check`, most of them against a target."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.records import COUNT_COMMANDS, create_empty_commits, create_repository, publish_record, run_git
from benchmarks.results import Measurement, build_memory_measurement
from benchmarks.timing import (
    Program,
    build_installed_program,
    measure_programs,
    run_program,
)

_COG_BLOCK = """<!-- [[[cog
import subprocess
cog.out(subprocess.run({!r}, shell=True, capture_output=True, text=True).stdout)
]]] -->
1
<!-- [[[end]]] -->
"""


def measure_against_peers(scratch: Path) -> Iterator[Measurement]:
    """Compare a check with lychee on the links plus cog on the counts, which is a part of what tallymark does."""
    cog_file = scratch / "counts.md"
    cog_file.write_text("\n".join(_COG_BLOCK.format(command) for command in COUNT_COMMANDS), "utf-8")
    lychee_arguments = ("--offline", "--include-fragments", "--no-progress", "LEDGER.md", "AGENTS.md")
    for entry_count, max_ratio, rounds in ((100, 1.4, 41), (1000, 0.7, 11)):
        folder = publish_record(create_repository(scratch / str(entry_count)), entry_count)
        programs = [
            _build_check_program(folder),
            build_installed_program(folder, "lychee", *lychee_arguments),
            build_installed_program(folder, "cog", "--check", str(cog_file)),
        ]
        check, lychee, cog = (cost.seconds for cost in measure_programs(programs, rounds))
        against = f"lychee {lychee:.2f} s + cog {cog:.2f} s"
        yield Measurement(f"{entry_count:,} entries", check, against, check / (lychee + cog), target=max_ratio)


def measure_growth(scratch: Path) -> Iterator[Measurement]:
    """Compare a check of 10,000 entries with one of 1,000."""
    folders = [publish_record(create_repository(scratch / str(size)), size) for size in (1000, 10_000)]
    small, large = measure_programs([_build_check_program(folder) for folder in folders], rounds=5)
    yield Measurement(
        "10,000 entries", large.seconds, "its own time for 1,000", large.seconds / small.seconds, target=8
    )
    yield build_memory_measurement("10,000 entries", large.megabytes, target=300)


def measure_extra_costs(scratch: Path) -> Iterator[Measurement]:
    """Measure the time that many cited commits, or many other files, add to a check."""
    plain_folder = publish_record(create_repository(scratch / "plain"), 1000)

    citing_folder = create_repository(scratch / "citing")
    publish_record(citing_folder, 1000, cited_commits=create_empty_commits(citing_folder, 10_000))

    crowded_folder = create_repository(scratch / "crowded")
    for number in range(50_000):
        package = crowded_folder / "src" / str(number // 100)
        package.mkdir(parents=True, exist_ok=True)
        (package / f"module_{number}.py").write_text(f"NUMBER = {number}\n", "utf-8")
    publish_record(crowded_folder, 1000)
    run_git(crowded_folder, "status")  # Until its index is newer than its files, git reads them all each time.

    programs = [_build_check_program(folder) for folder in (plain_folder, citing_folder, crowded_folder)]
    plain, citing, crowded = (cost.seconds for cost in measure_programs(programs, rounds=7))
    for work, seconds, target in (
        ("that cite 10,000 commits", citing, 1.5),
        ("among 50,000 other files", crowded, 0.5),
    ):
        yield Measurement(f"1,000 entries {work}", seconds, "the same without", seconds - plain, "s more", target)


def measure_usual_check(scratch: Path) -> Iterator[Measurement]:
    """Time a check with what the other parts' record lacks: settings, a pin, and a last commit that adds entries."""
    for entry_count in (100, 1000):
        folder = publish_record(create_repository(scratch / str(entry_count)), entry_count - 10)
        run_program(build_installed_program(folder, "tallymark", "init"))
        publish_record(folder, entry_count)
        programs = [_build_check_program(folder), Program(folder, [sys.executable, "check_agents.py"])]
        installed, bundled = measure_programs(programs, rounds=11)
        work = f"{entry_count:,} entries after `init`, with a base"
        yield Measurement(work, installed.seconds)
        yield Measurement(f"{work}, from the bundle", bundled.seconds)


def _build_check_program(folder: Path) -> Program:
    return build_installed_program(folder, "tallymark", "check")
