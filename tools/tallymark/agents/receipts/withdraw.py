"""`receipt withdraw`, which deletes a receipt that holds a secret and signs a statement that this was deliberate."""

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

_MAX_REASON_LENGTH = 200


def withdraw_receipt(store: ReceiptStore, typed_id: str, reason: str) -> Receipt:
    """Sign a withdrawal, delete the receipt that it names, and return the withdrawal."""
    receipt = resolve_receipt_id(store.load_receipts(), typed_id)
    if not isinstance(receipt.action, RunAction | UndoAction):
        citation = format_receipt_citation(receipt.id)
        raise CheckError(f"{citation} is no run and no undo, so it holds no command line or path to withdraw")
    if not reason.strip():
        raise CheckError("--because is empty", "say why, without repeating the secret")
    searcher = LeakSearcher(store.config.disclosure, store.config.timeout)
    masker = CredentialMasker(command=(), other_texts=[reason], mask_known_shapes=searcher.mask_text)
    masked_reason = mask_and_shorten(masker.mask_text(reason), _MAX_REASON_LENGTH)
    withdrawal = ReceiptWriter(store).sign_and_write(WithdrawalAction(receipt.id, masked_reason))
    path = to_receipt_path(receipt.id)
    try:
        (store.root / path).unlink()
    except OSError as error:
        raise CheckError(f"{path} cannot be deleted: {error.strerror}", "delete it yourself") from error
    return withdrawal
