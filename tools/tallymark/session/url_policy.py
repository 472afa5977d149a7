"""Keep an untrusted record from reaching the reader's own machine and private network."""

import socket

from tallymark.model.errors import CheckError
from tallymark.util.url_scope import UrlScope, classify_host, classify_url, has_parent_segment, parse_host

_SCOPE_DESCRIPTIONS = {
    UrlScope.PRIVATE: "a private address",
    UrlScope.LOCAL: "on this machine",
    None: "not plainly a public address",
}
_CLONE_HINT = "if you trust the record, clone it and run `tallymark --commands trust` there"


class UrlPolicy:
    """Decides which addresses a record may reach: none that is more private than the one it was cloned from.

    A repository that was not cloned from anywhere may reach only public addresses.
    """

    # Git would follow a redirect without our seeing where to. These two hosts redirect only to a repository's new name.
    GIT_SETTINGS = (
        *("-c", "http.followRedirects=false"),
        *("-c", "http.https://github.com/.followRedirects=initial"),
        *("-c", "http.https://gitlab.com/.followRedirects=initial"),
    )

    def __init__(self, cloned_from: str | None, hint: str = _CLONE_HINT) -> None:
        origin_scope = classify_url(cloned_from) if cloned_from else None
        self._allowed_scope = origin_scope or UrlScope.PUBLIC
        self._origin_host = cloned_from and parse_host(cloned_from)
        self._hint = hint

    def check_fetch(self, address: str, *, resolve: bool) -> CheckError | None:
        """Return an error if git may not fetch from the address, or else None."""
        if has_parent_segment(address):
            return self._check_scope(None)
        return self.check_request(address, resolve=resolve and parse_host(address) != self._origin_host)

    def check_request(self, address: str, *, resolve: bool) -> CheckError | None:
        """Return an error if the address may not be requested, or else None.

        With `resolve`, the host's IP addresses are checked too. Use it for a host that this machine connects to itself.
        """
        if error := self._check_scope(classify_url(address)):
            return error
        if resolve and self._allowed_scope != UrlScope.LOCAL:
            for ip_address in _look_up_ip_addresses(parse_host(address) or ""):
                if error := self._check_scope(classify_host(ip_address)):
                    return error
        return None

    def _check_scope(self, scope: UrlScope | None) -> CheckError | None:
        """Return an error if the scope is not allowed. An unknown scope counts as this machine."""
        assumed_scope = UrlScope.LOCAL if scope is None else scope
        if assumed_scope <= self._allowed_scope:
            return None
        message = f"it is {_SCOPE_DESCRIPTIONS[scope]}, which an untrusted record may not reach"
        return CheckError(message, self._hint, status="pending")


def _look_up_ip_addresses(host: str) -> list[str]:
    try:
        return [str(socket_address[0]) for *_, socket_address in socket.getaddrinfo(host, None)]
    except (OSError, UnicodeError):
        return []  # The connection will fail in the same way, and report it.
