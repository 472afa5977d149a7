"""Escaping text for a terminal or a log, and detecting what a terminal supports."""

import os
from collections.abc import Iterable
from typing import TextIO

from tallymark.util.regexes import lazy_regex
from tallymark.util.secret_detectors import mask_secrets

# A control character such as "\x1b", a line separator, a mark that reorders text such as "\u202e", or a surrogate
# that stands for a byte of a file name that was not UTF-8.
_UNPRINTABLE = lazy_regex("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# On Windows, a terminal that understands ANSI codes sets one of these.
_TERMINAL_VARIABLES = ("WT_SESSION", "TERM", "TERM_PROGRAM")


def escape_unprintable(text: str) -> str:
    """Replace each character that is invisible, or that moves others, with its Python escape sequence."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def escape_for_terminal(text: str) -> str:
    """Return untrusted text as one line that is safe to print, with credentials masked and control codes escaped."""
    text = escape_unprintable(mask_secrets(text).replace("\t", " "))
    return text.replace("##[", "## [")  # GitHub Actions obeys `##[` anywhere in a line of its log.


def join_escaped_lines(lines: Iterable[str]) -> str:
    """Escape each line for a terminal, and end it with a newline."""
    return "".join(f"{escape_for_terminal(line)}\n" for line in lines)


def is_interactive(stream: TextIO) -> bool:
    """Tell whether the stream is a terminal that understands ANSI codes."""
    understands_codes = os.name != "nt" or any(name in os.environ for name in _TERMINAL_VARIABLES)
    return stream.isatty() and os.environ.get("TERM") != "dumb" and understands_codes


def should_use_colour(stream: TextIO) -> bool:
    """Tell whether the stream is an interactive terminal and `NO_COLOR` is unset or empty."""
    return is_interactive(stream) and not os.environ.get("NO_COLOR")
