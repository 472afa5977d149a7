"""Parse one line of shell, to find each call in it and what the line does with that call's exit code."""

import shlex
from typing import NamedTuple

from tallymark.model import limits
from tallymark.shell.inner_scripts import count_inner_scripts, find_quoted_script
from tallymark.shell.launchers import LaunchedCommand, find_launched_commands
from tallymark.shell.scanner import ASSIGNMENT, ShellScanner
from tallymark.shell.script import NestedScript, ShellCall, ShellScript, ShellSyntaxError
from tallymark.util.regexes import lazy_regex

# `name()` or `function name`.
_FUNCTION_HEADER = lazy_regex(r"function[ \t]++([\w.:-]++)(?:[ \t]*+\([ \t]*+\))?|([\w.:-]++)[ \t]*+\([ \t]*+\)")
# `set -euo pipefail`, or `set +o pipefail`, which turns it off.
_SETS_PIPEFAIL = lazy_regex(r"set .*([-+])[a-zA-Z]*o +pipefail\b")
_CLOSING_WORDS = ("then", "elif", "else", "fi", "do", "done", "esac", "}")


def parse_script(text: str) -> ShellScript:
    """Parse a line of shell, or raise ShellSyntaxError."""
    parser = _ScriptParser(text)
    try:
        for call in parser.parse():
            call.is_last = True
    except RecursionError:
        raise ShellSyntaxError from None
    return parser.script


class _ShellWord(NamedTuple):
    start: int
    end: int
    text: str


class _ShellFunction(NamedTuple):
    last_calls: list[ShellCall]
    uses: list[ShellCall]  # A placeholder call for each use, which records how the line handles that use.


