"""The refs that a fresh clone will have once a push is made, for the commands that read them."""

import re
from collections.abc import Container, Iterable

from tallymark.git.repository import Repository
from tallymark.model.push import Push

_READS_TAGS = re.compile(r"\b(?:tags?|describe|for-each-ref|show-ref)\b|--all\b")


def reads_tags(commands: Iterable[str]) -> bool:
    return any(map(_READS_TAGS.search, commands))


def refs_after(push: Push, repository: Repository, published_tags: Container[str] | None) -> dict[str, str]:
    """Of the clone's own branches there are only the default one and those pushed. With no list, all tags stay."""
    local, tracking = (
        repository.refs(),
        f"refs/remotes/{push.remote if push.remote in repository.remotes else 'origin'}/",
    )
    refs: dict[str, str | None] = {name: target for name, target in local.items() if name.startswith("refs/remotes/")}
    for name, target in local.items():
        if name.startswith("refs/tags/") and (published_tags is None or name[len("refs/tags/") :] in published_tags):
            refs[name] = target
    for ref, new, _ in push.updates:
        if ref.startswith("refs/heads/"):
            refs[ref] = refs[ref.replace("refs/heads/", tracking, 1)] = new
        elif ref.startswith("refs/tags/"):
            refs[ref] = new and local.get(ref, new)  # An annotated tag stays one.
    if default := repository.default_branches.get(push.remote):
        refs[f"refs/heads/{default.name}"] = refs[f"{tracking}HEAD"] = refs.get(tracking + default.name)
    return {name: target for name, target in refs.items() if target}
