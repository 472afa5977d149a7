"""Since when a seal has been in the history."""

from contextlib import suppress
from datetime import UTC, datetime

from tallymark.git.walk import commits_of
from tallymark.model.cards import FirstHeld
from tallymark.model.errors import Refusal
from tallymark.model.record import Record
from tallymark.model.rows import Seal, Sealed
from tallymark.session.session import Snapshot


def first_held(snapshot: Snapshot, seal: Seal) -> FirstHeld:
    """The first commit that has both the digest and the text."""
    record, repository, digest = snapshot.record, snapshot.repository, seal.sha256.text
    intact, commit = _holds(record, digest), snapshot.commit
    if not commit or not (start := repository.first_with(commit, digest, record.record_files)):
        return FirstHeld(None, None, "no commit has it yet", intact)
    if repository.shallow and not all(map(repository.commit, repository.parents(start))):
        return FirstHeld(None, None, "this clone is too shallow to tell since when", intact)
    path = seal.section.text.rpartition("#")[0].lstrip("/")
    later = commits_of(
        repository, "--full-history", f"{start}..{commit}", paths=[path] if path and ".." not in path else []
    )
    for one in (*commits_of(repository, "--no-walk", start), *later):
        with suppress(Refusal):
            if _holds(snapshot.session.at(one.hash).outline, digest):
                return FirstHeld(one.hash, str(datetime.fromtimestamp(one.time, UTC).date()), None, intact)
    return FirstHeld(None, None, "no commit has both the row and its text", intact)


def _holds(record: Record, digest: str) -> bool:
    parts = (part for seal, part in record.seals.items() if seal.sha256.text == digest)
    return any(isinstance(part, Sealed) and part.digest == digest for part in parts)
