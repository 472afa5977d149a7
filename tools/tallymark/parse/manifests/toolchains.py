"""Read the files that select a toolchain: .nvmrc, .node-version, .python-version, .tool-versions and rust-toolchain."""

from collections.abc import Iterator

from tallymark.model.manifests import Declaration
from tallymark.parse.data_files import parse_data_file
from tallymark.parse.manifests.support import require_text
from tallymark.parse.manifests.versions import find_label_version
from tallymark.util.regexes import lazy_regex

_TOOLCHAINS = frozenset(
    {"bun", "dart", "deno", "dotnet", "elixir", "erlang", "flutter", "go", "gradle", "haskell", "java", "julia"}
    | {"kotlin", "lua", "maven", "node", "npm", "perl", "php", "pnpm", "poetry", "python", "ruby", "rust", "scala"}
    | {"swift", "uv", "yarn", "zig"}
)
# The other names that version managers and container images have for a toolchain.
_TOOLCHAINS_BY_ALIAS = {
    "amazoncorretto": "java",
    "astral-sh/uv": "uv",
    "denoland/deno": "deno",
    "dotnet-core": "dotnet",
    "dotnet/aspnet": "dotnet",
    "dotnet/runtime": "dotnet",
    "dotnet/sdk": "dotnet",
    "eclipse-temurin": "java",
    "golang": "go",
    "nodejs": "node",
    "openjdk": "java",
    "oven/bun": "bun",
}
# The distribution before a version: `temurin-` in `temurin-17.0.2+8`, or `cpython@` in `cpython@3.12`.
# Others, such as `graalvm-22.3.0` and `jruby-9.4`, have numbers of their own.
_DISTRIBUTION_PREFIX = lazy_regex(
    r"^(?:adoptopenjdk|corretto|cpython|liberica|microsoft|openjdk|oracle|temurin|zulu)(?:-jre)?[-@]"
)


def build_tool_declaration(name: str, label: str, line: int | None = None) -> Declaration:
    """Return the declaration of a tool or an image at a label. One that is no known toolchain is a dependency."""
    usual_name = _TOOLCHAINS_BY_ALIAS.get(name.lower(), name.lower())
    return Declaration(
        name=usual_name,
        role="toolchain" if usual_name in _TOOLCHAINS else "dependency",
        constraint=label,
        version=find_label_version(_DISTRIBUTION_PREFIX.sub("", label)),
        syntax="label",
        written_name=name,
        line=line,
    )


def read_node_version(path: str, text: str) -> Iterator[Declaration]:
    """Yield the version of Node.js. A line such as `key=value` is a setting of nvm."""
    for line_number, words in _split_words(text):
        if "=" not in "".join(words):
            yield build_tool_declaration("node", words[0], line_number)
            return


def read_python_version(path: str, text: str) -> Iterator[Declaration]:
    """Yield each version of Python. pyenv allows several."""
    for line_number, words in _split_words(text):
        yield build_tool_declaration("python", words[0], line_number)._replace(is_alternative=True)


def read_tool_versions(path: str, text: str) -> Iterator[Declaration]:
    """Yield each version of each tool. A line has a name, and then one version or several."""
    for line_number, (name, *labels) in _split_words(text):
        for label in labels:
            yield build_tool_declaration(name, label, line_number)._replace(is_alternative=True)


def read_rust_toolchain(path: str, text: str) -> Iterator[Declaration]:
    """Yield the channel of Rust. A file with no extension is either TOML or the channel alone."""
    if path.endswith(".toml") or "=" in text or "[" in text:
        toolchain = parse_data_file(path, text, is_toml=True).get("toolchain", {})
        yield build_tool_declaration("rust", require_text(toolchain.get("channel", "")))
        return
    for line_number, words in _split_words(text):
        yield build_tool_declaration("rust", words[0], line_number)


def _split_words(text: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the words of each line that has more than a comment."""
    for line_number, line in enumerate(text.split("\n"), 1):
        if words := line.partition("#")[0].split():
            yield line_number, words
