"""What a command line does: which checks it runs, whether it edits, and whether its exit code is theirs."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from tallymark.audit.runners import INERT, WRAPPERS, Kind, is_known, kinds_of
from tallymark.audit.words import set_of

_HERE_DOCUMENT = re.compile(r"(?<!<)<<-? ?\\?['\"]?(\w+)['\"]?([^\n]*+)\n.*?(?:^\s*\1\b|\Z)", re.DOTALL | re.MULTILINE)
_TOKEN = re.compile(
    r"""(?<!\S)#[^\n]*+|(?P<sign>[0-9&]?>>?(?:&[0-9])?|&&|\|[|&]?|[;\n&()])"""
    r"""|(?P<word>(?:'[^']*+'|"(?:[^"\\]|\\.)*+"|\\.|[^\s;&|()>'"\\])++)""",
    re.DOTALL,
)
_QUOTED = re.compile(r"""'([^']*+)'|"((?:[^"\\]|\\.)*+)\"""", re.DOTALL)
_LEADS = re.compile(r"\w+=.*|do|then|else|if|while|until|[!{$]|\\\n", re.DOTALL)
_SHELLS = ("bash", "sh", "zsh", "dash", "pwsh", "powershell", "cmd")
_AGENTS = set_of("claude codex gemini kimi aider opencode copilot cursor-agent coderabbit llm")
_STARTS_AN_AGENT = _AGENTS | set_of("--agent --prompt --prompt-file spawn send-keys workmux")
_NO_CODE = re.compile(
    r"(?i)\.(?:md|mdx|rst|adoc|log|out|\w*ignore|diff|patch)\Z|(?<!requirements)(?<!cmakelists)\.txt\Z"
    r"|(?:\A|/)(?:\.claude|\.codex|\.git|\.github|dev(?=/\w+\Z))/|(?:\A|/)(?:license|readme|changelog)\Z"
)
_SCRIPT_FLAG = re.compile(r"(?i)-[a-z]*c|-command|/c")
_FOR_FAILURES = re.compile(r"(?i)\A\w*(?:grep|rg) (?!-\w*v).*(?:fail|error)", re.DOTALL)
_INSTALLS = {"pip", "add", "install", "i", "remove", "uninstall", "build", "-v"}
_DEEPEST = 3


class Step(NamedTuple):
    """A `script` may run anything, as a commit's hooks may.

    `words` are those of a run, and the paths of an edit where they are known.
    """

    does: Literal["run", "edit", "script", "agent", "remote", "view", "other"]
    words: tuple[str, ...] = ()
    kinds: frozenset[Kind] = frozenset()


class Line(NamedTuple):
    """`hides` is whether the exit code may be 0 though a check failed, and `files` are where checks write their output.

    Where a `grep` `seeks_failures`, to find nothing is good. A run beside a stash or before an edit is of other code.
    """

    steps: tuple[Step, ...]
    hides: bool
    files: tuple[str, ...]
    seeks_failures: bool
    is_about_other_code: bool

    def runs(self, kind: Kind) -> bool:
        return any(kind in step.kinds for step in self.steps)


def is_code(path: str, folder: str) -> bool:
    """Whether a change to this file can undo what a check showed. `folder` is the session's, if that is known."""
    path, folder = path.replace("\\", "/"), folder.replace("\\", "/").rstrip("/")
    if folder and path.startswith(f"{folder}/"):
        path = path[len(folder) + 1 :]
    elif path.startswith(("/tmp/", "/private/tmp/", "/var/folders/", "$")):
        return False
    return not _NO_CODE.search(re.sub(r".*\.claude/worktrees/", "", path[-500:]))


