"""In-toto statements: a receipt's payload."""

import json
import re
from functools import cache
from typing import Any, Literal, get_args, get_origin, get_type_hints

from tallymark.model.errors import CheckError
from tallymark.model.receipts import (
    DispatchOutcome,
    DispatchRequest,
    PathChange,
    PathState,
    ReadBack,
    Receipt,
    ReceiptAction,
    ReceiptHeader,
    RunAction,
    UndoAction,
    WithdrawalAction,
)
from tallymark.signing.envelopes import to_canonical_json
from tallymark.util.digests import compute_sha256

_STATEMENT = "https://in-toto.io/Statement/v1"
_PREDICATES = {
    RunAction: "urn:tallymark:run:1",
    UndoAction: "urn:tallymark:undo:1",
    WithdrawalAction: "urn:tallymark:withdrawal:1",
    DispatchRequest: "urn:tallymark:dispatch-request:1",
    DispatchOutcome: "urn:tallymark:dispatch-outcome:1",
}
_KINDS = {name: kind for kind, name in _PREDICATES.items()}
# The stored format: the JSON key of each field, in the order of the fields.
_STORED_KEYS: dict[type, tuple[str, ...]] = {
    ReceiptHeader: ("time", "by", "key", "parents", "nonce"),
    PathState: ("type", "sha256", "mode"),
    PathChange: ("path", "before", "after", "via"),
    ReadBack: ("command", "expect", "exit", "stdout", "missing"),
    RunAction: (
        "command",
        "folder",
        "commit",
        "exit",
        "stdout",
        "stderr",
        "changes",
        "read_backs",
        "authorized_by",
        "undoable",
        "interrupted",
    ),
    UndoAction: ("of", "changes"),
    WithdrawalAction: ("of", "because"),
    DispatchRequest: ("agent", "prompt", "session", "call"),
    DispatchOutcome: ("agent", "prompt", "session", "call", "request", "outcome", "reply"),
}
_hints = cache(get_type_hints)


def encode_statement(header: ReceiptHeader, act: ReceiptAction) -> bytes:
    subject = [{"name": name, "digest": {"sha256": sha256}} for name, sha256 in _subjects(act)]
    statement = {"_type": _STATEMENT, "subject": subject, "predicateType": _PREDICATES[type(act)]}
    return to_canonical_json(statement | {"predicate": to_json_value(header) | to_json_value(act)})


def _subjects(act: ReceiptAction) -> list[tuple[str, str]]:
    if isinstance(act, DispatchRequest | DispatchOutcome):
        return [("prompt", act.prompt_digest)]
    if isinstance(act, WithdrawalAction):
        return [("receipt", act.withdrawn_id)]
    files = [(one.path, one.after.sha256) for one in act.changes if one.after.type == "file" and one.after.sha256]
    return [*files, ("stdout", act.stdout_digest) if isinstance(act, RunAction) else ("receipt", act.run_id)]


def to_json_value(value: Any) -> Any:
    if keys := _STORED_KEYS.get(type(value)):
        return {key: to_json_value(item) for key, item in zip(keys, value, strict=True)}
    return list(map(to_json_value, value)) if isinstance(value, tuple) else value


def decode_statement(payload: bytes) -> Receipt:
    try:
        statement = json.loads(payload)
        kind, predicate = _KINDS.get(statement["predicateType"]), statement["predicate"]
        header: ReceiptHeader = _typed(ReceiptHeader, predicate)
        if statement["_type"] != _STATEMENT or not all(re.fullmatch("[0-9a-f]{64}", id) for id in header.parents):
            raise ValueError
        return Receipt(compute_sha256(payload), header, _typed(kind, predicate) if kind else None)
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise CheckError("its payload is no statement of tallymark's") from error


def _typed(kind: Any, value: Any) -> Any:
    """JSON as the type of the model that it stands for. As in-toto asks, unknown keys are passed over."""
    if type(value) is kind:
        return value
    if kind in _STORED_KEYS and isinstance(value, dict):
        fields = zip(_STORED_KEYS[kind], _hints(kind).values(), strict=True)
        return kind(*(_typed(hint, value[key]) for key, hint in fields))
    origin, choices = get_origin(kind), get_args(kind)
    if origin is tuple and isinstance(value, list):
        return tuple(_typed(choices[0], item) for item in value)
    if (value if origin is Literal else type(value)) in choices and origin is not tuple:
        return value
    raise TypeError
