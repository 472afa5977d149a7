"""A deleted or reworded entry stays red after the commit that lost it."""

import shutil

import pytest

from kit import LEDGER, brief, only
from layouts import LAYOUTS

WITHOUT_F2 = LEDGER[: LEDGER.index("### F2")]
LOST = ["fail append-only F2"]
PENDING = ["pending append-only"]


def judged(clone, **options):
    return brief(clone.check(only=["append-only"], **options))


def move_on(repo):
    """Push the working tree and one more commit, so that the base no longer shows what was done."""
    commit = repo.push()
    repo.push()
    return commit


@pytest.fixture
def frozen(repo):
    repo.put("tallymark.yaml", "append-only: text\n").push()
    return repo


@pytest.mark.parametrize("mode", ["ids", "text"])
def test_a_deletion_stays_red_until_it_is_undone(repo, forge, mode):
    before = repo.put("tallymark.yaml", f"append-only: {mode}\n").push()
    assert judged(repo) == []
    commit = move_on(repo.put("LEDGER.md", WITHOUT_F2))
    finding = only(repo.check())
    assert (finding.id, f"since {commit[:7]}" in finding.message, before[:7] in finding.hint) == ("F2", True, True)
    assert judged(forge.clone("log")) == judged(repo) == LOST
    assert judged(repo, rev=before) == []
    assert judged(repo.put("LEDGER.md", LEDGER)) == []
    move_on(repo)
    assert repo.check().findings == ()


def test_only_what_was_done_under_the_setting_lasts(repo):
    repo.add("### F3. Three\n\n### F4. Four").put("tallymark.yaml", "timeout: 9").push()
    move_on(repo.edit("LEDGER.md", "### F4. Four", ""))
    assert judged(repo) == []
    repo.put("tallymark.yaml", "append-only: off").push()
    repo.edit("LEDGER.md", "### F3. Three", "").push()
    repo.put("tallymark.yaml", "append-only: ids").push()
    repo.edit("LEDGER.md", "stale", "old").push()
    move_on(repo.put("tallymark.yaml", "append-only: text"))
    assert judged(repo) == []


@pytest.mark.parametrize("settings", ["timeout: 9", "append-only: off", "append-onyl: text"])
def test_changing_the_settings_for_a_while_hides_nothing(frozen, settings):
    move_on(frozen.put("LEDGER.md", WITHOUT_F2).put("tallymark.yaml", settings))
    if settings != "append-onyl: text":
        assert judged(frozen) == ([] if "off" in settings else LOST)
    move_on(frozen.put("tallymark.yaml", "append-only: text"))
    assert judged(frozen) == LOST


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("drifted", "ran fast"),
        ("and rare\n", "and rare\n\nIt never happened.\n"),
        ("and rare\n", "and rare\n\n    indented\n"),
    ],
)
def test_changed_words_stay_red_until_they_are_back(frozen, old, new):
    text = frozen.read("LEDGER.md")
    move_on(frozen.edit("LEDGER.md", old, new).add("### F3. Later"))
    assert judged(frozen) == LOST
    move_on(frozen.put("LEDGER.md", f"{text}\n### F3. Later\n"))
    assert judged(frozen) == []
    move_on(frozen.edit("LEDGER.md", old, new))
    assert judged(frozen) == LOST


def test_only_a_newer_entry_explains_a_change(frozen):
    frozen.add("### F3. Like F2").push()
    move_on(frozen.edit("LEDGER.md", "drifted", "ran fast").add("### F4. Not F20 or XF2"))
    assert judged(frozen) == LOST
    frozen.call("new", "F", "The clock was fast", "--amends", "F2")
    move_on(frozen)
    assert judged(frozen) == []
    move_on(frozen.edit("LEDGER.md", "ran fast", "stopped"))
    assert judged(frozen) == LOST


def test_a_deleted_entry_keeps_its_number(repo):
    repo.put("tallymark.yaml", "append-only: ids").push()
    move_on(repo.put("LEDGER.md", WITHOUT_F2))
    assert "taken its id" in only(repo.add("### F2. A disk filled up").published()).message
    assert judged(repo.edit("LEDGER.md", "A disk filled up", "RETRACTED. It named a customer")) == []
    repo.put("LEDGER.md", WITHOUT_F2).push()
    assert "F3" in repo.call("new", "F", "F2 is retired").out
    move_on(repo)
    assert brief(repo.check()) == []