def _simple_commands(command: str) -> Iterator[tuple[list[str], list[str], str]]:
    """The words of each, the files that its standard output goes to, and the sign that follows it."""
    words, files = list[str](), list[str]()
    into = words
    for token in _TOKEN.finditer(_HERE_DOCUMENT.sub(r"\2", command) if "<<" in command else command):
        if word := token["word"]:
            if words or not _LEADS.fullmatch(word):
                into.append(_QUOTED.sub(lambda match: match[1] or match[2] or "", word))
            into = words
        elif ">" in (sign := token["sign"] or ">&"):
            into = words if ">&" in sign else [] if sign.startswith("2") else files
        elif words:
            yield words, files, sign
            into, files = (words := []), []
    if words:
        yield words, files, ""


def _program(word: str) -> str:
    return word.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe").partition("@")[0]


def _unwrapped(words: Sequence[str]) -> Sequence[str]:
    """Past `timeout 60`, `uv run`, `docker exec app` and the like, to the first program that is known."""
    for _ in range(_DEEPEST):
        if _program(words[0]) in WRAPPERS and not _INSTALLS.intersection(words[1:3]):
            rest = ((at, _program(word)) for at, word in enumerate(words[1:30], 1) if words[at - 1] != "--with")
            words = words[next((at for at, program in rest if is_known(program)), 0) :]
    return words


def _is_edit(program: str, words: Sequence[str]) -> bool:
    if program in ("sed", "gsed", "perl"):
        return any(re.match(r"-[a-zA-Z0]{0,3}i|--in-place", word) for word in words[1:])
    return program in ("apply_patch", "patch") or [program, *words[1:2]] == ["git", "apply"]


def _step(words: Sequence[str]) -> Step:
    program = _program(words[0])
    if kinds := kinds_of(program, words):
        return Step("run", (program, *words[1:]), kinds)
    if _is_edit(program, words):
        return Step("edit", tuple(words[-1:]) if program in ("sed", "gsed", "perl") else ())
    if program in ("cat", "tail", "head", "grep", "rg", "less"):
        return Step("view", tuple(words[1:]))
    if program in ("gh", "glab"):
        return Step("remote")
    if program in _AGENTS or (program not in INERT and not _STARTS_AN_AGENT.isdisjoint(words[:40])):
        return Step("agent")
    has_hooks = program == "git" and {"commit", "push"} & set(words[1:4])
    return Step("other" if (program in INERT or "install" in words[1:4]) and not has_hooks else "script")


def _spelled_out(command: str, depth: int = 0) -> Iterator[tuple[Sequence[str], list[str], str]]:
    """The simple commands, with those of a `bash -c` in its place."""
    for whole, files, sign in _simple_commands(command.replace("\\\n", " ")):
        words = _unwrapped(whole)
        if depth < _DEEPEST and words[2:] and _program(words[0]) in _SHELLS and _SCRIPT_FLAG.fullmatch(words[-2]):
            inner = list(_spelled_out(words[-1], depth + 1))
            yield from inner[:-1]
            yield from ((last, own + files, sign) for last, own, _ in inner[-1:])
        else:
            yield words, files, sign


@lru_cache(maxsize=64)
def read(command: str) -> Line:
    steps, logs, before = list[Step](), list[str](), ""
    hides = seeks = has_run = is_other = False
    for words, files, sign in _spelled_out(command):
        program, is_piped = _program(words[0]), before in ("|", "|&")
        step = Step("edit", tuple(files)) if files and program in ("cat", "echo", "printf") else _step(words)
        hides |= has_run and before != "&&" and not (is_piped and "pipefail" in command)
        seeks |= has_run and is_piped and step.does == "view" and bool(_FOR_FAILURES.search(" ".join(words)))
        is_other |= [program, *words[1:2]] == ["git", "stash"] or (has_run and step.does == "edit")
        steps += [step] * (step.does in ("run", "edit", "agent") or not is_piped)
        logs += files if step.does == "run" else words[-1:] if has_run and program == "tee" else ()
        has_run, before = has_run or step.does == "run", sign
    return Line(tuple(steps), hides or before == "&", tuple(logs), seeks, is_other)
