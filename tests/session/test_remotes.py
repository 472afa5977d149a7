from tallymark.model.options import Options
from tallymark.session.snapshots import open_snapshots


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
