import hashlib
import itertools

import pytest

from kit import Clone, brief, only, table

FAILS, PENDING = ["fail citation F2"], ["pending citation F2"]


@pytest.fixture
def lib(forge):
    """Another repository, org/lib, with the commit `lib.fix`."""
    lib = forge.create("lib")
    lib.fix = lib.put("lib.py", "").push("Close the *socket*")
    return lib


def cited(repo, text, *rows):
    return repo.add(text).add("## Citations\n" + table(*rows) if rows else "")


@pytest.mark.parametrize(
    "form",
    [
        "org/lib@{}",
        "`org/lib@{}`",
        "_org/lib@{}_",
        "https://github.com/org/lib/pull/3/commits/{}",
        "lib@{}",
        "https://github.com/org/lib/commit/{}.",
        "[`{0}`](https://github.com/org/lib/commit/{0}#diff-1)",
        "https://git.example/org/lib/-/commit/{}",
    ],
)
def test_each_way_to_name_another_repository(repo, lib, form):
    repo.put("tallymark.yaml", "repositories: {lib: https://git.example/org/lib.git}")
    report = repo.add(form.format(lib.fix[:8])).published()
    assert (report.findings, report.checked["citations"]) == ((), 1)
    assert brief(repo.add(form.format("abc1234")).published()) == FAILS


@pytest.mark.parametrize(
    "form",
    [
        "in commit {}",
        '_commit "{}..."_',
        "Commits `0123456` and {}",
        "**Commit:** {}",
        "org/log@{}",
        "### F3. x\n```yaml\ncommit: {}\n```",
    ],
)
def test_each_form_that_is_sure_to_cite(repo, form):
    findings = repo.add(form.format("7654321")).published().findings
    assert any(f.status == "fail" and f.message.startswith("7654321 is no commit") for f in findings)


def test_other_hex_strings_are_one_note(repo):
    repo.add("Run 12345678 on `20260101` gave `abc1234`, #a1b2c3d4, run-abc1234, sha256:abc1234… It was defaced.")
    report = repo.put("CHANGELOG.md", "commit abc1234").published()
    assert (report.exit, only(report, "note").message.split(" not")[0]) == (0, "3 hex strings")


def test_a_remark_in_a_commit_field_and_the_verb_cite_nothing(repo):
    assert brief(repo.add(f"**Commit:** {repo.push()} (run 20260101)\n\nWe commit 1000000 rows.").published()) == []


def test_with_a_citations_table_a_code_span_cites(repo, lib):
    assert (
        brief(
            cited(repo, f"`abc1234` `1234567` {lib.fix}", "HASH ; REPOSITORY", f"{lib.fix[:7]} ; org/lib").published()
        )
        == FAILS
    )


def test_an_ancestor_is_a_citation_and_is_pending_until_pushed(repo, forge):
    own = repo.commit()
    repo.add(f"Fixed in {own[:7]}, that is {own}.").commit()
    assert brief(repo.check(only=["citation"])) == PENDING
    repo.push()
    forge.bare("log").rename(forge.folder / "away")
    assert (repo.check().findings, repo.check().checked["citations"]) == ((), 1)


def test_a_worktree_of_a_bare_clone_knows_which_ancestors_are_pushed(repo, forge):
    pushed = repo.push()
    forge.clone("log", "--bare").git("worktree", "add", "--quiet", "../worktree", "main")
    worktree = Clone(forge.folder / "worktree")
    local = worktree.commit()
    worktree.add(f"commit {pushed} and commit {local}").commit()
    assert only(worktree.check(only=["citation"]), "pending").message.startswith(local)


def test_a_long_form_is_checked_to_its_end(repo):
    own = repo.push()
    wrong = own[:-1] + ("0" if own[-1] != "0" else "1")
    assert brief(repo.add(f"commit {own[:7]} and commit {wrong}").published()) == FAILS


def test_a_commit_that_was_amended_away_fails_and_names_its_twin(repo):
    lost = repo.commit("Fix the cache")
    repo.put("src/c.py", "").git("add", ".")
    repo.git("commit", "--quiet", "--amend", "--no-edit")
    twin = repo.git("rev-parse", "HEAD")
    message = only(repo.add(f"commit {lost[:9]}").published()).message
    assert "only in this clone" in message
    assert twin[:10] in message


def test_a_topic_branch_is_a_note_and_its_stale_ref_proves_nothing(repo, forge, monkeypatch):
    repo.push()
    repo.git("switch", "--quiet", "--create", "topic")
    draft = repo.push("A draft")
    repo.git("switch", "--quiet", "main")
    assert brief(repo.add(f"commit {draft[:9]}").published(), "fail", "note") == ["note citation F2"]
    repo.git("--git-dir", str(forge.bare("log")), "branch", "--delete", "--force", "topic")
    assert brief(repo.check(network="offline")) == []
    assert brief(repo.check()) == FAILS
    monkeypatch.setenv("XDG_CACHE_HOME", str(forge.folder / "empty"))
    assert brief(repo.check()) == FAILS


def test_a_blob_and_a_branch_named_like_a_hash_are_no_commits(repo):
    repo.push()
    repo.git("branch", "abc1234")
    blob = repo.git("rev-parse", "HEAD:src/a.py")
    first, second = repo.add(f"commit abc1234\ncommit {blob[:9]}").published().findings
    assert ("is no commit" in first.message, "is a blob" in second.message) == (True, True)


