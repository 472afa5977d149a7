"""Generated records, in repositories that have pushed them."""

import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

CLAIMS = 20
HEAD = "| ID | VALUE | COMMAND |\n| --- | --- | --- |\n"
PROSE = "The job ended with exit code 0 and wrote `rows.csv`, but the file was empty and nobody opened it. " * 4
COUNTS = [f"grep -c '^### E{number}[.]' LEDGER.md" for number in range(1, CLAIMS + 1)]
_SETTINGS = ("user.name=benchmark", "user.email=benchmark@example.com", "commit.gpgSign=false", "gc.auto=0")


def git(folder: Path, arguments: str, given: str = "") -> str:
    argv = ["git", *(word for setting in _SETTINGS for word in ("-c", setting)), *arguments.split()]
    return subprocess.run(argv, cwd=folder, input=given, check=True, capture_output=True, encoding="utf-8").stdout


def ledger(entries: int, cited: Sequence[str] = ()) -> str:
    """Each entry has about 1.5 KB of text and two anchor links, and every tenth amends another."""
    parts = ["# Ledger\n"]
    for number in range(1, entries + 1):
        relation = {0: f"**Amends:** E{number - 1}.\n", 9: f"**Amended by E{number + 1}:** the cause differs.\n"}
        links = " and ".join(f"[E{other}](#e{other}-fault-{other})" for other in (1, number // 2 + 1))
        header = f"{relation.get(number % 10, '')}**Severity:** low.\n**Caught by:** a probe.\n"
        citations = "".join(f" It shows in commit `{commit[:10]}`." for commit in cited[number - 1 :: entries])
        body = f"{PROSE}\n\n{PROSE}See {links}.{citations}\n\n{PROSE}{PROSE[:160]}\n"
        parts.append(f"### E{number}. Fault {number}\n{header}\n{body}")
    return "\n".join(parts)


def claims(rows: Iterable[tuple[int, str]]) -> str:
    return HEAD + "".join(f"| DRV-{row:02} | {value} | `{command}` |\n" for row, (value, command) in enumerate(rows, 1))


def clone(folder: Path) -> Path:
    folder.mkdir()
    git(folder, "init --quiet --initial-branch=main")
    git(folder, "init --quiet --bare .git/origin")
    git(folder, "remote add origin .git/origin")
    git(folder, "config tallymark.trust true")
    return folder


def empty_commits(folder: Path, count: int) -> list[str]:
    commit = "commit refs/heads/main\ncommitter benchmark <benchmark@example.com> {} +0000\ndata 5\nwork\n\n"
    git(folder, "fast-import --quiet", "".join(commit.format(1_700_000_000 + number) for number in range(count)))
    return git(folder, "rev-list main").split()


def publish(folder: Path, entries: int, cited: Sequence[str] = ()) -> Path:
    (folder / "AGENTS.md").write_text(claims((1, command) for command in COUNTS), "utf-8")
    (folder / "LEDGER.md").write_text(ledger(entries, cited), "utf-8")
    for arguments in ("add .", "commit --quiet -m record", "push --quiet origin main"):
        git(folder, arguments)
    return folder
