"""A reader's check: a fresh clone with no working tree, read by this copy of the toolkit alone."""

import os
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from tallymark.checker import chosen, reporting, run_check
from tallymark.git.client import Git
from tallymark.git.repository import Repository
from tallymark.git.transfer import CLONE, NO_UPKEEP, USER_PROTOCOLS, Transfers
from tallymark.model import limits
from tallymark.model.errors import Refusal
from tallymark.model.findings import Finding, Report
from tallymark.model.options import Options
from tallymark.syntax.repository_names import Directory
from tallymark.system.processes import without_hook_variables
from tallymark.system.sandbox import Sandbox
from tallymark.system.workers import Workers
from tallymark.util.git_urls import without_credentials


def verify(typed: list[str], options: Options) -> list[Report]:
    """What is wrong with the options is refused before anything is cloned."""
    options.validate()
    chosen(options)
    if options.commands == "sandbox":
        Sandbox()
    return [_verify(url, options) for url in dict.fromkeys(typed)]


def _verify(typed: str, options: Options) -> Report:
    def run() -> Report:
        address = _address(typed)
        with without_hook_variables(), closing(Workers()) as workers:
            folder = _clone(address, workers, options)
            rev, base = _subject(folder, options.rev), options.base and _in_a_clone(Repository(folder), options.base)
            report = run_check(folder, options._replace(rev=rev, base=base, cloned_from=address))
            return replace(report, findings=(*report.findings, *_of_a_working_clone(address)))

    return replace(reporting(run), url=without_credentials(typed))


def _address(typed: str) -> str:
    """A folder that is there, what `git clone` takes, or a name as a record would give it."""
    if typed.startswith("-") or "::" in typed.partition("/")[0] or not typed.strip():
        raise Refusal(f"`{typed}` is no address of a repository", "give a URL, owner/name for GitHub, or a folder")
    is_a_repository = os.path.isfile(typed) or any(Path(typed, name).exists() for name in (".git", "HEAD"))
    if is_a_repository or typed.startswith((".", "/")):
        return os.path.abspath(typed)
    return typed if ":" in typed else Directory({}, {}).find(typed).address


def _clone(address: str, workers: Workers, options: Options) -> Path:
    transfers = Transfers(workers.supervisor, options.timeout or limits.CLONE_SECONDS, USER_PROTOCOLS)
    shown, clone = without_credentials(address), (*CLONE, "--no-checkout", "--", address, "clone")
    with options.watch(f"a clone of {shown}"):
        failure = transfers.run(Git(workers.scratch, *NO_UPKEEP), *clone)
    if failure:
        hint = "raise --timeout" if failure.timed_out else f"see that `git ls-remote {shown}` works with no prompt"
        raise Refusal(f"{shown} could not be cloned: {failure.reason}", hint)
    return workers.scratch / "clone"


def _in_a_clone(repository: Repository, revision: str) -> str:
    """A clone has a branch of its own only for the default one."""
    branch = f"origin/{revision.removeprefix('refs/heads/')}"
    return branch if branch in repository.tracking and not repository.commit(revision) else revision


def _subject(folder: Path, typed: str | None) -> str:
    repository = Repository(folder)
    revision = "HEAD" if typed is None else _in_a_clone(repository, typed)
    if not (commit := repository.commit(revision)):
        if typed is None:
            raise Refusal("the repository is empty, or has no default branch", "name a branch or a tag with --rev")
        raise Refusal(f"a fresh clone has no commit `{typed}`", "give --rev a branch, a tag or a hash that is pushed")
    if typed is not None and revision != typed:  # As `git switch` would, with no file written.
        branch = revision.replace("origin/", "refs/heads/", 1)
        Git(folder, *NO_UPKEEP).run("update-ref", branch, commit)
        Git(folder, *NO_UPKEEP).run("symbolic-ref", "HEAD", branch)
    return commit


def _of_a_working_clone(address: str) -> list[Finding]:
    if not (os.path.isabs(address) and os.path.exists(os.path.join(address, ".git"))):
        return []
    message = "that folder is a working clone, so its own branches stood for what is published"
    return [Finding("published", "note", message, hint="to see what a reader sees, verify the URL of its remote")]
