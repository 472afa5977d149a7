"""A row gets a reader's value, though the working tree has ignored, missing or converted files."""

import shutil
from contextlib import nullcontext

import pytest

from kit import brief, only, table
from tallymark.checker import run_check
from tallymark.model.options import Options


def put_claims(repo, *values_and_commands):
    rows = (f"DRV-{n} ; {value} ; `{command}`" for n, (value, command) in enumerate(values_and_commands, 1))
    return repo.add(table("ID ; VALUE ; COMMAND", *rows), "AGENTS.md")


def makes_a_copy(repo):
    labels = []
    run_check(repo.path, Options(only=("claim",), track_progress=lambda label: nullcontext(labels.append(label))))
    return "a clean checkout" in labels


@pytest.mark.parametrize("rules", [".gitignore", ".git/info/exclude", "../config/git/ignore"])
def test_an_ignored_file_is_not_counted(repo, rules):
    repo.put(rules, "*.log\n__pycache__/\n").put("count.sh", "cd src\nls | wc -l\n")
    repo.put("count.py", "import os, sys\nprint(len(getattr(os, 'list' + 'dir')(sys.argv[1])))\n")
    commands = (
        "ls src | wc -l",
        "find src -type f | wc -l",
        "grep -rl '^x =' | wc -l",
        "n=0; for f in src/*; do n=$((n + 1)); done; echo $n",
        "sh count.sh",
        "python count.py src",
    )
    put_claims(repo, *(("2", command) for command in commands)).invariant("grep -rq stale src", expect=1).push()
    repo.put("src/run.log", "x = stale\n").put("src/__pycache__/a.pyc", "")
    assert brief(repo.check()) == []


def test_fix_counts_uncommitted_edits_and_no_ignored_file(repo):
    repo.put(".gitignore", "*.log\n").claim("2", "cat src/* | wc -l", CROSS_CHECK="`grep -r '' src | wc -l`").push()
    repo.put("src/a.py", "1\n2\n3\n").put("src/c.py", "4\n").put("src/new/run.log", "5\n").git("add", "src/c.py")
    repo.call("fix", exit=None)
    assert "| 6 |" in repo.read("AGENTS.md")


@pytest.mark.parametrize("command", ["sh .venv/count src/*", "test -d .venv && ls src | wc -l"])
def test_only_the_working_tree_falls_back_on_ignored_files(repo, command):
    repo.put(".gitignore", "*.log\n.venv/\n").claim("3", command).push()
    repo.put(".venv/count", "echo $#\n").put("src/run.log", "")
    assert (brief(repo.check()), brief(repo.check(rev="HEAD"))) == ([], ["fail claim DRV-01"])


def test_a_row_that_only_an_ignored_file_satisfies_fails(repo):
    repo.put(".gitignore", "*.log\n").claim("done", "grep -rh done src").invariant("grep -rq done src").push()
    assert brief(repo.put("src/run.log", "done\n").check()) == ["fail claim DRV-01", "fail invariant INV-01"]


def test_a_glob_that_only_ignored_files_match_does_not_fall_back(repo):
    repo.put(".gitignore", "*.log\n").claim("1", "ls src/*.log | wc -l").push()
    assert brief(repo.put("src/run.log", "").check()) == ["fail claim DRV-01"]


def test_a_row_that_needs_an_ignored_folder_counts_it(repo):
    repo.put(".gitignore", "out/\n").claim("1", "find . -name '*.o' | wc -l", NEEDS="file:out").push()
    assert brief(repo.put("out/a.o", "").check()) == []


def test_no_copy_is_made_for_a_row_that_sees_no_difference(repo):
    commands = ("ls src", "cat src/*.py *.md", "git ls-files", "git grep -c x", "grep -c . LEDGER.md", "python -V")
    put_claims(repo.put(".gitignore", "*.log\n"), *(("1", command) for command in commands)).push()
    repo.put(".gitattributes", "*.bat eol=crlf\n").put("a.bat", "rem\r\n").commit()
    repo.put("run.log", "").put("out/run.log", "").git("config", "color.ui", "always")
    assert (makes_a_copy(repo), makes_a_copy(repo.put("src/run.log", ""))) == (False, True)


@pytest.mark.parametrize("patterns", [["--sparse-index", "docs"], ["--no-cone", "/*.md"]])
def test_a_sparse_checkout_gives_the_values_of_a_whole_one(repo, patterns):
    put_claims(
        repo,
        ("2", "ls src | wc -l"),
        ("2", "wc -l < src/b.py"),
        ("2", "git grep -l 'x =' -- src | wc -l"),
        ("3", "git ls-files src | xargs cat | wc -l"),
        ("2", "git ls-files src | wc -l"),
    )
    repo.add(table("ID ; COMMAND ; EXPECT ; NEEDS", "INV-01 ; `test -f src/a.py` ; 0 ; file:src/a.py"), "AGENTS.md")
    repo.push()
    repo.git("sparse-checkout", "set", *patterns)
    assert brief(repo.check()) == []


