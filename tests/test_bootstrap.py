"""check_agents.py on a Python that lacks the dependencies, which `-S` gives. No test reaches a package index."""

import json
import os
import subprocess
import sys
import zipfile
from importlib import metadata

from kit import ROOT

DEPENDENCIES = ("GitPython", "gitdb", "smmap", "mistune", "packaging", "PyYAML", "semantic-version", "urllib3")


def run_bare(repo, wheels, *args):
    env = {name: value for name, value in os.environ.items() if not name.startswith(("PIP_", "PYTHONPATH"))}
    env |= {"PIP_CONFIG_FILE": os.devnull, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(wheels), "PIP_NO_COMPILE": "0"}
    argv = [sys.executable, "-S", ROOT / "check_agents.py", *args]
    return subprocess.run(argv, cwd=repo.path, env=env, capture_output=True, encoding="utf-8")


def pack_installed(name, wheels):
    """A wheel of a package as it is installed here."""
    package = metadata.distribution(name)
    with zipfile.ZipFile(wheels / f"{name.replace('-', '_')}-{package.version}-py3-none-any.whl", "w") as wheel:
        for file in package.files:
            if file.suffix != ".pyc" and file.parts[0] != "..":
                wheel.write(file.locate(), file.as_posix())


def test_it_says_what_is_missing_installs_it_once_and_goes_on(repo, tmp_path):
    for name in DEPENDENCIES:
        pack_installed(name, tmp_path)
    repo.commit()
    first = run_bare(repo, tmp_path)
    assert (first.returncode, "not pushed" in first.stdout) == (2, True), first.stderr
    assert "mistune" in first.stderr
    assert str(tmp_path / "cache") in first.stderr
    repo.push()
    second = run_bare(repo, tmp_path / "nothing")
    assert (second.returncode, second.stderr) == (0, "")


def test_where_it_cannot_install_it_exits_1_with_the_reason(repo, tmp_path):
    done = run_bare(repo, tmp_path, "--format", "json")
    (finding,) = json.loads(done.stdout)["findings"]
    assert (done.returncode, finding["rule"]) == (1, "error")
    assert "No matching distribution" in finding["message"]
    assert not list((tmp_path / "cache/tallymark/environments").iterdir())
