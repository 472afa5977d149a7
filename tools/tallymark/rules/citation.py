"""The `citation` rule checks that a fresh clone has each cited commit, file and tag, and checks the Citations table."""

from collections.abc import Iterator, Sequence

from tallymark.fixes.tables import append_citation_row, find_citing_ids, update_cited_in_cell
from tallymark.model.entries import Entry
from tallymark.model.errors import CheckError
from tallymark.model.facts import Citation, CommitLookup, FactKind, Facts
from tallymark.model.faults import AppendText, Fault
from tallymark.model.findings import STATUSES_BY_SEVERITY, Edit, Finding
from tallymark.model.ids import parse_id
from tallymark.model.record import HashMention, Record
from tallymark.model.repositories import CitedRepository
from tallymark.model.rows import CitationRow
from tallymark.model.rule_definitions import Check, Rule
from tallymark.rules.fix_hints import suggest_fix
from tallymark.util.text import format_count, format_list


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    """Report each cited commit that a reader cannot find, and each row of the Citations table that is wrong."""
    for citation in facts.citation_set.citations:
        if not citation.mentions:
            yield from map(_report_uncited_row, citation.rows)
            continue
        yield from _check_commit(record, citation, facts)
        for row in citation.rows:
            yield from _check_cited_in_cell(record, citation, row)
            if isinstance(citation.repository, CitedRepository):
                yield from _check_subject_cell(citation, row, facts.commit_lookups[citation.repository, row.hash])
    if any(isinstance(lookup, CommitLookup) and lookup.landed for lookup in facts.commit_lookups.values()):
        from tallymark.rules.squashed_commits import report_squashed_commits

        yield from report_squashed_commits(record, facts)
    if facts.cited_contents.tags or facts.cited_contents.files:
        from tallymark.rules.cited_contents import check_cited_contents

        yield from check_cited_contents(facts)
    ignored_hashes = facts.citation_set.ignored_hashes
    foreign_commits = {mention.hash: mention for mention in reversed(ignored_hashes) if mention.project is not None}
    yield from map(_report_foreign_commit, foreign_commits.values())
    if other_hashes := [mention for mention in ignored_hashes if mention.hash not in foreign_commits]:
        yield _report_ignored_hashes(other_hashes)


def _report_foreign_commit(mention: HashMention) -> Finding:
    return Finding(
        rule="citation",
        status="note",
        message=f"{mention.hash} is not checked, since its sentence gives it to {mention.project or 'another project'}",
        place=mention.place,
        id=mention.item_id,
        hint=f"to have it checked, write `owner/name@{mention.hash}`",
    )


def _report_uncited_row(row: CitationRow) -> Finding:
    return Finding(
        rule="citation",
        status="fail",
        message=f"nothing in the record cites {row.hash} of {row.repository.text}",
        place=row.place,
        hint="cite it in an entry, or delete the row",
        about=row.hash,
    )


def _report_ignored_hashes(mentions: Sequence[HashMention]) -> Finding:
    hashes = list(dict.fromkeys(mention.hash for mention in mentions))
    message = f"{format_count(len(hashes), 'hex string')} not taken for a commit: {format_list(hashes, 4)}"
    hint = "to have one checked, write `commit HASH` or `owner/name@HASH`"
    return Finding(rule="citation", status="note", message=message, place=mentions[0].place, hint=hint)


