"""Find the files, folders and globs that a document names."""

from collections.abc import Iterator

from tallymark.model.document import CodeFence, Span, find_span_at
from tallymark.model.statements import PathStatement
from tallymark.parse.statements.passages import Passages, is_shell_block, iter_lines
from tallymark.syntax.file_roles import (
    BINARY_EXTENSIONS,
    DATA_EXTENSIONS,
    PROSE_EXTENSIONS,
    SOURCE_EXTENSIONS,
    get_extension,
)
from tallymark.util.regexes import lazy_regex

_MAX_PATH_LENGTH = 300
_KNOWN_EXTENSIONS = SOURCE_EXTENSIONS | DATA_EXTENSIONS | PROSE_EXTENSIONS | BINARY_EXTENSIONS | {"mod", "example"}
_BARE_FILE_NAMES = ("Makefile", "Dockerfile", "Justfile", "justfile", "Procfile", "Gemfile", "Rakefile", "Jenkinsfile")

# Matches a word with a dot or a slash, such as `src/a.py:12`, `$HOME/a` or `https://a.b`.
_DOTTED_WORD = lazy_regex(r"(?<![^\s\"'`(,;=|&\[])[^\s\"'`(),;=|&\[\]./]*+[./][^\s\"'`(),;=|&\[\]]*+")
# Matches a path and what may follow it: `src/a.py:12-20`, `a.py#L3`, `tests/a.py::test_b`, `./cmd/...` or `a.py.`.
_PATH_WITH_SUFFIX = lazy_regex(
    r"(?:@(?=/|[\w./-]+\.\w+$)/?)?(?P<path>[\w.*/](?:[\w.*/+@()\[\] -]|(?<=[/.])\$(?=[a-z]))*?|\[[\w.*/+@()\[\] -]*?)"
    r"(?:(?<=\w):[\w:,()–-]*|#[\w-]+|(?<=/)\.\.\.)?[.:!?]*"
)
# Matches a path with a space in it, such as `docs/User Guide.md`.
_PATH_WITH_SPACES = lazy_regex(r"[\w-]+/[\w/-]*(?: \w[\w/-]*)+\.\w+")
# Matches the name of a product, such as `Node.js`, or the host in `github.com/a/b`.
_PRODUCT_OR_HOST = lazy_regex(
    r"(?i:node|next|nuxt|vue|react|three|d3|express|chart)\.js$|[\w.-]+\.(?:com|org|io|dev|net)/"
)
# Matches the start of a line in a drawing of a tree, such as `│   ├── a.py` or `  src/`, up to the end of the name.
_TREE_LINE = lazy_regex(
    r"[\s│┃|]*+(?P<branch>(?:[├└┣┗╰][─━]*+|[|`+\\]?--+(?= ))\s*+)?(?:[\U0001f300-\U0001faff]\ufe0f? *)?(?P<name>\S+)"
)
# Matches the root of a tree that shows the reader's own files, such as `~/.config/`, `<name>/` or `my-app/`.
_READERS_ROOT = lazy_regex(r"(?i)[~$<{%]|/\w+/|(?:your|my|example|new|user)[-_]|project/")


def find_path_statements(passages: Passages) -> Iterator[PathStatement]:
    """Yield the paths in code spans, prose and text blocks."""
    for span in passages.code_spans:
        yield from _find_in_code_span(passages, span)
    for span in passages.spans:
        yield from _find_in_prose(passages, span)
    for fence in passages.text_blocks:
        yield from _find_in_block(passages, fence)


def _parse_path(passages: Passages, start: int, word: str) -> PathStatement | None:
    """Return the statement for a word that is shaped like a path, without a line number or punctuation after it."""
    match = _PATH_WITH_SUFFIX.fullmatch(word) if len(word) <= _MAX_PATH_LENGTH else None
    if not match or "//" in word or _PRODUCT_OR_HOST.match(word) or not any(map(str.isalpha, match["path"])):
        return None
    return PathStatement(passages.quote(start + match.start("path"), start + match.end("path")), match["path"])


