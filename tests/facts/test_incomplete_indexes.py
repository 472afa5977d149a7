"""An index that once had every entry: when it fails, and what `fix` and `new` write into it."""

import re

import pytest

from kit import brief, only, table

TITLES = ("Use queues", "Cache prices", "Shard by tenant", "Batch the mail")
README = "adr/README.md"
LIST = "- [{n}. {title}]({file})"


def name(number):
    return f"000{number}-{TITLES[number - 1].lower().replace(' ', '-')}.md"


def write(repo, *numbers, status="Accepted"):
    for number in numbers:
        text = f"# {number}. {TITLES[number - 1]}\n\nDate: 2026-03-0{number}\n\n## Status\n\n{status}\n"
        repo.put(f"adr/{name(number)}", text)
    return repo


def lines(template, *numbers):
    values = ({"n": n, "title": TITLES[n - 1], "file": name(n)} for n in numbers)
    return "".join(template.format(**value) + "\n" for value in values)


def check(repo, **options):
    return repo.check(only=["numbering"], **options)


def start(repo, text, path=README, numbers=(1, 2)):
    write(repo, *numbers).put(path, text).push()
    return repo


def test_one_failure_names_the_first_missing_entry(blank):
    complete_at = start(blank, "# Log\n\n" + lines(LIST, 1, 2)).git("rev-parse", "--short=7", "HEAD")
    assert brief(check(blank)) == []
    finding = only(write(blank, 3, 4).published())
    assert (finding.status, finding.id, finding.path, finding.line) == ("fail", "0003", README, 3)
    assert finding.message == f"this index lacks 0003 and 0004; it had every entry at {complete_at}"


@pytest.mark.parametrize(
    ("path", "head", "template"),
    [
        (README, "", LIST),
        (README, "", "* [ADR-000{n}](./{file}) - {title}"),
        (README, "", "{n}. [{title}]({file})"),
        (README, "", "1. **[ADR {n}: {title}]({file})** (Accepted, 2026-03-0{n})"),
        (README, "", "- ADR-000{n}: {title}"),
        (README, "", "- `{file}`"),
        (README, "", "- ✅ [{title}]({file})"),
        (README, "", "- [{file}]({file}): {title}"),
        (README, "", "- 2026-03-0{n} — [{title}]({file}) — accepted"),
        (
            README,
            "| No | Title | Status | Date |\n|-|-|-|-|\n",
            "| [00{n}]({file}) | {title} | ✅ Accepted | 2026-03-0{n} |",
        ),
        (README, "| # | Titel | File |\n|-|-|-|\n", "| {n} | {title} | `adr/{file}` |"),
        ("SUMMARY.md", "- [Start](README.md)\n- [Records]()\n", "    - [{title}](adr/{file})"),
        ("docs/design.md", "How it came to be.\n\n", "- [{title}](../adr/{file})"),
    ],
)
@pytest.mark.parametrize("order", [(1, 2, 3, 4), (4, 3, 2, 1)])
def test_fix_keeps_the_style_and_the_order(blank, path, head, template, order):
    start(blank.put("README.md", "Start.\n"), head + lines(template, *(n for n in order if n < 3)), path)
    write(blank, 3, 4).call("fix")
    assert blank.read(path) == head + lines(template, *order)


def test_a_deleted_line_comes_back_between_its_neighbours(blank):
    start(blank, lines(LIST, 1, 2, 3).replace("\n", "\r\n"), numbers=(1, 2, 3))
    blank.put(README, lines(LIST, 1, 3).replace("\n", "\r\n")).call("fix")
    assert blank.read(README) == lines(LIST, 1, 2, 3).replace("\n", "\r\n")


def test_an_index_in_the_order_of_the_titles(blank):
    write(start(blank, lines(LIST, 2, 3, 1), numbers=(1, 2, 3)), 4).call("fix")
    assert blank.read(README) == lines(LIST, 4, 2, 3, 1)


@pytest.mark.parametrize(
    "line",
    [
        "- [2. {title}]({file}) (Proposed)",
        "- [2. {title} (Proposed)]({file})",
        "- [2. {title}]({file}) — *proposed*",
        "- [2. {title}]({file}) 🚧",
        "- [2. {title}]({file}) _(new)_",
        "- [2. {title}]({file}) **PROPOSED**",
        "- [2. {title}]({file}) [Proposed]",
        "- **Proposed:** [2. {title}]({file})",
        "- 🚧 [2. {title}]({file})",
        "- ~~[2. {title}]({file})~~ (superseded by [1](0001-use-queues.md))",
        "- [2. Prices in other words]({file}): it saves **two** calls\n  on each page.",
    ],
)
def test_new_copies_nothing_that_is_true_only_of_a_neighbour(blank, line):
    before = lines(LIST, 1) + lines(line, 2)
    start(blank, before).call("new", "ADR", TITLES[2])
    assert blank.read(README) == before + lines(LIST, 3)


