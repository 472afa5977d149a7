import gc
import importlib.util
import json
import os
import pkgutil
import re
import signal
import subprocess
import sys
import time

import pytest

import tallymark
from kit import CRASH_MESSAGE, ROOT, Clone
from tallymark.commands.registry import COMMANDS, build_command_parser
from tallymark.model.rules import RULE_SUMMARIES
from tallymark.util.regexes import LazyPattern


def test_the_three_exit_codes(repo):
    assert repo.cli().returncode == 2
    repo.push()
    done = repo.cli("check")
    assert (done.returncode, done.stdout, done.stderr) == (0, "2 entries\nholds: nothing is false\n", "")
    assert repo.add("See F9.").cli().returncode == 1


def test_json(repo):
    commit = repo.claim("87", "echo 88").put("README.md", "88<!--=DRV-01-->").push()
    counts = dict.fromkeys(["invariants", "assertions", "citations", "repositories", "relations", "pins", "links"], 0)
    counts |= {"verdicts": 0, "seals": 0, "receipts": 0, "reviews": 0, "statements": 0}
    assert json.loads(repo.cli("--format", "json").stdout) == {
        "schema": 1,
        "verdict": "fails",
        "exit": 1,
        "commit": commit,
        "base": None,
        "checked": {"entries": 2, "claims": 1, "markers": 1, **counts},
        "findings": [
            {
                "rule": "claim",
                "status": "fail",
                "id": "DRV-01",
                "path": "AGENTS.md",
                "line": 4,
                "column": 12,
                "message": "the table says 87, the command gives 88",
                "hint": "run `tallymark fix` if 88 is right",
                "about": "87",
                "expected": "87",
                "actual": "88",
                "related": [{"path": "README.md", "line": 1}],
                "source": "| DRV-01 | 87 | `echo 88` |",
            }
        ],
    }


@pytest.mark.parametrize(
    "flags",
    [
        "--no-such-flag",
        "--only claims",
        "--commands box",
        "--base no-such-branch",
        "--timeout 0",
        "--online --offline",
        "--extlinks --offline",
    ],
)
def test_a_check_that_cannot_run_is_exit_1_in_text_and_in_json(repo, flags):
    repo.push()
    done = repo.cli(*flags.split(), "--format", "json")
    (finding,) = json.loads(done.stdout)["findings"]
    assert (done.returncode, finding["rule"], repo.cli(*flags.split()).returncode) == (1, "error", 1)


def test_outside_a_repository_and_without_git(repo, tmp_path):
    done = Clone(tmp_path).cli()
    assert (done.returncode, "git init" in done.stdout) == (1, True)
    done = repo.cli(env={**os.environ, "PATH": str(tmp_path)})
    assert (done.returncode, "git is not on the PATH" in done.stdout) == (1, True)


@pytest.mark.parametrize(
    ("flags", "fault"),
    [
        ("--numbering F", "### F4. Far"),
        ("--amend", "**Amends:** F1"),
        ("--citations", "commit abc1234"),
        ("--links", "[a](gone)"),
        ("--sections", "## New"),
        ("--extlinks", "{url}/gone"),
        ("--only link,reference", "See F9."),
    ],
)
def test_each_flag_runs_one_check_and_leaves_publication_aside(repo, web, flags, fault):
    repo.put("AGENTS.md", "SECTIONS: A.\n\n## A\n").claim("1", "echo 2").add("### G2. A gap in another series")
    assert repo.cli(*flags.split()).returncode == 0
    repo.add(fault.format(url=web.url), "AGENTS.md" if flags == "--sections" else "LEDGER.md")
    assert repo.cli(*flags.split()).returncode == 1


def test_json_gives_a_ci_log_no_command(repo):
    printed = repo.claim("###[error]x", "echo 1").cli("--format", "json").stdout
    assert ("##[" in printed, json.loads(printed)["findings"][0]["expected"]) == (False, "###[error]x")


