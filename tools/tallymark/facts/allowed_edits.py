"""What may excuse a change to a frozen entry's words: a dead hash, a leak, or an earlier commit's words."""

from contextlib import suppress

from tallymark.diff.text_changes import Rewording, find_hash_strings, find_rewordings, is_redaction
from tallymark.facts.citations import read_citations
from tallymark.facts.commits import look_up_commits
from tallymark.facts.leaks import LeakSearcher
from tallymark.model.errors import CheckError
from tallymark.model.facts import Base, Citation
from tallymark.model.ids import IdKey
from tallymark.session.snapshots import Snapshot

_LOOK_BACK = 10


def add_allowed_edits(snapshot: Snapshot, base: Base) -> Base:
    if base.mode != "text" or not base.record or not (changes := list(find_rewordings(base.record, snapshot.record))):
        return base
    old, ours = base.record, snapshot.record
    gone = {
        hash
        for entry, *_ in changes
        if entry.key in old.items_by_key
        for hash in find_hash_strings(old.get_item_text(old.items_by_key[entry.key]))
        - find_hash_strings(ours.get_item_text(entry))
    }
    if gone:
        base = _with_hashes(snapshot, base, gone)
        changes = list(find_rewordings(old, ours, base.replaceable_hashes))
    searcher = LeakSearcher(snapshot.config.disclosure.widen(), snapshot.config.timeout)
    texts = {
        entry.key: (old.get_item_text(old.items_by_key[entry.key]), ours.get_item_text(entry))
        for entry, *_ in changes
        if entry.key in old.items_by_key
    }
    redacted = frozenset(key for key, (was, now) in texts.items() if is_redaction(was, now, searcher.find_leaks(was)))
    return base._replace(restored_keys=_restored(snapshot, str(base.commit), changes), redacted_keys=redacted)


def _with_hashes(snapshot: Snapshot, base: Base, gone: set[str]) -> Base:
    """One that only a topic branch reaches is as good as dead. One that cannot be looked up is let go, and said."""
    cited = read_citations(snapshot.snapshots.load_commit(str(base.commit)))
    bare = (
        Citation(snapshot.repository_resolver.this_repository, (hash,), ())
        for hash in cited.ignored_hashes
        if not hash.hash.isdigit()
    )
    citations = [found for found in (*cited.citations, *bare) if any(hash.hash in gone for hash in found.mentions)]
    dead, doubts = set(), []
    for (_, hash), lookup in look_up_commits(snapshot, citations).items():
        if isinstance(lookup, CheckError):
            message = f"{hash} was taken out of a published entry, and is not known to be dead: {lookup.message}"
            doubts.append(CheckError(message, lookup.hint, status=lookup.status))
        if isinstance(lookup, CheckError) or lookup.state in ("missing", "ambiguous", "topic"):
            dead.add(hash)
    now = {hash.hash for found in read_citations(snapshot).citations for hash in found.mentions}
    return base._replace(replaceable_hashes=frozenset(dead | (now - gone)), comparison_errors=tuple(doubts))


def _restored(snapshot: Snapshot, base: str, changes: list[Rewording]) -> frozenset[IdKey]:
    """Or a rewording that slipped past the gates could never be undone."""
    keys, record = {change.entry.key for change in changes}, snapshot.record
    restored: set[IdKey] = set()
    paths = {change.entry.place.path for change in changes}
    for commit in snapshot.repository.list_commits_changing(base, paths, _LOOK_BACK) if keys else ():
        with suppress(CheckError):
            for parent in filter(snapshot.repository.resolve_commit, snapshot.repository.read_parents(commit)[:1]):
                if (earlier := snapshot.snapshots.load_commit(parent)).config.append_only != "text":
                    return frozenset(restored)
                different = {change.entry.key for change in find_rewordings(earlier.outline, record)}
                restored |= (keys & earlier.outline.items_by_key.keys()) - different
    return frozenset(restored)
