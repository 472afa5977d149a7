"""Time whole runs of the checker on generated ledgers: `python tools/benchmark.py [ENTRIES ...]`.

Each entry has about 1.5 KB of text and two anchor links, every tenth amends another, and there are 20 shell claims.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RUNS = 7
CLAIMS = 20
_PROSE = "The job ended with exit code 0 and wrote `rows.csv`, but the file was empty and nobody opened it. " * 4


def ledger(entries: int) -> str:
    parts = ["# Ledger\n"]
    for number in range(1, entries + 1):
        relation = {0: f"**Amends:** E{number - 1}.\n", 9: f"**Amended by E{number + 1}:** the cause differs.\n"}
        links = " and ".join(f"[E{other}](#e{other}-fault-{other})" for other in (1, number // 2 + 1))
        header = f"{relation.get(number % 10, '')}**Severity:** low.\n**Caught by:** a probe.\n"
        parts.append(
            f"### E{number}. Fault {number}\n{header}\n{_PROSE}\n\n{_PROSE}See {links}.\n\n{_PROSE}{_PROSE[:160]}\n"
        )
    return "\n".join(parts)


def make_repository(folder: Path, entries: int) -> None:
    rows = (f"| DRV-{row:02} | 1 | `grep -c '^### E{row}[.]' LEDGER.md` |\n" for row in range(1, CLAIMS + 1))
    (folder / "AGENTS.md").write_text("| ID | VALUE | COMMAND |\n| --- | --- | --- |\n" + "".join(rows), "utf-8")
    (folder / "LEDGER.md").write_text(ledger(entries), "utf-8")
    git = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com", "-c", "commit.gpgSign=false"]
    for arguments in ("init --quiet", "add .", "commit --quiet -m record", "update-ref refs/remotes/origin/main HEAD"):
        subprocess.run([*git, *arguments.split()], cwd=folder, check=True)


def seconds(folder: Path) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "tallymark"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def main() -> None:
    for entries in map(int, sys.argv[1:] or ("100", "1000", "10000")):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
            folder = Path(name)
            make_repository(folder, entries)
            median = statistics.median(seconds(folder) for _ in range(RUNS))
            size = (folder / "LEDGER.md").stat().st_size / 1e6
            print(f"{entries:>6} entries, {size:5.2f} MB: {median:.2f} s")


if __name__ == "__main__":
    main()
