"""Read the template expressions and shortcodes with which Jekyll and Hugo write a link's target."""

import posixpath
from typing import NamedTuple

from tallymark.parse.sites.site import Site
from tallymark.parse.sites.site_files import join_path
from tallymark.util.regexes import lazy_regex

# Matches `{{ site.baseurl }}` or `{{ site.url }}{{ site.baseurl }}`.
_BASE_VARIABLES = lazy_regex(r"(?:\{\{-?\s*+site\.(?:baseurl|url|github\.url)\s*+-?\}\})++")
# Matches `{{ '/a/' | relative_url }}`, `{% link a.md %}`, `{% post_url 2026-03-01-a %}` or `{{< ref "a#b" >}}`.
_EXPRESSION = lazy_regex(
    r"""\{\{-?\s*+["'](?P<url>[^"']*+)["']\s*+\|\s*+(?:(?:relative|absolute)_url|prepend:\s*+site\.baseurl)\s*+-?\}\}"""
    r"""|/?\{%-?\s*+link\s++["']?(?P<file>[^\s"'%]++)["']?\s*+-?%\}"""
    r"|/?\{%-?\s*+post_url\s++(?P<post>[^\s%]++)\s*+-?%\}"
    r"""|\{\{[<%]\s*+(?:rel)?ref\s++(?:path=)?["`]?(?P<ref>[^"`<>%\s]++)["`]?\s*+[>%]\}\}"""
)
# Matches the end of `a/_index.md`, `a/index.fr.md`, `a.md` or `a/`.
_PAGE_NAME_ENDING = lazy_regex(r"(?:/_?index)?(?:(?:\.[a-z]{2}(?:-[a-z]+)?)?\.(?:md|markdown|html))?/?$")


class TemplateTarget(NamedTuple):
    """A target whose template names an address from the site's root, a file, a post or a page of Hugo."""

    kind: str  # `url`, `file`, `post` or `ref`.
    target: str  # With its anchor.


def parse_template_target(text: str) -> TemplateTarget | None:
    """Return what a target with a template names, or None if only the build can tell."""
    base = _BASE_VARIABLES.match(text)
    rest = text[base.end() :] if base else text
    if expression := _EXPRESSION.match(rest):
        kind = str(expression.lastgroup)
        target = expression[kind] + rest[expression.end() :]
    elif base:
        kind, target = "url", rest
    else:
        return None
    if "{" in target or "://" in target:
        return None
    return TemplateTarget(kind, "/" + target.lstrip("/") if kind == "url" else target)


def find_named_pages(site: Site, page: str, name: str) -> list[str]:
    """Return the pages that Hugo's `ref` or Jekyll's `post_url` may mean: by path, or else by the end of the path."""
    wanted = _to_page_name(name).strip("/")
    own_path = _to_page_name(join_path(posixpath.dirname(page), name))
    paths = {own_path, *(_to_page_name(join_path(root, name)) for root in site.file_roots)}
    names = {path: _to_page_name(path) for path in site.urls}
    return [path for path in names if names[path] in paths] or [
        path for path in names if f"/{names[path]}".endswith(f"/{wanted}")
    ]


def _to_page_name(path: str) -> str:
    return _PAGE_NAME_ENDING.sub("", path.lower(), count=1)
