"""Calls to git, through GitPython's command layer. Its object layer breaks on SHA-256 and reftable repositories."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tallymark.model.addresses import without_credentials
from tallymark.model.findings import Refusal
from tallymark.model.wording import shortened

# Write nothing while reading, and see the objects that a fresh clone would see.
_READ_ONLY = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_REPLACE_OBJECTS": "1", "GIT_LITERAL_PATHSPECS": "1"}
NO_LAZY_FETCH = {"GIT_NO_LAZY_FETCH": "1"}
NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")


def complaint(stderr: bytes) -> str:
    """The first error in git's own words."""
    lines = without_credentials(stderr.decode(errors="replace")).strip().split("\n")
    reasons = [line for line in lines if not line.startswith(("warning:", "hint:"))]
    return shortened((reasons or lines)[0]).removeprefix("fatal: ")


class Git:
    def __init__(self, folder: Path, *options: str, env: Mapping[str, str] | None = None) -> None:
        try:
            from git.cmd import Git as Client
        except ImportError as error:
            if shutil.which("git"):
                raise
            raise Refusal("git is not on the PATH", "install git, and run the check again") from error
        self.folder, self._options, self._client = folder, options, Client()
        self._env = {**_READ_ONLY, **(env or {})}

    def start(self, *args: str, env: Mapping[str, str] | None = None, **popen: Any) -> Any:
        """A running git. GitPython ends it when the returned wrapper is dropped; the process is its `proc`."""
        # `-C` fails on a missing folder, where GitPython's own working folder falls back to the current one.
        command = [self._client.GIT_PYTHON_GIT_EXECUTABLE or "git", "-C", str(self.folder), *self._options, *args]
        execute: Any = self._client.execute
        return execute(command, as_process=True, env={**self._env, **(env or {})}, **popen)

    def run(
        self,
        *args: str,
        stdin: Iterable[str] = (),
        env: Mapping[str, str] | None = None,
        allow: tuple[int, ...] = (0,),
        end: str = "",
    ) -> bytes:
        running = self.start(*args, env=env, istream=subprocess.PIPE)
        end = end or ("\0" if "-z" in args else "\n")
        stdout, stderr = running.proc.communicate(os.fsencode("".join(line + end for line in stdin)))
        if running.proc.returncode not in allow:
            raise Refusal(f"git {args[0]} failed: {complaint(stderr)}", f"see what git says in {self.folder}")
        return bytes(stdout)

    def lines(self, *args: str, stdin: Iterable[str] = (), allow: tuple[int, ...] = (0,)) -> list[str]:
        """The output's lines, or its NUL-ended records when the call has `-z`."""
        output = self.run(*args, stdin=stdin, allow=allow).decode(errors="surrogateescape")
        return output.split("\0" if "-z" in args else "\n")[:-1]
