import unicodedata

import pytest

ADR = "# 1. A\n\n## Status\n\nAccepted\n"


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("कतार का उपयोग करें", "कतार-का-उपयोग-करें"),
        ("ใช้คิว, வரிசை", "ใช้คิว-வரிசை"),
        (unicodedata.normalize("NFD", "Café ✔️ ouvert"), "café-ouvert"),
    ],
)
def test_a_file_name_keeps_combining_marks(blank, title, name):
    blank.put("adr/0001-a.md", ADR).push()
    blank.call("new", "ADR", title)
    assert blank.read(f"adr/0002-{name}.md").startswith("# 2. ")


def test_a_new_entry_gets_a_folder_like_its_neighbours(blank):
    blank.put("rfcs/0001-a/proposal.md", ADR).push()
    blank.call("new", "ADR", "Use logs")
    assert blank.read("rfcs/0002-use-logs/proposal.md").startswith("# 2. Use logs\n")


@pytest.mark.parametrize(
    ("neighbour", "expected"),
    [
        ("---\nname: Mock it\n---\nText.\n", '---\nname: "Tests: no mocks"\n---\nThey lie.\n'),
        (
            "---\nname: mock-it\ndescription: Mock it\nmetadata:\n  type: feedback\n  session: 1a\n---\n\nText.\n",
            '---\nname: tests-no-mocks\ndescription: "Tests: no mocks"\n'
            "metadata:\n  type: feedback\n---\n\nThey lie.\n",
        ),
        ("# Mock it\n\nText.\n", "# Tests: no mocks\n\nThey lie.\n"),
    ],
)
def test_a_new_note_is_like_its_neighbours(blank, neighbour, expected):
    blank.put("memory/mock-it.md", neighbour).put("memory/MEMORY.md", "See mock-it.md.\n").push()
    blank.call("new", "Tests: no mocks", "--body", "They lie.")
    assert blank.read("memory/tests-no-mocks.md") == expected
    assert blank.json("list")["entries"][-1]["title"] == "Tests: no mocks"


def test_a_new_note_is_named_like_its_neighbours(blank):
    blank.put("memory/user_short_answers.md", "---\nname: Short answers\ntype: user\n---\nText.\n").push()
    assert blank.call("new", "No mocks", "--field", "type=feedback").out.strip() == "feedback_no_mocks"
    assert blank.read("memory/feedback_no_mocks.md") == "---\nname: No mocks\ntype: feedback\n---\n"


@pytest.mark.parametrize("prefix", ["KEP-000", "KEP "])
def test_a_prefix_that_only_the_titles_have(blank, prefix):
    blank.put("keps/0001-gas.md", f"# {prefix}1: Gas\n").push()
    blank.call("new", "KEP", "Coal", "--supersedes", "kep-1")
    assert blank.read("keps/0002-coal.md").startswith(f"# {prefix}2: Coal\n")
    assert "Coal" in blank.call("show", "KEP 2").out
    assert blank.call("count", "entries", "--series", "KEP").out.strip() == "2"
