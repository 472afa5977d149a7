from kit import brief, only

CASES = {
    "fail": [
        "It has 14 entries.",
        "Fourteen Entries so far.",
        "It has **1,400** entries.",
        "It has `14` *entries*.",
        "It has twenty-one\nentries.",
        "It has 14\u00a0open entries.",
        "It has 1 entry.",
        "It has 22&nbsp;entries.",
        "It has 14<!-- todo --> entries.",
        "## 3 known faults",
        "| Size |\n| --- |\n| [6 of 14 entries](LEDGER.md) |",
    ],
    "note": ["It has 14 very old entries."],
    "": [
        "It had 14<!--=historic--> entries, or **15**<!--=historic--> entries.",
        "It has two<!--=DRV-01--> entries.",
        "It has ~14 entries, about 20 entries, 30+ entries or more than forty entries.",
        "See 3–5 entries, two or three entries, and the F1-F2 entries.",
        "In 2026 entries were short. Step 3 entries are long. Read the last 3 entries.",
        "It prints `14 entries`.\n\n```\n14 entries\n```\n\n<!-- 14 entries -->",
        "It has no entries, 14 jobs, and one entry for each of 3 of the entries.",
        "| Size | Of |\n| --- | --- |\n| 14 | entries |",
        "Python 3.11 entries. No two entries share an id.",
    ],
}


def test_what_is_a_count(repo):
    repo.claim("2", "tallymark count entries").put("tallymark.yaml", "watch: [entries, known faults]")
    repo.put("README.md", "").push()
    for status, texts in CASES.items():
        for text in texts:
            findings = repo.put("README.md", text).check(only=["unbound-count"]).findings
            assert (text, [found.status for found in findings]) == (text, [status] * bool(status))


def test_where_it_looks(repo):
    repo.put("tallymark.yaml", "watch: entries").add("There were 9 entries.").put("docs/a.md", "It has 9 entries.")
    assert brief(repo.published()) == []
    finding = only(repo.edit("LEDGER.md", "# Ledger\n", "# Ledger\nAll nine entries.\n").published())
    assert (finding.rule, finding.line, finding.column, finding.about) == ("unbound-count", 2, 5, "nine entries")
    assert brief(repo.put("tallymark.yaml", "format: 1").published(), "fail", "note") == ["note append-only"]
