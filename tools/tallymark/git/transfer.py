"""Git calls that reach a remote. They never prompt, and they end at a time limit."""

from typing import NamedTuple

from tallymark.git.client import NO_HOOKS_OPTIONS, Git, extract_git_error
from tallymark.model import limits
from tallymark.system.processes import ProcessSupervisor

NO_MAINTENANCE_OPTIONS = (*NO_HOOKS_OPTIONS, "-c", "gc.auto=0", "-c", "maintenance.auto=false")
CLONE_ARGUMENTS = ("clone", "--quiet", "--no-local", "--template=", "--origin=origin")
# A record may name a remote of the first kinds. One that the user typed or configured may be of the second.
RECORD_PROTOCOLS, USER_PROTOCOLS = "https:ssh:file", "https:http:ssh:git:file"
_NO_PROMPT = {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "GCM_INTERACTIVE": "never", "SSH_ASKPASS_REQUIRE": "never"}


class TransferFailure(NamedTuple):
    reason: str
    is_timeout: bool


class TransferRunner(NamedTuple):
    supervisor: ProcessSupervisor
    timeout: float
    protocols: str = RECORD_PROTOCOLS

    def run(self, git: Git, *args: str) -> TransferFailure | None:
        with git.start_transfer(args, {**_NO_PROMPT, "GIT_ALLOW_PROTOCOL": self.protocols}) as process:
            done = self.supervisor.wait_for(process, self.timeout, limits.MAX_OUTPUT_BYTES)
        if not done.exit_code:
            return None
        return TransferFailure(
            f"no answer in {self.timeout:g} s" if done.exceeded_limit else extract_git_error(done.stderr),
            bool(done.exceeded_limit),
        )
