from stating import Page, check_stale, fail, list_stale, move, package


def put_manifests(repo, *names):
    """Define these scripts and targets in a manifest of each kind."""
    repo.put("package.json", package(scripts=dict.fromkeys(names, "true")))
    repo.put("Makefile", "".join(f"{name}:\n\ttrue\n" for name in names if ":" not in name))
    repo.put("justfile", "".join(f"{name} port='1':\n    true\n" for name in names if ":" not in name))
    repo.put("Taskfile.yml", "version: '3'\ntasks:\n" + "".join(f"  {name}:\n    cmds: [ls]\n" for name in names))
    scripts = "".join(f'"harbor-{name}" = "a:b"\n' for name in names if ":" not in name)
    return repo.put("pyproject.toml", f'[project]\nname = "harbor"\n[project.scripts]\n{scripts}')


def list_failed_lines(repo, text):
    return [text.splitlines()[f.line - 1] for f in check_stale(repo) if (f.status, f.rule) == ("fail", "stale-command")]


def test_each_runner_in_a_span_and_in_a_block(blank):
    runners = [
        "npm run ",
        "pnpm run ",
        "pnpm ",
        "yarn ",
        "yarn run ",
        "bun run ",
        "make ",
        "just ",
        "task ",
        "harbor-",
        "uv run harbor-",
    ]
    lines = [f"{runner}{name}" for name in ("sail", "moor", "never") for runner in runners]
    text = "".join(f"- `{line}`\n" for line in lines) + "\n```sh\n" + "\n".join(lines) + "\n```\n"
    put_manifests(blank, "sail", "moor").put("CLAUDE.md", text).commit()
    assert list_stale(blank) == []
    put_manifests(blank, "moor").commit()
    assert list_failed_lines(blank, text) == [line for line in text.splitlines() if "sail" in line]
    assert blank.check(only="stale-command").checked["statements"] == 4 * len(runners)


def test_a_command_among_other_words_of_the_shell(blank):
    stale = [
        "npm run sail -- --fast",
        "npm run --silent sail",
        "npm run sail:far  # slow",
        "npm test",
        "CI=1 npm run sail",
        "npm ci && npm run sail",
        "npm run sail | tee log",
        "$ yarn sail",
        "make -j4 sail",
        "make -j 4 sail",
        "make moor sail",
        "make PORT=1 sail",
        "sudo make sail",
        "just sail 80",
        "task sail:far",
    ]
    quiet = ["# make sail", "echo make sail", "npm install sail", "yarn add sail", "just moor sail", "yarn install"]
    text = "```bash\n" + "\n".join(stale + quiet) + "\n```\n\n```python\nmake sail\n```\n\nWe make sail at dawn.\n"
    put_manifests(blank, "sail", "sail:far", "test", "install", "moor").put("CLAUDE.md", text).commit()
    put_manifests(blank, "moor").commit()
    assert list_failed_lines(blank, text) == stale


def test_a_tracked_manifest_of_the_right_kind_defines_it(blank):
    page = Page(
        "Run `npm run moved`.",
        "Run `make included` or `make shared`.",
        "Run `just aliased`.",
        ("Run `npm run other`.", fail("npm run other")),
        ("Run `make comment`.", fail("make comment")),
        ("Run `make variable`.", fail("make variable")),
        ("Run `npm run dependency`.", fail("npm run dependency")),
    )
    put_manifests(blank, "moved", "included", "shared", "aliased", "other", "comment", "variable", "dependency")
    blank.put("CLAUDE.md", page.text).commit()
    blank.put("package.json", package(dependencies={"dependency": "1.0.0"}))
    blank.put("web/package.json", package(scripts={"moved": "true"})).put("mk/a.mk", "included:\n\ttrue\n")
    blank.put("Makefile", "include mk/a.mk\n# comment:\nvariable := 1\nother shared: a\n\ttrue\n")
    blank.put("justfile", "alias aliased := moor\nmoor:\n    true\n").commit()
    assert [found[:3] for found in list_stale(blank)] == [wanted[:3] for wanted in page.findings]


def test_a_manifest_that_is_no_longer_one(blank):
    blank.put("Makefile", "sail:\n\ttrue\n").put("CLAUDE.md", "Run `make sail`.\n").commit()
    move(blank, "Makefile", "docs/build.txt").commit()
    assert list_stale(blank) == [(1, *fail("make sail"))]


def test_what_is_not_the_present(blank):
    page = Page(
        "`make sail` was removed.",
        "The old `make sail` was slow.",
        "There is no `npm run sail`.",
        "We will add `just sail`.",
        "Run `task sail`<!--=historic-->.",
        "## Migration guide\n\n```sh\nmake sail\n```",
        "## 1.4.0\n\nRun `make sail`.",
        ("Run `make sail` before a push.", fail("make sail")),
        ("```sh\nmake sail  # removes old builds\n```", fail("make sail")),
        ("To create a release, run `make sail`.", fail("make sail")),
    )
    put_manifests(blank, "sail").put("CLAUDE.md", page.text).commit()
    put_manifests(blank, "moor").commit()
    assert [found[:3] for found in list_stale(blank)] == [wanted[:3] for wanted in page.findings]


def test_the_finding_names_the_likely_successor(blank):
    blank.put("package.json", package(scripts={"sail": "vite", "moor": "tsc"})).put("CLAUDE.md", "`npm run sail`\n")
    blank.commit()
    blank.put("package.json", package(scripts={"moor": "tsc", "dock": "jest", "cruise": "vite"})).commit()
    (finding,) = check_stale(blank)
    assert (finding.rule, finding.edits) == ("stale-command", ())
    assert "cruise" in f"{finding.message} {finding.hint}"
