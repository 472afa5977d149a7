"""Secrets that have no known shape, and are recognised by the name of their variable or option."""

import re
from collections.abc import Iterator

from tallymark.util.regexes import lazy_regex
from tallymark.util.secret_detectors import Leak

# With case ignored, matches the end of a name that suggests a secret, such as `DB_PASSWORD` or `--api-key`. It does not
# match `--no-auth`, `bypass` or `compass`.
SECRET_NAME_PATTERN = (
    r"(?<!no-)(?<!by)(?<!com)"
    r"(?:pass(?:word|wd|phrase)?|[_-]pwd|secret|token|credentials?|auth|bearer|signature|[_-]pat"
    r"|(?:api|access|private|secret|signing|account|license|master|encryption|client|auth)[_-]?key(?:[_-]?(?:id|base))?)"
)
# These match `://user:PASSWORD@` and `://LONG_TOKEN_OF_20_CHARS@`, but not a port. The group `a` is the secret.
URL_SECRET_PATTERNS = (
    r"://(?!\[[0-9a-fA-F:]++\])[^\s/:@]{0,200}+:(?![0-9]{1,5}(?:/|\?\w++=)|\$\{?\w++\}?/)(?P<a>[^\s/]{1,500}|[^\s@]{1,500})@",
    r"://(?P<a>[\w-]{20,500}+)@",
)
# Matches the start of a value that is not itself a secret, such as `$TOKEN`, `$(cat key)` or `true`.
PLACEHOLDER_VALUE = lazy_regex(r"(?i)\$\{?[a-z_]\w*\}?\Z|\$\(|`|(?:true|false|yes|no|none|ok|[01])\Z")
# Matches a secret setting in a URL or a connection string, such as `password=VALUE` or `AccountKey=VALUE`.
_SECRET_SETTING = lazy_regex(rf"""(?i)(?:{SECRET_NAME_PATTERN}|\bpwd|\bsig)=(?P<secret>[^\s&;'"]++)""")
# Matches `://host/path?name=value` or `://host;name=value`.
_URL_WITH_SETTINGS = lazy_regex(r"://[^\s?;]{1,2000}+[?;]\S++")
# Matches the end of `GITHUB_TOKEN` or `DEPLOY_KEY`.
_SECRET_VARIABLE = lazy_regex(rf"(?i)(?:{SECRET_NAME_PATTERN}|_key)\Z")

_LEAK_NAME = "a password in an address"


def is_secret_variable(name: str) -> bool:
    """Tell whether an environment variable's name suggests that its value is a secret."""
    return _SECRET_VARIABLE.search(name) is not None


def list_embedded_secrets(text: str) -> list[str]:
    """List the secrets in a URL or a connection string."""
    leaks = [*find_url_passwords(text), *_find_secret_settings(text, 0, len(text))]
    return [text[leak.start : leak.end] for leak in leaks]


def _find_secret_settings(text: str, start: int, end: int) -> Iterator[Leak]:
    for match in _SECRET_SETTING.finditer(text, start, end):
        if not PLACEHOLDER_VALUE.match(match["secret"]):
            yield Leak(match.start("secret"), match.end("secret"), _LEAK_NAME)


def find_url_passwords(text: str) -> Iterator[Leak]:
    """Yield the secrets in a text's URLs: first those among their settings, and then those before an `@`."""
    if "://" not in text:
        return
    for url in _URL_WITH_SETTINGS.finditer(text):
        yield from _find_secret_settings(text, url.start(), url.end())
    if "@" not in text:
        return
    for pattern in URL_SECRET_PATTERNS:
        for match in re.finditer(pattern, text):
            if not PLACEHOLDER_VALUE.match(match["a"]):
                yield Leak(match.start("a"), match.end("a"), _LEAK_NAME)
