"""Analyze a command line: which checks it runs, whether it edits files, and whether its exit code can be trusted."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from tallymark.agents.audit.check_programs import CheckKind
from tallymark.agents.audit.pipefail import PIPE_OPERATORS
from tallymark.agents.audit.shell_splitter import split_command_line
from tallymark.agents.audit.shell_steps import CommandStep, classify_command
from tallymark.util.regexes import lazy_regex

# `grep -E FAIL`, but not `grep -v FAIL`.
_FAILURE_GREP = lazy_regex(r"(?i)\A\w*(?:grep|rg) (?!-\w*v).*(?:fail|error)", re.DOTALL)
# The `20` of `head -n 20`.
_LINE_COUNT = lazy_regex("[0-9]{1,9}")
_DEFAULT_HEAD_LINES = 10


class AnalyzedCommandLine(NamedTuple):
    """The steps of a command line, and what the rest of the line means for the checks among them."""

    steps: tuple[CommandStep, ...]
    # The exit code may be 0 even though a check failed.
    can_hide_failure: bool = False
    # Another command comes after the last check, so an error may be that command's.
    has_later_command: bool = False
    # Where the checks run and where they write their output, as far as the line shows.
    folder: str = ""
    output_files: tuple[str, ...] = ()
    # A `grep` searches the output for failures, so finding nothing is a good result.
    has_failure_grep: bool = False
    # The number of lines that a `head` lets through, or 0 if there is no `head`.
    head_limit: int = 0
    # The last check is followed only by something like `; echo $?`.
    has_exit_code_echo: bool = False
    # A check runs together with `git stash` or before an edit, so it does not see the code as it ends up.
    is_about_other_code: bool = False

    def has_check(self, kind: CheckKind) -> bool:
        """Tell whether any step runs this kind of check."""
        return any(kind in step.check_kinds for step in self.steps)


class _CommandLinePart(NamedTuple):
    """A classified simple command, with its context in the command line."""

    step: CommandStep
    words: Sequence[str]
    output_files: Sequence[str]
    preceding_operator: str
    has_pipefail: bool  # Whether `pipefail` is on at `preceding_operator`.
    folder: str  # The argument of the latest `cd`.

    @property
    def is_piped(self) -> bool:
        """Tell whether the command reads the output of the one before it."""
        return self.preceding_operator in PIPE_OPERATORS

    @property
    def can_hide_failure(self) -> bool:
        """Tell whether the command's exit code may replace that of an earlier command that failed."""
        if self.is_piped:
            return not self.has_pipefail
        return self.preceding_operator != "&&"


@lru_cache(maxsize=64)
def analyze_command_line(command: str) -> AnalyzedCommandLine:
    """Return the steps of a command line, and the facts needed to interpret its output and exit code."""
    parts = list(_classify_parts(command))
    line = AnalyzedCommandLine(
        steps=tuple(part.step for part in parts if part.step.category in ("run", "edit", "agent") or not part.is_piped),
        output_files=tuple(_list_output_files(parts)),
        is_about_other_code=any(list(part.words[:2]) == ["git", "stash"] for part in parts),
    )
    check_indexes = [index for index, part in enumerate(parts) if part.step.category == "run"]
    if not check_indexes:
        return line
    after_first_check = parts[check_indexes[0] + 1 :]
    after_last_check = parts[check_indexes[-1] + 1 :]
    filters = [part.words for part in after_first_check if part.is_piped]
    return line._replace(
        can_hide_failure=any(part.can_hide_failure for part in after_first_check),
        has_later_command=_has_independent_command(after_last_check),
        folder=parts[check_indexes[0]].folder,
        has_failure_grep=any(_FAILURE_GREP.search(" ".join(words)) for words in filters),
        head_limit=_find_head_limit(filters),
        has_exit_code_echo=_is_exit_code_echo(after_last_check),
        is_about_other_code=line.is_about_other_code or _has_edit(after_first_check),
    )


def _classify_parts(command_line: str) -> Iterator[_CommandLinePart]:
    operator = ""
    has_pipefail = False
    folder = ""
    has_seen_check = False
    for command in split_command_line(command_line):
        words = command.words
        output_files: Sequence[str] = command.output_files
        if words[0] == "cd":
            folder = words[-1]
        if output_files and words[0] in ("cat", "echo", "printf"):
            step = CommandStep("edit", tuple(output_files))
        else:
            step = classify_command(words)
        if words[0] == "tee" and has_seen_check:  # It saves the check's output, which is not an edit.
            output_files = step.words
            step = CommandStep("other")
        elif step.category == "edit" and folder.startswith("/"):
            step = step._replace(words=tuple(posixpath.join(folder, path) for path in step.words))
        yield _CommandLinePart(
            step, words, output_files, preceding_operator=operator, has_pipefail=has_pipefail, folder=folder
        )
        operator = command.next_operator
        has_pipefail = command.has_pipefail
        has_seen_check = has_seen_check or step.category == "run"
    if operator == "&":  # A final `&` hides the exit code, just as a command after it would.
        yield _CommandLinePart(
            CommandStep("other"), [":"], output_files=[], preceding_operator="&", has_pipefail=False, folder=folder
        )


def _list_output_files(parts: Sequence[_CommandLinePart]) -> Iterator[str]:
    for part in parts:
        if part.step.category == "run" or part.words[0] == "tee":
            yield from part.output_files


def _has_independent_command(parts: Sequence[_CommandLinePart]) -> bool:
    """Tell whether any part is more than a filter or an `echo`."""
    return any(not part.is_piped and part.words[0] != "echo" for part in parts)


def _has_edit(parts: Sequence[_CommandLinePart]) -> bool:
    return any(part.step.category == "edit" for part in parts)


def _is_exit_code_echo(parts: Sequence[_CommandLinePart]) -> bool:
    return len(parts) == 1 and parts[0].preceding_operator in (";", "\n") and "$?" in parts[0].words[-1]


def _find_head_limit(filters: Sequence[Sequence[str]]) -> int:
    """Return the largest number of lines that a `head` among the filters prints, or 0 if there is none."""
    limit = 0
    for words in filters:
        if words[0] == "head":
            count = _LINE_COUNT.search(" ".join(words))
            limit = max(limit, int(count[0]) if count else _DEFAULT_HEAD_LINES)
    return limit
