"""Decide which hex strings in a record are citations, and which repository each one cites."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from tallymark.git.history import CommitIndex
from tallymark.model.document import Span
from tallymark.model.errors import CheckError
from tallymark.model.facts import Citation, CitationSet, CitedContents, CommitLookup
from tallymark.model.record import HashMention, TagMention
from tallymark.model.repositories import CitedRepository, select_same_commits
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
    collector = _CitationCollector(snapshot)
    for mention in snapshot.record.hashes:
        collector.add_mention(mention)
    collector.add_repeated_hashes()
    citations: list[Citation] = []
    for occurrences in collector.occurrences_by_address.values():
        citations += _group_into_citations(occurrences)
    primary_files = set(snapshot.record.primary_files)
    ignored_hashes = (mention for mention in collector.ignored_hashes if mention.place.path in primary_files)
    return CitationSet(tuple(citations), tuple(ignored_hashes), dict(_select_cited_tags(snapshot)))


def read_cited_contents(
    snapshot: Snapshot,
    citation_set: CitationSet,
    commit_lookups: Mapping[tuple[CitedRepository, str], CommitLookup | CheckError],
) -> CitedContents:
    """Look up the cited tags, and the files that are cited with a commit or a tag."""
    mentions = (mention for citation in citation_set.citations for mention in citation.mentions)
    if not citation_set.tags and not any(mention.file for mention in mentions):
        return CitedContents()
    from tallymark.facts.cited_contents import look_up_cited_contents

    return look_up_cited_contents(snapshot, citation_set, commit_lookups)


class _CitationCollector:
    """Sorts the hashes of a record by the repository that each one cites."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._repositories: dict[str | None, CitedRepository | CheckError] = {}
        self.occurrences_by_address: defaultdict[str, list[_HashOccurrence]] = defaultdict(list)
        self.ignored_hashes: list[HashMention] = []
        self._rows_by_hash: defaultdict[str, list[CitationRow]] = defaultdict(list)
        for row in snapshot.record.citation_rows:
            self._rows_by_hash[row.hash].append(row)
            self._add_by_name(row, row.repository.text)
        self._sorted_row_hashes = sorted(self._rows_by_hash)

    def add_mention(self, mention: HashMention) -> None:
        """Add a hash to the citations or to the ignored hashes, or drop it if it needs a repository that is unknown."""
        snapshot = self._snapshot
        if mention.needs_known_repository:
            self._add_if_known(mention)
        elif mention.repository:
            self._add_by_name(mention, mention.repository)
        elif rows := list(_find_rows_for_hash(mention.hash, self._rows_by_hash, self._sorted_row_hashes)):
            for name in dict.fromkeys(row.repository.text for row in rows):
                self._add_by_name(mention, name)
        elif snapshot.ancestors.find_by_prefix(mention.hash) or self._is_example_to_look_up(mention):
            self._add_by_name(mention, None)
        elif not mention.is_certain and not _is_cited_by_phrase(snapshot, mention):
            self.ignored_hashes.append(mention)
        elif (project := _find_other_project(snapshot, mention)) is not None:
            self.ignored_hashes.append(mention._replace(project=project))
        else:
            self._add_by_name(mention._replace(is_certain=True), None)

    def add_repeated_hashes(self) -> None:
        """Take an ignored hex string for a citation if another place cites the same hash in this repository."""
        if not self.ignored_hashes:
            return
        own_hashes = (source.hash for source, _ in self.occurrences_by_address.get("", ()))
        mentions = self.ignored_hashes
        repeated = select_same_commits((mention.hash for mention in mentions), own_hashes)
        self.ignored_hashes = []
        for mention in mentions:
            if mention.project is None and mention.hash in repeated:
                self._add_by_name(mention, None)
            else:
                self.ignored_hashes.append(mention)

    def _is_example_to_look_up(self, mention: HashMention) -> bool:
        """Tell whether a `git show` that may be made up has a fetched commit's hash. A shallow clone cannot tell."""
        if mention.is_certain or not mention.file:
            return False
        return self._snapshot.repository.is_shallow or bool(self._fetched_commits.find_by_prefix(mention.hash))

    @cached_property
    def _fetched_commits(self) -> CommitIndex:
        return CommitIndex(self._snapshot.repository.git, "--remotes", "--tags")

    def _add_if_known(self, mention: HashMention) -> None:
        if repository := self._snapshot.known_repositories.find(str(mention.repository)):
            self.occurrences_by_address[repository.normalized_address].append(_HashOccurrence(mention, repository))

    def _add_by_name(self, source: HashMention | CitationRow, name: str | None) -> None:
        if name not in self._repositories:
            self._repositories[name] = _resolve_repository(self._snapshot, name)
        repository = self._repositories[name]
        address = repository.normalized_address if isinstance(repository, CitedRepository) else f"?{name}"
        self.occurrences_by_address[address].append(_HashOccurrence(source, repository))


def _select_cited_tags(snapshot: Snapshot) -> Iterator[tuple[TagMention, CitedRepository]]:
    """Yield each tag of a known repository. `widget@1.2.0` is a package, unless the settings have that name."""
    for mention in snapshot.record.tags:
        name = mention.repository
        may_be_tag = mention.tag.startswith("v") or "/" in name or name in snapshot.config.repositories
        if may_be_tag and (repository := snapshot.known_repositories.find(name)):
            yield mention, repository


def _is_cited_by_phrase(snapshot: Snapshot, mention: HashMention) -> bool:
    """Tell whether words such as `Fixed in` make a hex string a citation.

    One with no letter may be the number of a run or a ticket, so it counts only if there is such a commit.
    """
    from tallymark.syntax.commit_phrases import is_called_commit

    start = snapshot.record.to_offset(mention.place)
    if not is_called_commit(snapshot.record.documents[mention.place.path], Span(start, start + len(mention.hash))):
        return False
    return not mention.hash.isdigit() or _has_commit(snapshot, mention.hash)


def _has_commit(snapshot: Snapshot, hash: str) -> bool:
    """Tell whether this clone has a commit with the hash, or a branch, a tag or a pull request of its remote has."""
    if any(object_type == "commit" for _, object_type in snapshot.repository.find_local_objects([hash]).values()):
        return True
    repository = snapshot.repository_resolver.this_repository
    if any(refs.commits.find_by_prefix(hash) for refs in snapshot.remotes.list_refs(repository)):
        return True
    sources = snapshot.remotes.list_pull_requests(repository)
    return not isinstance(sources, CheckError) and any(source.index.find_by_prefix(hash) for source in sources)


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
