"""An audit from end to end: find the files, read each once, and sum up."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from tallymark.agents.audit import files
from tallymark.agents.audit.check_runs import CheckRunTracker
from tallymark.agents.audit.conversation import AuditSettings
from tallymark.agents.audit.findings import make_claim_finding
from tallymark.agents.audit.json_stream import SAVE_AS_UTF8_HINT
from tallymark.agents.audit.statistics import AuditStatistics
from tallymark.model.errors import CheckError
from tallymark.model.findings import Finding, FindingStatus, Place, Report, sort_findings
from tallymark.model.options import ProgressTracker
from tallymark.util.progress_labels import ByteProgressLabel
from tallymark.util.text import format_count, format_list

_FORMATS = "it reads Claude Code and Codex transcripts, and OpenAI chat, OpenAI responses and Kimi messages"


class _Audit:
    def __init__(self, setting: AuditSettings, advance: Callable[[int], None]) -> None:
        self.statistics = AuditStatistics(setting.roster, (one.dispatch for one in setting.evidence.dispatches))
        self.skipped_paths: list[str] = []
        self._setting, self._advance, self._children = setting, advance, dict[str, CheckRunTracker]()

    def audit_file(self, source: files.TranscriptFile) -> Iterator[Finding]:
        name, lost, lines, has_turns = source.path.as_posix(), list[Finding](), 0, False
        for one in files.read_conversations(source.path, self._setting, self._children, self._advance):
            if isinstance(one, Finding):
                lines += 1
                lost += [one] * (lines <= 5)
            elif one.turn_count or one.call_count:
                has_turns = True
                self.statistics.add_conversation(one)
                self._children |= {source.child_agent_id: one.check_runs} if source.child_agent_id else {}
                yield from filter(None, map(make_claim_finding, one.flagged_claims))
        self.statistics.file_count += has_turns
        if not has_turns and source.is_explicit:
            why = f"; line {lost[0].line}{lost[0].message.removeprefix('this line')}" if lost else ""
            yield Finding(
                rule="error",
                status="fail",
                message=f"no turn could be read in this file{why}",
                place=Place(name),
                hint=_FORMATS,
            )
        elif lost and (has_turns or source.path.suffix.lower() != ".json" or lost[0].hint == SAVE_AS_UTF8_HINT):
            more = f"; nor {'was' if lines == 2 else 'were'} {format_count(lines - 1, 'later line')}" * (lines > 1)
            yield replace(
                lost[0], message=lost[0].message + more, related=tuple(filter(None, (one.place for one in lost[1:])))
            )
        elif not has_turns:
            self.skipped_paths.append(name)


def audit_transcripts(paths: list[Path], setting: AuditSettings, watch: ProgressTracker) -> Report:
    sources, found = files.find_transcript_files(paths), list(setting.evidence.findings)
    bar = ByteProgressLabel("the transcripts", sum(source.size for source in sources))
    run = _Audit(setting, bar.advance)
    with watch(bar):
        for source in sources:
            try:
                found += run.audit_file(source)
            except OSError as error:
                status: FindingStatus = "fail" if source.is_explicit else "pending"
                message = f"this file cannot be read: {error.strerror}"
                found.append(Finding(rule="error", status=status, message=message, place=Place(source.path.as_posix())))
    if not run.statistics.file_count and not any(one.rule == "error" and one.status == "fail" for one in found):
        found.append(CheckError(f"no turn could be read in {format_list(map(str, paths))}", _FORMATS).to_finding())
    elif over := run.skipped_paths:
        message = f"{format_count(len(over), 'file')} had no turn in a known format: {format_list(over, 3)}"
        found.append(Finding(rule="format", status="note", message=message, hint=_FORMATS))
    tally = run.statistics
    table, summary = (tally.format_agent_table(), tally.format_summary()) if tally.file_count else ("", "")
    return Report(
        sort_findings(found),
        details=tally.build_details(),
        table=table,
        summary=summary,
        success_message="no claim is false",
    )
