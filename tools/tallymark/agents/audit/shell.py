"""What a command line does: which checks it runs, whether it edits, and whether its exit code is theirs."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from tallymark.agents.audit.check_programs import (
    NO_RUN_ARGUMENTS,
    NON_CHECK_PROGRAMS,
    WRAPPER_PROGRAMS,
    CheckKind,
    detect_check_kinds,
    is_known_program,
)
from tallymark.agents.audit.pipefail import PIPE_OPERATORS, PipefailTracker, parse_pipefail_option
from tallymark.agents.audit.word_lists import make_word_set
from tallymark.util.regexes import lazy_regex

_HERE_DOCUMENT = lazy_regex(r"(?s)(?<!<)<<-? ?\\?['\"]?(\w++)['\"]?([^\n]{0,300}+)(?=\n).*?(?:\n[ \t]*+\1\b|\Z)")
_TOKEN = lazy_regex(
    r"""(?<!\S)#[^\n]*+|(?P<sign>[0-9&]?>>?(?:&[0-9])?|&&|\|[|&]?|[;\n&()])"""
    r"""|(?P<word>(?:'[^']*+'|"(?:[^"\\]|\\.)*+"|\\.|[^\s;&|()>'"\\])++)""",
    re.DOTALL,
)
_QUOTED = lazy_regex(r"""'([^']*+)'|"((?:[^"\\]|\\.)*+)\"""", re.DOTALL)
_LEADS = lazy_regex(r"\w+=.*|do|then|else|if|while|until|[!{$]|\\\n", re.DOTALL)
_SHELLS = ("bash", "sh", "zsh", "dash", "pwsh", "powershell", "cmd")
_AGENTS = make_word_set("claude codex gemini kimi aider opencode copilot cursor-agent coderabbit llm")
_STARTS_AN_AGENT = _AGENTS | make_word_set("--agent --prompt --prompt-file spawn send-keys workmux")
_NO_CODE = lazy_regex(
    r"(?i)\.(?:md|mdx|rst|adoc|log|out|\w*ignore|diff|patch)\Z|(?<!requirements)(?<!cmakelists)\.txt\Z"
    r"|(?:\A|/)(?:\.claude|\.codex|\.git|\.github|dev(?=/\w+\Z))/|(?:\A|/)(?:license|readme|changelog)\Z"
)
_SCRIPT_FLAG = lazy_regex(r"(?i)-[a-z]*c|-command|/c")
_FOR_FAILURES = lazy_regex(r"(?i)\A\w*(?:grep|rg) (?!-\w*v).*(?:fail|error)", re.DOTALL)
_EDITORS = ("sed", "gsed", "perl")
_INSTALLS = {"pip", "add", "install", "i", "remove", "uninstall", "build", "-v"}
_DEEPEST = 3


class CommandStep(NamedTuple):
    """A `script` may run anything, as a commit's hooks may.

    `words` are those of a run, and the paths of an edit where they are known.
    """

    category: Literal["run", "edit", "script", "agent", "remote", "view", "other"]
    words: tuple[str, ...] = ()
    check_kinds: frozenset[CheckKind] = frozenset()


class AnalyzedCommandLine(NamedTuple):
    """A command line. The fields after `steps` are about its checks."""

    steps: tuple[CommandStep, ...]
    # The exit code may be 0 though one failed.
    can_hide_failure: bool
    # Another command comes after one, so an error may be that command's.
    has_later_command: bool
    # Where they run and where they write their output, as far as the line says.
    folder: str
    output_files: tuple[str, ...]
    # A `grep` looks for failures, so to find nothing is good.
    has_failure_grep: bool
    # The lines that a `head` lets through, or 0.
    head_limit: int
    has_exit_code_echo: bool
    # One runs beside a stash, or before an edit.
    is_about_other_code: bool

    def has_check(self, kind: CheckKind) -> bool:
        return any(kind in step.check_kinds for step in self.steps)


def is_code_file(path: str, folder: str) -> bool:
    """Whether a change to this file can undo what a check showed. `folder` is the session's, if that is known."""
    path, folder = path.replace("\\", "/"), folder.replace("\\", "/").rstrip("/")
    if folder and path.startswith(f"{folder}/"):
        path = path[len(folder) + 1 :]
    elif path.startswith(("/tmp/", "/private/tmp/", "/var/folders/", "$")):
        return False
    return not _NO_CODE.search(re.sub(r".*\.claude/worktrees/", "", path[-500:]))


def _simple_commands(command: str, has_pipefail: bool) -> Iterator[tuple[list[str], list[str], str, bool]]:
    """The words of each, the files that its standard output goes to, the sign that follows it, and `pipefail` there."""
    pipefail = PipefailTracker(has_pipefail)
    words, files = list[str](), list[str]()
    into = words
    for token in _TOKEN.finditer(_HERE_DOCUMENT.sub(r"\2", command) if "<<" in command else command):
        if word := token["word"]:
            if not words:
                pipefail.record_first_word(word)
            if words or not _LEADS.fullmatch(word):
                into.append(_QUOTED.sub(lambda match: match[1] or match[2] or "", word))
            into = words
        elif ">" in (sign := token["sign"] or ">&"):
            into = words if ">&" in sign else [] if sign.startswith("2") else files
        else:
            pipefail.record_command(words, sign)
            if words:
                yield words, files, sign, pipefail.is_on
                into, files = (words := []), []
    if words:
        yield words, files, "", pipefail.is_on


def _program(word: str) -> str:
    return word.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe").partition("@")[0]


