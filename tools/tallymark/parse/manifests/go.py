"""Read the declarations of go.mod and go.work."""

from collections import ChainMap
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tallymark.model.errors import CheckError
from tallymark.model.manifests import Declaration
from tallymark.parse.manifests.sources import SourceQuery, join_path, list_enclosing_folders
from tallymark.parse.manifests.versions import find_label_version, find_lowest_version
from tallymark.util.regexes import lazy_regex

# A bracket, an arrow, or a word without its quotes: `(`, `=>` or `example.com/a`.
_TOKEN = lazy_regex(r"[()]|=>|[^\s()\"`=]+")
_ARGUMENT_COUNTS = {"go": 1, "toolchain": 1, "require": 2}


class _Directive(NamedTuple):
    """One statement, such as `require example.com/a v1.2.0`. A line in a block has the block's verb."""

    verb: str
    arguments: list[str]
    line: int


def resolve_go_mod(query: SourceQuery) -> list[Declaration]:
    """Return what go.mod declares about the source, after the replacements of a go.work that uses the module."""
    return query.select(read_go_mod(query.path, query.text, _read_workspace(query)), query.path)


def _read_workspace(query: SourceQuery) -> list[_Directive]:
    """Return the directives of the nearest go.work, if it uses this module."""
    for root in list_enclosing_folders(query.folder):
        path = join_path(root, "go.work")
        if text := query.files.read_text(path):
            directives = list(_read_directives(path, text))
            used_folders = (join_path(root, *arguments) for verb, arguments, _ in directives if verb == "use")
            return directives if query.folder in used_folders else []
    return []


def read_go_mod(path: str, text: str, workspace: Iterable[_Directive] = ()) -> Iterator[Declaration]:
    """Yield the declarations of Go and of each required module. A module does not state its own version."""
    directives = list(_read_directives(path, text))
    replacements = ChainMap(dict(_read_replacements(workspace)), dict(_read_replacements(directives)))
    for verb, arguments, line in directives:
        if verb not in _ARGUMENT_COUNTS:
            continue
        if len(arguments) != _ARGUMENT_COUNTS[verb]:
            raise CheckError(f"{path} cannot be parsed: line {line} is no valid `{verb}` directive", "fix the file")
        if verb == "require":
            module, required = arguments
            constraint = replacements.get((module, required), replacements.get((module,), required))
            yield Declaration(
                name=module.lower(),
                role="dependency",
                constraint=constraint,
                version=find_lowest_version(constraint),
                line=line,
            )
        else:
            yield Declaration(
                name="go",
                role="toolchain",
                constraint=arguments[0],
                version=find_label_version(arguments[0].removeprefix("go")),
                is_minimum=verb == "go",
                syntax="label",
                line=line,
                is_alternative=True,
            )


def _read_directives(path: str, text: str) -> Iterator[_Directive]:
    block_verb = None
    for line_number, line in enumerate(text.split("\n"), 1):
        tokens = _TOKEN.findall(line.partition("//")[0])
        if not tokens or tokens[1:] == ["(", ")"]:
            continue
        if tokens == [")"]:
            block_verb = None
        elif block_verb:
            yield _Directive(block_verb, tokens, line_number)
        elif tokens[1:] == ["("]:
            block_verb = tokens[0]
        else:
            yield _Directive(tokens[0], tokens[1:], line_number)
    if block_verb:
        raise CheckError(f"{path} cannot be parsed: its last block has no closing bracket", "fix the file")


def _read_replacements(directives: Iterable[_Directive]) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yield what each `replace` replaces, a module and perhaps its version, with the version that is used instead.

    That is empty for a folder or a fork, neither of which is a version of the module.
    """
    for verb, arguments, _ in directives:
        if verb == "replace" and "=>" in arguments:
            arrow = arguments.index("=>")
            old, new = arguments[:arrow], arguments[arrow + 1 :]
            is_same_module = len(new) == 2 and new[:1] == old[:1]
            yield tuple(old), new[1] if is_same_module else ""
