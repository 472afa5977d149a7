import pytest

from kit import brief, only, table
from layouts import LAYOUTS

ADRS = LAYOUTS["adr-tools"]


def ledger(repo, first="", second="", third="", fourth=""):
    bodies = enumerate((first, second, third, fourth), 1)
    return repo.put("LEDGER.md", "".join(f"### F{number}. Title\n{body}\n\n" for number, body in bodies)).published()


@pytest.mark.parametrize(
    ("forward", "silent"),
    [
        ("**Amends:** F1", "F1"),
        ("**Supersedes**: F1, F2 and F3.", "F1 F2 F3"),
        ("**Retracts: F1.** Unlike F2.", "F1"),
        ("**Amends F1, F3:** the cause was F2's.", "F1 F3"),
        ("**Amends:** F1–F3", "F1 F2 F3"),
        ("**Amends:** [F1](#f1-title) (the cause),\n`F2`", "F1 F2"),
        ("**Amends:**\n- F1, in part\n- F3", "F1 F3"),
        ("**Amends:** F1; F2 still stands", "F1"),
        ("**Amends:** the count in F2 but not F1", "F2"),
        ("**Amends:** [F1. Title](#f1-title), [F2. Title](#f2-title)", "F1 F2"),
        ("**Amends:** both F1 and F2", "F1 F2"),
        ("**Amends:** F1, and F2 explains why.", "F1"),
        ("**Amends:** F1, F2 and F3 as a whole", "F1 F2 F3"),
        ("**Severity:** low · **Amends:** F3", "F3"),
        ("**Superseded by:** TBD\nSee F2.", ""),
        ("**Severity: low.** **Amends:** F3", "F3"),
        ("- Supersedes: F2", "F2"),
        ("**Status:** accepted (supersedes F2)", "F2"),
        ("```yaml\nsupersedes:\n  - F1\n  - 'F2'\nsee: F3\n```", "F1 F2"),
        ("**Amends:** the F1-era note. See F2.", ""),
        ("**Supersedes:** none, not even F1", ""),
        ("**Supersedes:**\n**Related:** F1", ""),
        ("**Status:** open; never superseded by F1", ""),
        ("This in a way\namends F1.", ""),
        ("**Supersedes:** RFC-7230", ""),
        ("```\n**Amends:** F1\n```\n<!-- **Amends:** F2 -->", ""),
    ],
)
def test_a_forward_end_needs_an_answer_from_each_id_in_its_list(repo, forward, silent):
    assert brief(ledger(repo, fourth=forward)) == [f"fail supersede {id}" for id in silent.split()]


@pytest.mark.parametrize(
    "backward",
    [
        "**Superseded by F2:** the cause differs from F3's.",
        "**Superseded by:** F2",
        "> **superseded-by**: [F2](#f2-title)",
        "**Status: superseded by F2.**",
        "```yaml\nsuperseded_by: F2\n```",
        "```yaml\nstatus: superseded by F2\n```",
    ],
)
def test_each_form_of_a_back_pointer(repo, backward):
    report = ledger(repo, backward, "**Supersedes:** F1")
    assert (report.findings, report.checked["relations"]) == ((), 1)
    finding = only(ledger(repo, backward))
    assert (finding.id, finding.source) == ("F2", "### F2. Title")
    assert finding.message == "F1 is superseded by F2, but F2 does not say so"


@pytest.mark.parametrize(
    ("answer", "status"), [("**Amended by F2:** x", "note"), ("It was superseded by F2.", "note"), ("See F2.", "fail")]
)
def test_half_an_answer(repo, answer, status):
    (finding,) = ledger(repo, answer, "**Supersedes:** F1").findings
    assert (finding.rule, finding.status) == ("supersede", status)


@pytest.mark.parametrize(("other", "words"), [("F9", "does not exist"), ("F1", "itself"), ("F4–F99999", "does not")])
def test_a_loose_end(repo, other, words):
    failures = ledger(repo, f"**Amends:** {other}").findings
    assert {finding.rule for finding in failures} == {"supersede"}
    assert words in failures[0].message


def test_each_of_two_cycles(repo):
    bodies = (f"**Amends:** F{other}\n**Amended by:** F{other}" for other in (2, 1, 4, 3))
    assert [finding.message.partition(": ")[2] for finding in ledger(repo, *bodies).findings] == [
        "F1 -> F2 -> F1",
        "F3 -> F4 -> F3",
    ]


def test_a_cycle(repo):
    bodies = (f"**Supersedes:** F{old}\n**Superseded by:** F{new}" for old, new in ((3, 2), (1, 3), (2, 1)))
    assert "cycle" in only(ledger(repo, *bodies)).message


