import json
import os
import shutil

import pytest

from receipting import standings

SETTINGS = ".claude/settings.json"
THEIRS = {
    "permissions": {"allow": ["Bash(echo é)"]},
    "hooks": {
        "PreToolUse": [{"matcher": "Agent|Task", "hooks": [{"type": "command", "command": "./log"}]}],
        "Notification": [{"hooks": [{"type": "prompt", "prompt": "x"}]}],
    },
}


def commands(repo, event):
    return [one["command"] for group in json.loads(repo.read(SETTINGS))["hooks"][event] for one in group["hooks"]]


@pytest.mark.parametrize(("indent", "end", "bom"), [(2, "\n", ""), ("\t", "\r\n", "\ufeff")])
def test_install_merges_once_and_uninstall_gives_back_the_bytes(keyed, indent, end, bom):
    before = bom + (json.dumps(THEIRS, indent=indent, ensure_ascii=False) + "\n").replace("\n", end)
    keyed.put(SETTINGS, before).call("agent-hook", "install")
    installed = keyed.read(SETTINGS)
    hooks = json.loads(installed.removeprefix(bom))["hooks"]
    assert hooks["PreToolUse"][0] == THEIRS["hooks"]["PreToolUse"][0]
    assert {"PostToolUse", "PostToolUseFailure", "SubagentStop", "Stop", "Notification"} <= hooks.keys()
    assert "already" in keyed.call("agent-hook", "install").out
    assert keyed.read(SETTINGS) == installed
    keyed.call("agent-hook", "uninstall")
    assert keyed.read(SETTINGS) == before


@pytest.mark.parametrize(
    "text", ['{"a": 1,}', "// ours\n{}", "[]", '{"hooks": []}', '{"hooks": {"PreToolUse": {}}}', '{"a": 1, "a": 2}']
)
def test_settings_that_cannot_be_merged_are_left_alone(keyed, text):
    assert "nothing was changed" in keyed.put(SETTINGS, text).call("agent-hook", "install", exit=1).err
    assert keyed.read(SETTINGS) == text


def test_the_installed_command_works_and_blocks_once_it_cannot_start(harness):
    repo, event = harness.repo, json.dumps(harness.call("PreToolUse"))
    repo.call("agent-hook", "install")
    (command,) = commands(repo, "PreToolUse")
    assert repo.run("sh", "-c", command, input=event).returncode == 0
    assert standings(repo) == ["requested"]
    done = repo.run(shutil.which("sh"), "-c", command, input=event, env=os.environ | {"PATH": "nowhere"})
    assert done.returncode == 2


def test_the_users_way_to_start_it_is_kept(keyed):
    mine = {"hooks": {"PreToolUse": [{"matcher": "Task", "hooks": [{"command": "uv run tallymark agent-hook"}]}]}}
    keyed.put(SETTINGS, json.dumps(mine)).call("agent-hook", "install")
    assert commands(keyed, "PreToolUse") == ["uv run tallymark agent-hook || exit 2"]
    assert commands(keyed, "SubagentStop") == ["uv run tallymark agent-hook"]


def test_a_missing_key_is_pointed_out(repo):
    assert "each dispatch will be refused" in repo.call("agent-hook", "install", "--local").out
    assert [name for name in repo.files() if name.startswith(".claude")] == [".claude/settings.local.json"]
    assert "settings.local.json has the hooks" in repo.call("agent-hook", "uninstall").out


def gate(repo, **handler):
    return repo.put(SETTINGS, json.dumps({"hooks": {"PreToolUse": [{"matcher": "Agent|Task", "hooks": [handler]}]}}))


def test_a_gate_that_cannot_block_is_replaced(keyed):
    gate(keyed, command="cd app && tallymark agent-hook || exit 2", **{"async": True}).call("agent-hook", "install")
    assert "async" not in keyed.read(SETTINGS)
    assert commands(keyed, "SubagentStop") == ["cd app && tallymark agent-hook"]


@pytest.mark.parametrize(
    "handler",
    [
        {"command": "./log && tallymark agent-hook"},
        {"command": "tallymark agent-hook || true"},
        {"command": "tallymark", "args": ["agent-hook"]},
    ],
)
def test_a_hook_that_the_user_reworked_is_neither_lost_nor_doubled(keyed, handler):
    before = gate(keyed, **handler).read(SETTINGS)
    for action in "install", "uninstall":
        assert "in a way of its own" in keyed.call("agent-hook", action, exit=1).err
    assert keyed.read(SETTINGS) == before


def test_hooks_with_the_paths_of_this_machine_are_ours_too(keyed, monkeypatch, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert "this machine's paths" in keyed.call("agent-hook", "install").out
    assert "removed" in keyed.call("agent-hook", "uninstall").out
