"""Finding the commit in which a seal entered the history."""

from contextlib import suppress
from datetime import UTC, datetime

from tallymark.git.walk import list_commits
from tallymark.model.cards import SealOrigin
from tallymark.model.errors import CheckError
from tallymark.model.record import Record
from tallymark.model.rows import Seal, SealedSection
from tallymark.session.snapshots import Snapshot


def find_first_seal_commit(snapshot: Snapshot, seal: Seal) -> SealOrigin:
    """Return the first commit that has both the seal's digest and the sealed text, or the reason why it is unknown."""
    record = snapshot.record
    repository = snapshot.repository
    digest = seal.sha256.text
    is_intact = _has_intact_seal(record, digest)

    def build_unknown_origin(reason: str) -> SealOrigin:
        return SealOrigin(commit=None, date=None, why_unknown=reason, is_intact=is_intact)

    tip = snapshot.commit
    first_with_digest = repository.find_first_commit_with(tip, digest, record.files_with_tables) if tip else None
    if not first_with_digest:
        return build_unknown_origin("no commit has it yet")
    if repository.is_shallow and not all(map(repository.resolve_commit, repository.read_parents(first_with_digest))):
        return build_unknown_origin("this clone is too shallow to tell since when")

    # The sealed text may have been committed later than its digest.
    section_path = seal.section.text.rpartition("#")[0].lstrip("/")
    paths = [section_path] if section_path and ".." not in section_path else []
    later_commits = list_commits(repository, "--full-history", f"{first_with_digest}..{tip}", paths=paths)
    for commit in (*list_commits(repository, "--no-walk", first_with_digest), *later_commits):
        with suppress(CheckError):
            if _has_intact_seal(snapshot.snapshots.load_commit(commit.hash).outline, digest):
                day = datetime.fromtimestamp(commit.time, UTC).date()
                return SealOrigin(commit=commit.hash, date=str(day), why_unknown=None, is_intact=is_intact)
    return build_unknown_origin("no commit has both the row and its text")


def _has_intact_seal(record: Record, digest: str) -> bool:
    """Tell whether the record has a seal with this digest whose section still matches it."""
    sections = (section for seal, section in record.seals.items() if seal.sha256.text == digest)
    return any(isinstance(section, SealedSection) and section.digest == digest for section in sections)
