"""Check the identifiers and flags that documents name."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from tallymark.facts.statements.context import StatementContext, build_stale_statement
from tallymark.facts.statements.past import Past
from tallymark.facts.statements.questions import Answer, Evidence, HistorySearch, Question
from tallymark.git.timeline import CommitSet, unite
from tallymark.model.statements import StaleStatement, StatementResults, SymbolStatement
from tallymark.syntax.definitions import find_definition, guess_successor
from tallymark.syntax.file_roles import is_own_code, is_own_source, is_test_file
from tallymark.util.text_search import has_token


def check_symbols(context: StatementContext) -> StatementResults:
    """Count the symbols that the code has, and find those that it had once."""
    statements = list(context.reader.read_symbols())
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
    results = context.decide(_SYMBOL_SEARCH, len(statements) - len(questions), questions, _describe)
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
        if has_token(text, question.subject):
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
    for version, word, _ in sorted(matches, key=lambda match: _rank_file(match.version.path)):
        for question in questions_by_word[word]:
            sources[question][version.path] |= version.commits & stated[question]
    return {question: Evidence(commits_by_path) for question, commits_by_path in sources.items()}


def _rank_file(path: str) -> tuple[bool, bool, str]:
    """Return a key that sorts the files which are likeliest to define a name first."""
    return is_test_file(path), not is_own_source(path), path


def _explain(past: Past, question: Question, answer: Answer) -> dict[str, Any]:
    """Return the `file` that defined the name, if one did, and the `successor` that took the name's place there."""
    for path in answer.sources:
        old_text = past.read_text_before(answer, path)
        if definition := find_definition(old_text, _list_spellings(question.subject)):
            successor = guess_successor(definition, old_text, past.read_text_after(answer, path))
            return {"file": path, "successor": successor}
    return {"file": None, "successor": None}


_SYMBOL_SEARCH = HistorySearch(_find_evidence, _explain)


def _describe(answered: list[tuple[SymbolStatement, Answer]]) -> Iterator[StaleStatement]:
    for statement, answer in answered:
        stale = build_stale_statement(statement, answer)
        successor = answer.details["successor"]
        if successor and statement.name.startswith("--"):
            successor = "--" + successor.replace("_", "-")
        if answer.details["file"]:
            yield stale._replace(source=answer.details["file"], actual=successor)
        else:
            yield stale._replace(doubt="the code used it without defining it, so it may be another project's")
