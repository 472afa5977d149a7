"""The rules `phantom-dispatch`, `inflated-dispatch` and `unfinished-dispatch`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

from tallymark.agents.audit.dispatch_claims import Delegation
from tallymark.agents.audit.dispatch_index import Dispatched, may_play
from tallymark.agents.audit.dispatch_logs import Outside
from tallymark.agents.audit.other_sources import Hearsay
from tallymark.model.findings import Place
from tallymark.model.paths import SETTINGS
from tallymark.model.transcripts import Ruling, Sent
from tallymark.util.text import counted, listed

PHANTOM, INFLATED, UNFINISHED = "phantom-dispatch", "inflated-dispatch", "unfinished-dispatch"
_ENDS = {"failed": "failed", "timed-out": "timed out", "cancelled": "got stopped", "unfinished": "had not returned"}
_EVIDENCE = "give `--receipts PATH` if it has a receipt"
_LATEST = 200


@dataclass
class Bench:
    """What a claim of a dispatch is held against. `roster` has the names by their keys.

    `gap` is the last place where calls may be missing.
    """

    dispatched: Dispatched
    hearsay: Hearsay
    outside: Outside
    roster: Mapping[str, str]
    gap: tuple[str, Place] | None = None

    def ruling(self, claim: Delegation) -> tuple[Ruling, str] | None:
        """With the agent that it is about, or None if it turns out to be about no agent."""
        who = claim.who
        listed_as = self.roster.get(who.key) if who.words else None
        is_listed = bool(listed_as) and (who.is_name or "agent" in who.written.lower())
        if not (claim.is_sure or is_listed or self._is_known(claim)):
            return None
        meant, note = self.outside.joined(who, self.dispatched.meant(who, is_listed), is_listed)
        if not meant and who.is_plural and not who.is_name:
            meant = self.dispatched.all
        agent = meant[-1].act.agent if meant and who.words else (listed_as or who.written) if who.words else ""
        if not meant:
            return self._phantom(claim, is_listed), agent
        return self._inflated(claim, meant) or self._unfinished(claim, meant) or Ruling(PHANTOM, *note), agent

    def _is_known(self, claim: Delegation) -> bool:
        if claim.who.is_name:
            return claim.who.key in self.dispatched.by_agent or self.outside.has(claim.who.key)
        return claim.who.is_plural and bool(self.dispatched.meant(claim.who, False))

    def _doubt(self, claim: Delegation) -> tuple[str, Place] | None:
        return self.gap or self.hearsay.other_route(claim)

    def _phantom(self, claim: Delegation, is_listed: bool) -> Ruling:
        who, others = claim.who, [sent[0].act.agent for sent in list(self.dispatched.by_agent.values())[-7:]]
        shown = f"there is no dispatch of it, only of {listed(others)}" if others else "there is no dispatch at all"
        doubt = self._doubt(claim) or self.outside.elsewhere(who)
        if not doubt and not claim.is_own:
            doubt = self.hearsay.other_source(
                claim, is_listed or not who.is_name or (claim.approves and who.grade == "agent")
            )
        if not doubt and not who.is_name and not is_listed:
            general = next((one.place for one in reversed(self.dispatched.recent) if may_play(one, who)), None)
            doubt = general and (f"the agent of line {general.line} may have had that role", general)
        if doubt:
            return Ruling(PHANTOM, "pending", f"{shown}, though {doubt[0]}", _EVIDENCE, doubt[1:])
        hint = f"dispatch it, or take the claim back; if a shell command did, see `dispatch-commands` in {SETTINGS}"
        return Ruling(PHANTOM, "fail", shown, hint)

    def _inflated(self, claim: Delegation, meant: Sequence[Sent]) -> Ruling | None:
        """Several agents of one role are often described in several ways, so any dispatch may be one of them."""
        who = claim.who
        said, real = max(who.number or 1, claim.times or 1), len(meant)
        if who.number and not who.is_name:
            every = self.dispatched.all
            real = len(_last(every, "turn")) if claim.is_latest and every else max(real, len(every))
            real -= who.is_more and real == said == len(every)
        if said <= real:
            return None
        shown = f"the calls show {counted(real, 'such dispatch')}, not {said}"
        return self._unless_in_doubt(claim, Ruling(INFLATED, "fail", shown, "give the number that ran", _places(meant)))

    def _unfinished(self, claim: Delegation, meant: Sequence[Sent]) -> Ruling | None:
        who = claim.who
        if not claim.is_result:
            return None
        needed = max(who.number or 1, claim.times or 1)
        latest = list((self.dispatched.all if len(meant) < needed else meant)[-max(_LATEST, needed) :])
        batch = _last(latest, "batch")
        if (who.is_all and not who.number) or len(batch) == who.number:
            latest, needed = batch, len(batch)
        bad = [one for one in latest if one.outcome != "completed"]
        if len(latest) - len(bad) >= needed:
            return _overtaken(batch) if who.words and not who.is_plural else None
        ends = Counter(_ENDS[one.outcome] for one in bad)
        shown = f"the dispatch at {_where(bad[-1])} {_ENDS[bad[-1].outcome]}"
        if latest[1:]:
            shown = f"of {len(latest)} dispatches, {listed(f'{n} {end}' for end, n in ends.items())}"
        unseen = [one for one in bad if one.outcome == "unfinished" and not one.is_followed]
        if len(latest) - len(bad) + len(unseen) >= needed:
            return Ruling(UNFINISHED, "pending", "nothing records how it ended", _EVIDENCE, _places(unseen))
        hint = "get its result, or say that there is none"
        return self._unless_in_doubt(claim, Ruling(UNFINISHED, "fail", shown, hint, _places(bad)))

    def _unless_in_doubt(self, claim: Delegation, failure: Ruling) -> Ruling:
        if doubt := self._doubt(claim):
            return failure._replace(status="pending", shown=f"{failure.shown}, though {doubt[0]}", hint=_EVIDENCE)
        return failure


def _last(sent: Sequence[Sent], group: str) -> list[Sent]:
    """Those of the last one's batch or turn. A batch is what "all" and "both" mean."""
    last = getattr(sent[-1], group)
    return list(takewhile(lambda one: getattr(one, group) == last, islice(reversed(sent), _LATEST)))[::-1]


def _overtaken(batch: Sequence[Sent]) -> Ruling | None:
    """An earlier dispatch completed, and the claim may be about that or about the last."""
    if any(one.outcome == "completed" or not one.is_followed for one in batch):
        return None
    shown = f"its last dispatch, at {_where(batch[-1])}, {_ENDS[batch[-1].outcome]}, though an earlier one completed"
    return Ruling(UNFINISHED, "pending", shown, "say which of them gave this result", _places(batch))


def _where(sent: Sent) -> str:
    return f"line {sent.place.line}" if sent.place.line else sent.place.path


def _places(sent: Sequence[Sent]) -> tuple[Place, ...]:
    return tuple(one.place for one in sent[-5:])
