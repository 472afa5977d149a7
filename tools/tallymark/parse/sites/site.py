"""A documentation site: its pages, their addresses, and the folders that it serves."""

from dataclasses import dataclass, field
from itertools import compress
from typing import Literal

from tallymark.util.regexes import lazy_regex

# How a heading becomes an anchor. With `unknown`, only the letters and digits of an anchor are compared.
AnchorStyle = Literal["github", "vitepress", "python-markdown", "kramdown", "unknown"]

# Matches the end of `/a/index.html`, `/a/index`, `/a.html` or `/a/`.
_PAGE_ENDING = lazy_regex(r"(?:/index)?(?:\.html)?/*$")
_REPEATED_SLASHES = lazy_regex("//+")


def to_route(url: str) -> str:
    """Return the one form of all the addresses at which a server gives a page: `/a` for `/a/` and `/a.html`."""
    return _PAGE_ENDING.sub("", _REPEATED_SLASHES.sub("/", f"/{url}"), count=1)


def join_url(*parts: str) -> str:
    """Join the parts of an address from the site's root. Empty parts are left out."""
    return _REPEATED_SLASHES.sub("/", "/" + "/".join(filter(None, parts)))


def is_under(path: str, folder: str) -> bool:
    """Tell whether a path or a route is this folder or is in it. An empty folder is the root."""
    return not folder or f"{path}/".startswith(f"{folder}/")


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
    # The routes under which the build adds pages that no file shows. An empty one stands for the whole site.
    open_routes: list[str] = field(default_factory=list)
    # Routes of which only some names are known, such as that of a dated post. The key says which, and the set has them.
    open_patterns: dict[tuple[bool, ...], set[str]] = field(default_factory=dict)
    urls: dict[str, str] = field(default_factory=dict)  # The address of each page by its path, without the base.
    pages: dict[str, list[str]] = field(default_factory=dict)  # The files of each route. A generated page has none.

    def add_page(self, path: str, url: str) -> None:
        """Record that a file is shown at an address. Its relative links start from the first one that is given."""
        self.urls.setdefault(path, url)
        self.pages.setdefault(to_route(url), []).append(path)

    def add_route(self, url: str) -> None:
        """Record an address that has no file of its own, such as a redirect. It may end in a wildcard."""
        fixed_part = url.partition("*")[0].partition(":")[0].partition("[")[0]
        if fixed_part == url:
            self.pages.setdefault(to_route(url), [])
        else:
            self.open_routes.append(to_route(fixed_part.rpartition("/")[0]))

    def add_base(self, url: str) -> None:
        """Record the path of the address at which the site is served, unless that is the host's root."""
        path = url.partition("//")[2].partition("/")[2] if "//" in url else url
        if path.strip("/."):
            self.bases.append(to_route(path))

    def has_open_pattern(self, route: str) -> bool:
        """Tell whether a route has the known names of a page whose other names are unknown."""
        names = route.split("/")
        patterns = self.open_patterns.items()
        return any(len(mask) == len(names) and "/".join(compress(names, mask)) in known for mask, known in patterns)

    def mark_routes_unknown(self) -> None:
        """Record that the site may have a page at any address."""
        self.open_routes.append("")