def test_an_ambiguous_hash(repo):
    parent, seen = repo.push(), {}
    tree = repo.git("rev-parse", "HEAD^{tree}")
    head = f"tree {tree}\nparent {parent}\nauthor a <a> 1 +0000\ncommitter a <a> 1 +0000\n\n"
    for number in itertools.count():
        body = f"{head}{number}"
        prefix = hashlib.sha1(f"commit {len(body)}\0{body}".encode()).hexdigest()[:7]
        if seen.setdefault(prefix, body) != body:
            break
    for text in body, seen[prefix]:
        (repo.path / ".git/twin").write_bytes(text.encode())
        repo.git("merge", "--quiet", "--no-ff", "--no-edit", repo.git("hash-object", "-w", "-t", "commit", ".git/twin"))
    assert "ambiguous" in only(repo.add(f"In {prefix}.").published()).message


def test_a_failure_says_where_the_hash_lives(repo, lib):
    repo.put("tallymark.yaml", "repositories: {lib: https://github.com/org/lib.git}")
    assert "it is a commit of lib" in only(repo.add(f"commit {lib.fix[:9]}").published()).message


def test_the_cache_is_used_refreshed_and_never_trusted_for_an_absence(repo, lib, forge):
    repo.add(f"org/lib@{lib.fix[:9]}").push()
    assert brief(repo.check(network="offline")) == ["skip citation F2"]
    assert brief(repo.check()) == []
    assert brief(repo.add(f"org/lib@{lib.push()[:9]}").published()) == []
    forge.bare("lib").rename(forge.folder / "away")
    assert (brief(repo.check()), brief(repo.check(network="offline"))) == (PENDING * 2, [])


def test_a_damaged_cache_is_replaced(repo, lib, forge):
    assert brief(repo.add(f"org/lib@{lib.fix[:9]}").published()) == []
    (config,) = forge.folder.glob("cache/tallymark/repositories/*/config")
    config.write_text("[broken")
    assert brief(repo.check()) == []


def test_a_remote_that_hangs_is_pending(repo, monkeypatch):
    monkeypatch.setenv("GIT_SSH_COMMAND", "sleep 30; :")
    repo.put("tallymark.yaml", "repositories: {lib: 'ssh://127.0.0.1/lib.git'}").add("lib@abc1234")
    assert "no answer in 0.3 s" in only(repo.published(timeout=0.3), "pending").message


def test_a_shallow_clone_is_pending(repo, forge):
    repo.add(f"commit {repo.push()[:9]}").push()
    assert brief(forge.clone("log", "--depth=1").check()) == ["pending append-only", *PENDING]


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("org/lib ; F2 ; Close the *socket*", None),
        ("[org/lib](https://github.com/org/lib) ; F2, README.md ; `Close the *socket*`", None),
        ("org/lib ; F1 ; -", "CITED IN says F1"),
        ("org/lib ; F1–F2 ; -", "CITED IN says F1–F2"),
        ("org/lib ; F2 ; Open the socket", "SUBJECT says"),
        ("org/log ; F2 ; -", "is no commit"),
        ("--upload-pack=touch ran ; F2 ; -", "names no repository"),
        ("ext::sh -c x ; F2 ; -", "names no repository"),
    ],
)
def test_a_row_says_only_what_is_so(repo, lib, row, words):
    report = cited(
        repo, f"In {lib.fix[:7]}.", "HASH ; REPOSITORY ; CITED IN ; SUBJECT", f"`{lib.fix}` ; {row}"
    ).published()
    assert [words in finding.message for finding in report.findings] == [True] * bool(words)


def test_a_row_that_nothing_cites(repo, lib):
    report = cited(repo, "", "HASH ; REPOSITORY", f"`{lib.fix[:7]}` ; org/lib").published()
    assert "nothing in the record cites" in only(report).message


def test_a_sha256_repository(forge):
    repo = forge.create("new", "--object-format=sha256").put("LEDGER.md", "### F1. One")
    report = repo.add(f"commit {repo.push()}").claim("1", "ls LEDGER.md | wc -l").published(rev="HEAD")
    assert (report.findings, report.checked["citations"]) == ((), 1)


def test_a_package_url_is_no_citation(repo):
    report = repo.add("It lists pkg:github/acme/w@1a2b3c4 and `pkg:golang/example.com/a/b@5d6e7f8a#x`.").published()
    assert (report.findings, report.checked["citations"]) == ((), 0)


def test_a_commit_that_its_sentence_gives_to_another_project_is_a_note(repo):
    foreign = [
        "Fixed by upstream commit {}.",
        "Fixed upstream in commit `{}`.",
        "Upstream fixed it in commit {}.",
        "The kettle project dropped the flag in commit {}.",
        "It was fixed in the upstream kettle project by commit {}.",
        "See kettle's commit {}.",
        "Fixed upstream in kettle commit `{}`.",
        "The kettle project fixed it in commit `{}`.",
        "Fixed in the Linux kernel in commit `{}`.",
        "It broke in Kettle commit {}.",
        "See commit {} in the kettle repository.",
        "See commit {} of acme/kettle.",
        "See commit {} of Kettle.",
        "Ported from kettle at commit {}.",
        "In the kettle repo, commit {} did it.",
    ]
    ours = [
        "Fixed in commit {} in this repo.",
        "The upstream API broke. Commit {} fixed it.",
        "See commit {} in March.",
        "Upstream dropped the flag and we followed in commit {}.",
        "We worked around the upstream bug in commit {}.",
        "See commit {} in src/export.",
        "See today's commit {}.",
        "Fixed in Sam's commit `{}`.",
        "Fixed in the core library in commit {}.",
        "The reviewers pushed their commit {}.",
        f"See commit {{}} in the {repo.path.name} repository.",
    ]
    texts = {f"abc{number}def": text for number, text in enumerate([*foreign, *ours], 10)}
    report = repo.add("\n\n".join(text.format(hash) for hash, text in texts.items())).published()
    statuses = {texts[finding.message[:8]]: finding.status for finding in report.findings}
    assert statuses == dict.fromkeys(foreign, "note") | dict.fromkeys(ours, "fail")
