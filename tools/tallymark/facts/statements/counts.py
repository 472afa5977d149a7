"""Check the counts that documents give."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Literal, NamedTuple

from tallymark.facts.statements.context import StatementContext, build_stale_statement
from tallymark.facts.statements.count_candidates import (
    FOLDER_NOUNS,
    is_about_entries,
    iter_entry_sets,
    iter_sets_at_given_paths,
    iter_sets_named_by_noun,
)
from tallymark.facts.statements.count_history import COUNT_SEARCH, CountSubject
from tallymark.facts.statements.countable_sets import INTRODUCED_LIST, CountableSet, SetCounter
from tallymark.facts.statements.questions import Answer, Question
from tallymark.model.statements import CountStatement, StaleStatement, StatementResults
from tallymark.util.numerals import format_number_like
from tallymark.util.text import to_singular

_MIN_DISTINCTIVE_VALUE = 4  # Many sets have two or three members at some time.
_FILE_NOUNS = (*FOLDER_NOUNS, "files", "modules", "packages", "scripts", "crates", "pages")

# What ties a set to a count: the count introduces it, is of entries, has its path nearby, or has its name as the noun.
_Link = Literal["list", "entries", "path", "noun"]


class _CandidateSet(NamedTuple):
    """A set that a count may be about, with its size now."""

    countable: CountableSet
    size: int
    link: _Link


def check_counts(context: StatementContext) -> StatementResults:
    """Count the counts that are the size of a set, and find those that were once."""
    return _CountChecker(context).check()


class _CountChecker:
    """Compares the counts in documents with the sets of one snapshot."""

    def __init__(self, context: StatementContext) -> None:
        self._context = context
        counter = SetCounter(context.now, context.history.blob_search)
        self._get_size = cache(lambda countable: counter.count(countable, context.now.all_commits).get_number())
        self._disagreeing_sets: dict[CountStatement, list[_CandidateSet]] = {}

    def check(self) -> StatementResults:
        """Count the counts that are the size of their set, and find those that were once."""
        true_count = 0
        questions = []
        for statement in self._context.reader.read(CountStatement):
            groups = self._list_candidate_groups(statement)
            other_groups = [group for group in groups if all(item.size != statement.value for item in group)]
            # If one group agrees, sets that only the noun names are ignored, unless the count heads a long list.
            is_long_list = statement.list_size == statement.value >= _MIN_DISTINCTIVE_VALUE
            if len(other_groups) < len(groups) and not is_long_list:
                other_groups = [group for group in other_groups if group[0].link in ("list", "path")]
            if candidates := [candidate for group in other_groups for candidate in group]:
                self._disagreeing_sets[statement] = candidates
                sets = tuple(candidate.countable for candidate in candidates)
                subject = CountSubject(statement.value, statement.words, statement.line_words, sets)
                questions.append((statement, Question("count", statement.quote.document.path, subject)))
            elif groups:
                true_count += 1
        return self._context.decide(COUNT_SEARCH, true_count, questions, self._describe)

    def _list_candidate_groups(self, statement: CountStatement) -> list[list[_CandidateSet]]:
        """List the sets that are not empty, in groups by their link, the strongest first."""
        sets_by_link: dict[_Link, list[CountableSet]] = {
            "entries": [],
            "path": list(iter_sets_at_given_paths(self._context, statement)),
            "noun": list(iter_sets_named_by_noun(self._context, statement)),
        }
        entries_link: _Link = "entries" if is_about_entries(self._context, statement) else "noun"
        sets_by_link[entries_link] += iter_entry_sets(self._context, statement)
        groups = [[_CandidateSet(INTRODUCED_LIST, statement.list_size, "list")]] if statement.list_size else []
        for link, sets in sets_by_link.items():
            candidates = (
                _CandidateSet(countable, self._get_size(countable), link) for countable in dict.fromkeys(sets)
            )
            groups.append([candidate for candidate in candidates if candidate.size])
        return list(filter(None, groups))

    def _describe(self, answered: list[tuple[CountStatement, Answer]]) -> Iterator[StaleStatement]:
        for statement, answer in answered:
            candidate = self._disagreeing_sets[statement][answer.details["set_index"]]
            size = str(candidate.size)
            doubt = _find_doubt(statement, candidate, answer.details)
            is_list_right = statement.list_size == statement.value
            if doubt and is_list_right:
                continue
            is_fixable = self._is_exact(candidate) and not is_list_right  # Or the list would need a new item too.
            yield build_stale_statement(statement, answer)._replace(
                about=" ".join((statement.quote.text, *statement.words)),
                source=candidate.countable.describe(),
                actual=size,
                replacement=format_number_like(statement.quote.text, size) if is_fixable else None,
                doubt=doubt,
            )

    def _is_exact(self, candidate: _CandidateSet) -> bool:
        """Tell whether the set is the list, a folder that the sentence gives, or just the record's entries."""
        countable = candidate.countable
        if candidate.link == "entries":
            entries = self._context.snapshot.record.entries
            return candidate.size == sum(countable.detail in ("", entry.key.series) for entry in entries)
        return candidate.link != "noun" and countable.kind not in ("tests", "numbered")


def _find_doubt(statement: CountStatement, candidate: _CandidateSet, details: Mapping[str, bool]) -> str | None:
    """Return why a number that was the size of a set may not be about that set, or None if it surely is."""
    if candidate.link == "list":
        return None
    noun = statement.words[-1]
    is_named = candidate.link != "path" or noun in _FILE_NOUNS or to_singular(noun) in candidate.countable.path.lower()
    if details["only_earlier_number_matched"]:
        is_given = candidate.link == "path" and candidate.countable.kind != "numbered" and is_named
        return None if is_given else "the number was changed by hand, and may now count something else"
    if is_named and candidate.link != "noun":
        return None
    max_growth = 2 if len(statement.words) > 1 else 4  # A word before the noun may narrow it to a part of the set.
    if candidate.size > max_growth * statement.value:
        return "the set has outgrown it so far that it may count only some of them"
    if details["matched_at_several_sizes"]:
        return None
    min_value = _MIN_DISTINCTIVE_VALUE - 1 if is_named else _MIN_DISTINCTIVE_VALUE
    if details["was_true_when_written"] and statement.value >= min_value:
        return None
    return "it may have been right by chance"
