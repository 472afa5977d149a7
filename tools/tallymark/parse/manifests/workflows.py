"""Read the actions that a GitHub workflow or a composite action uses."""

from collections.abc import Iterator

from tallymark.model.document import SourceText
from tallymark.model.errors import CheckError
from tallymark.model.manifests import Declaration
from tallymark.parse.manifests.git_refs import apply_ref
from tallymark.parse.manifests.sources import SourceQuery
from tallymark.parse.manifests.versions import find_label_version
from tallymark.parse.yaml_text import YamlNode, read_yaml
from tallymark.util.regexes import lazy_regex

# The keys under which the author chooses the names, so that `uses` there is only data.
_DATA_KEYS = frozenset(("env", "inputs", "on", "outputs", "secrets", "strategy", "with"))
# The rest of a line, up to the end of its comment: `, with: {a: 1} } # v4.1.0`.
_TRAILING_COMMENT = lazy_regex(r"[^#\n]*+#(?P<comment>.*)")
# An image and its tag: `docker://alpine:3.19` or `docker://localhost:5000/a:1@sha256:0`.
_DOCKER_ACTION = lazy_regex(r"(?P<image>docker://[^@]+):(?P<tag>[^/:@]++)(?:@.*)?")


def resolve_workflow(query: SourceQuery) -> list[Declaration]:
    """Return a declaration for each use of the source."""
    return query.read_with(_read_workflow, query.path)


def _read_workflow(path: str, text: str) -> list[Declaration]:
    source = SourceText(path, text)
    try:
        root = read_yaml(source, allow_aliases=True)
    except CheckError as error:
        raise CheckError(f"{error.place}: {error.message}", error.hint) from error
    return [_read_use(source, node) for node in _find_uses(root)]


def _find_uses(root: YamlNode) -> Iterator[YamlNode]:
    """Yield the value of each `uses` key, from the top down. A node that has aliases is read once, at its anchor."""
    seen_ids = set()
    stack = [("", root)]
    while stack:
        key, node = stack.pop()
        if id(node) in seen_ids or (isinstance(node.value, str) and key != "uses"):
            continue
        seen_ids.add(id(node))
        if isinstance(node.value, str):
            yield node
        elif isinstance(node.value, list):
            stack += (("", item) for item in reversed(node.value))
        else:
            pairs = reversed(node.value.items())
            stack += ((name, pair.node) for name, pair in pairs if key == "jobs" or name not in _DATA_KEYS)


def _read_use(source: SourceText, node: YamlNode) -> Declaration:
    """Return the declaration in one `uses`. An action that is pinned by its commit has its version in a comment."""
    reference = str(node.value).strip()
    action, _, ref = reference.partition("@")
    comment = _TRAILING_COMMENT.match(source.text, node.span.end)
    declaration = Declaration(
        name=action.lower(),
        role="dependency",
        constraint="",
        version="",
        ecosystem="actions",
        line=source.to_place(node.span.start).line,
        comment=comment["comment"].strip() if comment else "",
    )
    if image := _DOCKER_ACTION.fullmatch(reference):
        version = find_label_version(image["tag"])
        return declaration._replace(
            name=image["image"].lower(), constraint=image["tag"], version=version, syntax="label"
        )
    return apply_ref(declaration, ref)
