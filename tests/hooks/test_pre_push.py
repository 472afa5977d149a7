"""Real pushes, through the installed hook."""

import io
import json
import zipfile

import pytest

from kit import LEDGER, Clone, table

BUNDLE = "tools/tallymark.pyz"


@pytest.fixture(params=["repo", "started"], ids=["by the toolkit", "by the bundle"])
def hooked(request):
    repo = request.getfixturevalue(request.param)
    repo.push()
    repo.do("hook", "install")
    return repo


@pytest.fixture
def plain(repo):
    repo.do("hook", "install")
    return repo


def said(repo, *refs):
    """Whether the push went ahead, and the verdicts that were printed."""
    done = repo.try_push(*refs)
    lines = (line.partition(":")[0] for line in done.stderr.splitlines())
    return done.returncode == 0, [word for word in lines if word in ("holds", "fails", "pending")]


def zipped(main):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as bundle:
        bundle.writestr("__main__.py", main)
    return buffer.getvalue()


def test_all_that_is_pushed_together_counts_as_published(hooked):
    hooked.git("switch", "--quiet", "--create", "topic")
    aside = hooked.put("aside", "").commit()
    hooked.git("switch", "--quiet", "main")
    ancestor = hooked.commit()
    hooked.git("tag", "--annotate", "--message", "One", "v1")
    hooked.add(f"See commit {ancestor} and commit {aside}.", "README.md")
    hooked.add(table("ID ; SOURCE ; VERSION ; WHERE", "PIN-02 ; us ; v1 ; git:org/log"), "RESEARCH.md").commit()
    assert said(hooked, "main", "v1") == said(hooked, "main", "topic") == (False, ["fails", "holds"])
    assert said(hooked, "main", "topic", "v1") == (True, ["holds"] * 3)


def test_each_tip_is_judged_and_the_working_tree_is_not(hooked):
    hooked.git("switch", "--quiet", "--create", "bad")
    hooked.add("See F9.").commit()
    hooked.git("tag", "--annotate", "--message", "Bad", "v0")
    hooked.git("switch", "--quiet", "main")
    hooked.add("See F8.", "README.md").commit()
    hooked.edit("README.md", "F8", "F1").invariant("test ! -e untracked").commit()
    hooked.add("See F7.").put("untracked", "")
    before = hooked.git("status", "--porcelain")
    assert said(hooked, "main", "main:copy", "bad") == (False, ["holds", "fails"])
    assert said(hooked, "v0") == (False, ["fails"])
    assert (said(hooked, "main"), hooked.git("status", "--porcelain")) == ((True, ["holds"]), before)


def test_pending_is_printed_and_passes(hooked):
    hooked.add("See org/silent@1234abc.", "README.md").commit()
    assert said(hooked) == (True, ["pending"])


def test_a_force_push_that_would_orphan_a_cited_commit(plain):
    plain.push()
    cited = plain.put("fix", "").push()
    plain.add(f"Fixed in commit {cited}.").push()
    plain.git("reset", "--soft", "HEAD~2")
    plain.commit("Squashed")
    assert said(plain, "+main") == (False, ["fails"])
    assert said(plain, "main:topic") == (True, ["holds"])


def test_the_default_branch_is_compared_with_its_old_tip_and_a_topic_branch_is_not(plain):
    plain.push()
    plain.add("### F3. Late").commit()
    assert said(plain, "main:topic") == (True, ["holds"])
    plain.put("LEDGER.md", LEDGER).commit()
    assert said(plain, "main:topic") == (True, ["holds"])
    plain.put("LEDGER.md", LEDGER[: LEDGER.index("### F2")]).commit()
    plain.commit("A later commit hides nothing")
    assert "fail append-only F2" in plain.try_push("main").stderr


def test_a_default_branch_of_any_name_is_learned_from_the_remote(forge):
    repo = forge.create("log", "--initial-branch=trunk").put("LEDGER.md", LEDGER)
    repo.push()
    repo.do("hook", "install")
    repo.put("LEDGER.md", LEDGER[: LEDGER.index("### F2")]).commit()
    assert said(repo) == (False, ["fails"])


@pytest.mark.parametrize(
    ("value", "command"),
    [
        ("2", "git rev-list --count origin/main"),
        ("main", "git for-each-ref '--format=%(refname:short)' refs/heads"),
        ("new old", "git tag | xargs"),
        ("6", "wc -c < src/a.py"),
    ],
)
def test_commands_see_what_a_fresh_clone_will_have(plain, forge, value, command):
    plain.git("tag", "old", plain.commit())
    assert said(plain, "main", "old")[0]
    plain.git("branch", "local")
    plain.git("tag", "private")
    plain.git("tag", "new", plain.claim(value, command).commit())
    plain.git("config", "--global", "core.autocrlf", "true")
    assert said(plain, "main", "new") == (True, ["holds"])
    plain.git("config", "--global", "core.autocrlf", "false")
    assert forge.clone("log").check().exit == 0


