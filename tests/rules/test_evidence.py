import pytest

from kit import brief, table


@pytest.mark.parametrize(
    ("date", "source", "failures"),
    [
        ("2026-02-28", "the owner", 0),
        ("1 March 2026", "F1", 0),
        ("2026-02-30", "F1", 1),
        ("soon", "F1", 1),
        (" ", "—", 2),
    ],
)
def test_an_assertion_has_a_date_and_a_source(repo, date, source, failures):
    repo.put("AGENTS.md", table("ID ; CLAIM ; DATE ; SOURCE", f"AST-01 ; It runs at night. ; {date} ; {source}"))
    assert brief(repo.published()) == ["fail evidence AST-01"] * failures
