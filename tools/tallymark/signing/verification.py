"""Verify the files of receipts, and separate the receipts that can be trusted from the errors of the rest."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from tallymark.model import limits
from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.model.paths import RECEIPTS_DIR, SIGNERS_PATH
from tallymark.model.receipts import Receipt, ReceiptIndex, Signer, to_receipt_id, to_receipt_path
from tallymark.signing.ed25519 import build_verifier
from tallymark.signing.envelopes import build_signing_input, decode_canonical_envelope
from tallymark.signing.statements import decode_statement
from tallymark.util.digests import compute_sha256
from tallymark.util.text import format_count, shorten

_RESTORE_HINT = f"restore it from git, or delete it if no receipt names it; keep formatters out of {RECEIPTS_DIR}"


def verify_receipt_file(path: str, data: bytes | CheckError, keys: Mapping[str, bytes]) -> Receipt | CheckError:
    """Return the receipt in a file, or the error that says why it cannot be read or does not verify.

    `keys` has public keys by fingerprint. The signature is checked only if its key is among them, so a result must not
    be trusted until `build_receipt_index` has accepted its key.
    """
    if isinstance(data, CheckError):
        return CheckError(data.message, data.hint, Place(path))
    try:
        return _decode_and_verify(path, data, keys)
    except CheckError as error:
        return CheckError(f"this receipt does not verify: {error.message}", _RESTORE_HINT, Place(path))


def _decode_and_verify(path: str, data: bytes, keys: Mapping[str, bytes]) -> Receipt:
    if len(data) > limits.MAX_RECEIPT_BYTES:
        raise CheckError(f"it is larger than the limit of {limits.format_mib(limits.MAX_RECEIPT_BYTES)} for a receipt")
    envelope = decode_canonical_envelope(data)
    if to_receipt_path(compute_sha256(envelope.payload)) != path:
        raise CheckError("its name is not the digest of its payload, so one of them has been changed")
    receipt = decode_statement(envelope.payload)
    if receipt.header.key_fingerprint != envelope.key_id:
        raise CheckError("its envelope names another key than its payload does")
    if envelope.key_id in keys:
        verify = build_verifier(keys[envelope.key_id])
        if not verify(envelope.signature, build_signing_input(envelope.payload)):
            raise CheckError("its signature is wrong")
    return receipt


def build_receipt_index(
    files: Mapping[str, Receipt | CheckError], signers: Sequence[Signer], signer_errors: Sequence[CheckError]
) -> ReceiptIndex:
    """Index the results of `verify_receipt_file`, accepting each receipt whose key was trusted when it signed.

    `signer_errors` are those of the signers file. An untrusted key gives one error, however many receipts it signed.
    """
    signers_by_key: dict[str, list[Signer]] = defaultdict(list)
    for signer in signers:
        signers_by_key[signer.fingerprint].append(signer)
    verified: dict[str, Receipt] = {}
    untrusted_by_key: dict[str, list[Receipt]] = defaultdict(list)
    errors = list(signer_errors)
    for _, result in sorted(files.items()):
        if isinstance(result, CheckError):
            errors.append(result)
            continue
        fingerprint = result.header.key_fingerprint
        if any(signer.is_valid_at(result.header.time) for signer in signers_by_key.get(fingerprint, ())):
            verified[result.id] = result
        else:
            untrusted_by_key[fingerprint].append(result)
    for fingerprint, receipts in untrusted_by_key.items():
        errors.append(_build_untrusted_key_error(fingerprint, receipts, is_listed=fingerprint in signers_by_key))
    return ReceiptIndex(ids=sorted(map(to_receipt_id, files)), verified=verified, signers=signers, errors=errors)


def _build_untrusted_key_error(fingerprint: str, receipts: Sequence[Receipt], *, is_listed: bool) -> CheckError:
    """Return the error for a key that is not in the signers file, or that is listed there for another period."""
    place = Place(to_receipt_path(receipts[0].id))
    summary = f"the key {shorten(fingerprint, 60)} signs {format_count(len(receipts), 'receipt')}"
    if is_listed:
        hint = "see its valid-after and valid-before"
        return CheckError(f"{summary} outside the time that {SIGNERS_PATH} gives it", hint, place)
    hint = "if you trust its holder, have them run `tallymark receipt keygen`; to retire a key, give it valid-before"
    return CheckError(f"{summary}, and is not in {SIGNERS_PATH}", hint, place)
