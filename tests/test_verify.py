"""Every address here leads to the test's own folders or its loopback server, also where it must be refused."""

import json
import os
import re
import sys
from pathlib import Path

import pytest

from kit import LEDGER, ROOT, Clone, table
from tallymark.session.url_policy import UrlPolicy

PINS = "ID ; SOURCE ; VERSION ; WHERE"


@pytest.fixture
def verify(tmp_path):
    def run(*args, **more):
        done = Clone(tmp_path).cli("verify", *args, "--format", "json", **more)
        report = json.loads(done.stdout)
        assert report["exit"] == done.returncode
        run.report = report
        found = (finding for finding in report["findings"] if finding["status"] != "note")
        return [" ".join(filter(None, (finding["status"], finding["rule"], finding["id"]))) for finding in found]

    return run


def test_the_authors_code_and_commands_do_not_run_unless_asked(repo, verify, tmp_path):
    canary = tmp_path / "canary"
    for name in ("check_agents.py", "tallymark/__init__.py", "git.py", "sitecustomize.py", "tools/tallymark.pyz"):
        repo.put(name, f"open({str(canary)!r}, 'w')")
    command = f"touch {canary}; echo 1 # {'and more ' * 30}the end"
    repo.claim("1", command).invariant("python check_agents.py --links").push()
    assert (verify("org/log"), canary.exists()) == (["pending claim DRV-01", "pending invariant INV-01"], False)
    assert verify.report["findings"][0]["message"].endswith(command)
    assert "--commands sandbox" in verify.report["findings"][0]["hint"]
    assert (verify("org/log", "--commands", "trust"), canary.exists()) == ([], True)


@pytest.mark.usefixtures("bubblewrap")
def test_the_sandbox_gives_a_whole_verdict(repo, verify, tmp_path):
    repo.claim("2", f"touch {tmp_path}/canary 2>/dev/null || true; git ls-files src | wc -l").push()
    assert (verify("org/log", "--commands", "sandbox"), (tmp_path / "canary").exists()) == ([], False)
    repo.put("src/c.py", "").push()
    assert verify("org/log", "--commands", "sandbox") == ["fail claim DRV-01"]


@pytest.mark.parametrize("bwrap", [None, "#!/bin/sh\necho 'bwrap: no namespaces' >&2; exit 1\n"])
def test_with_no_working_sandbox_it_refuses(repo, verify, tmp_path, bwrap):
    repo.claim("1", f"touch {tmp_path}/canary; echo 1").push()
    if bwrap:
        (Clone(tmp_path).put("bin/bwrap", bwrap).path / "bin/bwrap").chmod(0o755)
    path = f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH'] if bwrap else ''}"
    assert verify("org/log", "--commands", "sandbox", env={**os.environ, "PATH": path}) == ["fail error"]
    assert ("bwrap" in verify.report["findings"][0]["message"], (tmp_path / "canary").exists()) == (True, False)


def test_what_is_pushed_is_judged_at_any_branch_or_tag(repo, verify):
    main = repo.push()
    repo.git("switch", "--quiet", "--create", "topic")
    repo.add("See F9.").push()
    repo.git("switch", "--quiet", "--detach", "main")
    repo.git("tag", "v1", repo.commit())
    repo.git("push", "--quiet", "origin", "v1")
    assert (verify("https://github.com/org/log"), verify.report["commit"]) == ([], main)
    assert (
        verify("org/log", "--rev", "topic") == verify("org/log", "--rev", "refs/heads/topic") == ["fail reference F9"]
    )
    assert verify("org/log", "--rev", "") == ["fail error"]
    assert verify("org/log", "--rev", "v1", "--online") == []
    assert verify("org/log", "--rev", repo.commit("Not pushed")) == ["fail error"]


@pytest.mark.parametrize("branch", ["main", "topic"])
def test_commands_run_on_the_branch_as_in_a_clone(repo, verify, branch):
    repo.push()
    repo.git("switch", "--quiet", "--force-create", branch)
    repo.claim(f"{branch} origin/{branch} origin/main", "git rev-parse --abbrev-ref HEAD @{u} origin/HEAD | xargs")
    repo.invariant("git diff --quiet HEAD").push()
    assert verify("org/log", "--rev", branch, "--commands", "trust") == []


