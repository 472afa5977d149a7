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
    assert "fail numbering F3" in brief(repo.add("### F8. E").published())
