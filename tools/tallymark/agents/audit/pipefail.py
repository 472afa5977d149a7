"""Work out where the shell option `pipefail` is on in a command line.

With the option on, a pipeline fails if any of its commands does, so its exit code can be trusted. Where the text leaves
it open whether the option is on, it counts as off.
"""

from collections.abc import Sequence
from dataclasses import dataclass

PIPE_OPERATORS = ("|", "|&")
_LIST_SEPARATORS = (";", "\n", "&")
_BLOCK_OPENERS = ("if", "for", "while", "until", "case", "{")
_BLOCK_CLOSERS = ("fi", "done", "esac", "}")
# These can change the option in ways that are not parsed here.
_INDIRECT_SETTERS = ("eval", "builtin", "command", "shopt", "setopt", "unsetopt")


def parse_pipefail_option(arguments: Sequence[str]) -> bool | None:
    """Return whether the arguments of `set` or of a shell turn `pipefail` on or off, or None if they do neither."""
    setting = None
    remaining = iter(arguments)
    for argument in remaining:
        if argument in ("-", "--") or not argument.startswith(("-", "+")):
            break
        takes_option_name = "o" in argument.lower() and not argument.startswith("--")
        if takes_option_name and next(remaining, "") == "pipefail":
            setting = argument.startswith("-")
    return setting


def _parse_pipefail_command(words: Sequence[str]) -> bool | None:
    """Return whether a simple command turns `pipefail` on or off, or None if it does neither."""
    program, *arguments = words
    if program == "set":
        return parse_pipefail_option(arguments)
    if program == "setopt" and "pipefail" in arguments:
        return True
    if program in _INDIRECT_SETTERS and any("pipefail" in argument for argument in arguments):
        return False
    return None


@dataclass
class _PipefailScope:
    """An open subshell or block, with the state to go back to at its end."""

    opener: str
    was_on: bool
    expiring_operators: tuple[str, ...]


class PipefailTracker:
    """Follow the `pipefail` option of one shell through the commands of its script, in order."""

    def __init__(self, is_on: bool) -> None:
        self.is_on = is_on
        self._previous_operator = ""
        # The operators after which the latest `set -o pipefail` can no longer be relied on.
        self._expiring_operators: tuple[str, ...] = ()
        self._scopes: list[_PipefailScope] = []

    def record_first_word(self, word: str) -> None:
        """Note a word at the start of a command, which may be a keyword that opens or closes a block.

        A branch, a loop or a function may never run, so turning the option on in a block counts only inside it.
        """
        if word in _BLOCK_OPENERS:
            self._enter_scope(word)
        elif word in ("elif", "else", *_BLOCK_CLOSERS):
            self._end_branch(is_last=word in _BLOCK_CLOSERS)

    def record_command(self, words: Sequence[str], operator: str) -> None:
        """Note a simple command and the operator after it. `words` is empty between two operators."""
        if words:
            self._apply_command(words, operator)
        elif operator == "\n" and self._previous_operator in ("&&", "||", *PIPE_OPERATORS):
            return  # The list goes on in the next line.
        self._apply_operator(operator)
        self._previous_operator = operator

    def _apply_command(self, words: Sequence[str], operator: str) -> None:
        setting = _parse_pipefail_command(words)
        if setting is None or setting == self.is_on:
            return
        if not setting:
            self.is_on = False
            return
        # Each command of a pipeline has its own shell. Words after `)` may be more arguments, as in `echo $(date) set`.
        if operator in PIPE_OPERATORS or self._previous_operator in ("||", ")", *PIPE_OPERATORS):
            return
        self.is_on = True
        if self._previous_operator == "&&":
            self._expiring_operators = ("||", *_LIST_SEPARATORS)  # Only the rest of the `&&` chain proves that it ran.
        else:
            self._expiring_operators = ("&",)  # A list in the background has its own shell.

    def _apply_operator(self, operator: str) -> None:
        if operator in self._expiring_operators:
            self.is_on = False
        if operator in _LIST_SEPARATORS:
            self._expiring_operators = ()
        elif operator == "(":
            self._enter_scope(operator)
        elif operator == ")" and self._scopes and self._scopes[-1].opener == "(":  # A `case` pattern ends in `)` too.
            subshell = self._scopes.pop()
            self.is_on = subshell.was_on
            self._expiring_operators = subshell.expiring_operators

    def _enter_scope(self, opener: str) -> None:
        self._scopes.append(_PipefailScope(opener, self.is_on, self._expiring_operators))
        self._expiring_operators = ()
        self._previous_operator = ""

    def _end_branch(self, is_last: bool) -> None:
        """Leave the option on only if it was on before the innermost block and after each of its branches so far."""
        if not self._scopes or self._scopes[-1].opener == "(":  # The start of the block was not recognized.
            self.is_on = False
            return
        block = self._scopes[-1]
        self.is_on = self.is_on and block.was_on
        block.was_on = self.is_on
        if is_last:
            self._expiring_operators = block.expiring_operators
            self._scopes.pop()
