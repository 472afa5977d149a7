import hashlib

import pytest

from kit import brief, only, table

NOTE, FAILS = ["note citation F2"], ["fail citation F2"]
LINES = "".join(f"line {number}\n" for number in range(9))


def open_request(repo, ref="pull/7"):
    """Push a pull request of two commits, which no branch keeps, and move main on. Return those commits."""
    repo.put("src/long.py", LINES).push()
    repo.git("switch", "--quiet", "--detach")
    first = repo.put("src/a.py", "x = 10\n").edit("src/long.py", "line 4", "four").commit("Raise x")
    second = repo.put("src/a.py", "x = 11\n").put("src/c.py", "z = 1\n").commit("Add z")
    repo.git("push", "--quiet", "origin", f"HEAD:refs/{ref}/head")
    repo.git("switch", "--quiet", "main")
    repo.edit("src/long.py", "line 2", "two").push("Move on")
    return first, second


def squash(repo, head, message):
    repo.git("merge", "--quiet", "--squash", head)
    return repo.push(message)


def judge(repo):
    return brief(repo.check(only=["citation"]), "fail", "pending", "skip", "note")


@pytest.mark.parametrize(
    ("ref", "message"),
    [("pull/7", "Tune (#7)"), ("merge-requests/7", "Tune\n\nSee merge request org/log!7")],
)
def test_the_number_finds_a_squash_that_was_edited_for_author_and_readers(repo, forge, ref, message):
    first, second = open_request(repo, ref)
    repo.git("merge", "--quiet", "--squash", second)
    landed = repo.put("src/c.py", "z = 2\n").push(message)
    repo.git("revert", "--no-edit", "HEAD")
    repo.add(f"Fixed in {first[:9]}.").push("Follow up on it (#7)")
    reader = forge.clone("log")
    assert judge(repo) == judge(reader) == NOTE
    assert only(reader.check(), "note").actual == landed[:9]
    assert [f["status"] for f in reader.json("verify", "https://github.com/org/log.git")["findings"]] == ["note"]
    assert brief(reader.check(network="offline")) == ["skip citation F2"]


def test_the_patch_finds_a_squash_with_no_number_also_from_a_clone_that_is_behind(repo, forge):
    first, second = open_request(repo)
    repo.add(f"commit {first}").push()
    behind = forge.clone("log")
    assert "only pull request #7 reaches it" in only(repo.check()).message
    landed = squash(repo, second, "Tune")
    assert only(repo.check(), "note").actual == only(behind.check(), "note").actual == landed


def test_a_rebase_gives_each_commit_its_own_copy(repo):
    first, second = open_request(repo)
    repo.git("cherry-pick", first, second)
    copies = repo.git("rev-parse", "HEAD~", "HEAD").split()
    repo.add(f"Introduced by {first[:9]}, and fixed in {second[:9]}.").push()
    repo.call("fix")
    assert f"Introduced by {copies[0][:9]}, and fixed in {copies[1][:9]}." in repo.read("LEDGER.md")


def test_gitlab_merges_the_squashed_commit(repo):
    first, second = open_request(repo, "merge-requests/7")
    repo.git("switch", "--quiet", "--detach", "HEAD~")
    repo.git("merge", "--quiet", "--squash", second)
    landed = repo.commit("Tune")
    repo.git("switch", "--quiet", "main")
    repo.git("merge", "--quiet", "--no-ff", "--message", "Merge branch\n\nSee merge request org/log!7", landed)
    assert only(repo.add(f"commit {first}").published(), "note").actual == landed


def test_a_trailer_finds_a_change_that_landed_under_another_name(repo):
    first, _ = open_request(repo)
    repo.put("b.txt", "").commit("Tune\n\nPR-URL: https://github.com/org/other/pull/7")
    landed = repo.put("c.txt", "").commit("Tune\n\nPR-URL: https://github.com/org/log/pull/7")
    assert only(repo.add(f"commit {first}").published(), "note").actual == landed


