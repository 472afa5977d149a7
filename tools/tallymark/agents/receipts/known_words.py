"""The words that a receipt may keep: those that tell a reader of the repository nothing new. The rest are masked."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path, PurePosixPath

from tallymark.git.repository import Repository
from tallymark.git.word_search import find_tracked_words
from tallymark.model.receipts import ReadBack
from tallymark.shell.parser import ShellSyntaxError, parse_script
from tallymark.util.regexes import lazy_regex
from tallymark.util.secret_detectors import MASK

# `--name`, `--name=`, `-x`, `--` or `-`.
_OPTION = lazy_regex(r"--[A-Za-z][\w.-]*+(?:=|\Z)|-[A-Za-z]\Z|--?\Z")
# A short option whose value is masked already: `-p[masked]`.
_MASKED_SHORT_OPTION = lazy_regex(rf"-[A-Za-z]{re.escape(MASK)}")
_PROGRAM = lazy_regex(r"[^\s=]++")
_SHELL = lazy_regex(r"(?:\S*[/\\])?(?:ba|da|k|z)?sh(?:\.exe)?")
_SHELL_OPTION = lazy_regex(r"-[a-z]{0,4}c")
# An operator or a redirection of the shell, or else a word with its quoted parts.
_SHELL_TOKEN = lazy_regex(
    r"""(?P<operator>[0-9]?[<>]&[0-9-](?!\w)|[0-9]?[<>]++|\$?\(|[;&|)]++)"""
    r"""|(?:'[^']*+'|"(?:[^"\\]|\\.)*+"|\\.|(?!\$\()[^\s;&|<>()])++""",
    re.DOTALL,
)
_QUOTED = lazy_regex(r"""'([^']*+)'|"([^"]*+)\"""")
_SHELL_SYNTAX = frozenset({"!", "{", "}", "[", "]", "[[", "]]", "if", "then", "else", "elif", "fi", "do", "done"})


class WordFilter:
    """It masks each word that is no program's name, no option's name, and not one that `is_known` accepts."""

    def __init__(self, is_known: Callable[[str], bool]) -> None:
        self._is_known = is_known

    def filter_command(self, command: Sequence[str]) -> tuple[str, ...]:
        """Filter a program and its arguments. Each is one word, except for the script after `sh -c`."""
        words = [self._filter_program(command[0])]
        for index, argument in enumerate(command[1:], 1):
            if _SHELL.fullmatch(command[index - 1]) and _SHELL_OPTION.fullmatch(argument):
                words.append(argument)
            elif index > 1 and _SHELL.fullmatch(command[index - 2]) and _SHELL_OPTION.fullmatch(command[index - 1]):
                words.append(self.filter_script(argument))
            else:
                words.append(self._filter_word(argument))
        return tuple(words)

    def filter_script(self, script: str) -> str:
        """Filter a line of shell. Its operators stay, and so does the program of each call."""
        try:
            calls = parse_script(script).calls
            programs = {call.start + len(call.text) - len(call.text.lstrip()) for call in calls}
        except ShellSyntaxError:
            programs = set()

        def filter_token(token: re.Match[str]) -> str:
            if token["operator"] or token[0] in _SHELL_SYNTAX:
                return token[0]
            if quoted := _QUOTED.fullmatch(token[0]):
                return token[0][0] + self._filter_word(quoted[1] or quoted[2] or "") + token[0][0]
            return self._filter_program(token[0]) if token.start() in programs else self._filter_word(token[0])

        return _SHELL_TOKEN.sub(filter_token, script)

    def filter_read_back(self, back: ReadBack) -> ReadBack:
        """Filter a read-back's line of shell and the texts that it expects."""
        return back._replace(
            command=self.filter_script(back.command),
            expected_texts=tuple(map(self.filter_text, back.expected_texts)),
            missing_texts=tuple(map(self.filter_text, back.missing_texts)),
        )

    def filter_text(self, text: str) -> str:
        """Filter a text in which white space separates the words."""
        return re.sub(r"\S+", lambda word: word[0] if self._is_known(word[0]) else MASK, text)

    def _filter_program(self, word: str) -> str:
        return word if _PROGRAM.fullmatch(word) else self._filter_word(word)

    def _filter_word(self, word: str) -> str:
        if not word or _MASKED_SHORT_OPTION.fullmatch(word) or self._is_known(word):
            return word
        option = _OPTION.match(word)
        if not option:
            return MASK
        value = word[option.end() :]
        return word if not value or self._is_known(value) else option[0] + MASK


def build_word_filter(repository: Repository, use: Callable[[WordFilter], object]) -> WordFilter:
    """Return a filter that knows the repository's tracked paths and words.

    `use` is called once with a filter that only notes which words it is asked about. So git searches for all at once.
    """
    asked: set[str] = set()

    def note_word(word: str) -> bool:
        asked.add(word)
        return False

    use(WordFilter(note_word))
    known = _find_tracked_paths(repository, asked)
    known |= find_tracked_words(repository, asked - known)
    return WordFilter(known.__contains__)


def _find_tracked_paths(repository: Repository, words: Iterable[str]) -> set[str]:
    """Return the words that name a tracked file or its folder, from the current folder or from the root."""
    files = repository.git.run_lines("ls-files", "-z")
    tracked = {*files, *(folder.as_posix() for file in files for folder in PurePosixPath(file).parents)}
    root = repository.root.resolve()

    def is_tracked(word: str, start: Path) -> bool:
        path = Path(os.path.normpath(start / word))
        return path.is_relative_to(root) and path.relative_to(root).as_posix() in tracked

    # In `secret/../README.md`, the part that is dropped may be anything.
    plain = (word for word in words if ".." not in Path(word.lstrip("./\\")).parts)
    return {word for word in plain if is_tracked(word, Path.cwd().resolve()) or is_tracked(word, root)}
