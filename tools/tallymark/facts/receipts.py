"""The receipts of a tree, and those that its base has published."""

from functools import partial

from tallymark.git.tree import Tree
from tallymark.model.errors import CheckError
from tallymark.model.facts import Base
from tallymark.model.findings import Place
from tallymark.model.paths import SIGNERS_PATH
from tallymark.model.receipts import PublishedReceipts, ReceiptIndex, Signer, is_receipt_path, to_receipt_id
from tallymark.parse.files import decode_text_strictly
from tallymark.session.snapshots import Snapshot


def _signers(tree: Tree) -> tuple[list[Signer], list[CheckError]]:
    if SIGNERS_PATH not in tree.files:
        return [], []
    from tallymark.signing.signers import parse_signers

    try:
        return parse_signers(decode_text_strictly(SIGNERS_PATH, tree.read(tree.require_tracked_file(SIGNERS_PATH))))
    except CheckError as refusal:
        return [], [CheckError(refusal.message, refusal.hint, refusal.place or Place(SIGNERS_PATH))]


def read_receipts(snapshot: Snapshot) -> ReceiptIndex:
    tree = snapshot.tree
    paths, (signers, faults) = list(filter(is_receipt_path, tree.files)), _signers(tree)
    if not paths:
        return ReceiptIndex(signers=signers, errors=faults)
    from tallymark.signing.verification import build_receipt_index, verify_receipt_file

    keys = {signer.fingerprint: signer.public_key for signer in signers}
    files = snapshot.session.file_cache.compute_per_file(
        snapshot.tree, filter(tree.is_regular_file, paths), frozenset(keys), partial(verify_receipt_file, keys=keys)
    )
    for path in (path for path in paths if path not in files):
        files[path] = CheckError("this receipt is no plain file", "put the file itself there", Place(path))
    return build_receipt_index(files, signers, faults)


def read_frozen_receipts(snapshot: Snapshot, base: Base | None) -> PublishedReceipts | None:
    """None where nothing that is watched has changed since the base."""
    if not base or not base.commit or not (base.record or SIGNERS_PATH in snapshot.tree.files):
        return None
    tree = snapshot.snapshots.load_commit(base.commit).tree
    ids = frozenset(map(to_receipt_id, filter(is_receipt_path, tree.files)))
    return PublishedReceipts(base.commit, ids, _signers(tree)[0], is_append_only=base.mode != "off")
