"""A bundle's `__main__.py`. Python keeps no bytecode for a zip, so the bundle runs from a copy in the user's cache."""

import sys

if sys.version_info < (3, 11):  # noqa: UP036 - an old Python must get this far to be told
    sys.exit("tallymark needs Python 3.11 or later")

import hashlib
import tempfile
import zipfile
from pathlib import Path
from typing import Any

ARCHIVE_COPY_NAME = "tallymark-bundle.zip"


def unpack_to_cache(archive: Path, bundle: zipfile.ZipFile) -> Path:
    """It appears whole or not at all, so two runs may race to make it. One that has lost a file is made anew."""
    folders: dict[str, Any] = {}
    exec(bundle.read("tallymark/system/folders.py"), folders)
    home: Path = folders["get_cache_folder"]() / "bundles" / hashlib.sha256(archive.read_bytes()).hexdigest()[:32]
    if not is_fully_unpacked(home, bundle):
        home.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home.parent, ignore_cleanup_errors=True) as scratch:
            new = unpack_bundle(archive, bundle, Path(scratch, "new"))
            if not is_fully_unpacked(home, bundle):
                if home.exists():
                    home.rename(Path(scratch, "old"))
                new.rename(home)
    return home


def is_fully_unpacked(folder: Path, bundle: zipfile.ZipFile) -> bool:
    try:
        sizes = all(Path(folder, member.filename).stat().st_size == member.file_size for member in bundle.infolist())
    except OSError:
        return False
    return sizes and (folder / ARCHIVE_COPY_NAME).exists()


def unpack_bundle(archive: Path, bundle: zipfile.ZipFile, folder: Path) -> Path:
    bundle.extractall(folder)
    (folder / ARCHIVE_COPY_NAME).write_bytes(archive.read_bytes())
    return folder


def run_unpacked_bundle(folder: Path, archive: Path) -> int:
    sys.path.insert(0, str(folder))  # Ahead of any other version of a dependency that this Python has.
    sys.dont_write_bytecode = False
    from tallymark.cli import main

    return main(launcher=str(archive))


def launch_bundle(archive: Path) -> int:
    with zipfile.ZipFile(archive) as bundle:
        try:
            folder = unpack_to_cache(archive, bundle)
        except (OSError, RuntimeError):  # The cache only saves time.
            with tempfile.TemporaryDirectory(prefix="tallymark-", ignore_cleanup_errors=True) as scratch:
                return run_unpacked_bundle(unpack_bundle(archive, bundle, Path(scratch)), archive)
    return run_unpacked_bundle(folder, archive)


if __name__ == "__main__":
    sys.exit(launch_bundle(Path(__file__).parent))
