"""Search files for leaks, which are texts that must not be published, and mask leaks in what is printed."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from tallymark.model.config import Config, DisclosurePattern, DisclosureScope
from tallymark.model.document import SourceText, is_markdown
from tallymark.model.errors import CheckError
from tallymark.model.facts import LeakSearchResult, LocatedLeak
from tallymark.model.findings import Finding, Place
from tallymark.model.paths import CONFIG_PATH, TALLYMARK_DIR
from tallymark.model.receipts import is_receipt_path
from tallymark.model.record import Record
from tallymark.parse.files import decode_text
from tallymark.parse.span_index import SpanIndex
from tallymark.session.snapshots import Snapshot
from tallymark.util.digests import compute_sha256
from tallymark.util.globs import filter_by_globs
from tallymark.util.regexes import lazy_regex
from tallymark.util.secret_detectors import (
    CREDENTIAL_DETECTORS,
    IDENTIFIER_DETECTORS,
    MASK,
    Leak,
    LeakDetector,
    find_leaks,
    mask_secrets,
)

if TYPE_CHECKING:
    from tallymark.facts.user_patterns import UserPattern

# One letter or digit, such as `a`, `é` or `7`.
_ALPHANUMERIC = lazy_regex(r"[^\W_]")
# What an id or anchor may have between two characters of a heading: `-`, `_` or nothing.
_SLUG_SEPARATOR_PATTERN = r"(?:[^\w\n]|_)?"
_MIN_SLUG_CHARACTERS = 8
_MAX_SLUG_CHARACTERS = 16
_FINDING_TEXT_FIELDS = ("id", "message", "hint", "expected", "actual", "about", "detail")


class LeakSearcher:
    """Finds and masks leaks, with the built-in detectors and the user's patterns.

    A user's pattern that is invalid or times out is reported in `pattern_errors`, and is not used again.
    Given a record, the searcher also masks the ids and anchors that were made from a leak in one of its headings.
    """

    def __init__(self, scope: DisclosureScope, timeout: float, record: Record | None = None) -> None:
        self._scope = scope
        self._detectors: tuple[LeakDetector, ...] = CREDENTIAL_DETECTORS
        if scope.should_find_identifiers:
            self._detectors += IDENTIFIER_DETECTORS
        self.pattern_errors: list[CheckError] = []
        self._patterns: dict[DisclosurePattern, UserPattern] = {}
        self._mask_text_cached = lru_cache(1024)(self.mask_text)
        for setting in scope.patterns:
            self._add_pattern(setting, timeout)
        self._slug_pattern = self._build_slug_pattern(record)

    def _add_pattern(self, setting: DisclosurePattern, timeout: float) -> None:
        from tallymark.facts.user_patterns import UserPattern

        try:
            pattern = UserPattern(setting.regex, timeout)
            self._patterns[setting] = pattern
            if setting.specimen and not pattern.find_spans(setting.specimen):
                raise CheckError("this pattern does not find its own specimen", "fix the one or the other")
        except CheckError as error:
            self._drop_pattern(setting, error)

    def _drop_pattern(self, setting: DisclosurePattern, error: CheckError) -> None:
        self._patterns.pop(setting, None)
        self.pattern_errors.append(CheckError(error.message, error.hint, setting.place))

    def _build_slug_pattern(self, record: Record | None) -> str:
        """Return a pattern for the leaks in the record's headings as an id or anchor spells them. It may be empty."""
        documents = record.documents.values() if record else ()
        headings = "\n".join(heading.text for document in documents for heading in document.headings)
        alternatives = []
        for leak in self.find_leaks(headings):
            characters = _ALPHANUMERIC.findall(headings[leak.start : leak.end])
            if len(characters) >= _MIN_SLUG_CHARACTERS:
                alternatives.append(_SLUG_SEPARATOR_PATTERN.join(characters[:_MAX_SLUG_CHARACTERS]) + r"\w*")
        return "|".join(alternatives)

    def find_leaks(self, text: str) -> list[Leak]:
        """Return the leaks in a text, in order. They may overlap."""
        leaks = find_leaks(text, self._detectors)
        for setting, pattern in list(self._patterns.items()):
            try:
                leaks += (Leak(start, end, setting.name) for start, end in pattern.find_spans(text))
            except CheckError as error:
                self._drop_pattern(setting, error)
        return sorted(leaks)

    def search_source(self, source: SourceText) -> Iterator[LocatedLeak]:
        """Yield the leaks in a file. Overlapping leaks count as one, and the lines that define a pattern are exempt."""
        pattern_lines: set[int] = set()
        if source.path == CONFIG_PATH:
            pattern_lines = {line for setting in self._scope.patterns for line in setting.lines}
        covered_end = 0
        for leak in self.find_leaks(source.text):
            place = source.to_place(leak.start)
            if leak.start >= covered_end and place.line not in pattern_lines:
                digest = compute_sha256(source.text[leak.start : leak.end].encode())
                yield LocatedLeak(leak.name, place, short_digest=digest[:6])
            covered_end = max(covered_end, leak.end)

    def mask_text(self, text: str) -> str:
        """Return the text with each leak replaced by a mask."""
        text = mask_secrets(text, self.find_leaks(text))
        if self._slug_pattern:
            return re.sub(f"(?i){self._slug_pattern}", MASK, text)
        return text

    def mask_finding(self, finding: Finding) -> Finding:
        """Return the finding with the leaks in all of its texts masked."""
        changes = {}
        for field in _FINDING_TEXT_FIELDS:
            if text := getattr(finding, field):
                masked_text = self._mask_text_cached(text)
                if masked_text != text:
                    changes[field] = masked_text
        return replace(finding, **changes) if changes else finding  # type: ignore[arg-type]


