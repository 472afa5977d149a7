"""A documentation site: its pages, their addresses, and the folders that it serves."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from tallymark.util.regexes import lazy_regex

# How a heading becomes an anchor. With `unknown`, only the letters and digits of an anchor are compared.
AnchorStyle = Literal["github", "vitepress", "python-markdown", "kramdown", "unknown"]

# Matches the end of `/a/index.html`, `/a/index`, `/a.html` or `/a/`.
_PAGE_ENDING = lazy_regex(r"(?:/index)?(?:\.html)?/*$")
_REPEATED_SLASHES = lazy_regex("//+")
# Matches where a wildcard starts: in `*`, `:slug`, `[slug]` or `(.*)`.
_WILDCARD = lazy_regex(r"[*:\[(]")
# Matches a part of a wildcard that may stand for several folders: of `*`, `:path+`, `[...path]` or `(.+)`.
_DEEP_WILDCARD = lazy_regex(r"[*+]|\.\.\.")
# Matches the start of an address that any other fits: `/*`, `/:path*` or `/((?!api).*)`.
_ANY_ROUTE = lazy_regex(r"/(?:[*(]|:\w++[*+(])")


def to_route(url: str) -> str:
    """Return the one form of all the addresses at which a server gives a page: `/a` for `/a/` and `/a.html`."""
    return _PAGE_ENDING.sub("", _REPEATED_SLASHES.sub("/", f"/{url}"), count=1)


def join_url(*parts: str) -> str:
    """Join the parts of an address from the site's root. Empty parts are left out."""
    return _REPEATED_SLASHES.sub("/", "/" + "/".join(filter(None, parts)))


def is_under(path: str, folder: str) -> bool:
    """Tell whether a path or a route is this folder or is in it. An empty folder is the root."""
    return not folder or f"{path}/".startswith(f"{folder}/")


def _compile_wildcards(route: str) -> re.Pattern[str]:
    """Return the pattern of the routes that one with wildcards stands for, such as `/old/:slug` or `/docs-v1*`."""
    pattern = ""
    for name in route.split("/")[1:]:
        fixed_part, *rest = _WILDCARD.split(name, maxsplit=1)
        if rest and _DEEP_WILDCARD.search(name):
            return re.compile(pattern + (f"/{re.escape(fixed_part)}.*" if fixed_part else "(?:/.*)?"))
        pattern += f"/{re.escape(fixed_part)}" + ("[^/]++" if rest else "")
    return re.compile(pattern)


@dataclass(eq=False)
class Site:
    """What a site's settings and files say about its addresses. Paths are from the repository's root."""

    tool: str
    settings_path: str
    anchor_style: AnchorStyle = "github"
    bases: list[str] = field(default_factory=list)  # The paths under which it may be served, such as `/widget`.
    needs_base: bool = False  # Whether a link from the root must itself start with the base.
    has_link_hook: bool = False  # Whether a link may name a page by its file's path, without the extension.
    static_folders: list[str] = field(default_factory=list)  # Their files are served from the site's root.
    file_roots: list[str] = field(default_factory=list)  # Where a link to a file such as `/a/b.md` starts.
    # For a folder of translations, the folder whose files stand in for those that it lacks.
    fallback_folders: dict[str, str] = field(default_factory=dict)
    # For the routes of a language or a version, such as `/fr`, where the pages that it lacks are taken from.
    fallback_routes: dict[str, str] = field(default_factory=dict)
    # The routes below which the build makes pages that have no file, such as `/tags`. An empty one is the whole site.
    generated_folders: list[str] = field(default_factory=list)
    # For each address with a wildcard, such as `/old/:slug`, its pattern and the file that has it.
    wildcards: dict[re.Pattern[str], str] = field(default_factory=dict)
    # The routes of pages that are known only in part, such as `/*/hello` for a post of an unknown year. They are
    # grouped by the positions of their `*`.
    partial_routes: dict[tuple[int, ...], set[str]] = field(default_factory=dict)
    folder_routes: set[str] = field(default_factory=set)  # The routes that were given with a slash at their end.
    drafts: set[str] = field(default_factory=set)  # The pages that the build leaves out.
    urls: dict[str, str] = field(default_factory=dict)  # The address of each page by its path, without the base.
    pages: dict[str, list[str]] = field(default_factory=dict)  # The files of each route. A generated page has none.

    def add_page(self, path: str, url: str) -> None:
        """Record that a file is shown at an address. Its relative links start from the first one that is given."""
        self.urls.setdefault(path, url)
        self.pages.setdefault(to_route(url), []).append(path)
        if url.endswith(("/", "/index.html")):
            self.folder_routes.add(to_route(url))

    def add_route(self, url: str, source_path: str | None = None) -> None:
        """Record an address that has no file of its own. It may have wildcards, and come from another file."""
        if _WILDCARD.search(url):
            self.wildcards[_compile_wildcards(to_route(url))] = source_path or self.settings_path
        else:
            self.pages.setdefault(to_route(url), [])
            self.folder_routes.add(to_route(url))

    def add_redirect(self, url: str, source_path: str) -> None:
        """Record an old address, unless it stands for every address, as `/*` does."""
        if not _ANY_ROUTE.match(url):
            self.add_route(url, source_path)

    def add_partial_route(self, names: Sequence[str]) -> None:
        """Record the route of a page by the names between its slashes, with `*` for each that is unknown."""
        positions = tuple(position for position, name in enumerate(names) if name == "*")
        self.partial_routes.setdefault(positions, set()).add("/".join(names))

    def add_base(self, url: str) -> None:
        """Record the path of the address at which the site is served, unless that is the host's root."""
        path = url.partition("//")[2].partition("/")[2] if "//" in url else url
        if path.strip("/."):
            self.bases.append(to_route(path))

    def matches_partial_route(self, route: str) -> bool:
        """Tell whether a route has the known names of a page whose other names are unknown."""
        names = route.split("/")
        return any(
            "/".join("*" if position in positions else name for position, name in enumerate(names)) in routes
            for positions, routes in self.partial_routes.items()
        )

    def mark_routes_unknown(self) -> None:
        """Record that the site may have a page at any address."""
        self.generated_folders.append("")
