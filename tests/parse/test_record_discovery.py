import pytest

from kit import brief, only
from tallymark.git.overlay_tree import OverlayTree
from tallymark.git.repository import Repository
from tallymark.git.tree import Tree
from tallymark.parse.files import parse_document
from tallymark.parse.record_discovery import RecordFinder

ADR = "# A choice\n\n## Status\n\nAccepted\n"
RFC = "# An idea\n\n## Motivation\n\nWhy.\n\n## Drawbacks\n\nFew.\n"
PAGE = "# A page\n\nSome words.\n"
DRAFT = "# A page\n\nStatus: Draft\n"
NOTE = "---\nname: A note\n---\nSome words.\n"
DATED = "# Log\n\n## 2026-03-01 — One\n\nText.\n\n## 2026-03-02 — Two\n\nText.\n"
NUMBERED = "# Log\n\n## E1. One\n\nText.\n\n## E2. Two\n\nText.\n"
TITLED = "## Never trust a cached token\n\nText.\n\n## Run the migrations before the seeds\n\nText.\n"
CODES = "# Errors\n\n## E1001: Bad token\n\nText.\n\n## E2004: No file\n\nText.\n"
THREE_ADRS = "# How it is built\n\n" + "".join(f"## ADR-00{n}: Choice\n\nText.\n\n" for n in (1, 2, 3))


def discover(repo, files):
    tree = OverlayTree(Tree(Repository(repo.path), {}), {path: text.encode() for path, text in files.items()})
    return RecordFinder(tree, (), parse_document).discover(should_name_others=True)


def put_adrs(repo, folder, count=2):
    for number in range(1, count + 1):
        repo.put(f"{folder}/{number:04}-a.md", ADR.replace("choice", f"choice {number} of {folder}"))
    return repo


