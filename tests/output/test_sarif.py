import json
import os
from pathlib import Path

import jsonschema
import pytest

from tallymark.model.rules import CHECKS_BY_RULE


@pytest.fixture
def logs(repo):
    """Of a record that holds, one with each status and an awkward file name, an error, and two repositories."""
    repo.push()
    runs = [repo.cli("--format", "sarif")]
    repo.claim("1", "echo '[a](b) {0}'").put("é #1.md", "1<!--=DRV-01--> <http://a.example>").commit()
    runs += [repo.cli(*args, "--format", "sarif") for args in ([], ["--typo"], ["verify", "org/log", "org/absent"])]
    assert [done.returncode for done in runs] == [0, 1, 1, 1]
    return [json.loads(done.stdout) for done in runs]


def test_each_log_fits_the_published_schema(logs):
    if not (path := os.environ.get("SARIF_SCHEMA")):
        pytest.skip("SARIF_SCHEMA names no copy of the SARIF 2.1.0 schema; .ci/run fetches one")
    schema = json.loads(Path(path).read_text("utf-8"))
    for log in logs:
        jsonschema.validate(log, schema)
    logs[1]["runs"][0]["results"][0]["level"] = "fatal"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(logs[1], schema)


def test_each_result_has_what_code_scanning_needs(logs):
    (clean,), (run,), (error,), clones = (log["runs"] for log in logs)
    assert (clean["results"], error["invocations"][0]["executionSuccessful"], len(clones)) == ([], False, 2)
    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]][: len(CHECKS_BY_RULE) + 2] == [
        "error",
        *CHECKS_BY_RULE,
        "witness",
    ]
    places = [result["locations"][0]["physicalLocation"] for result in run["results"]]
    assert [
        (result["ruleId"], result["level"], place["artifactLocation"]["uri"], place["region"]["startLine"])
        for result, place in zip(run["results"], places, strict=True)
    ] == [
        ("claim", "error", "AGENTS.md", 4),
        ("marker", "error", "%C3%A9%20%231.md", 1),
        ("published", "warning", ".", 1),
        ("link", "note", ".", 1),
    ]
    assert r"DRV-01: the table says 1, the command gives \[a\](b) {{0}}" in run["results"][0]["message"]["text"]