@pytest.mark.parametrize(
    ("older", "newer", "silent"),
    [
        ("**Amended by A-2: too few.** The rest stands.", "Measured. Amends the count in A-1.", []),
        ("Old.", "Supersedes the fourth point of A-1.", ["A-1"]),
        ("Old.", 'It said "no."<br>Supersedes A-1', ["A-1"]),
        ("**Amended by A-2:** too few.", "New.", ["A-2"]),
        ("Old.", "This supersedes A-1 in spirit. Supersedes the old rule.", []),
    ],
)
def test_rows(repo, older, newer, silent):
    repo.put("AGENTS.md", table("ID ; RULE", f"A-1 ; {older}", f"A-2 ; {newer}"))
    assert brief(repo.published()) == [f"fail supersede {id}" for id in silent]


def test_an_index_line_gives_only_a_note(repo):
    report = repo.add("## Index\n" + table("ID ; STATUS", "F1 ; **Superseded by F2.**")).published()
    assert brief(report, "fail", "note") == ["note supersede F1"]


def adrs(blank, first="Accepted", second="Accepted", third="Accepted"):
    ADRS.write(blank)
    for number, status in enumerate((first, second, third), 1):
        blank.edit(ADRS.path_of(number), "Accepted", status)
    blank.push()
    return blank


@pytest.mark.parametrize(
    ("first", "second", "found"),
    [
        ("Superseded", "Accepted", "note"),
        ("Accepted\n\nSuperseded by ADR 2", "Accepted", "note"),
        ("Accepted\n\nPartly superseded by ADR 2", "Accepted (in part)", "note"),
        ("Accepted", "Proposed", ""),
        ("Accepted", "In review", ""),
        ("Accepted", "Open", ""),
        ("Accepted", "⏸ On hold", ""),
        ("Accepted", "Vorgeschlagen", ""),
        ("Accepted", "Pending implementation", "fail"),
        ("Accepted", "Proposed → Rejected", ""),
        ("Accepted", "Proposed → Accepted", "fail"),
        ("Accepted", "~~Proposed~~ Accepted", "fail"),
        ("Superseded by ADR 2", "Proposed", "fail"),
        ("Superseded by ADR 2", "Rejected", "fail"),
        ("Superseded", "Draft", "fail"),
        ("Accepted\n\nSuperseded by ADR 2 (proposed)", "Proposed", ""),
        ("Accepted\n\nAmended by ADR 2", "Proposed", "note"),
    ],
)
def test_statuses_agree_with_relations(blank, first, second, found):
    relation = "" if (first, second) == ("Superseded", "Accepted") else "\n\nSupersedes ADR 1"
    report = adrs(blank, first, second + relation).check()
    assert [(finding.status, finding.rule) for finding in report.findings] == [(found, "supersede")] * bool(found)


def test_an_open_error_corrects_another(repo):
    assert brief(ledger(repo, second="**Status:** open\n\n**Supersedes:** F1")) == ["fail supersede F1"]


def test_fix_keeps_a_status_if_that_of_the_successor_is_unknown(blank):
    assert not only(adrs(blank, second="Do przeglądu\n\nSupersedes ADR 1").check()).edits


@pytest.mark.parametrize(("second", "found"), [("Proposed", "note"), ("Rejected", "fail")])
def test_a_record_that_accepts_nothing_may_still_supersede(blank, second, found):
    adrs(blank, "Superseded by ADR 2", f"{second}\n\nSupersedes ADR 1", "Proposed")
    report = blank.put("doc/adr/0004-zip.md", "# 4. Zip\n\nStatus: Proposed\n").published()
    assert brief(report, "fail", "note") == [f"{found} supersede 0001"]


@pytest.mark.parametrize(
    ("named", "is_fixable"),
    [
        ("ADR 2 (Use queues)", False),
        ("ADR 2: Use queues.", False),
        ('**ADR 2** — "Use queues", which was slow', False),
        ("[2. Use queues](0002-use-streams.md)", False),
        ("ADR 2 (Use streams)", True),
        ("ADR 2: Use batches", True),
    ],
)
def test_fix_writes_nothing_for_an_id_with_the_title_of_another_entry(blank, named, is_fixable):
    findings = adrs(blank, third=f"Accepted\n\nSupersedes {named}").check().findings
    assert [bool(finding.edits) for finding in findings] == [is_fixable]


@pytest.mark.parametrize("status", ["Superseded by {}", "Replaced by {}", "Superseded, see {}"])
def test_a_dead_link_that_alone_names_the_successor_fails(blank, status):
    adrs(blank, status.format("[the new one](new-one.md)"))
    assert brief(blank.check(), "fail", "note") == brief(blank.check(only=["supersede"])) == ["fail supersede 0001"]
    assert brief(blank.edit(ADRS.path_of(1), "new-one.md", "../adr").published()) == []


def test_a_link_to_an_entry_may_have_a_query_or_an_encoded_hash(blank):
    adrs(blank, "Superseded by [it](0004-use-c%23.md?plain=1)")
    blank.put("doc/adr/0004-use-c#.md", "# Use C#\n")
    (end,) = (finding for finding in blank.published().findings if finding.edits)
    assert end.path == "doc/adr/0004-use-c#.md"


def test_relate_updates_a_status_that_was_left_behind(blank):
    adrs(blank, "Accepted\n\nSuperseded by ADR 2", "Accepted\n\nSupersedes ADR 1")
    blank.call("relate", "2", "supersedes", "1", "--because", "slow")
    assert blank.published().findings == ()


