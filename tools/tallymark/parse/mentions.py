"""Find mentions of ids in any document."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from urllib.parse import unquote

from tallymark.model.document import Document, Span, find_span_at
from tallymark.model.ids import (
    ADR_SERIES,
    ID_NUMBER_PATTERN,
    ID_PATTERN,
    IdKey,
    get_id_prefix,
    parse_id,
    parse_user_id,
)
from tallymark.model.record import IdMention, RelationEnd
from tallymark.parse.absent_ids import find_ids_outside_record, is_said_to_be_absent, is_sample_id
from tallymark.parse.entry_parts import strip_part_letter
from tallymark.parse.entry_references import EntryReferenceResolver
from tallymark.parse.other_projects import is_id_of_other_project, may_be_adr_of_other_project
from tallymark.parse.rows import ParsedTables
from tallymark.parse.slug_mentions import read_slug_mentions
from tallymark.util.regexes import lazy_regex

# The text before an id that makes it part of a longer name, as in `E_E1`, `run-E12` and `docs/E7/`.
_NAME_BEFORE_ID = lazy_regex(r"(?:[^\W_]|[^\W_]_|[^\W\d_][-./]|[#=$%&@\\])\Z")
# The text after an id that makes it part of a longer name, as in `D3.js`. It does not match in a range or a list.
_NAME_AFTER_ID = lazy_regex(rf"[-./](?!{ID_PATTERN}|[0-9]+(?![\w.-]))[^\W_]|\.[0-9]|_[^\W_]")
# The text before the second id of a range or a list: `E1b-`, `E1/`.
_PRECEDING_ID = lazy_regex(rf"{ID_PATTERN}[-/]\Z")
# The word in `was retired`, unless it is negated.
_RETIRED = lazy_regex(r"(?i)(?<!not )(?<!never )(?<!n't )\bretired\b")
# A word such as `in` or `because`. An id after it tells where or why something was retired, and not what was.
_END_OF_OBJECT = lazy_regex(r"(?i)\b(?:in|by|after|see|as|since|because|for|per|under|from|with|when)\b|;")
# The start of a sentence that refers to ids named earlier: `They`, `That row`.
_BACK_REFERENCE = lazy_regex(
    r"(?i)\W*(?:it|they|both|all|(?:this|that|these|those|the|its|their) (?:id|row|claim|entr)|th[eo]se (?:were|are))"
)
# A folder that is named for its series: `rfcs`, `docs/keps`.
_SERIES_FOLDER = lazy_regex(r"(?i)(?:.*/)?(?P<series>rf[cd]|[kpt]ep)s?(?:/|\Z)")
# `RFC 9110`, `RFC822`
_IETF_ID = lazy_regex(r"RFC[- ]?[1-9][0-9]{2,3}")
# `E1 was retired.`
_SENTENCE = lazy_regex(r"(?s).+?(?:[.!?](?=[*_)]*+\s)|\Z)")


def read_mentions(
    documents: Mapping[str, Document],
    resolver: EntryReferenceResolver,
    tables: ParsedTables,
    relation_ends: Iterable[RelationEnd],
    paths: Collection[str],  # All the files of the tree.
) -> Iterator[IdMention]:
    """Yield the mentions of ids and names that the record does not have."""
    ids = [entry.id for entry in resolver.entries]
    ids += [row.id for row in tables.rows if row.key.is_numbered and not row.is_index_line]
    reader = _MentionReader(ids, resolver)
    mentions: list[IdMention] = []
    for path, document in documents.items():
        mentions += reader.read_mentions(document, sorted(tables.mention_exempt_spans.get(path, ())))
    if mentions:
        entry_paths = {entry.place.path for entry in resolver.entries}
        other_documents = (document for path, document in documents.items() if path not in entry_paths)
        outside_paths = find_ids_outside_record(other_documents, (path for path in paths if path not in entry_paths))
        yield from (mention._replace(outside_path=outside_paths.get(mention.key)) for mention in mentions)
    if documents and not resolver.slugs.is_empty:
        yield from read_slug_mentions(documents, resolver, relation_ends, paths)


class _MentionReader:
    """Finds ids of the record's series. A mention has a hyphen after the series only if the record's ids have one."""

    def __init__(self, ids: Iterable[str], resolver: EntryReferenceResolver) -> None:
        self._ids = set(ids)
        self._keys = set(map(parse_id, self._ids))
        self._resolver = resolver
        self._has_file_entries = bool(resolver.entry_folders)
        self._folder_aliases = _find_folder_aliases(resolver)
        self._series_aliases = self._folder_aliases | resolver.series_aliases
        self._last_number = max((key.number for key in self._keys if key.series == ADR_SERIES), default=0)
        self._mention_regex = _compile_mention_regex(self._ids, self._series_aliases, self._has_file_entries)

    def read_mentions(self, document: Document, ignored_spans: Sequence[Span]) -> Iterator[IdMention]:
        """Yield the mentions of ids that the record does not have, except those in the ignored spans."""
        prose = document.prose
        retired_by_block: dict[Span, set[str]] = {}
        explained_keys: set[IdKey] = set()  # Once a document has said why an id is not here, it need not again.
        for match in self._mention_regex.finditer(prose):
            id = match[0]
            offset = match.start()
            if id in self._ids or find_span_at(ignored_spans, offset) or not is_standalone_id(prose, match):
                continue
            if not get_id_prefix(id).endswith("-") and find_span_at(document.code_spans, offset):
                continue
            key = self._parse_key(id)
            if key not in self._keys and self._resolver.parts.is_part(id, key):
                id = strip_part_letter(id)
                key = key._replace(letter="")
            if key in self._keys or not key.is_numbered or self._is_internet_standard(id, key):
                continue
            block = find_span_at(document.blocks, offset) or Span(offset, offset)
            if block not in retired_by_block:
                retired_by_block[block] = self._find_retired_ids(prose[block.start : block.end])
            link_span = find_span_at(document.link_spans, offset)
            link_target = unquote(next(document.find_links_in(link_span)).target) if link_span else None
            is_external = link_target is not None and "://" in link_target
            if (
                is_external
                or is_id_of_other_project(prose, *match.span())
                or is_said_to_be_absent(prose, *match.span())
            ):
                explained_keys.add(key)
            yield IdMention(
                id=id,
                key=key,
                place=document.source.to_place(offset),
                is_retired=match[0] in retired_by_block[block],
                is_certain=key not in explained_keys and self._is_certain(document, match, key, link_target),
                link_target=link_target,
            )

    def _parse_key(self, id: str) -> IdKey:
        """Return the key of a mention, which may spell its series as the titles of the entries do."""
        key = parse_user_id(re.sub(" #?", "-", id) if id.startswith(tuple(self._series_aliases)) else id)
        return key._replace(series=self._series_aliases.get(key.series, key.series))

    def _is_internet_standard(self, id: str, key: IdKey) -> bool:
        """Tell whether a mention such as `RFC 9110` is the IETF's, although the record is a folder of RFCs."""
        return "RFC" in self._folder_aliases and _IETF_ID.fullmatch(id) is not None and key.number > self._last_number

    def _is_certain(self, document: Document, match: re.Match[str], key: IdKey, link_target: str | None) -> bool:
        """Tell whether a mention must be of this record."""
        if key.series in self._resolver.entry_series and is_sample_id(document, *match.span()):
            return False
        if key.series != ADR_SERIES:
            return True
        if match[0].lower().startswith("decision") or key.number == 0:
            return False
        # A gap in a folder of proposals is the number of one that is still open, or was given up.
        if match[0].startswith(tuple(self._folder_aliases)) and key.number < self._last_number:
            return False
        # If entries are files, then a link's target counts and its text does not.
        if link_target is not None and self._has_file_entries:
            return False
        return not may_be_adr_of_other_project(document.prose, *match.span())

    def _find_retired_ids(self, paragraph: str) -> set[str]:
        """Return the ids that a paragraph says were retired. `The old server was retired in E9` retires none."""
        retired_ids: set[str] = set()
        if not _RETIRED.search(paragraph):
            return retired_ids
        earlier_ids: list[str] = []
        for sentence in _SENTENCE.findall(paragraph):
            if verb := _RETIRED.search(sentence):
                subject_text = sentence[: verb.start()]
                object_text = _END_OF_OBJECT.split(sentence[verb.end() :], maxsplit=1)[0]
                retired_ids.update(self._mention_regex.findall(subject_text + object_text))
                if _BACK_REFERENCE.match(sentence):
                    retired_ids.update(earlier_ids)
            earlier_ids = self._mention_regex.findall(sentence) or earlier_ids
        return retired_ids


