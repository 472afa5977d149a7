import pytest

from kit import brief, only, table
from layouts import LAYOUTS

ADRS = LAYOUTS["adr-tools"]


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
        ("See last week's F9.", ["F9"]),
        ("As F2-A and F2-B showed.", []),
        ("As F9-A and F9-B showed.", ["F9"]),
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
    assert brief(repo.put("README.md", f"See {id}.").published(), "fail", "note") == [f"{elsewhere} reference {id}"]
    assert only(repo.put("README.md", "").add(f"See {id}.").published()).status == "fail"


def test_a_yaml_header_is_read(repo):
    assert brief(repo.add("### F3. Three\n```yaml\nsee: [F1, F9] # not F8\n```").published()) == ["fail reference F9"]


def test_a_part_that_an_entry_labels(repo):
    repo.add("### F3. Trials\n\n(a) cold; (b) warm.\n\n### F4. More\n\n### F4-B. Again\n\nSee F3b, F3c and F4-C.")
    assert brief(repo.published(only=["reference"])) == ["fail reference F3c", "fail reference F4-C"]


def test_a_relation_to_a_part_amends_the_whole(repo):
    finding = only(repo.add("### F3. Again\n**Supersedes:** F2-A").published())
    assert finding.message == "F3 amends F2, but F2 does not say so"


FOREIGN = [
    "Retries follow upstream kettle {}.",
    "Upstream {} and {} say so. We keep to {}.",
    "See the upstream project's {}.",
    "As in their\n**{}**.",
    "See {} in the kettle repo.",
    "See {} and {} of acme/kettle.",
    "See `acme/kettle` {}.",
    "The kettle project's {} differs.",
    "See {} (upstream).",
    "As kettle's {} says.",
    "See [{}](https://example.com/9).",
]
OURS = [
    "The upstream API broke, see {}.",
    "Upstream retries follow {}.",
    "See {} in this repo.",
    "See the team's {}.",
    "See the Postgres {}.",
    "Retries follow backend {}.",
    "For the entire project, {} applies.",
    "Reviewers gave their {} comments.",
    "We split reads, see read/write {}.",
    "See {} on upstream retries.",
    "See {} (request/response).",
    "It came from upstream.\n\n{} says why.",
]


@pytest.mark.parametrize(("layout", "prefix"), [("adr-tools", "ADR-0"), ("ids", "D-0")])
def test_an_id_of_another_project_is_a_note(blank, layout, prefix):
    LAYOUTS[layout].write(blank)
    for number, text in enumerate([*FOREIGN, *OURS], 10):
        blank.put(f"texts/{number}.md", text.format(f"{prefix}{number}", f"{prefix}{number + 30}", f"{prefix}{number}"))
    failures = [f for f in blank.published(only=["reference"]).findings if f.status == "fail"]
    assert [[*FOREIGN, *OURS][int(f.path[6:8]) - 10] for f in failures] == OURS


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("Retries follow kettle ADR-009.", "note"),
        ("See `kettle` ADR-009.", "note"),
        ("See ADR-009 of Kettle.", "note"),
        ("That is for a future ADR-009.", "note"),
        ("See ADR-009 (planned).", "note"),
        ("| Number | File |\n| - | - |\n| ADR-009 | (missing) |", "note"),
        ("| Number | Topic |\n| - | - |\n| ADR-009 | Missing rows |", "fail"),
        ("ADR-009 was deleted. Nothing rests on ADR-009.", "note"),
        ("## ADR-009: Old\n\nSee ADR-009.", "note"),
        ("Write `accepted | superseded by ADR-009`.", "note"),
        ("See `ADR-009`.", "fail"),
        ("See also ADR-009.", "fail"),
        ("It follows accepted ADR-009.", "fail"),
        ("The cache of ADR-009 was removed.", "fail"),
        ("ADR-009 has removed the cache.", "fail"),
    ],
)
def test_an_id_whose_absence_is_explained_is_a_note(blank, text, status):
    report = ADRS.write(blank).put("README.md", text).published()
    assert [finding.status for finding in report.findings if finding.id == "ADR-009"] == [status]


def test_a_folder_of_rfcs_gives_its_name_to_the_ids(blank):
    for number in (1, 2, 4):
        blank.put(f"rfcs/000{number}-t.md", f"# Title {number}\n\nStatus: Accepted\n")
    blank.put("tallymark.yaml", "entries: [rfcs]\n").put(
        "README.md", "See RFC-0002, RFC-0003 and RFC-0009. It follows RFC 9110."
    )
    report = blank.published(only=["reference"])
    assert brief(report, "fail", "note") == ["fail reference RFC-0009", "note reference RFC-0003"]


