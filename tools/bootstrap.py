"""Installing dependencies on a machine that has only Python and git. This uses only the standard library."""

import hashlib
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from contextlib import suppress
from functools import cache
from pathlib import Path

from tallymark.cli import main, report_error
from tallymark.model.dependencies import DEPENDENCIES
from tallymark.model.errors import CheckError
from tallymark.system.folders import find_package_path, get_cache_folder
from tallymark.system.utf8_mode import restart_in_utf8_mode

ROOT = Path(__file__).resolve().parent.parent
# `urllib3>=2.8,<3` or `packaging>=26.3`.
_REQUIREMENT = re.compile(r"(?P<name>[\w-]+)>=(?P<lowest>[0-9.]+)(?:,<(?P<limit>[0-9.]+))?")
# `PyYAML-6.0.1.dist-info`, or Debian's `ecdsa-0.18.0.egg-info`.
_METADATA_NAME = re.compile(r"(?P<name>\w+)-(?P<version>[0-9]+(?:\.[0-9]+)*)")
# A system's Python refuses a bare `pip install`, so no hint advises one.
_OWN_ENVIRONMENT_HINT = "or run this with the Python of a virtual environment that has them"


def run_checker(script: str, arguments: list[str]) -> int:
    """Run tallymark here or, if this Python lacks a dependency, run the script again in a virtual environment."""
    missing = _list_missing_dependencies()
    if not missing:
        restart_in_utf8_mode()
        return main(arguments, script)
    try:
        python = _get_python_path(_ensure_dependency_environment(missing))
        argv = [str(python), script, *arguments]
        if os.name == "posix":  # The checker replaces this process, so that it receives our signals.
            os.execv(python, argv)
        return subprocess.call(argv)
    except CheckError as error:
        return report_error(error, arguments)
    except (OSError, RuntimeError) as error:
        hint = f"set XDG_CACHE_HOME to a folder that you can write, {_OWN_ENVIRONMENT_HINT}"
        return report_error(CheckError(f"the dependencies could not be installed: {error}", hint), arguments)
    except KeyboardInterrupt:
        return 130


def run_in_environment(folder: Path, extra: str, arguments: list[str]) -> int:
    """Run Python in a virtual environment that has this checkout and one of its extras. Return the exit code.

    The environment is made first if it is missing, if pyproject.toml has changed, or if the checkout has moved.
    """
    python = _get_python_path(folder)
    stamp_file = folder / "made-from"
    stamp = (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
    is_up_to_date = python.exists() and stamp_file.exists() and stamp_file.read_bytes() == stamp
    if not is_up_to_date:
        print(f"Installing tallymark[{extra}] in {folder}", file=sys.stderr)
        try:
            _create_environment(folder, "--editable", f"{ROOT}[{extra}]")
        except CheckError as error:
            return report_error(error, ())
        stamp_file.write_bytes(stamp)
    return subprocess.call([python, *arguments])


def _get_python_path(environment: Path) -> Path:
    return environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def _create_environment(folder: Path, *pip_arguments: str) -> None:
    """Create a virtual environment, and run `pip install` in it with the arguments."""
    commands = {
        "venv": [sys.executable, "-m", "venv", str(folder)],
        "pip": [str(_get_python_path(folder)), "-m", "pip", "install", "--quiet", "--no-input", *pip_arguments],
    }
    for tool, argv in commands.items():
        process = subprocess.run(argv, capture_output=True, text=True, errors="replace", check=False)
        if process.returncode:
            raise _build_install_error(tool, process.stdout, process.stderr)


def _build_install_error(tool: str, stdout: str, stderr: str) -> CheckError:
    """Return the error for a failed call of venv or pip."""
    if tool == "venv" and any(words in stdout + stderr for words in ("ensurepip", "No module named venv")):
        package = f"python{sys.version_info.major}.{sys.version_info.minor}-venv"
        reason = "this Python cannot make a virtual environment with pip in it"
        hint = f"on Debian or Ubuntu, run `sudo apt install python3-venv` ({package} for this Python), and run again"
    else:
        reason = f"{tool} says: {' '.join((stderr or stdout).strip().splitlines()[-2:])}"
        hint = f"fix that (pip needs a package index), {_OWN_ENVIRONMENT_HINT}"
    return CheckError(f"the dependencies could not be installed: {reason}", hint)


def _read_requirements() -> list[str]:
    pyproject = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    return list(pyproject["project"]["dependencies"])


def _list_missing_dependencies() -> list[str]:
    """List what this Python lacks, or has in a version that may silently give other answers."""
    requirements = {match["name"]: match for match in map(_REQUIREMENT.fullmatch, _read_requirements()) if match}
    missing = []
    for package, name in DEPENDENCIES.items():
        path = find_package_path(package)
        if not path:
            missing.append(name)
        elif name in requirements and not _is_satisfied(requirements[name], path.parent):
            missing.append(requirements[name][0])
    return missing


def _is_satisfied(requirement: re.Match[str], folder: Path) -> bool:
    """Tell whether a folder of packages has a version that meets the requirement.

    The version is taken from the name of the metadata, since importing a package or `importlib.metadata` is slow.
    """
    wanted_name = requirement["name"].lower().replace("-", "_")
    matches = filter(None, map(_METADATA_NAME.match, _list_metadata(folder)))
    versions = [_parse_version(match["version"]) for match in matches if match["name"].lower() == wanted_name]
    lowest = _parse_version(requirement["lowest"])
    limit = _parse_version(requirement["limit"]) if requirement["limit"] else (sys.maxsize,)
    return bool(versions) and all(lowest <= version < limit for version in versions)


@cache
def _list_metadata(folder: Path) -> list[str]:
    return [name for name in os.listdir(folder) if name.endswith("-info")] if folder.is_dir() else []


def _parse_version(text: str) -> tuple[int, ...]:
    return tuple(map(int, text.split(".")))


def _ensure_dependency_environment(missing: list[str]) -> Path:
    """Return the cached virtual environment that has the dependencies, creating it if necessary.

    It is built elsewhere and renamed into place, so two runs may safely create it at the same time.
    """
    requirements = _read_requirements()
    digest = hashlib.sha256(repr((sys.base_prefix, sys.version, requirements)).encode()).hexdigest()
    folder = get_cache_folder() / "environments" / digest[:16]
    if Path(sys.prefix).resolve() == folder.resolve():
        raise CheckError(f"the environment {folder} lacks {', '.join(missing)}", "delete that folder, and run again")
    if not folder.exists():
        print(f"This Python lacks {', '.join(missing)}. Installing the dependencies in {folder}", file=sys.stderr)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, ignore_cleanup_errors=True) as scratch:
            new_folder = Path(scratch) / "new"
            _create_environment(new_folder, *requirements)
            with suppress(OSError):  # Another run has finished first.
                new_folder.rename(folder)
    return folder