def _check_commit(record: Record, citation: Citation, facts: Facts) -> Iterator[Finding]:
    """Yield at most one finding for all the places that cite a commit, at the place with the most severe problem."""
    repository = citation.repository
    first_mention = citation.mentions[0]
    if isinstance(repository, CheckError):
        place = citation.rows[0].repository.place if citation.rows else first_mention.place
        yield repository.to_finding("citation", place, first_mention.item_id)
        return
    problems = []
    for occurrence in citation.occurrences:
        lookup = facts.commit_lookups[repository, occurrence.hash]
        if _is_no_citation(citation, lookup):
            continue
        if error := _find_commit_problem(occurrence, repository, lookup):
            problems.append((occurrence, error))
    if not problems:
        return
    problems.sort(key=lambda problem: STATUSES_BY_SEVERITY.index(problem[1].status))
    occurrence, error = problems[0]
    finding = Finding(
        rule="citation",
        status=error.status,
        message=error.message,
        place=occurrence.place,
        id=first_mention.item_id if isinstance(occurrence, CitationRow) else occurrence.item_id,
        hint=error.hint,
        related=tuple(other.place for other, _ in problems[1:]),
        about=occurrence.hash,
    )
    lookup = facts.commit_lookups[repository, occurrence.hash]
    if isinstance(lookup, CommitLookup) and lookup.other_repository:
        edits = _build_attribution_edits(record, citation, lookup)
        purpose = f"to attribute it to {lookup.other_repository} in the Citations table"
        finding = suggest_fix(record, finding, edits, purpose)
    yield finding


def _is_no_citation(citation: Citation, lookup: CommitLookup | CheckError) -> bool:
    """Tell whether a hash was looked up only in case it resolves, as in a tutorial's `git show`, and does not."""
    is_missing = isinstance(lookup, CommitLookup) and lookup.state == "missing"
    return is_missing and not citation.rows and not any(mention.is_certain for mention in citation.mentions)


def _build_attribution_edits(record: Record, citation: Citation, lookup: CommitLookup) -> list[Edit]:
    """Return the edits that add a row to the Citations table for a bare hash of another repository.

    A hash that is attributed to the wrong repository gets no edit, because that is for its author to correct.
    """
    table = next((table for table in record.tables if table.is_citations_table), None)
    if not table or citation.rows or any(mention.repository for mention in citation.mentions):
        return []
    cells = {
        "repository": str(lookup.other_repository),
        "cited in": ", ".join(find_citing_ids(citation.mentions).values()),
        "subject": lookup.subject or "",
    }
    shortest_hash = min((mention.hash for mention in citation.mentions), key=len)
    return [append_citation_row(record, table, shortest_hash, cells)]


def _find_commit_problem(
    occurrence: HashMention | CitationRow, repository: CitedRepository, lookup: CommitLookup | CheckError
) -> CheckError | None:
    """Return the reason why a reader may not find this commit, or None if it is safely published or was squashed."""
    hash = occurrence.hash
    if isinstance(lookup, CheckError):
        return CheckError(f"{hash} is not confirmed: {lookup.message}", lookup.hint, status=lookup.status)
    if lookup.state == "unpushed":
        return CheckError(f"{hash} is not pushed yet, so no reader has it", "push it", status="pending")
    if lookup.state == "topic":
        message = f"only a topic branch of {repository.name} reaches {hash}, so a squash or a rebase would orphan it"
        return CheckError(message, "merge that branch as it is, or cite the commit that lands", status="note")
    if lookup.state == "ambiguous":
        candidates = format_list(commit[:12] for commit in lookup.commits)
        return CheckError(f"{hash} is ambiguous in {repository.name}: it starts {candidates}", "write more digits")
    if lookup.state == "missing":
        is_bare = isinstance(occurrence, CitationRow) or not (occurrence.repository or occurrence.file)
        return _explain_missing_commit(hash, repository, lookup, is_bare)
    return None


