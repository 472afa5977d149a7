"""What a manifest, a lock file or a workflow declares about a version."""

from typing import Literal, NamedTuple

DeclarationRole = Literal["project", "toolchain", "dependency"]
# Whose rules say when two names are the same.
Ecosystem = Literal["python", "npm", "cargo", "docker", "actions", "other"]
ConstraintSyntax = Literal[
    "exact",  # One version: `v1.2.3`.
    "label",  # One version, perhaps with other words: `3.12-slim`, `go1.24.3` or `lts/*`.
    "python-version",  # One version, of which `2.1` and `2.1.0` are two spellings.
    "pep440",  # `>=1.2,<2`.
    "poetry",  # `^1.2 || ~2.0`.
    "npm",  # `^1.2.0 || 2.x`.
    "cargo",  # `1.2`, which means `^1.2`.
    "url",  # `https://example.com/a-1.2.zip`.
    "git-ref",  # A tag, a branch or a commit's hash.
]


class Declaration(NamedTuple):
    """What a file says about the version of the project itself, of a toolchain or of a dependency."""

    name: str  # In lower case. A toolchain has its usual name, such as `node`. A project may have none.
    role: DeclarationRole
    constraint: str  # As written.
    version: str  # The exact version or the lowest allowed, with no `v` or operator. Empty if there is none.
    is_minimum: bool = False  # Whether it is the oldest toolchain that is supported, and not the one that is used.
    syntax: ConstraintSyntax = "exact"
    ecosystem: Ecosystem = "other"
    written_name: str = ""  # The name as the file has it, such as `golang`. It may be empty if that is `name`.
    line: int | None = None  # Only for a format that is read line by line.
    is_alternative: bool = False  # Whether it is one of several declarations, of which any one may apply.
    comment: str = ""  # The comment after a workflow's `uses:`, which may give the version of a commit.
    ref: str = ""  # For a package from git: the tag, the branch or the commit that is asked for.
    commit: str = ""  # For a package from git: the whole hash, if the file has it.
    # The rest are set only for a pin, whose answer may come from several files.
    path: str = ""  # The file that has it.
    workspace: str = ""  # For a locked copy that is not the pin's own: the member that depends on it.
    is_override: bool = False  # Whether it takes the place of the source's other ranges.
    selector: str = ""  # For an override: the npm range of the versions that it replaces, if not all.
