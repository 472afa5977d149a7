import pytest

from kit import brief, only


@pytest.mark.parametrize(
    "text",
    [
        "[a](../LEDGER.md#f1-the-cache-served-stale-prices) [b](/src) [c](../src/) [d](./) [e](#page) [f](#) [g](#top)",
        "[a](caf%C3%A9%20x.txt) [b](<café x.txt>) [c](../src/b.py#L2) [d](../src/b.py?plain=1#L1-L2) [e](#Page)",
        "[out](../../../issues) [mail](mailto:a@example.com) `[code](gone)` <!-- [a](gone) --> \\[a](gone)",
        '<a name="Spot"></a> [a](#Spot) ![b][src]\n\n[src]: /src/a.py\n[//]: # (a remark)',
        '<h2 align="center">In <b>HTML</b></h2>\n\n[a](#in-html)',
        "[a]({{site.url}}/x) [b](<{% link x %}>) [c](localhost:3000) [d](tel:112) [e](#page:~:text=a)",
        '<action>\nAdd `<Link href="/admin/new">` to the page.\n</action>',
        "A note[^1] and x[i][j].\n\n[^1]: word",
    ],
)
def test_good_links(repo, text):
    assert brief(repo.put("docs/café x.txt", "").put("docs/page.md", f"# Page\n\n{text}").published()) == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[a](gone.md)", "gone.md"),
        ("![a](gone.png)", "gone.png"),
        ('<img src="gone.png">', "gone.png"),
        ("[a][b]\n\n[b]: gone.md", "gone.md"),
        ('<img alt="a > b" src="gone.png">', "gone.png"),
        ("[a](gone.md:12)", "gone.md:12"),
        ("[a](example.com/)", "lacks its scheme"),
        ("[a]((https://example.com))", "second pair of brackets"),
        ("[a](LEDGER)", "did you mean `LEDGER.md`"),
        ("[a](./src:12)", "src:12"),
        ("[a](ledger.md)", "git has LEDGER.md"),
        ("[a](LEDGER.md#f1-an-older-title)", "did you mean `f1-the-cache-served-stale-prices`"),
        ("[a](#the-first-steps)\n# The licence\n# First steps", "did you mean `first-steps`"),
        ("[a](#nowhere)", "README.md has no anchor"),
        ("[a](src/b.py#L3)", "has 2 lines"),
        ("[a](src/b.py#L1-L3)", "has 2 lines"),
    ],
)
def test_broken_links(repo, text, words):
    finding = only(repo.put("README.md", f"> See\n> {text}").published())
    assert (finding.rule, finding.place) == ("link", ("README.md", 2, 3))
    assert words in finding.message


def test_an_untracked_target_does_not_exist(repo):
    repo.add("[a](draft.txt)").push()
    assert "git add draft.txt" in only(repo.put("draft.txt", "").check()).hint


def test_external_links_are_opened_only_online(repo, web):
    web.pages |= {"/good": "A page", "/moved": (301, "", {"Location": "/good"}), "/private": (403, "")}
    repo.add(f"[a]({web.url}/good#x), {web.url}/moved.\n<{web.url}/gone>\n[b]({web.url}/private) `{web.url}/code`")
    assert (brief(repo.published(), "fail", "note"), web.requests) == (["note link"], [])
    report = repo.check(network="online")
    assert [(f.status, f.line) for f in report.findings] == [("fail", 10), ("pending", 11)]
    assert report.checked["links"] == 4


@pytest.mark.parametrize(("page", "found"), [(None, ["pending link"]), ("The text of the real page", [])])
def test_a_host_that_answers_anything_proves_nothing(repo, web, page, found):
    web.otherwise = "Sorry, we looked for {path} all over"
    web.pages["/o"] = page or web.otherwise
    assert brief(repo.add(f"[a]({web.url}/o)").published(network="online")) == found


def test_links_that_only_a_site_has_are_one_note(repo):
    report = repo.put("a.md", "[a](LEDGER.html#x) ![b](/l4b-static/flow.png) [c](gone.html)").published()
    assert [(found.status, found.column) for found in report.findings] == [("fail", 47), ("note", 1)]


def test_one_host_is_asked_for_four_pages_at_once(repo, web):
    web.delay = 0.3
    report = repo.add(" ".join(f"{web.url}/{number}" for number in range(12))).check(only="link", network="online")
    assert (len(brief(report)), 1 < max(web.crowds) <= 4) == (12, True)


