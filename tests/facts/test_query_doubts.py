"""Counts that are low only because their command is out of date, or is not read as it was meant."""

import pytest

from kit import brief, only
from tallymark.shell.basic_regexes import find_literal_bar


def test_folders(repo):
    repo.put("src/x/a", "").put("src/x/deep/b", "").put("src/y/a", "").commit()
    counts = {"src/*": 2, "src/*/": 2, "src/**": 3, "src": 1, "*": 1, "**/deep": 1, "none/*": 0}
    assert {glob: int(repo.call("count", "folders", glob).out) for glob in counts} == counts


@pytest.mark.parametrize(
    ("value", "query"), [("<= 5", "files '*.sh'"), ("2", "files 'src/*' '*.sh'"), ("<= 5", "folders 'jobs*'")]
)
def test_a_glob_that_has_lost_its_files(repo, forge, value, query):
    repo.put("run.sh", "").put("jobs/a", "").commit()
    repo.git("rm", "-qr", "run.sh", "jobs")
    repo.claim(value, f"tallymark count {query}")
    assert "matches nothing now, but it once matched" in only(repo.published(only=["claim"])).message
    assert brief(forge.clone("log", "--depth=1").check(only=["claim"])) == ["pending claim DRV-01"]


def test_a_glob_that_never_matched_holds(repo):
    assert brief(repo.claim("<= 5", "tallymark count files 'src/*' '*.bak'").published()) == []


@pytest.mark.parametrize("command", ["tallymark count files 'src/*.py'", "git ls-files 'src/*.py' | wc -l"])
def test_a_row_may_claim_that_the_files_are_gone(repo, command):
    repo.claim("2", command).push()
    repo.git("rm", "-qr", "src")
    assert "fail claim DRV-01" in brief(repo.published())
    repo.call("fix", "DRV-01")
    assert brief(repo.published()) == []


def test_a_value_that_nothing_has(repo):
    repo.claim("0", "tallymark count entries --where Severity=lwo")
    assert only(repo.published(), "note").message == "no entry has Severity=lwo; the nearest value is `low`"
    repo.edit("AGENTS.md", "lwo", "low --where Severity=high")
    assert brief(repo.published(only=["claim"]), "note", "fail") == []


def test_a_value_that_no_row_has(repo):
    repo.put("a.md", "# A\n\n| State |\n| - |\n| open |\n").commit()
    said = repo.call("count", "rows", "a.md#a", "--where", "State=opne")
    assert (said.out, said.err) == ("0\n", "note: no row has State=opne; the nearest value is `open`\n")


@pytest.mark.parametrize(
    ("command", "alternation"),
    [
        ("grep -c 'a|b' x", r"grep -c 'a\|b' x"),
        ('! git grep -qi -e "a|b|c" -- x', r'! git grep -qi -e "a\|b\|c" -- x'),
        ("git ls-files | xargs grep -A 2 'a|b' | wc -l", r"git ls-files | xargs grep -A 2 'a\|b' | wc -l"),
        (r"sed -n '/\(a|b\)/p' x", r"sed -n '/\(a\|b\)/p' x"),
        ("git log --grep='a|b'", r"git log --grep='a\|b'"),
        ("grep -l 'a|b' x | xargs rm", None),
        (r"grep a\|b x", None),
    ],
)
def test_a_bar_that_may_mean_or(command, alternation):
    assert find_literal_bar(command).command_with_alternation == alternation


@pytest.mark.parametrize(
    "command",
    [
        "grep -cE 'a|b' x",
        "git grep -qP 'a|b'",
        "grep -F 'a|b' x",
        r"grep 'a\|b' x",
        "grep 'a[|]b' x",
        "grep -c '^| E' x",
        "grep -c '| open |' x",
        "grep a 'x|y'",
        "sed 's|a|b|' x",
        "sed -E '/a|b/d' x",
        "rg 'a|b'",
        'grep "^a $(echo "b" | tr b c)$" x',
        "git log --format='%h|%s'",
    ],
)
def test_a_bar_with_one_meaning(command):
    assert find_literal_bar(command) is None


def test_an_ambiguous_bar_fails_once_it_matters(repo):
    repo.invariant("git grep -q 'TODO|FIXME' -- src", 1)
    report = repo.published()
    assert (brief(report), only(report, "note").id) == ([], "INV-01")
    finding = only(repo.put("src/c.py", "# TODO\n").published())
    assert (finding.status, finding.rule) == ("fail", "invariant")
    assert "`grep -E`" in finding.hint
    assert r"`[\|]`" in finding.hint
    assert brief(repo.edit("AGENTS.md", r"O\|F", r"O[\|]F").published(), "fail") == []
