"""`citation`: a fresh clone has each cited commit, and the Citations table says only what is so."""

import re
from collections.abc import Iterator

from tallymark.fixes.tables import citation_row, cited_in
from tallymark.model.entries import Entry
from tallymark.model.errors import Refusal
from tallymark.model.facts import Citation, Facts, Lookup
from tallymark.model.findings import STATUSES, Edit, Finding
from tallymark.model.ids import Key, key_of
from tallymark.model.record import Record
from tallymark.model.repositories import Home
from tallymark.model.rows import CitationRow
from tallymark.rules.fix_hints import offering
from tallymark.util.text import counted, listed


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    for citation in facts.cited.citations:
        if not citation.mentions:
            for row in citation.rows:
                message = f"nothing in the record cites {row.hash} of {row.repository.text}"
                yield Finding(
                    "citation",
                    "fail",
                    message,
                    row.place,
                    hint="cite it in an entry, or delete the row",
                    about=row.hash,
                )
            continue
        yield from _resolution(record, citation, facts)
        for row in citation.rows:
            yield from _cited_in(record, citation, row)
            if isinstance(citation.home, Home):
                yield from _subject(citation, row, facts.lookups[citation.home, row.hash])
    if passed := facts.cited.passed_over:
        hashes = list(dict.fromkeys(hash.hash for hash in passed))
        message = f"{counted(len(hashes), 'hex string')} not taken for a commit: {listed(hashes, 4)}"
        hint = "to have one checked, write `commit HASH` or `owner/name@HASH`"
        yield Finding("citation", "note", message, passed[0].place, hint=hint)


def _resolution(record: Record, citation: Citation, facts: Facts) -> Iterator[Finding]:
    """One finding for all the places that cite a commit, at the spelling that fares worst."""
    if isinstance(citation.home, Refusal):
        place = citation.rows[0].repository.place if citation.rows else citation.mentions[0].place
        yield citation.home.finding("citation", place, citation.mentions[0].holder)
        return
    items, holder = citation.spellings, citation.mentions[0].holder
    judged = [(item, _judge(item.hash, citation.home, facts.lookups[citation.home, item.hash])) for item in items]
    faults = sorted(((item, fault) for item, fault in judged if fault), key=lambda pair: STATUSES.index(pair[1].status))
    for item, fault in faults[:1]:
        related = tuple(other.place for other, _ in faults[1:])
        id = holder if isinstance(item, CitationRow) else item.holder
        finding = Finding(
            "citation", fault.status, fault.message, item.place, id, fault.hint, related=related, about=item.hash
        )
        lookup = facts.lookups[citation.home, item.hash]
        if isinstance(lookup, Lookup) and lookup.elsewhere:
            edits = _missing_row(record, citation, lookup)
            finding = offering(record, finding, edits, f"to attribute it to {lookup.elsewhere} in the Citations table")
        yield finding


def _missing_row(record: Record, citation: Citation, lookup: Lookup) -> list[Edit]:
    """For a bare hash of another repository. One that is attributed wrongly is for its author to correct."""
    table = next((listing for listing in record.listings if listing.is_citations), None)
    if not table or citation.rows or any(mention.repository for mention in citation.mentions):
        return []
    cells = {
        "repository": str(lookup.elsewhere),
        "cited in": ", ".join(_citers(citation).values()),
        "subject": lookup.subject or "",
    }
    return [citation_row(record, table, min((mention.hash for mention in citation.mentions), key=len), cells)]


def _citers(citation: Citation) -> dict[Key, str]:
    return dict(sorted((key_of(mention.holder), mention.holder) for mention in citation.mentions if mention.holder))


def _judge(hash: str, home: Home, lookup: Lookup | Refusal) -> Refusal | None:
    if isinstance(lookup, Refusal):
        return Refusal(f"{hash} is not confirmed: {lookup.message}", lookup.hint, status=lookup.status)
    if lookup.state == "unpushed":
        return Refusal(f"{hash} is not pushed yet, so no reader has it", "push it", status="pending")
    if lookup.state == "topic":
        message = f"only a topic branch of {home.name} reaches {hash}, so a squash or a rebase would orphan it"
        return Refusal(message, "merge that branch as it is, or cite the commit that lands", status="note")
    if lookup.state == "ambiguous":
        message = f"{hash} is ambiguous in {home.name}: it starts {listed(commit[:12] for commit in lookup.commits)}"
        return Refusal(message, "write more digits")
    return _missing(hash, home, lookup) if lookup.state == "missing" else None


def _missing(hash: str, home: Home, lookup: Lookup) -> Refusal:
    message = f"{hash} is no commit that a fresh clone of {home.name} has"
    hint = "correct the hash or its repository, or push the commit"
    if home.own:
        hint = f"correct the hash, or write owner/name@{hash} if another repository has it"
        hint += "; if it is no commit, take away its backticks or the word `commit`"
    if lookup.local == "commit":
        message = f"{hash} exists only in this clone: no branch or tag of the remote reaches it"
        hint = "push it, or cite the commit that replaced it"
    elif lookup.local:
        message, hint = f"{hash} is a {lookup.local}, not a commit", "cite the commit"
    if lookup.elsewhere:
        message, hint = f"{message}; it is a commit of {lookup.elsewhere}", f"attribute it to {lookup.elsewhere}"
    elif lookup.twin:
        message += f"; the published commit {lookup.twin[:10]} has the same subject"
        hint = f"cite {lookup.twin[:10]} if it is the same change"
    return Refusal(message, hint)


def _cited_in(record: Record, citation: Citation, row: CitationRow) -> Iterator[Finding]:
    """Every entry that cites the commit must be listed. A row or a file that does may be."""
    holders = _citers(citation)
    entries = {key for key in holders if isinstance(record.defined.get(key), Entry)}
    if row.cited_in.text and not entries <= set(map(key_of, row.citers)) <= holders.keys():
        actual = ", ".join(holders.values())
        message = f"CITED IN says {row.cited_in.text}, but {row.hash} is cited in {actual or 'no entry'}"
        hint = f"write {actual}" if actual else "empty the cell"
        id = citation.mentions[0].holder
        finding = Finding("citation", "fail", message, row.cited_in.place, id, hint, row.cited_in.text, actual)
        yield offering(record, finding, cited_in(record, row, list(holders.values())), f"to {hint}")


def _subject(citation: Citation, row: CitationRow, lookup: Lookup | Refusal) -> Iterator[Finding]:
    actual = lookup.subject if isinstance(lookup, Lookup) else None
    if row.subjects and actual is not None and _words(actual) not in map(_words, row.subjects):
        message = f"SUBJECT says `{row.subjects[0]}`, but the subject of {row.hash} is `{actual}`"
        hint = "copy the subject, or correct the hash if you meant another commit"
        yield Finding(
            "citation", "fail", message, row.place, citation.mentions[0].holder, hint, row.subjects[0], actual
        )


def _words(subject: str) -> list[str]:
    return re.sub("[“”]", '"', subject.replace("’", "'")).strip('"').split()
