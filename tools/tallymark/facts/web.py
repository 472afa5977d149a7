"""Fetch web pages and check external links. This module is imported only by a run that requests one."""

import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import unquote, urljoin, urlsplit

import urllib3
from w3lib.encoding import html_to_unicode

from tallymark.facts.proxies import create_pool_manager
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
_HEADERS = {"User-Agent": f"tallymark/{__version__}", "Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}


class FetchedPage(NamedTuple):
    """The response to a request, after any redirects."""

    status: int
    content_type: str
    body: bytes  # A body that is longer than the request's limit is cut short soon after that limit.

    @property
    def is_html(self) -> bool:
        """Whether it is an HTML page. One that gives no type counts as that."""
        return "html" in self._media_type or not self._media_type

    @property
    def text(self) -> str | None:
        """The text that a reader sees, or None for a page that is not text, such as a PDF."""
        source = self.decode()
        return extract_page_text(source) if source and self.is_html else source

    def decode(self) -> str | None:
        """Return the body in the charset that its BOM, its header or a tag declares, or None if it is not text."""
        try:
            _, source = html_to_unicode(self.content_type, self.body)
        except (LookupError, UnicodeError):  # The charset names a codec that is not for text, such as `base64`.
            return None
        return None if self._media_type == "application/pdf" or "\0" in source else source

    @property
    def _media_type(self) -> str:
        return self.content_type.partition(";")[0].strip().lower()


class WebClient:
    """Fetches pages in parallel, each only once. With a URL policy, it requests only what that policy allows."""

    def __init__(self, session: Session, timeout: float, url_policy: UrlPolicy | None) -> None:
        self._url_policy = url_policy
        self._track_progress = session.options.track_progress
        self._timeout = timeout
        self._pauses = _HostPauses(timeout)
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
                    if not _is_temporary(page.status):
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
        settings: dict[str, Any] = {"retries": False, "redirect": False, "preload_content": False}
        for _ in range(_MAX_REDIRECTS + 1):
            address = urllib3.util.parse_url(url)
            # The name is resolved even behind a proxy, which may well reach the private network that it stands in.
            if self._url_policy and (error := self._url_policy.check_request(address.url, resolve=True)):
                raise error
            deadline += self._pauses.wait_for(address.netloc)
            with (
                create_pool_manager(address) as manager,
                manager.request("GET", url, headers=_HEADERS, timeout=self._timeout, **settings) as response,
            ):
                if _is_temporary(response.status):
                    self._pauses.record(address.netloc, response)
                location = response.get_redirect_location()
                if not location:
                    content_type = response.headers.get("Content-Type", "")
                    return FetchedPage(response.status, content_type, _read_body(response, max_bytes, deadline))
            url = urljoin(url, location)
        raise urllib3.exceptions.ResponseError("too many redirects")


class _HostPauses:
    """The pauses that hosts ask for with `Retry-After`. Those of one host may together last as long as the timeout."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._starts: dict[str | None, float] = {}  # When each host first asked for a pause.
        self._ends: dict[str | None, float] = {}

    def record(self, host: str | None, response: urllib3.BaseHTTPResponse) -> None:
        """Remember the pause that a response asks for, in seconds or as a date. One that is invalid is ignored."""
        with suppress(urllib3.exceptions.InvalidHeader, OverflowError, ValueError):
            if seconds := urllib3.Retry().get_retry_after(response):
                now = time.monotonic()
                self._starts.setdefault(host, now)
                self._ends[host] = max(now + seconds, self._ends.get(host, now))

    def wait_for(self, host: str | None) -> float:
        """Wait out the host's pause, and return the seconds waited. Raise CheckError if it is too long."""
        end = self._ends.get(host)
        if end is None or (seconds := end - time.monotonic()) <= 0:
            return 0
        if end - self._starts[host] > self._timeout:
            message = f"its host asks for a pause (Retry-After) that would pass the timeout of {self._timeout:g} s"
            raise CheckError(message, "try again later, or raise `timeout`", status="pending")
        time.sleep(seconds)
        return seconds


def _read_body(response: urllib3.BaseHTTPResponse, max_bytes: int, deadline: float) -> bytes:
    """Read a body until it ends or is longer than `max_bytes`. Raise TimeoutError once the deadline has passed."""
    body = bytearray()
    while len(body) <= max_bytes and (chunk := response.read1(_CHUNK_BYTES, decode_content=True)):
        body += chunk
        if time.monotonic() > deadline:
            raise TimeoutError
    return bytes(body)


def _is_temporary(status: int) -> bool:
    return status in (408, 429) or status >= 500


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
