import os
import shutil
import sys
import tomllib
import zipfile

import pytest
from packaging.requirements import Requirement

from kit import ROOT, table, with_dependencies
from tallymark.model.dependencies import DEPENDENCIES

BUNDLE = "tools/tallymark.pyz"


def test_it_holds_each_dependency_with_its_licence_and_nothing_compiled(started):
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    needed = with_dependencies(*(Requirement(line).name for line in declared))
    assert {name.lower() for name in needed} == {name.lower() for name in DEPENDENCIES.values()}
    names = zipfile.ZipFile(started.path / BUNDLE).namelist()
    licensed = {name.partition("-")[0] for name in names if "/licenses/LICENSE" in name}
    assert licensed == {"tallymark", *(name.lower().replace("-", "_") for name in needed)}
    assert all(
        name.endswith((".py", ".template", ".css", ".js", "rules.md")) or ".dist-info/" in name for name in names
    )


def test_the_same_toolkit_gives_the_same_bytes(started, forge, tmp_path):
    """One copy is in another place, with other dates and line ends, and one is the bundle itself."""
    shutil.copytree(ROOT / "tools/tallymark", tmp_path / "copy/tallymark", copy_function=shutil.copyfile)
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    source = tmp_path / "copy/tallymark/cli.py"
    source.write_bytes(source.read_bytes().replace(b"\n", b"\r\n"))
    env = {**os.environ, "PYTHONPATH": str(tmp_path / "copy"), "TZ": "Asia/Tokyo", "PYTHONHASHSEED": "5"}
    for name, program in [("moved", ["-m", "tallymark"]), ("bundled", ["-S", started.path / BUNDLE])]:
        other = forge.create(name)
        assert other.run(sys.executable, *program, "init", env=env, umask=0o077).returncode == 0
        assert (other.path / BUNDLE).read_bytes() == (started.path / BUNDLE).read_bytes()


def test_it_reaches_the_installed_toolkits_verdicts_with_each_dependency_in_use(started, web):
    web.pages["/spec"] = "Version v2"
    started.put("package.json", '{"dependencies": {"left": "^1.2.0"}}').put("requirements.txt", "right>=2\n")
    pins = ["PIN-02 ; left ; 2.0.0 ; package.json", "PIN-03 ; right ; 2.1 ; requirements.txt"]
    started.add(table("ID ; SOURCE ; VERSION ; WHERE", *pins, f"PIN-04 ; spec ; v1 ; {web.url}/spec"), "RESEARCH.md")
    started.add("### F3. Tabs\n```yaml\namends:\t[F1]\t\n```").add("### F4. Bad\n```yaml\na: [\n```")
    started.invariant("tallymark count files 'src/*' | grep -x 2").push()
    installed, bundled = (run("--online", "--format", "json") for run in (started.cli, started.door))
    assert (bundled.returncode, bundled.stdout) == (1, installed.stdout)
    assert [word for word in ("PIN-02", "PIN-03", "PIN-04", "INV-01") if word in bundled.stdout] == ["PIN-02", "PIN-04"]


def test_no_file_of_the_repository_stands_in_for_a_module(started):
    for name in ("git/__init__.py", "mistune.py", "hashlib.py", "zipfile.py", "tallymark.py", "tools/json.py"):
        started.put(name, "raise SystemExit(7)")
    started.push()
    assert started.door().returncode == 0


@pytest.mark.parametrize("content", [None, b"", b"raise SystemExit(0)", b"PK\5\6" + bytes(18)])
def test_a_missing_or_damaged_bundle_is_exit_1(started, content):
    started.put(BUNDLE, content) if content is not None else (started.path / BUNDLE).unlink()
    done = started.door()
    assert (done.returncode, "nothing was checked" in done.stderr) == (1, True)


def test_the_cache_keeps_bytecode_heals_and_is_not_needed(started, tmp_path):
    def run(cache):
        env = {**os.environ, "XDG_CACHE_HOME": str(cache), "PYTHONDONTWRITEBYTECODE": "1"}
        return started.run(sys.executable, "-S", BUNDLE, "count", "entries", env=env).stdout

    assert run(tmp_path / "fresh") == "2\n"
    (unpacked,) = (tmp_path / "fresh/tallymark/bundles").iterdir()
    assert list(unpacked.glob("mistune/__pycache__/*.pyc"))
    (unpacked / "tallymark/cli.py").write_bytes(b"")
    assert run(tmp_path / "fresh") == run(started.path / "LEDGER.md/no-folder") == "2\n"
