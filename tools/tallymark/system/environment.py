"""The environment that a record's commands get, and the secrets in ours that no output may show."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache

from tallymark.system.processes import KEY_VARIABLE
from tallymark.system.run_environment import build_run_environment
from tallymark.util.regexes import lazy_regex
from tallymark.util.secret_detectors import Leak, mask_secrets
from tallymark.util.secret_variables import find_url_passwords, is_secret_variable, list_embedded_secrets

# The token that the workflow and the action give git.
_FETCH_TOKEN = "FETCH_TOKEN"
_WITHHELD = ("BASH_ENV", "ENV", "CDPATH", "SHELLOPTS", "BASHOPTS", KEY_VARIABLE, _FETCH_TOKEN)
# A setting by which git logs in: `credential.https://github.com.helper`, `http.extraheader`.
_LOGIN_SETTING = lazy_regex(r"(?i)credential\..*|http\.(?:.*\.)?extraheader")
_SETTING_VARIABLE = lazy_regex(r"GIT_CONFIG_(?:COUNT|KEY_[0-9]+|VALUE_[0-9]+)")
# Git passes the settings of `git -c` to a hook in this variable, each quoted as `'name'='value'`.
_OPTIONS_VARIABLE = "GIT_CONFIG_PARAMETERS"
_QUOTED_OPTION = lazy_regex(r"(?:'[^']*+'|\\.|=)++")
# A shorter value is too likely to be printed by chance.
_SHORTEST_SECRET = 8


def build_command_environment() -> dict[str, str]:
    """Return our environment without the signing key, git's credentials, and what would change the shell."""
    environment = {name: value for name, value in build_run_environment().items() if name not in _WITHHELD}
    if _OPTIONS_VARIABLE in environment:
        options = _QUOTED_OPTION.findall(environment[_OPTIONS_VARIABLE])
        environment[_OPTIONS_VARIABLE] = " ".join(one for one in options if not _LOGIN_SETTING.match(one, 1))
    settings = list(_list_git_settings())
    kept = [(key, value) for key, value in settings if not _LOGIN_SETTING.fullmatch(key)]
    if kept != settings:
        environment = {name: value for name, value in environment.items() if not _SETTING_VARIABLE.fullmatch(name)}
        environment["GIT_CONFIG_COUNT"] = str(len(kept))
        for index, (key, value) in enumerate(kept):
            environment |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return environment


def _list_git_settings() -> Iterator[tuple[str, str]]:
    """List the settings that git takes from GIT_CONFIG_COUNT and its numbered variables."""
    count = os.environ.get("GIT_CONFIG_COUNT", "").strip()
    for index in range(min(int(count), len(os.environ)) if count.isdecimal() else 0):
        yield os.environ.get(f"GIT_CONFIG_KEY_{index}", ""), os.environ.get(f"GIT_CONFIG_VALUE_{index}", "")


def list_secret_values() -> set[str]:
    """Return the value of each variable whose name suggests a secret, unless it is a file's path."""
    return {
        value
        for name, value in os.environ.items()
        if len(value) >= _SHORTEST_SECRET and is_secret_variable(name) and not os.path.exists(value)
    }


@lru_cache(maxsize=1024)
def _list_secrets_within(value: str) -> list[str]:
    """Return the passwords in a variable such as DATABASE_URL. One that is also its user or host is no secret."""
    secrets = list_embedded_secrets(value) if "=" in value or "@" in value else []
    return [secret for secret in secrets if len(secret) >= _SHORTEST_SECRET and value.count(secret) == 1]


def mask_environment_secrets(text: str) -> str:
    """Return the text without the environment's secrets, and without a password in an address."""
    if len(text) < _SHORTEST_SECRET:
        return text
    leaks = list(find_url_passwords(text))
    secrets = list_secret_values().union(*map(_list_secrets_within, os.environ.values()))
    for spelling in (one for value in secrets for one in _list_spellings(value) if one in text):
        leaks += (Leak(*match.span(), "a secret") for match in re.finditer(re.escape(spelling), text))
    return mask_secrets(text, sorted(leaks))


@lru_cache(maxsize=256)
def _list_spellings(secret: str) -> set[str]:
    """Return the forms in which a program may print it: a line at a time, in JSON or a URL, or as a shell would."""
    import json
    from urllib.parse import quote, quote_plus

    raw = os.fsencode(secret)
    lines = (line.strip() for line in secret.splitlines())
    spellings = {secret, *lines, json.dumps(secret)[1:-1], quote(raw), quote(raw, safe=""), quote_plus(raw)}
    spellings |= {" ".join(secret.split()), secret.replace("'", "'\\''")}
    return {spelling for spelling in spellings if len(spelling) >= _SHORTEST_SECRET}
