"""The result of parsing a line of shell."""

from dataclasses import dataclass, field


class ShellSyntaxError(Exception):
    """The line is not valid shell, has syntax that this parser does not know, or has too many calls."""


@dataclass(eq=False)
class ShellCall:
    """A simple command, from offset `start` to `end` of its script."""

    text: str
    start: int = 0
    end: int = 0
    words: list[str] = field(default_factory=list)  # The program and its arguments, as they are typed.
    is_handled: bool = False  # The line tests its exit code, as `if`, `||` and `$?` do.
    is_negated: bool = False  # `!` inverts its exit code.
    is_last: bool = False  # The line may end with its exit code.
    is_before_and: bool = False
    is_in_background: bool = False
    has_piped_input: bool = False
    is_launched: bool = False  # To the shell it is not a command, but arguments of `xargs` or `find`.
    pipe_readers: list["ShellCall"] = field(default_factory=list)  # The calls after it in a pipeline.
    launched_calls: list["ShellCall"] = field(default_factory=list)  # The last calls of the commands that it starts.


@dataclass
class NestedScript:
    """A script that is quoted in another, between backticks, or after `sh -c` or `eval`."""

    start: int
    end: int
    script: "ShellScript"
    has_own_shell: bool  # False for a script between backticks.


@dataclass
class ShellScript:
    """A parsed script."""

    text: str
    calls: list[ShellCall] = field(default_factory=list)
    nested_scripts: list[NestedScript] = field(default_factory=list)
    globs: set[str] = field(default_factory=set)  # The words with a wildcard that is not quoted.
    input_files: list[str] = field(default_factory=list)  # The words after `<`.
    other_words: list[str] = field(default_factory=list)  # The words of a `for` loop, an array or `[[ ]]`.
    has_unwatched_script: bool = False  # It has an inner script that could not be parsed, as in `sh -c "$x"`.

    def list_calls(self) -> list[ShellCall]:
        """List its calls, and those of the scripts in it."""
        return [*self.calls, *(call for inner in self.nested_scripts for call in inner.script.list_calls())]
