"""Run commands under bubblewrap.

A command sees the system's programs and one scratch checkout, with no network and no home folder.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from tallymark.model.dependencies import DEPENDENCIES
from tallymark.model.errors import CheckError
from tallymark.system.folders import find_package_path
from tallymark.util.text import shorten

_ISOLATION_OPTIONS = ("--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--new-session")
_SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
# The rest of /etc can hold credentials.
_ETC_PATHS = ("/etc/alternatives", "/etc/ld.so.cache")
_PROGRAM_FOLDERS = ("/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin")
_ALTERNATIVES_HINT = "or use --commands none, or --commands trust for a record that you know"


class Sandbox:
    """Wraps commands in `bwrap`. The constructor raises CheckError if that is missing or does not work here."""

    def __init__(self) -> None:
        program = shutil.which("bwrap")
        if not program:
            hint = f"install the package bubblewrap, which is for Linux only; {_ALTERNATIVES_HINT}"
            raise CheckError("--commands sandbox needs bubblewrap, and `bwrap` is not on the PATH", hint)
        self._prefix = [program, *_ISOLATION_OPTIONS, "--hostname", "sandbox", *_build_mount_options()]
        search_path = os.pathsep.join(_PROGRAM_FOLDERS)
        self.environment = {"PATH": search_path, "HOME": "/tmp", "USER": "sandbox", "LANG": "C.UTF-8"}
        probe = self._run([sys.executable, "-I", "-c", ""])
        if probe.returncode:
            reason = shorten(probe.stderr) or "bwrap gave no reason"
            hint = f"let unprivileged users make user namespaces, which a container may forbid; {_ALTERNATIVES_HINT}"
            raise CheckError(f"the sandbox does not work here: {reason}", hint)

    def wrap_command(
        self, argv: list[str], writable: Iterable[Path] = (), readable: Iterable[Path] = (), subfolder: str = ""
    ) -> list[str]:
        """Return the command line that runs `argv` in the sandbox.

        Each path is mounted under its own name. The command starts in `subfolder` of the first writable one.
        """
        writable = list(writable)
        binds = [*_build_bind_options("--ro-bind", readable), *_build_bind_options("--bind", writable)]
        start_folder = str(writable[0] / subfolder) if writable else "/"
        return [*self._prefix, *binds, "--remount-ro", "/", "--chdir", start_folder, "--", *argv]

    def clear_folder(self, folder: Path) -> None:
        """Empty a folder from inside the sandbox, where no symlink that a command left can lead to the user's files."""
        self._run(["sh", "-c", "chmod -R u+rwx .; find . -mindepth 1 -delete"], folder)

    def _run(self, argv: list[str], *writable: Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            self.wrap_command(argv, writable),
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )


def _build_bind_options(flag: str, paths: Iterable[str | Path]) -> list[str]:
    """Return `FLAG PATH PATH` for each distinct path, which mounts it under its own name."""
    return [word for path in dict.fromkeys(map(str, paths)) for word in (flag, path, path)]


def _build_mount_options() -> list[str]:
    """Return the options that mount the system's programs, Python and tallymark, but not the home folder."""
    home = Path(os.path.expanduser("~")).resolve()
    options = _build_bind_options("--ro-bind-try", (*_SYSTEM_FOLDERS, *_ETC_PATHS))
    options += ["--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
    is_home_mounted = home.is_dir() and any(home.is_relative_to(folder) for folder in _SYSTEM_FOLDERS)
    if is_home_mounted and str(home) not in _PROGRAM_FOLDERS:
        options += ["--tmpfs", str(home)]  # An empty folder hides it.
    python_paths = (path for path in _iter_python_paths() if not home.is_relative_to(path.resolve()))
    return options + _build_bind_options("--ro-bind-try", python_paths)


def _iter_python_paths() -> Iterator[Path]:
    """Yield the paths that `python` and `tallymark` need, and no more, since they are often under the home folder."""
    for prefix in (sys.base_prefix, sys.prefix):
        yield from (Path(prefix, name) for name in ("bin", "lib", "lib64", "pyvenv.cfg"))
    yield Path(sys.executable).resolve().parent
    for name in ("tallymark", *DEPENDENCIES):
        if folder := find_package_path(name):
            yield folder
            yield from folder.parent.glob(f"{name}-*-info")  # A dependency reads its own version from there.
