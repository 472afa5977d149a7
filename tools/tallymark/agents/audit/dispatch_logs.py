"""`--receipts`: dispatches that our receipts, or a cc-safe-setup log, know of."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tallymark.agents.audit.agent_mentions import Who
from tallymark.agents.audit.dispatch_index import Dispatched
from tallymark.agents.audit.formats.values import decoded, first
from tallymark.model import limits
from tallymark.model.agents import UNNAMED
from tallymark.model.errors import Refusal
from tallymark.model.findings import Finding, Place, Status
from tallymark.model.paths import HOME, RECEIPTS, SIGNERS
from tallymark.model.receipts import Request, Result, path_of
from tallymark.model.transcripts import Dispatch, Opened, Sent
from tallymark.parse.files import strict_text
from tallymark.signing.signers import read_signers
from tallymark.signing.verification import opened, trusted

_NEAR = timedelta(days=1)
_WHAT = f"give a repository with {RECEIPTS}, or the dispatch log of cc-safe-setup"


class Recorded(NamedTuple):
    """A log has a `time` and no `session`."""

    sent: Sent
    session: str
    time: str


@dataclass
class Evidence:
    recorded: list[Recorded] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def add(self, path: Path) -> None:
        try:
            homes = (path, path / HOME, *path.resolve().parents[:2]) if path.exists() else ()
            if home := next((one for one in homes if one.resolve().name == HOME and one.is_dir()), None):
                self._add_receipts(home, [path] if path.is_file() else sorted(home.glob("receipts/*.json")))
            else:
                self._add_logs(path, sorted(path.glob("*.jsonl")) if path.is_dir() else [path])
        except OSError as error:
            raise Refusal(f"the receipts at {path} cannot be read: {error.strerror}", _WHAT) from error

    def _add_receipts(self, home: Path, files: Iterable[Path]) -> None:
        signers, faults = read_signers(strict_text(SIGNERS, _contents(home / "signers")))
        keys, paths = {one.fingerprint: one.key for one in signers}, {path_of(file.stem): file for file in files}
        receipts = trusted({name: opened(name, _contents(file), keys) for name, file in paths.items()}, signers, faults)
        for fault in receipts.faults:
            file = paths.get(fault.place.path if fault.place else "", home / "signers")
            self.findings.append(fault.finding("receipt", Place(file.as_posix())))
        calls: dict[tuple[str, str], Recorded] = {}
        for receipt in receipts.in_order:
            act, place = receipt.act, Place(paths[path_of(receipt.id)].as_posix())
            if isinstance(act, Result) or (isinstance(act, Request) and (act.session, act.call) not in calls):
                outcome = act.outcome if isinstance(act, Result) else "unfinished"
                sent = Sent(Dispatch(act.agent, "", ""), place, act.call, outcome)
                calls[act.session, act.call] = Recorded(sent, act.session, "")
        self.recorded += calls.values()

    def _add_logs(self, path: Path, files: Iterable[Path]) -> None:
        lines = [(file, *line) for file in files for line in _log_lines(file)]
        if not any("decision" in record for _, _, record in lines) and (path.is_dir() or lines):
            raise Refusal(f"{path} has no receipts and no dispatch log", _WHAT)
        for file, number, record in lines:
            place = Place(file.as_posix(), number)
            if first(record, "decision") in ("execute", "execute-bypassed"):
                act = Dispatch(first(record, "subagent_type") or UNNAMED, first(record, "description"), "")
                self.recorded.append(Recorded(Sent(act, place, is_followed=False), "", first(record, "ts")))
            elif not record:
                self.findings.append(Finding("format", "skip", "this line of the log is no JSON object", place))


def _contents(file: Path) -> bytes:
    if file.is_file() and file.stat().st_size > limits.FILE_BYTES:
        raise Refusal(f"{file} is larger than the limit of {limits.in_mib(limits.FILE_BYTES)}")
    return file.read_bytes() if file.exists() or file.name != "signers" else b""


def _log_lines(file: Path) -> Iterator[tuple[int, dict[str, object]]]:
    lines = strict_text(file.as_posix(), _contents(file)).split("\n")
    return ((number, decoded(line)) for number, line in enumerate(lines, 1) if line.strip())


def _moment(text: str) -> datetime | None:
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None


@dataclass
class Outside:
    """The evidence as one session sees it. A receipt of another session is none."""

    evidence: Evidence
    opened: Opened

    @cached_property
    def _sorted(self) -> tuple[Dispatched, Dispatched]:
        ours, theirs, session = Dispatched(), Dispatched(), self.opened.session
        for one in self.evidence.recorded:
            (theirs if one.session and session and one.session != session else ours).add(one.sent)
        return ours, theirs

    def has(self, key: str) -> bool:
        return any(key in part.by_agent for part in self._sorted)

    def elsewhere(self, who: Who) -> tuple[str, Place] | None:
        others = self._sorted[1].by_agent.get(who.key)
        return ("another session has a receipt of one", others[-1].place) if others else None

    def joined(self, who: Who, own: Sequence[Sent], exactly: bool) -> tuple[Sequence[Sent], tuple[Status | None, str]]:
        """The transcript's dispatches with those that only the evidence has, and a note if that is of another day.

        A log has no ids, so it adds only as many as it has more.
        """
        if not (more := self._sorted[0].meant(who, exactly)):
            return own, (None, "")
        ends = {one.call: one.outcome for one in more if one.call and one.outcome != "unfinished"}
        known = [
            replace(one, outcome=ends.get(one.call, one.outcome)) if one.outcome == "unfinished" else one for one in own
        ]
        calls = {one.call for one in own}
        signed = [one for one in more if one.call and one.call not in calls]
        logged = [one for one in more if not one.call][len(own) + len(signed) :]
        note = "" if own or signed else self._far_off(logged)
        return [*logged, *signed, *known], ("note" if note else None, note)

    def _far_off(self, logged: Sequence[Sent]) -> str:
        start, places = _moment(self.opened.time), {one.place for one in logged}
        times = [_moment(one.time) for one in self.evidence.recorded if one.sent.place in places]
        if not start or not all(time and abs(time - start) > _NEAR for time in times):
            return ""
        return f"It rests on {logged[-1].place} alone, which is over a day from this session's start"
