"""Fetch web pages and check external links. This module is imported only by a run that requests one."""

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

_RETRY_PAUSE_SECONDS = 0.5
_MAX_LINK_BYTES = 256 * 1024
_MAX_REDIRECTS = 10
_CHUNK_BYTES = 64 * 1024


class FetchedPage(NamedTuple):
    """The response to a request, after any redirects."""

    status: int
    content_type: str
    body: bytes  # A body that is longer than the request's limit is cut short soon after that limit.

    @property
    def text(self) -> str | None:
        """The text that a reader sees, or None for a page that is not text, such as a PDF."""
        header = Message()
        header["Content-Type"] = self.content_type or "text/html"
        media_type = header.get_content_type()
        if media_type == "application/pdf" or b"\0" in self.body:
            return None
        try:
            text = self.body.decode(header.get_content_charset("utf-8"), errors="replace")
        except LookupError:
            return None
        return extract_page_text(text) if "html" in media_type else text


class WebClient:
    """Fetches pages in parallel, each only once. With a URL policy, it requests only what that policy allows."""

    def __init__(self, session: Session, timeout: float, url_policy: UrlPolicy | None) -> None:
        self._url_policy = url_policy
        self._track_progress = session.options.track_progress
        self._timeout = timeout
        self._pool = session.workers.get_pool("pages", 16, limits.MAX_REQUESTS_PER_HOST)
        # The key is the URL without its fragment, and the limit on the size of the body.
        self._requests: dict[tuple[str, int], PoolJob[FetchedPage | CheckError]] = {}

    def start_fetching(self, urls: Iterable[str]) -> None:
        """Begin the requests for pages that `fetch_pages` will be asked for."""
        for url in urls:
            self._start_request(url, limits.MAX_PAGE_BYTES)

    def fetch_pages(
        self, urls: Iterable[str], max_bytes: int = limits.MAX_PAGE_BYTES
    ) -> dict[str, FetchedPage | CheckError]:
        """Return the page at each URL, or the reason why the request did not succeed."""
        jobs = {url: self._start_request(url, max_bytes) for url in urls}
        return {url: job.wait_for_result() for url, job in jobs.items()}

    def check_links(self, urls: Iterable[str]) -> dict[str, CheckError | None]:
        """Return None for each link that is good, and the reason for each other one.

        Some sites answer every path with the same page, so each page is compared with that of a made-up path.
        """
        pages = self.fetch_pages(urls, _MAX_LINK_BYTES)
        # A site's front page exists, however the site answers other paths.
        probe_urls = {
            url: _make_probe_url(url) for url, page in pages.items() if isinstance(page, FetchedPage) and _get_path(url)
        }
        probe_pages = self.fetch_pages(probe_urls.values(), _MAX_LINK_BYTES)
        results = {url: page if isinstance(page, CheckError) else None for url, page in pages.items()}
        for url, probe_url in probe_urls.items():
            page = pages[url]
            probe_page = probe_pages[probe_url]
            if isinstance(page, CheckError) or isinstance(probe_page, CheckError):
                continue
            if _is_same_page(page, url, probe_page, probe_url):
                message = "its host answers a made-up path in the same way, so the answer proves nothing"
                hint = "open it in a browser, or link to a page that differs"
                results[url] = CheckError(message, hint, status="pending")
        return results

    def _start_request(self, url: str, max_bytes: int) -> PoolJob[FetchedPage | CheckError]:
        """Return the job that fetches a URL, and start it if this is the first request."""
        url = url.partition("#")[0]
        if (url, max_bytes) not in self._requests:
            fetch = partial(self._fetch_with_retry, url, max_bytes)
            self._requests[url, max_bytes] = self._pool.submit(fetch, parse_host(url))
        return self._requests[url, max_bytes]

    def _fetch_with_retry(self, url: str, max_bytes: int) -> FetchedPage | CheckError:
        """Fetch a page, and try once more after a failure that may be temporary."""
        with self._track_progress(strip_url_credentials(url)):
            for is_last_try in (False, True):
                try:
                    page = self._fetch_page(url, max_bytes)
                except CheckError as error:
                    return error
                except urllib3.exceptions.LocationValueError:
                    return CheckError("it is no valid URL", "fix the address")
                except (urllib3.exceptions.HTTPError, OSError, ValueError) as error:
                    problem = f"it did not answer ({self._describe_error(error)})"
                else:
                    if page.status not in (408, 429) and page.status < 500:
                        return _find_status_error(page.status) or page
                    problem = f"it answers {page.status}"
                if not is_last_try:
                    time.sleep(_RETRY_PAUSE_SECONDS)
        return CheckError(f"{problem}, also on a second try", "try again later", status="pending")

    def _describe_error(self, error: Exception) -> str:
        cause = getattr(error, "reason", None) or error
        cause = cause.__cause__ or cause
        if isinstance(cause, TimeoutError | urllib3.exceptions.ReadTimeoutError):
            return f"nothing in {self._timeout:g} s"
        return shorten(strip_url_credentials(str(cause)))

    def _fetch_page(self, url: str, max_bytes: int) -> FetchedPage:
        """Request a URL and follow its redirects.

        Redirects are followed here and not by urllib3, so that each URL is checked and gets its own proxy.
        """
        deadline = time.monotonic() + self._timeout
        headers = {"User-Agent": f"tallymark/{__version__}"}
        settings: dict[str, Any] = {"retries": False, "redirect": False, "preload_content": False}
        for _ in range(_MAX_REDIRECTS + 1):
            address = urllib3.util.parse_url(url)
            proxy = None if proxy_bypass(address.host or "") else getproxies().get(address.scheme or "")
            if self._url_policy and (error := self._url_policy.check_request(address.url, resolve=not proxy)):
                raise error
            with (
                _create_pool_manager(proxy) as manager,
                manager.request("GET", url, headers=headers, timeout=self._timeout, **settings) as response,
            ):
                location = response.get_redirect_location()
                if not location:
                    content_type = response.headers.get("Content-Type", "")
                    return FetchedPage(response.status, content_type, _read_body(response, max_bytes, deadline))
            url = urljoin(url, location)
        raise urllib3.exceptions.ResponseError("too many redirects")


