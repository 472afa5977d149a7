import pytest

from kit import brief, only, table


def test_a_stale_value_is_reported_at_its_cell_with_both_values(repo):
    finding = only(repo.claim("3", "ls src | wc -l").published())
    assert (finding.rule, finding.id, finding.place) == ("claim", "DRV-01", ("AGENTS.md", 4, 12))
    assert (finding.expected, finding.actual, finding.source) == ("3", "2", r"| DRV-01 | 3 | `ls src \| wc -l` |")


@pytest.mark.parametrize(
    ("value", "printed", "exit"),
    [
        ("1,774", "  1774", 0),
        ("**7**", "7", 0),
        ("__init__", "__init__", 0),
        ("1.10", "1.1", 1),
        ("12", "1,2", 1),
        ("0", "", 1),
        (">= 80", "80", 0),
        (">= 80", "79", 1),
        ("`<= 26`", "27", 1),
        ("&lt;= 1,000", "999.5", 0),
        (">= 1", "many", 1),
    ],
)
def test_values_and_bounds(repo, value, printed, exit):
    assert repo.claim(value, f"echo '{printed}'").published().exit == exit


@pytest.mark.parametrize(
    ("second", "exit"), [("tallymark count files 'src/*'", 0), ("echo 3", 1), ("cat nothing | wc -l", 1)]
)
def test_a_cross_check_prints_the_same(repo, second, exit):
    assert repo.claim(">= 1", "ls src | wc -l", CROSS_CHECK=f"`{second}`").published().exit == exit


@pytest.mark.parametrize("command", ["ls src | wc -l", "tallymark count files 'src/*'"])
def test_at_fixes_a_claim_to_a_commit(repo, command):
    then = repo.push()
    assert brief(repo.put("src/c.py", "").claim("2", command, AT=then[:9]).published()) == []


def test_at_may_be_a_tag_once_it_is_pushed(repo):
    repo.claim("2", "ls src | wc -l", AT="v1").push()
    repo.git("tag", "v1")
    assert brief(repo.check()) == ["pending claim DRV-01"]
    assert brief(repo.put("src/c.py", "").published()) == []


def test_what_a_cross_check_says_on_stderr_is_shown(repo):
    report = repo.claim("1", "echo 1", CROSS_CHECK="`echo careful >&2; echo 1`").published()
    assert "careful" in only(report, "note").message


def test_at_may_not_be_a_branch(repo):
    assert "no hash or tag" in only(repo.claim("1", "echo 1", AT="main").published()).message


def test_at_in_a_shallow_clone_is_pending(repo, forge):
    then = repo.push()
    repo.claim("1", "echo 1", AT=then[:9]).push()
    assert brief(forge.clone("log", "--depth=1").check(only=["claim"])) == ["pending claim DRV-01"]


def test_a_count_of_history_in_a_shallow_clone_is_pending(repo, forge):
    repo.push()
    assert brief(repo.claim("1", "git rev-list --count HEAD").published()) == ["fail claim DRV-01"]
    assert brief(forge.clone("log", "--depth=1").check()) == ["pending append-only", "pending claim DRV-01"]


@pytest.mark.parametrize(
    "need", ["file:estate.json", "tool:no-such-tool", "env:NO_SUCH_NAME", "tool:git, env:NO_SUCH_NAME"]
)
def test_an_absent_need_is_a_skip(repo, need):
    report = repo.claim("2", "echo 1", NEEDS=need).published()
    assert (brief(report), report.exit, repo.check(strict=True).exit) == (["skip claim DRV-01"], 0, 1)


def test_needs_that_are_met_let_the_row_run(repo):
    report = (
        repo.put("__a__.py", "")
        .claim("2", "echo 1", NEEDS="`file:src/*.py` tool:git, env:PATH, file:__a__.py")
        .published()
    )
    assert brief(report) == ["fail claim DRV-01"]


def test_without_commands_a_query_is_still_answered(repo):
    rows = table(
        "ID ; VALUE ; COMMAND",
        "A-1 ; 1 ; `touch ran`",
        "A-2 ; 9 ; `tallymark count entries`",
        "A-3 ; 2 ; `tallymark calc 'A-1 + 1'`",
    )
    assert brief(repo.put("AGENTS.md", rows).published(commands="none")) == [
        "fail claim A-2",
        "pending claim A-1",
        "pending claim A-3",
    ]
    assert not (repo.path / "ran").exists()
