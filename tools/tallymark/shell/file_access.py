"""Work out which folders a line of shell lists, and which files it reads."""

import posixpath
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from tallymark.shell import programs
from tallymark.shell.git_usage import split_git_subcommand
from tallymark.shell.launchers import is_launcher
from tallymark.shell.other_languages import find_listed_folders, find_path_strings
from tallymark.shell.parser import parse_script
from tallymark.shell.script import ShellCall, ShellScript, ShellSyntaxError
from tallymark.util.regexes import lazy_regex

ROOT = "."
# The `$` or the backtick that starts an expansion in `jobs/$name`. The group `start` is empty for quoted text.
_EXPANSION = lazy_regex(r"""\\.|'[^']*+'|"(?:[^"$`\\]|\\.|\$(?=["\s]))*+"|(?P<start>[$`"])""")
# `jobs/*.sh`, from the last slash before the first wildcard.
_WILDCARD_TAIL = lazy_regex(r"(?:^|/)[^/]*[*?\[].*")
# A glob that a program expands by itself: `jobs/*.sh`.
_PATH_GLOB = lazy_regex(r"[\w./-]*+\*[\w./*-]++|[\w./-]*/\*")
# A subshell, after which the folder of an earlier `cd` applies again: `(cd a; ls)` or `sh -c`.
_SUBSHELL = lazy_regex(r"[(`]|sh -")
_FILE_TESTS = ("-d", "-e", "-f", "-h", "-L", "-r", "-s", "-w", "-x")
SCRIPT_SUFFIXES = (".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl")
_MAX_WORKING_FOLDERS = 16


class PathPattern(NamedTuple):
    """A path from the repository's root, or a shell glob. It stands for all that is below it too."""

    text: str
    is_glob: bool = False


@dataclass
class FileAccess:
    """What a command is seen to do with the working tree. When unsure, it includes extra paths."""

    listed: set[PathPattern] = field(default_factory=set)  # It sees the names that are on disk there.
    searched: set[PathPattern] = field(default_factory=set)  # It reads every file there.
    opened: set[PathPattern] = field(default_factory=set)  # It reads these, if they are files.
    tested: set[PathPattern] = field(default_factory=set)  # It sees whether these exist.
    arguments: set[PathPattern] = field(default_factory=set)  # The words of an unknown program, which may be paths.
    may_read_any_file: bool = False  # It runs an unknown program, or takes file names from a pipe or a variable.
    git_subcommands: set[str] = field(default_factory=set)
    # The folder and the name of each script or target that it may run with a program such as make or npm.
    project_scripts: set[tuple[str, str]] = field(default_factory=set)


@lru_cache(maxsize=4096)
def find_file_access(command: str) -> FileAccess:
    """Return what a line of shell, or a shell script, does with the working tree. Do not change the result."""
    finder = _AccessFinder(has_subshell=_SUBSHELL.search(command) is not None)
    try:
        finder.add_script(parse_script(command))
    except ShellSyntaxError:
        return FileAccess(listed={PathPattern(ROOT)}, may_read_any_file=True)
    return finder.access


class _Word(NamedTuple):
    """A word without its quotes. For one with an expansion, `text` is the folder that comes before that."""

    text: str
    is_glob: bool = False
    is_expanded: bool = False
    code: str = ""  # All of it, for an interpreter that takes it as a program.


def _parse_word(typed: str, script: ShellScript) -> _Word:
    is_glob = typed in script.globs
    if expansion := next((match for match in _EXPANSION.finditer(typed) if match["start"]), None):
        known_part = typed[: expansion.start()] + typed[expansion.start() :].partition("$")[0].partition("`")[0]
        folder = known_part.replace('"', "").replace("'", "").rpartition("/")[0]
        return _Word(folder or ROOT, is_glob, is_expanded=True, code=typed)
    try:
        text = "".join(shlex.split(typed))
    except ValueError:
        return _Word(ROOT, is_glob, is_expanded=True, code=typed)
    return _Word(text, is_glob, code=text)