def _read_body(response: urllib3.BaseHTTPResponse, max_bytes: int, deadline: float) -> bytes:
    """Read a body until it ends or is longer than `max_bytes`. Raise TimeoutError once the deadline has passed."""
    body = bytearray()
    while len(body) <= max_bytes and (chunk := response.read1(_CHUNK_BYTES, decode_content=True)):
        body += chunk
        if time.monotonic() > deadline:
            raise TimeoutError
    return bytes(body)


def _create_pool_manager(proxy: str | None) -> urllib3.PoolManager:
    if not proxy:
        return urllib3.PoolManager()
    login = urllib3.util.parse_url(proxy).auth
    return urllib3.ProxyManager(proxy, proxy_headers=urllib3.make_headers(proxy_basic_auth=login))


def _find_status_error(status: int) -> CheckError | None:
    if status in (404, 410):
        return CheckError(f"it answers {status}, so the page is gone", "find its new address, or an archived copy")
    if status >= 300:
        return CheckError(f"it answers {status} to this checker", "open it in a browser", status="pending")
    return None


def _get_path(url: str) -> str:
    return urlsplit(url).path.strip("/")


def _make_probe_url(url: str) -> str:
    """Return the URL of a page that no site has, in the same folder as this URL."""
    parts = urlsplit(url)
    name = "no-such-page-" + compute_sha256(parts.netloc.encode())[:12]
    return urljoin(f"{parts.scheme}://{parts.netloc}/{_get_path(url)}", name)


def _is_same_page(page: FetchedPage, url: str, other_page: FetchedPage, other_url: str) -> bool:
    """Tell whether two pages have the same words, apart from an echo of their own paths or a request's number."""
    text = page.text
    other_text = other_page.text
    if text is None or other_text is None:
        return page.body == other_page.body
    name = _get_path(url).rpartition("/")[2]
    other_name = _get_path(other_url).rpartition("/")[2]
    echoes = [name, other_name, *unquote(name).split()]

    def is_number_or_echo(word: str) -> bool:
        return any(map(str.isdigit, word)) or any(echo in word for echo in echoes)

    differing_words = set(text.split()) ^ set(other_text.split())
    return all(map(is_number_or_echo, differing_words))