@pytest.mark.parametrize("name", ["adr-tools", "madr", "ids", "rows"])
def test_a_proposal_supersedes_nothing_until_it_is_accepted(blank, name):
    layout = LAYOUTS[name]
    layout.write(blank).push()

    def get_standing():
        counted = blank.call("count", "entries", "--where", "status=accepted").out.strip()
        entries = blank.json("list")["entries"]
        return counted, next(entry["standing"] for entry in entries if entry["id"] == layout.id_of(1))

    said = blank.call("new", layout.series, "Use logs", "--field", "Status=Proposed", "--supersedes", layout.id_of(1))
    assert "stands while" in said.err
    assert "stands while" in blank.call("relate", said.out.strip(), "retracts", layout.id_of(2), "--because", "x").out
    blank.call("fix")
    assert (brief(blank.published(), "fail", "note"), get_standing()) == ([], ("3", "current"))
    (path,) = (path for path, data in blank.files().items() if b"Proposed" in data)
    assert len(brief(blank.edit(path, "Proposed", "Accepted").published())) == 2
    blank.call("fix")
    assert (brief(blank.published(), "fail", "note"), get_standing()) == ([], ("2", "superseded"))


@pytest.mark.parametrize(
    "pointer",
    [
        "[ADR 2](0003-use-batches.md)",
        "[ADR 3](0002-use-streams.md)",
        "[Use batches](0002-use-streams.md)",
        "[ADR 2. Use batches](0002-use-batches.md)",
        "[ADR 2. Use batches](0002-use-batches.html)",
        "[ADR 2](./0002-use-batches#status)",
        "[it](0009-use-batches.md)",
        "0002-use-batches.md",
    ],
)
def test_a_pointer_with_two_readings_is_one_failure_and_fix_writes_nothing(blank, pointer):
    adrs(blank, f"Superseded by {pointer}", third="Accepted\n\nSupersedes ADR 1")
    assert only(blank.check()).path == only(blank.check(only=["supersede"])).path == ADRS.path_of(1)
    blank.call("fix", exit=1)
    assert not blank.git("status", "--porcelain")


@pytest.mark.parametrize("status", ["Superseded by", "Accepted\n\nAmends"])
@pytest.mark.parametrize("link", ["[ADR 9](0009-gone.md)", "[ADR 2](0002-gone.md)"])
def test_a_dead_link_in_a_relation_is_one_finding(blank, status, link):
    (finding,) = adrs(blank, f"{status} {link}").check().findings
    assert (finding.status, finding.path, finding.edits) == ("fail", ADRS.path_of(1), ())


def test_fix_writes_the_weaker_of_two_statements(blank):
    adrs(blank, second="Accepted\n\nSupersedes ADR 1\n\nSupersedes only the limit in ADR 1").call("fix")
    assert "Accepted\n\nAmended by" in blank.read(ADRS.path_of(1))


def test_fix_leaves_a_number_that_another_entry_has_in_its_title(blank):
    adrs(blank, "Superseded by ADR 2").edit(ADRS.path_of(3), "# 3.", "# 2.")
    assert not only(blank.published()).edits


def test_an_adr_number_in_a_subfolder_may_be_that_folders(blank):
    ADRS.write(blank).put("doc/adr/ui/0001-tabs.md", "# Tabs\n").put("README.md", "[ADR 1](doc/adr/ui/0001-tabs.md)")
    finding = only(blank.put("doc/adr/ui/0002-panes.md", "# Panes\n\nSupersedes ADR 1\n").published())
    assert (finding.rule, finding.edits) == ("supersede", ())


def test_a_link_tells_which_of_two_files_with_one_number_is_meant(blank):
    adrs(blank, "Superseded by [it](0002-zip.md)").put("doc/adr/0002-zip.md", "# 2. Zip\n")
    assert only(blank.published(only=["supersede"])).path == "doc/adr/0002-zip.md"


@pytest.mark.parametrize("name", ["adr-tools", "madr", "ids", "lead-ins", "rows"])
@pytest.mark.parametrize("sides", [(1,), (2,), (1, 2)])
def test_fix_takes_a_retracted_entry_out_of_the_counts_as_relate_does(blank, name, sides):
    layout = LAYOUTS[name]
    ends = {1: f"**Retracted by {layout.name_of(2)}.**", 2: f"**Retracts:** {layout.name_of(1)}"}
    layout.write(blank, {side: ends[side] for side in sides}).claim("3", "tallymark count entries").push()
    blank.call("fix")
    assert "| 2 |" in blank.read("AGENTS.md")
    assert blank.published().findings == ()
    assert "nothing to do" in blank.call("relate", layout.id_of(2), "retracts", layout.id_of(1), "--because", "x").out


def test_to_retract_one_claim_of_an_entry_leaves_it_counted(repo):
    repo.add("### F3. Three\n**Retracts:** the second claim of F1").call("fix")
    assert repo.call("count", "entries").out.strip() == "3"
