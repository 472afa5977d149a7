"""Make clean checkouts in a scratch folder. Each borrows a clone's objects, and has a copy of its remotes."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from tallymark.git.client import NO_HOOKS_OPTIONS, Git
from tallymark.git.repository import Repository
from tallymark.git.tree import Tree
from tallymark.util.git_urls import strip_url_credentials

_CHECKOUT_ATTRIBUTES = b"# A checkout of tallymark's.\n* -filter\n"
# With these, a checkout has the committed line endings, and none of the user's own attributes or ignore rules.
_READER_SETTINGS = {"autocrlf": "false", "eol": "lf", "attributesFile": os.devnull, "excludesFile": os.devnull}
# They are given as options too, since the environment's settings would override those in a file.
_CHECKOUT_OPTIONS = (
    *NO_HOOKS_OPTIONS,
    *(word for name, value in _READER_SETTINGS.items() for word in ("-c", f"core.{name}={value}")),
    *("-c", "core.safecrlf=false"),
)
# These keep the settings for the user's own index from applying to that of a checkout.
_PLAIN_INDEX_OPTIONS = (
    *("-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "-c", "core.untrackedCache=false"),
    *("-c", "core.fsmonitor=", "-c", "core.safecrlf=false"),
)


def create_checkout(
    tree: Tree, commit: str | None, folder: Path, refs: Mapping[str, str], branch: str | None, *, is_untrusted: bool
) -> None:
    """Check the commit out in a new folder, on `branch`, and stage the tree's uncommitted changes on top of it."""
    repository = tree.repository
    folder.mkdir()
    checkout = Git(folder, *_CHECKOUT_OPTIONS, env=repository.env)
    _init_with_shared_objects(repository, checkout)
    # A reader may have none of the user's filters, such as Git LFS. And an untrusted .gitattributes must run none.
    (folder / ".git/info").mkdir()
    (folder / ".git/info/attributes").write_bytes(_CHECKOUT_ATTRIBUTES)
    for name, value in repository.remote_settings:
        checkout.run("config", "--add", name, strip_url_credentials(value) if is_untrusted else value)
    _create_refs(repository, checkout, refs, branch)
    if commit:
        target = ["--force"] if branch else ["--detach", commit]
        checkout.run("checkout", "--quiet", "--no-recurse-submodules", *target, "--")
    if tree.uncommitted_paths:
        _copy_uncommitted_changes(tree, checkout, is_untrusted=is_untrusted)


def switch_checkout(folder: Path, commit: str, refs: Mapping[str, str] | None) -> None:
    """Switch a checkout to another commit, and delete what commands have left in it. Any `refs` replace its own."""
    checkout = Git(folder, *_CHECKOUT_OPTIONS)
    checkout.run("checkout", "--quiet", "--force", "--no-recurse-submodules", "--detach", commit, "--")
    checkout.run("clean", "--quiet", "--force", "--force", "-d", "-x")
    if refs is not None:
        old_refs = checkout.run_lines("for-each-ref", "--format=%(refname)")
        deletions = [f"delete {name}" for name in old_refs if name not in refs and not name.endswith("/HEAD")]
        updates = [f"update {name} {target}" for name, target in refs.items()]
        checkout.run("update-ref", "--stdin", stdin=deletions + updates)


def commit_in_checkout(
    folder: Path, parent: str | None, files: Mapping[str, bytes | None], *, converts_line_ends: bool = False
) -> None:
    """Write these files in a checkout, and commit all that is staged there on top of `parent`. None deletes a file.

    Set `converts_line_ends` if the user's git would store CRLF as LF.
    """
    for path, data in files.items():
        file = folder / path
        file.unlink(missing_ok=True)
        if data is not None:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
    identity = ("-c", "user.name=tallymark", "-c", "user.email=tallymark@localhost")
    conversion = ("-c", "core.autocrlf=input") if converts_line_ends else ()
    checkout = Git(folder, *_CHECKOUT_OPTIONS, *identity, *conversion)
    checkout.run("update-index", "--add", "--remove", "-z", "--stdin", stdin=files)
    if crlf_paths := [path for path, data in files.items() if data and b"\r\n" in data]:
        for path in crlf_paths:  # Git would not write a file again that it has just read.
            (folder / path).unlink()
        checkout.run("checkout-index", "--index", "-z", "--stdin", stdin=crlf_paths)
    (tree,) = checkout.run_lines("write-tree", "--missing-ok")
    parent_option = ["-p", parent] if parent else []
    (commit,) = checkout.run_lines("commit-tree", "--no-gpg-sign", "-m", "Draft", *parent_option, tree)
    checkout.run("update-ref", "HEAD", commit)


def is_clean_checkout(folder: Path) -> bool:
    """Tell whether `create_checkout` made this folder."""
    try:
        return (folder / ".git/info/attributes").read_bytes() == _CHECKOUT_ATTRIBUTES
    except OSError:
        return False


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
    lines = ["[core]", *(f"{name} = {value}" for name, value in _READER_SETTINGS.items()), ""]
    with open(git_folder / "config", "ab") as config:
        config.write("\n".join(lines).encode())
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


def _copy_uncommitted_changes(tree: Tree, checkout: Git, *, is_untrusted: bool) -> None:
    """Stage the user's uncommitted changes in the checkout's index, and then write its files from that index."""
    kept_paths = tree.uncommitted_paths & tree.files.keys()
    checkout.run("update-index", "--force-remove", "-z", "--stdin", stdin=tree.uncommitted_paths - kept_paths)
    staged_paths = kept_paths & tree.sparse_paths  # Their change is only in the user's index.
    if staged_paths:
        lines = (f"{tree.files[path].mode} {tree.files[path].object_id}\t{path}" for path in staged_paths)
        checkout.run("update-index", "--add", "--replace", "-z", "--index-info", stdin=lines)
    git_folder = checkout.folder / ".git"
    if is_untrusted:
        git = checkout
        env = {"GIT_DIR": str(git_folder), "GIT_WORK_TREE": str(tree.repository.root)}
    else:  # The user's own git converts the files as `git add` would.
        git = Git(tree.repository.root, *NO_HOOKS_OPTIONS, *_PLAIN_INDEX_OPTIONS)
        env = {"GIT_INDEX_FILE": str(git_folder / "index"), "GIT_OBJECT_DIRECTORY": str(git_folder / "objects")}
    git.run("update-index", "--add", "--replace", "-z", "--stdin", stdin=kept_paths - staged_paths, env=env)
    checkout.run("clean", "--quiet", "--force", "-d", "-x")
    checkout.run("checkout-index", "--all", "--force", "--index")
