"""The addresses of the sites whose pages are where their files are: mdBook, Starlight, Mintlify and others."""

import posixpath

from tallymark.parse.inlines import slugify_heading
from tallymark.parse.sites.site import Site, join_url, to_route
from tallymark.parse.sites.site_files import (
    SCRIPT_PAGE_EXTENSIONS,
    SiteFiles,
    find_script_string,
    find_script_strings,
    get_list,
    get_text,
    is_on,
    join_path,
    to_settings,
)
from tallymark.util.regexes import lazy_regex

# Matches a folder that only groups pages, such as the `(guides)/` of `(guides)/setup`.
_ROUTE_GROUP = lazy_regex(r"\([^/()]*\)/")
# Matches the name of a plugin that makes pages of its own, such as `starlight-typedoc`.
_STARLIGHT_PAGE_MAKER = lazy_regex(r"starlight-(?:typedoc|openapi|blog|versions|changelogs|obsidian)")
# Matches the start of `'/old': '/new'`.
_ROUTE_AS_KEY = lazy_regex(r"""["'](/[^"'\n]*+)["']\s*+:""")


def read_mdbook(files: SiteFiles, settings_path: str) -> Site:
    """Read the site of a book.toml."""
    settings = files.read_settings(settings_path)
    folder = join_path(posixpath.dirname(settings_path), get_text(to_settings(settings.get("book")), "src", "src"))
    site = Site("mdBook", settings_path, static_folders=[folder], file_roots=[folder])
    html_settings = to_settings(to_settings(settings.get("output")).get("html"))
    site.add_base(get_text(html_settings, "site-url"))
    for url in ("/", "/print.html", *to_settings(html_settings.get("redirect"))):
        site.add_route(url)
    _add_pages_by_path(site, files.list_pages(folder), ending=".html")
    return site


def read_astro(files: SiteFiles, settings_path: str) -> Site:
    """Read the site of an astro.config.mjs. Only with Starlight do the files of its content show their addresses."""
    root = posixpath.dirname(settings_path)
    script = files.read_script(settings_path)
    source_folder = join_path(root, find_script_string(script, "srcDir", "src"))
    is_starlight = "starlight" in script
    site = Site("Starlight" if is_starlight else "Astro", settings_path)
    site.anchor_style = "unknown" if "rehypePlugins" in script else "github"
    site.static_folders = [join_path(root, find_script_string(script, "publicDir", "public"))]
    site.file_roots = [root, source_folder]
    for base in find_script_strings(script, "base"):
        site.add_base(base)
    for old_url in _ROUTE_AS_KEY.findall(script):
        site.add_route(old_url)
    if not is_starlight or _STARLIGHT_PAGE_MAKER.search(script):
        site.mark_routes_unknown()
    content_folder = join_path(source_folder, "content/docs" if is_starlight else "content")
    pages = files.list_pages(content_folder, ".mdoc")
    for path, fields in files.read_front_matter(pages).items():
        slug = get_text(fields, "slug", "/".join(map(slugify_heading, pages[path].split("/"))))
        site.add_page(path, to_route(slug) + "/")
        if is_starlight and is_on(fields, "draft"):
            site.drafts.add(path)
    if "locales" in script:
        default_locale = find_script_string(script, "defaultLocale", "root")
        folders = {stem.partition("/")[0] for stem in pages.values()}
        locales = (name for name in folders if name != default_locale and len(name.partition("-")[0]) == 2)
        site.fallback_routes = {f"/{name}": f"/{default_locale}".removesuffix("/root") for name in locales}
    for path, stem in files.list_pages(join_path(source_folder, "pages"), ".astro", ".html", ".js", ".ts").items():
        site.add_route(stem, path)
        site.add_page(path, to_route(stem) + "/")
    return site


def read_mintlify(files: SiteFiles, settings_path: str) -> Site | None:
    """Read the site of a docs.json or a mint.json. Return None if that is the file of some other program."""
    text = files.read_text(settings_path)
    if '"navigation"' not in text:
        return None
    folder = posixpath.dirname(settings_path)
    site = Site("Mintlify", settings_path, "unknown", static_folders=[folder], file_roots=[folder])
    site.add_route("/")
    for redirect in get_list(files.read_settings(settings_path), "redirects"):
        site.add_redirect(get_text(to_settings(redirect), "source"), settings_path)
    if '"openapi"' in text:
        site.generated_folders += map(to_route, ("api-reference", *find_script_strings(text, "directory")))
    for path, stem in files.list_pages(folder).items():
        site.add_page(path, join_url(stem))
        site.add_route(posixpath.dirname(stem))  # A folder leads to its first page.
    return site


