"""The text that a seal fixes."""

from collections.abc import Callable, Iterable, Mapping

from tallymark.git.tree import Tree
from tallymark.model.document import Document, Heading, Span
from tallymark.model.errors import Refusal
from tallymark.model.rows import Seal, Sealed
from tallymark.util.digests import digest
from tallymark.util.secret_detectors import leaks_in
from tallymark.util.text import did_you_mean, listed


def read_sealed(
    seals: Iterable[Seal], tree: Tree, documents: Mapping[str, Document], parse: Callable[[str, bytes], Document]
) -> dict[Seal, Sealed | Refusal]:
    found: dict[Seal, Sealed | Refusal] = {}
    for seal in seals:
        try:
            name, anchor = split_section(seal.section.text)
            path = tree.locate(name)
            found[seal] = section_of(documents.get(path) or parse(path, tree.read(path)), anchor, seal.until.text)
        except Refusal as refusal:
            found[seal] = refusal
    return found


def split_section(section: str) -> tuple[str, str]:
    name, _, anchor = section.rpartition("#")
    if not name or not anchor:
        raise Refusal(f"`{section}` names no heading", "write FILE#ANCHOR, such as RESEARCH.md#predictions")
    return name, anchor


def heading_with(document: Document, anchor: str) -> Heading:
    headings = {heading.anchor: heading for heading in document.headings}
    if anchor.lower() not in headings:
        known = sorted(name for name, heading in headings.items() if not leaks_in(heading.text))
        message = f"{document.path} has no heading with the anchor `{anchor}`{did_you_mean(anchor, known)}"
        raise Refusal(message, f"the anchors are {listed(known, 12)}" if known else "give it one")
    return headings[anchor.lower()]


def extent(document: Document, heading: Heading) -> Span:
    """From the heading's line to the next heading that is no deeper. One inside a quote ends only its like."""
    source = document.source
    later = document.headings_in(Span(heading.start + 1, len(source.text)))
    ends = (other for other in later if other.level <= heading.level and other.quoted <= heading.quoted)
    end = next((source.line_start(other.start) for other in ends), len(source.text))
    return Span(source.line_start(heading.start), end)


def section_of(document: Document, anchor: str, until: str) -> Sealed:
    """White space is left out where an editor trims it, and at the end, where another section may be added."""
    start, end = extent(document, heading_with(document, anchor))
    if until and (end := document.source.line_start(heading_with(document, until).start)) <= start:
        raise Refusal(f"#{until} does not come after #{anchor}", "name a later heading to stop at")
    text = document.source.text[start:end].rstrip()
    lines = "".join(line.rstrip(" \t") + "\n" for line in text.split("\n"))
    return Sealed(document.path, Span(start, start + len(text)), digest(lines.encode()))
