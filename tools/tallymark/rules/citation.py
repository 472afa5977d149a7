"""`citation`: a fresh clone has each cited commit, and the Citations table says only what is so."""

import re
from collections.abc import Iterator

from tallymark.fixes.tables import append_citation_row, update_cited_in_cell
from tallymark.model.entries import Entry
from tallymark.model.errors import CheckError
from tallymark.model.facts import Citation, CommitLookup, FactKind, Facts
from tallymark.model.faults import AppendText, Fault
from tallymark.model.findings import STATUSES_BY_SEVERITY, Edit, Finding
from tallymark.model.ids import IdKey, parse_id
from tallymark.model.record import Record
from tallymark.model.repositories import CitedRepository
from tallymark.model.rows import CitationRow
from tallymark.model.rule_definitions import Check, Rule
from tallymark.rules.fix_hints import suggest_fix
from tallymark.util.text import format_count, format_list


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    for citation in facts.citation_set.citations:
        if not citation.mentions:
            for row in citation.rows:
                message = f"nothing in the record cites {row.hash} of {row.repository.text}"
                yield Finding(
                    rule="citation",
                    status="fail",
                    message=message,
                    place=row.place,
                    hint="cite it in an entry, or delete the row",
                    about=row.hash,
                )
            continue
        yield from _resolution(record, citation, facts)
        for row in citation.rows:
            yield from _cited_in(record, citation, row)
            if isinstance(citation.repository, CitedRepository):
                yield from _subject(citation, row, facts.commit_lookups[citation.repository, row.hash])
    if passed := facts.citation_set.ignored_hashes:
        hashes = list(dict.fromkeys(hash.hash for hash in passed))
        message = f"{format_count(len(hashes), 'hex string')} not taken for a commit: {format_list(hashes, 4)}"
        hint = "to have one checked, write `commit HASH` or `owner/name@HASH`"
        yield Finding(rule="citation", status="note", message=message, place=passed[0].place, hint=hint)


def _resolution(record: Record, citation: Citation, facts: Facts) -> Iterator[Finding]:
    """One finding for all the places that cite a commit, at the spelling that fares worst."""
    if isinstance(citation.repository, CheckError):
        place = citation.rows[0].repository.place if citation.rows else citation.mentions[0].place
        yield citation.repository.to_finding("citation", place, citation.mentions[0].item_id)
        return
    items, holder = citation.occurrences, citation.mentions[0].item_id
    judged = [
        (item, _judge(item.hash, citation.repository, facts.commit_lookups[citation.repository, item.hash]))
        for item in items
    ]
    faults = sorted(
        ((item, fault) for item, fault in judged if fault), key=lambda pair: STATUSES_BY_SEVERITY.index(pair[1].status)
    )
    for item, fault in faults[:1]:
        related = tuple(other.place for other, _ in faults[1:])
        id = holder if isinstance(item, CitationRow) else item.item_id
        finding = Finding(
            rule="citation",
            status=fault.status,
            message=fault.message,
            place=item.place,
            id=id,
            hint=fault.hint,
            related=related,
            about=item.hash,
        )
        lookup = facts.commit_lookups[citation.repository, item.hash]
        if isinstance(lookup, CommitLookup) and lookup.other_repository:
            edits = _missing_row(record, citation, lookup)
            finding = suggest_fix(
                record, finding, edits, f"to attribute it to {lookup.other_repository} in the Citations table"
            )
        yield finding


def _missing_row(record: Record, citation: Citation, lookup: CommitLookup) -> list[Edit]:
    """For a bare hash of another repository. One that is attributed wrongly is for its author to correct."""
    table = next((listing for listing in record.tables if listing.is_citations_table), None)
    if not table or citation.rows or any(mention.repository for mention in citation.mentions):
        return []
    cells = {
        "repository": str(lookup.other_repository),
        "cited in": ", ".join(_citers(citation).values()),
        "subject": lookup.subject or "",
    }
    return [append_citation_row(record, table, min((mention.hash for mention in citation.mentions), key=len), cells)]


def _citers(citation: Citation) -> dict[IdKey, str]:
    return dict(
        sorted((parse_id(mention.item_id), mention.item_id) for mention in citation.mentions if mention.item_id)
    )


