"""Find the script that a call gives to a shell or to `eval`, as in `sh -c '...'`."""

from collections.abc import Sequence
from typing import NamedTuple

from tallymark.shell.launchers import is_launcher
from tallymark.util.regexes import lazy_regex

# The words before an inner script: `sh -c `, `/bin/bash -o pipefail -ec ` or `eval `.
_SHELL_WITH_OPTIONS_PATTERN = r"(?:\S*/)?(?:ba|da)?sh(?: [-+][a-z]*o \w+| [-+]\S+){0,8}? -[a-z]*c[a-z]* "
_BEFORE_INNER_SCRIPT = lazy_regex(rf"(?<!\S){_SHELL_WITH_OPTIONS_PATTERN}|^(?:command )?eval ")
# `-o pipefail` or `-euo pipefail`, among the options of a shell.
_PIPEFAIL_OPTION = lazy_regex(r" -[a-z]*o pipefail ")
# A quoted word in which nothing is expanded: `'echo $x'` or `"echo x"`.
_LITERAL_WORD = lazy_regex(r"""'[^']*+'|"[^"$`\\]*+\"""")


class QuotedScript(NamedTuple):
    """A word of a call that is a script."""

    position: int  # The index of the word.
    is_eval: bool
    has_pipefail_option: bool  # Its shell is started with `-o pipefail`.


def find_quoted_script(words: Sequence[str]) -> QuotedScript | None:
    """Return the script of `sh -c '...'` or `eval '...'`, or None if there is none or it is expanded first."""
    prefix = _BEFORE_INNER_SCRIPT.match(" ".join(words))
    if not prefix:
        return None
    position = len(prefix[0].split())
    rest = words[position:]
    is_eval = prefix[0].endswith("eval ")
    if not rest or not _LITERAL_WORD.fullmatch(rest[0]) or (is_eval and len(rest) > 1):
        return None
    has_pipefail_option = _PIPEFAIL_OPTION.search(prefix[0]) is not None
    return QuotedScript(position, is_eval, has_pipefail_option)


def count_inner_scripts(words: Sequence[str]) -> int:
    """Count the scripts that a call gives to a shell on this machine, or to `eval`."""
    text = " ".join(words)
    if text.startswith(('eval "$(', "eval $(")):  # The script is a program's output, so it is that program's own.
        return 0
    if is_launcher(words[0]):
        # A word with a space in it is quoted text, so a `sh -c` inside it must not count.
        unquoted = " ".join("word" if " " in word else word for word in words)
        return len(_BEFORE_INNER_SCRIPT.findall(unquoted))
    return 1 if _BEFORE_INNER_SCRIPT.match(text) else 0
