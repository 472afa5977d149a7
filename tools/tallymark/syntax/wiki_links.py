"""The spelling of a link by name, such as `[[use-real-db]]`, as notes have them."""

import posixpath

from tallymark.util.regexes import lazy_regex

# `[[use-real-db]]`, `[[use-real-db#why|the reason]]`, `[[#A title]]`. Not `[[ -f x ]]`, `a[[1]]` or `[[1]](url)`.
WIKI_LINK = lazy_regex(
    r"\[\[(?<![\w\]\\]\[\[)#?(?P<name>[^\W_][^\[\]|#\n]{0,200}?)(?:#[^\[\]|\n]{0,200}?)?(?:\\?\|[^\[\]\n]{0,200})?\]\](?!\()"
)


def get_stem(name: str) -> str:
    """Return a note's name without its folder and without `.md`."""
    return posixpath.basename(name.strip()).removesuffix(".md")
