"""Time whole runs on generated records: `python tools/benchmark.py [PART ...]`. It exits 1 if a target is missed.

It installs tallymark and its peers in .venv-benchmark. docs/speed.md has the parts, the method and the figures.
"""

import os
import sys
import tempfile
from pathlib import Path

from bootstrap import ROOT, run_in_environment

_ENVIRONMENT = ROOT / ".venv-benchmark"


def run_parts(names: list[str]) -> int:
    """Run the named parts, or the default ones, and print their results. Return 1 if a target is missed, else 0."""
    from benchmarks import checking, features, frozen_entries, statements

    default_parts = {
        "peers": checking.measure_against_peers,
        "growth": checking.measure_growth,
        "extras": checking.measure_extra_costs,
        "stale": statements.measure_stale_rules,
        "frozen": frozen_entries.measure_frozen_history,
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
            for measurement in parts[name](Path(scratch)):
                if measurement.is_target_missed:
                    print(f"{measurement.text}  MISSED", flush=True)
                    exit_code = 1
                else:
                    print(measurement.text, flush=True)
    return exit_code


if __name__ == "__main__":
    if Path(sys.prefix).resolve() == _ENVIRONMENT.resolve():
        sys.exit(run_parts(sys.argv[1:]))
    sys.exit(run_in_environment(_ENVIRONMENT, "benchmark", sys.argv))
