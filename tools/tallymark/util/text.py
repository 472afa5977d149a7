"""Format the parts of messages, and normalize names for comparison."""

import re
from collections.abc import Iterable
from functools import lru_cache

from tallymark.util.secret_detectors import mask_secrets

# The most "did you mean" guesses that one rule makes. Each is slow, because it compares with every known word.
MAX_GUESSES = 10


def format_count(number: int, noun: str) -> str:
    """Return a number with its noun in the singular or the plural, such as `1 entry` or `2 entries`."""
    return f"{number} {noun if number == 1 else _pluralize(noun)}"


def _pluralize(noun: str) -> str:
    if re.search("[^aeou]y$", noun):
        return noun[:-1] + "ies"
    if noun.endswith("ch"):
        return noun + "es"
    return noun + "s"


def to_singular(noun: str) -> str:
    """Return the singular of a regular plural noun, such as `claims`, `entries` or `branches`."""
    if noun.endswith("ies"):
        return noun.removesuffix("ies") + "y"
    return noun.removesuffix("es" if noun.endswith(("ches", "shes", "sses", "xes")) else "s")


def format_list(items: Iterable[str], max_items: int = 6) -> str:
    """Join items as `a, b and c`, or as `a, b and 7 more` if there are too many."""
    names = list(items)
    if not names:
        return ""
    if len(names) > max_items:
        omitted_count = len(names) - max_items + 1
        names[max_items - 1 :] = [f"{omitted_count} more"]
    all_but_last = ", ".join(names[:-1])
    return " and ".join(part for part in (all_but_last, names[-1]) if part)


def shorten(text: str, max_length: int = 200) -> str:
    """Return a text as one line of limited length, with its credentials masked."""
    read_length = max_length * 4  # This allows for white space that is dropped.
    # Mask well past the cut, because a credential that is cut short would not be recognized.
    masked_text = mask_secrets(text[: read_length + 9999])[:read_length]
    line = " / ".join(part.strip() for part in masked_text.split("\n") if part.strip())
    return line if len(line) <= max_length else line[: max_length - 3] + "..."


def find_closest_match(word: str, known: Iterable[str], min_similarity: float = 0.6) -> str | None:
    """Return the known word that is most like this one, ignoring case, or None if none is similar enough."""
    import difflib

    spellings = {name.casefold(): name for name in known}
    matches = difflib.get_close_matches(word.casefold()[:200], spellings, n=1, cutoff=min_similarity)
    return spellings[matches[0]] if matches else None


def format_did_you_mean(word: str, known: Iterable[str], min_similarity: float = 0.6) -> str:
    """Return a "; did you mean ...?" clause to end a message with, or an empty string if no known word is similar."""
    match = find_closest_match(word, known, min_similarity)
    return f"; did you mean `{match}`?" if match else ""


def replace_lookalikes(text: str) -> str:
    """Replace no-break spaces and Unicode hyphens with their ASCII forms. Offsets do not change."""
    return text.replace("\u00a0", " ").replace("\u2011", "-").replace("\u2010", "-")


@lru_cache(maxsize=4096)
def normalize_name(name: str) -> str:
    """Return the form in which field and column names are compared: `Caught-By` becomes `caught by`."""
    return re.sub(r"[-_\s]+", " ", replace_lookalikes(name)).strip().casefold()


def blank_out(text: str) -> str:
    """Replace each character except the line ends with a space."""
    if "\n" not in text:
        return " " * len(text)
    return "\n".join(" " * len(line) for line in text.split("\n"))


def blank_out_spans(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """Replace the spans, which may overlap, with spaces. Offsets and line ends stay as they are."""
    parts: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if end > position:
            start = max(start, position)
            parts += text[position:start], blank_out(text[start:end])
            position = end
    parts.append(text[position:])
    return "".join(parts)
