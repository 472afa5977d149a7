"""How near to the reader an address is, judged as it is written."""

import ipaddress
import re
from enum import IntEnum
from urllib.parse import unquote

from tallymark.util.regexes import regex

_HOST = r"(?P<host>[a-z0-9_](?:[a-z0-9_.-]*)|\[[0-9a-f:.]+\])"
_USER = r"(?:[\w.~%+=:-]*@)?"
_URL = regex(rf"(?:https?|ssh|git)://{_USER}{_HOST}(?::[0-9]*)?(?:[/?#].*)?", re.ASCII | re.IGNORECASE)
_SCP = regex(rf"(?:[\w.-]+@)?{_HOST}:(?!:|//)[^@\[\]]+", re.ASCII | re.IGNORECASE)
_PATH = regex(r"file://.*|[A-Za-z]:[\\/].*|[^:/]*(?:/.*)?")
_PRIVATE_ENDINGS = (".local", ".localdomain", ".internal", ".intranet", ".lan", ".home", ".corp", ".home.arpa")


class Reach(IntEnum):
    PUBLIC = 0
    PRIVATE = 1
    LOCAL = 2


def host_of(address: str) -> str | None:
    """None for a path, and for an address in which two programs might find two hosts."""
    match = None if _PATH.fullmatch(address) else _URL.fullmatch(address) or _SCP.fullmatch(address)
    return match["host"].strip("[]").rstrip(".").lower() if match else None


def reach_of(address: str) -> Reach | None:
    """None where it is not clear."""
    if _PATH.fullmatch(address):
        return Reach.LOCAL
    return reach_of_host(host) if (host := host_of(address)) else None


def reach_of_host(host: str) -> Reach | None:
    try:
        number = ipaddress.ip_address(host)
    except ValueError:
        if re.search(r"(?:^|\.)(?:[0-9]+|0x[0-9a-f]*)$|:", host):  # Such as 127.1, which resolvers take for a number.
            return None
        if f".{host}".endswith(".localhost"):
            return Reach.LOCAL
        return Reach.PRIVATE if "." not in host or host.endswith(_PRIVATE_ENDINGS) else Reach.PUBLIC
    number = getattr(number, "ipv4_mapped", None) or number
    if number.is_loopback or number.is_unspecified:
        return Reach.LOCAL
    return Reach.PUBLIC if number.is_global and not number.is_multicast else Reach.PRIVATE


def climbs(address: str) -> bool:
    """Whether it has a `..`, by which it could leave the folder that a reader's `insteadOf` maps it to."""
    return ".." in re.split(r"[/\\:]", unquote(address))
