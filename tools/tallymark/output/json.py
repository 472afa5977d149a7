"""Reports as one JSON object. The schema is versioned apart from the types behind it, and may only gain keys."""

import json
from collections.abc import Sequence
from typing import Any

from tallymark.model.findings import Finding, Report, combine_reports
from tallymark.output.text import excerpt_line
from tallymark.util.secret_detectors import mask_secrets


def render(reports: Sequence[Report]) -> str:
    whole = combine_reports(reports)
    findings = [
        _finding(finding) | ({"url": report.url} if report.url else {})
        for report in reports
        for finding in report.findings
    ]
    result = {"schema": 1, **_verdict(whole), "findings": findings, **whole.details}
    if clones := [{"url": report.url, **_verdict(report)} for report in reports if report.url]:
        result["clones"] = clones
    return dump_json(result)


def dump_json(result: dict[str, Any]) -> str:
    # GitHub Actions obeys `##[` anywhere in a line of its log. To a JSON parser the two spellings are one.
    return json.dumps(_masked(result), indent=2).replace("##[", "#\\u0023[") + "\n"


def _masked(value: object) -> object:
    if isinstance(value, dict):
        return {mask_secrets(key): _masked(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_masked, value))
    return mask_secrets(value) if isinstance(value, str) else value


def _verdict(report: Report) -> dict[str, Any]:
    verdict = {"verdict": report.verdict, "exit": report.exit}
    return verdict | {"commit": report.commit, "base": report.base, "checked": dict(report.checked)}


def _finding(finding: Finding) -> dict[str, Any]:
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
        "source": finding.source and excerpt_line(finding.source, finding.column or 1),
    }
