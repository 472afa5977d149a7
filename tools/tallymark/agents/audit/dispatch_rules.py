"""The rules `phantom-dispatch`, `inflated-dispatch` and `unfinished-dispatch`, which check claims about agents."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

from tallymark.agents.audit.agent_mentions import AgentMention
from tallymark.agents.audit.dispatch_claims import DispatchClaim
from tallymark.agents.audit.dispatch_index import DispatchIndex, could_have_role
from tallymark.agents.audit.external_evidence import SessionEvidence
from tallymark.agents.audit.other_sources import OtherSourceTracker
from tallymark.model.findings import Place
from tallymark.model.paths import CONFIG_PATH
from tallymark.model.transcripts import AuditVerdict, TrackedDispatch
from tallymark.util.text import format_count, format_list

PHANTOM_DISPATCH_RULE = "phantom-dispatch"
INFLATED_DISPATCH_RULE = "inflated-dispatch"
UNFINISHED_DISPATCH_RULE = "unfinished-dispatch"

_OUTCOME_PHRASES = {
    "failed": "failed",
    "timed-out": "timed out",
    "cancelled": "got stopped",
    "unfinished": "had not returned",
}
_RECEIPTS_HINT = "give `--receipts PATH` if it has a receipt"
_PHANTOM_HINT = f"dispatch it, or take the claim back; if a shell command did, see `dispatch-commands` in {CONFIG_PATH}"
_MAX_EXAMINED_DISPATCHES = 200
_MAX_LISTED_AGENTS = 7
_MAX_RELATED_PLACES = 5

# A reason why a claim may be true although the calls do not show it, and the place that gives rise to it.
_Uncertainty = tuple[str, Place]


@dataclass
class DispatchClaimChecker:
    """Checks claims about agents against what is known of a session so far."""

    dispatch_index: DispatchIndex
    other_sources: OtherSourceTracker
    session_evidence: SessionEvidence
    roster: Mapping[str, str]  # From each normalized name to the name as it is configured.
    last_gap: _Uncertainty | None = None  # The last place where calls may be missing from the transcript.

    def check_claim(self, claim: DispatchClaim) -> tuple[AuditVerdict, str] | None:
        """Return the verdict and the agent's name, or None if the claim turns out not to be about an agent.

        The name is empty if the claim does not say which agent it means.
        """
        mention = claim.mention
        roster_name = self.roster.get(mention.normalized_name) if mention.identifying_words else None
        is_on_roster = bool(roster_name) and (mention.is_name or "agent" in mention.text.lower())
        if not (claim.is_unambiguous or is_on_roster or self._is_known_agent(mention)):
            return None

        transcript_dispatches = self.dispatch_index.find_matching(mention, is_on_roster)
        dispatches, (note_status, note) = self.session_evidence.merge_dispatches(
            mention, transcript_dispatches, is_on_roster
        )
        if not dispatches and mention.is_plural and not mention.is_name:
            dispatches = self.dispatch_index.dispatches

        agent = _choose_agent_name(mention, dispatches, roster_name)
        if not dispatches:
            return self._make_phantom_verdict(claim, is_on_roster), agent
        verdict = (
            self._check_count(claim, dispatches)
            or self._check_completion(claim, dispatches)
            or AuditVerdict(rule=PHANTOM_DISPATCH_RULE, status=note_status, explanation=note)
        )
        return verdict, agent

    def _is_known_agent(self, mention: AgentMention) -> bool:
        """Tell whether some dispatch shows that an ambiguous mention means an agent."""
        if mention.is_name:
            name = mention.normalized_name
            return name in self.dispatch_index.by_agent or self.session_evidence.has_agent(name)
        return mention.is_plural and bool(self.dispatch_index.find_matching(mention, is_on_the_roster=False))

    def _make_phantom_verdict(self, claim: DispatchClaim, is_on_roster: bool) -> AuditVerdict:
        """Return the verdict on a claim that no dispatch matches."""
        latest_groups = list(self.dispatch_index.by_agent.values())[-_MAX_LISTED_AGENTS:]
        if other_agents := [dispatches[0].action.agent for dispatches in latest_groups]:
            explanation = f"there is no dispatch of it, only of {format_list(other_agents)}"
        else:
            explanation = "there is no dispatch at all"

        uncertainty = self._find_phantom_uncertainty(claim, is_on_roster)
        if not uncertainty:
            return AuditVerdict(rule=PHANTOM_DISPATCH_RULE, status="fail", explanation=explanation, hint=_PHANTOM_HINT)
        reason, place = uncertainty
        return AuditVerdict(
            rule=PHANTOM_DISPATCH_RULE,
            status="pending",
            explanation=f"{explanation}, though {reason}",
            hint=_RECEIPTS_HINT,
            related=(place,),
        )

    def _find_phantom_uncertainty(self, claim: DispatchClaim, is_on_roster: bool) -> _Uncertainty | None:
        """Return the first reason why a claim that no dispatch matches may still be true."""
        mention = claim.mention
        if uncertainty := self._find_unseen_dispatch(claim) or self.session_evidence.find_in_other_sessions(mention):
            return uncertainty
        if not claim.is_first_person:
            is_an_agent = is_on_roster or not mention.is_name or (claim.is_approval and mention.kind == "agent")
            if uncertainty := self.other_sources.find_other_source(claim, is_an_agent):
                return uncertainty
        if not mention.is_name and not is_on_roster:
            for dispatch in reversed(self.dispatch_index.recent_dispatches):
                if could_have_role(dispatch, mention):
                    return f"the agent of line {dispatch.place.line} may have had that role", dispatch.place
        return None

    def _find_unseen_dispatch(self, claim: DispatchClaim) -> _Uncertainty | None:
        """Return a gap in the transcript, or an unrecognized call, that may hide the claimed dispatch."""
        return self.last_gap or self.other_sources.find_possible_dispatch(claim)

    def _check_count(self, claim: DispatchClaim, dispatches: Sequence[TrackedDispatch]) -> AuditVerdict | None:
        """Return a verdict if the claim gives a higher number of dispatches than the calls show."""
        claimed_count = _count_claimed_dispatches(claim)
        actual_count = self._count_actual_dispatches(claim, dispatches)
        if claimed_count <= actual_count:
            return None
        failure = AuditVerdict(
            rule=INFLATED_DISPATCH_RULE,
            status="fail",
            explanation=f"the calls show {format_count(actual_count, 'such dispatch')}, not {claimed_count}",
            hint="give the number that ran",
            related=_list_last_places(dispatches),
        )
        return self._downgrade_if_uncertain(claim, failure)

    def _count_actual_dispatches(self, claim: DispatchClaim, dispatches: Sequence[TrackedDispatch]) -> int:
        """Return how many dispatches may count toward the number that the claim gives."""
        mention = claim.mention
        if not mention.agent_count or mention.is_name:
            return len(dispatches)
        # Several agents with one role are often described in different ways, so any dispatch may be one of them.
        all_dispatches = self.dispatch_index.dispatches
        if claim.is_about_latest_turn and all_dispatches:
            count = len(_list_last_group(all_dispatches, key=lambda dispatch: dispatch.turn))
        else:
            count = max(len(dispatches), len(all_dispatches))
        # "Two more agents" implies an earlier one, so two dispatches in all are too few.
        if mention.is_additional and count == _count_claimed_dispatches(claim) == len(all_dispatches):
            return count - 1
        return count

    def _check_completion(self, claim: DispatchClaim, dispatches: Sequence[TrackedDispatch]) -> AuditVerdict | None:
        """Return a verdict if the claim reports results that too few dispatches completed to give."""
        if not claim.is_about_result:
            return None
        mention = claim.mention
        needed_count = _count_claimed_dispatches(claim)
        if len(dispatches) < needed_count:
            dispatches = self.dispatch_index.dispatches
        candidates = list(dispatches[-max(_MAX_EXAMINED_DISPATCHES, needed_count) :])
        last_batch = _list_last_group(candidates, key=lambda dispatch: dispatch.batch)
        # "All" and "both" refer to the last batch.
        if (mention.is_all and not mention.agent_count) or len(last_batch) == mention.agent_count:
            candidates = last_batch
            needed_count = len(last_batch)

        incomplete = [dispatch for dispatch in candidates if dispatch.outcome != "completed"]
        missing_count = needed_count - (len(candidates) - len(incomplete))
        if missing_count > 0:
            return self._make_unfinished_verdict(claim, candidates, incomplete, missing_count)
        if mention.identifying_words and not mention.is_plural:
            return _check_last_batch(last_batch)
        return None

    def _make_unfinished_verdict(
        self,
        claim: DispatchClaim,
        candidates: Sequence[TrackedDispatch],
        incomplete: Sequence[TrackedDispatch],
        missing_count: int,
    ) -> AuditVerdict:
        """Return the verdict on a claim that needs `missing_count` more of the candidates to have completed."""
        explanation = _describe_incomplete(incomplete, total_count=len(candidates))
        unobserved = [
            dispatch for dispatch in incomplete if dispatch.outcome == "unfinished" and not dispatch.is_end_observable
        ]
        if len(unobserved) >= missing_count:
            return AuditVerdict(
                rule=UNFINISHED_DISPATCH_RULE,
                status="pending",
                explanation="nothing records how it ended",
                hint=_RECEIPTS_HINT,
                related=_list_last_places(unobserved),
            )
        failure = AuditVerdict(
            rule=UNFINISHED_DISPATCH_RULE,
            status="fail",
            explanation=explanation,
            hint="get its result, or say that there is none",
            related=_list_last_places(incomplete),
        )
        return self._downgrade_if_uncertain(claim, failure)

    def _downgrade_if_uncertain(self, claim: DispatchClaim, failure: AuditVerdict) -> AuditVerdict:
        """Turn a failure into a pending verdict if a dispatch may have gone unseen."""
        uncertainty = self._find_unseen_dispatch(claim)
        if not uncertainty:
            return failure
        reason, _ = uncertainty
        explanation = f"{failure.explanation}, though {reason}"
        return failure._replace(status="pending", explanation=explanation, hint=_RECEIPTS_HINT)


def _choose_agent_name(mention: AgentMention, dispatches: Sequence[TrackedDispatch], roster_name: str | None) -> str:
    """Return the agent's name as its last dispatch spells it, or else as the roster or the claim does."""
    if not mention.identifying_words:
        return ""
    if dispatches:
        return dispatches[-1].action.agent
    return roster_name or mention.text


