import re

import pytest

from kit import table
from stating import Page, check_stale, fail, list_stale, move, note, put_all, remove


def check_after_deleting(repo, page, paths=None):
    """The findings once the files are deleted. By default, those are the files under lib/ that the page names."""
    paths = paths or " ".join(set(re.findall(r"lib/\w+\.py", page.text)) - {"lib/kept.py"})
    put_all(repo, f"lib/kept.py {paths}").put("CLAUDE.md", page.text).commit()
    remove(repo, paths).commit()
    return list_stale(repo)


def test_each_form_of_a_path(blank):
    page = Page(
        ("Tides are in `lib/span.py`.", fail("lib/span.py")),
        ("Tides are in lib/prose.py, next to the rest.", fail("lib/prose.py")),
        ("The last word is lib/stop.py.", fail("lib/stop.py")),
        ("Start at **lib/bold.py** (see lib/round.py).", fail("lib/bold.py"), fail("lib/round.py")),
        ("The loop is at `lib/line.ts:129`.", fail("lib/line.ts")),
        ("Start with `./lib/dot.py`.", fail("./lib/dot.py")),
        ("Charts are in `charts/`.", fail("charts/")),
        ("Buoys are in `lib/buoys`.", fail("lib/buoys")),
        ("Schemas are `lib/*.proto`.", fail("lib/*.proto")),
        ("Queries are `lib/**/*.sql`.", fail("lib/**/*.sql")),
        ("Depth is in `sonar.py`.", fail("sonar.py")),
        ("Wind is in `weather/wind.py`.", fail("weather/wind.py")),
        ("| File | Job |\n| --- | --- |\n| `lib/cell.py` | Docks |", fail("lib/cell.py")),
        ("```bash\npython lib/shell.py --all\n```", fail("lib/shell.py")),
        ("```console\n$ ./bin/launch.sh\n```", fail("./bin/launch.sh")),
        ("Run `python lib/inline.py --all`.", fail("lib/inline.py")),
        (
            "```\nlib/\n├── kept.py\n├── drawn.py   # Drawn\n└── deep/\n    └── leaf.py\n```",
            fail("drawn.py"),
            fail("deep/"),
            fail("leaf.py"),
        ),
        ("```text\nlib/\n  kept.py\n  indented.py\n```", fail("indented.py")),
    )
    paths = """lib/span.py lib/prose.py lib/stop.py lib/bold.py lib/round.py lib/line.ts lib/dot.py charts/a.txt
        lib/buoys/a.py lib/a.proto lib/x/y/a.sql lib/sonar.py lib/weather/wind.py lib/cell.py lib/shell.py bin/launch.sh
        lib/inline.py lib/drawn.py lib/deep/leaf.py lib/indented.py"""
    assert check_after_deleting(blank, page, paths) == page.findings


def test_a_path_is_true_from_the_root_from_its_document_or_as_an_ending(blank):
    text = "See `top/a.py`, `near/b.py`, `../top/c.py`, `far/d.py`, `e.py` and `top/*.py`.\n"
    paths = "top/a.py web/near/b.py top/c.py x/y/far/d.py x/e.py"
    put_all(blank, paths).put("web/AGENTS.md", text).commit()
    move(move(blank, "x/y", "z"), "x/e.py", "z/e.py").commit()
    report = blank.check(only="stale")
    assert (report.findings, report.checked["statements"]) == ((), 6)
    put_all(remove(blank, "top/a.py web/near/b.py top/c.py z/far/d.py z/e.py"), "afar/d.py the.py")
    assert [f.expected for f in check_stale(blank)] == re.findall("`(.*?)`", text)


def test_a_rename_gives_the_new_path(blank):
    page = Page(
        ("Tides are in `lib/once.py`.", fail("lib/once.py", "sea/tide.py")),
        ("Waves are in `lib/twice.py`.", fail("lib/twice.py", "sea/wave.py")),
        ("Foam is in `lib/lost.py`.", fail("lib/lost.py")),
        ("Docks are in `lib/docks/`.", fail("lib/docks/", "port/piers/")),
    )
    put_all(blank, "lib/once.py lib/twice.py lib/lost.py lib/docks/a.py lib/docks/b.py").put("CLAUDE.md", page.text)
    blank.commit()
    move(move(blank, "lib/once.py", "sea/tide.py"), "lib/docks", "port/piers")
    move(move(blank, "lib/twice.py", "lib/between.py"), "lib/lost.py", "lib/foam.py").commit()
    remove(move(blank, "lib/between.py", "sea/wave.py"), "lib/foam.py").commit()
    assert list_stale(blank) == page.findings


