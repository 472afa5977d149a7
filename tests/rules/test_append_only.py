import pytest

from kit import LEDGER, brief, only

WITHOUT_F2 = LEDGER[: LEDGER.index("### F2")]
GONE = "fail append-only F2"
PENDING = "pending append-only"


def judged(clone, **options):
    return brief(clone.check(only=["append-only"], **options))


def test_author_and_reader_both_see_a_published_entry_vanish(repo, forge):
    base = repo.push()
    assert judged(repo.put("LEDGER.md", WITHOUT_F2)) == [GONE]
    repo.commit()
    assert judged(repo) == [GONE]
    repo.git("push", "--quiet", "origin", "main")
    report = forge.clone("log").check()
    assert (brief(report), report.base) == ([GONE], base)
    assert "The clock of the worker drifted" in only(report).message
    assert f"git show {base[:7]}:LEDGER.md" in only(report).hint


@pytest.mark.parametrize(
    "files",
    [
        {"LEDGER.md": LEDGER + "\n### F3. New\n"},
        {"LEDGER.md": LEDGER.replace("F2. The", "F02: RETRACTED. A")},
        {"LEDGER.md": WITHOUT_F2, "b.md": "## F2. Moved\n", "tallymark.yaml": "entries: [LEDGER.md, b.md]"},
    ],
)
def test_an_entry_may_come_change_and_move(repo, files):
    repo.push()
    for name, text in files.items():
        repo.put(name, text)
    assert brief(repo.published()) == []


def test_an_entry_that_the_configuration_drops_has_vanished(repo):
    repo.put("LEDGER.md", WITHOUT_F2).put("b/c.md", "## F2. B\n").put(
        "tallymark.yaml", "entries: [LEDGER.md, b]"
    ).push()
    assert judged(repo.put("tallymark.yaml", "")) == [GONE]


def test_a_topic_branch_freezes_nothing_and_being_behind_loses_nothing(repo):
    repo.push()
    repo.git("switch", "--quiet", "--create", "topic")
    draft = repo.add("### F3. Draft").push()
    repo.git("switch", "--quiet", "main")
    repo.add("### G1. Later").push()
    repo.git("switch", "--quiet", "topic")
    assert brief(repo.put("LEDGER.md", LEDGER + "More.\n").published()) == []
    assert judged(repo, base=draft) == ["fail append-only F3"]


@pytest.mark.parametrize(("title", "found"), [("Ours", ["fail append-only F3"]), ("Theirs", [])])
def test_a_number_that_the_default_branch_has_since_taken(repo, title, found):
    start = repo.push()
    repo.add("### F3. Theirs").push()
    repo.git("switch", "--quiet", "--create", "topic", start)
    assert judged(repo.add(f"### F3. {title}")) == found
    assert brief(repo.add("More.").published()) == found


def test_switching_it_off_takes_a_commit_of_its_own(repo):
    repo.push()
    assert judged(repo.put("tallymark.yaml", "append-only: off").put("LEDGER.md", WITHOUT_F2)) == [GONE]
    repo.put("LEDGER.md", LEDGER).push()
    assert brief(repo.put("LEDGER.md", WITHOUT_F2).published()) == []


@pytest.mark.parametrize("base", ["", "0" * 40, "0" * 64])
def test_zeros_name_no_base(repo, base):
    repo.push()
    assert brief(repo.put("LEDGER.md", WITHOUT_F2).published(base=base)) == [GONE]


def test_a_base_that_cannot_be_had_is_said_and_the_usual_one_serves(repo, forge):
    repo.push()
    assert brief(repo.put("LEDGER.md", WITHOUT_F2).published(base="1" * 40)) == [GONE, PENDING]
    assert judged(repo, base="1" * 40, network="offline") == [GONE, "skip append-only"]
    assert judged(forge.clone("log", "--depth=1")) == [PENDING]


