import json
import unicodedata

import pytest

from kit import brief, only
from layouts import LAYOUTS

ADR = "# A title\n\n## Status\n\nAccepted\n"


def folder(repo, *names):
    for name in names:
        repo.put(f"adr/{name}", ADR)
    return repo


def ids(repo, *flags):
    return " ".join(entry["id"] for entry in json.loads(repo.call("list", "--format", "json", *flags).out)["entries"])


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("0000-use-madr.md 0001-a.md 0001-a.png README.md index.md adr-template.md", "0000 0001"),
        ("0000-template.md 0001-email-template.md templates/0002-long.md NNNN-title.md", "0001"),
        ("1-a.md 2_b.MD 0003.md", "0003 1 2"),
        ("ADR-001-a.md adr002-b.md ORG-ADR-003-c.md use-oauth-2.md S3-buckets.md", "ADR-001 ADR-003 ADR002"),
        ("20260301-a.md 20260301-b.md 2026-09-01-c.md", "2026-09-01-c 20260301-a 20260301-b"),
        ("0001-a/README.md 0001-a/0002-notes.md 0002-b.md 0002-b.de.md", "0001 0002"),
        ("api/0001-a.md ui/0002-b.md", "0001 0002"),
        ("0001-a.md api/0001-a.md ui/0001-b.md", "0001 API-0001 UI-0001"),
    ],
)
def test_which_files_are_entries(blank, names, expected):
    assert brief(folder(blank, *names.split()).published()) == []
    assert ids(blank) == expected


def test_a_number_in_two_names(blank):
    finding = only(folder(blank, "0001-a.md", "0002-b.md", "2-c.md").published())
    assert (finding.rule, finding.path, finding.related[0].path) == ("numbering", "adr/2-c.md", "adr/0002-b.md")


def test_the_name_wins_over_the_heading(blank):
    report = folder(blank, "0001-a.md").put("adr/0002-b.md", "# 1. B\n\n### D1. A part\n### D3. A part\n").published()
    assert (brief(report, "fail", "note"), ids(blank)) == (["note format", "note numbering 0002"], "0001 0002")


def test_a_file_with_no_id_in_its_name(blank):
    folder(blank, "0001-a.md", "draft.md").put("adr/later.md", "# ADR-0002: B\n").put("adr/0003-c.md", "No heading.\n")
    assert [found.path for found in blank.published().findings] == ["adr", "adr/draft.md"]
    assert ids(blank) == "0001 0003 ADR-0002"


def test_a_template_is_not_read(blank):
    text = "# {short title}\n\n- Status: superseded by [ADR-0009](0009-x.md)\n"
    assert brief(folder(blank, "0001-a.md").put("adr/template.md", text).put("adr/0000-adr.md", text).published()) == []


def test_an_entry_in_another_markup_is_a_skip_and_no_gap(blank):
    assert brief(folder(blank, "0001-a.md", "0002-b.adoc", "0003-c.md").published()) == ["skip format 0002"]


def test_numbers_that_are_those_of_issues_have_no_gaps(blank):
    assert brief(folder(blank, *(f"{number:04}-a.md" for number in range(7, 400, 41))).published()) == []


def test_files_with_several_entries_each_are_one_record(blank):
    blank.put("log/2026-03-01.md", "# Sunday\n### E1. A\n### E2. B\n").put("log/0002-more.md", "### E3. C\n")
    blank.push()
    assert ids(blank, "--entries", "log") == "E3 E1 E2"


def test_the_root_may_be_the_folder(blank):
    blank.put("adr-001-a.md", ADR).put("README.md", "# Decisions\n").put("adr-003-c.md", ADR)
    assert brief(blank.published(entries=["."])) == ["fail numbering ADR-002"]


def test_bad_front_matter_is_named_and_hides_no_other_key(blank):
    finding = only(folder(blank, "0001-a.md").put("adr/0002-b.md", "---\nrefs: [Ticket #3]\n---\n# B\n").published())
    assert (finding.rule, finding.id, finding.line) == ("format", "0002", 2)
    assert "fail supersede 0001" in brief(blank.edit("adr/0002-b.md", "refs:", "amends: 1\nrefs:").published())


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_accents_in_a_name(blank, form):
    name = unicodedata.normalize(form, "20260301-café")
    folder(blank, f"{name}.md").put(
        "adr/20260302-b.md", f"---\nsupersedes: {unicodedata.normalize('NFD', name)}\n---\n# B\n"
    )
    assert brief(blank.published()) == [f"fail supersede {name}"]


