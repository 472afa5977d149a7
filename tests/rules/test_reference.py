import pytest

from kit import brief, table


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("See F1, F02 and OPN-01.", []),
        ("Q7, UTF-8, F3.js, F7.1, IF9, F2F, run-F9, F9-era, src/F9/x, https://a.example/?q=F9", []),
        ("`F401` <!-- F9 --> [a](LEDGER.md?F9)\n\n```\nF9 OPN-09\n```\n\n    F9", []),
        ("OPN-02 and OPN-03 were retired.", []),
        ("OPN-02 counted commits. It was retired.", []),
        ("The ids that were retired are OPN-02 and OPN-03. <code>F401</code>", []),
        ("We retired the server in F9.", ["F9"]),
        ("See F9. The old server was retired.", ["F9"]),
        ("F9 was never retired.", ["F9"]),
        ("See F9.", ["F9"]),
        ("_F9_, (F8) and F7's cause", ["F9", "F8", "F7"]),
        ("F1–F9, F1-F8, F2/F7", ["F9", "F8", "F7"]),
        ("`OPN-02`", ["OPN-02"]),
        ("| a |\n|-|\n| F9 |", ["F9"]),
        ("OPN-02 was retired. See F9.", ["F9"]),
        ("The server was retired in F9.", ["F9"]),
        ("OPN-02 was retired.\n\nOPN-02 says so.", ["OPN-02"]),
    ],
)
def test_mentions(repo, text, ids):
    repo.put("AGENTS.md", table("ID ; WHY", "OPN-01 ; a")).put("docs/notes.md", text)
    assert brief(repo.published(only=["reference"]), "fail", "note") == [f"fail reference {id}" for id in ids]


@pytest.mark.parametrize(("id", "elsewhere"), [("F52", "fail"), ("F53", "note"), ("F1c", "note")])
def test_an_unlikely_id_fails_only_in_a_record_file(repo, id, elsewhere):
    report = repo.add(f"See {id}.").put("README.md", f"See {id}.").published()
    assert {f.path: f.status for f in report.findings} == {"LEDGER.md": "fail", "README.md": elsewhere}


def test_a_yaml_header_is_read(repo):
    assert brief(repo.add("### F3. Three\n```yaml\nsee: [F1, F9] # not F8\n```").published()) == ["fail reference F9"]
