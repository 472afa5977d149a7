"""Time whole runs on generated records: `python tools/benchmark.py [PART ...]`. It exits 1 if a target is missed.

It installs tallymark and its peers in .venv-benchmark. It writes benchmarks/results.csv, from which `fix`
updates docs/speed.md. That page has the parts and the method.
"""

import os
import sys
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.results import Measurement, save_measurements
from bootstrap import ROOT, run_in_environment

_ENVIRONMENT = ROOT / ".venv-benchmark"


def run_parts(names: list[str]) -> int:
    """Run the named parts, or the default ones, and print and save their results. Return the exit code."""
    from benchmarks import checking, features, frozen_entries, result_files, statements

    default_parts = {
        "peers": checking.measure_against_peers,
        "growth": checking.measure_growth,
        "extras": checking.measure_extra_costs,
        "stale": statements.measure_stale_rules,
        "frozen": frozen_entries.measure_frozen_history,
        "sql": result_files.measure_sql,
        "usual": checking.measure_usual_check,
    }
    parts = default_parts | {
        "history": features.measure_history,
        "receipts": features.measure_receipts,
        "audit": features.measure_audit,
    }
    if any(name not in parts for name in names):
        sys.exit(f"the parts are {', '.join(parts)}")

    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    exit_code = 0
    for name in names or default_parts:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            os.environ.update(XDG_CACHE_HOME=f"{scratch}/cache", XDG_CONFIG_HOME=f"{scratch}/config")
            # A program's peak memory starts at that of its parent, so each part gets a new one.
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                measurements = pool.submit(_measure_part, parts[name], Path(scratch)).result()
        print("\n".join(measurement.format_line() for measurement in measurements), flush=True)
        save_measurements(name, measurements, part_order=list(parts))
        if any(measurement.is_target_missed for measurement in measurements):
            exit_code = 1
    return exit_code


def _measure_part(part: Callable[[Path], Iterable[Measurement]], scratch: Path) -> list[Measurement]:
    return list(part(scratch))


if __name__ == "__main__":
    if Path(sys.prefix).resolve() == _ENVIRONMENT.resolve():
        sys.exit(run_parts(sys.argv[1:]))
    sys.exit(run_in_environment(_ENVIRONMENT, "benchmark", sys.argv))
