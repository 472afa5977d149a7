"""What may excuse a change to a frozen entry's words: a dead hash, a leak, or an earlier commit's words."""

from contextlib import suppress

from tallymark.diff.text_changes import Rewording, hashes_in, is_redaction, rewordings
from tallymark.facts.citations import read_citations
from tallymark.facts.commits import look_up
from tallymark.facts.leaks import Searcher
from tallymark.model.errors import Refusal
from tallymark.model.facts import Base, Citation
from tallymark.model.ids import Key
from tallymark.session.session import Snapshot

_LOOK_BACK = 10


def with_excuses(snapshot: Snapshot, base: Base) -> Base:
    if base.mode != "text" or not base.record or not (changes := list(rewordings(base.record, snapshot.record))):
        return base
    old, ours = base.record, snapshot.record
    gone = {
        hash
        for entry, *_ in changes
        if entry.key in old.defined
        for hash in hashes_in(old.text_of(old.defined[entry.key])) - hashes_in(ours.text_of(entry))
    }
    if gone:
        base = _with_hashes(snapshot, base, gone)
        changes = list(rewordings(old, ours, base.replaceable))
    searcher = Searcher(snapshot.config.disclosure.widest(), snapshot.config.timeout)
    texts = {
        entry.key: (old.text_of(old.defined[entry.key]), ours.text_of(entry))
        for entry, *_ in changes
        if entry.key in old.defined
    }
    redacted = frozenset(key for key, (was, now) in texts.items() if is_redaction(was, now, searcher.leaks(was)))
    return base._replace(restored=_restored(snapshot, str(base.commit), changes), redacted=redacted)


def _with_hashes(snapshot: Snapshot, base: Base, gone: set[str]) -> Base:
    """One that only a topic branch reaches is as good as dead. One that cannot be looked up is let go, and said."""
    cited = read_citations(snapshot.session.at(str(base.commit)))
    bare = (Citation(snapshot.directory.own, (hash,), ()) for hash in cited.passed_over if not hash.hash.isdigit())
    citations = [found for found in (*cited.citations, *bare) if any(hash.hash in gone for hash in found.mentions)]
    dead, doubts = set(), []
    for (_, hash), lookup in look_up(snapshot, citations).items():
        if isinstance(lookup, Refusal):
            message = f"{hash} was taken out of a published entry, and is not known to be dead: {lookup.message}"
            doubts.append(Refusal(message, lookup.hint, status=lookup.status))
        if isinstance(lookup, Refusal) or lookup.state in ("missing", "ambiguous", "topic"):
            dead.add(hash)
    now = {hash.hash for found in read_citations(snapshot).citations for hash in found.mentions}
    return base._replace(replaceable=frozenset(dead | (now - gone)), doubts=tuple(doubts))


def _restored(snapshot: Snapshot, base: str, changes: list[Rewording]) -> frozenset[Key]:
    """Or a rewording that slipped past the gates could never be undone."""
    keys, record = {change.entry.key for change in changes}, snapshot.record
    restored: set[Key] = set()
    paths = {change.entry.place.path for change in changes}
    for commit in snapshot.repository.changes_to(base, paths, _LOOK_BACK) if keys else ():
        with suppress(Refusal):
            for parent in filter(snapshot.repository.commit, snapshot.repository.parents(commit)[:1]):
                if (earlier := snapshot.session.at(parent)).config.append_only != "text":
                    return frozenset(restored)
                different = {change.entry.key for change in rewordings(earlier.outline, record)}
                restored |= (keys & earlier.outline.defined.keys()) - different
    return frozenset(restored)
