"""The sets of things in a repository that a count may be about, and their size at each commit."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from tallymark.facts.statements.blob_search import TESTS_TERM, BlobSearch, make_registration_term
from tallymark.git.timeline import CommitCounter, CommitSet, FileHistory
from tallymark.parse.files import decode_text
from tallymark.syntax.file_roles import get_extension, is_own_source, is_test_file
from tallymark.util.globs import filter_by_globs
from tallymark.util.regexes import lazy_regex

TEST_LANGUAGES = {"Python": ("py",), "JavaScript": ("js", "jsx", "mjs", "ts", "tsx"), "Go": ("go",), "Rust": ("rs",)}
_FIRST_YEAR = 1900  # A heading with a larger number is a date.
# Matches a name that holds a folder together and is not one of its members, such as `__init__.py` or `README.md`.
_SUPPORT_NAME = lazy_regex(r"(?i)[._].*|(?:index|mod|readme|base|claude|agents)\.\w+|[\w-]*template\.md")
# Matches what opens a numbered item of a document: `## 12.`, `### Mistake #3`, `**E4.` or `| D-5 |`.
_NUMBERED_ITEM = lazy_regex(
    r"(?m)^(?:(?P<level>#{1,6}) [*\[]*(?:[A-Z][a-z]+ )?#?(?P<number>[0-9]{1,6})\b(?![.-][0-9])|"
    r"(?P<opening>#{1,6} |(?:[-*] )?\*\*|\| *)[*\[]*(?P<series>[A-Z]{1,8})-?[0-9]+\b)"
)


class CountableSet(NamedTuple):
    """A set whose size can be found at any commit."""

    # `files`, `folders`, `items` (both), `all files` or `nested files` of a folder; `matches` of a glob; `numbered`
    # items of a document; `tests` under a path; things that are `registered` in the code; or the `list` that follows.
    kind: str
    path: str = ""
    detail: str = ""  # The series of numbered items, the language of tests, or the noun that is registered.

    def describe(self) -> str:
        """Return the set in words, such as `files in src/tools/`."""
        if self.kind == "list":
            return "items that follow"
        if self.kind == "registered":
            return f"{self.detail}s that the code registers"
        if self.kind == "matches":
            return f"files that match {self.path}"
        nouns = {"numbered": "entries", "all files": "files", "nested files": "files"}
        noun = f"{self.detail} {nouns.get(self.kind, self.kind)}".lstrip()
        return f"{noun} in {self.path or 'the repository'}"


INTRODUCED_LIST = CountableSet("list")


class SetCounter:
    """Counts sets in one history. `is_complete` turns false if a file that it needed could not be read."""

    def __init__(self, history: FileHistory, blob_search: BlobSearch) -> None:
        self._history = history
        self._blob_search = blob_search
        self.is_complete = True

    def count(self, countable: CountableSet, within: CommitSet) -> CommitCounter:
        """Return the size of a set at each commit. It may be wrong for a commit that is not `within` those given."""
        if countable.kind in ("tests", "registered"):
            members = self._iter_code_matches(countable, within)
        elif countable.kind == "numbered":
            members = self._iter_numbered_items(countable, within)
        elif countable.kind == "matches":
            paths = filter_by_globs([countable.path.replace("[", "[[]")], self._history.paths)
            members = ((self._history.find_file_commits(path), 1) for path in paths)
        else:
            members = self._iter_folder_members(countable)
        counter = CommitCounter()
        for commits, amount in members:
            counter.add(commits, amount)
        return counter

    def _iter_folder_members(self, countable: CountableSet) -> Iterator[tuple[CommitSet, int]]:
        commits_by_member: dict[str, CommitSet] = defaultdict(int)
        for path in self._history.iter_files_under(countable.path.rstrip("/")):
            if member := _find_member(countable.kind, path.removeprefix(countable.path)):
                commits_by_member[member] |= self._history.find_file_commits(path)
        return ((commits, 1) for commits in commits_by_member.values())

    def _iter_numbered_items(self, countable: CountableSet, within: CommitSet) -> Iterator[tuple[CommitSet, int]]:
        versions = (version for version in self._history.list_versions(countable.path) if version.commits & within)
        for version, data in self._history.read_versions(versions):
            if isinstance(data, bytes):
                yield version.commits, _count_numbered_items(decode_text(data), countable.detail)
            else:
                self.is_complete = False

    def _iter_code_matches(self, countable: CountableSet, within: CommitSet) -> Iterator[tuple[CommitSet, int]]:
        history = self._history
        paths = (
            [countable.path]
            if countable.path in history.paths
            else history.iter_files_under(countable.path.rstrip("/"))
        )
        if countable.kind == "tests":
            term = TESTS_TERM
            paths = (path for path in paths if _may_hold_tests(path, countable.detail))
        else:
            term = make_registration_term(countable.detail)
            paths = (path for path in paths if not is_test_file(path))
        versions = (version for path in filter(is_own_source, paths) for version in history.list_versions(path))
        matches, unreadable = self._blob_search.search(
            history, (item for item in versions if item.commits & within), [term]
        )
        self.is_complete &= not unreadable
        return ((match.version.commits, match.occurrences) for match in matches)


def _may_hold_tests(path: str, language: str) -> bool:
    extension = get_extension(path)
    is_in_language = not language or extension in TEST_LANGUAGES[language]
    return is_in_language and (extension == "rs" or is_test_file(path))


def _find_member(kind: str, relative_path: str) -> str | None:
    """Return the member of a folder's set that a file in that folder belongs to, or None."""
    name, slash, _ = relative_path.partition("/")
    if kind == "all files":
        return None if slash else name
    if kind == "nested files":
        is_member = not _SUPPORT_NAME.fullmatch(posixpath.basename(relative_path)) and not is_test_file(relative_path)
        return relative_path if is_member else None
    if _SUPPORT_NAME.fullmatch(name) or is_test_file(name + slash):
        return None
    member_kind = "folders" if slash else "files"
    return name if kind in ("items", member_kind) else None


def _count_numbered_items(text: str, series: str) -> int:
    """Count the numbered items of a series, or of all series, in the form that the document uses most.

    If the numbers of its headings rise with gaps, the missing items were condensed or moved, and still count.
    """
    numbers_by_opening = defaultdict(list)
    for item in _NUMBERED_ITEM.finditer(text):
        if not series or item["series"] == series:
            numbers_by_opening[(item["level"] or item["opening"]).strip()].append(int(item["number"] or 0))
    headings = [numbers for opening, numbers in numbers_by_opening.items() if opening.startswith("#")]
    numbers = max(headings or numbers_by_opening.values(), key=len, default=[])
    is_rising = len(numbers) > 1 and all(first < second for first, second in pairwise(numbers))
    return max(numbers[-1], len(numbers)) if is_rising and numbers[-1] < _FIRST_YEAR else len(numbers)
