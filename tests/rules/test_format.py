import pytest

from kit import LEDGER, brief, only, table

HEAD = "| ID | VALUE | COMMAND |\n| --- | --- | --- |\n| DRV-01 | 1 | `echo 1` |\n"


def test_a_clean_record_has_no_finding_at_all(repo):
    assert repo.put("AGENTS.md", f"## DERIVED\n\n{HEAD}").published().findings == ()


def test_comments_in_a_row_and_another_table_in_a_subsection(repo):
    rest = "| DRV-02 | 1 | `echo 1` <!-- a --> | <!-- b -->\n### Open\n" + table("ID ; WHY", "OPN-1 ; x")
    report = repo.put("AGENTS.md", f"## DERIVED\n{HEAD}{rest}").published()
    assert (report.findings, report.checked["claims"]) == ((), 2)


def test_a_bom_and_crlf_change_nothing(repo):
    repo.put("AGENTS.md", "\ufeff" + HEAD.replace("\n", "\r\n")).put("LEDGER.md", "\ufeff### F1. One\r\n[up](#f1-one)")
    report = repo.published()
    assert (report.findings, report.checked["entries"], report.checked["claims"]) == ((), 1, 1)


@pytest.mark.parametrize(
    ("rest", "line", "words"),
    [
        ("| DRV-02 | 1 |", 4, "COMMAND is empty"),
        ("| DRV-02 | 1 | `touch ran | wc -l` |", 4, "4 cells"),
        ("|  | 1 | `touch ran` |", 4, "ID is empty"),
        ("| DRV-02 | 1 |  |", 4, "COMMAND is empty"),
        ("| DRV-02 | 1 | `touch ran` (slow) |", 4, "partly in backticks"),
        ("\n| DRV-02 | 1 | `touch ran` |", 5, "outside its table"),
        ("<!-- x -->\n| DRV-02 | 1 | `touch ran` |", 5, "outside its table"),
        ("    | DRV-02 | 1 | `touch ran` |", 4, "outside its table"),
        ("\n## Later\n\n| DRV-02 | 1 | `touch ran` |", 7, "outside its table"),
        ("\n## More\n| ID | VALUE | COMMAND |\n| --- | --- |\n| X-1 | 1 | `touch ran` |", 6, "not for a table"),
        ("\n## INVARIANTS\n\n    | ID | COMMAND | EXPECT |\n    |-|-|-|\n    | I-1 | `false` | 0 |", 7, "for a table"),
        ("\n## INVARIANTS\n" + table("ID ; COMMAND ; EXIT", "INV-01 ; `touch ran` ; 0"), 6, "no column EXPECT"),
        ("\n## DERIVED\n### More\n| X-1 | 1 | `touch ran` |", 7, "for a table"),
        ("\n## PINS\n### Tools\n" + table("ID ; VERSION", "PIN-01 ; 1"), 7, "no column SOURCE and WHERE"),
        ("\n" + table("ID ; COMMAND ; EXPECT", "INV-01 ; `touch ran` ; yes"), 7, "no exit code"),
        ("\n" + table("ID ; COMMAND ; EXPECT ; NEEDS", "INV-01 ; `touch ran` ; 0 ; docker"), 7, "not a known kind"),
        ("\n" + table("ID ; VALUE ; COMMAND ; VALUE", "DRV-02 ; 1 ; `echo 1` ; 1"), 5, "VALUE twice"),
    ],
)
def test_a_row_that_cannot_be_checked_fails_and_hides_no_other(repo, rest, line, words):
    report = repo.put("AGENTS.md", HEAD.replace("| 1 |", "| 2 |") + rest).published()
    stale, malformed = report.findings
    assert (stale.rule, malformed.rule, malformed.status, malformed.line) == ("claim", "format", "fail", line)
    assert words in malformed.message
    assert not (repo.path / "ran").exists()


def test_a_ragged_row_is_reported_to_one_who_asks_only_for_claims(repo):
    repo.put("AGENTS.md", HEAD + "| DRV-02 | 1 |\n").push()
    assert brief(repo.check(only=["claim"])) == ["fail format DRV-02"]
    assert brief(repo.check(only=["link"])) == []


def test_tables_of_other_sorts_and_in_other_files_are_left_alone(repo):
    repo.add("### F3. The DERIVED table was stale\n" + table("Was ; Is", "1 ; 2"))
    repo.add("## Pins\n\n| Pin | Signal |\n|-|-|\n| 1 | a | b |\n\n| ID | x |\n|-|-|\n| 1 | a |\n| 1 | b |")
    assert brief(repo.put("README.md", HEAD.replace("echo 1", "false")).published()) == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> topic", "conflict"),
        (">>>>>>> topic", "conflict"),
        ("```\n### F3. Lost", "fence is left open"),
        ("```\n### F3. Lost\n```python3\nls\n```", "fence is left open"),
        ("<!-- later\n\n### F3. Lost", "comment is left open"),
        ("<!-- later\n\n### F3. Lost\n\n<!-- another -->", "comment is left open"),
        ("Value | Id | Command\n--- | ---\n1 | X-1 | `false`", "not for a table"),
        ("<script> was not escaped.\n\n### F3. Lost", "HTML is left open"),
        ("###F3. No space", "not read as an entry"),
        ("###\u00a0F3. A space that is none", "not read as an entry"),
    ],
)
def test_damage_in_a_record_file(repo, text, words):
    finding = only(repo.add(text).published())
    assert (finding.rule, finding.status, finding.line) == ("format", "fail", 9)
    assert words in finding.message


def test_samples_of_damage_are_none(repo):
    repo.add("````\n<<<<<<< HEAD\n### F9. x\n```sh\n```\n````\n\nTitle\n=======").put("NOTES.md", "<<<<<<< HEAD\n```\n")
    assert brief(repo.published()) == []


def test_other_bytes_fail_in_a_record_file_and_hide_nothing(repo):
    report = repo.put("LEDGER.md", LEDGER.encode() + b"caf\xe9, see F7\n").published()
    assert brief(report) == ["fail format", "fail reference F7"]
    assert report.findings[0].place == ("LEDGER.md", 8, 4)


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-16-le"])
def test_other_bytes_skip_another_document(repo, encoding):
    assert brief(repo.put("NOTES.md", "café, see F7".encode(encoding)).published()) == ["skip format"]


def test_lists_and_quotes_may_alternate_without_end(repo):
    assert brief(repo.add("- a\n> b\n" * 500 + "> - " * 16 + "c\n### F4. Still read").published()) == [
        "fail numbering F3"
    ]


def test_nothing_to_check_fails(repo):
    assert "no entry and no row" in only(repo.put("LEDGER.md", "# Ledger\n").published()).message


@pytest.mark.parametrize(
    ("listed", "found"),
    [("A, B, c.", []), ("A,\nB, c. Order is fixed.", []), ("B, c, A.", ["fail format"]), ("A.", ["fail format"])],
)
def test_the_sections_line(repo, listed, found):
    assert brief(repo.put("AGENTS.md", f"## A\nSECTIONS: {listed}\n\n## B, c\n### D\n").published()) == found