class _ScriptParser(ShellScanner):
    """A recursive-descent parser for one script.

    A method that parses a construct returns its "last calls": those whose exit code may become the construct's.
    """

    def __init__(self, text: str, has_pipefail: bool = False) -> None:
        super().__init__(text)
        self._has_pipefail = has_pipefail
        self._definitions: list[_ShellFunction] = []
        self._functions: dict[str, _ShellFunction] = {}  # The latest definition of each name.
        self._previous_calls: list[ShellCall] = []  # The calls whose exit code `$?` would give here.
        self._exit_calls: list[ShellCall] = []  # The calls of `exit` in the shell or subshell that is being parsed.
        self._substituted_calls: list[ShellCall] = []  # The last calls of the latest `$(...)`.

    def parse(self) -> list[ShellCall]:
        """Parse the whole text into `script`, and return its last calls."""
        last_calls = self._parse_subshell()
        if self._peek():
            raise ShellSyntaxError
        for function in reversed(self._definitions):  # A function's uses may be the last calls of a later one.
            _combine_uses(function)
        return last_calls

    def _parse_subshell(self) -> list[ShellCall]:
        """Parse a list whose `exit` and `set -o pipefail` have no effect outside it."""
        outer_exits = self._exit_calls
        outer_pipefail = self._has_pipefail
        self._exit_calls = []
        last_calls = self._parse_list() + self._exit_calls
        self._exit_calls = outer_exits
        self._has_pipefail = outer_pipefail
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
            self._previous_calls = last_calls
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
        first_exit = len(self._exit_calls)
        calls, last_calls = self._parse_pipeline_part()
        while self._accept("|", "|&"):
            del self._exit_calls[first_exit:]  # Each part of a pipeline is a subshell.
            self._skip_line_ends()
            earlier_calls = last_calls if self._has_pipefail else []
            readers, last_calls = self._parse_pipeline_part()
            last_calls = [*earlier_calls, *last_calls, *self._exit_calls[first_exit:]]
            del self._exit_calls[first_exit:]
            for call in calls:
                call.pipe_readers += readers
            for call in readers:
                call.has_piped_input = True
            calls += readers
        if is_negated:
            for call in last_calls:
                call.is_negated = not call.is_before_and
        return last_calls

    def _parse_pipeline_part(self) -> tuple[list[ShellCall], list[ShellCall]]:
        """Parse one command, and return all of its calls as well as its last ones."""
        call_count = len(self.script.calls)
        last_calls = self._parse_command()
        all_calls = list(dict.fromkeys([*self.script.calls[call_count:], *last_calls]))
        return all_calls, last_calls

    def _parse_command(self) -> list[ShellCall]:
        """Parse a test, arithmetic, a function definition, a compound command or a simple one."""
        self._skip_blanks()
        start = self._position
        if self._skip_test() or self._skip_arithmetic():
            self._skip_redirections()
            return [self._add_call(start, self._position)]
        if header := self._consume(_FUNCTION_HEADER):
            self._skip_line_ends()
            definition = _ShellFunction(self._parse_command(), uses=[])
            self._definitions.append(definition)
            self._functions[header[1] or header[2]] = definition
            return []
        if opening := self._accept("(", "{", "if", "while", "until", "for", "case"):
            last_calls = self._parse_compound(opening)
            self._skip_redirections()
            return last_calls
        return self._parse_simple_command()

    def _parse_compound(self, opening: str) -> list[ShellCall]:
        """Parse what follows the opening token of a compound command, including its closing token."""
        match opening:
            case "(":
                last_calls = self._parse_subshell()
                self._expect(")")
            case "{":
                last_calls = self._parse_list()
                self._expect("}")
            case "if":
                last_calls = self._parse_branches()
                self._expect("fi")
            case "case":
                last_calls = self._parse_cases()
                self._expect("esac")
            case _:
                if opening == "for":
                    self._skip_loop_words()
                else:  # The condition of `while` or `until`.
                    _mark_handled(self._parse_list())
                self._expect("do")
                last_calls = self._parse_list()
                self._expect("done")
        return last_calls

    def _parse_branches(self) -> list[ShellCall]:
        """Parse what stands between `if` and `fi`."""
        _mark_handled(self._parse_list())
        self._expect("then")
        last_calls = self._parse_list()
        if self._accept("elif"):
            return last_calls + self._parse_branches()
        if self._accept("else"):
            return last_calls + self._parse_list()
        return last_calls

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

    def _parse_simple_command(self) -> list[ShellCall]:
        """Parse `n=1 program argument >file`."""
        start = end = self._position
        words: list[_ShellWord] = []
        self._substituted_calls = []
        while True:
            self._skip_redirections()
            end = max(end, self._position)
            word = self._read_word()
            if not word:
                break
            end = self._position
            if words or not ASSIGNMENT.match(word):
                words.append(_ShellWord(end - len(word), end, word))
        if end == start:
            raise ShellSyntaxError
        if not words:  # `n=$(a)` ends with the exit code of `a`.
            return self._substituted_calls
        program = words[0].text
        if function := self._functions.get(program):
            use = ShellCall(program)
            function.uses.append(use)
            return [*function.last_calls, use]
        if (last_calls := self._parse_quoted_script(words)) is not None:
            return last_calls
        return self._parse_call(words, start, end)

    def _parse_call(self, words: list[_ShellWord], start: int, end: int) -> list[ShellCall]:
        """Add the call of a program or a builtin, and parse the commands that it launches."""
        texts = [word.text for word in words]
        nested_count = len(self.script.nested_scripts)
        call = self._add_call(start, end)
        call.words = texts
        if texts[0] == "exit":
            self._exit_calls.append(call)
        elif setting := _SETS_PIPEFAIL.match(call.text):
            self._has_pipefail = setting[1] == "-"
        for launch in find_launched_commands(texts):
            call.launched_calls += self._parse_launch(words[launch.start : launch.end], launch)
        if count_inner_scripts(texts) > len(self.script.nested_scripts) - nested_count:
            self.script.has_unwatched_script = True
        return [call, *call.launched_calls]

    def _parse_launch(self, words: list[_ShellWord], launch: LaunchedCommand) -> list[ShellCall]:
        """Parse the command that a launcher such as `xargs` starts."""
        last_calls = self._parse_quoted_script(words) if launch.can_grow else None
        if last_calls is None:
            if not launch.hides_exit_code:
                return []
            launched_call = self._add_call(words[0].start, words[-1].end)
            launched_call.words = [word.text for word in words]
            launched_call.is_launched = True
            last_calls = [launched_call]
        if launch.is_condition:
            for call in last_calls:
                call.is_negated = True  # As after `!`, exit code 1 is expected.
        return last_calls

    def _parse_quoted_script(self, words: list[_ShellWord]) -> list[ShellCall] | None:
        """Parse the script of `sh -c '...'` or `eval '...'`. Return None if there is none, or it is expanded first."""
        quoted = find_quoted_script([word.text for word in words])
        if not quoted:
            return None
        word = words[quoted.position]
        has_pipefail = self._has_pipefail if quoted.is_eval else quoted.has_pipefail_option
        if quoted.is_eval and "pipefail" in word.text:  # It may turn the option off for what follows.
            self._has_pipefail = False
        parser = _ScriptParser(shlex.split(word.text)[0], has_pipefail)
        return self._parse_nested(parser, word.start, word.end, has_own_shell=True)

    def _add_call(self, start: int, end: int) -> ShellCall:
        if len(self.script.calls) == limits.MAX_PARSED_CALLS:
            raise ShellSyntaxError
        self._previous_calls = []
        call = ShellCall(self._text[start:end], start, end)
        self.script.calls.append(call)
        return call

    def _parse_nested(self, parser: "_ScriptParser", start: int, end: int, *, has_own_shell: bool) -> list[ShellCall]:
        """Run the parser of an inner script, and record that script at its offsets in this one."""
        last_calls = parser.parse()
        self.script.has_unwatched_script |= parser.script.has_unwatched_script
        self.script.nested_scripts.append(NestedScript(start, end, parser.script, has_own_shell))
        return last_calls

    def _parse_command_substitution(self) -> None:
        self._substituted_calls = self._parse_subshell()
        self._expect(")")

    def _parse_process_substitution(self) -> None:
        self._parse_subshell()
        self._expect(")")

    def _parse_backtick_script(self, text: str, start: int, end: int) -> None:
        parser = _ScriptParser(text, self._has_pipefail)
        self._substituted_calls = self._parse_nested(parser, start, end, has_own_shell=False)

    def _note_exit_code_use(self, *, is_whole_pipeline: bool) -> None:
        if is_whole_pipeline:
            for call in self.script.calls:
                if any(previous in call.pipe_readers for previous in self._previous_calls):
                    call.is_handled = True
        _mark_handled(self._previous_calls)

    def _skip_arithmetic(self) -> bool:
        """Skip `((1 + 2))`. If the text is not arithmetic, it is read again, so forget the calls found inside it."""
        call_count = len(self.script.calls)
        nested_count = len(self.script.nested_scripts)
        if super()._skip_arithmetic():
            return True
        del self.script.calls[call_count:]
        del self.script.nested_scripts[nested_count:]
        return False


def _combine_uses(function: _ShellFunction) -> None:
    """Mark a function's last calls as handled or negated only if every use is. A trace cannot tell the uses apart."""
    if len(function.uses) > 1:
        for call in function.last_calls:
            call.is_handled = all(use.is_handled for use in function.uses)
            call.is_negated = all(use.is_negated for use in function.uses) and not call.is_before_and


def _mark_handled(calls: list[ShellCall]) -> None:
    for call in calls:
        call.is_handled = True