class _AccessFinder:
    """Collects the paths that a script's calls use, and follows `cd` from one to the next."""

    def __init__(self, has_subshell: bool) -> None:
        self.access = FileAccess()
        self._has_subshell = has_subshell
        self._folders = {ROOT}  # Where the present call may be running.
        self._visited_folders = {ROOT}
        self._has_unknown_folder = False  # As after `cd "$name"`.

    def add_script(self, script: ShellScript) -> None:
        """Add a script's calls, the scripts in it, and the words that belong to no call."""
        for call in script.calls:
            if call.words:
                self._add_call(call, [_parse_word(word, script) for word in call.words])
        self._folders = set(self._visited_folders)  # It is not known where the rest stands among the calls.
        for nested in script.nested_scripts:
            self.add_script(nested.script)
        other_words = [_parse_word(word, script) for word in script.other_words]
        self._add_globs(other_words)
        self._add_tested(other_words)
        self._add_opened([_parse_word(word, script) for word in script.input_files])
        if script.has_unwatched_script:
            self.access.listed.add(PathPattern(ROOT))

    def _add_call(self, call: ShellCall, words: list[_Word]) -> None:
        self._add_globs(words)
        if is_launcher(words[0].text) and words[0].text != "find":
            self.access.may_read_any_file |= any(word.text == "xargs" for word in words)
            if call.launched_calls:  # The parser has made calls of its own of those.
                return
            known = (index for index, word in enumerate(words) if programs.is_known(posixpath.basename(word.text)))
            words = words[next(known, 0) :]
        program = posixpath.basename(words[0].text)
        arguments = words[1:]
        if program in ("cd", "pushd", "popd"):
            self._change_folder(arguments)
        elif program == "git":
            self._add_git_call(arguments)
        elif program in programs.LISTERS or program in programs.SEARCHERS:
            self._add_listing(program, arguments, reads_pipe=call.has_piped_input and not call.is_launched)
        elif program in programs.FILE_READERS:
            self._add_opened(arguments)
        elif program in ("test", "["):
            self._add_tested(arguments)
        elif program not in programs.NON_READERS:
            self._add_unknown_call(program, words)

    def _resolve(self, words: Iterable[_Word]) -> set[PathPattern]:
        """Return the paths that the words may mean, without those outside the repository."""
        patterns = set()
        for word in words:
            for folder in self._folders:
                path = posixpath.normpath(posixpath.join(folder, word.text))
                if word.text and path.split("/")[0] not in ("", "..", "~"):
                    patterns.add(PathPattern(path, word.is_glob))
        return patterns

    def _add_globs(self, words: Iterable[_Word]) -> None:
        self._add_listed([word for word in words if word.is_glob])

    def _add_listed(self, words: Sequence[_Word]) -> None:
        self.access.listed |= self._resolve(words)
        if words and self._has_unknown_folder:
            self.access.listed.add(PathPattern(ROOT))

    def _add_opened(self, words: Sequence[_Word]) -> None:
        self.access.opened |= self._resolve(word for word in words if not word.is_expanded)
        self.access.may_read_any_file |= any(word.is_expanded for word in words)

    def _add_tested(self, words: Sequence[_Word]) -> None:
        """Add the paths among the words of a test, such as `a` in `-f a`."""
        paths = (word for operator, word in pairwise(words) if operator.text in _FILE_TESTS)
        self.access.tested |= self._resolve(paths)

    def _change_folder(self, arguments: Sequence[_Word]) -> None:
        targets = [word for word in arguments if not word.text.startswith("-")]
        self.access.tested |= self._resolve(targets)
        is_known = len(targets) == 1 and not targets[0].is_expanded and not targets[0].is_glob
        if not is_known or len(self._folders) > _MAX_WORKING_FOLDERS:
            self._folders = set(self._visited_folders)
            self._has_unknown_folder = True
            self.access.may_read_any_file = True
            return
        new_folders = {posixpath.normpath(posixpath.join(folder, targets[0].text)) for folder in self._folders}
        self._folders = new_folders | self._folders if self._has_subshell else new_folders
        self._visited_folders |= new_folders

    def _add_listing(self, program: str, arguments: Sequence[_Word], reads_pipe: bool) -> None:
        """Add a call of a program such as ls, find, grep or rg."""
        texts = [word.text for word in arguments]
        operands = [arguments[index] for index in programs.find_path_operands(program, texts)]
        if not programs.is_listing(program, texts):
            self._add_opened(operands)
            return
        if not operands and not (reads_pipe and program == "rg"):
            operands = [_Word(ROOT)]
        self._add_listed(operands)
        if programs.reads_listed_files(program, texts):
            self.access.searched |= self._resolve(operands)

    def _add_git_call(self, arguments: Sequence[_Word]) -> None:
        """Add a call of git. Only `git grep`, and the options that show untracked files, look at the disk."""
        texts = [word.text for word in arguments]
        subcommand, _ = split_git_subcommand(texts)
        self.access.git_subcommands.add(subcommand)
        if subcommand not in ("grep", "ls-files", "status"):
            return
        start = texts.index(subcommand) + 1
        rest = texts[start:]
        paths = rest[rest.index("--") + 1 :] if "--" in rest else []
        if not paths or "-C" in texts[:start] or any(path.startswith(":") for path in paths):
            paths = [ROOT]
        # A wildcard of git's crosses folders.
        patterns = self._resolve(_Word(_WILDCARD_TAIL.sub("", path) or ROOT) for path in paths)
        if subcommand == "grep":
            self.access.searched |= patterns
        if programs.shows_ignored_files(subcommand, rest):
            self.access.listed |= patterns

    def _add_unknown_call(self, program: str, words: Sequence[_Word]) -> None:
        self.access.may_read_any_file = True
        modules = [word.text.replace(".", "/") for option, word in pairwise(words) if option.text == "-m"]
        self.access.arguments |= self._resolve(_Word(name + end) for name in modules for end in (".py", "/__main__.py"))
        if program in programs.PROJECT_RUNNERS:
            self.access.project_scripts |= {(folder, word.text) for folder in self._folders for word in words[1:]}
            self.access.arguments |= self._resolve(word for word in words[1:] if word.text.endswith(SCRIPT_SUFFIXES))
            return
        values = (word._replace(text=word.text.rpartition("=")[2]) for word in words if not word.is_expanded)
        self.access.arguments |= self._resolve(values)
        self.access.opened |= self._resolve(_Word(path) for word in words for path in find_path_strings(word.code))
        self._add_listed([word._replace(is_glob=True) for word in words if _PATH_GLOB.fullmatch(word.text)])
        self._add_listed([_Word(folder) for word in words for folder in find_listed_folders(word.code)])
