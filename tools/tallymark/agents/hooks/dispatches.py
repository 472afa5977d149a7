"""Check the dispatch of an agent against the roster, and write the receipts of its request and its outcome."""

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
from tallymark.model.receipts import DispatchOutcome, DispatchRequest, Receipt
from tallymark.signing.envelopes import to_canonical_json
from tallymark.util.digests import compute_sha256
from tallymark.util.text import format_did_you_mean, format_list

_MAX_STATE_AGE_SECONDS = 7 * 24 * 3600
# A cancellation that comes this soon after a recorded stop is taken to be the cause of that stop.
_CANCELLATION_WINDOW_SECONDS = 30


def find_receipt_stores(event: HookEvent) -> list[ReceiptStore]:
    """Return the stores that may hold the receipts of an event, the most likely first.

    An agent in a linked worktree of the project gets that worktree and then the project. An agent in any other folder
    gets the project. The current folder is used by itself only if the project's repository is not known.
    """
    folder = Path(event.require_text("cwd"))
    project_store = _open_project_store()
    if not project_store:
        return [ReceiptStore(folder)]
    if folder != project_store.root:
        with suppress(CheckError):
            store = ReceiptStore(folder)
            if store.root != project_store.root and store.shared_git_folder == project_store.shared_git_folder:
                return [store, project_store]
    return [project_store]


def _open_project_store() -> ReceiptStore | None:
    if project_folder := os.environ.get("CLAUDE_PROJECT_DIR"):
        with suppress(CheckError):
            return ReceiptStore(Path(project_folder))
    return None


def handle_dispatch_request(event: HookEvent) -> None:
    """Write the receipt of a request, or raise CheckError if its agent is not in the roster.

    In a linked worktree, both the project's roster and that of the worktree's branch apply.
    """
    request = event.request
    stores = find_receipt_stores(event)
    agent_name = event.get_text("tool_input", "subagent_type") or request.agent  # The request's is shortened.
    for store in stores:
        roster = store.config.agents.roster
        if roster is not None and agent_name not in roster:
            hint = f"the roster has {format_list(roster, 40)}" if roster else f"the roster in {CONFIG_PATH} is empty"
            raise CheckError(f"`{request.agent}` is not in the roster{format_did_you_mean(agent_name, roster)}", hint)
    ReceiptWriter(stores[0]).sign_and_write(request)


def handle_dispatch_return(event: HookEvent) -> None:
    """Record the outcome of a tool call that has returned. For an agent in the background, only note its launch."""
    request = event.actual_request
    store, request_receipt = _find_request_receipt(find_receipt_stores(event), request)
    request_id = request_receipt.id if request_receipt else None
    agent_id = event.get_text("tool_response", "agentId") or event.get_text("tool_response", "agent_id")
    if end := event.agent_end:
        if agent_id:
            with _edit_agent_state(store, event, agent_id) as state:
                if not end.agent and "end" in state:
                    end = end._replace(agent=AgentEnd(*state["end"]).agent)
                state.clear()
        _record_outcome(store, request, request_id, end)
    elif not event.is_background_launch:
        raise CheckError("the response does not say how the agent ended, so no outcome was recorded", status="note")
    elif agent_id:
        with _edit_agent_state(store, event, agent_id) as state:
            state["launch"] = {"root": str(store.root), "ran": request, "request": request_id}
            state.pop("recorded", None)
            # A resumed agent has stopped before, and that stop does not belong to this request.
            if request_receipt and state.get("time", "") < request_receipt.header.time:
                state.pop("end", None)


def handle_agent_stop(event: HookEvent, agent_id: str, end: AgentEnd) -> None:
    """Note that an agent has stopped or was cancelled, and record the outcome if its launch is known.

    An agent that is being cancelled may report its stop before or after the cancellation, which wins in either case.
    A stop that comes after the outcome was recorded is that of an agent that was resumed.
    """
    store = find_receipt_stores(event)[0]
    with _edit_agent_state(store, event, agent_id) as state:
        if end.outcome == "cancelled" and time.time() < state.get("recorded", 0) + _CANCELLATION_WINDOW_SECONDS:
            del state["recorded"]
        was_cancelled = "end" in state and AgentEnd(*state["end"]).outcome == "cancelled"
        if "recorded" in state or not was_cancelled:
            state["end"] = end
            state["time"] = format_current_time()


def _find_request_receipt(stores: list[ReceiptStore], request: DispatchRequest) -> tuple[ReceiptStore, Receipt | None]:
    """Return the newest request receipt of the same tool call, with its store. If none has one, use the first store."""
    for store in stores:
        for receipt in reversed(store.load_receipts().sorted_by_time):
            action = receipt.action
            if (
                isinstance(action, DispatchRequest)
                and action.session_id == request.session_id
                and action.call_id == request.call_id
            ):
                return store, receipt
    return stores[0], None


def _record_outcome(store: ReceiptStore, request: DispatchRequest, request_id: str | None, end: AgentEnd) -> None:
    """Write the receipt of an outcome, unless the request has an identical one already."""
    outcome = DispatchOutcome(
        agent=end.agent or request.agent,
        prompt_digest=request.prompt_digest,
        session_id=request.session_id,
        call_id=request.call_id,
        request_id=request_id,
        outcome=end.outcome,
        reply_digest=end.reply_digest,
    )
    follow_ups = store.load_receipts().follow_ups.get(request_id or "", ())
    if all(receipt.action != outcome for receipt in follow_ups):
        ReceiptWriter(store).sign_and_write(outcome)


@contextmanager
def _edit_agent_state(store: ReceiptStore, event: HookEvent, agent_id: str) -> Iterator[dict[str, Any]]:
    """Yield the saved state of an agent under a lock. Afterwards, record its outcome if that is due, and save it.

    The launch and the stop of a background agent are separate events that share only the agent's id, and either may
    come first. The second writes the receipt. The state is a JSON object in git's folder, with these optional keys:

    - `launch`: the store's `root`, the DispatchRequest that `ran`, and the id of the `request` receipt.
    - `end` and `time`: the AgentEnd, and when it was reported.
    - `recorded`: when the outcome's receipt was written, in seconds since the epoch.
    """
    from filelock import FileLock

    folder = store.shared_git_folder / "tallymark" / "dispatches"
    agent_digest = compute_sha256(to_canonical_json([event.require_text("session_id"), agent_id]))
    file = folder / f"{agent_digest}.json"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock", timeout=limits.LOCK_WAIT_SECONDS):
        state: dict[str, Any] = json.loads(file.read_bytes()) if file.exists() else {}
        yield state
        if "launch" in state and "end" in state and "recorded" not in state:
            launch = state["launch"]
            _record_outcome(
                store=ReceiptStore(Path(launch["root"])),
                request=DispatchRequest(*launch["ran"]),
                request_id=launch["request"],
                end=AgentEnd(*state["end"]),
            )
            state["recorded"] = time.time()
        if state:
            write_atomically(file, to_canonical_json(state))
        else:
            file.unlink(missing_ok=True)
        _delete_old_states(folder)


def _delete_old_states(folder: Path) -> None:
    for file in folder.glob("*.json"):
        if file.stat().st_mtime < time.time() - _MAX_STATE_AGE_SECONDS:
            file.unlink()