def _has_known_extension(path: str) -> bool:
    """Tell whether a path ends in a file's name. An extension alone, as in `.py` or `*.py`, names no file."""
    stem = path.rpartition(".")[0]
    return get_extension(path) in _KNOWN_EXTENSIONS and bool(stem.strip("*/"))


def _is_path_in_code(path: str) -> bool:
    if path.startswith("/") and path.count("/") == 1:  # This is more often a slash command, such as `/docs`.
        return _has_known_extension(path)
    is_dotfile = path.startswith(".") and path[1:] not in _KNOWN_EXTENSIONS and path.islower() and "(" not in path
    return "/" in path or is_dotfile or path in _BARE_FILE_NAMES or _has_known_extension(path)


def _keep_in_prose(statement: PathStatement) -> Iterator[PathStatement]:
    """Yield the statement if its word is a path in prose too, or may be one."""
    path = statement.path
    if _has_known_extension(path) or path.endswith("/") or (path.startswith(".") and "/" in path):
        yield statement
    elif "/" in path:
        yield statement._replace(needs_known_folder=True)


def _find_in_code_span(passages: Passages, span: Span) -> Iterator[PathStatement]:
    code = passages.text[span.start : span.end]
    is_one_word = " " not in code or _PATH_WITH_SPACES.fullmatch(code[:_MAX_PATH_LENGTH])
    whole = _parse_path(passages, span.start, code) if is_one_word else None
    # Brackets belong to a path only in a route such as `app/(auth)/[id].tsx`, and not in `open(a/b.txt)`.
    if whole and "(" not in whole.path.partition("/")[0]:
        if _is_path_in_code(whole.path):
            yield whole
    else:
        yield from _find_in_command(passages, span)


def _find_in_command(passages: Passages, span: Span) -> Iterator[PathStatement]:
    for word in _DOTTED_WORD.finditer(passages.text, span.start, span.end):
        statement = _parse_path(passages, word.start(), word[0])
        if statement and _is_path_in_code(statement.path):
            yield statement


def _find_in_prose(passages: Passages, span: Span) -> Iterator[PathStatement]:
    document = passages.document
    for word in _DOTTED_WORD.finditer(document.prose, span.start, span.end):
        bare_word = word[0].rstrip("*.:!?”’").removeprefix("**").removeprefix("“")
        if "." not in bare_word and "/" not in bare_word:
            continue
        if find_span_at(document.code_spans, word.start()) or passages.is_in_web_link(word.start()):
            continue
        statement = _parse_path(passages, word.start() + word[0].index(bare_word), bare_word)
        if statement:
            yield from _keep_in_prose(statement)


def _find_in_block(passages: Passages, fence: CodeFence) -> Iterator[PathStatement]:
    """Yield the paths of a text block. In a drawing of a tree, each is joined to the folders that it is drawn under."""
    parents: list[tuple[int, str | None]] = []  # The column and path of each. None is outside the repository.
    for line in iter_lines(passages.text, fence.body):
        node = _TREE_LINE.match(passages.text, line.start, line.end)
        if not node:
            continue
        column = node.start("name") - line.start
        while parents and parents[-1][0] >= column:
            parents.pop()
        name = node["name"].rstrip(",")
        is_root = not parents and not node["branch"]
        if is_root and not name.endswith("/"):
            yield from _find_in_line(passages, fence, line)
            continue
        parent = parents[-1][1] if parents else ""
        statement = _parse_path(passages, node.start("name"), name)
        if parent is None or not statement or (is_root and _READERS_ROOT.match(name)):
            parents.append((column, "" if name in ("./", "/") else None))
        elif node["branch"] or _is_path_in_code(statement.path):
            path = parent + statement.path
            parents.append((column, f"{path.rstrip('/')}/"))
            yield PathStatement(statement.quote, path, is_in_tree_drawing=True)


def _find_in_line(passages: Passages, fence: CodeFence, line: Span) -> Iterator[PathStatement]:
    """Yield the paths of a line. Outside a shell block it may be a program's text or output, so fewer words count."""
    for statement in _find_in_command(passages, line):
        if is_shell_block(fence):
            yield statement
        else:
            yield from _keep_in_prose(statement)
