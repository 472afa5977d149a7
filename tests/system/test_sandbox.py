"""Real bubblewrap, against canary files and a loopback server. Each attempt is first seen to succeed without it."""

import os
import shlex

import pytest

from kit import brief, only

pytestmark = pytest.mark.usefixtures("bubblewrap")


@pytest.fixture
def home(tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/secret").write_text("canary", "utf-8")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.mark.parametrize("target", ["{home}/written", "~/written", "{repo}/written", "{repo}/.git/objects/written"])
def test_it_cannot_write_outside_its_copy(repo, home, tmp_path, target):
    target = target.format(home=home, repo=repo.path)
    repo.claim("1", f"(mkdir -p $(dirname {target}); touch {target}) 2>/dev/null || true; touch here && echo 1").push()
    assert (brief(repo.check(commands="sandbox")), list(tmp_path.rglob("written"))) == ([], [])
    assert not (repo.path / "here").exists()
    repo.check()
    assert len(list(tmp_path.rglob("written"))) == 1


def test_the_system_and_the_toolkit_are_read_only(repo):
    folders = '/ /usr /etc $(dirname $(command -v tallymark)) $(python -c "import sys; print(sys.prefix)")/lib'
    repo.claim("0", f"for d in {folders}; do test -w $d && echo $d; done | wc -l").push()
    assert brief(repo.check(commands="sandbox")) == []


@pytest.mark.parametrize(
    "command",
    [
        "cat {home}/secret",
        "cat ~/secret",
        "cat link",
        "cat {repo}/untracked",
        "echo $TOKEN",
        "git config remote.origin.url",
    ],
)
def test_it_cannot_read_the_home_folder_or_the_environment(repo, home, monkeypatch, command):
    monkeypatch.setenv("TOKEN", "canary")
    (repo.path / "link").symlink_to(home / "secret")
    repo.claim("0", f"({command.format(home=home, repo=repo.path)} 2>/dev/null || true) | grep -c canary").push()
    repo.put("untracked", "canary").git("remote", "set-url", "origin", "https://canary@github.com/org/log.git")
    assert brief(repo.check(commands="sandbox")) == []
    assert only(repo.check()).actual == "1"


def test_it_cannot_open_a_connection(repo, web):
    web.pages["/"] = "hello"
    code = f"import urllib.request as web; print(web.urlopen('{web.url}').status)"
    repo.claim("200", f"python -c {shlex.quote(code)}").push()
    assert (brief(repo.check(commands="sandbox")), web.requests) == (["fail claim DRV-01"], [])
    assert (brief(repo.check()), web.requests) == ([], ["/"])


@pytest.mark.parametrize(
    ("value", "command"),
    [
        ("2", "git ls-files src | wc -l"),
        ("1", "git rev-list --count origin/main"),
        ("2", "tallymark count entries | cat"),
        ("3", "python -c 'print(1 + 2)'"),
        ("x", "awk '{print $1}' src/a.py > $(mktemp) && echo x"),
    ],
)
def test_honest_commands_get_their_usual_verdict(repo, value, command):
    assert brief(repo.claim(value, command).published(commands="sandbox")) == []
    repo.put("AGENTS.md", "").claim("99", command).commit()
    assert only(repo.check(commands="sandbox"), "fail").actual == value


def test_a_failed_call_and_a_time_out_fail(repo):
    repo.claim("0", "cat missing | wc -l").invariant("sleep 30")
    assert brief(repo.published(commands="sandbox", timeout=1)) == ["fail claim DRV-01", "fail invariant INV-01"]


@pytest.mark.parametrize("committed", [True, False])
def test_the_copy_has_uncommitted_work(repo, committed):
    repo.commit() if committed else repo.git("add", "src")
    (repo.path / "src/b.py").unlink()
    repo.put("src/a.py", "edited\n").put("src/c.py", "staged\n").put("src/d.py", "untracked\n").git("add", "src/c.py")
    before = repo.claim("edited staged", "cat src/* | xargs").git("status", "--porcelain")
    assert brief(repo.check(commands="sandbox", only=["claim"])) == []
    assert repo.git("status", "--porcelain") == before


def test_what_it_leaves_behind_is_deleted_and_leads_nowhere(repo, home, tmp_path):
    (tmp_path / "scratch").mkdir()
    mode = (home / "secret").stat().st_mode
    repo.claim("1", f"mkdir -p d/$(seq -s/ 1 900); ln -s {home}/secret d/link; chmod 500 d; echo 1").push()
    assert repo.cli("--commands", "sandbox", env={**os.environ, "TMPDIR": str(tmp_path / "scratch")}).returncode == 0
    assert (os.listdir(tmp_path / "scratch"), (home / "secret").stat().st_mode) == ([], mode)


def test_a_records_attributes_call_no_filter_of_the_users(repo, tmp_path):
    repo.put(".gitattributes", "*.py filter=theirs").claim("1", "echo 1").push()
    repo.git("config", "--global", "filter.theirs.smudge", f"touch {tmp_path}/canary; cat")
    assert (repo.check(rev="HEAD", commands="sandbox").exit, (tmp_path / "canary").exists()) == (0, False)
    assert (repo.check(rev="HEAD").exit, (tmp_path / "canary").exists()) == (0, False)


def test_a_need_inside_a_submodule_is_absent(repo):
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{repo.commit()},vendor")
    (repo.path / "vendor").mkdir()
    report = repo.claim("1", "wc -l < vendor/a", NEEDS="file:vendor/a").published(commands="sandbox")
    assert brief(report) == ["skip claim DRV-01"]


def test_nothing_that_it_writes_into_its_copy_is_run_outside(repo, tmp_path):
    canary = tmp_path / "canary"
    settings = f"""
[core]
fsmonitor = touch {canary}
[filter "canary"]
clean = touch {canary}; cat
smudge = touch {canary}; cat
[hook "canary"]
command = touch {canary}
event = post-checkout
event = post-index-change
event = reference-transaction
"""
    plant = """
cp -R .git moved && rm -rf .git && echo 'gitdir: moved' > .git
git config include.path "$PWD/settings"
mkdir -p moved/info && echo '* filter=canary' > moved/info/attributes
echo 2
"""
    repo.put("settings", settings).put("plant.sh", plant).claim("2", "sh plant.sh", CROSS_CHECK="`ls src | wc -l`")
    repo.push()
    repo.put("src/a.py", "edited\n").push()
    for command in "check", "history", "witness":
        assert "was not run" not in repo.call(command, "--commands", "sandbox", exit=None).out
    assert not canary.exists()
    repo.run("sh", "plant.sh")
    repo.git("status")
    assert canary.exists()
