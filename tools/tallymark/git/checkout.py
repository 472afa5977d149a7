"""A clean checkout in a scratch folder. It borrows a clone's objects, and has a copy of its remotes."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from tallymark.git.client import NO_HOOKS, Git
from tallymark.git.repository import Repository
from tallymark.git.tree import Tree
from tallymark.model.addresses import without_credentials

# A stranger's .gitattributes could call on any filter that the user has configured, and Git LFS goes on to a server.
_UNCONFIGURED = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def check_out(tree: Tree, commit: str | None, folder: Path, refs: Mapping[str, str], *, distrusted: bool) -> None:
    """The commit, with the tree's uncommitted changes staged on top of it."""
    repository = tree.repository
    folder.mkdir()
    copy = Git(folder, *NO_HOOKS, env={**(repository.env or {}), **(_UNCONFIGURED if distrusted else {})})
    _borrow(repository, copy)
    copy.run("update-ref", "--stdin", stdin=(f"create {name} {target}" for name, target in refs.items()))
    for name, value in repository.remote_settings:
        copy.run("config", "--add", name, without_credentials(value) if distrusted else value)
    if commit:
        copy.run("checkout", "--quiet", "--detach", commit, "--")
    if tree.uncommitted:
        on_disk = {path for path in tree.uncommitted if path in tree.files}
        copy.run("update-index", "--force-remove", "-z", "--stdin", stdin=tree.uncommitted - on_disk)
        there = {"GIT_DIR": str(folder / ".git"), "GIT_WORK_TREE": str(repository.root)}
        copy.run("update-index", "--add", "--replace", "-z", "--stdin", stdin=on_disk, env=there)
        copy.run("clean", "--quiet", "--force", "-d", "-x")
        copy.run("checkout-index", "--all", "--force", "--index")


def _borrow(repository: Repository, copy: Git) -> None:
    question = ("--show-object-format", "--git-path", "objects", "--git-path", "shallow")
    algorithm, objects, shallow = repository.git.lines("rev-parse", *question)
    copy.run("init", "--quiet", "--template=", f"--object-format={algorithm}")
    (copy.folder / ".git/objects/info/alternates").write_bytes(bytes(repository.root / objects) + b"\n")
    with open(copy.folder / ".git/config", "ab") as config:  # The commit's own line ends, as every other gate has.
        config.write(b"[core]\nautocrlf = false\neol = lf\n")
    if repository.shallow:
        shutil.copyfile(repository.root / shallow, copy.folder / ".git/shallow")


def lenders(repository: Repository) -> list[Path]:
    """The folders that hold the objects which a checkout borrows."""
    counts = Git(repository.root, "-c", "core.quotePath=false").lines("count-objects", "--verbose")
    borrowed = (line.removeprefix("alternate: ") for line in counts if line.startswith("alternate: "))
    return [repository.git_path("objects"), *map(Path, borrowed)]
