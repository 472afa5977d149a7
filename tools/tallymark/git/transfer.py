"""Git calls that reach a remote. They never prompt, and they end at a time limit."""

from typing import NamedTuple

from tallymark.git.client import NO_HOOKS_OPTIONS, Git, extract_git_error, extract_git_remedy
from tallymark.model import limits
from tallymark.system.processes import ProcessSupervisor

NO_MAINTENANCE_OPTIONS = (*NO_HOOKS_OPTIONS, "-c", "gc.auto=0", "-c", "maintenance.auto=false")
# Before git 2.39, `--origin` cannot be given with `--bare`.
CLONE_ARGUMENTS = ("-c", "clone.defaultRemoteName=origin", "clone", "--quiet", "--no-local", "--template=")
FETCH_ARGUMENTS = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
# Without the first setting, a remote would leave out all that it takes a commit of ours to have.
OBJECT_FETCH_ARGUMENTS = ("-c", "fetch.negotiationAlgorithm=noop", "-c", "protocol.version=2", *FETCH_ARGUMENTS)
# The protocols that are allowed for a remote that a record names.
RECORD_PROTOCOLS = "https:ssh:file"
# The protocols that are allowed for a remote that the user typed or configured.
USER_PROTOCOLS = "https:http:ssh:git:file"
_NO_PROMPT_ENV = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
}


class TransferFailure(NamedTuple):
    """Why a call to a remote failed."""

    reason: str
    is_timeout: bool
    remedy: str | None = None  # Git's own, if it gave one.


class TransferRunner(NamedTuple):
    """Runs git commands that reach a remote, within a time limit and over the allowed protocols only."""

    supervisor: ProcessSupervisor
    timeout: float  # In seconds.
    protocols: str = RECORD_PROTOCOLS

    def run(self, git: Git, *args: str) -> TransferFailure | None:
        """Run one command. Return why it failed, or None if it succeeded."""
        output = self.read_output(git, *args)
        return output if isinstance(output, TransferFailure) else None

    def read_output(self, git: Git, *args: str) -> bytes | TransferFailure:
        """Run one command. Return its stdout, or why it failed."""
        with git.start_transfer(args, {**_NO_PROMPT_ENV, "GIT_ALLOW_PROTOCOL": self.protocols}) as process:
            result = self.supervisor.wait_for(process, self.timeout, limits.MAX_FILE_BYTES)
        if result.exceeded_limit == "output":
            return TransferFailure(f"it sent more than {limits.format_mib(limits.MAX_FILE_BYTES)}", is_timeout=False)
        if not result.exit_code:
            return result.stdout
        if result.exceeded_limit:
            return TransferFailure(f"no answer in {self.timeout:g} s", is_timeout=True)
        reason = extract_git_error(result.stderr)
        return TransferFailure(reason, is_timeout=False, remedy=extract_git_remedy(result.stderr))
