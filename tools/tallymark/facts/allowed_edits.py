"""Find the allowed edits to a frozen entry: a dead hash, a renamed path, a redaction or an earlier wording."""

from collections import defaultdict
from contextlib import suppress

from tallymark.diff.renamed_paths import find_changed_words
from tallymark.diff.text_changes import Rewording, find_hash_strings, find_rewordings, is_redaction
from tallymark.diff.weakened_checks import pair_row_texts
from tallymark.facts.citations import read_citations
from tallymark.facts.commits import look_up_commits
from tallymark.facts.leaks import LeakSearcher
from tallymark.facts.renames import RenameFinder
from tallymark.model.errors import CheckError
from tallymark.model.facts import Base, Citation
from tallymark.model.ids import IdKey
from tallymark.model.record import Record
from tallymark.session.snapshots import Snapshot

_MAX_EARLIER_COMMITS = 10
# A commit that only a topic branch reaches counts as dead, because it is lost when the branch is deleted.
_DEAD_STATES = ("missing", "ambiguous", "topic")


def add_allowed_edits(snapshot: Snapshot, base: Base, renames: RenameFinder) -> Base:
    """Return the base with the hashes and paths that may be replaced, and the entries only restored or redacted."""
    if base.mode == "off" or not base.record:
        return base
    old_record = base.record
    new_record = snapshot.record
    rewordings = list(find_rewordings(old_record, new_record)) if base.mode == "text" else []
    base = base._replace(renamed_paths=_find_renamed_paths(old_record, new_record, rewordings, renames))
    if not rewordings:
        return base
    removed_hashes: set[str] = set()
    for _, old_text, new_text in _pair_entry_texts(old_record, new_record, rewordings):
        removed_hashes |= find_hash_strings(old_text) - find_hash_strings(new_text)
    if removed_hashes:
        base = _add_replaceable_hashes(snapshot, base, removed_hashes)
    if removed_hashes or base.renamed_paths:
        rewordings = list(find_rewordings(old_record, new_record, base.replaceable_hashes, base.renamed_paths))
    redacted_keys = _find_redacted_keys(snapshot, old_record, rewordings)
    restored_keys = _find_restored_keys(snapshot, str(base.commit), rewordings)
    return base._replace(restored_keys=restored_keys, redacted_keys=redacted_keys)


def _pair_entry_texts(
    old_record: Record, new_record: Record, rewordings: list[Rewording]
) -> list[tuple[IdKey, str, str]]:
    """Return the key, the old text and the new text of each reworded entry whose id is in both records."""
    entries = (rewording.entry for rewording in rewordings)
    return [
        (entry.key, old_record.get_item_text(old_record.items_by_key[entry.key]), new_record.get_item_text(entry))
        for entry in entries
        if entry.key in old_record.items_by_key
    ]


def _find_renamed_paths(
    old_record: Record, new_record: Record, rewordings: list[Rewording], renames: RenameFinder
) -> dict[str, str]:
    """Return the present path for the old and the new words of entries and rows that followed a rename."""
    texts = list(pair_row_texts(old_record, new_record))
    documents = {rewording.entry.key: rewording.entry.place.path for rewording in rewordings}
    texts += [(documents[key], old, new) for key, old, new in _pair_entry_texts(old_record, new_record, rewordings)]
    removed_words: dict[str, set[str]] = defaultdict(set)
    added_words: dict[str, set[str]] = defaultdict(set)
    for document, old_text, new_text in texts:
        removed, added = find_changed_words(old_text, new_text)
        removed_words[document] |= removed
        added_words[document] |= added
    paths: dict[str, str] = {}
    for document, removed in removed_words.items():
        paths |= renames.match_renamed_words(document, removed, added_words[document])
    return paths


def _add_replaceable_hashes(snapshot: Snapshot, base: Base, removed_hashes: set[str]) -> Base:
    """Return the base with the removed hashes that are dead, and the cited hashes that may take their place.

    A hash that cannot be looked up may be replaced too, and is reported in `comparison_errors`.
    """
    dead_hashes = set()
    errors = []
    for (_, hash), lookup in look_up_commits(snapshot, _find_base_citations(snapshot, base, removed_hashes)).items():
        if isinstance(lookup, CheckError):
            message = f"{hash} was taken out of a published entry, and is not known to be dead: {lookup.message}"
            errors.append(CheckError(message, lookup.hint, status=lookup.status))
            dead_hashes.add(hash)
        elif lookup.state in _DEAD_STATES:
            dead_hashes.add(hash)
    cited_hashes = {mention.hash for citation in read_citations(snapshot).citations for mention in citation.mentions}
    replaceable_hashes = frozenset(dead_hashes | (cited_hashes - removed_hashes))
    return base._replace(replaceable_hashes=replaceable_hashes, comparison_errors=tuple(errors))


def _find_base_citations(snapshot: Snapshot, base: Base, hashes: set[str]) -> list[Citation]:
    """Return the base's citations of these hashes. An ignored hex string counts too, unless it is all digits."""
    citation_set = read_citations(snapshot.snapshots.load_commit(str(base.commit)))
    citations = list(citation_set.citations)
    for mention in citation_set.ignored_hashes:
        if not mention.hash.isdigit():
            citations.append(Citation(snapshot.repository_resolver.this_repository, mentions=(mention,), rows=()))
    return [citation for citation in citations if any(mention.hash in hashes for mention in citation.mentions)]


def _find_redacted_keys(snapshot: Snapshot, old_record: Record, rewordings: list[Rewording]) -> frozenset[IdKey]:
    """Return the keys of the reworded entries in which only leaks were changed."""
    searcher = LeakSearcher(snapshot.config.disclosure.widen(), snapshot.config.timeout)
    texts = {key: (old, new) for key, old, new in _pair_entry_texts(old_record, snapshot.record, rewordings)}
    return frozenset(key for key, (old, new) in texts.items() if is_redaction(old, new, searcher.find_leaks(old)))


def _find_restored_keys(snapshot: Snapshot, base_commit: str, rewordings: list[Rewording]) -> frozenset[IdKey]:
    """Return the keys of the reworded entries that again have the wording of a recent commit.

    Without this, a rewording that was published by mistake could never be undone.
    """
    if not rewordings:
        return frozenset()
    repository = snapshot.repository
    reworded_keys = {rewording.entry.key for rewording in rewordings}
    paths = {rewording.entry.place.path for rewording in rewordings}
    restored_keys: set[IdKey] = set()
    for commit in repository.list_commits_changing(base_commit, paths, _MAX_EARLIER_COMMITS):
        with suppress(CheckError):
            parents = repository.read_parents(commit)
            if not parents or not repository.resolve_commit(parents[0]):
                continue
            earlier = snapshot.snapshots.load_commit(parents[0])
            if earlier.config.append_only != "text":
                break
            different_keys = {rewording.entry.key for rewording in find_rewordings(earlier.outline, snapshot.record)}
            restored_keys |= (reworded_keys & earlier.outline.items_by_key.keys()) - different_keys
    return frozenset(restored_keys)
