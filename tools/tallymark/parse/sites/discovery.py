"""Find the documentation sites of a tree by their settings files."""

import posixpath
from collections.abc import Callable, Iterator

from tallymark.model.errors import CheckError
from tallymark.parse.sites import other_tools
from tallymark.parse.sites.docusaurus import read_docusaurus
from tallymark.parse.sites.hugo import read_hugo
from tallymark.parse.sites.jekyll import read_jekyll
from tallymark.parse.sites.mkdocs import read_mkdocs
from tallymark.parse.sites.site import Site, is_under
from tallymark.parse.sites.site_files import SiteFiles, find_script_strings, join_path
from tallymark.parse.sites.vitepress import read_vitepress
from tallymark.util.regexes import lazy_regex

# Matches the path of a settings file, such as `docs/.vitepress/config.mts`. The name of the group is its tool's.
_SETTINGS_PATH = lazy_regex(
    r"(?:^|/)(?:(?P<VitePress>\.v(?:ite|ue)press/config(?:/index)?\.[cm]?[jt]s)"
    r"|(?P<Docusaurus>docusaurus\.config\.[cm]?[jt]s)"
    r"|(?P<MkDocs>(?:mkdocs|properdocs)(?:[-.]\w+)?\.ya?ml|zensical\.toml)"
    r"|(?P<mdBook>book\.toml)"
    r"|(?P<Jekyll>_config\.(?:ya?ml|toml))"
    r"|(?P<Hugo>(?:hugo|config|zola)\.(?:toml|ya?ml)|hugo\.json)"
    r"|(?P<Astro>astro\.config\.[cm]?[jt]s)"
    r"|(?P<Mintlify>(?:docs|mint)\.json)"
    r"|(?P<Next>next\.config\.[cm]?[jt]s)"
    r"|(?P<Sphinx>conf\.py|_toc\.yml|myst\.yml)"
    r"|(?P<wiki>[^/]*[Ww]iki[^/]*/Home\.md)"
    r"|(?P<docsify>index\.html)"
    r"|(?P<GitBook>\.gitbook\.ya?ml|book\.json))$"
)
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
# Matches the old address in a line of `_redirects`: `/old /new 301`.
_REDIRECT_LINE = lazy_regex(r"(?m)^[ \t]*+(/\S*+)[ \t]++\S++(?![ \t]++(?:200|404))")


def find_sites(files: SiteFiles) -> Iterator[Site]:
    """Yield each site of a tree. One whose settings do not parse has unknown routes."""
    for path in files.tree.files:
        match = _SETTINGS_PATH.search(path)
        tool = match and match.lastgroup
        if tool == "Jekyll" and _JUPYTER_BOOK_KEY.search(files.read_text(path)):
            tool = "Sphinx"
        if not tool or not _may_be_site(files, tool, path):
            continue
        try:
            site = _READERS[tool](files, path)
        except CheckError:
            site = Site(tool, path, "unknown", open_routes=[""])
            for page, stem in files.list_pages(posixpath.dirname(path)).items():
                site.add_page(page, f"/{stem}")
        if site:
            _add_host_redirects(files, site)
            yield site


def _may_be_site(files: SiteFiles, tool: str, path: str) -> bool:
    """Tell, without reading it, whether a file with a common name may be the settings of this tool."""
    folder = posixpath.dirname(path)
    if tool == "Hugo" and not posixpath.basename(path).startswith("hugo."):
        return folder.endswith("config/_default") or join_path(folder, "content") in files.tree.folders
    if tool == "docsify":
        return any(join_path(folder, name) in files.tree.files for name in ("README.md", "_sidebar.md"))
    return True


def _add_host_redirects(files: SiteFiles, site: Site) -> None:
    """Add the old addresses that Netlify, Cloudflare Pages or Vercel redirects. One for the whole site is left out."""
    root = posixpath.dirname(site.settings_path)
    folders = {"", root, posixpath.dirname(root), *site.static_folders}
    folders = {folder for folder in folders if folder in site.static_folders or is_under(root, folder)}
    urls = _REDIRECT_LINE.findall(files.read_text(*(join_path(folder, "_redirects") for folder in folders)))
    settings = files.read_text(
        *(join_path(folder, name) for folder in folders for name in ("netlify.toml", "vercel.json"))
    )
    for url in (*urls, *find_script_strings(settings, "(?:from|source)")):
        if url.startswith("/") and not url.startswith(("/*", "/:", "/(")):
            site.add_route(url)
