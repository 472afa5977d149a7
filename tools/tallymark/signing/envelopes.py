"""Encode and decode DSSE envelopes, which wrap a payload and its signature in JSON.

Only the payload is signed, so a receipt's file must also have exactly the layout that `encode_envelope` gives it.
"""

import json
from base64 import b64decode, b64encode
from typing import NamedTuple

from tallymark.model.errors import CheckError

_PAYLOAD_TYPE = "application/vnd.in-toto+json"


class Envelope(NamedTuple):
    """A payload with its one signature."""

    payload: bytes
    key_id: str  # The fingerprint of the signing key.
    signature: bytes


def to_canonical_json(value: object) -> bytes:
    """Encode a value as JSON with sorted keys and no spaces, so that equal values give equal bytes."""
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def build_signing_input(payload: bytes) -> bytes:
    """Return the bytes that are signed for a payload. DSSE calls them the pre-authentication encoding."""
    return b"DSSEv1 %d %b %d %b" % (len(_PAYLOAD_TYPE), _PAYLOAD_TYPE.encode(), len(payload), payload)


def encode_envelope(envelope: Envelope) -> bytes:
    """Return the contents of a receipt's file: one line of canonical JSON."""
    signature = {"keyid": envelope.key_id, "sig": b64encode(envelope.signature).decode()}
    fields = {"payload": b64encode(envelope.payload).decode(), "payloadType": _PAYLOAD_TYPE, "signatures": [signature]}
    return to_canonical_json(fields) + b"\n"


def decode_envelope(data: bytes) -> Envelope:
    """Parse an envelope in any layout, keeping its first signature. The signature is not verified."""
    try:
        fields = json.loads(data)
        signature = fields["signatures"][0]
        return Envelope(
            payload=b64decode(fields["payload"]),
            key_id=str(signature["keyid"]),
            signature=b64decode(signature["sig"]),
        )
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise CheckError("it is no DSSE envelope") from error


def decode_canonical_envelope(data: bytes) -> Envelope:
    """Parse an envelope, and reject it unless its bytes are those that `encode_envelope` would write."""
    envelope = decode_envelope(data)
    canonical = encode_envelope(envelope)
    # Git may have turned the file's one line ending into CRLF.
    if data == canonical or data == canonical.removesuffix(b"\n") + b"\r\n":
        return envelope
    if json.loads(data) == json.loads(canonical):
        raise CheckError("its layout has been changed, as an editor or a formatter of JSON would")
    raise CheckError("its envelope has been changed")