def _judge(hash: str, home: CitedRepository, lookup: CommitLookup | CheckError) -> CheckError | None:
    if isinstance(lookup, CheckError):
        return CheckError(f"{hash} is not confirmed: {lookup.message}", lookup.hint, status=lookup.status)
    if lookup.state == "unpushed":
        return CheckError(f"{hash} is not pushed yet, so no reader has it", "push it", status="pending")
    if lookup.state == "topic":
        message = f"only a topic branch of {home.name} reaches {hash}, so a squash or a rebase would orphan it"
        return CheckError(message, "merge that branch as it is, or cite the commit that lands", status="note")
    if lookup.state == "ambiguous":
        message = (
            f"{hash} is ambiguous in {home.name}: it starts {format_list(commit[:12] for commit in lookup.commits)}"
        )
        return CheckError(message, "write more digits")
    return _missing(hash, home, lookup) if lookup.state == "missing" else None


def _missing(hash: str, home: CitedRepository, lookup: CommitLookup) -> CheckError:
    message = f"{hash} is no commit that a fresh clone of {home.name} has"
    hint = "correct the hash or its repository, or push the commit"
    if home.is_this_repository:
        hint = f"correct the hash, or write owner/name@{hash} if another repository has it"
        hint += "; if it is no commit, take away its backticks or the word `commit`"
    if lookup.local_object_type == "commit":
        message = f"{hash} exists only in this clone: no branch or tag of the remote reaches it"
        hint = "push it, or cite the commit that replaced it"
    elif lookup.local_object_type:
        message, hint = f"{hash} is a {lookup.local_object_type}, not a commit", "cite the commit"
    if lookup.other_repository:
        message, hint = (
            f"{message}; it is a commit of {lookup.other_repository}",
            f"attribute it to {lookup.other_repository}",
        )
    elif lookup.same_subject_commit:
        message += f"; the published commit {lookup.same_subject_commit[:10]} has the same subject"
        hint = f"cite {lookup.same_subject_commit[:10]} if it is the same change"
    return CheckError(message, hint)


def _cited_in(record: Record, citation: Citation, row: CitationRow) -> Iterator[Finding]:
    """Every entry that cites the commit must be listed. A row or a file that does may be."""
    holders = _citers(citation)
    entries = {key for key in holders if isinstance(record.items_by_key.get(key), Entry)}
    if row.cited_in.text and not entries <= set(map(parse_id, row.citing_ids)) <= holders.keys():
        actual = ", ".join(holders.values())
        message = f"CITED IN says {row.cited_in.text}, but {row.hash} is cited in {actual or 'no entry'}"
        hint = f"write {actual}" if actual else "empty the cell"
        id = citation.mentions[0].item_id
        finding = Finding(
            rule="citation",
            status="fail",
            message=message,
            place=row.cited_in.place,
            id=id,
            hint=hint,
            expected=row.cited_in.text,
            actual=actual,
        )
        yield suggest_fix(record, finding, update_cited_in_cell(record, row, list(holders.values())), f"to {hint}")


def _subject(citation: Citation, row: CitationRow, lookup: CommitLookup | CheckError) -> Iterator[Finding]:
    actual = lookup.subject if isinstance(lookup, CommitLookup) else None
    if row.subjects and actual is not None and _words(actual) not in map(_words, row.subjects):
        message = f"SUBJECT says `{row.subjects[0]}`, but the subject of {row.hash} is `{actual}`"
        hint = "copy the subject, or correct the hash if you meant another commit"
        yield Finding(
            rule="citation",
            status="fail",
            message=message,
            place=row.place,
            id=citation.mentions[0].item_id,
            hint=hint,
            expected=row.subjects[0],
            actual=actual,
        )


def _words(subject: str) -> list[str]:
    return re.sub("[“”]", '"', subject.replace("’", "'")).strip('"').split()


def _build_faults(record: Record) -> Iterator[Fault]:
    yield Fault("an invented commit", AppendText(f"Fixed in commit {'badc0de1' * 5}."))


def _has_other_hashes(before: Record, after: Record) -> bool:
    return [mention.hash for mention in before.hashes] != [mention.hash for mention in after.hashes]


def _count_checked(record: Record, facts: Facts) -> dict[str, int]:
    repositories = [citation.repository for citation in facts.citation_set.citations if citation.mentions]
    addresses = {
        repository.normalized_address for repository in repositories if isinstance(repository, CitedRepository)
    }
    return {"citations": len(repositories), "repositories": len(addresses)}


RULE = Rule(
    checks=[
        Check(
            name="citation",
            run=check,
            faults=_build_faults,
            needs=(FactKind.CITED_COMMITS,),
            is_in_use=lambda record: bool(record.citation_rows or record.hashes),
            should_run_on_draft=_has_other_hashes,  # Looking a commit up may need a fetch.
        ),
    ],
    count_checked=_count_checked,
)
