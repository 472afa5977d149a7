"""The addresses of a Docusaurus site."""

import posixpath
from collections.abc import Iterator

from tallymark.parse.sites.site import Site, join_url, to_route
from tallymark.parse.sites.site_files import (
    SCRIPT_PAGE_EXTENSIONS,
    Settings,
    SiteFiles,
    find_script_string,
    find_script_strings,
    get_text,
    is_on,
    join_path,
)
from tallymark.util.regexes import lazy_regex

# Matches the `01-` of `01-intro`, but not the start of a date or a version, as in `2026-03-01-a` or `1.2-notes`.
_NUMBER_PREFIX = lazy_regex(r"^(?![0-9]+[-_.][0-9])[0-9]+\s*[-_.]+\s*(?=[^-_.\s])")
# Matches what opens the options of a plugin: `docs: {`, `blog: {` or `'@docusaurus/plugin-content-docs', {`.
_PLUGIN_OPTIONS = lazy_regex(r"""(?:\b|content-)(docs|blog|pages)(?:["']?\s*+:|["']\)?\s*+,)[\s(]*+\{""")
# Matches `versions:`, after which `path` is a version's address and no folder.
_VERSIONS_KEY = lazy_regex(r"""\bversions["']?\s*+:""")
# Matches `trailingSlash: true`.
_TRAILING_SLASH = lazy_regex(r"""trailingSlash["']?\s*+:\s*+true""")
_BRACE = lazy_regex("[{}]")
# Matches `2026-03-01-title` or `2026/03/01/title`.
_DATED_POST = lazy_regex(r"(?P<folder>.*?)([0-9]{4})[-/]([0-9]{1,2})[-/]([0-9]{1,2})[-/]?(?P<title>.*)")
# Matches the name of a plugin that makes pages of its own, such as `docusaurus-plugin-typedoc`.
_PAGE_MAKER = lazy_regex(r"(?i)typedoc|openapi|redocusaurus|graphql-markdown|remote-content|createRedirects|addRoute")
_DEFAULT_OPTIONS = {"docs": ("docs", "docs"), "blog": ("blog", "blog"), "pages": ("src/pages", "")}


def read_docusaurus(files: SiteFiles, settings_path: str) -> Site:
    """Read the site of a docusaurus.config.js, with its docs, blog, pages, versions and translations."""
    root = posixpath.dirname(settings_path)
    script = files.read_script(settings_path)
    site = Site("Docusaurus", settings_path, file_roots=[root])
    site.static_folders = [
        join_path(root, name) for name in ("static", *find_script_strings(script, "staticDirectories"))
    ]
    for base in find_script_strings(script, "baseUrl"):
        site.add_base(base)
    for old_url in find_script_strings(script, "from"):
        site.add_route(old_url)
    site.add_route("search")
    if _PAGE_MAKER.search(script):
        site.mark_routes_unknown()
    locales = {name.partition("/")[0] for name in files.list_files(join_path(root, "i18n")).values()}
    site.fallback_routes = {f"/{locale}": "" for locale in (*locales, *find_script_strings(script, "locales"))}
    reader = _ContentReader(files, site, ending="/" if _TRAILING_SLASH.search(script) else "")
    for kind, options in _list_plugins(script):
        default_folder, default_route = _DEFAULT_OPTIONS[kind]
        folder = join_path(root, find_script_string(_VERSIONS_KEY.split(options)[0], "path", default_folder))
        route = to_route(find_script_string(options, "routeBasePath", default_route))
        plugin_id = find_script_string(options, "id", "default")
        plugin_name = f"docusaurus-plugin-content-{kind}-{plugin_id}".removesuffix("-default")
        reader.add_folder(kind, folder, route, options)
        if kind == "docs":
            reader.add_versions(root, plugin_id, route, options)
        for locale in sorted(locales):
            translations = join_path(root, "i18n", locale, plugin_name, "current" if kind == "docs" else "")
            site.fallback_folders[translations] = folder
            reader.add_folder(kind, translations, f"/{locale}{route}", options)
    return site


