import os
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from stating import (
    ALL_STALE,
    GUIDE,
    check_stale,
    list_spans,
    list_stale,
    make_false,
    make_true,
    move,
    package,
    put_all,
    remove,
)

SEEDS = range(int(os.environ.get("TALLYMARK_SEEDS", 2)))


@pytest.fixture
def harbor(blank):
    """A repository whose one commit has a true statement of each kind."""
    make_true(blank).put("CLAUDE.md", GUIDE).commit()
    return blank


def spans(true_at, false_since):
    """What `list_spans` gives if the five statements became false together."""
    return [(expected, true_at, false_since) for _, _, expected, _ in ALL_STALE]


def switch(repo, *args):
    repo.git("switch", "--quiet", *args)
    return repo


def merge(repo, branch, *flags):
    repo.git("merge", "--quiet", "--no-ff", "--no-edit", *flags, branch)
    return repo.git("rev-parse", "HEAD")


def test_uncommitted_staged_and_committed_work(harbor):
    true_at = harbor.git("rev-parse", "HEAD")
    assert list_spans(make_false(harbor)) == spans(true_at, None)
    assert list_spans(harbor, rev="HEAD") == []
    harbor.git("add", "--all")
    assert list_spans(harbor) == spans(true_at, None)
    false_since = harbor.commit()
    harbor.commit()
    assert (list_stale(harbor), list_spans(harbor)) == (ALL_STALE, spans(true_at, false_since))
    remove(make_true(harbor), "app/cranes/north.py").git("add", "--all")
    assert list_spans(harbor) == []
    assert list_spans(harbor, rev=false_since) == spans(true_at, false_since)


def test_the_last_time_that_it_was_true_is_reported(harbor):
    make_false(harbor).commit()
    true_at = remove(make_true(harbor), "app/cranes/north.py").commit()
    false_since = make_false(harbor).commit()
    assert list_spans(harbor) == spans(true_at, false_since)


def test_the_document_first_and_the_code_later(blank):
    blank.put("CLAUDE.md", GUIDE).commit()
    assert list_spans(blank) == []
    true_at, false_since = make_true(blank).commit(), make_false(blank).commit()
    assert list_spans(blank) == spans(true_at, false_since)


def test_what_was_true_only_before_the_document_said_it(blank):
    make_true(blank).put("CLAUDE.md", "# Harbor\n").commit()
    make_false(blank).commit()
    assert list_spans(blank.put("CLAUDE.md", GUIDE)) == []
    blank.commit()
    assert list_spans(blank) == []


def test_a_longer_name_in_the_old_document_is_another_statement(blank):
    text = "See `app/berth.pyi`, `assign_berth_fast()`, `npm run tides:all`, Vue 30 and twenty-two cranes.\n"
    make_true(blank).put("CLAUDE.md", text).commit()
    make_false(blank).put("CLAUDE.md", GUIDE).commit()
    assert list_spans(blank) == []


def test_what_was_true_only_while_the_document_did_not_say_it_is_left_alone(blank):
    blank.put("CLAUDE.md", GUIDE).commit()
    make_true(blank).put("CLAUDE.md", "# Harbor\n").commit()
    make_false(blank).put("CLAUDE.md", GUIDE).commit()
    assert list_spans(blank) == []


def test_rewording_and_rewrapping_change_nothing(harbor):
    true_at, false_since = harbor.git("rev-parse", "HEAD"), make_false(harbor).commit()
    text = (
        "## Map\n\n- Look at app/berth.py for plans, which `assign_berth()` reads.\n\n```sh\nnpm run tides\n```\n\n"
        "Pages are drawn by Vue 3. One queue feeds the two\ncranes of `app/cranes/`.\n"
    )
    assert list_spans(harbor.put("CLAUDE.md", text)) == spans(true_at, false_since)
    harbor.commit()
    assert list_spans(harbor) == spans(true_at, false_since)


