"""Git calls that reach a remote. They never prompt, and they end at a time limit."""

from typing import NamedTuple

from tallymark.git.client import NO_HOOKS, Git, complaint
from tallymark.model import limits
from tallymark.system.processes import Supervisor

NO_UPKEEP = (*NO_HOOKS, "-c", "gc.auto=0", "-c", "maintenance.auto=false")
CLONE = ("clone", "--quiet", "--no-local", "--template=", "--origin=origin")
# A record may name a remote of the first kinds. One that the user typed or configured may be of the second.
RECORD_PROTOCOLS, USER_PROTOCOLS = "https:ssh:file", "https:http:ssh:git:file"
_NO_PROMPT = {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "GCM_INTERACTIVE": "never", "SSH_ASKPASS_REQUIRE": "never"}


class Failure(NamedTuple):
    reason: str
    timed_out: bool


class Transfers(NamedTuple):
    supervisor: Supervisor
    timeout: float
    protocols: str = RECORD_PROTOCOLS

    def run(self, git: Git, *args: str) -> Failure | None:
        running = git.start(*args, env={**_NO_PROMPT, "GIT_ALLOW_PROTOCOL": self.protocols}, start_new_session=True)
        done = self.supervisor.finish(running.proc, self.timeout, limits.OUTPUT_BYTES)
        if not done.exit:
            return None
        return Failure(
            f"no answer in {self.timeout:g} s" if done.stopped else complaint(done.stderr), bool(done.stopped)
        )
