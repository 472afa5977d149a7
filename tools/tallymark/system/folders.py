"""Find the user's cache and configuration folders, and the files of installed packages.

A bundle's launcher runs this file before anything is installed, so it may import only the standard library.
"""

import os
import sys
from importlib.util import find_spec
from pathlib import Path


def get_cache_folder() -> Path:
    """Return tallymark's folder in the user's cache. It may not exist yet."""
    base = os.environ.get("XDG_CACHE_HOME")
    if not base and sys.platform == "win32":
        base = os.environ.get("LOCALAPPDATA")
    if base:
        return Path(base).absolute() / "tallymark"
    caches = "Library/Caches" if sys.platform == "darwin" else ".cache"
    return Path.home() / caches / "tallymark"


def get_config_folder() -> Path:
    """Return tallymark's folder in the user's configuration. It may not exist yet."""
    base = os.environ.get("XDG_CONFIG_HOME")
    if not base and sys.platform == "win32":
        base = os.environ.get("APPDATA")
    return Path(base or Path.home() / ".config").absolute() / "tallymark"


def find_package_path(name: str) -> Path | None:
    """Return the folder of an installed package, or the file of a single module. Return None if there is neither."""
    spec = find_spec(name)
    # A folder that is named like a package, such as git/, is found as a namespace, which has no origin.
    if not spec or not spec.origin:
        return None
    origin = Path(spec.origin)
    return origin.parent if spec.submodule_search_locations else origin


def find_rules_page() -> Path:
    """Return the path of docs/rules.md. A wheel and a bundle have it inside the package, and a clone at its root."""
    package = Path(__file__).parents[1]
    packaged_page = package / "docs" / "rules.md"
    if packaged_page.exists():
        return packaged_page
    return package.parents[1] / "docs" / "rules.md"
