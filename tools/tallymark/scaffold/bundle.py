"""The toolkit and its dependencies as one zip application. No date, path, mode or order of this machine is in it."""

import io
import re
import zipfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from tallymark.model.dependencies import DEPENDENCIES
from tallymark.model.errors import CheckError
from tallymark.model.paths import BUNDLE_PATH
from tallymark.model.version import __version__
from tallymark.scaffold.templates import TEMPLATE_FOLDER, launcher
from tallymark.system.folders import find_package_path, find_rules_page
from tallymark.util.regexes import lazy_regex

_TOOLKIT = Path(__file__).parents[1]
_LICENCE = lazy_regex("LICEN[CS]E|COPYING|NOTICE|AUTHORS")
_REINSTALL = "install tallymark with pip in an environment of its own, and run that copy"


def find_running_bundle() -> Path | None:
    """The archive that this toolkit was unpacked from."""
    archive = _TOOLKIT.parent / launcher.ARCHIVE_COPY_NAME
    return archive if archive.is_file() else None


def build_bundle() -> bytes:
    if archive := find_running_bundle():
        return archive.read_bytes()
    files = {"__main__.py": _text(Path(launcher.__file__)), **dict(_toolkit())}
    for package, name in DEPENDENCIES.items():
        files.update(_dependency(package, name))
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as bundle:
        for name, data in sorted(files.items()):
            member = zipfile.ZipInfo(name)  # It is dated 1980.
            member.create_system, member.external_attr = 3, 0o100644 << 16
            # Stored as it is, this text would match the `git grep` of a user's claims.
            bundle.writestr(member, data, zipfile.ZIP_DEFLATED, 9)
    return buffer.getvalue()


def read_bundle_version(data: bytes) -> str | None:
    """None for a file that is no bundle."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as bundle:
            names = "\n".join(bundle.namelist())
    except zipfile.BadZipFile:
        return None
    return match[1] if (match := re.search(r"(?m)^tallymark-([0-9][\w.]*)\.dist-info/METADATA$", names)) else None


def _text(path: Path) -> bytes:
    return path.read_bytes().replace(b"\r\n", b"\n")


def _sources(folder: Path, pattern: str = "*.py") -> Iterator[tuple[str, bytes]]:
    """Without the tests that a package has among its modules."""
    paths = (path for path in ([folder] if folder.is_file() else folder.rglob(pattern)) if not path.match("test_*"))
    return ((path.relative_to(folder.parent).as_posix(), _text(path)) for path in paths)


def _metadata(name: str, version: str, licences: dict[str, bytes]) -> Iterator[tuple[str, bytes]]:
    """Written anew, because an installer's own differs from one machine to the next."""
    folder = f"{name.lower().replace('-', '_')}-{version}.dist-info"
    yield f"{folder}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n".encode()
    yield from ((f"{folder}/licenses/{file}", text) for file, text in licences.items())


def _toolkit() -> Iterator[tuple[str, bytes]]:
    for pattern in ("*.py", "*.template", "*.css", "*.js"):
        yield from _sources(_TOOLKIT, pattern)
    yield "tallymark/docs/rules.md", _text(find_rules_page())
    yield from _metadata("tallymark", __version__, {"LICENSE": _text(TEMPLATE_FOLDER / "LICENSE.template")})


def _dependency(package: str, name: str) -> Iterator[tuple[str, bytes]]:
    folder = find_package_path(package)
    found = metadata.distributions(name=name, path=[str(folder.parent)]) if folder else ()
    for distribution in found:
        files = (file for file in distribution.files or () if file.parts[0].endswith("-info"))
        if folder and (
            licences := {file.name: _text(Path(file.locate())) for file in files if _LICENCE.match(file.name)}
        ):
            yield from _sources(folder)
            yield from _metadata(name, distribution.version, licences)
            return
    raise CheckError(f"{BUNDLE_PATH} cannot be made: {name} is not installed here with its licence", _REINSTALL)