def _explain_missing_commit(hash: str, repository: CitedRepository, lookup: CommitLookup, is_bare: bool) -> CheckError:
    message = f"{hash} is no commit that a fresh clone of {repository.name} has"
    hint = "correct the hash or its repository, or push the commit"
    if repository.is_this_repository and is_bare:
        hint = f"correct the hash, or write owner/name@{hash} if another repository has it"
        hint += "; if it is no commit, take away its backticks, and put a word such as `run` or `digest` before it"
    if lookup.pull_request:
        message += f": only {lookup.pull_request} reaches it, and the default branch does not have its change"
        hint = "merge that, or cite a commit that a branch or a tag reaches"
    elif lookup.local_object_type == "commit":
        message = f"{hash} exists only in this clone: no branch or tag of the remote reaches it"
        hint = "push it, or cite the commit that replaced it"
    elif lookup.local_object_type:
        message = f"{hash} is a {lookup.local_object_type}, not a commit"
        hint = "cite the commit"
    if lookup.other_repository:
        message += f"; it is a commit of {lookup.other_repository}"
        hint = f"attribute it to {lookup.other_repository}"
    elif lookup.same_subject_commit:
        message += f"; the published commit {lookup.same_subject_commit[:10]} has the same subject"
        hint = f"cite {lookup.same_subject_commit[:10]} if it is the same change"
    return CheckError(message, hint)


def _check_cited_in_cell(record: Record, citation: Citation, row: CitationRow) -> Iterator[Finding]:
    """Report a CITED IN cell that omits an entry which cites the commit, or lists an id which does not.

    A row or a file that cites the commit may be listed, but does not have to be. An empty cell is not checked.
    """
    if not row.cited_in.text:
        return
    citing_ids = find_citing_ids(citation.mentions)
    required_keys = {key for key in citing_ids if isinstance(record.items_by_key.get(key), Entry)}
    listed_keys = set(map(parse_id, row.citing_ids))
    if required_keys <= listed_keys <= citing_ids.keys():
        return
    actual = ", ".join(citing_ids.values())
    hint = f"write {actual}" if actual else "empty the cell"
    finding = Finding(
        rule="citation",
        status="fail",
        message=f"CITED IN says {row.cited_in.text}, but {row.hash} is cited in {actual or 'no entry'}",
        place=row.cited_in.place,
        id=citation.mentions[0].item_id,
        hint=hint,
        expected=row.cited_in.text,
        actual=actual,
    )
    edits = update_cited_in_cell(record, row, list(citing_ids.values()))
    yield suggest_fix(record, finding, edits, f"to {hint}")


def _check_subject_cell(citation: Citation, row: CitationRow, lookup: CommitLookup | CheckError) -> Iterator[Finding]:
    if not row.subjects or not isinstance(lookup, CommitLookup) or lookup.subject is None:
        return
    if _normalize_subject(lookup.subject) not in map(_normalize_subject, row.subjects):
        yield Finding(
            rule="citation",
            status="fail",
            message=f"SUBJECT says `{row.subjects[0]}`, but the subject of {row.hash} is `{lookup.subject}`",
            place=row.place,
            id=citation.mentions[0].item_id,
            hint="copy the subject, or correct the hash if you meant another commit",
            expected=row.subjects[0],
            actual=lookup.subject,
        )


def _normalize_subject(subject: str) -> list[str]:
    """Return the words of a commit's subject, with curly quotes made straight and enclosing quotes removed."""
    straightened = subject.replace("’", "'").replace("“", '"').replace("”", '"')
    return straightened.strip('"').split()


def _build_faults(record: Record) -> Iterator[Fault]:
    yield Fault("an invented commit", AppendText(f"Fixed in commit {'badc0de1' * 5}."))


def _has_other_hashes(before: Record, after: Record) -> bool:
    return _list_cited_texts(before) != _list_cited_texts(after)


def _list_cited_texts(record: Record) -> list[object]:
    hashes = ((mention.hash, mention.file) for mention in record.hashes)
    return [*hashes, *((mention.repository, mention.tag, mention.file) for mention in record.tags)]


def _count_checked(record: Record, facts: Facts) -> dict[str, int]:
    repositories = [citation.repository for citation in facts.citation_set.citations if citation.mentions]
    tags = {(found.normalized_address, mention.tag): found for mention, found in facts.citation_set.tags.items()}
    repositories += tags.values()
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
