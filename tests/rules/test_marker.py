import pytest

from kit import brief, only, table


@pytest.mark.parametrize(
    ("value", "text", "exit"),
    [
        ("5", "It has **5**<!--=DRV-01--> parts.", 0),
        ("5", "`5` <!-- =DRV-01 --> parts", 0),
        ("5", "- _Five_<!--=DRV-01--> parts", 0),
        ("5", "a | b\n-|-\n1 | [5](/LEDGER.md)<!--=DRV-01-->", 0),
        ("5", "<p>5<!--=DRV-01--></p>", 0),
        ("1774", "1,774<!--=DRV-01-->", 0),
        ("MIT License", "Under the mit license<!--=DRV-01-->.", 0),
        ("5", "Once 4<!--=historic-->, and `4<!--=DRV-01-->` <!--=====--> is a sample.", 0),
        ("5", "5&nbsp;<!--=DRV-01-->", 0),
        ("3.11", "v3.11<!--=DRV-01-->", 0),
        ("a_b", "a\\_b<!--=DRV-01-->", 0),
        ("5", "4<!--==`DRV-01`-->", 1),
        ("5", "5<!--=-->", 1),
        ("5", "twenty–five<!--=DRV-01-->", 1),
        ("5", "15<!--=DRV-01-->", 1),
        ("5", "0.5<!--=DRV-01-->", 1),
        ("5", "twenty-five<!--=DRV-01-->", 1),
        ("5", "5 parts<!--=DRV-01-->", 1),
        ("1.1", "1.10<!--=DRV-01-->", 1),
        ("MIT", "permit<!--=DRV-01-->", 1),
        ("5", "5\n<!--=DRV-01-->", 1),
        ("5", "a | b\n-|-\n5 | <!--=DRV-01-->", 1),
        ("5", "5<!--=DRV-02-->", 1),
        ("5", "5<!--=F1-->", 1),
    ],
)
def test_the_value_before_a_marker(repo, value, text, exit):
    report = repo.claim(value, f"echo {value}").put("docs/page.md", text).published()
    assert [(f.rule, f.path) for f in report.findings] == [("marker", "docs/page.md")] * exit


def test_prose_is_held_to_the_command_not_to_a_stale_table(repo):
    claim, marker = (
        repo.claim("4", "echo 5").put("README.md", "four<!--=DRV-01-->\n\n5<!--=DRV-01-->").published().findings
    )
    assert (marker.expected, marker.actual, marker.line) == ("four", "5", 1)
    assert [place.line for place in claim.related] == [1, 3]


def test_prose_is_held_to_a_bound(repo):
    assert brief(repo.claim(">= 4", "echo 9").put("README.md", "At least 4<!--=DRV-01-->").published()) == []
    assert only(repo.put("README.md", "9<!--=DRV-01-->").published()).actual == "4"


def test_prose_is_held_to_the_table_where_the_command_did_not_run(repo):
    repo.claim("4", "echo 5", NEEDS="env:NO_SUCH_NAME").put("README.md", "5<!--=DRV-01-->")
    assert only(repo.published(), "fail").actual == "4"


@pytest.mark.parametrize(("text", "exit"), [("v2.1", 0), ("2.1", 0), ("v12.1", 1), ("1.2.1", 1)])
def test_prose_is_held_to_a_pin(repo, text, exit):
    repo.put("requirements.txt", "a==2.1").put(
        "SOURCES.md", table("ID ; SOURCE ; VERSION ; WHERE", "P-1 ; a ; 2.1 ; requirements.txt")
    )
    assert brief(repo.put("README.md", f"{text}<!--=P-1-->").published()) == ["fail marker P-1"] * exit


def test_what_only_looks_like_a_marker_is_pointed_out(repo):
    attempts = [
        "4<!-- DRV-01 -->",
        "4<!--drv-1-->",
        "4<!-- = drv-01 -->",
        "4<!--: DRV 01-->",
        "4<!-- DRV-01= -->",
        "4<!-- =DRV-01 parts -->",
        "4<!—=DRV-01—>",
        "4<--=DRV-01-->",
        "4<!--=DRV-01>",
        "4&lt;!--=DRV-01--&gt;",
        "4{/*=DRV-01*/}",
        '<!-- DRV-01 in "has {}" -->',
        "    4<!--=DRV-01-->",
    ]
    others = ["`4<!-- DRV-01 -->`", "```\n4<!--=DRV-01-->\n```", "<!-- DRV-01 is slow -->", "<!-- F1 --> <DRV-01>"]
    report = repo.claim("5", "echo 5").put("a.md", "\n\n".join(attempts + others)).published()
    assert [(f.status, f.rule, f.line) for f in report.findings] == [
        ("note", "marker", 2 * index + 1) for index in range(len(attempts))
    ]


def test_a_marker_that_something_left_open_hides(repo):
    texts = {
        "a.md": "```sh\nmake\n\n5<!--=DRV-01-->\n\n5<!--=DRV-01-->",
        "b.md": "<!-- a remark\n\n5<!--=DRV-01-->",
        "c.md": "<pre>\n\n5<!--=DRV-01-->",
        "d.md": "```sh\nmake\n\n5<!--=DRV-01-->\n\n```sh\nmake\n```",
        "e.md": "```sh\nmake\n\n5<!--=DRV-01-->\n\n```\nmake\n```",
        "f.md": "5<!--=DRV-01-->\n\n```sh\nmake",
    }
    for name, text in texts.items():
        repo.put(name, text)
    findings = repo.claim("5", "echo 5").published().findings
    assert [(f.status, f.path, f.line) for f in findings] == [
        *(("fail", name, 1) for name in ("a.md", "b.md", "c.md")),
        *(("note", name, 1) for name in ("d.md", "e.md")),
    ]


def test_a_marker_in_an_admonition_is_checked_and_fixed(repo):
    repo.claim("5", "echo 5").put("a.md", "!!! note\n\n    It has 4<!--=DRV-01--> parts.\n")
    assert brief(repo.published()) == ["fail marker DRV-01"]
    repo.call("fix", exit=None)
    assert "    It has 5<!--" in repo.read("a.md")