@pytest.mark.parametrize("left_behind", [None, "@AGENTS.md\n", "symlink"])
def test_renaming_the_document_changes_nothing(harbor, left_behind):
    true_at, false_since = harbor.git("rev-parse", "HEAD"), make_false(harbor).commit()
    move(harbor, "CLAUDE.md", "AGENTS.md")
    if left_behind == "symlink":
        (harbor.path / "CLAUDE.md").symlink_to("AGENTS.md")
    elif left_behind:
        harbor.put("CLAUDE.md", left_behind)
    assert list_spans(harbor) == spans(true_at, false_since)
    harbor.commit()
    assert list_spans(harbor) == spans(true_at, false_since)
    harbor.git("rm", "--quiet", "--ignore-unmatch", "CLAUDE.md")
    move(harbor, "AGENTS.md", ".claude/guide.md").add("Be kind.", ".claude/guide.md").commit()
    assert list_spans(harbor) == spans(true_at, false_since)


def test_a_document_that_is_renamed_on_one_branch_while_the_code_changes_on_another(harbor):
    move(switch(harbor, "-c", "side"), "CLAUDE.md", "AGENTS.md").commit()
    make_false(switch(harbor, "main")).commit()
    merge(harbor, "side")
    assert list_stale(harbor) == ALL_STALE


def test_true_only_on_a_side_branch(blank):
    blank.put("CLAUDE.md", GUIDE).commit()
    true_at, false_since = make_true(switch(blank, "-c", "side")).commit(), make_false(blank).commit()
    switch(blank, "main").commit()
    assert list_spans(blank) == []
    merge(blank, "side")
    assert list_spans(blank) == spans(true_at, false_since)


def test_a_merge_makes_it_false(blank):
    make_true(blank).commit()
    true_at = switch(blank, "-c", "side").put("CLAUDE.md", GUIDE).commit()
    make_false(switch(blank, "main")).commit()
    false_since = merge(blank, "side")
    assert list_spans(blank) == spans(true_at, false_since)


def test_a_later_merge_of_an_old_branch_is_not_blamed(harbor):
    true_at = harbor.git("rev-parse", "HEAD")
    put_all(switch(harbor, "-c", "side"), "other.txt").commit()
    false_since = make_false(switch(harbor, "main")).commit()
    assert list_spans(harbor) == spans(true_at, false_since)
    merge(harbor, "side")
    assert list_spans(harbor) == spans(true_at, false_since)


def test_several_roots(harbor):
    true_at, false_since = harbor.git("rev-parse", "HEAD"), make_false(harbor).commit()
    put_all(switch(harbor, "--orphan", "other"), "other.txt").commit()
    merge(harbor, "main", "--allow-unrelated-histories")
    assert list_spans(harbor) == spans(true_at, false_since)


def test_a_repository_with_no_commit(blank):
    assert list_spans(make_false(make_true(blank)).put("CLAUDE.md", GUIDE)) == []


def test_a_shallow_clone_counts_what_it_cannot_decide(harbor, forge):
    harbor.push()
    clone = forge.clone("log", "--depth", "1")
    assert list_stale(make_false(clone)) == ALL_STALE
    clone.push()
    clone.git("fetch", "--quiet", "--depth", "1")
    (finding,) = check_stale(clone)
    assert (finding.status, "5 statements" in finding.message) == ("pending", True)
    clone.git("fetch", "--quiet", "--unshallow")
    assert list_stale(clone) == ALL_STALE


def test_a_shallow_clone_whose_statements_are_true_holds(harbor, forge):
    harbor.push()
    assert list_stale(forge.clone("log", "--depth", "1")) == []


