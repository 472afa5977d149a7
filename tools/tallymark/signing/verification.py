"""From files to the receipts that can be trusted, and what is wrong with the rest."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from tallymark.model import limits
from tallymark.model.errors import Refusal
from tallymark.model.findings import Place
from tallymark.model.paths import RECEIPTS, SIGNERS
from tallymark.model.receipts import Receipt, Receipts, Signer, id_of, path_of
from tallymark.signing.ed25519 import verifier
from tallymark.signing.envelopes import as_written, signed_bytes
from tallymark.signing.statements import receipt_of
from tallymark.util.digests import digest
from tallymark.util.text import counted, shortened

_RESTORE = f"restore it from git, or delete it if no receipt names it; keep formatters out of {RECEIPTS}"


def opened(path: str, data: bytes | Refusal, keys: Mapping[str, bytes]) -> Receipt | Refusal:
    """The signature is verified if `keys` has its key. Whether that key is trusted is for `trusted` to say."""
    if isinstance(data, Refusal):
        return Refusal(data.message, data.hint, Place(path))
    try:
        if len(data) > limits.RECEIPT_BYTES:
            raise Refusal(f"it is larger than the limit of {limits.in_mib(limits.RECEIPT_BYTES)} for a receipt")
        payload, keyid, signature = as_written(data)
        if path_of(digest(payload)) != path:
            raise Refusal("its name is not the digest of its payload, so one of them has been changed")
        receipt = receipt_of(payload)
        if receipt.header.key != keyid:
            raise Refusal("its envelope names another key than its payload does")
        if keyid in keys and not verifier(keys[keyid])(signature, signed_bytes(payload)):
            raise Refusal("its signature is wrong")
    except Refusal as refusal:
        return Refusal(f"this receipt does not verify: {refusal.message}", _RESTORE, Place(path))
    return receipt


def trusted(files: Mapping[str, Receipt | Refusal], signers: Sequence[Signer], faults: Sequence[Refusal]) -> Receipts:
    """`faults` are those of the signers file. A key that is not trusted is one fault, however much it signed."""
    lines, strangers = defaultdict[str, list[Signer]](list), defaultdict[tuple[str, bool], list[Receipt]](list)
    for signer in signers:
        lines[signer.fingerprint].append(signer)
    sound, all_faults = dict[str, Receipt](), list(faults)
    for _, found in sorted(files.items()):
        if isinstance(found, Refusal):
            all_faults.append(found)
        elif any(signer.covers(found.header.time) for signer in lines.get(found.header.key, ())):
            sound[found.id] = found
        else:
            strangers[found.header.key, found.header.key in lines].append(found)
    all_faults += (_untrusted(receipts, is_listed) for (_, is_listed), receipts in strangers.items())
    return Receipts(sorted(map(id_of, files)), sound, signers, all_faults)


def _untrusted(receipts: Sequence[Receipt], is_listed: bool) -> Refusal:
    header, place = receipts[0].header, Place(path_of(receipts[0].id))
    signs = f"the key {shortened(header.key, 60)} signs {counted(len(receipts), 'receipt')}"
    if is_listed:
        return Refusal(
            f"{signs} outside the time that {SIGNERS} gives it", "see its valid-after and valid-before", place
        )
    hint = "if you trust its holder, have them run `tallymark receipt keygen`; to retire a key, give it valid-before"
    return Refusal(f"{signs}, and is not in {SIGNERS}", hint, place)