def test_a_pull_request_that_was_never_merged_vouches_for_nothing(repo):
    first, _ = open_request(repo)
    mentions = [
        "Unlike #7",
        "Tune (#7) (#9)",
        'Revert "Tune (#7)"',
        "Revert tuning (#7)",
        "Tune (#77)",
        "Tune (!7)",
        "Raise x",
        "Lower x instead (#7)",
    ]
    for number, subject in enumerate(mentions):
        repo.put("src/a.py", f"x = -{number}\n").commit(subject)
    repo.put("other.txt", "").commit("Copied from another repository (#7)")
    repo.add(f"commit {first}").push()
    assert judge(repo) == FAILS


@pytest.mark.parametrize(
    ("message", "keeps_other_file"), [("Raise x (#7)", False), ("Tune (#7)\n\n* Raise x", False), ("Tune (#7)", True)]
)
def test_a_squash_that_rewrote_the_cited_lines_needs_another_sign(repo, message, keeps_other_file):
    first, _ = open_request(repo)
    if keeps_other_file:
        repo.put("src/c.py", "z=1\n")
    landed = repo.put("src/a.py", "x = 12\n").push(message)
    assert only(repo.add(f"commit {first}").published(), "note").actual == landed


def make_commit_with_no_letter(repo, subject):
    """Store a child of HEAD that no ref reaches, and return the seven digits that its hash starts with."""
    tree, parent = repo.git("rev-parse", "HEAD^{tree}", "HEAD").split()
    signature = "A <a@b> 1 +0000"
    header = f"tree {tree}\nparent {parent}\nauthor {signature}\ncommitter {signature}\n"
    texts = (f"{header}\n{subject}\n\n{attempt}\n" for attempt in range(9999))
    hashes = ((hashlib.sha1(f"commit {len(text)}\0{text}".encode()).hexdigest()[:7], text) for text in texts)
    short, text = next((short, text) for short, text in hashes if short.isdigit() and not short.endswith("0"))
    repo.put(".git/commit", text).git("hash-object", "-w", "-t", "commit", ".git/commit")
    return short


def test_a_hash_with_no_letter_is_cited_only_if_there_is_such_a_commit(repo, forge):
    repo.push()
    orphan, unmerged, merged = (make_commit_with_no_letter(repo, subject) for subject in ("Lost", "Open", "Tune"))
    repo.git("push", "--quiet", "origin", f"{unmerged}:refs/pull/6/head", f"{merged}:refs/pull/7/head")
    repo.add(f"Fixed in {orphan}. Reverted in {unmerged}. Landed as {merged}. Fixed in 29812819613.").push("Tune (#7)")
    reader = forge.clone("log")
    for clone, failures in (repo, {orphan, unmerged}), (reader, {unmerged}):
        report = clone.check(only=["citation"])
        assert {finding.about for finding in report.findings if finding.status != "note"} == failures
        assert report.checked["citations"] == len(failures) + 1
    assert brief(reader.check(only=["citation"], network="offline")) == []


def test_a_later_pull_request_may_have_taken_the_commit_over(repo):
    first, second = open_request(repo)
    repo.git("push", "--quiet", "origin", f"{first}:refs/pull/6/head")
    squash(repo, second, "Tune (#7)")
    assert "pull request #7" in only(repo.add(f"commit {first}").published(), "note").message


def test_pull_requests_are_fetched_only_on_a_miss_and_never_believed_once_gone(repo, forge):
    first, second = open_request(repo)
    squash(repo, second, "Tune (#7)")
    repo.git("switch", "--quiet", "--create", "aside")
    aside = repo.push()
    repo.git("switch", "--quiet", "main")
    repo.add(f"commit {aside}").published()
    (mirror,) = forge.folder.glob("cache/tallymark/repositories/*")
    assert repo.git("--git-dir", str(mirror), "for-each-ref", "refs/pull") == ""
    repo.add(f"commit {first}").push()
    assert judge(repo) == NOTE * 2
    repo.git("push", "--quiet", "--force", "origin", "HEAD:refs/pull/7/head")
    assert judge(repo) == FAILS + NOTE


def test_a_squash_that_is_not_pushed_is_pending_and_passes_the_hook(repo):
    first, second = open_request(repo)
    repo.git("merge", "--quiet", "--squash", second)
    repo.add(f"commit {first}").commit("Tune (#7)")
    assert judge(repo) == ["pending citation F2"]
    repo.call("hook", "install")
    assert repo.try_push().returncode == 0


