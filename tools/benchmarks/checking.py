"""`tallymark check` against its targets. Each part yields whether a target is met, and the line that says so."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.records import COUNTS, clone, empty_commits, git, publish
from benchmarks.timing import Program, in_turn, installed, run

Result = tuple[bool, str]

_COG_BLOCK = """<!-- [[[cog
import subprocess
cog.out(subprocess.run({!r}, shell=True, capture_output=True, text=True).stdout)
]]] -->
1
<!-- [[[end]]] -->
"""


def _check(folder: Path) -> Program:
    return installed(folder, "tallymark", "check")


def _at_most(what: str, figure: float, most: float, unit: str) -> Result:
    return figure <= most, f"{what}: {figure:.{0 if unit == 'MB' else 2}f} {unit} (at most {most})"


def peers(scratch: Path) -> Iterator[Result]:
    """lychee checks the links and cog the counts, which is a part of what tallymark does."""
    (blocks := scratch / "counts.md").write_text("\n".join(map(_COG_BLOCK.format, COUNTS)), "utf-8")
    links = ("--offline", "--include-fragments", "--no-progress", "LEDGER.md", "AGENTS.md")
    for entries, most, rounds in (100, 1.4, 41), (1000, 0.7, 11):
        folder = publish(clone(scratch / str(entries)), entries)
        others = [installed(folder, "lychee", *links), installed(folder, "cog", "--check", str(blocks))]
        ours, lychee, cog = (cost.seconds for cost in in_turn([_check(folder), *others], rounds))
        times = f"{entries:,} entries, {ours:.3f} s against lychee's {lychee:.3f} s and cog's {cog:.3f} s"
        yield _at_most(times, ours / (lychee + cog), most, "times")


def growth(scratch: Path) -> Iterator[Result]:
    small, large = in_turn([_check(publish(clone(scratch / str(size)), size)) for size in (1000, 10_000)], 5)
    times = f"10,000 entries, {large.seconds:.2f} s against {small.seconds:.2f} s for 1,000"
    yield _at_most(times, large.seconds / small.seconds, 8, "times")
    yield _at_most("10,000 entries, memory", large.megabytes, 300, "MB")


def extras(scratch: Path) -> Iterator[Result]:
    plain, citing, crowded = (clone(scratch / name) for name in ("plain", "citing", "crowded"))
    for number in range(50_000):
        (folder := crowded / "src" / str(number // 100)).mkdir(parents=True, exist_ok=True)
        (folder / f"module_{number}.py").write_text(f"NUMBER = {number}\n", "utf-8")
    folders = publish(plain, 1000), publish(citing, 1000, empty_commits(citing, 10_000)), publish(crowded, 1000)
    git(crowded, "status")  # Until its index is newer than its files, git reads them all each time.
    base, cited, among = (cost.seconds for cost in in_turn(list(map(_check, folders)), 7))
    yield _at_most("1,000 entries that cite 10,000 commits", cited - base, 1.5, "s more")
    yield _at_most("1,000 entries among 50,000 other files", among - base, 0.5, "s more")


def usual(scratch: Path) -> Iterator[Result]:
    """With what the record of the other parts lacks: settings, a pin, and a last commit that adds entries."""
    for entries in 100, 1000:
        folder = publish(clone(scratch / str(entries)), entries - 10)
        run(installed(folder, "tallymark", "init"))
        bundle = Program(publish(folder, entries), [sys.executable, "check_agents.py"])
        ours, bundled = (cost.seconds for cost in in_turn([_check(folder), bundle], 11))
        yield True, f"{entries:,} entries after `init`, compared with a base: {ours:.2f} s; the bundle {bundled:.2f} s"
