"""A Report as one JSON object. The schema is versioned apart from the types behind it, and may only gain keys."""

import json

from tallymark.model.findings import Report


def render(report: Report) -> str:
    findings = [
        {
            "rule": finding.rule,
            "status": finding.status,
            "id": finding.id,
            "path": finding.path,
            "line": finding.line,
            "column": finding.column,
            "message": finding.message,
            "hint": finding.hint,
            "expected": finding.expected,
            "actual": finding.actual,
            "related": [{"path": place.path, "line": place.line} for place in finding.related],
        }
        for finding in report.findings
    ]
    result = {"schema": 1, "verdict": report.verdict, "exit": report.exit, "commit": report.commit}
    return json.dumps(result | {"checked": dict(report.checked), "findings": findings}, indent=2) + "\n"
