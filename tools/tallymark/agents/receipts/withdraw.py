"""`receipt withdraw`: deleting a receipt that holds a secret, with a signed statement that it is gone on purpose."""

from tallymark.agents.receipts.redaction import CredentialMasker, mask_and_shorten
from tallymark.agents.receipts.store import ReceiptStore, ReceiptWriter, resolve_receipt_id
from tallymark.facts.leaks import LeakSearcher
from tallymark.model.errors import CheckError
from tallymark.model.receipts import (
    Receipt,
    RunAction,
    UndoAction,
    WithdrawalAction,
    format_receipt_citation,
    to_receipt_path,
)

_LONGEST_REASON = 200


def withdraw_receipt(store: ReceiptStore, typed_id: str, reason: str) -> Receipt:
    """Sign a withdrawal, delete the receipt that it names, and return the withdrawal."""
    receipt = resolve_receipt_id(store.load_receipts(), typed_id)
    if not isinstance(receipt.action, RunAction | UndoAction):
        raise CheckError(
            f"{format_receipt_citation(receipt.id)} is no run and no undo, "
            "so it holds no command line or path to withdraw"
        )
    if not reason.strip():
        raise CheckError("--because is empty", "say why, without repeating the secret")
    searcher = LeakSearcher(store.config.disclosure, store.config.timeout)
    masked_reason = mask_and_shorten(
        CredentialMasker((), [reason], searcher.mask_text).mask_text(reason), _LONGEST_REASON
    )
    withdrawal = ReceiptWriter(store).sign_and_write(WithdrawalAction(receipt.id, masked_reason))
    try:
        (store.root / to_receipt_path(receipt.id)).unlink()
    except OSError as error:
        raise CheckError(
            f"{to_receipt_path(receipt.id)} cannot be deleted: {error.strerror}", "delete it yourself"
        ) from error
    return withdrawal
