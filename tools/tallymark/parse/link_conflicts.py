"""Find the links that can be read as two different entries, because their text and their target disagree."""

import posixpath
from collections.abc import Container, Iterable, Iterator
from functools import cached_property
from urllib.parse import unquote

from tallymark.model.document import Document, Link
from tallymark.model.entries import Entry
from tallymark.model.ids import ADR_SERIES, make_slug_id, parse_id, parse_user_id
from tallymark.model.relations import LinkConflict
from tallymark.parse.entry_references import EntryReference, EntryReferenceResolver
from tallymark.parse.entry_slugs import normalize_slug
from tallymark.parse.forms.filenames import EntryFilename, get_entry_stem, parse_entry_filename
from tallymark.syntax.link_targets import resolve_target, split_target
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import shorten

# What comes before an id that opens the text of a link: ` **`, ` see `.
_LABEL_OPENING = lazy_regex(r"[\s*_`\[\"“]*+(?:[Ss]ee )?")
# What follows an id that is the name of what a link leads to: nothing, or a title after `: `, `. ` or a space.
_AFTER_ID_IN_LABEL = lazy_regex(r"[*_`]*+(?:[\s\]]*+\Z|\s*+[-:：.,–—(§·]|\s++[^a-z\s])")
# The start of an id in brackets that ends the text of a link: the `(` of `Use queues (ADR 1)`.
_FINAL_BRACKET = lazy_regex(r"\((?=[^()]{1,40}\)[\s*_\]]*+\Z)")
# The digits of `ADR 3` or `E3`, but not those of `§3` or `v1.3`.
_NUMBER_OF_ID = lazy_regex(r"(?<![0-9§.a-z])(?<!§ )[0-9]{1,9}(?![0-9])")
# A page's path as a repository or a site has it: `adr/0002-t.md`, `adr/0002-t.html`, `adr/0002-t/README.md`.
_PAGE_PATH = lazy_regex(r"(?i)(?P<stem>.*?)(?:(?:/readme|/index)?\.(?:mdx?|markdown|html)|(?<!\.\w{3})(?<!\.\w{4}))")
# What comes between an id and a title after it: ` (`, `: `, `** — `, ` "`.
_TITLE_OPENING = lazy_regex(r"[*_`]*+(?:[.:,]| ?[-–—·(])? *+[*_`\"“]*+")
# Where such a title may end: at punctuation, at the end of a line or a link's text, or before `and`.
_TITLE_END = lazy_regex(r"[)\]\"”*;,:(|\n]|\.(?!\w)| and |  |\Z")
_MAX_TITLE_LENGTH = 150
_PAGE_ENDINGS = (".md", ".mdx", ".markdown", ".adoc", ".rst", "/README.md", "/index.md")
_DIGIT = lazy_regex("[0-9]")
_MAX_LABEL_LENGTH = 60


