"""The receipts of a tree, and those that its base has published."""

from functools import partial

from tallymark.git.tree import Tree
from tallymark.model.errors import Refusal
from tallymark.model.facts import Base
from tallymark.model.findings import Place
from tallymark.model.paths import HOME, SIGNERS
from tallymark.model.receipts import Frozen, Receipts, Signer, id_of, is_receipt
from tallymark.parse.files import strict_text
from tallymark.session.session import Snapshot


def _signers(tree: Tree) -> tuple[list[Signer], list[Refusal]]:
    if SIGNERS not in tree.files:
        return [], []
    from tallymark.signing.signers import read_signers

    try:
        return read_signers(strict_text(SIGNERS, tree.read(tree.locate(SIGNERS))))
    except Refusal as refusal:
        return [], [Refusal(refusal.message, refusal.hint, refusal.place or Place(SIGNERS))]


def read_receipts(snapshot: Snapshot) -> Receipts:
    tree = snapshot.tree
    for path in [path for path in tree.untracked if path.startswith(f"{HOME}/")]:
        tree.admit(path)
    paths, (signers, faults) = list(filter(is_receipt, tree.files)), _signers(tree)
    if not paths:
        return Receipts(signers=signers, faults=faults)
    from tallymark.signing.verification import opened, trusted

    keys = {signer.fingerprint: signer.key for signer in signers}
    files = snapshot.derived(filter(tree.is_plain, paths), frozenset(keys), partial(opened, keys=keys))
    for path in (path for path in paths if path not in files):
        files[path] = Refusal("this receipt is no plain file", "put the file itself there", Place(path))
    return trusted(files, signers, faults)


def read_frozen(snapshot: Snapshot, base: Base | None) -> Frozen | None:
    """None where nothing that is watched has changed since the base."""
    if not base or not base.commit or not (base.record or SIGNERS in snapshot.tree.files):
        return None
    tree = snapshot.session.at(base.commit).tree
    ids = frozenset(map(id_of, filter(is_receipt, tree.files)))
    return Frozen(base.commit, ids, _signers(tree)[0], kept=base.mode != "off")
