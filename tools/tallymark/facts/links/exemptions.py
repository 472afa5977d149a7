"""Find the dead links that are not worth a failure: placeholders, and those in files that nobody keeps current."""

import posixpath
from collections.abc import Iterator, Mapping
from contextlib import suppress
from urllib.parse import unquote

from tallymark.facts.links.files import split_target
from tallymark.facts.user_patterns import UserPattern
from tallymark.model.document import is_mdx
from tallymark.model.errors import CheckError
from tallymark.model.links import Exemption, LinkTarget
from tallymark.model.record import LinkReference
from tallymark.parse.sites.site_files import SiteFiles, get_texts
from tallymark.session.snapshots import Snapshot
from tallymark.syntax.file_roles import get_extension
from tallymark.util.globs import Glob
from tallymark.util.regexes import lazy_regex

# Matches a target that stands for one to be filled in: `url`, `path/to/a.md`, `${base}/a`, `<name>.md` or `NNNN-a.md`.
_PLACEHOLDER = lazy_regex(
    r"(?i:^(?:[\w-]*[-_])?(?:url|uri|link|href|path|todo|tbd)(?:[-_](?:to|of|here)[\w-]*|[-_]?[0-9])?$"
    r"|(?:^|/)path/to/|(?:^|[/_-])(?:x{3,}|n{4}|y{4})(?:$|[/._-])|(?:^|/)your[-_])"
    r"|^(?:\.\.\.|…|[A-Z]++(?:_[A-Z]++)*_(?:URL|LINK|PATH|PAGE))$|/\.\.\.(?:/|$)|\{.*\}|<.*>|^\$|\$[A-Z_]{2}|%s|\*"
)
# Matches `@ann` or `ann@example.com`.
_PERSON = lazy_regex(r"@[\w-]++(?:/[\w-]++)?$|[\w.+-]++@[\w-]++(?:\.[\w-]++)*\.(?!png|jpe?g|svg|gif|webp|md)[a-z]++$")
# Matches a file that is data for a test, or a copy of another project: `testdata/a.md`, `tests/x/a.md`, `vendor/a.md`.
_DATA_FILE = lazy_regex(
    r"(?i)(?:^|/)(?:[._]*(?:(?:[\w.]+[-_])?fixtures?|test[-_]?(?:data|cases|files|suite)|snapshots|vendor(?:ed)?|"
    r"third[-_]?party|node_modules|site-packages)_*/|_*tests?_*/(?:[^/]+/)+(?!readme\.)[^/]+$)"
)
# Matches a file that is copied and filled in: `templates/a.md`, `.github/ISSUE_TEMPLATE/bug.md` or `a-template.md`.
_TEMPLATE_FILE = lazy_regex(
    r"(?i)(?:^|/)[._]*(?:(?:[\w.-]+[-_.])?templates?|boilerplates?|scaffolds?|skeletons?|archetypes)(?:/|\.\w+$)"
    r"|(?:^|/)template[-_][^/]*$|\{\{"
)
# Matches a file about the past: `CHANGELOG.md`, `docs/changelogs/v1.md`, `archive/a.md` or `_archived/a.md`.
_PAST_FILE = lazy_regex(
    r"(?i)(?:^|/)(?:(?:change[-_]?logs?|release[-_]?notes)(?:/|[\w.-]*$)|(?:changes|history)\.\w+$|[._]?archived?/)"
)
# Matches a file of translations, such as `i18n/fr/a.md`.
_TRANSLATED_FILE = lazy_regex(r"(?:^|/)(?:i18n|l10n|locales?)/[a-z]{2}(?:[-_]\w+)?/")
# Matches a file in the folder of a tool, such as `.github/copilot-instructions.md` or `.kiro/steering/a.md`.
_AGENT_FILE = lazy_regex(r"\.mdc$|(?:^|/)\.(?!github/)\w[^/]*/|^\.github/(?:copilot-|(?:instructions|prompts|agents)/)")
_MIN_ROUTES_OF_UNKNOWN_SITE = 3

_IGNORE_HINT = "correct any that a reader needs"
_EXEMPTIONS_BY_FILE = (
    (_DATA_FILE, Exemption("in test data or in a copy of another project cannot be followed", _IGNORE_HINT)),
    (_TEMPLATE_FILE, Exemption("in a template cannot be followed from where it is kept", _IGNORE_HINT)),
    (_PAST_FILE, Exemption("in a changelog or an archive can no longer be followed", _IGNORE_HINT)),
)
_PLACEHOLDER_TARGET = Exemption("may have a placeholder for a target", "fill it in, or put the link between backticks")
_PERSON_TARGET = Exemption("can only mean a person, and no file", "write a full URL, or mailto: before an address")
_INSTALLED_TARGET = Exemption("can be followed only once the packages are installed", "link to the package's own page")
_FROM_THE_ROOT = Exemption(
    "can be followed from the root, as an agent may, but not from the file's folder", "start the path with a /"
)
_UNKNOWN_SITE = Exemption(
    "may be for a site whose settings are not in the tree, or are not known", "the site's own build can check that"
)


