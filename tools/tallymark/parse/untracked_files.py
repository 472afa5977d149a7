"""Add to a tree the files that count as part of a record although git does not track them yet."""

from tallymark.git.tree import Tree
from tallymark.model.config import Config
from tallymark.model.paths import BUNDLE_PATH, TALLYMARK_DIR, VENDOR_AGENT_FILES
from tallymark.parse.record_discovery import RecordFinder
from tallymark.parse.record_places import list_logs_to_start, may_be_record_file
from tallymark.parse.selection import LEDGER_FILE, OWN_RECORD_FILES, DocumentParser
from tallymark.parse.usual_places import ADR_DIR_FILE, list_usual_places


def include_untracked_record(tree: Tree, config: Config, parse: DocumentParser) -> Tree:
    """Return the tree with the untracked record files, receipts and bundle, so that a new record can be checked."""
    entry_paths = list(config.entries)
    tallymark_files = [path for path in tree.untracked_paths if path.startswith((f"{TALLYMARK_DIR}/", BUNDLE_PATH))]
    entry_sources = entry_paths or [LEDGER_FILE]
    # A CLAUDE.md that git ignores is one user's own, and no part of the record.
    vendor_files = [path for path in VENDOR_AGENT_FILES if path in tree.untracked_paths]
    tree = tree.with_untracked([*entry_sources, *OWN_RECORD_FILES, *vendor_files, *tallymark_files])
    if entry_paths or LEDGER_FILE in tree.files:
        return tree
    tree = tree.with_untracked([ADR_DIR_FILE])  # This comes first, because it names one of the candidates.
    return _include_discovered_record(tree.with_untracked(list_usual_places(tree)), config, parse)


def _include_discovered_record(tree: Tree, config: Config, parse: DocumentParser) -> Tree:
    """Return the tree with the untracked files of the record that is found in it.

    Untracked files help to choose that record only if the others have none. One user's notes or drafts must not take
    the place of the record that everyone else has.
    """
    untracked_paths = list(filter(may_be_record_file, tree.untracked_paths))
    if not untracked_paths:
        return tree
    sources, _ = RecordFinder(tree, config.exclude, parse).discover(should_name_others=False)
    if not sources:
        whole_tree = tree.with_untracked(untracked_paths)
        sources, _ = RecordFinder(whole_tree, config.exclude, parse).discover(should_name_others=False)
    if not sources:  # `new` may be about to write the first entry.
        return tree.with_untracked(list_logs_to_start(untracked_paths))
    if sources == ["."]:  # Only the files beside the entries are meant, and not every draft in the repository.
        return tree.with_untracked(path for path in untracked_paths if "/" not in path)
    return tree.with_untracked(sources)
