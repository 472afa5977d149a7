"""check_agents.py on a Python that lacks the dependencies, which `-S` gives. No test reaches a package index."""

import json
import os
import sys

import pytest

from kit import ROOT, local_index
from tallymark.model.dependencies import DEPENDENCIES

# What the venv module of Debian does without the package python3-venv.
DEBIAN_VENV = """
print("The virtual environment was not created successfully because ensurepip is not\\navailable.")
print("\\nYou may need to use sudo with that command.\\n\\nFailing command: /tmp/new/bin/python3")
raise SystemExit(1)
"""


def run_bare(repo, env, *args):
    return repo.run(sys.executable, "-S", ROOT / "check_agents.py", *args, env=env)


def test_it_says_what_is_missing_installs_it_once_and_goes_on(repo, tmp_path):
    repo.commit()
    first = run_bare(repo, local_index(tmp_path, *DEPENDENCIES.values()))
    assert (first.returncode, "not pushed" in first.stdout) == (2, True), first.stderr
    assert "mistune" in first.stderr
    assert str(tmp_path / "cache") in first.stderr
    repo.push()
    second = run_bare(repo, local_index(tmp_path / "nothing"))
    assert (second.returncode, second.stderr) == (0, "")


def test_where_it_cannot_install_it_exits_1_with_the_reason(repo, tmp_path):
    done = run_bare(repo, local_index(tmp_path), "--format", "json")
    (finding,) = json.loads(done.stdout)["findings"]
    assert (done.returncode, finding["rule"]) == (1, "error")
    assert "No matching distribution" in finding["message"]
    assert not list((tmp_path / "cache/tallymark/environments").iterdir())


@pytest.mark.parametrize("old", ["urllib3-2.7.0", "packaging-26.2", "mistune-3.5.0"])
def test_a_dependency_in_another_version_is_not_used(repo, tmp_path, old):
    name = old.partition("-")[0]
    repo.put(f"../old/{name}/__init__.py", "").put(f"../old/{old}.dist-info/METADATA", "")
    repo.put("../cache", "not a folder, so that nothing is installed")
    done = repo.cli(env=os.environ | {"PYTHONPATH": str(tmp_path / "old")})
    assert (done.returncode, f"This Python lacks {name}>=" in done.stderr) == (1, True), done.stderr


def test_a_python_without_ensurepip_is_told_of_debians_package(repo, tmp_path):
    repo.put("../debian/venv.py", DEBIAN_VENV)
    done = run_bare(repo, local_index(tmp_path) | {"PYTHONPATH": str(tmp_path / "debian")})
    assert (done.returncode, "apt install python3-venv" in done.stderr, "pip install" in done.stderr) == (
        1,
        True,
        False,
    )
