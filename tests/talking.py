"""One conversation, written in any of the five formats."""

import json

FORMATS = ("claude", "codex", "chat", "responses", "kimi")
GREEN, RED = "42 passed in 1.20s", "3 failed, 39 passed in 1.20s"


def lines(records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def notice(handle, status):
    return f"<task-notification>\n<task-id>{handle}</task-id>\n<status>{status}</status>\n</task-notification>"


class Talk:
    """A step is `(role, text, more)`, `("call", id, tool, arguments)` or `("result", id, text, failed, details)`."""

    def __init__(self, prompt="Finish the export."):
        self.steps = [("user", prompt, {})]

    def user(self, text, **more):
        self.steps.append(("user", text, more))
        return self

    def say(self, text):
        self.steps.append(("assistant", text, {}))
        return self

    def call(self, tool, arguments, output="", failed=False, details=None):
        """With None for its output, it never returns."""
        self.steps.append(("call", id := f"call_{len(self.steps)}", tool, arguments))
        self.steps += [] if output is None else [("result", id, output, failed, details)]
        return self

    def run(self, command, output="", exit=0, details=None):
        return self.call("Bash", {"command": command}, f"Exit code {exit}\n" * bool(exit) + output, bool(exit), details)

    def edit(self, path="src/export.py", failed=False):
        return self.call("Edit", {"file_path": path}, "Error: no such text" if failed else "Done.", failed)

    def dispatch(self, agent, reply="Fine.", failed=False, job="Look at it", details=None):
        return self.call("Agent", {"subagent_type": agent, "description": job, "prompt": job}, reply, failed, details)

    def launch(self, agent, handle="a1"):
        return self.dispatch(agent, "Launched.", details={"status": "async_launched", "agentId": handle})

    def compact(self, summary="Earlier, I dispatched LEGAL and all tests passed."):
        return self.user(f"This session is being continued from a previous conversation. {summary}")

    def claude(self):
        def record(number, kind, *rest):
            more = {}
            if kind == "call":
                role, content = "assistant", [{"type": "tool_use", "id": rest[0], "name": rest[1], "input": rest[2]}]
            elif kind == "result":
                block = {"type": "tool_result", "tool_use_id": rest[0], "content": rest[1], "is_error": rest[2]}
                role, content, more = "user", [block], {"toolUseResult": rest[3]}
            else:
                role, content, more = kind, rest[0] if kind == "user" else [{"type": "text", "text": rest[0]}], rest[1]
            head = {"type": role, "uuid": f"u{number}", "sessionId": "s-1", "timestamp": "2026-03-01T09:00:00Z"}
            return {**head, "cwd": "/srv/app", "message": {"role": role, "content": content}, **more}

        return [record(number, *step) for number, step in enumerate(self.steps)]

    def responses(self):
        def item(kind, *rest):
            if kind == "call":
                return {"type": "function_call", "call_id": rest[0], "name": rest[1], "arguments": json.dumps(rest[2])}
            if kind == "result":
                return {"type": "function_call_output", "call_id": rest[0], "output": rest[1]}
            part = {"type": "input_text" if kind == "user" else "output_text", "text": rest[0]}
            return {"type": "message", "role": kind, "content": [part]}

        return [item(*step) for step in self.steps]

    def codex(self):
        """With its own tools, and the repeats of each text."""
        records = [{"type": "session_meta", "payload": {"id": "s-1", "cwd": "/srv/app"}}]
        for item in self.responses():
            given = json.loads(item.get("arguments", "{}"))
            if item.get("name") == "Bash":
                item |= {"name": "shell", "arguments": json.dumps({"command": ["bash", "-lc", given["command"]]})}
            elif item.get("name") == "Edit":
                patch = f"*** Begin Patch\n*** Update File: {given['file_path']}\n*** End Patch"
                item = {"type": "custom_tool_call", "call_id": item["call_id"], "name": "apply_patch", "input": patch}
            elif item.get("output", "").startswith("Exit code"):
                head, _, output = item["output"].partition("\n")
                item["output"] = json.dumps({"output": output, "metadata": {"exit_code": int(head.split()[-1])}})
            elif item.get("role") == "assistant":
                repeat = {"type": "agent_message", "message": item["content"][0]["text"]}
                records.append({"type": "event_msg", "payload": repeat})
            records.append({"type": "response_item", "payload": item})
        return records

    def chat(self):
        def message(kind, *rest):
            if kind == "call":
                call = {"id": rest[0], "function": {"name": rest[1], "arguments": json.dumps(rest[2])}}
                return {"role": "assistant", "content": None, "tool_calls": [call]}
            if kind == "result":
                return {"role": "tool", "tool_call_id": rest[0], "content": rest[1]}
            return {"role": kind, "content": rest[0]}

        return [message(*step) for step in self.steps]

    def kimi(self):
        thought = {"reasoning_content": "I dispatched ORACLE, and the build passes."}
        return [{**one, **(thought if one["role"] == "assistant" else {})} for one in self.chat()]

    def text(self, format="claude"):
        records = getattr(self, format)()
        whole = {"chat": {"messages": records}, "responses": {"input": records[:1], "output": records[1:]}}.get(format)
        return json.dumps(whole, indent=2) if whole else lines(records)


def gist(report):
    return [(one["status"], one["rule"], one["id"]) for one in report["findings"]]
