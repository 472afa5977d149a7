"""Searching files for what must not be published, and masking the same in what is printed."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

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
from tallymark.util.secret_detectors import (
    CREDENTIAL_DETECTORS,
    IDENTIFIER_DETECTORS,
    MASK,
    Leak,
    find_leaks,
    mask_secrets,
)


class LeakSearcher:
    """The built-in detectors and the user's. `faults` are those of the user's patterns, which are then left out.

    Given a record, it also masks the ids and anchors that were made from a leak in one of its headings.
    """

    def __init__(self, scope: DisclosureScope, timeout: float, record: Record | None = None) -> None:
        self._scope, self._detectors = scope, CREDENTIAL_DETECTORS + IDENTIFIER_DETECTORS * scope.identifiers
        self.pattern_errors = list[CheckError]()
        self._patterns, self._remembered = {}, lru_cache(1024)(self.mask_text)
        for own in scope.patterns:
            from tallymark.facts.user_patterns import UserPattern

            try:
                self._patterns[own] = pattern = UserPattern(own.regex, timeout)
                if own.specimen and not pattern.find_spans(own.specimen):
                    raise CheckError("this pattern does not find its own specimen", "fix the one or the other")
            except CheckError as refusal:
                self._give_up(own, refusal)
        documents = record.documents.values() if record else ()
        headings = "\n".join(heading.text for document in documents for heading in document.headings)
        words = (re.findall(r"[^\W_]", headings[start:end])[:16] for start, end, _ in self.find_leaks(headings))
        self._slugs = "|".join(r"(?:[^\w\n]|_)?".join(word) + r"\w*" for word in words if word[7:])

    def _give_up(self, own: DisclosurePattern, refusal: CheckError) -> None:
        self._patterns.pop(own, None)
        self.pattern_errors.append(CheckError(refusal.message, refusal.hint, own.place))

    def find_leaks(self, text: str) -> list[Leak]:
        found = find_leaks(text, self._detectors)
        for own, pattern in list(self._patterns.items()):
            try:
                found += (Leak(start, end, own.name) for start, end in pattern.find_spans(text))
            except CheckError as refusal:
                self._give_up(own, refusal)
        return sorted(found)

    def search_source(self, source: SourceText) -> Iterator[LocatedLeak]:
        """A pattern is no leak of itself, and one text that two detectors find is one leak."""
        own_lines = {line for own in self._scope.patterns for line in own.lines} if source.path == CONFIG_PATH else ()
        done = 0
        for start, end, name in self.find_leaks(source.text):
            place = source.to_place(start)
            if start >= done and place.line not in own_lines:
                yield LocatedLeak(name, place, compute_sha256(source.text[start:end].encode())[:6])
            done = max(done, end)

    def mask_text(self, text: str) -> str:
        text = mask_secrets(text, self.find_leaks(text))
        return re.sub(f"(?i){self._slugs}", MASK, text) if self._slugs else text

    def mask_finding(self, finding: Finding) -> Finding:
        texts = {name: getattr(finding, name) for name in ("id", "message", "hint", "expected", "actual", "about")}
        changed = {name: safe for name, text in texts.items() if text and (safe := self._remembered(text)) != text}
        return replace(finding, **changed) if changed else finding  # type: ignore[arg-type]


def to_searchable_source(path: str, data: bytes) -> SourceText:
    """Any file is searched as text. Without its NULs, UTF-16 reads as ASCII does. A receipt's payload is decoded."""
    if is_receipt_path(path):
        from tallymark.signing.envelopes import decode_envelope

        with suppress(CheckError):
            data = decode_envelope(data).payload
    return SourceText(path, decode_text(data.replace(b"\0", b"")))


def select_paths_to_search(paths: Iterable[str], config: Config, scope: DisclosureScope) -> set[str]:
    paths = list(paths)
    documents = list(filter(is_markdown, paths))
    others = filter_by_globs(scope.paths, paths) if scope.paths else ()
    receipts = (path for path in paths if path.startswith(f"{TALLYMARK_DIR}/"))
    return {*documents}.difference(filter_by_globs(config.exclude, documents)).union(others, receipts)


def search_snapshot_for_leaks(snapshot: Snapshot, scope: DisclosureScope) -> LeakSearchResult:
    tree, documents, config = snapshot.tree, snapshot.record.documents, snapshot.config
    searcher, found, gaps = LeakSearcher(scope, config.timeout), list[LocatedLeak](), list[CheckError]()
    entries = SpanIndex(snapshot.record.entries)
    for path, document in documents.items():
        for one in searcher.search_source(document.source):
            entry = entries.find_item_at(path, document.source.to_offset(one.place))
            found.append(one._replace(entry_id=entry.id if entry else None))
    others = sorted(filter(tree.is_regular_file, select_paths_to_search(tree.files, config, scope) - documents.keys()))

    def searched(path: str, data: bytes | CheckError) -> LeakSearchResult:
        if isinstance(data, CheckError):
            return LeakSearchResult(
                errors=(CheckError(f"{data.message}, so it is not searched", data.hint, Place(path), "skip"),)
            )
        return LeakSearchResult(tuple(searcher.search_source(to_searchable_source(path, data))))

    for result in snapshot.session.file_cache.compute_per_file(snapshot.tree, others, scope, searched).values():
        found += result.leaks
        gaps += result.errors
    for glob in config.disclosure.paths:
        if not filter_by_globs([glob], tree.files):
            message = f"no tracked file matches `{glob}`"
            gaps.append(CheckError(message, "only ** crosses folders", Place(CONFIG_PATH), "note"))
    return LeakSearchResult(tuple(found), (*searcher.pattern_errors, *gaps))
