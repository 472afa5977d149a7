"""What is to be seen where each pin points: in a file, among a repository's tags, or on a page."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from tallymark.facts.user_patterns import Pattern
from tallymark.model import limits
from tallymark.model.errors import Refusal
from tallymark.model.facts import Sighting
from tallymark.model.repositories import Home
from tallymark.model.rows import Pin
from tallymark.parse.files import strict_text
from tallymark.session.session import Snapshot
from tallymark.util.digests import digest

if TYPE_CHECKING:
    from tallymark.facts.web import Web

Sightings = dict[Pin, Sighting | Refusal]


def _each(pins: Iterable[Pin], look: Callable[[Pin], Sighting]) -> Sightings:
    seen: Sightings = {}
    for pin in pins:
        try:
            seen[pin] = look(pin)
        except Refusal as refusal:
            seen[pin] = refusal
    return seen


def _matched(pin: Pin, text: str, timeout: float) -> tuple[str, ...]:
    pattern = Pattern(pin.match.text, timeout)
    if not pattern.groups:
        raise Refusal("MATCH has no group", r"put brackets around the version, as in `version = (\S+)`")
    return pattern.first_group(text)


def in_files(snapshot: Snapshot, pins: Sequence[Pin]) -> Sightings:
    tree = snapshot.tree

    def look(pin: Pin) -> Sighting:
        from tallymark.facts.manifests import declarations, is_known

        path = tree.locate(pin.where.text)
        sha256 = digest(tree.stored(path)) if pin.sha256.text else None
        if pin.match.text:
            text = strict_text(path, tree.read(path))
            return Sighting(matched=_matched(pin, text, snapshot.config.timeout), sha256=sha256)
        if is_known(path):
            text = strict_text(path, tree.read(path))
            return Sighting(declarations(path, text, pin.source, pin.version.text), sha256=sha256)
        if sha256:
            return Sighting(sha256=sha256)
        hint = r"add a MATCH column with a regex whose first group is the version, such as `version = (\S+)`"
        raise Refusal(f"tallymark does not know how {path} gives a version", hint)

    return _each(pins, look)


def among_tags(snapshot: Snapshot, pins: Sequence[Pin]) -> Sightings:
    remotes = snapshot.remotes

    def home(pin: Pin) -> Home:
        return snapshot.directory.find(pin.repository)

    def tags(pin: Pin) -> dict[str, str]:
        return {name: commit for refs in remotes.refs(home(pin)) for name, commit in refs.tags.items()}

    def cached(pin: Pin) -> Sighting:
        return Sighting(tags=tags(pin))

    def is_settled(pin: Pin, seen: Mapping[str, str]) -> bool:
        return pin.version.text in seen and seen[pin.version.text].startswith(pin.commit.text.lower())

    def look(pin: Pin) -> Sighting:
        seen, doubt = tags(pin), remotes.doubt(home(pin))
        if doubt and (remotes.online or not is_settled(pin, seen)):
            raise doubt
        return Sighting(tags=seen, newer_tag=_newer(pin.version.text, seen))

    before = {pin: seen.tags or {} for pin, seen in _each(pins, cached).items() if isinstance(seen, Sighting)}
    remotes.fetch(home(pin) for pin, seen in before.items() if remotes.online or not is_settled(pin, seen))
    return _each(pins, look)


def _newer(pinned: str, tags: Iterable[str]) -> str | None:
    """The latest release above the pinned one, among the tags that are named in the same way."""

    def parts(tag: str) -> tuple[str, list[int], bool]:
        match = re.fullmatch(r"(\D*)([0-9]{1,18}(?:\.[0-9]{1,18})*)(.*)", tag, re.ASCII)
        return (match[1], [int(number) for number in match[2].split(".")], not match[3]) if match else (tag, [], False)

    prefix = parts(pinned)[0]
    releases = (tag for tag in tags if parts(tag)[0] == prefix and parts(tag)[2] and parts(tag) > parts(pinned))
    return max(releases, key=parts, default=None)


def on_pages(web: "Web | None", pins: Sequence[Pin], timeout: float) -> Sightings:
    if web is None:
        return dict.fromkeys(pins, Refusal("the page was not read", "run with --online to read it", status="skip"))
    pages = web.pages(pin.where.text for pin in pins)

    def look(pin: Pin) -> Sighting:
        page = pages[pin.where.text]
        if isinstance(page, Refusal):
            raise Refusal(f"{pin.where.text} cannot be read: {page.message}", page.hint, status=page.status)
        if len(page.body) > limits.PAGE_BYTES:
            raise Refusal(
                f"the page is larger than the limit of {limits.in_mib(limits.PAGE_BYTES)}", "pin a smaller one"
            )
        sha256, text = digest(page.body) if pin.sha256.text else None, page.text
        if text is None and (pin.match.text or not sha256):
            raise Refusal(f"the page is {page.content_type}, which cannot be read as text", "pin it by SHA256 alone")
        if text is not None and pin.match.text:
            # A pattern need not know where the page's blocks end, and one that has a tag means the HTML itself.
            forms = [text, text.replace("\n", " ")]
            forms += [page.body.decode(errors="replace")] if re.search(r"(?<!\?P)</?[a-z]", pin.match.text) else []
            return Sighting(
                matched=next(filter(None, (_matched(pin, form, timeout) for form in forms)), ()), sha256=sha256
            )
        return Sighting(page_text=text, sha256=sha256)

    return _each(pins, look)