def test_a_base_whose_settings_are_broken_is_read_with_the_present_ones(repo):
    repo.put("tallymark.yaml", "timout: 5").push()
    assert brief(repo.put("tallymark.yaml", "timeout: 5").published()) == []
    repo.put("tallymark.yaml", "timout: 5").push()
    assert brief(repo.put("tallymark.yaml", "timeout: 5").put("LEDGER.md", WITHOUT_F2).published()) == [GONE]


def test_a_path_may_follow_a_real_rename_and_nothing_else(repo):
    old = "It is in `src/a.py:1`, **src/a.py** and a.py. See `src/*.py`, src/_c_.py and `src/old.py`."
    new = "It is in `lib/z.py:1`, **lib/z.py** and z.py. See `lib/*.py`, lib/_c_.py and `src/old.py`."
    repo.put("src/_c_.py", "c = 3\n").put("src/old.py", "gone = 1\n").put("tallymark.yaml", "append-only: text")
    repo.add(old).push()
    repo.git("rm", "--quiet", "src/old.py")
    repo.commit()
    repo.git("mv", "src", "lib")
    repo.commit()
    repo.git("mv", "lib/a.py", "lib/z.py")
    repo.push()
    assert judged(repo.edit("LEDGER.md", old, new)) == []
    for right, wrong in ("`lib/z.py:1`", "`lib/b.py:1`"), ("src/old.py", "lib/b.py"), ("It is in", "It is not in"):
        finding = only(repo.edit("LEDGER.md", right, wrong).check(only=["append-only"]))
        assert (finding.id, finding.message.isascii()) == ("F2", True)
        repo.edit("LEDGER.md", wrong, right)
    repo.put("src/a.py", "another = 1\n").git("add", "src")
    assert judged(repo) == ["fail append-only F2"]


@pytest.mark.parametrize("mode", ["ids", "text"])
def test_a_new_entry_may_explain_a_deletion(repo, mode):
    repo.put("tallymark.yaml", f"append-only: {mode}").add("### F3. Like F2").push()
    repo.edit("LEDGER.md", LEDGER, WITHOUT_F2)
    assert judged(repo) == [GONE]
    report = repo.add("### F4. F2 was about another system").published()
    assert (report.exit, only(report, "note").hint) == (0, "F4 names it")
    assert repo.published().findings == ()


@pytest.mark.parametrize(
    ("header", "is_frozen"),
    [
        ("Use queues\n**Status:** proposed", False),
        ("Use queues\n- Status: Draft (not yet accepted)", False),
        ("Use queues [Proposed]", False),
        ("Use queues\n**Status:** Proposed → Accepted", True),
        ("Use queues\n**Status:** accepted", True),
        ("Draft the queues", True),
    ],
)
def test_a_proposal_may_be_edited_but_not_deleted(repo, header, is_frozen):
    repo.put("tallymark.yaml", "append-only: text").add(f"### F3. {header}\n\nOne queue.").push()
    assert judged(repo.edit("LEDGER.md", "One queue", "Two queues")) == ["fail append-only F3"] * is_frozen
    assert judged(repo.put("LEDGER.md", LEDGER)) == ["fail append-only F3"]


@pytest.mark.parametrize("status", ["**Status:** accepted\n", ""])
def test_a_frozen_entry_cannot_be_made_a_proposal(repo, status):
    repo.put("tallymark.yaml", "append-only: text").add(f"### F3. Use queues\n{status}\nOne queue.").push()
    frozen_text = repo.read("LEDGER.md")
    repo.edit("LEDGER.md", f"queues\n{status}", "queues\n**Status:** proposed\n")
    assert "made a draft again" in only(repo.published()).message
    repo.edit("LEDGER.md", "One queue", "Two queues").push()
    repo.edit("LEDGER.md", "proposed", "accepted").push()
    assert brief(repo.published()) == ["fail append-only F3"]
    assert brief(repo.put("LEDGER.md", frozen_text).published()) == []
