"""Running a record's shell commands."""

import itertools
import os
import shlex
import shutil
import sys
from collections.abc import Callable
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple

from tallymark.facts.failed_calls import determine_outcome
from tallymark.git.checkout import list_object_folders
from tallymark.git.repository import UNSHALLOW_HINT
from tallymark.model import limits
from tallymark.model.errors import CheckError
from tallymark.model.facts import CommandOutcome, CommandOutput, CommandTimeoutError, FailedCallError
from tallymark.model.options import TRUST_HINT
from tallymark.session.session import Session
from tallymark.shell.git_usage import GitUsage, classify_git_usage
from tallymark.shell.parser import ShellSyntaxError
from tallymark.shell.trace import CommandTrace, TraceReport
from tallymark.system.environment import build_command_environment, mask_environment_secrets
from tallymark.system.processes import (
    RUNNING_VARIABLE,
    WAIT_FOR_SUPERVISOR,
    ProcessResult,
    build_tallymark_command,
    find_shell,
    list_parent_runs,
    start_process,
)
from tallymark.util.regexes import lazy_regex
from tallymark.util.secret_detectors import mask_secrets
from tallymark.util.text import shorten
from tallymark.util.values import strip_colours

_DEEPEST = 4
_SERIAL = itertools.count()  # All the shells of a run share one scratch folder.
# `\;`, `'a b'` or `"a b"`.
_QUOTED = lazy_regex(r"""\\.|'[^']*+'|"(?:[^"\\]|\\.)*+\"""")
# `{a,b}` or `{1..3}`, which bash would expand at a prompt and a POSIX shell does not.
_BRACES = lazy_regex(r"(?<!\$)\{(?=[^\s{}]*?(?:,|\.\.))[^\s{}]++\}")
# One call of a program that is no builtin, with words in which a shell would expand nothing: `grep -c 'a b' c.md`.
_ONE_CALL = lazy_regex(
    r"""(?:grep|rg|wc|git (?:grep|rev-list))(?: ++(?:[A-Za-z0-9_./:=,@%+-]|'[^']*+'|"[^"$`\\]*+")++)++"""
)


class _Launch(NamedTuple):
    """How a command is started.

    A lone call has its `program`, and no shell. Any other has a `trace` and the file that this reports to. With
    neither, the command could not be parsed, and the shell only checks its syntax.
    """

    argv: list[str]
    env: dict[str, str]
    program: str | None = None
    trace: CommandTrace | None = None
    report_file: Path | None = None


