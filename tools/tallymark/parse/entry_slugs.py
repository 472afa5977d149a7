"""Recognize the entries that have no id by their names: `use-real-db`, `[[use-real-db|label]]`, or a whole title."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from tallymark.model.entries import Entry
from tallymark.model.ids import make_slug_id
from tallymark.syntax.wiki_links import get_stem
from tallymark.util.regexes import lazy_regex

# `use-real-db`, `./notes/use_real_db.md`
_SLUG = lazy_regex(
    r"(?:[\w.-]*+/)*+(?P<name>[^\W_][-\w\u0300-\u0dff]*+(?:\.(?!md\b)\w[-\w]*+)*+)(?P<extension>\.md\b)?"
)
# What follows a name that stands by itself: `,`, ` and`, ` (`, or the end of its line.
_AFTER_NAME = lazy_regex(r"[ *_`\"'”\]]*+(?:\Z|[\n,;:()&·–—|]|\.(?!\w)|- |(?:and|or|in part|partly|partially)\b)")
# Where a title may end: before `,`, `.`, a closing quote or `and`.
_TITLE_END = lazy_regex(r"[,;:.!?(\"”*`·–—|\n]| and | - |\Z")
_MAX_TITLE_LENGTH = 200


class SlugIndex:
    """Finds the entries that are known by a slug under their other names too: titles, `name` and `aliases`."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        entries = [entry for entry in entries if entry.key.is_slug]
        ids_by_name: defaultdict[str, set[str]] = defaultdict(set)
        for entry in entries:
            for name in _list_other_names(entry):
                ids_by_name[normalize_slug(name)].add(entry.id)
        self._id_by_name = {name: min(ids) for name, ids in ids_by_name.items() if len(ids) == 1}
        self._id_by_name |= {normalize_slug(entry.id): entry.id for entry in entries}
        self.is_empty = not entries

    def find_id(self, name: str) -> str | None:
        """Return the id of the entry that has this name or path, or None."""
        return self._id_by_name.get(normalize_slug(name)) or self._id_by_name.get(normalize_slug(get_stem(name)))

    def match_name(self, prose: str, start: int, end: int, allows_missing: bool) -> tuple[str, int] | None:
        """Return the id for the slug or the title at `start`, and where that text ends.

        With `allows_missing`, a slug that stands by itself gives an id even if no entry has it.
        """
        end = min(end, start + _MAX_TITLE_LENGTH)
        for title_end in reversed(list(_TITLE_END.finditer(prose, start, end))):
            text = prose[start : title_end.start()].rstrip()
            if text and (id := self._id_by_name.get(normalize_slug(text))):
                return id, start + len(text)
        slug = _SLUG.match(prose, start, end)
        if not slug or not (slug["extension"] or re.search("[-_]", slug["name"])):
            return None
        if id := self.find_id(slug["name"]):
            return id, slug.end()
        is_in_other_folder = "/" in slug[0].removeprefix("./")
        is_missing = slug["name"].islower() and not is_in_other_folder and _AFTER_NAME.match(prose, slug.end(), end)
        return (make_slug_id(slug["name"]), slug.end()) if allows_missing and is_missing else None


def _list_other_names(entry: Entry) -> Iterator[str]:
    yield entry.title
    if entry.form == "file":
        yield get_stem(entry.place.path)
    for field in entry.fields:
        if field.form == "yaml" and field.name in ("name", "aliases", "alias", "slug", "id"):
            yield from filter(None, field.rendered_values)


def normalize_slug(name: str) -> str:
    """Return the form in which names are compared, in which `_`, `-` and a space are alike."""
    return make_slug_id(name.replace("_", " "))
