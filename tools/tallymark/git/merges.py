"""What git knows of a merge or a rebase, in progress or lately made."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from tallymark.git.repository import Repository

_REFLOG_ENTRIES = 1000


class Joining(NamedTuple):
    """Two commits that are, or were, being joined.

    In a rebase `ours` is what it is onto, and `more` says that commits are to come.
    """

    ours: str
    theirs: str
    is_rebase: bool = False
    more: bool = False


def unmerged(repository: Repository) -> dict[str, dict[int, tuple[str, str]]]:
    """The mode and the blob of each stage: 1 is the common ancestor's, 2 ours and 3 theirs."""
    stages: dict[str, dict[int, tuple[str, str]]] = {}
    for line in repository.git.lines("ls-files", "-z", "--unmerged"):
        mode, name, stage, path = line.replace("\t", " ", 1).split(" ", 3)
        stages.setdefault(path, {})[int(stage)] = mode, name
    return stages


def as_checked_out(repository: Repository, path: str, blob: str) -> bytes:
    return repository.git.run("cat-file", "--filters", f"--path={path}", blob)


def in_progress(repository: Repository) -> Joining | None:
    if repository.head and (theirs := repository.commit("MERGE_HEAD")):
        return Joining(repository.head, theirs)
    for folder in map(repository.git_path, ("rebase-merge", "rebase-apply")):
        if (folder / "onto").is_file():
            onto, last = ((folder / name).read_text("ascii").strip() for name in ("onto", "orig-head"))
            picked = repository.commit("REBASE_HEAD") or last
            return Joining(onto, picked, is_rebase=True, more=picked != last)
    return None


def lately_made(repository: Repository) -> Iterator[tuple[str, Joining]]:
    """The last rebase and the last merge that HEAD is built on, the later first, each with the commit that it made."""
    found = [made for made in (_last_rebase(repository), _last_merge(repository)) if made]
    in_order = len(found) < 2 or repository.is_ancestor(found[1][0], found[0][0])
    yield from found if in_order else reversed(found)


def _last_merge(repository: Repository) -> tuple[str, Joining] | None:
    for merge in repository.git.lines("rev-list", "-1", "--merges", "--first-parent", "HEAD", "--"):
        ours, theirs, *_ = repository.parents(merge)
        return merge, Joining(ours, theirs)
    return None


def _last_rebase(repository: Repository) -> tuple[str, Joining] | None:
    lines = repository.git.lines(
        "log",
        "--walk-reflogs",
        "--no-show-signature",
        f"--max-count={_REFLOG_ENTRIES}",
        "--format=%H %gs",
        "HEAD",
        "--",
    )
    finished = None
    for line, earlier in pairwise(lines):
        commit = line.partition(" ")[0]
        if step := re.match(r"\w+ (?:rebase|pull)[^:]* \((finish|start)\):", line):
            if step[1] == "start" and finished:
                return finished, Joining(commit, earlier.partition(" ")[0], is_rebase=True)
            finished = commit if step[1] == "finish" and repository.is_ancestor(commit, str(repository.head)) else None
    return None


class Clash(NamedTuple):
    base: list[int]
    ours: list[int]
    theirs: list[int]


def merge_sequences(repository: Repository, scratch: Path, versions: Clash) -> Iterator[int | Clash]:
    """Git's three-way merge, on numbers that stand for pieces of text."""
    for name, numbers in zip(Clash._fields, versions, strict=True):
        (scratch / name).write_bytes("".join(f"{number}\n" for number in numbers).encode())
    files = (str(scratch / name) for name in ("ours", "base", "theirs"))
    clash, part = Clash([], [], []), None
    for line in repository.git.lines("merge-file", "--stdout", "--diff3", "--", *files, allow=tuple(range(128))):
        if line[0] == ">":
            yield clash
            clash, part = Clash([], [], []), None
        elif not line.isdigit():
            part = {"<": clash.ours, "|": clash.base, "=": clash.theirs}[line[0]]
        elif part is None:
            yield int(line)
        else:
            part.append(int(line))


def stage(repository: Repository, paths: Sequence[str]) -> None:
    if paths:
        repository.git.run("update-index", "--add", "-z", "--stdin", stdin=paths)


def unstaged(repository: Repository) -> set[str]:
    """The files that differ from the index."""
    lines = repository.git.lines("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")
    return {line[3:] for line in lines if line[1] != " "}
