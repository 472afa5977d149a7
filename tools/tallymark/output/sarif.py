"""Reports as SARIF 2.1.0, with every property that GitHub's code scanning requires."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

from tallymark.model.findings import STATUSES_BY_SEVERITY, Finding, Place, Report
from tallymark.model.rules import CHECKS_BY_RULE, RULE_SUMMARIES
from tallymark.model.version import __version__
from tallymark.output.terminal import escape_for_terminal
from tallymark.util.regexes import lazy_regex
from tallymark.util.secret_detectors import mask_secrets

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"fail": "error", "pending": "warning", "skip": "note", "note": "note"}
_LEVELS_HELP = "An error is false or malformed, a warning is not confirmed yet, and a note was skipped or is advice."
_WHOLE_REPOSITORY = Place(".")  # Code scanning rejects a result that has no location.
# Code scanning rejects a run with more results than this, and a result with more locations.
_MAX_RESULTS = 25_000
_MAX_LOCATIONS = 1_000
# A square bracket or a backslash, such as the `[` in `[text](url)`.
_LINK_SPECIAL = lazy_regex(r"[\[\]\\]")


def render(reports: Sequence[Report]) -> str:
    """Return a SARIF log with one run for each report."""
    categories = _name_categories(reports)
    runs = list(map(_encode_run, reports, categories))
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": runs}, indent=2) + "\n"


def _name_categories(reports: Sequence[Report]) -> Iterator[str]:
    """Yield a name for each run. An upload replaces the results that have its name, so no two may share one."""
    uses: Counter[str] = Counter()
    for report in reports:
        name = f"tallymark/verify/{report.url}" if report.url else f"tallymark/{report.command}"
        uses[name] += 1
        yield f"{name}/" if uses[name] == 1 else f"{name}/{uses[name]}/"


def _encode_run(report: Report, category: str) -> dict[str, Any]:
    findings = sorted(report.findings, key=lambda finding: STATUSES_BY_SEVERITY.index(finding.status))
    omitted_count = max(0, len(findings) - _MAX_RESULTS)
    rules = [_encode_rule(name, summary) for name, summary in RULE_SUMMARIES.items()]
    properties = {
        "verdict": report.verdict,
        "commit": report.commit,
        "url": report.url,
        "checked": dict(report.checked),
        "omittedResults": omitted_count,
    }
    return {
        "tool": {"driver": {"name": "tallymark", "version": __version__, "rules": rules}},
        "automationDetails": {"id": category},
        "invocations": [_encode_invocation(report, omitted_count)],
        "columnKind": "unicodeCodePoints",
        "results": list(map(_encode_result, findings[:_MAX_RESULTS])),
        "properties": {name: value for name, value in properties.items() if value},
    }


def _encode_invocation(report: Report, omitted_count: int) -> dict[str, Any]:
    has_completed = all(finding.rule != "error" for finding in report.findings)
    invocation: dict[str, Any] = {"executionSuccessful": has_completed, "exitCode": report.exit}
    if omitted_count:
        message = (
            f"The results were cut to the {_MAX_RESULTS:,} most severe of {len(report.findings):,}, "
            "which is the limit of code scanning. `--format json` has them all."
        )
        invocation["toolExecutionNotifications"] = [{"level": "warning", "message": {"text": message}}]
    return invocation


def _encode_rule(name: str, summary: str) -> dict[str, Any]:
    command = _get_rerun_command(name)
    return {
        "id": name,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": f"{summary}. {_LEVELS_HELP}"},
        "help": {"text": f"Each message ends with its remedy. To see it again, run `{command}` in a clone."},
    }


def _get_rerun_command(rule: str) -> str:
    """Return the command that reports this rule's findings."""
    if rule in CHECKS_BY_RULE:
        return f"tallymark check --only {rule}"
    if rule == "error":
        return "tallymark check"
    if rule == "witness":
        return "tallymark witness"
    return "tallymark audit PATH"


def _encode_result(finding: Finding) -> dict[str, Any]:
    message = ": ".join(filter(None, [finding.id, finding.message]))
    if finding.detail:
        message += f"; {finding.detail}"
    if finding.hint:
        message += f". Remedy: {finding.hint}"
    related_places = finding.related[: _MAX_LOCATIONS - 1]
    related = [{"id": number, **_encode_location(place)} for number, place in enumerate(related_places, 1)]
    properties: dict[str, str | None] = {"status": finding.status}
    if span := finding.stale_span:
        properties |= {"true_at": span.true_at, "false_since": span.false_since}
    return {
        "ruleId": finding.rule,
        "level": _LEVELS[finding.status],
        "message": {"text": _escape_message(message)},
        "locations": [_encode_location(finding.place or _WHOLE_REPOSITORY)],
        "relatedLocations": related,
        "properties": properties,
    }


def _escape_message(text: str) -> str:
    """Escape text for a SARIF message, where brackets would make a link and braces a placeholder."""
    escaped = _LINK_SPECIAL.sub(r"\\\g<0>", escape_for_terminal(text))
    return escaped.replace("{", "{{").replace("}", "}}")


def _encode_location(place: Place) -> dict[str, Any]:
    region = {"startLine": place.line or 1, "startColumn": place.column or 1}
    artifact = {"uri": quote(mask_secrets(place.path), errors="surrogateescape"), "uriBaseId": "%SRCROOT%"}
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}
