"""A stand-in for a GitHub runner: the git calls of actions/checkout v7 with `fetch-depth: 0`, and `run` steps."""

import os
import re
import sys
from functools import reduce

from kit import Clone

ZEROS = "0" * 40


def event(name, ref, sha, before=None, into=None, default="main"):
    """The `github` context. `into` is a pull request's base branch and its tip."""
    payload = {"repository": {"default_branch": default}, "before": before}
    payload |= {"pull_request": {"base": {"sha": into[1]}}} if into else {}
    context = {"event_name": name, "ref": ref, "ref_name": ref.split("/", 2)[2], "sha": sha, "event": payload}
    return context | {"base_ref": into[0] if into else "", "server_url": "https://github.com", "token": "a-token"}


def expand(text, **contexts):
    """`${{ … }}` with paths, strings, `==`, `&&` and `||`, whose values are those of Python's `and` and `or`."""

    def look_up(match):
        value = reduce(lambda value, key: (value or {}).get(key), match[0].split("."), contexts)
        return match[0] if match[0][0] == "'" else repr(value)

    def evaluate(match):
        code = re.sub(r"'[^']*'|[a-z][\w.-]*", look_up, match[1]).replace("&&", "and").replace("||", "or")
        return eval(f"({code})") or ""

    return re.sub(r"(?s)\$\{\{(.*?)\}\}", evaluate, text)


def check_out(forge, github):
    runner = Clone(forge.folder / f"runner-{len(os.listdir(forge.folder))}")
    runner.path.mkdir()
    runner.git("init", "--quiet")
    runner.git("remote", "add", "origin", "https://github.com/org/log")
    kind, name = github["ref"].split("/")[1], github["ref_name"]
    refs = ["+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*"]
    refs += [f"+{github['sha']}:refs/remotes/pull/{name}"] if kind == "pull" else []
    runner.git("-c", "protocol.version=2", "fetch", "--no-tags", "--prune", "--no-recurse-submodules", "origin", *refs)
    where = {"heads": ["-B", name, f"refs/remotes/origin/{name}"], "pull": [f"refs/remotes/pull/{name}"]}
    runner.git("checkout", "--force", *where.get(kind, [github["ref"]]))
    return runner


def environment(step, **contexts):
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    return os.environ | {"PATH": path} | {name: expand(value, **contexts) for name, value in step["env"].items()}


def run_steps(runner, steps, more_env=(), /, **contexts):
    """The last `run` step that the job gets to."""
    for step in (step for step in steps if "run" in step):
        assert step["shell"] == "bash"
        assert "${{" not in step["run"], "an expression in a script would be run as code"
        env = environment(step, **contexts) | dict(more_env)
        if (
            done := runner.run("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"], env=env)
        ).returncode:
            break
    return done
