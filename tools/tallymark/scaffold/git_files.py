"""Making sure that git will commit what `init` writes, byte for byte."""

from collections.abc import Iterable, Iterator, Sequence

from tallymark.edit.changes import FileChange, append_block
from tallymark.git.client import Git
from tallymark.git.repository import Repository
from tallymark.model.errors import CheckError
from tallymark.model.paths import BUNDLE_PATH

_ATTRIBUTES_PATH = ".gitattributes"
_BUNDLE_ATTRIBUTES = f"/{BUNDLE_PATH} binary -filter"


def plan_bundle_attributes(repository: Repository) -> Iterator[FileChange]:
    """Yield a change to .gitattributes that marks the bundle as binary, if git would otherwise convert it."""
    if not _is_bundle_converted(repository):
        return
    path = repository.root / _ATTRIBUTES_PATH
    before = path.read_bytes() if path.exists() else None
    if _BUNDLE_ATTRIBUTES.encode() not in (before or b""):
        after = append_block(before or b"", f"{_BUNDLE_ATTRIBUTES}\n")
        yield FileChange(_ATTRIBUTES_PATH, before, after, description="keeps git from converting the checker")


def find_ignored_files_to_stage(
    repository: Repository, changes: Sequence[FileChange], read_paths: Iterable[str]
) -> list[str]:
    """Return the new files that `git add` would skip. The common pattern `*.py[codz]` ignores the bundle.

    Raise if git ignores an existing file of the user's that `init` changed or read, since it may be private.
    """
    paths = dict.fromkeys([*(change.path for change in changes), *read_paths])
    ignored_paths = list_ignored_paths(repository, paths)
    generated_paths = {BUNDLE_PATH, *(change.path for change in changes if change.before is None)}
    for path in ignored_paths:
        if path not in generated_paths:
            hint = f"run `git add --force {path}` if it may be published, and else give it another name"
            raise CheckError(f"git ignores {path}, so no reader would have it", hint)
    return ignored_paths


def list_ignored_paths(repository: Repository, paths: Iterable[str]) -> list[str]:
    """List those of the paths that git ignores and does not track."""
    git = Git(repository.root, env={"GIT_LITERAL_PATHSPECS": "0"})  # check-ignore rejects literal pathspecs.
    return git.run_lines("check-ignore", "-z", "--stdin", stdin=paths, ok_codes=(0, 1))


def force_stage_files(repository: Repository, paths: Sequence[str]) -> None:
    """Add files to git's index, even if they are ignored."""
    if paths:
        repository.git.run("add", "--force", "--", *paths)


def _is_bundle_converted(repository: Repository) -> bool:
    """Tell whether git's attributes would change the bundle when it is committed.

    A line such as `* text eol=lf` makes git rewrite its bytes, and Git LFS would leave readers only a pointer.
    """
    fields = repository.git.run_lines("check-attr", "-z", "text", "eol", "filter", "--", BUNDLE_PATH)
    text, eol, filter_name = fields[2::3]  # Each attribute has three fields: the path, its name and its value.
    is_text = text == "set" or (text == "unspecified" and eol != "unspecified")
    return is_text or filter_name not in ("unspecified", "unset")
