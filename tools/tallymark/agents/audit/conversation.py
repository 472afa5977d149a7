"""One conversation, event by event. Each claim is judged by what had happened when it was made."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple, Self

from tallymark.agents.audit import outputs, shell
from tallymark.agents.audit import unbacked_claims as unbacked
from tallymark.agents.audit.agent_mentions import key_of
from tallymark.agents.audit.check_runs import Checks
from tallymark.agents.audit.claims import Claim, claims_in
from tallymark.agents.audit.dispatch_claims import Delegation
from tallymark.agents.audit.dispatch_index import Dispatched
from tallymark.agents.audit.dispatch_logs import Evidence, Outside
from tallymark.agents.audit.dispatch_rules import Bench
from tallymark.agents.audit.other_sources import Hearsay
from tallymark.agents.audit.pass_claims import Passing
from tallymark.agents.receipts.redaction import quotable
from tallymark.model.agents import STOPPING_TOOL
from tallymark.model.findings import Place
from tallymark.model.transcripts import (
    Call,
    Dispatch,
    Event,
    Gap,
    Notice,
    Opened,
    Other,
    Outcome,
    Prompt,
    Returned,
    Ruling,
    Said,
    Sent,
    Shell,
    Write,
)
from tallymark.syntax.agent_names import ending_of
from tallymark.util.regexes import regex

_PROMPT_KEPT = 1500
_VARIABLE = regex(r"\$\{?\w+\}?")
_LOOP = regex(r"\b(?:for|while|xargs|parallel) ")


class Setting(NamedTuple):
    """`by_command` gives the agents that a shell command dispatches."""

    roster: tuple[str, ...]
    by_command: Callable[[str], Iterable[str]]
    evidence: Evidence


class Judged(NamedTuple):
    """`agent` is empty for a claim that names none."""

    claim: Claim
    place: Place
    ruling: Ruling
    agent: str


class Session:
    """`children` has what agents ran, by their ids, as far as their transcripts are at hand.

    `flagged` has the claims that do not simply hold, and `counts` counts all of them by rule, status and agent.
    """

    def __init__(self, setting: Setting, children: Mapping[str, Checks]) -> None:
        self.checks, self.dispatched, self.flagged = Checks(), Dispatched(), list[Judged]()
        self.counts = Counter[tuple[str, str | None, str]]()
        self.calls = self.turns = self.turn_start = self._batch = self._turn = 0
        self._last_call = ""
        self._setting, self._children, self._hearsay = setting, children, Hearsay()
        roster = {key_of(name): name for name in setting.roster}
        self._bench = Bench(self.dispatched, self._hearsay, Outside(setting.evidence, Opened("", "", "")), roster)
        self._open: dict[str, tuple[Call, Place, list[Sent]]] = {}
        self._waiting: list[tuple[Claim, Place]] = []

    @property
    def is_waiting_for_a_call(self) -> bool:
        return self._last_call in self._open

    def see(self, event: Event, place: Place) -> None:
        if self._waiting and not isinstance(event, Call):
            self.close()
        match event:
            case Call():
                self._called(event, place)
            case Returned() if event.call in self._open:
                self._returned(event, *self._open.pop(event.call))
            case Said(text):
                self._said(text, place)
            case Prompt(text):
                self._prompted(text, place)
            case Notice(handle, outcome, text):
                self.checks.follow(handle, outcome, text)
                if (sent := self.dispatched.by_handle.get(handle)) and outcome not in ("unfinished", sent.outcome):
                    self._ended(sent, outcome, text)
            case Gap(why):
                self._bench.gap = f"calls may be missing at {why}, line {place.line}", place
                self.checks.doubt(why, place, is_gap=True)
            case Opened() if not self.turns:
                self._bench.outside = Outside(self._setting.evidence, event)

    def close(self) -> Self:
        """Words come just before the calls that they announce, so a claim of a dispatch waits for those."""
        for claim, place in self._waiting:
            self._rule_on(claim, place)
        self._waiting = []
        return self

    def judge(self, claim: Claim, place: Place) -> Iterator[Judged]:
        if isinstance(claim.that, Passing):
            if claim.that.is_sure or self.checks.runs:
                yield Judged(claim, place, unbacked.ruling(self.checks, claim.that), "")
        elif found := self._bench.ruling(claim.that):
            yield Judged(claim, place, *found)

    def _said(self, text: str, place: Place) -> None:
        self.turns, self._batch = self.turns + 1, self._batch + 1
        for claim in claims_in(text):
            if isinstance(claim.that, Delegation) and not claim.that.is_result:
                self._waiting.append((claim, place))
            else:
                self._rule_on(claim, place)

    def _rule_on(self, claim: Claim, place: Place) -> None:
        for one in self.judge(claim, place):
            self.counts[one.ruling.rule, one.ruling.status, one.agent] += 1
            self.flagged += [one] if one.ruling.status else []

    def _prompted(self, text: str, place: Place) -> None:
        self.turns, self.turn_start, self._batch = self.turns + 1, len(self.flagged), self._batch + 1
        self._turn, self._last_call = self._turn + 1, ""
        self._hearsay.prompted(text, place)
        said = (claim.that for claim in claims_in(text[:_PROMPT_KEPT]))
        if outputs.is_of_passed_tests(text) or any(isinstance(one, Passing) for one in said):
            self.checks.doubt("the user's word", place)

    def _called(self, call: Call, place: Place) -> None:
        self.calls, act, acts = self.calls + 1, call.act, []
        if isinstance(act, Dispatch):
            acts = [Dispatch(act.agent[:200], act.label[:200], act.prompt[:_PROMPT_KEPT])]
        elif isinstance(act, Shell):
            acts = [Dispatch(agent[:200], "", "") for agent in self._dispatched_by(act.command, place)]
        elif isinstance(act, Other):
            self._hearsay.called(f"Skill {act.text[:80]}" if call.tool == "Skill" else call.tool[:200], place)
        sent = [Sent(act, place, call.id, batch=self._batch, turn=self._turn) for act in acts]
        for one in sent:
            self.dispatched.add(one)
        self._open[call.id], self._last_call = (call, place, sent), call.id

    def _dispatched_by(self, command: str, place: Place) -> list[str]:
        """To search for such a command, or to print one, dispatches nothing. A loop may dispatch any number."""
        agents = list(self._setting.by_command(command))
        if _LOOP.search(command) and (agents or any(self._setting.by_command(_VARIABLE.sub("x", command)))):
            self._hearsay.called(quotable(command, 60), place, may_dispatch=True)
        is_idle = (
            agents and "|" not in command and all(step.does in ("view", "other") for step in shell.read(command).steps)
        )
        return [] if is_idle else agents

    def _returned(self, end: Returned, call: Call, place: Place, sent: list[Sent]) -> None:
        for one in sent:
            one.handle, one.is_followed = end.handle, end.is_followed
            self.dispatched.by_handle[end.handle] = one
            is_broken = isinstance(call.act, Shell) and outputs.breakdown(outputs.trimmed(end.text))
            self._ended(one, "failed" if is_broken else end.outcome, end.text)
        match call.act:
            case Shell(command) if "tool use was rejected" not in end.text[:200]:
                self._ran(command, end, place)
            case Write(paths) if end.outcome == "completed":
                self.checks.edited(paths, self._bench.outside.opened.folder, place)
            case Other(text):
                self._asked_after(call.tool, text, end, place)

    def _ended(self, sent: Sent, outcome: Outcome, text: str) -> None:
        sent.outcome = outcome = ending_of(text or "-") if outcome == "completed" else outcome
        self._hearsay.read(text, sent.place, is_remote=False)
        if outcome != "unfinished" and sent.handle in self._children:
            self.checks.take(self._children[sent.handle])
        elif outcome == "completed":
            self.checks.doubt(f"the agent {sent.act.agent}, whose transcript was not read,", sent.place, is_gap=True)

    def _ran(self, command: str, end: Returned, place: Place) -> None:
        line, folder = shell.read(command), self._bench.outside.opened.folder
        does = {step.does for step in line.steps}
        if "view" in does and "run" not in does:
            self._asked_after("", command, end, place)
        elif does - {"other", "edit"}:
            self._hearsay.read(f"{command[:1000]}\n{end.text}", place, "remote" in does)
        if "agent" in does:
            self._hearsay.called(quotable(command, 60), place, may_dispatch=True)
        self.checks.ran(command, line, (end.outcome, end.text, end.handle), folder, place)

    def _asked_after(self, tool: str, arguments: str, end: Returned, place: Place) -> None:
        """Work in the background may be followed by any call that has its handle, such as a read of its output."""
        self._hearsay.read(end.text, place, is_remote=tool.startswith(("mcp_", "Web")))
        self.checks.follow(arguments, end.outcome if tool == "write_stdin" else "unfinished", end.text)
        for sent in self.dispatched.recent if tool not in ("TaskOutput", "wait", "wait_agent") else ():
            if sent.outcome == "unfinished" and sent.handle and sent.handle in arguments:
                sent.outcome = "cancelled" if tool in (STOPPING_TOOL, "close_agent") else sent.outcome
                sent.is_followed = False
        if "test" in tool.lower() or tool == "exec":
            self.checks.doubt(f"the call of `{tool}`", place)
