import re

from stating import Page, check_stale, fail, list_stale, move, note


def define(symbols):
    """Code that defines the last name of each symbol."""
    names = (re.split("[.:]", symbol.partition("(")[0])[-1] for symbol in symbols)
    return "".join(f'add_argument("{name}")\n' if "-" in name else f"def {name}(): ...\n" for name in names)


def check_after_deleting(repo, page):
    """The findings once the code, which had each code span of the page, is emptied."""
    repo.put("lib/a.py", define(re.findall("`(.+?)`", page.text))).put("CLAUDE.md", page.text).commit()
    repo.put("lib/a.py", "").commit()
    return list_stale(repo)


def test_each_form_of_a_symbol(blank):
    symbols = [
        "tide_level",
        "waveHeight",
        "MAX_DEPTH",
        "Harbor.open_gate()",
        "Harbor.closeGate",
        "HarborPilot",
        "--dry-dock",
        "Harbor::raise_flag",
        "_sea_state",
        "drop_anchor(depth)",
        "moor()",
        "TIMEOUT",
    ]
    page = Page(*((f"It uses `{symbol}`.", fail(symbol)) for symbol in symbols), "It uses `water`.")
    assert check_after_deleting(blank, page) == page.findings


def test_only_a_code_span_that_was_true_is_judged(blank):
    page = Page("It uses tide_level.", "```python\ntide_level()\n```", "It uses `never_there`.")
    blank.put("lib/a.py", "tide_level = never_there_2 = 1\n").put("CLAUDE.md", page.text).commit()
    blank.put("lib/a.py", "").commit()
    assert list_stale(blank) == []


def test_the_last_name_is_a_whole_word_in_any_file_that_is_not_prose_or_ours(blank):
    homes = {"in_go": "a.go", "in_yaml": "a.yml", "in_script": "bin/run", "in_odd": "a.zig", "in_make": "Makefile"}
    no_homes = {
        "in_markdown": "docs/a.md",
        "in_rst": "docs/a.rst",
        "in_changelog": "CHANGELOG",
        "in_rules": ".cursorrules",
        "in_mdc": ".cursor/rules/a.mdc",
        "in_starter": "check_agents.py",
    }
    gone = [*no_homes, "in_settings", "in_prefix", "in_suffix", "in_case", "--dry-dock", "Harbor.last_name()"]
    true = [*homes, "Gone.in_go()"]
    page = Page(*(f"It uses `{name}`." for name in true), *((f"It uses `{name}`.", fail(name)) for name in gone))
    blank.put("lib/a.py", define(true + gone)).put("CLAUDE.md", page.text).commit()
    for name, path in (homes | no_homes).items():
        blank.put(path, f"# {name}\n")
    blank.put("tallymark.yaml", "# in_settings\n")
    blank.put("lib/a.py", "Harbor in_prefix_2 not_in_suffix IN_CASE --dry-dock-all\n").commit()
    assert [found[:3] for found in list_stale(blank)] == [wanted[:3] for wanted in page.findings]
    assert blank.check(only="stale-symbol").checked["statements"] == len(true + gone)


def test_a_symbol_that_was_only_in_prose_was_never_true(blank):
    blank.put("docs/a.md", "tide_level\n").put("CLAUDE.md", "It uses `tide_level`.\n").commit()
    blank.put("docs/a.md", "").commit()
    assert list_stale(blank) == []


def test_a_name_that_the_code_only_used_is_a_note(blank):
    blank.put("lib/a.py", "sea.read_tide()\n").put("CLAUDE.md", "Call `read_tide()`.\n").commit()
    assert list_stale(blank.put("lib/a.py", "")) == [(1, *note("read_tide()"))]


def test_code_that_becomes_prose_no_longer_counts(blank):
    blank.put("lib/a.py", "tide_level = 1\n").put("CLAUDE.md", "It uses `tide_level`.\n").commit()
    assert list_stale(blank) == []
    move(blank, "lib/a.py", "docs/a.md").commit()
    assert list_stale(blank) == [(1, *fail("tide_level"))]


def test_what_is_not_the_present(blank):
    page = Page(
        "`a_one` was removed.",
        "The old `a_two` was slow.",
        "There is no `a_three`.",
        "Do not recreate `a_four`.",
        "`a_five` (added in v2.1) reads charts.",
        "We will call `a_six`.",
        "## Changelog\n\n- Call `a_seven`.",
        "- v3.0: call `a_eight`",
        "Call `a_nine`<!--=historic-->.",
        "Add a helper like `b_one`.",
        "Add a helper (e.g., `b_two`).",
        "Add a helper such as `b_three` or `b_four`.",
        "Name functions in snake case: `b_five`.",
        ("Always call `c_three`, or nothing is saved.", fail("c_three")),
        ("`c_four` returns the name of the ship.", fail("c_four")),
    )
    assert check_after_deleting(blank, page) == page.findings


def test_the_finding_names_the_likely_successor(blank):
    code = "def {}(sea):\n    return sea.level\n\n\ndef count_ships(port):\n    return len(port)\n"
    blank.put("lib/a.py", code.format("read_tide")).put("CLAUDE.md", "Call `read_tide()`.\n").commit()
    blank.put("lib/a.py", code.format("measure_tide")).commit()
    (finding,) = check_stale(blank)
    assert (finding.rule, finding.edits) == ("stale-symbol", ())
    assert "measure_tide" in f"{finding.message} {finding.hint}"


def test_the_guard_of_an_entry(blank):
    ledger = "### F1. Tides\n**Guard:** `test_tide_turns`\n\nIt broke `test_tide_turns`.\n"
    blank.put("tests/test_a.py", "def test_tide_turns(): ...\n").put("LEDGER.md", ledger).commit()
    blank.put("tests/test_a.py", "").commit()
    assert list_stale(blank) == [(2, *fail("test_tide_turns"))]


def test_a_placeholder_is_no_symbol(blank):
    page = Page("`<ship_type>` is `tug` or `ferry`.", ("It shows `<TideChart>`.", note("<TideChart>")))
    assert check_after_deleting(blank, page) == page.findings
