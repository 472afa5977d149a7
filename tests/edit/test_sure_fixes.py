"""`fix` writes only what it can be sure of."""

import pytest

from kit import brief, table


def mark(repo, text, stated, value):
    return repo.claim(stated, f"echo {value}").put("README.md", text.replace("@", "<!--=DRV-01-->") + "\n")


@pytest.mark.parametrize("value", ["0", "none"])
def test_a_number_becomes_zero_or_text_only_when_its_row_is_named(repo, value):
    mark(repo, "It has 3@ jobs.", "3", value).add(table("ID ; VALUE ; COMMAND", "DRV-02 ; 1 ; `echo 2`"), "RESEARCH.md")
    repo.push()
    assert "tallymark fix DRV-01" in repo.call("fix", exit=1).out
    assert repo.git("diff", "--name-only") == "RESEARCH.md"
    repo.git("restore", ".")
    repo.call("fix", "DRV-01", exit=1)
    assert repo.git("diff", "--name-only").split() == ["AGENTS.md", "README.md"]
    assert brief(repo.published()) == ["fail claim DRV-02"]


def test_a_count_of_entries_may_become_zero(repo):
    repo.claim("1", "tallymark count entries --where Severity=medium").push()
    repo.call("fix")
    assert "| DRV-01 | 0 |" in repo.read("AGENTS.md")


def test_a_sum_does_not_follow_a_suspect_zero(repo):
    repo.put(
        "AGENTS.md", table("ID ; VALUE ; COMMAND", "DRV-01 ; 3 ; `echo 0`", "DRV-02 ; 4 ; `tallymark calc DRV-01+1`")
    )
    repo.push()
    repo.call("fix", exit=1)
    assert repo.git("status", "--porcelain") == ""


def test_an_unknown_id_is_refused(counted):
    assert "did you mean `DRV-01`" in counted.call("fix", "DRV-02", exit=1).err


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("We run 1 990@ tests.", "1990"),
        ("We run 1\u00a0990@ tests.", "1990"),
        ("We run 1\u2009990@ tests.", "1990"),
        ("We run 1&nbsp;990@ tests.", "1990"),
        ("We run 1'990@ tests.", "1990"),
        ("We ran in phase 2 150@ tests.", "150"),
        ("Get widget-1.2.0@.", "1.2.0"),
        ("共有88@个", "88"),
    ],
)
def test_a_marker_binds_the_whole_value_and_no_more(repo, text, value):
    assert brief(mark(repo, text, value, value).published()) == []


def test_the_last_group_of_a_number_is_not_the_number(repo):
    assert brief(mark(repo, "We run 1\u00a0990@ tests.", "990", "990").published()) == ["fail marker DRV-01"]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("It scores 94.7%@.", "0.951"),
        ("It scores 0.95@.", "0.951"),
        ("It takes 12.5 ± 0.3@ s.", "12.5"),
        ("We run 1 990@ tests.", "2050"),
        ("It has about 2000@ tests.", "1990"),
        ("It weighs 12@ MB.", "12582912"),
        ("It weighs 900@ KB.", "900K"),
        ("Released on 5 January 2024@.", "2024-01-05"),
        ("Released on 05/01/2024@.", "2024-01-05"),
        ("It was minus 5@.", "-5"),
        ("We run 1\n500@ tests.", "1500"),
        ("The 1.2@ series.", "1.2.3"),
        ("See [12](https://example.invalid/2024/12/report)@.", "13"),
        ("See [3 jobs: 3@](https://example.invalid/page/3).", "4"),
        ('See <a href="https://example.invalid/issues/5">5@ open issues</a>.', "6"),
        ("See [1.2.0@](https://example.invalid/notes#v1-2-0).", "1.3.0"),
    ],
)
def test_a_figure_that_may_be_in_another_form_is_left(repo, text, value):
    mark(repo, text, value, value).push()
    assert "`fix` leaves this" in repo.call("fix", exit=1).out
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("text", "old", "new", "fixed"),
    [
        ("1\u00a0990@", "1990", "2050", "2\u00a0050@"),
        ("1'990@", "1990", "2050", "2'050@"),
        ("widget-1.2.0@", "1.2.0", "1.3.0", "widget-1.3.0@"),
        ('<a href="https://a.invalid/5">5@</a> now', "5", "6", '<a href="https://a.invalid/6">6@</a> now'),
        ("[1.2.0](https://a.invalid/v1.2.0/w)@", "1.2.0", "1.3.0", "[1.3.0](https://a.invalid/v1.3.0/w)@"),
        ("[v1.2.0@](https://a.invalid/w-1.2.0.tgz)", "1.2.0", "1.3.0", "[v1.3.0@](https://a.invalid/w-1.3.0.tgz)"),
        ("[1.2.0](https://a.invalid/11.2.0)@", "1.2.0", "1.3.0", "[1.3.0](https://a.invalid/11.2.0)@"),
    ],
)
def test_a_value_moves_whole_and_with_its_link(repo, text, old, new, fixed):
    mark(repo, f"See {text}", old, new).push()
    repo.call("fix")
    assert repo.read("README.md") == f"See {fixed}\n".replace("@", "<!--=DRV-01-->")


@pytest.mark.parametrize(
    "command", ["echo >> .git/runs; wc -l < .git/runs", "expr $(grep -oE ' [0-9]+ ' AGENTS.md | head -1) + 1"]
)
def test_an_edit_that_would_not_hold_is_not_made(repo, command):
    repo.claim("100", command).push()
    assert "`fix` leaves this" in repo.call("fix", exit=1).out
    assert repo.git("status", "--porcelain") == ""
