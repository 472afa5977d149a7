"""Building the bundle, which is tallymark and its dependencies as one zip application.

The build is reproducible: no date, path, file mode or file order of this machine goes into it.
"""

import io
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

_PACKAGE_FOLDER = Path(__file__).parents[1]
_UNIX_SYSTEM = 3  # The zip format's code for the system that made a member.
_REGULAR_FILE_MODE = 0o100644

# Matches the start of a file name such as "LICENSE.txt".
_LICENCE_FILE_NAME = lazy_regex("LICEN[CS]E|COPYING|NOTICE|AUTHORS")
# Matches the line "tallymark-0.1.0.dist-info/METADATA". The group is the version.
_METADATA_MEMBER_NAME = lazy_regex(r"(?m)^tallymark-([0-9][\w.]*)\.dist-info/METADATA$")


def find_running_bundle() -> Path | None:
    """Return the bundle that the running tallymark was unpacked from, or None if it does not run from one."""
    archive = _PACKAGE_FOLDER.parent / launcher.ARCHIVE_COPY_NAME
    return archive if archive.is_file() else None


def build_bundle() -> bytes:
    """Return a bundle of the running tallymark. One that runs from a bundle returns that bundle."""
    if archive := find_running_bundle():
        return archive.read_bytes()
    files = {"__main__.py": _read_with_lf(Path(launcher.__file__))}
    files.update(_iter_tallymark_files())
    for package, distribution_name in DEPENDENCIES.items():
        files.update(_iter_dependency_files(package, distribution_name))

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as bundle:
        for name, data in sorted(files.items()):
            member = zipfile.ZipInfo(name)  # Its date is left at the default, in 1980.
            member.create_system = _UNIX_SYSTEM
            member.external_attr = _REGULAR_FILE_MODE << 16
            # Without compression, a `git grep` in a user's claims would match this text.
            bundle.writestr(member, data, compress_type=zipfile.ZIP_DEFLATED, compresslevel=9)
    return buffer.getvalue()


def read_bundle_version(data: bytes) -> str | None:
    """Return the version of tallymark in a bundle, or None if the data is not a bundle."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as bundle:
            member_names = "\n".join(bundle.namelist())
    except zipfile.BadZipFile:
        return None
    match = _METADATA_MEMBER_NAME.search(member_names)
    return match[1] if match else None


def _read_with_lf(path: Path) -> bytes:
    return path.read_bytes().replace(b"\r\n", b"\n")


def _iter_source_files(package_path: Path, pattern: str = "*.py") -> Iterator[tuple[str, bytes]]:
    """Yield the member name and the content of each file of a package or a single module, leaving out its tests."""
    paths = [package_path] if package_path.is_file() else package_path.rglob(pattern)
    for path in paths:
        if not path.match("test_*"):
            yield path.relative_to(package_path.parent).as_posix(), _read_with_lf(path)


def _iter_metadata_files(name: str, version: str, licences: dict[str, bytes]) -> Iterator[tuple[str, bytes]]:
    """Yield the files of a minimal `.dist-info` folder. The installed one differs from machine to machine."""
    folder = f"{name.lower().replace('-', '_')}-{version}.dist-info"
    yield f"{folder}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n".encode()
    for file_name, text in licences.items():
        yield f"{folder}/licenses/{file_name}", text


def _iter_tallymark_files() -> Iterator[tuple[str, bytes]]:
    for pattern in ("*.py", "*.template", "*.css", "*.js"):
        yield from _iter_source_files(_PACKAGE_FOLDER, pattern)
    yield "tallymark/docs/rules.md", _read_with_lf(find_rules_page())
    licence = _read_with_lf(TEMPLATE_FOLDER / "LICENSE.template")
    yield from _iter_metadata_files("tallymark", __version__, {"LICENSE": licence})


def _iter_dependency_files(package: str, distribution_name: str) -> Iterator[tuple[str, bytes]]:
    """Yield a dependency's source and metadata files, or raise if it is not installed with its licence."""
    if package_path := find_package_path(package):
        for distribution in metadata.distributions(name=distribution_name, path=[str(package_path.parent)]):
            if licences := _read_licences(distribution):
                yield from _iter_source_files(package_path)
                yield from _iter_metadata_files(distribution_name, distribution.version, licences)
                return
    message = f"{BUNDLE_PATH} cannot be made: {distribution_name} is not installed here with its licence"
    raise CheckError(message, "install tallymark with pip in an environment of its own, and run that copy")


def _read_licences(distribution: metadata.Distribution) -> dict[str, bytes]:
    """Return the content of each licence file in a distribution's `.dist-info` or `.egg-info` folder, by name."""
    return {
        file.name: _read_with_lf(Path(file.locate()))
        for file in distribution.files or ()
        if file.parts[0].endswith("-info") and _LICENCE_FILE_NAME.match(file.name)
    }
