"""Compare two texts in which a path may have followed a rename."""

from collections import Counter
from collections.abc import Iterator, Mapping

from tallymark.model.document import Span
from tallymark.util.regexes import lazy_regex

# The present path for the old and the new way of writing each renamed file, folder or glob.
RenamedPaths = Mapping[str, str]
NO_RENAMES: RenamedPaths = {}

# Matches `src/a.py` or `jobs/*.sh`. As a whole code span, also `docs/User Guide.md` or `app/(auth)/[id].tsx`.
_PATH_WORD = lazy_regex(
    r"(?<=`)(?:[\w-]++/[\w/-]*+(?: \w[\w/-]*+)++\.\w++|[\w./-]++(?<=/)[(\[][\w./()\[\]-]*+)(?=`)|[\w.*/+-][\w.*/@+-]*+"
)
_FIRST_PLACEHOLDER = 0xF0000  # The start of a plane of Unicode that is for private use.


def _iter_words(text: str) -> Iterator[tuple[str, Span]]:
    """Yield each word that could be a path, without the full stop or the emphasis around it."""
    for match in _PATH_WORD.finditer(text):
        word = match[0].rstrip(".")
        if word.startswith("*") and word.endswith("*") and not word.endswith(("/*", "/**")):
            word = word.strip("*").rstrip(".")
        if any(map(str.isalpha, word)):
            start = match.start() + match[0].index(word)
            yield word, Span(start, start + len(word))


def find_changed_words(old_text: str, new_text: str) -> tuple[set[str], set[str]]:
    """Return the words that could be paths and that the new text has less often, and those that it has more often."""
    old_counts = Counter(word for word, _ in _iter_words(old_text))
    new_counts = Counter(word for word, _ in _iter_words(new_text))
    return set(old_counts - new_counts), set(new_counts - old_counts)


def is_same_but_for_renames(old_text: str, new_text: str, renamed_paths: RenamedPaths) -> bool:
    """Tell whether two texts differ only in white space and in paths that followed a rename."""
    mask = PathMask(renamed_paths)
    return mask.apply(old_text, old_text).split() == mask.apply(new_text, new_text).split()


class PathMask:
    """Hides each renamed path behind one character, which is the same for its old and its new name."""

    def __init__(self, renamed_paths: RenamedPaths) -> None:
        paths = sorted(set(renamed_paths.values()))
        placeholders = {path: chr(_FIRST_PLACEHOLDER + index) for index, path in enumerate(paths)}
        self._placeholders_by_word = {word: placeholders[path] for word, path in renamed_paths.items()}
        self._paths_by_code = {ord(placeholder): path for path, placeholder in placeholders.items()}

    def apply(self, text: str, source: str) -> str:
        """Mask the paths of `source` in `text`, which is a copy with some parts blanked out. Offsets are kept."""
        if not self._placeholders_by_word:
            return text
        characters = list(text)
        for word, (start, end) in _iter_words(source):
            if word in self._placeholders_by_word and text[start:end].strip():
                characters[start:end] = self._placeholders_by_word[word].ljust(end - start)
        return "".join(characters)

    def reveal(self, text: str) -> str:
        """Return a masked text with the present path in place of each placeholder."""
        return text.translate(self._paths_by_code)
