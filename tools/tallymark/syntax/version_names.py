"""Match the name and the number of a version in prose with those in a manifest."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from tallymark.util.numerals import SPACED_LETTER_PATTERN
from tallymark.util.regexes import lazy_regex

_MANIFEST_NAMES = {"golang": "go", "rustc": "rust", "msrv": "rust", "cpython": "python", "tailwind": "tailwindcss"}
# Matches what stands between a name and its version, such as `** >= `, `": "^`, ` version ` or `@v`.
_SEPARATOR = lazy_regex(
    r"""(?i)(?:\]\([^()\s]*\)|[\s*_`"':=@^~>≥|({\[\]-]|\b(?:v|version|is|toolchain|minimum|min)\b)*+\Z"""
)
# Matches the last one or two words of a text, such as `React Native` or `@angular/core`.
_LAST_WORDS = lazy_regex(r"(?:(?<![\w@./-])(?P<first>[A-Za-z][\w.]*+) )?(?<![\w@.-])(?P<last>[\w@][\w@./-]*+)\Z")
# Matches the major version at the end of a Go module's path, such as `/v2`.
_MAJOR_VERSION_SUFFIX = lazy_regex(r"/v[0-9]+\Z")
# Matches the numbers at the start of a version, such as the `2.0.0` of `2.0.0-rc.1`.
_RELEASE_NUMBERS = lazy_regex(r"[0-9]{1,20}(?:\.[0-9]{1,20})*")
# Matches where no letter or digit comes before, as at the `b` of `a-b`. Text such as Chinese may touch a word.
_WORD_START_PATTERN = rf"(?<!{SPACED_LETTER_PATTERN})"
# Matches the `v` of `v1.2` or the start of `1.2`, but not before the `2` of either.
_NUMERIC_VERSION_START_PATTERN = rf"{_WORD_START_PATTERN}(?<![0-9]\.)[vV]?"
# Matches after the `0.2` of `0.2-draft`, but not after that of `0.21` or `0.2.1`.
_VERSION_END_PATTERN = rf"(?!{SPACED_LETTER_PATTERN}|\.[0-9])"


def _normalize_spelling(name: str) -> str:
    """Return a name in lower case, with no punctuation and no `js` at its end: `Node.js` becomes `node`."""
    letters = "".join(filter(str.isalnum, name.lower()))
    letters = letters.removesuffix("js") or letters
    return _MANIFEST_NAMES.get(letters, letters)


def list_name_spellings(name: str) -> set[str]:
    """Return the normalized names under which prose may refer to something that a manifest declares."""
    names = [name]
    if name.startswith("@") and name.endswith("/core"):
        names.append(name.removesuffix("/core"))
    elif not name.startswith("@"):
        names.append(_MAJOR_VERSION_SUFFIX.sub("", name).rpartition("/")[2])
    return set(map(_normalize_spelling, names)) - {""}


def list_label_names(label: str) -> Iterator[tuple[str, str]]:
    """Yield the names that the text before a version may end in: the last word as written, and the normalized name."""
    separator = _SEPARATOR.search(label)
    words = _LAST_WORDS.search(label, 0, separator.start() if separator else len(label))
    if not words or words["last"].endswith("."):
        return
    last_word = words["last"].lower()
    if words["first"]:
        yield last_word, _normalize_spelling(words["first"] + last_word)
    yield last_word, _normalize_spelling(last_word)
    if "/" in last_word and not last_word.startswith("@"):
        last_segment = last_word.rpartition("/")[2]
        yield last_segment, _normalize_spelling(last_segment)


def _split_version(version: str) -> tuple[list[int], str]:
    """Return the numbers of a version, and the letters and digits of what follows them."""
    numbers = _RELEASE_NUMBERS.match(version)
    if not numbers:
        return [], version
    return list(map(int, numbers[0].split("."))), "".join(filter(str.isalnum, version[numbers.end() :]))


def is_version_match(written: str, declared: str) -> bool:
    """Tell whether a declared version is the written one, at the precision written: `18` holds for 18.3.1."""
    if not declared:
        return False
    written_numbers, written_suffix = _split_version(written)
    declared_numbers, declared_suffix = _split_version(declared)
    pairs = list(zip_longest(written_numbers, declared_numbers, fillvalue=0))[: len(written_numbers)]
    return all(first == second for first, second in pairs) and written_suffix in ("", declared_suffix)


def has_version(text: str, version: str) -> bool:
    """Tell whether a text contains a whole version: `v0.2` is in `v0.2-draft`, but not in `v0.21` or `v0.2.1`."""
    start_pattern = _NUMERIC_VERSION_START_PATTERN if version[:1].isdigit() else _WORD_START_PATTERN
    return re.search(start_pattern + re.escape(version) + _VERSION_END_PATTERN, text) is not None


def cut_to_precision(declared: str, written: str) -> str:
    """Return a declared version with no more numbers than the written one has. A full version is kept whole."""
    precision = len(_split_version(written)[0])
    return declared if precision >= 3 else ".".join(map(str, _split_version(declared)[0][:precision]))