def test_a_line_gets_its_own_status_where_all_have_one(blank):
    write(blank, 1, 2, status="Proposed").put(README, lines(f"{LIST} (Proposed)", 1, 2))
    blank.call("new", "ADR", TITLES[2], "--field", "Status=Accepted")
    assert blank.read(README).endswith(lines(f"{LIST} (Accepted)", 3))


def test_a_cell_that_the_entry_does_not_give_stays_empty(blank):
    head = "| ADR | Decision | Owner | Status |\n|-|-|-|-|\n"
    start(blank, head + lines("| [{n}]({file}) | In other words, on 2026-01-05 (at last) | Kim | accepted |", 1, 2))
    write(blank, 3, status="Proposed").call("fix")
    assert blank.read(README).endswith(lines("| [{n}]({file}) | {title} | | proposed |", 3))


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (README, "## Related decisions\n\n" + lines(LIST, 1, 2)),
        (README, "Start with these:\n\n" + lines(LIST, 1, 2)),
        (README, "```\n" + lines(LIST, 1, 2) + "```\n"),
        ("old.md", "## Index\n\n- ADR-001 Ships\n- ADR-002 Docks\n\n## ADR-001 Ships\n\n## ADR-002 Docks\n"),
        ("CHANGELOG.md", lines("- [{n}. {title}](adr/{file})", 1, 2)),
        ("README.md", lines("- [{n}. {title}](adr/{file})", 1)),
        ("README.md", "## Decisions\n\n" + table("# ; Question", "1 ; Which cloud?", "2 ; Which day?")),
        ("README.md", lines("- ADR-000{n} needs a load test.", 1, 2)),
    ],
)
def test_a_list_that_only_happened_to_have_every_entry(blank, path, text):
    start(blank, text, path, numbers=(1, 2) if "2" in text else (1,))
    assert brief(check(write(blank, 2, 3))) == []


def test_a_list_that_never_had_every_entry(blank):
    start(blank, lines(LIST, 1), numbers=(1, 2))
    write(blank, 3).put(README, lines(LIST, 1, 3)).push()
    assert brief(check(write(blank, 4))) == []


@pytest.mark.parametrize("status", ["Proposed", "Rejected", "Superseded by ADR 1", "Deprecated"])
def test_a_status_may_be_left_out_unless_the_index_has_it(blank, status):
    write(start(blank, lines(LIST, 1, 2)), 3, status=status)
    assert brief(check(blank)) == []
    assert brief(check(write(blank, 4))) == ["fail numbering 0004"]
    assert brief(check(write(blank, 2, status=status))) == ["fail numbering 0003"]


def test_a_list_of_one_status(blank):
    write(blank, 1, 2, status="Proposed").put(README, "## Proposed\n\n" + lines(LIST, 1, 2)).push()
    assert brief(check(write(blank, 3))) == []
    blank.call("new", "ADR", TITLES[3], "--field", "Status=Accepted")
    assert TITLES[3] not in blank.read(README)


def test_sections_by_status(blank):
    text = "## Accepted\n\n{}\n## Proposed\n\n{}"
    write(blank, 2, status="Proposed")
    start(blank, text.format(lines(LIST, 1), lines(LIST, 2)), numbers=(1,))
    assert brief(check(blank)) == []
    write(write(blank, 3), 4, status="Proposed").call("fix")
    assert blank.read(README) == text.format(lines(LIST, 1, 3), lines(LIST, 2, 4))


def test_fix_does_not_guess_a_topic(blank):
    start(blank, lines(LIST, 1, 2))
    text = f"## Mail\n\n{lines(LIST, 1)}\n## Shop\n\n- Prices: [2]({name(2)}), [3]({name(3)})\n"
    assert brief(write(blank, 3).put(README, text).published()) == []
    assert "add the line to the right section" in write(blank, 4).call("fix", exit=1).out
    assert blank.read(README) == text


def test_an_index_that_goes_on_in_another_file(blank):
    start(blank, lines(LIST, 1, 2, 3), numbers=(1, 2, 3))
    blank.put(README, lines(LIST, 2, 3)).put("adr/old-index.md", lines(LIST, 1))
    assert brief(blank.published()) == []
    write(blank, 4).put("docs/mail.md", "## Decisions\n\n" + lines("- [{title}](../adr/{file})", 4))
    assert brief(check(blank)) == ["fail numbering 0004"]


