"""Counts in prose that nothing checks, and the queries that could."""

import posixpath
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from tallymark.facts.queries import evaluate_query
from tallymark.facts.query_parser import parse_query
from tallymark.model.entries import Row
from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.model.ids import ADR_SERIES
from tallymark.model.record import Record
from tallymark.model.rows import Claim
from tallymark.session.snapshots import Snapshot
from tallymark.syntax.count_phrases import CountPhrase, find_unmarked_counts
from tallymark.util import values
from tallymark.util.globs import filter_by_globs
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import normalize_name

QueryArguments = tuple[str, ...]

_NO_THING = lazy_regex(
    "(?:second|minute|hour|day|week|month|year|m|sec|min|hr|byte|bit|kb|mb|time|pixel|character|char|cent|dollar|euro"
    "|degree|space|doe|it|v|alway|mean|become)s"
)
_SAYS_NO_MORE = ("ledger", "recorded", "architecture", "architectural", "design", "decision")
_A_LOG_OF_CHANGES = lazy_regex(r"(?i)(?:^|/)(?:change|history|news|release)")
_ENTRIES = ("entries", "records")
_DECISIONS = ("decisions", "adrs")
_ROWS = {"claims": "derived", "facts": "derived", "assertions": "asserted"}


class ProseCount(NamedTuple):
    """`query` gives `value` for what the phrase names, and `claim` is a row that has it already."""

    phrase: CountPhrase
    word_count: int
    query: QueryArguments = ()
    value: str | None = None
    claim: Claim | None = None

    @property
    def text(self) -> str:
        return self.phrase.format_with_words(self.word_count)

    @property
    def place(self) -> Place:
        return self.phrase.document.source.to_place(self.phrase.start)

    @property
    def command(self) -> str:
        return self.claim.command.text if self.claim else shlex.join(("tallymark", *self.query))

    @property
    def is_historical(self) -> bool:
        return self.phrase.is_past_or_hypothetical or _A_LOG_OF_CHANGES.search(self.place.path) is not None

    @property
    def can_be_bound(self) -> bool:
        return (
            self.value == self.phrase.numeral.value
            and not self.is_historical
            and not self.phrase.is_in_heading_or_label
        )


