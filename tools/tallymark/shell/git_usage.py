"""Work out what a line of shell reads from git: the files, HEAD, other refs or earlier commits."""

import shlex
from collections.abc import Iterator, Sequence
from enum import Flag, auto
from functools import lru_cache

from tallymark.shell.parser import parse_script
from tallymark.shell.script import ShellSyntaxError
from tallymark.util.regexes import lazy_regex


class GitUsage(Flag):
    """What a command reads besides the working tree and the index, which every clone has."""

    TREE_ONLY = 0
    HEAD = auto()
    REFS = auto()  # Branches and tags.
    HISTORY = auto()


# These programs only search or print their arguments, so `git log` in one of them is mere text.
_TEXT_PROGRAMS = ("grep", "egrep", "fgrep", "rg", "sed", "echo", "printf", "test", "[", "[[")
_GIT_OPTIONS_WITH_A_VALUE = ("-C", "-c", "--git-dir", "--work-tree", "--namespace")
_GREP_OPTIONS_WITH_A_VALUE = ("-A", "-B", "-C", "-m", "--max-depth", "--max-count", "--threads")
_TREE_COMMANDS = ("ls-files", "status", "check-ignore", "check-attr", "hash-object", "config", "ls-remote")
# Given no revision, these start from HEAD.
_HEAD_COMMANDS = ("log", "shortlog", "whatchanged", "describe", "blame", "annotate", "show")
_HISTORY_COMMANDS = (
    "log",
    "shortlog",
    "whatchanged",
    "describe",
    "blame",
    "annotate",
    "rev-list",
    "merge-base",
    "name-rev",
    "cherry",
)
_REF_COMMANDS = ("tag", "branch", "for-each-ref", "show-ref", "describe", "name-rev")

# `git log -3` in `python -c "os.system('git log -3')"`.
_EMBEDDED_GIT_CALL = lazy_regex(r"\bgit\b(?![./-])([^|;&)`]{0,500})")
# `log` and `-3` in `, 'log', '-3']`.
_EMBEDDED_WORD = lazy_regex(r"""[^\s'",\[\]]+""")
# `.git/refs/tags` or `.git/packed-refs`.
_REF_FILE = lazy_regex(r"\.git/(?:refs\b|packed-refs)")
# `--all`, `--tags=v*` or `--decorate`.
_REF_OPTION = lazy_regex(r"--(?:all|tags|branches|remotes|glob|decorate)(?:=|\Z)")
# These two match a word that is taken for a ref where a path could stand too. `origin/main` or `refs/tags/v1`:
_FULL_REF_NAME = lazy_regex(r"(?:origin|upstream|refs)/\S+")
# `main`, `v1.2` or `v2`:
_USUAL_REF_NAME = lazy_regex(r"origin|main|master|v?[0-9]+\.[0-9][\w.-]*|v[0-9]+")
# `3f2a9c1`.
_COMMIT_HASH = lazy_regex(r"[0-9a-f]{7,64}")
# `HEAD~2:src` or `v1.0^{tree}`, in parts. `ancestor` is empty unless the revision steps back to a parent.
_REVISION = lazy_regex(r"\^?(?P<name>[^~^:]*+)(?P<ancestor>~|\^(?!\{))?[^:]*+(?P<path>:.*)?")
# The `..` or `...` of `main..HEAD`, but not that of `../docs`.
_RANGE_DOTS = lazy_regex(r"(?<![/.])\.{2,3}(?![/.])")


@lru_cache(maxsize=4096)
def classify_git_usage(command: str) -> GitUsage:
    """Return all that a line of shell is seen to read from git. What a script file does cannot be seen."""
    usage = GitUsage.REFS if _REF_FILE.search(command) else GitUsage.TREE_ONLY
    try:
        calls = [call.text for call in parse_script(command).list_calls() if not call.launched_calls]
    except ShellSyntaxError:
        return usage | _classify_embedded_calls(command)
    for call in calls:
        usage |= _classify_call(call)
    return usage


