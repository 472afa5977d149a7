"""Test a pinned version against what a manifest, a lock file or a workflow declares for its source."""

from functools import lru_cache

from packaging.utils import canonicalize_name

from tallymark.facts.version_constraints import check_declaration
from tallymark.model.facts import VersionDeclaration
from tallymark.model.manifests import Declaration
from tallymark.parse.manifests.docker import strip_registry
from tallymark.parse.manifests.readers import find_format, read_declarations

# The readers of the files in which a pin's SOURCE is checked even if it has a SHA256.
_MODULES_READ_BESIDE_DIGEST = ("python", "npm", "workflows")


def should_read_declarations(path: str, has_digest: bool) -> bool:
    """Tell whether a pin with no MATCH is compared with the versions that its file declares.

    A file such as a Dockerfile may be pinned whole by its digest, and then SOURCE and VERSION are only labels.
    """
    manifest_format = find_format(path)
    if not manifest_format:
        return False
    return not has_digest or manifest_format.module in _MODULES_READ_BESIDE_DIGEST


def check_source_declarations(path: str, text: str, source: str, version: str) -> tuple[VersionDeclaration, ...]:
    """Return the file's declarations of a source, each tested against the pinned version.

    A declaration that gives no version has empty text.
    """
    declarations = [declaration for declaration in _read_cached(path, text) if _is_for_source(declaration, source)]
    if not all(map(_is_npm_tool_pin, declarations)):
        declarations = [declaration for declaration in declarations if not _is_npm_tool_pin(declaration)]
    return tuple(check_declaration(declaration, version) for declaration in declarations)


@lru_cache(maxsize=8)  # Many pins ask about one lock file.
def _read_cached(path: str, text: str) -> tuple[Declaration, ...]:
    return tuple(read_declarations(path, text, shape_hint="fix it, or use a MATCH"))


def _is_for_source(declaration: Declaration, source: str) -> bool:
    """Tell whether a declaration names a source, by the rules for names in its ecosystem."""
    written_name = declaration.written_name or declaration.name
    match declaration.ecosystem:
        case "python":  # The source may have extras, as in `a[b]`.
            return canonicalize_name(written_name) == canonicalize_name(source.partition("[")[0])
        case "npm":
            return written_name == source
        case "cargo":  # A renamed crate goes by its key, so that two versions of it can be told apart.
            return written_name.lower() == source.lower()
        case "docker":
            source = strip_registry(source)
        case "actions":  # `a/b` covers the action `a/b/c`, and `docker://a` covers `docker://a:1`.
            return f"{declaration.name}/".startswith((f"{source.lower()}/", f"{source.lower()}:"))
    return source.lower() in (declaration.name, written_name.lower())


def _is_npm_tool_pin(declaration: Declaration) -> bool:
    """Tell whether a declaration is from `packageManager` or `volta`, which count only if the source has no range."""
    return declaration.ecosystem == "npm" and declaration.syntax == "label"
