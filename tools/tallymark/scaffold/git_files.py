"""Seeing to it that git will commit what `init` writes, byte for byte."""

from collections.abc import Iterable, Iterator, Sequence

from tallymark.edit.changes import FileChange, append_block
from tallymark.git.client import Git
from tallymark.git.repository import Repository
from tallymark.model.errors import CheckError
from tallymark.model.paths import BUNDLE_PATH

_ATTRIBUTES = ".gitattributes"


def plan_bundle_attributes(repository: Repository) -> Iterator[FileChange]:
    """A line such as `* text eol=lf` would have git rewrite its bytes, and Git LFS would leave readers a pointer."""
    answer = repository.git.run_lines("check-attr", "-z", "text", "eol", "filter", "--", BUNDLE_PATH)
    text, eol, filter = answer[2::3]
    if text == "set" or (text == "unspecified" and eol != "unspecified") or filter not in ("unspecified", "unset"):
        path = repository.root / _ATTRIBUTES
        before, line = path.read_bytes() if path.exists() else None, f"/{BUNDLE_PATH} binary -filter\n"
        if line.strip().encode() not in (before or b""):
            yield FileChange(
                _ATTRIBUTES, before, append_block(before or b"", line), "keeps git from converting the checker"
            )


def find_ignored_files_to_stage(
    repository: Repository, changes: Sequence[FileChange], read: Iterable[str]
) -> list[str]:
    """The new files that `git add` would pass over, as the usual `*.py[codz]` makes it do with the bundle.

    A file of the user's that git ignores may be private, so that is refused.
    """
    git = Git(repository.root, env={"GIT_LITERAL_PATHSPECS": "0"})  # check-ignore refuses that setting.
    paths = dict.fromkeys([*(change.path for change in changes), *read])
    ignored = git.run_lines("check-ignore", "-z", "--stdin", stdin=paths, ok_codes=(0, 1))
    ours = {BUNDLE_PATH, *(change.path for change in changes if change.before is None)}
    if theirs := next((path for path in ignored if path not in ours), None):
        hint = f"run `git add --force {theirs}` if it may be published, and else give it another name"
        raise CheckError(f"git ignores {theirs}, so no reader would have it", hint)
    return ignored


def force_stage_files(repository: Repository, paths: Sequence[str]) -> None:
    if paths:
        repository.git.run("add", "--force", "--", *paths)
