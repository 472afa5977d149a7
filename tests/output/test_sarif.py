import json
import os
from pathlib import Path

import jsonschema
import pytest

from tallymark.model.findings import Finding, Report
from tallymark.model.rules import CHECKS_BY_RULE
from tallymark.output import sarif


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


def test_each_command_and_each_repository_has_a_category_of_its_own(logs, repo):
    runs = [run for log in (logs[0], logs[1], logs[3]) for run in log["runs"]]
    runs += json.loads(repo.call("history", "--format", "sarif", exit=None).out)["runs"]
    names = ["check", "check", "verify/org/log", "verify/org/absent", "history"]
    assert [run["automationDetails"]["id"] for run in runs] == [f"tallymark/{name}/" for name in names]


@pytest.mark.parametrize("omitted", [0, 2])
def test_a_run_keeps_the_most_severe_results_that_code_scanning_takes(omitted):
    notes = [Finding(rule="link", status="note", message="a")] * (24_999 + omitted)
    report = Report((*notes, Finding(rule="claim", status="fail", message="b")))
    (run,) = json.loads(sarif.render([report]))["runs"]
    assert (len(run["results"]), run["results"][0]["level"]) == (25_000, "error")
    assert run["properties"].get("omittedResults", 0) == omitted
    assert ("most severe of 25,002" in str(run["invocations"])) == bool(omitted)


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