def test_what_is_not_the_present(blank):
    page = Page(
        "`lib/a.py` was removed.",
        "The old `lib/b.py` did this too.",
        "There is no `lib/c.py`.",
        "Do not recreate `lib/d.py`.",
        "`lib/e.py` (added in v2.1) reads charts.",
        "Charts will live in `lib/f.py`.",
        "Charts used to be in `lib/g.py`.",
        "`lib/h.py` has been deleted.",
        "Charts were\nmoved out of `lib/i.py`.",
        "## Release notes\n\nCharts are in `lib/j.py`.",
        "## Migration guide\n\n### Charts\n\nCharts are in `lib/k.py`.",
        "## v2.1.0\n\nCharts are in `lib/l.py`.",
        "- 2.1.0: charts are in `lib/m.py`",
        "Charts are in `lib/n.py`<!--=historic-->.",
        "Create `lib/o.py` with your key.",
        "Create a file named `lib/p.py`.",
        "Copy `lib/kept.py` to `lib/q.py`.",
        ("Charts are in `lib/present.py`.", fail("lib/present.py")),
    )
    assert check_after_deleting(blank, page) == page.findings


def test_an_excuse_does_not_reach_the_present_next_to_it(blank):
    page = Page(
        ("The cache was removed. Charts are in `lib/a.py`.", fail("lib/a.py")),
        ("- The cache was removed\n- Charts are in `lib/b.py`", fail("lib/b.py")),
        ("## Release notes\n\nNone yet.\n\n## Layout\n\nCharts are in `lib/c.py`.", fail("lib/c.py")),
        ("It was `lib/d.py`<!--=historic-->. It is `lib/e.py`.", fail("lib/e.py")),
        ("| File | State |\n| --- | --- |\n| `lib/f.py` | was removed |\n| `lib/g.py` | charts |", fail("lib/g.py")),
        ("`lib/i.py` has no dependencies.", fail("lib/i.py")),
        ("`lib/j.py` creates the tables.", fail("lib/j.py")),
        ("`lib/k.py` removes old sessions.", fail("lib/k.py")),
        ("## 2. Layout\n\nCharts are in `lib/l.py`.", fail("lib/l.py")),
        ("## Database migrations\n\nThe runner is `lib/m.py`.", fail("lib/m.py")),
        ("Create a new route in `lib/n.py`.", fail("lib/n.py")),
    )
    assert check_after_deleting(blank, page) == page.findings


def test_an_example_excuses_only_a_bare_name(blank):
    page = Page(
        "Add a module like `a_one.py`.",
        "Add a module, e.g. `a_two.py`.",
        "Add a module such as `a_three.py`.",
        "Files are named in snake case: `a_four.py`.",
        ("Add a module like `lib/b.py`.", fail("lib/b.py")),
        ("Add a module, e.g. `lib/c.py`.", fail("lib/c.py")),
        ("Add a module such as `lib/d.py`.", fail("lib/d.py")),
        ("Files are named in snake case: `lib/e.py`.", fail("lib/e.py")),
        ("Tools like grep skip `a_five.py`.", fail("a_five.py")),
    )
    paths = "a_one.py a_two.py a_three.py a_four.py a_five.py lib/b.py lib/c.py lib/d.py lib/e.py"
    assert check_after_deleting(blank, page, paths) == page.findings


def test_a_file_that_users_may_make(blank):
    page = Page(
        "Keys are in `conf/keys.json`.",
        "Bundles are in `out/`.",
        "Drafts are in `web/draft.txt`.",
        ("Ports are in `conf/ports.yaml`.", note("conf/ports.yaml")),
        ("Fees are in `conf/fees.yaml`.", fail("conf/fees.yaml")),
        ("Loading is in `lib/load.py`.", fail("lib/load.py")),
    )
    paths = "conf/keys.json out/a.js web/draft.txt conf/ports.yaml conf/fees.yaml lib/load.py"
    blank.put("main.py", 'open("conf/ports.yaml")\nrun("lib/load.py")\n').put("docs/a.md", '"conf/fees.yaml"\n')
    put_all(blank, paths).put("CLAUDE.md", page.text).commit()
    remove(blank, paths).put(".gitignore", "keys.json\n/out/\n").put("web/.gitignore", "*.txt\n").commit()
    assert list_stale(blank) == page.findings


