"""`new` in a log or a memory folder that has no entry yet, and file names that collide."""

import unicodedata

import pytest

from kit import brief


@pytest.mark.parametrize("is_tracked", [True, False])
def test_the_first_lesson(blank, is_tracked):
    blank.put("README.md", "# A project\n").commit()
    blank.put("tasks/lessons.md", "# Lessons\n")
    if is_tracked:
        blank.commit()
    assert blank.call("new", "Pin images", "--body", "Always.").out == "pin-images\n"
    assert blank.read("tasks/lessons.md") == "# Lessons\n\n## Pin images\nAlways.\n"
    assert not (blank.path / "LEDGER.md").exists()


@pytest.mark.parametrize("flags", [(), ("--entries", "memory")])
def test_the_first_note_starts_the_index(blank, flags):
    blank.put("memory/MEMORY.md", "# Memory\n").commit()
    blank.call("new", "Pin images", "--body", "Always.", "--field", "type=feedback", *flags)
    blank.call("new", "Tag releases", *flags)
    note = "---\nname: Pin images\ndescription: Pin images\ntype: feedback\n---\n\nAlways.\n"
    assert blank.read("memory/pin-images.md") == note
    index = "# Memory\n\n- [Pin images](pin-images.md)\n- [Tag releases](tag-releases.md)\n"
    assert (blank.read("memory/MEMORY.md"), brief(blank.published())) == (index, [])


def test_the_user_chooses_among_empty_logs(blank):
    blank.put("tasks/lessons.md", "# Lessons\n").put("memory/MEMORY.md", "# Memory\n").commit()
    assert "--entries" in blank.call("new", "Pin images", exit=1).err
    assert blank.call("new", "Pin images", "--entries", "tasks/lessons.md").out == "pin-images\n"


@pytest.mark.parametrize("title", ["Memory", "Readme", "Real DB", "Café"])
def test_a_name_that_differs_only_in_case_or_unicode_form_is_taken(blank, title):
    for name in "README", "Real-DB", unicodedata.normalize("NFD", "café"):
        blank.put(f"memory/{name}.md", "---\nname: A note\n---\n")
    blank.put("memory/MEMORY.md", "# Memory\n").commit()
    assert "one file on macOS" in blank.call("new", title, exit=1).err
