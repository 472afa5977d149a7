"""Time whole runs of the checker on generated ledgers: `python tools/benchmark.py [ENTRIES ... | PART]`.

A PART is `history`, `receipts` or `audit`.

Each entry has about 1.5 KB of text and two anchor links, every tenth amends another, and there are 20 shell claims.
The installed toolkit and the bundle take turns, after one run of each that is not timed.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

RUNS = 7
CLAIMS = 20
COMMITS = 500
RECEIPTS = 1000
TRANSCRIPT_BYTES = 200_000_000
_GIT = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com", "-c", "commit.gpgSign=false"]
_HEAD = "| ID | VALUE | COMMAND |\n| --- | --- | --- |\n"
INSTALLED, BUNDLED = ("-m", "tallymark"), ("check_agents.py",)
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
    (folder / "AGENTS.md").write_text(_HEAD + "".join(rows), "utf-8")
    (folder / "LEDGER.md").write_text(ledger(entries), "utf-8")
    subprocess.run([*_GIT, "init", "--quiet"], cwd=folder, check=True)
    seconds(folder, (*INSTALLED, "init"))
    for arguments in ("add .", "commit --quiet -m record", "update-ref refs/remotes/origin/main HEAD"):
        subprocess.run([*_GIT, *arguments.split()], cwd=folder, check=True)


def seconds(folder: Path, program: tuple[str, ...]) -> float:
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    env["XDG_CACHE_HOME"] = str(folder / ".git" / "cache")
    started = time.perf_counter()
    subprocess.run([sys.executable, *program], cwd=folder, env=env, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def time_history(folder: Path) -> None:
    """Each commit changes the ledger, so each is parsed. Every 50th also leaves a count stale for one commit."""
    subprocess.run([*_GIT, "init", "--quiet"], cwd=folder, check=True)
    queries = ("count entries", "count entries --where Severity=low", "count lines '^### ' LEDGER.md", "calc DRV-01")
    for number in range(COMMITS):
        rows = (
            f"| DRV-{row:02} | {100 + (number % 50 == 1)} | `tallymark {query}` |\n"
            for row, query in enumerate(queries, 1)
        )
        (folder / "AGENTS.md").write_text(_HEAD + "".join(rows), "utf-8")
        (folder / "LEDGER.md").write_text(f"{ledger(100)}\n**Status:** open, at revision {number}.\n", "utf-8")
        for arguments in ("add .", "commit --quiet -m revision"):
            subprocess.run([*_GIT, *arguments.split()], cwd=folder, check=True)
    taken = statistics.median(seconds(folder, (*INSTALLED, "history")) for _ in range(3))
    print(f"history of {COMMITS} commits, 100 entries and {len(queries)} queries: {taken:.1f} s")


def time_receipts(folder: Path) -> None:
    """One chain of runs, each with a change and a read-back, in a repository that has committed them."""
    from tallymark.receipts.store import Notary, Store

    os.environ["XDG_CONFIG_HOME"] = str(folder / "config")
    (folder := folder / "record").mkdir()
    make_repository(folder, CLAIMS)
    run = "run --changes copy --read-back ls --expect copy -- git config --file copy a.b c"
    for arguments in ("keygen", run):
        seconds(folder, (*INSTALLED, "receipt", *arguments.split()))
    notary, (last,) = Notary(store := Store(folder)), store.receipts().in_order
    for _ in range(RECEIPTS - 1):
        assert last.act
        last = notary.sign(last.act, [last.id])
    for arguments in ("add .", "commit --quiet -m receipts"):
        subprocess.run([*_GIT, *arguments.split()], cwd=folder, check=True)
    for name, program in ("with cryptography", INSTALLED), ("the bundle alone", ("-S", *BUNDLED)):
        taken = statistics.median(seconds(folder, (*program, "receipt", "verify")) for _ in range(RUNS))
        print(f"verifying {RECEIPTS:,} receipts, {name}: {taken:.2f} s")


def turn(number: int) -> Iterator[str]:
    """Some 19 KB in Claude Code's format. It has two claims, in sentences that no other turn has."""
    listing = f"{number:>6}\trows = export(day, 'rows.csv')  # The filter drops the last day.\n" * 60
    calls = (
        ("Read", {"file_path": "export.py"}, listing),
        ("Edit", {"file_path": "export.py", "old_string": listing[:400], "new_string": listing[:500]}, "Updated."),
        ("Bash", {"command": f"cd app && pytest --seed {number} | tail -30"}, f"{'.' * 72}\n" * 29 + "90 passed in 2s"),
        ("Agent", {"subagent_type": "clinic", "description": "Review", "prompt": _PROSE}, _PROSE),
    )
    messages: list[tuple[str, object]] = [("user", f"Mend fault {number}.")]
    for step, (name, given, output) in enumerate(calls):
        call = {"type": "tool_use", "id": f"{number}-{step}", "name": name, "input": given}
        messages.append(("assistant", [{"type": "text", "text": f"Next is step {step} of fault {number}."}, call]))
        messages.append(("user", [{"type": "tool_result", "tool_use_id": call["id"], "content": output}]))
    closing = f"{_PROSE}\n\nCLINIC approved the fix for fault {number}. All {number + 90} tests pass."
    for step, (role, content) in enumerate([*messages, ("assistant", [{"type": "text", "text": closing}])]):
        record = {"type": role, "uuid": f"{number:032}-{step}", "sessionId": "s", "cwd": "/srv/app"}
        again = {"toolUseResult": {"blocks": content}} if role == "user" else {}
        yield json.dumps(record | {"message": {"role": role, "content": content}} | again) + "\n"


def time_audit(folder: Path) -> None:
    """The memory is the most that any run held, as Linux counts it."""
    import resource

    for files in 100, 1:
        number, sessions = 0, folder / str(files)
        sessions.mkdir()
        for name in range(files):
            with (sessions / f"{name}.jsonl").open("w", encoding="utf-8") as file:
                while file.tell() < TRANSCRIPT_BYTES / files:
                    file.writelines(turn(number := number + 1))
        taken = statistics.median(seconds(sessions, (*INSTALLED, "audit", ".")) for _ in range(3))
        memory = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000
        print(f"audit of {number:,} turns, 200 MB in {files} files: {taken:.1f} s, {memory:.0f} MB")


def main() -> None:
    if special := {"history": time_history, "receipts": time_receipts, "audit": time_audit}.get("".join(sys.argv[1:])):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
            special(Path(name))
        return
    for entries in map(int, sys.argv[1:] or ("100", "1000", "10000")):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
            folder = Path(name)
            make_repository(folder, entries)
            turns = [(seconds(folder, INSTALLED), seconds(folder, BUNDLED)) for _ in range(RUNS + 1)]
            installed, bundled = map(statistics.median, zip(*turns[1:], strict=True))
            size = (folder / "LEDGER.md").stat().st_size / 1e6
            times = (
                f"{installed:.2f} s; bundle {bundled:.2f} s, {bundled / installed:.2f} times; first {turns[0][1]:.2f} s"
            )
            print(f"{entries:>6} entries, {size:5.2f} MB: {times}")


if __name__ == "__main__":
    main()
