"""What is to be seen where each pin points: in a file, among a repository's tags, or on a page."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from tallymark.facts.user_patterns import UserPattern
from tallymark.model import limits
from tallymark.model.errors import CheckError
from tallymark.model.facts import PinLookup
from tallymark.model.repositories import CitedRepository
from tallymark.model.rows import Pin
from tallymark.parse.files import decode_text_strictly
from tallymark.session.snapshots import Snapshot
from tallymark.util.digests import compute_sha256

if TYPE_CHECKING:
    from tallymark.facts.web import WebClient

PinLookups = dict[Pin, PinLookup | CheckError]


def _each(pins: Iterable[Pin], look: Callable[[Pin], PinLookup]) -> PinLookups:
    seen: PinLookups = {}
    for pin in pins:
        try:
            seen[pin] = look(pin)
        except CheckError as refusal:
            seen[pin] = refusal
    return seen


def _matched(pin: Pin, text: str, timeout: float) -> tuple[str, ...]:
    pattern = UserPattern(pin.match.text, timeout)
    if not pattern.group_count:
        raise CheckError("MATCH has no group", r"put brackets around the version, as in `version = (\S+)`")
    return pattern.find_first_group(text)


def look_up_file_pins(snapshot: Snapshot, pins: Sequence[Pin]) -> PinLookups:
    tree = snapshot.tree

    def look(pin: Pin) -> PinLookup:
        from tallymark.facts.manifests import is_known_manifest, read_version_declarations

        path = tree.require_tracked_file(pin.where.text)
        sha256 = compute_sha256(tree.read_as_stored(path)) if pin.sha256.text else None
        if pin.match.text:
            text = decode_text_strictly(path, tree.read(path))
            return PinLookup(matched_versions=_matched(pin, text, snapshot.config.timeout), sha256=sha256)
        if is_known_manifest(path):
            text = decode_text_strictly(path, tree.read(path))
            return PinLookup(read_version_declarations(path, text, pin.source, pin.version.text), sha256=sha256)
        if sha256:
            return PinLookup(sha256=sha256)
        hint = r"add a MATCH column with a regex whose first group is the version, such as `version = (\S+)`"
        raise CheckError(f"tallymark does not know how {path} gives a version", hint)

    return _each(pins, look)


def look_up_tag_pins(snapshot: Snapshot, pins: Sequence[Pin]) -> PinLookups:
    remotes = snapshot.remotes

    def home(pin: Pin) -> CitedRepository:
        return snapshot.repository_resolver.resolve(pin.repository)

    def tags(pin: Pin) -> dict[str, str]:
        return {name: commit for refs in remotes.list_refs(home(pin)) for name, commit in refs.tags.items()}

    def cached(pin: Pin) -> PinLookup:
        return PinLookup(tags=tags(pin))

    def is_settled(pin: Pin, seen: Mapping[str, str]) -> bool:
        return pin.version.text in seen and seen[pin.version.text].startswith(pin.commit.text.lower())

    def look(pin: Pin) -> PinLookup:
        seen, doubt = tags(pin), remotes.find_fetch_error(home(pin))
        if doubt and (remotes.is_online or not is_settled(pin, seen)):
            raise doubt
        return PinLookup(tags=seen, newer_tag=_newer(pin.version.text, seen))

    before = {pin: seen.tags or {} for pin, seen in _each(pins, cached).items() if isinstance(seen, PinLookup)}
    remotes.fetch(home(pin) for pin, seen in before.items() if remotes.is_online or not is_settled(pin, seen))
    return _each(pins, look)


def _newer(pinned: str, tags: Iterable[str]) -> str | None:
    """The latest release above the pinned one, among the tags that are named in the same way."""

    def parts(tag: str) -> tuple[str, list[int], bool]:
        match = re.fullmatch(r"(\D*)([0-9]{1,18}(?:\.[0-9]{1,18})*)(.*)", tag, re.ASCII)
        return (match[1], [int(number) for number in match[2].split(".")], not match[3]) if match else (tag, [], False)

    prefix = parts(pinned)[0]
    releases = (tag for tag in tags if parts(tag)[0] == prefix and parts(tag)[2] and parts(tag) > parts(pinned))
    return max(releases, key=parts, default=None)


def look_up_page_pins(web: "WebClient | None", pins: Sequence[Pin], timeout: float) -> PinLookups:
    if web is None:
        return dict.fromkeys(pins, CheckError("the page was not read", "run with --online to read it", status="skip"))
    pages = web.fetch_pages(pin.where.text for pin in pins)

    def look(pin: Pin) -> PinLookup:
        page = pages[pin.where.text]
        if isinstance(page, CheckError):
            raise CheckError(f"{pin.where.text} cannot be read: {page.message}", page.hint, status=page.status)
        if len(page.body) > limits.MAX_PAGE_BYTES:
            raise CheckError(
                f"the page is larger than the limit of {limits.format_mib(limits.MAX_PAGE_BYTES)}", "pin a smaller one"
            )
        sha256, text = compute_sha256(page.body) if pin.sha256.text else None, page.text
        if text is None and (pin.match.text or not sha256):
            raise CheckError(f"the page is {page.content_type}, which cannot be read as text", "pin it by SHA256 alone")
        if text is not None and pin.match.text:
            # A pattern need not know where the page's blocks end, and one that has a tag means the HTML itself.
            forms = [text, text.replace("\n", " ")]
            forms += [page.body.decode(errors="replace")] if re.search(r"(?<!\?P)</?[a-z]", pin.match.text) else []
            return PinLookup(
                matched_versions=next(filter(None, (_matched(pin, form, timeout) for form in forms)), ()), sha256=sha256
            )
        return PinLookup(page_text=text, sha256=sha256)

    return _each(pins, look)
