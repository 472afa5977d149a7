"""Make clean checkouts in a scratch folder. Each borrows a clone's objects, and has a copy of its remotes."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from tallymark.git.client import NO_HOOKS_OPTIONS, Git
from tallymark.git.repository import Repository
from tallymark.git.tree import Tree
from tallymark.util.git_urls import strip_url_credentials


def create_checkout(
    tree: Tree, commit: str | None, folder: Path, refs: Mapping[str, str], branch: str | None, *, is_untrusted: bool
) -> None:
    """Check the commit out in a new folder, on `branch`, and stage the tree's uncommitted changes on top of it."""
    repository = tree.repository
    folder.mkdir()
    checkout = Git(folder, *NO_HOOKS_OPTIONS, env=repository.env)
    _init_with_shared_objects(repository, checkout)
    if is_untrusted:
        # An untrusted .gitattributes could run any filter that the user has configured, such as Git LFS.
        (folder / ".git/info").mkdir()
        (folder / ".git/info/attributes").write_bytes(b"* -filter\n")
    for name, value in repository.remote_settings:
        checkout.run("config", "--add", name, strip_url_credentials(value) if is_untrusted else value)
    _create_refs(repository, checkout, refs, branch)
    if commit:
        target = ["--force"] if branch else ["--detach", commit]
        checkout.run("checkout", "--quiet", "--no-recurse-submodules", *target, "--")
    if tree.uncommitted_paths:
        _copy_uncommitted_changes(tree, checkout)


def switch_checkout(folder: Path, commit: str, refs: Mapping[str, str] | None) -> None:
    """Switch a checkout to another commit, and delete what commands have left in it. Any `refs` replace its own."""
    checkout = Git(folder, *NO_HOOKS_OPTIONS)
    checkout.run("checkout", "--quiet", "--force", "--no-recurse-submodules", "--detach", commit, "--")
    checkout.run("clean", "--quiet", "--force", "--force", "-d", "-x")
    if refs is not None:
        old_refs = checkout.run_lines("for-each-ref", "--format=%(refname)")
        deletions = [f"delete {name}" for name in old_refs if name not in refs and not name.endswith("/HEAD")]
        updates = [f"update {name} {target}" for name, target in refs.items()]
        checkout.run("update-ref", "--stdin", stdin=deletions + updates)


def commit_in_checkout(folder: Path, parent: str | None, files: Mapping[str, bytes | None]) -> None:
    """Write these files in a checkout, and commit all that is staged there on top of `parent`. None deletes a file."""
    for path, data in files.items():
        file = folder / path
        file.unlink(missing_ok=True)
        if data is not None:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
    checkout = Git(folder, *NO_HOOKS_OPTIONS, "-c", "user.name=tallymark", "-c", "user.email=tallymark@localhost")
    checkout.run("update-index", "--add", "--remove", "-z", "--stdin", stdin=files)
    (tree,) = checkout.run_lines("write-tree", "--missing-ok")
    parent_option = ["-p", parent] if parent else []
    (commit,) = checkout.run_lines("commit-tree", "--no-gpg-sign", "-m", "Draft", *parent_option, tree)
    checkout.run("update-ref", "HEAD", commit)


def list_object_folders(repository: Repository) -> list[Path]:
    """List the folders that hold the objects which a checkout borrows."""
    lines = Git(repository.root, "-c", "core.quotePath=false").run_lines("count-objects", "--verbose")
    alternates = (line.removeprefix("alternate: ") for line in lines if line.startswith("alternate: "))
    return [repository.resolve_git_path("objects"), *map(Path, alternates)]


def _init_with_shared_objects(repository: Repository, checkout: Git) -> None:
    """Create an empty repository that reads its objects from `repository`."""
    query = ("--show-object-format", "--git-path", "objects", "--git-path", "shallow")
    algorithm, objects_path, shallow_path = repository.git.run_lines("rev-parse", *query)
    checkout.run("init", "--quiet", "--template=", f"--object-format={algorithm}")
    git_folder = checkout.folder / ".git"
    (git_folder / "objects/info/alternates").write_bytes(bytes(repository.root / objects_path) + b"\n")
    # Keep the committed line endings, so that a check gives the same result on every machine.
    with open(git_folder / "config", "ab") as config:
        config.write(b"[core]\nautocrlf = false\neol = lf\n")
    if repository.is_shallow:
        shutil.copyfile(repository.root / shallow_path, git_folder / "shallow")


def _create_refs(repository: Repository, checkout: Git, refs: Mapping[str, str], branch: str | None) -> None:
    """Create the refs and each remote's HEAD, and point HEAD at `branch`, which tracks its namesake on `origin`."""
    checkout.run("update-ref", "--stdin", stdin=(f"create {name} {target}" for name, target in refs.items()))
    for remote, default in repository.default_branches.items():
        checkout.run("symbolic-ref", f"refs/remotes/{remote}/HEAD", f"refs/remotes/{remote}/{default.name}")
    if branch:
        checkout.run("symbolic-ref", "HEAD", f"refs/heads/{branch}")
        if f"refs/remotes/origin/{branch}" in refs:
            checkout.run("config", f"branch.{branch}.remote", "origin")
            checkout.run("config", f"branch.{branch}.merge", f"refs/heads/{branch}")


def _copy_uncommitted_changes(tree: Tree, checkout: Git) -> None:
    """Stage the user's uncommitted changes in the checkout's index, and then write its files from that index."""
    changed_paths = {path for path in tree.uncommitted_paths if path in tree.files}
    deleted_paths = tree.uncommitted_paths - changed_paths
    checkout.run("update-index", "--force-remove", "-z", "--stdin", stdin=deleted_paths)
    user_files_env = {"GIT_DIR": str(checkout.folder / ".git"), "GIT_WORK_TREE": str(tree.repository.root)}
    checkout.run("update-index", "--add", "--replace", "-z", "--stdin", stdin=changed_paths, env=user_files_env)
    checkout.run("clean", "--quiet", "--force", "-d", "-x")
    checkout.run("checkout-index", "--all", "--force", "--index")
