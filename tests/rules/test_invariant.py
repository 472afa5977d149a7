import pytest

from kit import brief, only


@pytest.mark.parametrize(
    ("command", "expect", "exit"),
    [
        ("test -f src/a.py", 0, 0),
        ("test -f src/z.py", 0, 1),
        ("grep -q zebra src/a.py", 1, 0),
        ("exit 3", 3, 0),
        ("! grep -rq zebra src", 0, 0),
        ("! grep -rq zebra gone", 0, 1),
        ("! no-such-tool", 0, 1),
        ("no-such-tool", 127, 1),
        ("! (sh -c 'echo oops >&2; exit 1')", 0, 1),
        ("git ls-files --error-unmatch gone", 1, 0),
        ("cat gone", 1, 1),
        ("cat gone 2>/dev/null", 1, 0),
        ("tallymark count lines x 'gone/*'", 0, 1),
    ],
)
def test_the_exit_code(repo, command, expect, exit):
    assert brief(repo.invariant(command, expect).published()) == ["fail invariant INV-01"] * exit


@pytest.mark.parametrize("call", ["python check_agents.py --numbering F", "tallymark check --only numbering"])
def test_a_call_of_a_check_is_answered_here_and_shown_once(repo, call):
    assert brief(repo.invariant(call).published(commands="none")) == []
    repo.add("### F4. Too far").push()
    for report in repo.check(), repo.check(only=["invariant"]):
        assert brief(report) == ["fail numbering F3"]
        assert only(report).related == (("AGENTS.md", 4, 12),)


def test_a_call_for_a_series_that_is_not_there_fails_at_its_row(repo):
    assert only(repo.invariant("python check_agents.py --numbering Q").published()).place == ("AGENTS.md", 4, 12)


def test_a_call_that_needs_the_network_is_a_skip_without_it(repo, web):
    assert brief(repo.add(f"{web.url}/gone").invariant("python check_agents.py --extlinks").published()) == [
        "skip invariant INV-01"
    ]
    assert brief(repo.check(network="online")) == ["fail link"]


def test_a_call_that_expects_a_failure(repo):
    assert brief(repo.invariant("python check_agents.py --links", 1).published()) == ["fail invariant INV-01"]


def test_a_call_of_a_check_that_this_version_lacks_fails(repo):
    assert brief(repo.invariant("python check_agents.py --only later").published()) == ["fail invariant INV-01"]


@pytest.mark.parametrize(
    "command", ['test "$(git rev-parse HEAD)" = "$(git rev-parse origin/main)"', 'test -z "$(git status --porcelain)"']
)
def test_the_publication_invariants_are_pending_not_false(repo, command):
    repo.invariant(command).git("switch", "--quiet", "--create", "topic")
    assert set(brief(repo.check())) == {"pending published"}
    assert brief(repo.put("x", "").published()) == []


def test_a_checker_that_a_command_starts_runs_no_command(repo):
    assert brief(repo.invariant("echo >> .git/runs; tallymark check", 2).published()) == []
    assert (repo.path / ".git/runs").read_text() == "\n"


@pytest.mark.parametrize(("code", "found"), [(0, []), (1, ["fail invariant INV-01"])])
def test_another_program_called_check_agents_is_run(repo, code, found):
    repo.put("check_agents.py", f"raise SystemExit({code})\n").invariant("python check_agents.py --secrets")
    assert brief(repo.published()) == found
    assert brief(repo.check(commands="none")) == ["pending invariant INV-01"]


def test_the_script_that_init_writes_is_answered_in_the_same_run_until_it_is_edited(repo):
    repo.invariant("python check_agents.py --secrets").push()
    repo.call("init")
    assert brief(repo.published(commands="none")) == []
    repo.put("check_agents.py", f"raise SystemExit(1)\n{repo.read('check_agents.py')}")
    assert brief(repo.published()) == ["fail invariant INV-01"]
