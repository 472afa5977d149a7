"""Classify a simple command by what it does: run a check, edit files, start an agent and so on."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from tallymark.agents.audit.check_programs import NO_RUN_ARGUMENTS, NON_CHECK_PROGRAMS, CheckKind, detect_check_kinds
from tallymark.agents.audit.shell_splitter import normalize_program_name
from tallymark.agents.audit.word_lists import make_word_set
from tallymark.util.regexes import lazy_regex

_AGENT_PROGRAMS = make_word_set("claude codex gemini kimi aider opencode copilot cursor-agent coderabbit llm")
_AGENT_START_WORDS = _AGENT_PROGRAMS | make_word_set("--agent --prompt --prompt-file spawn send-keys workmux")
_STREAM_EDITORS = ("sed", "gsed", "perl")
# `-i`, `-0pi` or `--in-place`.
_IN_PLACE_FLAG = lazy_regex(r"-[a-zA-Z0]{0,3}i|--in-place")


class CommandStep(NamedTuple):
    """What one simple command does.

    A "run" runs a known check. A "script" may run anything, as the hooks of a commit may. A "remote" step talks to
    GitHub or GitLab, and a "view" prints or searches files.
    """

    category: Literal["run", "edit", "script", "agent", "remote", "view", "other"]
    # The command of a run, the arguments of a view, or the paths of an edit if they are known.
    words: tuple[str, ...] = ()
    check_kinds: frozenset[CheckKind] = frozenset()


def classify_command(words: Sequence[str]) -> CommandStep:
    """Return what a simple command does, going by its program and arguments."""
    program = normalize_program_name(words[0])
    if kinds := detect_check_kinds(program, words):
        return CommandStep("run", (program, *words[1:]), kinds)
    if edit := _detect_edit(program, words):
        return edit
    if program in ("cat", "tail", "head", "grep", "rg", "less"):
        return CommandStep("view", tuple(words[1:]))
    if program in ("gh", "glab"):
        return CommandStep("remote")
    if _can_start_agent(program, words):
        return CommandStep("agent")
    if _can_run_checks(program, words):
        return CommandStep("script")
    return CommandStep("other")


def _detect_edit(program: str, words: Sequence[str]) -> CommandStep | None:
    """Return an "edit" step if the command changes files."""
    if program in ("xargs", "find"):
        for index, word in enumerate(words):
            if word in _STREAM_EDITORS:
                return CommandStep("edit") if _has_in_place_flag(words[index:]) else None
    if program in _STREAM_EDITORS and _has_in_place_flag(words):
        return CommandStep("edit", (words[-1],))
    if program == "tee":
        paths = tuple(word for word in words[1:] if word and not word.startswith(("-", "<")))
        return CommandStep("edit", paths or ("/dev/null",))
    return CommandStep("edit") if _is_applying_patch(program, words) else None


def _has_in_place_flag(words: Sequence[str]) -> bool:
    return any(_IN_PLACE_FLAG.match(word) for word in words[1:])


def _is_applying_patch(program: str, words: Sequence[str]) -> bool:
    is_patch = program in ("apply_patch", "patch") or (program == "git" and "apply" in words[1:2])
    return is_patch and {"--check", "--stat", "--dry-run"}.isdisjoint(words)


def _can_start_agent(program: str, words: Sequence[str]) -> bool:
    if program in _AGENT_PROGRAMS:
        return True
    return program not in NON_CHECK_PROGRAMS and not _AGENT_START_WORDS.isdisjoint(words[:40])


def _can_run_checks(program: str, words: Sequence[str]) -> bool:
    """Tell whether a command that is not a known check might run one, itself or through git's hooks."""
    if program == "git" and not {"commit", "push"}.isdisjoint(words[1:4]):
        return True
    return program not in NON_CHECK_PROGRAMS and "install" not in words[1:4] and NO_RUN_ARGUMENTS.isdisjoint(words[1:])
