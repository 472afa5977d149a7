"""Read the base images of a Dockerfile."""

import re
from collections.abc import Iterator
from functools import partial

from tallymark.model.manifests import Declaration
from tallymark.parse.manifests.toolchains import build_tool_declaration
from tallymark.util.regexes import lazy_regex

# The comment that changes the character which continues a line: "# escape=`".
_BACKTICK_ESCAPE = lazy_regex(r"(?i)(?:#[^\n]*+\n){0,2}#[ \t]*+escape[ \t]*+=[ \t]*+`")
# A word that opens a here-document: `<<EOF` or `<<-"EOF"`.
_HERE_DOCUMENT = lazy_regex(r"""(?<!\S)[0-9]?<<-?["']?(?P<delimiter>[A-Za-z_][\w.-]*+)""")
# A quoted string, such as `"a <<b"`, unless it is the delimiter of a here-document.
_QUOTED_TEXT = lazy_regex(r"""(?<!\S)(?:"[^"]*+"|'[^']*+')""")
# `A=1`, `A="1 2"` or `A='1'`.
_ARGUMENT_DEFAULT = lazy_regex(r"""(?<!\S)(?P<name>\w++)=(?P<value>"[^"]*+"|'[^']*+'|\S*+)""")
# `$A`, `${A}` or `${A:-default}`.
_VARIABLE = lazy_regex(r"\$(?:(?P<bare>\w++)|\{(?P<braced>\w++)(?::?-(?P<default>[^${}]*+))?\})")
# What comes before an image's own name: `ghcr.io/`, `localhost:5000/`, `docker.io/library/` or `arm64v8/`.
_REGISTRY_PREFIX = lazy_regex(
    r"^(?:(?:.*/)?(?:library|amd64|arm32v[5-7]|arm64v8|i386)/|[^/.:]*+[.:][^/]*+/|localhost/)"
)
# A longer value is no part of an image's name. Without a limit, each ARG could double the last.
_MAX_VALUE_LENGTH = 500


def read_dockerfile(path: str, text: str) -> Iterator[Declaration]:
    """Yield a declaration for each FROM that names an image, and not an earlier stage."""
    defaults: dict[str, str] = {}
    stages = {"scratch"}
    is_in_stage = False
    for line_number, keyword, arguments in _read_instructions(text):
        if keyword == "ARG" and not is_in_stage:  # FROM sees only the arguments that come before the first stage.
            _record_defaults(arguments, defaults)
        if keyword != "FROM":
            continue
        is_in_stage = True
        words = [word for word in arguments.split() if not word.startswith("--")]
        image = _expand_variables(words[0], defaults) if words else ""
        if image.lower() not in stages and (declaration := _read_image(image, line_number)):
            yield declaration
        stages.update(stage.lower() for stage in words[2:3])  # `FROM image AS stage`.


def strip_registry(image_name: str) -> str:
    """Return an image's name without its registry, such as the `python` of `docker.io/library/python`."""
    return _REGISTRY_PREFIX.sub("", image_name)


def _read_instructions(text: str) -> Iterator[tuple[int, str, str]]:
    """Yield the first line number, the keyword and the arguments of each instruction, without its here-documents."""
    escape = "`" if _BACKTICK_ESCAPE.match(text) else "\\"
    numbered_lines = enumerate(map(str.rstrip, text.split("\n")), 1)
    lines = ((number, line) for number, line in numbered_lines if line and not line.lstrip().startswith("#"))
    for line_number, line in lines:
        parts = [line]
        while parts[-1].endswith(escape):
            parts[-1] = parts[-1].removesuffix(escape)
            parts.append(next(lines, (0, ""))[1])
        keyword, _, arguments = "".join(parts).replace("\t", " ").strip().partition(" ")
        yield line_number, keyword.upper(), arguments
        for delimiter in _HERE_DOCUMENT.findall(_QUOTED_TEXT.sub("", arguments)):
            _skip_past(delimiter, lines)


def _skip_past(delimiter: str, lines: Iterator[tuple[int, str]]) -> None:
    for _, line in lines:
        if line.strip() == delimiter:
            return


def _record_defaults(arguments: str, defaults: dict[str, str]) -> None:
    for name, written_value in _ARGUMENT_DEFAULT.findall(arguments):
        value = _expand_variables(written_value, defaults)
        if len(value) <= _MAX_VALUE_LENGTH:
            defaults[name] = value


def _expand_variables(word: str, defaults: dict[str, str]) -> str:
    """Remove a word's quotes, and replace each variable that has a default. Any other stays as it is written."""
    return _VARIABLE.sub(partial(_get_value, defaults), word.replace('"', "").replace("'", ""))


def _get_value(defaults: dict[str, str], variable: re.Match[str]) -> str:
    value = defaults.get(variable["bare"] or variable["braced"])
    if not value and variable["default"] is not None:
        return variable["default"]
    return variable[0] if value is None else value


def _read_image(image: str, line_number: int) -> Declaration | None:
    """Return the declaration in a reference such as `docker.io/library/python:3.12-slim@sha256:0`."""
    reference = image.partition("@")[0]
    folder, slash, last_part = reference.rpartition("/")
    last_name, _, tag = last_part.partition(":")
    if not last_name or "$" in last_name:
        return None
    name = strip_registry(folder + slash + last_name)
    declaration = build_tool_declaration(name, tag, line_number)._replace(ecosystem="docker")
    if "$" in tag.partition("-")[0]:  # `3.${MINOR}` is not version 3.
        declaration = declaration._replace(version="")
    return declaration
