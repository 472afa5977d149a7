import pytest

from kit import brief


def list_titles(repo, folder="memory"):
    return {entry["id"]: entry["title"] for entry in repo.json("list", "--entries", folder)["entries"]}


def test_each_note_is_an_entry_known_by_its_file(blank):
    blank.put("memory/MEMORY.md", "# Memory\n")
    blank.put(
        "memory/Real_DB.md", "\ufeff---\r\nname: Use a real one\r\n---\r\nText.\r\n\r\n## Why\r\n\r\n### E1. No\r\n"
    )
    blank.put("memory/3d-models.md", "---\nname: 3d-models\ndescription: `glb`: keep them small\n---\nText.\n")
    blank.put("memory/email-template.md", "---\nname: mail\n---\n# Mail is plain\n")
    blank.put("memory/team/email-template.md", "Nothing but text.\n")
    assert brief(blank.published(entries=["memory"])) == []
    assert list_titles(blank) == {
        "3d-models": "`glb`: keep them small",
        "email-template": "Mail is plain",
        "real_db": "Use a real one",
        "team-email-template": "email template",
    }


@pytest.mark.parametrize(
    ("folder", "index"), [("notes", "- [Ports](ports.md)\n- [[tokens]]\n"), (".tool/memories", "")]
)
def test_notes_without_front_matter(blank, folder, index):
    blank.put(f"{folder}/MEMORY.md", index).put(f"{folder}/ports.md", "# Ports\n").put(f"{folder}/tokens.md", "Old.\n")
    blank.push()
    assert list_titles(blank, folder) == {"ports": "Ports", "tokens": "tokens"}


def test_a_folder_of_logs_is_not_one_of_notes(blank):
    blank.put("memory/errors.md", "## E1. A\n\n## E2. B\n").put("memory/more.md", "## E3. C\n").push()
    assert list(list_titles(blank)) == ["E1", "E2", "E3"]


def test_keys_under_metadata_are_fields(blank):
    blank.put("memory/a.md", "---\nname: A\nmetadata:\n  type: feedback\n---\n").put(
        "memory/b.md", "---\nname: B\n---\n"
    )
    blank.push()
    assert blank.call("count", "entries", "--where", "type=feedback", "--entries", "memory").out.strip() == "1"


def test_no_note_is_taken_for_an_index_or_a_translation(blank):
    for name in "user", "user_id", "user_ui", "summary", "user.de", "README":
        blank.put(f"memory/{name}.md", f"---\nname: On {name}\n---\n")
    blank.push()
    assert list(list_titles(blank)) == ["summary", "user", "user_id", "user_ui"]


def test_a_page_among_decisions_without_numbers_is_pointed_out(blank):
    blank.put("adr/a.md", "Status: accepted\n").put("adr/b.md", "## Context\n\n## Decision\n").put(
        "adr/how.md", "Ask.\n"
    )
    assert [finding.path for finding in blank.published(entries=["adr"]).findings] == ["adr/how.md"]
    assert list(list_titles(blank, "adr")) == ["a", "b"]
