"""Tell from its path what a file is for: instructions, prose, code, data, a test, or a copy of something else."""

import posixpath

from tallymark.model.document import is_markdown
from tallymark.model.paths import (
    AGENT_FILES,
    CHECK_SCRIPT,
    CONFIG_PATH,
    TALLYMARK_DIR,
    WEEKLY_WORKFLOW_PATH,
    WORKFLOW_PATH,
)
from tallymark.util.regexes import lazy_regex

INSTRUCTION_FILE_NAMES = frozenset((*AGENT_FILES, ".cursorrules"))
_INSTRUCTION_FOLDERS = ("/.cursor/rules/", "/.github/instructions/", "/.claude/", "/.agents/skills/")

SOURCE_EXTENSIONS = frozenset(
    """astro bash bat c cc cjs clj cljs cmake cpp cs css cts cxx dart el erl ex exs fish fs gd glsl go gradle graphql
    groovy h hcl hpp hs html java jl js jsx kt kts less lisp lua m mjs mk ml mm mts nim nix php pl proto ps1 py pyi pyx
    r rb rs sass scala scss sh sol sql svelte swift tf ts tsx vim vue wgsl zig zsh""".split()  # noqa: SIM905
)
DATA_EXTENSIONS = frozenset(
    """cfg conf csv db env ini json json5 jsonc jsonl lock log ndjson plist properties sqlite toml tsv txt xml yaml
    yml""".split()  # noqa: SIM905
)
PROSE_EXTENSIONS = frozenset(("adoc", "markdown", "md", "mdc", "mdx", "org", "qmd", "rmd", "rst", "tex", "txt"))
BINARY_EXTENSIONS = frozenset(
    """7z a avif bin bmp bz2 class ckpt db dll dmg docx dylib eot exe gif gz h5 icns ico jar jpeg jpg mov mp3 mp4 npy
    npz o ogg onnx otf parquet pdf pkl png pptx psd pt pth pyc pyz safetensors so sqlite sqlite3 svg tar tgz ttf wasm
    wav webm webp whl woff woff2 xlsx xz zip zst""".split()  # noqa: SIM905
)

# The name of a folder of data for tests: `fixtures`, `api-fixtures` or `testdata`.
FIXTURE_FOLDER_PATTERN = r"(?:[\w.]+[-_])?fixtures?|test[-_]?data"
# The name of a folder of copies of other projects: `vendor` or `third_party`.
VENDOR_FOLDER_PATTERN = r"vendor(?:ed)?|third[-_]?party|node_modules|site-packages|venv"
# Matches a folder of code that is not the project's own, as in `tests/fixtures/a.py` or `vendor/a/b.go`.
_FOREIGN_FOLDER = lazy_regex(
    rf"(?i)(?:^|/)[._]*(?:{FIXTURE_FOLDER_PATTERN}|{VENDOR_FOLDER_PATTERN}|(?:[\w.]+[-_])?templates?"
    r"|boilerplates?|scaffolds?|skeletons?|examples?|samples?|archived?)_*/"
)
# Matches the folders of a test's input or of a copy: `vendor/`, `dev-server/data/`, `tests/cases/` or `tests/a/b/`.
_DATA_OR_COPY_FOLDER = lazy_regex(
    rf"(?i)(?:^|/)[._]*(?:{FIXTURE_FOLDER_PATTERN}|{VENDOR_FOLDER_PATTERN}|test[-_]?(?:files|suite)|snapshots|seeds?"
    r"|licen[cs]es|(?:dev|test|mock|seed)[\w-]*/data|tests?_*/(?:data|cases|inputs?|expected|golden|samples|resources"
    r"|files|[^/]+/[^/]+(?=/(?!readme\.))))_*/"
)
# Matches a folder of documentation, where `fixtures/` or `third-party/` names a subject: `docs/` or `content/`.
_DOCUMENTATION_FOLDER = lazy_regex(r"(?i)(?:^|/)_?(?:docs?|documentation|content|guides?|handbook|manual|wiki)/")
# Matches a text file that is code, such as `requirements-dev.txt` or `CMakeLists.txt`.
_CODE_TEXT_FILE = lazy_regex(r"(?i)(?:requirements|constraints)[^/]*(?:/[^/]+)?\.txt$|CMakeLists\.txt$")
# Matches prose with no extension, such as `LICENSE` or `.windsurfrules`.
_BARE_PROSE_NAME = lazy_regex(r"README|CHANGELOG|CHANGES|NEWS|HISTORY|LICEN[CS]E|COPYING|NOTICE|AUTHORS|\.\w+rules")
# Matches the output of a tool, such as `dist/a.js`, `a.min.js`, `package-lock.json` or `go.sum`.
_GENERATED_FILE = lazy_regex(r"(?:^|/)(?:dist|\.yarn|\.next)/|[.-](?:min|lock|bundle)\.\w+$|\.(?:map|sum|snap|lock)$")
# Matches `tests/a.py`, `test_a.py`, `a_test.go`, `a.spec.ts` or `ParserTest.java`.
_TEST_FILE = lazy_regex(
    r"(?:^|/)_*(?:[Tt]ests?|specs?|e2e|evals?|mocks?)_*/|(?:^|/)test_[^/]*$|(?:[._-](?:test|spec|mock)|Tests?)\.\w+$"
)