def add_exemptions(snapshot: Snapshot, targets: Mapping[LinkReference, LinkTarget]) -> dict[LinkReference, LinkTarget]:
    """Return these dead targets, each with any reason why its link is only a note."""
    lychee_paths = dict(_find_files_left_out(snapshot, {link.place.path for link in targets}))
    site_links = _find_links_of_unknown_site(snapshot, targets)
    results = {}
    for link, target in targets.items():
        exemption = _find_exemption(snapshot, link, target) or target.exemption
        if not exemption and link in site_links:
            exemption = _UNKNOWN_SITE
        if exemption and target.renamed_to:  # It keeps a note of its own, so that `fix` follows the rename.
            results[link] = target._replace(note_reason="this file is a changelog, an archive, a template or test data")
        elif settings_path := lychee_paths.get(link.place.path):
            results[link] = target._replace(note_reason=f"{settings_path} leaves this file out")
        else:
            results[link] = target._replace(exemption=exemption)
    return results


def _find_exemption(snapshot: Snapshot, link: LinkReference, target: LinkTarget) -> Exemption | None:
    path = link.place.path
    address, _ = split_target(link.target)
    if not target.exists and not target.error and not target.is_untracked and not target.renamed_to:
        if _PERSON.match(address):
            return _PERSON_TARGET
        if _PLACEHOLDER.search(address) and "{{" not in unquote(link.target):
            return _PLACEHOLDER_TARGET
        if "/node_modules/" in f"/{address}":
            return _INSTALLED_TARGET
        if _AGENT_FILE.search(path) and snapshot.tree.has_path(posixpath.normpath(address)):
            return _FROM_THE_ROOT
    if path in snapshot.record.record_files:
        return None
    for pattern, exemption in _EXEMPTIONS_BY_FILE:
        # A site's folder `templates` has pages about them.
        if pattern.search(path) and not (pattern is _TEMPLATE_FILE and target.site_tool and "/templates/" in path):
            return exemption
    return None


def _find_links_of_unknown_site(snapshot: Snapshot, targets: Mapping[LinkReference, LinkTarget]) -> set[LinkReference]:
    """Return the links that are written for a site, in pages that no known site has.

    Only a site shows MDX or puts translations in place. Elsewhere it takes several routes in pages with front matter.
    """
    links = set()
    routes = {}
    for link, target in targets.items():
        path = link.place.path
        address, _ = split_target(link.target)
        if target.site_tool or target.root_prefix or target.error or target.renamed_to:
            continue
        is_route = not target.exists and get_extension(address) in ("", "html")
        if _TRANSLATED_FILE.search(path) or (is_mdx(path) and (is_route or address.startswith("/") or target.exists)):
            links.add(link)
        elif (is_route or address.startswith("/")) and snapshot.record.documents[path].front_matter:
            routes[link] = address if is_route else ""
    if len(set(routes.values()) - {""}) >= _MIN_ROUTES_OF_UNKNOWN_SITE:
        links.update(routes)
    return links


def _find_files_left_out(snapshot: Snapshot, paths: set[str]) -> Iterator[tuple[str, str]]:
    """Yield each of these files that the `exclude_path` of a lychee.toml matches, with the path of that."""
    files = SiteFiles(snapshot.tree, {})
    for settings_path in snapshot.tree.files:
        if posixpath.basename(settings_path) not in ("lychee.toml", ".lychee.toml") or _DATA_FILE.search(settings_path):
            continue
        with suppress(CheckError):  # Lychee does not run with such a file, so it leaves nothing out.
            folder = posixpath.dirname(settings_path)
            for pattern in filter(None, get_texts(files.read_settings(settings_path), "exclude_path")):
                yield from ((path, settings_path) for path in _match_paths(snapshot, pattern, paths, folder))


def _match_paths(snapshot: Snapshot, pattern: str, paths: set[str], folder: str) -> set[str]:
    """Return the paths that a pattern matches: as a path for older versions of lychee, or as a regular expression."""
    glob = Glob(pattern)
    names = {path: path.removeprefix(f"{folder}/") for path in paths}
    matches = {path for path, name in names.items() if glob.matches(path) or glob.matches(name)}
    with suppress(CheckError):
        regex = UserPattern(pattern, snapshot.config.timeout)
        matches.update(path for path, name in names.items() if regex.count_lines([path, f"./{path}", name]))
    return matches