@pytest.mark.parametrize("place", ["docs/adr", "doc/adr", "Docs/Decisions", "my/own"])
def test_a_usual_folder_is_found_and_named(blank, place):
    blank.put(f"{place}/0001-a.md", ADR).put(".adr-dir", "my/own/\r\n")
    assert blank.check().checked["entries"] == 1
    report = blank.published()
    assert (report.exit, report.findings[0].message.split()[-1]) == (0, place)


def test_which_of_several_places_is_taken(blank):
    LAYOUTS["log4brains"].write(blank).put("tallymark.yaml", "format: 1\n").put("DECISIONS.md", "## D1. A\n")
    assert only(blank.published(), "note").message.endswith("taken from DECISIONS.md; docs/adr is not")
    links = "".join(f"## D{n}. [A]({LAYOUTS['log4brains'].path_of(n)})\n" for n in (1, 2, 3))
    assert blank.put("DECISIONS.md", links).check().findings[-1].path == "docs/adr"
    assert blank.put("DECISIONS.md", "None yet.\n").check().checked["entries"] == 3
    assert blank.put("LEDGER.md", "### E1. A\n").check().checked["entries"] == 1


def test_a_record_that_was_found_cannot_vanish(blank):
    folder(blank, "0001-a.md").claim("1", "echo 1").push()
    blank.git("rm", "-r", "adr")
    assert brief(blank.published()) == ["fail append-only 0001"]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("0001-a/proposal.md 0001-a/design.md 0002-b/README.md 0002-b/design.md 0002-b/x/0003-c.md", "0001 0002"),
        ("0001-a.md 0001-a-appendix.md 0001-diagrams.md 0002-sign-images/README.md assets/0001-x.md", "0001 0002"),
        ("0001-a.md zh/0001-a.md 0002-b.en.md 0002-b.de.md 0002-b-fr.md", "0001 0002"),
        ("eip-1.md eip-2.md 0000-modele-adr.md Vorlage.md LICENSE.md", "EIP-1 EIP-2"),
        (
            "use-queues.md 3-tier-design.md use-oauth-2.md drop_redis.md README.md template.md",
            "3-tier-design drop_redis use-oauth-2 use-queues",
        ),
        ("use-queues/README.md use-streams/README.md README.md", "use-queues use-streams"),
    ],
)
def test_attachments_and_names_without_numbers(blank, names, expected):
    report = folder(blank, *names.split()).published(entries=["adr"])
    assert (brief(report, "fail", "note"), ids(blank, "--entries", "adr")) == ([], expected)


def test_a_file_among_the_entries_that_is_not_read_as_one(blank):
    folder(blank, "0001-a.md", "0002-b/README.md", "use-oauth-2.md", "drafts/later.md", "later/README.md")
    for name in "use-queues.md", "0003-c/text.md", "0002-b/notes.md", "0001-a/notes.md", "assets/key.md", "README.md":
        blank.put(f"adr/{name}", "# Some words\n")
    blank.put("adr/overview.md", "[A](0001-a.md), [B](0002-b/README.md)\n")
    paths = sorted(finding.path.removeprefix("adr/") for finding in blank.published(entries=["adr"]).findings)
    assert paths == ["0003-c/text.md", "drafts/later.md", "later/README.md", "use-oauth-2.md", "use-queues.md"]


@pytest.mark.parametrize(
    ("text", "failures"),
    [
        ("Moved to [the new name](0002-b.md).\n", []),
        ("# Old\n\nThis proposal has been renumbered: see [it](0002-b.md).\n", []),
        ("# Old\n\nStatus: Accepted\n\nMoved to [the new name](0002-b.md).\n", []),
        ("# Old\n\nMoved to https://example.org/adr/2\n", []),
        ("# Old\n\nMoved to [Postgres](https://postgresql.org) for its speed.\n", ["fail numbering 0002"]),
        ("# Old\n\nStatus: Accepted\n\nThe content was moved to a CDN.\n", ["fail numbering 0002"]),
        ("# Old\n\nWe moved to Postgres.\n", ["fail numbering 0002"]),
    ],
)
def test_a_stub_is_no_duplicate(blank, text, failures):
    assert brief(folder(blank, "0001-a.md", "0002-b.md").put("adr/0002-a.md", text).published()) == failures


def test_a_few_numbered_decisions_keep_their_ids_among_others(blank):
    folder(blank, "1-a.md", "b.md", "c.md", "d.md").push()
    assert ids(blank) == "1"


