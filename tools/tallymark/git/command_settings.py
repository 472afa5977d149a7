"""Keep the user's and the clone's git settings from changing what git prints for a record's commands.

A setting of the user's is left out of a copy of their configuration. Git cannot be told to skip the clone's own, so
those are set back to their defaults. All that git needs in order to work, such as logins and proxies, is kept.
"""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from tallymark.git.repository import Repository
from tallymark.git.settings import TRUST_SETTING
from tallymark.system.environment import GIT_OPTIONS_VARIABLE, remove_git_settings
from tallymark.util.regexes import lazy_regex

# What git does when each of these is not set. Git lists a setting's section and its last name in lower case.
_DEFAULTS = {
    "blame.blankboundary": "false",
    "blame.coloring": "none",
    "blame.date": "iso",
    "blame.ignorerevsfile": "",
    "blame.markignoredlines": "false",
    "blame.markunblamablelines": "false",
    "blame.showemail": "false",
    "blame.showroot": "false",
    "branch.sort": "refname",
    "color.branch": "auto",
    "color.diff": "auto",
    "color.grep": "auto",
    "color.showbranch": "auto",
    "color.status": "auto",
    "color.ui": "auto",
    "column.branch": "never",
    "column.clean": "never",
    "column.status": "never",
    "column.tag": "never",
    "column.ui": "never",
    "core.abbrev": "auto",
    "core.bigfilethreshold": "512m",
    "core.quotepath": "true",
    "core.whitespace": "blank-at-eol,blank-at-eof,space-before-tab",
    "diff.algorithm": "default",
    "diff.autorefreshindex": "true",
    "diff.color": "auto",
    "diff.context": "3",
    "diff.dirstat": "changes,noncumulative,3",
    "diff.dstprefix": "b/",
    "diff.ignoresubmodules": "none",
    "diff.indentheuristic": "true",
    "diff.interhunkcontext": "0",
    "diff.mnemonicprefix": "false",
    "diff.noprefix": "false",
    "diff.orderfile": os.devnull,
    "diff.relative": "false",
    "diff.renamelimit": "1000",
    "diff.renames": "true",
    "diff.srcprefix": "a/",
    "diff.submodule": "short",
    "diff.suppressblankempty": "false",
    "format.pretty": "medium",
    "grep.column": "false",
    "grep.extendedregexp": "false",
    "grep.fallbacktonoindex": "false",
    "grep.fullname": "false",
    "grep.linenumber": "false",
    "grep.patterntype": "default",
    "i18n.commitencoding": "UTF-8",
    "i18n.logoutputencoding": "UTF-8",
    "log.abbrevcommit": "false",
    "log.date": "default",
    "log.decorate": "auto",
    "log.diffmerges": "separate",
    "log.follow": "false",
    "log.mailmap": "true",
    "log.showroot": "true",
    "log.showsignature": "false",
    "mailmap.blob": "",
    "mailmap.file": os.devnull,
    "status.aheadbehind": "true",
    "status.branch": "false",
    "status.color": "auto",
    "status.displaycommentprefix": "false",
    "status.relativepaths": "true",
    "status.renamelimit": "1000",
    "status.renames": "true",
    "status.short": "false",
    "status.showstash": "false",
    "status.showuntrackedfiles": "normal",
    "status.submodulesummary": "false",
    "submodule.recurse": "false",
    "tag.sort": "refname",
}
# These apply whatever is set. Git reads the user's attributes file without being told to, and its advice on a sparse
# index would pass for a warning.
_FIXED_SETTINGS = {"core.attributesfile": os.devnull, "advice.sparseindexexpanded": "false"}
# A setting in a section that is all about output: `log.date`, `diff.pdf.textconv`, `alias.st`.
_OUTPUT_SETTING = lazy_regex(
    r"(?:alias|blame|color|column|diff|format|grep|i18n|log|mailmap|notes|pager|pretty|status|versionsort)\."
)
# A setting that cannot be overridden: `diff.external`, `diff.pdf.textconv`, `versionsort.suffix`.
_UNRESETTABLE_SETTING = lazy_regex(
    r"diff\.(?:external|.+\..+|stat\w+width|wordregex)$|log\.\w+decoration|versionsort\."
)
# `include.path` or `includeif.gitdir:~/work/.path`. Git lists the settings of the included file after it.
_INCLUDE_SETTING = lazy_regex(r"include(?:if\..*)?\.path")
_USER_SCOPES = ("system", "global", "unknown")  # Apple's git gives the last for the settings that come with Xcode.
_CLONE_SCOPES = ("local", "worktree")


class GitSetting(NamedTuple):
    """One line of git's configuration."""

    scope: str
    name: str
    value: str | None  # None for a name that stands alone, which means true.


def read_git_settings(repository: Repository) -> list[GitSetting]:
    """Return all the settings that apply in a repository, in the order in which git reads them."""
    fields = repository.git.run_lines("config", "-z", "--list", "--show-scope")
    settings = []
    for scope, line in zip(fields[::2], fields[1::2], strict=True):
        name, separator, value = line.partition("\n")
        settings.append(GitSetting(scope, name, value if separator else None))
    return settings


def has_unresettable_output_setting(settings: Iterable[GitSetting]) -> bool:
    """Tell whether the clone has a setting that changes git's output, and that cannot be overridden."""
    return any(setting.scope in _CLONE_SCOPES and _UNRESETTABLE_SETTING.match(setting.name) for setting in settings)


def hide_output_settings(environment: Mapping[str, str], settings: list[GitSetting], folder: Path) -> dict[str, str]:
    """Return the environment in which git prints as it does by default. It may refer to a new file in `folder`."""
    result = remove_git_settings(environment, _is_output_setting)
    user_settings = [setting for setting in settings if setting.scope in _USER_SCOPES]
    if any(_is_output_setting(setting.name) for setting in user_settings):
        file = folder / f"gitconfig-{os.urandom(8).hex()}"
        file.write_bytes(_format_kept_settings(user_settings).encode(errors="surrogateescape"))
        result |= {"GIT_CONFIG_GLOBAL": str(file), "GIT_CONFIG_NOSYSTEM": "1"}
    names = (setting.name for setting in settings if setting.scope not in _USER_SCOPES)
    defaults = {name: _DEFAULTS[name] for name in names if name in _DEFAULTS}
    options = [f"'{name}={value}'" for name, value in (defaults | _FIXED_SETTINGS).items()]
    result[GIT_OPTIONS_VARIABLE] = " ".join([result.get(GIT_OPTIONS_VARIABLE, ""), *options]).strip()
    return result


def _is_output_setting(name: str) -> bool:
    return name.lower() in _DEFAULTS or _OUTPUT_SETTING.match(name.lower()) is not None


def _format_kept_settings(settings: Iterable[GitSetting]) -> str:
    """Return the text of a configuration file with those of the settings that do not change git's output."""
    lines = []
    for _, name, value in settings:
        # Trust may come from an `includeIf` for this clone alone, and the file applies to every repository.
        if _is_output_setting(name) or _INCLUDE_SETTING.fullmatch(name) or name == TRUST_SETTING:
            continue
        section, _, rest = name.partition(".")
        subsection, has_subsection, key = rest.rpartition(".")
        lines.append(f"[{section} {_quote(subsection)}]\n" if has_subsection else f"[{section}]\n")
        lines.append(f"{key}\n" if value is None else f"{key} = {_quote(value)}\n")
    return "".join(lines)


def _quote(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'
