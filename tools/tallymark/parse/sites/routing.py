"""Follow a link from a page as its site would."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from tallymark.git.tree import Tree
from tallymark.model.document import is_markdown
from tallymark.parse.sites.site import Site, is_under, to_route
from tallymark.parse.sites.site_files import join_path
from tallymark.util.regexes import lazy_regex

# Matches a file that builds commonly add, such as `/sitemap.xml`, `/blog/rss.xml` or `/llms-full.txt`.
_BUILT_FILE = lazy_regex(r"/(?:(?:sitemap[\w-]*|feed\w*|rss|atom|index)\.(?:xml|json)|(?:robots|llms[\w-]*)\.txt|404)$")
# Matches the start of a path from the site's own folder: `@site/`, `@/`, `~/` or `pathname://`.
_ROOT_ALIAS = lazy_regex(r"^(?:@site/|@/|~/|pathname:/*)")
# Matches an extension such as `.md` or `.png`, but not `.html` or the `.2` of `v1.2`.
_FILE_EXTENSION = lazy_regex(r"(?i)[^/.]\.(?!html$)[a-z][a-z0-9]{1,7}$")
# The tools that try a relative link from the root of the content too.
_TOOLS_THAT_TRY_THE_ROOT = ("Docusaurus", "docsify")
# The tools whose settings show whether a page is built as `setup.html` or as `setup/index.html`.
_TOOLS_WITH_KNOWN_FILE_NAMES = ("VitePress", "MkDocs", "mdBook", "Jekyll")


class Destination(NamedTuple):
    """Where a link leads on a site."""

    url: str  # From the site's root, without its base.
    paths: list[str] | None  # The files that are shown there. Empty for a generated page, and None if there is none.
    may_be_generated: bool = False  # Whether the build may add a page there.
    wildcard_path: str | None = None  # The file that has an address with a wildcard which fits it.
    lacks_base: bool = False  # Whether the link would reach the page if it started with the site's base.

    @property
    def is_uncertain(self) -> bool:
        """Whether the site may answer there, though no page is known."""
        return self.may_be_generated or self.wildcard_path is not None


def follow_address(site: Site, tree: Tree, page: str, address: str, has_base: bool = False) -> Destination:
    """Return where a decoded address, without query or anchor, leads from a page.

    `has_base` says that a template puts the site's base before it.
    """
    address = _ROOT_ALIAS.sub("/", address)
    for path in _list_file_candidates(site, page, address):
        if path in tree.files and (is_markdown(path) or not site.needs_base):
            return Destination(address, [path])
    urls = list(_list_urls(site, page, address))
    for url in urls:
        paths = _find_paths(site, tree, url)
        if paths is None or (address.endswith("/") and _is_html_file(site, url, paths)):
            continue
        if site.needs_base and site.bases and url == address and not has_base:
            return Destination(url, None, lacks_base=True)
        return Destination(url, paths)
    routes = [route for url in urls for route in _list_routes(site, url)]
    prefixes = {prefix for prefix in site.generated_folders if any(is_under(route, prefix) for route in routes)}
    # That any page may be added says nothing of an image or a Markdown file, unless its whole folder is built.
    if has_file_extension(address) and not _is_folder_missing(site, tree, page, address):
        prefixes.discard("")
    may_be_generated = prefixes or _BUILT_FILE.search(urls[0]) or any(map(site.matches_partial_route, routes))
    wildcard_paths = (path for pattern, path in site.wildcards.items() if any(map(pattern.fullmatch, routes)))
    # A link to a Markdown file is resolved by the build, which knows of no redirect.
    wildcard_path = None if is_markdown(address) else next(wildcard_paths, None)
    return Destination(urls[0], None, bool(may_be_generated), wildcard_path)


def _is_html_file(site: Site, url: str, paths: list[str]) -> bool:
    """Tell whether the page at an address is built as `setup.html`, which a server does not give for `setup/`."""
    route = to_route(url)
    if site.tool not in _TOOLS_WITH_KNOWN_FILE_NAMES or route in site.folder_routes:
        return False
    return all(site.urls.get(path) == f"{route}.html" for path in paths)


def has_file_extension(address: str) -> bool:
    """Tell whether an address names a file, and not a page."""
    return _FILE_EXTENSION.search(address) is not None


def _is_folder_missing(site: Site, tree: Tree, page: str, address: str) -> bool:
    roots = (*site.file_roots, *site.static_folders) if address.startswith("/") else (posixpath.dirname(page),)
    return not any(join_path(root, posixpath.dirname(address)) in tree.folders for root in roots)


def _list_file_candidates(site: Site, page: str, address: str) -> Iterator[str]:
    """Yield the files that an address may name by their path."""
    if address.startswith("/") or (site.tool in _TOOLS_THAT_TRY_THE_ROOT and not address.startswith(".")):
        own_roots = [root for root in site.file_roots if is_under(page, root)]
        yield from (join_path(root, address) for root in (*reversed(own_roots), *site.file_roots))
    path = join_path(posixpath.dirname(page), address)
    for folder, fallback in site.fallback_folders.items():
        if is_under(page, folder):
            yield join_path(fallback, posixpath.relpath(f"/{path}", f"/{folder}"))


def _list_urls(site: Site, page: str, address: str) -> Iterator[str]:
    """Yield the addresses from the site's root that a link may mean, the likeliest first."""
    if address.startswith("/"):
        yield from (address.removeprefix(base) or "/" for base in site.bases if is_under(address, base))
        yield address
        return
    folder = posixpath.dirname(site.urls[page])
    yield _normalize_url(f"{folder}/{address}")
    for base in site.bases:  # It may climb out of the site and back in.
        url = _normalize_url(f"{base}/{folder}/{address}")
        if is_under(url, base):
            yield url.removeprefix(base)
    if site.tool == "docsify":
        yield _normalize_url(address)


def _normalize_url(url: str) -> str:
    return posixpath.normpath("/" + url.lstrip("/"))


def _list_routes(site: Site, url: str) -> Iterator[str]:
    """Yield the route of an address, and then those that stand in for it in a language or a version."""
    route = to_route(url)
    yield route
    for prefix, fallback in site.fallback_routes.items():
        if is_under(route, prefix):
            route = fallback + route.removeprefix(prefix)
            yield route


def _find_paths(site: Site, tree: Tree, url: str) -> list[str] | None:
    """Return the files of the page at an address, or the static file there, or None if the site has neither."""
    if site.tool in ("VitePress", "VuePress", "MkDocs", "mdBook"):  # They turn a link to a file into one to its page.
        url = url.removesuffix(".md")
    is_html_name = url.endswith(".html") and not url.endswith("/index.html")
    for route in _list_routes(site, url):
        paths = site.pages.get(route)
        is_folder_page = bool(paths) and all(site.urls[path] == f"{route}/" for path in paths or ())
        if paths is not None and not (is_html_name and is_folder_page):
            return paths
        for folder in site.static_folders:
            for ending in ("", ".html", "/index.html"):
                path = tree.resolve_symlinks(join_path(folder, route + ending) or ".")
                if path and path in tree.files:
                    return [path]
    return None
