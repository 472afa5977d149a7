"""Find the commits at which a count in a document was the size of a set."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from tallymark.facts.statements.countable_sets import INTRODUCED_LIST, CountableSet, SetCounter
from tallymark.facts.statements.past import Past
from tallymark.facts.statements.questions import Evidence, HistorySearch, Question
from tallymark.git.timeline import CommitSet, unite
from tallymark.parse.statements.counts import CountMention, find_count_mentions

_MIN_LINE_SIMILARITY = 0.5
_MAX_COMPARED_MENTIONS = 50
_SAME_NUMBER_BONUS = 0.01

_CommitsByNumber = dict[int, CommitSet]


class CountSubject(NamedTuple):
    """A count in a document, and the sets that it may be about."""

    value: int
    words: tuple[str, ...]
    line_words: tuple[str, ...]
    sets: tuple[CountableSet, ...]


def _find_evidence(past: Past, questions: Sequence[Question]) -> dict[Question, Evidence]:
    # The commits at which each question's line gave each number, and those at which its list had that many items.
    stated: dict[Question, _CommitsByNumber] = {question: defaultdict(int) for question in questions}
    listed: dict[Question, _CommitsByNumber] = {question: defaultdict(int) for question in questions}
    for question, text, commits in past.iter_document_texts(questions):
        if mention := _find_same_mention(question.subject, text):
            stated[question][mention.value] |= commits
            if mention.list_size == mention.value:
                listed[question][mention.value] |= commits
    relevant_commits = unite(commits for by_number in stated.values() for commits in by_number.values())
    set_counter = SetCounter(past.timeline, past.blob_search)
    count_set = cache(lambda countable: set_counter.count(countable, relevant_commits))

    def find_true_commits(question: Question, countable: CountableSet) -> _CommitsByNumber:
        if countable == INTRODUCED_LIST:
            return listed[question]
        return {
            number: count_set(countable).find_equal(number, commits) for number, commits in stated[question].items()
        }

    evidence = {}
    for question in questions:
        true_commits = [find_true_commits(question, countable) for countable in question.subject.sets]
        evidence[question] = _choose_evidence(past, question.subject.value, stated[question], true_commits)
    if not set_counter.is_complete:
        past.open_questions.update(questions)
    return evidence


def _find_same_mention(subject: CountSubject, text: str) -> CountMention | None:
    """Return the count in an older text that the subject was, though its number or its line may differ."""
    own_words = set(subject.line_words)
    best_mention = None
    best_score = 0.0
    mentions, mentions_by_value = _index_mentions(text, subject.words)
    if len(mentions) > _MAX_COMPARED_MENTIONS:  # Among so many lines that are alike, only the number tells them apart.
        mentions = mentions_by_value.get(subject.value, [])[:_MAX_COMPARED_MENTIONS]
    for mention in mentions:
        score = len(own_words & mention.line_words) / max(1, len(own_words | mention.line_words))
        if mention.value == subject.value:
            score += _SAME_NUMBER_BONUS
        elif score < _MIN_LINE_SIMILARITY:
            continue
        if score > best_score:
            best_mention = mention
            best_score = score
    return best_mention


@lru_cache(maxsize=16)  # Many questions may have the same words.
def _index_mentions(text: str, words: tuple[str, ...]) -> tuple[list[CountMention], dict[int, list[CountMention]]]:
    mentions = list(find_count_mentions(text, words))
    mentions_by_value = defaultdict(list)
    for mention in mentions:
        mentions_by_value[mention.value].append(mention)
    return mentions, mentions_by_value


def _choose_evidence(
    past: Past, value: int, stated: Mapping[int, CommitSet], true_commits: Sequence[_CommitsByNumber]
) -> Evidence:
    """Return the evidence of the set that agreed best with the numbers. `true_commits` has an item for each set."""
    first_commits = past.timeline.list_starts(stated.get(value, 0))
    first_commit_set = past.timeline.get_commit_set(first_commits[0]) if first_commits else 0
    evidence_by_rank = {}
    for index, commits_by_number in enumerate(true_commits):
        true_number_count = sum(map(bool, commits_by_number.values()))
        own_commits = commits_by_number.get(value, 0)
        details = {
            "set_index": index,
            "only_earlier_number_matched": not own_commits,  # Only an earlier number of the line was ever right.
            "matched_at_several_sizes": true_number_count > 1,
            "was_true_when_written": bool(own_commits & first_commit_set),
        }
        rank = (bool(own_commits), true_number_count, details["was_true_when_written"], -index)
        evidence_by_rank[rank] = Evidence({"set": own_commits or unite(commits_by_number.values())}, details)
    return evidence_by_rank[max(evidence_by_rank)]


COUNT_SEARCH = HistorySearch(_find_evidence, needs_full_history=True)
