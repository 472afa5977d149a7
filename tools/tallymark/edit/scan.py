"""Find counts in prose that nothing checks, and suggest a query for each."""

import posixpath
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
from tallymark.syntax.past_documents import is_past_document
from tallymark.util import values
from tallymark.util.globs import filter_by_globs
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import normalize_name

# The arguments of a `tallymark` query, such as ("count", "entries").
QueryArguments = tuple[str, ...]

# A unit, or a word that only looks like a plural: `days`, `ms` or `always`
_UNCOUNTABLE_WORD = lazy_regex(
    "(?:second|minute|hour|day|week|month|year|m|sec|min|hr|byte|bit|kb|mb|time|pixel|character|char|cent|dollar|euro"
    "|degree|space|doe|it|v|alway|mean|become)s"
)
# A part of a path that marks a log of decisions: the `adr` of `docs/adr`
_DECISION_LOG_PATH = lazy_regex("(?i)adr|decision")
# A character with a special meaning in a glob: `*`
_GLOB_CHARACTER = lazy_regex(r"[*?\[]")

# Words before a noun that do not narrow what is counted, as in `12 recorded decisions`.
_FILLER_WORDS = ("ledger", "recorded", "architecture", "architectural", "design", "decision")
_ENTRY_NOUNS = ("entries", "records")
_DECISION_NOUNS = ("decisions", "adrs")
# Nouns that can name a series, as `errors` names E or ERR.
_SERIES_NOUNS = ("errors", "decisions", "discoveries", "findings", "lessons", "mistakes", "incidents", "bugs", "adrs")
_TABLE_HEADING_BY_NOUN = {"claims": "derived", "facts": "derived", "assertions": "asserted"}


class ProseCount(NamedTuple):
    """A count in prose, such as `12 open errors`, with the query or the claim that could check it."""

    phrase: CountPhrase
    word_count: int  # How many of the words after the number name what is counted.
    query: QueryArguments = ()
    value: str | None = None  # The current result of the query, or the value of the claim.
    claim: Claim | None = None  # An existing row that has this count.

    @property
    def text(self) -> str:
        """The number and the words that name what is counted."""
        return self.phrase.format_with_words(self.word_count)

    @property
    def place(self) -> Place:
        """Where the phrase starts."""
        return self.phrase.document.source.to_place(self.phrase.start)

    @property
    def command(self) -> str:
        """The command of the existing claim, or else the query as a command line."""
        return self.claim.command.text if self.claim else shlex.join(("tallymark", *self.query))

    @property
    def is_historical(self) -> bool:
        """Tell whether the count is in a changelog or a plan, or is otherwise not about the present."""
        return self.phrase.is_past_or_hypothetical or is_past_document(self.place.path)

    @property
    def may_be_stale(self) -> bool:
        """Tell whether it is about the present, and its query gives another number."""
        return self.value not in (None, self.phrase.numeral.value) and not self.is_historical

    @property
    def can_be_bound(self) -> bool:
        """Tell whether the number is correct, is meant to stay current, and is where a marker may follow it."""
        return (
            self.value == self.phrase.numeral.value
            and not self.is_historical
            and not self.phrase.is_in_heading_or_label
        )


