"""The pre-commit framework, and prek, which reads the same settings. The step is a local hook."""

import re
from pathlib import Path
from typing import Any

from tallymark.edit.changes import detect_line_ending
from tallymark.hooks.hook_folder import HookFolder
from tallymark.hooks.managers.manager import SCRIPT_NAME, STEP_COMMENT, HookManager
from tallymark.hooks.managers.settings_edits import (
    YamlFile,
    append_toml,
    nest_yaml,
    read_settings,
    remove_toml,
    require_addition,
)
from tallymark.model.paths import TALLYMARK_DIR
from tallymark.parse.yaml_text import to_plain_data

_SETTINGS_PATHS = ("prek.toml", ".pre-commit-config.yaml", ".pre-commit-config.yml")
_SCRIPT_PATH = f"{TALLYMARK_DIR}/{SCRIPT_NAME}"
# Without `pre-push` in this list, a plain `pre-commit install` writes no pre-push hook.
_TYPES_KEY = "default_install_hook_types"
_YAML_TYPES = f"{_TYPES_KEY}: [pre-commit, pre-push] # For tallymark.\n"
_TOML_TYPES = f'{_TYPES_KEY} = ["pre-commit", "pre-push"] # For tallymark.\n'
_YAML_REPOSITORY = f"""\
- repo: local
  hooks:
    - id: tallymark {STEP_COMMENT}
      name: tallymark
      entry: sh {_SCRIPT_PATH}
      language: system
      stages: [pre-push]
      always_run: true
      pass_filenames: false
      verbose: true
"""
_TOML_REPOSITORY = f"""\
[[repos]]
repo = "local"

[[repos.hooks]]
id = "tallymark" {STEP_COMMENT}
name = "tallymark"
entry = "sh {_SCRIPT_PATH}"
language = "system"
stages = ["pre-push"]
always_run = true
pass_filenames = false
verbose = true
"""
# Matches `default_install_hook_types = ["pre-commit"`, up to the end of the list's last item.
_TOML_TYPES_LIST = re.compile(rf"""(?m)^{_TYPES_KEY} *= *\[[^\]]*["']""".encode())


class PreCommit(HookManager):
    """The settings of pre-commit or prek."""

    script_path = _SCRIPT_PATH
    script_prologue = "set -- --pre-commit"
    sees_every_ref = False  # It is told of the first only, and prek runs no step for a force push that only rewinds.

    def __init__(self, root: Path, settings_path: str) -> None:
        super().__init__(root, settings_path)
        self._is_toml = settings_path.endswith(".toml")
        self.name = "prek" if self._is_toml else "pre-commit or prek"
        self.input_remedy = f"in {settings_path}, make the entry `tallymark hook run --pre-commit`"
        yaml_step = _YAML_TYPES + nest_yaml(["repos"], _YAML_REPOSITORY)
        self.step = f"{_TOML_TYPES}\n{_TOML_REPOSITORY}" if self._is_toml else yaml_step

    def add_step(self, settings: bytes) -> bytes:
        data = read_settings(self.settings_path, settings)
        if not any(map(_has_our_hook, _as_list(data.get("repos")))):
            if self._is_toml:
                settings = append_toml(self.settings_path, settings, _TOML_REPOSITORY)
            else:
                settings = YamlFile(self.settings_path, settings).add_lines(["repos"], _YAML_REPOSITORY)
        if _TYPES_KEY not in data:
            return self._add_hook_types(settings)
        if "pre-push" not in _as_list(data[_TYPES_KEY]):
            return self._extend_hook_types(settings)
        return settings

    def remove_step(self, settings: bytes) -> bytes:
        if self._is_toml:
            return remove_toml(remove_toml(settings, _TOML_REPOSITORY), _TOML_TYPES)
        file = YamlFile(self.settings_path, settings)
        for pair in file.find_pairs(["repos"]):
            repositories = _as_list(pair.node.value)
            for repository in repositories:
                data = to_plain_data(repository)
                is_ours = SCRIPT_NAME in str(data) and _has_our_hook(data) and len(data["hooks"]) == 1
                if is_ours and file.is_first_on_line(repository.span.start):
                    settings = file.remove_block(repository.span.start)
                    if len(repositories) == 1:
                        after_colon = pair.key_span.end + 1
                        settings = YamlFile(self.settings_path, settings).replace_text(after_colon, after_colon, " []")
        return settings.replace(_YAML_TYPES.encode().replace(b"\n", detect_line_ending(settings)), b"")

    def is_set_up(self, hooks: HookFolder) -> bool:
        return hooks.is_run_by_pre_commit

    def _add_hook_types(self, settings: bytes) -> bytes:
        if self._is_toml:
            after = _TOML_TYPES.encode().replace(b"\n", detect_line_ending(settings)) + settings
            return require_addition(self.settings_path, settings, after, _TOML_TYPES)
        file = YamlFile(self.settings_path, settings)
        (repositories,) = file.find_pairs(["repos"])
        start = file.source.find_line_start(repositories.key_span.start)
        return require_addition(self.settings_path, settings, file.replace_text(start, start, _YAML_TYPES), _YAML_TYPES)

    def _extend_hook_types(self, settings: bytes) -> bytes:
        if self._is_toml:
            after = _TOML_TYPES_LIST.sub(rb'\g<0>, "pre-push"', settings)
            return require_addition(self.settings_path, settings, after, f'{_TYPES_KEY} = ["pre-push"]')
        file = YamlFile(self.settings_path, settings)
        (types,) = file.find_pairs([_TYPES_KEY])
        if not _as_list(types.node.value) or file.source.text[types.node.span.start] != "[":
            return file.add_lines([_TYPES_KEY], "- pre-push\n")
        end = _as_list(types.node.value)[-1].span.end
        after = file.replace_text(end, end, ", pre-push")
        return require_addition(self.settings_path, settings, after, f"{_TYPES_KEY}: [pre-push]")


def find_pre_commit(root: Path) -> PreCommit | None:
    """Return the settings of pre-commit or prek, if the tree has them."""
    return next((PreCommit(root, path) for path in _SETTINGS_PATHS if (root / path).is_file()), None)


def _has_our_hook(repository: object) -> bool:
    hooks = _as_list(repository.get("hooks")) if isinstance(repository, dict) else []
    return any(isinstance(hook, dict) and hook.get("id") == "tallymark" for hook in hooks)


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
