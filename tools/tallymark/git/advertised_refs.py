"""Ask a remote which refs it has, without fetching anything."""

import threading
from collections.abc import Mapping
from typing import NamedTuple

from tallymark.git.client import Git
from tallymark.git.transfer import TransferFailure, TransferRunner
from tallymark.util.regexes import lazy_regex

PULL_REQUEST_REFSPECS = tuple(f"+refs/{name}/*/head:refs/{name}/*/head" for name in ("pull", "merge-requests"))
# Matches `refs/pull/7/head` or `refs/merge-requests/7/head`.
PULL_REQUEST_REF = lazy_regex(r"refs/(?:(?P<github>pull)|merge-requests)/(?P<number>[0-9]+)/head")


class AdvertisedRefs(NamedTuple):
    """The refs that a remote has now."""

    default_branch: str | None  # A short name, such as `main`. None if the remote's HEAD names no branch that exists.
    targets: Mapping[str, str]  # The hash of `HEAD` and of each ref, by its full name. Annotated tags are peeled.


def is_pull_request_tip(advertised: AdvertisedRefs, commit: str) -> bool:
    """Tell whether the commit is the tip of a pull request, a merge request or a pipeline."""
    prefixes = ("refs/pull/", "refs/merge-requests/", "refs/pipelines/")
    return any(tip == commit and ref.startswith(prefixes) for ref, tip in advertised.targets.items())


def select_pull_requests(targets: Mapping[str, str]) -> dict[str, str]:
    """Return those of a remote's refs that are the heads of pull requests."""
    return {name: target for name, target in targets.items() if PULL_REQUEST_REF.fullmatch(name)}


class RemoteConnection:
    """One remote, which is asked for its refs at most once. `name` is its name or its URL, as `git` knows it."""

    def __init__(self, git: Git, name: str, url: str, transfers: TransferRunner) -> None:
        self._git = git
        self._name = name
        self.url = url
        self.transfers = transfers
        self._lock = threading.Lock()
        self.answer: AdvertisedRefs | TransferFailure | None = None  # None until it has been asked.

    def ask_for_refs(self) -> AdvertisedRefs | TransferFailure:
        """Return the remote's refs, or why it did not answer."""
        with self._lock:
            if self.answer is None:
                output = self.transfers.read_output(self._git, "ls-remote", "--symref", "--", self._name)
                self.answer = output if isinstance(output, TransferFailure) else _parse_listing(output)
            return self.answer


def _parse_listing(output: bytes) -> AdvertisedRefs:
    """Parse the output of `git ls-remote --symref`, in which a line `NAME^{}` follows each annotated tag."""
    default_branch = None
    targets = {}
    for line in output.decode(errors="surrogateescape").split("\n")[:-1]:
        target, _, name = line.partition("\t")
        if not target.startswith("ref: "):
            targets[name.removesuffix("^{}")] = target
        elif name == "HEAD" and target.startswith("ref: refs/heads/"):
            default_branch = target.removeprefix("ref: refs/heads/")
    return AdvertisedRefs(default_branch, targets)
