import pytest

from stating import (
    ALL_STALE,
    GUIDE,
    Page,
    check_stale,
    fail,
    list_spans,
    list_stale,
    make_false,
    make_true,
    package,
    put_all,
    remove,
)


def save_as_on_windows(repo):
    """Give each file a BOM and CRLF, and take its last newline."""
    for path, data in repo.files().items():
        repo.put(path, "\ufeff" + data.decode("utf-8-sig").replace("\r", "").rstrip().replace("\n", "\r\n"))
    return repo


def test_a_bom_and_crlf_change_nothing(blank):
    page = Page(
        ("```sh\nmake sail\njust moor\n```", fail("make sail"), fail("just moor")),
        ("It needs Go 1.22.", fail("1.22", "1.23")),
        ("It uses Flask 2.3.", fail("2.3", "3.0.0")),
        ("It needs Python 3.9+.", fail("3.9", "3.11")),
        ("It reads `FIRST_WORD`.", fail("FIRST_WORD")),
        ("```\napp/\n└── berth.py\n```", fail("berth.py")),
        ("There are two tides:\n\n- ebb\n- flood", fail("two", "3")),
    )
    make_true(blank).put("CLAUDE.md", GUIDE).put("README.md", page.text).put("a.env", "FIRST_WORD=1\n")
    blank.put("Makefile", "sail:\n\ttrue\n").put("justfile", "moor:\n  true\n").put("go.mod", "module h\ngo 1.22\n")
    blank.put("requirements.txt", "flask==2.3.0\n").put("pyproject.toml", '[project]\nrequires-python = ">=3.9"\n')
    save_as_on_windows(blank).commit()
    assert list_stale(blank) == []
    remove(make_false(blank), "Makefile justfile a.env").edit("go.mod", "22", "23").edit(
        "pyproject.toml", "3.9", "3.11"
    )
    save_as_on_windows(blank.edit("requirements.txt", "2.3", "3.0").edit("README.md", "- flood", "- flood\n- slack"))
    blank.commit()
    assert list_stale(blank) == ALL_STALE + page.findings


def test_a_statement_is_never_an_option_a_pathspec_or_a_regex(blank):
    gone = [
        "app/-rf.py",
        "app/[id].tsx",
        "app/(shop)/page.tsx",
        "app/c++/a.cc",
        "app/$id.tsx",
        "app/a.b.py",
        "app/é.py",
    ]
    never = ["--output=made.txt", ":(glob)**/a.py", ":!app/x.py", "app/.*", "app/(a+)+$.py", "app/[.py", "HEAD:a.py"]
    never += ["make .*", "npm run s.il", "make --version", "tide.level", "@{upstream}"]
    page = Page(
        *((f"See `{text}`.", fail(text)) for text in [*gone, "--all-ships"]),
        *(f"See `{text}`." for text in never),
    )
    put_all(blank, " ".join([*gone, "app/i.tsx app/axb.py app/c/a.cc"])).put("CLAUDE.md", page.text)
    blank.put("a.sh", "--all-ships) tide_level ;;\n").put("Makefile", "sail:\n")
    blank.put("package.json", package(scripts={"sail": "true"})).commit()
    remove(blank, " ".join([*gone, "a.sh Makefile"])).put("package.json", package(scripts={"c": "true"})).commit()
    files = blank.files()
    assert list_stale(blank) == page.findings
    assert blank.files() == files


def test_a_path_outside_the_repository_was_never_true(blank):
    paths = "app/a.py neighbor/b.py"
    put_all(blank, paths).put("CLAUDE.md", "See `../../a.py`.\n\nSee `../neighbor/b.py`.\n").commit()
    assert list_stale(remove(blank, paths)) == []


def test_a_document_whose_name_looks_like_an_option_or_a_glob(blank):
    make_true(blank).put("--all/[a] é/CLAUDE.md", GUIDE).commit()
    make_false(blank).commit()
    blank.git("mv", "--", "--all", "-p")
    blank.commit()
    assert list_stale(blank) == ALL_STALE


