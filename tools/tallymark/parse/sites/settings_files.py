"""Find, by their paths alone, the files that may be the settings of a documentation site."""

import posixpath

from tallymark.git.tree import Tree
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


def find_settings_files(tree: Tree) -> dict[str, str]:
    """Return the tool of each such file, by its path."""
    matches = filter(None, map(_SETTINGS_PATH.search, tree.files))
    tools = {match.string: str(match.lastgroup) for match in matches}
    return {path: tool for path, tool in tools.items() if _may_be_site(tree, tool, path)}


def _may_be_site(tree: Tree, tool: str, path: str) -> bool:
    """Tell, without reading it, whether a file with a common name may be the settings of this tool."""
    folder = posixpath.dirname(path)
    if tool == "Hugo" and not posixpath.basename(path).startswith("hugo."):
        return folder.endswith("config/_default") or posixpath.join(folder, "content") in tree.folders
    if tool == "docsify":
        return any(posixpath.join(folder, name) in tree.files for name in ("README.md", "_sidebar.md"))
    return True
