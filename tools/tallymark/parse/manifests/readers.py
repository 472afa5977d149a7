"""Read the versions that a file declares. An ecosystem's module is imported only when one of its files is read."""

import posixpath
from importlib import import_module
from typing import NamedTuple

from tallymark.model.manifests import Declaration
from tallymark.parse.manifests.support import normalize_text, report_wrong_shape
from tallymark.util.regexes import lazy_regex

# `requirements-dev.txt`, `constraints.txt` or `requirements/base.in`.
_REQUIREMENTS_PATH = lazy_regex(r"(?:requirements|constraints)[^/]*(?:/[^/]+)?\.(?:txt|in)$")
# `Dockerfile`, `Dockerfile.dev`, `web.dockerfile` or `Containerfile`, but not `Dockerfile.md` or `dockerfile.go`.
_DOCKERFILE_NAME = lazy_regex(
    r"(?:.+\.)?(?i:docker|container)file|(?:Docker|Container)file\.(?!(?:.*\.)?(?:dockerignore|md)$).+"
)


class ManifestFormat(NamedTuple):
    """A kind of file, with the function that takes its path and its text and yields its declarations."""

    module: str  # A module of this package.
    function: str
    is_for_pins_only: bool = False  # True for lock files and workflows.


_REQUIREMENTS = ManifestFormat("python", "read_requirements_file")
_DOCKERFILE = ManifestFormat("docker", "read_dockerfile")
_WORKFLOW = ManifestFormat("workflows", "read_workflow", is_for_pins_only=True)
_FORMATS_BY_FILE_NAME = {
    "pyproject.toml": ManifestFormat("python", "read_pyproject"),
    "uv.lock": ManifestFormat("python", "read_lock_file", is_for_pins_only=True),
    "poetry.lock": ManifestFormat("python", "read_lock_file", is_for_pins_only=True),
    "package.json": ManifestFormat("npm", "read_package_json"),
    "package-lock.json": ManifestFormat("npm", "read_lock_file", is_for_pins_only=True),
    "npm-shrinkwrap.json": ManifestFormat("npm", "read_lock_file", is_for_pins_only=True),
    "Cargo.toml": ManifestFormat("cargo", "read_cargo_toml"),
    "go.mod": ManifestFormat("go", "read_go_mod"),
    ".nvmrc": ManifestFormat("toolchains", "read_node_version"),
    ".node-version": ManifestFormat("toolchains", "read_node_version"),
    ".python-version": ManifestFormat("toolchains", "read_python_version"),
    ".tool-versions": ManifestFormat("toolchains", "read_tool_versions"),
    "rust-toolchain": ManifestFormat("toolchains", "read_rust_toolchain"),
    "rust-toolchain.toml": ManifestFormat("toolchains", "read_rust_toolchain"),
}


def find_format(path: str) -> ManifestFormat | None:
    """Return the format that a file's path implies, or None if no versions can be read from it."""
    name = posixpath.basename(path)
    if name.endswith((".txt", ".in")) and _REQUIREMENTS_PATH.search(path):
        return _REQUIREMENTS
    if name.endswith((".yml", ".yaml")) and (name.startswith("action.") or ".github/" in path or "workflows/" in path):
        return _WORKFLOW
    if "erfile" in name.lower() and _DOCKERFILE_NAME.fullmatch(name):
        return _DOCKERFILE
    return _FORMATS_BY_FILE_NAME.get(name)


def is_version_manifest(path: str) -> bool:
    """Tell whether a file declares the versions of a project, its toolchains or its dependencies.

    Lock files and workflows do not count, though `read_declarations` reads them too.
    """
    manifest_format = find_format(path)
    return manifest_format is not None and not manifest_format.is_for_pins_only


def read_declarations(path: str, text: str, *, shape_hint: str = "fix the file") -> list[Declaration]:
    """Return the declarations of a manifest, a lock file or a workflow. Any other file has none.

    Raise CheckError if the file does not parse, or with `shape_hint` as the remedy if it has an unexpected shape.
    """
    manifest_format = find_format(path)
    if not manifest_format:
        return []
    module = import_module(f"tallymark.parse.manifests.{manifest_format.module}")
    read = getattr(module, manifest_format.function)
    with report_wrong_shape(path, shape_hint):
        return list(read(path, normalize_text(text)))
