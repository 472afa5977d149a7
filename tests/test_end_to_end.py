"""One new repository through all three gates, by the commands that the manual gives."""

import json
import re

from kit import ROOT


def test_init_a_hook_a_blocked_push_a_fixed_push_and_a_reader(forge):
    author = forge.create("notes")
    author.do("init")
    assert author.door().returncode == 2
    author.do("hook", "install")
    first = author.commit("Keep a record")
    assert author.try_push().returncode == 0

    author.add("### E1. The export wrote no rows").commit()
    blocked = author.try_push()
    assert (blocked.returncode, author.git("ls-remote", "origin", "main").split()[0]) == (1, first)
    (shown,) = re.findall(r"(?s)```text\n(.*?)```", (ROOT / "docs/hook.md").read_text("utf-8"))
    assert shown in re.sub("checked [0-9a-f]{7}", "checked 9f2c1ab", blocked.stderr)

    assert author.door("fix").returncode == 0
    assert author.door("new", "E", "The filter was the cause", "--amends", "E1").stdout == "E2\n"
    assert author.door("recall", "rows").stdout.startswith("E2. The filter was the cause")
    fixed = author.commit()
    assert author.try_push().returncode == 0

    reader = forge.clone("notes")
    by_the_bundle = json.loads(reader.door("--offline", "--format", "json").stdout)
    by_their_own_copy = json.loads(reader.do("verify", "org/notes", "--format", "json"))
    for report in (by_the_bundle, by_their_own_copy):
        assert (report["exit"], report["commit"], report["findings"]) == (0, fixed, [])
        assert (report["checked"]["entries"], report["checked"]["claims"], report["checked"]["pins"]) == (2, 1, 1)
    assert reader.git("status", "--porcelain", "--ignored") == ""
