"""The text that a seal fixes."""

from collections.abc import Callable, Iterable, Mapping

from tallymark.git.tree import Tree
from tallymark.model.document import Document, Heading, Span
from tallymark.model.errors import CheckError
from tallymark.model.rows import Seal, SealedSection
from tallymark.util.digests import compute_sha256
from tallymark.util.secret_detectors import find_leaks
from tallymark.util.text import format_did_you_mean, format_list


def read_sealed_sections(
    seals: Iterable[Seal], tree: Tree, documents: Mapping[str, Document], parse: Callable[[str, bytes], Document]
) -> dict[Seal, SealedSection | CheckError]:
    found: dict[Seal, SealedSection | CheckError] = {}
    for seal in seals:
        try:
            name, anchor = split_path_and_anchor(seal.section.text)
            path = tree.require_tracked_file(name)
            found[seal] = read_sealed_section(
                documents.get(path) or parse(path, tree.read(path)), anchor, seal.until.text
            )
        except CheckError as refusal:
            found[seal] = refusal
    return found


def split_path_and_anchor(section: str) -> tuple[str, str]:
    name, _, anchor = section.rpartition("#")
    if not name or not anchor:
        raise CheckError(f"`{section}` names no heading", "write FILE#ANCHOR, such as RESEARCH.md#predictions")
    return name, anchor


def get_heading_by_anchor(document: Document, anchor: str) -> Heading:
    headings = {heading.anchor: heading for heading in document.headings}
    if anchor.lower() not in headings:
        known = sorted(name for name, heading in headings.items() if not find_leaks(heading.text))
        message = f"{document.path} has no heading with the anchor `{anchor}`{format_did_you_mean(anchor, known)}"
        raise CheckError(message, f"the anchors are {format_list(known, 12)}" if known else "give it one")
    return headings[anchor.lower()]


def find_section_span(document: Document, heading: Heading) -> Span:
    """From the heading's line to the next heading that is no deeper. One inside a quote ends only its like."""
    source = document.source
    later = document.find_headings_in(Span(heading.start + 1, len(source.text)))
    ends = (other for other in later if other.level <= heading.level and other.is_quoted <= heading.is_quoted)
    end = next((source.find_line_start(other.start) for other in ends), len(source.text))
    return Span(source.find_line_start(heading.start), end)


def read_sealed_section(document: Document, anchor: str, until: str) -> SealedSection:
    """White space is left out where an editor trims it, and at the end, where another section may be added."""
    start, end = find_section_span(document, get_heading_by_anchor(document, anchor))
    if until and (end := document.source.find_line_start(get_heading_by_anchor(document, until).start)) <= start:
        raise CheckError(f"#{until} does not come after #{anchor}", "name a later heading to stop at")
    text = document.source.text[start:end].rstrip()
    lines = "".join(line.rstrip(" \t") + "\n" for line in text.split("\n"))
    return SealedSection(document.path, Span(start, start + len(text)), compute_sha256(lines.encode()))
