"""The Stop hook, which finds the claims of an agent's last turn that its tool calls do not support."""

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

# `Correction:`, `I was wrong`, `I never ran`, `I didn't actually run`.
_RETRACTION = lazy_regex(
    r"(?i)\b(?:correction|retract|I was wrong|I (?:never|(?:did|have) ?n[o'’]t(?: actually)?) (?:ran|run|dispatch))"
)


def find_unsupported_claims(event: HookEvent) -> list[Finding]:
    """Return a finding for each claim of the turn that is ending which the transcript still does not support.

    The transcript may lag behind, so the last message is taken from the event. Earlier claims of the turn are checked
    again, so that one which has since come true is not reported. They are skipped if the last message has a retraction.
    """
    path = Path(event.require_text("transcript_path")).expanduser()
    project_folder = Path(os.environ.get("CLAUDE_PROJECT_DIR") or event.get_text("cwd") or ".")
    settings = load_audit_settings(project_folder)
    conversation = _read_last_conversation(path, settings, _read_subagent_check_runs(path, settings))
    if not conversation.turn_count:
        raise CheckError(f"no turn could be read in {path}")
    end_place = Place(path.as_posix())
    if conversation.is_awaiting_call_result:
        conversation.handle_event(TranscriptGap("a result that is not written yet"), end_place)

    last_message = event.get_text("last_assistant_message") or ""
    claim_places = dict.fromkeys(find_transcript_claims(last_message), end_place)
    if not _RETRACTION.search(last_message):
        for flagged in conversation.flagged_claims[conversation.flagged_count_before_turn :]:
            if flagged.verdict.status == "fail":
                claim_places[flagged.claim] = flagged.place

    findings = []
    for claim, place in claim_places.items():
        for checked_claim in conversation.check_claim(claim, place):
            finding = make_claim_finding(checked_claim)
            if finding and finding.status == "fail":
                findings.append(finding)
    return findings


def _read_subagent_check_runs(transcript_path: Path, settings: AuditSettings) -> dict[str, CheckRunTracker]:
    """Return the checks that each subagent of a session ran, by the subagent's id."""
    folder = transcript_path.with_suffix("") / "subagents"
    if not folder.is_dir():
        return {}
    return {
        file.child_agent_id: _read_last_conversation(file.path, settings, {}).check_runs
        for file in files.find_transcript_files([folder])
        if file.child_agent_id
    }


def _read_last_conversation(
    path: Path, settings: AuditSettings, subagent_check_runs: dict[str, CheckRunTracker]
) -> Conversation:
    try:
        results = files.read_conversations(path, settings, subagent_check_runs, lambda _: None)
        conversations = [result for result in results if isinstance(result, Conversation)]
    except OSError as error:
        raise CheckError(f"the transcript {path} cannot be read: {error.strerror}") from error
    return conversations[-1]
