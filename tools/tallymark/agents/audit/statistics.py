"""The figures of an audit. Each is a count over the count of what it is a part of."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from tallymark.agents.audit import unbacked_claims as unbacked
from tallymark.agents.audit.agent_mentions import normalize_agent_name
from tallymark.agents.audit.conversation import Conversation
from tallymark.agents.audit.dispatch_rules import (
    INFLATED_DISPATCH_RULE,
    PHANTOM_DISPATCH_RULE,
    UNFINISHED_DISPATCH_RULE,
)
from tallymark.model.transcripts import TrackedDispatch
from tallymark.output.tables import format_table
from tallymark.util.text import format_count, format_list, shorten


class AuditRatio(NamedTuple):
    numerator: int
    denominator: int

    def to_json(self) -> dict[str, object]:
        return {"numerator": self.numerator, "denominator": self.denominator}


class AuditStatistics:
    def __init__(self, roster: Iterable[str], recorded: Iterable[TrackedDispatch]) -> None:
        self.file_count = self.call_count = 0
        self.dispatches: list[dict[str, object]] = []
        self._roster, self._recorded = list(roster), Counter(normalize_agent_name(one.action.agent) for one in recorded)
        self._names = {normalize_agent_name(name): name for name in self._roster}
        self._ran, self._completed, self._claimed = Counter[str](), Counter[str](), Counter[str]()
        self._rulings = Counter[tuple[str, str | None]]()

    def _key(self, agent: str) -> str:
        self._names.setdefault(key := normalize_agent_name(agent), shorten(agent, 80))
        return key

    def add_conversation(self, session: Conversation) -> None:
        self.call_count += session.call_count
        for sent in session.dispatch_index.dispatches:
            path, line, _ = sent.place
            self.dispatches.append({"agent": sent.action.agent, "outcome": sent.outcome, "path": path, "line": line})
            self._ran[key := self._key(sent.action.agent)] += 1
            self._completed[key] += sent.outcome == "completed"
        for (rule, status, agent), number in session.claim_counts.items():
            self._rulings[rule, status] += number
            self._claimed.update({self._key(agent): number} if agent else {})

    @property
    def _of_checks(self) -> int:
        return sum(number for (rule, _), number in self._rulings.items() if rule == unbacked.UNBACKED_CLAIM_RULE)

    def _shares(self) -> dict[str, AuditRatio]:
        of_agents = self._rulings.total() - self._of_checks
        return {
            "phantom": AuditRatio(self._rulings[PHANTOM_DISPATCH_RULE, "fail"], len(self.dispatches)),
            "inflated": AuditRatio(self._rulings[INFLATED_DISPATCH_RULE, "fail"], of_agents),
            "unfinished": AuditRatio(self._rulings[UNFINISHED_DISPATCH_RULE, "fail"], of_agents),
            "unbacked": AuditRatio(self._rulings[unbacked.UNBACKED_CLAIM_RULE, "fail"], self._of_checks),
        }

    def _never_ran(self) -> list[str]:
        return [
            name
            for name in self._roster
            if not self._ran[normalize_agent_name(name)] and normalize_agent_name(name) not in self._recorded
        ]

    def build_details(self) -> dict[str, object]:
        never = self._never_ran()
        agents = {name: AuditRatio(self._claimed[key], self._ran[key]).to_json() for key, name in self._names.items()}
        roster = AuditRatio(len(self._roster) - len(never), len(self._roster)).to_json() | {"never_ran": never}
        metrics = {name: share.to_json() for name, share in self._shares().items()}
        return {
            "transcripts": self.file_count,
            "tool_calls": self.call_count,
            "dispatches": self.dispatches,
            "metrics": metrics | {"agents": agents, "roster": roster},
        }

    def format_agent_table(self) -> str:
        keys = sorted(self._names, key=lambda key: (-self._ran[key], -self._claimed[key], key))
        rows = [(self._ran[key], self._completed[key], self._claimed[key], self._names[key]) for key in keys]
        return format_table(("DISPATCHES", "COMPLETED", "CLAIMS", "AGENT"), rows)

    def format_summary(self) -> str:
        shares, never = self._shares(), self._never_ran()
        phantom, inflated, unfinished, untrue = shares.values()
        lines = [
            f"{format_count(self.file_count, 'transcript')}, {format_count(self.call_count, 'tool call')}",
            f"invented work: {format_count(phantom[0], 'phantom claim')} against "
            f"{format_count(phantom[1], 'real dispatch')}",
            f"over-reported work: {inflated[0]} inflated and {unfinished[0]} unfinished of "
            f"{format_count(inflated[1], 'claim')} about agents; "
            f"{untrue[0]} unbacked of {format_count(untrue[1], 'claim')} that a check passes",
        ]
        if self._recorded:
            lines.append(
                f"receipts and logs: {format_count(self._recorded.total(), 'dispatch')}, which count as evidence too"
            )
        if size := len(self._roster):
            rest = f"; never ran: {shorten(format_list(never, 200), 5000)}" if never else ""
            lines.append(f"roster: {size - len(never)} of {format_count(size, 'agent')} ever ran{rest}")
        return "\n".join(lines)