def test_the_commands_of_rows(blank):
    first = put_all(blank, " ".join(f"lib/{name}.py" for name in "abcdefgh")).commit()
    derived = table(
        "ID ; VALUE ; COMMAND ; AT ; NEEDS",
        "DRV-01 ; 0 ; `grep -c x lib/a.py` ;  ; ",
        f"DRV-02 ; 0 ; `grep -c x lib/b.py` ; {first} ; ",
        "DRV-03 ; 0 ; `grep -c x lib/c.py` ;  ; file:lib/c.py",
        "DRV-04 ; 0 ; `grep -c x lib/d.py` ;  ; tool:grep",
    )
    invariants = table(
        "ID ; COMMAND ; EXPECT",
        "INV-01 ; `test ! -e lib/e.py` ; 0",
        "INV-02 ; `test -f lib/f.py` ; 1",
        "INV-03 ; `git grep -q eval -- lib/g.py` ; 1",
        "INV-04 ; `! grep -q eval lib/h.py` ; 0",
    )
    page = Page((derived, fail("lib/a.py"), fail("lib/d.py")), (invariants, fail("lib/g.py"), fail("lib/h.py")))
    blank.put("AGENTS.md", page.text).commit()
    remove(blank, " ".join(f"lib/{name}.py" for name in "abcdefgh")).commit()
    assert list_stale(blank) == page.findings


def test_three_fields_of_an_entry_that_stands(blank):
    page = Page(
        (
            "### F1. Tides in `lib/a.py`\n**Applies to:** `lib/b.py`\n**Evidence:** `lib/c.py`\n**Guard:** lib/d.py\n"
            "**Cause:** `lib/e.py`\n\nThe loop is in `lib/f.py`.",
            *map(fail, ["lib/b.py", "lib/c.py", "lib/d.py"]),
        ),
        "### F2. Waves\n**Applies to:** `lib/g.py`\n**Superseded by:** F4",
        "### F3. Foam\n**Guard:** `lib/h.py`\n**Retracted by:** F4",
        ("### F4. Sea\n**Supersedes:** F2\n**Retracts:** F3\n**Amends:** F1\n**Guard:** `lib/i.py`", fail("lib/i.py")),
    )
    paths = " ".join(f"lib/{name}.py" for name in "abcdefghi")
    put_all(blank, paths).put("LEDGER.md", page.text).commit()
    remove(blank, paths).commit()
    assert list_stale(blank) == page.findings


READ = [
    "AGENTS.md",
    "CLAUDE.md",
    "GEMINI.md",
    ".cursorrules",
    ".cursor/rules/a.mdc",
    ".cursor/rules/b/c.md",
    "README.md",
    "CONTRIBUTING.md",
    "ARCHITECTURE.md",
    ".github/copilot-instructions.md",
    ".github/instructions/a.instructions.md",
    ".claude/commands/a.md",
    ".agents/skills/a/SKILL.md",
    "a/b/AGENTS.md",
    "a/b/CLAUDE.md",
    "a/GEMINI.md",
    "a/.cursorrules",
    "a/.cursor/rules/a.mdc",
    "a/.claude/agents/a.md",
    "docs/imported.md",
    "docs/nested.md",
]
NOT_READ = [
    "docs/a.md",
    "docs/quoted.md",
    "a/README.md",
    "a/CONTRIBUTING.md",
    "CHANGELOG.md",
    ".claude/notes.txt",
    ".github/a.md",
    "tests/fixtures/a/AGENTS.md",
    "templates/a/CLAUDE.md",
    "vendor/a/AGENTS.md",
    "third_party/a/CLAUDE.md",
    "node_modules/a/AGENTS.md",
    "a/testdata/.cursorrules",
    "docs/guide/a.md",
]


def test_where_it_looks(blank):
    for path in READ + NOT_READ:
        blank.put(path, f"Tides are in `lib/tide.py`.\n\nPage {path.encode().hex()}\n")
    blank.add("@docs/imported.md and `@docs/quoted.md`", "CLAUDE.md").add("@./nested.md", "docs/imported.md")
    blank.add("@../CLAUDE.md", "docs/nested.md")
    put_all(blank, "lib/tide.py").commit()
    remove(blank, "lib/tide.py").commit()
    assert [f.path for f in check_stale(blank)] == sorted(READ)
    blank.put("tallymark.yaml", "stale: {include: [docs/guide/**]}\nexclude: [a/**, README.md]\n")
    kept = [path for path in READ if not path.startswith(("a/", "README"))]
    assert [f.path for f in check_stale(blank)] == sorted([*kept, "docs/guide/a.md"])


