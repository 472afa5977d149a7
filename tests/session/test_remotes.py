import json

import pytest

from kit import brief, only, table
from tallymark.model.options import Options
from tallymark.session.snapshots import open_snapshots


@pytest.fixture
def lib(forge):
    """Another repository, org/lib, whose `main` and `v1` are at the commit `lib.tip`."""
    lib = forge.create("lib")
    lib.commit("First")
    lib.tip = lib.commit("Second")
    lib.git("tag", "--annotate", "--message", "One", "v1")
    lib.push()
    return lib


def pin_tag(repo, name, commit):
    return repo.put(
        "SOURCES.md", table("ID ; SOURCE ; VERSION ; WHERE ; COMMIT", f"PIN-01 ; a ; v1 ; git:{name} ; {commit}")
    )


def list_transfers(repo, monkeypatch, **options):
    """The git commands by which a check reaches remotes."""
    trace = repo.path / ".git/trace.json"
    trace.write_bytes(b"")
    with monkeypatch.context() as patch:
        patch.setenv("GIT_TRACE2_EVENT", str(trace))
        assert repo.check(**options).exit == 0
    events = map(json.loads, trace.read_text("utf-8").splitlines())
    calls = [event["argv"] for event in events if event["event"] == "start" and "--get-url" not in event["argv"]]
    return [word for call in calls for word in call if word in ("ls-remote", "fetch", "clone")]


def test_a_remote_is_asked_for_its_refs_once_a_run(repo, forge):
    repo.git("switch", "--quiet", "--create", "develop")
    first = repo.commit()
    repo.git("tag", "--annotate", "--message", "One", "v1")
    repo.push()
    repo.git("--git-dir", str(forge.bare("log")), "symbolic-ref", "HEAD", "refs/heads/develop")
    with open_snapshots(repo.path, Options()) as snapshots:
        refs = snapshots.subject.remotes.read_advertised_refs("origin")
        assert (refs.default_branch, refs.targets["refs/tags/v1"]) == ("develop", first)
        forge.bare("log").rename(forge.folder / "away")
        assert snapshots.load_commit(first).remotes.read_advertised_refs("origin") == refs
    for network, status in ("default", "pending"), ("offline", "skip"):
        with open_snapshots(repo.path, Options(network=network)) as snapshots:
            assert snapshots.subject.remotes.read_advertised_refs("origin").status == status


def test_a_remote_is_fetched_only_if_its_refs_differ(repo, lib, monkeypatch):
    repo.add(f"commit {repo.push()}").push()
    assert list_transfers(repo, monkeypatch) == []
    pin_tag(repo, "org/lib", lib.tip).add(f"org/lib@{lib.tip}").push()
    assert list_transfers(repo, monkeypatch) == ["clone"]
    assert list_transfers(repo, monkeypatch) == ["ls-remote"]
    lib.push()
    assert list_transfers(repo, monkeypatch, network="offline") == []
    assert list_transfers(repo, monkeypatch) == ["ls-remote", "fetch"]


@pytest.mark.parametrize(
    ("refspecs", "failures"),
    [
        (["+main:refs/tags/v1"], ["fail pin PIN-01"]),
        ([":refs/tags/v1"], ["fail pin PIN-01"]),
        ([":refs/tags/v1", "+main~2:refs/heads/main"], ["fail citation F2", "fail pin PIN-01"]),
    ],
)
def test_the_cache_does_not_vouch_for_what_the_remote_dropped(repo, lib, refspecs, failures):
    assert brief(pin_tag(repo, "org/lib", lib.tip).add(f"org/lib@{lib.tip}").published()) == []
    lib.git("push", "--quiet", "origin", *refspecs)
    assert (brief(repo.check(network="offline")), brief(repo.check())) == ([], failures)


def test_a_new_default_branch_is_followed(repo, lib, forge):
    lib.git("switch", "--quiet", "--create", "next")
    repo.add(f"org/lib@{lib.push()}").push()
    assert brief(repo.check(), "note") == ["note citation F2"]
    lib.git("--git-dir", str(forge.bare("lib")), "symbolic-ref", "HEAD", "refs/heads/next")
    assert (repo.check().findings, repo.check(network="offline").findings) == ((), ())


def test_the_tag_of_a_claim_is_asked_for(repo, forge):
    repo.commit()
    repo.git("tag", "v1")
    assert brief(repo.claim("2", "tallymark count entries", AT="v1").published()) == []
    repo.git("push", "--quiet", "origin", "+main:refs/tags/v1")
    assert "on the remote" in only(repo.check(), "pending").message
    repo.git("push", "--quiet", "origin", ":refs/tags/v1")
    assert "is not pushed" in only(repo.check(), "pending").message


def test_pins_and_citations_are_asked_for_side_by_side(repo, lib, forge, monkeypatch):
    """Each connection waits until the other has been opened."""
    script = forge.folder / "ssh"
    wait = "until [ -e a.open ] && [ -e b.open ]; do sleep 0.05; done"
    script.write_text(f"cd {forge.folder}; touch $1.open; {wait}; exec git upload-pack {forge.bare('lib')}", "utf-8")
    monkeypatch.setenv("GIT_SSH_COMMAND", f"sh {script}")
    monkeypatch.setenv("GIT_SSH_VARIANT", "simple")
    repo.put("tallymark.yaml", "repositories: {one: 'ssh://a/lib.git', two: 'ssh://b/lib.git'}")
    assert brief(pin_tag(repo, "one", lib.tip).add(f"two@{lib.tip}").published(timeout=20)) == []


def test_an_untrusted_clone_reads_no_page_on_this_machine(repo, web):
    repo.put("SOURCES.md", table("ID ; SOURCE ; VERSION ; WHERE", f"PIN-01 ; spec ; v1 ; {web.url}")).push()
    repo.git("config", "tallymark.trust", "false")
    assert (brief(repo.check()), web.requests) == (["pending pin PIN-01"], [])
