"""Running GitHub workflows under act, on the host. The actions that need GitHub have stand-ins in tests/actions."""

import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from kit import ROOT, Clone

ZEROS = "0" * 40
OUR_ACTION = "OWNER/tallymark@COMMIT"  # As the manual writes it.


class Event(NamedTuple):
    name: str
    ref: str
    sha: str
    payload: dict


class Job(NamedTuple):
    """What became of a workflow's job."""

    is_green: bool
    findings: list[str]  # The titles of its annotations that are no notes.
    log: str


def run_workflow(forge, workflow, event, default="main"):
    """Run a workflow's text for an event of the repository org/log. Act has no network and no container engine."""
    folder = Path(tempfile.mkdtemp(dir=forge.folder))
    payload = {"repository": {"default_branch": default}, **event.payload}
    home = Clone(folder).put("workflow.yml", workflow).put("event.json", json.dumps(payload))
    actions = {f"actions/{path.name}@v7": path for path in (ROOT / "tests/actions").iterdir()}
    if OUR_ACTION in workflow:
        actions[OUR_ACTION] = _copy_our_action(folder / "action")
    context = {"GITHUB_REPOSITORY": "org/log", "GITHUB_REF": event.ref, "SHA_REF": event.sha}
    argv = [
        *("bwrap", "--unshare-net", "--dev-bind", "/", "/"),
        *("act", event.name, "--workflows=workflow.yml", "--eventpath=event.json", "--secret=GITHUB_TOKEN=a-token"),
        *("--platform=ubuntu-latest=-self-hosted", "--no-skip-checkout", "--action-offline-mode"),
        *("--container-daemon-socket=-", "--no-cache-server", f"--action-cache-path={folder / 'act'}"),
        *(f"--local-repository={name}={path}" for name, path in actions.items()),
        *(f"--env={name}={value}" for name, value in (context | {"TESTS_PYTHON": sys.executable}).items()),
    ]
    env = {"ACT_DISABLE_VERSION_CHECK": "1", "DOCKER_HOST": f"unix://{folder / 'none'}", "HOME": str(folder)}
    done = home.run(*argv, env=os.environ | env)
    log = done.stdout + done.stderr
    assert re.search("(?m)(holds|fails|pending): ", log), log
    return Job(done.returncode == 0, re.findall(r"::\w+ .*title=((?:fail|pending|skip) .*?)::", log), log)


def _copy_our_action(folder):
    """Copy the files that the action needs, since act would copy the whole checkout with its environments."""
    shutil.copytree(ROOT / "tools", folder / "tools")
    for name in ("action.yml", "check_agents.py", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    return folder
