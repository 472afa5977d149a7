"""The one place that decides whether a record's shell commands may run."""

from pathlib import Path

from tallymark.git.repository import Repository
from tallymark.git.settings import read_trust
from tallymark.model.options import Commands, Options
from tallymark.model.paths import BUNDLE, DOOR
from tallymark.system.processes import callers


def decide_permission(options: Options, repository: Repository) -> Options:
    """Return the options with `is_trusted` and `commands` set. A choice of the user's is kept."""
    is_trusted = options.is_trusted
    if is_trusted is None:
        is_trusted = _is_trusted(options, repository)
    default: Commands = "trust" if is_trusted else "none"
    return options._replace(is_trusted=is_trusted, commands=options.commands or default)


def _is_trusted(options: Options, repository: Repository) -> bool:
    if options.cloned_from is not None:  # `verify` has made this clone, and only a flag can trust it.
        return options.commands == "trust"
    if options.commands == "trust" or _is_own_code_running(options.launcher, repository.root.resolve()):
        return True
    return read_trust(repository) is True


def _is_own_code_running(launcher: str | None, root: Path) -> bool:
    """Tell whether this run was started by the repository's own checker, or by one of its record's commands."""
    if any(str(root) in caller.split("\t") for caller in callers()):
        return True
    if launcher is None:
        return False
    program = Path(launcher).resolve()
    # A repository can have a symlink to a checker that is not its own.
    return program.is_relative_to(root) and program in ((root / DOOR).resolve(), (root / BUNDLE).resolve())