class CountScanner:
    """A number alone proves nothing, so a query is tried only where the noun names what it counts."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._record = snapshot, snapshot.record
        self.run_query, self._queries = cache(self._answered), cache(lambda *about: list(self._fitting(*about)))

    def scan(self, paths: Sequence[str]) -> Iterator[ProseCount]:
        record = self._record
        every = dict.fromkeys([*record.primary_files, *record.documents])
        for path in filter_by_globs(paths, every) if paths else every:
            for phrase in find_unmarked_counts(record, path):
                if size := _size(phrase, record):
                    yield self._judged(phrase, size)

    def _judged(self, phrase: CountPhrase, size: int) -> ProseCount:
        words, number = tuple(word.casefold() for word in phrase.words[:size]), phrase.numeral.value
        is_front = phrase.document.path in self._record.primary_files
        options = [
            ProseCount(phrase, size, query, self.run_query(query))
            for query in self._queries(words, phrase.document.path, is_front)
        ]
        options = [one._replace(claim=self._claim(one.query)) for one in options if one.value is not None]
        stated = (
            ProseCount(phrase, size, (), number, claim)
            for claim in self._record.claims
            if is_front and self._is_about(claim, words, number)
        )
        agreeing = [one for one in options if one.value == number]
        return (
            next((one for one in agreeing if one.claim), None)
            or next(stated, None)
            or next(iter(agreeing or options), ProseCount(phrase, size))
        )

    def _answered(self, query: QueryArguments) -> str | None:
        with suppress(CheckError):
            return evaluate_query(self._snapshot, parse_query(query))
        return None

    def _claim(self, query: QueryArguments) -> Claim | None:
        return next(
            (claim for claim in self._record.claims if claim.command.query_args == query and _is_live(claim)), None
        )

    def _is_about(self, claim: Claim, words: QueryArguments, number: str) -> bool:
        row = self._record.items_by_key.get(claim.key)
        cell = row.cells.get("fact") if isinstance(row, Row) else None
        fact = self._record.documents[claim.place.path].prose[slice(*cell)].casefold().split() if cell else []
        return _is_live(claim) and values.normalize_value(claim.value) == number and tuple(fact[: len(words)]) == words

    def _fitting(self, words: QueryArguments, path: str, is_front: bool) -> Iterator[QueryArguments]:
        *before, noun = words
        if is_front or noun == "adrs" or path.startswith(self._record.entry_sources):
            yield from self._of_entries(before, noun)
        for home in dict.fromkeys([path, *self._record.record_files]) if is_front else [path]:
            for heading in self._record.documents[home].headings:
                name = normalize_name(heading.text)
                if name in (" ".join(words), f"the {' '.join(words)}") or (not before and name == _ROWS.get(noun)):
                    yield "count", "rows", f"{home}#{heading.anchor}"
        if is_front and words in (("citations",), ("cited", "commits")):
            yield "count", "citations"
        tree = self._snapshot.tree
        # `12 tests` are seldom 12 files.
        folders = [one for one in tree.folders if posixpath.basename(one).casefold() == noun != "tests" and not before]
        for folder in folders if len(folders) == 1 and is_front else ():
            inside = [one for one in tree.files if posixpath.dirname(one) == folder]
            usual = Counter(posixpath.splitext(one)[1] for one in inside).most_common(1)
            if usual and not re.search(r"[*?\[]", folder):
                yield "count", "files", f"{folder}/*{usual[0][0]}"

    def _of_entries(self, before: Sequence[str], noun: str) -> Iterator[QueryArguments]:
        record = self._record
        series = [name for name in sorted(record.entry_series) if self._names(noun, name)]
        is_a_log = noun in _DECISIONS and any(re.search("(?i)adr|decision", origin) for origin in record.entry_sources)
        before = [word for word in before if word not in _SAYS_NO_MORE]
        scopes: list[QueryArguments] = [("--series", name) for name in series]
        if noun in _ENTRIES or is_a_log or (scopes and len(record.entry_series) == 1):
            scopes = [()]
        for scope in scopes:
            if not before:
                yield "count", "entries", *scope
                yield "count", "entries", *scope, "--all"
            elif len(before) == 1 and before[0].upper() in record.entry_series and not scope:
                yield "count", "entries", "--series", before[0].upper()
            elif len(before) == 1:
                yield from (
                    ("count", "entries", *scope, "--where", condition) for condition in self._conditions(before[0])
                )

    def _names(self, noun: str, series: str) -> bool:
        """`errors` are the series whose entries stand under `## Errors`, or else one such as E or ERR."""
        record = self._record
        first = next(entry for entry in record.entries if entry.key.series == series)
        headings = record.documents[first.place.path].headings
        if (
            first.heading.parent_index is not None
            and noun in headings[first.heading.parent_index].text.casefold().split()
        ):
            return True
        kinds = ("errors", "decisions", "discoveries", "findings", "lessons", "mistakes", "incidents", "bugs", "adrs")
        return noun in kinds and (noun.upper().startswith(series) or (series == ADR_SERIES and noun in _DECISIONS))

    def _conditions(self, word: str) -> Iterator[str]:
        """`high-severity` and `high` are `severity=high`, where an entry says so."""
        value, _, name = word.partition("-")
        for field in dict.fromkeys([name or "status", *(() if name else ("severity",))]):
            if any(
                values.is_field_match(text, value)
                for entry in self._record.entries
                for text in entry.render_field(field)
            ):
                yield f"{field}={value}"


def _is_live(claim: Claim) -> bool:
    return not claim.revision and not values.parse_bound(claim.value)


def _size(phrase: CountPhrase, record: Record) -> int:
    """How many of its words name what is counted: those up to the first plural. 0 if it counts nothing."""
    watched = {noun.casefold().split()[-1] for noun in record.config.watched_nouns}
    for size, word in enumerate((word.casefold() for word in phrase.words[:3]), 1):
        if word in watched or (word.endswith("s") and not word.endswith(("ss", "us", "is", "'s", "’s"))):
            return 0 if _NO_THING.fullmatch(word) or (phrase.numeral.value == "1" and word not in watched) else size
    return 0
