"""Choose the sets that a count may be about, from its noun and from the paths in its sentence."""

import posixpath
from collections.abc import Iterator

from tallymark.facts.statements.context import StatementContext
from tallymark.facts.statements.countable_sets import TEST_LANGUAGES, CountableSet
from tallymark.facts.statements.path_matching import iter_matches, list_exact_paths
from tallymark.model.statements import CountStatement
from tallymark.syntax.file_roles import is_foreign, is_prose
from tallymark.util.text import to_singular

_MAX_PATHS = 6
_ENTRY_NOUNS = ("entries", "decisions", "adrs", "records", "findings", "errors", "lessons", "mistakes", "incidents")
_REGISTERED_NOUNS = ("tools", "commands", "routes", "resources", "prompts", "handlers", "rules", "plugins", "providers")
FOLDER_NOUNS = ("folders", "directories", "subdirectories", "subfolders")


def iter_sets_at_given_paths(context: StatementContext, statement: CountStatement) -> Iterator[CountableSet]:
    """Yield the sets at the folders, globs and documents that the count's sentence gives."""
    for written in statement.named_paths[:_MAX_PATHS]:
        document = statement.quote.document.path
        if "*" in written:
            yield from (CountableSet("matches", glob) for glob in list_exact_paths(document, written))
        elif path := next(iter_matches(context.now, document, written), None):
            yield from _iter_sets_at(path, statement.words[-1])


def iter_sets_named_by_noun(context: StatementContext, statement: CountStatement) -> Iterator[CountableSet]:
    """Yield the sets that the count's noun names: a folder or a document of that name, tests, or what is registered."""
    noun = statement.words[-1]
    if noun == "tests":
        yield from (CountableSet("tests", "", language) for language in ("", *TEST_LANGUAGES))
        names = list(statement.words[:-1])
    else:
        names = [noun, noun.capitalize(), to_singular(noun)]
    if noun in _REGISTERED_NOUNS:
        yield CountableSet("registered", "", to_singular(noun))
    folders = (folder for name in names for folder in context.now.folders_by_name.get(name, ()))
    own_folders = (folder for folder in folders if not is_foreign(posixpath.dirname(folder) + "/"))
    for folder in sorted(own_folders, key=lambda folder: folder.count("/"))[:_MAX_PATHS]:
        yield from _iter_sets_at(f"{folder}/", noun)
    for name in (f"{noun}.md", f"{noun.upper()}.md"):
        yield from (CountableSet("numbered", path) for path in context.now.files_by_name.get(name, ())[:_MAX_PATHS])


def is_about_entries(context: StatementContext, statement: CountStatement) -> bool:
    """Tell whether a count is in a file of entries, or its line names the record. A cache has entries too."""
    record = context.snapshot.record
    stems = (posixpath.basename(source).partition(".")[0].lower() for source in record.entry_sources)
    names = {"ledger", "decisions", "adrs", *stems}
    return statement.quote.document.path in record.entry_files or not names.isdisjoint(statement.line_words)


def iter_entry_sets(context: StatementContext, statement: CountStatement) -> Iterator[CountableSet]:
    """Yield the record's entries, or those of the series that starts like the noun, if the noun is one for entries."""
    record = context.snapshot.record
    noun = statement.words[-1]
    if noun not in _ENTRY_NOUNS or len(record.entry_sources) != 1:
        return
    (source,) = record.entry_sources
    if source in context.tree.folders:
        yield CountableSet("files", f"{source}/")
    elif noun != "entries" and noun[0].upper() in record.entry_series:
        yield CountableSet("numbered", source, noun[0].upper())
    else:
        yield CountableSet("numbered", source)


def _iter_sets_at(path: str, noun: str) -> Iterator[CountableSet]:
    if is_prose(path):
        yield CountableSet("numbered", path)
    elif noun == "tests":
        yield CountableSet("tests", path)
    if not path.endswith("/"):
        return
    if noun in FOLDER_NOUNS:
        kinds = ["folders"]
    elif noun == "files":
        kinds = ["all files", "files", "nested files"]
    else:
        kinds = ["files", "folders", "items", "nested files"]
    yield from (CountableSet(kind, path) for kind in kinds)