def test_chapters_below_decisions_at_the_root_are_no_entries(blank):
    blank.put("0001-a.md", ADR).put("0002-b.md", ADR).put("old/0003-c.md", ADR).put("guide/02-setup.md", "# Setup\n")
    blank.push()
    assert ids(blank, "--entries", ".") == "0001 0002 0003"


@pytest.mark.parametrize("authors", ["\n  - @ann\n  - @bo", "[@ann, @bo]"])
def test_handles_in_front_matter_need_no_quotes(blank, authors):
    blank.put("docs/adr/0001-a.md", f"---\nauthors: {authors}\nstatus: accepted\n---\n# 1. A\n")
    assert brief(blank.published(), "fail") == []
    assert blank.call("count", "entries", "--where", "authors=@bo").out == "1\n"


def test_a_page_that_quotes_a_template_gets_no_note(blank):
    quote = "# Tools\n\nIt writes:\n\n```yaml\nstatus: proposed\n```\n"
    assert (
        folder(blank, "0001-a.md", "0002-b.md").put("adr/tools/README.md", quote).published(entries=["adr"]).findings
        == ()
    )


def test_the_chapters_of_an_old_design_are_no_proposals(blank):
    blank.put("peps/pep-0001.md", "# A\n\nStatus: Accepted\n").put("peps/old/design/001-intro.md", "# Intro\n")
    assert blank.published(entries=["peps"]).checked["entries"] == 1


def test_a_decision_without_a_number_among_numbered_ones(blank):
    text = "# {}\n\nStatus: Accepted\n\n## Decision\n\nYes.\n"
    blank.put("docs/adr/0001-a.md", text.format("1. A")).put("docs/adr/deny-by-default.md", text.format("ADR: Deny"))
    blank.put("docs/adr/how-to.md", f"# How to write one\n\n```\n{text}```\n")
    assert blank.published().checked["entries"] == 2
    assert [entry["id"] for entry in blank.json("list")["entries"]] == ["0001", "deny-by-default"]
    assert blank.call("new", "ADR", "B").out == "0002\n"
    assert blank.call("new", "Use the logs").out == "0003\n"


RFC = "# Meta\n- Status: Approved\n- Supersedes: {}\n\n# Summary\n\nText.\n\n# Motivation\n\nText.\n"


def test_proposals_whose_sections_are_top_level_headings(blank):
    blank.put("rfcs/0001-use-gas.md", RFC.format('(put "N/A" unless it replaces one)'))
    blank.put("rfcs/0002-use-coal.md", RFC.format("NA"))
    assert [f.rule for f in blank.published().findings] == ["format"]
    assert [entry["title"] for entry in blank.json("list")["entries"]] == ["use gas", "use coal"]
    blank.call("relate", "2", "supersedes", "1", "--because", "it is cheaper")
    assert blank.read("rfcs/0001-use-gas.md").startswith("# Meta\n- Status: Superseded by ")


@pytest.mark.parametrize(
    ("name", "failures"), [("0002-use-coal.md", []), ("0002-use-oil.md", ["fail append-only 0000"])]
)
def test_a_proposal_may_get_its_number_after_it_is_merged(blank, name, failures):
    blank.put("rfcs/0001-use-gas.md", RFC.format("N/A")).put("rfcs/0000-use-coal.md", RFC.format("N/A")).push()
    blank.git("mv", "rfcs/0000-use-coal.md", f"rfcs/{name}")
    assert brief(blank.published(), "fail") == failures


@pytest.mark.parametrize(
    ("headings", "count"), [(("Confirmed", "Datos y contenido"), 8), (("Use gas", "Stay on coal"), 2)]
)
def test_plain_items_in_a_log_of_decisions(blank, headings, count):
    items = "".join(f"- The {noun} stays in one place.\n" for noun in ("data", "code", "key", "log"))
    text = "".join(f"## {heading}\n\n{items.replace('one', heading)}\n" for heading in headings)
    assert blank.put("DECISIONS.md", f"# Decisions\n\n{text}").published().checked["entries"] == count


def test_an_example_and_other_markup_in_a_subfolder(blank):
    for path in ("000-example.md", "001-a.md", "old/002-b.rst", "old/003-c.md"):
        blank.put(f"docs/adr/{path}", "# Title\n\nStatus: Accepted\n")
    report = blank.put("README.md", "See ADR 2.").published()
    assert (brief(report, "fail", "skip"), report.checked["entries"]) == (["skip format 002"], 2)
