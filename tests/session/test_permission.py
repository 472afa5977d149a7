"""Who may run a record's shell commands."""

import sys

import pytest

from kit import ROOT, Clone, brief, only, table


@pytest.fixture
def canary(tmp_path):
    return tmp_path / "canary"


@pytest.fixture
def author(repo, canary):
    """A published record whose COMMAND, CROSS-CHECK, WITNESS and invariant each leave a mark."""
    touch = f"touch {canary.as_posix()}"
    repo.claim("1", f"{touch}; echo 1", CROSS_CHECK=f"`{touch} && echo 1`", WITNESS=f"`{touch}`").invariant(touch)
    repo.put("README.md", "# Log\n\nIt has 2 entries.\n").push()
    return repo


def distrust(clone):
    clone.git("config", "--global", "--unset", "tallymark.trust")
    return clone


@pytest.fixture
def reader(author, forge):
    return distrust(forge.clone("log"))


@pytest.mark.parametrize(
    "words",
    [
        "check",
        "check --rev HEAD",
        "report --history --output page.html",
        "history",
        "witness",
        "calc DRV-01",
        "fix",
        "fix DRV-01 --dry-run",
        "new F Title",
        "relate F2 amends F1 --because why",
        "scan --write",
        "seal README.md#log",
        "reconcile",
        "init",
        "init --accept-existing",
        "verify .",
    ],
)
def test_a_fresh_clone_runs_no_command(reader, canary, words):
    reader.call(*words.split(), exit=None)
    assert not canary.exists()
    assert "tallymark.trust" not in reader.git("config", "--list")


def test_shell_rows_are_pending_and_queries_are_answered(reader, canary):
    reader.add(table("ID ; VALUE ; COMMAND", "DRV-02 ; 9 ; `tallymark count entries`"), "AGENTS.md")
    report = reader.published()
    assert set(brief(report)) == {"fail claim DRV-02", "pending claim DRV-01", "pending invariant INV-01"}
    assert all("tallymark trust" in found.hint for found in report.findings if found.status == "pending")
    assert not canary.exists()


def test_trust_prints_the_commands_and_can_be_revoked(reader, canary):
    assert reader.call("trust").out.count("touch ") == 4
    assert not canary.exists()
    assert (reader.check().verdict, canary.exists()) == ("holds", True)
    reader.git("config", "--global", "tallymark.trust", "true")
    reader.call("trust", "--revoke")
    assert reader.check().verdict == "pending"


def test_a_flag_trusts_one_run(reader):
    assert [reader.check(commands="trust").verdict, reader.check().verdict] == ["holds", "pending"]


def test_a_clone_of_a_trusted_clone_is_not_trusted(reader, forge):
    reader.call("trust")
    reader.git("clone", "--quiet", ".", str(forge.folder / "second"))
    assert Clone(forge.folder / "second").check().verdict == "pending"


def test_verify_ignores_the_setting(author, canary):
    author.call("verify", "org/log", exit=2)
    assert not canary.exists()


def test_a_tracked_file_that_git_includes_cannot_grant_trust(reader, canary):
    reader.put("team.gitconfig", "[tallymark]\ntrust = true\n").git("config", "include.path", "../team.gitconfig")
    assert (reader.published().verdict, canary.exists()) == ("pending", False)


def test_an_untrusted_record_reads_nothing_outside_the_clone(repo, tmp_path):
    (tmp_path / "private").touch()
    report = distrust(repo).claim("0", f"tallymark age {(tmp_path / 'private').as_posix()}").published()
    assert brief(report) == ["pending claim DRV-01"]
    assert repo.check(commands="trust").verdict == "holds"


def test_a_repositorys_own_checker_runs_only_its_own_commands(started, forge, canary):
    rows = table(
        "ID ; VALUE ; COMMAND", f"DRV-09 ; 1 ; `touch {canary.as_posix()}; echo 1`".replace("; echo", "&& echo")
    )
    other = forge.create("other").put("AGENTS.md", rows)
    other.push()
    started.add(rows, "AGENTS.md").push()
    reader = distrust(forge.clone("log"))
    assert other.run(sys.executable, reader.path / "check_agents.py").returncode == 2
    assert not canary.exists()
    assert (reader.door().returncode, canary.exists()) == (0, True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs symlinks")
def test_a_symlink_to_our_checker_does_not_make_it_the_repositorys_own(reader, canary):
    (reader.path / "check_agents.py").symlink_to(ROOT / "check_agents.py")
    reader.push()
    assert (reader.cli().returncode, canary.exists()) == (2, False)


def test_init_trusts_a_record_that_never_had_a_command(repo):
    distrust(repo).push()
    assert "is now trusted" in repo.call("init").out
    assert repo.git("config", "tallymark.trust") == "true"


def test_init_does_not_trust_a_record_whose_history_has_a_command(reader, canary):
    reader.git("rm", "--quiet", "AGENTS.md")
    reader.push()
    reader.call("init")
    reader.call("history", exit=None)
    assert not canary.exists()


def test_a_writer_names_the_values_that_it_could_not_refresh(counted):
    assert "tallymark trust" in distrust(counted).call("new", "F", "Title").err


def test_the_hook_runs_commands_and_installing_it_trusts_the_clone(reader, canary):
    assert "is now trusted" in reader.do("hook", "install")
    assert reader.git("config", "tallymark.trust") == "true"
    reader.call("trust", "--revoke")
    reader.commit()
    assert (reader.try_push().returncode, canary.exists()) == (0, True)


def test_commands_none_in_a_trusted_clone_names_the_flag(repo):
    assert "--commands none" in only(repo.claim("1", "echo 1").published(commands="none")).message
