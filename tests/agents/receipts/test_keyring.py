import shutil
import stat
import sys

import pytest

from receipting import listed, proved, python, run


@pytest.fixture
def key(keyed, forge):
    return forge.folder / "config/tallymark/id_ed25519"


def test_the_key_is_private_kept_and_trusted_once(keyed, key):
    text, before = key.read_text("ascii"), keyed.files()
    said = keyed.call("receipt", "keygen")
    assert "already has" in said.out
    assert (key.read_text("ascii"), keyed.files()) == (text, before)
    assert sys.platform == "win32" or stat.S_IMODE(key.stat().st_mode) == 0o600


def test_a_second_signer_is_added_after_a_last_line_with_no_end(keyed, monkeypatch, tmp_path):
    proved(keyed)
    keyed.put(".tallymark/signers", "# ours\r\n" + keyed.read(".tallymark/signers").strip())
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "other"))
    keyed.call("receipt", "keygen", "--name", "Ada Lovelace")
    proved(keyed)
    assert [one["by"] for one in listed(keyed)] == ["test@example.com", "Ada-Lovelace"]
    assert keyed.read(".tallymark/signers").count("\r\n") == 3


def test_no_key_is_written_inside_the_repository(repo, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(repo.path / ".config"))
    before = repo.files()
    assert "inside the repository" in repo.call("receipt", "keygen", exit=1).err
    assert repo.files() == before


@pytest.mark.parametrize(
    "typed", [str, str.strip, lambda text: text.replace("\n", "\r\n"), lambda text: text.replace("\n", "\\n"), None]
)
def test_in_ci_the_key_is_in_a_variable_that_no_command_gets(keyed, key, monkeypatch, typed):
    moved = key.rename(key.with_name("ci"))
    monkeypatch.setenv("TALLYMARK_KEY", typed(moved.read_text("ascii")) if typed else str(moved))
    unset = "import os; assert 'TALLYMARK_KEY' not in os.environ"
    run(keyed, "--read-back", "echo ${TALLYMARK_KEY:-unset}", "--expect", "unset", *python(unset))
    assert keyed.invariant('test -z "$TALLYMARK_KEY"').published().exit == 0


def test_a_damaged_key_is_never_printed(keyed, key, monkeypatch):
    lines = key.read_text("ascii").split("\n")
    no_key, neither = "is no private Ed25519 key", "is neither a private key nor"
    for damaged, why in ("".join(lines[1:4]), neither), ("\n".join(lines[:3]), no_key), (lines[3][:30], neither):
        monkeypatch.setenv("TALLYMARK_KEY", damaged)
        said = keyed.call("receipt", "run", "--", "true", exit=1)
        assert f"TALLYMARK_KEY {why}" in said.err
        assert not any(line[:20] in said.err + said.out for line in lines[1:-2])


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="OpenSSH is not installed")
def test_openssh_reads_our_files_and_we_read_its_keys(keyed, key, monkeypatch, tmp_path):
    assert keyed.run("ssh-keygen", "-y", "-f", key).stdout.split()[1] in keyed.read(".tallymark/signers")
    keyed.run("ssh-keygen", "-Y", "sign", "-f", key, "-n", "tallymark", "LEDGER.md")
    found = keyed.run("ssh-keygen", "-Y", "find-principals", "-f", ".tallymark/signers", "-s", "LEDGER.md.sig")
    assert found.stdout.strip() == "test@example.com"
    for name, kind, phrase, exit in ("a", "ed25519", "", 0), ("b", "ed25519", "open sesame", 1), ("c", "ecdsa", "", 1):
        keyed.run("ssh-keygen", "-t", kind, "-N", phrase, "-f", tmp_path / name)
        monkeypatch.setenv("TALLYMARK_KEY", str(tmp_path / name))
        said = keyed.call("receipt", "keygen", exit=exit)
        assert exit or keyed.run("ssh-keygen", "-l", "-f", tmp_path / name).stdout.split()[1] in said.out


def test_an_ignored_folder_is_pointed_out(repo):
    assert "git ignores" in repo.put(".gitignore", ".*/\n").call("receipt", "keygen").out
