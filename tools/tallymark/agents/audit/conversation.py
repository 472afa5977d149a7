"""Follow one conversation event by event, and check each claim against what had happened when it was made."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from tallymark.agents.audit import check_output
from tallymark.agents.audit.agent_mentions import normalize_agent_name
from tallymark.agents.audit.check_runs import CheckRunTracker
from tallymark.agents.audit.claims import TranscriptClaim, find_transcript_claims
from tallymark.agents.audit.dispatch_claims import DispatchClaim
from tallymark.agents.audit.dispatch_index import DispatchIndex
from tallymark.agents.audit.dispatch_rules import DispatchClaimChecker
from tallymark.agents.audit.external_evidence import ExternalEvidence, SessionEvidence
from tallymark.agents.audit.other_sources import OtherSourceTracker
from tallymark.agents.audit.pass_claims import PassClaim
from tallymark.agents.audit.shell import analyze_command_line
from tallymark.agents.audit.unbacked_claims import check_pass_claim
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

_MAX_PROMPT_LENGTH = 1500
_MAX_NAME_LENGTH = 200
# `$name` or `${name}`.
_SHELL_VARIABLE = lazy_regex(r"\$\{?\w+\}?")
# The `for ` of `for name in a b`.
_SHELL_LOOP = lazy_regex(r"\b(?:for|while|xargs|parallel) ")


class AuditSettings(NamedTuple):
    """The configuration and external evidence that apply to every conversation of an audit."""

    roster: tuple[str, ...]
    find_dispatched_agents: Callable[[str], Iterable[str]]  # Returns the agents that a shell command dispatches.
    evidence: ExternalEvidence


class AuditedClaim(NamedTuple):
    """A claim with its place and its verdict."""

    claim: TranscriptClaim
    place: Place
    verdict: AuditVerdict
    agent: str  # Empty if the claim names no agent.


class _PendingCall(NamedTuple):
    """A tool call that has no result yet."""

    call: TranscriptCall
    place: Place
    dispatches: list[TrackedDispatch]


class Conversation:
    """The state of one conversation, and the verdicts on its claims so far.

    `child_runs` has the check runs of each dispatched agent whose transcript was read, by the agent's id.
    """

    def __init__(self, settings: AuditSettings, child_runs: Mapping[str, CheckRunTracker]) -> None:
        self.check_runs = CheckRunTracker()
        self.dispatch_index = DispatchIndex()
        self.flagged_claims: list[AuditedClaim] = []  # The claims whose verdict has a status.
        self.flagged_count_before_turn = 0  # The length of `flagged_claims` at the user's latest prompt.
        self.claim_counts: Counter[tuple[str, str | None, str]] = Counter()  # All claims, by rule, status and agent.
        self.call_count = 0
        self.turn_count = 0  # Counts both the user's prompts and the agent's messages.
        self._prompt_count = 0
        self._settings = settings
        self._child_runs = child_runs
        self._other_sources = OtherSourceTracker()
        self._dispatch_checker = DispatchClaimChecker(
            dispatch_index=self.dispatch_index,
            other_sources=self._other_sources,
            session_evidence=SessionEvidence(settings.evidence, SessionStart(session_id="", time="", folder="")),
            roster={normalize_agent_name(name): name for name in settings.roster},
        )
        self._pending_calls: dict[str, _PendingCall] = {}
        self._last_call_id = ""
        self._deferred_claims: list[tuple[TranscriptClaim, Place]] = []

    @property
    def is_awaiting_call_result(self) -> bool:
        """Tell whether the last call since the user's latest prompt has no result yet."""
        return self._last_call_id in self._pending_calls

    @property
    def _session_folder(self) -> str:
        return self._dispatch_checker.session_evidence.session_start.folder

    def handle_event(self, event: TranscriptEvent, place: Place) -> None:
        """Update the state with the next event of the transcript, and check any claims in it."""
        if self._deferred_claims and not isinstance(event, TranscriptCall):
            self.check_deferred_claims()
        match event:
            case TranscriptCall():
                self._handle_call(event, place)
            case TranscriptCallResult() if event.call_id in self._pending_calls:
                self._handle_result(event, self._pending_calls.pop(event.call_id))
            case AgentMessage(text):
                self._handle_message(text, place)
            case UserPrompt(text):
                self._handle_prompt(text, place)
            case BackgroundNotice():
                self._handle_background_notice(event)
            case TranscriptGap(cause):
                self._dispatch_checker.last_gap = (f"calls may be missing at {cause}, line {place.line}", place)
                self.check_runs.record_possible_run(cause, place, is_gap=True)
            case SessionStart() if not self.turn_count:
                self._dispatch_checker.session_evidence = SessionEvidence(self._settings.evidence, event)

    def check_deferred_claims(self) -> None:
        """Check the dispatch claims that were waiting for the calls that follow their message."""
        for claim, place in self._deferred_claims:
            self._record_claim(claim, place)
        self._deferred_claims = []

    def check_claim(self, claim: TranscriptClaim, place: Place) -> Iterator[AuditedClaim]:
        """Yield the verdict on a claim without recording it. Yield nothing if it is about no check or agent."""
        if isinstance(claim.content, PassClaim):
            if claim.content.is_unambiguous or self.check_runs.runs:
                yield AuditedClaim(claim, place, check_pass_claim(self.check_runs, claim.content), agent="")
        elif result := self._dispatch_checker.check_claim(claim.content):
            verdict, agent = result
            yield AuditedClaim(claim, place, verdict, agent)

    def _record_claim(self, claim: TranscriptClaim, place: Place) -> None:
        for audited in self.check_claim(claim, place):
            self.claim_counts[audited.verdict.rule, audited.verdict.status, audited.agent] += 1
            if audited.verdict.status:
                self.flagged_claims.append(audited)

    def _handle_message(self, text: str, place: Place) -> None:
        self.turn_count += 1
        for claim in find_transcript_claims(text):
            if isinstance(claim.content, DispatchClaim) and not claim.content.is_about_result:
                self._deferred_claims.append((claim, place))  # A message comes just before the calls it announces.
            else:
                self._record_claim(claim, place)

    def _handle_prompt(self, text: str, place: Place) -> None:
        self.turn_count += 1
        self._prompt_count += 1
        self.flagged_count_before_turn = len(self.flagged_claims)
        self._last_call_id = ""
        self._other_sources.record_prompt(text, place)
        claims = find_transcript_claims(text[:_MAX_PROMPT_LENGTH])
        if check_output.is_passing_test_output(text) or any(isinstance(claim.content, PassClaim) for claim in claims):
            self.check_runs.record_possible_run("the user's word", place)

    def _handle_background_notice(self, notice: BackgroundNotice) -> None:
        self.check_runs.record_later_output(notice.handle, notice.outcome, notice.text)
        dispatch = self.dispatch_index.by_handle.get(notice.handle)
        if dispatch and notice.outcome not in ("unfinished", dispatch.outcome):
            self._record_dispatch_outcome(dispatch, notice.outcome, notice.text)

    def _handle_call(self, call: TranscriptCall, place: Place) -> None:
        self.call_count += 1
        actions: list[DispatchAction] = []
        match call.action:
            case DispatchAction(agent, label, prompt):
                actions = [_make_short_action(agent, label, prompt)]
            case ShellAction(command):
                actions = [_make_short_action(agent) for agent in self._detect_shell_dispatches(command, place)]
            case OtherAction(arguments) if call.tool == "Skill":
                self._other_sources.record_call(f"Skill {arguments[:80]}", place)
            case OtherAction():
                self._other_sources.record_call(call.tool[:_MAX_NAME_LENGTH], place)
        dispatches = [
            TrackedDispatch(action, place, call.id, batch=self.turn_count, turn=self._prompt_count)
            for action in actions
        ]
        for dispatch in dispatches:
            self.dispatch_index.add(dispatch)
        self._pending_calls[call.id] = _PendingCall(call, place, dispatches)
        self._last_call_id = call.id

    def _detect_shell_dispatches(self, command: str, place: Place) -> list[str]:
        """Return the agents that a shell command dispatches, and record a loop that may dispatch any number of them."""
        find_agents = self._settings.find_dispatched_agents
        agents = list(find_agents(command))
        if _SHELL_LOOP.search(command) and (agents or any(find_agents(_SHELL_VARIABLE.sub("x", command)))):
            self._other_sources.record_call(mask_and_shorten(command, 60), place, may_dispatch=True)
        if agents and _is_passive_command(command):
            return []
        return agents

    def _handle_result(self, result: TranscriptCallResult, pending: _PendingCall) -> None:
        call = pending.call
        for dispatch in pending.dispatches:
            dispatch.handle = result.handle
            dispatch.is_end_observable = result.is_end_observable
            self.dispatch_index.by_handle[result.handle] = dispatch
            outcome = result.outcome
            if isinstance(call.action, ShellAction) and _has_command_error(result.text):
                outcome = "failed"
            self._record_dispatch_outcome(dispatch, outcome, result.text)
        match call.action:
            case ShellAction(command) if "tool use was rejected" not in result.text[:200]:
                self._handle_shell_result(command, result, pending.place)
            case WriteAction(paths) if result.outcome == "completed":
                self.check_runs.record_edit(paths, self._session_folder, pending.place)
            case OtherAction(arguments):
                self._handle_other_result(call.tool, arguments, result, pending.place)

    def _record_dispatch_outcome(self, dispatch: TrackedDispatch, outcome: CallOutcome, reply: str) -> None:
        """Set the outcome of a dispatch and, if it has ended, account for the checks that the agent ran."""
        if outcome == "completed":
            outcome = classify_agent_reply(reply or "-")
        dispatch.outcome = outcome
        self._other_sources.record_output(reply, dispatch.place, is_remote=False)
        if outcome != "unfinished" and dispatch.handle in self._child_runs:
            self.check_runs.merge_child(self._child_runs[dispatch.handle])
        elif outcome == "completed":
            description = f"the agent {dispatch.action.agent}, whose transcript was not read,"
            self.check_runs.record_possible_run(description, dispatch.place, is_gap=True)

    def _handle_shell_result(self, command: str, result: TranscriptCallResult, place: Place) -> None:
        line = analyze_command_line(command)
        categories = {step.category for step in line.steps}
        if "view" in categories and "run" not in categories:
            self._handle_other_result(tool="", arguments=command, result=result, place=place)
        elif categories - {"other", "edit"}:
            text = f"{command[:1000]}\n{result.text}"
            self._other_sources.record_output(text, place, is_remote="remote" in categories)
        if "agent" in categories:
            self._other_sources.record_call(mask_and_shorten(command, 60), place, may_dispatch=True)
        self.check_runs.record_command(command, line, result, folder=self._session_folder, place=place)

    def _handle_other_result(self, tool: str, arguments: str, result: TranscriptCallResult, place: Place) -> None:
        """Handle a call that may follow up on background work by naming its handle, such as a read of its output."""
        self._other_sources.record_output(result.text, place, is_remote=tool.startswith(("mcp_", "Web")))
        # Only `write_stdin` returns the outcome of the command that it polls.
        run_outcome: CallOutcome = result.outcome if tool == "write_stdin" else "unfinished"
        self.check_runs.record_later_output(arguments, run_outcome, result.text)
        if tool not in ("TaskOutput", "wait", "wait_agent"):  # Their results are parsed into background notices.
            self._mark_mentioned_dispatches(tool, arguments)
        if "test" in tool.lower() or tool == "exec":
            self.check_runs.record_possible_run(f"the call of `{tool}`", place)

    def _mark_mentioned_dispatches(self, tool: str, arguments: str) -> None:
        """Mark each unfinished dispatch whose handle is in the arguments as possibly ended, or as stopped."""
        for dispatch in self.dispatch_index.recent_dispatches:
            if dispatch.outcome == "unfinished" and dispatch.handle and dispatch.handle in arguments:
                dispatch.is_end_observable = False
                if tool in (STOP_TOOL, "close_agent"):
                    dispatch.outcome = "cancelled"


def _make_short_action(agent: str, label: str = "", prompt: str = "") -> DispatchAction:
    return DispatchAction(agent[:_MAX_NAME_LENGTH], label[:_MAX_NAME_LENGTH], prompt[:_MAX_PROMPT_LENGTH])


def _is_passive_command(command: str) -> bool:
    """Tell whether a command runs no script or agent, as when it only prints or searches for a dispatch command."""
    if "|" in command:
        return False
    return all(step.category in ("view", "other") for step in analyze_command_line(command).steps)


def _has_command_error(output: str) -> bool:
    return bool(check_output.find_command_error_line(check_output.normalize_check_output(output)))