def test_imports_that_no_maintainer_would_change(repo):
    text = """@src/a.py @./src @CLAUDE.local.md @~/.claude/mine.md @../out.md `@gone.md`
Ask @sam or @acme.org about @scope/pkg/index.js and @Next.js. Write @path/to/file.md or @docs/{name}.md.
Import a guide, e.g. @docs/api.md. The file @docs/old.md was removed.
"""
    repo.put("CLAUDE.md", text).put(".gitignore", "*.local.md\n").put("src/AGENTS.md", "@src/b.py\n@a.py\n")
    repo.put(".claude/commands/go.md", "@.planning/STATE.md\n@PLAN.md\n").put(".cursor/rules/a.mdc", "@b.py\n")
    assert brief(repo.published()) == []


def test_a_missing_import_fails_once_and_shows_its_line(repo):
    lines = {
        ".claude/commands/go.md": "Read @src/b.py first.",
        ".cursor/rules/a.mdc": "- @lib/gone.ts",
        ".cursorrules": "Follow @docs/style.md.",
        "CLAUDE.md": "@src/b.py",
    }
    for name, line in lines.items():
        repo.put(name, f"\ufeff# Rules\r\n{line}")
    repo.commit()
    repo.git("rm", "--quiet", "src/b.py")
    findings = repo.published().findings
    assert [(f.rule, f.path, f.line, f.source) for f in findings] == [("link", name, 2, lines[name]) for name in lines]


def test_a_symlink_to_nothing_among_the_instruction_files(repo):
    repo.put(".gitignore", "build/\n").put(".claude/skills/own/SKILL.md", "# Own\n")
    targets = {
        "CLAUDE.md": "AGENTS.md",
        ".claude/skills/a": "../../gone",
        ".claude/skills/b": "../../build",
        "c": "gone",
    }
    for name, target in targets.items():
        (repo.path / name).symlink_to(target)
    assert [(f.rule, f.path) for f in repo.published().findings if f.status == "fail"] == [
        ("link", ".claude/skills/a"),
        ("link", "CLAUDE.md"),
    ]


def list_findings(repo):
    return [(f.status, f.path, f.line) for f in repo.published(only="link").findings if f.place]


def test_a_link_of_cursor_starts_at_its_workspace_and_follows_a_rename(repo):
    repo.put("web/.cursor/rules/a.mdc", "[a](mdc:app.ts)\n[b](mdc:src/b.py)\n[c](mdc:https:/example.com)\n")
    assert list_findings(repo.put("web/app.ts", "")) == []
    repo.git("mv", "src/b.py", "src/c.py")
    assert list_findings(repo) == [("fail", "web/.cursor/rules/a.mdc", 2)]
    repo.call("fix", exit=None)
    assert "[b](mdc:src/c.py)" in repo.read("web/.cursor/rules/a.mdc")


def test_a_full_url_to_the_default_branch_is_checked_in_the_tree(repo):
    home = repo.git("config", "remote.origin.url").removesuffix(".git")
    raw = home.replace("github.com", "raw.githubusercontent.com")
    alive = [
        f"{home}/blob/main/src/b.py#L2",
        f"{home}/tree/main/src",
        f"{home}/blob/v1/gone",
        f"{home}x/blob/main/gone",
    ]
    dead = [f"[a]({home}/blob/main/src/b.py#L3)", f"{home}/tree/HEAD/gone", f"![a]({raw}/refs/heads/main/a.png)"]
    assert list_findings(repo.put("a.md", "\n".join(dead + alive))) == [("fail", "a.md", line) for line in (1, 2, 3)]
    repo.put("a.md", f"[a]({home}/blob/main/src/b.py#L2)").git("mv", "src/b.py", "src/c.py")
    repo.call("fix", exit=None)
    assert repo.read("a.md") == f"[a]({home}/blob/main/src/c.py#L2)"


def test_fix_follows_a_rename_in_a_bare_url_and_in_html(repo):
    url = repo.git("config", "remote.origin.url").removesuffix(".git") + "/blob/main/src/b.py"
    text = f'See {url}. <{url}#L2>\n\n<img srcset="src/a.py 1x,src/b.py 2x"><video poster="src/b.py">'
    repo.put("a.md", text).published()
    repo.git("mv", "src/b.py", "src/c.py")
    repo.call("fix", exit=None)
    assert repo.read("a.md") == text.replace("b.py", "c.py")


def test_the_line_of_a_markdown_file_is_written_as_github_shows_it(repo):
    repo.put("a.md", "[a](LEDGER.md:3)").commit()
    repo.call("fix", exit=None)
    assert (repo.read("a.md"), list_findings(repo)) == ("[a](LEDGER.md?plain=1#L3)", [])


