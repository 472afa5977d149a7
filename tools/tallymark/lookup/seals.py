"""Since when a seal has been in the history."""

from tallymark.facts.session import Snapshot
from tallymark.model.cards import FirstHeld
from tallymark.model.claims import Seal, Sealed


def first_held(snapshot: Snapshot, seal: Seal) -> FirstHeld:
    part, repository, digest = snapshot.record.seals[seal], snapshot.repository, seal.sha256.text
    intact = isinstance(part, Sealed) and part.digest == digest
    found = snapshot.commit and repository.first_with(snapshot.commit, digest, snapshot.record.record_files)
    if not found:
        return FirstHeld(None, None, "no commit has it yet", intact)
    if repository.shallow and not all(map(repository.commit, repository.parents(found[0]))):
        return FirstHeld(None, None, "this clone is too shallow to tell since when", intact)
    return FirstHeld(*found, None, intact)
