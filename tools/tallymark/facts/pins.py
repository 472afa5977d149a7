"""Look up the current version of each pinned source: in a file, among a repository's tags, or on a web page."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from tallymark.facts.user_patterns import UserPattern
from tallymark.model import limits
from tallymark.model.errors import CheckError
from tallymark.model.facts import PinLookup
from tallymark.model.rows import Pin
from tallymark.parse.files import decode_text_strictly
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


def _match_version(pin: Pin, text: str, timeout: float) -> tuple[str, ...]:
    """Return the version that the pin's MATCH finds in a text, as a tuple that is empty if there is no match."""
    pattern = UserPattern(pin.match.text, timeout)
    if not pattern.group_count:
        raise CheckError("MATCH has no group", r"put brackets around the version, as in `version = (\S+)`")
    return pattern.find_first_group(text)


def look_up_file_pins(snapshot: Snapshot, pins: Sequence[Pin]) -> PinLookups:
    """Return the version or the digest that each pin's tracked file has."""
    return _look_up_each(pins, partial(_look_up_file_pin, snapshot))


def _look_up_file_pin(snapshot: Snapshot, pin: Pin) -> PinLookup:
    from tallymark.facts.manifests import check_source_declarations, should_read_declarations

    tree = snapshot.tree
    path = tree.require_tracked_file(pin.where.text)
    sha256 = compute_sha256(tree.read_as_stored(path)) if pin.sha256.text else None
    if pin.match.text:
        text = decode_text_strictly(path, tree.read(path))
        return PinLookup(matched_versions=_match_version(pin, text, snapshot.config.timeout), sha256=sha256)
    if should_read_declarations(path, has_digest=bool(sha256)):
        text = decode_text_strictly(path, tree.read(path))
        declarations = check_source_declarations(path, text, pin.source, pin.version.text)
        return PinLookup(declarations=declarations, sha256=sha256)
    if sha256:
        return PinLookup(sha256=sha256)
    hint = r"add a MATCH column with a regex whose first group is the version, such as `version = (\S+)`"
    raise CheckError(f"tallymark does not know how {path} gives a version", hint)


def start_fetching_tags(snapshot: Snapshot, pins: Sequence[Pin]) -> None:
    """Begin to ask the repositories of these tag pins for their refs, side by side."""
    for pin in pins:
        with suppress(CheckError):  # `look_up_tag_pins` meets the same error, and reports it.
            snapshot.remotes.start_fetching([snapshot.repository_resolver.resolve(pin.repository)])


def look_up_tag_pins(snapshot: Snapshot, pins: Sequence[Pin]) -> PinLookups:
    """Return the tags of each pin's repository."""
    return _look_up_each(pins, partial(_look_up_tag_pin, snapshot))


def _look_up_tag_pin(snapshot: Snapshot, pin: Pin) -> PinLookup:
    repository = snapshot.repository_resolver.resolve(pin.repository)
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
        return PinLookup(matched_versions=_match_version_on_page(pin, text, page.body, timeout), sha256=sha256)
    return PinLookup(page_text=text, sha256=sha256)


def _match_version_on_page(pin: Pin, text: str, body: bytes, timeout: float) -> tuple[str, ...]:
    """Try the pin's MATCH on the page's text, then on that text as one line, and then on the HTML if it has a tag."""
    forms = [text, text.replace("\n", " ")]  # A pattern need not know where the page's blocks end.
    if _HTML_TAG_START.search(pin.match.text):
        forms.append(body.decode(errors="replace"))
    for form in forms:
        if versions := _match_version(pin, form, timeout):
            return versions
    return ()
