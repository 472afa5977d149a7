"""Pieces of the sentences that findings are made of, and the form in which names compare."""

import re
from collections.abc import Iterable
from functools import lru_cache

from tallymark.util.secret_detectors import mask_secrets

# A guess compares with every known word, so a rule that fails all over makes only its first few.
MAX_GUESSES = 10


def format_count(number: int, noun: str) -> str:
    if number != 1:
        noun = noun[:-1] + "ies" if re.search("[^aeou]y$", noun) else noun + "e" * noun.endswith("ch") + "s"
    return f"{number} {noun}"


def format_list(items: Iterable[str], most: int = 6) -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    names = list(items)
    if len(names) > most:
        names[most - 1 :] = [f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def shorten(text: str, most: int = 200) -> str:
    """One line of bounded length. It is masked first, since a credential that is cut short is not known for one."""
    line = " / ".join(
        part.strip() for part in mask_secrets(text[: most * 4 + 9999])[: most * 4].split("\n") if part.strip()
    )
    return line if len(line) <= most else line[: most - 3] + "..."


def find_closest_match(word: str, known: Iterable[str], min_similarity: float = 0.6) -> str | None:
    import difflib

    spellings = {name.casefold(): name for name in known}
    matches = difflib.get_close_matches(word.casefold()[:200], spellings, n=1, cutoff=min_similarity)
    return spellings[matches[0]] if matches else None


def format_did_you_mean(word: str, known: Iterable[str], min_similarity: float = 0.6) -> str:
    """A clause to end a message with, or nothing when no known word is near."""
    match = find_closest_match(word, known, min_similarity)
    return f"; did you mean `{match}`?" if match else ""


def replace_lookalikes(text: str) -> str:
    """Text of the same length, with a plain space or hyphen for each one that only looks the same."""
    return text.replace("\u00a0", " ").replace("\u2011", "-").replace("\u2010", "-")


@lru_cache(maxsize=4096)
def normalize_name(name: str) -> str:
    """The form in which names of fields and columns compare."""
    return re.sub(r"[-_\s]+", " ", replace_lookalikes(name)).strip().casefold()
