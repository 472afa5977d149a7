"""DSSE envelopes. Only the payload is signed, so a file must also be in the one layout that we write."""

import json
from base64 import b64decode, b64encode
from typing import NamedTuple

from tallymark.model.errors import CheckError

_TYPE = "application/vnd.in-toto+json"


class Envelope(NamedTuple):
    payload: bytes
    key_id: str
    signature: bytes


def to_canonical_json(value: object) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def build_signing_input(payload: bytes) -> bytes:
    return b"DSSEv1 %d %b %d %b" % (len(_TYPE), _TYPE.encode(), len(payload), payload)


def encode_envelope(envelope: Envelope) -> bytes:
    signature = {"keyid": envelope.key_id, "sig": b64encode(envelope.signature).decode()}
    whole = {"payload": b64encode(envelope.payload).decode(), "payloadType": _TYPE, "signatures": [signature]}
    return to_canonical_json(whole) + b"\n"


def decode_envelope(data: bytes) -> Envelope:
    try:
        whole = json.loads(data)
        signature = whole["signatures"][0]
        return Envelope(b64decode(whole["payload"]), str(signature["keyid"]), b64decode(signature["sig"]))
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise CheckError("it is no DSSE envelope") from error


def decode_canonical_envelope(data: bytes) -> Envelope:
    """Git may have turned its one line end into CRLF."""
    envelope = decode_envelope(data)
    if (exact := encode_envelope(envelope)) in (data, data[:-2] + b"\n" if data.endswith(b"\r\n") else data):
        return envelope
    if json.loads(data) == json.loads(exact):
        raise CheckError("its layout has been changed, as an editor or a formatter of JSON would")
    raise CheckError("its envelope has been changed")
