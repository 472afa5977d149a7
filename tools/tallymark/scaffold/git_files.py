"""Seeing to it that git will commit what `init` writes, byte for byte."""

from collections.abc import Iterable, Iterator, Sequence

from tallymark.edit.changes import Change, appended
from tallymark.git.client import Git
from tallymark.git.repository import Repository
from tallymark.model.errors import Refusal
from tallymark.model.paths import BUNDLE

_ATTRIBUTES = ".gitattributes"


def keep_the_bundle_whole(repository: Repository) -> Iterator[Change]:
    """A line such as `* text eol=lf` would have git rewrite its bytes, and Git LFS would leave readers a pointer."""
    answer = repository.git.lines("check-attr", "-z", "text", "eol", "filter", "--", BUNDLE)
    text, eol, filter = answer[2::3]
    if text == "set" or (text == "unspecified" and eol != "unspecified") or filter not in ("unspecified", "unset"):
        path = repository.root / _ATTRIBUTES
        before, line = path.read_bytes() if path.exists() else None, f"/{BUNDLE} binary -filter\n"
        if line.strip().encode() not in (before or b""):
            yield Change(_ATTRIBUTES, before, appended(before or b"", line), "keeps git from converting the checker")


def to_stage(repository: Repository, changes: Sequence[Change], read: Iterable[str]) -> list[str]:
    """The new files that `git add` would pass over, as the usual `*.py[codz]` makes it do with the bundle.

    A file of the user's that git ignores may be private, so that is refused.
    """
    git = Git(repository.root, env={"GIT_LITERAL_PATHSPECS": "0"})  # check-ignore refuses that setting.
    paths = dict.fromkeys([*(change.path for change in changes), *read])
    ignored = git.lines("check-ignore", "-z", "--stdin", stdin=paths, allow=(0, 1))
    ours = {BUNDLE, *(change.path for change in changes if change.before is None)}
    if theirs := next((path for path in ignored if path not in ours), None):
        hint = f"run `git add --force {theirs}` if it may be published, and else give it another name"
        raise Refusal(f"git ignores {theirs}, so no reader would have it", hint)
    return ignored


def stage(repository: Repository, paths: Sequence[str]) -> None:
    if paths:
        repository.git.run("add", "--force", "--", *paths)
