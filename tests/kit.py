"""Real repositories for the tests. GitHub's addresses are redirected to a folder of bare repositories."""

import subprocess
import sys
from pathlib import Path

import tallymark

ROOT = Path(__file__).resolve().parent.parent

LEDGER = """\
# Ledger

### F1. The cache served stale prices
**Severity: high.** For two days.

### F2. The clock of the worker drifted
**Severity:** low, and rare
"""


def table(*rows):
    """A table from rows whose cells are separated by ` ; `. A pipe in a cell is escaped."""
    head, *body = ([cell.replace("|", "\\|") for cell in row.split(" ; ")] for row in rows)
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (head, ["---"] * len(head), *body))


def brief(report, *statuses):
    """What a test compares: each finding that is no note, or has one of these statuses."""
    wanted = statuses or ("fail", "pending", "skip")
    return [" ".join(filter(None, (f.status, f.rule, f.id))) for f in report.findings if f.status in wanted]


def only(report, status=None):
    (finding,) = (f for f in report.findings if (f.status == status if status else f.status != "note"))
    return finding


class Clone:
    def __init__(self, path):
        self.path = path

    def git(self, *args, stdin=None):
        done = subprocess.run(["git", *args], cwd=self.path, input=stdin, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def put(self, name, content):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def add(self, text, name="LEDGER.md"):
        before = (self.path / name).read_bytes() if (self.path / name).exists() else b""
        return self.put(name, before + f"\n{text}\n".encode())

    def claim(self, value, command, **columns):
        head = " ; ".join(["ID", "VALUE", "COMMAND", *(name.replace("_", "-") for name in columns)])
        return self.add(table(head, " ; ".join(["DRV-01", value, f"`{command}`", *columns.values()])), "AGENTS.md")

    def invariant(self, command, expect=0):
        return self.add(table("ID ; COMMAND ; EXPECT", f"INV-01 ; `{command}` ; {expect}"), "AGENTS.md")

    def commit(self, subject="Edit"):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", subject)
        return self.git("rev-parse", "HEAD")

    def push(self, subject="Edit"):
        commit = self.commit(subject)
        self.git("push", "--quiet", "--force", "--tags", "origin", "HEAD")
        return commit

    def check(self, **options):
        return tallymark.check(self.path, **options)

    def published(self, **options):
        """The report once all is committed and pushed."""
        self.push()
        return self.check(**options)

    def cli(self, *args, **more):
        argv = [sys.executable, str(ROOT / "check_agents.py"), *args]
        done = subprocess.run(argv, **{"cwd": self.path, "capture_output": True, "encoding": "utf-8", **more})
        assert "Traceback" not in (done.stderr or "")
        return done


class Forge:
    def __init__(self, folder):
        self.folder = folder

    def bare(self, name):
        return self.folder / "forge" / "org" / f"{name}.git"

    def create(self, name, *flags):
        here = Clone(self.folder)
        here.git("init", "--quiet", "--bare", *flags, str(self.bare(name)))
        here.git("init", "--quiet", *flags, name)
        clone = Clone(self.folder / name)
        clone.git("remote", "add", "origin", f"https://github.com/org/{name}.git")
        return clone

    def clone(self, name, *flags):
        Clone(self.folder).git("clone", "--quiet", *flags, f"https://github.com/org/{name}.git", f"{name}-reader")
        return Clone(self.folder / f"{name}-reader")
