"""Read the versions that a file declares. An ecosystem's module is imported only when one of its files is read."""

import posixpath
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from tallymark.model.manifests import Declaration
from tallymark.parse.manifests.support import normalize_text, report_wrong_shape
from tallymark.util.regexes import lazy_regex

if TYPE_CHECKING:
    from tallymark.parse.manifests.sources import SourceQuery

# `requirements-dev.txt`, `constraints.txt` or `requirements/base.in`.
_REQUIREMENTS_PATH = lazy_regex(r"(?:requirements|constraints)[^/]*(?:/[^/]+)?\.(?:txt|in)$")
# `Dockerfile`, `Dockerfile.dev`, `web.dockerfile` or `Containerfile`, but not `Dockerfile.md` or `dockerfile.go`.
_DOCKERFILE_NAME = lazy_regex(
    r"(?:.+\.)?(?i:docker|container)file|(?:Docker|Container)file\.(?!(?:.*\.)?(?:dockerignore|md)$).+"
)


class ManifestFormat(NamedTuple):
    """A kind of file, with the functions that read it. Each is named as `module.function`, within this package."""

    # Takes a path and a text, and yields all that the file itself declares. Lock files and workflows have none.
    reader: str | None
    # Takes a SourceQuery, and may read other files too. Without one, a pin gets what the reader yields.
    resolver: str | None = None
    is_read_beside_digest: bool = False  # Whether a pin's SOURCE is checked even if the pin has a SHA256.


_REQUIREMENTS = ManifestFormat(
    "python.read_requirements_file", "python_projects.resolve_requirements_file", is_read_beside_digest=True
)
_DOCKERFILE = ManifestFormat("docker.read_dockerfile")
_WORKFLOW = ManifestFormat(None, "workflows.resolve_workflow", is_read_beside_digest=True)
_PYTHON_LOCK = ManifestFormat(None, "toml_locks.resolve_python_lock", is_read_beside_digest=True)
_NPM_LOCK = ManifestFormat(None, "npm_lock.resolve_lock_file", is_read_beside_digest=True)
_NODE_VERSION = ManifestFormat("toolchains.read_node_version")
_RUST_TOOLCHAIN = ManifestFormat("toolchains.read_rust_toolchain")
_LOCK_FILE_FORMATS = {
    "uv.lock": _PYTHON_LOCK,
    "poetry.lock": _PYTHON_LOCK,
    "pdm.lock": _PYTHON_LOCK._replace(is_read_beside_digest=False),
    "package-lock.json": _NPM_LOCK,
    "npm-shrinkwrap.json": _NPM_LOCK,
    "pnpm-lock.yaml": ManifestFormat(None, "pnpm_lock.resolve_lock_file"),
    "yarn.lock": ManifestFormat(None, "yarn_lock.resolve_lock_file"),
    "Cargo.lock": ManifestFormat(None, "toml_locks.resolve_cargo_lock"),
}
_FORMATS_BY_FILE_NAME = {
    **_LOCK_FILE_FORMATS,
    "pyproject.toml": ManifestFormat(
        "python.read_pyproject", "python_projects.resolve_pyproject", is_read_beside_digest=True
    ),
    "package.json": ManifestFormat(
        "npm.read_package_json", "npm_workspaces.resolve_package_json", is_read_beside_digest=True
    ),
    "pnpm-workspace.yaml": ManifestFormat(None, "npm_workspaces.resolve_pnpm_settings"),
    "Cargo.toml": ManifestFormat("cargo.read_cargo_toml", "cargo_workspaces.resolve_cargo_toml"),
    "go.mod": ManifestFormat("go.read_go_mod", "go.resolve_go_mod"),
    "go.work": ManifestFormat(None, "go.resolve_go_mod"),
    ".nvmrc": _NODE_VERSION,
    ".node-version": _NODE_VERSION,
    ".python-version": ManifestFormat("toolchains.read_python_version"),
    ".tool-versions": ManifestFormat("toolchains.read_tool_versions"),
    "rust-toolchain": _RUST_TOOLCHAIN,
    "rust-toolchain.toml": _RUST_TOOLCHAIN,
}


def find_format(path: str) -> ManifestFormat | None:
    """Return the format that a file's path implies, or None if no versions can be read from it."""
    name = posixpath.basename(path)
    if name in _FORMATS_BY_FILE_NAME:
        return _FORMATS_BY_FILE_NAME[name]
    if name.endswith((".txt", ".in")) and _REQUIREMENTS_PATH.search(path):
        return _REQUIREMENTS
    if name.endswith((".yml", ".yaml")) and (name.startswith("action.") or ".github/" in path or "workflows/" in path):
        return _WORKFLOW
    if "erfile" in name.lower() and _DOCKERFILE_NAME.fullmatch(name):
        return _DOCKERFILE
    return None


def is_version_manifest(path: str) -> bool:
    """Tell whether a file declares the versions of a project, its toolchains or its dependencies.

    Lock files and workflows do not count, though `resolve_source` reads them too.
    """
    manifest_format = find_format(path)
    return manifest_format is not None and manifest_format.reader is not None


def is_lock_file(path: str) -> bool:
    """Tell whether a file is a lock file that a pin can read."""
    return posixpath.basename(path) in _LOCK_FILE_FORMATS


def read_declarations(path: str, text: str) -> list[Declaration]:
    """Return what a manifest itself declares. Raise CheckError if it does not parse, or has an unexpected shape."""
    manifest_format = find_format(path)
    if not manifest_format or not manifest_format.reader:
        return []
    with report_wrong_shape(path):
        return list(_load_function(manifest_format.reader)(path, normalize_text(text)))


def resolve_source(query: "SourceQuery") -> list[Declaration]:
    """Return what a manifest, a lock file or a workflow declares about one source, itself or through other files."""
    manifest_format = find_format(query.path)
    if not manifest_format or not manifest_format.resolver:
        return query.read_with(read_declarations, query.path)
    with report_wrong_shape(query.path, "fix it, or use a MATCH"):
        declarations = _load_function(manifest_format.resolver)(query)
    return [declaration._replace(path=declaration.path or query.path) for declaration in declarations]


def _load_function(name: str) -> Any:
    module, _, function = name.partition(".")
    return getattr(import_module(f"tallymark.parse.manifests.{module}"), function)