def test_fix_keeps_the_table_the_links_and_frozen_text_consistent(repo, forge):
    lib = forge.create("lib").put("src/a.py", "x = 1\n")
    first, second = open_request(lib)
    url = "https://github.com/org/lib"

    def write(one, two, subjects, cited_in, commit_url):
        return (
            f"### F1. One\nFixed in `{one[:8]}`, see [{one[:7]}]({url}/{commit_url}/{one}).\n\n"
            f"### F2. Two\nSee org/lib@{two[:9]}:src/c.py, [`{two[:7]}`][z] and `{url}/blob/{two}/src/long.py#L5`.\n"
            f"It differs from {url}/blob/{second}/src/long.py#L3.\n\n[z]: {url}/commit/{two}\n\n## Citations\n\n"
        ) + table(
            "HASH ; REPOSITORY ; CITED IN ; SUBJECT",
            f"[{one[:8]}]({url}/commit/{one}) ; org/lib ; {cited_in[0]} ; {subjects[0]}",
            f"`{two[:8]}` ; org/lib ; {cited_in[1]} ; `{subjects[1]}`",
        )

    repo.put(
        "LEDGER.md", write(first, second, ["Raise x", "Add z"], ["F1", "F2"], "pull/7/commits").replace("\n", "\r\n")
    )
    repo.put("tallymark.yaml", "append-only: text\n").put("docs/a.md", f"lib@{first[:7]}\n").push()
    landed = squash(lib, second, "Tune (#7)")
    repo.call("fix")
    expected = write(landed, landed, ["Tune (#7)"] * 2, ["F1, F2", "F2, F1"], "commit")
    assert (repo.read("LEDGER.md"), repo.read("docs/a.md")) == (expected.replace("\n", "\r\n"), f"lib@{landed[:7]}\n")
    report = repo.published()
    assert (report.exit, "file is different" in only(report, "note").hint) == (0, True)
    repo.push()
    assert brief(repo.check()) == []


@pytest.mark.parametrize("mark", ["", "`"])
def test_fix_keeps_a_subject_with_a_pipe_in_one_cell(repo, mark):
    first, second = open_request(repo)
    citations = table("HASH ; REPOSITORY ; SUBJECT ; CITED IN", f"`{first[:9]}` ; org/log ; {mark}Raise x{mark} ; F2")
    repo.add(f"Fixed in {first[:9]}.\n\n## Citations\n\n{citations}").push()
    squash(repo, second, "Tune a|b (#7)")
    repo.call("fix")
    assert f"| {mark}Tune a\\|b (#7){mark} | F2 |" in repo.read("LEDGER.md")
    repo.push()
    assert brief(repo.check()) == []


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Commit {0} was squashed as {2}.", "cites that commit already"),
        ("Introduced by {0}, and fixed in {1}.", "another commit of the same squash"),
        ("Merged in {0}..{1}.", "range"),
        ("### F3. What commit {0} did", "heading"),
        ("`git show {0}:src/a.py`", "file is different"),
        ("<!--=DRV-01 start-->\n\nhttps://github.com/org/log/commit/{0}\n\n<!--=DRV-01 end-->", "block"),
    ],
)
def test_fix_writes_nothing_false(repo, text, reason):
    first, second = open_request(repo)
    repo.add(text.format(first[:12], second[:12], squash(repo, second, "Tune (#7)")[:12])).push()
    assert {(f.status, reason in f.hint, f.edits) for f in repo.check(only=["citation"]).findings} == {
        ("note", True, ())
    }


def test_an_invented_hash_fails_where_no_remote_can_have_pull_requests(repo):
    repo.add(f"commit {repo.push()}").push()
    assert any(line.split()[:2] == ["witnessed", "citation"] for line in repo.call("witness").out.splitlines())
    repo.add("commit abc1234").git("remote", "remove", "origin")
    assert "fail citation F2" in brief(repo.check(network="offline"))


def test_a_row_that_runs_at_a_squashed_commit_fails_for_its_author_too(repo):
    first, second = open_request(repo)
    squash(repo, second, "Tune (#7)")
    repo.put("src/AGENTS.md", table("ID ; VALUE ; COMMAND ; AT", f"DRV-01 ; x = 10 ; `cat a.py` ; {first}"))
    assert brief(repo.published()) == ["fail citation DRV-01"]
