"""Read the actions that a GitHub workflow or a composite action uses."""

from collections.abc import Iterator

from tallymark.model.manifests import Declaration
from tallymark.parse.manifests.versions import find_label_version
from tallymark.util.regexes import lazy_regex

# `  - uses: actions/cache/restore@v4 # why` or `- { name: a, uses: "actions/cache" }`.
_USES_LINE = lazy_regex(
    r"""(?i)[ -]*(?:\{(?:[^#]*,)? *)?uses: *["']?(?P<action>[^@\s"',}]+)(?:@(?P<ref>[^\s"',}]+))?(?P<rest>.*)"""
)


def read_workflow(path: str, text: str) -> Iterator[Declaration]:
    """Yield a declaration for each use of an action.

    The file is read line by line, because an action that is pinned by its commit has its version in a comment.
    """
    for line_number, line in enumerate(text.split("\n"), 1):
        if match := _USES_LINE.match(line):
            ref = match["ref"] or ""
            yield Declaration(
                name=match["action"].lower(),
                role="dependency",
                constraint=ref,
                version=find_label_version(ref),
                syntax="action-ref",
                ecosystem="actions",
                line=line_number,
                comment=match["rest"].partition("#")[2].strip(),
            )
