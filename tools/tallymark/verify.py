"""A reader's check: a fresh clone with no working tree, read by this copy of the toolkit alone."""

import os
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from tallymark.checker import run_check, run_reporting_errors, select_checks
from tallymark.git.client import Git
from tallymark.git.repository import Repository
from tallymark.git.transfer import CLONE_ARGUMENTS, NO_MAINTENANCE_OPTIONS, USER_PROTOCOLS, TransferRunner
from tallymark.model import limits
from tallymark.model.errors import CheckError
from tallymark.model.findings import Finding, Report
from tallymark.model.options import Options
from tallymark.syntax.repository_names import RepositoryResolver
from tallymark.system.sandbox import Sandbox
from tallymark.system.workers import Workers
from tallymark.util.git_urls import strip_url_credentials


def verify_repositories(typed: list[str], options: Options) -> list[Report]:
    """What is wrong with the options is refused before anything is cloned."""
    options.validate()
    select_checks(options)
    if options.command_mode == "sandbox":
        Sandbox()
    return [_verify(url, options) for url in dict.fromkeys(typed)]


def _verify(typed: str, options: Options) -> Report:
    def run() -> Report:
        address = _address(typed)
        with closing(Workers()) as workers:
            folder = _clone(address, workers, options)
            rev, base = _subject(folder, options.rev), options.base and _in_a_clone(Repository(folder), options.base)
            report = run_check(folder, options._replace(rev=rev, base=base, cloned_from=address))
            return replace(report, findings=(*report.findings, *_of_a_working_clone(address)))

    return replace(run_reporting_errors(run), url=strip_url_credentials(typed))


def _address(typed: str) -> str:
    """A folder that is there, what `git clone` takes, or a name as a record would give it."""
    if typed.startswith("-") or "::" in typed.partition("/")[0] or not typed.strip():
        raise CheckError(f"`{typed}` is no address of a repository", "give a URL, owner/name for GitHub, or a folder")
    is_a_repository = os.path.isfile(typed) or any(Path(typed, name).exists() for name in (".git", "HEAD"))
    if is_a_repository or typed.startswith((".", "/")):
        return os.path.abspath(typed)
    return typed if ":" in typed else RepositoryResolver({}, {}).resolve(typed).address


def _clone(address: str, workers: Workers, options: Options) -> Path:
    transfers = TransferRunner(workers.supervisor, options.timeout or limits.DEFAULT_CLONE_SECONDS, USER_PROTOCOLS)
    shown, clone = strip_url_credentials(address), (*CLONE_ARGUMENTS, "--no-checkout", "--", address, "clone")
    with options.track_progress(f"a clone of {shown}"):
        failure = transfers.run(Git(workers.scratch_folder, *NO_MAINTENANCE_OPTIONS), *clone)
    if failure:
        hint = "raise --timeout" if failure.is_timeout else f"see that `git ls-remote {shown}` works with no prompt"
        raise CheckError(f"{shown} could not be cloned: {failure.reason}", hint)
    return workers.scratch_folder / "clone"


def _in_a_clone(repository: Repository, revision: str) -> str:
    """A clone has a branch of its own only for the default one."""
    branch = f"origin/{revision.removeprefix('refs/heads/')}"
    return branch if branch in repository.tracking_branches and not repository.resolve_commit(revision) else revision


def _subject(folder: Path, typed: str | None) -> str:
    repository = Repository(folder)
    revision = "HEAD" if typed is None else _in_a_clone(repository, typed)
    if not (commit := repository.resolve_commit(revision)):
        if typed is None:
            raise CheckError("the repository is empty, or has no default branch", "name a branch or a tag with --rev")
        raise CheckError(
            f"a fresh clone has no commit `{typed}`", "give --rev a branch, a tag or a hash that is pushed"
        )
    if typed is not None and revision != typed:  # As `git switch` would, with no file written.
        branch = revision.replace("origin/", "refs/heads/", 1)
        Git(folder, *NO_MAINTENANCE_OPTIONS).run("update-ref", branch, commit)
        Git(folder, *NO_MAINTENANCE_OPTIONS).run("symbolic-ref", "HEAD", branch)
    return commit


def _of_a_working_clone(address: str) -> list[Finding]:
    if not (os.path.isabs(address) and os.path.exists(os.path.join(address, ".git"))):
        return []
    message = "that folder is a working clone, so its own branches stood for what is published"
    return [
        Finding(
            rule="published",
            status="note",
            message=message,
            hint="to see what a reader sees, verify the URL of its remote",
        )
    ]
