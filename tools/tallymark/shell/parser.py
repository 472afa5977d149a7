"""A parser of one line of shell. It finds each call, and what the line does with that call's exit code."""

import re
import shlex
from dataclasses import dataclass, field
from typing import NamedTuple

from tallymark.model import limits
from tallymark.shell.inner_scripts import count_inner_scripts, find_quoted_script
from tallymark.shell.launchers import LaunchedCommand, find_launched_commands
from tallymark.util.regexes import lazy_regex

# White space, and a comment after it.
_BLANK = lazy_regex(r"(?:[ \t]|\\\n)*+(?:#[^\n]*+)?")
# `&&`, `;;` or `|`, but not the `&` of `&>file`.
_OPERATOR = lazy_regex(r"&&|\|\||;;&?|;&|\|&|[;|()\n]|&(?!>)")
# `2>&`, `<` or `&>>`, but not the `<(` that opens a process substitution.
_REDIRECTION = lazy_regex(r"(?:[0-9]*(?:<<<|<<|<>|<&|>&|>>|>\||[<>])|&>>?)(?!\()")
# A run of characters that is one word to the shell, if it is a reserved one: `then`, `{`, `[[`.
_BARE_WORD = lazy_regex(r"[^\s;&|<>()]++")
# A part of a word in which nothing nests: `abc`, `\;`, `'a b'` or `$'a\n'`.
_PLAIN_PART = lazy_regex(r"""[^\s;&|<>()\\'"`$]++|\\.?|'[^']*+'|\$'(?:[^'\\]|\\.)*+'""", re.DOTALL)
_BACKTICKS = lazy_regex(r"`((?:[^`\\]|\\.)*+)`", re.DOTALL)
# The start of `n=1`, `n+=1` or `n[0]=1`.
_ASSIGNMENT = lazy_regex(r"[A-Za-z_]\w*+(?:\[[^]]*+\])?\+?=")
# `name()` or `function name`.
_FUNCTION = lazy_regex(r"function[ \t]++([\w.:-]++)(?:[ \t]*+\([ \t]*+\))?|([\w.:-]++)[ \t]*+\([ \t]*+\)")
# `set -euo pipefail`, or `set +o pipefail`, which turns it off.
_SETS_PIPEFAIL = lazy_regex(r"set .*([-+])[a-zA-Z]*o +pipefail\b")
_CLOSING_WORDS = ("then", "elif", "else", "fi", "do", "done", "esac", "}")


class ShellSyntaxError(Exception):
    """The line is no valid shell, has syntax that this parser does not know, or has too many calls."""


@dataclass(eq=False)
class ShellCall:
    """A simple command, at `start` to `end` of its script.

    The line may test its exit code (`is_handled`), invert it with `!` (`is_negated`) or end with it (`is_last`).
    `readers` are the calls that come after it in a pipeline. `launched` are the last calls of the commands that it
    starts. A call that `is_launched` is no command to the shell, but arguments of `xargs` or `find`.
    """

    text: str
    start: int = 0
    end: int = 0
    is_handled: bool = False
    is_negated: bool = False
    is_last: bool = False
    is_before_and: bool = False
    is_in_background: bool = False
    has_piped_input: bool = False
    is_launched: bool = False
    pipe_readers: list["ShellCall"] = field(default_factory=list)
    launched_calls: list["ShellCall"] = field(default_factory=list)


@dataclass
class NestedScript:
    """A script that is quoted in another, between backticks, or after `sh -c` or `eval`."""

    start: int
    end: int
    script: "ShellScript"
    has_own_shell: bool


@dataclass
class ShellScript:
    text: str
    calls: list[ShellCall] = field(default_factory=list)
    nested_scripts: list[NestedScript] = field(default_factory=list)
    has_unwatched_script: bool = False  # It has an inner script that could not be parsed, as in `sh -c "$x"`.

    def list_calls(self) -> list[ShellCall]:
        """List its calls, and those of the scripts in it."""
        return [*self.calls, *(call for inner in self.nested_scripts for call in inner.script.list_calls())]


def parse_script(text: str) -> ShellScript:
    parser = _Parser(text)
    try:
        for call in parser.parse():
            call.is_last = True
    except RecursionError:
        raise ShellSyntaxError from None
    return parser.script


class _Word(NamedTuple):
    start: int
    end: int
    text: str


class _Function(NamedTuple):
    """A shell function: its last calls, and a placeholder call for each use, which records how that use is handled."""

    last_calls: list[ShellCall]
    uses: list[ShellCall]


