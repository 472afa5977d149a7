"""The figures of an audit. Each is a count over the count of what it is a part of."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from tallymark.agents.audit import unbacked_claims as unbacked
from tallymark.agents.audit.agent_mentions import key_of
from tallymark.agents.audit.conversation import Session
from tallymark.agents.audit.dispatch_rules import INFLATED, PHANTOM, UNFINISHED
from tallymark.model.transcripts import Sent
from tallymark.output.tables import table
from tallymark.util.text import counted, listed, shortened


class Share(NamedTuple):
    numerator: int
    denominator: int

    def to_json(self) -> dict[str, object]:
        return {"numerator": self.numerator, "denominator": self.denominator}


class Tally:
    def __init__(self, roster: Iterable[str], recorded: Iterable[Sent]) -> None:
        self.files = self.calls = 0
        self.dispatches: list[dict[str, object]] = []
        self._roster, self._recorded = list(roster), Counter(key_of(one.act.agent) for one in recorded)
        self._names = {key_of(name): name for name in self._roster}
        self._ran, self._completed, self._claimed = Counter[str](), Counter[str](), Counter[str]()
        self._rulings = Counter[tuple[str, str | None]]()

    def _key(self, agent: str) -> str:
        self._names.setdefault(key := key_of(agent), shortened(agent, 80))
        return key

    def add(self, session: Session) -> None:
        self.calls += session.calls
        for sent in session.dispatched.all:
            path, line, _ = sent.place
            self.dispatches.append({"agent": sent.act.agent, "outcome": sent.outcome, "path": path, "line": line})
            self._ran[key := self._key(sent.act.agent)] += 1
            self._completed[key] += sent.outcome == "completed"
        for (rule, status, agent), number in session.counts.items():
            self._rulings[rule, status] += number
            self._claimed.update({self._key(agent): number} if agent else {})

    @property
    def _of_checks(self) -> int:
        return sum(number for (rule, _), number in self._rulings.items() if rule == unbacked.RULE)

    def _shares(self) -> dict[str, Share]:
        of_agents = self._rulings.total() - self._of_checks
        return {
            "phantom": Share(self._rulings[PHANTOM, "fail"], len(self.dispatches)),
            "inflated": Share(self._rulings[INFLATED, "fail"], of_agents),
            "unfinished": Share(self._rulings[UNFINISHED, "fail"], of_agents),
            "unbacked": Share(self._rulings[unbacked.RULE, "fail"], self._of_checks),
        }

    def _never_ran(self) -> list[str]:
        return [name for name in self._roster if not self._ran[key_of(name)] and key_of(name) not in self._recorded]

    def details(self) -> dict[str, object]:
        never = self._never_ran()
        agents = {name: Share(self._claimed[key], self._ran[key]).to_json() for key, name in self._names.items()}
        roster = Share(len(self._roster) - len(never), len(self._roster)).to_json() | {"never_ran": never}
        metrics = {name: share.to_json() for name, share in self._shares().items()}
        return {
            "transcripts": self.files,
            "tool_calls": self.calls,
            "dispatches": self.dispatches,
            "metrics": metrics | {"agents": agents, "roster": roster},
        }

    def table(self) -> str:
        keys = sorted(self._names, key=lambda key: (-self._ran[key], -self._claimed[key], key))
        rows = [(self._ran[key], self._completed[key], self._claimed[key], self._names[key]) for key in keys]
        return table(("DISPATCHES", "COMPLETED", "CLAIMS", "AGENT"), rows)

    def summary(self) -> str:
        shares, never = self._shares(), self._never_ran()
        phantom, inflated, unfinished, untrue = shares.values()
        lines = [
            f"{counted(self.files, 'transcript')}, {counted(self.calls, 'tool call')}",
            f"invented work: {counted(phantom[0], 'phantom claim')} against {counted(phantom[1], 'real dispatch')}",
            f"over-reported work: {inflated[0]} inflated and {unfinished[0]} unfinished of "
            f"{counted(inflated[1], 'claim')} about agents; "
            f"{untrue[0]} unbacked of {counted(untrue[1], 'claim')} that a check passes",
        ]
        if self._recorded:
            lines.append(
                f"receipts and logs: {counted(self._recorded.total(), 'dispatch')}, which count as evidence too"
            )
        if size := len(self._roster):
            rest = f"; never ran: {shortened(listed(never, 200), 5000)}" if never else ""
            lines.append(f"roster: {size - len(never)} of {counted(size, 'agent')} ever ran{rest}")
        return "\n".join(lines)
