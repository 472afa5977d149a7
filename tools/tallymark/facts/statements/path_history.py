"""Find out which missing paths were there once, and where they went."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from tallymark.facts.statements.context import StatementContext, build_stale_statement
from tallymark.facts.statements.past import Past
from tallymark.facts.statements.path_matching import (
    does_path_exist,
    find_path_commits,
    iter_matches,
    list_exact_paths,
    split_glob,
    strip_relative_prefix,
)
from tallymark.facts.statements.questions import Answer, Evidence, HistorySearch, Question
from tallymark.facts.statements.renames import explain_removal, follow_renames
from tallymark.facts.statements.version_sources import read_present_declarations
from tallymark.fixes.paths import rewrite_path
from tallymark.git.ignore_rules import find_ignored_paths
from tallymark.model.statements import PathStatement, StaleStatement, StatementResults
from tallymark.parse.files import decode_text
from tallymark.syntax.definitions import has_in_string
from tallymark.syntax.file_roles import DATA_EXTENSIONS, get_extension, is_foreign, is_own_source, is_test_file
from tallymark.util.text_search import has_token

_MAX_MATCHES = 2000
_MAX_NAMING_FILES = 20


class _PathSubject(NamedTuple):
    path: str
    words: str  # What a document has if it states the path. In a drawing of a tree, that is only the last name.


def decide_missing_paths(
    context: StatementContext, true_count: int, missing: Iterable[tuple[PathStatement, str]]
) -> StatementResults:
    """Return the results, given the statements whose path does not exist, each with the path that was looked for."""
    questions = []
    for statement, path in missing:
        subject = _PathSubject(path, strip_relative_prefix(statement.quote.text) or path)
        questions.append((statement, Question("path", statement.quote.document.path, subject)))
    return context.decide(_PATH_SEARCH, true_count, questions, partial(_describe, context))


def _find_evidence(past: Past, questions: Sequence[Question]) -> dict[Question, Evidence]:
    sources = {}
    for question in questions:
        matches = islice(iter_matches(past.timeline, question.document, question.subject.path), _MAX_MATCHES)
        own_matches = (match for match in matches if not _is_match_by_chance(question, match))
        sources[question] = {match: find_path_commits(past.timeline, match) for match in own_matches}
    return past.keep_stated(sources, lambda question, text: has_token(text, question.subject.words))


def _is_match_by_chance(question: Question, match: str) -> bool:
    """Tell whether a match is in a folder of fixtures or the like, which the written path does not mention."""
    path = question.subject.path
    is_exact = match.rstrip("/") in list_exact_paths(question.document, path)
    return is_foreign(match) and not is_foreign(path) and not is_exact


def _explain(past: Past, question: Question, answer: Answer) -> dict[str, Any]:
    """Return where the path was moved to. For a glob, that is said of the `folder` before its first wildcard."""
    if "*" not in question.subject.path:
        return explain_removal(past, question, answer)
    glob_folder, _ = split_glob(question.subject.path)
    written_folder = strip_relative_prefix(glob_folder)
    prefix, is_found, _ = f"/{answer.sources[0]}".partition(f"/{written_folder}/")
    if not is_found:
        return {"new_path": None}
    folder = f"{prefix}/{written_folder}/".lstrip("/")
    return {**explain_removal(past, question, answer._replace(sources=[folder])), "folder": folder}


_PATH_SEARCH = HistorySearch(_find_evidence, _explain)


def _describe(context: StatementContext, answered: list[tuple[PathStatement, Answer]]) -> Iterator[StaleStatement]:
    """Yield the stale paths that git does not ignore now, each with its new path if it was renamed."""
    old_paths = {path for statement, answer in answered for path in _list_old_paths(statement, answer)}
    ignored_paths = find_ignored_paths(context.tree, old_paths, context.snapshot.session.workers)
    answered = [pair for pair in answered if ignored_paths.isdisjoint(_list_old_paths(*pair))]
    if any("/" not in statement.path for statement, _ in answered):  # `chart.js` may be the name of a package.
        package_names = _list_package_names(context)
        answered = [(statement, answer) for statement, answer in answered if statement.path not in package_names]
    new_paths = follow_renames(context, {answer.details["new_path"] for _, answer in answered} - {None})
    naming_files = _find_naming_programs(context, {posixpath.basename(answer.sources[0]) for _, answer in answered})
    for statement, answer in answered:
        stale = build_stale_statement(statement, answer)
        if new_path := new_paths.get(answer.details["new_path"]):
            stale = _add_new_path(context, stale, statement, answer.details.get("folder", stale.source), new_path)
        yield stale._replace(doubt=_find_doubt(statement, naming_files.get(posixpath.basename(stale.source))))


def _list_package_names(context: StatementContext) -> set[str]:
    """Return the names of the project and of its dependencies."""
    declarations_by_path = read_present_declarations(context.now, context.history.cache)
    return {item.name for declarations in declarations_by_path.values() for item in declarations or ()}


def _list_old_paths(statement: PathStatement, answer: Answer) -> list[str]:
    """List the paths that a .gitignore would name if the file or the folder were now generated or local."""
    source = answer.sources[0]
    if statement.path.endswith("/"):  # Its source may have been a submodule or a symlink.
        source = f"{source.rstrip('/')}/"
    return [source, answer.details.get("file", source)]


def _find_naming_programs(context: StatementContext, names: Iterable[str]) -> dict[str, str]:
    """Return, for each of these names that is a data file's, a program that has it in a string."""
    files_by_name, _ = context.find_words_in_code([name for name in names if get_extension(name) in DATA_EXTENSIONS])
    programs = {}
    for name, files in files_by_name.items():
        paths = sorted(path for path in files if is_own_source(path) and not is_test_file(path))
        contents = context.tree.read_all(paths[:_MAX_NAMING_FILES])
        naming_paths = (
            path for path, data in contents if isinstance(data, bytes) and has_in_string(decode_text(data), name)
        )
        if program := min(naming_paths, default=None):
            programs[name] = program
    return programs


def _find_doubt(statement: PathStatement, naming_program: str | None) -> str | None:
    if naming_program:
        return f"{naming_program} still names it, so it may be a file that users create"
    if "*" in statement.path and "/" not in statement.path.replace("**/", ""):
        return "it may be a pattern for new files"
    return None


def _add_new_path(
    context: StatementContext, stale: StaleStatement, statement: PathStatement, old_path: str, new_path: str
) -> StaleStatement:
    """Add the new path, and the text that names it from the folder that the old one was written from."""
    document = statement.quote.document.path
    written = statement.quote.text
    if "*" not in written:
        replacement = rewrite_path(document, written, old_path, new_path, statement.is_in_tree_drawing)
        return stale._replace(actual=new_path, replacement=replacement)
    written_folder, pattern = split_glob(written)
    replacement = rewrite_path(document, written_folder, old_path, new_path, statement.is_in_tree_drawing)
    if not replacement or not does_path_exist(context.tree, context.now, document, replacement + pattern):
        return stale
    return stale._replace(actual=new_path + pattern, replacement=replacement + pattern)
