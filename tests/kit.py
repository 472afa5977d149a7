"""Real repositories for the tests. GitHub's addresses are redirected to a folder of bare repositories."""

import io
import json
import os
import re
import subprocess
import sys
import zipfile
from collections import namedtuple
from contextlib import chdir, redirect_stderr, redirect_stdout
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

import tallymark
from tallymark.cli import main

# How a crash is reported. A test in test_cli.py shows that a real one has these words.
CRASH_MESSAGE = "tallymark stopped on"
ROOT = Path(__file__).resolve().parent.parent

Said = namedtuple("Said", "exit out err")

# In two parts, so that no scanner takes this file for a leak.
TOKEN = "ghp_" + "Zq81LmXv40TbNw7Kd2RsHy5Pc9Ge3Uf6Aj0B"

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


def with_dependencies(*names):
    """The installed distributions of these names, and all that they need."""
    found = {}
    for package in map(metadata.distribution, names):
        needs = (Requirement(line) for line in package.requires or ())
        needed = (need.name for need in needs if not need.marker or need.marker.evaluate({"extra": ""}))
        found |= {package.name: package, **with_dependencies(*needed)}
    return found


def local_index(folder, *names):
    """The environment in which pip finds only these packages, packed again from how they are installed here."""
    for name, package in with_dependencies(*names).items():
        with zipfile.ZipFile(folder / f"{name.replace('-', '_')}-{package.version}-py3-none-any.whl", "w") as wheel:
            for file in package.files:
                if file.suffix != ".pyc" and file.parts[0] != "..":
                    wheel.write(file.locate(), file.as_posix())
    env = {name: value for name, value in os.environ.items() if not name.startswith(("PIP_", "PYTHONPATH"))}
    return env | {
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(folder),
        "PIP_NO_COMPILE": "0",
    }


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

    def read(self, name):
        return (self.path / name).read_bytes().decode()

    def edit(self, name, old, new):
        assert old in self.read(name)
        return self.put(name, self.read(name).replace(old, new))

    def run(self, *argv, **more):
        done = subprocess.run(argv, **{"cwd": self.path, "capture_output": True, "encoding": "utf-8", **more})
        assert "Traceback" not in (done.stderr or "")
        return done

    def cli(self, *args, **more):
        return self.run(sys.executable, ROOT / "check_agents.py", *args, **more)

    def do(self, *args):
        """What a command that must succeed prints."""
        done = self.cli(*args)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def call(self, *args, exit=0):
        """What a command prints on stdout and stderr, run in this process, which is several times quicker."""
        with chdir(self.path), redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
            code = main(args)
        assert exit in (code, None), out.getvalue() + err.getvalue()
        assert CRASH_MESSAGE not in out.getvalue() + err.getvalue(), out.getvalue() + err.getvalue()
        return Said(code, out.getvalue(), err.getvalue())

    def json(self, *args, exit=0):
        return json.loads(self.call(*args, "--format", "json", exit=exit).out)

    def files(self):
        paths = (path for path in self.path.rglob("*") if path.is_file() and ".git" not in path.parts)
        return {path.relative_to(self.path).as_posix(): path.read_bytes() for path in paths}

    def door(self, *args, **more):
        """The repository's own check_agents.py, on a Python that has nothing installed."""
        return self.run(sys.executable, "-S", "-E", "check_agents.py", *args, **more)

    def try_push(self, *args, **more):
        return self.run("git", "push", "origin", *(args or ["HEAD"]), **more)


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


def blocks(page, kind):
    """The fenced blocks of one language in a page of the manual."""
    return re.findall(rf"(?s)```{kind}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"))