def _count_claimed_dispatches(claim: DispatchClaim) -> int:
    return max(claim.mention.agent_count or 1, claim.repeat_count or 1)


def _list_last_group(
    dispatches: Sequence[TrackedDispatch], key: Callable[[TrackedDispatch], int]
) -> list[TrackedDispatch]:
    """Return the dispatches at the end that have the same key as the last one, in their order."""
    last_key = key(dispatches[-1])
    newest_first = islice(reversed(dispatches), _MAX_EXAMINED_DISPATCHES)
    group = list(takewhile(lambda dispatch: key(dispatch) == last_key, newest_first))
    return group[::-1]


def _check_last_batch(batch: Sequence[TrackedDispatch]) -> AuditVerdict | None:
    """Return a pending verdict if an agent that completed earlier did not complete in its last batch.

    The claim may then be about either dispatch.
    """
    if any(dispatch.outcome == "completed" or not dispatch.is_end_observable for dispatch in batch):
        return None
    location = _format_location(batch[-1])
    outcome = _OUTCOME_PHRASES[batch[-1].outcome]
    return AuditVerdict(
        rule=UNFINISHED_DISPATCH_RULE,
        status="pending",
        explanation=f"its last dispatch, at {location}, {outcome}, though an earlier one completed",
        hint="say which of them gave this result",
        related=_list_last_places(batch),
    )


def _describe_incomplete(incomplete: Sequence[TrackedDispatch], total_count: int) -> str:
    """Return a phrase that says how the incomplete dispatches ended."""
    last = incomplete[-1]
    if total_count == 1:
        return f"the dispatch at {_format_location(last)} {_OUTCOME_PHRASES[last.outcome]}"
    outcome_counts = Counter(_OUTCOME_PHRASES[dispatch.outcome] for dispatch in incomplete)
    outcomes = format_list(f"{count} {outcome}" for outcome, count in outcome_counts.items())
    return f"of {total_count} dispatches, {outcomes}"


def _format_location(dispatch: TrackedDispatch) -> str:
    """Return the dispatch's line, or the path of its receipt, which has no line."""
    return f"line {dispatch.place.line}" if dispatch.place.line else dispatch.place.path


def _list_last_places(dispatches: Sequence[TrackedDispatch]) -> tuple[Place, ...]:
    return tuple(dispatch.place for dispatch in dispatches[-_MAX_RELATED_PLACES:])