def test_a_commit_that_cannot_be_checked_out_hides_no_other_finding(repo, verify):
    repo.claim("1", "echo 1").invariant("true").add("See F9.").commit()
    repo.git("update-index", "--add", "--cacheinfo", f"100644,{repo.git('rev-parse', 'HEAD:src/a.py')},{'x' * 300}")
    repo.git(
        "push", "--quiet", "origin", repo.git("commit-tree", "-mLong", repo.git("write-tree")) + ":refs/heads/main"
    )
    assert verify("org/log", "--commands", "trust") == [
        "fail claim DRV-01",
        "fail invariant INV-01",
        "fail reference F9",
    ]


def test_a_working_clone_is_said_to_be_one_and_a_plain_folder_is_no_repository(repo, verify, tmp_path):
    repo.push()
    (tmp_path / "org/log").mkdir(parents=True)
    assert (verify("org/log"), verify.report["findings"]) == ([], [])
    assert (verify("log"), "working clone" in verify.report["findings"][0]["message"]) == ([], True)


def test_neither_the_readers_cache_nor_the_authors_clone_vouches_for_a_commit(repo, forge, verify):
    other = forge.create("other")
    other.push()
    dropped, draft = other.push(), repo.commit("Draft")
    repo.git("commit", "--quiet", "--amend", "--message", "Final")
    assert repo.add(f"See org/other@{dropped}.").published().exit == 0
    other.git("push", "--quiet", "--force", "origin", "HEAD~:main")
    repo.add(f"### F3. More\nSee commit {draft}.").push()
    assert verify("org/log") == verify(str(repo.path)) == ["fail citation F2", "fail citation F3"]


def test_several_repositories_give_the_worst_verdict(repo, forge, verify, tmp_path):
    repo.push()
    forge.create("shell").claim("1", "echo 1").push()
    forge.create("empty")
    assert (verify("org/log", "org/shell"), verify.report["exit"]) == (["pending claim DRV-01"], 2)
    assert verify("org/shell", "org/absent", "org/empty", "org/log") == ["pending claim DRV-01", *["fail error"] * 2]
    assert [(clone["url"], clone["exit"]) for clone in verify.report["clones"]][::3] == [
        ("org/shell", 2),
        ("org/log", 0),
    ]
    done = Clone(tmp_path).cli("verify", "org/absent", "org/log")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "fails: 1 of 2 repositories")


@pytest.mark.parametrize("address", ["--upload-pack=touch {canary}", "ext::sh -c touch% {canary}"])
def test_an_address_that_is_an_option_or_a_helper_is_refused(repo, verify, tmp_path, address):
    address = address.format(canary=tmp_path / "canary")
    repo.add(table("HASH ; REPOSITORY", f"1234abc ; {address}") + "\nSee `1234abc`.")
    repo.add(table(PINS, f"PIN-01 ; it ; v1 ; git:{address}"), "SOURCES.md").push()
    assert verify("org/log") == ["fail citation F2", "fail pin PIN-01"]
    assert Clone(tmp_path).cli("verify", "--", address).returncode == 1
    assert not (tmp_path / "canary").exists()


@pytest.mark.parametrize(
    ("command", "needs", "found"),
    [
        ("tallymark get link.toml key", "", "fail"),
        ("tallymark get {outside} key", "", "fail"),
        ("tallymark count lines key link.toml", "", "fail"),
        ("tallymark age link.toml", "", "fail"),
        ("tallymark age {outside}", "", "fail"),
        ("tallymark count files src", "file:{outside}", "skip"),
        ("tallymark count files src", "file:link.toml", "skip"),
        ("tallymark count files src", "tool:/bin/sh", "skip"),
        ("tallymark count files src", "env:PATH", "skip"),
        ("tallymark count files src", "file:src/*.py, tool:git", "fail"),
    ],
)
def test_nothing_outside_the_clone_is_read(repo, verify, tmp_path, command, needs, found):
    outside = Clone(tmp_path).put("secret.toml", "key = 0").path / "secret.toml"
    (repo.path / "link.toml").symlink_to(outside)
    repo.claim("0", command.format(outside=outside), NEEDS=needs.format(outside=outside) or "-").push()
    assert verify("org/log") == [f"{found} claim DRV-01"]