class CountScanner:
    """Matches the counts in a snapshot's prose with queries and claims.

    An equal number alone proves nothing, so a query is tried only if the phrase's noun names what the query counts.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._record = snapshot.record
        self.run_query = cache(self._run_query_uncached)
        self._suggest_queries = cache(self._suggest_queries_uncached)

    def scan(self, paths: Sequence[str]) -> Iterator[ProseCount]:
        """Yield the unmarked counts in the documents that match these globs, or in all documents if there are none."""
        record = self._record
        all_paths = dict.fromkeys([*record.primary_files, *record.documents])
        selected_paths = filter_by_globs(paths, all_paths) if paths else all_paths
        for path in selected_paths:
            for phrase in find_unmarked_counts(record, path):
                if word_count := _count_noun_words(phrase, record):
                    yield self._match_phrase(phrase, word_count)

    def _match_phrase(self, phrase: CountPhrase, word_count: int) -> ProseCount:
        """Return the best match: a claim with the phrase's number, or else a query that gives it, or else any query."""
        words = tuple(word.casefold() for word in phrase.words[:word_count])
        number = phrase.numeral.value
        is_primary_file = phrase.document.path in self._record.primary_files
        candidates = []
        for query in self._suggest_queries(words, phrase.document.path, is_primary_file):
            value = self.run_query(query)
            if value is not None:
                claim = self._find_claim_for_query(query)
                candidates.append(ProseCount(phrase, word_count, query=query, value=value, claim=claim))
        agreeing_candidates = [candidate for candidate in candidates if candidate.value == number]
        for candidate in agreeing_candidates:
            if candidate.claim:
                return candidate
        if is_primary_file and (claim := self._find_claim_for_words(words, number)):
            return ProseCount(phrase, word_count, value=number, claim=claim)
        return next(iter(agreeing_candidates or candidates), ProseCount(phrase, word_count))

    def _run_query_uncached(self, query: QueryArguments) -> str | None:
        """Return the result of a query, or None if it fails."""
        with suppress(CheckError):
            return evaluate_query(self._snapshot, parse_query(query))
        return None

    def _find_claim_for_query(self, query: QueryArguments) -> Claim | None:
        for claim in self._record.claims:
            if claim.command.query_args == query and _has_current_exact_value(claim):
                return claim
        return None

    def _find_claim_for_words(self, words: tuple[str, ...], number: str) -> Claim | None:
        """Return the first claim that has this number as its value, and whose FACT cell starts with these words."""
        for claim in self._record.claims:
            has_number = _has_current_exact_value(claim) and values.normalize_value(claim.value) == number
            if has_number and self._read_fact_words(claim)[: len(words)] == words:
                return claim
        return None

    def _read_fact_words(self, claim: Claim) -> tuple[str, ...]:
        row = self._record.items_by_key.get(claim.key)
        if not isinstance(row, Row) or "fact" not in row.cells:
            return ()
        start, end = row.cells["fact"]
        return tuple(self._record.documents[claim.place.path].prose[start:end].casefold().split())

    def _suggest_queries_uncached(
        self, words: tuple[str, ...], path: str, is_primary_file: bool
    ) -> list[QueryArguments]:
        """Return the queries that could count what these words name in the file at `path`, the likeliest first."""
        *modifiers, noun = words
        queries: list[QueryArguments] = []
        if is_primary_file or noun == "adrs" or path.startswith(self._record.entry_sources):
            queries += self._suggest_entry_queries(modifiers, noun)
        if not is_primary_file:
            return [*queries, *self._suggest_row_queries(words, path)]
        for table_path in dict.fromkeys([path, *self._record.record_files]):
            queries += self._suggest_row_queries(words, table_path)
        if words in (("citations",), ("cited", "commits")):
            queries.append(("count", "citations"))
        # `12 tests` are seldom 12 files.
        if not modifiers and noun != "tests" and (glob := self._find_folder_glob(noun)):
            queries.append(("count", "files", glob))
        return queries

    def _suggest_row_queries(self, words: tuple[str, ...], path: str) -> Iterator[QueryArguments]:
        """Yield a query for the rows under each heading of a document that these words name."""
        text = " ".join(words)
        heading_names = (text, f"the {text}", _TABLE_HEADING_BY_NOUN.get(text))
        for heading in self._record.documents[path].headings:
            if normalize_name(heading.text) in heading_names:
                yield "count", "rows", f"{path}#{heading.anchor}"

    def _find_folder_glob(self, name: str) -> str | None:
        """Return a glob for the most common type of file in the folder of this name, if there is just one folder."""
        tree = self._snapshot.tree
        folders = [folder for folder in tree.folders if posixpath.basename(folder).casefold() == name]
        if len(folders) != 1 or _GLOB_CHARACTER.search(folders[0]):
            return None
        (folder,) = folders
        extensions = Counter(posixpath.splitext(path)[1] for path in tree.files if posixpath.dirname(path) == folder)
        if not extensions:
            return None
        usual_extension, _ = extensions.most_common(1)[0]
        return f"{folder}/*{usual_extension}"

    def _suggest_entry_queries(self, modifiers: Sequence[str], noun: str) -> Iterator[QueryArguments]:
        """Yield the queries that count the entries which a noun names, narrowed by at most one word before it."""
        modifiers = [word for word in modifiers if word not in _FILLER_WORDS]
        if len(modifiers) > 1:
            return
        for series_flags in self._list_series_flags(noun):
            query = ("count", "entries", *series_flags)
            if not modifiers:
                yield query
                yield *query, "--all"
            elif modifiers[0].upper() in self._record.entry_series and not series_flags:
                yield *query, "--series", modifiers[0].upper()
            else:
                for condition in self._find_field_conditions(modifiers[0]):
                    yield *query, "--where", condition

    def _list_series_flags(self, noun: str) -> list[QueryArguments]:
        """Return the `--series` flag for each series that a noun names. An empty tuple stands for all entries."""
        record = self._record
        named_series = [series for series in sorted(record.entry_series) if self._is_noun_for_series(noun, series)]
        is_decision_log = noun in _DECISION_NOUNS and any(map(_DECISION_LOG_PATH.search, record.entry_sources))
        if noun in _ENTRY_NOUNS or is_decision_log or (named_series and len(record.entry_series) == 1):
            return [()]
        return [("--series", series) for series in named_series]

    def _is_noun_for_series(self, noun: str, series: str) -> bool:
        """Tell whether a noun names a series. `errors` names one under `## Errors`, and one such as E or ERR."""
        first_entry = next(entry for entry in self._record.entries if entry.key.series == series)
        parent_index = first_entry.heading.parent_index
        if parent_index is not None:
            parent_heading = self._record.documents[first_entry.place.path].headings[parent_index]
            if noun in parent_heading.text.casefold().split():
                return True
        if noun not in _SERIES_NOUNS:
            return False
        return noun.upper().startswith(series) or (series == ADR_SERIES and noun in _DECISION_NOUNS)

    def _find_field_conditions(self, word: str) -> Iterator[str]:
        """Yield the conditions that a word could mean and some entry meets, as `severity=high` for `high-severity`.

        A word that names no field, such as `high`, is tried as a status and as a severity.
        """
        value, _, given_name = word.partition("-")
        field_names = [given_name] if given_name else ["status", "severity"]
        for name in field_names:
            texts = (text for entry in self._record.entries for text in entry.render_field(name))
            if any(values.is_field_match(text, value) for text in texts):
                yield f"{name}={value}"


def _has_current_exact_value(claim: Claim) -> bool:
    """Tell whether the claim is neither tied to a past revision nor a bound such as `<= 100`."""
    return not claim.revision and not claim.key.folder and not claim.is_block and not values.parse_bound(claim.value)


def _count_noun_words(phrase: CountPhrase, record: Record) -> int:
    """Return how many of the phrase's words name what is counted, or 0 if it counts nothing.

    These are the words up to the first plural or watched noun, which must be among the first three.
    """
    if phrase.follows_name:
        return 0
    watched_nouns = {noun.casefold().split()[-1] for noun in record.config.watched_nouns}
    for word_count, word in enumerate(map(str.casefold, phrase.words[:3]), 1):
        is_plural = word.endswith("s") and not word.endswith(("ss", "us", "is", "'s", "’s"))
        if word not in watched_nouns and not is_plural:
            continue
        if _UNCOUNTABLE_WORD.fullmatch(word) or (phrase.numeral.value == "1" and word not in watched_nouns):
            return 0
        return word_count
    return 0
