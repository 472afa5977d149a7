"""Look up the current version of each pinned source: in a file, among a repository's tags, or on a web page."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from tallymark.model import limits
from tallymark.model.errors import CheckError
from tallymark.model.facts import PinLookup
from tallymark.model.repositories import CitedRepository
from tallymark.model.rows import Pin
from tallymark.session.snapshots import Snapshot
from tallymark.util.digests import compute_sha256
from tallymark.util.regexes import lazy_regex

if TYPE_CHECKING:
    from tallymark.facts.web import FetchedPage, WebClient

PinLookups = dict[Pin, PinLookup | CheckError]

# A tag with a version number: `v1.2.3` or `release-2.0rc1`.
_VERSION_TAG = lazy_regex(r"(?P<prefix>\D*)(?P<numbers>[0-9]{1,18}(?:\.[0-9]{1,18})*)(?P<suffix>.*)", re.ASCII)
# The start of an HTML tag in a user's pattern: `<h1` or `</a`, but not the `<name` of `(?P<name>...)`.
_HTML_TAG_START = lazy_regex(r"(?<!\?P)</?[a-z]")


class _TagVersion(NamedTuple):
    """The parts of a tag's name. Tags with the same prefix sort by version, with a release after its pre-releases."""

    prefix: str
    numbers: list[int]
    is_release: bool


def _look_up_each(pins: Iterable[Pin], look_up: Callable[[Pin], PinLookup]) -> PinLookups:
    """Return the result of `look_up` for each pin, or the error that it raised."""
    lookups: PinLookups = {}
    for pin in pins:
        try:
            lookups[pin] = look_up(pin)
        except CheckError as error:
            lookups[pin] = error
    return lookups


def look_up_file_pins(snapshot: Snapshot, pins: Sequence[Pin]) -> PinLookups:
    """Return the version or the digest that each pin's file has, in this repository or in another."""
    if not pins:
        return {}
    from tallymark.facts.pinned_files import PinnedFiles

    return _look_up_each(pins, PinnedFiles(snapshot, partial(_resolve_repository, snapshot)).look_up)


def _resolve_repository(snapshot: Snapshot, pin: Pin) -> CitedRepository:
    """Return the repository that a pin names. `widget` may be short for the `acme/widget` of the Citations table."""
    return snapshot.known_repositories.find(pin.repository) or snapshot.repository_resolver.resolve(pin.repository)


def start_fetching_refs(snapshot: Snapshot, pins: Iterable[Pin]) -> None:
    """Begin to ask the repositories that these pins name for their refs, side by side."""
    for pin in pins:
        with suppress(CheckError):  # The pin's look-up meets the same error, and reports it.
            snapshot.remotes.start_fetching([_resolve_repository(snapshot, pin)])


def look_up_tag_pins(snapshot: Snapshot, pins: Sequence[Pin]) -> PinLookups:
    """Return the tags of each pin's repository."""
    return _look_up_each(pins, partial(_look_up_tag_pin, snapshot))


def _look_up_tag_pin(snapshot: Snapshot, pin: Pin) -> PinLookup:
    repository = _resolve_repository(snapshot, pin)
    tags = {name: commit for refs in snapshot.remotes.list_refs(repository) for name, commit in refs.tags.items()}
    if not _has_pinned_tag(pin, tags) and (fetch_error := snapshot.remotes.find_fetch_error(repository)):
        raise fetch_error
    return PinLookup(tags=tags, newer_tag=_find_newer_tag(pin.version.text, tags))


def _has_pinned_tag(pin: Pin, tags: Mapping[str, str]) -> bool:
    """Tell whether the pinned tag is among these, and is at the pinned commit if the pin gives one."""
    return pin.version.text in tags and tags[pin.version.text].startswith(pin.commit.text.lower())


def _parse_tag(tag: str) -> _TagVersion:
    match = _VERSION_TAG.fullmatch(tag)
    if not match:
        return _TagVersion(prefix=tag, numbers=[], is_release=False)
    numbers = [int(number) for number in match["numbers"].split(".")]
    return _TagVersion(match["prefix"], numbers, is_release=not match["suffix"])


def _find_newer_tag(pinned_tag: str, tags: Iterable[str]) -> str | None:
    """Return the latest release above the pinned one, among the tags that have the same prefix."""
    pinned = _parse_tag(pinned_tag)

    def is_newer_release(tag: str) -> bool:
        version = _parse_tag(tag)
        return version.prefix == pinned.prefix and version.is_release and version > pinned

    return max(filter(is_newer_release, tags), key=_parse_tag, default=None)


def look_up_page_pins(web: "WebClient | None", pins: Sequence[Pin], timeout: float) -> PinLookups:
    """Return the text, the version or the digest of each pin's web page. Without a client, each pin is skipped."""
    if web is None:
        error = CheckError("--offline forbids reading the page", "run without --offline", status="skip")
        return dict.fromkeys(pins, error)
    pages = web.fetch_pages(pin.where.text for pin in pins)
    return _look_up_each(pins, lambda pin: _look_up_page_pin(pin, pages[pin.where.text], timeout))


def _look_up_page_pin(pin: Pin, page: "FetchedPage | CheckError", timeout: float) -> PinLookup:
    if isinstance(page, CheckError):
        raise CheckError(f"{pin.where.text} cannot be read: {page.message}", page.hint, status=page.status)
    if len(page.body) > limits.MAX_PAGE_BYTES:
        message = f"the page is larger than the limit of {limits.format_mib(limits.MAX_PAGE_BYTES)}"
        raise CheckError(message, "pin a smaller one")
    sha256 = compute_sha256(page.body) if pin.sha256.text else None
    text = page.text
    if text is None and (pin.match.text or not sha256):
        raise CheckError(f"the page is {page.content_type}, which cannot be read as text", "pin it by SHA256 alone")
    if text is not None and pin.match.text:
        return _match_version_on_page(pin, text, page, timeout)._replace(sha256=sha256, new_version=None)
    return PinLookup(page_text=text, sha256=sha256)


def _match_version_on_page(pin: Pin, text: str, page: "FetchedPage", timeout: float) -> PinLookup:
    """Try the pin's MATCH on the page's text, then on that text as one line, and then on the HTML if it has a tag."""
    from tallymark.facts.pin_patterns import match_version

    # The address of a raw file says how its comments are written. A rendered page has none left.
    name = None if page.is_html else pin.where.text.partition("?")[0]
    forms = [(name, text), (None, text.replace("\n", " "))]  # A pattern need not know where the page's blocks end.
    if _HTML_TAG_START.search(pin.match.text):
        forms.append(("page.html", page.decode() or ""))
    lookups = (match_version(pin, path, form, timeout) for path, form in forms)
    return next((lookup for lookup in lookups if lookup.matched_versions), PinLookup(matched_versions=()))