def _find_folder_aliases(resolver: EntryReferenceResolver) -> dict[str, str]:
    """Return a prefix that only the name of their folder gives to numbered files, as `rfcs` does, with their series."""
    if ADR_SERIES not in resolver.entry_series:
        return {}
    prefixes = {match["series"].upper() for folder in resolver.entry_folders if (match := _SERIES_FOLDER.match(folder))}
    return dict.fromkeys(prefixes - resolver.known_series - resolver.series_aliases.keys(), ADR_SERIES)


def _compile_mention_regex(ids: set[str], series_aliases: Iterable[str], has_file_entries: bool) -> re.Pattern[str]:
    """Return a regex for any id in the series of these ids."""
    prefixes = {f"{alias}[- ]?" for alias in series_aliases}
    for id in ids:
        key = parse_id(id)
        if key.is_numbered:
            prefixes.add("ADR[- ]?#?" if key.series == ADR_SERIES else get_id_prefix(id))
    if not has_file_entries and any(id.isdigit() for id in ids):
        prefixes.add("[Dd]ecision #?")
    alternatives = "|".join(sorted(prefixes)) or "(?!)"  # With no prefixes, nothing matches.
    return re.compile(rf"(?:{alternatives}){ID_NUMBER_PATTERN}")


def is_standalone_id(prose: str, match: re.Match[str]) -> bool:
    """Tell whether a matched id is a word of its own, and not part of a longer name such as a path or a UUID."""
    preceding_text = prose[max(0, match.start() - 40) : match.start()]
    if _NAME_BEFORE_ID.search(preceding_text[-2:]) and not _PRECEDING_ID.search(preceding_text):
        return False
    return not _NAME_AFTER_ID.match(prose, match.end())
