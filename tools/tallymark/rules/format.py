"""`format`: the record can be read whole, has something in it, and AGENTS.md has the sections that it lists."""

import re
from collections.abc import Iterator

from tallymark.model.facts import Facts
from tallymark.model.faults import FAULT_HOST_FILE, AppendText, Fault
from tallymark.model.findings import Finding, Place
from tallymark.model.record import Record
from tallymark.model.rule_definitions import Check, Rule


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    yield from (problem.finding for problem in record.problems)


def find_blocking_findings(record: Record, rules: set[str]) -> Iterator[Finding]:
    """What keeps these rules from seeing the record. It is reported whichever rules were asked for."""
    yield from (problem.finding for problem in record.problems if {"*", *rules} & set(problem.blocked_rules))
    if record.is_empty and not record.first_blocking_finding:
        place = Place(record.entry_files[0]) if record.entry_files else None
        hint = "write an entry such as `### E1. Title` in LEDGER.md, or name your record with --entries PATH"
        hint = "write a first entry, or name another record with --entries PATH" if record.config.entries else hint
        yield Finding(
            rule="format", status="fail", message="there is no entry and no row to check", place=place, hint=hint
        )


def check_sections(record: Record, facts: Facts) -> Iterator[Finding]:
    for line in record.sections_lines:
        actual = ", ".join(line.headings)
        # A heading may itself hold a comma or a full stop, so the line is matched, not split.
        listing = r"\s*,\s*(?:and\s+)?".join(r"\s+".join(map(re.escape, name.split())) for name in line.headings)
        if not re.match(rf"(?i){listing}(?:\.(?:\s|$)| *(?:\n|$))", line.text):
            expected = " ".join(re.split(r"\.(?:\s|$)|(?<!,)\n", line.text, maxsplit=1)[0].split())
            message = f"the SECTIONS line lists {expected or 'nothing'}; the file's ## headings are {actual or 'none'}"
            hint = f"write `SECTIONS: {actual}.`, or fix the headings"
            yield Finding(
                rule="format",
                status="fail",
                message=message,
                place=line.place,
                hint=hint,
                expected=expected,
                actual=actual,
            )


def check_required_sections(record: Record, facts: Facts) -> Iterator[Finding]:
    """For one who asks for this check by name, a line that is not there is no pass."""
    yield from check_sections(record, facts)
    if not record.sections_lines:
        hint = "add a line `SECTIONS: A, B, C.` that lists its ## headings"
        yield Finding(rule="format", status="skip", message="AGENTS.md has no SECTIONS line to check", hint=hint)


def _build_faults(record: Record) -> Iterator[Fault]:
    yield Fault("a conflict marker", AppendText(f"{'<' * 7} planted"))


def _build_section_faults(record: Record) -> Iterator[Fault]:
    if record.sections_lines:
        yield Fault("a heading that SECTIONS does not list", AppendText("## Planted", FAULT_HOST_FILE))


RULE = Rule(
    checks=[
        Check(name="format", run=check, faults=_build_faults),
        Check(
            name="sections",
            run=check_sections,
            faults=_build_section_faults,
            is_in_use=lambda record: bool(record.sections_lines),
        ),
        Check(name="required-sections", run=check_required_sections, faults=_build_section_faults),
    ],
    should_report_unjudged=False,
)
