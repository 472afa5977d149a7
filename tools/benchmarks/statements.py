"""The part of the benchmark that times the stale rules on a long history."""

import os
import shutil
import statistics
from collections.abc import Iterator
from pathlib import Path

from benchmarks.records import commit_all, create_repository, format_commit, run_git
from benchmarks.results import Measurement, build_memory_measurement
from benchmarks.timing import build_installed_program, run_program

_COMMIT_COUNT = 10_000
_MODULE_COUNT = 500
_STATEMENTS_PER_KIND = 40
_STALE_PER_KIND = 4
_ROUNDS = 7


def measure_stale_rules(scratch: Path) -> Iterator[Measurement]:
    """Compare a check of 200 statements, 20 of them stale, with the same check under `stale: off`."""
    folder = create_repository(scratch / "on")
    run_git(folder, "fast-import --quiet", stdin="".join(_generate_history()))
    run_git(folder, "reset --quiet --hard")
    off_folder = scratch / "off"
    shutil.copytree(folder, off_folder)
    (folder / "tallymark.yaml").write_text("stale: on\n", "utf-8")
    (off_folder / "tallymark.yaml").write_text("stale: off\n", "utf-8")
    check = build_installed_program(folder, "tallymark", "check")._replace(exit_code=1)
    check_off = build_installed_program(off_folder, "tallymark", "check")
    rounds = []
    for number in range(_ROUNDS + 1):
        _publish_change(off_folder, number)
        _publish_change(folder, 2 * number)
        shutil.rmtree(os.environ["XDG_CACHE_HOME"], ignore_errors=True)
        cold_cost = run_program(check)
        _publish_change(folder, 2 * number + 1)
        run_program(check_off)  # The baseline has its own cache filled.
        rounds.append((run_program(check_off), cold_cost, run_program(check)))
    off, cold, warm = (statistics.median(cost.seconds for cost in costs) for costs in zip(*rounds[1:], strict=True))
    work = f"{_COMMIT_COUNT:,} commits with stale statements"
    yield Measurement(f"{work}, with an empty cache", cold, "the same with `stale: off`", cold / off, target=6)
    yield Measurement(f"{work}, one commit later", warm, "the same with `stale: off`", warm / off, target=1.5)
    yield build_memory_measurement(work, max(cost.megabytes for costs in rounds for cost in costs), target=300)


def _publish_change(folder: Path, number: int) -> None:
    (folder / "src" / "latest.py").write_text(f"LATEST = {number}\n", "utf-8")
    commit_all(folder, "change")
    run_git(folder, "push --quiet origin main")


def _generate_history() -> Iterator[str]:
    """Yield commits for `git fast-import`. Each edits a module, and a few make five statements false."""
    files = {_get_module_path(number): _generate_module(number, 0) for number in range(_MODULE_COUNT)}
    yield format_commit(0, {**files, **_generate_stated_files(0), **_generate_documents()})
    interval = _COMMIT_COUNT // (_STALE_PER_KIND + 1)
    for number in range(1, _COMMIT_COUNT):
        changes: dict[str, str | None] = {
            _get_module_path(number % _MODULE_COUNT): _generate_module(number % _MODULE_COUNT, number)
        }
        if number % interval == 0:
            step = number // interval
            changes |= dict.fromkeys(_generate_stated_files(step - 1)) | _generate_stated_files(step)
        yield format_commit(number, changes)


def _get_module_path(number: int) -> str:
    return f"src/package_{number // 20}/module_{number}.py"


def _generate_module(number: int, revision: int) -> str:
    functions = (f"def step_{number}_{index}(value):\n    return value + {index}\n" for index in range(20))
    return "\n".join([f"REVISION = {revision}\n", *functions])


def _generate_documents() -> dict[str, str]:
    lines = (
        f"- Part {number} is in `src/parts/part_{number}.py`. Call `load_part_{number}()` first. "
        f"Run `npm run check-{number}` to test it. It uses lib{number} 2.1.\n\n"
        f"  It has three files in `data/set_{number}/`.\n"
        for number in range(_STATEMENTS_PER_KIND)
    )
    return {"CLAUDE.md": "# Guide\n\n" + "".join(lines), "LEDGER.md": "### E1. One entry\n"}


def _generate_stated_files(stale_count: int) -> dict[str, str]:
    """Return the files that the statements are about, with the first few statements of each kind made false."""
    files = {}
    scripts = []
    dependencies = []
    for number in range(_STATEMENTS_PER_KIND):
        is_stale = number < stale_count
        suffix = "_new" if is_stale else ""
        module = f"def load_part_{number}{suffix}():\n    pass\n" + _generate_module(_MODULE_COUNT + number, 0)
        files[f"src/parts/part_{number}{suffix}.py"] = module
        files |= {f"data/set_{number}/{name}.csv": "a,b\n" for name in ("abcd" if is_stale else "abc")}
        scripts.append(f'"check-{number}{suffix}": "node check.js {number}"')
        dependencies.append(f'"lib{number}": "^{3 if is_stale else 2}.1.0"')
    files["package.json"] = f'{{"scripts": {{{", ".join(scripts)}}}, "dependencies": {{{", ".join(dependencies)}}}}}\n'
    return files
