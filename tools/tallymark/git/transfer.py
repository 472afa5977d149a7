"""Git calls that reach a remote. They never prompt, and they end at a time limit."""

from typing import NamedTuple

from tallymark.git.client import NO_HOOKS_OPTIONS, Git, extract_git_error
from tallymark.model import limits
from tallymark.system.processes import ProcessSupervisor

NO_MAINTENANCE_OPTIONS = (*NO_HOOKS_OPTIONS, "-c", "gc.auto=0", "-c", "maintenance.auto=false")
CLONE_ARGUMENTS = ("clone", "--quiet", "--no-local", "--template=", "--origin=origin")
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


class TransferRunner(NamedTuple):
    """Runs git commands that reach a remote, within a time limit and over the allowed protocols only."""

    supervisor: ProcessSupervisor
    timeout: float  # In seconds.
    protocols: str = RECORD_PROTOCOLS

    def run(self, git: Git, *args: str) -> TransferFailure | None:
        """Run one command. Return why it failed, or None if it succeeded."""
        with git.start_transfer(args, {**_NO_PROMPT_ENV, "GIT_ALLOW_PROTOCOL": self.protocols}) as process:
            result = self.supervisor.wait_for(process, self.timeout, limits.MAX_OUTPUT_BYTES)
        if not result.exit_code:
            return None
        if result.exceeded_limit:
            return TransferFailure(f"no answer in {self.timeout:g} s", is_timeout=True)
        return TransferFailure(extract_git_error(result.stderr), is_timeout=False)
