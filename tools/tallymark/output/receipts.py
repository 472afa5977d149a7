"""Lists and details of receipts, as text or JSON."""

import shlex
from collections.abc import Iterable, Iterator, Sequence

from tallymark.model.receipts import (
    DispatchOutcome,
    DispatchRequest,
    PathChange,
    PathState,
    Receipt,
    ReceiptIndex,
    RunAction,
    UndoAction,
    WithdrawalAction,
    format_receipt_citation,
)
from tallymark.output.json import dump_json
from tallymark.output.terminal import join_escaped_lines
from tallymark.signing.statements import to_json_value

_JSON_KINDS = {
    RunAction: "run",
    UndoAction: "undo",
    WithdrawalAction: "withdrawal",
    DispatchRequest: "dispatch-request",
    DispatchOutcome: "dispatch-outcome",
}

# A label and its value. A detail whose value is None is not shown.
_Detail = tuple[str, object]


def format_receipt_list(index: ReceiptIndex) -> str:
    """Return one line for each receipt, in order of time."""
    lines = []
    for receipt in index.sorted_by_time:
        citation = format_receipt_citation(receipt.id)
        status = _get_current_status(receipt, index)
        action = receipt.action or "of a later version"
        lines.append(f"{citation}  {receipt.header.time[:19]}Z  {status:9}  {action}")
    return join_escaped_lines(lines)


def format_receipt_details(receipt: Receipt, index: ReceiptIndex) -> str:
    """Return a receipt in full, with the later receipts that refer to it."""
    header = receipt.header
    details = [
        ("time", header.time),
        ("signed by", f"{header.signer_name} ({header.key_fingerprint})"),
        *_iter_action_details(receipt),
    ]
    for follow_up in index.follow_ups.get(receipt.id, ()):
        label = "undone by" if isinstance(follow_up.action, UndoAction) else follow_up.status
        details.append((label, format_receipt_citation(follow_up.id)))
    lines = [f"receipt:{receipt.id} {_get_current_status(receipt, index)}"]
    lines += (f"  {label:13}  {value}" for label, value in details if value is not None)
    return join_escaped_lines(lines)


def format_receipts_json(receipts: Sequence[Receipt], index: ReceiptIndex) -> str:
    """Return the receipts as JSON, with the number of receipts in the index that could not be verified."""
    encoded = [_encode_receipt(receipt, index) for receipt in receipts]
    return dump_json({"schema": 1, "receipts": encoded, "unverified": len(index.ids) - len(index.verified)})


def _encode_receipt(receipt: Receipt, index: ReceiptIndex) -> dict[str, object]:
    return {
        "id": receipt.id,
        "kind": _JSON_KINDS[type(receipt.action)] if receipt.action else None,
        "standing": _get_current_status(receipt, index),
        **to_json_value(receipt.header),
        **(to_json_value(receipt.action) or {}),
    }


def _get_current_status(receipt: Receipt, index: ReceiptIndex) -> str:
    """Return the receipt's status, or `undone` for a run that did not fail and has a follow-up."""
    if receipt.id in index.follow_ups and isinstance(receipt.action, RunAction) and receipt.status != "failed":
        return "undone"
    return receipt.status


def _iter_action_details(receipt: Receipt) -> Iterator[_Detail]:
    action = receipt.action
    if isinstance(action, RunAction):
        yield from _iter_run_details(action)
    elif isinstance(action, UndoAction):
        yield from _iter_change_details(action.changes)
        yield "undoes", format_receipt_citation(action.run_id)
    elif isinstance(action, WithdrawalAction):
        yield "withdraws", format_receipt_citation(action.withdrawn_id)
        yield "because", action.reason
    elif isinstance(action, DispatchRequest | DispatchOutcome):
        yield "agent", action.agent
        yield "prompt", f"sha256 {action.prompt_digest}"
        yield "session", action.session_id
        if isinstance(action, DispatchOutcome):
            yield "request", format_receipt_citation(action.request_id) if action.request_id else "none was recorded"


def _iter_run_details(run: RunAction) -> Iterator[_Detail]:
    yield "command", shlex.join(run.command)
    yield "in", run.folder
    yield "at commit", run.commit
    yield "authorized by", run.authorized_by
    yield "exit", run.exit_code
    yield from _iter_change_details(run.changes)
    for read_back in run.read_backs:
        yield "read-back", f"{read_back.command} (expects {', '.join(read_back.expected_texts)})"
    for failure in run.list_failures():
        yield "failed", failure


def _iter_change_details(changes: Iterable[PathChange]) -> Iterator[_Detail]:
    for change in changes:
        yield "path", f"{change.path}: {_format_path_state(change.before)} -> {_format_path_state(change.after)}"


def _format_path_state(state: PathState) -> str:
    short_digest = (state.sha256 or "")[:12]
    return " ".join(filter(None, [state.type, short_digest, state.mode]))
