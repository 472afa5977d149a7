"""Add to a tree the files that count as part of a record although git does not track them yet."""

from collections.abc import Collection

from tallymark.git.tree import Tree
from tallymark.model.paths import BUNDLE_PATH, TALLYMARK_DIR, VENDOR_AGENT_FILES
from tallymark.parse.record_discovery import ADR_DIR_FILE, list_entry_candidates
from tallymark.parse.selection import LEDGER_FILE, OWN_RECORD_FILES


def include_untracked_record(tree: Tree, entry_paths: Collection[str]) -> Tree:
    """Return the tree with the untracked record files, receipts and bundle, so that a new record can be checked.

    `entry_paths` are the files and folders that the user chose for entries, if any.
    """
    tallymark_files = [path for path in tree.untracked_paths if path.startswith((f"{TALLYMARK_DIR}/", BUNDLE_PATH))]
    entry_sources = entry_paths or [LEDGER_FILE]
    # A CLAUDE.md that git ignores is one user's own, and no part of the record.
    vendor_files = [path for path in VENDOR_AGENT_FILES if path in tree.untracked_paths]
    tree = tree.with_untracked([*entry_sources, *OWN_RECORD_FILES, *vendor_files, *tallymark_files])
    if entry_paths or LEDGER_FILE in tree.files:
        return tree
    tree = tree.with_untracked([ADR_DIR_FILE])  # This comes first, because it names one of the candidates.
    return tree.with_untracked(list_entry_candidates(tree))
