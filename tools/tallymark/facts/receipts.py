"""Read the receipts in a snapshot, and those that its base has published."""

from functools import partial

from tallymark.git.tree import Tree
from tallymark.model.errors import CheckError
from tallymark.model.facts import Base
from tallymark.model.findings import Place
from tallymark.model.paths import SIGNERS_PATH
from tallymark.model.receipts import PublishedReceipts, ReceiptIndex, Signer, is_receipt_path, to_receipt_id
from tallymark.parse.files import decode_text_strictly
from tallymark.session.snapshots import Snapshot


def _read_signers(tree: Tree) -> tuple[list[Signer], list[CheckError]]:
    """Return the signers that a tree lists, and the errors in that list."""
    if SIGNERS_PATH not in tree.files:
        return [], []
    from tallymark.signing.signers import parse_signers

    try:
        data = tree.read(tree.require_tracked_file(SIGNERS_PATH))
        return parse_signers(decode_text_strictly(SIGNERS_PATH, data))
    except CheckError as error:
        return [], [CheckError(error.message, error.hint, error.place or Place(SIGNERS_PATH))]


def read_receipts(snapshot: Snapshot) -> ReceiptIndex:
    """Return an index of the snapshot's receipts, each verified against the keys of its signers."""
    tree = snapshot.tree
    paths = list(filter(is_receipt_path, tree.files))
    signers, errors = _read_signers(tree)
    if not paths:
        return ReceiptIndex(signers=signers, errors=errors)
    from tallymark.signing.verification import build_receipt_index, verify_receipt_file

    keys = {signer.fingerprint: signer.public_key for signer in signers}
    regular_files = filter(tree.is_regular_file, paths)
    verify = partial(verify_receipt_file, keys=keys)
    results = snapshot.session.file_cache.compute_per_file(tree, regular_files, frozenset(keys), verify)
    for path in paths:
        if path not in results:
            results[path] = CheckError("this receipt is no plain file", "put the file itself there", Place(path))
    return build_receipt_index(results, signers, errors)


def read_frozen_receipts(snapshot: Snapshot, base: Base | None) -> PublishedReceipts | None:
    """Return the receipt ids and the signers at the base, or None if there is nothing to compare.

    A base has no record if no watched path has changed since. It is then read only if the snapshot lists signers.
    """
    if not base or not base.commit:
        return None
    if not base.record and SIGNERS_PATH not in snapshot.tree.files:
        return None
    tree = snapshot.snapshots.load_commit(base.commit).tree
    ids = frozenset(to_receipt_id(path) for path in tree.files if is_receipt_path(path))
    signers, _ = _read_signers(tree)
    return PublishedReceipts(base.commit, ids, signers, is_append_only=base.mode != "off")
