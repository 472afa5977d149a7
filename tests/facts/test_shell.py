import os
import shutil
import sys
import time

import pytest

from kit import brief, only, table

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX processes and symlinks")


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("no-such-tool . | wc -l", "no-such-tool"),
        ("cat gone | wc -l", "gone"),
        ("grep -c x gone; echo 0", "gone"),
        ("(echo oops >&2; exit 1) | wc -l", "oops"),
        ("grep -q z src/a.py; (echo oops >&2; exit 1) | wc -l", "oops"),
        ("sh -c 'echo oops >&2; exit 1' && echo 1 || echo 0", "oops"),
        ("echo 0$(sh -c 'echo oops >&2; exit 1')", "oops"),
        ("echo $(sh -c 'echo oops >&2; exit 2' | wc -l)", "oops"),
        ("if sh -c 'echo oops >&2; exit 1'; then echo 1; else echo 0; fi", "oops"),
        ("for f in $(sh -c 'echo oops >&2; false'); do echo; done | wc -l", "oops"),
        ("if (sh -c 'echo oops >&2; exit 1'); then :; fi; echo 0", "oops"),
        ("find src -name a.py -exec grep '[' {} ';' | wc -l", "grep: "),
        ("(echo 'send disconnect: Broken pipe' >&2; exit 255) | wc -l", "disconnect"),
        ("sh -c 'cat gone | wc -l'", "gone"),
        ("echo gone | xargs grep x | wc -l", "gone"),
        ("git log no-such-branch | wc -l", "no-such-branch"),
        ("no-such-tool 2>/dev/null | wc -l", "could not be started"),
        ("echo 0; exit 3", "exited 3"),
        ("false", "exited 1"),
        ("echo '0", "sh: "),
    ],
)
def test_a_failed_call_is_never_a_zero(repo, command, words):
    finding = only(repo.claim("0", command).published())
    assert (finding.rule, finding.status, finding.actual) == ("claim", "fail", None)
    assert words in finding.message


@pytest.mark.parametrize(
    ("command", "value"),
    [
        ("grep -c zebra src/a.py", "0"),
        ("git grep -c zebra -- src", "0"),
        ("grep zebra src/a.py | wc -l", "0"),
        ("git ls-files src | xargs grep zebra | wc -l", "0"),
        ("n=$(grep -c zebra src/a.py); echo $n", "0"),
        ("yes | head -1", "y"),
        ("echo y | xargs yes | head -1", "y"),
        ("python -c 'while True: print(1)' | head -1", "1"),
        ("git -C src grep -c zebra", "0"),
        ("echo src/a.py | xargs -I {} grep -c zebra {}", "0"),
        ("sh -c 'grep -c zebra src/a.py'", "0"),
        ("command -v no-such-tool || { echo careful >&2; echo 0; }", "0"),
        ("echo careful >&2; echo 1", "1"),
        ("echo careful >&2; grep -c zebra src/a.py", "0"),
        ("false; echo $? $#", "1 0"),
        ("cat | wc -c", "0"),
        ("tallymark count entries | cat", "2"),
        ("python -c 'print(6 * 7)'", "42"),
    ],
)
def test_an_honest_command_holds(repo, command, value):
    assert brief(repo.claim(value, command).published()) == []


def test_only_a_grep_that_found_nothing_prints_an_unseen_zero(repo):
    assert only(repo.claim("0", "git grep -c x -- src | cut -d: -f3").published()).actual == ""


def test_what_is_said_on_stderr_is_never_dropped(repo):
    assert "careful" in only(repo.claim("1", "echo careful >&2; echo 1").published(), "note").message


@pytest.mark.parametrize(("said", "found"), [("oops", ["pending claim DRV-01"]), ("warning: old", [])])
def test_a_zero_from_calls_that_cannot_be_watched(repo, said, found):
    repo.put("count.sh", f"(echo {said} >&2; exit 1) | wc -l\n")
    assert brief(repo.claim("0", "sh count.sh").published()) == found


