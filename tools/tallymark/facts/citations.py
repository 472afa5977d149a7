"""Decide which hex strings in a record are citations, and which repository each one cites."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tallymark.model.errors import CheckError
from tallymark.model.facts import Citation, CitationSet
from tallymark.model.record import HashMention
from tallymark.model.repositories import CitedRepository
from tallymark.model.rows import CitationRow
from tallymark.parse.other_projects import find_project_of_commit
from tallymark.session.snapshots import Snapshot

_MIN_HASH_LENGTH = 4


class _HashOccurrence(NamedTuple):
    """One place where a hash is written, with the repository that it cites there."""

    source: HashMention | CitationRow
    repository: CitedRepository | CheckError


def read_citations(snapshot: Snapshot) -> CitationSet:
    """Return the record's citations, and the hex strings that are not taken for citations."""
    record = snapshot.record
    repositories: dict[str | None, CitedRepository | CheckError] = {}
    occurrences_by_address: defaultdict[str, list[_HashOccurrence]] = defaultdict(list)

    def add_occurrence(source: HashMention | CitationRow, repository_name: str | None) -> None:
        if repository_name not in repositories:
            repositories[repository_name] = _resolve_repository(snapshot, repository_name)
        repository = repositories[repository_name]
        address = repository.normalized_address if isinstance(repository, CitedRepository) else f"?{repository_name}"
        occurrences_by_address[address].append(_HashOccurrence(source, repository))

    rows_by_hash: defaultdict[str, list[CitationRow]] = defaultdict(list)
    for row in record.citation_rows:
        rows_by_hash[row.hash].append(row)
        add_occurrence(row, row.repository.text)
    sorted_row_hashes = sorted(rows_by_hash)

    ignored_hashes = []
    for mention in record.hashes:
        if mention.repository:
            add_occurrence(mention, mention.repository)
        elif rows := list(_find_rows_for_hash(mention.hash, rows_by_hash, sorted_row_hashes)):
            for name in dict.fromkeys(row.repository.text for row in rows):
                add_occurrence(mention, name)
        elif snapshot.ancestors.find_by_prefix(mention.hash):
            add_occurrence(mention, None)
        elif not mention.is_certain:
            ignored_hashes.append(mention)
        elif (project := _find_other_project(snapshot, mention)) is not None:
            ignored_hashes.append(mention._replace(project=project))
        else:
            add_occurrence(mention, None)

    citations: list[Citation] = []
    for occurrences in occurrences_by_address.values():
        citations += _group_into_citations(occurrences)
    return CitationSet(tuple(citations), tuple(ignored_hashes))


def _find_other_project(snapshot: Snapshot, mention: HashMention) -> str | None:
    """Return the project to which a hash's sentence gives it, unless that is this repository under any of its names.

    The result is empty if that project has no name.
    """
    start = snapshot.record.to_offset(mention.place)
    prose = snapshot.record.documents[mention.place.path].prose
    project = find_project_of_commit(prose, start, start + len(mention.hash))
    if not project:
        return project
    repository = _resolve_repository(snapshot, project.lower())
    return None if isinstance(repository, CitedRepository) and repository.is_this_repository else project


def _resolve_repository(snapshot: Snapshot, name: str | None) -> CitedRepository | CheckError:
    """Return the repository with this name, or the reason why there is none. No name means this repository."""
    try:
        if name is None:
            return snapshot.repository_resolver.this_repository
        return snapshot.repository_resolver.resolve(name)
    except CheckError as error:
        return error


def _find_rows_for_hash(
    hash: str, rows_by_hash: Mapping[str, list[CitationRow]], sorted_row_hashes: list[str]
) -> Iterator[CitationRow]:
    """Yield the rows that have this hash, or a shorter or longer form of it."""
    if not rows_by_hash:
        return
    shorter_forms = (hash[:length] for length in range(_MIN_HASH_LENGTH, len(hash)))
    start = bisect_left(sorted_row_hashes, hash)
    end = bisect_left(sorted_row_hashes, hash + "g")  # `g` sorts after every hex digit.
    for form in (*shorter_forms, *sorted_row_hashes[start:end]):
        yield from rows_by_hash.get(form, ())


def _group_into_citations(occurrences: list[_HashOccurrence]) -> Iterator[Citation]:
    """Yield one citation for all the short and long forms of each hash. The occurrences are of one repository."""
    groups: dict[str, list[_HashOccurrence]] = {}
    shortest_form = "?"  # No hash starts with this.
    for occurrence in sorted(occurrences, key=lambda occurrence: occurrence.source.hash):
        if not occurrence.source.hash.startswith(shortest_form):
            shortest_form = occurrence.source.hash
        groups.setdefault(shortest_form, []).append(occurrence)
    for group in groups.values():
        sources = [occurrence.source for occurrence in group]
        mentions = {source for source in sources if isinstance(source, HashMention)}
        yield Citation(
            repository=group[0].repository,
            mentions=tuple(sorted(mentions, key=lambda mention: mention.place)),
            rows=tuple(source for source in sources if isinstance(source, CitationRow)),
        )
