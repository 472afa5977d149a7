"""Receipts that were looked up, as text or JSON."""

import shlex
from collections.abc import Iterator, Sequence

from tallymark.model.receipts import Receipt, Receipts, Request, Result, Run, State, Undo, Withdrawal, cited
from tallymark.output.json import dumped
from tallymark.output.terminal import inert
from tallymark.signing.statements import plain


def _standing(receipt: Receipt, receipts: Receipts) -> str:
    if receipt.id in receipts.answers and isinstance(receipt.act, Run) and receipt.standing != "failed":
        return "undone"
    return receipt.standing


def listing(receipts: Receipts) -> str:
    lines = (
        f"{cited(one.id)}  {one.header.time[:19]}Z  {_standing(one, receipts):9}  {one.act or 'of a later version'}"
        for one in receipts.in_order
    )
    return "".join(f"{inert(line)}\n" for line in lines)


def _state(state: State) -> str:
    return " ".join(filter(None, [state.type, (state.sha256 or "")[:12], state.mode]))


def _details(receipt: Receipt) -> Iterator[tuple[str, object]]:
    act = receipt.act
    if isinstance(act, Run):
        yield from {"command": shlex.join(act.command), "in": act.folder, "at commit": act.commit}.items()
        yield from {"authorized by": act.authorized_by, "exit": act.exit}.items()
    if isinstance(act, Run | Undo):
        yield from (("path", f"{one.path}: {_state(one.before)} -> {_state(one.after)}") for one in act.changes)
    if isinstance(act, Run):
        yield from (("read-back", f"{one.command} (expects {', '.join(one.expect)})") for one in act.read_backs)
        yield from (("failed", fault) for fault in act.faults())
    if isinstance(act, Undo):
        yield "undoes", cited(act.of)
    if isinstance(act, Withdrawal):
        yield from {"withdraws": cited(act.of), "because": act.because}.items()
    if isinstance(act, Request | Result):
        yield from {"agent": act.agent, "prompt": f"sha256 {act.prompt}", "session": act.session}.items()
    if isinstance(act, Result):
        yield "request", cited(act.request) if act.request else "none was recorded"


def in_full(receipt: Receipt, receipts: Receipts) -> str:
    header, later = receipt.header, receipts.answers.get(receipt.id, ())
    rows = [("time", header.time), ("signed by", f"{header.by} ({header.key})"), *_details(receipt)]
    rows += (("undone by" if isinstance(one.act, Undo) else one.standing, cited(one.id)) for one in later)
    lines = [f"receipt:{receipt.id} {_standing(receipt, receipts)}"]
    lines += (f"  {name:13}  {value}" for name, value in rows if value is not None)
    return "".join(f"{inert(line)}\n" for line in lines)


def as_json(shown: Sequence[Receipt], receipts: Receipts) -> str:
    kinds = {
        Run: "run",
        Undo: "undo",
        Withdrawal: "withdrawal",
        Request: "dispatch-request",
        Result: "dispatch-outcome",
    }
    found = [
        {"id": one.id, "kind": one.act and kinds[type(one.act)], "standing": _standing(one, receipts)}
        | plain(one.header)
        | (plain(one.act) or {})
        for one in shown
    ]
    return dumped({"schema": 1, "receipts": found, "unverified": len(receipts.ids) - len(receipts.sound)})
