import re
import shlex

from kit import ROOT

README = (ROOT / "README.md").read_text("utf-8")


def test_the_failing_output_is_what_the_example_gives(forge):
    (output,), (ledger, agents) = (re.findall(rf"(?s)```{kind}\n(.*?)```", README) for kind in ("text", "markdown"))
    repo = forge.create("example").put("LEDGER.md", ledger).put("AGENTS.md", agents)
    repo.push()
    assert repo.cli().stdout == output


def test_the_writers_do_as_it_says(repo):
    ledger, agents = re.findall(r"(?s)```markdown\n(.*?)```", README)
    repo.put("LEDGER.md", ledger).put("AGENTS.md", agents)
    (lines,) = re.findall(r"(?s)```sh\n(tallymark fix.*?)```", README)
    printed = [repo.call(*shlex.split(line, comments=True)[1:]).out for line in lines.splitlines()]
    assert printed[2].index("E3. ") < printed[2].index("E2. ")
    assert repo.published().verdict == "holds"
