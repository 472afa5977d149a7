"""Read and write single settings in git's configuration. No other clone inherits tallymark's two."""

from pathlib import Path

from tallymark.git.client import Git
from tallymark.git.repository import Repository

# The record's shell commands may run.
TRUST_SETTING = "tallymark.trust"
# `hook install` was run in this clone.
HOOK_SETTING = "tallymark.hook"
_NOT_SET_EXIT_CODE = 5


def read_trust_setting(repository: Repository) -> bool | None:
    """Return the value of `tallymark.trust`, or None if it is not set.

    A value is ignored if it comes from a file of the working tree, which git's configuration may include.
    """
    fields = repository.git.run_lines(
        "config", "-z", "--show-origin", "--type=bool", "--get-all", TRUST_SETTING, ok_codes=(0, 1)
    )
    settings = zip(fields[::2], fields[1::2], strict=True)
    values = [value for origin, value in settings if not _is_in_working_tree(repository, origin)]
    return values[-1] == "true" if values else None


def _is_in_working_tree(repository: Repository, origin: str) -> bool:
    """Tell whether an origin, such as `file:.git/../team.gitconfig`, is a file that a commit could have written."""
    kind, _, name = origin.partition(":")
    root = repository.root.resolve()
    file = (root / name).resolve()
    if kind != "file" or not file.is_relative_to(root) or file.is_relative_to(root / ".git"):
        return False
    is_home_folder = Path("~").expanduser().resolve().is_relative_to(root)  # As with a repository of dotfiles.
    return not is_home_folder and not file.is_relative_to(repository.resolve_git_path("config").parent.resolve())


def is_autocrlf_on(repository: Repository) -> bool:
    """Tell whether git stores the CRLF of this clone's text files as LF."""
    values = repository.git.run_lines("config", "core.autocrlf", ok_codes=(0, 1))
    return bool(values) and values[0].lower() not in ("false", "no", "off", "0")


def write_git_setting(repository: Repository, name: str, value: bool) -> None:
    """Set a boolean in this clone's own configuration."""
    repository.git.run("config", "--local", "--replace-all", name, str(value).lower())


def remove_git_setting(repository: Repository, name: str) -> None:
    """Remove a setting from this clone's own configuration, if it is there."""
    repository.git.run("config", "--local", "--unset-all", name, ok_codes=(0, _NOT_SET_EXIT_CODE))


def has_hook_setting(git_folder: Path) -> bool:
    """Tell whether the clone with this git folder still exists, and has the hook turned on."""
    if not (git_folder / "config").is_file():
        return False
    values = Git(git_folder).run_lines("config", "--file=config", "--type=bool", HOOK_SETTING, ok_codes=(0, 1))
    return values == ["true"]
