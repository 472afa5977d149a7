"""Read a site's settings and the front matter of its pages. Nothing is run: a script is searched for plain strings."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

from tallymark.git.tree import Tree
from tallymark.model.document import Document, is_markdown
from tallymark.model.errors import CheckError
from tallymark.parse.data_files import parse_data_file
from tallymark.parse.files import decode_text
from tallymark.util.regexes import lazy_regex

Settings = Mapping[str, Any]
SCRIPT_PAGE_EXTENSIONS = (".js", ".jsx", ".ts", ".tsx")  # Those of a page that is a component of React.

# Matches "---\nslug: a\n---" or "+++\nslug = 'a'\n+++" at the start of a page.
_FRONT_MATTER = lazy_regex(r"(?s)\s*+(?P<fence>---|\+\+\+)[ \t]*+\n(?P<body>.*?\n)(?P=fence)")
# Matches a key of front matter that bears on a page's address, with its value: "aliases:\n- /old\n".
_ADDRESS_FIELD = lazy_regex(
    r"(?im)^(?:slug|id|url|path|permalink|aliases|redirect_from|categor(?:y|ies)|draft|published)"
    r"[ \t]*+[:=].*+\n(?:[-\s\]].*+\n)*+"
)
# Matches `'text'`, `"text"` or "`text`".
_STRING_PATTERN = r"""'[^'\n]*+'|"[^"\n]*+"|`[^`\n]*+`"""
_STRING = lazy_regex(_STRING_PATTERN)
# Matches a string, which is group 1, or a comment such as `// a` or `/* a */`.
_STRING_OR_COMMENT = lazy_regex(rf"({_STRING_PATTERN})|//[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)")


class SiteFiles:
    """The files of a tree, as the readers of sites need them."""

    def __init__(self, tree: Tree, documents: Mapping[str, Document]) -> None:
        self.tree = tree
        self._documents = documents

    @cached_property
    def _sorted_paths(self) -> list[str]:
        return sorted(self.tree.files)

    def list_files(self, folder: str) -> dict[str, str]:
        """Return each file under a folder, with its path from that folder."""
        paths = self._sorted_paths
        if not folder:
            return {path: path for path in paths}
        inside = paths[bisect_left(paths, f"{folder}/") : bisect_left(paths, f"{folder}0")]  # `0` follows `/`.
        return {path: path[len(folder) + 1 :] for path in inside}

    def list_pages(self, folder: str, *other_extensions: str) -> dict[str, str]:
        """Return each Markdown file under a folder, with its path from that folder and without its extension."""
        files = self.list_files(folder).items()
        pages = ((path, name) for path, name in files if is_markdown(path) or path.endswith(other_extensions))
        return {path: posixpath.splitext(name)[0] for path, name in pages}

    def read_texts(self, paths: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Yield the path and the text of each of these files that can be read."""
        unread_paths = []
        for path in paths:
            if path in self._documents:
                yield path, self._documents[path].source.text
            elif self.tree.is_regular_file(path):
                unread_paths.append(path)
        for path, data in self.tree.read_all(unread_paths):
            if isinstance(data, bytes):
                yield path, decode_text(data)

    def read_text(self, *paths: str) -> str:
        """Return the texts of those of these files that can be read, one after the other."""
        return "\n".join(text for _, text in self.read_texts(paths))

    def read_script(self, *paths: str) -> str:
        """Return the text of JavaScript or TypeScript files, without their comments."""
        return _STRING_OR_COMMENT.sub(lambda match: match[1] or "", self.read_text(*paths))

    def read_settings(self, path: str) -> Settings:
        """Return a TOML, YAML or JSON file, with its top keys in lower case. Raise CheckError if it does not parse."""
        return to_settings(parse_data_file(path, self.read_text(path)))

    def read_front_matter(self, paths: Iterable[str]) -> dict[str, Settings]:
        """Return, for each page, the fields that bear on its address."""
        fields: dict[str, Settings] = {path: {} for path in paths}
        for path, text in self.read_texts(list(fields)):
            header = _FRONT_MATTER.match(text)
            if header and (lines := "".join(_ADDRESS_FIELD.findall(header["body"]))):
                try:
                    fields[path] = to_settings(parse_data_file("a.yaml", lines, is_toml=header["fence"] == "+++"))
                except CheckError:
                    continue  # The page keeps the address that its path gives it.
        return fields


def join_path(folder: str, *names: str) -> str:
    """Return the normalized path of a setting that names a file or a folder. The root is the empty string."""
    path = posixpath.normpath("/".join(filter(None, (folder, *names)))).lstrip("/")
    return "" if path == "." else path


def to_settings(value: Any) -> Settings:
    """Return a mapping with its keys in lower case. Any other value gives an empty one."""
    return {key.lower(): item for key, item in value.items()} if isinstance(value, dict) else {}


def get_text(settings: Settings, key: str, default: str = "") -> str:
    """Return a setting that is a scalar, as text."""
    value = settings.get(key)
    return default if value in (None, "") or isinstance(value, dict | list) else str(value)


def get_list(settings: Settings, key: str) -> list[Any]:
    """Return a setting that is a list, or a list of its one value."""
    value = settings.get(key)
    if isinstance(value, list):
        return value
    return [value] if value else []


def get_texts(settings: Settings, key: str) -> list[str]:
    """Return the strings of a setting that is one string or a list."""
    return [item for item in get_list(settings, key) if isinstance(item, str)]


def is_on(settings: Settings, key: str, default: bool = False) -> bool:
    """Tell whether a setting is true."""
    return get_text(settings, key, str(default)).lower() in ("true", "yes")


def find_script_strings(script: str, key: str) -> list[str]:
    """Return the strings in each value that a script gives to a key, as in `base: ci ? '/a/' : '/'` or `to: ['a']`."""
    value_pattern = rf"""(?<![\w-])["']?{key}["']?\s*+[:=]\s*+(\[[^\[\]]*+\]|(?:{_STRING_PATTERN}|[^,{{}}\n])*+)"""
    return [text[1:-1] for value in re.findall(value_pattern, script) for text in _STRING.findall(value)]


def find_script_string(script: str, key: str, default: str = "") -> str:
    """Return the first string that a script gives to a key."""
    return next(iter(find_script_strings(script, key)), default)
