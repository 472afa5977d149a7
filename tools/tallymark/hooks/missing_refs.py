"""What `hook run` does when it is told of no ref, which means that a wrapper may have kept git's input from it."""

import os
import sys
from pathlib import Path

from tallymark.git.advertised_refs import RemoteConnection
from tallymark.git.repository import Repository
from tallymark.git.transfer import USER_PROTOCOLS, TransferFailure, TransferRunner
from tallymark.hooks.hook_folder import EMPTY_INPUT_TEST, HookFolder, find_hook_folder, read_or_empty
from tallymark.hooks.managers.detection import list_hook_owners
from tallymark.hooks.managers.lefthook import EMPTY_INPUT_VARIABLE, find_lefthook
from tallymark.model import limits
from tallymark.model.options import Options
from tallymark.model.push import Push, RefUpdate
from tallymark.session.session import open_session

_GENERAL_REMEDY = 'pass git\'s standard input on to `tallymark hook run "$@"`; in lefthook, set `use_stdin: true`'


def is_push_of_nothing(folder: Path) -> bool:
    """Tell whether the caller is known to pass git's input on, so that empty input means nothing to push."""
    return _is_called_by_older_release(folder) or _is_called_by_lefthook_with_input(folder)


def _is_called_by_lefthook_with_input(folder: Path) -> bool:
    if not os.environ.get(EMPTY_INPUT_VARIABLE):
        return False
    repository = Repository(folder)
    lefthook = find_lefthook(repository.root, find_hook_folder(repository))
    return lefthook is not None and lefthook.is_sure_to_pass_input()


def _is_called_by_older_release(folder: Path) -> bool:
    """Tell whether the caller is our own script from a release that calls `hook run` with nothing to push."""
    program, *arguments = sys.argv
    if arguments[:3] != ["hook", "run", "--"] or not (program == "-c" or program.endswith("tallymark.pyz")):
        return False
    hooks = find_hook_folder(Repository(folder, allow_bare=True))
    return hooks.runs_our_script and EMPTY_INPUT_TEST.encode() not in read_or_empty(hooks.script_path)


def assume_push_of_head(folder: Path, remote: str | None) -> tuple[Push, list[str]]:
    """Return a push of HEAD, or of nothing if the remote has that, and the lines that tell the user so."""
    with open_session(folder, Options(push=Push(remote or "origin", ()))) as session:
        repository = session.repository
        remote, ref = _find_destination(repository, remote)
        transfers = TransferRunner(session.workers.supervisor, limits.DEFAULT_TIMEOUT_SECONDS, USER_PROTOCOLS)
        tips = _read_remote_tips(repository, transfers, remote)
    updates: tuple[RefUpdate, ...] = ()
    if not repository.head:
        outcome = "and there is no commit yet, so nothing was checked"
    elif repository.is_reachable(repository.head, tips.values()):
        outcome = "and the remote has HEAD, so nothing was checked"
    else:
        outcome = "so HEAD is checked in place of what is pushed"
        updates = (RefUpdate(ref, repository.head, tips.get(ref)),)
    lines = [f"tallymark: no ref came on standard input, {outcome}", f"      = {_find_remedy(repository)}"]
    return Push(remote, updates), lines


def _find_destination(repository: Repository, remote: str | None) -> tuple[str, str]:
    """Return the remote, and the ref of it that a plain `git push` would change."""
    default_remote = min(repository.remote_urls, key=lambda name: name != "origin", default="origin")
    branch = repository.read_current_branch()
    if not branch:
        return remote or default_remote, "HEAD"
    ref = f"refs/heads/{branch}"
    output = repository.git.run("for-each-ref", "--format=%(push:remotename) %(push:lstrip=2)", ref)
    push_remote, _, tracking_name = output.decode(errors="surrogateescape").strip().partition(" ")
    remote = remote or push_remote or default_remote
    if tracking_name.startswith(f"{remote}/"):
        ref = f"refs/heads/{tracking_name.removeprefix(f'{remote}/')}"
    return remote, ref


def _read_remote_tips(repository: Repository, transfers: TransferRunner, remote: str) -> dict[str, str]:
    """Return the object of each branch and tag of the remote.

    A remote-tracking ref stands in for a tip that this clone lacks, and for all of them if the remote does not answer.
    """
    prefix = f"{remote}/"
    tracked_tips = {
        f"refs/heads/{name.removeprefix(prefix)}": branch.commit
        for name, branch in repository.tracking_branches.items()
        if name.startswith(prefix) and name == branch.name
    }
    answer = RemoteConnection(repository.git, remote, repository.resolve_remote_url(remote), transfers).ask_for_refs()
    if isinstance(answer, TransferFailure):
        return tracked_tips
    tips = {ref: tip for ref, tip in answer.targets.items() if ref.startswith(("refs/heads/", "refs/tags/"))}
    local_objects = repository.find_local_objects(list(tips.values()))
    return {ref: tip if tip in local_objects else tracked_tips.get(ref, tip) for ref, tip in tips.items()}


def _find_remedy(repository: Repository) -> str:
    """Return the setting that passes git's refs on, for the manager that this repository uses."""
    hooks = HookFolder(repository.resolve_git_path("hooks"))
    remedies = [manager.input_remedy for manager in list_hook_owners(repository, hooks)]
    return "; ".join(remedies) or _GENERAL_REMEDY