def test_a_sparse_checkout_hides_no_violation(repo):
    repo.invariant("find . -name a.py | while read -r f; do echo bad $f >&2; exit 1; done").push()
    repo.git("sparse-checkout", "set", "docs")
    assert brief(repo.check()) == ["fail invariant INV-01"]


def test_a_row_that_needs_a_local_file_takes_no_value_from_a_sparse_checkout(repo):
    rows = (
        "DRV-01 ; 1 ; `find . -name '*.py' -o -name local.txt | wc -l` ; file:local.txt",
        "DRV-02 ; 1 ; `wc -l < local.txt` ; file:local.txt",
        "DRV-03 ; 0 ; `./local.sh` ; ",
        "DRV-04 ; 0 ; `./misspelled.sh` ; ",
    )
    repo.put(".gitignore", "local.*\n").add(table("ID ; VALUE ; COMMAND ; NEEDS", *rows), "AGENTS.md").push()
    repo.put("local.txt", "a\n").put("local.sh", "#!/bin/sh\nfind . -name '*.py' | wc -l\n")
    (repo.path / "local.sh").chmod(0o755)
    repo.git("sparse-checkout", "set", "docs")
    expected = ["fail claim DRV-04", "pending claim DRV-01", "pending claim DRV-03"]
    assert sorted(brief(repo.check(only=["claim"]))) == expected


def test_a_partial_clone_that_cannot_fetch_its_files_is_pending(repo, forge):
    repo.claim("2", "ls src | wc -l").push()
    reader = forge.clone("log", "--sparse", "--filter=blob:none")
    assert brief(reader.check()) == []
    shutil.rmtree(forge.bare("log"))
    assert brief(reader.check(only=["claim"])) == ["pending claim DRV-01"]


def test_commands_see_the_line_ends_that_git_stores(repo, forge):
    put_claims(repo, ("2", "grep -c '^### F.*[a-z]$' LEDGER.md"), ("18", "cat src/* | wc -c"))
    for number in range(60):  # More than are hashed.
        repo.put(f"many/{number}", "a\n")
    repo.invariant("git grep -q '^a$' -- many").push()
    author = forge.clone("log", "--config", "core.autocrlf=true")
    assert brief(author.check()) == []
    author.call("new", "F", "A third", "--field", "Severity=low")
    assert ("| 3 |" in author.read("AGENTS.md"), brief(author.check())) == (True, ["pending published"])


@pytest.fixture
def large(repo):
    """`repo` with a file of five lines in Git LFS."""
    if not shutil.which("git-lfs"):
        pytest.skip("git-lfs is not installed")
    repo.git("lfs", "install", "--skip-repo")
    repo.git("lfs", "track", "*.csv")
    return repo.put("data/rows.csv", "x = 1\n" * 5)


def test_a_pointer_of_git_lfs_is_never_taken_for_the_contents(large, forge):
    put_claims(
        large,
        ("5", "wc -l < data/rows.csv"),
        ("5", "tallymark count lines x 'data/*'"),
        ("2", "git grep -h '^x =' | wc -l"),
        ("2", "tallymark count lines '^x =' 'data/*' 'src/*'"),
    )
    large.invariant("grep -q secret data/*", expect=1).push()
    pending = ["pending claim DRV-1", "pending claim DRV-2", "pending invariant INV-01"]
    assert brief(large.check()) == brief(large.check(rev="HEAD")) == pending
    reader = forge.clone("log", "--config", "filter.lfs.process=git-lfs filter-process --skip")
    reader.call("fix", exit=None)
    assert brief(reader.check()) == pending
    assert brief(large.put("data/rows.csv", "x = 2\n").check(only=["claim", "invariant"])) == pending


def test_a_row_that_needs_a_file_of_git_lfs_runs_where_that_is_checked_out(large):
    large.claim("5", "wc -l < data/rows.csv", NEEDS="file:data/rows.csv", CROSS_CHECK="`tallymark count lines x data`")
    assert (brief(large.published()), set(brief(large.check(rev="HEAD")))) == ([], {"skip claim DRV-01"})


def test_output_in_another_encoding_is_not_a_value(repo):
    assert "not UTF-8" in only(repo.claim("cafe", r"printf 'caf\351'").published()).message


@pytest.mark.parametrize("command", ["make -s count", "npm run -s count", "python3 -m count"])
def test_a_projects_script_counts_no_ignored_file(repo, command, monkeypatch):
    if not shutil.which(command.split()[0]):
        pytest.skip(f"{command.split()[0]} is not installed")
    monkeypatch.setenv("npm_config_update_notifier", "false")
    repo.put("Makefile", "count:\n\t@ls src | wc -l\n").put("package.json", '{"scripts": {"count": "ls src | wc -l"}}')
    repo.put("count.py", "import os\nprint(len(os.listdir('src')))\n")
    repo.put(".gitignore", "*.log\n").claim("2", command).push()
    assert brief(repo.put("src/run.log", "").check()) == []
