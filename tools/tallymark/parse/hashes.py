"""Find hex strings that may cite a commit, and tell which of them certainly do."""

import re
from collections.abc import Iterable, Iterator, Sequence

from tallymark.model.document import Document, Span, find_span_at
from tallymark.model.entries import Entry, Row
from tallymark.model.ids import ID_DATE_PATTERN
from tallymark.model.record import HashMention
from tallymark.parse.rows import ParsedTables
from tallymark.parse.span_index import SpanIndex
from tallymark.util.regexes import lazy_regex
from tallymark.util.text_search import find_character_runs

# `https://github.com/acme/widget/commit/1a2b3c4`
_COMMIT_URL = lazy_regex(
    r"https?://(?:www\.)?(?P<repository>[^/?#]+/(?:(?!/blob/|/tree/)[^?#])+?)(?:/-|/pull/[0-9]+)?"
    r"/commits?/(?P<hash>[0-9a-fA-F]{7,64})(?:\.patch|\.diff|/)?(?:[?#].*)?"
)
# The text before the hash in `acme/widget@1a2b3c4`.
_REPOSITORY_PREFIX = lazy_regex(r"(?<![\w./@-])_*+(?P<name>[\w.-]+(?:/[\w.-]+)*)@`?\Z")
# The start of a package URL, up to a hash in it: `pkg:github/acme/widget@`.
_PACKAGE_URL = lazy_regex(r"(?<![^\W_])pkg:/*[A-Za-z][\w.+-]*/\S*\Z")
# The text before hex digits that are part of something else: `run-`, `sha256:`, the `#` of a colour, `…`.
_NAME_BEFORE_HASH = lazy_regex(r"(?:[^\W_]|[^\W_][-_.]|(?<!ommit)(?<=\w):|[#=@…])\Z")
# The text after hex digits that are part of something else, such as a UUID or a file's name: `-4b`, `.png`.
_NAME_AFTER_HASH = lazy_regex(r"[^\W_]|[-_.][^\W_]")
# The `…` or `...` after a digest that was cut short.
_ELLIPSIS = lazy_regex(r"…|\.\.\.(?![^\W_])")
# The spaces and punctuation between the word "commit" and a hash: `:** (`.
_GAP_PATTERN = r"""[\s*_`:"'“‘(]++"""
# The text before a hash that is called a commit: `commit hash: `, `commits 1a2b3c4 and `.
_COMMIT_WORD = lazy_regex(
    rf"(?i)(?<![^\W_])(?<!pre-)(?<!post-)commit"
    rf"(?:s(?:{_GAP_PATTERN}[0-9a-f]{{7,64}}[*_`\s]*+(?:,\s*+and|,|and))*)?(?: (?:hash|id|sha))?{_GAP_PATTERN}\Z"
)
# Words, round numbers and dates, which may follow "commit" when it is a verb: `defaced`, `1000000`, `20260301`.
_ORDINARY_WORD = lazy_regex(f"acceded|defaced|effaced|[0-9]+0000|{ID_DATE_PATTERN}")
# The end of `1a2b3c4 (run `.
_OPEN_BRACKET = lazy_regex(r"\([^)]*\Z")

_MIN_HASH_LENGTH = 7
# A hash that a row of the citations table lists may be as short as this.
_MIN_LISTED_HASH_LENGTH = 4
_MAX_ABBREVIATED_LENGTH = 12
_SHA1_LENGTH = 40
_MAX_HASH_LENGTH = 64
# How many characters before a hash are examined.
_CONTEXT_LENGTH = 200


def match_commit_url(target: str) -> re.Match[str] | None:
    """Match the URL of a commit's web page. The match has the groups `repository` and `hash`."""
    return _COMMIT_URL.fullmatch(target) if "/commit" in target else None


