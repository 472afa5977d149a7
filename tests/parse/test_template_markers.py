import pytest

from kit import brief, only, table

PAGE = "docs/page.md"


def mark(template, id="DRV-01"):
    return f'<!--={id} in "{template}"-->\n'


def bound_values(repo):
    """The values that templates bind in the page, as a check reports them once the command's output changes."""
    return [f.expected for f in repo.published().findings if f.rule == "marker" and f.path == PAGE]


@pytest.mark.parametrize(
    ("value", "template", "block", "matches"),
    [
        ("2", "workers: {}", "```yaml\nworkers: 2\nmax_workers: 8\nmin-workers: 1\n```\n\nworkers: 5", ["2"]),
        (
            "2",
            "workers: {}",
            "- workers: 2\n\n  ```\n  workers: 3\n  ```\n- workers:\n4\n# workers: 5",
            ["2", "3", "4"],
        ),
        ("2", "workers: {}", "1. workers: 2\n\nworkers: 5", ["2"]),
        ("2", "workers: {}", "> workers: 2\n>\n> workers: 3\n\nworkers: 5", ["2", "3"]),
        ("2", "workers: {}", "\n    workers: 2\n\n    workers: 3\n\nworkers: 5", ["2", "3"]),
        ("2", "workers: {}", "<!-- workers: 7 -->\n\nworkers: 2, workers: -3 <!-- workers: 7 -->", ["2", "-3"]),
        ("2", "| a | {} |", "| k | v |\n|-|-|\n| a   | 2 |\n| b | 3 |", ["2"]),
        ("2", "{} jobs", "The jobs: 1,990 jobs, forty-two\njobs, E12 jobs, 3 jobsites.", ["1,990", "forty-two"]),
        ("2", "{} jobs", "```\nretries 5\njobs 2 jobs\n```", ["2"]),
        ("2", "tests-{}-green", '<p>\n<img src="https://x.test/tests-2-green">\n</p>', ["2"]),
        ("2", "(a+)*[{}]$", "`(a+)*[2]$` aa3", ["2"]),
        ("2", '"n": "{}"', "“n”: “2”", ["2"]),
        ("1.2.0", "version-{}", "![v](https://x.test/version-1.2.0-blue.svg)", ["1.2.0"]),
        ("1.2.0", "v{}", "[a]: https://x.test/w-v1.2.0-rc.1.tar.gz\n\nv3", ["1.2.0-rc.1"]),
        ("1.2.0", "w>={}", "`w>=1.2.0`, `w>=3fa2c1d`", ["1.2.0"]),
        ("1.2.0", "is {}.", "It is 1.2.0 now, and is v1.3.", ["v1.3"]),
        ("MIT", "license-{}-blue", "![l](https://x.test/license-MIT-0-blue)", ["MIT-0"]),
        ("MIT License", "under the {}", "It is under the MIT License. Read it.", ["MIT License"]),
    ],
)
def test_what_a_template_matches(repo, value, template, block, matches):
    assert bound_values(repo.claim(value, "echo 987").put(PAGE, mark(template) + block)) == matches


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (mark("n: {}") + "n: auto\n\nn: 2", "matches nothing in the next block"),
        (mark("n: {}"), "matches nothing in the next block"),
        (mark("n: 2") + "n: 2", "has no {}"),
        (mark("{}: {}") + "2: 2", "has {} 2 times"),
        (mark("n" * 300 + "{}") + "n2", "past the limit"),
        (mark("n: {}") * 101 + "n: 2", "past the limit"),
        (mark("n={}", "DRV-02") + "n=2", "DRV-02, which does not exist"),
        ("<!--=DRV-01 in n={}-->\nn=2", "in quotes"),
        ('<!--=DRV-01 "n={}"-->\nn=2', "must follow `in`"),
        ("Text " + mark("n={}") + "n=2", "a line of its own"),
    ],
)
def test_a_template_that_binds_nothing(repo, text, message):
    finding = only(repo.claim("2", "echo 2").put(PAGE, text).published())
    assert (finding.rule, finding.status) == ("marker", "fail")
    assert message in finding.message


def test_a_match_must_be_the_whole_value(repo):
    assert bound_values(repo.claim("MIT", "echo MIT").put(PAGE, mark("({})") + "(MIT) (not/MIT)")) == ["not/MIT"]


def test_two_rows_cannot_bind_one_value(repo):
    repo.add(table("ID ; VALUE ; COMMAND", "DRV-01 ; 2 ; `echo 2`", "DRV-02 ; 2 ; `echo 2`"), "AGENTS.md")
    repo.put(PAGE, mark("n: {}") + mark("{}", "DRV-02") + "n: 2")
    assert "already bound to DRV-01" in only(repo.published()).message


def test_fix_rewrites_each_match_and_nothing_else(repo):
    repo.claim("2", "echo 3").put("package.json", '{"dependencies": {"w": "1.3.0"}}')
    repo.add(table("ID ; SOURCE ; VERSION ; WHERE", "PIN-01 ; w ; 1.3.0 ; package.json"), "AGENTS.md")
    page = (
        '\ufeff<!--=PIN-01 in “rev: v{}”-->\n<!--=DRV-01 in "workers: {}"-->\n<!--=DRV-01 in "{} #"-->\n'
        "```yaml\nrev: vOLD\nworkers: COUNT # of 2\n```\n\n"
        '<!--=PIN-01 in "v{}"-->\n[![vOLD](https://x.test/vOLD-blue.svg)](https://x.test/tag/vOLD)\n\n'
        '<!--=PIN-01 in "Get {}"-->\n[Get OLD](https://x.test/OLD)'
    ).replace("\n", "\r\n")
    repo.put(PAGE, page.replace("OLD", "1.2.0").replace("COUNT", "2")).push()
    repo.call("fix")
    assert repo.read(PAGE) == page.replace("OLD", "1.3.0").replace("COUNT", "3")
    assert brief(repo.published()) == []


def test_fix_leaves_a_figure_in_another_form(repo):
    repo.claim("0.951", "echo 0.951").put(PAGE, mark("score: {}%") + "score: 94.7%").push()
    assert "another unit" in repo.call("fix", exit=1).out


def test_a_bound_count_needs_no_other_marker_and_writers_refresh_it(repo):
    repo.put("LEDGER.md", "### E1. One\n").claim("1", "tallymark count entries")
    repo.put("tallymark.yaml", "watch: [entries]\n").put("README.md", mark("{} entries") + "It has 1 entries.\n")
    assert brief(repo.published()) == []
    assert "1 entries" not in repo.call("scan").out
    repo.call("new", "E", "Two")
    assert "It has 2 entries." in repo.read("README.md")


def test_a_bound_value_may_change_in_a_frozen_entry_but_not_under_a_seal(repo):
    repo.put("tallymark.yaml", "append-only: text\n").put("n", "1.2.0").claim("1.2.0", "cat n")
    repo.put("LEDGER.md", "### E1. One\n\n" + mark("rev: v{}") + "```\nrev: v1.2.0\nn: 2\n```\n").push()
    repo.put("n", "1.3.0").call("fix")
    assert brief(repo.check(only=["append-only", "marker"])) == []
    repo.call("seal", "LEDGER.md#e1-one")
    assert "sealed by" in repo.put("n", "1.4.0").call("fix", exit=1).out
    assert "fail append-only E1" in brief(repo.edit("LEDGER.md", "n: 2", "n: 3").check())