def test_the_edits_that_are_allowed_stay_allowed(frozen):
    live = frozen.add("### F3. In `src/a.py`\n**Status:** open\n\nSince commit `1234abc`.").push()
    frozen.git("mv", "src/a.py", "src/c.py")
    frozen.edit("LEDGER.md", "a.py", "c.py").push()
    frozen.edit("LEDGER.md", "1234abc", live[:9]).edit("LEDGER.md", "open", "closed").push()
    frozen.call("relate", "F3", "amends", "F1", "--because", "it came back")
    move_on(frozen)
    assert brief(frozen.check(network="offline")) == []
    move_on(frozen.edit("LEDGER.md", "Since", "Until"))
    assert judged(frozen) == ["fail append-only F3"]


def test_entries_are_followed_to_other_files(frozen):
    frozen.git("mv", "LEDGER.md", "log.md")
    frozen.put("tallymark.yaml", "append-only: text\nentries: [log.md]").push()
    frozen.put("log.md", WITHOUT_F2).push()
    frozen.git("mv", "log.md", "notes.md")
    move_on(frozen.put("tallymark.yaml", "append-only: text\nentries: [notes.md]"))
    assert judged(frozen) == LOST


def test_a_fix_to_an_unpushed_entry_must_be_squashed(frozen, forge):
    frozen.add("### F3. Teh disk").commit()
    fix = frozen.edit("LEDGER.md", "Teh", "The").commit()
    for _ in range(2):
        assert only(frozen.check(only=["append-only"])).hint.startswith(f"squash {fix[:7]}")
        frozen.commit()
    frozen.call("hook", "install")
    assert "squash" in frozen.try_push().stderr
    frozen.git("push", "--quiet", "--no-verify", "origin", "main")
    assert judged(frozen) == judged(forge.clone("log")) == ["fail append-only F3"]


def test_a_merged_topic_freezes_only_its_result(frozen):
    frozen.git("switch", "--quiet", "--create", "topic")
    frozen.add("### F3. Teh disk").push()
    frozen.edit("LEDGER.md", "Teh", "The").push()
    assert judged(frozen) == []
    frozen.git("switch", "--quiet", "main")
    frozen.git("merge", "--quiet", "--no-ff", "--no-edit", "topic")
    move_on(frozen)
    assert judged(frozen) == judged(frozen, rev="topic") == []


def test_after_a_pull_the_published_side_counts(frozen, forge):
    other = forge.clone("log")
    move_on(other.edit("LEDGER.md", "stale", "old"))
    frozen.add("### F3. Teh disk").commit()
    frozen.edit("LEDGER.md", "Teh", "The").commit()
    frozen.git("pull", "--quiet", "--no-rebase", "--no-edit", "origin", "main")
    move_on(frozen)
    assert judged(frozen) == ["fail append-only F1"]


def test_the_cache_follows_a_force_push(frozen):
    start = frozen.push()
    move_on(frozen.put("LEDGER.md", WITHOUT_F2))
    assert judged(frozen) == LOST
    frozen.git("reset", "--quiet", "--hard", start)
    move_on(frozen.edit("LEDGER.md", "stale", "old"))
    assert judged(frozen) == ["fail append-only F1"]


def test_a_clone_that_lacks_history_gets_it_or_says_so(frozen, forge):
    move_on(frozen.put("LEDGER.md", WITHOUT_F2))
    frozen.push()
    for flag, network, found in (
        ("--depth=2", "default", PENDING),
        ("--filter=blob:none", "offline", PENDING),
        ("--filter=blob:none", "default", LOST),
    ):
        reader = forge.clone("log", flag)
        assert judged(reader, network=network) == found
        shutil.rmtree(reader.path)


def test_every_layout(blank, layout):
    settings = "append-only: text\n"
    layout.write(blank, numbers=(1, 2), settings=settings).push()
    layout.write(blank, settings=settings).push()
    layout.write(blank, {1: "It was never used."}, settings=settings).push()
    move_on(layout.write(blank, {1: "It was never used."}, numbers=(1, 3), settings=settings))
    assert sorted(judged(blank)) == [f"fail append-only {layout.id_of(number)}" for number in (1, 2)]
    move_on(layout.write(blank, settings=settings))
    assert judged(blank) == []


