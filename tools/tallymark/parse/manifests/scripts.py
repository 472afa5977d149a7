"""Read the scripts, targets, recipes and tasks that a file defines."""

import posixpath
from typing import Any

from tallymark.parse.data_files import parse_data_file
from tallymark.parse.manifests.just import read_recipes
from tallymark.parse.manifests.make import read_targets
from tallymark.parse.manifests.support import normalize_text, report_wrong_shape, require_text
from tallymark.util.regexes import lazy_regex

_RUNNERS_BY_FILE_NAME = {
    "package.json": "npm",
    "pyproject.toml": "python",
    "Makefile": "make",
    "makefile": "make",
    "GNUmakefile": "make",
}
# `Taskfile.yml`, `taskfile.yaml` or `Taskfile.dist.yml`.
_TASKFILE_NAME = lazy_regex(r"[Tt]askfile(?:[._][\w.-]+)?\.ya?ml")


def find_script_runner(path: str) -> str | None:
    """Return what runs the scripts of a file: `npm`, `make`, `just`, `task` or `python`. Return None for any other."""
    name = posixpath.basename(path)
    if name.endswith(".mk"):
        return "make"
    if name.endswith(".just") or name.lower() in ("justfile", ".justfile"):
        return "just"
    if _TASKFILE_NAME.fullmatch(name):
        return "task"
    return _RUNNERS_BY_FILE_NAME.get(name)


def read_scripts(path: str, text: str) -> dict[str, str]:
    """Return the body of each script of a file, by its name and by each alias. Included files are not read.

    In the name of a make target, `%` stands for any text. Raise CheckError if the file does not parse or has an
    unexpected shape.
    """
    text = normalize_text(text)
    with report_wrong_shape(path):
        match find_script_runner(path):
            case "make":
                return read_targets(text)
            case "just":
                return read_recipes(text)
            case "npm":
                return _read_npm_scripts(parse_data_file(path, text))
            case "python":
                return _read_python_scripts(parse_data_file(path, text))
            case "task":
                return _read_tasks(parse_data_file(path, text))
    return {}


def _read_npm_scripts(data: Any) -> dict[str, str]:
    """Return the scripts of package.json. npm ignores one that is no string."""
    scripts = data.get("scripts") or {}
    return {name: body for name, body in scripts.items() if isinstance(body, str)}


def _read_python_scripts(data: Any) -> dict[str, str]:
    """Return the entry point of each command that pyproject.toml installs."""
    project = data.get("project", {})
    poetry = data.get("tool", {}).get("poetry", {})
    scripts = {}
    for table in (poetry.get("scripts", {}), project.get("gui-scripts", {}), project.get("scripts", {})):
        for name, entry_point in table.items():
            if isinstance(entry_point, dict):
                entry_point = entry_point.get("reference", entry_point.get("callable", ""))
            scripts[name] = require_text(entry_point)
    return scripts


def _read_tasks(data: Any) -> dict[str, str]:
    """Return the commands of each task of a Taskfile. An empty file or key is an empty string in YAML."""
    tasks = (data or {}).get("tasks") or {}
    bodies = {}
    bodies_by_alias: dict[str, str] = {}
    for name, task in tasks.items():
        bodies[name] = "\n".join(map(_get_command_text, _list_commands(task)))
        if isinstance(task, dict):
            aliases = task.get("aliases") or []
            if not isinstance(aliases, list):
                raise TypeError("the aliases are not a list")
            bodies_by_alias.update(dict.fromkeys(map(require_text, aliases), bodies[name]))
    return bodies_by_alias | bodies


def _list_commands(task: Any) -> list[Any]:
    """Return the commands of a task, which is a command, a list of them, or a mapping that has either."""
    if isinstance(task, dict):
        task = task.get("cmds") or task.get("cmd") or []
    return task if isinstance(task, list) else [task]


def _get_command_text(command: Any) -> str:
    """Return the shell text of a command, or the name of the task that it calls."""
    if isinstance(command, dict):
        command = command.get("cmd") or command.get("task")
    return command if isinstance(command, str) else ""