def test_a_record_file_that_is_a_symlink_out_of_the_tree(repo, verify, tmp_path):
    (repo.path / "AGENTS.md").symlink_to(Clone(tmp_path).put("secret.md", "canary F9").path / "secret.md")
    repo.push()
    assert (verify("org/log", "--commands", "trust"), "canary" in json.dumps(verify.report)) == (["fail format"], False)


@pytest.mark.parametrize("address", ["{path}", "file://{path}", "https://github.com/../secret"])
def test_a_local_repository_is_reached_only_from_a_local_url(repo, forge, verify, address):
    secret = forge.create("secret")
    repo.add(f"See them@{secret.commit()}.")
    repo.put("tallymark.yaml", f"repositories:\n  them: {address.format(path=secret.path)}").push()
    assert verify("org/log") == ["pending citation F2"]
    assert "may not reach" in verify.report["findings"][0]["message"]
    assert verify(str(repo.path)) == verify(forge.bare("log").as_uri()) == []


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "127.1", "2130706433"])
def test_a_private_page_is_reached_only_from_a_local_url(repo, verify, web, host):
    web.pages["/"], url = "v1", web.url.replace("127.0.0.1", host)
    repo.put("LEDGER.md", f"{LEDGER}\n[a]({url}/)").add(table(PINS, f"PIN-01 ; it ; v1 ; {url}/"), "SOURCES.md").push()
    assert (verify("org/log", "--online"), web.requests) == (["pending link", "pending pin PIN-01"], [])
    assert (verify(str(repo.path), "--online"), set(web.requests)) == ([], {"/"})


def test_a_public_page_cannot_redirect_to_a_private_one(repo, verify, web):
    """The loopback server is the proxy, and so stands for the public site too."""
    web.pages["http://site.example/good"] = (302, "", {"Location": "/v1"})
    web.pages["http://site.example/v1"] = web.pages[f"{web.url}/inner"] = "v1"
    web.pages["http://site.example/bad"] = (302, "", {"Location": f"{web.url}/inner"})
    rows = (f"PIN-0{row} ; it ; v1 ; http://site.example/{page}" for row, page in enumerate(["good", "bad"], 1))
    repo.add(table(PINS, *rows), "SOURCES.md").push()
    env = {**os.environ, "http_proxy": web.url, "RES_OPTIONS": "attempts:0"}  # The resolver asks no name server.
    assert verify("org/log", "--online", env=env) == ["pending pin PIN-02"]
    assert not any("inner" in request for request in web.requests)


@pytest.mark.usefixtures("bubblewrap")
@pytest.mark.parametrize("variable", ["http_proxy", "all_proxy"])
def test_a_proxy_is_not_asked_for_a_name_that_leads_to_this_machine(repo, web, tmp_path, variable):
    """The run gets a list of hosts of its own, in which a public name has the address of the loopback server."""
    web.otherwise = "v1"
    repo.add(table(PINS, f"PIN-01 ; it ; v1 ; http://site.example:{web.server_port}/"), "SOURCES.md").push()
    desk = Clone(tmp_path).put("hosts", "127.0.0.1 site.example\n")
    bwrap = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", tmp_path / "hosts", "/etc/hosts"]
    command = [sys.executable, ROOT / "check_agents.py", "verify", "org/log", "--online"]
    done = desk.run(*bwrap, *command, env={**os.environ, variable: web.url})
    assert ("it is on this machine" in done.stdout, web.requests) == (True, [])


def test_the_numbers_behind_a_name_are_judged_too():
    """From a private URL, a name with no dot is allowed as written. This one resolves to loopback."""
    hosts = Path("/etc/hosts").read_text("utf-8") if os.path.exists("/etc/hosts") else ""
    names = (name for line in re.findall(r"(?m)^(?:127\.\S+|::1)\s([^#\n]*)", hosts) for name in line.split())
    if not (name := next((name for name in names if "." not in name and name != "localhost"), None)):
        pytest.skip("/etc/hosts gives loopback no second name")
    fence = UrlPolicy("https://git.internal/log")
    assert fence.check_request(f"http://{name}/", resolve=False) is None
    assert "on this machine" in fence.check_request(f"http://{name}/", resolve=True).message