def read_next(files: SiteFiles, settings_path: str) -> Site | None:
    """Read a site of Nextra or Fumadocs. Return None for any other application of Next.js."""
    root = posixpath.dirname(settings_path)
    script = files.read_script(settings_path)
    if "nextra" not in script and "fumadocs" not in script:
        return None
    site = Site(
        "Nextra" if "nextra" in script else "Fumadocs", settings_path, static_folders=[join_path(root, "public")]
    )
    site.add_base(find_script_string(script, "basePath"))
    for old_url in find_script_strings(script, "source"):
        site.add_redirect(old_url, settings_path)
    for name in ("content", "src/content", "pages", "src/pages", "app", "src/app"):
        is_app = name.endswith("app")
        prefix = find_script_string(script, "contentDirBasePath") if name.endswith("content") else ""
        for path, stem in files.list_pages(join_path(root, name), *SCRIPT_PAGE_EXTENSIONS).items():
            stem = _ROUTE_GROUP.sub("", stem)
            url = posixpath.dirname(stem) if is_app else join_url(prefix, stem)
            if "[" not in url:
                site.add_page(path, to_route(url) or "/")
    # The code says where Fumadocs serves its content, and which languages there are.
    if site.tool == "Fumadocs":
        site.bases += (route for route in ("/docs",) if route not in site.pages)
        site.fallback_routes[""] = "/docs"
    if "i18n" in script or (site.tool == "Fumadocs" and not files.tree.has_path(join_path(root, "app/docs"))):
        site.mark_routes_unknown()
    return site


def read_sphinx(files: SiteFiles, settings_path: str) -> Site | None:
    """Read a site of Sphinx with MyST, or a Jupyter Book. A link there may name any label or object."""
    text = files.read_text(settings_path)
    if settings_path.endswith(".py") and "myst" not in text and "recommonmark" not in text:
        return None
    folder = posixpath.dirname(settings_path)
    site = Site("Sphinx", settings_path, "unknown", static_folders=[folder], file_roots=[folder])
    _add_pages_by_path(site, files.list_pages(folder, ".rst", ".ipynb"), ending=".html")
    for url in ("genindex", "modindex", "py-modindex", "search"):
        site.add_route(url)
    return site


def read_docsify(files: SiteFiles, settings_path: str) -> Site | None:
    """Read the site of an index.html that loads docsify, where every link starts at the root."""
    if "$docsify" not in files.read_text(settings_path):
        return None
    folder = posixpath.dirname(settings_path)
    site = Site("docsify", settings_path, "unknown", static_folders=[folder], file_roots=[folder])
    _add_pages_by_path(site, files.list_pages(folder), ending="")
    return site


def read_gitbook(files: SiteFiles, settings_path: str) -> Site:
    """Read the site of a .gitbook.yaml or a book.json."""
    folder = join_path(posixpath.dirname(settings_path), get_text(files.read_settings(settings_path), "root"))
    site = Site("GitBook", settings_path, "unknown", static_folders=[folder], file_roots=[folder])
    _add_pages_by_path(site, files.list_pages(folder), ending=".html")
    return site


def read_wiki(files: SiteFiles, settings_path: str) -> Site:
    """Read a folder that is published as a GitHub wiki, where a page is known by its name alone."""
    folder = posixpath.dirname(settings_path)
    site = Site("wiki", settings_path, static_folders=[folder], file_roots=[folder])
    for path, stem in files.list_pages(folder).items():
        site.add_page(path, join_url(posixpath.basename(stem).replace(" ", "-")))
    return site


def _add_pages_by_path(site: Site, pages: dict[str, str], ending: str) -> None:
    """Add each page at the address that its path gives. A README is also the index of its folder."""
    for path, stem in pages.items():
        site.add_page(path, join_url(stem + ending))
        if posixpath.basename(stem).lower() == "readme":
            site.add_page(path, join_url(posixpath.dirname(stem), "index.html"))
