"""Test a version against a constraint, as Python packaging, Poetry or npm writes one."""

import re

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from tallymark.model.facts import VersionDeclaration
from tallymark.util.regexes import lazy_regex
from tallymark.util.values import has_version, strip_version_prefix

# One clause of a Poetry constraint, with the separator after it: `^1.2` or `>= 1.0, `.
_POETRY_CLAUSE = lazy_regex(r"(?P<operator>[<>=!~^]*)\s*(?P<version>v?[0-9][^\s,]*)[\s,]*")
# The text before the range in `npm:other-name@^1.2` or `workspace:^1.2`.
_NPM_PROTOCOL_PREFIX = lazy_regex(r"^(?:npm:.+@|workspace:)")
# An npm range that names no version: `*`, `^`, `latest` or nothing.
_NPM_ANY_VERSION = lazy_regex(r"[*^~]?|[a-zA-Z]+")
# An operator with the spaces and the `v` after it: `= v` in `>= v1.2`.
_NPM_PADDED_OPERATOR = lazy_regex(r"([<>=~^])\s*v?")


def check_python_specifier(specifier: str, version: str) -> VersionDeclaration:
    """Test a version against a PEP 440 specifier such as `>=1.2,<2`. If either is invalid, compare them as text."""
    try:
        is_satisfied = SpecifierSet(specifier).contains(Version(version), prereleases=True)
    except ValueError:
        is_satisfied = specifier.lstrip("=") == version
    return VersionDeclaration(specifier, is_satisfied)


def has_version_in_url(url: str, version: str) -> bool:
    """Tell whether the URL's ref, or the name of its archive, has the version. No other part of the URL counts."""
    last_part = re.split("[/@]", url.partition("#egg=")[0])[-1]
    return has_version(last_part, version)


def check_poetry_constraint(constraint: str, version: str) -> VersionDeclaration:
    """Test a version against a Poetry constraint such as `^1.2 || ~2.0`."""
    try:
        specifiers = [_POETRY_CLAUSE.sub(_to_pep_440, alternative) for alternative in constraint.split("||")]
    except InvalidVersion:
        specifiers = []
    is_satisfied = any(check_python_specifier(specifier.strip(" ,"), version).is_satisfied for specifier in specifiers)
    text = "" if constraint.strip() == "*" else constraint
    return VersionDeclaration(text, is_satisfied)


def _to_pep_440(clause: re.Match[str]) -> str:
    """Translate one Poetry clause, and end it with a comma. For example, `^1.2` becomes `>=1.2,==1.*,`."""
    operator = clause["operator"]
    version = clause["version"]
    if operator in ("", "="):
        return f"=={version},"
    if operator not in ("^", "~"):
        return f"{operator}{version},"
    release = Version(version).release
    if operator == "~":
        fixed_count = 2
    else:  # `^` fixes the numbers up to and including the first one that is not 0.
        fixed_count = next((count for count, number in enumerate(release, 1) if number), len(release))
    fixed_prefix = ".".join(map(str, release[:fixed_count]))
    return f">={version},=={fixed_prefix}.*,"


def check_npm_range(npm_range: str, version: str) -> VersionDeclaration:
    """Test a version against a range from package.json, such as `^1.2.0`, or against a URL in its place."""
    import semantic_version

    spec = _NPM_PROTOCOL_PREFIX.sub("", npm_range.strip())
    if _NPM_ANY_VERSION.fullmatch(spec):
        return VersionDeclaration("", is_satisfied=False)
    # npm accepts spaces and a `v` after an operator, and the library does not.
    spec = _NPM_PADDED_OPERATOR.sub(r"\1", spec).replace("~>", "~")
    spec = " ".join(spec.split())
    three_part_version = strip_version_prefix(version) + ".0" * (2 - version.count("."))
    try:
        is_satisfied = semantic_version.Version(three_part_version) in semantic_version.NpmSpec(spec)
    except ValueError:
        is_satisfied = ":" in npm_range and has_version_in_url(npm_range, version)
    return VersionDeclaration(npm_range, is_satisfied or npm_range == version)
