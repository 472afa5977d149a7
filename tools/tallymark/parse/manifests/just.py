"""Read the recipes of a justfile, without running just."""

from collections.abc import Iterator

from tallymark.util.regexes import lazy_regex

# A string, a command in backticks, or a comment: `"a:b"`, `'''two lines'''` or `# why`.
_STRING_OR_COMMENT_PATTERN = r"""'''.*?'''|\"\"\".*?\"\"\"|```.*?```|'[^']*+'|"(?:[^"\\]|\\.)*+"|`[^`]*+`|#[^\n]*+"""
_STRING_OR_COMMENT = lazy_regex(rf"(?s){_STRING_OR_COMMENT_PATTERN}")
# A statement with the indented lines after it, such as "build:\n  cargo build\n". A string in the statement may span
# lines, and a backslash continues it. A quote that is never closed takes the rest of the file.
_ITEM = lazy_regex(
    rf"""(?s)(?P<statement>(?:{_STRING_OR_COMMENT_PATTERN}|["'`].*+|\\\n|[^\n])*+)\n?"""
    r"(?P<body>(?:[ \t][^\n]*+\n?|\n)*+)"
)
# `build:`, `@test filter="" *args: build` or `[private] clean:`, but not `name := value`.
_RECIPE = lazy_regex(r"(?:\[[^\]]*+\]\s*+)*@?(?P<name>[A-Za-z_][\w-]*+)[^:]*+:(?!=)")
# `alias b := build`.
_ALIAS = lazy_regex(r"alias\s++(?P<name>[\w-]++)\s*+:=\s*+(?P<recipe>[\w:-]++)")
# `mod docs` or `mod? docs 'path'`.
_MODULE = lazy_regex(r"mod\??\s++(?P<name>[\w-]++)[^:]*+$")


def read_recipes(text: str) -> dict[str, str]:
    """Return the body of each recipe and alias. A module is run like a recipe, and has an empty body here."""
    bodies = {}
    recipes_by_alias = {}
    for statement, body in _read_items(text):
        if alias := _ALIAS.match(statement):
            recipes_by_alias[alias["name"]] = alias["recipe"]
        elif definition := _RECIPE.match(statement) or _MODULE.match(statement):
            bodies[definition["name"]] = body
    return bodies | {alias: bodies.get(recipe, "") for alias, recipe in recipes_by_alias.items()}


def _read_items(text: str) -> Iterator[tuple[str, str]]:
    """Yield each statement, without its strings and comment, and the indented lines that follow it."""
    for item in _ITEM.finditer(text):
        statement = item["statement"]
        body_lines = [line.strip() for line in item["body"].split("\n")]
        yield _STRING_OR_COMMENT.sub("", statement), "\n".join(filter(None, body_lines))
