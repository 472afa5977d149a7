"""Split a command line from a transcript into simple commands.

The splitting is lossy on purpose. A transcript may hold any shell's syntax, or broken syntax, so this never fails: it
drops keywords, assignments and here-documents, and does not expand anything.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tallymark.agents.audit.check_programs import WRAPPER_PROGRAMS, is_known_program
from tallymark.agents.audit.pipefail import PipefailTracker, parse_pipefail_option
from tallymark.util.regexes import lazy_regex

# "<<'EOF' > a.py\nx = 1\nEOF". Group 2 is the rest of the first line, which is still part of the command.
_HERE_DOCUMENT = lazy_regex(r"(?s)(?<!<)<<-? ?\\?['\"]?(\w++)['\"]?([^\n]{0,300}+)(?=\n).*?(?:\n[ \t]*+\1\b|\Z)")
# A comment (`# why`), an operator (`&&`, `2>&1`) or a word (`--name='a b'`).
_TOKEN = lazy_regex(
    r"""(?<!\S)#[^\n]*+|(?P<operator>[0-9&]?>>?(?:&[0-9])?|&&|\|[|&]?|[;\n&()])"""
    r"""|(?P<word>(?:'[^']*+'|"(?:[^"\\]|\\.)*+"|\\.|[^\s;&|()>'"\\])++)""",
    re.DOTALL,
)
# `'a b'` or `"a b"`.
_QUOTED_TEXT = lazy_regex(r"""'([^']*+)'|"((?:[^"\\]|\\.)*+)\"""", re.DOTALL)
# A word that may come before the program: `CI=1`, `then` or `!`.
_COMMAND_PREFIX = lazy_regex(r"\w+=.*|do|then|else|if|while|until|[!{$]|\\\n", re.DOTALL)
# The flag before a shell's inline script: `-c`, `-lc`, `-Command` or `/c`.
_SCRIPT_FLAG = lazy_regex(r"(?i)-[a-z]*c|-command|/c")

_SHELLS = ("bash", "sh", "zsh", "dash", "pwsh", "powershell", "cmd")
# With one of these, a wrapper does not run the program that it names: `uv add pytest`, `command -v pytest`.
_NON_WRAPPING_ARGUMENTS = {"pip", "add", "install", "i", "remove", "uninstall", "build", "-v"}
_MAX_NESTING = 3


class SimpleCommand(NamedTuple):
    """A program with its arguments, and how it is joined to the next one."""

    words: Sequence[str]
    output_files: list[str]  # Where its standard output is redirected.
    next_operator: str  # Empty at the end of the text.
    has_pipefail: bool  # Whether `pipefail` is on in the shell that reads `next_operator`.


def split_command_line(command: str, *, depth: int = 0, has_pipefail: bool = False) -> Iterator[SimpleCommand]:
    """Yield the simple commands without their wrappers, replacing a `bash -c` with the commands of its script."""
    for outer in _split_script(command.replace("\\\n", " "), has_pipefail):
        words = _strip_wrappers(outer.words)
        if depth >= _MAX_NESTING or not _is_inline_script(words):
            yield outer._replace(words=words)
            continue
        # A new shell does not inherit `pipefail`.
        starts_with_pipefail = bool(parse_pipefail_option(words[1:-1]))
        inner_commands = list(split_command_line(words[-1], depth=depth + 1, has_pipefail=starts_with_pipefail))
        if inner_commands:
            last = inner_commands.pop()
            yield from inner_commands
            yield outer._replace(words=last.words, output_files=last.output_files + outer.output_files)


def normalize_program_name(word: str) -> str:
    """Return a program's name in lower case, without its folder, `.exe` or `@version`."""
    file_name = word.replace("\\", "/").rpartition("/")[2]
    return file_name.lower().removesuffix(".exe").partition("@")[0]


def _split_script(script: str, has_pipefail: bool) -> Iterator[SimpleCommand]:
    """Yield the simple commands of one shell's script, as they are written."""
    if "<<" in script:
        script = _HERE_DOCUMENT.sub(r"\2", script)
    pipefail = PipefailTracker(has_pipefail)
    words: list[str] = []
    output_files: list[str] = []
    destination = words  # The list that gets the next word.
    for token in _TOKEN.finditer(script):
        word = token["word"]
        operator = token["operator"]
        if word:
            if not words:
                pipefail.record_first_word(word)
            if words or not _COMMAND_PREFIX.fullmatch(word):
                destination.append(_remove_quotes(word))
            destination = words
        elif not operator or ">&" in operator:  # No file name follows a comment or `2>&1`.
            destination = words
        elif ">" in operator:
            destination = [] if operator.startswith("2") else output_files  # The file for stderr is dropped.
        else:
            pipefail.record_command(words, operator)
            if words:
                yield SimpleCommand(words, output_files, next_operator=operator, has_pipefail=pipefail.is_on)
                words = []
                output_files = []
                destination = words
    if words:
        yield SimpleCommand(words, output_files, next_operator="", has_pipefail=pipefail.is_on)


def _remove_quotes(word: str) -> str:
    return _QUOTED_TEXT.sub(lambda match: match[1] or match[2] or "", word)


def _is_inline_script(words: Sequence[str]) -> bool:
    """Tell whether the command starts a shell on the script in its last word."""
    return len(words) > 2 and normalize_program_name(words[0]) in _SHELLS and bool(_SCRIPT_FLAG.fullmatch(words[-2]))


def _strip_wrappers(words: Sequence[str]) -> Sequence[str]:
    """Skip `timeout 60`, `uv run`, `docker exec app` and the like, up to the first known program."""
    for _ in range(_MAX_NESTING):
        if normalize_program_name(words[0]) in WRAPPER_PROGRAMS and _NON_WRAPPING_ARGUMENTS.isdisjoint(words[1:3]):
            words = words[_find_wrapped_program(words) :]
    return words


def _find_wrapped_program(words: Sequence[str]) -> int:
    """Return the index of the first known program among a wrapper's arguments, or 0 if there is none."""
    for index, word in enumerate(words[1:30], 1):
        if words[index - 1] != "--with" and is_known_program(normalize_program_name(word)):
            return index
    return 0