class ShellExecutor:
    def __init__(self, session: Session, timeout: float) -> None:
        self._session, self._timeout, self._sandbox = session, timeout, session.sandbox
        self.environment = self._sandbox.environment if self._sandbox else build_command_environment()
        self._users_path = self.environment.get("PATH", os.defpath)
        self._program, self._is_bash = find_shell(self._users_path)
        self._direct = cache(self._program_for)

    @cached_property
    def _shims(self) -> list[str]:
        return [
            self._shim("first", "tallymark", build_tallymark_command()),
            self._shim("last", "python", [sys.executable]),
        ]

    @cached_property
    def _readable(self) -> list[Path]:
        return [*map(Path, self._shims), *list_object_folders(self._session.repository)]

    @property
    def search_path(self) -> str:
        """Our Python is last, so that a project's own, with the project's packages, wins."""
        first, last = self._shims
        return os.pathsep.join([first, self._users_path, last])

    def _shim(self, folder: str, name: str, argv: list[str]) -> str:
        shim = self._session.workers.scratch_folder / folder / name
        shim.parent.mkdir(exist_ok=True)
        shim.write_bytes(os.fsencode(f'#!/bin/sh\nexec {shlex.join(argv)} "$@"\n'))
        shim.chmod(0o755)
        return str(shim.parent)

    def _names(self, folder: Path) -> list[str]:
        repository = self._session.repository
        return [str(folder.resolve()), str(repository.root.resolve()), *filter(None, [repository.head])]

    def find_reason_not_to_run(self, command: str, *, recursive: bool) -> CheckError | None:
        """Why the command may not run. A query that only needs another claim's value is `recursive`."""
        if self._session.options.needs_trust:
            return CheckError(
                f"it was not run, because this clone is not trusted: {command}", TRUST_HINT, status="pending"
            )
        if self._session.options.command_mode == "none":
            hint = "run with --commands sandbox; or read the command, and run with --commands trust"
            return CheckError(f"it was not run, because of --commands none: {command}", hint, status="pending")
        above = {name for caller in list_parent_runs() for name in caller.split("\t")}
        is_ours = above and not recursive and above & set(self._names(self._session.repository.root))
        if is_ours or len(list_parent_runs()) >= _DEEPEST:
            return CheckError("it was not run, because a command of this record started this check", status="pending")
        if not self._program:
            hint = "put bash on the PATH; on Windows it comes with Git"
            return CheckError("it was not run, because there is no POSIX shell", hint, status="pending")
        if "{" in command and (braces := _BRACES.search(_QUOTED.sub("q", command))):
            message = f"it was not run, because bash would expand `{shorten(braces[0])}` and a POSIX shell would not"
            return CheckError(message, "write the words out, or put the braces in quotes")
        if self._session.repository.is_shallow and (missing := _name_what_a_shallow_clone_lacks(command)):
            message = f"it was not run, because it reads {missing} and this clone is shallow"
            return CheckError(message, UNSHALLOW_HINT, status="pending")
        return None

    def prepare_command(self, command: str, folder: Path, label: str, expect: int = 0) -> Callable[[], CommandOutcome]:
        """The run itself, which any thread may make."""
        return partial(self._run, command, self._launch(command, folder), folder, label, expect)

    def _program_for(self, name: str) -> str | None:
        """The program that the shell would run, where that is plain to see."""
        is_plain = self._is_bash and not self._sandbox and sys.platform != "win32"
        is_plain = is_plain and all(map(os.path.isabs, self._users_path.split(os.pathsep)))
        return shutil.which(name, path=self._users_path) if is_plain else None

    def _launch(self, command: str, folder: Path) -> _Launch:
        assert self._program
        words = shlex.split(command) if _ONE_CALL.fullmatch(command) else None
        if words and (program := self._direct(words[0])):  # Starting bash would double its time.
            return _Launch(words, self.environment, program)
        shell = [self._program, "--posix", "+B"] if self._is_bash else [self._program]
        report_file = self._session.workers.scratch_folder / f"calls-{next(_SERIAL)}"
        report_file.touch()
        try:
            trace = CommandTrace(command, report_file.as_posix())
        except ShellSyntaxError:
            trace = None
        arguments = ["-c", WAIT_FOR_SUPERVISOR + trace.rewritten_command] if trace else ["-n", "-c", command]
        argv = [*shell, *arguments, "sh"]
        if self._sandbox:
            argv = self._sandbox.wrap_command(argv, [folder, report_file], self._readable)
        running = "\n".join([*list_parent_runs(), "\t".join(self._names(folder))])
        return _Launch(
            argv, self.environment | {"PATH": self.search_path, RUNNING_VARIABLE: running}, None, trace, report_file
        )

    def _run(self, command: str, launch: _Launch, folder: Path, label: str, expect: int) -> CommandOutcome:
        with self._session.options.track_progress(f"{label}: {command}"):
            try:
                process = start_process(launch.argv, folder, launch.env, launch.program)
            except (OSError, ValueError) as error:
                return CheckError(f"the command could not be started: {error}", "move a long command into a script")
            finished = self._session.workers.supervisor.wait_for(process, self._timeout, limits.MAX_OUTPUT_BYTES)
        if refusal := self._stopped(finished):
            return refusal
        if not (launch.program or launch.trace or finished.exit_code):
            message = "it was not run, because it is too long, or has syntax in which calls cannot be watched"
            return CheckError(message, "move it into a script", status="pending")
        report = _read_report(launch)
        if report.has_too_many_calls:
            message = f"the command makes more calls than can be watched; the limit is {limits.MAX_TRACED_CALLS:,}"
            return CheckError(message, "end its loop, or move it into a script")
        code = finished.exit_code if finished.exit_code >= 0 else 128 - finished.exit_code
        stderr = mask_secrets(mask_environment_secrets(_decode(finished.stderr)))
        outcome = determine_outcome(command, build_output(_decode(finished.stdout), code), stderr, report, expect)
        if self._sandbox and isinstance(outcome, FailedCallError):
            outcome.hint = f"{outcome.hint}; the sandbox has no network, no home folder and only the system's programs"
        return outcome

    def _stopped(self, finished: ProcessResult) -> CheckError | None:
        if finished.exceeded_limit == "time":
            hint = "make it quicker, or raise `timeout` in tallymark.yaml or with --timeout"
            return CommandTimeoutError(f"the command timed out after {self._timeout:g} s", hint)
        if finished.exceeded_limit == "output":
            message = f"the command printed more than the limit of {limits.format_mib(limits.MAX_OUTPUT_BYTES)}"
            return CheckError(message, "print only the value, or send the rest to /dev/null")
        return None


def build_output(printed: str, exit: int = 0) -> CommandOutput:
    """Return what a command or a query printed, with its secrets masked and kept apart."""
    text = printed.strip()
    safe = mask_environment_secrets(text)
    return CommandOutput(safe, exit, unmasked_text=None if safe == text else text)


def _name_what_a_shallow_clone_lacks(command: str) -> str | None:
    """Name what the command reads that a shallow clone has only a part of, or return None."""
    usage = classify_git_usage(command)
    if GitUsage.HISTORY in usage:
        return "history"
    return "branches or tags" if GitUsage.REFS in usage else None


def _decode(data: bytes) -> str:
    return strip_colours(data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n"))


def _read_report(launch: _Launch) -> TraceReport:
    if not launch.trace or not launch.report_file:
        return TraceReport([])
    if launch.report_file.stat().st_size > limits.MAX_FILE_BYTES:
        return TraceReport([], has_too_many_calls=True)
    return launch.trace.read_report(launch.report_file.read_text("utf-8", errors="replace"))
