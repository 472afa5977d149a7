"""DSSE envelopes. Only the payload is signed, so a file must also be in the one layout that we write."""

import json
from base64 import b64decode, b64encode
from typing import NamedTuple

from tallymark.model.errors import Refusal

_TYPE = "application/vnd.in-toto+json"


class Envelope(NamedTuple):
    payload: bytes
    keyid: str
    signature: bytes


def compact(value: object) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def signed_bytes(payload: bytes) -> bytes:
    return b"DSSEv1 %d %b %d %b" % (len(_TYPE), _TYPE.encode(), len(payload), payload)


def packed(envelope: Envelope) -> bytes:
    signature = {"keyid": envelope.keyid, "sig": b64encode(envelope.signature).decode()}
    whole = {"payload": b64encode(envelope.payload).decode(), "payloadType": _TYPE, "signatures": [signature]}
    return compact(whole) + b"\n"


def unpacked(data: bytes) -> Envelope:
    try:
        whole = json.loads(data)
        signature = whole["signatures"][0]
        return Envelope(b64decode(whole["payload"]), str(signature["keyid"]), b64decode(signature["sig"]))
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise Refusal("it is no DSSE envelope") from error


def as_written(data: bytes) -> Envelope:
    """Git may have turned its one line end into CRLF."""
    envelope = unpacked(data)
    if (exact := packed(envelope)) in (data, data[:-2] + b"\n" if data.endswith(b"\r\n") else data):
        return envelope
    if json.loads(data) == json.loads(exact):
        raise Refusal("its layout has been changed, as an editor or a formatter of JSON would")
    raise Refusal("its envelope has been changed")
