"""Find the hex strings that may cite a commit, and tell which of them certainly do. Find cited tags too."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from tallymark.model.document import Document, Span, find_span_at
from tallymark.model.entries import Entry, Row
from tallymark.model.ids import ID_DATE_PATTERN
from tallymark.model.record import HashMention, TagMention
from tallymark.model.repositories import is_same_commit
from tallymark.parse.rows import ParsedTables
from tallymark.parse.span_index import SpanIndex
from tallymark.syntax.file_roles import is_test_data_or_copy
from tallymark.util.regexes import lazy_regex
from tallymark.util.text_search import find_character_runs

if TYPE_CHECKING:
    from tallymark.parse.revisions import WrittenRevision

# `https://github.com/acme/widget/commit/1a2b3c4`
_COMMIT_URL = lazy_regex(
    r"https?://(?:www\.)?(?P<repository>[^/?#]+/(?:(?!/blob/|/tree/)[^?#])+?)(?:/-|/pull/[0-9]+)?"
    r"/commits?/(?P<hash>[0-9a-fA-F]{7,64})(?:\.patch|\.diff|/)?(?:[?#].*)?"
)
# The `/1a2b3c4` without which a URL names no commit.
_HASH_IN_URL = lazy_regex(r"/[0-9a-fA-F]{7}")
# The start of a revision after a name: `@1a2b`, `@v1` or `@1.`.
_REVISION_START = lazy_regex(r"@`?(?:[0-9a-fA-F]{4}|v[0-9]|[0-9]+\.)")
# The `show 1a2b3c4` of a call of git, with any options and quotes.
_SHOWN_HASH = lazy_regex(r"show\s[\s\w\"'=-]{0,80}?[0-9a-fA-F]{7}")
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
# Words, round numbers and dates that consist of hex digits: `defaced`, `ed25519`, `1000000`, `20260301`.
_ORDINARY_WORD = lazy_regex(f"acceded|defaced|effaced|ed25519|[0-9]+0000|{ID_DATE_PATTERN}")
# The end of `1a2b3c4 (run `.
_OPEN_BRACKET = lazy_regex(r"\([^)]*\Z")

_MIN_HASH_LENGTH = 7
# A hash that a row of the citations table lists may be as short as this.
_MIN_LISTED_HASH_LENGTH = 4
_MAX_ABBREVIATED_LENGTH = 12
_SHA1_LENGTH = 40
_MAX_HASH_LENGTH = 64
_MAX_URL_LENGTH = 4096  # Many links may share one long definition.
# How many characters before a hash are examined.
_CONTEXT_LENGTH = 200


def match_commit_url(target: str) -> re.Match[str] | None:
    """Match the URL of a commit's web page. The match has the groups `repository` and `hash`."""
    return _COMMIT_URL.fullmatch(target) if "/commit" in target else None


