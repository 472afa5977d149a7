"""What common programs do with their arguments."""

from collections.abc import Sequence
from itertools import takewhile

from tallymark.util.regexes import lazy_regex

# The value is the pattern of the program's options that take the next word for their value.
LISTERS = {
    "ls": r"-\w*[ITw]|--(?:ignore|hide|sort|format|time-style)",
    "du": r"-\w*[BdtX]|--(?:exclude|max-depth|threshold|block-size)",
    "tree": r"-\w*[HILPTo]|--(?:filelimit|charset|sort)",
    "find": r"-D",
    "diff": r"-\w*[CIUWXx]|--exclude",
    **dict.fromkeys(["cloc", "scc", "tokei"], r"-[eist]|--(?:exclude|types?|sort|output|format)"),
}
_GREP_OPTIONS_PATTERN = r"-\w*[ABCDdefm]|--(?:regexp|file|include|exclude(?:-dir|-from)?|max-count|(?:\w+-)?context)"
_RIPGREP_OPTIONS_PATTERN = (
    r"-\w*[ABCEMTdefgjmrt]"
    r"|--(?:regexp|file|i?glob|type(?:-not|-add)?|max-\w+|(?:\w+-)?context|replace|sortr?|colors?|encoding|ignore-file)"
)
# These take a pattern before their paths.
SEARCHERS = {
    **dict.fromkeys(["grep", "egrep", "fgrep"], _GREP_OPTIONS_PATTERN),
    **dict.fromkeys(["rg", "ag", "ack"], _RIPGREP_OPTIONS_PATTERN),
    **dict.fromkeys(["fd", "fdfind"], r"-\w*[EScdejot]|--(?:extension|type|exclude|m(?:ax|in)-depth|size|color)"),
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

_VALUE_OPTIONS = {program: lazy_regex(pattern) for program, pattern in (LISTERS | SEARCHERS).items()}
# `-rn`, `--recursive`, or the `recurse` of `-d recurse`.
_RECURSIVE_OPTION = lazy_regex(r"-(?=\w*[rR])\w++|--(?:dereference-)?recursive|(?:--directories=)?recurse")
# An option that takes the place of the pattern: `-e`, `-cf`, `--regexp=x` or ripgrep's `--files`.
_PATTERN_OPTION = lazy_regex(r"-[a-zA-Z]*[ef]|-[ef].+|--(?:regexp|file)(?:=.*)?|--files")
# An option with which ls or find depends on what is in a file: `-la`, `-size` or `-exec`.
_SIZE_OPTION = lazy_regex(r"-(?:size|empty|printf|ls|exec|execdir)|-[1AFRadhrt]*[lsS][1AFRadhrt]*")
# `-o` or `--others`, with which `git ls-files` lists untracked files.
_OTHERS_OPTION = lazy_regex(r"-(?=[a-z]*o)[a-z]++|--others")


def is_known(program: str) -> bool:
    """Tell whether it is known which files a program reads."""
    return program == "git" or any(program in group for group in (LISTERS, SEARCHERS, FILE_READERS, NON_READERS))


def is_listing(program: str, arguments: Sequence[str]) -> bool:
    """Tell whether a call of one of the LISTERS or SEARCHERS looks into folders. grep needs an option for that."""
    return not program.endswith("grep") or any(map(_RECURSIVE_OPTION.fullmatch, arguments))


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
        is_pattern_given |= not program.startswith("fd") and _PATTERN_OPTION.fullmatch(word) is not None
        if _VALUE_OPTIONS[program].fullmatch(word):
            next(words, None)
    return operands if is_pattern_given else operands[1:]
