"""Test a version against a constraint, as Python packaging, Poetry, npm, Cargo or a workflow writes one."""

import re
from collections.abc import Callable, Mapping

from tallymark.model import limits
from tallymark.model.errors import CheckError
from tallymark.model.facts import VersionDeclaration
from tallymark.model.manifests import Declaration
from tallymark.model.repositories import is_same_commit
from tallymark.parse.manifests.git_refs import COMMIT_HASH, find_ref_version
from tallymark.parse.manifests.npm import strip_protocol
from tallymark.syntax.version_names import has_version
from tallymark.util.regexes import lazy_regex
from tallymark.util.values import is_same_version, strip_version_prefix

# A version that stands for all that start with it: `18` or `1.24`.
PARTIAL_VERSION = lazy_regex(r"[0-9]+(?:\.[0-9]+)?")
# A version in a range: `1.2` in `1.2.*`, `1.0.0-rc.1` or `2.3.0+cpu`.
_VERSION_IN_RANGE = lazy_regex(
    r"(?P<head>(?:[0-9]++\.(?=[0-9]))*+)(?P<last>[0-9]++)(?:(?!\.[*xX])[\w.+-]++)?", re.ASCII
)
# One clause of a Poetry constraint, with the separator after it: `^1.2` or `>= 1.0, `.
_POETRY_CLAUSE = lazy_regex(r"(?P<operator>[<>=!~^]*)\s*(?P<version>v?[0-9][^\s,]*)[\s,]*")
# What separates Poetry's alternatives: `||` or `|`.
_POETRY_OR = lazy_regex(r"\|\|?")
# An npm range that names no version: `*`, `^`, `latest` or nothing.
_NPM_ANY_VERSION = lazy_regex(r"[*^~]?|[a-zA-Z]+")
# A clause of Cargo's with no operator and no wildcard: `1.2` or `1.0.0-rc.1`, but not `1.*`.
_CARGO_BARE_VERSION = lazy_regex(r"[0-9]+(?:\.[0-9]+)*(?:[-+].*)?")
# A version in a comment: `v4`, `2.0-rc1`, or a number that is all of it. The digits of `s3` or `see #12` are none.
_VERSION_IN_COMMENT = lazy_regex(r"(?<![^\W_])(?:v[0-9]|[0-9]++\.[0-9]|^[0-9]++$)(?:[.+-]?\w)*+")
# What follows a version of a lower precision: the `.3` of `1.2.3`, or the `.post1` of `1.2.post1`.
_NEXT_VERSION_PART = lazy_regex(r"\.(?:post)?[0-9]")


def check_declaration(declaration: Declaration, version: str) -> VersionDeclaration:
    """Test a version against a declaration, by the rules of its syntax."""
    text = _describe_constraint(declaration)
    is_satisfied = bool(text) and (_is_admitted(declaration, version) or _is_git_reference(declaration, version))
    return VersionDeclaration(
        text=text,
        is_satisfied=is_satisfied,
        path=declaration.path,
        line=declaration.line,
        is_alternative=declaration.is_alternative,
        commit=declaration.commit or None,
        workspace=declaration.workspace,
        is_override=declaration.is_override,
    )


def is_range(declaration: Declaration) -> bool:
    """Tell whether a declaration is written in a syntax of ranges, even if it admits only one version."""
    return declaration.syntax in _RANGE_TESTS


def find_tag(declaration: Declaration) -> str:
    """Return the ref of a dependency from git or, for a commit, the version in the comment after it."""
    if not COMMIT_HASH.fullmatch(declaration.ref):
        return declaration.ref
    stated_version = _VERSION_IN_COMMENT.search(declaration.comment)
    return stated_version[0] if stated_version else ""


def do_npm_ranges_overlap(first: str, second: str) -> bool:
    """Tell whether some version is in both of two npm ranges."""
    candidates = ["0", *_list_bounds(first), *_list_bounds(second)]
    return any(_is_in_npm_range(first, version) and _is_in_npm_range(second, version) for version in candidates)


def _describe_constraint(declaration: Declaration) -> str:
    """Return the constraint as a finding shows it, or an empty string if it names no version."""
    constraint = declaration.constraint
    match declaration.syntax:
        case "pep440" if declaration.role != "toolchain":  # No spaces, and the lower bound first.
            clauses = {"".join(clause.split()) for clause in constraint.split(",")}
            return ",".join(sorted(filter(None, clauses), reverse=True))
        case "npm" | "cargo" | "poetry" if _NPM_ANY_VERSION.fullmatch(strip_protocol(constraint)):
            return ""
        case "git-ref" if declaration.commit and declaration.comment:
            return f"{constraint} ({declaration.comment})"
    return constraint


def _is_admitted(declaration: Declaration, version: str) -> bool:
    """Tell whether the constraint allows a version. A git ref that is spelled otherwise is for `_is_git_reference`."""
    constraint = declaration.constraint
    if is_same_version(constraint, version):
        return True
    if is_in_range := _RANGE_TESTS.get(declaration.syntax):
        # A range may admit `18` only through one of its own bounds, as `^18.2.0` does.
        bounds = [bound for bound in _list_bounds(constraint) if _is_shortened(version, bound)]
        return any(is_in_range(constraint, candidate) for candidate in (version, *bounds))
    match declaration.syntax:
        case "git-ref":
            return False
        case "url":
            return _has_version_in_url(constraint, version)
        case "python-version" if _is_in_python_range(f"=={constraint}", version):
            return True
        case "label" if is_same_version(declaration.version, version) or _is_shortened(version, declaration.version):
            return True
    return _is_shortened(version, constraint)


