import json

import pytest

from kit import LEDGER, TOKEN, blocks, table
from tallymark.git.walk import list_commits
from tallymark.history.snapshots import HistorySnapshotLoader
from tallymark.model.options import Options
from tallymark.session.snapshots import open_snapshots

COUNT = "git ls-files src | wc -l"


@pytest.fixture
def on(repo, monkeypatch):
    """Commit on a day of January 2026."""

    def commit(day):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"2026-01-{day:02}T12:00:00Z")
        return repo.commit()

    return commit


def spans(report, *keys):
    return [tuple(span[key] for key in keys or ("rule", "id", "first", "fixed")) for span in report["spans"]]


@pytest.mark.parametrize("command", [COUNT, "tallymark count files 'src/*'"])
def test_a_span_runs_from_the_first_false_commit_to_the_fix(repo, on, command):
    repo.claim("2", command)
    on(1)
    first, _ = (repo.put("src/c.py", ""), on(5))[1], (repo.put("src/d.py", ""), on(6))
    report = repo.json("history", "--as-of", "2026-01-10", exit=1)
    assert spans(report, "first", "fixed", "commits", "days", "ended") == [(first, None, 2, 4, None)]
    assert f"gives 4; false since {first[:7]}" in report["findings"][0]["message"]
    repo.edit("AGENTS.md", "| 2 |", "| 4 |")
    fixed = on(20)
    report = repo.json("history")
    assert spans(report, "id", "first", "fixed", "commits", "days") == [("DRV-01", first, fixed, 2, 15)]
    assert report["spans"][0].keys() == json.loads(blocks("history.md", "json")[0])["spans"][0].keys()
    assert spans(repo.json("history", "--since", fixed)) == []
    assert spans(repo.json("history", "--since", first, "--rev", "HEAD~", exit=1)) == [("claim", "DRV-01", first, None)]


def test_commits_before_the_record_are_passed_over(blank):
    blank.put("README.md", "[a](gone.md)").put("AGENTS.md", "# Be kind\n").commit()
    assert "no commit has a record" in blank.call("history", exit=1).out
    blank.put("README.md", "").put("log.md", LEDGER).commit()
    assert blank.json("history", "--entries", "log.md")["commits"] == 1


def test_each_commit_is_judged_as_of_its_own_date(repo, on):
    repo.claim("<= 48", "tallymark age src/a.py").add("### F3. Mail\n**Expires:** 2026-01-25")
    commits = [on(1), on(2), on(9)]
    repo.put("src/a.py", "x = 2\n")
    commits.append(on(10))
    assert spans(repo.json("history")) == [("claim", "DRV-01", commits[2], commits[3])]


def test_two_links_are_two_spans_and_moving_one_is_no_fix(repo):
    first = repo.add("[a](one.md) [b](two.md)").commit()
    second = repo.edit("LEDGER.md", "# Ledger", "# Ledger\n\nMore.").put("one.md", "").commit()
    assert spans(repo.json("history", exit=1)) == [("link", None, first, second), ("link", None, first, None)]


@pytest.mark.parametrize(
    ("path", "text", "ended"),
    [
        ("AGENTS.md", "# None\n", "removed"),
        ("tallymark.yaml", "accept: [{rule: claim, id: DRV-01, reason: known}]\n", "accepted"),
        ("AGENTS.md", table("ID ; VALUE ; COMMAND ; NEEDS", "DRV-01 ; 9 ; `echo 1` ; tool:nosuchtool"), "unchecked"),
    ],
)
def test_a_span_says_how_it_ended(repo, path, text, ended):
    repo.claim("9", COUNT).commit()
    repo.put(path, text).commit()
    assert spans(repo.json("history"), "ended") == [(ended,)]


def test_a_commit_that_cannot_be_read_ends_no_span(repo):
    first = repo.claim("9", COUNT).commit()
    broken = repo.put("tallymark.yaml", "entries: [").commit()
    fixed = repo.put("tallymark.yaml", "").commit()
    assert spans(repo.json("history", exit=1)) == [("claim", "DRV-01", first, None), ("error", None, broken, fixed)]


