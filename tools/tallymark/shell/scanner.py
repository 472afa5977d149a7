"""Scan the tokens and the words of a line of shell: operators, quotes, expansions and redirections."""

import re
from abc import ABC, abstractmethod

from tallymark.shell.script import ShellScript, ShellSyntaxError
from tallymark.util.regexes import lazy_regex

# White space, and a comment after it: `  # note`.
_BLANK = lazy_regex(r"(?:[ \t]|\\\n)*+(?:#[^\n]*+)?")
# `&&`, `;;` or `|`, but not the `&` of `&>file`.
_OPERATOR = lazy_regex(r"&&|\|\||;;&?|;&|\|&|[;|()\n]|&(?!>)")
# `2>&`, `<` or `&>>`, but not the `<(` that opens a process substitution.
_REDIRECTION = lazy_regex(r"(?:[0-9]*(?:<<<|<<|<>|<&|>&|>>|>\||[<>])|&>>?)(?!\()")
# The characters up to the next blank or operator, which may be a reserved word: `then`, `{`, `[[`.
_BARE_WORD = lazy_regex(r"[^\s;&|<>()]++")
# A part of a word in which nothing nests: `abc`, `\;`, `'a b'` or `$'a\n'`.
_PLAIN_PART = lazy_regex(r"""[^\s;&|<>()\\'"`$]++|\\.?|'[^']*+'|\$'(?:[^'\\]|\\.)*+'""", re.DOTALL)
# An unquoted part of a word with a wildcard: `jobs/*.sh` or `a[12]`, but not a lone `[` or what follows `$` in `$?`.
_WILDCARD = lazy_regex(r"(?:(?<=\$).)?+[^\\'$*?\[]*+(?:[*?]|\[.+\])")
# A script between backticks: `ls docs`, with the backticks.
_BACKTICKS = lazy_regex(r"`((?:[^`\\]|\\.)*+)`", re.DOTALL)
# An escape that the shell removes between backticks, such as `\$`. Inside double quotes it removes `\"` too.
_BACKTICK_ESCAPE = lazy_regex(r"\\([\\`$])")
_QUOTED_BACKTICK_ESCAPE = lazy_regex(r'\\([\\`$"])')
# The start of `n=1`, `n+=1` or `n[0]=1`.
ASSIGNMENT = lazy_regex(r"[A-Za-z_]\w*+(?:\[[^]]*+\])?\+?=")
# A `((` that turns out to open two subshells is read twice, so each level of them doubles the time to parse.
_MAX_DOUBLE_SUBSHELLS = 8


