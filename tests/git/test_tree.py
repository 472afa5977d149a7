import sys

import pytest

import tallymark
from kit import LEDGER, Clone, brief, only, table
from tallymark.model import limits

symlinks = pytest.mark.skipif(sys.platform == "win32", reason="needs symlinks")


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_rev_sees_that_commit_alone_and_touches_nothing(repo):
    repo.claim("2", "touch left-behind; git rev-parse origin/main >/dev/null && ls src | wc -l")
    good = repo.push()
    repo.put("src/c.py", "").push()
    before = snapshot(repo.put("src/d.py", "").put("tallymark.yaml", "[").add("See F9.").path)
    assert (brief(repo.check(rev=good)), only(repo.check(rev="main")).actual) == ([], "3")
    assert snapshot(repo.path) == before


@pytest.mark.parametrize("rev", ["no-such-branch", "--all", "HEAD:LEDGER.md", "^HEAD", "HEAD..HEAD"])
def test_a_rev_that_is_no_commit_is_an_error(repo, rev):
    assert brief(repo.published(rev=rev)) == ["fail error"]


def test_from_a_subfolder_and_from_a_linked_worktree(repo, tmp_path):
    repo.claim("2", "ls src | wc -l").push()
    repo.git("worktree", "add", "--quiet", "--detach", str(tmp_path / "linked é"))
    for options in {}, {"rev": "HEAD"}:
        assert tallymark.check(tmp_path / "linked é" / "src", **options).findings == ()


def test_a_file_that_was_deleted_from_disk_does_not_exist(repo):
    repo.add("[a](src/a.py)").push()
    (repo.path / "src/a.py").unlink()
    assert brief(repo.check()) == ["fail link", "pending published"]


def test_rev_in_a_partial_clone(repo, forge):
    repo.claim("2", "ls src | wc -l").push()
    repo.put("src/c.py", "").add("More.").push()
    assert forge.clone("log", "--filter=tree:0").check(rev="HEAD~1").findings == ()


def test_a_sparse_checkout_is_read_whole(repo):
    repo.put("docs/a.md", "See F9.").push()
    repo.git("sparse-checkout", "set", "src")
    assert not (repo.path / "docs").exists()
    assert brief(repo.check()) == ["fail reference F9"]


@symlinks
@pytest.mark.parametrize("rev", [None, "HEAD"])
def test_a_symlinked_record_file_is_read_once(repo, rev):
    repo.put("CLAUDE.md", "# Facts\n" + table("ID ; VALUE ; COMMAND", "A-1 ; 2 ; `echo 1`")).add("[a](AGENTS.md#facts)")
    (repo.path / "AGENTS.md").symlink_to("CLAUDE.md")
    assert only(repo.published(rev=rev)).place[:2] == ("CLAUDE.md", 4)


@symlinks
def test_a_symlink_out_of_the_tree_is_not_followed(repo, tmp_path):
    Clone(tmp_path).put("outside.md", LEDGER + "See F9.")
    for name in "RESEARCH.md", "NOTES.md":
        (repo.path / name).symlink_to("../outside.md")
    assert "leads out of the repository" in only(repo.published()).message


def test_a_file_past_the_limit_is_refused_by_name(repo):
    repo.push()
    with (repo.path / "RESEARCH.md").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    assert "limit of 64 MiB" in only(repo.check(), "fail").message
