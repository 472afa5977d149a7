"""Find a `|` in a basic regular expression, where it is a literal bar although it looks like "or"."""

import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tallymark.shell.git_usage import split_git_subcommand
from tallymark.shell.parser import parse_script
from tallymark.shell.programs import is_known
from tallymark.shell.script import ShellCall, ShellScript, ShellSyntaxError
from tallymark.util.regexes import lazy_regex

# Matches an option that chooses another syntax: `-qE`, `-F` or `--perl-regexp`.
_OTHER_GREP_SYNTAX = lazy_regex(r"-[A-Za-z]*?[EFP]\w*|--(?:extended-regexp|fixed-strings|perl-regexp)")
# Matches `-E`, `-nr` or `--regexp-extended`.
_OTHER_SED_SYNTAX = lazy_regex(r"-[a-z]*?[Er]\w*|--regexp-extended")
# Matches an option of grep whose value is the next word, and is no pattern: `-A`, `-im` or `--include`.
_OPTION_WITH_VALUE = lazy_regex(r"-[A-Za-z]*[ABCDdfm]|--(?:include|exclude(?:-dir)?|max-(?:count|depth))")
# Matches an option whose pattern is the next word, or the rest of its own: `-qe`, `--regexp=` or `--grep`.
_PATTERN_OPTION = lazy_regex(r"(?:-[A-Za-z]*?e|--(?:regexp|grep|author))(?:$|=)")
# Matches the start of a script of sed up to the end of its first pattern: `/a|b` or `s/a|b`.
_SED_PATTERN = lazy_regex(r"s?/(?P<pattern>(?:\\.|[^/\\])*+)")
# Matches an escaped character, a bracket expression such as `[^|]`, or a bar.
_ESCAPE_BRACKET_OR_BAR = lazy_regex(r"\\.|\[\^?\]?(?:\[:\w+:\]|[^\]])*+\]|\|")
# Matches a part between bars that any line has, such as `^` or ` *`. Nobody writes that as an alternative.
_EMPTY_ALTERNATIVE = lazy_regex(r"(?:[\^$ ]|\\[()]|.\*)*+")
# Matches a substitution such as `$(a | b)`, whose bar is a pipe. The group is a start in single quotes, which has none.
_SUBSTITUTION = lazy_regex(r"(?P<kept>^'[^']*+')|(?<!\\)(?:\$\(.*\)|`.*`)")
_BAR = "\0"
_READING_GIT_SUBCOMMANDS = ("grep", "log", "ls-files", "ls-tree", "rev-list", "show", "diff", "tag", "cat-file")


class LiteralBar(NamedTuple):
    """A pattern whose `|` may be meant as "or"."""

    program: str  # `grep` or `sed`.
    pattern: str
    command_with_alternation: str | None  # The whole command with each such bar as "or", if it is safe to run.


def find_literal_bar(command: str) -> LiteralBar | None:
    """Return the first basic regular expression of grep, git or sed in a command whose `|` is ambiguous, or None."""
    try:
        script = parse_script(command)
        found = list(_iter_patterns(script))
    except (ShellSyntaxError, ValueError):
        return None
    if not found:
        return None
    new_command = command
    for _, _, pattern in found:
        # Between single quotes, a pattern stands in the command as the program gets it.
        new_command = new_command.replace(pattern, _mark_bars(pattern).replace(_BAR, r"\|"))
    program, word, pattern = found[0]
    is_rewritten = new_command != command and word.endswith(("'", '"'))
    can_run_again = is_rewritten and all(map(_is_read_only, script.list_calls()))
    return LiteralBar(program, pattern, new_command if can_run_again else None)


def _is_read_only(call: ShellCall) -> bool:
    """Tell whether a call is known to change nothing, whatever a wider pattern passes to it."""
    program, *arguments = call.words or [":"]
    if program == "git":
        return split_git_subcommand(arguments)[0] in _READING_GIT_SUBCOMMANDS
    is_in_place = program == "sed" and any(word.startswith(("-i", "--in-place")) for word in arguments)
    return (is_known(program) or program in ("xargs", "cd")) and not is_in_place


def _iter_patterns(script: ShellScript) -> Iterator[tuple[str, str, str]]:
    """Yield the program, the word as it is typed, and the pattern in it, for each pattern with such a bar."""
    for call in script.list_calls():
        for program, word in _iter_pattern_words(call):
            pattern = "".join(shlex.split(_SUBSTITUTION.sub(lambda match: match["kept"] or "x", word)))
            if program == "sed":
                address = _SED_PATTERN.match(pattern)
                pattern = address["pattern"] if address else ""
            alternatives = _mark_bars(pattern).split(_BAR)
            if len(alternatives) > 1 and not any(map(_EMPTY_ALTERNATIVE.fullmatch, alternatives)):
                yield program, word, pattern


def _mark_bars(pattern: str) -> str:
    """Replace each bar that is neither escaped nor in brackets with `_BAR`."""
    return _ESCAPE_BRACKET_OR_BAR.sub(lambda match: _BAR if match[0] == "|" else match[0], pattern)


def _iter_pattern_words(call: ShellCall) -> Iterator[tuple[str, str]]:
    """Yield the program and each word of a call that it reads as a basic regular expression."""
    names = [word.rpartition("/")[2] for word in call.words]
    if names[:1] == ["sed"] and not any(map(_OTHER_SED_SYNTAX.fullmatch, call.words)):
        yield from (("sed", word) for word in call.words[1:])
    if names[:1] not in (["grep"], ["git"]) or any(map(_OTHER_GREP_SYNTAX.fullmatch, call.words)):
        return
    if "grep" in names:
        words = _find_option_patterns(call.words) or _find_first_operand(call.words[names.index("grep") + 1 :])
    else:
        words = _find_option_patterns([word for word in call.words if word != "-e"])
    yield from (("grep", word) for word in words)


def _find_option_patterns(words: Sequence[str]) -> list[str]:
    """Return the patterns that are given with an option such as `-e`."""
    patterns = []
    for word, next_word in zip(words, [*words[1:], ""], strict=True):
        if option := _PATTERN_OPTION.match(word):
            patterns.append(word[option.end() :] or next_word)
    return patterns


def _find_first_operand(arguments: Sequence[str]) -> list[str]:
    """Return a list of the first argument that is neither an option nor the value of one, or an empty list."""
    for previous, word in zip(["", *arguments], arguments, strict=False):
        if not word.startswith("-") and not _OPTION_WITH_VALUE.fullmatch(previous):
            return [word]
    return []
