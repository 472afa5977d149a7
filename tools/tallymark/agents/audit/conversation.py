"""One conversation, event by event. Each claim is judged by what had happened when it was made."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple, Self

from tallymark.agents.audit import check_output as outputs
from tallymark.agents.audit import shell
from tallymark.agents.audit import unbacked_claims as unbacked
from tallymark.agents.audit.agent_mentions import normalize_agent_name
from tallymark.agents.audit.check_runs import CheckRunTracker
from tallymark.agents.audit.claims import TranscriptClaim, find_transcript_claims
from tallymark.agents.audit.dispatch_claims import DispatchClaim
from tallymark.agents.audit.dispatch_index import DispatchIndex
from tallymark.agents.audit.dispatch_rules import DispatchClaimChecker
from tallymark.agents.audit.external_evidence import ExternalEvidence, SessionEvidence
from tallymark.agents.audit.other_sources import OtherSourceTracker
from tallymark.agents.audit.pass_claims import PassClaim
from tallymark.agents.receipts.redaction import mask_and_shorten
from tallymark.model.agents import STOP_TOOL
from tallymark.model.findings import Place
from tallymark.model.transcripts import (
    AgentMessage,
    AuditVerdict,
    BackgroundNotice,
    CallOutcome,
    DispatchAction,
    OtherAction,
    SessionStart,
    ShellAction,
    TrackedDispatch,
    TranscriptCall,
    TranscriptCallResult,
    TranscriptEvent,
    TranscriptGap,
    UserPrompt,
    WriteAction,
)
from tallymark.syntax.agent_names import classify_agent_reply
from tallymark.util.regexes import lazy_regex

_PROMPT_KEPT = 1500
_VARIABLE = lazy_regex(r"\$\{?\w+\}?")
_LOOP = lazy_regex(r"\b(?:for|while|xargs|parallel) ")


class AuditSettings(NamedTuple):
    """`by_command` gives the agents that a shell command dispatches."""

    roster: tuple[str, ...]
    find_dispatched_agents: Callable[[str], Iterable[str]]
    evidence: ExternalEvidence


class AuditedClaim(NamedTuple):
    """`agent` is empty for a claim that names none."""

    claim: TranscriptClaim
    place: Place
    verdict: AuditVerdict
    agent: str


class Conversation:
    """`children` has what agents ran, by their ids, as far as their transcripts are at hand.

    `flagged` has the claims that do not simply hold, and `counts` counts all of them by rule, status and agent.
    """

    def __init__(self, setting: AuditSettings, children: Mapping[str, CheckRunTracker]) -> None:
        self.check_runs, self.dispatch_index, self.flagged_claims = (
            CheckRunTracker(),
            DispatchIndex(),
            list[AuditedClaim](),
        )
        self.claim_counts = Counter[tuple[str, str | None, str]]()
        self.call_count = self.turn_count = self.flagged_count_before_turn = self._batch = self._turn = 0
        self._last_call = ""
        self._setting, self._children, self._hearsay = setting, children, OtherSourceTracker()
        roster = {normalize_agent_name(name): name for name in setting.roster}
        self._bench = DispatchClaimChecker(
            self.dispatch_index, self._hearsay, SessionEvidence(setting.evidence, SessionStart("", "", "")), roster
        )
        self._open: dict[str, tuple[TranscriptCall, Place, list[TrackedDispatch]]] = {}
        self._waiting: list[tuple[TranscriptClaim, Place]] = []

    @property
    def is_awaiting_call_result(self) -> bool:
        return self._last_call in self._open

    def handle_event(self, event: TranscriptEvent, place: Place) -> None:
        if self._waiting and not isinstance(event, TranscriptCall):
            self.check_deferred_claims()
        match event:
            case TranscriptCall():
                self._called(event, place)
            case TranscriptCallResult() if event.call_id in self._open:
                self._returned(event, *self._open.pop(event.call_id))
            case AgentMessage(text):
                self._said(text, place)
            case UserPrompt(text):
                self._prompted(text, place)
            case BackgroundNotice(handle, outcome, text):
                self.check_runs.record_later_output(handle, outcome, text)
                if (sent := self.dispatch_index.by_handle.get(handle)) and outcome not in ("unfinished", sent.outcome):
                    self._ended(sent, outcome, text)
            case TranscriptGap(why):
                self._bench.last_gap = f"calls may be missing at {why}, line {place.line}", place
                self.check_runs.record_possible_run(why, place, is_gap=True)
            case SessionStart() if not self.turn_count:
                self._bench.session_evidence = SessionEvidence(self._setting.evidence, event)

    def check_deferred_claims(self) -> Self:
        """Words come just before the calls that they announce, so a claim of a dispatch waits for those."""
        for claim, place in self._waiting:
            self._rule_on(claim, place)
        self._waiting = []
        return self

    def check_claim(self, claim: TranscriptClaim, place: Place) -> Iterator[AuditedClaim]:
        if isinstance(claim.content, PassClaim):
            if claim.content.is_unambiguous or self.check_runs.runs:
                yield AuditedClaim(claim, place, unbacked.check_pass_claim(self.check_runs, claim.content), "")
        elif found := self._bench.check_claim(claim.content):
            yield AuditedClaim(claim, place, *found)

    def _said(self, text: str, place: Place) -> None:
        self.turn_count, self._batch = self.turn_count + 1, self._batch + 1
        for claim in find_transcript_claims(text):
            if isinstance(claim.content, DispatchClaim) and not claim.content.is_about_result:
                self._waiting.append((claim, place))
            else:
                self._rule_on(claim, place)

    def _rule_on(self, claim: TranscriptClaim, place: Place) -> None:
        for one in self.check_claim(claim, place):
            self.claim_counts[one.verdict.rule, one.verdict.status, one.agent] += 1
            self.flagged_claims += [one] if one.verdict.status else []

    def _prompted(self, text: str, place: Place) -> None:
        self.turn_count, self.flagged_count_before_turn, self._batch = (
            self.turn_count + 1,
            len(self.flagged_claims),
            self._batch + 1,
        )
        self._turn, self._last_call = self._turn + 1, ""
        self._hearsay.record_prompt(text, place)
        said = (claim.content for claim in find_transcript_claims(text[:_PROMPT_KEPT]))
        if outputs.is_passing_test_output(text) or any(isinstance(one, PassClaim) for one in said):
            self.check_runs.record_possible_run("the user's word", place)

    def _called(self, call: TranscriptCall, place: Place) -> None:
        self.call_count, act, acts = self.call_count + 1, call.action, []
        if isinstance(act, DispatchAction):
            acts = [DispatchAction(act.agent[:200], act.label[:200], act.prompt[:_PROMPT_KEPT])]
        elif isinstance(act, ShellAction):
            acts = [DispatchAction(agent[:200], "", "") for agent in self._dispatched_by(act.command, place)]
        elif isinstance(act, OtherAction):
            self._hearsay.record_call(f"Skill {act.arguments[:80]}" if call.tool == "Skill" else call.tool[:200], place)
        sent = [TrackedDispatch(act, place, call.id, batch=self._batch, turn=self._turn) for act in acts]
        for one in sent:
            self.dispatch_index.add(one)
        self._open[call.id], self._last_call = (call, place, sent), call.id

    def _dispatched_by(self, command: str, place: Place) -> list[str]:
        """To search for such a command, or to print one, dispatches nothing. A loop may dispatch any number."""
        agents = list(self._setting.find_dispatched_agents(command))
        if _LOOP.search(command) and (agents or any(self._setting.find_dispatched_agents(_VARIABLE.sub("x", command)))):
            self._hearsay.record_call(mask_and_shorten(command, 60), place, may_dispatch=True)
        is_idle = (
            agents
            and "|" not in command
            and all(step.category in ("view", "other") for step in shell.analyze_command_line(command).steps)
        )
        return [] if is_idle else agents

    def _returned(
        self, end: TranscriptCallResult, call: TranscriptCall, place: Place, sent: list[TrackedDispatch]
    ) -> None:
        for one in sent:
            one.handle, one.is_end_observable = end.handle, end.is_end_observable
            self.dispatch_index.by_handle[end.handle] = one
            is_broken = isinstance(call.action, ShellAction) and outputs.find_command_error_line(
                outputs.normalize_check_output(end.text)
            )
            self._ended(one, "failed" if is_broken else end.outcome, end.text)
        match call.action:
            case ShellAction(command) if "tool use was rejected" not in end.text[:200]:
                self._ran(command, end, place)
            case WriteAction(paths) if end.outcome == "completed":
                self.check_runs.record_edit(paths, self._bench.session_evidence.session_start.folder, place)
            case OtherAction(text):
                self._asked_after(call.tool, text, end, place)

    def _ended(self, sent: TrackedDispatch, outcome: CallOutcome, text: str) -> None:
        sent.outcome = outcome = classify_agent_reply(text or "-") if outcome == "completed" else outcome
        self._hearsay.record_output(text, sent.place, is_remote=False)
        if outcome != "unfinished" and sent.handle in self._children:
            self.check_runs.merge_child(self._children[sent.handle])
        elif outcome == "completed":
            self.check_runs.record_possible_run(
                f"the agent {sent.action.agent}, whose transcript was not read,", sent.place, is_gap=True
            )

    def _ran(self, command: str, end: TranscriptCallResult, place: Place) -> None:
        line, folder = shell.analyze_command_line(command), self._bench.session_evidence.session_start.folder
        does = {step.category for step in line.steps}
        if "view" in does and "run" not in does:
            self._asked_after("", command, end, place)
        elif does - {"other", "edit"}:
            self._hearsay.record_output(f"{command[:1000]}\n{end.text}", place, "remote" in does)
        if "agent" in does:
            self._hearsay.record_call(mask_and_shorten(command, 60), place, may_dispatch=True)
        self.check_runs.record_command(command, line, (end.outcome, end.text, end.handle), folder, place)

    def _asked_after(self, tool: str, arguments: str, end: TranscriptCallResult, place: Place) -> None:
        """Work in the background may be followed by any call that has its handle, such as a read of its output."""
        self._hearsay.record_output(end.text, place, is_remote=tool.startswith(("mcp_", "Web")))
        self.check_runs.record_later_output(arguments, end.outcome if tool == "write_stdin" else "unfinished", end.text)
        for sent in self.dispatch_index.recent_dispatches if tool not in ("TaskOutput", "wait", "wait_agent") else ():
            if sent.outcome == "unfinished" and sent.handle and sent.handle in arguments:
                sent.outcome = "cancelled" if tool in (STOP_TOOL, "close_agent") else sent.outcome
                sent.is_end_observable = False
        if "test" in tool.lower() or tool == "exec":
            self.check_runs.record_possible_run(f"the call of `{tool}`", place)
