"""Calls to git. GitPython's object layer breaks on SHA-256 and reftable repositories, so only its commands serve."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tallymark.model.errors import CheckError
from tallymark.util.git_urls import strip_url_credentials
from tallymark.util.text import shorten

# Write nothing while reading, and see the objects that a fresh clone would see.
_READ_ONLY = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_REPLACE_OBJECTS": "1", "GIT_LITERAL_PATHSPECS": "1"}
_IN_ENGLISH = {"LANGUAGE": "C", "LC_ALL": "C"}
NO_LAZY_FETCH_ENV = {"GIT_NO_LAZY_FETCH": "1"}
NO_HOOKS_OPTIONS = ("-c", f"core.hooksPath={os.devnull}")


def extract_git_error(stderr: bytes) -> str:
    """The first error in git's own words."""
    lines = strip_url_credentials(stderr.decode(errors="replace")).strip().split("\n")
    reasons = [line for line in lines if not line.startswith(("warning:", "hint:"))]
    return shorten((reasons or lines)[0]).removeprefix("fatal: ")


class Git:
    def __init__(self, folder: Path, *options: str, env: Mapping[str, str] | None = None) -> None:
        self.folder, self._env = folder, {**_READ_ONLY, **_IN_ENGLISH, **(env or {})}
        program = os.environ.get("GIT_PYTHON_GIT_EXECUTABLE", "git")
        self._executable = shutil.which(program)
        if not self._executable:
            raise CheckError("git is not on the PATH", "install git, and run the check again")
        # `-C` fails on a missing folder, where GitPython's own working folder falls back to the current one.
        self._command = [program, "-C", str(folder), *options]

    def start(self, *args: str, env: Mapping[str, str] | None = None, **popen: Any) -> Any:
        """A running git. GitPython ends it when the returned wrapper is dropped; the process is its `proc`."""
        from git.cmd import Git as Client

        execute: Any = Client().execute
        return execute([*self._command, *args], as_process=True, env={**self._env, **(env or {})}, **popen)

    @contextmanager
    def _local(self, args: Iterable[str], env: Mapping[str, str]) -> Iterator[subprocess.Popen[bytes]]:
        """Importing GitPython takes longer than all the local calls of a check, so they start git themselves."""
        if sys.platform == "win32":  # GitPython keeps Windows from running a git.exe in the current folder.
            running = self.start(*args, env=env, istream=subprocess.PIPE)
            yield running.proc
            return
        pipe, argv, env = subprocess.PIPE, [*self._command, *args], {**os.environ, **self._env, **env}
        with subprocess.Popen(
            argv, executable=self._executable, env=env, stdin=pipe, stdout=pipe, stderr=pipe
        ) as process:
            try:
                yield process
            finally:
                process.terminate()

    def run(
        self,
        *args: str,
        stdin: Iterable[str] = (),
        env: Mapping[str, str] | None = None,
        ok_codes: tuple[int, ...] = (0,),
        stdin_terminator: str = "",
    ) -> bytes:
        stdin_terminator = stdin_terminator or ("\0" if "-z" in args else "\n")
        with self._local(args, env or {}) as process:
            return self._output(process, args[0], "".join(line + stdin_terminator for line in stdin), ok_codes)

    def _output(self, process: subprocess.Popen[bytes], command: str, stdin: str, allow: tuple[int, ...]) -> bytes:
        stdout, stderr = process.communicate(os.fsencode(stdin))
        if process.returncode not in allow:
            raise CheckError(
                f"git {command} failed: {extract_git_error(stderr)}", f"see what git says in {self.folder}"
            )
        return stdout

    def run_lines(self, *args: str, stdin: Iterable[str] = (), ok_codes: tuple[int, ...] = (0,)) -> list[str]:
        """The output's lines, or its NUL-ended records when the call has `-z`."""
        return _records(self.run(*args, stdin=stdin, ok_codes=ok_codes), args)

    @contextmanager
    def run_in_background(self, *args: str) -> Iterator[Callable[[], list[str]]]:
        """Start a call now, and give the function that waits for its lines."""
        with self._local(args, {}) as process:
            yield lambda: _records(self._output(process, args[0], "", (0,)), args)


def _records(output: bytes, args: tuple[str, ...]) -> list[str]:
    return output.decode(errors="surrogateescape").split("\0" if "-z" in args else "\n")[:-1]
