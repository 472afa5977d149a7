"""Find the allowed edits to a frozen entry: a dead hash, a renamed path or a redaction."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial

from tallymark.diff.renamed_paths import find_changed_words
from tallymark.diff.text_changes import Rewording, count_hash_strings, find_rewordings, is_redaction
from tallymark.diff.weakened_checks import pair_row_texts
from tallymark.facts.citations import read_citations
from tallymark.facts.commits import look_up_commits
from tallymark.facts.leaks import LeakSearcher
from tallymark.facts.renames import RenameFinder
from tallymark.model.errors import CheckError
from tallymark.model.facts import Base, Citation
from tallymark.model.ids import IdKey
from tallymark.model.record import Record
from tallymark.model.repositories import select_same_commits
from tallymark.session.snapshots import Snapshot

# A commit that only a topic branch reaches counts as dead, because it is lost when the branch is deleted.
_DEAD_STATES = ("missing", "ambiguous", "squashed", "topic")

# Returns a base with its `replaceable_hashes`, given the hashes that were taken out of its entries and those put in.
_HashAdder = Callable[[Base, set[str], set[str]], Base]


def add_allowed_edits(snapshot: Snapshot, base: Base, renames: RenameFinder) -> Base:
    """Return the base with the hashes and paths that may be replaced, and the entries that were only redacted."""
    return _add_edits(snapshot, snapshot.record, base, renames, partial(_add_replaceable_hashes, snapshot))


def add_lasting_allowed_edits(old: Snapshot, new: Snapshot, record: Record, base: Base, renames: RenameFinder) -> Base:
    """Do the same for an earlier commit, with a result that no remote can change. `record` is that of `new`.

    Whether a commit was dead back then cannot be known, so a cited hash may be replaced unless `old` descends from it.
    """

    def add_hashes(base: Base, removed: set[str], added: set[str]) -> Base:
        citations = _find_old_citations(old, removed)
        cited = select_same_commits(removed, _list_hashes(citations))
        dead = {hash for hash in cited if len(old.ancestors.find_by_prefix(hash)) != 1}
        return base._replace(replaceable_hashes=frozenset(dead | (added - removed)))

    return _add_edits(new, record, base, renames, add_hashes)


def _add_edits(
    snapshot: Snapshot, new_record: Record, base: Base, renames: RenameFinder, add_hashes: _HashAdder
) -> Base:
    if base.mode == "off" or not base.record:
        return base
    old_record = base.record
    rewordings = list(find_rewordings(old_record, new_record)) if base.mode == "text" else []
    base = base._replace(renamed_paths=_find_renamed_paths(old_record, new_record, rewordings, renames))
    if not rewordings:
        return base
    removed_hashes: set[str] = set()
    added_hashes: set[str] = set()
    for _, old_text, new_text in _pair_entry_texts(old_record, new_record, rewordings):
        old_counts = count_hash_strings(old_text)
        new_counts = count_hash_strings(new_text)
        removed_hashes.update(old_counts - new_counts)
        added_hashes.update(new_counts - old_counts)
    if removed_hashes:
        base = add_hashes(base, removed_hashes, added_hashes)
    if removed_hashes or base.renamed_paths:
        rewordings = list(find_rewordings(old_record, new_record, base.replaceable_hashes, base.renamed_paths))
    return base._replace(redacted_keys=_find_redacted_keys(snapshot, old_record, new_record, rewordings))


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


def _add_replaceable_hashes(snapshot: Snapshot, base: Base, removed_hashes: set[str], added_hashes: set[str]) -> Base:
    """Return the base with the removed hashes that are dead, and the cited hashes that may take their place.

    A hash that cannot be looked up may be replaced too, and is reported in `comparison_errors`.
    """
    dead_hashes = set()
    errors = []
    old_citations = _find_old_citations(snapshot.snapshots.load_commit(str(base.commit)), removed_hashes)
    for (_, hash), lookup in look_up_commits(snapshot, old_citations).items():
        if isinstance(lookup, CheckError):
            message = f"{hash} was taken out of a published entry, and is not known to be dead: {lookup.message}"
            errors.append(CheckError(message, lookup.hint, status=lookup.status))
            dead_hashes.add(hash)
        elif lookup.state in _DEAD_STATES:
            dead_hashes.add(hash)
    # The label of a link has no citation of its own, and is often shorter than the hash in its target.
    labels = removed_hashes - _list_hashes(old_citations)
    dead_hashes |= select_same_commits(labels, dead_hashes)
    cited_hashes = select_same_commits(added_hashes, _list_hashes(read_citations(snapshot).citations))
    replaceable_hashes = frozenset(dead_hashes | (cited_hashes - removed_hashes))
    return base._replace(replaceable_hashes=replaceable_hashes, comparison_errors=tuple(errors))


def _find_old_citations(snapshot: Snapshot, hashes: set[str]) -> list[Citation]:
    """Return an old commit's citations of these hashes. An ignored hex string counts too, unless it is all digits."""
    citation_set = read_citations(snapshot)
    citations = list(citation_set.citations)
    for mention in citation_set.ignored_hashes:
        if not mention.hash.isdigit():
            citations.append(Citation(snapshot.repository_resolver.this_repository, mentions=(mention,), rows=()))
    wanted = select_same_commits(_list_hashes(citations), hashes)
    return [citation for citation in citations if any(mention.hash in wanted for mention in citation.mentions)]


def _list_hashes(citations: Iterable[Citation]) -> set[str]:
    return {mention.hash for citation in citations for mention in citation.mentions}


def _find_redacted_keys(
    snapshot: Snapshot, old_record: Record, new_record: Record, rewordings: list[Rewording]
) -> frozenset[IdKey]:
    """Return the keys of the reworded entries in which only leaks were changed."""
    searcher = LeakSearcher(snapshot.config.disclosure.widen(), snapshot.config.timeout)
    texts = {key: (old, new) for key, old, new in _pair_entry_texts(old_record, new_record, rewordings)}
    return frozenset(key for key, (old, new) in texts.items() if is_redaction(old, new, searcher.find_leaks(old)))
