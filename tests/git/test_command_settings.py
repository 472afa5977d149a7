"""No setting of the user's or the clone's changes what git prints for a row."""

import pytest

from kit import brief, table
from tallymark.git.command_settings import _DEFAULTS

SETTINGS = {
    "color.ui": "always",
    "color.grep": "always",
    "column.ui": "always",
    "core.abbrev": "20",
    "core.quotePath": "false",
    "blame.showEmail": "true",
    "branch.sort": "-refname",
    "diff.noprefix": "true",
    "diff.context": "0",
    "format.pretty": "oneline",
    "grep.lineNumber": "true",
    "grep.patternType": "fixed",
    "i18n.logOutputEncoding": "ISO-8859-1",
    "log.date": "relative",
    "log.decorate": "full",
    "status.branch": "true",
    "tag.sort": "-refname",
}
COMMANDS = (
    "git grep -h 'x = .' -- src",
    "git log -p",
    "git log --oneline",
    "git ls-files",
    "git tag",
    "git branch",
    "git blame src/b.py",
    "git status --short --untracked-files=no -- src",
    "git rev-list --all --count",
)


@pytest.fixture
def recorded(repo):
    """`repo` with a row for the checksum of each command's output, as git prints it by default."""
    repo.put("café.txt", "").commit("Café")
    repo.put("src/b.py", "x = 2\ny = 4\n").push()
    for name in ("a", "b"):
        repo.git("tag", name)
        repo.git("branch", name)
    commands = [f"{command} | cksum" for command in COMMANDS]
    rows = (f"DRV-{n} ; {repo.run('sh', '-c', each).stdout.strip()} ; `{each}`" for n, each in enumerate(commands, 1))
    return repo.put("AGENTS.md", table("ID ; VALUE ; COMMAND", *rows))


@pytest.mark.parametrize("scope", ["--global", "--local"])
def test_settings_change_no_value(recorded, scope):
    mailmap = recorded.put(".git/mailmap", "Other <test@example.com>\n").path / ".git/mailmap"
    for name, value in {**SETTINGS, "mailmap.file": str(mailmap)}.items():
        recorded.git("config", scope, name, value)
    assert brief(recorded.check(only=["claim"])) == []
    recorded.git("config", scope, "diff.default.binary", "true")
    assert brief(recorded.check(only=["claim"])) == []


def test_each_default_is_what_git_does_with_no_setting(recorded):
    for name, value in _DEFAULTS.items():
        recorded.git("config", name, value)
    assert brief(recorded.check(only=["claim"]), "fail", "pending", "note") == []


def test_replace_refs_grafts_and_notes_change_no_value(recorded):
    recorded.git("notes", "add", "--message", "A note")
    recorded.git("replace", "--graft", "HEAD")
    recorded.put(".git/info/grafts", recorded.git("rev-parse", "HEAD") + "\n")
    assert brief(recorded.check(only=["claim"])) == []


def test_what_git_needs_to_work_is_kept(repo, tmp_path):
    (tmp_path / "included").write_text('[color]\nui = always\n[credential "https://a.b"]\nhelper = "!f \\"x\\\\\\""\n')
    repo.git("config", "--global", "include.path", "included")
    repo.git("config", "--global", "alias.mine", "version")
    repo.claim("1", "git ls-remote origin main | wc -l").invariant("git mine 2>/dev/null", expect=1)
    repo.add(table("ID ; VALUE ; COMMAND", "DRV-02 ; 8 ; `git config credential.https://a.b.helper | wc -c`"))
    assert brief(repo.published()) == []
