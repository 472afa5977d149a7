"""Find where lines of an old version of a file are in its new version."""

from collections import defaultdict
from collections.abc import Sequence

_CONTEXT_LINES = 3


class _Version:
    """One version of a file, in which a run of lines can be found quickly."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines
        self._positions: defaultdict[str, list[int]] = defaultdict(list)
        for index, line in enumerate(lines):
            self._positions[line].append(index)

    def find_all(self, text: Sequence[str]) -> list[int]:
        """Return each index at which these lines start."""
        return [index for index in self._positions[text[0]] if self.lines[index : index + len(text)] == text]


class LineLocator:
    """Follows lines from one version of a file to another, by their text."""

    def __init__(self, old_lines: Sequence[str], new_lines: Sequence[str]) -> None:
        self._old = _Version(old_lines)
        self._new = _Version(new_lines)

    def find_new_lines(self, lines: Sequence[int]) -> tuple[int, ...]:
        """Return the new numbers of one line or of a range, or none if its text has not moved or is not found."""
        start = min(lines) - 1
        end = max(lines)
        text = self._old.lines[start:end]
        if start < 0 or end > len(self._old.lines) or not any(text) or self._new.lines[start:end] == text:
            return ()
        first = self._locate(start, end)
        if first is not None:
            return (first + 1, first + end - start)[: len(lines)]
        first = self._locate(start, start + 1)  # The text between the ends of a range may have been edited.
        last = self._locate(end - 1, end)
        if first is None or last is None or first >= last or first == start:
            return ()
        return first + 1, last + 1

    def _locate(self, start: int, end: int) -> int | None:
        """Return where some old lines start now. If several places have them, the lines around them must decide."""
        text = self._old.lines[start:end]
        places = self._new.find_all(text)
        scores = {index: self._count_same_neighbours(start, end, index - start) for index in places}
        best_score = max(scores.values(), default=0)
        best = [index for index in places if scores[index] == best_score]
        is_unique_text = len(places) == 1 and len(self._old.find_all(text)) == 1
        return best[0] if len(best) == 1 and (is_unique_text or best_score >= _CONTEXT_LINES) else None

    def _count_same_neighbours(self, start: int, end: int, shift: int) -> int:
        """Count the lines around an old range that are the same in the new version, `shift` lines further on."""
        neighbours = (*range(start - _CONTEXT_LINES, start), *range(end, end + _CONTEXT_LINES))
        return sum(
            0 <= index < len(self._old.lines)
            and 0 <= index + shift < len(self._new.lines)
            and self._old.lines[index] == self._new.lines[index + shift]
            for index in neighbours
        )
