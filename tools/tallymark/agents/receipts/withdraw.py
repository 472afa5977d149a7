"""`receipt withdraw`: deleting a receipt that holds a secret, with a signed statement that it is gone on purpose."""

from tallymark.agents.receipts.redaction import Masker, quotable
from tallymark.agents.receipts.store import Notary, Store, named
from tallymark.facts.leaks import Searcher
from tallymark.model.errors import Refusal
from tallymark.model.receipts import Receipt, Run, Undo, Withdrawal, cited, path_of

_LONGEST_REASON = 200


def withdraw_receipt(store: Store, typed_id: str, reason: str) -> Receipt:
    """Sign a withdrawal, delete the receipt that it names, and return the withdrawal."""
    receipt = named(store.receipts(), typed_id)
    if not isinstance(receipt.act, Run | Undo):
        raise Refusal(f"{cited(receipt.id)} is no run and no undo, so it holds no command line or path to withdraw")
    if not reason.strip():
        raise Refusal("--because is empty", "say why, without repeating the secret")
    searcher = Searcher(store.config.disclosure, store.config.timeout)
    masked_reason = quotable(Masker((), [reason], searcher.masked).masked(reason), _LONGEST_REASON)
    withdrawal = Notary(store).sign(Withdrawal(receipt.id, masked_reason))
    try:
        (store.root / path_of(receipt.id)).unlink()
    except OSError as error:
        raise Refusal(f"{path_of(receipt.id)} cannot be deleted: {error.strerror}", "delete it yourself") from error
    return withdrawal
