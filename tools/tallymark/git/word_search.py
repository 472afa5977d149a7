"""Search the tracked files for whole words."""

from collections.abc import Iterable

from tallymark.git.repository import Repository

# Each setting that would add to a line of output is turned off.
_GREP = ("grep", "--cached", "-I", "--fixed-strings", "--word-regexp", "--only-matching", "-h", "--no-line-number")
_PLAIN_OUTPUT = ("--no-column", "--no-color", "--no-recurse-submodules")


def find_tracked_words(repository: Repository, words: Iterable[str]) -> set[str]:
    """Return those of the words that a text file in the index has, with no letter or digit on either side."""
    remaining = {word for word in words if word.strip() and word.isprintable()}
    tracked_words: set[str] = set()
    while remaining:  # Where two words overlap, git prints one of them. So the search repeats for the rest.
        lines = repository.git.run_lines(*_GREP, *_PLAIN_OUTPUT, "-f", "-", stdin=sorted(remaining), ok_codes=(0, 1))
        matches = remaining.intersection(lines)
        if not matches:
            break
        tracked_words |= matches
        remaining -= matches
    return tracked_words
