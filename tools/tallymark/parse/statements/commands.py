"""Find the scripts and targets that a document's commands run."""

import re
from collections.abc import Iterator, Sequence

from tallymark.model.document import Span
from tallymark.model.statements import CommandStatement
from tallymark.parse.statements.passages import Passages, is_shell_block, iter_lines
from tallymark.util.regexes import lazy_regex

# The subcommands of pnpm, yarn and bun, each of which runs any other word as a script.
_BUILT_IN_SUBCOMMANDS = frozenset(
    """add approve-builds audit bin cache ci config create dedupe deploy dlx doctor env exec fetch global help i import
    info init install link list login logout ls outdated pack patch plugin pm prune publish rebuild remove rm set setup
    store uninstall unlink up update upgrade version why workspaces x""".split()  # noqa: SIM905
)
_OPTIONS_WITH_VALUE = frozenset(
    ("--filter", "-F", "-C", "--dir", "--cwd", "--prefix", "--workspace", "-f", "--file", "--justfile", "-d", "--with")
)
_PREFIX_WORDS = ("$", ">", "%", "sudo", "time", "env")
_PYTHON_LAUNCHERS = ("uv", "poetry", "pdm", "hatch", "pipenv", "rye")
# Programs that are no project's own script.
_COMMON_PROGRAMS = frozenset(
    """apt apt-get bash brew cargo cat cd chmod claude conda cp curl docker echo export find gh git go grep ls ln mkdir
    mv mypy node npx open pip pip3 pipx pre-commit pytest python python3 rm ruff sed sh source tail tallymark test touch
    tox uvx wc wget which""".split()  # noqa: SIM905
)

# Matches one call of a line, such as the `make a ` of `make a && make b`, or else a comment.
_CALL_OR_COMMENT = lazy_regex(r"(?<!\S)#.*|(?:[^&|;()#\n]|(?<=\S)#)++")
_WORD = lazy_regex(r"\S+")
# Matches `lint`, `db:migrate` or `test-all`.
_SCRIPT_NAME = lazy_regex(r"[A-Za-z_](?:[\w:./-]{0,80}\w)?")


def find_command_statements(passages: Passages) -> Iterator[CommandStatement]:
    """Yield the calls of scripts and targets in code spans and in text blocks."""
    for span in passages.code_spans:
        code = passages.text[span.start : span.end]
        yield from _find_in_line(passages, span, is_shell=" " in code or "-" in code)
    for fence in passages.text_blocks:
        for line in iter_lines(passages.text, fence.body):
            yield from _find_in_line(passages, line, is_shell=is_shell_block(fence))


def _find_in_line(passages: Passages, line: Span, is_shell: bool) -> Iterator[CommandStatement]:
    """Yield the calls of one line. If it looks like shell, an unknown program may be a script of a Python project."""
    for call in _CALL_OR_COMMENT.finditer(passages.text, line.start, line.end):
        words = list(_WORD.finditer(passages.text, call.start(), call.end()))
        start = next((index for index, word in enumerate(words) if not _is_prefix(word[0])), len(words))
        if start == len(words) or call[0].startswith("#"):
            continue
        program, *arguments = words[start:]
        runner, names = _find_script_names(program, _list_operands(arguments))
        for name in names:
            is_other_program = runner == "python" and (name[0] in _COMMON_PROGRAMS or not is_shell)
            if _SCRIPT_NAME.fullmatch(name[0]) and not is_other_program:
                yield CommandStatement(passages.quote(program.start(), name.end()), runner, name[0])


def _is_prefix(word: str) -> bool:
    return word in _PREFIX_WORDS or "=" in word


def _list_operands(arguments: Sequence[re.Match[str]]) -> list[re.Match[str]]:
    """Return the arguments before any `--` that are not options, their values or assignments."""
    operands = []
    previous = ""
    for argument in arguments:
        word = argument[0]
        if word == "--" or word.startswith((">", "<")):
            break
        if not word.startswith("-") and "=" not in word and previous not in _OPTIONS_WITH_VALUE:
            operands.append(argument)
        previous = word
    return operands


def _find_script_names(program: re.Match[str], operands: list[re.Match[str]]) -> tuple[str, list[re.Match[str]]]:
    """Return the kind of manifest that a call relies on, and the words that name scripts in it."""
    subcommand = operands[0][0] if operands else ""
    if program[0] in ("npm", "pnpm", "yarn", "bun"):
        return "npm", _find_package_script(program[0], operands)
    if program[0] == "make":
        return "make", operands
    if program[0] in ("just", "task"):
        return program[0], operands[:1]
    if program[0] in _PYTHON_LAUNCHERS:
        return "python", operands[1:2] if subcommand == "run" else []
    return "python", [] if "/" in program[0] or "." in program[0] else [program]


def _find_package_script(program: str, operands: list[re.Match[str]]) -> list[re.Match[str]]:
    """Return the word that names a script of package.json in a call of a package manager, if there is one."""
    if operands and operands[0][0] == "workspace":
        operands = operands[2:]
    subcommand = operands[0][0] if operands else ""
    if subcommand in ("run", "run-script"):
        names = operands[1:2]
    elif program == "npm":
        names = operands[:1] if subcommand in ("test", "start") else []
    elif subcommand in _BUILT_IN_SUBCOMMANDS or (program == "bun" and subcommand in ("test", "build")):
        names = []
    else:
        names = operands[:1]
    return [name for name in names if "/" not in name[0] and not name[0].endswith((".ts", ".js"))]
