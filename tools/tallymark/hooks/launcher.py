"""Recording where this tallymark is, so that a hook can start it. These paths go in no tracked file."""

import os
import shlex
import sys
from pathlib import Path

from tallymark.edit.changes import write_atomically
from tallymark.git.repository import Repository
from tallymark.scaffold.bundle import find_running_bundle
from tallymark.scaffold.templates import render_template
from tallymark.system.processes import build_tallymark_command

# These two files are in the git folder.
LAUNCHER_NAME = "tallymark-launcher.sh"
_BUNDLE_COPY_NAME = "tallymark.pyz"


def find_common_git_folder(repository: Repository) -> Path:
    """Return the git folder that linked worktrees share."""
    return repository.resolve_git_path("config").parent.resolve()


def prepare_checker_call(repository: Repository) -> dict[str, str]:
    """Return the values with which a script's template starts this tallymark. A running bundle is copied for it."""
    if bundle := find_running_bundle():  # Another branch may lack the bundle, and the cache may be emptied.
        checker_path = find_common_git_folder(repository) / _BUNDLE_COPY_NAME
        write_atomically(checker_path, bundle.read_bytes())
        python_arguments = '"$checker_path"'  # The script keeps `checker_path` in this variable.
    else:
        checker_path = Path(__file__).absolute().parents[1] / "cli.py"
        _, *arguments = build_tallymark_command()
        python_arguments = shlex.join(arguments)
    return {
        "arguments": python_arguments,
        "python": shlex.quote(Path(sys.executable).as_posix()),
        "checker_path": shlex.quote(checker_path.as_posix()),
    }


def write_launcher(repository: Repository) -> None:
    """Write the file through which a hook manager's step starts this tallymark."""
    script = render_template("manager-launcher.template", **prepare_checker_call(repository))
    write_atomically(find_common_git_folder(repository) / LAUNCHER_NAME, os.fsencode(script))


def remove_launcher(repository: Repository) -> None:
    """Delete the launcher and the copy of the bundle, if they are there."""
    git_folder = find_common_git_folder(repository)
    for name in (LAUNCHER_NAME, _BUNDLE_COPY_NAME):
        (git_folder / name).unlink(missing_ok=True)
