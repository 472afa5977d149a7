"""Lefthook. The step is one of its `scripts`, since it skips `commands` for a push in which it sees no changed file."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path, PurePosixPath
from typing import Any

from tallymark.hooks.hook_folder import HookFolder, read_or_empty
from tallymark.hooks.managers.manager import SCRIPT_NAME, STEP_COMMENT, HookManager, build_stdin_prologue
from tallymark.hooks.managers.settings_edits import (
    YamlFile,
    append_toml,
    make_layout_error,
    nest_yaml,
    read_settings,
    remove_toml,
)
from tallymark.model.errors import CheckError

# In the order in which lefthook looks for them. A file of local settings may be the only one.
_SETTINGS_PATHS = [
    f"{name}{kind}{extension}"
    for kind, extension, name in product(
        ("", "-local"), (".yml", ".yaml", ".json", ".jsonc", ".toml"), ("lefthook", ".lefthook", ".config/lefthook")
    )
]
# Our step sets this when its input is empty. Only the settings tell whether git sent nothing or lefthook withheld it.
EMPTY_INPUT_VARIABLE = "TALLYMARK_EMPTY_LEFTHOOK_INPUT"
_KEYS = ("pre-push", "scripts")
_YAML_ENTRY = f"{SCRIPT_NAME}: {STEP_COMMENT}\n  runner: sh\n  use_stdin: true\n"
_TOML_STEP = f'[pre-push.scripts."{SCRIPT_NAME}"] {STEP_COMMENT}\nrunner = "sh"\nuse_stdin = true\n'
_JSON_STEP = json.dumps({"pre-push": {"scripts": {SCRIPT_NAME: {"runner": "sh", "use_stdin": True}}}}, indent=2)


class Lefthook(HookManager):
    """Lefthook's main settings file."""

    name = "lefthook"
    script_prologue = build_stdin_prologue(f"export {EMPTY_INPUT_VARIABLE}=1 # Nothing to push, or no `use_stdin`.")

    def __init__(self, root: Path, settings_path: str) -> None:
        super().__init__(root, settings_path)
        self._format = PurePosixPath(settings_path).suffix.removeprefix(".").removesuffix("c")
        self.step = {"toml": _TOML_STEP, "json": _JSON_STEP}.get(self._format, nest_yaml(_KEYS, _YAML_ENTRY))
        self.input_remedy = f"in {settings_path}, give the job `use_stdin: true`"
        source_folder = None
        with suppress(CheckError):  # `add_step` reports it.
            source_folder = read_settings(settings_path, read_or_empty(root / settings_path)).get("source_dir")
        self.script_path = PurePosixPath(str(source_folder or ".lefthook"), "pre-push", SCRIPT_NAME).as_posix()

    def add_step(self, settings: bytes) -> bytes:
        if self._format == "json":  # It may have comments, which no parser of ours reads.
            if SCRIPT_NAME.encode() not in settings:
                raise make_layout_error(self.settings_path)
            return settings
        hook = read_settings(self.settings_path, settings).get("pre-push")
        _require_usable_hook(hook if isinstance(hook, dict) else {})
        if SCRIPT_NAME in str(hook):
            return settings
        if self._format == "toml":
            return append_toml(self.settings_path, settings, _TOML_STEP)
        return YamlFile(self.settings_path, settings).add_lines(_KEYS, _YAML_ENTRY)

    def remove_step(self, settings: bytes) -> bytes:
        if self._format == "json":
            return settings
        if self._format == "toml":
            return remove_toml(settings, _TOML_STEP)
        file = YamlFile(self.settings_path, settings)
        pairs = file.find_pairs([*_KEYS, SCRIPT_NAME])
        if len(pairs) <= len(_KEYS) or not file.is_first_on_line(pairs[-1].key_span.start):
            return settings
        while len(pairs) > 1 and len(pairs[-2].node.value) == 1:  # The parent would be left empty.
            pairs.pop()
        return file.remove_block(pairs[-1].key_span.start)

    def is_set_up(self, hooks: HookFolder) -> bool:
        return hooks.is_run_by_lefthook

    def is_sure_to_pass_input(self) -> bool:
        """Tell whether the settings, local ones included, give our step git's input. False if some are not read."""
        try:
            files = [read_settings(path, read_or_empty(self.root / path)) for path in _SETTINGS_PATHS]
        except CheckError:
            return False
        if os.environ.get("LEFTHOOK_CONFIG") or any(file.get("extends") or file.get("remotes") for file in files):
            return False
        hooks = [file["pre-push"] for file in files if isinstance(file.get("pre-push"), dict)]
        choices = [_is_true(job["use_stdin"]) for job in _iter_our_jobs(hooks) if "use_stdin" in job]
        return bool(choices) and all(choices) and not _has_competing_reader(hooks)


def find_lefthook(root: Path, hooks: HookFolder) -> Lefthook | None:
    """Return lefthook's settings, if the tree has them or lefthook wrote the pre-push hook."""
    for path in _SETTINGS_PATHS:
        if (root / path).is_file():
            return Lefthook(root, path)
    return Lefthook(root, _SETTINGS_PATHS[0]) if hooks.is_run_by_lefthook else None


def _require_usable_hook(hook: dict[str, Any]) -> None:
    """Raise if the settings of `pre-push` would keep the step from running, or from getting git's input."""
    if _is_true(hook.get("skip")):
        raise CheckError("`pre-push` has `skip: true`", "take that out")
    if _has_competing_reader([hook]):
        message = "another job has `use_stdin`, and of jobs that run in parallel only one gets git's input"
        raise CheckError(message, "take `parallel` out of `pre-push`")


def _has_competing_reader(hooks: list[dict[str, Any]]) -> bool:
    """Tell whether another job that reads standard input may run at the same time as ours."""
    our_jobs = {id(job) for job in _iter_our_jobs(hooks)}
    has_other_reader = any(_is_true(job.get("use_stdin")) for job in _iter_mappings(hooks) if id(job) not in our_jobs)
    return has_other_reader and any(_is_true(hook.get("parallel")) for hook in hooks)


def _iter_our_jobs(hooks: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Yield the settings of our script, whether it is listed under `scripts` or under `jobs`."""
    for mapping in _iter_mappings(hooks):
        if isinstance(mapping.get(SCRIPT_NAME), dict):
            yield mapping[SCRIPT_NAME]
        elif mapping.get("script") == SCRIPT_NAME:
            yield mapping


def _iter_mappings(data: Any) -> Iterator[dict[str, Any]]:
    """Yield each mapping in the data, at any depth."""
    if isinstance(data, dict):
        yield data
        data = list(data.values())
    if isinstance(data, list):
        for value in data:
            yield from _iter_mappings(value)


def _is_true(value: object) -> bool:
    return str(value).lower() == "true"
