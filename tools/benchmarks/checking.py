"""The parts of the benchmark that time `tallymark check`, most of them against a target."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.records import COUNT_COMMANDS, create_empty_commits, create_repository, publish_record, run_git
from benchmarks.timing import (
    Measurement,
    Program,
    build_installed_program,
    compare_with_target,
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
        label = f"{entry_count:,} entries, {check:.3f} s against lychee's {lychee:.3f} s and cog's {cog:.3f} s"
        yield compare_with_target(label, check / (lychee + cog), maximum=max_ratio, unit="times")


def measure_growth(scratch: Path) -> Iterator[Measurement]:
    """Compare a check of 10,000 entries with one of 1,000."""
    folders = [publish_record(create_repository(scratch / str(size)), size) for size in (1000, 10_000)]
    small, large = measure_programs([_build_check_program(folder) for folder in folders], rounds=5)
    label = f"10,000 entries, {large.seconds:.2f} s against {small.seconds:.2f} s for 1,000"
    yield compare_with_target(label, large.seconds / small.seconds, maximum=8, unit="times")
    yield compare_with_target("10,000 entries, memory", large.megabytes, maximum=300, unit="MB")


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
    yield compare_with_target("1,000 entries that cite 10,000 commits", citing - plain, maximum=1.5, unit="s more")
    yield compare_with_target("1,000 entries among 50,000 other files", crowded - plain, maximum=0.5, unit="s more")


def measure_usual_check(scratch: Path) -> Iterator[Measurement]:
    """Time a check with what the other parts' record lacks: settings, a pin, and a last commit that adds entries."""
    for entry_count in (100, 1000):
        folder = publish_record(create_repository(scratch / str(entry_count)), entry_count - 10)
        run_program(build_installed_program(folder, "tallymark", "init"))
        publish_record(folder, entry_count)
        programs = [_build_check_program(folder), Program(folder, [sys.executable, "check_agents.py"])]
        installed, bundled = measure_programs(programs, rounds=11)
        yield Measurement(
            f"{entry_count:,} entries after `init`, compared with a base: {installed.seconds:.2f} s; "
            f"the bundle {bundled.seconds:.2f} s"
        )


def _build_check_program(folder: Path) -> Program:
    return build_installed_program(folder, "tallymark", "check")
