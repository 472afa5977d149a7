import pytest

from kit import blocks, table
from tallymark.model.rules import CHECKS_BY_RULE, STALE_RULES

COUNT = "git ls-files src | wc -l"


def results(repo, *args, exit=0):
    return {trial["check"]: trial for trial in repo.json("witness", *args, exit=exit)["trials"]}


def with_row(repo, value, command, **columns):
    """A claim for a value, and an invariant for an exit code."""
    repo.commit()
    if isinstance(value, str):
        return repo.claim(value, command, **columns), "DRV-01"
    head, cells = ["ID", "COMMAND", "EXPECT", *columns], ["INV-01", f"`{command}`", str(value), *columns.values()]
    return repo.add(table(" ; ".join(head), " ; ".join(cells)), "AGENTS.md"), "INV-01"


def test_the_manuals_example(repo):
    repo.put("AGENTS.md", blocks("witness.md", "markdown")[0]).push()
    printed = [line.split() for line in repo.call("witness", exit=1).out.splitlines()]
    assert all(line.split() in printed for line in blocks("witness.md", "text")[0].splitlines())


@pytest.mark.parametrize(
    ("value", "command", "fault"),
    [
        ("3", "cat src/*.py | wc -l", "the files emptied"),
        ("2", "git grep -hc '^###' HEAD -- LEDGER.md", "the files emptied"),
        (">= 1", COUNT, "the files removed"),
        ("<= 5", COUNT, "the files removed"),
        ("<= 26", "tallymark age src/a.py", "the files removed"),
        ("2", "ls src | wc -l", "the files removed"),
        ("2", "tallymark count entries", "the files emptied"),
        ("1", "git tag | wc -l", "the history removed"),
        ("2", "git rev-list --count HEAD", "the history removed"),
        (0, "test -f src/a.py", "the files removed"),
        (0, "python check_agents.py --numbering F", "F2 used twice"),
        (0, 'test -z "$(git status --porcelain)"', "an uncommitted edit"),
    ],
)
def test_a_row_that_moves_is_witnessed(repo, value, command, fault):
    repo, id = with_row(repo, value, command)
    repo.commit()
    repo.git("tag", "v1")
    assert results(repo)[id]["fault"] == fault


@pytest.mark.parametrize(
    ("value", "command"),
    [
        ("14", "echo 14"),
        ("14", "cat LEDGER.md >/dev/null; echo 14"),
        ("1", "git log --format=%an | sort -u | wc -l"),
        ("14", "tallymark calc '2 * 7'"),
        (0, "true"),
        (1, "false"),
        (0, "grep -q F1 LEDGER.md || true"),
        (0, "grep -q F1 LEDGER.md || echo missing"),
        (0, "grep F1 LEDGER.md | cat"),
    ],
)
def test_a_row_that_never_moves_is_vacuous(repo, value, command):
    repo, id = with_row(repo, value, command)
    (finding,) = repo.json("witness", exit=1)["findings"]
    assert (finding["rule"], finding["id"], finding["path"]) == ("witness", id, "AGENTS.md")


@pytest.mark.parametrize(
    ("value", "command"),
    [
        ("0", "grep -c TODO src/a.py"),
        ("<= 0", "git grep TODO src | wc -l"),
        (0, "! grep -q TODO src/a.py"),
        (1, "git grep -q TODO src"),
    ],
)
def test_a_zero_or_an_absence_is_only_unwitnessed(repo, value, command):
    repo, id = with_row(repo, value, command)
    assert results(repo, exit=2)[id]["result"] == "unwitnessed"
    with_row(repo.put("AGENTS.md", ""), value, command, WITNESS="`echo TODO >> src/a.py`")
    assert results(repo)[id]["result"] == "witnessed"


@pytest.mark.parametrize(
    ("value", "command", "witness", "exit"),
    [
        ("2", COUNT, "`+1: touch src/c && git add src/c`", 0),
        ("2", COUNT, "**+1:** `touch src/c && git add src/c`", 0),
        ("2", COUNT, "`echo 'no: such key' > tallymark.yaml; git rm -q src/a.py`", 0),
        ("2", COUNT, "-1: `git rm -q src/a.py && git commit -qm less`", 0),
        ("2", "git grep -hc '^###' HEAD -- LEDGER.md", "`+1: echo '### F3. More' >> LEDGER.md`", 0),
        ("2", "tallymark count entries", "`+1: tallymark new F More`", 0),
        ("4", "git ls-files src | sed p | wc -l", "`+1: touch src/c && git add src/c`", 1),
        ("2", COUNT, "`+1: git rm -q src/a.py`", 1),
        ("2", COUNT, "`touch elsewhere`", 1),
        ("<= 9", COUNT, "`touch src/c && git add src/c`", 1),
        ("2", "echo 2", "`echo > AGENTS.md`", 1),
        ("2", COUNT, "`nosuchtool`", 1),
        ("2", COUNT, "run `rm src/a.py` first", 1),
        (0, "test -f src/a.py", "`+1: rm src/a.py`", 1),
        (0, "python check_agents.py --links", "`echo '[a](b)' >> LEDGER.md`", 0),
        (0, "python check_agents.py --links", "`true`", 1),
    ],
)
def test_a_witness_cell(repo, value, command, witness, exit):
    repo, id = with_row(repo, value, command, WITNESS=witness)
    assert repo.published().verdict == "holds"
    assert results(repo, exit=exit)[id]["result"] == ("vacuous" if exit else "witnessed")