class HashReader:
    """Finds the possible citations of commits in a record's documents."""

    def __init__(
        self,
        entries: SpanIndex[Entry],
        rows: SpanIndex[Row],
        tables: ParsedTables,
        repository_names: Iterable[str],  # The names of the repositories that tallymark.yaml lists.
    ) -> None:
        self._entries = entries
        self._rows = rows
        self._tables = tables
        self._repository_names = set(repository_names)
        self._short_hashes = {row.hash for row in tables.citation_rows if len(row.hash) < _MIN_HASH_LENGTH}

    def read_hashes(self, document: Document) -> Iterator[HashMention]:
        """Yield the hashes in a document: first those in links to commits, and then those in its text."""
        exempt_spans = self._tables.citation_exempt_spans.get(document.path, [])
        hash_by_link: dict[Span, str] = {}
        for link in document.links:
            url = match_commit_url(link.target)
            if url and not find_span_at(exempt_spans, link.span.start):
                hash_by_link[link.span] = url["hash"].lower()
                yield self._make_mention(document, link.span.start, url["hash"], url["repository"], is_certain=True)
        link_spans = list(hash_by_link)
        commit_fields = self._list_commit_fields(document.path)
        for match in self._find_hex_words(document.prose):
            if find_span_at(exempt_spans, match.start()):
                continue
            link_span = find_span_at(link_spans, match.start())
            if link_span and _is_same_commit(match[0].lower(), hash_by_link[link_span]):
                continue
            if mention := self._read_hex_word(document, match, commit_fields):
                yield mention

    def _find_hex_words(self, prose: str) -> Iterator[re.Match[str]]:
        """Yield the runs of hex digits that have the length of a hash, and that end a word."""
        min_length = _MIN_LISTED_HASH_LENGTH if self._short_hashes else _MIN_HASH_LENGTH
        for match in find_character_runs(prose, "[0-9a-fA-F]", min_length):
            has_hash_length = _MIN_HASH_LENGTH <= len(match[0]) <= _MAX_HASH_LENGTH
            is_candidate = has_hash_length or match[0].lower() in self._short_hashes
            if is_candidate and not _NAME_AFTER_HASH.match(prose, match.end()):
                yield match

    def _read_hex_word(
        self, document: Document, match: re.Match[str], commit_fields: Sequence[Span]
    ) -> HashMention | None:
        """Return the mention that a run of hex digits is, or None if its context shows that it is not a hash."""
        prose = document.prose
        hash = match[0].lower()
        start = match.start()
        preceding_text = prose[max(0, start - _CONTEXT_LENGTH) : start]
        if "pkg:" in preceding_text and _PACKAGE_URL.search(preceding_text):
            return None
        if prefix := self._match_repository_prefix(preceding_text):
            return self._make_mention(document, start - len(prefix[0]), hash, prefix["name"], is_certain=True)
        if _NAME_BEFORE_HASH.search(preceding_text, len(preceding_text) - 2):
            return None
        is_certain = (
            _is_in_commit_field(prose, start, commit_fields)
            or _COMMIT_WORD.search(preceding_text) is not None
            or self._is_hash_in_code(document, match)
        )
        if not _ORDINARY_WORD.fullmatch(hash) and (is_certain or not _ELLIPSIS.match(prose, match.end())):
            return self._make_mention(document, start, hash, repository=None, is_certain=is_certain)
        if hash.isdigit():
            return self._make_mention(document, start, hash, repository=None, is_certain=False)
        return None

    def _match_repository_prefix(self, preceding_text: str) -> re.Match[str] | None:
        """Match a final `owner/name@`, or a final `name@` for a repository that tallymark.yaml lists."""
        if "@" not in preceding_text[-2:]:
            return None
        prefix = _REPOSITORY_PREFIX.search(preceding_text)
        if prefix and ("/" in prefix["name"] or prefix["name"] in self._repository_names):
            return prefix
        return None

    def _list_commit_fields(self, path: str) -> list[Span]:
        """Return the sorted spans of the field values and cells of a file that are meant for commits."""
        spans = list(self._tables.commit_spans.get(path, []))
        for entry in self._entries.get_items_in(path):
            for field in entry.fields:
                if field.name.endswith(("commit", "commits")):
                    spans += field.spans
        return sorted(spans)

    def _is_hash_in_code(self, document: Document, match: re.Match[str]) -> bool:
        """Tell whether a whole code span looks like a commit's hash, in a record that has a citations table."""
        if not self._tables.has_citations_table:
            return False
        hash = match[0]
        code = find_span_at(document.code_spans, match.start())
        if not code or document.prose[code.start : code.end].strip("` ") != hash:
            return False
        has_usual_length = _MIN_HASH_LENGTH <= len(hash) <= _MAX_ABBREVIATED_LENGTH or len(hash) == _SHA1_LENGTH
        return has_usual_length and not hash.isdigit()

    def _make_mention(
        self, document: Document, offset: int, hash: str, repository: str | None, is_certain: bool
    ) -> HashMention:
        item = self._entries.find_item_at(document.path, offset) or self._rows.find_item_at(document.path, offset)
        return HashMention(
            hash=hash.lower(),
            place=document.source.to_place(offset),
            repository=repository,
            is_certain=is_certain,
            item_id=item.id if item else None,
        )


def _is_in_commit_field(prose: str, offset: int, commit_fields: Sequence[Span]) -> bool:
    """Tell whether an offset is in a commit field, and not in a remark as in `Commit: 1a2b3c4 (run 20260101)`."""
    field = find_span_at(commit_fields, offset)
    if not field:
        return False
    return not _OPEN_BRACKET.search(prose[max(field.start, offset - _CONTEXT_LENGTH) : offset])


def _is_same_commit(hash: str, other_hash: str) -> bool:
    return hash.startswith(other_hash) or other_hash.startswith(hash)
