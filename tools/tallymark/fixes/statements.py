"""Build the edits that correct a stale statement."""

from tallymark.fixes.link_paths import is_in_definition_name
from tallymark.fixes.links import update_link_targets
from tallymark.model.errors import CheckError
from tallymark.model.findings import Edit
from tallymark.model.statements import Quote


def build_statement_edits(quote: Quote, replacement: str, is_version: bool) -> list[Edit]:
    """Return the edit of the quote, and for a version in a link's label those of the link's target.

    Raise CheckError if the change would break a link, or would leave it at the old version.
    """
    document, span = quote
    if is_in_definition_name(document, span):
        raise CheckError("the link's label is also the name of its definition")
    edits = [Edit(document.path, span.start, span.end, replacement)]
    if is_version and document.is_prose(span):
        edits += update_link_targets(document, span, quote.text, replacement)
    return edits
