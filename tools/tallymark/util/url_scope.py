"""Classify an address as public, private or local from its text alone, without resolving its host."""

import ipaddress
import re
from enum import IntEnum
from urllib.parse import unquote

from tallymark.util.regexes import lazy_regex

# Matches `example.com` or `[::1]`.
_HOST_PATTERN = r"(?P<host>[a-z0-9_](?:[a-z0-9_.-]*)|\[[0-9a-f:.]+\])"
# Matches `git@`, `user:password@` or nothing.
_USER_PATTERN = r"(?:[\w.~%+=:-]*@)?"
# Matches `https://example.com:8080/page`.
_URL = lazy_regex(
    rf"(?:https?|ssh|git)://{_USER_PATTERN}{_HOST_PATTERN}(?::[0-9]*)?(?:[/?#].*)?", re.ASCII | re.IGNORECASE
)
# Matches `git@example.com:acme/widget`.
_SCP_ADDRESS = lazy_regex(rf"(?:[\w.-]+@)?{_HOST_PATTERN}:(?!:|//)[^@\[\]]+", re.ASCII | re.IGNORECASE)
# Matches `file:///srv/widget`, `C:\widget` or `../widget`.
_LOCAL_PATH = lazy_regex(r"file://.*|[A-Za-z]:[\\/].*|[^:/]*(?:/.*)?")
# Matches the end of a host that a resolver may take for an IP address, such as `127.1` or `0x7f`, or a colon.
_NUMERIC_HOST = lazy_regex(r"(?:^|\.)(?:[0-9]+|0x[0-9a-f]*)$|:")
_PRIVATE_SUFFIXES = (".local", ".localdomain", ".internal", ".intranet", ".lan", ".home", ".corp", ".home.arpa")


class UrlScope(IntEnum):
    """Where an address leads. A greater value is closer to this machine."""

    PUBLIC = 0
    PRIVATE = 1  # A private network.
    LOCAL = 2  # This machine, or a path on it.


def parse_host(address: str) -> str | None:
    """Return the host in lower case, or None for a path or an address that programs might parse differently."""
    if _LOCAL_PATH.fullmatch(address):
        return None
    match = _URL.fullmatch(address) or _SCP_ADDRESS.fullmatch(address)
    return match["host"].strip("[]").rstrip(".").lower() if match else None


def classify_url(address: str) -> UrlScope | None:
    """Return the scope of a URL, an scp-style address or a path, or None if it is ambiguous."""
    if _LOCAL_PATH.fullmatch(address):
        return UrlScope.LOCAL
    host = parse_host(address)
    return classify_host(host) if host else None


def classify_host(host: str) -> UrlScope | None:
    """Return the scope of a host name or an IP address, or None if it is ambiguous."""
    try:
        ip_address = ipaddress.ip_address(host)
    except ValueError:
        return _classify_host_name(host)
    ip_address = getattr(ip_address, "ipv4_mapped", None) or ip_address
    if ip_address.is_loopback or ip_address.is_unspecified:
        return UrlScope.LOCAL
    if ip_address.is_global and not ip_address.is_multicast:
        return UrlScope.PUBLIC
    return UrlScope.PRIVATE


def _classify_host_name(host: str) -> UrlScope | None:
    if _NUMERIC_HOST.search(host):
        return None
    if f".{host}".endswith(".localhost"):
        return UrlScope.LOCAL
    if "." not in host or host.endswith(_PRIVATE_SUFFIXES):
        return UrlScope.PRIVATE
    return UrlScope.PUBLIC


def has_parent_segment(address: str) -> bool:
    """Tell whether an address has a `..`, with which it could leave the folder that git's `insteadOf` maps it to."""
    return ".." in re.split(r"[/\\:]", unquote(address))