def test_a_line_as_editors_write_it_is_a_note_that_fix_rewrites(repo):
    repo.put("Makefile", "a:\n").add("[a](src/b.py:2) [b](src/b.py:1-2) [c][d] [e](src/b.py:9)\n\n[d]: Makefile:1:4")
    assert {status for status, _, _ in list_findings(repo)} == {"note"}
    repo.call("fix", exit=None)
    assert "[a](src/b.py#L2) [b](src/b.py#L1-L2) [c][d] [e](src/b.py:9)\n\n[d]: Makefile#L1\n" in repo.read("LEDGER.md")
    assert repo.published().exit == 0


def test_a_deleted_definition_fails_once_and_brackets_never_do(repo, forge):
    text = "[a][Job]: [b][job]\n\n[the guide] and rows[i][j], [x][never] and `[c][j]`\n\n"
    assert list_findings(repo.put("a.md", text + "[job]: src\n[the guide]: src\n[j]: src\n")) == []
    assert list_findings(repo.put("a.md", text)) == [("fail", "a.md", 1), ("fail", "a.md", 3)]
    assert brief(forge.clone(repo.path.name, "--depth", "1").check(only="link")) == ["pending link", "skip link"]


@pytest.mark.parametrize(
    ("text", "status"),
    [("See [the guide].", "pending"), ("Ask [ann] or [bo].\n\n[bo]: src", "pending"), ("It took [sic] long.", "skip")],
)
def test_bare_brackets_in_a_shallow_clone(repo, forge, text, status):
    assert list_findings(repo.put("a.md", text)) == []
    findings = forge.clone(repo.path.name, "--depth", "1").check(only="link").findings
    assert [finding.status for finding in findings] == [status]


def test_one_cause_is_one_finding(repo):
    repo.put("a.md", "[a][x]\n[b][X]\n\n[x]: gone.md\n").put("b.md", "[a](/Users/ann/a.py)\n[b](C:/Users/ann/b.py)\n")
    repo.put("c.md", "".join(f"[a](old/{number}.md)\n" for number in range(4)))
    for name in "defg":
        repo.put(f"{name}.md", "[a](src/b.py)\n")
    repo.commit()
    repo.git("mv", "src/b.py", "src/c.py")
    findings = repo.published(only="link").findings
    assert [(f.path, len(f.related)) for f in findings] == [("a.md", 1), ("b.md", 1), ("c.md", 3), ("d.md", 3)]
    repo.put("tallymark.yaml", "accept: [{rule: link, path: d.md, reason: old}]")
    assert list_findings(repo)[3:] == [*(("fail", f"{name}.md", 1) for name in "efg"), ("skip", "d.md", 1)]
    repo.put("tallymark.yaml", "").call("fix", exit=None)
    assert {repo.read(f"{name}.md") for name in "defg"} == {"[a](src/c.py)\n"}


def test_definitions_of_one_target_and_anchors_of_one_file_share_a_finding(repo):
    repo.put("a.md", "".join(f"[x][{n}] [y][{n}]\n\n[{n}]: gone.md#{n}\n\n" for n in "abcd"))
    repo.put("b.md", "".join(f"[x](LEDGER.md#gone-{n})\n" for n in "abcd")).commit()
    assert [(f.path, len(f.related)) for f in repo.check(only="link").findings] == [("a.md", 7), ("b.md", 3)]


def test_links_that_fix_can_repair_share_no_finding_with_the_others(repo):
    links = "".join(f"[a](old/{name}.md)\n" for name in [*"abcd", "kept"])
    repo.put("old/kept.md", "# Kept\n").put("a.md", links).commit()
    repo.git("mv", "old/kept.md", "kept.md")
    assert [(f.line, bool(f.edits)) for f in repo.published().findings] == [(1, False), (5, True)]


def test_a_stale_table_of_contents_is_one_finding(repo):
    assert len(only(repo.put("a.md", "[a](#a) [b](#b) [c](#c) [d](#d)").published()).related) == 3


def test_a_dead_link_in_a_superseded_entry_is_a_note(repo):
    repo.add(
        "### F3. Old\n**Superseded by:** F4\n\n[a][x]\n\n### F4. New\n**Supersedes:** F3\n\n[b][x]\n\n[x]: gone.md"
    )
    assert list_findings(repo) == [("fail", "LEDGER.md", 17), ("note", "LEDGER.md", 12)]


def test_a_dead_link_is_a_note_if_the_status_ends_the_entry(repo):
    statuses = ["Deprecated (the third-party broker is gone)", "Retired", "Superseded in part", "~~Retired~~ Accepted"]
    for number, status in enumerate(statuses, 3):
        repo.add(f"### F{number}. A\n**Status:** {status}\n\n[a](gone{number}.md)\n")
    findings = sorted(list_findings(repo), key=lambda finding: finding[2])
    assert [status for status, _, _ in findings] == ["note", "note", "fail", "fail"]


