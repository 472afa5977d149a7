"""The `format` rule checks that the record is fully readable and not empty, and that a SECTIONS line is accurate."""

import re
from collections.abc import Iterator

from tallymark.model.facts import FactKind, Facts
from tallymark.model.faults import FAULT_HOST_FILE, AppendText, Fault
from tallymark.model.findings import Finding, Place
from tallymark.model.record import Record, SectionsLine
from tallymark.model.rule_definitions import Check, Rule
from tallymark.util.regexes import lazy_regex

NOTHING_TO_CHECK_MESSAGE = "there is no entry and no row to check"

# Matches ", " or ", and " between two headings of a SECTIONS line.
_HEADING_SEPARATOR_PATTERN = r"\s*,\s*(?:and\s+)?"
# Matches what may follow the last heading: ". " or the end of the line.
_AFTER_LAST_HEADING_PATTERN = r"(?:\.(?:\s|$)| *(?:\n|$))"
# Matches ". " in "A, B. More text", or a line break that does not follow a comma.
_END_OF_LIST = lazy_regex(r"\.(?:\s|$)|(?<!,)\n")


def check(record: Record, facts: Facts) -> Iterator[Finding]:
    """Report the problems that were found while the record was parsed, and a write that was left half done."""
    if facts.half_written_error:
        yield facts.half_written_error.to_finding("format")
    for problem in record.problems:
        yield problem.finding


def find_blocking_findings(record: Record, rules: set[str], has_statements: bool = False) -> Iterator[Finding]:
    """Yield the problems that hide part of the record from these rules, and a failure if there is nothing to check.

    They are reported even if the `format` rule was not asked for.
    """
    for problem in record.problems:
        if "*" in problem.blocked_rules or not rules.isdisjoint(problem.blocked_rules):
            yield problem.finding
    if record.is_empty and not has_statements and not record.first_blocking_finding:
        place = Place(record.entry_files[0]) if record.entry_files else None
        if record.config.entries:
            hint = "write a first entry, or name another record with --entries PATH"
        else:
            hint = "write an entry such as `### E1. Title` in LEDGER.md, or name your record with --entries PATH"
        yield Finding(rule="format", status="fail", message=NOTHING_TO_CHECK_MESSAGE, place=place, hint=hint)


def check_sections(record: Record, facts: Facts) -> Iterator[Finding]:
    """Report each SECTIONS line that does not list its file's `##` headings in order."""
    for line in record.sections_lines:
        if _has_correct_headings(line):
            continue
        listed_text = _END_OF_LIST.split(line.text, maxsplit=1)[0]
        expected = " ".join(listed_text.split())
        actual = ", ".join(line.headings)
        yield Finding(
            rule="format",
            status="fail",
            message=f"the SECTIONS line lists {expected or 'nothing'}; the file's ## headings are {actual or 'none'}",
            place=line.place,
            hint=f"write `SECTIONS: {actual}.`, or fix the headings",
            expected=expected,
            actual=actual,
        )


def _has_correct_headings(line: SectionsLine) -> bool:
    # A heading may itself contain a comma or a full stop, so the line is matched against the headings, not split.
    heading_patterns = [r"\s+".join(map(re.escape, heading.split())) for heading in line.headings]
    pattern = _HEADING_SEPARATOR_PATTERN.join(heading_patterns) + _AFTER_LAST_HEADING_PATTERN
    return re.match(pattern, line.text, re.IGNORECASE) is not None


def check_required_sections(record: Record, facts: Facts) -> Iterator[Finding]:
    """Check the SECTIONS lines, and report a skip if there is none, since the user asked for this check by name."""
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
        Check(name="format", run=check, faults=_build_faults, needs=(FactKind.INTERRUPTED_WRITE,)),
        Check(
            name="sections",
            run=check_sections,
            faults=_build_section_faults,
            is_in_use=lambda record: bool(record.sections_lines),
        ),
        Check(name="required-sections", run=check_required_sections, faults=_build_section_faults),
    ],
    should_report_unchecked=False,
)
