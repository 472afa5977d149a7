"""In-toto statements: a receipt's payload."""

import json
import re
from functools import cache
from typing import Any, Literal, get_args, get_origin, get_type_hints

from tallymark.model.errors import Refusal
from tallymark.model.receipts import (
    Act,
    Effect,
    Header,
    ReadBack,
    Receipt,
    Request,
    Result,
    Run,
    State,
    Undo,
    Withdrawal,
)
from tallymark.signing.envelopes import compact
from tallymark.util.digests import digest

_STATEMENT = "https://in-toto.io/Statement/v1"
_PREDICATES = {
    Run: "urn:tallymark:run:1",
    Undo: "urn:tallymark:undo:1",
    Withdrawal: "urn:tallymark:withdrawal:1",
    Request: "urn:tallymark:dispatch-request:1",
    Result: "urn:tallymark:dispatch-outcome:1",
}
_KINDS = {name: kind for kind, name in _PREDICATES.items()}
# The stored format: the JSON key of each field, in the order of the fields.
_STORED_KEYS: dict[type, tuple[str, ...]] = {
    Header: ("time", "by", "key", "parents", "nonce"),
    State: ("type", "sha256", "mode"),
    Effect: ("path", "before", "after", "via"),
    ReadBack: ("command", "expect", "exit", "stdout", "missing"),
    Run: (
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
    Undo: ("of", "changes"),
    Withdrawal: ("of", "because"),
    Request: ("agent", "prompt", "session", "call"),
    Result: ("agent", "prompt", "session", "call", "request", "outcome", "reply"),
}
_hints = cache(get_type_hints)


def payload_of(header: Header, act: Act) -> bytes:
    subject = [{"name": name, "digest": {"sha256": sha256}} for name, sha256 in _subjects(act)]
    statement = {"_type": _STATEMENT, "subject": subject, "predicateType": _PREDICATES[type(act)]}
    return compact(statement | {"predicate": plain(header) | plain(act)})


def _subjects(act: Act) -> list[tuple[str, str]]:
    if isinstance(act, Request | Result):
        return [("prompt", act.prompt)]
    if isinstance(act, Withdrawal):
        return [("receipt", act.of)]
    files = [(one.path, one.after.sha256) for one in act.changes if one.after.type == "file" and one.after.sha256]
    return [*files, ("stdout", act.stdout) if isinstance(act, Run) else ("receipt", act.of)]


def plain(value: Any) -> Any:
    if keys := _STORED_KEYS.get(type(value)):
        return {key: plain(item) for key, item in zip(keys, value, strict=True)}
    return list(map(plain, value)) if isinstance(value, tuple) else value


def receipt_of(payload: bytes) -> Receipt:
    try:
        statement = json.loads(payload)
        kind, predicate = _KINDS.get(statement["predicateType"]), statement["predicate"]
        header: Header = _typed(Header, predicate)
        if statement["_type"] != _STATEMENT or not all(re.fullmatch("[0-9a-f]{64}", id) for id in header.parents):
            raise ValueError
        return Receipt(digest(payload), header, _typed(kind, predicate) if kind else None)
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise Refusal("its payload is no statement of tallymark's") from error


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