def test_a_submodule(blank):
    page = Page(
        "Charts are in `deps/charts/` or `deps/charts`.",
        "Maps are in `deps/maps/`.",
        "The reader is `deps/maps/read.c`.",
        ("Buoys are in `deps/buoys`.", fail("deps/buoys")),
    )

    def commit_submodules(*names):
        for name in names:
            (blank.path / "deps" / name).mkdir(parents=True, exist_ok=True)
            blank.git("update-index", "--add", "--cacheinfo", f"160000,{name.encode().hex():0<40},deps/{name}")
        blank.commit()

    put_all(blank, "deps/maps/read.c").put("CLAUDE.md", page.text + "It calls `never_there()`.\n")
    commit_submodules("charts", "buoys")
    blank.git("rm", "--quiet", "-r", "--cached", "deps/maps", "deps/buoys")
    (remove(blank, "deps/maps/read.c").path / "deps/buoys").rmdir()
    commit_submodules("maps")
    assert list_stale(blank) == page.findings


def test_binary_files_and_other_encodings(blank):
    page = Page(
        ("The logo is `art/logo.png`.", fail("art/logo.png")),
        ("It calls `tide_level`.", fail("tide_level")),
        "It calls `wave_height`.",
    )
    blank.put("CLAUDE.md", b"\xff\xfe\0\1").put("package.json", b"\0\xff").commit()
    blank.put("art/logo.png", b"\x89PNG\0\xff").put(
        "a.c", b"/* caf\xe9 */\n#define tide_level 1\n#define wave_height 2\n"
    )
    blank.put("CLAUDE.md", page.text).commit()
    remove(blank, "art/logo.png").put("a.c", b"/* caf\xe9 */ wave_height\n").put("a.o", b"\0\1 tide_level \0").commit()
    assert list_stale(blank) == page.findings


BROKEN_MANIFESTS = {
    "package.json": ['{"scripts": {', "[]", '{"scripts": [1], "dependencies": {"vue": 3}, "version": {}}', "[" * 5000],
    "pyproject.toml": ["[project", "project = 1", "[project]\nscripts = 1\ndependencies = [1, '=']", "a=" + "[" * 5000],
    "Taskfile.yml": ["tasks: [", "- a", "tasks: {1: 2, null: 3}", "tasks: &a [*a]"],
    "Cargo.toml": ["=", "package = []", "[dependencies]\nvue = []", ""],
}


def test_manifests_that_did_not_parse_at_old_commits(blank):
    blank.put("CLAUDE.md", GUIDE).put("README.md", "Run `task sail` or `harbor-sail` on Python 3.9+ and Rust 1.75.\n")
    for texts in zip(*BROKEN_MANIFESTS.values(), strict=True):
        for path, text in zip(BROKEN_MANIFESTS, texts, strict=True):
            blank.put(path, text)
        blank.commit()
    true_at, false_since = make_true(remove(blank, " ".join(BROKEN_MANIFESTS))).commit(), make_false(blank).commit()
    assert list_spans(blank) == [(expected, true_at, false_since) for _, _, expected, _ in ALL_STALE]


def test_a_manifest_that_broke_between_true_and_false(blank):
    make_true(blank).put("CLAUDE.md", GUIDE).commit()
    blank.add("<<<<<<< HEAD", "package.json").commit()
    make_false(blank).commit()
    assert list_stale(blank) == ALL_STALE


def test_a_manifest_that_does_not_parse_now_is_not_taken_for_empty(blank):
    make_true(blank).put("CLAUDE.md", GUIDE).commit()
    findings = check_stale(blank.edit("package.json", '"harbor",', '"harbor",,'))
    assert [f.message for f in findings if f.status == "fail" and f.path == "CLAUDE.md"] == []
    assert any("does not parse" in f.message for f in findings)


@pytest.mark.parametrize("text", ["{} cranes in `app/cranes/`:\n\n- a", "Vue {0}.{0}", "`app/berth.py:{}`"])
def test_a_number_with_thousands_of_digits(blank, text):
    make_true(blank).put("CLAUDE.md", text.format("9" * 5000)).commit()
    assert list_stale(blank) == []