def test_commands_run_side_by_side(repo):
    meet = "`touch .git/{}; until test -f .git/{}; do sleep 0.05; done` ; 0"
    rows = table("ID ; COMMAND ; EXPECT", "I-1 ; " + meet.format("a", "b"), "I-2 ; " + meet.format("b", "a"))
    assert brief(repo.put("AGENTS.md", rows).published(timeout=20)) == []


@posix
def test_the_time_limit_ends_the_whole_process_group(repo):
    repo.claim("1", "(while :; do echo >> .git/beat; sleep 0.02; done) & sleep 60").add("See F9.")
    report = repo.published(timeout=0.5)
    assert (brief(report), "timed out" in report.findings[0].message) == (
        ["fail claim DRV-01", "fail reference F9"],
        True,
    )
    beats = (repo.path / ".git/beat").read_text()
    time.sleep(0.2)
    assert (repo.path / ".git/beat").read_text() == beats


def test_a_child_that_is_left_behind_holds_nothing_up(repo):
    assert brief(repo.claim("1", "sleep 60 & echo 1").published(timeout=20)) == []


def test_endless_output_is_cut_off(repo):
    assert "limit of 1 MiB" in only(repo.claim("y", "yes").published()).message


def test_the_variables_of_a_hook_lead_nowhere_else(repo, forge, monkeypatch):
    repo.claim("2", "git ls-files src | wc -l").push()
    monkeypatch.setenv("GIT_DIR", str(forge.create("other").path / ".git"))
    assert brief(repo.check()) == []
    assert "GIT_DIR" in os.environ


@posix
@pytest.mark.parametrize(
    ("tools", "command", "found"),
    [
        (["git"], "echo 1", ["pending claim DRV-01"]),
        (["git", "sh"], "python -c 'print(1)'", []),
        (["git", "sh"], "echo hmm >&2; echo 1", []),
        (["git", "sh"], "false | echo 1", ["fail claim DRV-01"]),
        (["git", "sh"], "no-such-tool | echo 1", ["fail claim DRV-01"]),
    ],
)
def test_a_machine_without_bash(repo, tmp_path, monkeypatch, tools, command, found):
    repo.claim("1", command).push()
    (tmp_path / "bin").mkdir()
    for tool in tools:
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert brief(repo.check()) == found


@pytest.mark.parametrize(
    "command",
    [
        "grep -c '^### F' LEDGER.md",
        'grep  -c "x = 1"   src/a.py',
        "grep -c ''x'' src/b.py",
        "grep -c z src/a.py",
        "grep -c x gone",
        "grep -c '[' src/a.py",
        "git grep -c z",
        "git rev-list --count nowhere",
        "wc -l src/b.py",
        "grep -c x src/*.py",
        'grep -c "$HOME" src/a.py',
        "grep -c x src/a.py # a remark",
    ],
)
def test_a_lone_call_gives_what_it_gives_in_a_shell(repo, command):
    repo.push()
    rows = (f"DRV-01 ; x ; `{command}`", f"DRV-02 ; x ; `:; {command}`")
    alone, in_a_shell = repo.put("AGENTS.md", table("ID ; VALUE ; COMMAND", *rows)).check(only="claim").findings
    assert (alone.message, alone.actual) == (in_a_shell.message, in_a_shell.actual)


@pytest.mark.parametrize("command", ["git grep -q x -- src/{a,b}.py", "for i in {1..3}; do false; done"])
def test_braces_that_only_bash_would_expand_are_refused(repo, command):
    assert "POSIX shell would not" in only(repo.invariant(command, expect=1).published()).message


@pytest.mark.parametrize(
    "command",
    [
        "grep -cE 'x{1,2}' src/a.py",
        'echo "{a,b}" | wc -l',
        "find src -name a.py -exec wc -l {} + | awk '{print $1,$3}' | cut -c1",
        "{ echo 1; }",
        "test -d src && cd $_ && ls a.py | wc -l",
    ],
)
def test_other_braces_and_the_last_word_are_left_alone(repo, command):
    assert brief(repo.claim("1", command).published()) == []
