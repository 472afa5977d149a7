"""Checking a repository as a reader would: in a fresh clone with no working tree, and never with its bundle."""

import os
from contextlib import closing
from dataclasses import replace
from functools import partial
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

_WORKING_CLONE_NOTE = Finding(
    rule="published",
    status="note",
    message="that folder is a working clone, so its own branches stood for what is published",
    hint="to see what a reader sees, verify the URL of its remote",
)


def verify_repositories(names: list[str], options: Options) -> list[Report]:
    """Clone and check each repository, named by a URL, a folder or owner/name. Return one report for each."""
    # Each of these calls raises on bad options, before anything is cloned.
    options.validate()
    select_checks(options)
    if options.command_mode == "sandbox":
        Sandbox()

    reports = []
    for name in dict.fromkeys(names):
        report = run_reporting_errors(partial(_clone_and_check, name, options))
        reports.append(replace(report, url=strip_url_credentials(name)))
    return reports


def _clone_and_check(name: str, options: Options) -> Report:
    address = _resolve_address(name)
    with closing(Workers()) as workers:
        folder = _clone_repository(address, workers, options)
        commit = _select_commit(folder, options.rev)
        base = options.base
        if base:
            base = _translate_branch_name(Repository(folder), base)
        report = run_check(folder, options._replace(rev=commit, base=base, cloned_from=address))
        if _is_working_clone(address):
            return replace(report, findings=(*report.findings, _WORKING_CLONE_NOTE))
        return report


def _resolve_address(name: str) -> str:
    """Return the address to clone for a local path, a URL, or a repository's name as a record would cite it."""
    is_remote_helper = "::" in name.partition("/")[0]
    if name.startswith("-") or is_remote_helper or not name.strip():
        raise CheckError(f"`{name}` is no address of a repository", "give a URL, owner/name for GitHub, or a folder")
    is_local_repository = os.path.isfile(name) or any(Path(name, child).exists() for child in (".git", "HEAD"))
    if is_local_repository or name.startswith((".", "/")):
        return os.path.abspath(name)
    if ":" in name:
        return name
    return RepositoryResolver({}, {}).resolve(name).address


def _clone_repository(address: str, workers: Workers, options: Options) -> Path:
    """Clone into the scratch folder without checking any file out, and return the clone's folder."""
    transfers = TransferRunner(workers.supervisor, options.timeout or limits.DEFAULT_CLONE_SECONDS, USER_PROTOCOLS)
    public_address = strip_url_credentials(address)
    with options.track_progress(f"a clone of {public_address}"):
        git = Git(workers.scratch_folder, *NO_MAINTENANCE_OPTIONS)
        failure = transfers.run(git, *CLONE_ARGUMENTS, "--no-checkout", "--", address, "clone")
    if failure:
        if failure.is_timeout:
            hint = "raise --timeout"
        else:
            hint = failure.remedy or f"see that `git ls-remote {public_address}` works with no prompt"
        raise CheckError(f"{public_address} could not be cloned: {failure.reason}", hint)
    return workers.scratch_folder / "clone"


def _translate_branch_name(repository: Repository, revision: str) -> str:
    """Return `origin/NAME` for a branch that the clone only tracks, and any other revision unchanged.

    A fresh clone has a local branch only for the default branch.
    """
    tracking_branch = f"origin/{revision.removeprefix('refs/heads/')}"
    if tracking_branch in repository.tracking_branches and not repository.resolve_commit(revision):
        return tracking_branch
    return revision


def _select_commit(folder: Path, requested_revision: str | None) -> str:
    """Return the commit to check. If a branch was requested, make it the clone's current branch."""
    repository = Repository(folder)
    if requested_revision is None:
        commit = repository.resolve_commit("HEAD")
        if not commit:
            raise CheckError("the repository is empty, or has no default branch", "name a branch or a tag with --rev")
        return commit

    revision = _translate_branch_name(repository, requested_revision)
    commit = repository.resolve_commit(revision)
    if not commit:
        hint = "give --rev a branch, a tag or a hash that is pushed"
        raise CheckError(f"a fresh clone has no commit `{requested_revision}`", hint)
    if revision != requested_revision:  # Do what `git switch` would, without writing any file.
        branch = revision.replace("origin/", "refs/heads/", 1)
        git = Git(folder, *NO_MAINTENANCE_OPTIONS)
        git.run("update-ref", branch, commit)
        git.run("symbolic-ref", "HEAD", branch)
    return commit


def _is_working_clone(address: str) -> bool:
    return os.path.isabs(address) and os.path.exists(os.path.join(address, ".git"))