def test_a_console_that_lacks_a_character(repo):
    done = repo.add("See F9 → é").cli(env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert (done.returncode, "fail reference F9" in done.stdout) == (1, True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_being_stopped_ends_the_commands(repo):
    beat = repo.claim("1", "while :; do echo >> .git/beat; sleep 0.02; done").path / ".git/beat"
    with subprocess.Popen([sys.executable, ROOT / "check_agents.py"], cwd=repo.path) as checker:
        while not beat.exists() and checker.poll() is None:
            time.sleep(0.02)
        checker.send_signal(signal.SIGTERM)
    beats = beat.read_text()
    time.sleep(0.2)
    assert (checker.returncode, beat.read_text()) == (130, beats)


def test_help_has_each_command_under_its_job(desk):
    overview = desk.call("--help").out
    assert re.search(r"(?m)^Write:\n  new .*\n  relate ", overview)
    assert (max(map(len, overview.splitlines())) <= 80, desk.call("help").out) == (True, overview)
    for name in COMMANDS:
        assert f"\n  {name} " in overview
        assert build_command_parser(name).format_help().startswith(f"usage: tallymark {name} ")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("chekc", "check"),
        ("Histroy", "history"),
        ("add E Title", "new"),
        ("count entrys", "entries"),
        ("hook instal", "install"),
        ("--strcit", "--strict"),
        ("check --format jsn", "json"),
        ("explain supercede", "supersede"),
    ],
)
def test_a_slip_is_exit_1_and_names_what_was_meant(desk, typed, meant):
    assert f"did you mean `{meant}`?" in desk.call(*typed.split(), exit=1).err


@pytest.mark.parametrize("rule", RULE_SUMMARIES)
def test_explain_prints_a_rules_own_section_anywhere(desk, rule):
    title, _, *lines = desk.call("explain", rule).out.splitlines()
    assert (title, len(lines) > 1, [line for line in lines if line.startswith(("## ", "```"))]) == (rule, True, [])
    assert f"{rule} " in desk.call("explain").out


def test_a_plain_check_imports_only_what_it_needs(repo):
    repo.claim("2", "grep -c '^### F' LEDGER.md").push()
    code = "import sys; from tallymark.cli import main; main([]); print(*sys.modules)"
    said = repo.run(sys.executable, "-c", code, env={**os.environ, "PYTHONPATH": str(ROOT / "tools")}).stdout
    heavy = {"git", "yaml", "urllib3", "packaging", "logging", "filelock", "tallymark.edit", "tallymark.agents"}
    assert all(map(importlib.util.find_spec, heavy))  # A name that no module has could never be imported.
    assert ("holds:" in said, heavy & set(said.split())) == (True, set())


def test_each_deferred_pattern_compiles():
    names = (found.name for found in pkgutil.walk_packages(tallymark.__path__, "tallymark."))
    for name in names:
        if "__main__" not in name and "templates." not in name:
            importlib.import_module(name)
    patterns = [one for one in gc.get_objects() if type(one) is LazyPattern]
    assert len(patterns) > 100
    assert all(pattern.groups >= 0 for pattern in patterns)


@pytest.mark.parametrize("words", [("check", ""), ("check", " "), ("--offline", "", "x"), ("witness", "")])
def test_an_empty_argument_is_named(desk, words):
    error = desk.call(*words, exit=1).err
    assert "leave out the empty argument" in error
    assert CRASH_MESSAGE not in error


@pytest.mark.parametrize(("typed", "hint"), [("--offline fix", "before the flags"), ("check NOTES.md", "--entries")])
def test_a_stray_word_gets_a_hint(desk, typed, hint):
    assert hint in desk.call(*typed.split(), exit=1).err


def test_a_crash_is_exit_1_with_the_words_that_other_tests_look_for(desk):
    code = "import sys; from tallymark.cli import main; sys.stdout = None; sys.exit(main(['explain']))"
    done = desk.run(sys.executable, "-c", code, env={**os.environ, "PYTHONPATH": str(ROOT / "tools")})
    assert (done.returncode, CRASH_MESSAGE in done.stderr, "Traceback" in done.stderr) == (1, True, False)
