"""Follow the full URLs of this repository's own files on its default branch, without the network."""

from tallymark.facts.links.files import FileFinder
from tallymark.git.history import DEFAULT_BRANCH_NAMES
from tallymark.model.links import Exemption, LinkTarget
from tallymark.model.record import LinkReference
from tallymark.session.snapshots import Snapshot
from tallymark.syntax.link_targets import FILE_URL_PATTERN
from tallymark.util.regexes import lazy_regex

# Matches the URL of a file up to its branch: `https://github.com/acme/w/blob/`,
# `https://codeberg.org/acme/w/src/branch/` or `https://raw.githubusercontent.com/acme/w/refs/heads/`.
_FILE_URL = lazy_regex(rf"{FILE_URL_PATTERN}(?:branch/|refs/heads/)?")
_UNKNOWN_BRANCH = Exemption(
    "cannot be confirmed, because this clone does not know the default branch",
    "run `git remote set-head origin --auto`",
)


def find_own_url_targets(snapshot: Snapshot, finder: FileFinder) -> dict[LinkReference, LinkTarget]:
    """Return the target in the tree of each URL that names a path on the default branch."""
    targets = {}
    for link in snapshot.record.external_links:
        url = _FILE_URL.match(link.target)
        remote = url and _find_own_remote(snapshot, url["address"] or f"github.com/{url['github_name']}")
        if not url or not remote:
            continue
        branch = snapshot.repository.default_branches.get(remote)
        names = ("HEAD", branch.name) if branch else ("HEAD", *DEFAULT_BRANCH_NAMES)
        prefixes = (f"{url[0]}{name}/" for name in names)
        prefix = next(filter(link.target.startswith, prefixes), None)
        if prefix and (target := finder.find_target(link.place.path, link.target[len(prefix) - 1 :])):
            exemption = _UNKNOWN_BRANCH if target.is_dead and not branch else None
            targets[link] = target._replace(root_prefix=prefix, exemption=exemption)
    return targets


def _find_own_remote(snapshot: Snapshot, address: str) -> str | None:
    """Return the remote that has this address, if it is one on which this work is published."""
    resolver = snapshot.repository_resolver
    repository = resolver.resolve(f"https://{address}")
    return next((remote for remote in repository.remotes if remote in resolver.this_repository.remotes), None)
