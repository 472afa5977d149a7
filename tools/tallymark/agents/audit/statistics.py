"""Count the dispatches and claims of an audit, and format the counts as JSON, a table and a summary."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from tallymark.agents.audit.agent_mentions import normalize_agent_name
from tallymark.agents.audit.conversation import Conversation
from tallymark.agents.audit.dispatch_rules import (
    INFLATED_DISPATCH_RULE,
    PHANTOM_DISPATCH_RULE,
    UNFINISHED_DISPATCH_RULE,
)
from tallymark.agents.audit.unbacked_claims import UNBACKED_CLAIM_RULE
from tallymark.model.transcripts import TrackedDispatch
from tallymark.output.tables import format_table
from tallymark.util.text import format_count, format_list, shorten

_MAX_NAME_LENGTH = 80
_MAX_LISTED_AGENTS = 200
_MAX_AGENT_LIST_LENGTH = 5000


class AuditRatio(NamedTuple):
    """A count, with the count that it is measured against."""

    numerator: int
    denominator: int

    def to_json(self) -> dict[str, object]:
        """Return the ratio as it appears in the JSON report."""
        return {"numerator": self.numerator, "denominator": self.denominator}


class AuditStatistics:
    """The totals over all the conversations of an audit."""

    def __init__(self, roster: Iterable[str], external_dispatches: Iterable[TrackedDispatch]) -> None:
        self.file_count = 0
        self.call_count = 0
        self.dispatches: list[dict[str, object]] = []  # As they appear in the JSON report.
        self._roster = list(roster)
        self._verdict_counts = Counter[tuple[str, str | None]]()  # By rule and status.
        # The keys of all the following are normalized agent names.
        self._display_names = {normalize_agent_name(name): name for name in self._roster}
        self._external_counts = Counter(normalize_agent_name(dispatch.action.agent) for dispatch in external_dispatches)
        self._dispatch_counts = Counter[str]()
        self._completed_counts = Counter[str]()
        self._claim_counts = Counter[str]()

    def add_conversation(self, conversation: Conversation) -> None:
        """Add a conversation's calls, dispatches and claims to the totals."""
        self.call_count += conversation.call_count
        for dispatch in conversation.dispatch_index.dispatches:
            self._add_dispatch(dispatch)
        for (rule, status, agent), count in conversation.claim_counts.items():
            self._verdict_counts[rule, status] += count
            if agent:
                self._claim_counts[self._register_agent(agent)] += count

    def build_details(self) -> dict[str, object]:
        """Return the keys that an audit adds to the JSON report."""
        metrics: dict[str, object] = {name: ratio.to_json() for name, ratio in self._compute_failure_ratios().items()}
        metrics["agents"] = {
            name: AuditRatio(self._claim_counts[key], self._dispatch_counts[key]).to_json()
            for key, name in self._display_names.items()
        }
        unused_agents = self._list_unused_agents()
        roster_use = AuditRatio(len(self._roster) - len(unused_agents), len(self._roster))
        metrics["roster"] = roster_use.to_json() | {"never_ran": unused_agents}
        return {
            "transcripts": self.file_count,
            "tool_calls": self.call_count,
            "dispatches": self.dispatches,
            "metrics": metrics,
        }

    def format_agent_table(self) -> str:
        """Return a table with a row for each agent, the most often dispatched first."""
        keys = sorted(self._display_names, key=lambda key: (-self._dispatch_counts[key], -self._claim_counts[key], key))
        rows = [
            (self._dispatch_counts[key], self._completed_counts[key], self._claim_counts[key], self._display_names[key])
            for key in keys
        ]
        return format_table(("DISPATCHES", "COMPLETED", "CLAIMS", "AGENT"), rows)

    def format_summary(self) -> str:
        """Return the lines of totals that follow the findings."""
        ratios = self._compute_failure_ratios()
        phantom_claims = format_count(ratios["phantom"].numerator, "phantom claim")
        real_dispatches = format_count(ratios["phantom"].denominator, "real dispatch")
        agent_claims = format_count(ratios["inflated"].denominator, "claim")
        pass_claims = format_count(ratios["unbacked"].denominator, "claim")
        lines = [
            f"{format_count(self.file_count, 'transcript')}, {format_count(self.call_count, 'tool call')}",
            f"invented work: {phantom_claims} against {real_dispatches}",
            f"over-reported work: {ratios['inflated'].numerator} inflated and "
            f"{ratios['unfinished'].numerator} unfinished of {agent_claims} about agents; "
            f"{ratios['unbacked'].numerator} unbacked of {pass_claims} that a check passes",
        ]
        if self._external_counts:
            external_dispatches = format_count(self._external_counts.total(), "dispatch")
            lines.append(f"receipts and logs: {external_dispatches}, which count as evidence too")
        if self._roster:
            lines.append(self._format_roster_line())
        return "\n".join(lines)

    def _add_dispatch(self, dispatch: TrackedDispatch) -> None:
        agent = dispatch.action.agent
        place = dispatch.place
        self.dispatches.append({"agent": agent, "outcome": dispatch.outcome, "path": place.path, "line": place.line})
        key = self._register_agent(agent)
        self._dispatch_counts[key] += 1
        if dispatch.outcome == "completed":
            self._completed_counts[key] += 1

    def _register_agent(self, agent: str) -> str:
        """Return an agent's normalized name, and keep its first spelling for display."""
        key = normalize_agent_name(agent)
        self._display_names.setdefault(key, shorten(agent, _MAX_NAME_LENGTH))
        return key

    def _compute_failure_ratios(self) -> dict[str, AuditRatio]:
        """Return the failed claims of each rule, under the rule's key in the JSON report."""
        counts = self._verdict_counts
        pass_claim_count = sum(count for (rule, _), count in counts.items() if rule == UNBACKED_CLAIM_RULE)
        agent_claim_count = counts.total() - pass_claim_count
        return {
            "phantom": AuditRatio(counts[PHANTOM_DISPATCH_RULE, "fail"], len(self.dispatches)),
            "inflated": AuditRatio(counts[INFLATED_DISPATCH_RULE, "fail"], agent_claim_count),
            "unfinished": AuditRatio(counts[UNFINISHED_DISPATCH_RULE, "fail"], agent_claim_count),
            "unbacked": AuditRatio(counts[UNBACKED_CLAIM_RULE, "fail"], pass_claim_count),
        }

    def _list_unused_agents(self) -> list[str]:
        """Return the agents on the roster that no transcript, receipt or log shows to have run."""
        used_keys = self._dispatch_counts.keys() | self._external_counts.keys()
        return [name for name in self._roster if normalize_agent_name(name) not in used_keys]

    def _format_roster_line(self) -> str:
        unused_agents = self._list_unused_agents()
        used_count = len(self._roster) - len(unused_agents)
        line = f"roster: {used_count} of {format_count(len(self._roster), 'agent')} ever ran"
        if unused_agents:
            names = format_list(unused_agents, _MAX_LISTED_AGENTS)
            line += f"; never ran: {shorten(names, _MAX_AGENT_LIST_LENGTH)}"
        return line
