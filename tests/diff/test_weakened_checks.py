import pytest

from kit import brief, table

ROWS = "\n".join(
    [
        table(
            "ID ; VALUE ; COMMAND ; NEEDS ; CROSS-CHECK ; AT",
            "DRV-01 ; 2 ; `ls src | wc -l` ; - ; `expr 2` ; -",
            "DRV-02 ; >= 2 ; `tallymark count entries` ; tool:git ; - ; -",
        ),
        table("ID ; COMMAND ; EXPECT", "INV-01 ; `test -d src` ; 0"),
        table("ID ; SOURCE ; VERSION ; WHERE ; COMMIT", "PIN-01 ; a ; v1 ; git:org/a ; 1234abc"),
    ]
)
WEAKER = [
    ("| INV-01 | `test -d src` | 0 |\n", "", "INV-01"),
    ("| ID | COMMAND | EXPECT |", "| ID | WAS | THEN |", "INV-01"),
    ("| 2 |", "| >= 2 |", "DRV-01"),
    (">= 2", ">= 1", "DRV-02"),
    (">= 2", "<= 9", "DRV-02"),
    ("tool:git", "tool:git, env:NEVER", "DRV-02"),
    ("`expr 2` | -", "- | -", "DRV-01"),
    ("`expr 2` | -", "`expr 2` | v1", "DRV-01"),
    ("ls src \\| wc -l", "echo 2", "DRV-01"),
    ("-d src`", "-d src \\|\\| true`", "INV-01"),
    ("-d src` | 0 |", "-d  src` | 1 |", "INV-01"),
    ("expr 2", "echo 2", "DRV-01"),
    ("expr 2", "ls src \\| wc -l", "DRV-01"),
    ("1234abc", "-", "PIN-01"),
]


def judged(repo):
    return brief(repo.check(only=["append-only"]), "fail", "note")


@pytest.mark.parametrize(("old", "new", "id"), WEAKER)
def test_a_weaker_row_is_a_note_and_with_text_needs_an_entry(repo, old, new, id):
    repo.put("AGENTS.md", ROWS).add(f"An old entry names {id}.").push()
    assert judged(repo.edit("AGENTS.md", old, new)) == [f"note append-only {id}"]
    assert judged(repo.put("tallymark.yaml", "append-only: text")) == [f"fail append-only {id}"]
    assert judged(repo.add(f"### F3. Not {id}0\n<!-- {id} -->")) == [f"fail append-only {id}"]
    assert judged(repo.add(f"### F4. Why `{id}` asks less")) == [f"note append-only {id}"]


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        ("| 2 |", "| 3 |", []),
        (">= 2", "> 2", []),
        (">= 2", "2", []),
        ("tool:git", "-", []),
        ("ls src", "ls -1 src", ["note append-only DRV-01"]),
    ],
)
def test_a_row_may_be_kept_up(repo, old, new, found):
    repo.put("AGENTS.md", ROWS).put("tallymark.yaml", "append-only: text").push()
    assert judged(repo.edit("AGENTS.md", old, new)) == found


@pytest.mark.parametrize("text", ["exclude: [a, b]", "append-only: off", "stale: off"])
def test_laxer_settings_are_a_note(repo, text):
    repo.put("tallymark.yaml", "exclude: [a]").push()
    assert judged(repo.put("tallymark.yaml", text)) == ["note append-only"]


def test_a_row_that_frozen_entries_name_can_be_retired(repo):
    repo.put("AGENTS.md", table("ID ; VALUE ; COMMAND", "DRV-01 ; 1 ; `expr 1`", "DRV-02 ; 2 ; `expr 2`"))
    repo.add("See DRV-02.").put("tallymark.yaml", "append-only: text").push()
    repo.edit("AGENTS.md", "| DRV-02 | 2 | `expr 2` |\n", "").call("new", "D", "DRV-02 is retired")
    assert brief(repo.published()) == []
    assert brief(repo.add("See DRV-02.", "README.md").published()) == ["fail reference DRV-02"]


def test_a_glob_that_stale_loses_is_a_note(repo):
    repo.put("tallymark.yaml", "stale: {include: [a, b]}").push()
    assert judged(repo.put("tallymark.yaml", "stale: {include: [a, b, c]}")) == []
    assert judged(repo.put("tallymark.yaml", "stale: {include: [a]}")) == ["note append-only"]


def test_a_row_may_follow_a_rename(repo):
    row = "INV-01 ; `grep -q x src/a.py && ls src` ; 0 ; file:src/a.py"
    repo.put("AGENTS.md", table("ID ; COMMAND ; EXPECT ; NEEDS", row)).put("tallymark.yaml", "append-only: text").push()
    repo.git("mv", "src", "lib")
    assert judged(repo.edit("AGENTS.md", "src", "lib")) == []
    assert judged(repo.edit("AGENTS.md", "| 0 |", "| 1 |")) == ["fail append-only INV-01"]
    assert judged(repo.edit("AGENTS.md", "| 1 |", "| 0 |").edit("AGENTS.md", "a.py", "b.py")) == [
        "fail append-only INV-01"
    ]
