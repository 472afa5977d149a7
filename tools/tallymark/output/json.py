"""Rendering reports as one JSON object. The schema has its own version, and may only gain keys."""

import json
from collections.abc import Sequence
from typing import Any

from tallymark.model.findings import Finding, Report, combine_reports
from tallymark.output.text import excerpt_line
from tallymark.util.secret_detectors import mask_secrets


def render(reports: Sequence[Report]) -> str:
    """Return the reports as one object. Reports on clones are also listed one by one, under `clones`."""
    combined = combine_reports(reports)
    findings: list[dict[str, Any]] = []
    for report in reports:
        url_field = {"url": report.url} if report.url else {}
        findings += (_serialize_finding(finding) | url_field for finding in report.findings)
    result = {"schema": 1, **_serialize_summary(combined), "findings": findings, **combined.details}
    clones = [{"url": report.url, **_serialize_summary(report)} for report in reports if report.url]
    if clones:
        result["clones"] = clones
    return dump_json(result)


def dump_json(result: dict[str, Any]) -> str:
    """Return indented JSON that is safe to print in a log, with every secret masked."""
    text = json.dumps(_mask_all_secrets(result), indent=2)
    # GitHub Actions treats `##[` anywhere in a line of its log as a command. The escaped form is the same JSON value.
    return text.replace("##[", "#\\u0023[") + "\n"


def _mask_all_secrets(value: object) -> object:
    """Return a copy of JSON data with the secrets masked in every key and string."""
    if isinstance(value, dict):
        return {mask_secrets(key): _mask_all_secrets(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_mask_all_secrets(item) for item in value]
    return mask_secrets(value) if isinstance(value, str) else value


def _serialize_summary(report: Report) -> dict[str, Any]:
    return {
        "verdict": report.verdict,
        "exit": report.exit,
        "commit": report.commit,
        "base": report.base,
        "checked": dict(report.checked),
    }


def _serialize_finding(finding: Finding) -> dict[str, Any]:
    excerpt = finding.source
    if excerpt:
        excerpt = excerpt_line(excerpt, finding.column or 1)
    stale_fields = {}
    if span := finding.stale_span:
        stale_fields = {"true_at": span.true_at, "false_since": span.false_since}
    return {
        "rule": finding.rule,
        "status": finding.status,
        "id": finding.id,
        "path": finding.path,
        "line": finding.line,
        "column": finding.column,
        "message": finding.message,
        "hint": finding.hint,
        "about": finding.about,
        "expected": finding.expected,
        "actual": finding.actual,
        "related": [{"path": place.path, "line": place.line} for place in finding.related],
        "source": excerpt,
        **stale_fields,
    }
