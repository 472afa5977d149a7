"""Check the identifiers and flags that documents name."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

from tallymark.facts.statements.context import StatementContext, build_stale_statement
from tallymark.facts.statements.past import Past
from tallymark.facts.statements.questions import Answer, Evidence, HistorySearch, Question
from tallymark.git.timeline import CommitSet, FileVersion, unite
from tallymark.git.tree import REGULAR_FILE_MODE, Blob
from tallymark.model.document import Heading
from tallymark.model.statements import StaleStatement, StatementResults, SymbolStatement
from tallymark.syntax.definitions import find_definition, guess_successor
from tallymark.syntax.file_roles import is_own_code, is_own_source, is_test_file
from tallymark.util.regexes import lazy_regex

_MAX_FILES = 8
_WORD = lazy_regex(r"[\w-]+")


def check_symbols(context: StatementContext) -> StatementResults:
    """Count the symbols that the code has, and find those that it had once."""
    statements = context.reader.read(SymbolStatement)
    names = {statement.name for statement in statements}
    files_by_word, is_complete = context.find_words_in_code([word for name in names for word in _list_spellings(name)])
    absent_names = {name for name in names if files_by_word.keys().isdisjoint(_list_spellings(name))}
    if absent_names:  # A module is named by its file alone.
        absent_names -= {name.partition(".")[0] for name in (*context.now.files_by_name, *context.now.folders_by_name)}
    questions = [
        (statement, Question("symbol", statement.quote.document.path, statement.name))
        for statement in statements
        if statement.name in absent_names
    ]
    results = context.decide(
        _SYMBOL_SEARCH, len(statements) - len(questions), questions, partial(_describe, statements, absent_names)
    )
    if is_complete:
        return results
    return results._replace(stale=(), undecided=(*results.undecided, *(stale.quote for stale in results.stale)))


def _list_spellings(name: str) -> list[str]:
    """List the words that code may have for a name. A parser of arguments may derive `--dry-run` from `dry_run`."""
    if not name.startswith("--"):
        return [name]
    bare_name = name.removeprefix("--")
    spellings = []
    for flag in (bare_name, bare_name.removeprefix("no-")):
        first_word, *other_words = flag.split("-")
        spellings += [flag, flag.replace("-", "_"), first_word + "".join(map(str.capitalize, other_words))]
    return list(dict.fromkeys(spellings))


def _find_evidence(past: Past, questions: Sequence[Question]) -> dict[Question, Evidence]:
    stated: dict[Question, CommitSet] = defaultdict(int)
    for question, text, commits in past.iter_document_texts(questions):
        if question.subject in _list_words(text):
            stated[question] |= commits
    questions_by_word = defaultdict(list)
    for question in stated:
        for word in _list_spellings(question.subject):
            questions_by_word[word].append(question)
    relevant_commits = unite(stated.values())
    paths = filter(is_own_code, past.timeline.sorted_paths)
    versions = (version for path in paths for version in past.timeline.list_versions(path))
    relevant_versions = (version for version in versions if version.commits & relevant_commits)
    matches, unreadable = past.blob_search.search(past.timeline, relevant_versions, questions_by_word)
    unread_commits = unite(version.commits for version in unreadable if is_own_source(version.path))
    past.open_questions.update(question for question, commits in stated.items() if commits & unread_commits)
    sources: dict[Question, dict[str, CommitSet]] = {question: defaultdict(int) for question in questions}
    blob_ids: dict[Question, dict[str, str]] = {question: {} for question in questions}  # A version of each file.
    for version, word, _ in sorted(matches, key=lambda match: _rank_file(match.version.path)):
        for question in questions_by_word[word]:
            if commits := version.commits & stated[question]:
                sources[question][version.path] |= commits
                blob_ids[question].setdefault(version.path, version.blob.object_id)
    return {item: Evidence(sources[item], {"blobs": list(blob_ids[item].items())[:_MAX_FILES]}) for item in questions}


@lru_cache(maxsize=1)  # Many questions ask about one text in turn.
def _list_words(text: str) -> set[str]:
    return set(_WORD.findall(text))


def _rank_file(path: str) -> tuple[bool, bool, str]:
    """Return a key that sorts the files which are likeliest to define a name first."""
    return is_test_file(path), not is_own_source(path), path


def _explain(past: Past, question: Question, answer: Answer) -> dict[str, Any]:
    """Return the `file` that defined the name, if one did, and the `successor` that took the name's place there.

    A definition may have gone before the name's last use did, so older versions are read too.
    """
    latest_versions = filter(None, (past.timeline.find_version_at(path, answer.true_at) for path in answer.sources))
    older_versions = (FileVersion(path, Blob(REGULAR_FILE_MODE, blob), 0) for path, blob in answer.details["blobs"])
    details: dict[str, Any] = {"blobs": None, "file": None, "is_declared": False, "successor": None}
    for version in (*latest_versions, *older_versions):
        old_text = past.read_text(version)
        definition = find_definition(old_text, _list_spellings(question.subject))
        if not definition and version.path.rpartition("/")[2].partition(".")[0] == question.subject:
            return {**details, "file": version.path, "is_declared": True}
        if definition and (definition.is_declaration or not details["file"]):
            is_latest = bool(version.commits)
            successor = (
                guess_successor(definition, old_text, past.read_text_after(answer, version.path)) if is_latest else None
            )
            details = {
                "blobs": None,
                "file": version.path,
                "is_declared": definition.is_declaration,
                "successor": successor,
            }
            if definition.is_declaration:
                break
    return details


_SYMBOL_SEARCH = HistorySearch(_find_evidence, _explain, needs_full_history=True)


def _describe(
    statements: Sequence[SymbolStatement], absent_names: Container[str], answered: list[tuple[SymbolStatement, Answer]]
) -> Iterator[StaleStatement]:
    stale_names = {statement.name for statement, _ in answered}
    # For each section: the symbols that the code never had, less those that it has or had.
    unknown_minus_known: Counter[tuple[str, Heading | None]] = Counter()
    for statement in statements:
        is_unknown = statement.name in absent_names and statement.name not in stale_names
        unknown_minus_known[_get_section(statement)] += 1 if is_unknown else -1
    for statement, answer in answered:
        successor = answer.details["successor"]
        if successor and statement.name.startswith("--"):
            successor = "--" + successor.replace("_", "-")
        yield build_stale_statement(statement, answer)._replace(
            source=answer.details["file"] or answer.sources[0],
            actual=successor,
            doubt=_find_doubt(answer.details, is_among_unknown_names=unknown_minus_known[_get_section(statement)] > 0),
        )


def _get_section(statement: SymbolStatement) -> tuple[str, Heading | None]:
    document = statement.quote.document
    return document.path, document.find_heading_before(statement.quote.span.start)


def _find_doubt(details: Mapping[str, Any], is_among_unknown_names: bool) -> str | None:
    """Return why a name that the code had may be another project's, which would make the text still true."""
    if details["is_declared"]:
        return None
    if details["file"] and not is_test_file(details["file"]) and not is_among_unknown_names:
        return None
    return "the code used it without defining it, so it may be another project's"