FOUND = [
    ("keps/0001-a.md", PAGE, "keps"),
    ("keps/sig-a/12-a/README.md keps/sig-b/40-b/README.md", RFC, "keps"),
    ("services/api/ADR/001-a.md", PAGE, "services/api/ADR"),
    ("a/b/c/0001-a.md a/b/c/0002-b.md", ADR, "a/b/c"),
    ("a/20260301-a.md a/20260302-b.md", ADR, "a"),
    ("text/0001-a/proposal.md text/0002-b/proposal.md", RFC, "text"),
    ("EIPS/eip-1.md EIPS/eip-20.md", DRAFT, "EIPS"),
    ("accepted/0001-a.md accepted/0003-a.md withdrawn/0002-b.md", RFC, "accepted withdrawn"),
    ("design/api/0001-a.md design/ui/0002-b.md", ADR, "design/api design/ui"),
    ("text/0001-a.md text/logs/0002-b.md text/logs/0003-c.md", RFC, "text"),
    ("0001-a.md 0002-b.md", ADR, "."),
    ("adrs/ui/ORG-ADR-UI-0001-a.md", "# A\n\n| | |\n| - | - |\n| Status         | Approved |\n", "adrs"),
    ("docs/adr/use-queues.md", ADR, "docs/adr"),
    ("docs/de/adr/0001-a.md docs/en/adr/0001-a.md", ADR, "docs/en/adr"),
    (".agents/decisions/0001-a.md", ADR, ".agents/decisions"),
    ("packages/test-runner/docs/adr/0001-a.md", ADR, "packages/test-runner/docs/adr"),
    ("services/template-engine/adr/0001-a.md", ADR, "services/template-engine/adr"),
    ("apps/blog/docs/adr/0001-a.md", ADR, "apps/blog/docs/adr"),
    ("test-utils/docs/adr/0001-a.md", ADR, "test-utils/docs/adr"),
    ("CORRECTIONS.md", DATED, "CORRECTIONS.md"),
    ("DECISION_LOG.md", DATED, "DECISION_LOG.md"),
    ("memory-bank/decisionLog.md", DATED, "memory-bank/decisionLog.md"),
    ("ERRORS.md", NUMBERED, "ERRORS.md"),
    (".learnings/ERRORS.md .learnings/LEARNINGS.md", DATED, ".learnings"),
    ("tasks/lessons.md", DATED, "tasks/lessons.md"),
    ("tasks/lessons.md", TITLED, "tasks/lessons.md"),
    (".learnings/LEARNINGS.md", TITLED, ".learnings"),
    ("ERRORS.md", TITLED, "ERRORS.md"),
    ("DECISIONS.md", TITLED, "DECISIONS.md"),
    ("docs/how.md", THREE_ADRS, "docs/how.md"),
    ("docs/diary.md", DATED.replace("Log", "Decision log"), "docs/diary.md"),
    (".claude/memory/a.md", NOTE, ".claude/memory"),
    (".claude/agent-memory/one/a.md .claude/agent-memory/two/b.md", NOTE, ".claude/agent-memory"),
    (".tool/memories/a.md .tool/memories/b.md", PAGE, ".tool/memories"),
]
NOT_FOUND = [
    ("CHANGELOG.md docs/news.md docs/diary.md", DATED),
    ("_posts/2026-03-01-a.md _posts/2026-03-02-b.md blog/2026-03-01-a.md blog/2026-03-02-b.md", ADR),
    ("docs/01-intro.md docs/02-setup.md course/03-decisions/01-if.md", PAGE),
    ("docs/01-scope.md docs/02-design.md", DRAFT),
    ("db/migrations/0001-a.md db/migrations/0002-b.md", ADR),
    ("tests/fixtures/adr/0001-a.md examples/adr/0001-a.md templates/adr/0001-a.md vendor/x/rfcs/0001-a.md", ADR),
    ("packages/test-fixtures/adr/0001-a.md apps/example-shop/adr/0001-a.md tests/apps/blog/adr/0001-a.md", ADR),
    ("packages/test-runner/fixtures/adr/0001-a.md packages/app-template/adr/0001-a.md", ADR),
    ("i18n/de/adr/0001-a.md website/versioned_docs/v1/adr/0001-a.md", ADR),
    ("docs/plans/2026-03-01-a.md docs/plans/2026-03-02-b.md", ADR),
    ("specs/001-login/decisions.md .claude/commands/lessons.md", DATED),
    (".cursor/rules/001-a.mdc .cursor/rules/002-b.mdc", ADR),
    ("proposals/2026-03-01-acme.md", PAGE),
    ("notes/0001-a.md", ADR),
    ("ERRORS.md", CODES),
    ("docs/errors.md", NUMBERED),
    ("docs/errors.md docs/piano-lessons.md README.md", TITLED),
    ("docs/memory/heap.md docs/memory/stack.md", PAGE),
    (".claude/agents/a.md .claude/agents/b.md", NOTE),
]


def test_a_record_is_found_by_what_its_files_look_like(blank):
    for paths, text, expected in FOUND:
        sources, notes = discover(blank, dict.fromkeys(paths.split(), text))
        assert (" ".join(sources), [note.hint for note in notes]) == (expected, [None]), paths


def test_what_is_no_record(blank):
    for paths, text in NOT_FOUND:
        assert discover(blank, dict.fromkeys(paths.split(), text)) == ([], []), paths


def test_a_usual_place_wins_and_the_others_are_named(blank):
    files = {f"rfcs/{number:04}-a.md": RFC for number in range(1, 12)}
    files |= {"ops/adr/0001-a.md": ADR, "tasks/lessons.md": DATED, "doc/adr/0001-a.md": ADR}
    assert discover(blank, {"DECISIONS.md": TITLED, "adr/0001-a.md": ADR}).sources == ["adr"]
    assert discover(blank, files).notes[0].message.endswith("doc/adr; rfcs, ops/adr and tasks/lessons.md are not")


