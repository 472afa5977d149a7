"""Tables in the AGENTS.md of a package, whose commands start in its folder and whose ids are its own."""

import pytest

from kit import brief, only, table


def claims(*rows, head="ID ; VALUE ; COMMAND"):
    return table(head, *rows)


def failures(report):
    return [(finding.rule, finding.path) for finding in report.findings if finding.status != "note"]


@pytest.fixture
def packages(repo):
    """DRV-01 counts the files of `src`: 2 at the root, 1 in pkg/a and 3 in pkg/b."""
    for folder, count in ("", 2), ("pkg/a/", 1), ("pkg/b/", 3):
        for name in "abc"[:count]:
            repo.put(f"{folder}src/{name}.py", "x = 1\n")
        repo.put(f"{folder}AGENTS.md", claims(f"DRV-01 ; {count} ; `tallymark count files 'src/*'`"))
        repo.put(f"{folder}docs/a.md", f"It has {count}<!--=DRV-01--> files.\n")
    return repo


def test_each_package_has_its_own_ids(packages):
    report = packages.put("pkg/c/README.md", "The root has 2<!--=DRV-01-->.\n").published()
    assert (report.findings, report.checked["claims"], report.checked["markers"]) == ((), 3, 4)
    report = packages.put("pkg/a/src/z.py", "").published()
    assert failures(report) == [("claim", "pkg/a/AGENTS.md"), ("marker", "pkg/a/docs/a.md")]
    packages.call("fix")
    assert packages.git("diff", "--name-only").split() == ["pkg/a/AGENTS.md", "pkg/a/docs/a.md"]


@pytest.mark.parametrize("options", [{}, {"rev": "HEAD"}])
def test_commands_and_paths_start_in_the_package(packages, options):
    rows = (
        "DRV-02 ; 1 ; `ls src | wc -l` ; file:src/a.py",
        "DRV-03 ; 1 ; `tallymark count files 'src/*' | cat` ; ",
        "DRV-04 ; 5 ; `tallymark count files '../b/src/*' '/src/*'` ; ",
        "DRV-05 ; 41 ; `tallymark calc 'DRV-01 + DRV-09'` ; ",
        "DRV-06 ; 1 ; `grep -c 'x' src/a.py` ; ",
        "DRV-07 ; 1.0 ; `tallymark get package.json version` ; ",
    )
    packages.add(claims(*rows, head="ID ; VALUE ; COMMAND ; NEEDS"), "pkg/a/AGENTS.md")
    packages.add(table("ID ; SOURCE ; VERSION ; WHERE", "PIN-01 ; w ; 2.0.0 ; package.json"), "pkg/a/AGENTS.md")
    packages.put("pkg/a/package.json", '{"version": "1.0", "dependencies": {"w": "2.0.0"}}')
    packages.add(claims("DRV-09 ; 40 ; `echo 40`"), "AGENTS.md").put(".gitignore", "*.log\n").put("pkg/a/src/x.log", "")
    assert brief(packages.published(**options)) == []


def test_a_marker_does_not_see_a_package_beside_it(packages):
    packages.add(claims("DRV-02 ; 1 ; `echo 1`"), "pkg/a/AGENTS.md").add("It is 1<!--=DRV-02-->.", "pkg/b/docs/a.md")
    assert "is a row of pkg/a, and not above this file" in only(packages.published()).message
    packages.edit("pkg/b/docs/a.md", "1<!--=DRV-02", "7<!--~pkg/a:DRV-02").call("fix")
    assert "It is 1<!--~pkg/a:DRV-02-->" in packages.read("pkg/b/docs/a.md")


def test_a_fixture_keeps_its_own_markers(packages):
    packages.put("fixtures/x/AGENTS.md", "9<!--=DRV-01-->\n\n" + claims("DRV-01 ; 9 ; `echo 9`"))
    assert brief(packages.published()) == []


def test_a_constant_in_a_package_is_vacuous(repo):
    repo.put("a/AGENTS.md", claims("DRV-01 ; 7 ; `echo 7`")).push()
    assert "it cannot fail" in repo.call("witness", exit=1).out


def test_a_marker_does_not_pass_over_a_malformed_row(packages):
    packages.put("pkg/a/AGENTS.md", claims("DRV-01 ; 1 ; ")).put("pkg/a/docs/a.md", "It has 2<!--=DRV-01-->.\n")
    assert failures(packages.published()) == [("format", "pkg/a/AGENTS.md"), ("marker", "pkg/a/docs/a.md")]


def test_an_id_twice_in_one_package(packages):
    packages.put("pkg/a/CLAUDE.md", claims("DRV-01 ; 1 ; `echo 1`"))
    assert failures(packages.published()) == [("numbering", "pkg/a/CLAUDE.md")]


def test_a_copy_is_read_once_and_kept_in_step(packages):
    packages.put("pkg/a/CLAUDE.md", packages.read("pkg/a/AGENTS.md")).put("pkg/a/src/z.py", "").push()
    packages.call("fix")
    assert packages.read("pkg/a/CLAUDE.md") == packages.read("pkg/a/AGENTS.md")
    assert packages.published().checked["claims"] == 3


