"""The addresses of a Hugo or Zola site."""

import posixpath
from collections.abc import Iterator

from tallymark.parse.sites.permalinks import expand_permalink, slugify
from tallymark.parse.sites.site import Site, join_url, to_route
from tallymark.parse.sites.site_files import (
    Settings,
    SiteFiles,
    get_list,
    get_text,
    get_texts,
    is_on,
    join_path,
    to_settings,
)
from tallymark.util.regexes import lazy_regex

# Matches the `2026-03-01-` of a post's name, which Zola leaves out of its address.
_DATE_PREFIX = lazy_regex(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[-_]")
# Matches the end of `config/_default/hugo.toml` or of `hugo.toml`.
_SETTINGS_NAME = lazy_regex(r"(?:^|/)(?:config/_default/)?[^/]+$")
_INDEX_NAMES = ("index", "_index")


def read_hugo(files: SiteFiles, settings_path: str) -> Site | None:
    """Read the site of a hugo.toml or a config.toml. Return None if that is the file of some other program."""
    root = _SETTINGS_NAME.sub("", settings_path, count=1)
    is_named_for_hugo = posixpath.basename(settings_path).startswith("hugo.")
    if not is_named_for_hugo and "baseurl" not in files.read_text(settings_path).lower().replace("_", ""):
        return None
    settings = _read_all_settings(files, root, settings_path)
    if "base_url" in settings:
        return _read_zola(files, settings_path, settings)
    site = Site("Hugo", settings_path)
    site.add_base(get_text(settings, "baseurl"))
    languages = to_settings(settings.get("languages"))
    # A hook that renders links takes one for the path of a page's file. A theme may have such a hook, and Hugo turns
    # its own on for a site with several languages.
    has_hook = any("render-link" in path for path in files.list_files(join_path(root, "layouts")))
    has_theme = "theme" in settings or "imports" in to_settings(settings.get("module"))
    has_own_hook = len(languages) > 1 or "renderhooks" in str(settings.get("markup")).lower()
    site.has_link_hook = has_hook or has_theme or has_own_hook
    site.needs_base = not (site.has_link_hook or is_on(settings, "canonifyurls"))
    static_names = [*get_texts(settings, "staticdir"), "static", "assets", *_list_mounts(settings, "static")]
    static_names += (f"themes/{theme}/static" for theme in get_texts(settings, "theme"))
    site.static_folders = [join_path(root, name) for name in static_names]
    taxonomies = to_settings(settings.get("taxonomies")).values() or ("tags", "categories")
    site.generated_folders += (to_route(str(name)) for name in taxonomies)
    site.add_route("/")
    default_language = get_text(settings, "defaultcontentlanguage", "en")
    site.fallback_routes = {f"/{default_language}": ""}
    folder_languages = {get_text(settings, "contentdir", "content"): default_language}
    for language, options in languages.items():
        if name := get_text(to_settings(options), "contentdir"):
            folder_languages[name] = language
    # The folder of one language may be inside that of all the content, so the deepest comes first.
    for name in sorted(folder_languages, key=len, reverse=True):
        folder = join_path(root, name)
        site.file_roots.append(folder)
        site.static_folders.append(folder)
        pages = {path: stem for path, stem in files.list_pages(folder, ".html").items() if path not in site.urls}
        for path, fields in files.read_front_matter(pages).items():
            stem, _, language = pages[path].rpartition(".")
            if language not in languages:
                stem, language = pages[path], folder_languages[name]
            _add_page(site, settings, path, stem, fields, prefix="" if language == default_language else language)
            if is_on(fields, "draft") and not is_on(settings, "builddrafts"):
                site.drafts.add(path)
        if any(posixpath.basename(path).startswith("_content.") for path in files.list_files(folder)):
            site.mark_routes_unknown()
    for name in set(_list_mounts(settings, "content")) - folder_languages.keys():
        site.mark_routes_unknown()
        for path, stem in files.list_pages(join_path(root, name)).items():
            site.add_page(path, join_url(f"{stem}/"))
    return site


def _read_all_settings(files: SiteFiles, root: str, settings_path: str) -> Settings:
    """Return the main file's settings with those in config/_default, where a file's name is their key."""
    settings = dict(files.read_settings(settings_path))
    for path, name in files.list_files(join_path(root, "config/_default")).items():
        key, *language, _ = name.split(".") if "." in name else ("", "")
        if key in ("languages", "module", "permalinks", "taxonomies"):
            values = {language[0]: dict(files.read_settings(path))} if language else files.read_settings(path)
            settings[key] = {**to_settings(settings.get(key)), **to_settings(values.get(key, values))}
    return settings


def _list_mounts(settings: Settings, target: str) -> Iterator[str]:
    """Yield the folders that are mounted as content or as static files. One that a module mounts has no name."""
    module = to_settings(settings.get("module"))
    for owner in (module, *map(to_settings, get_list(module, "imports"))):
        for mount in map(to_settings, get_list(owner, "mounts")):
            if get_text(mount, "target").startswith(target):
                yield get_text(mount, "source") if owner is module else "_vendor"


def _add_page(site: Site, settings: Settings, path: str, stem: str, fields: Settings, prefix: str) -> None:
    """Add a page with its aliases, and the list page of its section. `prefix` is its language, unless the default."""
    *folders, name = stem.split("/")
    is_section = name == "_index"
    if name in _INDEX_NAMES:
        name = folders.pop() if folders else ""
    slug = name if is_section else get_text(fields, "slug", name)
    url = join_url(*folders, slug)
    permalinks = to_settings(settings.get("permalinks"))
    if folders and (pattern := get_text(to_settings(permalinks.get("page")) or permalinks, folders[0].lower())):
        values = {"section": folders[0], "sections": "/".join(folders)}
        values |= dict.fromkeys(("filename", "contentbasename"), name)
        values |= dict.fromkeys(("slugorfilename", "slugorcontentbasename", *fields.keys() & {"slug"}), slug.lower())
        site.add_page(
            path, _to_hugo_url(settings, prefix, url if is_section else expand_permalink(site, pattern, values))
        )
    elif own_url := get_text(fields, "url"):
        site.add_page(path, join_url(own_url if "." in posixpath.basename(own_url) else f"{own_url}/"))
    else:
        site.add_page(path, _to_hugo_url(settings, prefix, url))
    for alias in (*get_texts(fields, "aliases"), *get_texts(fields, "url")):
        site.add_page(path, posixpath.normpath(posixpath.join(join_url(*folders), alias)))
        site.add_page(path, join_url(prefix, alias))
    if folders:
        site.add_route(_to_hugo_url(settings, prefix, folders[0]))


def _to_hugo_url(settings: Settings, prefix: str, url: str) -> str:
    url = join_url(prefix, url).rstrip("/").replace(" ", "-")
    if not is_on(settings, "disablepathtolower"):
        url = url.lower()
    return f"{url}.html" if url and is_on(settings, "uglyurls") else f"{url}/"


def _read_zola(files: SiteFiles, settings_path: str, settings: Settings) -> Site | None:
    root = posixpath.dirname(settings_path)
    folder = join_path(root, "content")
    pages = files.list_pages(folder)
    if not pages:
        return None
    site = Site("Zola", settings_path, "unknown", file_roots=[folder])
    site.static_folders = [
        join_path(root, "static"),
        folder,
        join_path(root, "themes", get_text(settings, "theme"), "static"),
    ]
    site.add_base(get_text(settings, "base_url"))
    site.add_route("/")
    site.generated_folders += (
        to_route(get_text(to_settings(item), "name")) for item in get_list(settings, "taxonomies")
    )
    site.fallback_routes = {f"/{language}": "" for language in to_settings(settings.get("languages"))}
    for path, fields in files.read_front_matter(pages).items():
        *folders, name = pages[path].split("/")
        if name == "index" and folders:
            name = folders.pop()
        slug = "" if name == "_index" else get_text(fields, "slug", slugify(_DATE_PREFIX.sub("", name)))
        site.add_page(path, join_url(get_text(fields, "path", join_url(*folders, slug)) + "/"))
        for alias in get_texts(fields, "aliases"):
            site.add_page(path, alias)
        if is_on(fields, "draft"):
            site.drafts.add(path)
    return site