def test_the_others_are_named_beside_a_ledger(blank):
    put_adrs(blank, "rfcs").put("LEDGER.md", "# Accounts\n\n## 2026-03-01 — Rent\n\nPaid.\n")
    assert only(blank.published(), "note").message == "the entries are taken from LEDGER.md; rfcs is not"
    for setting in "exclude: [rfcs/**]", "entries: [LEDGER.md]":
        assert "note format" not in brief(blank.put("tallymark.yaml", f"{setting}\n").check(), "note")


def test_untracked_files_join_the_record_and_do_not_replace_it(blank):
    assert put_adrs(blank, "a/b").check().checked["entries"] == 2
    blank.push()
    report = put_adrs(put_adrs(blank, "a/b", 3), "rfcs", 12).check()
    assert (report.checked["entries"], only(report, "note").message.split()[-1]) == (3, "a/b")


@pytest.mark.parametrize("text", [None, "# Corrections\n"])
def test_a_record_that_is_deleted_or_emptied(blank, text):
    blank.put("CORRECTIONS.md", NUMBERED).claim("1", "echo 1").push()
    if text:
        blank.put("CORRECTIONS.md", text)
    else:
        blank.git("rm", "CORRECTIONS.md")
    expected = ["fail append-only E1", "fail append-only E2"]
    assert (brief(blank.check(), "fail"), brief(blank.published())) == (expected, expected)


def test_a_record_that_takes_the_place_of_another_is_one_failure(blank):
    put_adrs(blank, "a/b").push()
    finding = only(put_adrs(blank, "rfcs").published(), "fail")
    assert "taken from rfcs, so nothing checks the 2 entries that a/b had" in finding.message
    assert brief(blank.put("tallymark.yaml", "entries: [a/b]\n").published(base="HEAD~2")) == []


@pytest.mark.parametrize(("path", "setting"), [("LEDGER.md", ""), ("log.md", "entries: [log.md]\n")])
def test_the_user_may_choose_another_record_than_was_guessed(blank, path, setting):
    blank.put("CORRECTIONS.md", DATED).push()
    report = blank.put(path, "### E1. A\n").put("tallymark.yaml", f"append-only: text\n{setting}").published()
    assert (report.exit, "note append-only" in brief(report, "note")) == (0, True)
    assert brief(blank.put("README.md", "More.\n").published()) == []


def test_a_deleted_record_does_not_hide_behind_one_with_its_ids(blank):
    put_adrs(put_adrs(blank, "a/b"), "rfcs").push()
    blank.git("rm", "-r", "rfcs")
    assert brief(blank.published()) == ["fail append-only"]


def test_a_record_may_move(blank):
    put_adrs(blank, "a/b").push()
    blank.git("mv", "a/b", "rfcs")
    assert brief(blank.published()) == []


@pytest.mark.parametrize("has_ledger", [False, True])
def test_an_earlier_commit_cannot_lose_a_record_that_was_found(blank, has_ledger):
    put_adrs(blank, "a/b").put("tallymark.yaml", "append-only: ids\n").claim("1", "echo 1").push()
    blank.git("rm", "-r", "a/b")
    blank.commit()
    blank.put("LEDGER.md" if has_ledger else "README.md", "### E1. A\n").push()
    assert brief(blank.put("README.md", "More.\n").published()) == ["fail append-only 0001", "fail append-only 0002"]


def test_notes_that_give_way_or_are_deleted_are_pointed_out(blank):
    blank.put("memory/a.md", NOTE).claim("1", "echo 1").push()
    assert brief(put_adrs(blank, "rfcs").published(), "fail", "note") == ["note append-only", "note format"]
    blank.git("rm", "-r", "rfcs", "memory")
    assert brief(blank.published(base="HEAD~2"), "fail", "note") == ["note append-only a"]


def test_the_hook_stops_a_push_that_deletes_the_record(blank):
    put_adrs(blank, "a/b").push()
    blank.call("hook", "install")
    blank.git("rm", "-r", "a/b")
    blank.commit()
    push = blank.try_push()
    assert (push.returncode, "a/b/0001-a.md" in push.stdout + push.stderr) == (1, True)
