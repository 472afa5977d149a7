"""Find what each link into the repository leads to. Sites, settings and the history are read only if needed."""

from tallymark.facts.links.definitions import find_deleted_definitions
from tallymark.facts.links.files import FileFinder
from tallymark.facts.links.own_urls import find_own_url_targets
from tallymark.facts.renames import RenameFinder
from tallymark.model.links import LinkTarget
from tallymark.model.record import LinkReference
from tallymark.parse.sites.settings_files import find_settings_files
from tallymark.session.snapshots import Snapshot
from tallymark.util.regexes import lazy_regex

# Matches `{{` or `{%`, which Markdown may have percent-encoded.
_TEMPLATE_OPENING = lazy_regex(r"\{[{%]|%7B%(?:7B|25|%)")


def read_link_targets(snapshot: Snapshot, renames: RenameFinder) -> dict[LinkReference, LinkTarget]:
    """Return the target of each link. Left out is one that leaves the repository, or that only a build can follow."""
    finder = FileFinder(snapshot)
    targets = {}
    template_links = []
    for link in snapshot.record.links:
        if _TEMPLATE_OPENING.search(link.target):
            template_links.append(link)
        elif target := finder.find_target(link.place.path, link.target):
            targets[link] = target
    site_targets = {link: target for link, target in targets.items() if _may_differ_on_a_site(link, target)}
    if (site_targets or template_links) and (settings_files := find_settings_files(snapshot.tree)):
        from tallymark.facts.links.sites import follow_links_on_sites

        targets |= follow_links_on_sites(snapshot, finder, settings_files, site_targets, template_links)
    targets |= find_own_url_targets(snapshot, finder)
    targets |= find_deleted_definitions(snapshot, renames)
    if dead_targets := {link: target for link, target in targets.items() if target.is_dead}:
        from tallymark.facts.links.exemptions import add_exemptions

        dead_targets = _add_history(dead_targets, finder, renames)
        targets |= add_exemptions(snapshot, dead_targets)
    line_targets = {link: target for link, target in targets.items() if target.has_line_anchor}
    if line_targets and snapshot is snapshot.snapshots.subject:  # No old commit or draft needs this note.
        from tallymark.facts.links.moved_lines import find_moved_lines

        targets |= find_moved_lines(snapshot, line_targets)
    return targets


def _may_differ_on_a_site(link: LinkReference, target: LinkTarget) -> bool:
    """Tell whether a link is dead among the files, or starts at the root, which on a site is another folder."""
    return (target.is_dead or link.target.startswith("/")) and not target.line_suffix and not target.root_prefix


def _add_history(
    targets: dict[LinkReference, LinkTarget], finder: FileFinder, renames: RenameFinder
) -> dict[LinkReference, LinkTarget]:
    """Return the targets, with whether each missing file was once there, and with where a rename took it."""
    missing = {
        link: target
        for link, target in targets.items()
        if not (target.exists or target.is_untracked or target.error or target.exemption)
    }
    paths = {target.path for target in missing.values()}
    new_paths = renames.find_new_paths(paths)
    past_existence = renames.find_past_existence(paths)
    for link, target in missing.items():
        new_path = new_paths.get(target.path)
        renamed_to = finder.find_renamed_target(new_path, target.anchor) if new_path else None
        missing[link] = target._replace(renamed_to=renamed_to, did_exist=past_existence.get(target.path))
    return targets | missing
