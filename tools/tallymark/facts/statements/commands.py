"""Check the scripts and targets that documents tell their readers to run."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache, partial
from itertools import product
from typing import Any, NamedTuple

from tallymark.facts.statements.context import StatementContext, build_stale_statement
from tallymark.facts.statements.past import Past
from tallymark.facts.statements.questions import Answer, Evidence, HistorySearch, Question
from tallymark.git.timeline import CommitSet, FileHistory, FileVersion
from tallymark.model.errors import CheckError
from tallymark.model.statements import CommandStatement, StaleStatement, StatementResults
from tallymark.parse.files import decode_text
from tallymark.parse.manifests.readers import read_declarations
from tallymark.parse.manifests.scripts import find_script_runner, read_scripts
from tallymark.syntax.file_roles import is_foreign
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import find_closest_match

_PROGRAMS_BY_RUNNER = {"npm": ("npm", "pnpm", "yarn", "bun"), "make": ("make",), "just": ("just",), "task": ("task",)}
_PROGRAMS = [program for programs in _PROGRAMS_BY_RUNNER.values() for program in programs]
_MAX_SIMILAR_NAMES = 200
# Matches `npm` or `db:migrate`.
_COMMAND_WORD = lazy_regex(r"\w(?:[\w:./-]*\w)?")


class _Script(NamedTuple):
    runner: str
    name: str


def check_commands(context: StatementContext) -> StatementResults:
    """Count the commands that a manifest defines, and find those that one did once."""
    statements = context.reader.read(CommandStatement)
    if "pyproject.toml" not in context.now.files_by_name:
        statements = [statement for statement in statements if statement.runner != "python"]
    names_by_runner: dict[str, set[str]] = defaultdict(set)
    broken_runners = set()  # A manifest that does not parse may well define the script.
    for version, runner, data in _read_manifests(context.now, {statement.runner for statement in statements}):
        scripts = _parse_scripts(version.path, decode_text(data)) if isinstance(data, bytes) else None
        names_by_runner[runner].update(scripts or ())
        if scripts is None and not is_foreign(version.path):
            broken_runners.add(runner)
    questions = [
        (statement, Question("command", statement.quote.document.path, _Script(statement.runner, statement.name)))
        for statement in statements
        if not _is_defined(statement.name, names_by_runner[statement.runner])
    ]
    describe = partial(_describe, context, broken_runners)
    return context.decide(_COMMAND_SEARCH, len(statements) - len(questions), questions, describe)


def _read_manifests(
    history: FileHistory, runners: Collection[str]
) -> Iterator[tuple[FileVersion, str, bytes | CheckError]]:
    """Yield each version of these runners' manifests, with its runner and its contents or its read error."""
    names = [name for name in history.files_by_name if find_script_runner(name) in runners] if runners else []
    paths = sorted(path for name in names for path in history.files_by_name[name])
    for version, data in history.read_versions(version for path in paths for version in history.list_versions(path)):
        yield version, find_script_runner(version.path) or "", data


@lru_cache(maxsize=2)  # One change to a manifest may make many commands stale.
def _parse_scripts(path: str, text: str) -> dict[str, str] | None:
    """Return the scripts of a manifest, or None if it does not parse."""
    try:
        return read_scripts(path, text)
    except CheckError:
        return None


def _is_defined(name: str, names: Collection[str]) -> bool:
    """Tell whether a name is among the names, or matches a pattern rule such as `test-%`."""
    if name in names:
        return True
    patterns = (other.replace("*", "%").split("%") for other in names if "%" in other or "*" in other)
    return any(any(parts) and name.startswith(parts[0]) and name.endswith(parts[-1]) for parts in patterns)


def _find_evidence(past: Past, questions: Sequence[Question]) -> dict[Question, Evidence]:
    sources: dict[_Script, dict[str, CommitSet]] = {question.subject: defaultdict(int) for question in questions}
    for version, runner, data in _read_manifests(past.timeline, {script.runner for script in sources}):
        if is_foreign(version.path):
            continue
        if isinstance(data, CheckError):
            past.open_questions.update(question for question in questions if question.subject.runner == runner)
            continue
        names = _parse_scripts(version.path, decode_text(data)) or {}
        patterns = [name for name in names if "%" in name or "*" in name]
        for script, commits_by_path in sources.items():
            if script.runner == runner and (script.name in names or _is_defined(script.name, patterns)):
                commits_by_path[version.path] |= version.commits
    return past.keep_stated({question: sources[question.subject] for question in questions}, _is_stated)


def _is_stated(question: Question, text: str) -> bool:
    """Tell whether a line of a document has the script's name, and a program that runs it."""
    runner, name = question.subject
    return any((program, name) in _index_calls(text) for program in _PROGRAMS_BY_RUNNER.get(runner, ("",)))


@lru_cache(maxsize=1)  # Many questions ask about one text in turn.
def _index_calls(text: str) -> set[tuple[str, str]]:
    """Return a (program, word) pair for each runner and word that share a line. Each word also pairs with ""."""
    calls: set[tuple[str, str]] = set()
    for line in text.split("\n"):
        words = set(_COMMAND_WORD.findall(line))
        calls.update(product(["", *words.intersection(_PROGRAMS)], words))
    return calls


def _explain(past: Past, question: Question, answer: Answer) -> dict[str, Any]:
    """Return the `successor`: a new script with the same body, or else with a similar name."""
    name = question.subject.name
    path = answer.sources[0]
    old_scripts = _parse_scripts(path, past.read_text_before(answer, path)) or {}
    scripts = _parse_scripts(path, past.read_text_after(answer, path)) or {}
    new_names = [other for other in scripts if other not in old_scripts]
    with_same_body = (other for other in new_names if scripts[other] and scripts[other] == old_scripts.get(name))
    return {"successor": next(with_same_body, None) or find_closest_match(name, new_names[:_MAX_SIMILAR_NAMES])}


_COMMAND_SEARCH = HistorySearch(_find_evidence, _explain)


def _describe(
    context: StatementContext, broken_runners: Collection[str], answered: list[tuple[CommandStatement, Answer]]
) -> Iterator[StaleStatement]:
    for statement, answer in answered:
        stale = build_stale_statement(statement, answer)._replace(actual=answer.details["successor"])
        if statement.runner in broken_runners:
            yield stale._replace(doubt="a manifest that may define it does not parse")
        elif not _runs_dependency(context, statement, stale.source):
            yield stale


def _runs_dependency(context: StatementContext, statement: CommandStatement, manifest: str) -> bool:
    """Tell whether the name is that of a dependency, whose program pnpm, yarn, bun or uv runs if no script has it."""
    if statement.runner not in ("npm", "python") or statement.quote.text.startswith("npm"):
        return False
    if not context.tree.is_regular_file(manifest):
        return False
    try:
        declarations = read_declarations(manifest, decode_text(context.tree.read(manifest)))
    except CheckError:
        return False
    # A code span that has only the project's name may mean the project, and not its program.
    is_alone = statement.quote.document.source.text.startswith("`", statement.quote.span.end)
    return any(item.name == statement.name and (item.role == "dependency" or is_alone) for item in declarations)
