"""Find the names of missing entries in a record whose entries have no ids: `[[old-note]]`, `supersedes: old-note`."""

import posixpath
from collections.abc import Collection, Iterable, Iterator, Mapping

from tallymark.model.document import Document, find_span_at
from tallymark.model.ids import make_slug_id, parse_id
from tallymark.model.record import IdMention, RelationEnd
from tallymark.parse.entry_references import EntryReferenceResolver
from tallymark.parse.entry_slugs import normalize_slug
from tallymark.syntax.wiki_links import WIKI_LINK, get_stem
from tallymark.util.regexes import lazy_regex

# What stands in double brackets without being a note's name: `TOC`, `1, 2`, `key: value`, or a sample such as `name`.
_NO_NAME = lazy_regex(r"(?i)toc|[0-9, .]+|.*[:={}<>$\"].*|(?:wiki-?)?(?:links?|name|slug)")


def read_slug_mentions(
    documents: Mapping[str, Document],
    resolver: EntryReferenceResolver,
    relation_ends: Iterable[RelationEnd],
    paths: Collection[str],  # All the files of the tree.
) -> Iterator[IdMention]:
    """Yield the slugs that relations name and no entry has, and the `[[links]]` that lead nowhere.

    Such links are read in the files of those entries, and in the other files of a folder of them.
    """
    for end in relation_ends:
        key = parse_id(end.other_id)
        if end.kind == "stated" and key.is_slug and key not in resolver.id_by_key:
            yield IdMention(end.other_id, key, end.place, is_retired=False)
    entries = [entry for entry in resolver.entries if entry.key.is_slug]
    entry_paths = {entry.place.path for entry in entries}
    folders = {posixpath.dirname(entry.place.path) for entry in entries if entry.form == "file"}
    unknown = [
        mention
        for path, document in documents.items()
        if path in entry_paths or posixpath.dirname(path) in folders
        for mention in _find_unknown_names(document, resolver)
    ]
    if unknown:
        # As in a wiki, such a link may lead to any file of the repository.
        file_names = {normalize_slug(get_stem(path)) for path in paths}
        yield from (mention for mention in unknown if normalize_slug(mention.id) not in file_names)


def _find_unknown_names(document: Document, resolver: EntryReferenceResolver) -> Iterator[IdMention]:
    for link in WIKI_LINK.finditer(document.prose):
        name = link["name"]
        if find_span_at(document.code_spans, link.start()) or _NO_NAME.fullmatch(name) or resolver.slugs.find_id(name):
            continue
        reference = resolver.resolve_text(document.prose, link.start("name"), link.end(), "", needs_id=True)
        if reference and parse_id(reference.id).series in resolver.known_series:
            continue  # It is an id, and is checked as one.
        is_heading = link[0].startswith("[[#") and make_slug_id(name) in document.anchors
        if not is_heading:
            id = make_slug_id(get_stem(name))
            yield IdMention(id, parse_id(id), document.source.to_place(link.start("name")), is_retired=False)
