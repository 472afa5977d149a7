"""Read the declarations of package.json."""

from collections.abc import Iterator
from typing import Any

from tallymark.model.manifests import ConstraintSyntax, Declaration, DeclarationRole
from tallymark.parse.data_files import parse_data_file
from tallymark.parse.manifests.git_refs import apply_ref
from tallymark.parse.manifests.support import require_text
from tallymark.parse.manifests.versions import find_lowest_version
from tallymark.util.regexes import lazy_regex

DEPENDENCY_TABLES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_VOLTA_TOOLS = ("node", "npm", "pnpm", "yarn")
# The text before the range in `npm:other-name@^1.2`, `npm:^1.2`, `workspace:^1.2` or `acme/widget#semver:^1.2`.
_PROTOCOL_PREFIX = lazy_regex(r"^(?:(?:npm|jsr|workspace):(?:.+@)?|[^#]*+#semver[:=])")
# Yarn's patched package, with the range that is patched: `patch:a@npm%3A1.2.0#./a.patch`.
_PATCHED_RANGE = lazy_regex(r"patch:.[^@]*+@(?:npm(?::|%3A))?(?P<range>[^#]*+)#.*")
# A git repository and its ref: `acme/widget#v1.2`, `git+https://example.com/a.git#tag=v1.2` or `a/b#v1.2&path:/c`.
_GIT_REFERENCE = lazy_regex(r"[^#/:]*+[/:][^#]*+#(?:(?:tag|commit|head)=)?(?P<ref>[^&:=]++)(?:(?:&|::).*)?")
# The end of an archive's address, whose fragment is a checksum: `.tgz#`.
_ARCHIVE_FRAGMENT = lazy_regex(r"\.(?:tgz|tar\.gz|tar)#")


def strip_protocol(npm_range: str) -> str:
    """Return the range in an alias, a patch or the like, such as the `^1.2` of `npm:other-name@^1.2`."""
    if patched := _PATCHED_RANGE.fullmatch(npm_range):
        return patched["range"].replace("%5E", "^")
    return _PROTOCOL_PREFIX.sub("", npm_range.strip())


def has_archive_checksum(address: str) -> bool:
    """Tell whether an address is that of an archive, so that what follows its `#` is no git ref."""
    return _ARCHIVE_FRAGMENT.search(address) is not None


def split_descriptor(descriptor: str) -> tuple[str, str]:
    """Return the name and the range of a text such as `@acme/widget@^1.2`. The range may be empty."""
    name, _, npm_range = descriptor[1:].partition("@")
    return descriptor[:1] + name, npm_range


def read_package_json(path: str, text: str) -> Iterator[Declaration]:
    """Yield the declarations of the dependencies, of the toolchains, and of the project's own version."""
    data = parse_data_file(path, text)
    for table in DEPENDENCY_TABLES:
        yield from read_ranges(data.get(table, {}))
    for engine in read_ranges(data.get("engines", {})):
        yield engine._replace(role="toolchain", is_minimum=True)
    if data.get("version") is not None:
        yield build_declaration(data.get("name") or "", "project", data["version"], "exact")
    yield from read_package_manager(data)
    volta = data.get("volta")
    for name in _VOLTA_TOOLS:  # npm ignores this key, so it may hold anything.
        if isinstance(volta, dict) and isinstance(volta.get(name), str):
            yield build_declaration(name, "toolchain", volta[name], "label")


def read_ranges(table: dict[str, Any]) -> Iterator[Declaration]:
    """Yield the dependencies in a table of names and ranges."""
    for name, npm_range in table.items():
        # A key that starts with `//` is a comment by convention, and its value may be a list.
        if npm_range is not None and not name.startswith("//"):
            yield read_dependency(name, npm_range)


def read_dependency(name: str, npm_range: str) -> Declaration:
    """Return the declaration of a dependency on a range or on a git reference."""
    declaration = build_declaration(name, "dependency", npm_range, "npm")
    reference = _GIT_REFERENCE.fullmatch(strip_protocol(npm_range))
    if reference and not has_archive_checksum(npm_range):
        return apply_ref(declaration, reference["ref"], written=npm_range)
    return declaration


def read_package_manager(data: dict[str, Any]) -> Iterator[Declaration]:
    """Yield the exact version that Corepack installs. npm ignores this key, so it may hold anything."""
    package_manager = data.get("packageManager")
    if isinstance(package_manager, str) and "@" in package_manager:
        name, version = split_descriptor(package_manager)
        yield build_declaration(name, "toolchain", version, "exact")


def build_declaration(name: str, role: DeclarationRole, constraint: str, syntax: ConstraintSyntax) -> Declaration:
    """Return a declaration that goes by npm's rules for names."""
    return Declaration(
        name=name.lower(),
        role=role,
        constraint=require_text(constraint),
        version=find_lowest_version(strip_protocol(constraint)),
        syntax=syntax,
        ecosystem="npm",
        written_name=name,
    )