def to_searchable_source(path: str, data: bytes) -> SourceText:
    """Return any file's contents as text. For a receipt, return its decoded payload.

    NUL bytes are removed, so that UTF-16 reads as ASCII does.
    """
    if is_receipt_path(path):
        from tallymark.signing.envelopes import decode_envelope

        with suppress(CheckError):
            data = decode_envelope(data).payload
    return SourceText(path, decode_text(data.replace(b"\0", b"")))


def select_paths_to_search(paths: Iterable[str], config: Config, scope: DisclosureScope) -> set[str]:
    """Return the Markdown files that are not excluded, the files that the scope names, and tallymark's own files."""
    paths = list(paths)
    documents = list(filter(is_markdown, paths))
    selected = set(documents).difference(filter_by_globs(config.exclude, documents))
    if scope.paths:
        selected.update(filter_by_globs(scope.paths, paths))
    selected.update(path for path in paths if path.startswith(f"{TALLYMARK_DIR}/"))
    return selected


def search_snapshot_for_leaks(snapshot: Snapshot, scope: DisclosureScope) -> LeakSearchResult:
    """Search the record's documents, and all other files in the scope."""
    tree = snapshot.tree
    record = snapshot.record
    config = snapshot.config
    searcher = LeakSearcher(scope, config.timeout)
    leaks = list(_search_record(searcher, record))
    errors: list[CheckError] = []

    other_paths = select_paths_to_search(tree.files, config, scope) - record.documents.keys()
    other_files = sorted(filter(tree.is_regular_file, other_paths))
    results = snapshot.session.file_cache.compute_per_file(tree, other_files, scope, partial(_search_file, searcher))
    for result in results.values():
        leaks += result.leaks
        errors += result.errors
    for glob in config.disclosure.paths:
        if not filter_by_globs([glob], tree.files):
            message = f"no tracked file matches `{glob}`"
            errors.append(CheckError(message, "only ** crosses folders", Place(CONFIG_PATH), status="note"))
    return LeakSearchResult(tuple(leaks), (*searcher.pattern_errors, *errors))


def _search_record(searcher: LeakSearcher, record: Record) -> Iterator[LocatedLeak]:
    """Yield the leaks in the record's documents, each with the id of the entry that it is in."""
    entries = SpanIndex(record.entries)
    for path, document in record.documents.items():
        for leak in searcher.search_source(document.source):
            entry = entries.find_item_at(path, document.source.to_offset(leak.place))
            yield leak._replace(entry_id=entry.id if entry else None)


def _search_file(searcher: LeakSearcher, path: str, data: bytes | CheckError) -> LeakSearchResult:
    if isinstance(data, CheckError):
        skip = CheckError(f"{data.message}, so it is not searched", data.hint, Place(path), status="skip")
        return LeakSearchResult(errors=(skip,))
    return LeakSearchResult(leaks=tuple(searcher.search_source(to_searchable_source(path, data))))
