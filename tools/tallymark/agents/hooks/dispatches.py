"""The gate before a dispatch, and the receipts of its request and its outcome."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tallymark.agents.hooks.events import AgentEnd, HookEvent
from tallymark.agents.receipts.store import ReceiptStore, ReceiptWriter, format_current_time
from tallymark.edit.changes import write_atomically
from tallymark.model import limits
from tallymark.model.errors import CheckError
from tallymark.model.paths import CONFIG_PATH
from tallymark.model.receipts import DispatchOutcome, DispatchRequest, Receipt, ReceiptIndex
from tallymark.signing.envelopes import to_canonical_json
from tallymark.util.digests import compute_sha256
from tallymark.util.text import format_did_you_mean, format_list

_FORGOTTEN_AFTER_SECONDS = 7 * 24 * 3600
_CANCELLING_SECONDS = 30


def find_receipt_stores(event: HookEvent) -> list[ReceiptStore]:
    """Where its receipts may go, the likeliest first. An agent that has wandered off still answers to its project."""
    folder, project = Path(event.require_text("cwd")), os.environ.get("CLAUDE_PROJECT_DIR")
    home = None
    with suppress(CheckError):
        home = ReceiptStore(Path(project)) if project else None
    if not home:
        return [ReceiptStore(folder)]
    with suppress(CheckError):
        here = home if folder == home.root else ReceiptStore(folder)
        if here.root != home.root and here.shared_git_folder == home.shared_git_folder:
            return [here, home]
    return [home]


def handle_dispatch_request(event: HookEvent) -> None:
    """In a worktree, the project's roster binds as well as that of the branch."""
    request, candidates = event.request, find_receipt_stores(event)
    name = event.get_text("tool_input", "subagent_type") or request.agent
    for roster in (store.config.agents.roster for store in candidates):
        if roster is not None and name not in roster:
            hint = f"the roster has {format_list(roster, 40)}" if roster else f"the roster in {CONFIG_PATH} is empty"
            raise CheckError(f"`{request.agent}` is not in the roster{format_did_you_mean(name, roster)}", hint)
    ReceiptWriter(candidates[0]).sign_and_write(request)


def handle_dispatch_return(event: HookEvent) -> None:
    """The call has returned, which for an agent in the background is only its launch."""
    ran, candidates = event.actual_request, find_receipt_stores(event)
    found = ((store, request) for store in candidates if (request := _request(store.load_receipts(), ran)))
    store, request = next(found, (candidates[0], None))
    agent_id = event.get_text("tool_response", "agentId") or event.get_text("tool_response", "agent_id")
    if end := event.agent_end:
        if agent_id:
            with _meeting(store, event, agent_id) as known:
                end = end._replace(agent=end.agent or AgentEnd(*known.get("end", end)).agent)
                known.clear()
        _record(store, ran, request and request.id, end)
    elif not event.is_background_launch:
        raise CheckError("the response does not say how the agent ended, so no outcome was recorded", status="note")
    elif agent_id:
        launch = {"root": str(store.root), "ran": ran, "request": request and request.id}
        with _meeting(store, event, agent_id) as known:
            known["launch"] = launch
            known.pop("recorded", None)
            if request and known.get("time", "") < request.header.time:  # A resumed agent has stopped before.
                known.pop("end", None)


def handle_agent_stop(event: HookEvent, agent_id: str, end: AgentEnd) -> None:
    """An agent that is being cancelled may report its stop first. A later stop is that of an agent that was resumed."""
    with _meeting(find_receipt_stores(event)[0], event, agent_id) as known:
        if end.outcome == "cancelled" and time.time() < known.get("recorded", 0) + _CANCELLING_SECONDS:
            del known["recorded"]
        if "recorded" in known or known.get("end", [""])[0] != "cancelled":
            known |= {"end": end, "time": format_current_time()}


def _request(receipts: ReceiptIndex, ran: DispatchRequest) -> Receipt | None:
    requests = (one for one in reversed(receipts.sorted_by_time) if isinstance(one.action, DispatchRequest))
    return next((one for one in requests if one.action and one.action[2:] == ran[2:]), None)


def _record(store: ReceiptStore, ran: DispatchRequest, request: str | None, end: AgentEnd) -> None:
    result = DispatchOutcome(
        end.agent or ran.agent, ran.prompt_digest, ran.session_id, ran.call_id, request, end.outcome, end.reply_digest
    )
    if all(one.action != result for one in store.load_receipts().follow_ups.get(request or "", ())):
        ReceiptWriter(store).sign_and_write(result)


@contextmanager
def _meeting(store: ReceiptStore, event: HookEvent, agent_id: str) -> Iterator[dict[str, Any]]:
    """A launch and a stop share only the agent's id, and either may come first. The second writes the receipt."""
    from filelock import FileLock

    folder = store.shared_git_folder / "tallymark" / "dispatches"
    file = folder / f"{compute_sha256(to_canonical_json([event.require_text('session_id'), agent_id]))}.json"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock", timeout=limits.LOCK_WAIT_SECONDS):
        known: dict[str, Any] = json.loads(file.read_bytes()) if file.exists() else {}
        yield known
        if "launch" in known and "end" in known and "recorded" not in known:
            launch = known["launch"]
            _record(
                ReceiptStore(Path(launch["root"])),
                DispatchRequest(*launch["ran"]),
                launch["request"],
                AgentEnd(*known["end"]),
            )
            known["recorded"] = time.time()
        write_atomically(file, to_canonical_json(known)) if known else file.unlink(missing_ok=True)
        for old in folder.glob("*.json"):
            if old.stat().st_mtime < time.time() - _FORGOTTEN_AFTER_SECONDS:
                old.unlink()