def test_a_cross_check_must_move_too(repo):
    repo.claim("2", COUNT, CROSS_CHECK="`echo 2`").commit()
    assert [found["status"] for found in repo.json("witness")["findings"]] == ["note"]
    repo.put("AGENTS.md", "").claim("2", COUNT, CROSS_CHECK="`echo 2`", WITNESS="`+1: touch src/c && git add src/c`")
    assert "the CROSS-CHECK went from 2 to 2" in results(repo, exit=1)["DRV-01"]["seen"]


def test_calc_and_at_are_tried_on_what_they_are_about(repo):
    first = repo.commit()
    rows = [f"DRV-01 ; 2 ; `{COUNT}` ; {first}", f"DRV-02 ; 3 ; `{COUNT}` ; -", "DRV-03 ; 7 ; `echo 7` ; -"]
    rows += [f"DRV-0{n + 3} ; {value} ; `tallymark calc '2 * DRV-0{n}'` ; -" for n, value in enumerate((4, 6, 14), 1)]
    repo.put("src/c.py", "").put("AGENTS.md", table("ID ; VALUE ; COMMAND ; AT", *rows)).push()
    assert [id for id, trial in results(repo, exit=1).items() if trial["result"] != "witnessed"] == ["DRV-03", "DRV-06"]


@pytest.mark.parametrize(
    ("value", "columns", "flags"),
    [("9", {}, ()), ("2", {"NEEDS": "tool:nosuchtool"}, ()), ("2", {}, ("--commands", "none"))],
)
def test_a_row_that_is_red_or_not_run_is_unwitnessed(repo, value, columns, flags):
    repo.claim(value, COUNT, **columns).push()
    assert results(repo, *flags, exit=2)["DRV-01"]["result"] == "unwitnessed"


def test_a_row_that_cannot_be_read_is_no_pass(repo):
    repo.put("AGENTS.md", table("ID ; VALUE ; COMMAND", "DRV-01 ; 2 ; ")).push()
    assert [found["rule"] for found in repo.json("witness", exit=1)["findings"]] == ["format"]


def test_nothing_of_the_users_is_touched(repo, forge, tmp_path):
    (outside := tmp_path / "outside").write_text("kept", "utf-8")
    (repo.path / "link").symlink_to(outside)
    spoil = "`git rm -qr src && git commit -qm gone && git tag v9 && { git push -q origin HEAD 2>/dev/null || true; }`"
    repo.claim("2", COUNT, WITNESS=spoil).invariant("test -s src/a.py").push()
    repo.add("Not committed.").put("loose.txt", "x")

    def state():
        views = (("status", "--porcelain"), ("for-each-ref",), ("ls-remote", "origin"), ("count-objects",))
        return repo.files(), [repo.git(*view) for view in views], outside.read_text("utf-8")

    before = state()
    assert results(repo)["DRV-01"]["result"] == "witnessed"
    assert state() == before


def test_every_rule_has_a_fault(started):
    commit = started.git("rev-parse", "HEAD")
    started.add(f"### F3. Fixed in commit {commit}\n**Amends:** F1\n**Severity:** low\n**Basis:** writer\n\n[a](src)")
    started.add("fields: {F: {Severity: required}}", "tallymark.yaml").invariant("python check_agents.py --secrets")
    started.put("README.md", "# Plan\n\nIt has three<!--=DRV-01--> entries.").commit()
    started.call("fix")
    started.call("seal", "README.md#plan")
    started.call("receipt", "keygen")
    started.call("receipt", "run", "--", "true")
    unused_rules = set(STALE_RULES) - {"stale-path"}  # test_stale_gates.py has a statement of each kind.
    assert results(started).keys() == {*CHECKS_BY_RULE, "DRV-01", "INV-01"} - unused_rules


def test_a_new_record_is_witnessed(blank):
    blank.call("init")
    assert results(blank)["DRV-01"]["fault"] == "a first entry"


def test_the_faults_fit_each_layout(blank, layout):
    said = {2: f"Supersedes {layout.name_of(1)}."}
    layout.write(blank, said, settings="append-only: text\n").commit()
    blank.call("fix")
    assert {"append-only", "supersede"} <= results(blank).keys()


def test_an_accept_that_hides_all_of_a_rule_is_found(repo):
    repo.add("[a](gone.md)").put("tallymark.yaml", "accept: [{rule: link, path: '**', reason: old}]\n").push()
    found = [(one["status"], one["id"], one["path"]) for one in repo.json("witness", exit=1)["findings"]]
    assert found == [("fail", "link", "tallymark.yaml"), ("note", "link", "tallymark.yaml")]


def test_in_the_sandbox(repo, bubblewrap):
    repo.claim("2", COUNT, WITNESS="`git rm -q src/a.py`").invariant("test -s src/a.py").push()
    found = results(repo, "--commands", "sandbox", exit=2)
    assert (found["DRV-01"]["result"], found["INV-01"]["result"]) == ("unwitnessed", "witnessed")


@pytest.mark.parametrize(
    ("value", "command"),
    [("<= 3", "tallymark count lines TDOO 'src/*'"), ("14", "test -s LEDGER.md || sleep 9; echo 14")],
)
def test_neither_a_missing_file_nor_a_time_out_proves_anything(repo, value, command):
    with_row(repo, value, command)
    assert results(repo, "--timeout", "1", exit=2)["DRV-01"]["result"] == "unwitnessed"
