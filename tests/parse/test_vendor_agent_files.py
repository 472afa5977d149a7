import pytest

from kit import brief, only, table

CLAIM = table("ID ; VALUE ; COMMAND", "DRV-01 ; 1 ; `echo 2`")


@pytest.mark.parametrize("name", ["CLAUDE.md", "GEMINI.md"])
def test_its_tables_are_run(repo, name):
    assert brief(repo.put(name, CLAIM).published()) == ["fail claim DRV-01"]
    assert brief(repo.edit(name, "| 1 |", "| 2 |").published()) == []


def test_a_copy_or_a_symlink_is_read_once_and_stays_in_step(repo):
    text = f"{CLAIM}\nIt is 1<!--=DRV-01-->.\n"
    (repo.put("AGENTS.md", text).put("CLAUDE.md", text).path / "GEMINI.md").symlink_to("CLAUDE.md")
    assert repo.published().checked["claims"] == 1
    repo.call("fix")
    assert repo.read("CLAUDE.md") == repo.read("AGENTS.md") != text
    assert brief(repo.published()) == []


def test_reconcile_merges_a_copy_like_its_original(repo):
    repo.put("LEDGER.md", "### E1. One\n").claim("1", "tallymark count entries")
    repo.put("CLAUDE.md", repo.read("AGENTS.md")).push()
    repo.git("branch", "topic")
    repo.call("new", "E", "Two")
    repo.push()
    repo.git("checkout", "--quiet", "topic")
    repo.call("new", "E", "Three")
    repo.call("new", "E", "Four")
    repo.commit()
    assert "CLAUDE.md" in repo.run("git", "merge", "main").stdout
    repo.call("reconcile")
    assert repo.read("CLAUDE.md") == repo.read("AGENTS.md")
    assert "| 4 |" in repo.read("CLAUDE.md")


def test_a_repeated_table_is_read_once_but_a_different_claim_needs_its_own_id(repo):
    repo.put("AGENTS.md", f"# Agents\n\n{CLAIM}\n" + table("ID ; Rule", "R1 ; Test", "R2 ; Lint"))
    repo.put("CLAUDE.md", f"# Claude\n\n{CLAIM}\n" + table("ID ; Rule", "R1 ; Test first"))
    assert brief(repo.published()) == ["fail claim DRV-01"]
    assert "fail numbering DRV-01" in brief(repo.edit("CLAUDE.md", "echo 2", "echo 1").published())


@pytest.mark.parametrize(("path", "text"), [(".gitignore", "CLAUDE.md"), ("tallymark.yaml", "exclude: [CLAUDE.md]")])
def test_one_that_is_ignored_or_excluded_is_not_read(repo, path, text):
    assert brief(repo.put(path, text).put("CLAUDE.md", CLAIM).published()) == []


def test_a_symlink_to_an_untracked_file_does_not_block_the_record(repo):
    (repo.path / "CLAUDE.md").symlink_to("private.md")
    assert brief(repo.published(only=["format"]), "fail", "note") == ["note format"]


def test_a_table_in_another_document_gets_one_note(repo):
    repo.put("docs/a.md", f"{CLAIM}\n" + table("ID ; COMMAND ; EXPECT", "INV-01 ; `false` ; 0"))
    report = repo.put("docs/b.md", f"```\n{CLAIM}```\n\n" + table("ID ; COMMAND", "1 ; ls")).published()
    note = only(report, "note")
    assert (report.exit, note.rule, note.path, note.line) == (0, "format", "docs/a.md", 1)


@pytest.mark.parametrize(("has_command", "is_in_history"), [(True, False), (True, True), (False, True)])
def test_init_does_not_trust_its_commands(repo, has_command, is_in_history):
    repo.git("config", "--global", "--unset", "tallymark.trust")
    repo.put("CLAUDE.md", CLAIM if has_command else "Nothing.\n")
    if is_in_history:
        repo.commit()
        repo.put("CLAUDE.md", "Nothing.\n").commit()
    assert ("never had a shell command" in repo.call("init").out) != has_command


def test_the_hook_checks_a_record_that_is_only_in_it(forge):
    repo = forge.create("solo")
    repo.call("hook", "install")
    repo.put("CLAUDE.md", CLAIM).commit()
    done = repo.try_push()
    assert done.returncode != 0
    assert "DRV-01" in done.stdout + done.stderr
