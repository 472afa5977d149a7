"""Follow a file or a folder through its renames."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from typing import Any

from tallymark.facts.statements.context import StatementContext
from tallymark.facts.statements.past import Past
from tallymark.facts.statements.path_matching import find_path_commits, iter_matches, split_glob
from tallymark.facts.statements.questions import Answer, Evidence, HistorySearch, Question
from tallymark.model.limits import MAX_RENAME_STEPS

_MAX_MATCHES = 200


def explain_removal(past: Past, question: Question, answer: Answer) -> dict[str, Any]:
    """Return the `new_path` of the answer's first source if it was renamed, and for a folder one `file` that it had."""
    source = answer.sources[0]
    renames = past.find_renames(answer)
    if not source.endswith("/"):
        new_path = renames.get(source)
        return {"new_path": None if new_path and _is_name_reused(past, new_path, answer) else new_path}
    commit_set = past.timeline.get_commit_set(answer.true_at)
    files = past.timeline.iter_files_under(source.rstrip("/"))
    old_files = [path for path in files if past.timeline.find_file_commits(path) & commit_set]
    return {"new_path": _find_new_folder(source, old_files, renames), "file": old_files[0]}


def _is_name_reused(past: Past, path: str, answer: Answer) -> bool:
    """Tell whether a path was removed after the answer's change and then added again, perhaps for another file."""
    if not answer.false_since:
        return False
    timeline = past.timeline
    renaming_commit = answer.false_since.hash
    additions = timeline.list_additions(timeline.find_file_commits(path))
    other_additions = (commit for commit in additions if commit != renaming_commit)
    return any(timeline.find_end(timeline.get_commit_set(renaming_commit), commit) for commit in other_additions)


def _find_new_folder(folder: str, old_files: Sequence[str], renames: Mapping[str, str]) -> str | None:
    """Return the folder to which more than half of a folder's files moved, under the same names."""
    new_folders: Counter[str] = Counter()
    for path in old_files:
        rest = path.removeprefix(folder)
        if renames.get(path, "").endswith(f"/{rest}"):
            new_folders[renames[path].removesuffix(rest)] += 1
    # Git pairs no empty file, such as `__init__.py`, so those are not counted against a folder.
    file_count = sum(not path.endswith(("/__init__.py", "/.gitkeep", "/.keep")) for path in old_files)
    return next((new_folder for new_folder, count in new_folders.items() if 2 * count > file_count), None)


def _find_evidence(past: Past, questions: Sequence[Question]) -> dict[Question, Evidence]:
    return {item: Evidence({item.subject: find_path_commits(past.timeline, item.subject)}) for item in questions}


_REMOVAL_SEARCH = HistorySearch(_find_evidence, explain_removal)


def find_past_existence(context: StatementContext, paths: Collection[str]) -> dict[str, bool]:
    """Tell of each missing path whether a commit had it. One is left out if the clone lacks the history for that."""
    answers = context.ask(_REMOVAL_SEARCH, [Question("removal", "", path) for path in paths])
    return {question.subject: answer is not None for question, answer in answers.items()}


def follow_renames(context: StatementContext, paths: Collection[str]) -> dict[str, str]:
    """Return the present path of each of these that exists or was renamed. A folder's path ends in a slash."""
    present_paths = {}
    latest_paths = {path: path for path in paths}
    for _ in range(MAX_RENAME_STEPS):
        questions = {}
        for path, latest_path in latest_paths.items():
            if context.now.has_path(latest_path):
                present_paths[path] = latest_path
            else:
                questions[path] = Question("removal", "", latest_path)
        answers = context.ask(_REMOVAL_SEARCH, questions.values())
        latest_paths = {}
        for path, question in questions.items():
            answer = answers.get(question)
            if answer and answer.details["new_path"]:
                latest_paths[path] = answer.details["new_path"]
    return present_paths


def _find_written_evidence(past: Past, questions: Sequence[Question]) -> dict[Question, Evidence]:
    """Return the commits of each path that a subject, which is a document and a path in it, could ever mean."""
    evidence = {}
    for question in questions:
        matches = islice(iter_matches(past.timeline, *question.subject), _MAX_MATCHES)
        evidence[question] = Evidence({match: find_path_commits(past.timeline, match) for match in matches})
    return evidence


_WRITTEN_PATH_SEARCH = HistorySearch(_find_written_evidence, explain_removal)


def match_renamed_words(
    context: StatementContext, document: str, removed: Collection[str], added: Collection[str]
) -> dict[str, str]:
    """Return the present path for each removed word that names a renamed path, and each added word that names it."""
    added_by_path: dict[str, list[str]] = {}
    for word in sorted(added):
        path, pattern = split_glob(word)
        for match in islice(iter_matches(context.now, document, path), _MAX_MATCHES):
            added_by_path.setdefault(match + pattern, []).append(word)
    if not added_by_path:
        return {}
    paths: dict[str, str] = {}
    for word, new_path in _follow_written_paths(context, document, removed).items():
        if new_path in added_by_path:
            paths |= dict.fromkeys([word, *added_by_path[new_path]], new_path)
    return paths


def _follow_written_paths(context: StatementContext, document: str, words: Collection[str]) -> dict[str, str]:
    """Return the present path or glob for each word of a document that names nothing now, since it was renamed."""
    questions = {}
    for word in sorted(words):
        path, _ = split_glob(word)
        if path and not any(iter_matches(context.now, document, path)):
            questions[word] = Question("written removal", "", (document, path))
    answers = context.ask(_WRITTEN_PATH_SEARCH, questions.values())
    next_paths = {word: answer.details["new_path"] for word in questions if (answer := answers.get(questions[word]))}
    present_paths = follow_renames(context, set(next_paths.values()) - {None})
    return {
        word: present_paths[path] + split_glob(word)[1] for word, path in next_paths.items() if path in present_paths
    }
