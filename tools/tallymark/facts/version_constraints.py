"""Test a version against a constraint, as Python packaging, Poetry, npm, Cargo or a workflow writes one."""

import re

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from tallymark.model.facts import VersionDeclaration
from tallymark.model.manifests import Declaration
from tallymark.parse.manifests.npm import strip_protocol
from tallymark.util.regexes import lazy_regex
from tallymark.util.values import has_version, is_same_version, strip_version_prefix

# One clause of a Poetry constraint, with the separator after it: `^1.2` or `>= 1.0, `.
_POETRY_CLAUSE = lazy_regex(r"(?P<operator>[<>=!~^]*)\s*(?P<version>v?[0-9][^\s,]*)[\s,]*")
# An npm range that names no version: `*`, `^`, `latest` or nothing.
_NPM_ANY_VERSION = lazy_regex(r"[*^~]?|[a-zA-Z]+")
# An operator with the spaces and the `v` after it: `= v` in `>= v1.2`.
_NPM_PADDED_OPERATOR = lazy_regex(r"([<>=~^])\s*v?")
# A clause of Cargo's with no operator and no wildcard: `1.2` or `1.0.0-rc.1`, but not `1.*`.
_CARGO_BARE_VERSION = lazy_regex(r"[0-9]+(?:\.[0-9]+)*(?:[-+].*)?")
# `4b825dc642cb6eb9a060e54bf8d69288fbee4904`.
_FULL_SHA1 = lazy_regex("[0-9a-f]{40}")
# `v4.1.0` or `2.0-rc1`.
_VERSION_IN_COMMENT = lazy_regex(r"v?[0-9][\w.+-]*")
_MIN_SHORT_HASH_LENGTH = 7


def check_declaration(declaration: Declaration, version: str) -> VersionDeclaration:
    """Test a version against a declaration, by the rules of its syntax."""
    result = _check_constraint(declaration, version)
    return result._replace(line=declaration.line, is_alternative=declaration.is_alternative)


def _check_constraint(declaration: Declaration, version: str) -> VersionDeclaration:
    constraint = declaration.constraint
    match declaration.syntax:
        case "pep440":
            return check_python_specifier(_format_specifier(declaration), version)
        case "python-version":
            return check_python_specifier(f"=={constraint}", version)._replace(text=constraint)
        case "poetry":
            return check_poetry_constraint(constraint, version)
        case "npm":
            return check_npm_range(constraint, version)
        case "cargo":
            return check_cargo_requirement(constraint, version)
        case "url":
            return VersionDeclaration(constraint, has_version_in_url(constraint, version))
        case "action-ref":
            return _check_action_ref(constraint, declaration.comment, version)
        case "label" if declaration.version and is_same_version(declaration.version, version):
            return VersionDeclaration(constraint, is_satisfied=True)
    return VersionDeclaration(constraint, is_same_version(constraint, version))


def _format_specifier(declaration: Declaration) -> str:
    """Return a requirement's specifier with no spaces and its lower bound first. `requires-python` stays as it is."""
    if declaration.role == "toolchain":
        return declaration.constraint
    clauses = {"".join(clause.split()) for clause in declaration.constraint.split(",")}
    return ",".join(sorted(filter(None, clauses), reverse=True))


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

    spec = strip_protocol(npm_range)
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


def check_cargo_requirement(requirement: str, version: str) -> VersionDeclaration:
    """Test a version against a requirement from Cargo.toml, such as `1.2` or `>=1.2, <1.5`.

    Cargo's rules are npm's, except that commas join the clauses and that a bare version means `^`.
    """
    clauses = [clause.strip() for clause in requirement.split(",")]
    npm_clauses = [f"^{clause}" if _CARGO_BARE_VERSION.fullmatch(clause) else clause for clause in clauses]
    result = check_npm_range(" ".join(npm_clauses), version)
    return result._replace(text=requirement) if result.text else result


def _check_action_ref(ref: str, comment: str, version: str) -> VersionDeclaration:
    """Test a version against an action's ref. For a commit, it may be a prefix of the hash or be in the comment."""
    if not _FULL_SHA1.fullmatch(ref):
        return VersionDeclaration(ref, is_same_version(ref, version))
    if len(version) >= _MIN_SHORT_HASH_LENGTH and ref.startswith(version):
        is_satisfied = True
    else:
        stated_version = _VERSION_IN_COMMENT.search(comment)
        is_satisfied = stated_version is not None and is_same_version(stated_version[0], version)
    text = f"{ref} ({comment})" if comment else ref
    return VersionDeclaration(text, is_satisfied, commit=ref)
