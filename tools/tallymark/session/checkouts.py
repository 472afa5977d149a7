"""Clean checkouts, with the refs and the branch that commands would see in a fresh clone."""

from collections.abc import Callable, Container, Mapping
from pathlib import Path

from tallymark.git.checkout import commit_in_checkout, create_checkout
from tallymark.git.repository import Repository
from tallymark.git.settings import is_autocrlf_on
from tallymark.git.tree import Tree
from tallymark.model.errors import CheckError
from tallymark.model.push import Push
from tallymark.session.session import Session

_HEADS = "refs/heads/"
_TAGS = "refs/tags/"


class OverlayCheckout:
    """One copy of the working tree, in which one set of edited files after another is committed."""

    def __init__(self, tree: Tree, commit: str | None, get_folder: Callable[[], Path]) -> None:
        self._tree = tree
        self._commit = commit
        self._get_folder = get_folder
        self._committed_files: Mapping[str, bytes | None] | None = None

    def switch_to(self, files: Mapping[str, bytes | None]) -> Path:
        """Commit the working tree with these files, and return the folder. No command may still be running in it."""
        folder = self._get_folder()
        if files != self._committed_files:
            restored = {path: self._read_original(path) for path in self._committed_files or () if path not in files}
            changes = {**restored, **files}
            has_crlf = any(data and b"\r\n" in data for data in changes.values())
            converts_line_ends = has_crlf and is_autocrlf_on(self._tree.repository)
            commit_in_checkout(folder, self._commit, changes, converts_line_ends=converts_line_ends)
            self._committed_files = files
        return folder

    def _read_original(self, path: str) -> bytes | None:
        return self._tree.read(path) if path in self._tree.files else None


def create_clean_checkout(
    session: Session, tree: Tree, commit: str | None, folder: Path, published_tags: Container[str] | None
) -> None:
    """Check a tree out in `folder`. During a push it gets only the `published_tags`, or all if they are not known."""
    repository = session.repository
    options = session.options
    refs = _list_refs_after_push(repository, options.push, published_tags) if options.push else repository.read_refs()
    branch = _choose_branch(repository, options.push, commit)
    try:
        with options.track_progress("a clean checkout"):
            create_checkout(tree, commit, folder, refs, branch, is_untrusted=options.is_untrusted)
    except CheckError as error:
        hint = "see that a fresh clone can check it out"
        raise CheckError(f"it needs a clean checkout, and {error.message}", hint) from error
    if session.sandbox:
        session.workers.cleanups.callback(session.sandbox.clear_folder, folder)


def _choose_branch(repository: Repository, push: Push | None, commit: str | None) -> str | None:
    """Return the branch that a checkout of the commit is on, or None for a detached HEAD."""
    if push:
        pushed = (update.ref for update in push.updates if update.new == commit and update.ref.startswith(_HEADS))
        return next((ref.removeprefix(_HEADS) for ref in pushed), None)
    return repository.read_current_branch() if commit == repository.head else None


def _list_refs_after_push(repository: Repository, push: Push, published_tags: Container[str] | None) -> dict[str, str]:
    """Return the refs of a clone that is made after the push. Its branches are the default one and those pushed."""

    def is_published(ref: str) -> bool:
        if ref.startswith(_TAGS):
            return published_tags is None or ref.removeprefix(_TAGS) in published_tags
        return ref.startswith("refs/remotes/")

    local_refs = repository.read_refs()
    remote = push.remote if push.remote in repository.remote_urls else "origin"
    tracking_prefix = f"refs/remotes/{remote}/"
    refs: dict[str, str | None] = {ref: target for ref, target in local_refs.items() if is_published(ref)}
    for ref, new, _ in push.updates:
        if ref.startswith(_HEADS):
            refs[ref] = refs[tracking_prefix + ref.removeprefix(_HEADS)] = new
        elif ref.startswith(_TAGS):
            refs[ref] = new and local_refs.get(ref, new)  # An annotated tag stays one.
    if default := repository.default_branches.get(push.remote):
        refs[_HEADS + default.name] = refs.get(tracking_prefix + default.name)
    return {ref: target for ref, target in refs.items() if target}
