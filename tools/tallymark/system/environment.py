"""Build the environment for a record's commands, and mask the secrets of our own environment in their output."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache

from tallymark.system.processes import KEY_VARIABLE
from tallymark.system.run_environment import build_run_environment
from tallymark.system.standard_environment import standardize_environment
from tallymark.util.regexes import lazy_regex
from tallymark.util.secret_detectors import Leak, mask_secrets
from tallymark.util.secret_variables import find_url_passwords, is_secret_variable, list_embedded_secrets

# The token that the workflow and the action give git.
_FETCH_TOKEN = "FETCH_TOKEN"
_WITHHELD_VARIABLES = ("BASH_ENV", "ENV", "CDPATH", "SHELLOPTS", "BASHOPTS", KEY_VARIABLE, _FETCH_TOKEN)
# A setting by which git logs in: `credential.https://github.com.helper`, `http.extraheader`.
_LOGIN_SETTING = lazy_regex(r"(?i)credential\..*|http\.(?:.*\.)?extraheader")
# `GIT_CONFIG_COUNT`, `GIT_CONFIG_KEY_0` or `GIT_CONFIG_VALUE_0`.
_SETTING_VARIABLE = lazy_regex(r"GIT_CONFIG_(?:COUNT|KEY_[0-9]+|VALUE_[0-9]+)")
# Git passes the settings of `git -c` to a hook in this variable, each quoted as `'name'='value'`.
GIT_OPTIONS_VARIABLE = "GIT_CONFIG_PARAMETERS"
# One of those settings: `'user.name'='Ann Lee'`.
_QUOTED_OPTION = lazy_regex(r"(?:'[^']*+'|\\.|=)++")
# A shorter value is too likely to be printed by chance.
_MIN_SECRET_LENGTH = 8


def build_command_environment() -> dict[str, str]:
    """Return our environment without the signing key, git's credentials, and what would change a command's output."""
    environment = {name: value for name, value in build_run_environment().items() if name not in _WITHHELD_VARIABLES}
    return standardize_environment(remove_git_settings(environment, _LOGIN_SETTING.fullmatch))


def remove_git_settings(environment: Mapping[str, str], is_unwanted: Callable[[str], object]) -> dict[str, str]:
    """Return the environment without some of the settings that it gives git. `is_unwanted` tests a setting's name."""
    result = dict(environment)
    if GIT_OPTIONS_VARIABLE in result:
        options = _QUOTED_OPTION.findall(result[GIT_OPTIONS_VARIABLE])
        result[GIT_OPTIONS_VARIABLE] = " ".join(option for option in options if not is_unwanted(_parse_name(option)))
    settings = list(_list_git_settings(environment))
    kept_settings = [(key, value) for key, value in settings if not is_unwanted(key)]
    if kept_settings != settings:
        result = {name: value for name, value in result.items() if not _SETTING_VARIABLE.fullmatch(name)}
        result["GIT_CONFIG_COUNT"] = str(len(kept_settings))
        for index, (key, value) in enumerate(kept_settings):
            result |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return result


def _parse_name(option: str) -> str:
    """Return the name in `'name'='value'`, or in the `'name=value'` of git before 2.31."""
    name, separator, _ = option.partition("'=")
    return (name if separator else option.partition("=")[0]).strip("'")


def _list_git_settings(environment: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """List the settings that git takes from GIT_CONFIG_COUNT and its numbered variables."""
    count = environment.get("GIT_CONFIG_COUNT", "").strip()
    if not count.isdecimal():
        return
    for index in range(min(int(count), len(environment))):  # A huge count must not make this loop slow.
        yield environment.get(f"GIT_CONFIG_KEY_{index}", ""), environment.get(f"GIT_CONFIG_VALUE_{index}", "")


def list_secret_values() -> set[str]:
    """Return the value of each variable whose name suggests a secret, unless it is a file's path."""
    return {
        value
        for name, value in os.environ.items()
        if len(value) >= _MIN_SECRET_LENGTH and is_secret_variable(name) and not os.path.exists(value)
    }


@lru_cache(maxsize=1024)
def _list_secrets_within(value: str) -> list[str]:
    """Return the passwords in a value such as DATABASE_URL's, except any that is also its user or host name."""
    if "=" not in value and "@" not in value:
        return []
    secrets = list_embedded_secrets(value)
    return [secret for secret in secrets if len(secret) >= _MIN_SECRET_LENGTH and value.count(secret) == 1]


def mask_environment_secrets(text: str) -> str:
    """Return the text without the environment's secrets, and without a password in an address."""
    if len(text) < _MIN_SECRET_LENGTH:
        return text
    leaks = list(find_url_passwords(text))
    secrets = list_secret_values().union(*map(_list_secrets_within, os.environ.values()))
    for secret in secrets:
        for spelling in _list_spellings(secret):
            if spelling in text:
                leaks += (Leak(*match.span(), "a secret") for match in re.finditer(re.escape(spelling), text))
    return mask_secrets(text, sorted(leaks))


@lru_cache(maxsize=256)
def _list_spellings(secret: str) -> set[str]:
    """Return the forms in which a program may print a secret: line by line, in JSON or a URL, or as a shell would."""
    import json
    from urllib.parse import quote, quote_plus

    raw = os.fsencode(secret)
    spellings = {
        secret,
        *(line.strip() for line in secret.splitlines()),
        json.dumps(secret)[1:-1],
        quote(raw),
        quote(raw, safe=""),
        quote_plus(raw),
        " ".join(secret.split()),  # As `echo $SECRET` prints it.
        secret.replace("'", "'\\''"),  # As `set -x` prints it.
    }
    return {spelling for spelling in spellings if len(spelling) >= _MIN_SECRET_LENGTH}
