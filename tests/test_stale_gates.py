"""The `stale-*` rules in `witness`, `history`, the hook, `verify` and `init`."""

import pytest

from kit import LEDGER, brief
from tallymark.model.rules import STALE_RULES

INSTRUCTIONS = """\
# Project

The parser is in `src/parser.py`, and starts at `read_header()`.

Run `make lint`. It uses React 18.

The folder `jobs/` has three files.
"""


@pytest.fixture
def project(blank):
    """A repository with no entry and no row, and with a true statement of each kind, pushed."""
    blank.put("CLAUDE.md", INSTRUCTIONS).put("src/parser.py", "def read_header():\n    pass\n")
    blank.put("Makefile", "lint:\n\ttrue\n").put("package.json", '{"dependencies": {"react": "18.3.1"}}\n')
    for name in "abc":
        blank.put(f"jobs/{name}.sh", f"echo {name}\n")
    blank.push()
    return blank


def move_parser(project):
    project.git("mv", "src/parser.py", "src/reader.py")
    return project


def witness(project, exit=0):
    return {trial["check"]: trial["result"] for trial in project.json("witness", exit=exit)["trials"]}


def test_witness_plants_a_fault_of_each_kind_whatever_else_is_wrong(project):
    move_parser(project).add("## Removed\n\n```text\nAn old layout\n```", "CLAUDE.md").put(".gitignore", "/t*\n")
    project.commit()
    assert witness(project) == dict.fromkeys(STALE_RULES, "witnessed")


def test_witness_plants_only_the_kinds_in_use(repo, forge):
    repo.put("README.md", "See `src/a.py`.\n").put("tallymark.yaml", "exclude: [AGENTS.md, CLAUDE.md]\n").push()
    assert [check for check in witness(repo) if check in STALE_RULES] == ["stale-path"]
    assert forge.clone("log", "--depth=1").json("witness", exit=None)["verdict"] != "fails"
    repo.add("stale: off", "tallymark.yaml")
    assert witness(repo).keys().isdisjoint(STALE_RULES)


def test_witness_is_vacuous_only_if_accept_covers_every_document(project):
    project.put("tallymark.yaml", "accept: [{rule: stale-path, path: CLAUDE.md, reason: noisy}]\n").commit()
    assert witness(project, exit=1) == dict.fromkeys(STALE_RULES, "witnessed") | {"stale-path": "vacuous"}
    project.put("README.md", "See `src/parser.py`.\n").commit()
    assert witness(project)["stale-path"] == "witnessed"


def test_history_keeps_one_span_while_a_count_moves(project):
    grown = project.put("jobs/d.sh", "echo d\n").commit()
    moved = move_parser(project).put("jobs/e.sh", "echo e\n").commit()
    followed = project.edit("CLAUDE.md", "parser.py", "reader.py").commit()
    report = project.json("history", exit=1)
    spans = [(span["rule"], span["first"], span["fixed"], span["commits"]) for span in report["spans"]]
    assert spans == [("stale-count", grown, None, 3), ("stale-path", moved, followed, 1)]
    assert "is now 5" in report["findings"][0]["message"]


def test_history_has_no_span_between_the_last_statement_and_the_first_entry(project):
    move_parser(project).commit()
    project.git("rm", "CLAUDE.md")
    project.commit()
    project.put("LEDGER.md", LEDGER).commit()
    assert [(span["rule"], span["ended"]) for span in project.json("history")["spans"]] == [("stale-path", "removed")]


def test_the_hook_checks_statements_and_lets_the_last_one_go(project):
    project.call("hook", "install")
    move_parser(project).commit()
    pushed = project.try_push()
    assert (pushed.returncode, "fail stale-path" in pushed.stderr) == (1, True)
    assert "fail stale-path" in project.cli("hook", "run", "--pre-commit").stderr
    project.put("CLAUDE.md", "Be brief, as in `never/there.py`.\n").commit()
    pushed = project.try_push()
    assert (pushed.returncode, "has no record" in pushed.stderr) == (0, True)


def test_verify_gives_the_authors_findings(project):
    project.put("src/parser.py", "pass\n").put("Makefile", "").edit("package.json", "18.3.1", "19.0.0").commit()
    move_parser(project).put("jobs/d.sh", "echo d\n").push()
    findings = project.json(exit=1)["findings"]
    assert {finding["rule"] for finding in findings if finding["status"] == "fail"} == set(STALE_RULES)
    assert project.json("verify", "org/log", exit=1)["findings"] == [item | {"url": "org/log"} for item in findings]


def test_the_starter_files_hold_in_a_full_and_a_shallow_clone(blank, forge):
    blank.put("pyproject.toml", '[project]\nname = "log"\nversion = "1.0.0"\n').push()
    blank.call("init")
    assert brief(blank.published()) == []
    assert brief(forge.clone("log", "--depth=1").check(only=["stale"])) == []


def test_an_upgrade_counts_the_stale_statements_and_accepts_only_those(project, forge):
    move_parser(project).push()
    assert "has 1 failure today" in project.call("init").out
    (project.path / "tallymark.yaml").unlink()
    project.push()
    assert "have 1 stale statement," in project.call("init", "--upgrade").out
    assert "accepts 1 failure" in project.call("init", "--upgrade", "--accept-existing").out
    assert "rule: stale-path, path: CLAUDE.md, about: src/parser.py, times: 1" in project.read("tallymark.yaml")
    assert brief(project.published()) == ["skip stale-path"]

    shallow = forge.clone("log", "--depth=1")
    assert "lacks some history" in shallow.call("init", "--upgrade", "--accept-existing").out
    assert shallow.read("tallymark.yaml") == project.read("tallymark.yaml")

    project.git("mv", "jobs", "tasks")
    assert sorted(brief(project.published())) == ["fail stale-path", "skip stale-path"]
