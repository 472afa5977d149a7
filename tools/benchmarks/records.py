"""Generating records, and repositories that have pushed them."""

import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

CLAIM_COUNT = 20
PROSE = "The job ended with exit code 0 and wrote `rows.csv`, but the file was empty and nobody opened it. " * 4
COUNT_COMMANDS = [f"grep -c '^### E{number}[.]' LEDGER.md" for number in range(1, CLAIM_COUNT + 1)]
_CLAIMS_HEADER = "| ID | VALUE | COMMAND |\n| --- | --- | --- |\n"
_GIT_SETTINGS = ("user.name=benchmark", "user.email=benchmark@example.com", "commit.gpgSign=false", "gc.auto=0")


def run_git(folder: Path, arguments: str, stdin: str = "") -> str:
    """Run git with arguments that are separated by spaces, and return its output."""
    argv = ["git"]
    for setting in _GIT_SETTINGS:
        argv += ["-c", setting]
    argv += arguments.split()
    return subprocess.run(argv, cwd=folder, input=stdin, check=True, capture_output=True, encoding="utf-8").stdout


def commit_all(folder: Path, message: str) -> None:
    """Commit every file, with a message of one word."""
    run_git(folder, "add .")
    run_git(folder, f"commit --quiet -m {message}")


def generate_ledger(entry_count: int, cited_commits: Sequence[str] = ()) -> str:
    """Return a ledger whose entries cite the commits in turn.

    Each entry has about 1.5 KB of text and two anchor links, and every tenth amends the one before it.
    """
    sections = ["# Ledger\n"]
    for number in range(1, entry_count + 1):
        links = " and ".join(f"[E{target}](#e{target}-fault-{target})" for target in (1, number // 2 + 1))
        header = f"{_format_relation(number)}**Severity:** low.\n**Caught by:** a probe.\n"
        entry_commits = cited_commits[number - 1 :: entry_count]
        citations = "".join(f" It shows in commit `{commit[:10]}`." for commit in entry_commits)
        body = f"{PROSE}\n\n{PROSE}See {links}.{citations}\n\n{PROSE}{PROSE[:160]}\n"
        sections.append(f"### E{number}. Fault {number}\n{header}\n{body}")
    return "\n".join(sections)


def _format_relation(entry_number: int) -> str:
    if entry_number % 10 == 0:
        return f"**Amends:** E{entry_number - 1}.\n"
    if entry_number % 10 == 9:
        return f"**Amended by E{entry_number + 1}:** the cause differs.\n"
    return ""


def format_claims_table(claims: Iterable[tuple[int, str]]) -> str:
    """Return a table with a row for each pair of a value and a command."""
    rows = (f"| DRV-{number:02} | {value} | `{command}` |\n" for number, (value, command) in enumerate(claims, 1))
    return _CLAIMS_HEADER + "".join(rows)


def create_repository(folder: Path) -> Path:
    """Create an empty, trusted repository with a local `origin`, and return its folder."""
    folder.mkdir()
    run_git(folder, "init --quiet --initial-branch=main")
    run_git(folder, "init --quiet --bare .git/origin")
    run_git(folder, "remote add origin .git/origin")
    run_git(folder, "config tallymark.trust true")
    return folder


def create_empty_commits(folder: Path, count: int) -> list[str]:
    """Add commits that change no file to `main`, and return their hashes."""
    template = "commit refs/heads/main\ncommitter benchmark <benchmark@example.com> {} +0000\ndata 5\nwork\n\n"
    stream = "".join(template.format(1_700_000_000 + number) for number in range(count))
    run_git(folder, "fast-import --quiet", stdin=stream)
    return run_git(folder, "rev-list main").split()


def publish_record(folder: Path, entry_count: int, cited_commits: Sequence[str] = ()) -> Path:
    """Write, commit and push a generated record, and return the repository's folder."""
    (folder / "AGENTS.md").write_text(format_claims_table((1, command) for command in COUNT_COMMANDS), "utf-8")
    (folder / "LEDGER.md").write_text(generate_ledger(entry_count, cited_commits), "utf-8")
    commit_all(folder, "record")
    run_git(folder, "push --quiet origin main")
    return folder


def format_commit(number: int, changes: Mapping[str, str | None]) -> str:
    """Return a commit for `git fast-import` that writes these files, and deletes those whose text is None."""
    committer = f"committer benchmark <benchmark@example.com> {1_700_000_000 + number} +0000"
    lines = ["commit refs/heads/main", committer, "data 4", "work"]
    for path, text in changes.items():
        lines += [f"D {path}"] if text is None else [f"M 100644 inline {path}", f"data {len(text)}", text]
    return "\n".join([*lines, "\n"])
