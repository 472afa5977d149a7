import pytest

from kit import LEDGER, brief


@pytest.mark.parametrize("patterns", [["src"], ["--no-cone", "/src/"]])
def test_a_record_outside_a_sparse_checkout_is_written(blank, patterns):
    blank.put("docs/LEDGER.md", LEDGER).put("tallymark.yaml", "entries: docs/LEDGER.md\n").put("src/a.py", "")
    blank.claim("2", "grep -c '^### F' docs/LEDGER.md").push()
    blank.git("sparse-checkout", "set", *patterns)
    blank.git("config", "core.autocrlf", "true")
    blank.call("new", "F", "A third", "--field", "Severity=low")
    assert (brief(blank.published()), "| 3 |" in blank.git("show", "HEAD:AGENTS.md")) == ([], True)