@pytest.mark.parametrize("folder", ["tests/fixtures/x", "templates/app", "vendor/x", "left-out"])
def test_the_tables_of_others_are_not_run(repo, folder):
    repo.put("tallymark.yaml", "exclude: [left-out]\n").put(f"{folder}/AGENTS.md", claims("DRV-01 ; 1 ; `echo 2`"))
    report = repo.published()
    assert (brief(report), report.checked["claims"]) == ([], 0)


def test_a_table_that_a_mistake_hides(repo):
    repo.put("a/AGENTS.md", "```sh\nmake\n\n" + claims("DRV-01 ; 1 ; `echo 2`")).put("b/AGENTS.md", "```sh\nmake\n")
    assert failures(repo.published()) == [("format", "a/AGENTS.md")]


def test_a_clone_that_is_not_trusted_runs_no_command_of_a_package(repo):
    repo.put("a/AGENTS.md", claims("DRV-01 ; 1 ; `touch ran`")).git("config", "tallymark.trust", "false")
    assert brief(repo.published()) == ["pending claim DRV-01"]
    assert "a/AGENTS.md" in repo.call("trust").out


def test_fix_confirms_only_the_row_that_is_named(packages):
    packages.push()
    packages.git("rm", "-qr", "pkg/a/src", "pkg/b/src")
    assert "`tallymark fix pkg/a:DRV-01`" in packages.call("fix", exit=1).out
    packages.call("fix", "pkg/a:DRV-01", exit=1)
    assert packages.git("diff", "--name-only").split() == ["pkg/a/AGENTS.md", "pkg/a/docs/a.md"]
    type(packages)(packages.path / "pkg/b/docs").call("fix", "drv-1")
    assert "VALUE: 0" in packages.call("show", "pkg/b:DRV-01").out


def test_an_id_of_several_packages_must_be_qualified(packages):
    packages.put("AGENTS.md", "").put("docs/a.md", "").push()
    assert "name one of pkg/a:DRV-01 and pkg/b:DRV-01" in packages.call("fix", "DRV-01", exit=1).err


def test_removing_a_package_row_is_a_weaker_check(packages):
    packages.put("tallymark.yaml", "append-only: text\n").push()
    packages.git("rm", "-qr", "pkg/a")
    assert failures(packages.published()) == [("append-only", "pkg/a/AGENTS.md")]
    packages.git("reset", "--hard", "HEAD~")
    packages.push()
    packages.git("rm", "-qr", "pkg/a")
    assert "fail append-only DRV-01" in brief(packages.add("### F3. pkg/b:DRV-01 is fine").check())
    assert "fail append-only DRV-01" not in brief(packages.add("### F4. pkg/a:DRV-01 is retired").check())


def test_a_package_whose_name_has_brackets(repo):
    rows = (f"DRV-0{n} ; 1 ; `tallymark count files '{glob}'`" for n, glob in enumerate(["d", "d/?.txt", "d/[x].txt"]))
    assert brief(repo.put("app/[id]/d/x.txt", "").put("app/[id]/AGENTS.md", claims(*rows)).published()) == []


def test_reconcile_leaves_a_value_that_it_cannot_regenerate(repo):
    repo.put("a/AGENTS.md", claims("DRV-01 ; 1 ; `cat n` ; tool:absent", head="ID ; VALUE ; COMMAND ; NEEDS")).push()
    for branch in "23":
        repo.git("switch", "-qc", branch, "main")
        repo.edit("a/AGENTS.md", "| 1 |", f"| {branch} |").commit()
    assert repo.run("git", "merge", "2").returncode
    repo.call("reconcile", exit=1)
    assert "<<<<<<<" in repo.read("a/AGENTS.md")


def test_witness_history_verify_and_the_page(packages):
    row = "DRV-02 ; 1 ; `ls src | wc -l` ; `+1: touch src/new.py`"
    packages.add(claims(row, head="ID ; VALUE ; COMMAND ; WITNESS"), "pkg/a/AGENTS.md").push()
    assert "pkg/a:DRV-02" in packages.call("witness").out
    packages.put("pkg/b/src/y.py", "").push()
    packages.put("src/y.py", "").push()
    findings = packages.json("verify", "https://github.com/org/log.git", exit=1)["findings"]
    assert [each["path"] for each in findings if each["status"] == "pending"] == ["pkg/a/AGENTS.md"]
    spans = packages.json("history", "--only", "claim", exit=1)["spans"]
    assert [(span["id"], span["commits"]) for span in spans] == [("pkg/b:DRV-01", 2), ("DRV-01", 1)]
    packages.call("report", "--output", "../page.html", exit=None)
    assert packages.read("../page.html").count("Its marker in") == 2


def test_a_repository_whose_only_record_is_in_a_package(blank):
    blank.put("a/x.txt", "1\n").put("a/AGENTS.md", "1<!--=DRV-01-->\n\n" + claims("DRV-01 ; 1 ; `cat x.txt`"))
    assert brief(blank.published()) == []
    assert blank.json("witness")["exit"] == 0
