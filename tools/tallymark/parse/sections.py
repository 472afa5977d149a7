"""Locate the sections of a document by their anchors, and compute the digests that seals are compared with."""

from collections.abc import Callable, Iterable, Mapping

from tallymark.git.tree import Tree
from tallymark.model.document import Document, Heading, Span
from tallymark.model.errors import CheckError
from tallymark.model.rows import Seal, SealedSection
from tallymark.util.digests import compute_sha256
from tallymark.util.secret_detectors import find_leaks
from tallymark.util.text import format_did_you_mean, format_list

_MAX_ANCHORS_IN_HINT = 12


def read_sealed_sections(
    seals: Iterable[Seal], tree: Tree, documents: Mapping[str, Document], parse: Callable[[str, bytes], Document]
) -> dict[Seal, SealedSection | CheckError]:
    """Return the section that each seal names, or the error that explains why it cannot be read."""
    sections: dict[Seal, SealedSection | CheckError] = {}
    for seal in seals:
        try:
            written_path, anchor = split_path_and_anchor(seal.section.text)
            path = tree.require_tracked_file(written_path)
            document = documents.get(path) or parse(path, tree.read(path))
            sections[seal] = read_sealed_section(document, anchor, seal.until.text)
        except CheckError as error:
            sections[seal] = error
    return sections


def split_path_and_anchor(section: str) -> tuple[str, str]:
    """Split `FILE#ANCHOR` into its two parts. Raise CheckError if either is missing."""
    path, _, anchor = section.rpartition("#")
    if not path or not anchor:
        raise CheckError(f"`{section}` names no heading", "write FILE#ANCHOR, such as RESEARCH.md#predictions")
    return path, anchor


def get_heading_by_anchor(document: Document, anchor: str) -> Heading:
    """Return the heading with this anchor, ignoring case. Raise CheckError if there is none."""
    headings = {heading.anchor: heading for heading in document.headings}
    if anchor.lower() in headings:
        return headings[anchor.lower()]
    # An anchor would reveal a secret that its heading contains.
    safe_anchors = sorted(heading.anchor for heading in headings.values() if not find_leaks(heading.text))
    message = f"{document.path} has no heading with the anchor `{anchor}`{format_did_you_mean(anchor, safe_anchors)}"
    if not safe_anchors:
        raise CheckError(message, "give it one")
    raise CheckError(message, f"the anchors are {format_list(safe_anchors, _MAX_ANCHORS_IN_HINT)}")


def find_section_span(document: Document, heading: Heading) -> Span:
    """Return the span from a heading's line to the next heading that is no deeper.

    A heading in a block quote ends a section only if that section's heading is quoted too.
    """
    source = document.source
    start = source.find_line_start(heading.start)
    for later in document.find_headings_in(Span(heading.start + 1, len(source.text))):
        if later.level <= heading.level and (heading.is_quoted or not later.is_quoted):
            return Span(start, source.find_line_start(later.start))
    return Span(start, len(source.text))


def read_sealed_section(document: Document, anchor: str, until: str) -> SealedSection:
    """Return a section with its digest. If `until` is not empty, it is the anchor of the heading to stop at.

    The digest ignores white space at the ends of lines, which editors trim, and at the end of the section, where
    another section may be added.
    """
    start, end = find_section_span(document, get_heading_by_anchor(document, anchor))
    if until:
        end = document.source.find_line_start(get_heading_by_anchor(document, until).start)
        if end <= start:
            raise CheckError(f"#{until} does not come after #{anchor}", "name a later heading to stop at")
    text = document.source.text[start:end].rstrip()
    trimmed_text = "".join(line.rstrip(" \t") + "\n" for line in text.split("\n"))
    return SealedSection(document.path, Span(start, start + len(text)), compute_sha256(trimmed_text.encode()))
