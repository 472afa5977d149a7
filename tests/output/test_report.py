import xml.etree.ElementTree as ET

import pytest

from kit import TOKEN


def test_it_exits_0_whatever_the_verdict_and_says_it(repo):
    repo.add("See F9.").push()
    said = repo.call("report", "--output", "site/record.html", "--badge", "site/record.svg")
    assert said.out == "wrote site/record.html and site/record.svg\nfails: 1 failure\n"
    assert "The record fails" in repo.read("site/record.html")


def test_the_badge(repo):
    def words(*flags):
        return ET.fromstring(repo.do("report", "--badge", "-", *flags)).get("aria-label").partition(" at ")[0]

    assert words() == "record: pending"
    repo.push()
    assert words() == "record: holds"
    repo.claim("1", "echo 1", NEEDS="tool:no-such-tool").push()
    assert (words(), words("--strict")) == ("record: holds, 1 skipped", "record: fails")


def test_one_commit_on_one_day_gives_one_page(counted, forge):
    arguments = ("report", "--output", "-", "--history", "--as-of", "2030-01-01")
    assert counted.do(*arguments) == forge.clone("log").do(*arguments)


def test_settings_that_cannot_be_read_leave_no_green_page_behind(counted):
    counted.call("report", "--output", "page.html")
    counted.put("tallymark.yaml", "exlude: []\n").call("report", "--output", "page.html")
    assert "The record holds" not in counted.read("page.html")
    assert "did you mean <code>exclude</code>" in counted.read("page.html")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("", "give --output"),
        ("--badge a.svg --history", "give --output"),
        ("--output LEDGER.md", "would be lost"),
        ("--output a.html --badge src/a.py", "would be lost"),
        ("--output src", "no plain file"),
        ("--output a.html --badge ./a.html", "share"),
        ("--output a.html --only claim", "--only"),
        ("--output a.html --rev nowhere", "names no commit"),
        ("--output LEDGER.md/a.html", "a.html"),
    ],
)
def test_what_cannot_be_written_leaves_all_as_it_was(counted, flags, words):
    before = counted.files()
    assert words in counted.call("report", *flags.split(), exit=1).err
    assert counted.files() == before


def test_no_credential_reaches_it(repo):
    repo.add(f"### F3. Key {TOKEN}\n**Amends:** F1.\n**Key:** ACME-12345678\n\n```\n{TOKEN}\n```").put("key", TOKEN)
    repo.claim("ACME-12345678", "cat key", FACT=TOKEN, CROSS_CHECK="`echo ACME-12345678`")
    repo.put("tallymark.yaml", "disclosure: {patterns: ['ACME-[0-9]{8}']}\n").push()
    page = repo.do("report", "--output", "-", "--history")
    assert (TOKEN[4:16].lower() in page.lower(), "12345678" in page, "[masked]" in page) == (False, False, True)


def test_the_bundle_has_the_page_and_the_rules(started):
    assert started.door("report", "--output", "-").stdout == started.do("report", "--output", "-")
    assert started.door("explain", "pin").stdout == started.do("explain", "pin")


def test_nor_does_one_in_a_dated_entrys_id(blank):
    blank.put("DECISIONS.md", f"## 2026-03-03 — Rotate {TOKEN}\n**Supersedes:** 2026-03-01\n\n## 2026-03-01 — Old\n")
    blank.push()
    page = blank.do("report", "--output", "-")
    assert (TOKEN[4:16].lower() in page.lower(), "What corrects what" in page) == (False, True)