def _unwrapped(words: Sequence[str]) -> Sequence[str]:
    """Past `timeout 60`, `uv run`, `docker exec app` and the like, to the first program that is known."""
    for _ in range(_DEEPEST):
        if _program(words[0]) in WRAPPER_PROGRAMS and not _INSTALLS.intersection(words[1:3]):
            rest = ((at, _program(word)) for at, word in enumerate(words[1:30], 1) if words[at - 1] != "--with")
            words = words[next((at for at, program in rest if is_known_program(program)), 0) :]
    return words


def _edit(program: str, words: Sequence[str]) -> CommandStep | None:
    if program in ("xargs", "find") and (at := next((at for at, word in enumerate(words) if word in _EDITORS), 0)):
        return _edit(words[at], words[at:]) and CommandStep("edit")
    if program in _EDITORS and any(re.match(r"-[a-zA-Z0]{0,3}i|--in-place", word) for word in words[1:]):
        return CommandStep("edit", tuple(words[-1:]))
    if program == "tee":
        return CommandStep("edit", tuple(word for word in words[1:] if word[:1] not in "-<") or ("/dev/null",))
    is_patch = program in ("apply_patch", "patch") or [program, *words[1:2]] == ["git", "apply"]
    return CommandStep("edit") if is_patch and {"--check", "--stat", "--dry-run"}.isdisjoint(words) else None


def _step(words: Sequence[str]) -> CommandStep:
    program = _program(words[0])
    if kinds := detect_check_kinds(program, words):
        return CommandStep("run", (program, *words[1:]), kinds)
    if edit := _edit(program, words):
        return edit
    if program in ("cat", "tail", "head", "grep", "rg", "less"):
        return CommandStep("view", tuple(words[1:]))
    if program in ("gh", "glab"):
        return CommandStep("remote")
    if program in _AGENTS or (program not in NON_CHECK_PROGRAMS and not _STARTS_AN_AGENT.isdisjoint(words[:40])):
        return CommandStep("agent")
    has_hooks = program == "git" and {"commit", "push"} & set(words[1:4])
    is_idle = program in NON_CHECK_PROGRAMS or "install" in words[1:4] or not NO_RUN_ARGUMENTS.isdisjoint(words[1:])
    return CommandStep("other" if is_idle and not has_hooks else "script")


def _spelled_out(
    command: str, depth: int = 0, has_pipefail: bool = False
) -> Iterator[tuple[Sequence[str], list[str], str, bool]]:
    """The simple commands, with those of a `bash -c` in its place."""
    for whole, files, sign, is_on in _simple_commands(command.replace("\\\n", " "), has_pipefail):
        words = _unwrapped(whole)
        if depth < _DEEPEST and words[2:] and _program(words[0]) in _SHELLS and _SCRIPT_FLAG.fullmatch(words[-2]):
            inner = list(_spelled_out(words[-1], depth + 1, bool(parse_pipefail_option(words[1:-1]))))
            yield from inner[:-1]
            yield from ((last, own + files, sign, is_on) for last, own, _, _ in inner[-1:])
        else:
            yield words, files, sign, is_on


class _Part(NamedTuple):
    """A simple command. `before` is the sign that joins it to the one before."""

    step: CommandStep
    words: Sequence[str]
    output_files: list[str]
    preceding_operator: str
    folder: str
    has_pipefail: bool = False

    @property
    def is_piped(self) -> bool:
        return self.preceding_operator in PIPE_OPERATORS


def _parts(command: str) -> Iterator[_Part]:
    before, folder, has_run = "", "", False
    had_pipefail = False
    for words, files, sign, has_pipefail in _spelled_out(command):
        folder = words[-1] if words[0] == "cd" else folder
        step = CommandStep("edit", tuple(files)) if files and words[0] in ("cat", "echo", "printf") else _step(words)
        if words[0] == "tee" and has_run:
            step, files = CommandStep("other"), list(step.words)
        elif step.category == "edit" and folder.startswith("/"):
            step = step._replace(words=tuple(posixpath.join(folder, path) for path in step.words))
        yield _Part(step, words, files, before, folder, had_pipefail)
        had_pipefail = has_pipefail
        before, has_run = sign, has_run or step.category == "run"
    if before == "&":
        yield _Part(CommandStep("other"), [":"], [], before, folder)


def _head(words: Sequence[str]) -> int:
    number = re.search("[0-9]{1,9}", " ".join(words))
    return int(number[0]) if number else 10


@lru_cache(maxsize=64)
def analyze_command_line(command: str) -> AnalyzedCommandLine:
    parts = list(_parts(command))
    runs = [at for at, part in enumerate(parts) if part.step.category == "run"]
    later, last = (parts[runs[0] + 1 :], parts[runs[-1] + 1 :]) if runs else ([], [])
    filters = [part.words for part in later if part.is_piped]
    return AnalyzedCommandLine(
        steps=tuple(part.step for part in parts if part.step.category in ("run", "edit", "agent") or not part.is_piped),
        can_hide_failure=any(
            part.preceding_operator != "&&" and not (part.is_piped and part.has_pipefail) for part in later
        ),
        has_later_command=any(not part.is_piped and part.words[0] != "echo" for part in last),
        folder=parts[runs[0]].folder if runs else "",
        output_files=tuple(
            file
            for part in parts
            if part.step.category == "run" or part.words[0] == "tee"
            for file in part.output_files
        ),
        has_failure_grep=any(_FOR_FAILURES.search(" ".join(words)) for words in filters),
        head_limit=max((_head(words) for words in filters if words[0] == "head"), default=0),
        has_exit_code_echo=len(last) == 1 and last[0].preceding_operator in (";", "\n") and "$?" in last[0].words[-1],
        is_about_other_code=any(list(part.words[:2]) == ["git", "stash"] for part in parts)
        or any(part.step.category == "edit" for part in later),
    )