def test_a_sample_id_is_a_note(blank):
    report = LAYOUTS["ids"].write(blank, {1: "Write D-0123, or e.g. D-042."}).published()
    assert brief(report, "fail", "note") == ["note reference D-0123", "note reference D-042"]


def test_an_entry_in_an_archive_is_named(blank):
    ADRS.write(blank, {1: "See ADR 9."}).put("old/adr/0009-use-files.md", "# Use files\n")
    (finding,) = blank.published(only=["reference"]).findings
    assert (finding.status, finding.message.split()[-2]) == ("note", "old/adr/0009-use-files.md")


def test_the_ids_of_one_older_log_share_a_note(blank):
    ADRS.write(blank, {1: "See ADR 8.\n\nSee ADR 9."}).put(
        "old.md", "## ADR-008: A\n\nText.\n\n## ADR-009: B\n\nText.\n"
    )
    (finding,) = (f for f in blank.published().findings if f.rule == "reference")
    assert (finding.status, len(finding.related)) == ("note", 3)


def test_links_whose_text_and_target_disagree(blank):
    wrong = ["ADR 1", "**ADR-0001**: Use queues", "0001", "1. Use queues", "see ADR 1", "Use streams (ADR 1)", "ADR 9"]
    right = ["ADR 2", "1", "1. Context", "3 tiers", "S3 storage", "ADR 1's successor", "ADR 1, replaced by ADR 2"]
    ADRS.write(blank)
    for number, label in enumerate([*wrong, *right], 10):
        blank.put(f"texts/{number}.md", f"[{label}](../doc/adr/0002-use-streams.md)")
    findings = blank.published().findings
    assert [(f.rule, f.status, [*wrong, *right][int(f.path[6:8]) - 10]) for f in findings] == [
        ("reference", "fail", label) for label in wrong
    ]


def test_a_link_to_the_heading_of_another_entry(repo):
    assert brief(repo.add("See [F1](#f1-the-cache-served-stale-prices).").published()) == []
    finding = only(repo.put("README.md", "See [F2](LEDGER.md#f1-the-cache-served-stale-prices).").published())
    assert (finding.path, finding.message) == ("README.md", "this link reads `F2`, and leads to F1")


def test_a_missing_entry_is_one_failure(repo):
    repo.add("### F4. Four\n**Amends:** F3\n\nSee F3 and F9.").put("README.md", "F3\n\nF3\n\nF9")
    gap, unknown = sorted(repo.published().findings, key=lambda finding: finding.id)
    assert [(f.rule, f.id, len(f.related)) for f in (gap, unknown)] == [("numbering", "F3", 4), ("reference", "F9", 1)]
    assert brief(repo.check(only=["reference"])) == ["fail reference F3", "fail reference F9"]
    repo.put("tallymark.yaml", "accept: [{rule: numbering, id: F3, reason: lost}]\n")
    assert brief(repo.published(), "fail") == ["fail supersede F4", "fail reference F9"]


def test_a_writer_refuses_one_more_mention_of_a_missing_entry(repo):
    repo.add("See F9.").push()
    assert "F9" in repo.call("new", "F", "Three", "--body", "As F9 showed.", exit=1).err


def test_a_prefix_that_only_the_titles_have(blank):
    blank.put("keps/0001-gas.md", "---\nsuperseded-by: [KEP-0002]\n---\n# KEP-0001: Gas\n\nSee KEP 2 and KEP-0009.\n")
    blank.put("keps/0002-coal.md", "# KEP-0002: Coal\n").put("tallymark.yaml", "entries: [keps]\n")
    assert brief(blank.published()) == ["fail reference KEP-0009", "fail supersede 0002"]


@pytest.mark.parametrize(("id", "status"), [("WEP-0002", "note"), ("WEP-0004", "fail")])
def test_an_id_in_a_gap_among_proposals_is_a_note(blank, id, status):
    blank.put("proposals/0001-a.md", "# WEP-0001: A\n").put("proposals/0003-b.md", f"# WEP-0003: B\n\nSee {id}.\n")
    assert [f.status for f in blank.published().findings if f.rule == "reference"] == [status]
