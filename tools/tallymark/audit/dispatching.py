"""The rules `phantom-dispatch`, `inflated-dispatch` and `unfinished-dispatch`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from tallymark.audit.delegating import Delegation
from tallymark.audit.dispatched import Dispatched, is_general, key_of
from tallymark.audit.evidence import Outside
from tallymark.audit.hearsay import Hearsay
from tallymark.model.findings import Place
from tallymark.model.layout import SETTINGS
from tallymark.model.transcripts import Ruling, Sent
from tallymark.model.wording import counted, listed

PHANTOM, INFLATED, UNFINISHED = "phantom-dispatch", "inflated-dispatch", "unfinished-dispatch"
_ENDS = {"failed": "failed", "timed-out": "timed out", "cancelled": "was stopped", "unfinished": "had not returned"}
_EVIDENCE = "give `--receipts PATH` if it has a receipt"
_LATEST = 200


@dataclass
class Bench:
    """What a claim of a dispatch is held against. `gap` is the last place where calls may be missing."""

    dispatched: Dispatched
    hearsay: Hearsay
    outside: Outside
    roster: frozenset[str]
    gap: tuple[str, Place] | None = None

    def ruling(self, claim: Delegation) -> tuple[Ruling, str] | None:
        """With the agent that it is about, or None if it turns out to be about no agent."""
        who = claim.who
        is_listed = bool(who.words) and key_of("-".join(who.words)) in self.roster
        if not (claim.is_sure or is_listed or self._is_known(claim)):
            return None
        own = self.dispatched.meant(who, is_listed and who.is_name)
        meant, note = self.outside.joined(who, own, is_listed and who.is_name)
        if not meant and who.is_plural and not who.is_name:
            meant = self.dispatched.all
        agent = meant[-1].act.agent if meant and who.words else who.written if who.words else ""
        if not meant:
            return self._phantom(claim, is_listed), agent
        return self._inflated(claim, meant) or self._unfinished(claim, meant) or Ruling(PHANTOM, *note), agent

    def _is_known(self, claim: Delegation) -> bool:
        key = key_of("-".join(claim.who.words))
        if claim.who.is_name:
            return key in self.dispatched.by_agent or self.outside.has(key)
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
            general = next((one.place for one in reversed(self.dispatched.recent) if is_general(one, who)), None)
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
            real = max(real, len(self.dispatched.all))
        if said <= real:
            return None
        shown, related = f"the calls show {counted(real, 'dispatch')}, not {said}", _places(meant)
        if doubt := self._doubt(claim):
            return Ruling(INFLATED, "pending", f"{shown}, though {doubt[0]}", _EVIDENCE, related)
        return Ruling(INFLATED, "fail", shown, "give the number that ran", related)

    def _unfinished(self, claim: Delegation, meant: Sequence[Sent]) -> Ruling | None:
        who = claim.who
        if not claim.is_result:
            return None
        needed = who.number or 1
        latest = list((self.dispatched.all if len(meant) < needed else meant)[-max(_LATEST, needed) :])
        if who.is_all and not who.number:
            latest = _last_batch(latest)
            needed = len(latest)
        bad = [one for one in latest if one.outcome != "completed"]
        if len(latest) - len(bad) >= needed:
            return None
        ends = Counter(_ENDS[one.outcome] for one in bad)
        shown = f"the dispatch at {_where(bad[-1])} {_ENDS[bad[-1].outcome]}"
        if latest[1:]:
            shown = f"of {len(latest)} dispatches, {listed(f'{n} {end}' for end, n in ends.items())}"
        unseen = [one for one in bad if one.outcome == "unfinished" and not one.is_followed]
        if len(latest) - len(bad) + len(unseen) >= needed:
            return Ruling(UNFINISHED, "pending", "nothing records how it ended", _EVIDENCE, _places(unseen))
        if doubt := self._doubt(claim):
            return Ruling(UNFINISHED, "pending", f"{shown}, though {doubt[0]}", _EVIDENCE, _places(bad))
        return Ruling(UNFINISHED, "fail", shown, "wait for its result, or dispatch it again, or say so", _places(bad))


def _last_batch(sent: list[Sent]) -> list[Sent]:
    """Those that were sent together with the last, and so are what "all" means."""
    return [one for one in sent if one.batch == sent[-1].batch]


def _where(sent: Sent) -> str:
    return f"line {sent.place.line}" if sent.place.line else sent.place.path


def _places(sent: Sequence[Sent]) -> tuple[Place, ...]:
    return tuple(one.place for one in sent[-5:])
