"""Find the version in a range, such as `^18.2.0`, or in a label, such as `3.12-slim`."""

from tallymark.util.regexes import lazy_regex

_NUMBERS_PATTERN = r"[0-9]{1,18}+(?:\.[0-9]{1,18}+)*+"
# The numbers that start a version: `1.2.0` in `1.2.0-rc.1`.
_NUMBERS = lazy_regex(_NUMBERS_PATTERN)
# One clause of a range, with the separator after it: `>= 1.2, `, `^v1.0.0-rc.1`, `2.x` or `==2.1.0+cpu`.
_CLAUSE = lazy_regex(
    rf"(?P<operator>[<>=!~^]*+)\s*+v?(?P<version>{_NUMBERS_PATTERN}(?:(?:-|\.?(?![xX])(?=[a-zA-Z]))[\w.-]++)?)"
    r"(?:\.[*xX])*+(?:\+[\w.-]++)?(?:[\s,]++|$)"
)
_LOWER_BOUND_OPERATORS = ("", "=", "==", "===", ">=", "^", "~", "~=", "~>")
# The version that starts a label: `v20.11.0`, `3.12` in `3.12-slim`, `1.25rc1`, or `3.13` in `3.13t`.
_LABEL_VERSION = lazy_regex(
    rf"v?(?P<version>{_NUMBERS_PATTERN}(?:(?:a|b|-?(?:alpha|beta|rc)\.?)[0-9]++)?)t?(?![a-zA-Z0-9])"
)


def find_lowest_version(constraint: str) -> str:
    """Return the lowest version that a range of Python, Poetry, npm or Cargo allows, or the one that it names.

    The result is empty if the text is no range, or names no lowest version, as `*`, `<2` and `>1` do not.
    """
    lower_bounds = [_find_lower_bound(alternative) for alternative in constraint.split("||")]
    if not all(lower_bounds):
        return ""
    return min(lower_bounds, key=parse_release_numbers)


def _find_lower_bound(clauses: str) -> str:
    """Return the highest of the lower bounds among clauses that must all hold."""
    clauses = clauses.partition(" - ")[0].strip()  # npm's `1.2 - 2.0` starts at 1.2.
    bounds = []
    position = 0
    while position < len(clauses):
        clause = _CLAUSE.match(clauses, position)
        if not clause:
            return ""
        if clause["operator"] in _LOWER_BOUND_OPERATORS:
            bounds.append(clause["version"])
        position = clause.end()
    return max(bounds, key=parse_release_numbers, default="")


def parse_release_numbers(version: str) -> list[int]:
    """Return the numbers that a version starts with."""
    numbers = _NUMBERS.findall(version)[0]
    return [int(number) for number in numbers.split(".")]


def find_label_version(label: str) -> str:
    """Return the version that a tag or a channel starts with, or an empty string for one such as `stable`."""
    match = _LABEL_VERSION.match(label)
    return match["version"] if match else ""
