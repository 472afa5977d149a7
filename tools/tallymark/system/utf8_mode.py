"""Work in UTF-8 under any locale, since that is how git and the record spell file names and commands."""

import os
import sys


def restart_in_utf8_mode() -> None:
    """Replace this process with one in Python's UTF-8 mode, if the locale has another encoding.

    The terminal keeps its encoding. Windows needs none of this, since its file names and arguments are Unicode.
    """
    if sys.getfilesystemencoding() == "utf-8" or os.name != "posix" or "utf8" in sys._xoptions:
        return
    words = sys.orig_argv[1:]
    own_count = words.index("--") if "--" in words else len(words)  # What follows is another program's.
    arguments = [*map(_encode_argument, words[:own_count]), *map(os.fsencode, words[own_count:])]
    environment = {"PYTHONIOENCODING": sys.getfilesystemencoding(), **os.environ}
    os.execve(sys.executable, [os.fsencode(sys.executable), b"-X", b"utf8", *arguments], environment)


def _encode_argument(word: str) -> bytes:
    """Return a word that the user typed in UTF-8. The name of a file keeps its bytes."""
    return os.fsencode(word) if os.path.lexists(word) else word.encode(errors="surrogateescape")
