"""Installing dependencies on a machine that has only Python and git. This uses only the standard library."""

import hashlib
import os
import subprocess
import sys
import tempfile
import tomllib
from contextlib import suppress
from pathlib import Path

from tallymark.cli import main, report_error
from tallymark.model.dependencies import DEPENDENCIES
from tallymark.model.errors import CheckError
from tallymark.system.folders import find_package_path, get_cache_folder

ROOT = Path(__file__).resolve().parent.parent


def run_checker(script: str, arguments: list[str]) -> int:
    """Run tallymark here or, if this Python lacks a dependency, run the script again in a virtual environment."""
    missing = _list_missing_dependencies()
    if not missing:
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
        hint = "set XDG_CACHE_HOME to a folder that you can write, or install them yourself with `pip install .`"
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
            output_lines = (process.stderr or process.stdout).strip().splitlines()
            reason = " ".join(output_lines[-2:])
            hint = "it needs Python's venv module and a package index; or install them yourself with `pip install .`"
            raise CheckError(f"the dependencies could not be installed: {tool} says: {reason}", hint)


def _list_missing_dependencies() -> list[str]:
    missing = [name for package, name in DEPENDENCIES.items() if not find_package_path(package)]
    if "mistune" not in missing:
        import mistune

        if not mistune.__version__.startswith("3.4."):  # With another version, positions would be silently wrong.
            missing.append("mistune 3.4")
    return missing


def _ensure_dependency_environment(missing: list[str]) -> Path:
    """Return the cached virtual environment that has the dependencies, creating it if necessary.

    It is built elsewhere and renamed into place, so two runs may safely create it at the same time.
    """
    pyproject = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    requirements = pyproject["project"]["dependencies"]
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