def test_a_link_in_a_status_is_no_line(blank):
    text = table("ADR ; Status", f"[1]({name(1)}) ; Accepted", f"[2]({name(2)}) ; Accepted")
    write(start(blank, text), 3).edit(README, "Accepted |\n|", f"Amended by [3]({name(3)}) |\n|")
    assert brief(check(blank)) == ["fail numbering 0003"]


def test_the_index_of_a_log(repo):
    index = table("ID ; Title ; Severity", "F1 ; Stale prices ; high", "F2 ; Drift ; low")
    repo.edit("LEDGER.md", "# Ledger\n", f"# Ledger\n\n## Index\n\n{index}\n## Findings\n").push()
    assert brief(check(repo.add("### F3. A | b\n**Severity:** low, so far\n\n### G1. Another series"))) == [
        "fail numbering F3"
    ]
    repo.call("fix")
    assert f"{index}| F3 | A \\| b | low |\n" in repo.read("LEDGER.md")


def test_the_contents_of_a_dated_log(blank):
    def build(*days):
        contents = "".join(
            f"- [2026-03-0{day}: {TITLES[day]}](#2026-03-0{day}-{name(day + 1)[5:-3]})\n" for day in days
        )
        return f"# Decisions\n\n{contents}"

    entries = [f"\n## 2026-03-0{day}: {TITLES[day]}\n\nSo.\n" for day in (3, 2, 1)]
    blank.put("DECISIONS.md", build(2, 1) + "".join(entries[1:])).push()
    blank.put("DECISIONS.md", build(2, 1) + "".join(entries)).call("fix")
    assert blank.read("DECISIONS.md") == build(3, 2, 1) + "".join(entries)


def test_the_index_is_followed_through_a_rename(blank):
    write(start(blank, lines(LIST, 1, 2)), 3).push()
    blank.git("mv", README, "adr/index.md")
    assert brief(check(blank)) == brief(blank.published()) == ["fail numbering 0003"]


def test_a_clone_that_cannot_tell_is_pending(blank, forge):
    write(start(blank, lines(LIST, 1, 2)), 3).push()
    blank.add("Some words.", README).push()
    reader = forge.clone("log", "--depth=1")
    assert brief(check(reader)) == ["pending numbering 0003"]
    reader.git("fetch", "--quiet", "--deepen=2")
    assert brief(check(reader)) == ["fail numbering 0003"]


def test_a_partial_clone_fetches_the_old_index(blank, forge):
    write(start(blank, lines(LIST, 1, 2)), 3).add("Some words.", README).push()
    reader = forge.clone("log", "--filter=blob:none")
    assert brief(check(reader, network="offline")) == ["pending numbering 0003"]
    assert brief(check(reader)) == ["fail numbering 0003"]


def test_history_shows_how_long_the_index_lacked_an_entry(blank):
    write(start(blank, lines(LIST, 1, 2)), 3).push()
    blank.put(README, lines(LIST, 1, 2, 3)).push()
    assert "this index lacks 0003" in blank.call("history").out


def test_the_index_of_a_memory_folder(blank):
    def write_note(slug, title, description):
        blank.put(f"memory/{slug}.md", f"---\nname: {title}\ndescription: {description}\n---\nSo.\n")

    index = "- [Tabs](tabs.md) — never spaces\n- [Small commits](commits.md) — one idea in each (since May)\n"
    write_note("tabs", "Use tabs", "The editor is set to it")
    write_note("commits", "Small commits", "They are easier to review")
    blank.put("memory/MEMORY.md", index).push()
    write_note("dry-run", "Try a dry run", "It shows the diff")
    assert brief(check(blank)) == ["fail numbering dry-run"]
    blank.call("fix")
    assert blank.read("memory/MEMORY.md") == f"{index}- [Try a dry run](dry-run.md) — It shows the diff\n"
    blank.call("new", "NOTE", "Pin versions")
    assert blank.read("memory/MEMORY.md").endswith("diff\n- [Pin versions](pin-versions.md)\n")


@pytest.mark.parametrize(
    ("remark", "found"),
    [("", ["fail numbering 0003"]), ("Only accepted ones are here.", []), ("Add a row once it is accepted.", [])],
)
def test_an_index_that_shows_statuses_needs_a_proposal_unless_it_says_otherwise(blank, remark, found):
    start(blank, f"{remark}\n\n| ADR | Status |\n|-|-|\n" + lines("| [{n}]({file}) | Accepted |", 1, 2))
    assert brief(check(write(blank, 3, status="Proposed"))) == found


