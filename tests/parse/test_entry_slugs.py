"""Relations and references among entries that have no ids: a memory folder, and a log of lessons."""

import pytest

from kit import brief, only

OLD, NEW = "memory/mock-db.md", "memory/real_db.md"


def notes(blank, old_keys="", new_keys="", new_text=""):
    blank.put("memory/MEMORY.md", "- [Mock it](mock-db.md)\n- [Use a real one](real_db.md)\n")
    blank.put(OLD, f"---\nname: Mock the database\n{old_keys}---\nIt is quicker.\n")
    blank.put(NEW, f"---\nname: Use a real database\n{new_keys}---\nThe mock hid a bad migration.\n\n{new_text}\n")
    return blank.put("tallymark.yaml", "entries: [memory]\n")


@pytest.mark.parametrize(
    ("keys", "text", "written"),
    [
        ("supersedes: mock-db\n", "", "superseded-by: real_db\n"),
        ("supersedes: [./mock_db.md]\n", "", "superseded-by: real_db\n"),
        ("supersedes: Mock the database\n", "", "superseded-by: real_db\n"),
        ("metadata:\n  supersedes: mock-db\n", "", "superseded-by: real_db\n"),
        ('supersedes:\n  - "[[mock-db]]"\n', "", 'superseded-by: "[[real_db]]"\n'),
        ("supersedes: [[mock-db]]\n", "", "superseded-by: real_db\n"),
        ("", "Supersedes [[mock-db|the old way]].", "superseded-by: real_db\n"),
        ("", "**Amends:** [[mock-db#why]]", "amended-by: real_db\n"),
        ("", "Replaces [that](mock-db.md).", "superseded-by: real_db\n"),
    ],
)
def test_fix_writes_the_other_end_into_the_front_matter(blank, keys, text, written):
    assert brief(notes(blank, new_keys=keys, new_text=text).published()) == ["fail supersede mock-db"]
    blank.call("fix")
    assert blank.read(OLD) == f"---\nname: Mock the database\n{written}---\nIt is quicker.\n"
    assert brief(blank.published(), "fail", "note") == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("supersedes:\n", "supersedes: mock-db\n"),
        ("supersedes: []  # none yet\n", "supersedes: [mock-db]  # none yet\n"),
        ("supersedes: stubs\n", "supersedes: [stubs, mock-db]\n"),
        ("supersedes: [[stubs]]\n", 'supersedes: ["[[stubs]]", "[[mock-db]]"]\n'),
        ('supersedes: ["[[stubs]]"]\n', 'supersedes: ["[[stubs]]", "[[mock-db]]"]\n'),
        ('supersedes: "stubs, stubs"\n', 'supersedes: "stubs, stubs, mock-db"\n'),
        ("supersedes: [stubs]\n", "supersedes: [stubs, mock-db]\n"),
        ("supersedes:\n  - stubs\n", "supersedes:\n  - stubs\n  - mock-db\n"),
    ],
)
def test_fix_adds_to_a_key_that_is_there(blank, before, after):
    notes(blank, "superseded_by: real-db\n", before)
    if "stubs" in before:
        blank.put("memory/stubs.md", "---\nname: Stubs\nsuperseded_by: real_db\n---\n").add(
            "- [Stubs](stubs.md)", "memory/MEMORY.md"
        )
    blank.call("fix")
    assert f"database\n{after}---" in blank.read(NEW)


def test_a_note_without_front_matter_gets_a_line(blank):
    notes(blank, new_text="Supersedes [[mock-db]].").put(OLD, "# Mock it\n\nIt is quicker.\n").call("fix")
    assert blank.read(OLD) == "# Mock it\n\n**Superseded by [[real_db]].**\n\nIt is quicker.\n"


@pytest.mark.parametrize(
    ("keys", "text", "found"),
    [
        ("supersedes: old-way\n", "", "fail supersede real_db"),
        ("superseded-by: stubs\n", "", "fail supersede real_db"),
        ("", "Supersedes [[old-way]].", "fail supersede real_db"),
        ("", "Supersedes [it](old-way.md).", "fail link"),
        ("", "See [[old-way]], [[old-way|it]] and\n[[old-way#why]].", "fail reference old-way"),
        ("related: ['[[old-way]]']\n", "", "fail reference old-way"),
        ("", "See [[mock-db]], [[Mock the database]], [[mock_db#why|it]] and [[MEMORY]].", ""),
        ("", "Run `[[old-way]]` if [[ -f x ]], or rows[[1]]. [[TOC]]", ""),
        ("supersedes: none\n", "Replaces hand-written stubs. It overrides mock-db's timeout.", ""),
    ],
)
def test_a_name_that_no_note_has(blank, keys, text, found):
    assert brief(notes(blank, new_keys=keys, new_text=text).published()) == [found] * bool(found)


def test_a_note_may_be_pruned_once_it_is_superseded(blank, forge):
    notes(blank, new_keys="supersedes: mock-db\n").push()
    (blank.edit("memory/MEMORY.md", "- [Mock it](mock-db.md)\n", "").path / OLD).unlink()
    blank.push()
    assert brief(blank.published()) == []
    assert "pending supersede real_db" in brief(forge.clone(blank.path.name, "--depth=1").check())
    assert brief(blank.add("See [[mock-db]].", NEW).published()) == ["fail reference mock-db"]


LESSONS = "# Lessons\n\n## Cache the token\n\nIt is slow.\n\n## Never trust a cached token\n\n{}\n\nIt had expired.\n"


@pytest.mark.parametrize(
    "name", ["Cache the token", '"Cache the token".', "[it](#cache-the-token)", "[[#Cache the token]]"]
)
def test_a_lesson_is_named_by_its_title(blank, name):
    blank.put("tasks/lessons.md", LESSONS.format(f"**Supersedes:** {name}"))
    assert only(blank.published()).id == "cache-the-token"
    blank.call("fix")
    assert "**Superseded by [Never trust a cached token](#never-trust-a-cached-token).**" in blank.read(
        "tasks/lessons.md"
    )
    assert brief(blank.published()) == []


def test_the_writers_relate_notes(blank):
    notes(blank).push()
    blank.call("relate", "real_db", "supersedes", "mock-db", "--because", "it hid a bug")
    blank.call("new", "NOTE", "Use a container", "--retracts", "real_db")
    assert brief(blank.published()) == []
    standings = {entry["id"]: entry["standing"] for entry in blank.json("list")["entries"]}
    assert (standings["mock-db"], standings["real_db"]) == ("superseded", "retracted")
    assert "\nstatus: retracted\n---" in blank.read(NEW)
    assert blank.call("count", "entries").out.strip() == "2"


def test_witness_plants_faults_among_notes(blank):
    notes(blank, "superseded-by: real_db\n", "supersedes: mock-db\n").push()
    assert "a link to a note" in blank.call("witness").out
