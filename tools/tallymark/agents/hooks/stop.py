"""The Stop hook: the claims of the turn that is ending, which its calls still do not back."""

import os
from pathlib import Path

from tallymark.agents.audit import files
from tallymark.agents.audit.check_runs import CheckRunTracker
from tallymark.agents.audit.claims import find_transcript_claims
from tallymark.agents.audit.conversation import AuditSettings, Conversation
from tallymark.agents.audit.findings import make_claim_finding
from tallymark.agents.audit.settings import load_audit_settings
from tallymark.agents.hooks.events import HookEvent
from tallymark.model.errors import CheckError
from tallymark.model.findings import Finding, Place
from tallymark.model.transcripts import TranscriptGap
from tallymark.util.regexes import lazy_regex

_TAKEN_BACK = lazy_regex(
    r"(?i)\b(?:correction|retract|I was wrong|I (?:never|(?:did|have) ?n[o'’]t(?: actually)?) (?:ran|run|dispatch))"
)


def _session(path: Path, setting: AuditSettings, children: dict[str, CheckRunTracker]) -> Conversation:
    try:
        return [
            one
            for one in files.read_conversations(path, setting, children, lambda _: None)
            if isinstance(one, Conversation)
        ][-1]
    except OSError as error:
        raise CheckError(f"the transcript {path} cannot be read: {error.strerror}") from error


def find_unsupported_claims(event: HookEvent) -> list[Finding]:
    """The transcript may lag, so the last message is the event's. A claim that has since come true is let be."""
    path = Path(event.require_text("transcript_path")).expanduser()
    setting = load_audit_settings(Path(os.environ.get("CLAUDE_PROJECT_DIR") or event.get_text("cwd") or "."))
    folder = path.with_suffix("") / "subagents"
    sources = files.find_transcript_files([folder]) if folder.is_dir() else []
    session = _session(
        path,
        setting,
        {one.child_agent_id: _session(one.path, setting, {}).check_runs for one in sources if one.child_agent_id},
    )
    if not session.turn_count:
        raise CheckError(f"no turn could be read in {path}")
    end = Place(path.as_posix())
    if session.is_awaiting_call_result:
        session.handle_event(TranscriptGap("a result that is not written yet"), end)
    last = event.get_text("last_assistant_message") or ""
    earlier = [] if _TAKEN_BACK.search(last) else session.flagged_claims[session.flagged_count_before_turn :]
    claims = dict.fromkeys(find_transcript_claims(last), end) | {
        one.claim: one.place for one in earlier if one.verdict.status == "fail"
    }
    found = (make_claim_finding(one) for claim, place in claims.items() for one in session.check_claim(claim, place))
    return [one for one in found if one and one.status == "fail"]
