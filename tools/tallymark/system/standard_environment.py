"""Make an environment in which programs print the same on every machine."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

# These change how a common program prints, sorts or matches.
_OUTPUT_VARIABLES = frozenset(
    ("LANGUAGE", "COLUMNS", "LINES", "TABSIZE", "POSIXLY_CORRECT", "_POSIX2_VERSION", "GLOBIGNORE", "BASH_COMPAT",
     "CLICOLOR", "CLICOLOR_FORCE", "FORCE_COLOR", "CARGO_TERM_COLOR", "PY_COLORS", "PYTHON_COLORS", "LS_COLORS",
     "GREP_OPTIONS", "TAR_OPTIONS", "RIPGREP_CONFIG_PATH", "TREE_CHARSET", "QUOTING_STYLE", "TIME_STYLE",
     "BLOCKSIZE", "BLOCK_SIZE", "DF_BLOCK_SIZE", "DU_BLOCK_SIZE", "LS_BLOCK_SIZE", "PERL_UNICODE", "PERLIO",
     "PYTHONIOENCODING", "PYTHONCOERCECLOCALE", "PYTHONOPTIMIZE", "PYTHONSAFEPATH", "PYTHONVERBOSE", "PYTHONWARNINGS",
     "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_LITERAL_PATHSPECS", "GIT_ATTR_SOURCE",
     "GIT_DIFF_OPTS", "GIT_EXTERNAL_DIFF", "GIT_NAMESPACE", "GIT_PRINT_SHA1_ELLIPSIS")
)  # fmt: skip
_OUTPUT_PREFIXES = ("LC_", "BASH_FUNC_", "GREP_COLOR", "GIT_TRACE", "PYTHONLEGACYWINDOWS")
_STANDARD_VARIABLES = {
    "LANG": "C.UTF-8",  # Not LC_ALL, so that a command can still set one part of the locale.
    "TZ": "UTC",
    "PYTHONUTF8": "1",  # On Windows, Python would read and print in the code page.
    "PYTHONDONTWRITEBYTECODE": "1",  # One row would make a `__pycache__` in a folder that another one counts.
    # A clone gets neither replace refs nor notes.
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_NOTES_REF": "refs/notes/tallymark-shows-none",
    "GIT_NOTES_DISPLAY_REF": "",
    "GIT_ATTR_NOSYSTEM": "1",
}
_VARIABLES_BY_PLATFORM = {
    "darwin": {"LANG": "C", "LC_CTYPE": "en_US.UTF-8"},  # Only its latest versions have C.UTF-8.
    # The bash of git and that of MSYS2 would turn an argument such as `/api/` into `C:/Program Files/Git/api/`.
    "win32": {"MSYS_NO_PATHCONV": "1", "MSYS2_ARG_CONV_EXCL": "*"},
}


def standardize_environment(environment: Mapping[str, str], platform: str = sys.platform) -> dict[str, str]:
    """Return the environment with one locale and time zone, and without the user's preferences for output."""
    result = {name: value for name, value in environment.items() if not _changes_output(name)}
    if "PATH" in result and _is_tool_environment(Path(sys.prefix), environment):
        result["PATH"] = _move_own_programs_last(result["PATH"])
    return result | _STANDARD_VARIABLES | _VARIABLES_BY_PLATFORM.get(platform, {})


def _changes_output(name: str) -> bool:
    return name in _OUTPUT_VARIABLES or name.startswith(_OUTPUT_PREFIXES)


def _is_tool_environment(prefix: Path, environment: Mapping[str, str]) -> bool:
    """Tell whether we run in a virtual environment that uv or pipx made for us, and not in the project's."""
    if sys.prefix == sys.base_prefix or _is_same_folder(environment.get("VIRTUAL_ENV", ""), prefix):
        return False
    # uv sets UV for what it starts. `uv run`, which is for the project's environment, also sets VIRTUAL_ENV.
    return "UV" in environment or any((prefix / name).exists() for name in ("uv-receipt.toml", "pipx_metadata.json"))


def _move_own_programs_last(search_path: str) -> str:
    """Return the PATH with the folder of our own Python at its end, where it hides no other Python."""
    own_folder = Path(sys.executable).parent
    folders = sorted(search_path.split(os.pathsep), key=lambda folder: _is_same_folder(folder, own_folder))
    return os.pathsep.join(folders)


def _is_same_folder(name: str, folder: Path) -> bool:
    return bool(name) and os.path.realpath(name) == os.path.realpath(folder)
