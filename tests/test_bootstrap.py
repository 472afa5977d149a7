"""check_agents.py on a Python that lacks the dependencies, which `-S` gives. No test reaches a package index."""

import json
import sys

from kit import ROOT, local_index
from tallymark.model.dependencies import DEPENDENCIES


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
