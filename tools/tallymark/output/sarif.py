"""Reports as SARIF 2.1.0, with all that GitHub's code scanning asks for."""

import json
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from tallymark.model.findings import Finding, Place, Report
from tallymark.model.rules import CHECKS_BY_RULE, RULE_SUMMARIES
from tallymark.model.version import __version__
from tallymark.output.terminal import escape_for_terminal
from tallymark.util.secret_detectors import mask_secrets

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"fail": "error", "pending": "warning", "skip": "note", "note": "note"}
_STATUSES = "An error is false or malformed, a warning is not confirmed yet, and a note was skipped or is advice."
_WHOLE_REPOSITORY = Place(".")  # Code scanning refuses a result that has no location.


def render(reports: Sequence[Report]) -> str:
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": list(map(_run, reports))}, indent=2) + "\n"


def _run(report: Report) -> dict[str, Any]:
    ran = all(finding.rule != "error" for finding in report.findings)
    rules = [_rule(name, summary) for name, summary in RULE_SUMMARIES.items()]
    properties = {
        "verdict": report.verdict,
        "commit": report.commit,
        "url": report.url,
        "checked": dict(report.checked),
    }
    return {
        "tool": {"driver": {"name": "tallymark", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": ran, "exitCode": report.exit}],
        "columnKind": "unicodeCodePoints",
        "results": list(map(_result, report.findings)),
        "properties": {name: value for name, value in properties.items() if value},
    }


def _rule(name: str, summary: str) -> dict[str, Any]:
    others = {"error": "check", "witness": "witness"}
    again = "tallymark " + (f"check --only {name}" if name in CHECKS_BY_RULE else others.get(name, "audit PATH"))
    return {
        "id": name,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": f"{summary}. {_STATUSES}"},
        "help": {"text": f"Each message ends with its remedy. To see it again, run `{again}` in a clone."},
    }


def _result(finding: Finding) -> dict[str, Any]:
    message = ": ".join(filter(None, [finding.id, finding.message])) + (
        f". Remedy: {finding.hint}" if finding.hint else ""
    )
    return {
        "ruleId": finding.rule,
        "level": _LEVELS[finding.status],
        "message": {"text": _literal(message)},
        "locations": [_location(finding.place or _WHOLE_REPOSITORY)],
        "relatedLocations": [{"id": index, **_location(place)} for index, place in enumerate(finding.related, 1)],
        "properties": {"status": finding.status},
    }


def _literal(text: str) -> str:
    """In a message, brackets would make a link and braces a placeholder."""
    return re.sub(r"[\[\]\\]", r"\\\g<0>", escape_for_terminal(text)).replace("{", "{{").replace("}", "}}")


def _location(place: Place) -> dict[str, Any]:
    region = {"startLine": place.line or 1, "startColumn": place.column or 1}
    artifact = {"uri": quote(mask_secrets(place.path), errors="surrogateescape"), "uriBaseId": "%SRCROOT%"}
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}
