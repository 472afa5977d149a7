"""Seeing to it that git will commit what `init` writes, byte for byte."""

from collections.abc import Iterator, Sequence

from tallymark.git.client import Git
from tallymark.git.repository import Repository
from tallymark.model.layout import BUNDLE
from tallymark.writing.changes import Change, appended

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


def add_the_ignored(repository: Repository, paths: Sequence[str]) -> list[str]:
    """Mark the files that `git add` would pass over, as the usual `*.py[codz]` makes it do with the bundle."""
    git = Git(repository.root, env={"GIT_LITERAL_PATHSPECS": "0"})  # check-ignore refuses that setting.
    ignored = git.lines("check-ignore", "-z", "--stdin", stdin=paths, allow=(0, 1))
    if ignored:
        repository.git.run("add", "--force", "--", *ignored)
    return ignored
