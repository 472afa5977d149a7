"""Input that is built to be costly ends in a finding or a pass, in a process with 1 GB."""

import json
import re
import sys

import pytest

from kit import CRASH_MESSAGE, ROOT, table
from tallymark.model import limits

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the address space")

RUN = 100_000
ALIASES = "a: &a [x, x]\n" + "".join(
    f"{'a' * (n + 1)}: &{'a' * (n + 1)} [*{'a' * n}, *{'a' * n}]\n" for n in range(1, 45)
)


def messages(repo):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    repo.push()
    said = " ".join(
        one["message"] for one in json.loads(repo.cli("--format", "json", preexec_fn=cap).stdout)["findings"]
    )
    assert CRASH_MESSAGE not in said
    return said


@pytest.mark.parametrize(
    "unit", ["*", "*a **b ", "[", "![[]()", "[a](", "<div>", "`a``", "1<!--=DRV-01-->", "amended by "]
)
@pytest.mark.parametrize("size", [5000, 30_000])
def test_a_run_of_signs_hides_nothing_after_it(repo, unit, size):
    run = unit * (size // len(unit))
    repo.add(f"### F3. {run} x\n**Status:** {run} x\n\nx {run}\n\nSee F9.").claim(f"{run}x", "echo 1")
    assert "F9 is mentioned" in messages(repo)


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("LEDGER.md", "> " * RUN + "a", "limit of 32"),
        ("LEDGER.md", "".join("  " * depth + "- a\n" for depth in range(33)), "limit of 32"),
        ("LEDGER.md", "\n" * 1_000_001, "limit of 1,000,000 lines"),
        ("LEDGER.md", "- " * 30 + "a\n" * 40_000, "limit of 1,000,000 lines"),
        ("LEDGER.md", "[" * 1_000_001, "limit of 1,000,000 of the signs"),
        ("NOTES.md", "[" * 1_000_001, "so it is not read"),
        ("LEDGER.md", f"### F3. A\n```yaml\n{ALIASES}```", "alias"),
        ("LEDGER.md", "### F3. A\n```yaml\na: " + "[" * RUN + "\n```", "limit of 50"),
        ("tallymark.yaml", ALIASES, "alias"),
        ("tallymark.yaml", "watch: [" + "[]," * RUN + "]", "limit of 200,000"),
    ],
    ids=lambda value: value[:24],
)
def test_a_file_past_a_limit(repo, name, text, words):
    assert words in messages(repo.add(text, name))


def test_the_deepest_list_is_read(repo):
    assert messages(repo.add("".join("  " * depth + "- a\n" for depth in range(32)))) == ""


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("yes", "limit of 1 MiB"),
        ("yes >&2", "limit of 1 MiB"),
        ("while :; do printf x; done | cat", "limit is 100,000"),
        ("tallymark count lines '(a+)+$' a.txt", "timed out after 3 s"),
        ("tallymark calc '9 ** 9 ** 9'", "limit of 1000 digits"),
        (f"tallymark get a.yaml {'a' * 45}", "not one value"),
        ("tallymark get a.json a", "limit of 50"),
        ("tallymark get a.toml a", "limit of 50"),
        ("tallymark get b.toml a", "limit of 1000 digits"),
    ],
)
def test_a_command_past_a_limit(repo, command, words):
    repo.put("a.txt", "a" * 60 + "!").put("a.yaml", ALIASES).put("a.json", "[" * RUN).put("a.toml", "a." * RUN + "a=1")
    assert words in messages(repo.put("b.toml", "a=0x" + "f" * 5000).claim("1", command))


def test_a_chain_of_claims(repo):
    def chain(numbers):
        rows = (f"DRV-{n} ; 1 ; `{f'tallymark calc DRV-{n + 1}' if n < 200 else 'echo 1'}`" for n in numbers)
        return messages(repo.put("AGENTS.md", table("ID ; VALUE ; COMMAND", *rows)))

    assert "limit of 20" in chain(range(1, 201))
    assert chain(range(200, 0, -1)) == ""


def test_of_too_many_findings_the_gravest_are_kept(repo):
    report = repo.add("".join(f"[a](a{number})\n\n" for number in range(limits.MAX_FINDINGS))).check()
    assert (report.verdict, len(report.findings)) == ("fails", limits.MAX_FINDINGS + 1)
    assert "more findings" in report.findings[-1].message


def test_the_manual_has_each_limit():
    page = (ROOT / "docs/limits.md").read_text("utf-8")
    stated = {int(number.replace(",", "")) for number in re.findall(r"\d[\d,]*", page)}
    stated |= {number * unit for number in stated for unit in (limits.MIB, 1_000_000)}
    assert [name for name, value in vars(limits).items() if name.isupper() and value not in stated] == []
