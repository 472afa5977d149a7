"""Find the agent files below the root, such as AGENTS.md, that hold tables and so are their package's record."""

import posixpath
from collections.abc import Iterable

from tallymark.model.document import Document
from tallymark.model.paths import AGENT_FILES
from tallymark.parse import files, tables
from tallymark.syntax.file_roles import is_foreign
from tallymark.util.regexes import lazy_regex

# Matches the header of a table of commands or pins: `| ID | VALUE | COMMAND |`.
_CHECKED_TABLE_HEAD = lazy_regex(r"(?im)^[| ]*+id *+\|.*\| *+(?:command|where)\b")
_NAME_ENDINGS = tuple(f"/{name}" for name in AGENT_FILES)


def list_package_candidates(paths: Iterable[str]) -> list[str]:
    """Return the agent files below the root that are the project's own. In each folder, AGENTS.md is first."""
    return sorted(path for path in paths if path.endswith(_NAME_ENDINGS) and not is_foreign(path))


def is_foreign_agent_file(path: str) -> bool:
    """Tell whether a path is that of an agent file in a folder of fixtures, templates or the like."""
    return path.endswith(_NAME_ENDINGS) and is_foreign(path)


def get_package_folder(path: str) -> str:
    """Return the folder that an agent file is for. That of `.claude/CLAUDE.md` is the one above `.claude`."""
    folder = posixpath.dirname(path)
    return posixpath.dirname(folder) if f"/{path}".endswith("/.claude/CLAUDE.md") else folder


def has_checked_table(document: Document) -> bool:
    """Tell whether a document has a table that is checked, or one that would be but for a mistake."""
    for table in tables.classify_tables(document):
        if table.kinds or any(problem.finding.status == "fail" for problem in tables.find_column_problems(table)):
            return True
    errors = (error.place for error in files.find_markdown_errors(document))
    hidden_offsets = (document.source.to_offset(place) for place in errors if place)
    return any(_CHECKED_TABLE_HEAD.search(document.source.text, offset) for offset in hidden_offsets)