def get_extension(path: str) -> str:
    """Return the text after the last dot of a file's name, in lower case, or an empty string."""
    _, dot, extension = path.rpartition("/")[2].rpartition(".")
    return extension.lower() if dot else ""


def is_foreign(path: str) -> bool:
    """Tell whether a path is in a folder of fixtures, templates, examples, archived or vendored code."""
    return _FOREIGN_FOLDER.search(path) is not None


def is_test_data_or_copy(path: str) -> bool:
    """Tell whether a document is input for a test, or belongs to another project. The folder's own README is not."""
    folder = _DATA_OR_COPY_FOLDER.search(path)
    if not folder or _DOCUMENTATION_FOLDER.search(path, 0, folder.start() + 1):
        return False
    return path[folder.end() :].lower() != "readme.md"


def is_instruction_file(path: str) -> bool:
    """Tell whether a coding agent reads this file as instructions for this project."""
    name = posixpath.basename(path)
    if name in INSTRUCTION_FILE_NAMES or f"/{path}".endswith("/.github/copilot-instructions.md"):
        return not is_foreign(path)
    if not is_markdown(name):
        return False
    return any(folder in f"/{path}" for folder in _INSTRUCTION_FOLDERS) and not is_foreign(path)


def is_prose(path: str) -> bool:
    """Tell whether a file is written for people or agents to read."""
    extension = get_extension(path)
    if extension in PROSE_EXTENSIONS:
        return extension != "txt" or not _CODE_TEXT_FILE.search(path)
    return _BARE_PROSE_NAME.fullmatch(posixpath.basename(path)) is not None


def can_hold_symbols(path: str) -> bool:
    """Tell whether a file is text that is neither prose nor one of tallymark's own."""
    if path in (CONFIG_PATH, CHECK_SCRIPT, WORKFLOW_PATH, WEEKLY_WORKFLOW_PATH) or path.startswith(f"{TALLYMARK_DIR}/"):
        return False
    return get_extension(path) not in BINARY_EXTENSIONS and not is_prose(path)


def is_own_code(path: str) -> bool:
    """Tell whether a file is code or configuration that the project wrote, and not a copy, a log or a tool's output."""
    if not can_hold_symbols(path) or get_extension(path) in ("csv", "tsv", "jsonl", "ndjson", "log", "patch", "diff"):
        return False
    return not is_foreign(path) and not _GENERATED_FILE.search(path)


def is_own_source(path: str) -> bool:
    """Tell whether a file is a program that the project wrote."""
    return get_extension(path) in SOURCE_EXTENSIONS and is_own_code(path)


def is_test_file(path: str) -> bool:
    """Tell whether a file is a test, or is in a folder of tests."""
    return _TEST_FILE.search(path) is not None