def test_a_name_alone_excuses_no_page_that_is_kept_current(repo):
    guides = """docs/templates.md docs/templates/guide.md docs/email-template.md docs/template.md docs/HISTORY.md
    docs/changelog.md docs/release-notes-process.md changelog/README.md archive/README.md pkg/archive/usage.md
    docs/web-archive/a.md docs/fixtures/a.md docs/third-party/a.md vendor/README.md tests/e2e/guide.md
    .claude/commands/changelog.md i18n/fr/a.md blog/releases/1.2.md""".split()  # noqa: SIM905
    texts = dict.fromkeys(guides, "# Use `{{ name }}`\n\nWrite {{ name }} there.\n```\n# {title}\n```")
    notes = {
        "templates/a.md": "# {title}",
        "bug-template.md": "**Owner:** [your name]",
        "docs/news.md": "## 1.2.0",
        **dict.fromkeys(("NEWS.md", "CHANGES.md", "changelogs/v1.md", "docs/archive/a.md", "tests/cases/a.md"), ""),
    }
    for number, (path, text) in enumerate((texts | notes).items()):
        repo.put(path, f"{text}\n\n[a](gone{number}.md)")
    assert {path for status, path, _ in list_findings(repo) if status == "fail"} == set(guides)


def test_a_target_that_was_once_tracked_is_dead_in_a_template_too(repo, forge):
    repo.put("old.md", "# Old").put("TODO", "a").put(".claude/foo.md", "b").put(".claude/a.md", "[a](foo.md)")
    repo.put("adr-template.md", "[a](old.md)\n[b](TODO)\n[c](LEDGER.md#gone)\n[d](spec.md)").commit()
    repo.git("rm", "--quiet", "TODO", ".claude/foo.md")
    repo.git("mv", "old.md", "new.md")
    failures = [("fail", ".claude/a.md", 1), *(("fail", "adr-template.md", line) for line in (1, 2, 3))]
    assert list_findings(repo) == [*failures, ("note", "adr-template.md", 4)]
    assert "pending link" in brief(forge.clone(repo.path.name, "--depth", "1").check(only="link"))


def test_dead_links_that_are_not_worth_a_failure(repo):
    repo.put(".config/lychee.toml", "exclude_path = ['old/', '^notes/.*-draft', 'x/**', '(']")
    notes = [
        "old/a.md",
        "notes/a-draft.md",
        "x/y/a.md",
        "CHANGELOG.md",
        "testdata/a.md",
        "versioned_docs/version-1/a.md",
        "adr-template.md",
        "plans/2026-03-01-a.md",
    ]
    failures = ["docs/history.md", "examples/README.md", "notes/a.md", "tests/README.md"]
    for number, path in enumerate(notes + failures):
        repo.put(path, f"[a](gone{number}.md)")
    repo.put("b.md", "[a](url) [b](path/to/a.md) [c](${base}/a) [d](@ann) [e](@) [f](ann@example.com)")
    repo.put(".github/copilot-instructions.md", "[a](src/a.py) [b](0001-title.md) [c](node_modules/a) E.g. [d](x)")
    repo.put("c.md", "<!-- This file is auto-generated. -->\n[g](gone)")
    found = list_findings(repo)
    assert [path for status, path, _ in found if status == "fail"] == failures
    note_places = (place for f in repo.check().findings if f.status == "note" for place in (f.place, *f.related))
    assert {place.path for place in note_places} == {*notes, "b.md", "c.md", ".github/copilot-instructions.md"}


def test_the_symbols_of_all_contributors_lead_nowhere_on_purpose(repo):
    symbol = '<table><tr><td><a href="#ideas-ann" title="Ideas">x</a></td></tr></table>'
    repo.put("a.md", f"<!-- ALL-CONTRIBUTORS-LIST:START -->\n{symbol}\n\n[b](#our-team)").put("b.md", symbol)
    assert [found[:2] for found in list_findings(repo)] == [("fail", "a.md"), ("fail", "b.md"), ("note", "a.md")]


def test_a_suggested_anchor_shows_its_invisible_characters(repo):
    finding = only(repo.put("a.md", "## ⚠\ufe0f Limits\n\n[a](#-limits) [b](#%EF%B8%8F-limits)").published())
    assert "did you mean `%EF%B8%8F-limits`" in finding.message
    assert "U+FE0F" in finding.hint
