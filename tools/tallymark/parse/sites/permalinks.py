"""Fill in the patterns with which Jekyll and Hugo give pages their addresses, such as `/:year/:title/`."""

from collections.abc import Mapping

from tallymark.parse.sites.site import Site, join_url, to_route
from tallymark.util.regexes import lazy_regex

# Matches `:year` or `:output_ext`.
_PLACEHOLDER = lazy_regex(r":([a-z]++(?:_[a-z]++)*+)")
# Matches what stands between the words of `Hello, world`.
_SEPARATOR = lazy_regex(r"[\W_]+")


def expand_permalink(site: Site, pattern: str, values: Mapping[str, str]) -> str:
    """Return the address that a pattern gives. If a value is unknown, any name may stand in its place."""
    url = join_url(_PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), pattern))
    if _PLACEHOLDER.search(url):
        site.add_partial_route(["*" if _PLACEHOLDER.search(name) else name for name in to_route(url).split("/")])
    return url


def slugify(text: str) -> str:
    """Return a text in lower case, with one hyphen between its words."""
    return _SEPARATOR.sub("-", text).strip("-").lower()
