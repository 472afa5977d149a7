"""Evidence of dispatches from outside a transcript: the receipts or cc-safe-setup logs given with `--receipts`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tallymark.agents.audit.agent_mentions import AgentMention
from tallymark.agents.audit.dispatch_index import DispatchIndex
from tallymark.agents.audit.formats.json_values import JsonObject, decode_json_object, get_first_string
from tallymark.model import limits
from tallymark.model.agents import DEFAULT_AGENT_TYPE
from tallymark.model.errors import CheckError
from tallymark.model.findings import Finding, FindingStatus, Place
from tallymark.model.paths import RECEIPTS_DIR, SIGNERS_PATH, TALLYMARK_DIR
from tallymark.model.receipts import DispatchOutcome, DispatchRequest, to_receipt_path
from tallymark.model.transcripts import CallOutcome, DispatchAction, SessionStart, TrackedDispatch
from tallymark.parse.files import decode_text_strictly
from tallymark.signing.signers import parse_signers
from tallymark.signing.verification import build_receipt_index, verify_receipt_file

_MAX_TIME_FROM_SESSION_START = timedelta(days=1)
_PATH_HINT = f"give a repository with {RECEIPTS_DIR}, or the dispatch log of cc-safe-setup"


class ExternalDispatch(NamedTuple):
    """A dispatch from a receipt or a log."""

    dispatch: TrackedDispatch
    session_id: str = ""  # Only a receipt has this.
    time: str = ""  # Only a line of a log has this.


@dataclass
class ExternalEvidence:
    """The dispatches in all the receipts and logs that were loaded, and the problems found while loading them."""

    dispatches: list[ExternalDispatch] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def load_path(self, path: Path) -> None:
        """Load a receipt, a repository's receipts, a log or a folder of logs."""
        try:
            if tallymark_folder := _find_tallymark_folder(path):
                files = [path] if path.is_file() else sorted(tallymark_folder.glob("receipts/*.json"))
                self._load_receipts(tallymark_folder, files)
            else:
                files = sorted(path.glob("*.jsonl")) if path.is_dir() else [path]
                self._load_logs(path, files)
        except OSError as error:
            raise CheckError(f"the receipts at {path} cannot be read: {error.strerror}", _PATH_HINT) from error

    def _load_receipts(self, tallymark_folder: Path, files: Iterable[Path]) -> None:
        """Verify the receipts, and add one dispatch for each call that they record."""
        signers_file = tallymark_folder / "signers"
        signers, signer_errors = parse_signers(decode_text_strictly(SIGNERS_PATH, _read_bytes(signers_file)))
        keys = {signer.fingerprint: signer.public_key for signer in signers}
        files_by_path = {to_receipt_path(file.stem): file for file in files}
        verified = {path: verify_receipt_file(path, _read_bytes(file), keys) for path, file in files_by_path.items()}
        receipts = build_receipt_index(verified, signers, signer_errors)
        for error in receipts.errors:
            error_path = error.place.path if error.place else ""
            file = files_by_path.get(error_path, signers_file)
            self.findings.append(error.to_finding("receipt", Place(file.as_posix())))

        dispatches_by_call: dict[tuple[str, str], ExternalDispatch] = {}
        for receipt in receipts.sorted_by_time:
            action = receipt.action
            outcome: CallOutcome
            if isinstance(action, DispatchOutcome):
                outcome = action.outcome
            elif isinstance(action, DispatchRequest) and (action.session_id, action.call_id) not in dispatches_by_call:
                outcome = "unfinished"
            else:
                continue
            dispatch = TrackedDispatch(
                DispatchAction(action.agent, label="", prompt=""),
                Place(files_by_path[to_receipt_path(receipt.id)].as_posix()),
                call_id=action.call_id,
                outcome=outcome,
            )
            dispatches_by_call[action.session_id, action.call_id] = ExternalDispatch(dispatch, action.session_id)
        self.dispatches += dispatches_by_call.values()

    def _load_logs(self, path: Path, files: Iterable[Path]) -> None:
        """Add the dispatches that the logs show were executed. An empty file is accepted as an empty log."""
        lines = [line for file in files for line in _read_log_lines(file)]
        has_decision = any("decision" in record for _, record in lines)
        if not has_decision and (path.is_dir() or lines):
            raise CheckError(f"{path} has no receipts and no dispatch log", _PATH_HINT)
        for place, record in lines:
            if get_first_string(record, "decision") in ("execute", "execute-bypassed"):
                self.dispatches.append(_parse_logged_dispatch(record, place))
            elif not record:
                self.findings.append(
                    Finding(rule="format", status="skip", message="this line of the log is no JSON object", place=place)
                )


def _find_tallymark_folder(path: Path) -> Path | None:
    """Return the tallymark folder that the path is, directly contains, or is up to two levels inside."""
    if not path.exists():
        return None
    for candidate in (path, path / TALLYMARK_DIR, *path.resolve().parents[:2]):
        if candidate.resolve().name == TALLYMARK_DIR and candidate.is_dir():
            return candidate
    return None


