"""Find the words that were probably meant as the verb of a relation, such as `Ammends`."""

import re
from collections.abc import Iterator
from functools import lru_cache

from tallymark.model.document import Document
from tallymark.model.entries import Entry
from tallymark.syntax.labels import RELATION_VERB_OR_IMPERATIVE
from tallymark.util.regexes import lazy_regex

_FORWARD_VERBS = ("amends", "supersedes", "retracts", "replaces", "corrects", "overrides", "overrules", "obsoletes")
_NOUNS = ("amendment", "correction")
_BACKWARD_VERBS = ("amended", "superseded", "retracted", "replaced", "corrected", "overridden", "overruled")
_VERBS_BY_NEXT_WORD = {"": _FORWARD_VERBS, "by": _BACKWARD_VERBS, "to": _NOUNS}
# A word with the first letter and the length of such a verb, with any `by` or `to`: `Ammends:**`, `suprseded_by:`.
_WORD_PATTERN = r"(?P<word>[AaCcOoRrSs][A-Za-z]{4,11}+)(?:(?P<by>[ _-][Bb]y)|(?P<to>[ _-][Tt]o))?\b[*_]*+:?[*_]*+"
# Such a word at the start of a line.
_WORD_AT_LINE_START = lazy_regex(rf"\n[ *_]*+{_WORD_PATTERN}(?=[ *_`\[]*+(?:[A-Za-z]*+[- ]?#?[0-9]|[a-z]++[-_]|\[)|  )")
_WORD = lazy_regex(rf"\b{_WORD_PATTERN}")
# Correct words that are as close to one of the verbs as a slip is.
_OTHER_WORDS = (
    "retraces",
    "refracts",
    "replicas",
    "overwrites",
    "overwritten",
    "correlates",
    "correlated",
    "supervised",
    "supersets",
    "overruns",
    "corrupts",
    "corrupted",
)
# The end of a word that is made from such a verb: `correctness`, `replacement`, `correctors`.
_DERIVED_ENDING = lazy_regex(r"(?:ness|ly|ive|able|ing|[eo]r|ment|ion)s?\Z")
_MIN_SIMILARITY = 0.8


def find_misspelt_verbs(document: Document, entry: Entry) -> Iterator[tuple[re.Match[str], str]]:
    """Yield each misspelt verb that opens a line, names a field or is in a status, with the verb that it resembles.

    The matches are in the source for the name of a YAML key, and in the prose otherwise.
    """
    words = list(_WORD_AT_LINE_START.finditer(document.prose, entry.heading.end, entry.span.end))
    for field in entry.fields:
        if field.name == "status":
            words += _WORD.finditer(document.prose, *field.spans[0])
        elif word := _WORD.match(document.source.text, field.label_span.start):
            words.append(word)
    for word in {word.start("word"): word for word in words}.values():
        verbs = _VERBS_BY_NEXT_WORD[(word["by"] or word["to"] or "")[1:].lower()]
        if verb := _find_intended_verb(word["word"].lower(), verbs):
            yield word, verb


@lru_cache(maxsize=1 << 12)
def _find_intended_verb(word: str, verbs: tuple[str, ...]) -> str | None:
    # Comparing the letters first spares nearly every record the import of difflib.
    verbs_with_same_letters = [verb for verb in verbs if verb[0] == word[0] and len(set(verb) ^ set(word)) <= 2]
    if not verbs_with_same_letters or word in (*_OTHER_WORDS, *_BACKWARD_VERBS):
        return None
    # A slip such as `amendement to` has such an ending too, but so has the word that is meant.
    if word.removesuffix("s") in _NOUNS or (verbs != _NOUNS and _DERIVED_ENDING.search(word)):
        return None
    if RELATION_VERB_OR_IMPERATIVE.fullmatch(word) or RELATION_VERB_OR_IMPERATIVE.fullmatch(f"{word} by"):
        return None
    from difflib import get_close_matches

    return next(iter(get_close_matches(word, verbs_with_same_letters, n=1, cutoff=_MIN_SIMILARITY)), None)