@pytest.mark.parametrize(("omitted", "decided"), [("blob:none", ["app/berth.py", "two"]), ("tree:0", [])])
def test_a_partial_clone_decides_what_it_can_and_fetches_nothing(harbor, forge, omitted, decided):
    make_false(harbor).push()
    clone = forge.clone("log", f"--filter={omitted}")
    objects = clone.git("count-objects", "-v")
    pending, *failures = check_stale(clone)
    assert clone.git("count-objects", "-v") == objects
    assert [f.expected for f in failures] == decided
    assert (pending.status, f"{5 - len(decided)} statements" in pending.message) == ("pending", True)
    clone.git("log", "--patch")  # This fetches what the clone lacks.
    assert list_stale(clone) == ALL_STALE


def test_the_number_of_git_processes_does_not_grow_with_the_commits(harbor, tmp_path, monkeypatch):
    def count_processes():
        log = tmp_path / f"trace-{harbor.git('rev-parse', 'HEAD')}"
        with monkeypatch.context() as patch:
            patch.setenv("XDG_CACHE_HOME", f"{log}-cache")
            patch.setenv("GIT_TRACE", str(log))
            assert len(check_stale(harbor)) == 5
        return log.read_text("utf-8").count("built-in: git")

    def add_commits(numbers):
        for number in numbers:
            harbor.add(f"Line {number}.", "CLAUDE.md").add(f"# {number}", "app/ships.py")
            harbor.edit("package.json", '"name"', f'"key{number}": 1, "name"').commit()

    add_commits(range(2))
    true_at = harbor.git("rev-parse", "HEAD")
    make_false(harbor).commit()
    few = count_processes()
    harbor.git("reset", "--quiet", "--hard", true_at)
    add_commits(range(2, 12))
    make_false(harbor).commit()
    add_commits(range(12, 22))
    assert 0 < count_processes() <= few


def change_at_random(repo, rng):
    """Make one of the statements true or false, or change the document."""
    document = next(name for name in ("CLAUDE.md", "AGENTS.md") if (repo.path / name).exists())
    match rng.randrange(7):
        case 0 | 1 as choice:
            path = ["app/berth.py", "app/cranes/north.py"][choice]
            (remove if (repo.path / path).exists() else put_all)(repo, path)
        case 2:
            repo.put("app/ships.py", rng.choice(["def assign_berth(): ...\n", "def pick_berth(): ...\n", ""]))
        case 3:
            scripts, vue = {rng.choice(["tides", "waves"]): "node t.js"}, f"^{rng.choice('345')}.0.0"
            repo.put("package.json", package(scripts=scripts, dependencies={"vue": vue}))
        case 4:
            repo.put(document, "\n\n".join(part for part in GUIDE.split("\n\n") if rng.random() < 0.8))
        case 5:
            (repo.path / document).rename(repo.path / ("AGENTS.md" if document == "CLAUDE.md" else "CLAUDE.md"))
        case 6:
            old, new = sorted(("app/berth.py", "app/quay.py"), key=lambda path: not (repo.path / path).exists())
            if (repo.path / old).exists():
                (repo.path / old).replace(repo.path / new)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_warm_cache_gives_what_an_empty_one_gives(harbor, tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    harbor.git("branch", "side")
    other = "side"
    for step, action in enumerate(rng.sample(["commit", "commit", "dirty", "switch", "merge"] * 3, 15)):
        if action in ("switch", "merge"):
            harbor.git("reset", "--quiet", "--hard")
            harbor.git("clean", "--quiet", "--force", "-d")
        if action == "switch":
            switch(harbor, other)
            other = "main" if other == "side" else "side"
        elif action == "merge":
            harbor.run("git", "merge", "--no-ff", "--no-commit", f"-X{rng.choice(['ours', 'theirs'])}", other)
        else:
            for _ in range(3):
                change_at_random(harbor, rng)
        if action in ("commit", "merge"):
            harbor.commit(f"Step {step}")
        warm = check_stale(harbor)
        with monkeypatch.context() as patch:
            patch.setenv("XDG_CACHE_HOME", str(tmp_path / f"empty-{step}"))
            assert warm == check_stale(harbor), (step, action)


def test_a_damaged_cache_is_not_believed(harbor, tmp_path):
    make_false(harbor).commit()
    findings = check_stale(harbor)
    stored = {path: path.read_bytes() for path in (tmp_path / "cache").rglob("*") if path.is_file()}
    assert stored
    for damage in lambda data: data[:-9], lambda data: data.replace(b"Edit", b"Tide"), lambda data: b"\xff\0":
        for path, data in stored.items():
            path.write_bytes(damage(data))
        assert check_stale(harbor) == findings
    shutil.rmtree(tmp_path / "cache")
    (tmp_path / "cache").touch()
    assert check_stale(harbor) == findings


def test_two_runs_share_a_cache(harbor):
    true_at, false_since = harbor.git("rev-parse", "HEAD"), make_false(harbor).commit()
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: harbor.cli("check", "--only", "stale"), range(2))
    assert (first.returncode, first.stdout) == (1, second.stdout)
    assert list_spans(harbor) == spans(true_at, false_since)