def _read_bytes(file: Path) -> bytes:
    """Read a file that is within the size limit. A missing `signers` file counts as empty."""
    if file.is_file() and file.stat().st_size > limits.MAX_FILE_BYTES:
        raise CheckError(f"{file} is larger than the limit of {limits.format_mib(limits.MAX_FILE_BYTES)}")
    if file.name == "signers" and not file.exists():
        return b""
    return file.read_bytes()


def _read_log_lines(file: Path) -> Iterator[tuple[Place, JsonObject]]:
    """Yield the place and record of each line that is not blank. The record is empty if it is not a JSON object."""
    path = file.as_posix()
    text = decode_text_strictly(path, _read_bytes(file))
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            yield Place(path, number), decode_json_object(line)


def _parse_logged_dispatch(record: JsonObject, place: Place) -> ExternalDispatch:
    action = DispatchAction(
        agent=get_first_string(record, "subagent_type") or DEFAULT_AGENT_TYPE,
        label=get_first_string(record, "description"),
        prompt="",
    )
    dispatch = TrackedDispatch(action, place, is_end_observable=False)
    return ExternalDispatch(dispatch, time=get_first_string(record, "ts"))


def _parse_time(text: str) -> datetime | None:
    """Parse an ISO time, taking it as UTC if it has no zone. Return None if it is invalid."""
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


class _DispatchesBySession(NamedTuple):
    this_session: DispatchIndex  # Includes the dispatches whose session is unknown.
    other_sessions: DispatchIndex


@dataclass
class SessionEvidence:
    """The external evidence as it applies to one session. A receipt of another session does not support a claim."""

    evidence: ExternalEvidence
    session_start: SessionStart

    @cached_property
    def _indexes(self) -> _DispatchesBySession:
        indexes = _DispatchesBySession(this_session=DispatchIndex(), other_sessions=DispatchIndex())
        session_id = self.session_start.session_id
        for external in self.evidence.dispatches:
            if external.session_id and session_id and external.session_id != session_id:
                indexes.other_sessions.add(external.dispatch)
            else:
                indexes.this_session.add(external.dispatch)
        return indexes

    def has_agent(self, normalized_name: str) -> bool:
        """Tell whether the evidence has a dispatch of this agent in any session."""
        return any(normalized_name in index.by_agent for index in self._indexes)

    def find_in_other_sessions(self, mention: AgentMention) -> tuple[str, Place] | None:
        """Return an explanation and the place of the receipt if another session dispatched this agent."""
        dispatches = self._indexes.other_sessions.by_agent.get(mention.normalized_name)
        if not dispatches:
            return None
        return "another session has a receipt of one", dispatches[-1].place

    def merge_dispatches(
        self, mention: AgentMention, transcript_dispatches: Sequence[TrackedDispatch], is_exact: bool
    ) -> tuple[Sequence[TrackedDispatch], tuple[FindingStatus | None, str]]:
        """Add to the transcript's dispatches of an agent those that only the evidence has.

        Also return a status and a note, which are set if the only evidence is a log from another day.
        """
        external = self._indexes.this_session.find_matching(mention, is_exact)
        if not external:
            return transcript_dispatches, (None, "")
        known_ids = {dispatch.call_id for dispatch in transcript_dispatches}
        from_receipts = [dispatch for dispatch in external if dispatch.call_id and dispatch.call_id not in known_ids]
        # A log has no call ids, so it adds only the dispatches beyond the number that is already known.
        known_count = len(transcript_dispatches) + len(from_receipts)
        from_logs = [dispatch for dispatch in external if not dispatch.call_id][known_count:]
        merged = [*from_logs, *from_receipts, *_fill_in_outcomes(transcript_dispatches, external)]
        if not known_count and self._is_far_from_session_start(from_logs):
            note = f"It rests on {from_logs[-1].place} alone, which is over a day from this session's start"
            return merged, ("note", note)
        return merged, (None, "")

    def _is_far_from_session_start(self, logged: Sequence[TrackedDispatch]) -> bool:
        """Tell whether all of these dispatches are known to be more than a day from the start of the session."""
        start = _parse_time(self.session_start.time)
        if not start:
            return False
        places = {dispatch.place for dispatch in logged}
        times = [_parse_time(entry.time) for entry in self.evidence.dispatches if entry.dispatch.place in places]
        return all(time and abs(time - start) > _MAX_TIME_FROM_SESSION_START for time in times)


def _fill_in_outcomes(
    dispatches: Iterable[TrackedDispatch], external: Iterable[TrackedDispatch]
) -> Iterator[TrackedDispatch]:
    """Yield the dispatches, replacing each unfinished one with a copy that has the outcome from its receipt, if any."""
    outcomes = {entry.call_id: entry.outcome for entry in external if entry.call_id and entry.outcome != "unfinished"}
    for dispatch in dispatches:
        if dispatch.outcome == "unfinished":
            yield replace(dispatch, outcome=outcomes.get(dispatch.call_id, "unfinished"))
        else:
            yield dispatch
