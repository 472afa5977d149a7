"""`--receipts`: dispatches that our receipts, or a cc-safe-setup log, know of."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tallymark.agents.audit.agent_mentions import AgentMention
from tallymark.agents.audit.dispatch_index import DispatchIndex
from tallymark.agents.audit.formats.json_values import decode_json_object, get_first_string
from tallymark.model import limits
from tallymark.model.agents import DEFAULT_AGENT_TYPE
from tallymark.model.errors import CheckError
from tallymark.model.findings import Finding, FindingStatus, Place
from tallymark.model.paths import RECEIPTS_DIR, SIGNERS_PATH, TALLYMARK_DIR
from tallymark.model.receipts import DispatchOutcome, DispatchRequest, to_receipt_path
from tallymark.model.transcripts import DispatchAction, SessionStart, TrackedDispatch
from tallymark.parse.files import decode_text_strictly
from tallymark.signing.signers import parse_signers
from tallymark.signing.verification import build_receipt_index, verify_receipt_file

_NEAR = timedelta(days=1)
_WHAT = f"give a repository with {RECEIPTS_DIR}, or the dispatch log of cc-safe-setup"


class ExternalDispatch(NamedTuple):
    """A log has a `time` and no `session`."""

    dispatch: TrackedDispatch
    session_id: str
    time: str


@dataclass
class ExternalEvidence:
    dispatches: list[ExternalDispatch] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def load_path(self, path: Path) -> None:
        try:
            homes = (path, path / TALLYMARK_DIR, *path.resolve().parents[:2]) if path.exists() else ()
            if home := next((one for one in homes if one.resolve().name == TALLYMARK_DIR and one.is_dir()), None):
                self._add_receipts(home, [path] if path.is_file() else sorted(home.glob("receipts/*.json")))
            else:
                self._add_logs(path, sorted(path.glob("*.jsonl")) if path.is_dir() else [path])
        except OSError as error:
            raise CheckError(f"the receipts at {path} cannot be read: {error.strerror}", _WHAT) from error

    def _add_receipts(self, home: Path, files: Iterable[Path]) -> None:
        signers, faults = parse_signers(decode_text_strictly(SIGNERS_PATH, _contents(home / "signers")))
        keys, paths = (
            {one.fingerprint: one.public_key for one in signers},
            {to_receipt_path(file.stem): file for file in files},
        )
        receipts = build_receipt_index(
            {name: verify_receipt_file(name, _contents(file), keys) for name, file in paths.items()}, signers, faults
        )
        for fault in receipts.errors:
            file = paths.get(fault.place.path if fault.place else "", home / "signers")
            self.findings.append(fault.to_finding("receipt", Place(file.as_posix())))
        calls: dict[tuple[str, str], ExternalDispatch] = {}
        for receipt in receipts.sorted_by_time:
            act, place = receipt.action, Place(paths[to_receipt_path(receipt.id)].as_posix())
            if isinstance(act, DispatchOutcome) or (
                isinstance(act, DispatchRequest) and (act.session_id, act.call_id) not in calls
            ):
                outcome = act.outcome if isinstance(act, DispatchOutcome) else "unfinished"
                sent = TrackedDispatch(DispatchAction(act.agent, "", ""), place, act.call_id, outcome)
                calls[act.session_id, act.call_id] = ExternalDispatch(sent, act.session_id, "")
        self.dispatches += calls.values()

    def _add_logs(self, path: Path, files: Iterable[Path]) -> None:
        lines = [(file, *line) for file in files for line in _log_lines(file)]
        if not any("decision" in record for _, _, record in lines) and (path.is_dir() or lines):
            raise CheckError(f"{path} has no receipts and no dispatch log", _WHAT)
        for file, number, record in lines:
            place = Place(file.as_posix(), number)
            if get_first_string(record, "decision") in ("execute", "execute-bypassed"):
                act = DispatchAction(
                    get_first_string(record, "subagent_type") or DEFAULT_AGENT_TYPE,
                    get_first_string(record, "description"),
                    "",
                )
                self.dispatches.append(
                    ExternalDispatch(
                        TrackedDispatch(act, place, is_end_observable=False), "", get_first_string(record, "ts")
                    )
                )
            elif not record:
                self.findings.append(
                    Finding(rule="format", status="skip", message="this line of the log is no JSON object", place=place)
                )


def _contents(file: Path) -> bytes:
    if file.is_file() and file.stat().st_size > limits.MAX_FILE_BYTES:
        raise CheckError(f"{file} is larger than the limit of {limits.format_mib(limits.MAX_FILE_BYTES)}")
    return file.read_bytes() if file.exists() or file.name != "signers" else b""


def _log_lines(file: Path) -> Iterator[tuple[int, dict[str, object]]]:
    lines = decode_text_strictly(file.as_posix(), _contents(file)).split("\n")
    return ((number, decode_json_object(line)) for number, line in enumerate(lines, 1) if line.strip())


def _moment(text: str) -> datetime | None:
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None


@dataclass
class SessionEvidence:
    """The evidence as one session sees it. A receipt of another session is none."""

    evidence: ExternalEvidence
    session_start: SessionStart

    @cached_property
    def _sorted(self) -> tuple[DispatchIndex, DispatchIndex]:
        ours, theirs, session = DispatchIndex(), DispatchIndex(), self.session_start.session_id
        for one in self.evidence.dispatches:
            (theirs if one.session_id and session and one.session_id != session else ours).add(one.dispatch)
        return ours, theirs

    def has_agent(self, key: str) -> bool:
        return any(key in part.by_agent for part in self._sorted)

    def find_in_other_sessions(self, who: AgentMention) -> tuple[str, Place] | None:
        others = self._sorted[1].by_agent.get(who.normalized_name)
        return ("another session has a receipt of one", others[-1].place) if others else None

    def merge_dispatches(
        self, who: AgentMention, own: Sequence[TrackedDispatch], exactly: bool
    ) -> tuple[Sequence[TrackedDispatch], tuple[FindingStatus | None, str]]:
        """The transcript's dispatches with those that only the evidence has, and a note if that is of another day.

        A log has no ids, so it adds only as many as it has more.
        """
        if not (more := self._sorted[0].find_matching(who, exactly)):
            return own, (None, "")
        ends = {one.call_id: one.outcome for one in more if one.call_id and one.outcome != "unfinished"}
        known = [
            replace(one, outcome=ends.get(one.call_id, one.outcome)) if one.outcome == "unfinished" else one
            for one in own
        ]
        calls = {one.call_id for one in own}
        signed = [one for one in more if one.call_id and one.call_id not in calls]
        logged = [one for one in more if not one.call_id][len(own) + len(signed) :]
        note = "" if own or signed else self._far_off(logged)
        return [*logged, *signed, *known], ("note" if note else None, note)

    def _far_off(self, logged: Sequence[TrackedDispatch]) -> str:
        start, places = _moment(self.session_start.time), {one.place for one in logged}
        times = [_moment(one.time) for one in self.evidence.dispatches if one.dispatch.place in places]
        if not start or not all(time and abs(time - start) > _NEAR for time in times):
            return ""
        return f"It rests on {logged[-1].place} alone, which is over a day from this session's start"
