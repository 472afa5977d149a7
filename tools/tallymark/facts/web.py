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
from tallymark.model.errors import CheckError
from tallymark.model.version import __version__
from tallymark.parse.webpage import extract_page_text
from tallymark.session.session import Session
from tallymark.session.url_policy import UrlPolicy
from tallymark.system.pools import PoolJob
from tallymark.util.digests import compute_sha256
from tallymark.util.git_urls import strip_url_credentials
from tallymark.util.text import shorten
from tallymark.util.url_scope import parse_host

_PAUSE_SECONDS = 0.5
_LINK_BYTES = 256 * 1024
_MOST_REDIRECTS = 10


class FetchedPage(NamedTuple):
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
        return extract_page_text(text) if "html" in kind else text


class WebClient:
    def __init__(self, session: Session, timeout: float, fence: UrlPolicy | None) -> None:
        self._fence, self._watch, self._timeout = fence, session.options.track_progress, timeout
        self._pool = session.workers.get_pool("pages", 16, limits.MAX_REQUESTS_PER_HOST)
        self._requests: dict[tuple[str, int], PoolJob[FetchedPage | CheckError]] = {}

    def fetch_pages(
        self, urls: Iterable[str], most: int = limits.MAX_PAGE_BYTES
    ) -> dict[str, FetchedPage | CheckError]:
        """Each page that answered well, or why it did not. They are fetched side by side, and each only once."""
        keys = {url: (url.partition("#")[0], most) for url in urls}
        for key in keys.values():
            if key not in self._requests:
                self._requests[key] = self._pool.submit(partial(self._page, *key), parse_host(key[0]))
        return {url: self._requests[key].wait_for_result() for url, key in keys.items()}

    def check_links(self, urls: Iterable[str]) -> dict[str, CheckError | None]:
        """For each link, None if it is good, and else why not."""
        pages = self.fetch_pages(urls, _LINK_BYTES)
        # A site's front page exists, whatever the site says to other paths.
        probes = {url: _made_up(url) for url, page in pages.items() if isinstance(page, FetchedPage) and _path(url)}
        probed = self.fetch_pages(probes.values(), _LINK_BYTES)
        answers: dict[str, CheckError | None] = {}
        for url, page in pages.items():
            answers[url] = page if isinstance(page, CheckError) else None
            other = probed[probes[url]] if url in probes else None
            if (
                isinstance(page, FetchedPage)
                and isinstance(other, FetchedPage)
                and _words_alike(page, url, other, probes[url])
            ):
                message = "its host answers a made-up path in the same way, so the answer proves nothing"
                answers[url] = CheckError(
                    message, "open it in a browser, or link to a page that differs", status="pending"
                )
        return answers

    def _page(self, url: str, most: int) -> FetchedPage | CheckError:
        with self._watch(strip_url_credentials(url)):
            for last_try in (False, True):
                try:
                    page = self._get(url, most)
                except CheckError as refusal:
                    return refusal
                except urllib3.exceptions.LocationValueError:
                    return CheckError("it is no valid URL", "fix the address")
                except (urllib3.exceptions.HTTPError, OSError, ValueError) as error:
                    problem = f"it did not answer ({self._reason(error)})"
                else:
                    if page.status not in (408, 429) and page.status < 500:
                        return _judged(page)
                    problem = f"it answers {page.status}"
                if not last_try:
                    time.sleep(_PAUSE_SECONDS)
        return CheckError(f"{problem}, also on a second try", "try again later", status="pending")

    def _reason(self, error: Exception) -> str:
        cause = getattr(error, "reason", None) or error
        cause = cause.__cause__ or cause
        timed_out = isinstance(cause, TimeoutError | urllib3.exceptions.ReadTimeoutError)
        return f"nothing in {self._timeout:g} s" if timed_out else shorten(strip_url_credentials(str(cause)))

    def _get(self, url: str, most: int) -> FetchedPage:
        """Redirects are followed here, so that each address on the way is judged and gets its own proxy."""
        deadline, headers = time.monotonic() + self._timeout, {"User-Agent": f"tallymark/{__version__}"}
        settings: dict[str, Any] = {"retries": False, "redirect": False, "preload_content": False}
        for _ in range(_MOST_REDIRECTS + 1):
            address = urllib3.util.parse_url(url)
            proxy = None if proxy_bypass(address.host or "") else getproxies().get(address.scheme or "")
            if self._fence and (refusal := self._fence.check_request(address.url, resolve=not proxy)):
                raise refusal
            with (
                _client(proxy) as client,
                client.request("GET", url, headers=headers, timeout=self._timeout, **settings) as response,
            ):
                if not (location := response.get_redirect_location()):
                    return FetchedPage(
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


def _judged(page: FetchedPage) -> FetchedPage | CheckError:
    if page.status in (404, 410):
        return CheckError(f"it answers {page.status}, so the page is gone", "find its new address, or an archived copy")
    if page.status >= 300:
        return CheckError(f"it answers {page.status} to this checker", "open it in a browser", status="pending")
    return page


def _path(url: str) -> str:
    return urlsplit(url).path.strip("/")


def _made_up(url: str) -> str:
    """An address beside this one that no site has."""
    parts = urlsplit(url)
    name = "no-such-page-" + compute_sha256(parts.netloc.encode())[:12]
    return urljoin(f"{parts.scheme}://{parts.netloc}/{_path(url)}", name)


def _words_alike(page: FetchedPage, url: str, other: FetchedPage, other_url: str) -> bool:
    """Whether two pages say the same, but for an echo of their own paths or a request's number."""
    text, other_text = page.text, other.text
    if text is None or other_text is None:
        return page.body == other.body
    names = [_path(address).rpartition("/")[2] for address in (url, other_url)]
    echoes = [*names, *unquote(names[0]).split()]
    differing = set(text.split()) ^ set(other_text.split())
    return all(any(map(str.isdigit, word)) or any(echo in word for echo in echoes) for word in differing)
