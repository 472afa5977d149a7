"""How near to the reader an address is, judged as it is written."""

import ipaddress
import re
from enum import IntEnum
from urllib.parse import unquote

from tallymark.util.regexes import lazy_regex

_HOST = r"(?P<host>[a-z0-9_](?:[a-z0-9_.-]*)|\[[0-9a-f:.]+\])"
_USER = r"(?:[\w.~%+=:-]*@)?"
_URL = lazy_regex(rf"(?:https?|ssh|git)://{_USER}{_HOST}(?::[0-9]*)?(?:[/?#].*)?", re.ASCII | re.IGNORECASE)
_SCP = lazy_regex(rf"(?:[\w.-]+@)?{_HOST}:(?!:|//)[^@\[\]]+", re.ASCII | re.IGNORECASE)
_PATH = lazy_regex(r"file://.*|[A-Za-z]:[\\/].*|[^:/]*(?:/.*)?")
_PRIVATE_ENDINGS = (".local", ".localdomain", ".internal", ".intranet", ".lan", ".home", ".corp", ".home.arpa")


class UrlScope(IntEnum):
    PUBLIC = 0
    PRIVATE = 1
    LOCAL = 2


def parse_host(address: str) -> str | None:
    """None for a path, and for an address in which two programs might find two hosts."""
    match = None if _PATH.fullmatch(address) else _URL.fullmatch(address) or _SCP.fullmatch(address)
    return match["host"].strip("[]").rstrip(".").lower() if match else None


def classify_url(address: str) -> UrlScope | None:
    """None where it is not clear."""
    if _PATH.fullmatch(address):
        return UrlScope.LOCAL
    return classify_host(host) if (host := parse_host(address)) else None


def classify_host(host: str) -> UrlScope | None:
    try:
        number = ipaddress.ip_address(host)
    except ValueError:
        if re.search(r"(?:^|\.)(?:[0-9]+|0x[0-9a-f]*)$|:", host):  # Such as 127.1, which resolvers take for a number.
            return None
        if f".{host}".endswith(".localhost"):
            return UrlScope.LOCAL
        return UrlScope.PRIVATE if "." not in host or host.endswith(_PRIVATE_ENDINGS) else UrlScope.PUBLIC
    number = getattr(number, "ipv4_mapped", None) or number
    if number.is_loopback or number.is_unspecified:
        return UrlScope.LOCAL
    return UrlScope.PUBLIC if number.is_global and not number.is_multicast else UrlScope.PRIVATE


def has_parent_segment(address: str) -> bool:
    """Whether it has a `..`, by which it could leave the folder that a reader's `insteadOf` maps it to."""
    return ".." in re.split(r"[/\\:]", unquote(address))
