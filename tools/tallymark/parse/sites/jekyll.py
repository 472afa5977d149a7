"""The addresses of a Jekyll site."""

import posixpath
from collections.abc import Mapping

from tallymark.parse.sites.permalinks import expand_permalink, slugify
from tallymark.parse.sites.site import Site, is_under, join_url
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

# Matches the name of a post, such as `2026-03-01-title`.
_POST_NAME = lazy_regex(r"(?P<year>[0-9]{4})-(?P<month>[0-9]{1,2})-(?P<day>[0-9]{1,2})-(?P<title>.+)")
_PERMALINK_STYLES = {
    "date": "/:categories/:year/:month/:day/:title:output_ext",
    "pretty": "/:categories/:year/:month/:day/:title/",
    "ordinal": "/:categories/:year/:y_day/:title:output_ext",
    "none": "/:categories/:title:output_ext",
}


def read_jekyll(files: SiteFiles, settings_path: str) -> Site:
    """Read the site of a _config.yml, with the plugins that GitHub Pages turns on."""
    settings = files.read_settings(settings_path)
    folder = join_path(posixpath.dirname(settings_path), get_text(settings, "source"))
    site = Site("Jekyll", settings_path, "kramdown", needs_base=True, static_folders=[folder], file_roots=[folder])
    site.add_base(get_text(settings, "baseurl"))
    site.file_roots.append(join_path(folder, get_text(settings, "collections_dir")))
    if "theme" in settings or "remote_theme" in settings:
        site.generated_folders += ("/assets/css", "/assets/js")
    plugin_code = files.read_text(*files.list_files(join_path(folder, "_plugins")))
    is_hexo = "source_dir" in settings
    if (
        is_hexo
        or "Generator" in plugin_code
        or not settings.keys().isdisjoint(("jekyll-archives", "page_gen", "languages"))
    ):
        site.mark_routes_unknown()
    pages = files.list_pages(folder, ".html")
    for path, own_fields in files.read_front_matter(pages).items():
        _add_page(site, settings, path, pages[path], own_fields)
        for old_url in get_texts(own_fields, "redirect_from"):
            site.add_page(path, join_url(old_url))
        if get_text(own_fields, "published").lower() == "false" and not is_on(settings, "unpublished"):
            site.drafts.add(path)
    return site


def _add_page(site: Site, settings: Settings, path: str, stem: str, own_fields: Settings) -> None:
    """Add a page, a post or a document of a collection."""
    *folders, name = stem.split("/")
    special_folder = next((folder for folder in folders if folder.startswith("_")), "")
    collection = special_folder.removeprefix("_")
    fields = {**_read_defaults(settings, stem, collection or "pages"), **own_fields}
    style = get_text(settings, "permalink", "date")
    style = _PERMALINK_STYLES.get(style, style)
    ending = "/" if style.endswith("/") else ":output_ext"
    values = {"collection": collection, "name": slugify(name), "basename": name, "output_ext": ".html"}
    title = name
    if collection == "posts" and (post := _POST_NAME.fullmatch(name)):
        title = post["title"]
        categories = [*folders[: folders.index("_posts")], *get_texts(fields, "category")]
        categories += " ".join(get_texts(fields, "categories")).split()
        values |= {"year": post["year"], "month": post["month"].zfill(2), "day": post["day"].zfill(2)}
        values["categories"] = "/".join(dict.fromkeys(categories)).lower()
        template = style
    elif collection:
        values["path"] = stem.partition(f"{special_folder}/")[2]
        template = f"/:collection/:path{ending}"
    else:
        values["path"] = "/".join(folders)
        template = "/:path/" if name == "index" else f"/:path/:basename{ending}"
    values["title"] = get_text(fields, "slug", title)
    values["slug"] = slugify(values["title"])
    collection_settings = to_settings(to_settings(settings.get("collections")).get(collection.lower()))
    template = get_text(fields, "permalink") or get_text(collection_settings, "permalink", template)
    site.add_page(path, expand_permalink(site, template, values))
    if name.lower() == "readme" and not collection:
        site.add_page(path, join_url(*folders, "index.html"))


def _read_defaults(settings: Settings, stem: str, kind: str) -> Mapping[str, object]:
    """Return the front matter that the setting `defaults` gives to a page."""
    fields: dict[str, object] = {}
    for item in map(to_settings, get_list(settings, "defaults")):
        scope = to_settings(item.get("scope"))
        folder = posixpath.splitext(get_text(scope, "path").partition("*")[0].strip("/."))[0]
        if is_under(stem, folder) and get_text(scope, "type", kind) == kind:
            fields |= to_settings(item.get("values"))
    return fields
