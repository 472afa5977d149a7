"""Secrets that have no known shape, and are recognised by the name of their variable or option."""

import re
from collections.abc import Iterator

from tallymark.util.regexes import lazy_regex
from tallymark.util.secret_detectors import Leak

# The end of a name that suggests a secret: `DB_PASSWORD`, `--api-key`, but not `--no-auth`, `bypass` or `compass`.
SECRET_NAME_PATTERN = (
    r"(?<!no-)(?<!by)(?<!com)"
    r"(?:pass(?:word|wd|phrase)?|[_-]pwd|secret|token|credentials?|auth|bearer|signature|[_-]pat"
    r"|(?:api|access|private|secret|signing|account|license|master|encryption|client|auth)[_-]?key(?:[_-]?(?:id|base))?)"
)
# The password of `://user:PASSWORD@host`, and the token of `://TOKEN@host`. A port is no password.
URL_SECRET_PATTERNS = (
    r"://(?!\[[0-9a-fA-F:]++\])[^\s/:@]{0,200}+:(?![0-9]{1,5}(?:/|\?\w++=)|\$\{?\w++\}?/)(?P<a>[^\s/]{1,500}|[^\s@]{1,500})@",
    r"://(?P<a>[\w-]{20,500}+)@",
)
# A value that is no secret itself: `$TOKEN`, `$(cat key)`, `true`.
PLACEHOLDER_VALUE = lazy_regex(r"(?i)\$\{?[a-z_]\w*\}?\Z|\$\(|`|(?:true|false|yes|no|none|ok|[01])\Z")
# A secret among the settings of a URL or a connection string: `?password=VALUE&`, `;AccountKey=VALUE;`.
_SECRET_SETTING = lazy_regex(rf"""(?i)(?:{SECRET_NAME_PATTERN}|\bpwd|\bsig)=(?P<a>[^\s&;'"]++)""")
_URL_QUERY = lazy_regex(r"://[^\s?;]{1,2000}+[?;]\S++")
_SECRET_VARIABLE = lazy_regex(rf"(?i)(?:{SECRET_NAME_PATTERN}|_key)\Z")


def is_secret_variable(name: str) -> bool:
    return _SECRET_VARIABLE.search(name) is not None


def list_embedded_secrets(text: str) -> list[str]:
    """List the secrets in a URL or a connection string."""
    leaks = [*find_url_passwords(text), *_find_secret_settings(text, 0, len(text))]
    return [text[leak.start : leak.end] for leak in leaks]


def _find_secret_settings(text: str, start: int, end: int) -> Iterator[Leak]:
    for match in _SECRET_SETTING.finditer(text, start, end):
        if not PLACEHOLDER_VALUE.match(match["a"]):
            yield Leak(*match.span("a"), "a password in an address")


def find_url_passwords(text: str) -> Iterator[Leak]:
    for url in _URL_QUERY.finditer(text) if "://" in text else ():
        yield from _find_secret_settings(text, *url.span())
    for pattern in URL_SECRET_PATTERNS if "@" in text and "://" in text else ():
        for match in re.finditer(pattern, text):
            if not PLACEHOLDER_VALUE.match(match["a"]):
                yield Leak(*match.span("a"), "a password in an address")
