"""`append-only: text`."""

import pytest

from kit import brief, only, table

KEY = "ghp_" + "a1B2c3D4" * 3
ENTRY = f"""\
### F1. The cache served stale prices
**Amended by F2:** the cause was the clock.
Nine days of *wrong* prices, for 2<!--=DRV-01--> shops; see [the job](src/a.py) and F2.
**Status:** open · **Severity:** high
**Evidence:** none yet
npm failed in src/nightly_job_2024_v2.py
**Expires:** 2030-01-01. It lost 40 files.

- It was not safe above 1000000, or with `a*b` in List<Price>.
- The key was {KEY}.
- It had `password=tiger7`.

```sh
run --all
```

    indented code

### F2. The clock drifted
```yaml
status: open
amends: [F1]
size: small
```
lower case words
"""


@pytest.fixture
def frozen(repo):
    repo.put("LEDGER.md", ENTRY).claim("2", "echo 2").put("tallymark.yaml", "append-only: text\n").push()
    return repo


def judged(repo, **options):
    return brief(repo.check(only=["append-only"], **options))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "  \r\n"),
        ("prices, for", "prices,\nfor"),
        ("*wrong*", "_wrong_"),
        ("\n- ", "\n* "),
        ("src/a.py", "https://example.com/a"),
        ("and F2.", "and [F2](#f2-the-clock-drifted)."),
        ("2<!--", "three<!--"),
        ("1000000", "1000000<!--=DRV-01-->"),
        ("### F1. The", "## F01: RETRACTED. The"),
        ("drifted\n", "drifted [Resolved]\n"),
        ("**Status:** open", "**Status:** closed, at last"),
        ("**Evidence:** none yet", "**Evidence:** DRV-01"),
        ("2030-01-01", "2031-06-01"),
        ("status: open\namends: [F1]", "amends:\n  - F1\nstatus: closed"),
        ("lower case", "**Superseded by F3:** no full stop\nlower case"),
        (
            "lower case",
            "> **Amended by F3:** a reason that is long enough to be wrapped at a\n> Capital letter.\n\nlower case",
        ),
        ("was the clock", "was\nthe clock"),
        ("the clock.\nNine", "the clock. Nine"),
        ("[the job](src/a.py)", "the job <https://example.com>"),
        (KEY, "[redacted]"),
        (KEY, "ghp_****"),
        ("tiger7", "REDACTED"),
        ("words\n", "words\n\n---\n\n### F3. New\n"),
        ("words\n", "words\n\n" + table("HASH ; REPOSITORY")),
    ],
)
def test_what_may_change(frozen, old, new):
    assert judged(frozen.edit("LEDGER.md", old, new)) == []


@pytest.mark.parametrize(
    ("old", "new", "id"),
    [
        ("stale", "old", "F1"),
        ("not safe", "safe", "F1"),
        ("not safe", "<!-- not --> safe", "F1"),
        ("not safe", "~~not~~ safe", "F1"),
        ("not safe", "<del>not</del> safe", "F1"),
        ("1000000", "10000000", "F1"),
        ("1000000", "2000000<!--=DRV-01-->", "F1"),
        ("`a*b`", "`a b`", "F1"),
        ("<Price>", "<Cost>", "F1"),
        ("the job", "a job", "F1"),
        ("Nine days", "**Status:** Nine days", "F1"),
        ("Nine days", "It was harmless.\nNine days", "F1"),
        ("Nine", "[redacted]", "F1"),
        (KEY, "harmless", "F1"),
        ("high", "low", "F1"),
        ("npm failed", "nothing failed", "F1"),
        ("40 files", "4 files", "F1"),
        ("src/nightly_job_2024_v2.py", "[redacted]", "F1"),
        ("--all", "--none", "F1"),
        ("indented", "other", "F1"),
        ("\n- It", "\n## Apart\n\n- It", "F1"),
        ("small", "large", "F2"),
        ("words\n", "words\n\nAnd more.\n", "F2"),
    ],
)
def test_what_may_not(frozen, old, new, id):
    assert judged(frozen.edit("LEDGER.md", old, new)) == [f"fail append-only {id}"]


def test_the_finding_shows_the_place_and_no_credential(frozen):
    finding = only(frozen.edit("LEDGER.md", f"key was {KEY}", "key is gone").check(only=["append-only"]))
    assert (finding.line, finding.column, finding.expected, finding.actual) == (10, 11, "was *** .", "is gone.")


def test_the_stricter_mode_is_in_force_for_author_and_reader(frozen, forge):
    frozen.put("tallymark.yaml", "").edit("LEDGER.md", "stale", "old")
    assert judged(frozen) == brief(frozen.published()) == judged(forge.clone("log")) == ["fail append-only F1"]
    assert judged(frozen.edit("LEDGER.md", "old", "older")) == []


def test_a_rewording_that_got_through_can_be_undone(frozen):
    frozen.edit("LEDGER.md", "stale", "old").push()
    assert judged(frozen.edit("LEDGER.md", "old", "older")) == ["fail append-only F1"]
    assert judged(frozen.edit("LEDGER.md", "older", "stale")) == []


def test_only_a_dead_hash_may_be_replaced(repo):
    live, other = repo.push(), repo.push()
    repo.put("tallymark.yaml", "append-only: text").add(f"In commit `1234abc` and commit {live[:9]}.").push()
    assert judged(repo.edit("LEDGER.md", "1234abc", other[:9]).edit("LEDGER.md", live[:9], live)) == []
    assert judged(repo.edit("LEDGER.md", live, other)) == ["fail append-only F2"]
