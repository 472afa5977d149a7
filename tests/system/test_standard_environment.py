import os
import shutil
import subprocess
import sys
import venv

import pytest

from kit import ROOT, brief, table
from tallymark.system.shells import find_windows_bash
from tallymark.system.standard_environment import standardize_environment

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX locales and virtual environments")


def test_the_users_preferences_change_no_value(repo, monkeypatch):
    preferences = {"LC_ALL": "C", "TZ": "JST-9", "QUOTING_STYLE": "c", "PYTHONIOENCODING": "cp1252"}
    for name, value in {**preferences, "GIT_ICASE_PATHSPECS": "1"}.items():
        monkeypatch.setenv(name, value)
    rows = (
        "DRV-01 ; 1 ; `echo é | grep -c '^.$'`",
        "DRV-02 ; +0000 ; `date +%z`",
        "DRV-03 ; a.py ; `ls src | head -1`",
        """DRV-04 ; é ; `python -c 'print("é")'`""",
        "DRV-05 ; 0 ; `git ls-files SRC | wc -l`",
        "DRV-06 ; 0 ; `echo é | LC_ALL=C grep -c '^.$'`",
    )
    assert brief(repo.put("AGENTS.md", table("ID ; VALUE ; COMMAND", *rows)).published()) == []


@posix
def test_a_latin_1_locale(repo, tmp_path):
    build = ["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE.ISO-8859-1"]
    if not shutil.which("localedef") or subprocess.run(build, capture_output=True).returncode:
        pytest.skip("localedef cannot build a Latin-1 locale here")
    env = os.environ | {"LOCPATH": str(tmp_path), "LC_ALL": "de_DE.ISO-8859-1", "PYTHONUTF8": "0"}
    repo.put("café.md", "é →\n").put("README.md", "[Café](café.md)\n").claim("1", "grep -c '^é .$' café.md").push()
    assert repo.cli(env=env).returncode == 0
    done = repo.cli("new", "F", "Thé".encode("latin-1"), "--field", "Severity=low", env=env, encoding="latin-1")
    assert (done.returncode, "F3. Thé\n" in repo.read("LEDGER.md")) == (0, True)


@posix
@pytest.mark.parametrize(
    ("marker", "variable", "python"),
    [("", "UV", "theirs"), ("pipx_metadata.json", "", "theirs"), ("", "VIRTUAL_ENV", "ours"), ("", "", "ours")],
)
def test_the_python_of_uvx_or_pipx_hides_no_other(repo, tmp_path, marker, variable, python):
    venv.create(tmp_path / "ours", symlinks=True)
    (tmp_path / "ours" / (marker or "other")).touch()
    repo.put("../theirs/python", "#!/bin/sh\necho theirs\n")
    (tmp_path / "theirs/python").chmod(0o755)
    repo.claim(python, "python -c 'print(\"ours\")'").push()
    env = {name: value for name, value in os.environ.items() if name not in ("UV", "VIRTUAL_ENV")}
    env["PATH"] = f"{tmp_path}/ours/bin:{tmp_path}/theirs:{env['PATH']}"
    env["PYTHONPATH"] = os.pathsep.join(sys.path)
    env[variable or "OTHER"] = str(tmp_path / "ours")
    done = repo.run(tmp_path / "ours/bin/python", ROOT / "check_agents.py", "--only", "claim", env=env)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("programs", "found"),
    [
        (["Windows/System32/bash.exe", "msys/usr/bin/bash.exe", "Git/cmd/git.exe"], "Git/bin/bash.exe"),
        (["Git/mingw64/libexec/git-core/git.exe"], "Git/bin/bash.exe"),
        (["Windows/System32/bash.exe", "scoop/shims/git.exe", "msys/usr/bin/bash.exe"], "msys/usr/bin/bash.exe"),
        (["WINDOWS/system32/bash.exe", "Microsoft/WindowsApps/bash.exe", "MinGit/cmd/git.exe"], None),
    ],
)
def test_the_bash_for_windows(desk, programs, found):
    for name in (*programs, "Git/bin/bash.exe"):
        desk.put(f"c/d/{name}", "")
    drive = desk.path.resolve() / "c/d"
    search_path = os.pathsep.join(str((drive / name).parent) for name in programs)
    assert find_windows_bash(search_path) == (found and str(drive / found))


def test_msys_is_told_to_leave_arguments_alone():
    environment = standardize_environment({}, "win32")
    assert (environment["MSYS_NO_PATHCONV"], environment["MSYS2_ARG_CONV_EXCL"]) == ("1", "*")
