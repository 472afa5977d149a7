"""The commands on a log whose entries are list items."""

from datetime import datetime

import pytest

from kit import brief

TODAY = datetime.now().astimezone().date().isoformat()
FORMS = [
    "- **2020-03-0{n} — {title}.** {body}",
    "- 2020-03-0{n}: {title}. {body}",
    "- [2020-03-0{n}] {title}. {body}",
    "- **2020-03-0{n}**: {title}. {body}",
    "- **D{n} — {title}.** {body}",
    "- D{n}: {title}. {body}",
    "{n}. **{title}.** {body}",
    "- **{title}**: {body}",
    "- {title}. {body}",
]
TITLES = ["Warm the cache first", "Pin every base image", "Time each run", "Tag each release"]


def write_log(clone, form, settings=""):
    items = [form.format(n=n, title=title, body=f"It broke {n} times.") for n, title in enumerate(TITLES[:3], 1)]
    text = "# Lessons\n\n## Build\n\n" + "\n".join(items) + "\n"
    clone.put("tallymark.yaml", f"entries: [lessons.md]\n{settings}").put("lessons.md", text)
    return text, items


def list_ids(clone):
    return [line.split()[0] for line in clone.call("list").out.splitlines()[:3]]


@pytest.mark.parametrize("form", FORMS)
def test_new_show_and_relate(blank, form):
    text, _ = write_log(blank, form, "append-only: text\n")
    blank.push()
    first, second, _ = list_ids(blank)
    new_id = blank.call("new", "D", TITLES[3], "--body", "It drifted.").out.strip()
    added = form.replace("2020-03-0{n}", TODAY).format(n=4, title=TITLES[3], body="It drifted.")
    assert blank.read("lessons.md") == f"{text}{added}\n"
    assert "It broke 2 times." in blank.call("show", second).out
    blank.call("relate", new_id, "supersedes", first, "--because", "it is warm now")
    assert f"SUPERSEDED BY {new_id}" in blank.call("list").out
    report = blank.published()
    assert (brief(report, "fail", "note"), report.checked["entries"], report.checked["relations"]) == ([], 4, 1)


def test_fix_writes_the_back_pointer_inside_the_item(blank):
    write_log(blank, "- D{n}: {title}. {body}")
    blank.edit("lessons.md", "It broke 3 times.", "Supersedes D1.").commit()
    blank.call("fix")
    assert "It broke 1 times.\n  **Superseded by" in blank.read("lessons.md")


@pytest.mark.parametrize("form", FORMS[1:2] + FORMS[5:6])
@pytest.mark.parametrize("change", ["delete first", "delete second", "reword body", "reword title"])
def test_a_loss_in_an_earlier_commit_fails(blank, form, change):
    _, items = write_log(blank, form, "append-only: text\n")
    blank.push()
    ids = list_ids(blank)
    old, new, id = {
        "delete first": (f"{items[0]}\n", "", ids[0]),
        "delete second": (f"{items[1]}\n", "", ids[1]),
        "reword body": ("It broke 2", "It held 2", ids[1]),
        "reword title": ("Pin every", "Pin no", ids[1]),
    }[change]
    blank.edit("lessons.md", old, new).push()
    (failure,) = brief(blank.put("other.txt", "x").published(only=["append-only"]))
    assert failure.startswith(f"fail append-only {id[:10]}")


def test_the_numbers_in_a_range_heading_are_taken(blank):
    text = "# Log\n\n## D1 .. D4\n\nSee elsewhere.\n\n## D5: A\n\nAs in D3.\n\n## D6–D8\n\nSee elsewhere.\n"
    blank.put("DECISIONS.md", text).commit()
    assert blank.call("new", "D", "B").out == "D9\n"
    assert brief(blank.published(), "fail") == []
