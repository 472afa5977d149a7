"""Follow a file or a folder through its renames."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from tallymark.facts.statements.context import StatementContext
from tallymark.facts.statements.past import Past
from tallymark.facts.statements.path_matching import find_path_commits
from tallymark.facts.statements.questions import Answer, Evidence, HistorySearch, Question
from tallymark.model.limits import MAX_RENAME_STEPS


def explain_removal(past: Past, question: Question, answer: Answer) -> dict[str, Any]:
    """Return the `new_path` of the answer's first source if it was renamed, and for a folder one `file` that it had."""
    source = answer.sources[0]
    renames = past.find_renames(answer)
    if not source.endswith("/"):
        return {"new_path": renames.get(source)}
    commit_set = past.timeline.get_commit_set(answer.true_at)
    files = past.timeline.iter_files_under(source.rstrip("/"))
    old_files = [path for path in files if past.timeline.find_file_commits(path) & commit_set]
    return {"new_path": _find_new_folder(source, old_files, renames), "file": old_files[0]}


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
