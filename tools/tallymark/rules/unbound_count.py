"""The `unbound-count` rule checks that, outside entries, each number before a watched noun has a marker."""

from collections.abc import Iterator, Sequence

from tallymark.model.facts import Facts
from tallymark.model.faults import FAULT_HOST_FILE, AppendText, Fault
from tallymark.model.findings import Finding
from tallymark.model.record import Record
from tallymark.model.rule_definitions import Check, Rule, never
from tallymark.syntax.count_phrases import CountPhrase, find_unmarked_counts
from tallymark.util.text import to_singular

_MAX_WORDS_BEFORE_NOUN = 2


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    """Report each count of a watched noun that has no marker, in the record files and README.md."""
    nouns = [noun.casefold().split() for noun in record.config.watched_nouns]
    if not nouns:
        return
    for path in record.primary_files:
        for phrase in find_unmarked_counts(record, path):
            if finding := _check_phrase(phrase, nouns):
                yield finding


def _check_phrase(phrase: CountPhrase, nouns: Sequence[list[str]]) -> Finding | None:
    """Return a finding if one of the nouns, each given as a list of words, closely follows the phrase's number."""
    words = [word.casefold() for word in phrase.words]
    for start in range(_MAX_WORDS_BEFORE_NOUN + 1):
        for noun in nouns:
            end = start + len(noun)
            candidate = words[start:end]
            if candidate == noun or (phrase.numeral.text == "1" and candidate == [*noun[:-1], to_singular(noun[-1])]):
                # `12 open entries` is a count of entries, but `3 checks entries` may not be.
                is_certain = start == 0 or (start == 1 and not words[0].endswith("s"))
                return _report_count(phrase, word_count=end, is_certain=is_certain)
    return None


def _report_count(phrase: CountPhrase, word_count: int, is_certain: bool) -> Finding:
    text = phrase.format_with_words(word_count)
    return Finding(
        rule="unbound-count",
        status="fail" if is_certain else "note",
        message=f"`{text}` is a count that nothing checks",
        place=phrase.document.source.to_place(phrase.start),
        hint="put a claim's marker after the number, which `tallymark scan` can propose, or `<!--=historic-->`",
        about=text,
    )


def _build_faults(record: Record) -> Iterator[Fault]:
    if record.config.watched_nouns:
        noun = record.config.watched_nouns[0]
        text = f"# Planted\n\nThere are 12 {noun}."
        yield Fault(f"a count of {noun} with no marker", AppendText(text, FAULT_HOST_FILE))


RULE = Rule(
    checks=[
        Check(
            name="unbound-count",
            run=check,
            faults=_build_faults,
            is_in_use=lambda record: bool(record.config.watched_nouns),
            should_run_on_draft=never,
        ),
    ],
    is_fixed_by_writers=True,
)
