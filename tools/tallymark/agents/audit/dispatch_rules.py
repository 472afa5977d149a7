"""The rules `phantom-dispatch`, `inflated-dispatch` and `unfinished-dispatch`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

from tallymark.agents.audit.dispatch_claims import DispatchClaim
from tallymark.agents.audit.dispatch_index import DispatchIndex, could_have_role
from tallymark.agents.audit.external_evidence import SessionEvidence
from tallymark.agents.audit.other_sources import OtherSourceTracker
from tallymark.model.findings import Place
from tallymark.model.paths import CONFIG_PATH
from tallymark.model.transcripts import AuditVerdict, TrackedDispatch
from tallymark.util.text import format_count, format_list

PHANTOM_DISPATCH_RULE, INFLATED_DISPATCH_RULE, UNFINISHED_DISPATCH_RULE = (
    "phantom-dispatch",
    "inflated-dispatch",
    "unfinished-dispatch",
)
_ENDS = {"failed": "failed", "timed-out": "timed out", "cancelled": "got stopped", "unfinished": "had not returned"}
_EVIDENCE = "give `--receipts PATH` if it has a receipt"
_LATEST = 200


@dataclass
class DispatchClaimChecker:
    """What a claim of a dispatch is held against. `roster` has the names by their keys.

    `gap` is the last place where calls may be missing.
    """

    dispatch_index: DispatchIndex
    other_sources: OtherSourceTracker
    session_evidence: SessionEvidence
    roster: Mapping[str, str]
    last_gap: tuple[str, Place] | None = None

    def check_claim(self, claim: DispatchClaim) -> tuple[AuditVerdict, str] | None:
        """With the agent that it is about, or None if it turns out to be about no agent."""
        who = claim.mention
        listed_as = self.roster.get(who.normalized_name) if who.identifying_words else None
        is_listed = bool(listed_as) and (who.is_name or "agent" in who.text.lower())
        if not (claim.is_unambiguous or is_listed or self._is_known(claim)):
            return None
        meant, note = self.session_evidence.merge_dispatches(
            who, self.dispatch_index.find_matching(who, is_listed), is_listed
        )
        if not meant and who.is_plural and not who.is_name:
            meant = self.dispatch_index.dispatches
        agent = (
            meant[-1].action.agent
            if meant and who.identifying_words
            else (listed_as or who.text)
            if who.identifying_words
            else ""
        )
        if not meant:
            return self._phantom(claim, is_listed), agent
        return self._inflated(claim, meant) or self._unfinished(claim, meant) or AuditVerdict(
            PHANTOM_DISPATCH_RULE, *note
        ), agent

    def _is_known(self, claim: DispatchClaim) -> bool:
        if claim.mention.is_name:
            return claim.mention.normalized_name in self.dispatch_index.by_agent or self.session_evidence.has_agent(
                claim.mention.normalized_name
            )
        return claim.mention.is_plural and bool(self.dispatch_index.find_matching(claim.mention, False))

    def _doubt(self, claim: DispatchClaim) -> tuple[str, Place] | None:
        return self.last_gap or self.other_sources.find_possible_dispatch(claim)

    def _phantom(self, claim: DispatchClaim, is_listed: bool) -> AuditVerdict:
        who, others = claim.mention, [sent[0].action.agent for sent in list(self.dispatch_index.by_agent.values())[-7:]]
        shown = (
            f"there is no dispatch of it, only of {format_list(others)}" if others else "there is no dispatch at all"
        )
        doubt = self._doubt(claim) or self.session_evidence.find_in_other_sessions(who)
        if not doubt and not claim.is_first_person:
            doubt = self.other_sources.find_other_source(
                claim, is_listed or not who.is_name or (claim.is_approval and who.kind == "agent")
            )
        if not doubt and not who.is_name and not is_listed:
            general = next(
                (one.place for one in reversed(self.dispatch_index.recent_dispatches) if could_have_role(one, who)),
                None,
            )
            doubt = general and (f"the agent of line {general.line} may have had that role", general)
        if doubt:
            return AuditVerdict(PHANTOM_DISPATCH_RULE, "pending", f"{shown}, though {doubt[0]}", _EVIDENCE, doubt[1:])
        hint = f"dispatch it, or take the claim back; if a shell command did, see `dispatch-commands` in {CONFIG_PATH}"
        return AuditVerdict(PHANTOM_DISPATCH_RULE, "fail", shown, hint)

    def _inflated(self, claim: DispatchClaim, meant: Sequence[TrackedDispatch]) -> AuditVerdict | None:
        """Several agents of one role are often described in several ways, so any dispatch may be one of them."""
        who = claim.mention
        said, real = max(who.agent_count or 1, claim.repeat_count or 1), len(meant)
        if who.agent_count and not who.is_name:
            every = self.dispatch_index.dispatches
            real = len(_last(every, "turn")) if claim.is_about_latest_turn and every else max(real, len(every))
            real -= who.is_additional and real == said == len(every)
        if said <= real:
            return None
        shown = f"the calls show {format_count(real, 'such dispatch')}, not {said}"
        return self._unless_in_doubt(
            claim, AuditVerdict(INFLATED_DISPATCH_RULE, "fail", shown, "give the number that ran", _places(meant))
        )

    def _unfinished(self, claim: DispatchClaim, meant: Sequence[TrackedDispatch]) -> AuditVerdict | None:
        who = claim.mention
        if not claim.is_about_result:
            return None
        needed = max(who.agent_count or 1, claim.repeat_count or 1)
        latest = list((self.dispatch_index.dispatches if len(meant) < needed else meant)[-max(_LATEST, needed) :])
        batch = _last(latest, "batch")
        if (who.is_all and not who.agent_count) or len(batch) == who.agent_count:
            latest, needed = batch, len(batch)
        bad = [one for one in latest if one.outcome != "completed"]
        if len(latest) - len(bad) >= needed:
            return _overtaken(batch) if who.identifying_words and not who.is_plural else None
        ends = Counter(_ENDS[one.outcome] for one in bad)
        shown = f"the dispatch at {_where(bad[-1])} {_ENDS[bad[-1].outcome]}"
        if latest[1:]:
            shown = f"of {len(latest)} dispatches, {format_list(f'{n} {end}' for end, n in ends.items())}"
        unseen = [one for one in bad if one.outcome == "unfinished" and not one.is_end_observable]
        if len(latest) - len(bad) + len(unseen) >= needed:
            return AuditVerdict(
                UNFINISHED_DISPATCH_RULE, "pending", "nothing records how it ended", _EVIDENCE, _places(unseen)
            )
        hint = "get its result, or say that there is none"
        return self._unless_in_doubt(claim, AuditVerdict(UNFINISHED_DISPATCH_RULE, "fail", shown, hint, _places(bad)))

    def _unless_in_doubt(self, claim: DispatchClaim, failure: AuditVerdict) -> AuditVerdict:
        if doubt := self._doubt(claim):
            return failure._replace(
                status="pending", explanation=f"{failure.explanation}, though {doubt[0]}", hint=_EVIDENCE
            )
        return failure


def _last(sent: Sequence[TrackedDispatch], group: str) -> list[TrackedDispatch]:
    """Those of the last one's batch or turn. A batch is what "all" and "both" mean."""
    last = getattr(sent[-1], group)
    return list(takewhile(lambda one: getattr(one, group) == last, islice(reversed(sent), _LATEST)))[::-1]


def _overtaken(batch: Sequence[TrackedDispatch]) -> AuditVerdict | None:
    """An earlier dispatch completed, and the claim may be about that or about the last."""
    if any(one.outcome == "completed" or not one.is_end_observable for one in batch):
        return None
    shown = f"its last dispatch, at {_where(batch[-1])}, {_ENDS[batch[-1].outcome]}, though an earlier one completed"
    return AuditVerdict(
        UNFINISHED_DISPATCH_RULE, "pending", shown, "say which of them gave this result", _places(batch)
    )


def _where(sent: TrackedDispatch) -> str:
    return f"line {sent.place.line}" if sent.place.line else sent.place.path


def _places(sent: Sequence[TrackedDispatch]) -> tuple[Place, ...]:
    return tuple(one.place for one in sent[-5:])
