"""`unbound-count`: outside entries, a number before a watched noun has a marker."""

import re
from collections.abc import Iterator, Sequence

from tallymark.model.facts import Facts
from tallymark.model.faults import FAULT_HOST_FILE, AppendText, Fault
from tallymark.model.findings import Finding
from tallymark.model.record import Record
from tallymark.model.rule_definitions import Check, Rule, never
from tallymark.syntax.count_phrases import CountPhrase, find_unmarked_counts

_MOST_BETWEEN = 2


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    nouns = [noun.casefold().split() for noun in record.config.watched_nouns]
    for path in record.primary_files if nouns else ():
        for phrase in find_unmarked_counts(record, path):
            yield from _watched(phrase, nouns)


def _watched(phrase: CountPhrase, nouns: Sequence[list[str]]) -> Iterator[Finding]:
    """`12 open entries` is a count, but `3 checks entries` may be none."""
    words = [word.casefold() for word in phrase.words]
    for between in range(_MOST_BETWEEN + 1):
        for noun in nouns:
            said = words[between : between + len(noun)]
            is_singular = phrase.numeral.text == "1" and said == [
                *noun[:-1],
                re.sub("ies$", "y", noun[-1]).removesuffix("s"),
            ]
            if said == noun or is_singular:
                is_sure = between == 0 or (between == 1 and not words[0].endswith("s"))
                text, place = (
                    phrase.format_with_words(between + len(noun)),
                    phrase.document.source.to_place(phrase.start),
                )
                hint = (
                    "put a claim's marker after the number, which `tallymark scan` can propose, or `<!--=historic-->`"
                )
                message = f"`{text}` is a count that nothing checks"
                yield Finding(
                    rule="unbound-count",
                    status="fail" if is_sure else "note",
                    message=message,
                    place=place,
                    hint=hint,
                    about=text,
                )
                return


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
