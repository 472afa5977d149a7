import pytest

from kit import Clone
from tallymark.model.errors import CheckError
from tallymark.model.options import Options
from tallymark.session.remote_files import open_default_branch
from tallymark.session.snapshots import open_snapshots


@pytest.fixture
def api(forge, repo):
    repo.put("tallymark.yaml", "repositories: {api: org/api}\n").commit()
    api = forge.create("api").put("web/package.json", "{}").put("web/big.bin", "big").put("other/a/b.txt", "b")
    (api.path / "alias.json").symlink_to("web/package.json")
    (api.path / "site").symlink_to("web")
    api.push()
    return api


def read(repo, path, **options):
    with open_snapshots(repo.path, Options(**options)) as snapshots:
        subject = snapshots.subject
        return open_default_branch(subject.remotes, subject.repository_resolver.resolve("api")).read(path)


def test_only_the_trees_and_the_blob_of_a_path_are_fetched(repo, api, tmp_path):
    assert read(repo, "web/package.json") == b"{}"
    (mirror,) = (tmp_path / "cache/tallymark/repositories").iterdir()
    kinds = Clone(mirror).git("cat-file", "--batch-all-objects", "--batch-check=%(objecttype)").split()
    assert sorted(kinds) == ["blob", "commit", "tree", "tree"]


def test_the_branch_is_followed_and_the_cache_is_not_believed_offline(repo, api):
    assert read(repo, "./alias.json") == b"{}"
    api.put("web/package.json", "[]").push()
    assert read(repo, "web/package.json") == b"[]"
    with pytest.raises(CheckError, match="--offline"):
        read(repo, "web/package.json", network="offline")


def test_what_is_no_file(repo, api):
    for path in "gone.json", "web", "web/package.json/x", "../web/package.json", "site/package.json":
        with pytest.raises(CheckError, match="is not a file on the default branch of api"):
            read(repo, path)
