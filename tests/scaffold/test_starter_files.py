import hashlib
import io
import zipfile

import pytest

from kit import LEDGER, brief, table

BUNDLE = "tools/tallymark.pyz"


def files_of(repo):
    paths = (path for path in repo.path.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(repo.path).as_posix(): path.read_bytes() for path in paths}


def other_bundle(version):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as bundle:
        bundle.writestr(zipfile.ZipInfo(f"tallymark-{version}.dist-info/METADATA"), "")
    return buffer.getvalue()


def pinned(repo, data, version):
    row = f"PIN-07 ; tallymark ; `{version}` ; {BUNDLE} ; {hashlib.sha256(data).hexdigest()} ; é {version}"
    return repo.put(BUNDLE, data).put(
        "SOURCES.md", "\ufeff" + table("ID ; SOURCE ; VERSION ; WHERE ; SHA256 ; NOTE", row).replace("\n", "\r\n")
    )


def test_a_new_repository_holds_invents_no_entry_and_a_second_run_changes_nothing(forge):
    repo = forge.create("new")
    (repo.path / "deep").mkdir()
    assert repo.cli("init", cwd=repo.path / "deep").returncode == 0
    report, written = repo.published(commands="none"), files_of(repo)
    assert (brief(report), report.checked["entries"], report.checked["claims"], len(written)) == ([], 0, 1, 9)
    assert ("nothing to do" in repo.do("init"), files_of(repo)) == (True, written)
    assert brief(repo.add("### E1. One").put(BUNDLE, b"x").published()) == ["fail claim DRV-01", "fail pin PIN-01"]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# Rules\n\nUse tabs.",
        "\ufeff# Rules\r\n\r\n- Use tabs.\r\n",
        "SECTIONS: A.\n\n## A\n\n> A quote\n",
        table("ID ; WHAT", "{series}-04 ; an id that is taken"),
    ],
)
def test_files_that_are_there_gain_only_what_they_lack(repo, text):
    repo.add("### F3. RETRACTED. Not counted").put("RESEARCH.md", "Mine.").put("tallymark.yaml", "timeout: 9")
    before = files_of(repo.put("AGENTS.md", text.format(series="DRV")).put("SOURCES.md", text.format(series="PIN")))
    repo.do("init")
    after, report = files_of(repo), repo.published()
    assert (brief(report), report.checked["claims"], report.checked["pins"]) == ([], 1, 1)
    assert {name for name in before if after[name] != before[name]} == {"AGENTS.md", "SOURCES.md"}
    for name in ("AGENTS.md", "SOURCES.md"):
        assert after[name].startswith(before[name])
        assert after[name].count(b"\r\n") == (after[name].count(b"\n") if "\r" in text else 0)


def test_a_record_with_claims_and_entries_elsewhere_gets_no_more(repo):
    (repo.path / "LEDGER.md").rename(repo.path / "LOG.md")
    agents = repo.put("tallymark.yaml", "entries: [LOG.md]").claim("1", "touch ran; echo 1").read("AGENTS.md")
    repo.do("init")
    assert (repo.read("AGENTS.md"), {"LEDGER.md", "ran"} & files_of(repo).keys()) == (agents, set())


def test_a_symlinked_file_gains_it_at_the_target(repo):
    (repo.put("CLAUDE.md", "# Rules\n").path / "AGENTS.md").symlink_to("CLAUDE.md")
    repo.do("init")
    assert ((repo.path / "AGENTS.md").is_symlink(), "DRV-01" in repo.read("CLAUDE.md")) == (True, True)
    assert brief(repo.published()) == []


def test_another_check_agents_is_kept_and_not_relied_on(repo):
    assert "another program" in repo.put("check_agents.py", "print('like tallymark')\n").do("init")
    assert repo.read("check_agents.py") == "print('like tallymark')\n"
    assert f" python {BUNDLE} " in repo.read(".github/workflows/tallymark.yml")


