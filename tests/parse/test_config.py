import pytest

from kit import brief, only
from tallymark.parse.config import parse_config


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("format: 1\ntimout: 5\n", 2, "did you mean `timeout`"),
        ("format: 2\n", 1, "format 1"),
        ("timeout: soon\n", 1, "seconds"),
        ("timeout: nan\n", 1, "seconds"),
        ("exclude: [a\n", 1, "bad YAML"),
        ("timeout: 1\ntimeout: 2\n", 2, "repeated"),
        ("append-only: yes\n", 1, "ids, text or off"),
        ("- a\n", 1, "keys with values"),
        ("entries: [LEGDER.md]\n", 1, "did you mean `LEDGER.md`"),
        ("entries: [../x.md]\n", 1, "inside the repository"),
        ("repositories:\n  x: --upload-pack=touch\n", 2, "no https, ssh or file address"),
        ("accept: [{rule: link, path: a.md}]\n", 1, "needs a reason"),
        ("accept: [{rule: link, reason: old}]\n", 1, "an id or a path"),
        ("accept: [{rule: links, id: F1, reason: old}]\n", 1, "did you mean `link`"),
        ("accept: [{rule: published, id: F1, reason: old}]\n", 1, "no rule that can be accepted"),
        ("accept: [{rule: link, id: F1, reason: old, and odd}]\n", 1, "unknown key `and odd`"),
        ("fields: {Severity: required}\n", 1, "no series with its fields"),
        ("fields:\n  F: {Severity: high}\n", 2, "no valid requirement"),
        ("fields:\n  F: {Cause: required, from: G2}\n", 2, "no id of the series F"),
        ("watch: [12]\n", 1, "no noun"),
        ("repositories:\n  x: ext::sh\n", 2, "no https, ssh or file address"),
    ],
)
def test_a_bad_setting_is_an_error_at_its_line(repo, text, line, words):
    finding = only(repo.put("tallymark.yaml", text).published())
    assert (finding.rule, finding.status, finding.path, finding.line) == ("error", "fail", "tallymark.yaml", line)
    assert words in finding.message
    assert finding.source == text.split("\n")[line - 1]


@pytest.mark.parametrize(
    "text", ["", "# nothing\n", "\ufeffformat: 1\r\nentries:\u00a0LEDGER.md\r\nappend-only: off\r\ntimeout: ~"]
)
def test_a_file_that_asks_for_nothing(repo, text):
    assert brief(repo.put("tallymark.yaml", text).published()) == []


def test_entries_in_a_folder_and_the_override(repo):
    repo.put("log/a.md", "## D1: One\n").put("log/b.md", "## D2: Two\n## D3: Three\n").put(
        "tallymark.yaml", "entries: [log/]"
    )
    assert repo.published().checked["entries"] == 3
    assert repo.check(entries=["log/a.md"]).checked["entries"] == 1


def test_a_record_file_in_another_letter_case_is_pointed_out(repo):
    assert "not read as AGENTS.md" in only(repo.put("Agents.md", "").published(), "note").message


def test_an_empty_ledger_is_pointed_out(repo):
    report = repo.put("LEDGER.md", "").claim("0", "tallymark count entries").published()
    assert (report.exit, only(report, "note").message) == (0, "LEDGER.md has no entry")


def test_a_named_record_with_no_entry_fails(repo):
    report = repo.put("NOTES.md", "# Notes\n").put("tallymark.yaml", "entries: [LEDGER.md, NOTES.md]").published()
    assert (only(report).rule, only(report).path) == ("format", "NOTES.md")


def test_excluded_files_are_no_documents_but_keep_their_anchors(repo):
    repo.put("cases/deep/x.md", "# Here\n[gone](gone.md) F9\n").add("[there](cases/deep/x.md#here)")
    assert len(brief(repo.published())) == 2
    assert brief(repo.put("tallymark.yaml", "exclude: [cases/**]").published()) == []


@pytest.mark.parametrize(
    "text",
    [
        "append-only: IDS",
        "append-only: Off",
        "watch: OFF",
        "fields: Off",
        "fields: {E: {cause: REQUIRED}}",
        "disclosure: OFF",
        "disclosure: {paths: ALL, identifiers: True}",
        "stale: ON",
        "stale: Off",
        "agents: OFF",
        "timeout: NULL",
        "accept: [{rule: Numbering, path: a.md, reason: lost}]",
    ],
)
def test_a_fixed_word_ignores_letter_case(text):
    lower_case = text.lower().replace("{e:", "{E:")
    assert parse_config(text.encode())._replace(text=lower_case) == parse_config(lower_case.encode())
