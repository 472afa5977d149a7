"""The addresses of a VitePress or VuePress site."""

import posixpath
import re

from tallymark.parse.sites.site import Site, join_url
from tallymark.parse.sites.site_files import SiteFiles, find_script_string, find_script_strings, join_path
from tallymark.util.regexes import lazy_regex

# Matches `rewrites: { 'a/b.md': 'b.md' }`. The group is not set if the value is anything but such an object.
_REWRITES = lazy_regex(r"\brewrites\b(?:\s*+:\s*+\{([^{}]*+)\})?")
# Matches `'en/:rest*': ':rest*'`.
_REWRITE = lazy_regex(r"""["']([^"'\n]++)["']\s*+:\s*+["']([^"'\n]++)["']""")
# Matches `:name`, or `:name*` or `(.*)`, which may stand for several folders.
_PARAMETER = lazy_regex(r"(:\w++[*+]?|\(\.\*\))")
_SCRIPT_EXTENSIONS = (".js", ".ts", ".mjs", ".mts", ".cjs", ".cts")


def read_vitepress(files: SiteFiles, settings_path: str) -> Site:
    """Read the site whose settings are in a folder `.vitepress` or `.vuepress`."""
    is_vuepress = ".vitepress/" not in settings_path
    name = ".vuepress" if is_vuepress else ".vitepress"
    root = settings_path.rpartition(f"{name}/")[0].rstrip("/")
    scripts = files.list_files(join_path(root, name)).items()
    script = files.read_script(
        *(
            path
            for path, rest in scripts
            if path.endswith(_SCRIPT_EXTENSIONS) and not rest.startswith(("theme/", "dist/"))
        )
    )
    folder = join_path(root, find_script_string(script, "srcDir"))
    site = Site("VuePress" if is_vuepress else "VitePress", settings_path, file_roots=[folder])
    site.anchor_style = "unknown" if "slugify" in script else "vitepress"
    public_folder = find_script_string(script, "publicDir", "public")
    site.static_folders = [join_path(folder, public_folder), join_path(root, name, "public"), folder]
    for base in find_script_strings(script, "base"):
        if not files.tree.has_path(join_path(folder, base)):  # A sidebar has a `base` too, which is a folder of pages.
            site.add_base(base)
    rewrites = _read_rewrites(site, script)
    pages = files.list_pages(folder)
    for path, fields in files.read_front_matter(pages).items():
        stem = pages[path]
        if "[" in stem:
            site.add_route(stem, path)
        if is_vuepress and isinstance(fields.get("permalink"), str):
            site.add_page(path, join_url(fields["permalink"]))
        if is_vuepress and posixpath.basename(stem).lower() == "readme":
            stem = posixpath.join(posixpath.dirname(stem), "index")
        site.add_page(path, join_url(_rewrite(f"{stem}.md", rewrites).removesuffix(".md") + ".html"))
    return site


def _read_rewrites(site: Site, script: str) -> list[tuple[str, str]]:
    """Return the patterns of `rewrites` with their replacements. If they are computed, the routes are unknown."""
    setting = _REWRITES.search(script)
    if not setting:
        return []
    rewrites = _REWRITE.findall(setting[1] or "")
    is_plain = all("(" not in _PARAMETER.sub("", old) and len(_PARAMETER.findall(old)) <= 3 for old, _ in rewrites)
    if rewrites and is_plain:
        return rewrites
    site.mark_routes_unknown()
    return []


def _rewrite(name: str, rewrites: list[tuple[str, str]]) -> str:
    """Return a page's path after the first rewrite that matches it."""
    for old, new in rewrites:
        parts = _PARAMETER.split(old)
        parameters = parts[1::2]
        parts[0::2] = map(re.escape, parts[0::2])
        parts[1::2] = ("(.*)" if parameter[-1] in "*+)" else "([^/]+)" for parameter in parameters)
        if match := re.fullmatch("".join(parts), name):
            values = {key.rstrip("*+"): value for key, value in zip(parameters, match.groups(), strict=True)}
            return "".join(values.get(part.rstrip("*+"), part) for part in _PARAMETER.split(new))
    return name