@pytest.mark.parametrize(
    ("name", "content"),
    [(".gitignore", "*.py[codz]\n"), (".gitignore", "tools/\n"), (".gitattributes", "* text eol=crlf")],
)
def test_the_bundle_reaches_a_reader_whatever_git_was_told(repo, forge, name, content):
    repo.put(name, content).do("init")
    repo.push()
    assert (forge.clone("log").path / BUNDLE).read_bytes() == (repo.path / BUNDLE).read_bytes()


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("SOURCES.md", "# Sources".encode("utf-16"), "save the file as UTF-8"),
        ("SOURCES.md", "```\nopen\n", "left open"),
        ("Sources.md", "", "git mv Sources.md SOURCES.md"),
        ("SOURCES.md/a", "", "is not a file"),
        ("tools", "", "tools is a file"),
        (BUNDLE, "text", "no bundle of tallymark"),
        ("SOURCES.md", table("ID ; SOURCE ; VERSION ; WHERE", f"PIN-01 ; it ;  ; {BUNDLE}"), "VERSION is empty"),
        (".gitignore", "LEDGER.md", "git ignores LEDGER.md"),
        ("tallymark.yaml", "timout: 1", "did you mean"),
    ],
)
def test_a_refusal_changes_no_file(repo, name, content, words):
    before, done = files_of(repo.put(name, content)), repo.cli("init")
    assert (done.returncode, words in done.stderr, files_of(repo)) == (1, True, before)


@pytest.mark.parametrize("name", ["AGENTS.md", "tools", ".github"])
def test_nothing_is_written_through_a_symlink_out_of_the_tree(repo, tmp_path, name):
    (repo.path / name).symlink_to(tmp_path / "outside")
    done = repo.cli("init")
    assert (done.returncode, "leads out" in done.stderr, (tmp_path / "outside").exists()) == (1, True, False)


def test_a_file_that_is_only_in_the_index_or_in_a_submodule_is_not_written(started):
    started.git("sparse-checkout", "set", "src")
    assert "not checked out" in started.cli("init").stderr
    started.git("sparse-checkout", "disable")
    started.git("rm", "--quiet", "-r", "tools", "SOURCES.md")
    started.git("update-index", "--add", "--cacheinfo", f"160000,{started.git('rev-parse', 'HEAD')},tools")
    (started.path / "tools").mkdir()
    assert ("inside the submodule" in started.cli("init").stderr, BUNDLE in files_of(started)) == (True, False)


def test_a_dry_run_shows_a_diff(repo):
    assert "+| DRV-01 | entries in the ledger | 2 |" in repo.do("init", "--dry-run")
    assert files_of(repo).keys() == {"LEDGER.md", "src/a.py", "src/b.py"}


def test_an_upgrade_changes_the_bundle_and_two_cells(repo):
    old = other_bundle("0.0.9")
    before = files_of(pinned(repo, old, "0.0.9"))
    repo.do("init", "--upgrade")
    after, version = files_of(repo), repo.do("--version").split()[1]
    old_digest, new_digest = (hashlib.sha256(data).hexdigest().encode() for data in (old, after[BUNDLE]))
    sources = before["SOURCES.md"].replace(b"`0.0.9`", f"`{version}`".encode()).replace(old_digest, new_digest)
    assert after == {**before, BUNDLE: after[BUNDLE], "SOURCES.md": sources}
    assert (brief(repo.published()), repo.read("LEDGER.md")) == ([], LEDGER)


def test_only_an_upgrade_moves_the_pin_and_never_backwards(repo):
    pinned(repo, other_bundle("99.0"), "99.0").do("init")
    assert (repo.path / BUNDLE).read_bytes() == other_bundle("99.0")
    assert "upgrade tallymark first" in repo.cli("init", "--upgrade").stderr
    (repo.path / BUNDLE).unlink()
    assert "another bundle is pinned" in repo.cli("init").stderr


def test_it_refreshes_the_queries_that_its_files_move(repo):
    repo.claim("2", "tallymark count files '*.md'").do("init")
    assert ("| 4 |" in repo.read("AGENTS.md"), brief(repo.published())) == (True, [])