def test_what_no_later_check_can_see_is_an_event(repo):
    repo.add("### F3. Gone soon").put("notes.md", "# Plan\n").commit()
    repo.call("seal", "notes.md#plan")
    repo.commit()
    deleted = repo.put("LEDGER.md", LEDGER).commit()
    reworded = repo.edit("LEDGER.md", "two days", "an hour").commit()
    repo.add("**Status:** closed").commit()
    unsealed = repo.put("AGENTS.md", "").commit()
    report = repo.json("history")
    expected = [("deleted", "F3", deleted), ("reworded", "F1", reworded), ("deleted", "SEAL-01", unsealed)]
    assert [(event["kind"], event["id"], event["commit"]) for event in report["events"]] == expected
    assert report["spans"] == []
    assert repo.json("history", "--since", deleted)["events"] == report["events"]


def test_a_credential_on_a_merged_branch_is_found(repo):
    repo.commit()
    repo.git("switch", "--quiet", "--create", "topic")
    leaked = repo.put("notes.md", TOKEN).put("a.env", TOKEN).commit()
    repo.put("notes.md", f"Still {TOKEN}").commit()
    repo.put("notes.md", "").put("a.env", "").commit()
    repo.git("switch", "--quiet", "main")
    repo.git("merge", "--quiet", "--no-ff", "--no-edit", "topic")
    for flags, paths in (((), ["notes.md"]), (("--secrets",), ["a.env", "notes.md"])):
        report = repo.json("history", *flags)
        assert [(event["commit"], event["path"]) for event in report["events"]] == [(leaked, path) for path in paths]
        assert report["commits"] == 2


def test_a_dead_citation_is_false_from_when_it_was_written(repo):
    real = repo.push()
    first = repo.add(f"See commit {real[:9]} and commit abc1234.").commit()
    fixed = repo.edit("LEDGER.md", " and commit abc1234", "").push()
    assert spans(repo.json("history"), "rule", "first", "fixed") == [("citation", first, fixed)]


def test_what_was_not_replayed_is_no_pass(repo, forge):
    repo.claim("2", COUNT).commit()
    repo.push()
    assert "not checked in 2 commits" in repo.call("history", "--commands", "none", exit=2).out
    assert "shallow" in forge.clone("log", "--depth=1").call("history", exit=2).out
    assert "names no commit" in repo.call("history", "--since", "last week", exit=1).out


@pytest.mark.parametrize("commands", ["trust", "sandbox"])
def test_each_commit_gets_a_clean_checkout(repo, commands, request):
    if commands == "sandbox":
        request.getfixturevalue("bubblewrap")
    repo.claim("1", "echo x >> left; echo y >> src/a.py; wc -l < left").commit()
    repo.commit()
    before = repo.files()
    assert spans(repo.json("history", "--commands", commands)) == []
    assert repo.files() == before


def test_an_unchanged_file_is_not_parsed_again(repo):
    repo.commit()
    repo.put("README.md", "One.").commit()
    head = repo.add("More.").commit()
    with open_snapshots(repo.path, Options()) as snapshots:
        snapshots = HistorySnapshotLoader(snapshots.load_commit(head)).iter_snapshots(
            list_commits(snapshots.repository, head)
        )
        first, second, third = (snapshot.record.documents for snapshot in snapshots)
    assert first["LEDGER.md"] is second["LEDGER.md"] is not third["LEDGER.md"]
    assert second["README.md"] is third["README.md"]


def test_a_command_sees_the_refs_of_its_own_time(repo):
    repo.claim("0", "git tag | wc -l").invariant("git diff --quiet origin/main -- LEDGER.md").push()
    repo.edit("AGENTS.md", "| 0 | `git tag", "| 1 | `git tag").add("More.").commit()
    repo.git("tag", "--annotate", "--message", "One", "v1")
    repo.git("push", "--quiet", "origin", "HEAD")
    assert spans(repo.json("history")) == []


def test_a_row_that_cannot_be_read_for_a_while_is_not_mended_by_that(repo):
    first = repo.claim("9", COUNT).commit()
    repo.edit("AGENTS.md", "| 9 |", "| 9 | 9 |").commit()
    repo.edit("AGENTS.md", "| 9 | 9 |", "| 9 |").commit()
    assert spans(repo.json("history", exit=1))[0] == ("claim", "DRV-01", first, None)
