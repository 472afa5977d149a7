import pytest

from kit import brief, only, table


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("### F4. Later\n### F3. Earlier\n### F3b. More", []),
        ("### G0. From zero\n### G1. One", []),
        ("### F3a. A part\n### F3b. Another", []),
        ("### F3. RETRACTED. Gone\n### F4. Next", []),
        (table("ID ; WHY", "OPN-01 ; a", "OPN-07 ; b"), []),
        ("## Index\n" + table("ID ; TITLE", "[F1](#ledger) ; a", "F2 ; b"), []),
        (table("ID ; PREDICTION", "W1 ; a") + "\n" + table("ID ; OUTCOME", "W1 ; held"), []),
        (table("ID ; OUTCOME", "W1 ; held", "W1 ; refuted"), ["W1"]),
        (table("ID ; VALUE ; COMMAND", "F1 ; 1 ; `echo 1`", "F1 ; 1 ; `echo 1`"), ["F1"]),
        ("## F02: Again", ["F02"]),
        ("### F6. Far\n### F8. Further", ["F3", "F7"]),
        ("### F3b. No first", ["F3"]),
        ("### G-003. A late start", ["G-001"]),
        ("### F999999999. A slip", ["F3"]),
        (table("ID ; WHY", "OPN-01 ; a", "OPN-1 ; b"), ["OPN-1"]),
        ("## Index\n" + table("ID ; TITLE", "F3 ; a"), ["F3"]),
        ("### F5. Far\n## Index\n" + table("ID ; TITLE", "F3 ; a", "F4 ; b"), ["F3"]),
    ],
)
def test_duplicates_gaps_and_index_lines(repo, text, ids):
    assert brief(repo.add(text).published()) == [f"fail numbering {id}" for id in ids]


def test_a_duplicate_names_the_first_and_the_next_free_id(repo):
    finding = only(repo.add("### F1. Again").published())
    assert (finding.line, finding.related[0].line) == (9, 3)
    assert "F3" in finding.hint


def test_series_that_share_one_count(repo):
    repo.add("### G3. A\n### F4. B\n### G5. C\n### F6. D")
    assert brief(repo.published(), "fail", "note") == ["note numbering"]
    assert brief(repo.add("### F8. E").published()) == ["fail numbering F7"]


def folder(repo, path, numbers, text="# Title\n"):
    for number in numbers:
        repo.put(f"{path}/{number:04}-title.md", text.format(n=number))
    return repo.put("tallymark.yaml", f"entries: [{path}]")


def numbering(repo):
    repo.commit()
    return brief(repo.check(only=["numbering"]), "fail", "note")


@pytest.mark.parametrize(
    ("path", "numbers", "text"),
    [
        ("rfcs", (1, 2, 4, 9), "# Title"),
        ("docs/design-proposals", (2, 3), "# Title"),
        ("keps/sig-a", (1, 3), "# Title"),
        ("text", (1, 3, 5), "- Start Date: 2026-03-01\n- RFC PR: none\n\n# Title"),
        ("accepted", (1, 3), "# Title\n## Motivation\n## Prior art"),
        ("design", (1, 3, 5), "# WEP-{n}: Title"),
        ("docs/adr", (12, 45, 230), "# Title"),
        ("docs/adr", (1, 2, 4, 5, 7, 8, 10, 11, 13, 14, 16), "# Title"),
    ],
)
def test_numbers_that_are_not_meant_to_be_consecutive(blank, path, numbers, text):
    assert numbering(folder(blank, path, numbers, text)) == ["note numbering"]
    assert brief(blank.put(f"{path}/{numbers[0]:04}-again.md", "# Again\n").check(only=["numbering"])) != []


@pytest.mark.parametrize(
    ("path", "text"), [("docs/adr", "# Title\n\nStatus: proposed"), ("steps", "# Title"), ("rfcs", "# ADR {n}: Title")]
)
def test_a_gap_among_decisions_fails(blank, path, text):
    assert numbering(folder(blank, path, (1, 2, 40), text)) == ["fail numbering 0003"]


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("0002 and 0003 are reserved by open pull requests.", "note"),
        ("ADRs 2–3 were withdrawn.", "note"),
        ("Skipped numbers: `0002`, `0003`", "note"),
        ("- ADR-0002: never used\n- ADR-0003 (deleted)", "note"),
        (table("No ; Title ; Status", "0002 ; A ; Reserved", "0003 ; *withdrawn* ; -"), "note"),
        ("## ADR-002: Ships\n## ADR-003: Docks", "note"),
        ("- ADR-002: Ships\n- ADR-003: Docks", "fail"),
        ("0002 is reserved.", "fail"),
        ("We skipped 0002 through 0003, and the old ADR-0009 was deleted.", "note"),
        ("Note that **ADR-0002** and [ADR-0003] were removed from this folder.", "note"),
        ("Migration 0002 was dropped. Migration 0003 was skipped.", "fail"),
        ("ADR-0002 and ADR-0003 were dropped from the slides.", "fail"),
        ("We never skipped ADR-0002 and ADR-0003.", "fail"),
        ("If ADRs 2–3 are withdrawn, tell us.", "fail"),
        ("The caches of ADR-0002 and ADR-0003 were removed.", "fail"),
        ("We dropped ADR-0002 and ADR-0003 support.", "fail"),
        ("- ADR-0002: Deleted items go to a bin\n- ADR-0003: Reserved words", "fail"),
        ("ADR-0002 and ADR-0003 removed the cache.", "fail"),
        ("Ports 2 and 3 are reserved, and RFC-0002 and RFC-0003 were withdrawn.", "fail"),
    ],
)
def test_a_gap_that_a_document_explains(blank, text, status):
    assert numbering(folder(blank, "adr", (1, 4)).put("adr/README.md", text)) == [f"{status} numbering 0002"]


@pytest.mark.parametrize(("last", "statuses"), [(12, ["fail"] * 3), (30, ["note"])])
def test_three_gaps_are_a_habit_only_in_a_large_folder(blank, last, statuses):
    numbers = [number for number in range(1, last) if number not in (3, 6, 9)]
    assert [line.split()[0] for line in numbering(folder(blank, "adr", numbers))] == statuses


def test_a_bare_number_that_was_dropped_elsewhere_is_no_entry(blank):
    folder(blank, "adr", (1, 3)).put("docs/db.md", table("No ; Table ; State", "0002 ; users ; dropped"))
    assert numbering(blank) == ["fail numbering 0002"]


def test_a_reserved_number_in_a_shared_count(blank):
    blank.put("LEDGER.md", "".join(f"## {id}. Title\n\n" for id in ("E1", "D2", "E3", "D4", "E6", "D7", "E8")))
    assert "fail numbering D5" in numbering(blank)
    assert numbering(blank.put("README.md", "D5 is reserved.")) == ["note numbering", "note numbering D5"]


def test_a_ledger_keeps_a_removed_entry(repo):
    repo.add("### F4. Later").put("README.md", "F3 was deleted.")
    assert numbering(repo) == ["fail numbering F3"]
    assert numbering(repo.put("README.md", "F3 is reserved.")) == ["note numbering F3"]
