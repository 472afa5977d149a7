import pytest

from kit import brief
from tallymark.shell.git_usage import classify_git_usage


@pytest.mark.parametrize(
    ("command", "reads"),
    [
        ("ls docs | wc -l", ""),
        ("git grep -l log | wc -l", ""),
        ("git grep -c -A 2 main -- src", ""),
        ("git grep -e HEAD -e 'git tag' docs", ""),
        ("git grep -c TODO ../docs", ""),
        ("git ls-files '*.py' main | wc -l", ""),
        ("git diff --exit-code -- main", ""),
        ("git branch --show-current", ""),
        ("grep -c 'git log' README.md", ""),
        ("git ls-files | xargs grep -l 'git tag' | wc -l", ""),
        ("ls tags refs origin", ""),
        ("git show HEAD:LEDGER.md | grep -c log", "HEAD"),
        ("git grep -c 'a|b' HEAD", "HEAD"),
        ("git ls-tree -r HEAD^{tree}", "HEAD"),
        ("git for-each-ref refs/tags | wc -l", "REFS"),
        ("git -C . -c a=b show-ref --tags", "REFS"),
        ("LC_ALL=C timeout 5 git tag | wc -l", "REFS"),
        ("git branch -r", "REFS"),
        ("git show release:VERSION", "REFS"),
        ("git diff --name-only origin/main", "REFS"),
        ("ls .git/refs/tags", "REFS"),
        ("./check.sh origin/main", "REFS"),
        ("git rev-list --count HEAD", "HEAD HISTORY"),
        ('test "$(git log --oneline | wc -l)" = 3', "HEAD HISTORY"),
        ("sh -c 'git log | wc -l'", "HEAD HISTORY"),
        ("git diff HEAD~1", "HEAD HISTORY"),
        ("""python -c "import subprocess as s; s.run(['git', 'log'])" """, "HEAD HISTORY"),
        ("git log; (", "HEAD HISTORY"),
        ("git show 3f2a9c1:a.py", "HISTORY"),
        ("git log v1.0", "REFS HISTORY"),
        ("git rev-list --all --count", "REFS HISTORY"),
        ("git describe", "HEAD REFS HISTORY"),
        ("git diff --stat release..", "HEAD REFS HISTORY"),
    ],
)
def test_what_a_command_reads(command, reads):
    assert [usage.name for usage in classify_git_usage(command)] == reads.split()


def test_a_count_of_tags_in_a_shallow_clone_is_pending_and_is_not_fixed(repo, forge):
    repo.claim("1", "git for-each-ref refs/tags | wc -l").commit()
    repo.git("tag", "v1")
    repo.add("### F3. Later").push()
    repo.git("push", "origin", "v1")
    shallow = forge.clone("log", "--depth=1")
    assert (brief(repo.check()), brief(shallow.check(only=["claim"]))) == ([], ["pending claim DRV-01"])
    shallow.call("fix", exit=None)
    assert shallow.git("status", "--porcelain") == ""


def test_a_search_for_the_word_log_runs_in_a_shallow_clone(repo, forge):
    repo.put("src/c.py", "log = 1\n").claim("1", "git grep -l log -- src | wc -l").push()
    assert brief(forge.clone("log", "--depth=1").check(only=["claim"])) == []
