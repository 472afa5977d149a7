"""Searching files for what must not be published, and masking the same in what is printed."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from tallymark.model.config import Config, Disclosure, OwnPattern
from tallymark.model.document import Source, is_markdown
from tallymark.model.errors import Refusal
from tallymark.model.facts import Disclosed, Search
from tallymark.model.findings import Finding, Place
from tallymark.model.paths import HOME, SETTINGS
from tallymark.model.receipts import is_receipt
from tallymark.model.record import Record
from tallymark.parse.files import text_of
from tallymark.parse.span_index import Holders
from tallymark.session.session import Snapshot
from tallymark.util.digests import digest
from tallymark.util.globs import matching
from tallymark.util.secret_detectors import CREDENTIALS, IDENTIFIERS, MASK, Leak, leaks_in, masked


class Searcher:
    """The built-in detectors and the user's. `faults` are those of the user's patterns, which are then left out.

    Given a record, it also masks the ids and anchors that were made from a leak in one of its headings.
    """

    def __init__(self, scope: Disclosure, timeout: float, record: Record | None = None) -> None:
        self._scope, self._detectors = scope, CREDENTIALS + IDENTIFIERS * scope.identifiers
        self.faults = list[Refusal]()
        self._patterns, self._remembered = {}, lru_cache(1024)(self.masked)
        for own in scope.patterns:
            from tallymark.facts.user_patterns import Pattern

            try:
                self._patterns[own] = pattern = Pattern(own.regex, timeout)
                if own.specimen and not pattern.spans(own.specimen):
                    raise Refusal("this pattern does not find its own specimen", "mend the one or the other")
            except Refusal as refusal:
                self._give_up(own, refusal)
        documents = record.documents.values() if record else ()
        headings = "\n".join(heading.text for document in documents for heading in document.headings)
        words = (re.findall(r"[^\W_]", headings[start:end])[:16] for start, end, _ in self.leaks(headings))
        self._slugs = "|".join(r"(?:[^\w\n]|_)?".join(word) + r"\w*" for word in words if word[7:])

    def _give_up(self, own: OwnPattern, refusal: Refusal) -> None:
        self._patterns.pop(own, None)
        self.faults.append(Refusal(refusal.message, refusal.hint, own.place))

    def leaks(self, text: str) -> list[Leak]:
        found = leaks_in(text, self._detectors)
        for own, pattern in list(self._patterns.items()):
            try:
                found += (Leak(start, end, own.name) for start, end in pattern.spans(text))
            except Refusal as refusal:
                self._give_up(own, refusal)
        return sorted(found)

    def disclosed(self, source: Source) -> Iterator[Disclosed]:
        """A pattern is no leak of itself, and one text that two detectors find is one leak."""
        own_lines = {line for own in self._scope.patterns for line in own.lines} if source.path == SETTINGS else ()
        done = 0
        for start, end, name in self.leaks(source.text):
            place = source.place(start)
            if start >= done and place.line not in own_lines:
                yield Disclosed(name, place, digest(source.text[start:end].encode())[:6])
            done = max(done, end)

    def masked(self, text: str) -> str:
        text = masked(text, self.leaks(text))
        return re.sub(f"(?i){self._slugs}", MASK, text) if self._slugs else text

    def without_leaks(self, finding: Finding) -> Finding:
        texts = {name: getattr(finding, name) for name in ("id", "message", "hint", "expected", "actual", "about")}
        changed = {name: safe for name, text in texts.items() if text and (safe := self._remembered(text)) != text}
        return replace(finding, **changed) if changed else finding  # type: ignore[arg-type]


def searchable(path: str, data: bytes) -> Source:
    """Any file is searched as text. Without its NULs, UTF-16 reads as ASCII does. A receipt's payload is decoded."""
    if is_receipt(path):
        from tallymark.signing.envelopes import unpacked

        with suppress(Refusal):
            data = unpacked(data).payload
    return Source(path, text_of(data.replace(b"\0", b"")))


def in_scope(paths: Iterable[str], config: Config, scope: Disclosure) -> set[str]:
    paths = list(paths)
    documents = list(filter(is_markdown, paths))
    others = matching(scope.paths, paths) if scope.paths else ()
    receipts = (path for path in paths if path.startswith(f"{HOME}/"))
    return {*documents}.difference(matching(config.exclude, documents)).union(others, receipts)


def search(snapshot: Snapshot, scope: Disclosure) -> Search:
    tree, documents, config = snapshot.tree, snapshot.record.documents, snapshot.config
    searcher, found, gaps = Searcher(scope, config.timeout), list[Disclosed](), list[Refusal]()
    entries = Holders(snapshot.record.entries)
    for path, document in documents.items():
        for one in searcher.disclosed(document.source):
            entry = entries.at(path, document.source.offset(one.place))
            found.append(one._replace(holder=entry.id if entry else None))
    others = sorted(filter(tree.is_plain, in_scope(tree.files, config, scope) - documents.keys()))

    def searched(path: str, data: bytes | Refusal) -> Search:
        if isinstance(data, Refusal):
            return Search(gaps=(Refusal(f"{data.message}, so it is not searched", data.hint, Place(path), "skip"),))
        return Search(tuple(searcher.disclosed(searchable(path, data))))

    for result in snapshot.derived(others, scope, searched).values():
        found += result.found
        gaps += result.gaps
    for glob in config.disclosure.paths:
        if not matching([glob], tree.files):
            message = f"no tracked file matches `{glob}`"
            gaps.append(Refusal(message, "only ** crosses folders", Place(SETTINGS), "note"))
    return Search(tuple(found), (*searcher.faults, *gaps))