class LinkConflictFinder:
    """Compares the text of links with the entries that they lead to. `paths` are all the files of the tree."""

    def __init__(self, resolver: EntryReferenceResolver, paths: Container[str]) -> None:
        self._resolver = resolver
        self._paths = paths

    @cached_property
    def _entry_by_title(self) -> dict[str, Entry]:
        """The numbered entries by the slug of their title, and by that in their file's name."""
        return {slug: entry for entry in self._resolver.entries if entry.key.is_numbered for slug in _list_slugs(entry)}

    def find_in_documents(self, documents: Iterable[Document]) -> Iterator[LinkConflict]:
        """Yield the conflicts of all the links in these documents."""
        if not self._resolver.entries:
            return
        for document in documents:
            for link in document.links:
                has_number = _DIGIT.search(document.source.text, link.span.start, link.span.end) or link.label
                if has_number and (conflict := self._find_in_link(document, link, is_relation=False)):
                    yield conflict

    def find_in_relation(
        self, document: Document, item_id: str, target: EntryReference, link: Link | None
    ) -> LinkConflict | None:
        """Return the conflict in the link, the file's name, or the id and title by which an item names an entry.

        Less evidence is needed here than elsewhere, since `fix` would write into the entry.
        """
        conflict = (
            self._find_in_link(document, link, is_relation=True) if link else self._find_in_name(document, target)
        )
        return conflict or self._compare_title(document, item_id, target, link)

    def _compare_title(
        self, document: Document, item_id: str, target: EntryReference, link: Link | None
    ) -> LinkConflict | None:
        """Return the conflict in `ADR 2 (Use queues)`, if that is the title of a third entry and not of ADR 2."""
        numbered = self._resolver.entry_by_key.get(parse_id(target.id))
        if not numbered or not numbered.key.is_numbered:
            return None
        label_id = self._read_label_id(document.prose[target.start : target.end], numbered) if link else None
        id_end = target.start + label_id.end if label_id else target.end
        slugs = list(map(make_slug_id, _list_possible_titles(document.prose, id_end)))
        titled = next((self._entry_by_title[slug] for slug in slugs if slug in self._entry_by_title), None)
        if not titled or titled.key in (numbered.key, parse_id(item_id)):
            return None
        if any(f"-{slug}-" in f"-{own}-" for slug in _list_slugs(titled) for own in _list_slugs(numbered)):
            return None
        description = f"{numbered.id} is `{numbered.title}`, and the title that is given with it is {titled.id}'s"
        place = document.source.to_place(target.start)
        return LinkConflict(place, unquote(link.target) if link else target.id, (numbered.id, titled.id), description)

    def _find_in_name(self, document: Document, target: EntryReference) -> LinkConflict | None:
        name = document.prose[target.start : target.end].strip("[]")
        if target.path or not self._resolver.entry_folders:
            return None
        filename = parse_entry_filename(posixpath.basename(name).removesuffix(".md"))
        if not filename or parse_id(filename.id) != parse_id(target.id) or " " in name:
            return None
        return self._compare_missing_file(document, target.start, name, filename, is_relation=True)

    def _find_in_link(self, document: Document, link: Link, is_relation: bool) -> LinkConflict | None:
        target = unquote(link.target)
        if entry := self._resolver.find_linked_entry(document, link):
            other_id = self._find_other_id_in_label(document, link, entry, is_relation)
            if not other_id:
                return None
            label = " ".join(document.prose[link.span.start : link.span.end].split()).strip("*_`[] ")
            description = f"this link reads `{shorten(label, _MAX_LABEL_LENGTH)}`, and leads to {entry.id}"
            return LinkConflict(document.source.to_place(link.span.start), target, (other_id, entry.id), description)
        address, _ = split_target(link.target)
        path, _ = resolve_target(document.path, link.target)
        page = _PAGE_PATH.fullmatch(path)
        if not page or "://" in address or posixpath.dirname(page["stem"]) not in self._resolver.entry_folders:
            return None
        if any(page["stem"] + ending in self._paths for ending in _PAGE_ENDINGS) or path in self._paths:
            return None
        filename = parse_entry_filename(posixpath.basename(page["stem"]))
        return filename and self._compare_missing_file(document, link.span.start, target, filename, is_relation)

    def _find_other_id_in_label(self, document: Document, link: Link, entry: Entry, is_relation: bool) -> str | None:
        """Return the id that a link's text gives, if that is not the id of the entry which the link leads to."""
        if not entry.key.is_numbered:
            return None
        label = document.prose[link.span.start : link.span.end]
        if label.strip() == entry.id:
            return None
        reference = self._read_label_id(label, entry)
        if not reference:
            named = self._entry_by_title.get(make_slug_id(label)) if is_relation else None
            return named.id if named and make_slug_id(label) not in _list_slugs(entry) else None
        key = parse_id(reference.id)
        if not key.is_numbered or key.series not in (ADR_SERIES, *self._resolver.entry_series):
            return None
        # `ADR 12` may be said of the twelfth entry of any series, such as that of a subfolder.
        if key.series in (ADR_SERIES, entry.key.series) and key.number == entry.key.number:
            return None
        # A heading whose number differs from its file's has a finding of its own, and an index may copy it.
        if key.number == parse_user_id(entry.written_id).number != entry.key.number:
            return None
        written_id = label[reference.start : reference.end]
        anchor = split_target(link.target)[1] if entry.form == "file" else ""
        if written_id in entry.title or make_slug_id(written_id) in anchor or _has_second_id(label, entry):
            return None
        # A bare number may count the items of a list, or be the number of a section or a footnote.
        if written_id.isdigit() and not written_id.startswith("0") and not is_relation:
            titled = self._entry_by_title.get(make_slug_id(label[reference.end :]))
            if anchor or not titled or not (titled.key == key or entry.written_id.isdigit()):
                return None
        return reference.id

    def _read_label_id(self, label: str, entry: Entry) -> EntryReference | None:
        """Return the id that opens the text of a link or ends it in brackets, unless a phrase goes on about it."""
        for opening in (_LABEL_OPENING.match(label), _FINAL_BRACKET.search(label)):
            if not opening:
                continue
            reference = self._resolver.resolve_text(label, opening.end(), len(label), entry.key.series, needs_id=True)
            if not reference or not reference.is_certain:
                continue
            rest = label[reference.end :]
            if opening[0] == "(":
                is_name = rest.startswith(")") and not label[reference.start : reference.end].isdigit()
            else:
                is_name = bool(_AFTER_ID_IN_LABEL.match(rest)) or make_slug_id(rest) in self._entry_by_title
            if is_name:
                return reference
        return None

    def _compare_missing_file(
        self, document: Document, offset: int, target: str, filename: EntryFilename, is_relation: bool
    ) -> LinkConflict | None:
        """Return the conflict in the name of a file that does not exist, if its number and its title disagree."""
        key = parse_id(filename.id)
        if not key.is_numbered or not filename.title_slug:
            return None
        slug = normalize_slug(filename.title_slug)
        numbered = self._resolver.entry_by_key.get(key)
        titled = self._entry_by_title.get(slug)
        if numbered and any(f"{own}-".startswith(f"{slug}-") for own in _list_slugs(numbered)):
            return None
        if not (numbered and titled) and not (is_relation and (numbered or titled)):
            return None
        readings = []
        if numbered:
            readings.append(f"{numbered.id} is now `{numbered.title}`")
        if titled:
            readings.append(f"that title is {titled.id}'s")
        description = f"there is no {posixpath.basename(target.rstrip('/'))}: {', and '.join(readings)}"
        ids = tuple(entry.id for entry in (numbered, titled) if entry)
        return LinkConflict(document.source.to_place(offset), target, ids, description)


def _list_possible_titles(prose: str, id_end: int) -> list[str]:
    """Return the texts after an id that may be given as its title, the longest first."""
    opening = _TITLE_OPENING.match(prose, id_end)
    start = opening.end() if opening else id_end
    line = prose[start : start + _MAX_TITLE_LENGTH].partition("\n")[0]
    return [line[: end.start()] for end in _TITLE_END.finditer(line) if end.start()][::-1]


def _has_second_id(label: str, entry: Entry) -> bool:
    """Tell whether the text of a link names the entry too, as `ADR 2, replaced by ADR 3` does."""
    return any(int(number) == entry.key.number for number in _NUMBER_OF_ID.findall(label)[1:])


def _list_slugs(entry: Entry) -> list[str]:
    """Return the slug of an entry's title, and that in the name of its file."""
    titles = [entry.title]
    if entry.form == "file" and (filename := parse_entry_filename(get_entry_stem(entry.place.path))):
        titles.append(filename.title_slug)
    return [normalize_slug(title) for title in titles if title]
