"""Look up the cited tags, and the files and lines that are cited with a commit or a tag."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeGuard

from tallymark.facts.commits import CommitLookupKey
from tallymark.git.objects import FOLDER_MODE, CommitPath, ObjectReader
from tallymark.git.tree import Blob
from tallymark.model.errors import CheckError
from tallymark.model.facts import CitationSet, CitedContents, CommitLookup, FileLookup, LandedCommit, TagLookup
from tallymark.model.record import HashMention, TagMention
from tallymark.model.repositories import CitedRepository
from tallymark.session.snapshots import Snapshot


class _FileRequest(NamedTuple):
    """A cited file whose commit was found."""

    mention: HashMention | TagMention
    path: CommitPath
    lines: tuple[int, ...]
    landed: LandedCommit | None = None


_RequestsByClone = defaultdict[tuple[str, CitedRepository], list[_FileRequest]]


def look_up_cited_contents(
    snapshot: Snapshot, citation_set: CitationSet, commit_lookups: Mapping[CommitLookupKey, CommitLookup | CheckError]
) -> CitedContents:
    """Return what each cited tag and file is. Only the trees on their paths are read, and a blob only for its lines."""
    snapshot.remotes.fetch(citation_set.tags.values())
    tags = {mention: _look_up_tag(snapshot, cited, mention.tag) for mention, cited in citation_set.tags.items()}
    requests = _list_requests_at_commits(citation_set, commit_lookups)
    for mention, tag in tags.items():
        if mention.file and isinstance(tag, TagLookup) and tag.commit and tag.clone:
            request = _FileRequest(mention, CommitPath(tag.commit, mention.file.path), mention.file.lines)
            requests[tag.clone, citation_set.tags[mention]].append(request)
    files: dict[HashMention | TagMention, FileLookup | CheckError] = {}
    for (clone, repository), clone_requests in requests.items():
        files.update(_look_up_files(snapshot, clone, repository, clone_requests))
    return CitedContents(tags, files)


def _look_up_tag(snapshot: Snapshot, repository: CitedRepository, name: str) -> TagLookup | CheckError:
    """Look a tag up on the remotes. `1.2.0` may be tagged `v1.2.0`, and `v1` may be a branch, as actions have it."""
    other_tags: list[str] = []
    for refs in snapshot.remotes.list_refs(repository):
        commit = refs.tags.get(name) or refs.tags.get(f"v{name}")
        if not commit and name.count(".") < 2:
            commit = refs.branches.get(name)
        if commit:
            return TagLookup(commit, str(refs.git.folder))
        other_tags += refs.tags
    return snapshot.remotes.find_fetch_error(repository) or TagLookup(None, other_tags=tuple(other_tags))


def _list_requests_at_commits(
    citation_set: CitationSet, commit_lookups: Mapping[CommitLookupKey, CommitLookup | CheckError]
) -> _RequestsByClone:
    requests: _RequestsByClone = defaultdict(list)
    for repository, mentions, _ in citation_set.citations:
        if isinstance(repository, CheckError):
            continue
        for mention in mentions:
            lookup = commit_lookups[repository, mention.hash]
            if mention.file and isinstance(lookup, CommitLookup) and lookup.clone:
                path = CommitPath(lookup.commits[0], mention.file.path)
                requests[lookup.clone, repository].append(
                    _FileRequest(mention, path, mention.file.lines, lookup.landed)
                )
    return requests


def _look_up_files(
    snapshot: Snapshot, clone: str, repository: CitedRepository, requests: Sequence[_FileRequest]
) -> Iterator[tuple[HashMention | TagMention, FileLookup | CheckError]]:
    """Yield the lookup of each file of one clone."""
    reader = snapshot.remotes.open_objects(clone, repository)
    entries = reader.find_paths(request.path for request in requests)
    entries_with_lines = ((entries[request.path], request.path.path) for request in requests if request.lines)
    line_counts = reader.count_lines({entry.object_id: path for entry, path in entries_with_lines if _is_file(entry)})
    for request in requests:
        entry = entries[request.path]
        if not isinstance(entry, Blob):
            yield request.mention, entry or FileLookup("missing")
            continue
        line_count = line_counts.get(entry.object_id) if request.lines else None
        if isinstance(line_count, CheckError):
            yield request.mention, line_count
            continue
        lookup = FileLookup("folder" if entry.mode == FOLDER_MODE else "file", line_count)
        if request.landed:
            landed_reader = snapshot.remotes.open_objects(request.landed.clone, repository)
            landed_entry = landed_reader.find_path(request.path._replace(commit=request.landed.hash))
            lines = _read_lines(reader, entry, request.lines)
            has_same_lines = bool(lines) and lines == _read_lines(landed_reader, landed_entry, request.lines)
            lookup = lookup._replace(survives_squash=landed_entry == entry or has_same_lines)
        yield request.mention, lookup


def _is_file(entry: Blob | CheckError | None) -> TypeGuard[Blob]:
    return isinstance(entry, Blob) and entry.is_regular_file


def _read_lines(reader: ObjectReader, entry: Blob | CheckError | None, lines: Sequence[int]) -> list[bytes]:
    """Return a range of a file's lines, or none if it is no file or cannot be read."""
    if not lines or not _is_file(entry):
        return []
    data = reader.read_file(entry.object_id, entry)
    return [] if isinstance(data, CheckError) else data.split(b"\n")[min(lines) - 1 : max(lines)]
