"""Run an audit from end to end: find the transcripts, read each once, and build the report."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tallymark.agents.audit.check_runs import CheckRunTracker
from tallymark.agents.audit.conversation import AuditSettings, Conversation
from tallymark.agents.audit.files import TranscriptFile, find_transcript_files, read_conversations
from tallymark.agents.audit.findings import make_claim_finding
from tallymark.agents.audit.json_stream import SAVE_AS_UTF8_HINT
from tallymark.agents.audit.statistics import AuditStatistics
from tallymark.model.errors import CheckError
from tallymark.model.findings import Finding, Place, Report, sort_findings
from tallymark.model.options import ProgressTracker
from tallymark.util.progress_labels import ByteProgressLabel
from tallymark.util.text import format_count, format_list

_FORMATS_HINT = "it reads Claude Code and Codex transcripts, and OpenAI chat, OpenAI responses and Kimi messages"
_MAX_UNREADABLE_LINES_LISTED = 5


def audit_transcripts(paths: list[Path], settings: AuditSettings, track_progress: ProgressTracker) -> Report:
    """Check the claims in the transcripts at these paths, which may be files or folders."""
    transcripts = find_transcript_files(paths)
    findings = list(settings.evidence.findings)
    progress = ByteProgressLabel("the transcripts", sum(transcript.size for transcript in transcripts))
    auditor = _TranscriptAuditor(settings, progress.advance)
    with track_progress(progress):
        for transcript in transcripts:
            try:
                findings += auditor.audit_file(transcript)
            except OSError as error:
                findings.append(_make_unreadable_file_finding(transcript, error))

    statistics = auditor.statistics
    has_error = any(finding.rule == "error" and finding.status == "fail" for finding in findings)
    if not statistics.file_count and not has_error:
        message = f"no turn could be read in {format_list(map(str, paths))}"
        findings.append(CheckError(message, _FORMATS_HINT).to_finding())
    elif skipped := auditor.skipped_paths:
        message = f"{format_count(len(skipped), 'file')} had no turn in a known format: {format_list(skipped, 3)}"
        findings.append(Finding(rule="format", status="note", message=message, hint=_FORMATS_HINT))
    return Report(
        sort_findings(findings),
        command="audit",
        details=statistics.build_details(),
        table=statistics.format_agent_table() if statistics.file_count else "",
        summary=statistics.format_summary() if statistics.file_count else "",
        success_message="no claim is false",
    )


class _TranscriptAuditor:
    """Audit one file after another, keeping the statistics and the check runs of dispatched agents."""

    def __init__(self, settings: AuditSettings, advance: Callable[[int], None]) -> None:
        external_dispatches = (external.dispatch for external in settings.evidence.dispatches)
        self.statistics = AuditStatistics(settings.roster, external_dispatches)
        self.skipped_paths: list[str] = []  # Files in folders that turned out not to be transcripts.
        self._settings = settings
        self._advance = advance
        self._child_runs: dict[str, CheckRunTracker] = {}

    def audit_file(self, transcript: TranscriptFile) -> Iterator[Finding]:
        """Yield the findings on the claims in a file, and at most one about the parts that cannot be read."""
        unreadable_lines: list[Finding] = []
        unreadable_count = 0
        has_turns = False
        for item in read_conversations(transcript.path, self._settings, self._child_runs, self._advance):
            if isinstance(item, Finding):
                unreadable_count += 1
                if unreadable_count <= _MAX_UNREADABLE_LINES_LISTED:
                    unreadable_lines.append(item)
            elif item.turn_count or item.call_count:
                has_turns = True
                yield from self._record_conversation(item, transcript)

        if has_turns:
            self.statistics.file_count += 1
            if unreadable_lines:
                yield _combine_unreadable_lines(unreadable_lines, unreadable_count)
        elif transcript.is_explicit:
            yield _make_no_turns_finding(transcript, unreadable_lines)
        elif unreadable_lines and _can_be_damaged_transcript(transcript, unreadable_lines[0]):
            yield _combine_unreadable_lines(unreadable_lines, unreadable_count)
        else:
            self.skipped_paths.append(transcript.path.as_posix())

    def _record_conversation(self, conversation: Conversation, transcript: TranscriptFile) -> Iterator[Finding]:
        """Add a conversation to the statistics, and yield the findings on its claims."""
        self.statistics.add_conversation(conversation)
        if agent_id := transcript.child_agent_id:
            self._child_runs[agent_id] = conversation.check_runs
        for claim in conversation.flagged_claims:
            if finding := make_claim_finding(claim):
                yield finding


def _can_be_damaged_transcript(transcript: TranscriptFile, first_unreadable_line: Finding) -> bool:
    """Tell whether a file without turns is worth a finding. A `.json` file is not, unless its encoding is wrong."""
    return transcript.path.suffix.lower() != ".json" or first_unreadable_line.hint == SAVE_AS_UTF8_HINT


def _combine_unreadable_lines(findings: Sequence[Finding], total_count: int) -> Finding:
    """Return the finding on the first unreadable line, extended with the count and places of the later ones."""
    first, *later = findings
    message = first.message
    later_count = total_count - 1
    if later_count:
        verb = "was" if later_count == 1 else "were"
        message += f"; nor {verb} {format_count(later_count, 'later line')}"
    return replace(first, message=message, related=tuple(finding.place for finding in later if finding.place))


def _make_no_turns_finding(transcript: TranscriptFile, unreadable_lines: Sequence[Finding]) -> Finding:
    message = "no turn could be read in this file"
    if unreadable_lines:
        first = unreadable_lines[0]
        message += f"; line {first.line}{first.message.removeprefix('this line')}"
    place = Place(transcript.path.as_posix())
    return Finding(rule="error", status="fail", message=message, place=place, hint=_FORMATS_HINT)


def _make_unreadable_file_finding(transcript: TranscriptFile, error: OSError) -> Finding:
    return Finding(
        rule="error",
        status="fail" if transcript.is_explicit else "pending",
        message=f"this file cannot be read: {error.strerror}",
        place=Place(transcript.path.as_posix()),
    )
