"""A clean checkout in a scratch folder. It borrows a clone's objects, and has a copy of its remotes."""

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
    """The commit, on that branch, with the tree's uncommitted changes staged on top of it."""
    repository = tree.repository
    folder.mkdir()
    copy = Git(folder, *NO_HOOKS_OPTIONS, env=repository.env)
    _borrow(repository, copy)
    if is_untrusted:
        # A stranger's .gitattributes could call on any filter of the user's, such as Git LFS and its server.
        (folder / ".git/info").mkdir()
        (folder / ".git/info/attributes").write_bytes(b"* -filter\n")
    for name, value in repository.remote_settings:
        copy.run("config", "--add", name, strip_url_credentials(value) if is_untrusted else value)
    _set_refs(repository, copy, refs, branch)
    if commit:
        where = ["--force"] if branch else ["--detach", commit]
        copy.run("checkout", "--quiet", "--no-recurse-submodules", *where, "--")
    if tree.uncommitted_paths:
        on_disk = {path for path in tree.uncommitted_paths if path in tree.files}
        copy.run("update-index", "--force-remove", "-z", "--stdin", stdin=tree.uncommitted_paths - on_disk)
        there = {"GIT_DIR": str(folder / ".git"), "GIT_WORK_TREE": str(repository.root)}
        copy.run("update-index", "--add", "--replace", "-z", "--stdin", stdin=on_disk, env=there)
        copy.run("clean", "--quiet", "--force", "-d", "-x")
        copy.run("checkout-index", "--all", "--force", "--index")


def switch_checkout(folder: Path, commit: str, refs: Mapping[str, str] | None) -> None:
    """Make a checkout that of another commit, without what commands have left in it."""
    copy = Git(folder, *NO_HOOKS_OPTIONS)
    copy.run("checkout", "--quiet", "--force", "--no-recurse-submodules", "--detach", commit, "--")
    copy.run("clean", "--quiet", "--force", "--force", "-d", "-x")
    if refs is not None:
        gone = (name for name in copy.run_lines("for-each-ref", "--format=%(refname)") if name not in refs)
        orders = [f"delete {name}" for name in gone if not name.endswith("/HEAD")]
        copy.run("update-ref", "--stdin", stdin=[*orders, *(f"update {name} {to}" for name, to in refs.items())])


def commit_in_checkout(folder: Path, parent: str | None, files: Mapping[str, bytes | None]) -> None:
    """Write or delete these files in a checkout, and make all that is staged there one commit on `parent`."""
    for path, data in files.items():
        (folder / path).unlink(missing_ok=True)
        if data is not None:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(data)
    copy = Git(folder, *NO_HOOKS_OPTIONS, "-c", "user.name=tallymark", "-c", "user.email=tallymark@localhost")
    copy.run("update-index", "--add", "--remove", "-z", "--stdin", stdin=files)
    (tree,) = copy.run_lines("write-tree", "--missing-ok")
    (commit,) = copy.run_lines("commit-tree", "--no-gpg-sign", "-m", "Draft", *(["-p", parent] if parent else []), tree)
    copy.run("update-ref", "HEAD", commit)


def _borrow(repository: Repository, copy: Git) -> None:
    question = ("--show-object-format", "--git-path", "objects", "--git-path", "shallow")
    algorithm, objects, shallow = repository.git.run_lines("rev-parse", *question)
    copy.run("init", "--quiet", "--template=", f"--object-format={algorithm}")
    (copy.folder / ".git/objects/info/alternates").write_bytes(bytes(repository.root / objects) + b"\n")
    with open(copy.folder / ".git/config", "ab") as config:  # The commit's own line ends, as every other gate has.
        config.write(b"[core]\nautocrlf = false\neol = lf\n")
    if repository.is_shallow:
        shutil.copyfile(repository.root / shallow, copy.folder / ".git/shallow")


def _set_refs(repository: Repository, copy: Git, refs: Mapping[str, str], branch: str | None) -> None:
    copy.run("update-ref", "--stdin", stdin=(f"create {name} {target}" for name, target in refs.items()))
    for remote, default in repository.default_branches.items():
        copy.run("symbolic-ref", f"refs/remotes/{remote}/HEAD", f"refs/remotes/{remote}/{default.name}")
    if branch:
        copy.run("symbolic-ref", "HEAD", f"refs/heads/{branch}")
        if f"refs/remotes/origin/{branch}" in refs:
            copy.run("config", f"branch.{branch}.remote", "origin")
            copy.run("config", f"branch.{branch}.merge", f"refs/heads/{branch}")


def list_object_folders(repository: Repository) -> list[Path]:
    """The folders that hold the objects which a checkout borrows."""
    counts = Git(repository.root, "-c", "core.quotePath=false").run_lines("count-objects", "--verbose")
    borrowed = (line.removeprefix("alternate: ") for line in counts if line.startswith("alternate: "))
    return [repository.resolve_git_path("objects"), *map(Path, borrowed)]
