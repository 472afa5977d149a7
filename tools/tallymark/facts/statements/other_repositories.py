"""Find the stale paths and symbols that may still be true of another repository, to which their files were moved."""

from collections.abc import Iterator, Mapping, Sequence

from tallymark.model.document import Document, find_span_at
from tallymark.model.statements import StaleStatement, StatementKind, StatementResults
from tallymark.util.regexes import lazy_regex

_KINDS: tuple[StatementKind, ...] = ("path", "symbol")
_MAX_DISTANCE = 300  # The most characters from a statement to the words that say where it is.

# Matches ``**`acme/values`** repo``.
_NAMED_REPOSITORY = lazy_regex(r"`(?:[\w.-]+/)?(?P<name>[\w.-]+)`\**\s+repo(?:sitory)?\b")
# Matches ``lives in the private **`acme/values` `` or ``moved to `values` ``.
_LOCATION = lazy_regex(
    r"\b(?:lives?|kept|moves?|moved|migrates?|migrated)\s+(?:in|into|to)\s+(?:\w+\s+){0,2}"
    r"\**`(?:[\w.-]+/)?(?P<name>[\w.-]+)`"
)
# Matches `move the alerts to acme/values` in the subject of a commit.
_MOVE_IN_SUBJECT = lazy_regex(
    r"(?i)\b(?:move|migrate|extract)[sd]?\b.{0,200}?\b(?:in)?to (?:the )?(?:[\w.-]+/)?(?P<name>[\w.-]*\w)"
)


def add_doubts_about_moves(results: Mapping[StatementKind, StatementResults]) -> dict[StatementKind, StatementResults]:
    """Return the results, with a doubt on each stale path or symbol whose file is now in another repository.

    Its document must call that name a repository. Then the document, or the commit that made the statement false, must
    say that the file or a folder around it is there.
    """
    statements = [stale for kind in _KINDS if kind in results for stale in results[kind].stale if not stale.actual]
    doubts = dict(_find_doubts(statements))
    new_results = dict(results)
    for kind in results.keys() & _KINDS:
        stale = (item._replace(doubt=item.doubt or doubts.get(_get_key(item))) for item in results[kind].stale)
        new_results[kind] = results[kind]._replace(stale=tuple(stale))
    return new_results


def _get_key(stale: StaleStatement) -> tuple[str, int]:
    return stale.quote.document.path, stale.quote.span.start


def _find_doubts(statements: Sequence[StaleStatement]) -> Iterator[tuple[tuple[str, int], str]]:
    """Yield the key of each statement that may be about another repository, with the doubt."""
    statements_by_path: dict[str, list[StaleStatement]] = {}
    for stale in statements:
        statements_by_path.setdefault(stale.quote.document.path, []).append(stale)
    for document_statements in statements_by_path.values():
        names = _list_repository_names(document_statements[0].quote.document)
        locations = {_get_key(stale): _find_location(stale, names) for stale in document_statements}
        moved_paths = {
            stale.source.rstrip("/"): name
            for stale in document_statements
            if (name := locations[_get_key(stale)]) and stale.source.rstrip("/").endswith(stale.about.rstrip("/"))
        }
        for stale in document_statements:
            name = (
                locations[_get_key(stale)] or _find_move_target(stale, names) or _find_moved_folder(stale, moved_paths)
            )
            if name:
                yield _get_key(stale), f"it may be in the repository {name} now"


def _list_repository_names(document: Document) -> set[str]:
    """Return the names that a document calls repositories, but for the one in its title, which is its own."""
    title = document.headings[0].text if document.headings else ""
    return {match["name"] for match in _NAMED_REPOSITORY.finditer(document.source.text)} - set(title.split())


def _find_location(stale: StaleStatement, names: set[str]) -> str | None:
    """Return the repository that the words after a statement, in its paragraph, give as a location."""
    document, span = stale.quote
    block = find_span_at(document.blocks, span.start) or span
    matches = _LOCATION.finditer(document.source.text, span.end, min(block.end, span.end + _MAX_DISTANCE))
    return next((match["name"] for match in matches if match["name"] in names), None)


def _find_move_target(stale: StaleStatement, names: set[str]) -> str | None:
    """Return the repository to which the commit that made a statement false says that it moved something."""
    match = _MOVE_IN_SUBJECT.search(stale.false_since.subject) if stale.false_since else None
    return match["name"] if match and match["name"] in names else None


def _find_moved_folder(stale: StaleStatement, moved_paths: Mapping[str, str]) -> str | None:
    """Return the repository of the moved path that is the statement's source, or a folder around it."""
    path = stale.source.rstrip("/")
    while path and path not in moved_paths:
        path = path.rpartition("/")[0]
    return moved_paths.get(path)
