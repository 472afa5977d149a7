"""Run git commands.

GitPython's object layer breaks on SHA-256 and reftable repositories, so only its way of starting a command is used.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from tallymark.model.errors import CheckError
from tallymark.system.run_environment import build_run_environment, list_repository_variables
from tallymark.util.git_urls import strip_url_credentials
from tallymark.util.text import shorten

# Write nothing while reading, and see the objects that a fresh clone would see.
_READ_ONLY_ENV = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_REPLACE_OBJECTS": "1", "GIT_LITERAL_PATHSPECS": "1"}
_ENGLISH_ENV = {"LANGUAGE": "C", "LC_ALL": "C"}
# Output is read once git has ended, and a flush after each commit would double the time of a long listing.
_BUFFERED_ENV = {"GIT_FLUSH": "0"}
# A partial clone fetches the objects that it lacks, unless this is set.
NO_LAZY_FETCH_ENV = {"GIT_NO_LAZY_FETCH": "1"}
NO_HOOKS_OPTIONS = ("-c", f"core.hooksPath={os.devnull}")


def extract_git_error(stderr: bytes) -> str:
    """Return the first line of git's stderr that is not a warning or a hint, without any credentials."""
    lines = strip_url_credentials(stderr.decode(errors="replace")).strip().split("\n")
    errors = [line for line in lines if not line.startswith(("warning:", "hint:"))]
    return shorten((errors or lines)[0]).removeprefix("fatal: ")


class Git:
    """Runs git in one folder. `options` go before each subcommand, and `env` is added to the run's environment."""

    def __init__(self, folder: Path, *options: str, env: Mapping[str, str] | None = None) -> None:
        self.folder = folder
        self._environment = {
            **build_run_environment(),
            **_READ_ONLY_ENV,
            **_ENGLISH_ENV,
            **_BUFFERED_ENV,
            **(env or {}),
        }
        program = os.environ.get("GIT_PYTHON_GIT_EXECUTABLE", "git")
        self._executable = shutil.which(program)
        if not self._executable:
            raise CheckError("git is not on the PATH", "install git, and run the check again")
        # `-C` fails on a missing folder, where GitPython's own working folder falls back to the current one.
        self._command = [program, "-C", str(folder), *options]

    @contextmanager
    def start_transfer(self, args: Iterable[str], env: Mapping[str, str]) -> Iterator[subprocess.Popen[bytes]]:
        """Start a call that reaches a remote, in a process session of its own, and end it on leaving the block."""
        if sys.platform == "win32":  # It has neither process sessions nor the program `env`.
            with self._start_local(args, env) as process:
                yield process
            return
        from git.cmd import Git as Client

        argv = [*self._command, *args]
        if unwanted := list_repository_variables():  # GitPython can add to our environment, but not remove from it.
            unset_options = [word for name in unwanted for word in ("-u", name)]
            argv = ["env", *unset_options, *argv]
        execute: Any = Client().execute
        handle = execute(argv, as_process=True, env={**self._environment, **env}, start_new_session=True)
        yield handle.proc  # GitPython ends the process when `handle` is dropped.

    @contextmanager
    def _start_local(self, args: Iterable[str], env: Mapping[str, str]) -> Iterator[subprocess.Popen[bytes]]:
        """Start git directly, since importing GitPython takes longer than all the local calls of a check."""
        popen: Any = partial(subprocess.Popen, executable=self._executable)
        if sys.platform == "win32":
            from git.cmd import safer_popen

            popen = safer_popen  # It does not run a git.exe that is in the current folder.
        pipe = subprocess.PIPE
        environment = {**self._environment, **env}
        with popen([*self._command, *args], env=environment, stdin=pipe, stdout=pipe, stderr=pipe) as process:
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
        """Run a git command and return its stdout. Raise CheckError if its exit code is not in `ok_codes`.

        Each item of `stdin` is ended with `stdin_terminator`: by default NUL if the call has `-z`, or else a newline.
        """
        terminator = stdin_terminator or _choose_terminator(args)
        with self._start_local(args, env or {}) as process:
            input_text = "".join(line + terminator for line in stdin)
            return self._wait_for_output(process, args[0], input_text, ok_codes)

    def run_lines(self, *args: str, stdin: Iterable[str] = (), ok_codes: tuple[int, ...] = (0,)) -> list[str]:
        """Run a git command and return its lines of output, or its NUL-terminated fields if the call has `-z`."""
        return _split_output(self.run(*args, stdin=stdin, ok_codes=ok_codes), args)

    @contextmanager
    def run_in_background(self, *args: str) -> Iterator[Callable[[], list[str]]]:
        """Start a git command, and yield a function that waits for it and returns its lines of output."""
        with self._start_local(args, {}) as process:
            yield lambda: _split_output(self._wait_for_output(process, args[0]), args)

    def _wait_for_output(
        self, process: subprocess.Popen[bytes], subcommand: str, input_text: str = "", ok_codes: tuple[int, ...] = (0,)
    ) -> bytes:
        stdout, stderr = process.communicate(os.fsencode(input_text))
        if process.returncode not in ok_codes:
            message = f"git {subcommand} failed: {extract_git_error(stderr)}"
            raise CheckError(message, f"see what git says in {self.folder}")
        return stdout


def _choose_terminator(args: tuple[str, ...]) -> str:
    """Return the character that ends each item of a call's input and output."""
    return "\0" if "-z" in args else "\n"


def _split_output(output: bytes, args: tuple[str, ...]) -> list[str]:
    return output.decode(errors="surrogateescape").split(_choose_terminator(args))[:-1]
