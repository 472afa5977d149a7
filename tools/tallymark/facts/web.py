"""Pages over HTTP. Imported only under `--online`."""

import time
from collections.abc import Iterable
from email.message import Message
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import getproxies, proxy_bypass

import urllib3

from tallymark.model import limits
from tallymark.model.errors import Refusal
from tallymark.model.version import __version__
from tallymark.parse.webpage import page_text
from tallymark.session.session import Session
from tallymark.session.url_policy import Fence
from tallymark.system.pools import Job
from tallymark.util.digests import digest
from tallymark.util.git_urls import without_credentials
from tallymark.util.text import shortened
from tallymark.util.url_scope import host_of

_PAUSE_SECONDS = 0.5
_LINK_BYTES = 256 * 1024
_MOST_REDIRECTS = 10


class Page(NamedTuple):
    """`body` is cut short where it is longer than was asked for."""

    status: int
    content_type: str
    body: bytes

    @property
    def text(self) -> str | None:
        """What a reader sees. None for a page that is no text, such as a PDF."""
        header = Message()
        header["Content-Type"] = self.content_type or "text/html"
        kind = header.get_content_type()
        if kind == "application/pdf" or b"\0" in self.body:
            return None
        try:
            text = self.body.decode(header.get_content_charset("utf-8"), errors="replace")
        except LookupError:
            return None
        return page_text(text) if "html" in kind else text


class Web:
    def __init__(self, session: Session, timeout: float, fence: Fence | None) -> None:
        self._fence, self._watch, self._timeout = fence, session.options.watch, timeout
        self._pool = session.workers.pool("pages", 16, limits.REQUESTS_TO_A_HOST)
        self._requests: dict[tuple[str, int], Job[Page | Refusal]] = {}

    def pages(self, urls: Iterable[str], most: int = limits.PAGE_BYTES) -> dict[str, Page | Refusal]:
        """Each page that answered well, or why it did not. They are fetched side by side, and each only once."""
        keys = {url: (url.partition("#")[0], most) for url in urls}
        for key in keys.values():
            if key not in self._requests:
                self._requests[key] = self._pool.submit(partial(self._page, *key), host_of(key[0]))
        return {url: self._requests[key].result() for url, key in keys.items()}

    def answers(self, urls: Iterable[str]) -> dict[str, Refusal | None]:
        """For each link, None if it is good, and else why not."""
        pages = self.pages(urls, _LINK_BYTES)
        # A site's front page exists, whatever the site says to other paths.
        probes = {url: _made_up(url) for url, page in pages.items() if isinstance(page, Page) and _path(url)}
        probed = self.pages(probes.values(), _LINK_BYTES)
        answers: dict[str, Refusal | None] = {}
        for url, page in pages.items():
            answers[url] = page if isinstance(page, Refusal) else None
            other = probed[probes[url]] if url in probes else None
            if isinstance(page, Page) and isinstance(other, Page) and _words_alike(page, url, other, probes[url]):
                message = "its host answers a made-up path in the same way, so the answer proves nothing"
                answers[url] = Refusal(
                    message, "open it in a browser, or link to a page that differs", status="pending"
                )
        return answers

    def _page(self, url: str, most: int) -> Page | Refusal:
        with self._watch(without_credentials(url)):
            for last_try in (False, True):
                try:
                    page = self._get(url, most)
                except Refusal as refusal:
                    return refusal
                except urllib3.exceptions.LocationValueError:
                    return Refusal("it is no valid URL", "mend the address")
                except (urllib3.exceptions.HTTPError, OSError, ValueError) as error:
                    problem = f"it did not answer ({self._reason(error)})"
                else:
                    if page.status not in (408, 429) and page.status < 500:
                        return _judged(page)
                    problem = f"it answers {page.status}"
                if not last_try:
                    time.sleep(_PAUSE_SECONDS)
        return Refusal(f"{problem}, also on a second try", "try again later", status="pending")

    def _reason(self, error: Exception) -> str:
        cause = getattr(error, "reason", None) or error
        cause = cause.__cause__ or cause
        timed_out = isinstance(cause, TimeoutError | urllib3.exceptions.ReadTimeoutError)
        return f"nothing in {self._timeout:g} s" if timed_out else shortened(without_credentials(str(cause)))

    def _get(self, url: str, most: int) -> Page:
        """Redirects are followed here, so that each address on the way is judged and gets its own proxy."""
        deadline, headers = time.monotonic() + self._timeout, {"User-Agent": f"tallymark/{__version__}"}
        settings: dict[str, Any] = {"retries": False, "redirect": False, "preload_content": False}
        for _ in range(_MOST_REDIRECTS + 1):
            address = urllib3.util.parse_url(url)
            proxy = None if proxy_bypass(address.host or "") else getproxies().get(address.scheme or "")
            if self._fence and (refusal := self._fence.before_request(address.url, resolve=not proxy)):
                raise refusal
            with (
                _client(proxy) as client,
                client.request("GET", url, headers=headers, timeout=self._timeout, **settings) as response,
            ):
                if not (location := response.get_redirect_location()):
                    return Page(
                        response.status, response.headers.get("Content-Type", ""), _body(response, most, deadline)
                    )
            url = urljoin(url, location)
        raise urllib3.exceptions.ResponseError("too many redirects")


def _body(response: urllib3.BaseHTTPResponse, most: int, deadline: float) -> bytes:
    body = bytearray()
    while len(body) <= most and (chunk := response.read1(65536, decode_content=True)):
        body += chunk
        if time.monotonic() > deadline:
            raise TimeoutError
    return bytes(body)


def _client(proxy: str | None) -> urllib3.PoolManager:
    if not proxy:
        return urllib3.PoolManager()
    login = urllib3.util.parse_url(proxy).auth
    return urllib3.ProxyManager(proxy, proxy_headers=urllib3.make_headers(proxy_basic_auth=login))


def _judged(page: Page) -> Page | Refusal:
    if page.status in (404, 410):
        return Refusal(f"it answers {page.status}, so the page is gone", "find its new address, or an archived copy")
    if page.status >= 300:
        return Refusal(f"it answers {page.status} to this checker", "open it in a browser", status="pending")
    return page


def _path(url: str) -> str:
    return urlsplit(url).path.strip("/")


def _made_up(url: str) -> str:
    """An address beside this one that no site has."""
    parts = urlsplit(url)
    name = "no-such-page-" + digest(parts.netloc.encode())[:12]
    return urljoin(f"{parts.scheme}://{parts.netloc}/{_path(url)}", name)


def _words_alike(page: Page, url: str, other: Page, other_url: str) -> bool:
    """Whether two pages say the same, but for an echo of their own paths or a request's number."""
    text, other_text = page.text, other.text
    if text is None or other_text is None:
        return page.body == other.body
    names = [_path(address).rpartition("/")[2] for address in (url, other_url)]
    echoes = [*names, *unquote(names[0]).split()]
    differing = set(text.split()) ^ set(other_text.split())
    return all(any(map(str.isdigit, word)) or any(echo in word for echo in echoes) for word in differing)