def _list_plugins(script: str) -> Iterator[tuple[str, str]]:
    """Yield the kind and the options of each plugin that has content, with the defaults of the classic preset."""
    kinds_with_defaults = set(_DEFAULT_OPTIONS)
    position = 0
    while opening := _PLUGIN_OPTIONS.search(script, position):
        position = _find_object_end(script, opening.end())
        options = script[opening.end() : position]
        if find_script_strings(options, "(?:path|routeBasePath)"):
            yield opening[1], options
            if find_script_string(options, "id", "default") == "default":
                kinds_with_defaults.discard(opening[1])
    for kind in sorted(kinds_with_defaults):
        yield kind, ""


def _find_object_end(script: str, start: int) -> int:
    """Return the offset of the brace that closes the object whose inside starts here."""
    depth = 1
    for brace in _BRACE.finditer(script, start):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return brace.start()
    return len(script)


class _ContentReader:
    """Adds the folders of a site's plugins to it. `ending` is what the site puts after each address."""

    def __init__(self, files: SiteFiles, site: Site, ending: str) -> None:
        self._files = files
        self._site = site
        self._ending = ending

    def add_folder(self, kind: str, folder: str, route: str, options: str) -> None:
        """Add the pages of one folder under a route."""
        site = self._site
        pages = self._files.list_pages(folder, *(SCRIPT_PAGE_EXTENSIONS if kind == "pages" else ()))
        if not pages:
            return
        site.file_roots.append(folder)
        if kind == "docs":
            site.generated_folders += (f"{route}/category", f"{route}/tags")
            self._add_category_pages(folder, route)
        elif kind == "blog":
            site.add_route(route)
            site.generated_folders += (f"{route}/{name}" for name in ("tags", "page", "archive", "authors"))
        for path, fields in self._files.read_front_matter(pages).items():
            if kind == "docs":
                slug = _get_doc_slug(pages[path], fields, has_prefixes="numberPrefixParser" not in options)
            else:
                slug = get_text(fields, "slug") or _get_post_slug(pages[path], is_dated=kind == "blog")
            site.add_page(path, join_url(route, slug + self._ending))
            if is_on(fields, "draft"):
                site.drafts.add(path)

    def add_versions(self, root: str, plugin_id: str, route: str, options: str) -> None:
        """Add the older versions of the docs. Any of them may be the one that has no version in its address."""
        folder = join_path(root, f"{plugin_id}_versioned_docs".removeprefix("default_"))
        names = sorted({name.partition("/")[0] for name in self._files.list_files(folder).values()})
        versions = [name.removeprefix("version-") for name in names]
        for name in names:
            self.add_folder("docs", join_path(folder, name), route, options)
        if versions:
            for version in ("next", *versions, *find_script_strings("".join(_VERSIONS_KEY.split(options)[1:]), "path")):
                self._site.fallback_routes[to_route(f"{route}/{version}")] = route

    def _add_category_pages(self, folder: str, route: str) -> None:
        """Add the generated index pages to which a category or a sidebar gives an address."""
        root = posixpath.dirname(self._site.settings_path)
        paths = [path for path in self._files.list_files(folder) if "/_category_." in path]
        paths += (join_path(root, f"sidebars{extension}") for extension in (".js", ".ts", ".json"))
        for slug in find_script_strings(self._files.read_text(*paths), "slug"):
            self._site.add_route(join_url(route, slug))


def _get_doc_slug(stem: str, fields: Settings, has_prefixes: bool) -> str:
    """Return a doc's address under its plugin's route. The index of a folder ends in a slash."""
    *folders, name = stem.split("/")
    is_index = name.lower() in ("index", "readme", *(folder.lower() for folder in folders[-1:]))
    if has_prefixes:
        *folders, name = (_NUMBER_PREFIX.sub("", part) for part in stem.split("/"))
    folder = join_url(*folders)
    if slug := get_text(fields, "slug"):
        return posixpath.normpath(posixpath.join(folder, slug)) + ("/" if slug.endswith("/") else "")
    return f"{folder}/" if is_index else f"{folder}/{get_text(fields, 'id', name)}"


def _get_post_slug(stem: str, is_dated: bool) -> str:
    if is_dated and (post := _DATED_POST.fullmatch(stem)):
        return join_url(*post.group(2, 3, 4), post["folder"], post["title"].removesuffix("/index"))
    return stem