def _is_shortened(version: str, declared: str) -> bool:
    """Tell whether a version is the declared one without its local part, as in `+cpu`, or at a lower precision."""
    version = strip_version_prefix(version)
    declared = strip_version_prefix(declared)
    if declared.startswith(f"{version}+"):
        return True
    is_partial_start = PARTIAL_VERSION.fullmatch(version) and declared.startswith(version)
    return bool(is_partial_start and _NEXT_VERSION_PART.match(declared, len(version)))


def _list_bounds(constraint: str) -> list[str]:
    """List each version that a range names, and the next one after it, for a bound such as `>1.2.3`."""
    if len(constraint) > limits.MAX_RANGE_CHARACTERS:
        message = f"a range of versions is longer than the limit of {limits.MAX_RANGE_CHARACTERS:,} characters"
        raise CheckError(message, "shorten it, or use a MATCH")
    bounds = []
    for match in _VERSION_IN_RANGE.finditer(constraint):
        bounds += [match[0], f"{match['head']}{int(match['last']) + 1}"]
    return bounds


def _is_git_reference(declaration: Declaration, version: str) -> bool:
    """Tell whether a version is the whole tag of a dependency from git, the version in that tag, or its commit."""
    hashes = filter(COMMIT_HASH.fullmatch, (declaration.commit, declaration.ref))
    if COMMIT_HASH.fullmatch(version) and any(is_same_commit(hash, version) for hash in hashes):
        return True
    tag = find_tag(declaration)
    return is_same_version(tag, version) or is_same_version(find_ref_version(tag), version)


def _has_version_in_url(url: str, version: str) -> bool:
    """Tell whether the name of the URL's archive has the version. No other part of the URL counts."""
    last_part = re.split("[/@]", url.partition("#")[0])[-1]
    return has_version(last_part, version)


def _is_in_python_range(specifier: str, version: str) -> bool:
    """Test a version against a PEP 440 specifier such as `>=1.2,<2`. If either is invalid, compare them as text."""
    from packaging.specifiers import SpecifierSet
    from packaging.version import Version

    try:
        return SpecifierSet(specifier).contains(Version(version), prereleases=True)
    except ValueError:
        return specifier.lstrip("= ") == version


def _is_in_poetry_range(constraint: str, version: str) -> bool:
    """Test a version against a Poetry constraint such as `^1.2 || ~2.0`."""
    try:
        specifiers = [_POETRY_CLAUSE.sub(_to_pep_440, alternative) for alternative in _POETRY_OR.split(constraint)]
    except ValueError:
        return False
    return any(_is_in_python_range(specifier.strip(" ,"), version) for specifier in specifiers)


def _to_pep_440(clause: re.Match[str]) -> str:
    """Translate one Poetry clause, and end it with a comma. For example, `^1.2` becomes `>=1.2,==1.*,`."""
    from packaging.version import Version

    operator = clause["operator"]
    version = clause["version"]
    if operator in ("", "="):
        return f"=={version},"
    if operator not in ("^", "~"):
        return f"{operator}{version},"
    lowest = Version(version)
    release = lowest.release
    if operator == "~":
        fixed_count = 2
    else:  # `^` fixes the numbers up to and including the first one that is not 0.
        fixed_count = next((count for count, number in enumerate(release, 1) if number), len(release))
    fixed_prefix = ".".join(map(str, release[:fixed_count]))
    return f">={lowest.public},=={fixed_prefix}.*,"


def _is_in_npm_range(npm_range: str, version: str) -> bool:
    """Test a version against a range from package.json, such as `^1.2.0`, or against a URL in its place."""
    import nodesemver

    spec = " ".join(strip_protocol(npm_range).split())  # A long run of spaces takes the library cubic time.
    if ":" in spec:
        return _has_version_in_url(spec, version)
    three_part_version = strip_version_prefix(version) + ".0" * (2 - version.count("."))
    try:
        return bool(nodesemver.satisfies(three_part_version, spec))
    except ValueError:
        return False


def _is_in_cargo_range(requirement: str, version: str) -> bool:
    """Test a version against a requirement from Cargo.toml, such as `1.2` or `>=1.2, <1.5`.

    Cargo's rules are npm's, except that commas join the clauses and that a bare version means `^`.
    """
    clauses = [clause.strip() for clause in requirement.split(",")]
    npm_clauses = [f"^{clause}" if _CARGO_BARE_VERSION.fullmatch(clause) else clause for clause in clauses]
    return _is_in_npm_range(" ".join(npm_clauses), version)


_RANGE_TESTS: Mapping[str, Callable[[str, str], bool]] = {
    "pep440": _is_in_python_range,
    "poetry": _is_in_poetry_range,
    "npm": _is_in_npm_range,
    "cargo": _is_in_cargo_range,
}