class ShellScanner(ABC):
    """A position in a line of shell, with the methods that move it forward.

    A word may have commands inside it, as in `"$(date)"`. The subclass parses those, in the abstract methods.
    """

    def __init__(self, text: str) -> None:
        self._text = text
        self._position = 0
        self.script = ShellScript(text)

    @abstractmethod
    def _parse_command_substitution(self) -> None:
        """Parse what follows `$(`, including the closing bracket."""

    @abstractmethod
    def _parse_process_substitution(self) -> None:
        """Parse what follows `<(` or `>(`, including the closing bracket."""

    @abstractmethod
    def _parse_backtick_script(self, text: str, start: int, end: int) -> None:
        """Parse the unescaped text of a script. It stands, with its backticks, from `start` to `end`."""

    @abstractmethod
    def _note_exit_code_use(self, *, is_whole_pipeline: bool) -> None:
        """Record that the line reads `$?` here, or `PIPESTATUS`, which has the codes of a whole pipeline."""

    def _is_at(self, *texts: str) -> bool:
        return self._text.startswith(texts, self._position)

    def _consume(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Match a pattern at the position, and move past what it matches."""
        if match := pattern.match(self._text, self._position):
            self._position = match.end()
        return match

    def _skip_blanks(self) -> None:
        if blanks := _BLANK.match(self._text, self._position):
            self._position = blanks.end()

    def _peek(self) -> str:
        """Skip white space, and return the operator or the bare word that comes next. It is empty at the end."""
        self._skip_blanks()
        match = _OPERATOR.match(self._text, self._position) or _BARE_WORD.match(self._text, self._position)
        if match:
            return match[0]
        return self._text[self._position : self._position + 1]

    def _accept(self, *tokens: str) -> str | None:
        """Move past the next token and return it, if it is one of these."""
        token = self._peek()
        if token not in tokens:
            return None
        self._position += len(token)
        return token

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            raise ShellSyntaxError

    def _skip_line_ends(self) -> None:
        while self._accept("\n"):
            pass

    def _read_word(self) -> str:
        """Return the next word as it is typed, or an empty string if an operator comes first."""
        self._skip_blanks()
        start = self._position
        is_glob = False
        while True:
            if self._is_at("<(", ">("):
                self._position += 2
                self._parse_process_substitution()
            elif self._is_at("(") and ASSIGNMENT.fullmatch(self._text, start, self._position):  # An array.
                self._position += 1
                self._read_other_words()
                self._expect(")")
            elif part := self._consume(_PLAIN_PART):
                is_glob |= _WILDCARD.match(self._text, part.start(), part.end()) is not None
            elif not self._skip_expansion():
                break
        if self._is_at("'"):  # The quote is never closed.
            raise ShellSyntaxError
        word = self._text[start : self._position]
        if is_glob:
            self.script.globs.add(word)
        return word

    def _read_other_words(self) -> None:
        """Read words that are no part of a call, up to the next operator."""
        while word := self._read_word():
            self.script.other_words.append(word)

    def _skip_expansion(self, is_quoted: bool = False) -> bool:
        """Skip one `"..."`, `$(...)`, `${...}`, pair of backticks or lone `$`. Return whether there was one."""
        start = self._position
        if self._is_at("$?", "${?}"):
            self._note_exit_code_use(is_whole_pipeline=False)
        elif self._is_at("${PIPESTATUS"):
            self._note_exit_code_use(is_whole_pipeline=True)
        if self._is_at('"'):
            self._position += 1
            self._skip_until('"', is_quoted=True)
        elif backticks := self._consume(_BACKTICKS):
            escape = _QUOTED_BACKTICK_ESCAPE if is_quoted else _BACKTICK_ESCAPE
            self._parse_backtick_script(escape.sub(r"\1", backticks[1]), start, self._position)
        elif self._is_at("`"):
            raise ShellSyntaxError
        elif self._is_at("${"):
            self._position += 2
            self._skip_until("}", is_quoted)
        elif self._is_at("$"):
            self._position += 1
            if self._is_at("(") and not self._skip_arithmetic():
                self._position += 1
                self._parse_command_substitution()
        return self._position > start

    def _skip_until(self, closing: str, is_quoted: bool) -> None:
        """Skip text and what nests in it, up to and including the closing character."""
        while not self._is_at(closing):
            if self._position >= len(self._text):
                raise ShellSyntaxError
            if self._is_at("\\"):
                self._position += 2
            elif not is_quoted and self._is_at("'"):
                if not self._consume(_PLAIN_PART):
                    raise ShellSyntaxError
            elif closing == ")" and self._is_at("("):
                self._position += 1
                self._skip_until(")", is_quoted)
            elif not self._skip_expansion(is_quoted):
                self._position += 1
        self._position += 1

    def _skip_arithmetic(self) -> bool:
        """Skip `((1 + 2))`. Return False, and skip nothing, for two subshells such as `((a) | b)`."""
        if not self._is_at("(("):
            return False
        start = self._position
        self._position += 2
        self._skip_until(")", is_quoted=False)
        if self._is_at(")"):
            self._position += 1
            return True
        if self._text.count("((", start, self._position) > _MAX_DOUBLE_SUBSHELLS:
            raise ShellSyntaxError
        self._position = start
        return False

    def _skip_test(self) -> bool:
        """Skip `[[ ... ]]`, in which `&&`, `<` and brackets are not operators. Return whether there was one."""
        if not self._accept("[["):
            return False
        while not self._accept("]]"):
            if not self._peek():
                raise ShellSyntaxError
            if word := self._read_word():
                self.script.other_words.append(word)
            else:
                self._position += 1
        return True

    def _skip_redirections(self) -> None:
        """Skip each redirection, but not the white space after the last. A here-document is not supported."""
        while True:
            start = self._position
            self._skip_blanks()
            redirection = self._consume(_REDIRECTION)
            if not redirection:
                self._position = start
                return
            is_here_document = redirection[0].lstrip("0123456789") == "<<"
            if is_here_document or not (word := self._read_word()):
                raise ShellSyntaxError
            if redirection[0] == "<":
                self.script.input_files.append(word)

    def _skip_loop_words(self) -> None:
        """Skip what stands between `for` and `do`."""
        self._skip_blanks()
        if not self._skip_arithmetic():
            self._read_word()
            if self._accept("in"):
                self._read_other_words()
        self._accept(";")
        self._skip_line_ends()
