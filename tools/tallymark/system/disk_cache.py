"""A cache on disk for what is slow to compute from git's objects.

Callers store only what follows from object ids, so an entry can be out of date but never wrong. A file that is damaged,
or was written by another version, reads as absent. Writing replaces a whole file at once, so runs can share the cache.
"""

import json
import os
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from tallymark.model.version import __version__
from tallymark.system.folders import get_cache_folder

_MAX_FILES = 500


class DiskCache:
    """Named JSON values for one clone, in the user's cache folder. Any error of the disk is ignored."""

    def __init__(self, clone: Path) -> None:
        self._clone = os.fsencode(clone)

    def load(self, name: str) -> Any:
        """Return the value that was stored under a name, or None."""
        with suppress(OSError, RuntimeError):
            header, _, payload = self._get_path(name).read_bytes().partition(b"\n")
            if header == self._build_header(name, payload):
                return json.loads(payload)
        return None

    def store(self, name: str, value: Any) -> None:
        """Store a value under a name. If the cache then has too many files, delete the oldest."""
        payload = json.dumps(value, separators=(",", ":")).encode()
        with suppress(OSError, RuntimeError):
            path = self._get_path(name)
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            is_new = not path.exists()
            temporary = path.with_suffix(f".{os.urandom(8).hex()}")
            temporary.write_bytes(self._build_header(name, payload) + b"\n" + payload)
            temporary.replace(path)
            if is_new:
                for old_path in sorted(path.parent.iterdir(), key=os.path.getmtime)[:-_MAX_FILES]:
                    old_path.unlink()

    def _get_path(self, name: str) -> Path:
        return get_cache_folder() / "objects" / f"{zlib.crc32(self._clone):08x}-{name}"

    def _build_header(self, name: str, payload: bytes) -> bytes:
        return f"{__version__} {name} {self._clone.hex()} {zlib.crc32(payload):08x}".encode()
