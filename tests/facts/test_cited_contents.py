import pytest

from kit import Clone, brief, only, table

INVENTED = "5e6f" * 10


@pytest.fixture
def lib(forge, repo):
    """org/lib, which the settings name, with the commit `lib.old` and the tag v1.2.0. Its files have gone since."""
    lib = forge.create("lib").put("src/net.py", "a\nb\nc").put("docs/my notes.md", "").put("big/data.bin", "x")
    lib.old = lib.commit()
    lib.git("tag", "--annotate", "--message=Release", "v1.2.0")
    lib.git("rm", "-rq", ".")
    lib.push()
    repo.put("tallymark.yaml", "repositories: {client: org/lib}\n")
    return lib


def judge(repo, texts, name="docs/a.md", **options):
    """The status of each text, which gets a paragraph of its own. It is None for one with no finding."""
    report = repo.put(name, "".join(f"{text}\n\n" for text in texts)).published(**options)
    findings = [finding for finding in report.findings if finding.rule == "citation"]
    statuses = {place.line: f.status for f in findings for place in (f.place, *f.related) if place.path == name}
    return {text: statuses.get(2 * index + 1) for index, text in enumerate(texts)}


def test_each_way_to_write_a_file_at_a_commit(repo, lib):
    url = f"https://github.com/org/lib/blob/{lib.old}"
    short = lib.old[:9]
    right = [
        f"See {url}/src/net.py#L1-L3.",
        f"[it]({url}/docs/my%20notes.md?plain=1)",
        f"<{url}/src/net.py#L2C1-L3C2>",
        f"https://github.com/org/lib/tree/{short}/src/",
        f"https://github.com/org/lib/tree/{short}",
        f"(org/lib@{short}:src/net.py), **client@{short}:src/net.py:3** and _lib@{short}:src/net.py_.",
        f"org/lib@{short}:src/net.pyを見る。",
        f"`org/lib@{short}:docs/my notes.md` and `org/lib@{short}:<file>` and org/lib@{short}: a fix",
        "client@v1.2.0:src/net.py#L3",
        f"https://github.com/org/unnamed/blob/{INVENTED}/a.py and org/unnamed@{INVENTED}:a.py",
        f"https://github.com/org/lib/blob/main/src/{INVENTED}/a.py and https://github.com/org/lib/tree/20260301/a",
    ]
    wrong = [
        f"{url}/src/gone.py",
        f"{url}/src/net.py/below",
        f"{url}/src/net.py#L2-L4",
        f"{url}/src/net.py#L0",
        f"{url}/src#L1",
        f"https://github.com/org/lib/-/blob/{short}/src/net.py#L1-5",
        f"https://raw.githubusercontent.com/org/lib/{short}/net.py",
        f"https://www.github.com/Org/Lib/blame/{short}/src/Net.py",
        f"https://github.com/org/lib/blob/{INVENTED}/src/net.py",
        f"https://github.com/org/log/blob/{INVENTED}/src/a.py",
        "https://github.com/org/log/commit/abc1234",
        f"`org/lib@{short}:gone.py`",
        f"lib@{short}:src/net.py:4",
        "org/lib@abc1234",
        "client@v1.2.0:gone.py",
    ]
    assert judge(repo, [*right, *wrong]) == dict.fromkeys(right) | dict.fromkeys(wrong, "fail")


def test_only_what_is_cited_is_fetched_and_the_cache_serves_offline(repo, lib, tmp_path):
    repo.add(f"client@{lib.old}:src/net.py#L2 and client@{lib.old}:docs").push()
    assert brief(repo.check()) == []
    (mirror,) = (tmp_path / "cache/tallymark/repositories").iterdir()
    stored = Clone(mirror).git("cat-file", "--batch-all-objects", "--batch-check")
    paths = ["src", "src/net.py", "docs", "big", "big/data.bin"]
    assert [path for path in paths if lib.git("rev-parse", f"{lib.old}:{path}") in stored] == ["src", "src/net.py"]
    assert brief(repo.check(network="offline")) == []
    assert brief(repo.add(f"client@{lib.old}:big/data.bin").published(network="offline")) == ["skip citation F2"]


def test_a_tree_that_is_also_inside_another_is_fetched(repo, lib):
    outer = lib.put("a/b/c.txt", "c").commit()
    lib.git("mv", "a/b", "b")
    inner = lib.push()
    assert brief(repo.add(f"client@{outer}:a/b/c.txt and client@{inner}:b/c.txt").published()) == []


def test_a_citations_table_names_a_repository_and_the_rest_stay_external_links(repo, lib):
    repo.put("tallymark.yaml", "").add(f"https://github.com/org/lib/blob/{lib.old}/gone.py")
    assert only(repo.published(), "note").message.startswith("1 external link")
    repo.add("## Citations\n" + table("HASH ; REPOSITORY ; CITED IN", f"{lib.old[:7]} ; org/lib ; F2"))
    assert [finding.message.split(" has ")[1] for finding in repo.published().findings] == ["no gone.py"]


