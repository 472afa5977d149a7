"""What common programs do with their arguments."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from tallymark.util.regexes import lazy_regex


class OptionSyntax(NamedTuple):
    """The options of a program that decide which of its words are paths."""

    value_letters: str  # The short options that take a value: the rest of their word, or else the next word.
    long_value_options: str = ""  # The pattern of the long options that take the next word, without their dashes.
    pattern_letters: str = ""  # The short options with which a search takes no pattern before its paths.


LISTERS = {
    "ls": OptionSyntax("ITw", r"ignore|hide|sort|format|time-style"),
    "du": OptionSyntax("BdtX", r"exclude|max-depth|threshold|block-size"),
    "tree": OptionSyntax("HILPTo", r"filelimit|charset|sort"),
    "find": OptionSyntax("D"),
    "diff": OptionSyntax("CIUWXx", r"exclude"),
    **dict.fromkeys(["cloc", "scc", "tokei"], OptionSyntax("eist", r"exclude|types?|sort|output|format")),
}
_GREP_SYNTAX = OptionSyntax(
    "ABCDdefm", r"regexp|file|include|exclude(?:-dir|-from)?|directories|max-count|(?:\w+-)?context", "ef"
)
_RIPGREP_SYNTAX = OptionSyntax(
    "ABCEMTdefgjmrt",
    r"regexp|file|i?glob|type(?:-not|-add)?|max-\w+|(?:\w+-)?context|replace|sortr?|colors?|encoding|ignore-file",
    "ef",
)
# These take a pattern before their paths.
SEARCHERS = {
    **dict.fromkeys(["grep", "egrep", "fgrep"], _GREP_SYNTAX),
    "rg": _RIPGREP_SYNTAX,
    "ag": OptionSyntax("ABCGWgmp", r"ignore(?:-dir)?|depth|max-count", "g"),
    "ack": OptionSyntax("ABCTmt", r"type|ignore-(?:dir|file)|max-count", "f"),
    **dict.fromkeys(["fd", "fdfind"], OptionSyntax("EScdejot", r"extension|type|exclude|m(?:ax|in)-depth|size|color")),
}
# These read the files that they are given, and no others.
FILE_READERS = frozenset(
    ("awk", "base64", "bc", "cat", "cksum", "cmp", "column", "comm", "cut", "file", "gawk", "head", "iconv", "join",
     "jq", "md5sum", "nl", "od", "paste", "rev", "sed", "sha1sum", "sha256sum", "sha512sum", "shasum", "sort", "stat",
     "tac", "tail", "uniq", "wc", "xxd", "yq")
)  # fmt: skip
# These read no file. tallymark's own queries read from git what is not on disk.
NON_READERS = frozenset(
    (":", "[", "basename", "break", "continue", "date", "dirname", "echo", "exit", "export", "expr", "false", "local",
     "printenv", "printf", "pwd", "read", "return", "seq", "set", "shift", "sleep", "tallymark", "test", "tr", "true",
     "type", "which", "yes")
)  # fmt: skip
# In a copy of the project, these would first download or build all that it depends on.
PROJECT_RUNNERS = frozenset(
    ("bun", "bunx", "cargo", "docker", "gradle", "gradlew", "hatch", "just", "make", "mvn", "nox", "npm", "npx", "pdm",
     "pipenv", "pnpm", "poetry", "tox", "uv", "yarn")
)  # fmt: skip

_SYNTAXES = LISTERS | SEARCHERS
# A word that makes grep recursive, other than `-r`: `--recursive`, `-drecurse`, or the `recurse` of `-d recurse`.
_RECURSIVE_WORD = lazy_regex(r"--(?:dereference-)?recursive|(?:--directories=|-\w*d)?recurse")
# A long option that takes the place of the pattern: `--regexp=x` or ripgrep's `--files`.
_LONG_PATTERN_OPTION = lazy_regex(r"--(?:regexp|file)(?:=.*)?|--files")
# An option with which ls or find depends on what is in a file: `-la`, `-size` or `-exec`.
_SIZE_OPTION = lazy_regex(r"-(?:size|empty|printf|ls|exec|execdir)|-[1AFRadhrt]*[lsS][1AFRadhrt]*")
# `-o` or `--others`, with which `git ls-files` lists untracked files.
_OTHERS_OPTION = lazy_regex(r"-(?=[a-z]*o)[a-z]++|--others")


def is_known(program: str) -> bool:
    """Tell whether it is known which files a program reads."""
    return program == "git" or any(program in group for group in (LISTERS, SEARCHERS, FILE_READERS, NON_READERS))


def is_listing(program: str, arguments: Sequence[str]) -> bool:
    """Tell whether a call of one of the LISTERS or SEARCHERS looks into folders. grep needs an option for that."""
    if not program.endswith("grep"):
        return True
    letters = "".join(_read_option_letters(word, _GREP_SYNTAX) for word in arguments)
    return "r" in letters.lower() or any(map(_RECURSIVE_WORD.fullmatch, arguments))


def reads_listed_files(program: str, arguments: Sequence[str]) -> bool:
    """Tell whether a listing depends on the contents or the sizes of the files, and not only on their names."""
    if program in ("ls", "find", "tree", "fd", "fdfind"):
        return any(map(_SIZE_OPTION.fullmatch, arguments))
    return "--files" not in arguments


def shows_ignored_files(git_subcommand: str, arguments: Sequence[str]) -> bool:
    """Tell whether a call of git looks at ignored files."""
    if any(word.startswith(("--ignored", "--no-index", "--no-exclude-standard")) for word in arguments):
        return True
    lists_untracked = git_subcommand == "ls-files" and any(map(_OTHERS_OPTION.fullmatch, arguments))
    return lists_untracked and "--exclude-standard" not in arguments


def find_path_operands(program: str, arguments: Sequence[str]) -> list[int]:
    """Return the indexes of the arguments that are paths, in a call of one of the LISTERS or SEARCHERS."""
    if program == "find":  # Its paths come between its options and its first test.
        start = len(list(takewhile(lambda word: word in ("-E", "-H", "-L", "-P"), arguments)))
        paths = list(takewhile(lambda word: not word.startswith(("-", "(", "!")), arguments[start:]))
        return list(range(start, start + len(paths)))
    syntax = _SYNTAXES[program]
    operands: list[int] = []
    is_pattern_given = program not in SEARCHERS
    words = enumerate(arguments)
    for index, word in words:
        if word == "--":
            operands += range(index + 1, len(arguments))
            break
        if not word.startswith("-"):
            operands.append(index)
            continue
        is_pattern_given |= _replaces_pattern(word, syntax)
        if _takes_next_word(word, syntax):
            next(words, None)
    return operands if is_pattern_given else operands[1:]


def _read_option_letters(word: str, syntax: OptionSyntax) -> str:
    """Return the short options in a word, without a value that is joined to them: `re` for grep's `-reneedle`."""
    if not word.startswith("-") or word.startswith("--"):
        return ""
    end = next((index + 1 for index, letter in enumerate(word) if letter in syntax.value_letters), len(word))
    return word[1:end]


def _replaces_pattern(option: str, syntax: OptionSyntax) -> bool:
    if option.startswith("--"):
        return _LONG_PATTERN_OPTION.fullmatch(option) is not None
    return any(letter in syntax.pattern_letters for letter in _read_option_letters(option, syntax))


def _takes_next_word(option: str, syntax: OptionSyntax) -> bool:
    if option.startswith("--"):
        return re.fullmatch(syntax.long_value_options, option.removeprefix("--")) is not None
    has_joined_value = option != f"-{_read_option_letters(option, syntax)}"
    return option[-1] in syntax.value_letters and not has_joined_value
