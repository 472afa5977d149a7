"""Mask the words of a command that the repository does not already contain, so that a receipt reveals nothing new."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path, PurePosixPath

from tallymark.git.repository import Repository
from tallymark.git.word_search import find_tracked_words
from tallymark.model.receipts import ReadBack
from tallymark.shell.parser import parse_script
from tallymark.shell.script import ShellSyntaxError
from tallymark.util.regexes import lazy_regex
from tallymark.util.secret_detectors import MASK

# `--name`, `--name=`, `-x`, `--` or `-`.
_OPTION = lazy_regex(r"--[A-Za-z][\w.-]*+(?:=|\Z)|-[A-Za-z]\Z|--?\Z")
# A short option whose value is masked already: `-p[masked]`.
_MASKED_SHORT_OPTION = lazy_regex(rf"-[A-Za-z]{re.escape(MASK)}")
# A program, but not an assignment to a variable: `./deploy.sh`.
_PROGRAM = lazy_regex(r"[^\s=]++")
# `sh`, `/bin/bash`, `zsh.exe`.
_SHELL = lazy_regex(r"(?:\S*[/\\])?(?:ba|da|k|z)?sh(?:\.exe)?")
# The option that passes a script to a shell: `-c`, `-euc`.
_SCRIPT_OPTION = lazy_regex(r"-[a-z]{0,4}c")
# An operator or a redirection of the shell (`&&`, `2>&1`, `$(`), or else a word with its quoted parts (`a="b c"`).
_SHELL_TOKEN = lazy_regex(
    r"""(?P<operator>[0-9]?[<>]&[0-9-](?!\w)|[0-9]?[<>]++|\$?\(|[;&|)]++)"""
    r"""|(?:'[^']*+'|"(?:[^"\\]|\\.)*+"|\\.|(?!\$\()[^\s;&|<>()])++""",
    re.DOTALL,
)
# `'some text'` or `"some text"`.
_QUOTED_WORD = lazy_regex(r"""'([^']*+)'|"([^"]*+)\"""")
_SHELL_SYNTAX = frozenset({"!", "{", "}", "[", "]", "[[", "]]", "if", "then", "else", "elif", "fi", "do", "done"})


class WordFilter:
    """A filter that masks every word except the names of programs and options, and those that `is_known` accepts."""

    def __init__(self, is_known: Callable[[str], bool]) -> None:
        self._is_known = is_known

    def filter_command(self, command: Sequence[str]) -> tuple[str, ...]:
        """Filter a program and its arguments. Each is one word, except for the script after `sh -c`."""
        words = [self._filter_program(command[0])]
        for index, argument in enumerate(command[1:], 1):
            if _is_script_option(command, index):
                words.append(argument)
            elif _is_script_option(command, index - 1):
                words.append(self.filter_script(argument))
            else:
                words.append(self._filter_word(argument))
        return tuple(words)

    def filter_script(self, script: str) -> str:
        """Filter a line of shell. Its operators stay, and so does the program of each call."""
        try:
            calls = parse_script(script).calls
            program_offsets = {call.start + len(call.text) - len(call.text.lstrip()) for call in calls}
        except ShellSyntaxError:
            program_offsets = set()

        def filter_token(match: re.Match[str]) -> str:
            token = match[0]
            if match["operator"] or token in _SHELL_SYNTAX:
                return token
            if quoted := _QUOTED_WORD.fullmatch(token):
                quote = token[0]
                return quote + self._filter_word(quoted[1] or quoted[2] or "") + quote
            if match.start() in program_offsets:
                return self._filter_program(token)
            return self._filter_word(token)

        return _SHELL_TOKEN.sub(filter_token, script)

    def filter_read_back(self, read_back: ReadBack) -> ReadBack:
        """Filter a read-back's line of shell and the texts that it expects."""
        return read_back._replace(
            command=self.filter_script(read_back.command),
            expected_texts=tuple(map(self.filter_text, read_back.expected_texts)),
            missing_texts=tuple(map(self.filter_text, read_back.missing_texts)),
        )

    def filter_text(self, text: str) -> str:
        """Filter a text in which white space separates the words."""
        return re.sub(r"\S+", lambda word: word[0] if self._is_known(word[0]) else MASK, text)

    def _filter_program(self, word: str) -> str:
        return word if _PROGRAM.fullmatch(word) else self._filter_word(word)

    def _filter_word(self, word: str) -> str:
        """Mask a word unless it is known. Of an option such as `--name=value`, only the value is masked."""
        if not word or _MASKED_SHORT_OPTION.fullmatch(word) or self._is_known(word):
            return word
        option = _OPTION.match(word)
        if not option:
            return MASK
        value = word[option.end() :]
        if not value or self._is_known(value):
            return word
        return option[0] + MASK


def _is_script_option(command: Sequence[str], index: int) -> bool:
    """Tell whether the word at an index is the `-c` of `sh -c`."""
    return index > 0 and bool(_SHELL.fullmatch(command[index - 1]) and _SCRIPT_OPTION.fullmatch(command[index]))


def build_word_filter(repository: Repository, apply_filter: Callable[[WordFilter], object]) -> WordFilter:
    """Return a filter that knows the repository's tracked paths and words.

    `apply_filter` must pass every text that will be filtered to the filter that it is given. It is called once, to
    collect the words, so that git can search for all of them at once.
    """
    collected_words: set[str] = set()

    def collect_word(word: str) -> bool:
        collected_words.add(word)
        return False

    apply_filter(WordFilter(collect_word))
    known_words = _find_tracked_paths(repository, collected_words)
    known_words |= find_tracked_words(repository, collected_words - known_words)
    return WordFilter(lambda word: word in known_words)


def _find_tracked_paths(repository: Repository, words: Iterable[str]) -> set[str]:
    """Return the words that name a tracked file or its folder, from the current folder or from the root."""
    files = repository.git.run_lines("ls-files", "-z")
    folders = {folder.as_posix() for file in files for folder in PurePosixPath(file).parents}
    tracked_paths = folders.union(files)
    root = repository.root.resolve()

    def is_tracked(word: str, start: Path) -> bool:
        path = Path(os.path.normpath(start / word))
        return path.is_relative_to(root) and path.relative_to(root).as_posix() in tracked_paths

    # `secret/../README.md` names a tracked file, but the part that `..` cancels may be anything.
    candidates = (word for word in words if ".." not in Path(word.lstrip("./\\")).parts)
    return {word for word in candidates if is_tracked(word, Path.cwd().resolve()) or is_tracked(word, root)}
