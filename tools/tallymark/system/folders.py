"""The user's folders, and the toolkit's own. Set-up needs this before anything else, so it imports no more."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path


def get_cache_folder() -> Path:
    on_windows = os.environ.get("LOCALAPPDATA") if sys.platform == "win32" else None
    if base := os.environ.get("XDG_CACHE_HOME") or on_windows:
        return Path(base).absolute() / "tallymark"
    return Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache") / "tallymark"


def get_config_folder() -> Path:
    on_windows = os.environ.get("APPDATA") if sys.platform == "win32" else None
    return Path(os.environ.get("XDG_CONFIG_HOME") or on_windows or Path.home() / ".config").absolute() / "tallymark"


def find_package_path(name: str) -> Path | None:
    """Its folder, or its one file."""
    spec = find_spec(name)
    # A folder that is named like a package, such as git/, is found as a namespace, which has no origin.
    if not spec or not spec.origin:
        return None
    return Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin)


def find_rules_page() -> Path:
    """docs/rules.md, which a wheel and a bundle have inside the package."""
    package = Path(__file__).parents[1]
    return page if (page := package / "docs" / "rules.md").exists() else package.parents[1] / "docs" / "rules.md"
