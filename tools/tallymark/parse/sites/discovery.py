"""Read the documentation sites of a tree, each with the reader for its tool."""

import posixpath
from collections.abc import Callable, Iterator, Mapping

from tallymark.model.errors import CheckError
from tallymark.parse.sites import other_tools
from tallymark.parse.sites.docusaurus import read_docusaurus
from tallymark.parse.sites.hugo import read_hugo
from tallymark.parse.sites.jekyll import read_jekyll
from tallymark.parse.sites.mkdocs import read_mkdocs
from tallymark.parse.sites.site import Site, is_under
from tallymark.parse.sites.site_files import SiteFiles, get_list, get_text, join_path, to_settings
from tallymark.parse.sites.vitepress import read_vitepress
from tallymark.util.regexes import lazy_regex

_READERS: dict[str, Callable[[SiteFiles, str], Site | None]] = {
    "VitePress": read_vitepress,
    "Docusaurus": read_docusaurus,
    "MkDocs": read_mkdocs,
    "mdBook": other_tools.read_mdbook,
    "Jekyll": read_jekyll,
    "Hugo": read_hugo,
    "Astro": other_tools.read_astro,
    "Mintlify": other_tools.read_mintlify,
    "Next": other_tools.read_next,
    "Sphinx": other_tools.read_sphinx,
    "wiki": other_tools.read_wiki,
    "docsify": other_tools.read_docsify,
    "GitBook": other_tools.read_gitbook,
}
# Matches a setting that makes a _config.yml that of a Jupyter Book, such as `execute:`.
_JUPYTER_BOOK_KEY = lazy_regex(r"(?m)^(?:execute|sphinx|parse|launch_buttons|only_build_toc_files) *:")
# Matches the old address in a line of `_redirects`: `/old /new 301`, but not `/a/* /404.html 404`.
_REDIRECT_LINE = lazy_regex(r"(?m)^[ \t]*+(/\S*+)[ \t]++\S++(?![ \t]++4)")
_HOST_FILES = ("_redirects", "netlify.toml", "vercel.json")


def read_sites(files: SiteFiles, settings_files: Mapping[str, str]) -> Iterator[Site]:
    """Yield the site of each settings file, given with its tool. One whose settings do not parse has unknown routes."""
    for path, tool in settings_files.items():
        if tool == "Jekyll" and _JUPYTER_BOOK_KEY.search(files.read_text(path)):
            tool = "Sphinx"
        try:
            site = _READERS[tool](files, path)
        except CheckError:
            site = Site(tool, path, "unknown", generated_folders=[""])
            for page, stem in files.list_pages(posixpath.dirname(path)).items():
                site.add_page(page, f"/{stem}")
        if site:
            _add_host_redirects(files, site)
            yield site


def _add_host_redirects(files: SiteFiles, site: Site) -> None:
    """Add the old addresses that Netlify, Cloudflare Pages or Vercel redirects."""
    root = posixpath.dirname(site.settings_path)
    folders = {"", root, posixpath.dirname(root), *site.static_folders}
    folders = {folder for folder in folders if folder in site.static_folders or is_under(root, folder)}
    paths = [join_path(folder, name) for folder in sorted(folders) for name in _HOST_FILES]
    for path in filter(files.tree.is_regular_file, paths):
        for url in _list_redirected_urls(files, path):
            if url.startswith("/"):
                site.add_redirect(url, path)


def _list_redirected_urls(files: SiteFiles, path: str) -> list[str]:
    """Return the addresses that a host's file redirects or rewrites, but not those that it answers with an error."""
    if path.endswith("_redirects"):
        return _REDIRECT_LINE.findall(files.read_text(path))
    try:
        settings = files.read_settings(path)
    except CheckError:
        return []
    rules = map(to_settings, (*get_list(settings, "redirects"), *get_list(settings, "rewrites")))
    return [
        get_text(rule, "from") or get_text(rule, "source")
        for rule in rules
        if not get_text(rule, "status").startswith("4")
    ]
