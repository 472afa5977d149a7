"""Parse tallymark.yaml into a Config."""

import posixpath
from collections.abc import Iterator

from tallymark.git.tree import Tree
from tallymark.model import limits
from tallymark.model.config import APPEND_ONLY_MODES, DEFAULT_APPEND_ONLY_MODE, AppendOnlyMode, Config
from tallymark.model.document import SourceText
from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.model.options import parse_timeout
from tallymark.model.paths import CONFIG_PATH
from tallymark.parse.config_nodes import ConfigFile, get_keyword
from tallymark.parse.config_sections import (
    read_accept_settings,
    read_agents_config,
    read_disclosure_scope,
    read_field_rules,
    read_stale_scope,
)
from tallymark.parse.files import decode_text_strictly
from tallymark.util.git_urls import expand_git_address, strip_url_credentials
from tallymark.util.regexes import lazy_regex

MISNAMED_CONFIG_FILE = "tallymark.yml"

_TOP_LEVEL_KEYS = (
    "format",
    "entries",
    "exclude",
    "repositories",
    "timeout",
    "append-only",
    "watch",
    "fields",
    "accept",
    "disclosure",
    "stale",
    "agents",
)
# Matches `entries` or `open questions`.
_WATCHED_NOUN = lazy_regex(r"[^\W\d_][\w' -]{0,79}")


def read_config(tree: Tree) -> Config:
    """Return the settings in a tree's tallymark.yaml, or the defaults if it has none."""
    if CONFIG_PATH not in tree.files:
        if MISNAMED_CONFIG_FILE in tree.files:
            raise make_misnamed_config_error()
        return Config()
    data = tree.read(tree.require_tracked_file(CONFIG_PATH))
    return parse_config(data, is_regular_file=tree.is_regular_file(CONFIG_PATH))


def parse_config(data: bytes, is_regular_file: bool = True) -> Config:
    """Parse the bytes of tallymark.yaml, and raise CheckError for the first mistake that is found.

    `is_regular_file` is false for a symlink, for which no edits are offered.
    """
    file = ConfigFile(SourceText(CONFIG_PATH, decode_text_strictly(CONFIG_PATH, data)))
    _check_format_version(file)
    file.reject_unknown_keys(file.pairs, _TOP_LEVEL_KEYS)
    return Config(
        entries=_read_entries_paths(file),
        exclude=tuple(pattern for pattern, _ in file.require_texts("exclude", file.get_setting("exclude"))),
        repositories=_read_repositories(file),
        timeout=_read_timeout(file),
        append_only=_read_append_only_mode(file),
        is_append_only_set=file.get_setting("append-only") is not None,
        watched_nouns=tuple(_read_watched_nouns(file)),
        field_rules=tuple(read_field_rules(file)),
        accept=tuple(read_accept_settings(file, is_regular_file)),
        disclosure=read_disclosure_scope(file),
        stale=read_stale_scope(file),
        agents=read_agents_config(file),
        text=file.source.text,
    )


def make_misnamed_config_error() -> CheckError:
    """Return the error for a repository that has tallymark.yml instead of tallymark.yaml."""
    return CheckError(f"{MISNAMED_CONFIG_FILE} is not read", f"rename it to {CONFIG_PATH}", Place(MISNAMED_CONFIG_FILE))


def normalize_entries_path(path: str, place: Place | None = None) -> str:
    """Return the path of an entry file or folder as git spells it. Raise CheckError if it leaves the repository."""
    normalized = posixpath.normpath(path.replace("\\", "/").lstrip("/"))
    if normalized.split("/")[0] == "..":
        message = f"the entries `{path}` are not a file or folder inside the repository"
        raise CheckError(message, "name one that is", place)
    return normalized


def _check_format_version(file: ConfigFile) -> None:
    node = file.get_setting("format")
    if node and file.require_text("format", node) != "1":
        hint = "upgrade tallymark, or write `format: 1`"
        raise CheckError(f"this version reads format 1, not `{node.value}`", hint, file.get_place(node))


def _read_entries_paths(file: ConfigFile) -> dict[str, Place]:
    items = file.require_texts("entries", file.get_setting("entries"))
    return {normalize_entries_path(path, place): place for path, place in items}


def _read_repositories(file: ConfigFile) -> dict[str, str]:
    """Return the URL of each repository, by its name."""
    node = file.get_setting("repositories")
    if node is None:
        return {}
    urls = {}
    for name, pair in file.require_mapping("repositories", node).items():
        address = file.require_text(name, pair.node)
        url = expand_git_address(address)
        if not url:
            message = f"`{strip_url_credentials(address)}` is no https, ssh or file address"
            hint = "write owner/name for GitHub, or give the address that `git clone` takes"
            raise CheckError(message, hint, file.get_place(pair.node))
        urls[name] = url
    return urls


def _read_timeout(file: ConfigFile) -> float:
    node = file.get_setting("timeout")
    if node is None:
        return limits.DEFAULT_TIMEOUT_SECONDS
    return parse_timeout(file.require_text("timeout", node), file.get_place(node))


def _read_append_only_mode(file: ConfigFile) -> AppendOnlyMode:
    node = file.get_setting("append-only")
    if node is None:
        return DEFAULT_APPEND_ONLY_MODE
    for mode in APPEND_ONLY_MODES:
        if get_keyword(node) == mode:
            return mode
    raise CheckError("`append-only` is not ids, text or off", "write one of them", file.get_place(node))


def _read_watched_nouns(file: ConfigFile) -> Iterator[str]:
    node = file.get_setting("watch")
    if node is None or get_keyword(node) == "off":
        return
    for text, place in file.require_texts("watch", node):
        for noun in filter(None, map(str.strip, text.split(","))):
            if not _WATCHED_NOUN.fullmatch(noun):
                raise CheckError(f"`{noun}` is no noun to watch", "write words, such as `watch: [entries]`", place)
            yield noun