def _classify_call(call: str) -> GitUsage:
    try:
        words = shlex.split(call)
    except ValueError:
        return _classify_embedded_calls(call)
    for index, word in enumerate(words):  # Assignments and programs such as `sudo` may come first.
        program = word.rpartition("/")[2]
        if program in _TEXT_PROGRAMS:
            return GitUsage.TREE_ONLY
        if program in ("git", "git.exe"):
            return _classify_git_arguments(words[index + 1 :])
    usage = _classify_embedded_calls(call)
    if any(map(_FULL_REF_NAME.fullmatch, words[1:])) and words[0].endswith("sh"):
        usage |= GitUsage.REFS  # As in `./check.sh origin/main`.
    return usage


def _classify_embedded_calls(text: str) -> GitUsage:
    """Classify each call of git in text that is not plain shell, such as a line of Python."""
    usage = GitUsage.TREE_ONLY
    for match in _EMBEDDED_GIT_CALL.finditer(text):
        usage |= _classify_git_arguments(_EMBEDDED_WORD.findall(match[1]))
    return usage


def _classify_git_arguments(words: Sequence[str]) -> GitUsage:
    """Classify one call, given the words after `git`."""
    subcommand, arguments = split_git_subcommand(words)
    if subcommand in _TREE_COMMANDS or "--show-current" in arguments:
        return GitUsage.TREE_ONLY
    usage = GitUsage.TREE_ONLY
    for word in _list_possible_revisions(subcommand, arguments):
        usage |= _classify_revision_range(word, subcommand)
    if subcommand != "grep" and any(map(_REF_OPTION.match, arguments)):
        usage |= GitUsage.REFS
    if subcommand in _HEAD_COMMANDS and not usage:
        usage |= GitUsage.HEAD
    if subcommand in _HISTORY_COMMANDS:
        usage |= GitUsage.HISTORY
    if subcommand in _REF_COMMANDS:
        usage |= GitUsage.REFS
    return usage


def split_git_subcommand(words: Sequence[str]) -> tuple[str, Sequence[str]]:
    """Return the subcommand and its arguments, without git's own options and the paths after `--`."""
    index = 0
    while index < len(words) and words[index].startswith("-"):
        index += 2 if words[index] in _GIT_OPTIONS_WITH_A_VALUE else 1
    if index >= len(words):
        return "", ()
    end = words.index("--", index) if "--" in words[index:] else len(words)
    return words[index], words[index + 1 : end]


def _list_possible_revisions(subcommand: str, arguments: Sequence[str]) -> Iterator[str]:
    """List the arguments that are neither options nor the patterns of `git grep`."""
    is_grep = subcommand == "grep"
    is_pattern_next = is_grep and not any(word.startswith(("-e", "-f")) for word in arguments)
    words = iter(arguments)
    for word in words:
        if is_grep and word in ("-e", "-f", *_GREP_OPTIONS_WITH_A_VALUE):
            next(words, None)
        elif word.startswith("-"):
            continue
        elif is_pattern_next:
            is_pattern_next = False
        else:
            yield word


def _classify_revision_range(word: str, subcommand: str) -> GitUsage:
    """Classify `A`, `A..B` or `A...B`. A side of a range that is left out means HEAD."""
    sides = _RANGE_DOTS.split(word, maxsplit=1)
    if len(sides) == 1 or word == "..":
        return _classify_revision(word, subcommand)
    usage = GitUsage.HISTORY
    for side in sides:
        # A side cannot be a path, so an unknown name is a ref.
        usage |= _classify_revision(side or "HEAD", subcommand) or GitUsage.REFS
    return usage


def _classify_revision(word: str, subcommand: str) -> GitUsage:
    """Classify one revision. A word that does not look like one is taken for a path."""
    revision = _REVISION.fullmatch(word)
    if not revision or not revision["name"]:
        return GitUsage.TREE_ONLY
    name = revision["name"]
    history = GitUsage.HISTORY if revision["ancestor"] else GitUsage.TREE_ONLY
    if name in ("HEAD", "@"):
        return GitUsage.HEAD | history
    if _COMMIT_HASH.fullmatch(name):
        return GitUsage.HISTORY
    is_ref_with_path = revision["path"] is not None and subcommand in ("show", "cat-file", "ls-tree")
    if is_ref_with_path or _FULL_REF_NAME.fullmatch(name) or _USUAL_REF_NAME.fullmatch(name):
        return GitUsage.REFS | history
    return GitUsage.TREE_ONLY
