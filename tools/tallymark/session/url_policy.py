"""Keeping a stranger's record from the reader's own machine and network."""

import socket

from tallymark.model.errors import CheckError
from tallymark.util.url_scope import UrlScope, classify_host, classify_url, has_parent_segment, parse_host

_WHAT = {
    UrlScope.PRIVATE: "a private address",
    UrlScope.LOCAL: "on this machine",
    None: "not plainly a public address",
}
_CLONE_IT = "if you trust the record, clone it and run `tallymark --commands trust` there"


class UrlPolicy:
    """The record may reach what is no nearer to the reader than its own repository."""

    # Git would follow a redirect without our seeing where to. These two redirect only to a repository's new name.
    GIT_SETTINGS = (
        *("-c", "http.followRedirects=false"),
        *("-c", "http.https://github.com/.followRedirects=initial"),
        *("-c", "http.https://gitlab.com/.followRedirects=initial"),
    )

    def __init__(self, cloned_from: str | None, hint: str = _CLONE_IT) -> None:
        """A repository that was cloned from nowhere may reach only public addresses."""
        self._nearest = (classify_url(cloned_from) if cloned_from else None) or UrlScope.PUBLIC
        self._own_host, self._hint = cloned_from and parse_host(cloned_from), hint

    def check_fetch(self, address: str, *, resolve: bool) -> CheckError | None:
        if has_parent_segment(address):
            return self._refusal(None)
        return self.check_request(address, resolve=resolve and parse_host(address) != self._own_host)

    def check_request(self, address: str, *, resolve: bool) -> CheckError | None:
        """`resolve` also judges the numbers behind the name, and is for a host that this machine will connect to."""
        if refusal := self._refusal(classify_url(address)):
            return refusal
        numbers = _numbers(parse_host(address) or "") if resolve and self._nearest != UrlScope.LOCAL else ()
        return next(filter(None, (self._refusal(classify_host(number)) for number in numbers)), None)

    def _refusal(self, reach: UrlScope | None) -> CheckError | None:
        if (UrlScope.LOCAL if reach is None else reach) <= self._nearest:
            return None
        return CheckError(
            f"it is {_WHAT[reach]}, which a stranger's record may not reach", self._hint, status="pending"
        )


def _numbers(host: str) -> list[str]:
    try:
        return [str(answer[4][0]) for answer in socket.getaddrinfo(host, None)]
    except (OSError, UnicodeError):
        return []  # The connection will fail in the same way, and say so.
