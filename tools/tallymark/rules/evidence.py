"""`evidence`: a verdict rests on what can support it and has not expired, and an assertion has a date and a source."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from datetime import date
from functools import cached_property

from tallymark.model.claims import Assertion, Stated, Warrant
from tallymark.model.document import Span, span_at
from tallymark.model.facts import Facts
from tallymark.model.findings import Finding, Place, Refusal, Status
from tallymark.model.ids import ID, Key, key_of
from tallymark.model.record import Entry, Hash, Record
from tallymark.model.values import first_clause, has_date, is_placeholder
from tallymark.model.verdicts import BASES, CERTAIN, SOUND, STRUCK, is_withdrawn, last_day, word_of
from tallymark.model.wording import did_you_mean, listed, shortened

_WOULD_DO = "read the result back where it is received (`consumer`), or regenerate it with a claim (`derived`)"
_UNSOUND = {
    "writer": "`writer` shows only that our side saw no error",
    "testimony": "`testimony` is only someone's word",
    "hypothesis": "`hypothesis` was never tested",
}
_NAMEABLE = "a DERIVED or INVARIANTS row, a commit or a link"
_NAMES = re.compile(rf"(?<![^\W_]){ID}|\w[\w-]*")


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    for row in record.assertions:
        yield from _dated_and_sourced(row)
    backing = _Backing(record, facts)
    for warrant in standing(record):
        yield from _basis(warrant)
        if status := _certain(warrant):
            yield from backing.faults(warrant, word_of(status.text))
        yield from _expiry(warrant, facts.today)


def _dated_and_sourced(row: Assertion) -> Iterator[Finding]:
    id, day, source = row
    if not has_date(day.text):
        message = f"its DATE `{day.text}` is no date" if day.text else "it has no DATE"
        hint = "write the day it was asserted, as YYYY-MM-DD"
        yield Finding("evidence", "fail", message, day.place, id, hint, about="DATE")
    if is_placeholder(source.text):
        hint = "say who or what it rests on"
        yield Finding("evidence", "fail", "it has no SOURCE", source.place, id, hint, about="SOURCE")


def standing(record: Record) -> list[Warrant]:
    """The verdicts that nothing has replaced. A successor that is itself retracted replaces nothing."""
    said = [one for one in record.warrants if _certain(one) or one.bases or one.expiries]
    ends = [end for end in record.relation_ends if end.standing == "stated" and end.other] if said else []
    gone = {entry.key for entry in record.entries if entry.retracted}
    gone |= {end.pair[1] for end in ends if end.relation == "retracts" and _is_between_two(record, end.pair)}
    successions = (end.pair for end in ends if end.answered_as == "supersedes" and _is_between_two(record, end.pair))
    gone |= {older for newer, older in successions if newer not in gone}
    return [one for one in said if one.key not in gone and not _says_it_is_gone(one)]


def _is_between_two(record: Record, pair: tuple[Key, Key]) -> bool:
    return pair[0] != pair[1] and pair[0] in record.defined


def _says_it_is_gone(warrant: Warrant) -> bool:
    return any(
        is_withdrawn(text) or word_of(text) in ("retracted", "rejected", "refuted") for text, _ in warrant.statuses[:1]
    )


def _certain(warrant: Warrant) -> Stated | None:
    return next((status for status in warrant.statuses if word_of(status.text) in CERTAIN), None)


def _basis(warrant: Warrant) -> Iterator[Finding]:
    status, id = _certain(warrant), warrant.id
    claimed = status and word_of(status.text)
    if status and not warrant.bases:
        hint = f"{_WOULD_DO}, and give that as its Basis; else lower its status"
        yield Finding("evidence", "fail", f"it is {claimed}, and has no Basis", status.place, id, hint, about="Basis")
    for text, place in warrant.bases:
        word, clause = word_of(text), shortened(first_clause(text) or text, 60)
        if word not in BASES:
            # In many decision logs, Basis is a sentence that gives the reason.
            level: Status = "fail" if status or " " not in clause else "note"
            message = f"its Basis `{clause}` is none of {listed(BASES)}{did_you_mean(clause, BASES)}"
            hint = "start it with one of them; what only our own side saw is `writer`"
            yield Finding("evidence", level, message, place, id, hint, about="Basis")
        elif status and word not in SOUND:
            message, hint = f"it is {claimed}, but its Basis {_UNSOUND[word]}", f"{_WOULD_DO}; else lower its status"
            yield Finding("evidence", "fail", message, place, id, hint, " or ".join(SOUND), word, about="Basis")


def _expiry(warrant: Warrant, today: date) -> Iterator[Finding]:
    id, words = warrant.id, {word_of(text) for text, _ in (*warrant.statuses, *warrant.bases)}
    for text, place in warrant.expiries:
        day = last_day(text)
        if isinstance(day, Refusal):
            # An entry that is no verdict may say when a token or a lease expires.
            is_meant = words & {*CERTAIN, *BASES} or re.search("[0-9]{4}", text)
            yield Finding("evidence", "fail" if is_meant else "note", day.message, place, id, day.hint, about="Expires")
        elif day < today and "hypothesis" not in words:
            message = f"it expired after {day}, so on {today} it is only a hypothesis"
            hint = f"test it again, and run `tallymark recheck {id} --evidence TEXT --expires DATE`; or supersede it"
            yield Finding("evidence", "pending", message, place, id, hint, str(day), str(today), about="Expires")


class _Backing:
    """What a verdict's evidence names. Whether each of those holds is for its own rule to say."""

    def __init__(self, record: Record, facts: Facts) -> None:
        self._record, self._facts = record, facts

    @cached_property
    def _checks(self) -> set[Key]:
        record = self._record
        return {key_of(row.id) for rows in (record.claims, record.invariants, record.pins) for row in rows}

    @cached_property
    def _commits(self) -> list[Place]:
        return _places(hash for citation in self._facts.cited.citations for hash in citation.mentions)

    @cached_property
    def _unknown_hashes(self) -> list[Place]:
        return _places(self._facts.cited.passed_over)

    def faults(self, warrant: Warrant, claimed: str) -> Iterator[Finding]:
        source = self._record.documents[warrant.place.path].source
        if any(self._names_one(warrant, part) for span in warrant.evidence for part in _unstruck(source.text, span)):
            return
        field = "Evidence" if isinstance(self._record.defined.get(warrant.key), Entry) else "SOURCE"
        place = source.place(warrant.evidence[0].start) if warrant.evidence else warrant.place
        status: Status = "fail"
        message, hint = f"it is {claimed}, and has no Evidence", f"name {_NAMEABLE} in its {field}"
        if warrant.evidence:
            message = f"it is {claimed}, but its {field} names nothing that a reader can check"
        if any(self._has(self._unknown_hashes, warrant, span) for span in warrant.evidence):
            message += ", since the hash there is no commit of this history"
            if self._facts.is_shallow:
                status, hint = "pending", "this clone is shallow; run `git fetch --unshallow`"
        elif any("receipt:" in source.text[start:end] for start, end in warrant.evidence):
            status, hint = "pending", "this version cannot verify a receipt"
        yield Finding("evidence", status, message, place, warrant.id, hint, about="Evidence")

    def _has(self, places: list[Place], warrant: Warrant, span: Span) -> bool:
        first, last = map(self._record.documents[warrant.place.path].source.place, span)
        return bisect_left(places, first) < bisect_left(places, last)

    def _names_one(self, warrant: Warrant, span: Span) -> bool:
        document = self._record.documents[warrant.place.path]
        holder = self._record.defined.get(warrant.key)
        own = f"#{holder.heading.anchor}" if isinstance(holder, Entry) else None
        links = (link for link in document.links_in(span) if not span_at(document.code, link.span.start))
        return (
            any(key_of(name) in self._checks for name in _NAMES.findall(document.prose, *span))
            or any(link.target.removeprefix(document.path) not in ("", "#", own) for link in links)
            or self._has(self._commits, warrant, span)
        )


def _unstruck(text: str, span: Span) -> Iterator[Span]:
    edges = [span.start, *(at for struck in STRUCK.finditer(text, *span) for at in struck.span()), span.end]
    return map(Span, edges[::2], edges[1::2])


def _places(hashes: Iterable[Hash]) -> list[Place]:
    return sorted(hash.place for hash in hashes)