def test_new_finds_a_table_that_follows_the_last_entry(repo):
    repo.add(table("ID ; Title", "F1 ; Prices", "F2 ; Clock")).call("new", "F", "Third")
    assert "| F2 | Clock |\n| F3 | Third |\n" in repo.read("LEDGER.md")


@pytest.mark.parametrize(
    "remark",
    [
        " (Proposed)",
        " [Proposed]",
        " — proposed",
        " *(Draft)*",
        " **PROPOSED**",
        " `proposed`",
        " (In review)",
        ": Proposed.",
    ],
)
def test_new_gives_no_line_the_status_that_all_its_neighbours_have(blank, remark):
    write(blank, 1, 2, status="Proposed").put(README, lines(LIST + remark, 1, 2))
    blank.call("new", "ADR", TITLES[2], "--field", "Status=Accepted")
    new_line = blank.read(README).splitlines()[2].removeprefix(lines(LIST, 3).rstrip())
    assert new_line.lower() in ("", re.sub("proposed|draft", "accepted", remark.lower()))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("- [1]({1})\n\n- [2]({2})\n\nThe end.", "- [1]({1})\n\n- [2]({2})\n\n- [3]({3})\n\nThe end."),
        ("- [1]({1})\n- [2]({2})\n  - A remark.\n- [Help](README.md)", "  - A remark.\n- [3]({3})\n- [Help]"),
        ("> - [1]({1})\n> - [2]({2})", "> - [2]({2})\n> - [3]({3})"),
        ("- [1][a]\n- [2][b]\n\n[a]: {1}\n[b]: {2}", "- [2][b]\n- [3]({3})\n"),
        ("No | File\n-|-\n1 | [read]({1})\n2 | [read]({2})", "3 | [Shard by tenant]({3})"),
    ],
)
def test_fix_puts_a_line_where_the_list_goes_on(blank, before, after):
    names = ("", name(1), name(2), name(3))
    write(start(blank, before.format(*names)), 3).call("fix")
    assert after.format(*names) in blank.read(README)


@pytest.mark.parametrize(("path", "count"), [("docs/adrs-v0.md", 1), ("docs/adrs.md", 10)])
def test_an_abandoned_index_outside_the_folder_is_a_note(blank, path, count):
    start(blank, "## Index\n\n" + lines("- ADR-000{n}: {title}", 1, 2), path)
    for number in range(3, 3 + count):
        blank.put(f"adr/{number:04}-more.md", f"# {number}. More\n")
    assert brief(check(blank), "fail", "note") == ["note format", "note numbering 0003"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("- [Move to Python {n}]({file})", "- [{title}]({file})"),
        ("- [{title}]({file}?plain=1)", "- [{title}]({file})"),
        ("- [{title}]({file}) (2027-01-01)", "- [{title}]({file})"),
        ("- ADR-000{n}: [{title}](https://example.com/77)", "- ADR-000{n}: {title}"),
        ("- ADR-000{n}: [{title}](https://example.com/{file}?v=1)", "- ADR-000{n}: [{title}]({file})"),
        ("- [{title}](https://example.com/r/adr/{file})", "- [{title}](https://example.com/r/adr/{file})"),
        ('- ADR-000{n}: <a href="{file}">{title}</a>', "- ADR-000{n}: [{title}]({file})"),
        ('- <b>ADR-000{n}</b>: <a href="https://example.com">{title}</a>', "- ADR-000{n}: {title}"),
        ("- ADR-000{n} ([talk](https://example.com/9)): [{title}]({file})", "- ADR-000{n}: [{title}]({file})"),
        ("- [{title}]({file}) [![ok](ok.svg)](https://example.com)", "- [{title}]({file})"),
        ("- ADR-000{n} ((see)[)] [{title}]({file})", "- [{title}]({file})"),
        ("- [DR-{n} {title}]({file})", "- [DR-{n} {title}]({file})"),
    ],
)
def test_fix_writes_a_whole_line_after_any_example(blank, old, new):
    write(start(blank.put("adr/ok.svg", "<svg/>"), lines(old, 1, 2)), 3).call("fix")
    assert blank.read(README) == lines(old, 1, 2) + lines(new, 3)