def test_a_push_from_outside_the_working_tree_or_from_a_bare_clone(plain, forge):
    plain.claim("2", "git ls-files src | wc -l").commit()
    bare = Clone(forge.folder / "bare.git")
    settings = f"--config=core.hooksPath={plain.path}/.git/hooks", "--config=tallymark.hook=true"
    plain.git("clone", "--quiet", "--bare", *settings, ".", str(bare.path))
    ways = [(forge.create("other"), "--git-dir", plain.path / ".git"), (plain, "-C", ".git"), (bare, "-C", ".")]
    for where, *flags in ways:
        done = where.run("git", *flags, "push", "--dry-run", "https://github.com/org/log.git", "main")
        assert (done.returncode, "holds: " in done.stderr) == (0, True), done.stderr


def test_deletions_and_refs_that_never_had_a_record_pass(plain):
    plain.push()
    plain.git("notes", "add", "--message", "A note")
    plain.git("tag", "key", plain.git("hash-object", "-w", "--stdin", stdin="a blob"))
    plain.git("switch", "--quiet", "--orphan", "pages")
    plain.put("AGENTS.md", table("Command ; Purpose", "make ; builds") + "```\n[a](gone)").commit()
    assert said(plain, "pages", "key", "refs/notes/commits") == said(plain, ":pages") == (True, [])


@pytest.mark.parametrize("name", ["LEDGER.md", "AGENTS.md"])
def test_deleting_the_record_is_no_way_through(forge, name):
    repo = forge.create("log")
    repo.do("hook", "install")
    (repo.claim("1", "echo 1") if name == "AGENTS.md" else repo.put(name, LEDGER)).push()
    repo.git("rm", "--quiet", name)
    repo.commit()
    assert said(repo, "main") == said(repo, "main:topic") == (False, ["fails"])


def test_a_record_whose_only_row_is_malformed_is_a_record(forge):
    repo = forge.create("log").put("AGENTS.md", table("ID ; VALUE ; COMMAND", "DRV-01 ; 1"))
    repo.do("hook", "install")
    repo.commit()
    assert said(repo) == (False, ["fails"])


@pytest.mark.parametrize(
    "bundle",
    [None, b"", zipped("raise SystemExit(2)"), zipped("print('holds: nothing is false')"), zipped("print('{}')")],
    ids=["missing", "empty", "exit 2", "words", "no report"],
)
def test_a_checker_that_is_missing_or_crashes_blocks(started, bundle):
    started.do("hook", "install")
    started.put("SOURCES.md", "")
    started.put(BUNDLE, bundle) if bundle is not None else (started.path / BUNDLE).unlink()
    started.commit()
    done = started.try_push()
    assert (done.returncode, "fail error: the checker " in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("commit", "exit_code", "is_let_through"),
    [("sys.argv[-2]", 0, True), ("'1' * 40", 0, False), ("None", 0, False), ("sys.argv[-2]", 2, False)],
    ids=["this commit", "another commit", "no commit", "another exit code"],
)
def test_a_bundles_verdict_and_text_count_only_for_the_commit_in_question(plain, commit, exit_code, is_let_through):
    answer = f"dict(verdict='holds', commit={commit}, text='in its own words')"
    plain.put(BUNDLE, zipped(f"import json, sys; print(json.dumps({answer})); sys.exit({exit_code})")).commit()
    done = plain.try_push()
    assert (done.returncode == 0, "in its own words" in done.stderr) == (is_let_through, is_let_through)


def test_a_failure_blocks_even_if_the_run_that_should_show_it_passes(plain):
    answer = json.dumps({"verdict": "fails", "commit": None})
    plain.put(BUNDLE, zipped(f"import sys; print({answer!r}); sys.exit('judge' in sys.argv)")).commit()
    assert said(plain) == (False, ["fails"])


def test_settings_that_cannot_be_read_are_reported_once_with_their_line(hooked):
    hooked.put("tallymark.yaml", "colour: red\n").commit()
    done = hooked.try_push()
    assert (done.returncode, done.stderr.count("fail error"), "1 | colour: red" in done.stderr) == (1, 1, True)


def test_a_commit_without_the_script_that_its_workflow_runs_is_blocked(started):
    started.do("hook", "install")
    started.git("rm", "--quiet", "check_agents.py")
    started.commit()
    assert "the checker is missing" in started.try_push().stderr


def test_input_that_is_not_gits_blocks(repo):
    repo.commit()
    for lines in ("main\n", f"refs/heads/main {'1' * 40} refs/heads/main {'0' * 40}\n"):
        assert repo.cli("hook", "run", input=lines).returncode == 1
