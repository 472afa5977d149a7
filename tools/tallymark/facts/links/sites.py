"""Follow links as the site that is built from their files would."""

import posixpath
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from urllib.parse import unquote

from tallymark.facts.links.files import FileFinder
from tallymark.git.ignore_rules import find_ignored_paths
from tallymark.model.document import is_markdown
from tallymark.model.errors import CheckError
from tallymark.model.links import Exemption, LinkTarget
from tallymark.model.record import LinkReference
from tallymark.parse.sites.anchors import PageAnchors
from tallymark.parse.sites.discovery import read_sites
from tallymark.parse.sites.routing import Destination, follow_address, has_file_extension
from tallymark.parse.sites.site import Site, is_under, to_route
from tallymark.parse.sites.site_files import SiteFiles, join_path
from tallymark.parse.sites.templates import PageIndex, parse_template_target
from tallymark.session.snapshots import Snapshot
from tallymark.syntax.file_roles import is_instruction_file
from tallymark.syntax.link_targets import split_target, starts_with_host_name

# Their builds fail on a dead link, so nobody keeps one in their pages for the readers on GitHub.
_TOOLS_THAT_REFUSE_DEAD_LINKS = ("VitePress", "Docusaurus")
_MIN_MISREAD_ROUTES = 8
_BUILD_HINT = "the site's own build can check that"
_UNKNOWN_ANCHOR = Exemption("cannot be confirmed: the anchor may be in text that the site's build adds", _BUILD_HINT)
_IGNORED_TARGET = Exemption("cannot be confirmed: git ignores the target, which the site's build may make", _BUILD_HINT)


def follow_links_on_sites(
    snapshot: Snapshot,
    finder: FileFinder,
    settings_files: Mapping[str, str],
    file_targets: Mapping[LinkReference, LinkTarget],
    template_links: Sequence[LinkReference],
) -> dict[LinkReference, LinkTarget]:
    """Return what each of these links leads to on a site, for those that are in a page of one."""
    sites = list(read_sites(SiteFiles(snapshot.tree, snapshot.record.documents), settings_files))
    # If a page is in several sites, the innermost explains a dead link.
    sites.sort(key=lambda site: site.settings_path.count("/"), reverse=True)
    followers = [_SiteFollower(snapshot, finder, site) for site in sites]
    targets = {}
    built_paths = {}
    for link in (*file_targets, *template_links):
        own_followers = [follower for follower in followers if link.place.path in follower.site.urls]
        file_target = file_targets.get(link)
        results = [result for follower in own_followers if (result := follower.follow(link, file_target))]
        if results:
            targets[link] = min(results, key=lambda target: (target.is_dead, not target.exemption))
            if not targets[link].exists and not targets[link].exemption:
                built_paths[link] = own_followers[0].list_possible_paths(targets[link])
    for follower in followers:
        targets |= follower.exempt_misread_routes(targets)
    all_paths = {path for paths in built_paths.values() for path in paths}
    ignored_paths = find_ignored_paths(snapshot.tree, all_paths, snapshot.session.workers)
    for link, paths in built_paths.items():
        if not ignored_paths.isdisjoint(paths):
            targets[link] = targets[link]._replace(exemption=_IGNORED_TARGET)
    return targets


