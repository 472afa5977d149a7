import re

from kit import ROOT


def test_the_failing_output_is_what_the_example_gives(forge):
    readme = (ROOT / "README.md").read_text("utf-8")
    (output,), (ledger, agents) = (re.findall(rf"(?s)```{kind}\n(.*?)```", readme) for kind in ("text", "markdown"))
    repo = forge.create("example").put("LEDGER.md", ledger).put("AGENTS.md", agents)
    repo.push()
    assert repo.cli().stdout == output
