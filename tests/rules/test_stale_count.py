from stating import Page, check_stale, fail, list_stale, put_all, remove

CRANES = "app/cranes/east.py app/cranes/west.py app/cranes/north.py"


def check_after_adding_a_crane(repo, page):
    put_all(repo, CRANES).put("CLAUDE.md", page.text).commit()
    assert list_stale(repo) == []
    put_all(repo, "app/cranes/south.py").commit()
    return list_stale(repo)


def test_the_list_or_table_that_follows(blank):
    page = Page(
        ("There are two tides:\n\n- ebb\n- flood\n- NEW", fail("two", "3")),
        ("Follow these 2 steps:\n1. Moor.\n2. Unload.\n3. NEW", fail("2", "3")),
        ("Two flags matter:\n\n| Flag | Use |\n| --- | --- |\n| a | b |\n| c | d |\n| NEW | e |", fail("Two", "3")),
        ("## The two docks\n\n- dry\n- wet\n- NEW", fail("two", "3")),
        ("It has **two** main gates:\n\n- sea\n\n- land\n\n- NEW", fail("two", "3")),
        ("- Two winds:\n  - north\n  - south\n  - NEW\n- Rain", fail("Two", "3")),
        "There are two ropes:\n\n- bow\n  - NEW\n- stern",
        "There are five knots:\n\n- reef\n- hitch\n- NEW",
    )
    before = "".join(line for line in page.text.splitlines(keepends=True) if "NEW" not in line)
    blank.put("CLAUDE.md", before).commit()
    assert list_stale(blank) == []
    blank.put("CLAUDE.md", page.text).commit()
    assert list_stale(blank) == page.findings


def test_each_kind_of_set(blank):
    page = Page(
        ("The three cranes share a queue.", fail("three", "4")),
        ("There are 3 files in `app/cranes/`.", fail("3", "4")),
        ("`services/` holds two services.", fail("two", "3")),
        ("There are twenty-one charts in `charts/`.", fail("twenty-one", "22")),
        ("The ledger has two entries.", fail("two", "3")),
        ("`docs/rules.md` has two rules.", fail("two", "3")),
        ("The suite has 5 tests.", fail("5", "6")),
        ("The server has 6 tools.", fail("6", "7")),
    )

    def put_sets(more):
        for number in range(1, 3 + more):
            put_all(blank, f"services/s{number}/a.go services/s{number}/b.go").add(
                f"### F{number}. Tides" * (number > 2 * more)
            )
        blank.put("docs/rules.md", "# Rules\n" + "".join(f"\n## {n}. Be kind\n" for n in range(1, 3 + more)))
        blank.put("tests/test_a.py", "".join(f"def test_{n}():\n    pass\n" for n in range(5 + more)))
        blank.put("server.py", "".join(f"@mcp.tool()\ndef do_{n}():\n    pass\n" for n in range(6 + more)))
        return put_all(blank, " ".join(f"charts/c{n}.json" for n in range(21 + more)))

    put_all(put_sets(0), CRANES).put("CLAUDE.md", page.text).commit()
    assert list_stale(blank) == []
    put_all(put_sets(1), "app/cranes/south.py").commit()
    assert list_stale(blank) == page.findings


def test_what_is_no_count_of_the_present(blank):
    rough = ["about 3", "~3", "over 3", "at least three", "up to three", "3+", "2-3", "more than three", "roughly 3"]
    page = Page(
        *(f"There are {number} cranes in `app/cranes/`." for number in rough),
        "There were three cranes in `app/cranes/`.",
        "There will be three cranes in `app/cranes/`.",
        "There are three<!--=historic--> cranes in `app/cranes/`.",
        "There are three<!--=DRV-01--> cranes in `app/cranes/`.",
        "| ID | VALUE | COMMAND |\n| --- | --- | --- |\n| DRV-01 | 3 | `cat size` |",
        "## Release notes\n\nThere are three cranes in `app/cranes/`.",
        "- v1.2: three cranes in `app/cranes/`",
        "Step 3 cranes the load.",
        ("There are three cranes in `app/cranes/`.", fail("three", "4")),
    )
    assert check_after_adding_a_crane(blank, page) == page.findings


def test_a_number_that_was_right_by_chance_does_not_fail(blank):
    page = Page(
        "A ship waits three hours.",
        "A lift takes 3 attempts.",
        "Keep a change to three files.",
        "A ship waits three hours. Then:\n\n- moor\n- unload\n- leave",
    )
    put_all(blank, CRANES).put("CLAUDE.md", page.text).commit()
    put_all(blank, "app/cranes/south.py").edit("CLAUDE.md", "- leave", "- pay\n- leave").commit()
    assert [f.source for f in check_stale(blank) if f.status != "note"] == []


def test_a_value_that_the_set_never_had(blank):
    text = "The {0} cranes share a queue.\n\n`app/cranes/` has {0} files.\n\nThere are {0} tides:\n\n- a\n- b\n- c\n"
    put_all(blank, CRANES).put("CLAUDE.md", text.format("three")).commit()
    blank.put("CLAUDE.md", text.format("nine")).commit()
    failures = [found for found in list_stale(blank) if found[1] == "fail"]
    assert failures == [(3, *fail("nine", "3")), (5, *fail("nine", "3"))]
    put_all(blank, "app/cranes/south.py").put("CLAUDE.md", text.format("four") + "- d\n").commit()
    assert list_stale(blank) == []


def test_a_count_whose_set_is_gone(blank):
    text = "The three cranes share a queue.\n\nThere are two tides:\n"
    put_all(blank, CRANES).put("CLAUDE.md", f"{text}\n- ebb\n- flood\n").commit()
    remove(blank, CRANES).put("CLAUDE.md", text).commit()
    assert list_stale(blank) == []


def test_a_set_that_shrinks_to_one_and_grows_back(blank):
    put_all(blank, CRANES).put("CLAUDE.md", "There are three cranes in `app/cranes/`.\n").commit()
    remove(blank, "app/cranes/east.py app/cranes/west.py").commit()
    assert list_stale(blank) == [(1, *fail("three", "1"))]
    put_all(blank, CRANES).commit()
    assert list_stale(blank) == []


def test_a_set_that_only_the_noun_names_and_that_has_far_outgrown_the_number_is_a_note(blank):
    blank.put("CLAUDE.md", "A busy pier has 4 cranes at work.\n")
    for count in 4, 17:
        for number in range(count):
            blank.put(f"cranes/crane_{number}.py", "")
        blank.commit()
    assert [(finding.status, finding.actual) for finding in blank.check(only=["stale"]).findings] == [("note", "17")]