def test_a_cache_does_not_outlive_the_history_that_it_read(harbor):
    make_false(harbor).commit()
    assert list_stale(harbor) == ALL_STALE
    harbor.git("reset", "--quiet", "--hard", harbor.git("commit-tree", "-m", "Start again", "HEAD^{tree}"))
    harbor.git("reflog", "expire", "--expire=now", "--all")
    harbor.git("update-ref", "-d", "ORIG_HEAD")
    harbor.git("prune")
    assert list_stale(harbor) == []


def _list_failures(repo):
    return [
        (finding.expected, finding.actual)
        for finding in repo.check(only=["stale"]).findings
        if finding.status == "fail"
    ]


def test_a_document_that_returns_to_its_old_name(blank):
    text = "# Harbor\n\nShips dock here, and cranes unload them.\n"
    blank.put("CLAUDE.md", text).commit()
    blank.git("mv", "CLAUDE.md", "AGENTS.md")
    blank.put("AGENTS.md", f"{text}See `app/tide.py`.\n").put("app/tide.py", "x = 1\n").commit()
    blank.git("rm", "--quiet", "app/tide.py")
    blank.commit()
    blank.git("mv", "AGENTS.md", "CLAUDE.md")
    blank.commit()
    assert _list_failures(blank) == [("app/tide.py", None)]


def test_a_manifest_that_another_replaces_and_a_pattern_rule_that_is_deleted(blank):
    blank.put("CLAUDE.md", "It uses Django 4.2. Run `make test-unit`.\n").put("Makefile", "test-%:\n\ttrue\n")
    blank.put("requirements.txt", "django==4.2\n").commit()
    blank.git("rm", "--quiet", "requirements.txt")
    blank.put("pyproject.toml", '[project]\ndependencies = ["django==5.0"]\n').put("Makefile", "all:\n").commit()
    assert _list_failures(blank) == [("4.2", "5.0"), ("make test-unit", None)]


def test_a_glob_counts_no_files_in_other_folders(blank):
    blank.put("CLAUDE.md", "There are two modules in `app/*.py`.\n").put("app/a.py", "").put("app/b.py", "").commit()
    assert _list_failures(blank.put("demo/app/c.py", "")) == []
    blank.commit()
    assert _list_failures(blank) == []
    blank.put("app/c.py", "").commit()
    assert _list_failures(blank) == [("two", "3")]


def test_a_rename_is_not_followed_to_another_file_that_took_the_name_later(blank):
    blank.put("CLAUDE.md", "See `app/a.py`.\n").put("app/a.py", "def moor():\n    pass\n").commit()
    for old, new in ("a", "b"), ("b", "c"):
        blank.git("mv", f"app/{old}.py", f"app/{new}.py")
        blank.commit()
    blank.put("app/b.py", "unrelated = 1\n").commit()
    assert _list_failures(blank) == [("app/a.py", None)]
