"""What may be sent to a terminal."""

import os
from typing import TextIO

from tallymark.util.regexes import lazy_regex
from tallymark.util.secret_detectors import mask_secrets

# Control characters, line separators, the marks that reorder text, and bytes of a file name that were not UTF-8.
_UNPRINTABLE = lazy_regex("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def escape_unprintable(text: str) -> str:
    """With an escape for each character that would hide, or move others."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def escape_for_terminal(text: str) -> str:
    """Text that shows as itself, on one line and with no credential, whatever a record or a command put in it."""
    text = escape_unprintable(mask_secrets(text).replace("\t", " "))
    return text.replace("##[", "## [")  # GitHub Actions obeys `##[` anywhere in a line of its log.


def is_interactive(stream: TextIO) -> bool:
    understands_codes = os.name != "nt" or any(name in os.environ for name in ("WT_SESSION", "TERM", "TERM_PROGRAM"))
    return stream.isatty() and os.environ.get("TERM") != "dumb" and understands_codes


def should_use_colour(stream: TextIO) -> bool:
    return is_interactive(stream) and not os.environ.get("NO_COLOR")
