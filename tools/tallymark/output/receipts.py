"""Receipts that were looked up, as text or JSON."""

import shlex
from collections.abc import Iterator, Sequence

from tallymark.model.receipts import (
    DispatchOutcome,
    DispatchRequest,
    PathState,
    Receipt,
    ReceiptIndex,
    RunAction,
    UndoAction,
    WithdrawalAction,
    format_receipt_citation,
)
from tallymark.output.json import dump_json
from tallymark.output.terminal import escape_for_terminal
from tallymark.signing.statements import to_json_value


def _standing(receipt: Receipt, receipts: ReceiptIndex) -> str:
    if receipt.id in receipts.follow_ups and isinstance(receipt.action, RunAction) and receipt.status != "failed":
        return "undone"
    return receipt.status


def format_receipt_list(receipts: ReceiptIndex) -> str:
    lines = (
        f"{format_receipt_citation(one.id)}  {one.header.time[:19]}Z  "
        f"{_standing(one, receipts):9}  {one.action or 'of a later version'}"
        for one in receipts.sorted_by_time
    )
    return "".join(f"{escape_for_terminal(line)}\n" for line in lines)


def _state(state: PathState) -> str:
    return " ".join(filter(None, [state.type, (state.sha256 or "")[:12], state.mode]))


def _details(receipt: Receipt) -> Iterator[tuple[str, object]]:
    act = receipt.action
    if isinstance(act, RunAction):
        yield from {"command": shlex.join(act.command), "in": act.folder, "at commit": act.commit}.items()
        yield from {"authorized by": act.authorized_by, "exit": act.exit_code}.items()
    if isinstance(act, RunAction | UndoAction):
        yield from (("path", f"{one.path}: {_state(one.before)} -> {_state(one.after)}") for one in act.changes)
    if isinstance(act, RunAction):
        yield from (("read-back", f"{one.command} (expects {', '.join(one.expected_texts)})") for one in act.read_backs)
        yield from (("failed", fault) for fault in act.list_failures())
    if isinstance(act, UndoAction):
        yield "undoes", format_receipt_citation(act.run_id)
    if isinstance(act, WithdrawalAction):
        yield from {"withdraws": format_receipt_citation(act.withdrawn_id), "because": act.reason}.items()
    if isinstance(act, DispatchRequest | DispatchOutcome):
        yield from {"agent": act.agent, "prompt": f"sha256 {act.prompt_digest}", "session": act.session_id}.items()
    if isinstance(act, DispatchOutcome):
        yield "request", format_receipt_citation(act.request_id) if act.request_id else "none was recorded"


def format_receipt_details(receipt: Receipt, receipts: ReceiptIndex) -> str:
    header, later = receipt.header, receipts.follow_ups.get(receipt.id, ())
    rows = [
        ("time", header.time),
        ("signed by", f"{header.signer_name} ({header.key_fingerprint})"),
        *_details(receipt),
    ]
    rows += (
        ("undone by" if isinstance(one.action, UndoAction) else one.status, format_receipt_citation(one.id))
        for one in later
    )
    lines = [f"receipt:{receipt.id} {_standing(receipt, receipts)}"]
    lines += (f"  {name:13}  {value}" for name, value in rows if value is not None)
    return "".join(f"{escape_for_terminal(line)}\n" for line in lines)


def format_receipts_json(shown: Sequence[Receipt], receipts: ReceiptIndex) -> str:
    kinds = {
        RunAction: "run",
        UndoAction: "undo",
        WithdrawalAction: "withdrawal",
        DispatchRequest: "dispatch-request",
        DispatchOutcome: "dispatch-outcome",
    }
    found = [
        {"id": one.id, "kind": one.action and kinds[type(one.action)], "standing": _standing(one, receipts)}
        | to_json_value(one.header)
        | (to_json_value(one.action) or {})
        for one in shown
    ]
    return dump_json({"schema": 1, "receipts": found, "unverified": len(receipts.ids) - len(receipts.verified)})
