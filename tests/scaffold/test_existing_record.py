import re
import sys

import pytest

from kit import ROOT, brief
from layouts import LAYOUTS


def test_the_manuals_page_from_a_folder_to_a_gate(blank, forge):
    page = (ROOT / "docs/adopting.md").read_text("utf-8")
    for name, status in (
        ("0001-use-queues", "Superseded by [2](0002-use-streams.md)"),
        ("0002-use-streams", "Accepted"),
        ("0004-use-batches", "Accepted"),
    ):
        title = name[5:].replace("-", " ").capitalize()
        blank.put(f"docs/adr/{name}.md", f"# {name[3]}. {title}\n\n## Status\n\n{status}\n")
    blank.push()
    assert blank.call(exit=1).out == re.search(r"(?s)```text\n(.*?)```", page)[1]
    program = f"tallymark() {{ '{sys.executable}' '{ROOT}/check_agents.py' \"$@\"; }}\n"
    blank.git("branch", "--set-upstream-to", "origin/main")
    for block in re.findall(r"(?s)```sh\n(.*?)```", page)[1:]:
        assert blank.run("sh", "-c", program + block).returncode == 0
    blank.commit()
    assert (blank.try_push().returncode, "LEDGER.md" in blank.files()) == (0, False)
    assert forge.clone("log").door().returncode == 0
    blank.put("docs/adr/0005-again.md", "# 5. Again\n").commit()
    assert "0005 is used twice" in (pushed := blank.try_push()).stdout + pushed.stderr


@pytest.mark.parametrize(
    "settings",
    [
        None,
        "timeout: 9",
        "accept: []  # none yet\r\ntimeout: 9\r\n",
        "accept:\n",
        "accept: [{rule: link, path: a.md, reason: old}]\n",
        "accept:\n    - rule: link\n      path: a.md\n      reason: old\nformat: 1\n",
    ],
)
def test_it_accepts_todays_failures_and_no_later_one(blank, settings):
    LAYOUTS["numbers"].write(blank, {3: "Supersedes: 1\nMended in commit abcdef1."}, numbers=(1, 3))
    blank.put("a.md", "[a](<x, [y].md>) [a](<x, [y].md>)").put("README.md", "It has 9 entries.\n").claim("9", "echo 1")
    (blank.path / "tallymark.yaml").unlink()
    (blank if settings is None else blank.put("tallymark.yaml", settings)).push()
    blank.call("init", "--accept-existing", "--entries", "notes/log.md")
    report = blank.published()
    assert (report.exit, len(brief(report))) == (0, 6 + (settings is None))
    assert "nothing to do" in blank.call("init", "--accept-existing").out
    blank.add("### 4 — D\nAmends: 1", "notes/log.md").add("It has 8 entries. [b](b.md)", "README.md")
    assert {"fail supersede 1", "fail link"} <= set(brief(blank.published()))


def test_init_says_what_fails_and_refuses_a_record_with_no_entry(blank):
    blank.put("README.md", "It has 9 entries.\n").put("notes.md", "# Notes\n").push()
    assert "has no entry" in blank.call("init", "--accept-existing", "--entries", "notes.md", exit=1).err
    assert blank.git("status", "--porcelain") == ""
    assert "has 1 failure today" in blank.call("init").out


@pytest.mark.parametrize(("name", "failures"), [("adr-tools", []), ("ids", ["fail append-only D-001"])])
def test_the_words_of_an_adr_folder_are_not_frozen(blank, name, failures):
    layout = LAYOUTS[name]
    (layout.write(blank).path / "tallymark.yaml").unlink()
    blank.call("init", "--entries", layout.origin)
    blank.push()
    assert brief(blank.edit(layout.path_of(1), "queues", "topics").check(only=["append-only"])) == failures
