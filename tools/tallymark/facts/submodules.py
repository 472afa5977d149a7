"""Find the submodules whose commits a reader could not fetch."""

from contextlib import suppress

from tallymark.git.repository import Repository
from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.model.repositories import CitedRepository
from tallymark.session.snapshots import Snapshot
from tallymark.util.git_urls import is_fetchable_url

_SETTINGS_FILE = ".gitmodules"


def check_submodule_commits(snapshot: Snapshot, paths: list[str]) -> tuple[CheckError, ...]:
    """Return an error for each of the submodules whose commit is not known to be pushed.

    The remote-tracking refs of a submodule that is checked out may settle that. One that is not checked out costs a
    fetch of its history, so it is looked up only at the commit that moves it, or with --online, and only if
    .gitmodules gives its address.
    """
    commits = {
        path: snapshot.tree.files[path].object_id for path in paths if path not in snapshot.tree.uncommitted_paths
    }
    clones = {path: clone for path in commits if (clone := _open_submodule(snapshot, path))}
    unpushed_paths = [path for path, clone in clones.items() if not _is_pushed_from(clone, commits[path])]
    absent_paths = [path for path in commits if path not in clones]
    if absent_paths and not snapshot.remotes.is_online:
        absent_paths = _select_moved_paths(snapshot, absent_paths)
    if not unpushed_paths and not absent_paths:
        return ()
    addresses = _read_addresses(snapshot)
    sources = {
        path: CitedRepository(f"the submodule {path}", addresses[path])
        for path in (*unpushed_paths, *absent_paths)
        if path in addresses
    }
    snapshot.remotes.fetch(sources.values())
    errors = [_build_unpushed_error(path, commits[path]) for path in unpushed_paths if path not in sources]
    for path, source in sources.items():
        fetch_error = snapshot.remotes.find_fetch_error(source)
        is_found = any(refs.commits.find_by_prefix(commits[path]) for refs in snapshot.remotes.list_refs(source))
        if fetch_error and path in absent_paths:
            errors.append(CheckError(fetch_error.message, fetch_error.hint, Place(path), fetch_error.status))
        elif not is_found:
            errors.append(_build_unpushed_error(path, commits[path]))
    return tuple(errors)


def _build_unpushed_error(path: str, commit: str) -> CheckError:
    message = f"the commit {commit[:7]} of the submodule {path} is not pushed, so a reader cannot check it out"
    return CheckError(message, "push it from inside the submodule", Place(path), status="pending")


def _open_submodule(snapshot: Snapshot, path: str) -> Repository | None:
    """Return the submodule's own clone, or None if it is not checked out."""
    folder = snapshot.repository.root / path
    with suppress(CheckError):
        if (folder / ".git").exists():
            return Repository(folder, offline=True)
    return None


def _is_pushed_from(clone: Repository, commit: str) -> bool:
    return bool(clone.find_local_objects([commit])) and clone.is_pushed(commit)


def _select_moved_paths(snapshot: Snapshot, paths: list[str]) -> list[str]:
    """Return those of the paths that the snapshot's commit changed. There are none if the clone lacks its parent."""
    repository = snapshot.repository
    commit = snapshot.commit
    if commit is None:
        return []
    parents = repository.read_parents(commit)[:1]
    if parents and not repository.resolve_commit(parents[0]):
        return []
    options = ("-r", "-z", "--root", "--no-commit-id", "--name-only", "--ignore-submodules=none")
    return repository.git.run_lines("diff-tree", *options, *parents, commit, "--", *paths)


def _read_addresses(snapshot: Snapshot) -> dict[str, str]:
    """Return the address that .gitmodules gives each path, if git may fetch from it."""
    blob = snapshot.tree.files.get(_SETTINGS_FILE)
    if not blob or not blob.object_id:
        return {}
    repository = snapshot.repository
    lines = repository.git.run_lines(
        "config", "-z", "--no-includes", f"--blob={blob.object_id}", "--list", ok_codes=(0, 128)
    )
    settings = {name: value for name, _, value in (line.partition("\n") for line in lines)}
    own_url = repository.remote_urls.get(repository.remote_choice.main or "", "")
    addresses = {}
    for name, path in settings.items():
        if name.endswith(".path"):
            address = _resolve_relative_address(settings.get(f"{name.removesuffix('path')}url", ""), own_url)
            if is_fetchable_url(address):
                addresses[path] = address
    return addresses


def _resolve_relative_address(address: str, own_url: str) -> str:
    """Resolve an address such as `../widget.git` against that of this repository, as git does."""
    if not address.startswith(("./", "../")):
        return address
    resolved = own_url.rstrip("/") + "/"
    while address.startswith(("./", "../")):
        step, _, address = address.partition("/")
        if step == "..":
            last_separator = max(resolved.rfind("/", 0, -1), resolved.rfind(":", 0, -1))
            resolved = resolved[: last_separator + 1]
    return resolved + address
