"""Test a pinned version against what a manifest, a lock file or a workflow declares for its source."""

from collections.abc import Sequence

from tallymark.facts.version_constraints import (
    PARTIAL_VERSION,
    check_declaration,
    do_npm_ranges_overlap,
    find_tag,
    is_range,
)
from tallymark.model.facts import PinLookup
from tallymark.model.manifests import Declaration
from tallymark.parse.manifests.git_refs import COMMIT_HASH, find_ref_version
from tallymark.parse.manifests.readers import resolve_source
from tallymark.parse.manifests.sources import SourceQuery
from tallymark.parse.manifests.versions import parse_release_numbers
from tallymark.syntax.version_names import cut_to_precision
from tallymark.util.regexes import lazy_regex
from tallymark.util.values import is_same_version, prefix_version_like, strip_version_prefix

# More versions than this are too many to choose among.
_MAX_NEW_VERSIONS = 20
# A version with a variant of an image after it: `3.12-slim`, but not `1.0.0-rc.1`.
_VERSION_WITH_VARIANT = lazy_regex(r"v?[0-9][0-9.]*+-(?!(?:alpha|beta|rc)\b|(?:a|b|alpha|beta|rc)[0-9])[a-z].*")


def check_source(query: SourceQuery, version: str) -> PinLookup:
    """Return the declarations of a source, each tested against the pinned version, and the version to move to."""
    declarations = _apply_overrides(resolve_source(query))
    lookup = _check_declarations(declarations, version)
    new_version = _choose_new_version(declarations, version) if lookup.conflicts else version
    if not new_version or not any(item.text for item in lookup.declarations or ()):
        return lookup
    commits = {
        item.commit for item in declarations if item.commit and check_declaration(item, new_version).is_satisfied
    }
    return lookup._replace(new_version=new_version, new_commit=commits.pop() if len(commits) == 1 else None)


def _check_declarations(declarations: Sequence[Declaration], version: str) -> PinLookup:
    return PinLookup(declarations=tuple(check_declaration(declaration, version) for declaration in declarations))


def _apply_overrides(declarations: Sequence[Declaration]) -> list[Declaration]:
    """Put the overrides in the place of the dependencies that they apply to."""
    overrides = [item for item in declarations if item.is_override]
    others = [item for item in declarations if not item.is_override]
    if not others:  # It is an indirect dependency, and an override with a selector applies to only some copies.
        return [item._replace(is_alternative=True) if item.selector else item for item in overrides]
    result = []
    for declaration in others:
        result += [override for override in overrides if _does_replace(override, declaration)] or [declaration]
    return list(dict.fromkeys(result))


def _does_replace(override: Declaration, declaration: Declaration) -> bool:
    """Tell whether an override applies: only to a dependency, and only to one whose range its selector overlaps."""
    if declaration.role != "dependency":
        return False
    return not override.selector or do_npm_ranges_overlap(override.selector, declaration.constraint)


def _choose_new_version(declarations: Sequence[Declaration], old: str) -> str | None:
    """Return the one version that all declarations admit, among those named by the ones that rule the old one out."""
    conflicts = (item for item in declarations if not check_declaration(item, old).is_satisfied)
    candidates = {_format_like(declaration, old) for declaration in conflicts} - {""}
    if len(candidates) > _MAX_NEW_VERSIONS:
        return None
    admitted = [version for version in candidates if not _check_declarations(declarations, version).conflicts]
    return admitted[0] if len(admitted) == 1 else None


def _format_like(declaration: Declaration, old: str) -> str:
    """Return the version that a declaration names, in the form of the old one, or an empty string if it names none."""
    if declaration.commit and COMMIT_HASH.fullmatch(old):
        return declaration.commit[: len(old)]
    # A lock file has both the tag and the package's own version. A VERSION such as `v1.2` follows the tag.
    if declaration.syntax == "git-ref" or (find_ref_version(declaration.ref) and not old[:1].isdigit()):
        tag = find_tag(declaration)
        version = find_ref_version(tag)
        if version and is_same_version(find_ref_version(old), old):
            return prefix_version_like(old, version)
        return tag or declaration.ref
    bare_old = strip_version_prefix(old)
    if not bare_old[:1].isdigit():  # It is a range or a channel, as the file had it.
        return declaration.constraint
    if declaration.syntax == "label" and _VERSION_WITH_VARIANT.fullmatch(old):
        return declaration.constraint if declaration.version else ""
    if not declaration.version or _is_above_start_of_compound_range(declaration, bare_old):
        return ""
    return prefix_version_like(old, _match_precision(declaration, bare_old))


def _is_above_start_of_compound_range(declaration: Declaration, old: str) -> bool:
    """Tell whether the old version is past the start of a range such as `>=1,<3`, so that moving there is a guess."""
    is_compound = any(operator in declaration.constraint for operator in ("<", "!=", "|", " - "))
    return is_compound and parse_release_numbers(old) > parse_release_numbers(declaration.version)


def _match_precision(declaration: Declaration, old: str) -> str:
    """Return the declared version with as many numbers as the old one has, and with a local part if that has one."""
    version = declaration.version
    if PARTIAL_VERSION.fullmatch(old):
        is_longer = version.count(".") > old.count(".")
        return cut_to_precision(version, old) if is_longer else version
    if "+" in old and "+" in declaration.constraint:
        return f"{version}+{declaration.constraint.partition('+')[2]}"
    if is_range(declaration) and PARTIAL_VERSION.fullmatch(version):
        return version + ".0" * (2 - version.count("."))
    return version
