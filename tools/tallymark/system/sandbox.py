"""Bubblewrap: a command sees the system's programs and one scratch copy, with no network and no home folder."""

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

_ISOLATION = ("--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--new-session")
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
# The rest of /etc can hold credentials.
_SETTINGS = ("/etc/alternatives", "/etc/ld.so.cache")
_PROGRAMS = ("/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin")
_INSTEAD = "or use --commands none, or --commands trust for a record that you know"


class Sandbox:
    """It refuses to be made where it does not work."""

    def __init__(self) -> None:
        program = shutil.which("bwrap")
        if not program:
            hint = f"install the package bubblewrap, which is for Linux only; {_INSTEAD}"
            raise CheckError("--commands sandbox needs bubblewrap, and `bwrap` is not on the PATH", hint)
        self._prefix = [program, *_ISOLATION, "--hostname", "sandbox", *_mounts()]
        self.environment = {"PATH": os.pathsep.join(_PROGRAMS), "HOME": "/tmp", "USER": "sandbox", "LANG": "C.UTF-8"}
        done = self._run([sys.executable, "-I", "-c", ""])
        if done.returncode:
            hint = f"let unprivileged users make user namespaces, which a container may forbid; {_INSTEAD}"
            raise CheckError(f"the sandbox does not work here: {shorten(done.stderr) or 'bwrap gave no reason'}", hint)

    def wrap_command(self, argv: list[str], writable: Iterable[Path] = (), readable: Iterable[Path] = ()) -> list[str]:
        """Each path is seen under its own name. The command starts in the first writable one."""
        writable = list(writable)
        binds = [*_each("--ro-bind", readable), *_each("--bind", writable)]
        return [*self._prefix, *binds, "--remount-ro", "/", "--chdir", str(next(iter(writable), "/")), "--", *argv]

    def clear_folder(self, folder: Path) -> None:
        """Delete what commands left, from the inside, where no symlink of theirs can lead to a file of the user's."""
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


def _each(flag: str, paths: Iterable[str | Path]) -> list[str]:
    return [word for path in dict.fromkeys(map(str, paths)) for word in (flag, path, path)]


def _mounts() -> list[str]:
    home = Path(os.path.expanduser("~")).resolve()
    system = [*_each("--ro-bind-try", (*_SYSTEM, *_SETTINGS)), "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
    if home.is_dir() and any(home.is_relative_to(folder) for folder in _SYSTEM) and str(home) not in _PROGRAMS:
        system += ["--tmpfs", str(home)]
    return [*system, *_each("--ro-bind-try", (path for path in _toolkit() if not home.is_relative_to(path.resolve())))]


def _toolkit() -> Iterator[Path]:
    """What `python` and `tallymark` need. It is often under the home folder, so nothing beside it is taken."""
    for prefix in (sys.base_prefix, sys.prefix):
        yield from (Path(prefix, name) for name in ("bin", "lib", "lib64", "pyvenv.cfg"))
    yield Path(sys.executable).resolve().parent
    for name in ("tallymark", *DEPENDENCIES):
        if folder := find_package_path(name):
            yield folder
            yield from folder.parent.glob(f"{name}-*-info")  # One of them reads its own version from there.
