"""From files to the receipts that can be trusted, and what is wrong with the rest."""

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

_RESTORE = f"restore it from git, or delete it if no receipt names it; keep formatters out of {RECEIPTS_DIR}"


def verify_receipt_file(path: str, data: bytes | CheckError, keys: Mapping[str, bytes]) -> Receipt | CheckError:
    """The signature is verified if `keys` has its key. Whether that key is trusted is for `trusted` to say."""
    if isinstance(data, CheckError):
        return CheckError(data.message, data.hint, Place(path))
    try:
        if len(data) > limits.MAX_RECEIPT_BYTES:
            raise CheckError(
                f"it is larger than the limit of {limits.format_mib(limits.MAX_RECEIPT_BYTES)} for a receipt"
            )
        payload, keyid, signature = decode_canonical_envelope(data)
        if to_receipt_path(compute_sha256(payload)) != path:
            raise CheckError("its name is not the digest of its payload, so one of them has been changed")
        receipt = decode_statement(payload)
        if receipt.header.key_fingerprint != keyid:
            raise CheckError("its envelope names another key than its payload does")
        if keyid in keys and not build_verifier(keys[keyid])(signature, build_signing_input(payload)):
            raise CheckError("its signature is wrong")
    except CheckError as refusal:
        return CheckError(f"this receipt does not verify: {refusal.message}", _RESTORE, Place(path))
    return receipt


def build_receipt_index(
    files: Mapping[str, Receipt | CheckError], signers: Sequence[Signer], faults: Sequence[CheckError]
) -> ReceiptIndex:
    """`faults` are those of the signers file. A key that is not trusted is one fault, however much it signed."""
    lines, strangers = defaultdict[str, list[Signer]](list), defaultdict[tuple[str, bool], list[Receipt]](list)
    for signer in signers:
        lines[signer.fingerprint].append(signer)
    sound, all_faults = dict[str, Receipt](), list(faults)
    for _, found in sorted(files.items()):
        if isinstance(found, CheckError):
            all_faults.append(found)
        elif any(signer.is_valid_at(found.header.time) for signer in lines.get(found.header.key_fingerprint, ())):
            sound[found.id] = found
        else:
            strangers[found.header.key_fingerprint, found.header.key_fingerprint in lines].append(found)
    all_faults += (_untrusted(receipts, is_listed) for (_, is_listed), receipts in strangers.items())
    return ReceiptIndex(sorted(map(to_receipt_id, files)), sound, signers, all_faults)


def _untrusted(receipts: Sequence[Receipt], is_listed: bool) -> CheckError:
    header, place = receipts[0].header, Place(to_receipt_path(receipts[0].id))
    signs = f"the key {shorten(header.key_fingerprint, 60)} signs {format_count(len(receipts), 'receipt')}"
    if is_listed:
        return CheckError(
            f"{signs} outside the time that {SIGNERS_PATH} gives it", "see its valid-after and valid-before", place
        )
    hint = "if you trust its holder, have them run `tallymark receipt keygen`; to retire a key, give it valid-before"
    return CheckError(f"{signs}, and is not in {SIGNERS_PATH}", hint, place)
