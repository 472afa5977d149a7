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


class PageIndex:
    """Finds the pages of a site by the names that Hugo's `ref` and Jekyll's `post_url` take."""

    def __init__(self, site: Site) -> None:
        self._roots = site.file_roots
        self._paths_by_ending: dict[str, list[str]] = {}  # A key that starts with `/` is a whole path.
        for path in site.urls:
            names = ["", *_to_page_name(path).split("/")]
            for start in range(len(names)):
                self._paths_by_ending.setdefault("/".join(names[start:]), []).append(path)

    def find_pages(self, page: str, name: str) -> list[str]:
        """Return the pages that a name in this page may mean: by their path, or else by the end of their path."""
        return self.find_by_path(page, name) or self._paths_by_ending.get(_to_page_name(name).strip("/"), [])

    def find_by_path(self, page: str, name: str) -> list[str]:
        """Return the pages whose file has this path, from the page's folder or from the root of the content."""
        folders = self._roots if name.startswith("/") else (posixpath.dirname(page), *self._roots)
        keys = (f"/{_to_page_name(join_path(folder, name))}" for folder in folders)
        return [path for key in keys for path in self._paths_by_ending.get(key, ())]


def _to_page_name(path: str) -> str:
    return _PAGE_NAME_ENDING.sub("", path.lower(), count=1)