@pytest.mark.parametrize("path", ["decisions.md", "records/0001-one.md"])
def test_a_discovered_record_that_is_deleted_whole(blank, path):
    blank.put(path, "# ADR-1. One\n").put(".adr-dir", "records\n").claim("1", "echo 1")
    blank.put("tallymark.yaml", "append-only: ids").push()
    blank.git("rm", "--quiet", path)
    for _ in range(3):
        assert [finding.split()[:2] for finding in judged(blank)] == [["fail", "append-only"]]
        blank.push()


def test_damage_to_one_entry_hides_no_change_to_another(frozen):
    frozen.add("### F3. Open\n```").push()
    move_on(frozen.add("```").edit("LEDGER.md", "drifted", "ran fast"))
    assert judged(frozen) == LOST


def test_the_repair_of_a_repeated_id_changes_no_other_number(frozen):
    frozen.add("### F3. Slow\nAt p95, on 2024-05-07.\n\n### F4. One\n\n### F4. Two").push()
    assert judged(frozen.edit("LEDGER.md", "F4. Two", "F5. Two")) == []
    for old, new in ("p95", "p50"), ("05-07", "08-09"):
        assert judged(frozen.edit("LEDGER.md", old, new)) == ["fail append-only F3"]
        frozen.edit("LEDGER.md", new, old)


@pytest.mark.parametrize("mode", ["ids", "text"])
@pytest.mark.parametrize("subject", ["Merge branch 'main' of github.com:org/log", "Resolve the conflict"])
def test_a_pull_that_overwrites_a_published_entry(repo, forge, mode, subject):
    repo.put("tallymark.yaml", f"append-only: {mode}").push()
    other = forge.clone("log")
    other.add("### F3. Their disk filled up").push()
    ours = repo.add("### F3. Our queue stalled\n\n### F4. Like F3").read("LEDGER.md")
    repo.commit()
    assert repo.run("git", "pull", "--no-rebase", "origin", "main").returncode == 1
    repo.put("LEDGER.md", ours).commit(subject)
    assert judged(repo) == ["fail append-only F3"]
    move_on(repo)
    other.git("pull", "--quiet", "origin", "main")
    assert judged(other) == ["fail append-only F3"]


@pytest.mark.parametrize("is_pull", [False, True])
def test_a_reconciled_merge_with_any_subject_loses_nothing(frozen, forge, is_pull):
    start = frozen.push()
    frozen.add("### F3. Their disk filled up").push()
    frozen.git("switch", "--quiet", "--create", "topic", start)
    frozen.add("### F3. Our queue stalled\n\n### G1. See F3").commit()
    if not is_pull:
        frozen.git("switch", "--quiet", "main")
    frozen.run("git", "merge", "origin/main" if is_pull else "topic")
    frozen.call("reconcile")
    frozen.commit("Bring it in")
    frozen.commit()
    frozen.git("push", "--quiet", "origin", "HEAD:main")
    assert judged(forge.clone("log")) == []


def test_deleting_the_settings_hides_nothing(frozen):
    frozen.git("rm", "--quiet", "tallymark.yaml")
    move_on(frozen.put("LEDGER.md", WITHOUT_F2))
    assert judged(frozen) == LOST


def test_a_new_entry_may_retract_a_deleted_one(frozen):
    move_on(frozen.put("LEDGER.md", WITHOUT_F2))
    assert brief(frozen.add("### F3. The clock was right\n**Retracts:** F2").published()) == []


def test_an_upgrade_can_accept_what_was_lost_before(started):
    move_on(started.put("LEDGER.md", WITHOUT_F2))
    started.call("init", "--upgrade", "--accept-existing")
    assert (started.published().exit, judged(started)) == (0, ["skip append-only F2"])
    assert "fail append-only F1" in judged(started.edit("LEDGER.md", "stale", "old"))


@pytest.mark.parametrize("name", ["numbers", "dates", "adr-tools"])
def test_the_hint_for_a_deletion_works(blank, name):
    layout = LAYOUTS[name]
    layout.write(blank, settings="append-only: ids").push()
    move_on(layout.write(blank, numbers=(1, 2), settings="append-only: ids"))
    _, _, sentence = only(blank.check()).hint.partition("say in a new entry that ")
    blank.call("new", layout.series, "One is gone", "--body", sentence)
    assert brief(blank.published()) == []