@pytest.mark.parametrize("title", ["HTTP-2 everywhere", "2 tiers", "Tiers (#2)"])
def test_a_number_in_a_reworded_title_is_no_id(blank, title):
    write(start(blank, lines("- [{title}]({file})", 1) + f"- [{title}]({name(2)})\n"), 3).call("fix")
    assert blank.read(README).endswith(lines("- [{title}]({file})", 3))


@pytest.mark.parametrize(
    ("status", "cells"),
    [
        ("Accepted by the board", "Accepted | | | 2026-03-03"),
        ("Proposed", "Proposed | | |"),
        ("In review until 2026-04-01", "In review until 2026-04-01 | | |"),
        ("Partly accepted by the board", "Partly accepted by the board | | |"),
    ],
)
def test_a_row_has_only_what_the_entry_gives(blank, status, cells):
    head = "| ADR | Status | Audited | Rollout | Decided |\n|-|-|-|-|-|\n"
    start(blank, head + lines("| [{n}]({file}) | Accepted | ✅ | Implemented | 2026-03-0{n} |", 1, 2))
    write(blank, 3, status=status).call("fix")
    assert blank.read(README).replace("  ", " ").endswith(f"| [3]({name(3)}) | {cells} |\n")


def test_a_file_name_with_a_number_sign(blank):
    start(blank, lines(LIST, 1, 2)).put("adr/0003-use-c#.md", "# 3. Use C\n").call("fix")
    assert blank.read(README).endswith("- [3. Use C](0003-use-c%23.md)\n")
    assert brief(check(blank)) == []


def test_entries_that_are_folders(blank):
    for folder in ("0001-a", "0002-b"):
        blank.put(f"rfcs/{folder}/proposal.md", "# Old\n").add(f"- [Old]({folder}/proposal.md)", "rfcs/README.md")
    blank.push()
    assert brief(check(blank.put("rfcs/0003-c/proposal.md", "# New\n"))) == ["fail numbering 0003"]
    blank.call("fix")
    assert "- [New](0003-c/proposal.md)" in blank.read("rfcs/README.md")


@pytest.mark.parametrize("status", ["Proposed", "Deprecated"])
def test_an_index_that_once_had_an_entry_not_in_force_needs_them_all(blank, status):
    write(start(blank, lines(LIST, 1, 2, 3), numbers=(1, 2, 3)), 3, status=status).push()
    assert brief(blank.put(README, lines(LIST, 1, 2)).published()) == ["fail numbering 0003"]
    write(blank, 3).put(README, lines(LIST, 1, 2, 3)).push()
    assert brief(check(write(blank, 4, status="Proposed"))) == ["fail numbering 0004"]
    assert brief(check(blank.add("Only accepted decisions are listed.", README))) == []


def test_a_section_that_lost_its_last_line(blank):
    text = f"## Accepted\n\n{lines(LIST, 1, 2)}\n## Proposed\n\n"
    start(write(blank, 3, status="Proposed"), text + lines(LIST, 3)).put(README, text)
    assert "this index lacks 0003" in blank.call("fix", exit=1).out
    assert blank.read(README) == text


@pytest.mark.parametrize("heading", ["No longer in force", "Not accepted", "Formerly active", "Graveyard"])
def test_new_keeps_an_accepted_entry_from_those_not_in_force(blank, heading):
    first_heading = "Ours" if heading == "Graveyard" else "Active"
    text = f"## {first_heading}\n\n{{}}\n## {heading}\n\n{lines(LIST, 3)}"
    start(write(blank, 3, status="Deprecated"), text.format(lines(LIST, 1, 2)))
    blank.call("new", "ADR", TITLES[3], "--field", "Status=Accepted")
    assert blank.read(README) == text.format(lines(LIST, 1, 2, 4))


@pytest.mark.parametrize(
    ("head", "line", "status"),
    [
        ("", LIST + " (Accepted)", "Superseded"),
        ("", "- ADR-000{n}: {title} — *Accepted*", "Superseded"),
        ("", "1. **Accepted:** [{title}](./{file}), [talk](https://example.com/a-accepted.md)", "Superseded"),
        ("", LIST + " [Accepted 2026-03-01]", "Superseded; was Accepted"),
        ("", "- [Jobs are Accepted]({file})", "Accepted"),
        ("| ADR | Status | Rollout |\n|-|-|-|\n", "| [{n}]({file}) | Accepted | Implemented |", "Superseded"),
    ],
)
def test_relate_updates_the_status_in_an_index(blank, head, line, status):
    start(blank, head + lines(line, 1, 2)).call("relate", "2", "supersedes", "1", "--because", "slow")
    assert blank.read(README) == head + lines(line, 1).replace("Accepted", status) + lines(line, 2)
