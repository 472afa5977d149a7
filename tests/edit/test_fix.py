"""`fix`, and the hints that offer it."""

import pytest

from kit import brief, table


def fixed(repo, exit=0):
    """The findings that go are exactly those whose hints offer it."""
    failures = [found for found in repo.published().findings if found.status == "fail"]
    before = repo.files()
    assert repo.call("fix", "--dry-run", exit=exit).exit == exit
    assert repo.files() == before
    repo.call("fix", exit=exit)
    kept = [found.subject for found in failures if "`tallymark fix`" not in (found.hint or "")]
    assert [found.subject for found in repo.published().findings if found.status == "fail"] == kept
    return repo


@pytest.mark.parametrize(
    ("old", "printed", "new"),
    [
        ("1", "2", "2"),
        ("**1,999**", "2000", "**2,000**"),
        ("`1` <!-- c -->", "2", "`2` <!-- c -->"),
        ("[1](LEDGER.md)", "2", "[2](LEDGER.md)"),
        ("a", "b | c", "b \\| c"),
        ("a", "<!-- *b*", "`<!-- *b*`"),
    ],
)
def test_a_value_keeps_its_style(repo, old, printed, new):
    assert f"| DRV-01 | {new} | `echo" in fixed(repo.claim(old, f"echo '{printed}'")).read("AGENTS.md")


@pytest.mark.parametrize(
    ("old", "value", "new"),
    [
        ("eleven", "12", "twelve"),
        ("**Twenty**", "21", "**Twenty-one**"),
        ("NINE", "10", "TEN"),
        ("no", "1", "one"),
        ("one hundred and one", "102", "one hundred and two"),
        ("two", "1200", "one thousand two hundred"),
        ("2.0", "2.5", "2.5"),
        ("9,999", "10000", "10,000"),
        ("`7` %", "8", "`8` %"),
    ],
)
def test_a_marker_keeps_its_style(repo, old, value, new):
    repo.claim("1", f"echo {value}").put("README.md", f"\ufeffIt is\r\nnow {old}<!--=DRV-01-->, 5 too")
    assert fixed(repo).read("README.md") == f"\ufeffIt is\r\nnow {new}<!--=DRV-01-->, 5 too"


def test_a_marker_follows_a_text_a_bound_and_a_pin(repo):
    repo.put(
        "AGENTS.md", table("ID ; VALUE ; COMMAND", "DRV-01 ; MIT License ; `echo BSD`", "DRV-02 ; >= 2 ; `echo 9`")
    )
    repo.put("SOURCES.md", table("ID ; SOURCE ; VERSION ; WHERE", "PIN-01 ; a ; 2.0 ; requirements.txt"))
    repo.put("requirements.txt", "a==2.0\n").put(
        "README.md", "Under MIT License<!--=DRV-01-->, one<!--=DRV-02-->, v1.9<!--=PIN-01-->\n"
    )
    assert fixed(repo).read("README.md") == "Under BSD<!--=DRV-01-->, two<!--=DRV-02-->, v2.0<!--=PIN-01-->\n"


@pytest.mark.parametrize(
    ("value", "command", "columns"),
    [
        ("7", "cat missing | wc -l", {}),
        ("7", "echo 5; exit 3", {}),
        ("7", "echo odd >&2; echo 5", {}),
        ("7", "seq 2", {}),
        ("7", "echo '>= 1'", {}),
        (">= 7", "echo 5", {}),
        ("7", "echo 5", {"CROSS_CHECK": "`echo 6`"}),
    ],
)
def test_what_it_never_takes(repo, value, command, columns):
    before = repo.claim(value, command, **columns).put("README.md", "It is 7<!--=DRV-01-->.\n").files()
    assert fixed(repo, exit=1).files() == before


def test_it_moves_no_pin_and_counts_no_damaged_record(repo):
    repo.put("SOURCES.md", table("ID ; SOURCE ; VERSION ; WHERE", "PIN-01 ; a ; 1.0 ; requirements.txt"))
    repo.put("requirements.txt", "a==2.0\n").claim("2", "tallymark count entries").edit(
        "LEDGER.md", "### F2", "```\n### F2"
    )
    before = repo.files()
    assert fixed(repo, exit=1).files() == before


def test_missing_ends_are_added_and_what_that_moves_is_counted(repo):
    repo.add("### F3. The `E501` one\n**Supersedes:** F1\n\n### F4. Later\n").edit(
        "LEDGER.md", "rare\n", "rare\n**Amended by F4:** no\n"
    )
    text = fixed(repo.claim("0", "grep -c Superseded LEDGER.md")).read("LEDGER.md")
    assert "prices\n**Superseded by F3:** The `E501` one.\n**Severity" in text
    assert "### F4. Later\n**Amends:** F2\n" in text
    assert "| 1 |" in repo.read("AGENTS.md")


def test_a_cycle_is_not_completed(repo):
    before = repo.put("LEDGER.md", "### F1. A\n**Amends:** F2\n\n### F2. B\n**Amends:** F1\n").files()
    assert fixed(repo, exit=1).files() == before


def test_citation_rows_are_added_and_completed(repo, forge):
    other = forge.create("lib")
    first, second = other.push("First")[:12], other.push("A | b")[:12]
    rows = table("HASH ; REPOSITORY ; CITED IN ; SUBJECT", f"`{first}` ; org/lib ; F1 ; First")
    fixed(repo.add(f"In commit {first} and commit {second}.\n\n## Citations\n\n{rows}"))
    assert f"| F2 | First |\n| `{second}` | org/lib | F2 | A \\| b |\n" in repo.read("LEDGER.md")


def test_a_command_that_reads_head_gets_the_value_that_the_commit_will_have(repo):
    repo.claim("2", "git grep -hc '^### F' HEAD -- LEDGER.md").push()
    repo.add("### F3. By hand").call("fix")
    assert "once you commit" in repo.check().findings[0].hint
    assert brief(repo.published()) == []


def test_it_runs_commands_where_check_does(repo):
    repo.put(".gitignore", "local\n").put("local", "5\n").claim("1", "cat local")
    assert "| 5 |" in fixed(repo).read("AGENTS.md")


@pytest.mark.parametrize("old", ["1 200", "+2"])
def test_the_end_of_a_number_is_not_taken_for_all_of_it(repo, old):
    before = repo.claim("-3", "echo -3").put("README.md", f"It is {old}<!--=DRV-01-->.\n").files()
    assert fixed(repo, exit=1).files() == before
