"""Find the shell that runs a record's commands."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

# Windows keeps WSL's bash.exe in these folders. That shell sees other files and other programs.
_WSL_FOLDER_NAMES = ("system32", "sysnative", "syswow64", "windowsapps")


def find_shell(search_path: str) -> tuple[str | None, bool]:
    """Return a POSIX shell on this search path, or None, and whether it is bash."""
    if sys.platform == "win32":
        return find_windows_bash(search_path), True
    bash = shutil.which("bash", path=search_path)
    return bash or shutil.which("sh", path=search_path), bash is not None


def find_windows_bash(search_path: str) -> str | None:
    """Return the bash that came with git, or else the first on the search path that is not WSL's."""
    folders = [Path(name.strip('"')) for name in search_path.split(os.pathsep)]
    # A relative folder would be looked for in the repository.
    candidates = _list_bash_candidates([folder for folder in folders if folder.is_absolute()])
    return next((str(candidate) for candidate in candidates if os.path.isfile(candidate)), None)


def _list_bash_candidates(folders: list[Path]) -> Iterator[Path]:
    for folder in folders:
        if os.path.isfile(folder / "git.exe"):
            # git.exe is in Git/cmd, Git/bin, Git/mingw64/bin or, in a hook, Git/mingw64/libexec/git-core.
            yield from (parent / "bin/bash.exe" for parent in (folder / "git.exe").resolve().parents[:4])
    yield from (folder / "bash.exe" for folder in folders if folder.name.lower() not in _WSL_FOLDER_NAMES)
