"""Running the `disclosure` rule on every commit of a push, since the push publishes them all."""

from collections.abc import Iterable, Sequence

from tallymark.checker import check_snapshot_with_facts
from tallymark.facts.commit_leaks import search_commits_for_leaks
from tallymark.facts.leaks import search_snapshot_for_leaks
from tallymark.git.walk import Commit, iter_commit_changes, list_commits
from tallymark.model.config import DisclosureScope
from tallymark.model.errors import CheckError
from tallymark.model.facts import LocatedLeak
from tallymark.model.findings import Finding, Report, sort_findings
from tallymark.model.paths import CONFIG_PATH
from tallymark.model.push import Push
from tallymark.session.snapshots import Snapshot, SnapshotStore
from tallymark.util.text import format_count


def search_pushed_commits(tip: Snapshot, push: Push) -> Report:
    """Return a report with a failure for each leak that pushing the tip would publish for the first time."""
    has_secrets_invariant = "secrets" in tip.outline.add_delegated_checks(["invariant"])
    scope = tip.config.disclosure.widen() if has_secrets_invariant else tip.config.disclosure
    if scope.is_off:
        return Report(())
    commits = _list_new_commits(tip.snapshots, str(tip.commit), push)
    commit_leaks, read_errors = search_commits_for_leaks(tip.session, tip.config, scope, commits)
    findings = [error.to_finding("disclosure") for error in read_errors]
    if commit_leaks:
        published_digests = _find_published_digests(tip.snapshots, commits, scope)
        leaking_commits = [commit_leak.commit.hash for commit_leak in commit_leaks]
        accepting_commits = [str(tip.commit), *leaking_commits, *_list_commits_changing_settings(tip, commits)]
        check = "secrets" if has_secrets_invariant else "disclosure"
        accepted_leaks = _find_accepted_leaks(tip.snapshots, accepting_commits, check)
        for commit, leak in commit_leaks:
            if leak.short_digest not in published_digests and (leak.about, leak.place.path) not in accepted_leaks:
                findings.append(_build_leak_finding(commit, leak, tip))
    summary = f"{format_count(len(commits), 'commit')} searched for leaks"
    return Report(sort_findings(findings), summary=summary)


def _list_new_commits(snapshots: SnapshotStore, tip: str, push: Push) -> list[Commit]:
    """List the tip's commits that the remote does not have, as far as this clone knows."""
    repository = snapshots.repository
    old_tips = (repository.resolve_commit(update.old) for update in push.updates if update.old)
    remotes = [name for name, url in repository.remote_urls.items() if push.remote in (name, url)]
    default_branch_update = snapshots.session.default_branches.pushed_update
    if default_branch_update and not default_branch_update.old:
        remotes = []  # The remote has no default branch yet, so its tracking refs are from before its URL was changed.
    tracking_refs = [f"--remotes={name}" for name in remotes]
    return list_commits(repository, tip, "--not", *filter(None, old_tips), *tracking_refs)


def _find_published_digests(snapshots: SnapshotStore, commits: Sequence[Commit], scope: DisclosureScope) -> set[str]:
    """Return the digests of the leaks that the commits inherit from parents which the remote already has."""
    parents = {parent for commit in commits for parent in commit.parents}
    published_parents = parents - {commit.hash for commit in commits}
    digests: set[str] = set()
    for parent in published_parents:
        try:
            leaks = search_snapshot_for_leaks(snapshots.load_commit(parent), scope).leaks
        except CheckError:  # The parent's record cannot be read, so nothing in it is known to be published.
            continue
        digests.update(leak.short_digest for leak in leaks)
    return digests


def _list_commits_changing_settings(tip: Snapshot, commits: Sequence[Commit]) -> list[str]:
    changes = iter_commit_changes(tip.repository, commits)
    return [commit.hash for commit, paths in zip(commits, changes, strict=True) if CONFIG_PATH in paths]


def _find_accepted_leaks(
    snapshots: SnapshotStore, commits: Iterable[str], check: str
) -> set[tuple[str | None, str | None]]:
    """Return the `about` and the path of each leak that the settings of any of the commits accept."""
    accepted_leaks: set[tuple[str | None, str | None]] = set()
    for commit in set(commits):
        report, _ = check_snapshot_with_facts(snapshots.load_commit(commit), [check], strict=False)
        accepted_leaks.update((finding.about, finding.path) for finding in report.findings if finding.is_accepted)
    return accepted_leaks


def _build_leak_finding(commit: Commit, leak: LocatedLeak, tip: Snapshot) -> Finding:
    return Finding(
        rule="disclosure",
        status="fail",
        message=f"commit {commit.hash[:7]} holds {leak.name}, and this push would publish that commit",
        place=leak.place,
        hint=_describe_remedy(commit, tip),
        about=leak.about,
    )


def _describe_remedy(commit: Commit, tip: Snapshot) -> str:
    """Return a hint on how to remove a leak from the commit."""
    name = commit.hash[:7]
    if commit.hash == tip.commit:
        return f"take it out, and amend {name} with `git commit --amend`; a further commit would still publish it"
    base = f"{name}^" if commit.parents else "--root"
    return f"take it out of {name} with `git rebase -i {base}`, or squash that commit with the one that removes it"
