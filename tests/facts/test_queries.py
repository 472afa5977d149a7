import os
import shlex
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from kit import brief, only, table


@pytest.fixture
def data(repo):
    repo.add("### F3. RETRACTED. Wrong\n**Severity:** high\n\n### G1. Other\n**Kind:** x\nand more")
    repo.put(
        "RESEARCH.md",
        "## Runs\n" + table("Name ; Result", "a ; **held**, twice", "b ; Held", "c ; refuted") + "## Empty\n",
    )
    repo.put("a.toml", '[a]\nv = 1.10\n"b.c" = [true]').put("a.json", '{"a": [{"v": 1.10}]}').put(
        "a.yml", "a: &x {v: no}\nb: *x"
    )
    return repo.add(table("ID ; VALUE ; COMMAND", "N-1 ; 1 ; `echo 1`", "N-2 ; 8 ; `echo 8`"), "AGENTS.md")


@pytest.mark.parametrize(
    ("query", "value"),
    [
        ("count entries", "3"),
        ("count entries --all --series F", "3"),
        ("count entries --where severity=LOW", "1"),
        ("count entries --all --where Severity=high --series F", "2"),
        ("count entries --where severity=medium", "0"),
        ("count entries --where kind=x", "1"),
        ("count rows RESEARCH.md#runs", "3"),
        ("count rows RESEARCH.md#runs --where result=held", "2"),
        ("count files '*.py'", "0"),
        ("count files '**/*.py' src/a.py", "2"),
        ('count lines "^x = [0-9]$" src/* src/a.py', "2"),
        ("count lines '^$' src/b.py", "0"),
        ("count citations", "0"),
        ("get a.toml a.v", "1.10"),
        ("get a.toml a.b.c.0", "true"),
        ("get a.json 'a[0].v'", "1.10"),
        ("get a.yml b.v", "no"),
        ("calc '100 * N-1 / N-2' --digits 0", "13"),
        ("calc 'N-2-N-1 + 0.1 + 0.2'", "7.3"),
        ("calc '(1.005 - 2 ** 1) * 1' --digits 2", "-1.00"),
        ("age src/a.py", "0"),
    ],
)
def test_a_query_gives_the_same_in_a_cell_and_in_a_shell(data, query, value):
    assert brief(data.claim(value, f"tallymark {query}").published()) == []
    assert data.cli(*shlex.split(query)).stdout == f"{value}\n"


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("count entries --series Q", "no entry is in the series"),
        ("count entries --where severty=high", "did you mean `severity`"),
        ("count entries --where 'severity=low, and rare'", "more than one clause"),
        ("count entries --where severity", "NAME=VALUE"),
        ("count entrys", "invalid choice"),
        ("count entries --help", "unrecognized"),
        ("count rows RESEARCH.md#run", "did you mean `runs`"),
        ("count rows RESEARCH.md#empty", "no table"),
        ("count rows RESEARCH.md#runs --where outcome=held", "no column"),
        ("count files 'src/{a,b}.py'", "braces"),
        ("count lines x 'gone/*'", "no tracked file"),
        ("count lines '[[:digit:]]' src/a.py", "no class"),
        ("count citations --repository org/typo", "nothing cites"),
        ("get a.toml a.w", "no key"),
        ("get a.toml a", "not one value"),
        ("get ../x.toml a", "out of the repository"),
        ("calc '1 / (N-1 - 1)'", "divides by zero"),
        ("calc '9 ** 9 ** 9'", "limit"),
        ("calc 'N-3 + 1'", "no claim"),
        ("calc 'DRV-01 * 0'", "its own value"),
        ("calc 'open(1)'", "no arithmetic"),
        ("age gone", "no file"),
    ],
)
def test_a_query_that_has_no_answer_is_never_a_zero(data, query, words):
    assert words in only(data.claim("0", f"tallymark {query}").published(only=["claim"])).message


def test_on_the_command_line_no_answer_is_exit_1_and_no_output(data):
    data.push()
    done = data.cli("count", "entries", "--series", "Q")
    assert (done.returncode, done.stdout, "series" in done.stderr) == (1, "", True)


@pytest.mark.parametrize("on_main_thread", [True, False])
def test_a_runaway_pattern_is_stopped(repo, on_main_thread):
    rows = "A-1 ; 0 ; `tallymark count lines '(a+)+$' a.txt`", "A-2 ; 1 ; `tallymark count lines 'a!' a.txt`"
    repo.put("a.txt", "a" * 60 + "!").put("AGENTS.md", table("ID ; VALUE ; COMMAND", *rows)).push()
    with ThreadPoolExecutor() as pool:
        report = repo.check(timeout=0.3) if on_main_thread else pool.submit(repo.check, timeout=3).result()
    assert (only(report).id, "timed out" in only(report).message) == ("A-1", True)


def test_age_is_by_commit_for_a_tracked_file_and_by_the_clock_for_another(repo, forge, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setenv("GIT_COMMITTER_DATE", f"{int(time.time()) - 50 * 3600} +0000")
        repo.push()
    repo.claim("50", "tallymark age src/a.py").push()
    os.utime(repo.put("backup.tar", "").path / "backup.tar", (0, time.time() - 7.5 * 3600))
    assert (brief(repo.check()), repo.cli("age", "backup.tar").stdout) == ([], "7\n")
    assert brief(forge.clone("log", "--depth=1").check(only=["claim"])) == ["pending claim DRV-01"]


def test_citations_are_counted_by_repository_and_not_in_a_shallow_clone(repo, forge):
    own = repo.push()
    repo.add(f"{own[:7]}, {own} and org/lib@abc1234").claim(
        "1", "tallymark count citations --repository org/log"
    ).push()
    assert (brief(repo.check(only=["claim"])), repo.cli("count", "citations").stdout) == ([], "2\n")
    assert brief(forge.clone("log", "--depth=1").check(only=["claim"])) == ["pending claim DRV-01"]
