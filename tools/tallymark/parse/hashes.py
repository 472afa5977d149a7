"""Hex strings that may cite a commit, and the forms that make one sure to."""

import re
from collections.abc import Iterable, Iterator

from tallymark.model.document import Document, Span, find_span_at
from tallymark.model.entries import Entry, Row
from tallymark.model.ids import ID_DATE_PATTERN
from tallymark.model.record import HashMention
from tallymark.parse.rows import ParsedTables
from tallymark.parse.span_index import SpanIndex
from tallymark.util.regexes import lazy_regex
from tallymark.util.text_search import find_character_runs

_COMMIT_URL = lazy_regex(
    r"https?://(?:www\.)?(?P<repository>[^/?#]+/(?:(?!/blob/|/tree/)[^?#])+?)(?:/-|/pull/[0-9]+)?"
    r"/commits?/(?P<hash>[0-9a-fA-F]{7,64})(?:\.patch|\.diff|/)?(?:[?#].*)?"
)
_NAMED = lazy_regex(r"(?<![\w./@-])_*+(?P<name>[\w.-]+(?:/[\w.-]+)*)@`?\Z")
# Part of something longer: a UUID, `run-1a2b3c4`, `sha256:…`, a colour, a file's name, a digest that was cut short.
_BEFORE = lazy_regex(r"(?:[^\W_]|[^\W_][-_.]|(?<!ommit)(?<=\w):|[#=@…])\Z")
_RUNS_ON = lazy_regex(r"[^\W_]|[-_.][^\W_]")
_CUT_SHORT = lazy_regex(r"…|\.\.\.(?![^\W_])")
_GAP = r"""[\s*_`:"'“‘(]++"""
_AFTER_THE_WORD = lazy_regex(
    rf"(?i)(?<![^\W_])(?<!pre-)(?<!post-)commit"
    rf"(?:s(?:{_GAP}[0-9a-f]{{7,64}}[*_`\s]*+(?:,\s*+and|,|and))*)?(?: (?:hash|id|sha))?{_GAP}\Z"
)
# `commit` is a verb too: these words, round numbers and dates may follow it.
_PROSE = lazy_regex(f"acceded|defaced|effaced|[0-9]+0000|{ID_DATE_PATTERN}")


def match_commit_url(target: str) -> re.Match[str] | None:
    return _COMMIT_URL.fullmatch(target) if "/commit" in target else None


class HashReader:
    """`names` are the repositories that tallymark.yaml lists."""

    def __init__(
        self, entries: SpanIndex[Entry], rows: SpanIndex[Row], tables: ParsedTables, names: Iterable[str]
    ) -> None:
        self._entries, self._rows, self._tables, self._names = entries, rows, tables, set(names)
        self._short = {row.hash for row in tables.citation_rows if len(row.hash) < 7}

    def read_hashes(self, document: Document) -> Iterator[HashMention]:
        path, prose = document.path, document.prose
        silent = self._tables.citation_exempt_spans.get(path, [])
        linked: dict[Span, str] = {}
        for link in document.links:
            if (url := match_commit_url(link.target)) and not find_span_at(silent, link.span.start):
                linked[link.span] = url["hash"].lower()
                yield self._hash(document, link.span.start, url["hash"], url["repository"], certain=True)
        links, fields = list(linked), self._commit_fields(path)
        for match in find_character_runs(prose, "[0-9a-fA-F]", 4 if self._short else 7):
            hash, at = match[0].lower(), match.start()
            if len(hash) > 64 or (len(hash) < 7 and hash not in self._short) or find_span_at(silent, at):
                continue
            link_span = find_span_at(links, at)
            if _RUNS_ON.match(prose, match.end()) or (link_span and _one_commit(hash, linked[link_span])):
                continue
            before = prose[max(0, at - 200) : at]
            named = "@" in before[-2:] and _NAMED.search(before)
            if named and ("/" in named["name"] or named["name"] in self._names):
                yield self._hash(document, at - len(named[0]), hash, named["name"], certain=True)
            elif not _BEFORE.search(before, len(before) - 2):
                field = find_span_at(fields, at)
                # In `Commit: 1a2b3c4 (run 20260101)`, the remark cites nothing.
                in_field = field and not re.search(r"\([^)]*\Z", prose[max(field.start, at - 200) : at])
                certain = bool(in_field or _AFTER_THE_WORD.search(before) or self._in_code(document, match))
                if not _PROSE.fullmatch(hash) and (certain or not _CUT_SHORT.match(prose, match.end())):
                    yield self._hash(document, at, hash, None, certain)
                elif hash.isdigit():
                    yield self._hash(document, at, hash, None, certain=False)

    def _commit_fields(self, path: str) -> list[Span]:
        fields = (field for entry in self._entries.get_items_in(path) for field in entry.fields)
        spans = [span for field in fields if field.name.endswith(("commit", "commits")) for span in field.spans]
        return sorted([*spans, *self._tables.commit_spans.get(path, [])])

    def _in_code(self, document: Document, match: re.Match[str]) -> bool:
        """Whether it is a whole code span with the look of a commit, in a record that attributes its commits."""
        code = find_span_at(document.code_spans, match.start()) if self._tables.has_citations_table else None
        if not code or document.prose[code.start : code.end].strip("` ") != match[0]:
            return False
        return (7 <= len(match[0]) <= 12 or len(match[0]) == 40) and not match[0].isdigit()

    def _hash(self, document: Document, at: int, hash: str, repository: str | None, certain: bool) -> HashMention:
        holder = self._entries.find_item_at(document.path, at) or self._rows.find_item_at(document.path, at)
        return HashMention(
            hash.lower(), document.source.to_place(at), repository, certain, holder.id if holder else None
        )


def _one_commit(one: str, other: str) -> bool:
    return one.startswith(other) or other.startswith(one)
