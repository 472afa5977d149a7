"""Track the signs that a claim about an agent rests on something other than a recognized dispatch."""

import re
from collections import deque

from tallymark.agents.audit.dispatch_claims import DispatchClaim
from tallymark.agents.audit.word_lists import make_alternation
from tallymark.model.findings import Place
from tallymark.syntax.agent_names import split_name_words
from tallymark.util.regexes import lazy_regex

_MAX_TEXT_LENGTH = 40_000
_MAX_TOTAL_OUTPUT_SIZE = 400_000
# Added to the size of each output, so that the limit on their total size also limits their number.
_OUTPUT_OVERHEAD = 200

# Matches "approved" or "finished".
_WORK_VERB_PATTERN = make_alternation(
    "approved signed reviewed found confirmed reported flagged said says noted completed finished launched dispatched"
)
# What follows an agent's name in a report of its work. Matches " has just approved".
_WORK_REPORT_PATTERN = rf"[^\n]{{0,30}}?\b{_WORK_VERB_PATTERN}"
# A user passes on someone else's review. Matches "reviewer has flagged", "review comments" or "feedback from".
_RELAYED_REVIEW = lazy_regex(
    rf"(?i)\b(?:reviewer|agent)s?\W+(?:has |have )?{_WORK_VERB_PATTERN}|\breview (?:comments?|feedback|findings)"
    r"|\b(?:comments?|feedback) (?:from|on|by)\b|\bPR (?:comment|feedback)"
)
# The name of a tool that may start an agent. Matches in "run_subagent" or "mcp__team__delegate_task".
_DISPATCHING_TOOL = lazy_regex(
    r"(?i)(?:\A|__)(?:workflow|sendmessage|send_input|codex|(?:delegate|dispatch|handoff|transfer_to)\w*"
    r"|(?:spawn|run|call|invoke|ask|launch|use|start|resume)_?(?:sub_?)?agents?\w*|sub_?agent)\Z"
)


class OtherSourceTracker:
    """Remembers what the speaker has read, and the calls that may have started an agent by another route."""

    def __init__(self) -> None:
        self._outputs: deque[tuple[str, Place]] = deque()  # The latest outputs, in lower case.
        self._total_output_size = 0
        self._last_relayed_review: Place | None = None
        self._last_call_by_tool: dict[str, tuple[str, Place]] = {}  # The keys have no case or punctuation.
        self._last_possible_dispatch: tuple[str, Place] | None = None

    def record_prompt(self, text: str, place: Place) -> None:
        """Remember a user's prompt if it passes on someone else's review."""
        if _RELAYED_REVIEW.search(text[:_MAX_TEXT_LENGTH]):
            self._last_relayed_review = place

    def record_output(self, text: str, place: Place, is_remote: bool) -> None:
        """Remember the output of a call. `is_remote` is for pull requests and the like, whose reviewers are people."""
        output = text[:_MAX_TEXT_LENGTH].lower()
        self._outputs.append((output, place))
        self._total_output_size += len(output) + _OUTPUT_OVERHEAD
        while self._total_output_size > _MAX_TOTAL_OUTPUT_SIZE:
            oldest_output, _ = self._outputs.popleft()
            self._total_output_size -= len(oldest_output) + _OUTPUT_OVERHEAD
        if is_remote and ("review" in output or "comment" in output):
            self._last_relayed_review = place

    def record_call(self, tool: str, place: Place, may_dispatch: bool = False) -> None:
        """Remember a call that is not a recognized dispatch. Arguments may follow the tool's name, after a space."""
        self._last_call_by_tool["".join(split_name_words(tool))] = (tool, place)
        if may_dispatch or _DISPATCHING_TOOL.search(tool.partition(" ")[0]):
            self._last_possible_dispatch = (tool, place)

    def find_possible_dispatch(self, claim: DispatchClaim) -> tuple[str, Place] | None:
        """Return a reason and a place if some call may be the claimed dispatch, though it is not recognized as one."""
        call = self._find_call_named_after(claim.mention.normalized_name) or self._last_possible_dispatch
        if not call:
            return None
        tool, place = call
        return f"the call of `{tool}` at line {place.line} may be one", place

    def find_other_source(self, claim: DispatchClaim, is_an_agent: bool) -> tuple[str, Place] | None:
        """Return a reason and a place if the speaker may only be repeating something that it has read.

        If the mention is known to be an agent, an output must also report its work. That the agent exists is no
        evidence that it did anything.
        """
        place = self._find_output_about(claim.mention.text.lower(), needs_work_report=is_an_agent)
        if not place and not (claim.mention.is_name and is_an_agent):
            place = self._last_relayed_review
        if not place:
            return None
        return f"this may repeat what was read at line {place.line}", place

    def _find_call_named_after(self, normalized_name: str) -> tuple[str, Place] | None:
        if len(normalized_name) <= 3:  # So short a name would be found by chance.
            return None
        return next((call for tool, call in self._last_call_by_tool.items() if normalized_name in tool), None)

    def _find_output_about(self, name: str, needs_work_report: bool) -> Place | None:
        """Return the place of the latest output that has the name as a whole word."""
        pattern = rf"(?<![\w-]){re.escape(name)}(?![\w-])"
        if needs_work_report:
            pattern += _WORK_REPORT_PATTERN
        for output, place in reversed(self._outputs):
            if name in output and re.search(pattern, output):
                return place
        return None
