"""Making receipts in the tests, as a user and as Claude Code would."""

import base64
import io
import json
import sys

import pytest

FOLDER = ".tallymark/receipts"
PROMPT = "Review the dosage table, in private"


def python(code):
    return ["--", sys.executable, "-c", code]


def writes(path, text):
    return python(f"open({path!r}, 'w').write({text!r})")


def run(repo, *args, exit=0):
    """The citation of the receipt."""
    return repo.call("receipt", "run", *args, exit=exit).out.splitlines()[-1]


def proved(repo):
    return run(repo, "--read-back", "echo live", "--expect", "live", "--", "true")


def file_of(repo, citation):
    return repo.path / FOLDER / f"{citation.removeprefix('receipt:')}.json"


def payload(file):
    return base64.b64decode(json.loads(file.read_bytes())["payload"])


def payloads(repo):
    return b"\n".join(map(payload, (repo.path / FOLDER).glob("*.json"))).decode()


def listed(repo):
    return repo.json("receipt", "list")["receipts"]


def standings(repo):
    return [one["standing"] for one in listed(repo)]


def latest(repo):
    return f"receipt:{listed(repo)[-1]['id']}"


class Harness:
    """Sends events in the shape that the reference of Claude Code's hooks gives them."""

    def __init__(self, repo):
        self.repo = repo

    def event(self, name, **fields):
        common = {"session_id": "s-1", "transcript_path": "t.jsonl", "permission_mode": "default"}
        return {**common, "cwd": str(self.repo.path), "hook_event_name": name, **fields}

    def call(self, name, agent="clinic", call="toolu_1", prompt=PROMPT, **fields):
        tool_input = {"description": "Review", "prompt": prompt, "subagent_type": agent}
        return self.event(name, **{"tool_name": "Agent", "tool_use_id": call, "tool_input": tool_input, **fields})

    def send(self, event, exit=0):
        """What it says on stderr. It may never say anything on stdout."""
        data = event if isinstance(event, bytes) else json.dumps(event).encode()
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
            said = self.repo.call("agent-hook", exit=exit)
        assert said.out == ""
        return said.err

    def request(self, exit=0, **more):
        return self.send(self.call("PreToolUse", **more), exit)

    def finish(self, text="Approved.", response=(), **more):
        usual = {"status": "completed", "agentId": "a1", "content": [{"type": "text", "text": text}]}
        return self.send(self.call("PostToolUse", tool_response=usual | dict(response), **more))

    def fail(self, error, **more):
        return self.send(self.call("PostToolUseFailure", error=error, **more))

    def launch(self, id="a1", **more):
        response = {"status": "async_launched", "agentId": id, "prompt": PROMPT, "outputFile": "a1.output"}
        return self.send(self.call("PostToolUse", tool_response=response, **more))

    def stop(self, id="a1", agent="clinic", text="Approved.", exit=0, **more):
        fields = {"agent_id": id, "agent_type": agent, "last_assistant_message": text, "stop_hook_active": False}
        return self.send(self.event("SubagentStop", **fields | more), exit)

    def cancel(self, id="a1"):
        return self.send(self.event("PostToolUse", tool_name="TaskStop", tool_input={"task_id": id}, tool_response={}))

    def review(self, **more):
        self.request(**more)
        self.finish(**more)
        return latest(self.repo)