class HashReader:
    """Finds the possible citations of commits in a record's documents."""

    def __init__(self, entries: SpanIndex[Entry], rows: SpanIndex[Row], tables: ParsedTables) -> None:
        self._entries = entries
        self._rows = rows
        self._tables = tables
        self._short_hashes = {row.hash for row in tables.citation_rows if len(row.hash) < _MIN_HASH_LENGTH}

    def read_all(
        self, documents: Mapping[str, Document], record_files: Collection[str], primary_files: Collection[str]
    ) -> tuple[tuple[HashMention, ...], tuple[TagMention, ...]]:
        """Return the hashes and the tags of the documents, those of the primary files first."""
        record_paths = set(record_files)
        primary_paths = dict.fromkeys(primary_files)
        mentions: list[HashMention | TagMention] = []
        for path in primary_paths | dict.fromkeys(documents):
            found = list(self._read_document(documents[path], path in primary_paths, path in record_paths))
            if found and (path in primary_paths or not is_test_data_or_copy(path)):
                mentions += found
        hashes = tuple(mention for mention in mentions if isinstance(mention, HashMention))
        return hashes, tuple(mention for mention in mentions if isinstance(mention, TagMention))

    def _read_document(
        self, document: Document, is_primary: bool, is_record_file: bool
    ) -> Iterator[HashMention | TagMention]:
        """Yield a document's mentions: those in links, those with a name or a file, and then any bare hashes."""
        exempt_spans = self._tables.citation_exempt_spans.get(document.path, [])
        mentions_by_link = dict(self._read_links(document, is_primary))
        link_spans = list(mentions_by_link)

        def is_separate_mention(offset: int, text: str) -> bool:
            """Tell whether a revision is neither the label of a link to it nor in a cell that cites nothing."""
            link_span = find_span_at(link_spans, offset)
            is_label = link_span is not None and is_same_commit(text.lower(), mentions_by_link[link_span].hash)
            return not is_label and not find_span_at(exempt_spans, offset)

        yield from (found for span, found in mentions_by_link.items() if not find_span_at(exempt_spans, span.start))
        revisions = _find_revisions(document)
        for revision in revisions:
            if not is_separate_mention(revision.offset, revision.text):
                continue
            if revision.is_tag:
                yield self._make_tag_mention(document, revision)
            elif self._has_hash_length(revision.text):
                yield self._read_revision(document, revision, is_primary, is_record_file)
        if is_primary:
            taken_offsets = {revision.offset for revision in revisions}
            words = (word for word in self._find_hex_words(document.prose) if word.start() not in taken_offsets)
            bare_words = [word for word in words if is_separate_mention(word.start(), word[0])]
            yield from self._read_hex_words(document, bare_words)

    def _read_links(self, document: Document, is_primary: bool) -> Iterator[tuple[Span, HashMention]]:
        """Yield the span and the mention of each link to a commit, or to a file at a commit."""
        links = [link for link in document.links if _HASH_IN_URL.search(link.target, 0, _MAX_URL_LENGTH)]
        if not links:
            return
        from tallymark.syntax.cited_files import parse_permalink
        from tallymark.syntax.past_documents import is_changelog

        are_commit_urls_cited = is_primary or not is_changelog(document)  # A tool writes those of a changelog.
        for link in links:
            start = link.span.start
            permalink = parse_permalink(link.target[:_MAX_URL_LENGTH])
            if permalink and not _ORDINARY_WORD.fullmatch(permalink.hash):  # That is the name of a branch or a tag.
                mention = self._make_mention(document, start, permalink.hash, permalink.repository, is_certain=True)
                yield link.span, mention._replace(file=permalink.file, needs_known_repository=True)
            elif are_commit_urls_cited and (url := match_commit_url(link.target)):
                mention = self._make_mention(document, start, url["hash"], url["repository"], is_certain=True)
                yield link.span, mention._replace(needs_known_repository=not is_primary)

    def _read_revision(
        self, document: Document, revision: "WrittenRevision", is_primary: bool, is_record_file: bool
    ) -> HashMention:
        """Return the mention for `name@HASH` or `git show HASH:path`."""
        name = revision.repository
        is_certain = name is not None or (is_record_file and not revision.may_be_example)
        mention = self._make_mention(document, revision.start, revision.text, name, is_certain)
        is_always_cited = not name or (is_primary and "/" in name)
        # A row's command is judged by running it, and may test that a file is absent.
        row = self._rows.find_item_at(document.path, revision.offset) if not name else None
        is_in_command = row is not None and row.is_run_at(revision.offset)
        return mention._replace(
            file=None if is_in_command else revision.file, needs_known_repository=not is_always_cited
        )

    def _make_tag_mention(self, document: Document, revision: "WrittenRevision") -> TagMention:
        place = document.source.to_place(revision.start)
        item_id = self._find_item_id(document, revision.start)
        return TagMention(revision.text, place, str(revision.repository), item_id, revision.file)

    def _has_hash_length(self, text: str) -> bool:
        return _MIN_HASH_LENGTH <= len(text) <= _MAX_HASH_LENGTH or text.lower() in self._short_hashes

    def _find_hex_words(self, prose: str) -> Iterator[re.Match[str]]:
        """Yield the runs of hex digits that have the length of a hash, and that end a word."""
        min_length = _MIN_LISTED_HASH_LENGTH if self._short_hashes else _MIN_HASH_LENGTH
        for match in find_character_runs(prose, "[0-9a-fA-F]", min_length):
            if self._has_hash_length(match[0]) and not _NAME_AFTER_HASH.match(prose, match.end()):
                yield match

    def _read_hex_words(self, document: Document, words: Sequence[re.Match[str]]) -> Iterator[HashMention]:
        """Yield a mention for each run of hex digits, unless its context shows that it is not a hash."""
        prose = document.prose
        commit_fields = self._list_commit_fields(document.path) if words else []
        for match in words:
            hash = match[0].lower()
            start = match.start()
            preceding_text = _get_text_before(prose, start)
            if _is_in_package_url(preceding_text) or _NAME_BEFORE_HASH.search(preceding_text, len(preceding_text) - 2):
                continue
            is_certain = (
                _is_in_commit_field(prose, start, commit_fields)
                or _COMMIT_WORD.search(preceding_text) is not None
                or self._is_hash_in_code(document, match)
            )
            if not _ORDINARY_WORD.fullmatch(hash) and (is_certain or not _ELLIPSIS.match(prose, match.end())):
                yield self._make_mention(document, start, hash, repository=None, is_certain=is_certain)
            elif hash.isdigit():
                yield self._make_mention(document, start, hash, repository=None, is_certain=False)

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
        return HashMention(
            hash=hash.lower(),
            place=document.source.to_place(offset),
            repository=repository,
            is_certain=is_certain,
            item_id=self._find_item_id(document, offset),
        )

    def _find_item_id(self, document: Document, offset: int) -> str | None:
        item = self._entries.find_item_at(document.path, offset) or self._rows.find_item_at(document.path, offset)
        return item.id if item else None


def _find_revisions(document: Document) -> "list[WrittenRevision]":
    """Return each `name@revision` outside a package URL, and each `git show HASH:path`. Most documents have none."""
    if not _REVISION_START.search(document.prose) and not _SHOWN_HASH.search(document.source.text):
        return []
    from tallymark.parse.revisions import find_named_revisions, find_shown_revisions

    revisions = [*find_named_revisions(document), *find_shown_revisions(document)]
    return [found for found in revisions if not _is_in_package_url(_get_text_before(document.prose, found.offset))]


def _get_text_before(prose: str, offset: int) -> str:
    return prose[max(0, offset - _CONTEXT_LENGTH) : offset]


def _is_in_package_url(preceding_text: str) -> bool:
    return "pkg:" in preceding_text and _PACKAGE_URL.search(preceding_text) is not None


def _is_in_commit_field(prose: str, offset: int, commit_fields: Sequence[Span]) -> bool:
    """Tell whether an offset is in a commit field, and not in a remark as in `Commit: 1a2b3c4 (run 20260101)`."""
    field = find_span_at(commit_fields, offset)
    if not field:
        return False
    return not _OPEN_BRACKET.search(prose[max(field.start, offset - _CONTEXT_LENGTH) : offset])
