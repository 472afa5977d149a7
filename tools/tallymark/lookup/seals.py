"""Since when a seal has been in the history."""

from contextlib import suppress
from datetime import UTC, datetime

from tallymark.git.walk import list_commits
from tallymark.model.cards import SealOrigin
from tallymark.model.errors import CheckError
from tallymark.model.record import Record
from tallymark.model.rows import Seal, SealedSection
from tallymark.session.snapshots import Snapshot


def find_first_seal_commit(snapshot: Snapshot, seal: Seal) -> SealOrigin:
    """The first commit that has both the digest and the text."""
    record, repository, digest = snapshot.record, snapshot.repository, seal.sha256.text
    intact, commit = _holds(record, digest), snapshot.commit
    if not commit or not (start := repository.find_first_commit_with(commit, digest, record.record_files)):
        return SealOrigin(None, None, "no commit has it yet", intact)
    if repository.is_shallow and not all(map(repository.resolve_commit, repository.read_parents(start))):
        return SealOrigin(None, None, "this clone is too shallow to tell since when", intact)
    path = seal.section.text.rpartition("#")[0].lstrip("/")
    later = list_commits(
        repository, "--full-history", f"{start}..{commit}", paths=[path] if path and ".." not in path else []
    )
    for one in (*list_commits(repository, "--no-walk", start), *later):
        with suppress(CheckError):
            if _holds(snapshot.snapshots.load_commit(one.hash).outline, digest):
                return SealOrigin(one.hash, str(datetime.fromtimestamp(one.time, UTC).date()), None, intact)
    return SealOrigin(None, None, "no commit has both the row and its text", intact)


def _holds(record: Record, digest: str) -> bool:
    parts = (part for seal, part in record.seals.items() if seal.sha256.text == digest)
    return any(isinstance(part, SealedSection) and part.digest == digest for part in parts)
