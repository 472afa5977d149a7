"""The addresses of an MkDocs site."""

import posixpath
from typing import Any

from tallymark.parse.sites.site import Site, join_url, to_route
from tallymark.parse.sites.site_files import Settings, SiteFiles, get_list, get_text, is_on, join_path, to_settings

# The plugins that add pages which no file of the folder shows.
_PAGE_MAKERS = (
    "gen-files",
    "monorepo",
    "multirepo",
    "api-autonav",
    "autoapi",
    "mkapi",
    "simple",
    "exporter",
    "projects",
)


def read_mkdocs(files: SiteFiles, settings_path: str) -> Site:
    """Read the site of an mkdocs.yml or a zensical.toml."""
    root = posixpath.dirname(settings_path)
    settings = files.read_settings(settings_path)
    if parent := get_text(settings, "inherit"):
        settings = {**files.read_settings(join_path(root, parent)), **settings}
    settings = to_settings(settings.get("project")) or settings
    folder = join_path(root, get_text(settings, "docs_dir", "docs"))
    site = Site("MkDocs", settings_path, static_folders=[folder], file_roots=[folder])
    site.anchor_style = "unknown" if "slugify" in str(settings.get("markdown_extensions")) else "python-markdown"
    site.add_base(get_text(settings, "site_url"))
    site.needs_base = get_text(to_settings(settings.get("validation")), "absolute_links") != "relative_to_docs"
    if theme_folder := get_text(to_settings(settings.get("theme")), "custom_dir"):
        site.static_folders.append(join_path(root, theme_folder))
    has_folder_urls = is_on(settings, "use_directory_urls", default=True)
    plugins = _read_plugins(settings)
    locales = _list_locales(plugins.get("i18n", {}))
    for path, stem in files.list_pages(folder, ".ipynb").items():
        name, _, locale = stem.rpartition(".")
        site.add_page(path, _get_url(f"{locale}/{name}" if locale in locales else stem, has_folder_urls))
        if stem.partition("/")[0] in locales or locale in locales:  # It may be in the default language.
            site.add_page(path, _get_url(name if locale in locales else stem.partition("/")[2], has_folder_urls))
    site.fallback_routes = {f"/{locale}": "" for locale in locales}
    site.fallback_folders = {join_path(folder, locale): join_path(folder, locales[0]) for locale in locales[1:]}
    for old_name in to_settings(plugins.get("redirects", {}).get("redirect_maps")):
        site.add_route(_get_url(old_name.removesuffix(".md"), has_folder_urls))
    if "blog" in plugins:
        site.generated_folders.append(to_route(get_text(plugins["blog"], "blog_dir", "blog")))
    if "mike" in plugins or "version" in to_settings(settings.get("extra")):
        site.fallback_routes |= dict.fromkeys(("/latest", "/stable", "/dev"), "")
    if not plugins.keys().isdisjoint(_PAGE_MAKERS):
        site.mark_routes_unknown()
    return site


def _read_plugins(settings: Settings) -> dict[str, Settings]:
    """Return the options of each plugin by its name."""
    plugins: dict[str, Any] = {}
    for item in get_list(settings, "plugins"):
        plugins |= {item: {}} if isinstance(item, str) else to_settings(item)
    return {name.removeprefix("material/"): to_settings(options) for name, options in plugins.items()}


def _list_locales(options: Settings) -> list[str]:
    """Return the languages of the i18n plugin, the default one first."""
    languages = [to_settings(item) for item in get_list(options, "languages")]
    languages.sort(key=lambda language: not is_on(language, "default"))
    return [locale for language in languages if (locale := get_text(language, "locale"))]


def _get_url(stem: str, has_folder_urls: bool) -> str:
    folder, name = posixpath.split(stem)
    if name in ("index", "README"):
        return join_url(folder, "index.html")
    return join_url(stem + ("/" if has_folder_urls else ".html"))