class _SiteFollower:
    """Follows links on one site."""

    def __init__(self, snapshot: Snapshot, finder: FileFinder, site: Site) -> None:
        self.site = site
        self._tree = snapshot.tree
        self._finder = finder
        self._anchors: dict[str, PageAnchors | None] = {}

    def follow(self, link: LinkReference, file_target: LinkTarget | None) -> LinkTarget | None:
        """Return a link's target on the site. `file_target` is the one among the files, which a template lacks."""
        page = link.place.path
        if file_target is None:
            return self._follow_template(page, unquote(link.target))
        address, anchor = split_target(link.target)
        if self.site.tool == "docsify" and link.target.startswith("#/"):
            address, anchor = anchor.partition("?")[0], ""
        if file_target.exists and address.startswith("/") and "" not in self.site.static_folders:
            return self._follow_root_link(page, address, file_target)
        if file_target.exists:
            if file_target.anchors is None:
                return file_target
            return self._build_page_target([file_target.path], anchor)
        if self.site.tool == "Sphinx" and address in self._labels:
            return LinkTarget(page)
        if self.site.has_link_hook and (pages := self._page_index.find_by_path(page, address)):
            return self._build_published_target(page, pages, anchor)
        destination = follow_address(self.site, self._tree, page, address)
        if destination.paths is not None:
            return self._build_published_target(page, destination.paths, anchor)
        if starts_with_host_name(address):
            return file_target._replace(site_tool=self.site.tool)
        if self._may_be_label(address):
            destination = destination._replace(may_be_generated=True)
        is_repository_path = self._is_repository_path(address, file_target.path)
        if destination.is_uncertain or destination.lacks_base or not is_repository_path:
            return self._build_missing_target(destination)
        return file_target._replace(site_tool=self.site.tool)

    def _follow_root_link(self, page: str, address: str, file_target: LinkTarget) -> LinkTarget:
        """Return the target of a link that also leads somewhere from the root of the repository."""
        destination = follow_address(self.site, self._tree, page, address)
        if destination.paths is not None:
            target = self._build_page_target(destination.paths, file_target.anchor)
            return target if file_target.is_dead or file_target.path in self._tree.folders else file_target
        is_for_github = posixpath.basename(page) == "README.md" or is_instruction_file(page)
        if destination.is_uncertain or is_for_github or file_target.is_dead:
            return file_target
        target = self._build_missing_target(destination)
        if self.site.tool in _TOOLS_THAT_REFUSE_DEAD_LINKS:
            return target
        return target._replace(note_reason="it works among the repository's files, as GitHub shows them")

    def _is_repository_path(self, address: str, path: str) -> bool:
        """Tell whether a dead address is better explained as the repository's `path`, whose rename can be followed."""
        if "" in self.site.static_folders:
            return True
        if address.startswith(("/", "@")):
            return False
        return has_file_extension(address) or not any(is_under(path, folder) for folder in self._content_folders)

    @cached_property
    def _content_folders(self) -> set[str]:
        return {*self.site.static_folders, *self.site.file_roots} & self._tree.folders

    def _follow_template(self, page: str, text: str) -> LinkTarget | None:
        template = parse_template_target(text) if self.site.tool in ("Jekyll", "Hugo") else None
        if template is None:
            return None
        address, anchor = split_target(template.target)
        if template.kind == "url":
            destination = follow_address(self.site, self._tree, page, address, has_base=True)
        elif template.kind == "file":
            paths = [join_path(root, address) for root in self.site.file_roots]
            destination = Destination(address, [path for path in paths if path in self._tree.files][:1] or None)
        else:
            pages = self._page_index.find_pages(page, address) if address else [page]
            destination = Destination(address, pages or None, may_be_generated="" in self.site.generated_folders)
            if not pages and any(self._tree.has_path(join_path(root, address)) for root in self.site.file_roots):
                return LinkTarget(page)  # A section, which needs no file of its own.
        if destination.paths is None:
            return self._build_missing_target(destination)
        return self._build_published_target(page, destination.paths, anchor)

    def _build_missing_target(self, destination: Destination) -> LinkTarget:
        """Return the target of a link to an address at which no page is known."""
        site = self.site
        target = LinkTarget(destination.url, exists=False, site_tool=site.tool)
        if destination.wildcard_path:
            reason = f"cannot be confirmed: only an address with a wildcard in {destination.wildcard_path} fits"
            return target._replace(exemption=Exemption(reason, _BUILD_HINT))
        if destination.may_be_generated:
            return target._replace(exemption=self._unknown_route)
        message = (
            f"the link leads to {destination.url}, which the {site.tool} site of {site.settings_path} does not have"
        )
        hint = "correct the address, or link to the page's file by its path from this one"
        if destination.lacks_base:
            message = f"the link leads to {destination.url}, but the {site.tool} site is served under {site.bases[0]}"
        elif paths := site.pages.get(to_route(destination.url)):
            hint = f"write the address as the site has it: {site.urls[paths[0]]}"
        return target._replace(error=CheckError(message, hint))

    @cached_property
    def _unknown_route(self) -> Exemption:
        reason = f"cannot be confirmed: {self.site.settings_path} does not show every page that {self.site.tool} builds"
        return Exemption(reason, _BUILD_HINT)

    def exempt_misread_routes(self, targets: Mapping[LinkReference, LinkTarget]) -> dict[LinkReference, LinkTarget]:
        """Return an exempt target for the links to pages that the site has at other addresses, if most are such.

        Settings that are a program may compute the addresses, and then it is the reading of them that is wrong.
        """
        site = self.site
        if not site.settings_path.endswith(("js", "ts")):
            return {}
        own_targets = {link: target for link, target in targets.items() if link.place.path in site.urls}
        page_names = set(map(posixpath.basename, site.pages))
        misses = {
            link: target._replace(exemption=self._unknown_route)
            for link, target in own_targets.items()
            if target.error and posixpath.basename(to_route(target.path)) in page_names
        }
        missed_count = len({target.path for target in misses.values()})
        reached_count = len(
            {target.path for link, target in own_targets.items() if target.exists and link.target[0] == "/"}
        )
        return misses if missed_count >= max(_MIN_MISREAD_ROUTES, reached_count) else {}

    def _build_published_target(self, page: str, paths: Sequence[str], anchor: str) -> LinkTarget:
        """Return the target of a link to one of these files. It is missing if they are drafts and the page is not."""
        drafts = self.site.drafts
        if not paths or page in drafts or not drafts.issuperset(paths):
            return self._build_page_target(paths, anchor)
        message = f"the link leads to {paths[0]}, which is a draft that {self.site.tool} leaves out of the site"
        error = CheckError(message, "publish that page, or take the link out")
        return LinkTarget(paths[0], exists=False, site_tool=self.site.tool, error=error)

    def _build_page_target(self, paths: Sequence[str], anchor: str) -> LinkTarget:
        """Return the target of a link to an address that shows one of these files."""
        target = LinkTarget(paths[0] if paths else self.site.settings_path, site_tool=self.site.tool)
        pages = list(filter(None, map(self._read_anchors, paths))) if anchor else []
        if not pages or len(pages) < len(paths) or any(page.has(anchor) for page in pages):
            return target
        if self.site.tool == "Sphinx" and anchor in self._labels:
            return target
        target = target._replace(anchor=anchor, anchors=frozenset().union(*(page.names for page in pages)))
        if target.lacks_anchor and any(page.may_gain(anchor) for page in pages):
            return target._replace(exemption=_UNKNOWN_ANCHOR)
        return target

    def _read_anchors(self, path: str) -> PageAnchors | None:
        """Return the anchors of a page, or None if it is not Markdown."""
        if path not in self._anchors:
            document = self._finder.read_document(self._tree.resolve_symlinks(path) or path)
            self._anchors[path] = PageAnchors(document, self.site.anchor_style) if document else None
        return self._anchors[path]

    @cached_property
    def _page_index(self) -> PageIndex:
        return PageIndex(self.site)

    @cached_property
    def _labels(self) -> frozenset[str]:
        """The anchors of all pages, any of which a link of Sphinx can name alone."""
        return frozenset().union(*(page.names for page in map(self._read_anchors, self.site.urls) if page))

    def _may_be_label(self, address: str) -> bool:
        """Tell whether an address may be a label or an object that Sphinx finds outside the Markdown files."""
        return self.site.tool == "Sphinx" and "/" not in address and not is_markdown(address)

    def list_possible_paths(self, target: LinkTarget) -> Iterable[str]:
        """Return the paths at which a build may write the file of a missing target."""
        if "" in self.site.static_folders:  # Then any ignored file of the repository would count.
            return []
        if not target.error:
            return [target.path, f"{target.path}/"]
        names = {target.path, target.path.strip("/").partition("/")[2]} - {""}  # Its first part may be no folder.
        paths = (join_path(folder, name) for folder in self._content_folders for name in names)
        return [path + ending for path in paths for ending in ("", "/", ".md", ".mdx")]
