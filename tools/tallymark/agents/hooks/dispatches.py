"""The gate before a dispatch, and the receipts of its request and its outcome."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from tallymark.agents.hooks.events import End, Event
from tallymark.agents.receipts.store import Notary, Store, now
from tallymark.edit.changes import write
from tallymark.model.errors import Refusal
from tallymark.model.paths import SETTINGS
from tallymark.model.receipts import Receipt, Receipts, Request, Result
from tallymark.signing.envelopes import compact
from tallymark.system.locks import locked
from tallymark.util.digests import digest
from tallymark.util.text import did_you_mean, listed

_FORGOTTEN_AFTER_SECONDS = 7 * 24 * 3600
_CANCELLING_SECONDS = 30


def stores(event: Event) -> list[Store]:
    """Where its receipts may go, the likeliest first. An agent that has wandered off still answers to its project."""
    folder, project = Path(event.text("cwd")), os.environ.get("CLAUDE_PROJECT_DIR")
    home = None
    with suppress(Refusal):
        home = Store(Path(project)) if project else None
    if not home:
        return [Store(folder)]
    with suppress(Refusal):
        here = home if folder == home.root else Store(folder)
        if here.root != home.root and here.shared_git_folder == home.shared_git_folder:
            return [here, home]
    return [home]


def admit(event: Event) -> None:
    """In a worktree, the project's roster binds as well as that of the branch."""
    request, candidates = event.request, stores(event)
    name = event.optional("tool_input", "subagent_type") or request.agent
    for roster in (store.config.agents.roster for store in candidates):
        if roster is not None and name not in roster:
            hint = f"the roster has {listed(roster, 40)}" if roster else f"the roster in {SETTINGS} is empty"
            raise Refusal(f"`{request.agent}` is not in the roster{did_you_mean(name, roster)}", hint)
    Notary(candidates[0]).sign(request)


def returned(event: Event) -> None:
    """The call has returned, which for an agent in the background is only its launch."""
    ran, candidates = event.as_run, stores(event)
    found = ((store, request) for store in candidates if (request := _request(store.receipts(), ran)))
    store, request = next(found, (candidates[0], None))
    agent_id = event.optional("tool_response", "agentId") or event.optional("tool_response", "agent_id")
    if end := event.end:
        if agent_id:
            with _meeting(store, event, agent_id) as known:
                end = end._replace(agent=end.agent or End(*known.get("end", end)).agent)
                known.clear()
        _record(store, ran, request and request.id, end)
    elif not event.is_launch:
        raise Refusal("the response does not say how the agent ended, so no outcome was recorded", status="note")
    elif agent_id:
        launch = {"root": str(store.root), "ran": ran, "request": request and request.id}
        with _meeting(store, event, agent_id) as known:
            known["launch"] = launch
            known.pop("recorded", None)
            if request and known.get("time", "") < request.header.time:  # A resumed agent has stopped before.
                known.pop("end", None)


def stopped(event: Event, agent_id: str, end: End) -> None:
    """An agent that is being cancelled may report its stop first. A later stop is that of an agent that was resumed."""
    with _meeting(stores(event)[0], event, agent_id) as known:
        if end.outcome == "cancelled" and time.time() < known.get("recorded", 0) + _CANCELLING_SECONDS:
            del known["recorded"]
        if "recorded" in known or known.get("end", [""])[0] != "cancelled":
            known |= {"end": end, "time": now()}


def _request(receipts: Receipts, ran: Request) -> Receipt | None:
    requests = (one for one in reversed(receipts.in_order) if isinstance(one.act, Request))
    return next((one for one in requests if one.act and one.act[2:] == ran[2:]), None)


def _record(store: Store, ran: Request, request: str | None, end: End) -> None:
    result = Result(end.agent or ran.agent, ran.prompt, ran.session, ran.call, request, end.outcome, end.reply)
    if all(one.act != result for one in store.receipts().answers.get(request or "", ())):
        Notary(store).sign(result)


@contextmanager
def _meeting(store: Store, event: Event, agent_id: str) -> Iterator[dict[str, Any]]:
    """A launch and a stop share only the agent's id, and either may come first. The second writes the receipt."""
    folder = store.shared_git_folder / "tallymark" / "dispatches"
    file = folder / f"{digest(compact([event.text('session_id'), agent_id]))}.json"
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder / "lock", nullcontext):
        known: dict[str, Any] = json.loads(file.read_bytes()) if file.exists() else {}
        yield known
        if "launch" in known and "end" in known and "recorded" not in known:
            launch = known["launch"]
            _record(Store(Path(launch["root"])), Request(*launch["ran"]), launch["request"], End(*known["end"]))
            known["recorded"] = time.time()
        write(file, compact(known)) if known else file.unlink(missing_ok=True)
        for old in folder.glob("*.json"):
            if old.stat().st_mtime < time.time() - _FORGOTTEN_AFTER_SECONDS:
                old.unlink()
