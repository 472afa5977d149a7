"""The one place that decides whether a record's shell commands may run."""

from pathlib import Path

from tallymark.git.repository import Repository
from tallymark.git.settings import read_trust_setting
from tallymark.model.options import CommandMode, Options
from tallymark.model.paths import BUNDLE_PATH, CHECK_SCRIPT
from tallymark.system.processes import list_parent_runs


def decide_permission(options: Options, repository: Repository) -> Options:
    """Return the options with `is_trusted` and `command_mode` set. A choice of the user's is kept."""
    is_trusted = options.is_trusted
    if is_trusted is None:
        is_trusted = _is_trusted(options, repository)
    default: CommandMode = "trust" if is_trusted else "none"
    return options._replace(is_trusted=is_trusted, command_mode=options.command_mode or default)


def _is_trusted(options: Options, repository: Repository) -> bool:
    if options.cloned_from is not None:  # `verify` has made this clone, and only a flag can trust it.
        return options.command_mode == "trust"
    if options.command_mode == "trust" or _is_own_code_running(options.launcher, repository.root.resolve()):
        return True
    return read_trust_setting(repository) is True


def _is_own_code_running(launcher: str | None, root: Path) -> bool:
    """Tell whether this run was started by the repository's own checker, or by one of its record's commands."""
    if any(str(root) in parent_run.split("\t") for parent_run in list_parent_runs()):
        return True
    if launcher is None:
        return False
    program = Path(launcher).resolve()
    # A repository can have a symlink to a checker that is not its own.
    return program.is_relative_to(root) and program in ((root / CHECK_SCRIPT).resolve(), (root / BUNDLE_PATH).resolve())
