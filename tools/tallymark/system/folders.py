"""The user's folders. check_agents.py needs this before any dependency is installed."""

import os
import sys
from pathlib import Path


def cache_folder() -> Path:
    on_windows = os.environ.get("LOCALAPPDATA") if sys.platform == "win32" else None
    if base := os.environ.get("XDG_CACHE_HOME") or on_windows:
        return Path(base).absolute() / "tallymark"
    return Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache") / "tallymark"
