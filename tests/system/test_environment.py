"""Secrets in the environment: commands do not get git's, and no output shows any."""

import pytest

from kit import brief, only

SECRET = "made-up value/4711"


@pytest.fixture(autouse=True)
def password(forge, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", SECRET)


@pytest.mark.parametrize(
    "words",
    [
        "check",
        "check --format json",
        "check --format sarif",
        "check --format github",
        "report --history --output page.html",
        "history",
        "witness",
        "fix",
        "fix DRV-01",
        "init --accept-existing",
        "new F Title",
    ],
)
def test_no_output_and_no_file_has_the_value(repo, tmp_path, monkeypatch, words):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(repo.path / "summary"))
    repo.claim("x", "printenv DB_PASSWORD").invariant('echo "$DB_PASSWORD" >&2; exit 3')
    repo.put("README.md", "It is x<!--=DRV-01-->.\n").push()
    said = repo.call(*words.split(), exit=None)
    assert "4711" not in said.out + said.err
    assert [name for name, data in repo.files().items() if b"value/4711" in data] == []


@pytest.mark.parametrize(
    "command",
    [
        'printf "%0190d%s" 0 "$DB_PASSWORD"',
        "python -c \"import os, urllib.parse as p; print(p.quote_plus(os.environ['DB_PASSWORD']))\"",
        "echo jdbc:postgresql://db/app?password=made$((1 - 2))up",
        "printenv DB_DSN",
        "printenv STORAGE",
        "echo $SPACED_PASSWORD",
        'cat "$QUOTED_PASSWORD"',
        "echo postgres://app:made$((1 - 2))up@db/app",
    ],
)
def test_other_spellings_are_masked(repo, monkeypatch, command):
    monkeypatch.setenv("DB_DSN", "host=db password=made-up-4712")
    monkeypatch.setenv("STORAGE", "AccountName=a;AccountKey=made-up-4713==;")
    monkeypatch.setenv("SPACED_PASSWORD", "made  up 4714")
    monkeypatch.setenv("QUOTED_PASSWORD", "made'up$4715")
    found = only(repo.claim("x", command).published())
    assert "made" not in f"{found.message} {found.actual}"


def test_the_comparison_uses_the_real_text(repo, monkeypatch):
    monkeypatch.setenv("OTHER_TOKEN", "another value")
    repo.claim("`[masked]`", "printenv DB_PASSWORD", CROSS_CHECK="`printenv OTHER_TOKEN`")
    assert brief(repo.published()) == ["fail claim DRV-01"] * 2


def test_a_value_under_a_plain_name_is_shown(repo, monkeypatch):
    monkeypatch.setenv("REGION", "europe-west1")
    assert only(repo.claim("x", "printenv REGION").published()).actual == "europe-west1"


def test_commands_do_not_get_the_token_that_git_fetches_with(repo, monkeypatch):
    settings = {"credential.https://github.com.helper": "!echo password=$FETCH_TOKEN", "team.name": "kept"}
    monkeypatch.setenv("FETCH_TOKEN", "made-up-token")
    monkeypatch.setenv("GIT_CONFIG_COUNT", "2")
    for index, (key, value) in enumerate(settings.items()):
        monkeypatch.setenv(f"GIT_CONFIG_KEY_{index}", key)
        monkeypatch.setenv(f"GIT_CONFIG_VALUE_{index}", value)
    repo.claim("kept", "git config team.name").invariant("env | grep -q FETCH_TOKEN", expect=1)
    assert brief(repo.published()) == []


def test_commands_do_not_get_a_login_that_was_given_to_git(repo):
    repo.claim("it's kept", "git config team.name").invariant("env | grep -q made-up-logi[n]", expect=1)
    repo.call("hook", "install")
    repo.commit()
    settings = "-c", "http.extraHeader=Authorization: made-up-login", "-c", "team.name=it's kept"
    done = repo.run("git", *settings, "push", "origin", "HEAD")
    assert (done.returncode, "holds: " in done.stderr) == (0, True), done.stderr


@pytest.mark.parametrize(
    "url", ["http://localhost:3000?user=a@b.example", "http://localhost:${PORT}/@vite/client", "http://[::1]:80/@a/b"]
)
def test_a_port_is_no_password(repo, url):
    assert only(repo.claim("x", f"echo '{url}'").published()).actual == url
