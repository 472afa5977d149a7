"""An audit from end to end: find the files, read each once, and sum up."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from tallymark.agents.audit import files
from tallymark.agents.audit.check_runs import Checks
from tallymark.agents.audit.conversation import Setting
from tallymark.agents.audit.findings import finding_of
from tallymark.agents.audit.json_stream import RECODE
from tallymark.agents.audit.statistics import Tally
from tallymark.model.errors import Refusal
from tallymark.model.findings import Finding, Place, Report, Status, in_order
from tallymark.model.options import Watch
from tallymark.util.progress_labels import Bar
from tallymark.util.text import counted, listed

_FORMATS = "it reads Claude Code and Codex transcripts, and OpenAI chat, OpenAI responses and Kimi messages"


class _Audit:
    def __init__(self, setting: Setting, advance: Callable[[int], None]) -> None:
        self.tally = Tally(setting.roster, (one.sent for one in setting.evidence.recorded))
        self.passed_over: list[str] = []
        self._setting, self._advance, self._children = setting, advance, dict[str, Checks]()

    def findings(self, source: files.Source) -> Iterator[Finding]:
        name, lost, lines, has_turns = source.path.as_posix(), list[Finding](), 0, False
        for one in files.read(source.path, self._setting, self._children, self._advance):
            if isinstance(one, Finding):
                lines += 1
                lost += [one] * (lines <= 5)
            elif one.turns or one.calls:
                has_turns = True
                self.tally.add(one)
                self._children |= {source.child: one.checks} if source.child else {}
                yield from filter(None, map(finding_of, one.flagged))
        self.tally.files += has_turns
        if not has_turns and source.is_named:
            why = f"; line {lost[0].line}{lost[0].message.removeprefix('this line')}" if lost else ""
            yield Finding("error", "fail", f"no turn could be read in this file{why}", Place(name), hint=_FORMATS)
        elif lost and (has_turns or source.path.suffix.lower() != ".json" or lost[0].hint == RECODE):
            more = f"; nor {'was' if lines == 2 else 'were'} {counted(lines - 1, 'later line')}" * (lines > 1)
            yield replace(
                lost[0], message=lost[0].message + more, related=tuple(filter(None, (one.place for one in lost[1:])))
            )
        elif not has_turns:
            self.passed_over.append(name)


def audit(paths: list[Path], setting: Setting, watch: Watch) -> Report:
    sources, found = files.sources(paths), list(setting.evidence.findings)
    bar = Bar("the transcripts", sum(source.size for source in sources))
    run = _Audit(setting, bar.advance)
    with watch(bar):
        for source in sources:
            try:
                found += run.findings(source)
            except OSError as error:
                status: Status = "fail" if source.is_named else "pending"
                message = f"this file cannot be read: {error.strerror}"
                found.append(Finding("error", status, message, Place(source.path.as_posix())))
    if not run.tally.files and not any(one.rule == "error" and one.status == "fail" for one in found):
        found.append(Refusal(f"no turn could be read in {listed(map(str, paths))}", _FORMATS).finding())
    elif over := run.passed_over:
        message = f"{counted(len(over), 'file')} had no turn in a known format: {listed(over, 3)}"
        found.append(Finding("format", "note", message, hint=_FORMATS))
    tally = run.tally
    table, summary = (tally.table(), tally.summary()) if tally.files else ("", "")
    return Report(in_order(found), details=tally.details(), table=table, summary=summary, all_clear="no claim is false")