class _Parser:
    """Each method that parses a construct returns its last calls: those whose exit code may become the construct's."""

    def __init__(self, text: str, has_pipefail: bool = False) -> None:
        self.script, self._text, self._at = ShellScript(text), text, 0
        self._has_pipefail = has_pipefail
        self._definitions: list[_Function] = []
        self._functions: dict[str, _Function] = {}  # The latest definition of each name.
        self._previous: list[ShellCall] = []  # The calls whose exit code `$?` would give here.
        self._exits: list[ShellCall] = []  # The calls of `exit` in the shell or subshell that is being parsed.
        self._substituted: list[ShellCall] = []  # The last calls of the latest `$(...)`.

    def parse(self) -> list[ShellCall]:
        last_calls = self._parse_subshell()
        if self._peek():
            raise ShellSyntaxError
        for function in reversed(self._definitions):  # A function's uses may be the last calls of a later one.
            _combine_uses(function)
        return last_calls

    def _peek(self) -> str:
        """Skip white space, and return the operator or the bare word that comes next. It is empty at the end."""
        self._match(_BLANK)
        match = _OPERATOR.match(self._text, self._at) or _BARE_WORD.match(self._text, self._at)
        return match[0] if match else self._text[self._at : self._at + 1]

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self._text, self._at):
            self._at = match.end()
        return match

    def _accept(self, *tokens: str) -> str | None:
        if (token := self._peek()) not in tokens:
            return None
        self._at += len(token)
        return token

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            raise ShellSyntaxError

    def _skip_line_ends(self) -> None:
        while self._accept("\n"):
            pass

    def _is_at(self, *texts: str) -> bool:
        return self._text.startswith(texts, self._at)

    def _parse_subshell(self) -> list[ShellCall]:
        outer_exits, self._exits = self._exits, []
        outer_pipefail = self._has_pipefail
        last_calls = self._parse_list() + self._exits
        self._exits, self._has_pipefail = outer_exits, outer_pipefail
        return last_calls

    def _parse_list(self) -> list[ShellCall]:
        """Parse `a; b & c`."""
        last_calls: list[ShellCall] = []
        self._skip_line_ends()
        while self._peek() not in ("", ")", ";;", ";&", ";;&", *_CLOSING_WORDS):
            last_calls = self._parse_and_or()
            separator = self._accept(";", "&", "\n")
            if separator is None:
                break
            if separator == "&":
                for call in last_calls:
                    call.is_in_background = True
                last_calls = []
            self._previous = last_calls
            self._skip_line_ends()
        return last_calls

    def _parse_and_or(self) -> list[ShellCall]:
        """Parse `a && b || c`, in which `c` handles a failure of `a` as well as one of `b`."""
        last_calls = self._parse_pipeline()
        while operator := self._accept("&&", "||"):
            if operator == "||":
                _mark_handled(last_calls)
                last_calls = []
            for call in last_calls:
                call.is_before_and = True
            self._skip_line_ends()
            last_calls += self._parse_pipeline()
        return last_calls

    def _parse_pipeline(self) -> list[ShellCall]:
        """Parse `! a | b`. Only the exit code of `b` is the pipeline's, unless the script sets `pipefail`."""
        is_negated = self._accept("!")
        first_exit = len(self._exits)
        calls, last_calls = self._parse_pipeline_part()
        while self._accept("|", "|&"):
            del self._exits[first_exit:]  # Each part of a pipeline is a subshell.
            self._skip_line_ends()
            earlier = last_calls if self._has_pipefail else []
            readers, last_calls = self._parse_pipeline_part()
            last_calls = [*earlier, *last_calls, *self._exits[first_exit:]]
            del self._exits[first_exit:]
            for call in calls:
                call.pipe_readers += readers
            for call in readers:
                call.has_piped_input = True
            calls += readers
        for call in last_calls if is_negated else ():
            call.is_negated = not call.is_before_and
        return last_calls

    def _parse_pipeline_part(self) -> tuple[list[ShellCall], list[ShellCall]]:
        """Parse one command, and return all of its calls as well as its last ones."""
        first = len(self.script.calls)
        last_calls = self._parse_command()
        return list(dict.fromkeys([*self.script.calls[first:], *last_calls])), last_calls

    def _parse_command(self) -> list[ShellCall]:
        self._match(_BLANK)
        start = self._at
        if self._skip_test() or self._skip_arithmetic():
            self._skip_redirections()
            return [self._add_call(start, self._at)]
        if function := self._match(_FUNCTION):
            self._skip_line_ends()
            definition = _Function(self._parse_command(), uses=[])
            self._definitions.append(definition)
            self._functions[function[1] or function[2]] = definition
            return []
        if opening := self._accept("(", "{", "if", "while", "until", "for", "case"):
            last_calls = self._parse_compound(opening)
            self._skip_redirections()
            return last_calls
        return self._parse_simple_command()

    def _parse_compound(self, opening: str) -> list[ShellCall]:
        match opening:
            case "(":
                last_calls, closing = self._parse_subshell(), ")"
            case "{":
                last_calls, closing = self._parse_list(), "}"
            case "if":
                last_calls, closing = self._parse_branches(), "fi"
            case "case":
                last_calls, closing = self._parse_cases(), "esac"
            case _:
                if opening == "for":
                    self._skip_loop_words()
                else:
                    _mark_handled(self._parse_list())
                self._expect("do")
                last_calls, closing = self._parse_list(), "done"
        self._expect(closing)
        return last_calls

    def _parse_branches(self) -> list[ShellCall]:
        """Parse what stands between `if` and `fi`."""
        _mark_handled(self._parse_list())
        self._expect("then")
        last_calls = self._parse_list()
        if self._accept("elif"):
            return last_calls + self._parse_branches()
        return last_calls + self._parse_list() if self._accept("else") else last_calls

    def _parse_cases(self) -> list[ShellCall]:
        """Parse what stands between `case` and `esac`."""
        last_calls: list[ShellCall] = []
        self._read_word()
        self._expect("in")
        self._skip_line_ends()
        while self._peek() != "esac":
            self._accept("(")
            while self._read_word() and self._accept("|"):
                pass
            self._expect(")")
            last_calls += self._parse_list()
            self._accept(";;", ";&", ";;&")
            self._skip_line_ends()
        return last_calls

    def _skip_loop_words(self) -> None:
        """Skip what stands between `for` and `do`."""
        self._match(_BLANK)
        if not self._skip_arithmetic():
            self._read_word()
            if self._accept("in"):
                while self._read_word():
                    pass
        self._accept(";")
        self._skip_line_ends()

    def _parse_simple_command(self) -> list[ShellCall]:
        start = end = self._at
        words: list[_Word] = []
        self._substituted = []
        while True:
            self._skip_redirections()
            end = max(end, self._at)
            word = self._read_word()
            if not word:
                break
            end = self._at
            if words or not _ASSIGNMENT.match(word):
                words.append(_Word(end - len(word), end, word))
        if end == start:
            raise ShellSyntaxError
        if not words:  # `n=$(a)` ends with the exit code of `a`.
            return self._substituted
        program = words[0].text
        if function := self._functions.get(program):
            function.uses.append(ShellCall(program))
            return [*function.last_calls, function.uses[-1]]
        if (last_calls := self._parse_quoted_script(words)) is not None:
            return last_calls
        return self._parse_call(words, start, end)

    def _parse_call(self, words: list[_Word], start: int, end: int) -> list[ShellCall]:
        """Add the call of a program or a builtin, and parse the commands that it launches."""
        texts = [word.text for word in words]
        nested_count = len(self.script.nested_scripts)
        call = self._add_call(start, end)
        if texts[0] == "exit":
            self._exits.append(call)
        elif setting := _SETS_PIPEFAIL.match(call.text):
            self._has_pipefail = setting[1] == "-"
        for launch in find_launched_commands(texts):
            call.launched_calls += self._parse_launch(words[launch.start : launch.end], launch)
        if count_inner_scripts(texts) > len(self.script.nested_scripts) - nested_count:
            self.script.has_unwatched_script = True
        return [call, *call.launched_calls]

    def _parse_launch(self, words: list[_Word], launch: LaunchedCommand) -> list[ShellCall]:
        """Parse the command that a launcher such as `xargs` starts."""
        last_calls = self._parse_quoted_script(words) if launch.can_grow else None
        if last_calls is None:
            if not launch.hides_exit_code:
                return []
            last_calls = [self._add_call(words[0].start, words[-1].end)]
            last_calls[0].is_launched = True
        for call in last_calls if launch.is_condition else ():
            call.is_negated = True  # As after `!`, exit code 1 is provided for.
        return last_calls

    def _parse_quoted_script(self, words: list[_Word]) -> list[ShellCall] | None:
        """Parse the script of `sh -c '...'` or `eval '...'`. Return None if there is none, or it is expanded first."""
        found = find_quoted_script([word.text for word in words])
        if not found:
            return None
        script = words[found.position]
        has_pipefail = self._has_pipefail if found.is_eval else found.has_pipefail_option
        if found.is_eval and "pipefail" in script.text:  # It may turn the option off for what follows.
            self._has_pipefail = False
        parser = _Parser(shlex.split(script.text)[0], has_pipefail)
        return self._parse_nested(parser, script.start, script.end, has_own_shell=True)

    def _add_call(self, start: int, end: int) -> ShellCall:
        if len(self.script.calls) == limits.MAX_PARSED_CALLS:
            raise ShellSyntaxError
        self._previous = []
        self.script.calls.append(ShellCall(self._text[start:end], start, end))
        return self.script.calls[-1]

    def _parse_nested(self, parser: "_Parser", start: int, end: int, *, has_own_shell: bool) -> list[ShellCall]:
        last_calls = parser.parse()
        self.script.has_unwatched_script |= parser.script.has_unwatched_script
        self.script.nested_scripts.append(NestedScript(start, end, parser.script, has_own_shell))
        return last_calls

    def _skip_redirections(self) -> None:
        """Skip each redirection, but not the white space after the last."""
        while True:
            before = self._at
            self._match(_BLANK)
            redirection = self._match(_REDIRECTION)
            if not redirection:
                self._at = before
                return
            is_here_document = redirection[0].lstrip("0123456789") == "<<"
            if is_here_document or not self._read_word():
                raise ShellSyntaxError

    def _read_word(self) -> str:
        """Return the next word as it is typed, or nothing if an operator comes first."""
        self._match(_BLANK)
        start = self._at
        while True:
            if self._is_at("<(", ">("):
                self._at += 2
                self._parse_compound("(")
            elif self._is_at("(") and _ASSIGNMENT.fullmatch(self._text, start, self._at):  # An array.
                self._at += 1
                while self._read_word():
                    pass
                self._expect(")")
            elif not (self._match(_PLAIN_PART) or self._skip_expansion()):
                break
        if self._is_at("'"):
            raise ShellSyntaxError
        return self._text[start : self._at]

    def _skip_expansion(self, in_quotes: bool = False) -> bool:
        """Skip one `"..."`, `$(...)`, `${...}`, pair of backticks or lone `$`. Return whether there was one."""
        start = self._at
        if self._is_at("$?", "${?}"):
            _mark_handled(self._previous)
        elif self._is_at("${PIPESTATUS"):
            writers = [call for call in self.script.calls if any(last in call.pipe_readers for last in self._previous)]
            _mark_handled([*writers, *self._previous])
        if self._is_at('"'):
            self._at += 1
            self._skip_until('"', in_quotes=True)
        elif backticks := self._match(_BACKTICKS):
            escape = r'\\([\\`$"])' if in_quotes else r"\\([\\`$])"
            parser = _Parser(re.sub(escape, r"\1", backticks[1]), self._has_pipefail)
            self._substituted = self._parse_nested(parser, start, self._at, has_own_shell=False)
        elif self._is_at("`"):
            raise ShellSyntaxError
        elif self._is_at("${"):
            self._at += 2
            self._skip_until("}", in_quotes)
        elif self._is_at("$"):
            self._at += 1
            if self._is_at("(") and not self._skip_arithmetic():
                self._at += 1
                self._substituted = self._parse_compound("(")
        return self._at > start

    def _skip_until(self, closing: str, in_quotes: bool) -> None:
        """Skip text and what nests in it, up to and including the closing character."""
        while not self._is_at(closing):
            if self._at >= len(self._text):
                raise ShellSyntaxError
            if self._is_at("\\"):
                self._at += 2
            elif not in_quotes and self._is_at("'"):
                if not self._match(_PLAIN_PART):
                    raise ShellSyntaxError
            elif closing == ")" and self._is_at("("):
                self._at += 1
                self._skip_until(")", in_quotes)
            elif not self._skip_expansion(in_quotes):
                self._at += 1
        self._at += 1

    def _skip_arithmetic(self) -> bool:
        """Skip `((1 + 2))`. Return False, and skip nothing, for two subshells such as `((a) | b)`."""
        if not self._is_at("(("):
            return False
        start, calls, nested = self._at, len(self.script.calls), len(self.script.nested_scripts)
        self._at += 2
        self._skip_until(")", in_quotes=False)
        if self._is_at(")"):
            self._at += 1
            return True
        if self._text.count("((", start, self._at) > 8:  # Each level would double the time to parse.
            raise ShellSyntaxError
        self._at = start
        del self.script.calls[calls:], self.script.nested_scripts[nested:]
        return False

    def _skip_test(self) -> bool:
        """Skip `[[ ... ]]`, in which `&&`, `<` and brackets are no operators. Return whether there was one."""
        if not self._accept("[["):
            return False
        while not self._accept("]]"):
            if not self._peek():
                raise ShellSyntaxError
            if not self._read_word():
                self._at += 1
        return True


def _combine_uses(function: _Function) -> None:
    """Let a function's last calls fail only if every use provides for that. A report does not say which use it was."""
    if len(function.uses) > 1:
        for call in function.last_calls:
            call.is_handled = all(use.is_handled for use in function.uses)
            call.is_negated = all(use.is_negated for use in function.uses) and not call.is_before_and


def _mark_handled(calls: list[ShellCall]) -> None:
    for call in calls:
        call.is_handled = True
