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
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import shorten

# Write nothing while reading, and see the objects that a fresh clone would see.
_READ_ONLY_ENV = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_REPLACE_OBJECTS": "1", "GIT_LITERAL_PATHSPECS": "1"}
_ENGLISH_ENV = {"LANGUAGE": "C", "LC_ALL": "C"}
# Output is read once git has ended, and a flush after each commit would double the time of a long listing.
_BUFFERED_ENV = {"GIT_FLUSH": "0"}
# A partial clone fetches the objects that it lacks. A git that does not know the first variable obeys the second.
NO_LAZY_FETCH_ENV = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_NO_HOOKS_FOLDER = f"core.hooksPath={os.devnull}"
# The events that our calls cause. A hook that git's configuration defines runs wherever the hooks folder is.
_HOOK_EVENTS = ("post-checkout", "post-index-change", "reference-transaction")
NO_HOOKS_OPTIONS = (
    *("-c", _NO_HOOKS_FOLDER),
    *(word for event in _HOOK_EVENTS for word in ("-c", f"hook.{event}.enabled=false")),
)
# This git has such hooks, and can turn them off only by name.
_VERSION_WITHOUT_EVENT_SWITCH = (2, 54)
# With these, git begins its stderr with a line such as `version 2.39.5`.
_VERSION_TRACE_ENV = {"GIT_TRACE2": "1", "GIT_TRACE2_BRIEF": "1"}
# Matches the `version 2.39` of that line, or of `git version 2.39.5`.
_VERSION_LINE = lazy_regex(r"(?m)^(?:git )?version ([0-9]+)\.([0-9]+)")
# Matches `git config --global --add safe.directory /srv/record`, which git advises for another user's repository.
_OWNERSHIP_REMEDY = lazy_regex(r"git config --global --add safe\.directory .*")
_versions_by_executable: dict[str | None, tuple[int, int]] = {}


def extract_git_error(stderr: bytes) -> str:
    """Return the first line of git's stderr that is not a warning or a hint, without any credentials."""
    lines = strip_url_credentials(stderr.decode(errors="replace")).strip().split("\n")
    errors = [line for line in lines if not line.startswith(("warning:", "hint:"))]
    return shorten((errors or lines)[0]).removeprefix("fatal: ")


def extract_git_remedy(stderr: bytes) -> str | None:
    """Return a hint with the command that git advises if it refused a repository that another user owns."""
    match = _OWNERSHIP_REMEDY.search(stderr.decode(errors="replace"))
    return f"if you trust its owner, run `{match[0].strip()}`" if match else None


class GitError(CheckError):
    """A git command failed. `remedy` is git's own, if it gave one."""

    def __init__(self, subcommand: str, folder: Path, stderr: bytes) -> None:
        self.reason = extract_git_error(stderr)
        self.remedy = extract_git_remedy(stderr)
        super().__init__(f"git {subcommand} failed: {self.reason}", self.remedy or f"see what git says in {folder}")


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
        self._options = options

    def read_version(self) -> tuple[int, int]:
        """Return git's major and minor version. This takes no call after `run_lines_noting_version`."""
        if self._executable not in _versions_by_executable:
            self._note_version(Git(self.folder).run("version"))
        return _versions_by_executable.setdefault(self._executable, (0, 0))

    def run_lines_noting_version(self, *args: str, ok_codes: tuple[int, ...]) -> list[str]:
        """Do as `run_lines` for a command that only reads, and have git tell its version in the same call."""
        with self._start_local(args, _VERSION_TRACE_ENV) as process:
            stdout, trace = process.communicate()
        self._note_version(trace)
        if process.returncode in ok_codes:
            return _split_output(stdout, args)
        return self.run_lines(*args, ok_codes=ok_codes)  # This gives the error without the trace.

    def _note_version(self, output: bytes) -> None:
        if match := _VERSION_LINE.search(output.decode(errors="replace")):
            _versions_by_executable[self._executable] = (int(match[1]), int(match[2]))

    def list_configured_hooks(self) -> list[str]:
        """List the section, such as `hook.linter`, of each hook that git's configuration defines for this folder."""
        git = Git(self.folder, *(option for option in self._options if option.startswith("--git-dir=")))
        names = git.run_lines("config", "-z", "--name-only", "--get-regexp", r"^hook\..*\.event$", ok_codes=(0, 1, 128))
        return list(dict.fromkeys(name.removesuffix(".event") for name in names))

    def _build_argv(self, args: Iterable[str]) -> list[str]:
        argv = list(self._command)
        if _NO_HOOKS_FOLDER in self._options and self.read_version() == _VERSION_WITHOUT_EVENT_SWITCH:
            for hook in self.list_configured_hooks():
                argv += ["-c", f"{hook}.enabled=false"]
        return [*argv, *args]

    @contextmanager
    def start_transfer(self, args: Iterable[str], env: Mapping[str, str]) -> Iterator[subprocess.Popen[bytes]]:
        """Start a call that reaches a remote, in a process session of its own, and end it on leaving the block."""
        if sys.platform == "win32":  # It has neither process sessions nor the program `env`.
            with self._start_local(args, env) as process:
                yield process
            return
        from git.cmd import Git as Client

        argv = self._build_argv(args)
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
        with popen(self._build_argv(args), env=environment, stdin=pipe, stdout=pipe, stderr=pipe) as process:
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
            raise GitError(subcommand, self.folder, stderr)
        return stdout


def _choose_terminator(args: tuple[str, ...]) -> str:
    """Return the character that ends each item of a call's input and output."""
    return "\0" if "-z" in args else "\n"


def _split_output(output: bytes, args: tuple[str, ...]) -> list[str]:
    return output.decode(errors="surrogateescape").split(_choose_terminator(args))[:-1]
