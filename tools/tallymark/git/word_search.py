"""Searching the tracked files for whole words."""

from collections.abc import Iterable

from tallymark.git.repository import Repository

# Each setting that would add to a line of output is turned off.
_GREP = ("grep", "--cached", "-I", "--fixed-strings", "--word-regexp", "--only-matching", "-h", "--no-line-number")
_PLAIN_OUTPUT = ("--no-column", "--no-color", "--no-recurse-submodules")


def find_tracked_words(repository: Repository, words: Iterable[str]) -> set[str]:
    """Return those of the words that a text file in the index has, with no letter or digit on either side."""
    wanted = {word for word in words if word.strip() and word.isprintable()}
    found: set[str] = set()
    while wanted:  # Where two words overlap, git prints one of them. So the search repeats for the rest.
        matches = wanted.intersection(
            repository.git.run_lines(*_GREP, *_PLAIN_OUTPUT, "-f", "-", stdin=sorted(wanted), ok_codes=(0, 1))
        )
        if not matches:
            break
        found |= matches
        wanted -= matches
    return found
