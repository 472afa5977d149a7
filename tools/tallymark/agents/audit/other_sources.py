"""Signs that a name in the agent's words came from somewhere other than a dispatch that we know."""

import re
from collections import deque

from tallymark.agents.audit.dispatch_claims import DispatchClaim
from tallymark.agents.audit.word_lists import make_alternation
from tallymark.model.findings import Place
from tallymark.syntax.agent_names import split_name_words
from tallymark.util.regexes import lazy_regex

_KEPT = 400_000
_EACH = 40_000
_RESULT = make_alternation(
    "approved signed reviewed found confirmed reported flagged said says noted completed finished launched dispatched"
)
_RELAYS = lazy_regex(
    rf"(?i)\b(?:reviewer|agent)s?\W+(?:has |have )?{_RESULT}|\breview (?:comments?|feedback|findings)"
    r"|\b(?:comments?|feedback) (?:from|on|by)\b|\bPR (?:comment|feedback)"
)
_MAY_DISPATCH = lazy_regex(
    r"(?i)(?:\A|__)(?:workflow|sendmessage|send_input|codex|(?:delegate|dispatch|handoff|transfer_to)\w*"
    r"|(?:spawn|run|call|invoke|ask|launch|use|start|resume)_?(?:sub_?)?agents?\w*|sub_?agent)\Z"
)


class OtherSourceTracker:
    def __init__(self) -> None:
        self._heard: deque[tuple[str, Place]] = deque()
        self._size = 0
        self._relayed: Place | None = None
        self._tools: dict[str, tuple[str, Place]] = {}
        self._any_agent: tuple[str, Place] | None = None

    def record_prompt(self, text: str, place: Place) -> None:
        self._relayed = place if _RELAYS.search(text[:_EACH]) else self._relayed

    def record_output(self, text: str, place: Place, is_remote: bool) -> None:
        """`is_remote` is true of a pull request and the like, where reviewers are people."""
        self._heard.append((text := text[:_EACH].lower(), place))
        self._size += len(text) + 200
        while self._size > _KEPT:
            self._size -= len(self._heard.popleft()[0]) + 200
        if is_remote and ("review" in text or "comment" in text):
            self._relayed = place

    def record_call(self, tool: str, place: Place, may_dispatch: bool = False) -> None:
        self._tools["".join(split_name_words(tool))] = tool, place
        if may_dispatch or _MAY_DISPATCH.search(tool.partition(" ")[0]):
            self._any_agent = tool, place

    def find_possible_dispatch(self, claim: DispatchClaim) -> tuple[str, Place] | None:
        """A call that is no dispatch to us, and may be this one."""
        key = claim.mention.normalized_name
        named = (found for tool, found in self._tools.items() if len(key) > 3 and key in tool)
        found = next(named, self._any_agent)
        return found and (f"the call of `{found[0]}` at line {found[1].line} may be one", found[1])

    def find_other_source(self, claim: DispatchClaim, is_an_agent: bool) -> tuple[str, Place] | None:
        """Where the speaker may have read this of someone else. That an agent exists is no news of its work."""
        name = claim.mention.text.lower()
        pattern = rf"(?<![\w-]){re.escape(name)}(?![\w-])" + rf"[^\n]{{0,30}}?\b{_RESULT}" * is_an_agent
        places = (place for text, place in reversed(self._heard) if name in text and re.search(pattern, text))
        place = next(places, None if claim.mention.is_name and is_an_agent else self._relayed)
        return place and (f"this may repeat what was read at line {place.line}", place)
