"""Search the contents of files for words and patterns, reading each blob once for each thing that is looked for."""

import re
import string
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from tallymark.git.timeline import FileHistory, FileVersion

# A search term is a whole word such as `dry-run`, or else one of these two kinds of pattern.
TESTS_TERM = "\0tests"
_REGISTRATION_PREFIX = "\0register "

_WORD_BYTES = (string.ascii_letters + string.digits + "_").encode()
_KEEP_WORDS = bytes(byte if byte in _WORD_BYTES else ord(" ") for byte in range(256))
# With up to so many words, a search for each is quicker than splitting the contents into words.
_MAX_SEPARATE_SEARCHES = 24
_BINARY_SNIFF_LENGTH = 8000
# Matches the start of a test's definition: `def test_`, `func Test`, `it(`, `#[test]`, `@Test` or `[Fact]`.
_TEST_DEFINITION_PATTERN = (
    rb"\n[ \t]*+(?:(?:async )?def test|func Test(?!Main\()|(?:it|test)(?:\.(?:only|concurrent))?\(|it [\"']|"
    rb"#\[(?:\w+::)?test\b|@Test\b|\[(?:Fact|Test|TestMethod)\])"
)
# Matches `.register_NOUN(`, `.NOUN("` or `@app.NOUN`, in lower case.
_REGISTRATION_PATTERN = r"\.(?:(?:register|add)_?NOUN\(|NOUN\(\s*[\"'`])|@(?:\w+\.)*NOUN\b"


class TermMatch(NamedTuple):
    """A term that a version of a file has. A word counts once, however often it occurs."""

    version: FileVersion
    term: str
    occurrences: int


def make_registration_term(noun: str) -> str:
    """Return the term that counts where code registers a thing, such as a `tool`."""
    return _REGISTRATION_PREFIX + noun


def _has_whole_word(data: bytes, word: bytes) -> bool:
    """Tell whether the data has the word with no letter, digit or underscore on either side."""
    start = data.find(word)
    while start >= 0:
        end = start + len(word)
        neighbours = data[max(0, start - 1) : start] + data[end : end + 1]
        is_start_of_flag = b"-" in word and data[end : end + 1] == b"-"  # As `dry-run` is of `dry-run-all`.
        if not neighbours.translate(_KEEP_WORDS).strip() and not is_start_of_flag:
            return True
        start = data.find(word, start + 1)
    return False


class _TermCounter:
    """Counts some terms in the contents of one file after another."""

    def __init__(self, terms: Collection[str]) -> None:
        self._pattern_terms = [term for term in terms if term.startswith("\0")]
        self._words = {term.encode(errors="replace") for term in terms if not term.startswith("\0")}
        self._words_by_longest_part = defaultdict(list)
        for word in self._words:
            longest_part = max(word.translate(_KEEP_WORDS).split(), key=len, default=b"")
            self._words_by_longest_part[longest_part].append(word)
        self._longest_parts = frozenset(self._words_by_longest_part)

    def count_terms(self, data: bytes) -> Iterator[tuple[str, int]]:
        """Yield each term that occurs in a text file, with its count."""
        if data.find(b"\0", 0, _BINARY_SNIFF_LENGTH) >= 0:
            return
        candidates: Iterable[bytes] = self._words
        if len(self._words) > _MAX_SEPARATE_SEARCHES:
            parts = self._longest_parts.intersection(data.translate(_KEEP_WORDS).split())
            candidates = (word for part in parts for word in self._words_by_longest_part[part])
        for word in candidates:
            if word in data and _has_whole_word(data, word):
                yield word.decode(), 1
        for term in self._pattern_terms:
            if count := _count_pattern(term, data):
                yield term, count


def _count_pattern(term: str, data: bytes) -> int:
    if term == TESTS_TERM:
        return len(re.findall(_TEST_DEFINITION_PATTERN, b"\n" + data))
    noun = term.removeprefix(_REGISTRATION_PREFIX)
    lowered = data.lower()
    if noun.encode() not in lowered:
        return 0
    return len(re.findall(_REGISTRATION_PATTERN.replace("NOUN", re.escape(noun)).encode(), lowered))


class BlobSearch:
    """Remembers which terms were looked for in each blob, and what was found. `stored` is from `to_stored`."""

    def __init__(self, stored: Any = None) -> None:
        self._searched_terms: dict[str, frozenset[str]] = {}  # By object id.
        self._counts: dict[str, dict[str, int]] = {}  # By object id and term, for the terms that were found.
        self._requested_terms: set[str] = set()
        self.has_changed = False
        if stored:
            for terms, object_ids in stored["searched"]:
                self._searched_terms.update(dict.fromkeys(object_ids, frozenset(terms)))
            self._counts = stored["counts"]

    def search(
        self, history: FileHistory, versions: Iterable[FileVersion], terms: Collection[str]
    ) -> tuple[list[TermMatch], list[FileVersion]]:
        """Return the matches of the terms in these versions, and the versions that could not be read."""
        wanted = frozenset(terms)
        self._requested_terms |= wanted
        versions = list(versions) if wanted else []
        versions_by_searched_terms = defaultdict(list)
        for version in versions:
            versions_by_searched_terms[self._searched_terms.get(version.blob.object_id, frozenset())].append(version)
        matches = []
        unreadable = []
        for searched_terms, group in versions_by_searched_terms.items():
            if wanted <= searched_terms:
                continue
            counter = _TermCounter(wanted - searched_terms)
            all_terms = wanted | searched_terms
            for version, data in history.read_versions(group):
                if not isinstance(data, bytes):
                    unreadable.append(version)
                elif version.blob.object_id:
                    self._remember(version.blob.object_id, all_terms, dict(counter.count_terms(data)))
                else:
                    matches += [TermMatch(version, term, count) for term, count in counter.count_terms(data)]
        for version in versions:
            if counts := self._counts.get(version.blob.object_id):
                matches += [TermMatch(version, term, count) for term, count in counts.items() if term in wanted]
        return matches, unreadable

    def _remember(self, object_id: str, searched_terms: frozenset[str], counts: dict[str, int]) -> None:
        self._searched_terms[object_id] = searched_terms
        if counts:
            self._counts.setdefault(object_id, {}).update(counts)
        self.has_changed = True

    def to_stored(self, object_ids: Iterable[str]) -> Any:
        """Return, as JSON data, what is known about these blobs and the terms that this run asked for."""
        ids_by_terms = defaultdict(list)
        counts = {}
        for object_id in self._searched_terms.keys() & object_ids:
            ids_by_terms[self._searched_terms[object_id]].append(object_id)
            found = self._counts.get(object_id, {})
            if kept := {term: count for term, count in found.items() if term in self._requested_terms}:
                counts[object_id] = kept
        searched = [(sorted(terms & self._requested_terms), ids) for terms, ids in ids_by_terms.items()]
        return {"searched": searched, "counts": counts}
