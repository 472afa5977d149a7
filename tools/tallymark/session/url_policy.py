"""Keeping a stranger's record from the reader's own machine and network."""

import socket

from tallymark.model.errors import Refusal
from tallymark.util.url_scope import Reach, climbs, host_of, reach_of, reach_of_host

_WHAT = {
    Reach.PRIVATE: "a private address",
    Reach.LOCAL: "on this machine",
    None: "not plainly a public address",
}
_CLONE_IT = "if you trust the record, clone it and run `tallymark --commands trust` there"


class Fence:
    """The record may reach what is no nearer to the reader than its own repository."""

    # Git would follow a redirect without our seeing where to. These two redirect only to a repository's new name.
    GIT_SETTINGS = (
        *("-c", "http.followRedirects=false"),
        *("-c", "http.https://github.com/.followRedirects=initial"),
        *("-c", "http.https://gitlab.com/.followRedirects=initial"),
    )

    def __init__(self, cloned_from: str | None, hint: str = _CLONE_IT) -> None:
        """A repository that was cloned from nowhere may reach only public addresses."""
        self._nearest = (reach_of(cloned_from) if cloned_from else None) or Reach.PUBLIC
        self._own_host, self._hint = cloned_from and host_of(cloned_from), hint

    def before_fetch(self, address: str, *, resolve: bool) -> Refusal | None:
        if climbs(address):
            return self._refusal(None)
        return self.before_request(address, resolve=resolve and host_of(address) != self._own_host)

    def before_request(self, address: str, *, resolve: bool) -> Refusal | None:
        """`resolve` also judges the numbers behind the name, and is for a host that this machine will connect to."""
        if refusal := self._refusal(reach_of(address)):
            return refusal
        numbers = _numbers(host_of(address) or "") if resolve and self._nearest != Reach.LOCAL else ()
        return next(filter(None, (self._refusal(reach_of_host(number)) for number in numbers)), None)

    def _refusal(self, reach: Reach | None) -> Refusal | None:
        if (Reach.LOCAL if reach is None else reach) <= self._nearest:
            return None
        return Refusal(f"it is {_WHAT[reach]}, which a stranger's record may not reach", self._hint, status="pending")


def _numbers(host: str) -> list[str]:
    try:
        return [str(answer[4][0]) for answer in socket.getaddrinfo(host, None)]
    except (OSError, UnicodeError):
        return []  # The connection will fail in the same way, and say so.