def test_git_show_counts_outside_the_record_only_if_its_hash_resolves(repo):
    repo.push()
    repo.git("switch", "--quiet", "--detach")
    tagged = repo.commit("Aside")
    repo.git("tag", "aside")
    repo.git("switch", "--quiet", "main")
    own = repo.push()[:9]
    right = [
        f"Run `git show {own}:src/a.py | wc -l` or `x=$(git show '{own}:src/b.py')`, or git show {own}:./src/a.py.",
        f"`git show {own}:$FILE`, `git show {own}^:gone.py` and `git show abc1234:gone.py`",
        f"<!-- git show {own}:gone.py -->",
        "<!--=DRV-01 start-->",
        f"`git show {own}:other.py`",
        "<!--=DRV-01 end-->",
    ]
    wrong = [f"`git show {own}:gone.py`", f"    git --no-pager show {own}:c.py", f"`git show {tagged}:gone.py`"]
    assert judge(repo, [*right, *wrong], "README.md") == dict.fromkeys(right) | dict.fromkeys(wrong, "fail") | {
        right[1]: "note"
    }
    repo.put("README.md", "").add("```\ngit show abc1234:a\n```\n```markdown\ngit show abc1235:a\n```")
    assert brief(repo.published()) == []
    assert (
        brief(repo.add("`git show abc1236:a`\n```sh\ngit show abc1237:a\n```").published()) == ["fail citation F2"] * 2
    )


def test_a_command_may_test_that_a_commit_lacks_a_file(repo):
    repo.invariant(f"git show {repo.push()}:gone.py", 128)
    assert brief(repo.published(only=["citation"])) == []


def test_tags(repo, lib):
    repo.push()
    repo.git("tag", "v2.0.0")
    repo.git("push", "--quiet", "origin", "main:v1")
    statuses = {
        "client@v1.2.0, `org/lib@1.2.0`, github.com/org/lib@v1.2.0. log@v2.0.0 and `org/log@v1`": None,
        "actions/checkout@v4, @org/lib@9.0.0, log@9.0.0, client@v1.x, client@latest, pkg:github/org/lib@v9": None,
        "github.com/org/lib@v0.0.0-20260301120000-1a2b3c4d5e6f": None,
        "client@v1.2.1": "fail",
        "org/lib@v1.2.0-rc.1": "fail",
        "client@9.0.0": "note",
        "org/log@v3.0.0": "pending",
    }
    assert judge(repo, statuses) == statuses


def test_a_tag_that_only_this_clone_has_is_pending(repo):
    repo.add("Since org/log@v1.0.0.").push()
    repo.git("tag", "v1.0.0")
    assert brief(repo.check()) == ["pending citation F2"]


def test_copies_and_generated_links_cite_nothing_and_the_count_is_of_the_record(repo):
    own = repo.push()
    repo.put("vendor/a/README.md", "org/log@abc1234").put("docs/a.md", f"org/log@{own}")
    repo.put("CHANGELOG.md", "https://github.com/org/log/commit/abc1234")
    assert (brief(repo.published()), repo.check().checked["citations"]) == ([], 1)
    assert repo.call("count", "citations").out == "0\n"


@pytest.mark.parametrize("kind", ["blob:none", "tree:0"])
def test_a_partial_clone_gets_the_same_verdict(repo, forge, kind):
    old = repo.push()
    repo.put("src/b.py", "").put("docs/a.md", f"org/log@{old}:src/b.py#L2\n\norg/log@{old}:src/b.py#L3").push()
    assert only(forge.clone("log", f"--filter={kind}").check(only=["citation"])).line == 3


def test_the_words_that_make_a_hex_string_a_commit(repo):
    cited = [
        "Fixed in {}.",
        "It was introduced by `{}`.",
        "We reverted it in **{}**.",
        "Landed on main as {}.",
        "**Fixed in:** {}",
        "Squash-merged as\t({}).",
        "Bisected to {}.",
        "Fixes: {}",
        "Resolved by abc0001, abc0002 and {}.",
        "With main at {}.",
        "See {}..HEAD.",
    ]
    not_cited = [
        "Fixed in run {}.",
        "Fixed in {}… of the archive.",
        "Fixed in {} (CI run).",
        "Fixed in 29812819613, unlike {}.",
        "Fixed in {0}{0}{0}{0}.",
        "The migration was added in {}1234.",
        "It is hashed as {}.",
        "Fixed with ed25519 keys, such as {}.",
        "It is prefixed with {}.",
        'Reply "Fixed in {}".',
        "Reply `Fixed in {}`.",
        "The upstream bug was fixed in {}.",
        "The kettle project fixed it in {}.",
    ]
    texts = {text.format(f"abc{number}def"): text for number, text in enumerate([*cited, *not_cited], 10)}
    repo.add(table("BUG ; Fixed in ; DIGEST", "crash ; `abc1234` ; abc1235"))
    failures = [texts[text] for text, status in judge(repo, texts, "README.md").items() if status == "fail"]
    assert failures == cited
    assert [f.about for f in repo.check().findings if f.status == "fail" and f.path == "LEDGER.md"] == ["abc1234"]
