"""The `disclosure` rule for every commit of a push, since a reader of the remote gets them all."""

from collections.abc import Iterable, Sequence

from tallymark.checker import check_snapshot_with_facts
from tallymark.facts.commit_leaks import CommitLeak, search_commits_for_leaks
from tallymark.facts.leaks import search_snapshot_for_leaks
from tallymark.git.walk import Commit, iter_commit_changes, list_commits
from tallymark.model.config import DisclosureScope
from tallymark.model.errors import CheckError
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
        published_digests = _find_published_marks(tip.snapshots, commits, scope)
        leaking_commits = [commit_leak.commit.hash for commit_leak in commit_leaks]
        accepting_commits = [str(tip.commit), *leaking_commits, *_list_settings_changes(tip, commits)]
        check = "secrets" if has_secrets_invariant else "disclosure"
        accepted = _find_accepted(tip.snapshots, accepting_commits, check)
        for commit_leak in commit_leaks:
            leak = commit_leak.leak
            if leak.short_digest not in published_digests and (leak.about, leak.place.path) not in accepted:
                findings.append(_build_finding(commit_leak, _describe_remedy(commit_leak.commit, tip)))
    summary = f"{format_count(len(commits), 'commit')} searched for leaks"
    return Report(sort_findings(findings), summary=summary)


def _list_new_commits(snapshots: SnapshotStore, tip: str, push: Push) -> list[Commit]:
    """List the tip's commits that the remote does not have, as far as this clone knows."""
    repository = snapshots.repository
    old_tips = (repository.resolve_commit(update.old) for update in push.updates if update.old)
    remotes = [name for name, url in repository.remote_urls.items() if push.remote in (name, url)]
    if snapshots.session.default_branches.pushed_update and not snapshots.session.default_branches.pushed_update.old:
        remotes = []  # It has no default branch yet, so its tracking refs are from before its URL was changed.
    return list_commits(repository, tip, "--not", *filter(None, old_tips), *(f"--remotes={name}" for name in remotes))


def _find_published_marks(snapshots: SnapshotStore, commits: Sequence[Commit], scope: DisclosureScope) -> set[str]:
    """Return the marks of the leaks that the commits inherit from parents which the remote has already."""
    parents = {parent for commit in commits for parent in commit.parents} - {commit.hash for commit in commits}
    marks = set()
    for parent in parents:
        try:
            marks |= {
                leak.short_digest for leak in search_snapshot_for_leaks(snapshots.load_commit(parent), scope).leaks
            }
        except CheckError:  # Its record cannot be read, so nothing is known to be published.
            continue
    return marks


def _list_settings_changes(tip: Snapshot, commits: Sequence[Commit]) -> list[str]:
    changes = iter_commit_changes(tip.repository, commits)
    return [commit.hash for commit, paths in zip(commits, changes, strict=True) if CONFIG_PATH in paths]


def _find_accepted(snapshots: SnapshotStore, commits: Iterable[str], check: str) -> set[tuple[str | None, str | None]]:
    """Return the `about` and the path of each leak that the settings of one of the commits accept."""
    reports = (
        check_snapshot_with_facts(snapshots.load_commit(commit), [check], strict=False)[0] for commit in set(commits)
    )
    return {(finding.about, finding.path) for report in reports for finding in report.findings if finding.is_accepted}


def _describe_remedy(commit: Commit, tip: Snapshot) -> str:
    name = commit.hash[:7]
    if commit.hash == tip.commit:
        return f"take it out, and amend {name} with `git commit --amend`; a further commit would still publish it"
    base = f"{name}^" if commit.parents else "--root"
    return f"take it out of {name} with `git rebase -i {base}`, or squash that commit with the one that removes it"


def _build_finding(item: CommitLeak, hint: str) -> Finding:
    message = f"commit {item.commit.hash[:7]} holds {item.leak.name}, and this push would publish that commit"
    return Finding(
        rule="disclosure", status="fail", message=message, place=item.leak.place, hint=hint, about=item.leak.about
    )
