"""Time whole runs on generated records: `python tools/benchmark.py [PART ...]`. It exits 1 if a target is missed.

It installs tallymark and its peers in .venv-benchmark. docs/speed.md has the parts, the method and the figures.
"""

import os
import sys
import tempfile
from pathlib import Path

from bootstrap import ROOT, run_in_environment

_ENVIRONMENT = ROOT / ".venv-benchmark"


def measure(names: list[str]) -> int:
    from benchmarks import checking, features

    usual = {part.__name__: part for part in (checking.peers, checking.growth, checking.extras, checking.usual)}
    parts = usual | {part.__name__: part for part in (features.history, features.receipts, features.audit)}
    if not parts.keys() >= set(names):
        sys.exit(f"the parts are {', '.join(parts)}")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    missed = False
    for name in names or usual:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            os.environ.update(XDG_CACHE_HOME=f"{scratch}/cache", XDG_CONFIG_HOME=f"{scratch}/config")
            for met, line in parts[name](Path(scratch)):
                print(line if met else f"{line}  MISSED", flush=True)
                missed |= not met
    return missed


if __name__ == "__main__":
    is_ready = Path(sys.prefix).resolve() == _ENVIRONMENT.resolve()
    sys.exit(measure(sys.argv[1:]) if is_ready else run_in_environment(_ENVIRONMENT, "benchmark", sys.argv))
