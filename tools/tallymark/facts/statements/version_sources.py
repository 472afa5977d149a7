"""Read the versions that manifests and constants in the code give, now and in the past."""

import posixpath
from collections.abc import Iterable, Iterator

from tallymark.git.timeline import FileHistory, FileVersion
from tallymark.model.errors import CheckError
from tallymark.model.manifests import Declaration
from tallymark.parse.files import decode_text
from tallymark.parse.manifests.readers import is_version_manifest, read_declarations
from tallymark.parse.statements.versions import VERSION_PATTERN
from tallymark.syntax.file_roles import is_foreign, is_test_file
from tallymark.system.disk_cache import DiskCache
from tallymark.util.regexes import lazy_regex

_MAX_CONSTANT_DEPTH = 3
# Matches the name of a file that may hold the project's version, such as `version.go`, `__init__.py` or `VERSION`.
_CONSTANT_FILE_NAME = lazy_regex(
    r"(?i:_*version_*(?:\.(?:txt|py|go|rs|rb|js|ts|sh|h))?)|__(?:init|about)__\.py|(?:setup|config|constants)\.py|"
    r"(?:main|root)\.go"
)
# Matches `__version__ = "1.2.0"`, `Version = "v1.2.0"`, `    version="1.2.0",` or a file that is only `1.2.0`.
_VERSION_CONSTANT = lazy_regex(
    r"(?m)(?:^[ \t]*+(?:(?:export|pub|const|var|let|static) )*+(?i:_*+(?:app_?)?version_*+)"
    rf"(?: ?:? ?&?str(?:ing)?)? *+:?= *+[\"']|\A)v?(?P<version>(?=[0-9]+\.){VERSION_PATTERN})(?:[\"']|\s*\Z)"
)


def list_own_manifests(history: FileHistory) -> list[str]:
    """List the manifests that belong to the project, and not to a fixture or a test."""
    return list(filter(_is_own, filter(is_version_manifest, history.paths)))


def rank_by_depth(path: str) -> tuple[int, str]:
    """Return a key that sorts paths from the root down."""
    return path.count("/"), path


def _is_own(path: str) -> bool:
    return not is_foreign(path) and not is_test_file(path)


def _list_version_files(now: FileHistory) -> list[str]:
    """List the project's own manifests, and the files that may hold its version as a constant, from the root down."""
    names = filter(_CONSTANT_FILE_NAME.fullmatch, now.files_by_name)
    paths = (path for name in names for path in now.files_by_name[name])
    constant_files = (path for path in paths if path.count("/") <= _MAX_CONSTANT_DEPTH and _is_own(path))
    return sorted([*constant_files, *list_own_manifests(now)], key=rank_by_depth)


def iter_declarations(
    history: FileHistory, versions: Iterable[FileVersion]
) -> Iterator[tuple[FileVersion, list[Declaration] | CheckError | None]]:
    """Yield each version of a file with its declarations, its read error, or None if it does not parse."""
    for version, data in history.read_versions(versions):
        yield version, data if isinstance(data, CheckError) else _parse_declarations(version.path, decode_text(data))


def _parse_declarations(path: str, text: str) -> list[Declaration] | None:
    if not is_version_manifest(path):
        constant = _VERSION_CONSTANT.search(text)
        if not constant:
            return []
        return [Declaration(name="", role="project", constraint=constant["version"], version=constant["version"])]
    try:
        return read_declarations(path, text)
    except CheckError:
        return None


def read_present_declarations(now: FileHistory, cache: DiskCache | None) -> dict[str, list[Declaration] | None]:
    """Return the declarations of each such file, or None if it cannot be read or parsed.

    They are cached, since importing the parsers is slow.
    """
    versions = [version for path in _list_version_files(now) for version in now.list_versions(path)]
    keys = {version: f"{version.blob.object_id} {posixpath.basename(version.path)}" for version in versions}
    stored = (cache and versions and cache.load("manifests")) or {}
    declarations = {
        version: [Declaration(*fields) for fields in stored[key]] for version, key in keys.items() if key in stored
    }
    unread_versions = [version for version in versions if version not in declarations]
    for version, result in iter_declarations(now, unread_versions):
        if isinstance(result, list):
            declarations[version] = result
    committed = {keys[version]: result for version, result in declarations.items() if version.blob.object_id}
    if cache and committed.keys() - stored.keys():
        cache.store("manifests", committed)
    return {version.path: declarations.get(version) for version in versions if version.blob.is_regular_file}
