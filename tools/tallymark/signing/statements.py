"""Encode and decode the payload of a receipt, which is an in-toto statement."""

import json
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
from tallymark.util.regexes import lazy_regex

_STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
_PREDICATE_TYPES = {
    RunAction: "urn:tallymark:run:1",
    UndoAction: "urn:tallymark:undo:1",
    WithdrawalAction: "urn:tallymark:withdrawal:1",
    DispatchRequest: "urn:tallymark:dispatch-request:1",
    DispatchOutcome: "urn:tallymark:dispatch-outcome:1",
}
_ACTION_CLASSES = {predicate_type: action_class for action_class, predicate_type in _PREDICATE_TYPES.items()}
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
# A whole receipt id: `e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855`.
_RECEIPT_ID = lazy_regex("[0-9a-f]{64}")
_get_field_types = cache(get_type_hints)


def encode_statement(header: ReceiptHeader, action: ReceiptAction) -> bytes:
    """Return the payload of a receipt. These bytes are signed, and their digest is the receipt's id."""
    statement = {
        "_type": _STATEMENT_TYPE,
        "subject": [{"name": name, "digest": {"sha256": digest}} for name, digest in _list_subjects(action)],
        "predicateType": _PREDICATE_TYPES[type(action)],
        "predicate": to_json_value(header) | to_json_value(action),
    }
    return to_canonical_json(statement)


def _list_subjects(action: ReceiptAction) -> list[tuple[str, str]]:
    """Return the name and the digest of each thing that the statement is about."""
    if isinstance(action, DispatchRequest | DispatchOutcome):
        return [("prompt", action.prompt_digest)]
    if isinstance(action, WithdrawalAction):
        return [("receipt", action.withdrawn_id)]
    files = [
        (change.path, change.after.sha256)
        for change in action.changes
        if change.after.type == "file" and change.after.sha256
    ]
    if isinstance(action, RunAction):
        return [*files, ("stdout", action.stdout_digest)]
    return [*files, ("receipt", action.run_id)]


def to_json_value(value: Any) -> Any:
    """Convert a part of a receipt to dicts and lists, with the keys of the stored format."""
    if keys := _STORED_KEYS.get(type(value)):
        return {key: to_json_value(item) for key, item in zip(keys, value, strict=True)}
    if isinstance(value, tuple):
        return [to_json_value(item) for item in value]
    return value


def decode_statement(payload: bytes) -> Receipt:
    """Parse a payload. A predicate type that this version does not know gives a receipt with no action."""
    try:
        statement = json.loads(payload)
        action_class = _ACTION_CLASSES.get(statement["predicateType"])
        predicate = statement["predicate"]
        header: ReceiptHeader = _from_json_value(ReceiptHeader, predicate)
        if statement["_type"] != _STATEMENT_TYPE or not all(map(_RECEIPT_ID.fullmatch, header.parents)):
            raise ValueError
        action = _from_json_value(action_class, predicate) if action_class else None
        return Receipt(compute_sha256(payload), header, action)
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise CheckError("its payload is no statement of tallymark's") from error


def _from_json_value(expected_type: Any, value: Any) -> Any:
    """Convert parsed JSON to a type of the model. Raise TypeError or KeyError if it does not fit.

    Unknown keys are ignored, as the in-toto specification asks.
    """
    if type(value) is expected_type:
        return value
    if expected_type in _STORED_KEYS and isinstance(value, dict):
        fields = zip(_STORED_KEYS[expected_type], _get_field_types(expected_type).values(), strict=True)
        return expected_type(*(_from_json_value(field_type, value[key]) for key, field_type in fields))
    origin = get_origin(expected_type)
    type_arguments = get_args(expected_type)
    if origin is tuple:
        if isinstance(value, list):
            return tuple(_from_json_value(type_arguments[0], item) for item in value)
    elif origin is Literal:
        if value in type_arguments:
            return value
    elif type(value) in type_arguments:  # A union, such as `str | None`.
        return value
    raise TypeError
