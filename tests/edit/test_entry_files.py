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