@pytest.fixture
def renamed(blank):
    put_all(blank, "lib/tide.py lib/wave.py lib/foam.py")
    blank.put("CLAUDE.md", "See `lib/tide.py`, `lib/wave.py`, `lib/foam.py` and `lib/never.py`.\n").commit()
    return remove(move(blank, "lib/tide.py", "sea/tide.py"), "lib/wave.py")


def test_the_text_and_the_json_of_a_finding(renamed):
    true_at, false_since = renamed.git("rev-parse", "HEAD"), renamed.commit("Move to sea")
    day = renamed.git("log", "-1", "--format=%cs")
    assert [line.strip() for line in renamed.call("check", "--only", "stale", exit=1).out.splitlines()[:4]] == [
        "CLAUDE.md:1:6: fail stale-path: `lib/tide.py` was renamed to `sea/tide.py`",
        f"1 | {renamed.read('CLAUDE.md').strip()}",
        f'= true until {false_since[:7]} ({day}, "Move to sea")',
        "= run `tallymark fix` to follow the rename",
    ]
    report = renamed.json("check", "--only", "stale", exit=1)
    assert [(f["expected"], f["actual"], f["true_at"], f["false_since"]) for f in report["findings"]] == [
        ("lib/tide.py", "sea/tide.py", true_at, false_since),
        ("lib/wave.py", None, true_at, false_since),
    ]
    assert report["checked"]["statements"] == 3


def test_it_can_be_accepted_or_turned_off(renamed):
    renamed.put("tallymark.yaml", "accept: [{rule: stale-path, path: CLAUDE.md, about: lib/wave.py, reason: soon}]\n")
    assert [f.status for f in check_stale(renamed)] == ["fail", "skip"]
    report = renamed.put("LEDGER.md", "### F1. Tides\n").put("tallymark.yaml", "stale: off\n").check(only="stale")
    assert (report.findings, report.checked.get("statements", 0)) == ((), 0)


def test_with_no_record_it_takes_a_true_statement_to_hold(blank):
    assert blank.put("CLAUDE.md", "Tides are in `lib/tide.py`.\n").published().verdict == "fails"
    assert put_all(blank, "lib/tide.py").published().verdict == "holds"


def test_a_packages_name_is_no_path(blank):
    blank.put("package.json", '{"name": "tide.md", "version": "1.0.0", "dependencies": {"plot.js": "1"}}')
    blank.put("README.md", "Install `tide.md`. It draws with `plot.js`, as `log.md` says.\n")
    blank.put("tide.md", "a").put("plot.js", "b").put("log.md", "c").commit()
    blank.git("rm", "--quiet", "tide.md", "plot.js", "log.md")
    assert [finding.expected for finding in blank.check(only=["stale"]).findings] == ["log.md"]


def test_what_moved_to_another_repository_is_a_note(blank):
    page = Page(
        ("The `charts/` overlays live in the private **`acme/values`** repo.", note("charts/")),
        ("Tides are set in `charts/tides.yaml`.", note("charts/tides.yaml")),
        ("Buoys are in `lib/buoys.py`. The `values` repo has more.", fail("lib/buoys.py")),
        ("`lib/wind.py` lives in `weather`, a package.", fail("lib/wind.py")),
        ("Alerts are in `lib/alerts.yaml`.", note("lib/alerts.yaml")),
        "`lib/sonar.py` and its tests are **retired/removed**.",
    )
    paths = "charts/tides.yaml lib/buoys.py lib/wind.py lib/sonar.py"
    put_all(blank, f"lib/kept.py lib/alerts.yaml {paths}").put("CLAUDE.md", page.text).commit()
    remove(blank, paths).commit()
    remove(blank, "lib/alerts.yaml").commit("Move the alerts to values (#4)")
    assert list_stale(blank) == page.findings
    assert check_stale(blank)[0].message.endswith("it may be in the repository values now")


def test_the_past_in_other_languages(blank):
    page = Page(
        "`lib/a.py` 已被彻底移除。",
        "`lib/b.py` fue eliminado.",
        "`lib/c.py` wurde entfernt.",
        "`lib/d.py` は削除されました。",
        ("旧的代码已被移除。潮汐在 `lib/e.py`。", fail("lib/e.py")),
        ("`lib/f.py` 删除临时文件。", fail("lib/f.py")),
    )
    assert check_after_deleting(blank, page) == page.findings
