"""Set-up on a machine that has only Python and git. It uses the standard library alone."""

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


def python_of(environment: Path) -> Path:
    return environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def make_environment(folder: Path, *requirements: str) -> None:
    steps = {
        "venv": [sys.executable, "-m", "venv", str(folder)],
        "pip": [str(python_of(folder)), "-m", "pip", "install", "--quiet", "--no-input", *requirements],
    }
    for tool, argv in steps.items():
        done = subprocess.run(argv, capture_output=True, text=True, errors="replace", check=False)
        if done.returncode:
            reason = " ".join((done.stderr or done.stdout).strip().splitlines()[-2:])
            hint = "it needs Python's venv module and a package index; or install them yourself with `pip install .`"
            raise CheckError(f"the dependencies could not be installed: {tool} says: {reason}", hint)


def run_in_environment(folder: Path, extra: str, arguments: list[str]) -> int:
    """Run the Python of an environment with this checkout and one of its extras, which is made when it is stale."""
    stamp, wanted = folder / "made-from", (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
    if not (python_of(folder).exists() and stamp.exists() and stamp.read_bytes() == wanted):
        print(f"Installing tallymark[{extra}] in {folder}", file=sys.stderr)
        try:
            make_environment(folder, "--editable", f"{ROOT}[{extra}]")
        except CheckError as refusal:
            return report_error(refusal, ())
        stamp.write_bytes(wanted)
    return subprocess.call([python_of(folder), *arguments])


def _missing() -> list[str]:
    missing = [name for package, name in DEPENDENCIES.items() if not find_package_path(package)]
    if "mistune" not in missing:
        import mistune

        if not mistune.__version__.startswith("3.4."):  # Positions would be silently wrong with another.
            missing.append("mistune 3.4")
    return missing


def _environment(missing: list[str]) -> Path:
    """An environment with the dependencies. It appears whole or not at all, so two runs may race to make it."""
    requirements = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    digest = hashlib.sha256(repr((sys.base_prefix, sys.version, requirements)).encode()).hexdigest()
    folder = get_cache_folder() / "environments" / digest[:16]
    if Path(sys.prefix).resolve() == folder.resolve():
        raise CheckError(f"the environment {folder} lacks {', '.join(missing)}", "delete that folder, and run again")
    if not folder.exists():
        print(f"This Python lacks {', '.join(missing)}. Installing the dependencies in {folder}", file=sys.stderr)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, ignore_cleanup_errors=True) as scratch:
            make_environment(Path(scratch) / "new", *requirements)
            with suppress(OSError):
                (Path(scratch) / "new").rename(folder)
    return folder


def run_checker(script: str, arguments: list[str]) -> int:
    """Run tallymark here, or run the script again in an environment that has what this Python lacks."""
    if not (missing := _missing()):
        return main(arguments, script)
    try:
        argv = [str(python_of(_environment(missing))), script, *arguments]
        if os.name == "posix":  # The checker takes our place, so that it gets our signals.
            os.execv(argv[0], argv)
        return subprocess.call(argv)
    except CheckError as refusal:
        return report_error(refusal, arguments)
    except (OSError, RuntimeError) as error:
        hint = "set XDG_CACHE_HOME to a folder that you can write, or install them yourself with `pip install .`"
        return report_error(CheckError(f"the dependencies could not be installed: {error}", hint), arguments)
    except KeyboardInterrupt:
        return 130
