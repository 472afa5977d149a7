import os
import re

import mistune

from tallymark import Finding, Place, Report
from tallymark.output import github

HOSTILE = "\x1b[2J\r\n::set-env name=A::1 ##[error]x %0A </table><script>1</script> ![a](http://b) | `c` @someone"


def test_an_annotation_has_the_place_the_message_and_the_remedy():
    failure = Finding("claim", "fail", "100% wrong", Place("a,b:c.md", 3, 12), "DRV-01", "fix it")
    lines = github.render([Report((failure, Finding("published", "pending", "not pushed")))]).splitlines()
    assert lines[:2] == [
        "::error file=a%2Cb%3Ac.md,line=3,col=12,title=fail claim DRV-01::100%25 wrong%0Afix it",
        "::warning title=pending published::not pushed",
    ]
    assert lines[-1] == "fails: 1 failure, 1 not confirmed yet"


def test_a_records_text_gives_no_command_and_no_markup():
    place = Place(f" ::{HOSTILE}", 1, 1)
    report = Report((Finding("claim", "fail", HOSTILE, place, HOSTILE, HOSTILE, related=(place,), source=HOSTILE),))
    log = github.render([report])
    assert [line.split()[0] for line in log.splitlines() if line.lstrip().startswith("::")] == ["::error"]
    assert (log.splitlines()[0].count("::error file= %3A%3A"), re.findall(r"##\[|[\x1b\r]", log)) == (1, [])
    page = mistune.html(github.render_step_summary([report]))
    assert set(re.findall(r"<(\w+)", page)) == {"h2", "p", "table", "tr", "th", "td", "code"}
    assert (page.count("</table>"), "someone" in re.sub("<code>.*?</code>", "", page)) == (1, False)


def test_the_summary_keeps_to_the_limit_and_counts_the_rest():
    summary = github.render_step_summary([Report((Finding("link", "fail", "é" * 500),) * 2000)])
    shown = summary.count("<tr><td>")
    assert github.MAX_SUMMARY_BYTES - 2000 < len(summary.encode()) <= github.MAX_SUMMARY_BYTES
    assert summary.endswith(f"The log has {2000 - shown} more findings.\n")
    assert github.render_step_summary([Report(())], max_bytes=50) == ""


def test_the_summary_is_added_to_the_file_and_cannot_change_the_verdict(repo, tmp_path):
    repo.push()
    (tmp_path / "summary").write_text("Earlier.", "utf-8")
    for path, flags, code in [("summary", [], 0), ("summary", ["--typo"], 1), ("no/folder", [], 0)]:
        env = {**os.environ, "GITHUB_STEP_SUMMARY": str(tmp_path / path)}
        assert repo.cli("--format", "github", *flags, env=env).returncode == code
    lines = re.findall("Earlier.|## .*", (tmp_path / "summary").read_text("utf-8"))
    assert lines == ["Earlier.", "## tallymark: holds", "## tallymark: fails"]
