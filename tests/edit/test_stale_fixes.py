from kit import brief

LINKS = """\
[a](../src/a.py#L1) [b](/src/a.py?plain=1#L1 "src/a.py") [![c](<../art/a b.png>)](../art/a%20b.png) [d](../art/)
[`src/a.py`](../src/a.py) [e][code] <img src="../art/a b.png"> [f](./caf%C3%A9.md#title) `[g](../src/a.py)`

[code]: ../src/a.py 'The code'
"""
FIXED_LINKS = """\
[a](../lib/z%20%281%29.py#L1) [b](/lib/z%20%281%29.py?plain=1#L1 "src/a.py") \
[![c](<../my pics/a b.png>)](../my%20pics/a%20b.png) [d](../my%20pics/)
[`src/a.py`](../lib/z%20%281%29.py) [e][code] <img src="../my pics/a b.png"> [f](./th%C3%A9.md#title) `[g](../src/a.py)`

[code]: ../lib/z%20%281%29.py 'The code'
"""


def move(repo, old, new):
    (repo.path / new).parent.mkdir(parents=True, exist_ok=True)
    repo.git("mv", old, new)
    return repo


def test_links_follow_renames_in_their_own_spelling(repo):
    repo.put("art/a b.png", "picture").put("docs/café.md", "# Title\n").put("docs/guide.md", LINKS).commit()
    move(repo, "src/a.py", "src/y.py").commit()
    move(move(repo, "src/y.py", "lib/z (1).py"), "art", "my pics").commit()
    said = move(repo, "docs/café.md", "docs/thé.md").call("fix")
    assert repo.read("docs/guide.md") == FIXED_LINKS
    assert "fixed docs/guide.md:2: link: ./café.md#title -> ./thé.md#title\n" in said.out


def test_a_label_that_is_the_path_moves_with_its_link(repo):
    text = "[`src/a.py`](src/a.py) and [a.py](src/a.py), or [the code](src/a.py)\n"
    repo.put("README.md", text).put("notes.md", text).commit()
    move(repo, "src/a.py", "src/z.py").call("fix")
    assert repo.read("README.md") == repo.read("notes.md") == text.replace("a.py", "z.py")


def test_statements_are_fixed_in_any_instruction_file_with_no_record(blank):
    template = "\ufeff# Rules\r\n\r\n@{0}\r\n\r\nWe use React {1} in `{0}`, and the {2} tools in `tools/`."
    names = (".cursorrules", ".cursor/rules/style.mdc", "CLAUDE.md")
    for name in names:
        blank.put(name, template.format("src/app.js", 18, "two"))
    blank.put("package.json", '{"dependencies": {"react": "^18.2.0"}}').put("src/app.js", "run()\n")
    blank.put("tools/a.js", "a()\n").put("tools/b.js", "b()\n").commit()
    move(blank, "src/app.js", "src/main.js").edit("package.json", "18.2", "19.1").put("tools/c.js", "c()\n").push()

    results = blank.call("check", "--format", "sarif", exit=1).out
    assert all(f'"{key}": "' in results for key in ("true_at", "false_since"))
    blank.call("report", "--output", "../page.html")
    page = blank.read("../page.html")
    assert all(words in page for words in ("stale-version × 3", "true until", "<span>Statements</span>"))

    said = blank.call("fix")
    assert {blank.read(name) for name in names} == {template.format("src/main.js", 19, "three")}
    assert [line.partition(": ")[2] for line in said.out.splitlines() if "CLAUDE.md" in line] == [
        "link: src/app.js -> src/main.js",
        "stale-version: 18 -> 19",
        "stale-path: src/app.js -> src/main.js",
        "stale-count: two -> three",
    ]


def test_fix_leaves_what_an_edit_would_not_cure(repo):
    readme = (
        "[a](docs/a.md#gone) [`src/a.py`]\n\n[`src/a.py`]: LEDGER.md\n\nThe two files in `jobs/`:\n\n- one\n- other\n"
    )
    repo.put("README.md", readme).put("docs/a.md", "# Title\n").put("jobs/a.sh", "a\n").put("jobs/b.sh", "b\n").commit()
    move(move(repo, "docs/a.md", "docs/b.md"), "src/a.py", "src/z.py").put("jobs/c.sh", "c\n").commit()
    said = repo.call("fix", exit=1)
    assert repo.read("README.md") == readme
    assert "nothing to fix, 3 failures left" in said.out
    assert "run `tallymark fix`" not in said.out


def test_new_keeps_a_true_count_of_entries_true(repo):
    template = "The ledger has {} entries.\n\nThe cache holds two entries.\n\nSee `src/a.py`.\n"
    repo.put("README.md", template.format("two")).commit()
    move(repo, "src/a.py", "src/z.py")
    repo.call("new", "F", "A third")
    repo.call("new", "F", "A fourth")
    assert repo.read("README.md") == template.format("four")
    assert "fail stale-path" in brief(repo.check())
