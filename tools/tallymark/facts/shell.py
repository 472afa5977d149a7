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

from tallymark.facts.failed_calls import judge_calls
from tallymark.git.checkout import lenders
from tallymark.model import limits
from tallymark.model.errors import Refusal
from tallymark.model.facts import FailedCall, Outcome, Output, TimedOut
from tallymark.model.options import TRUST_HINT
from tallymark.session.session import UNSHALLOW, Session
from tallymark.shell.parser import ShellSyntaxError
from tallymark.shell.trace import Report, Trace
from tallymark.system.environment import build_command_environment, mask_secrets
from tallymark.system.processes import RUNNING, WAIT_FOR_SUPERVISOR, Finished, callers, find_shell, own_tallymark, start
from tallymark.util.regexes import regex
from tallymark.util.secret_detectors import masked
from tallymark.util.text import shortened
from tallymark.util.values import strip_colours

_DEEPEST = 4
_SERIAL = itertools.count()  # All the shells of a run share one scratch folder.
_READS_HISTORY = regex(
    r"\bgit\b[^|;&]{0,500}(?: (?:log|rev-list|shortlog|describe|blame|merge-base|tag|[0-9a-f]{7,64})\b|HEAD[~^])"
)
# `\;`, `'a b'` or `"a b"`.
_QUOTED = regex(r"""\\.|'[^']*+'|"(?:[^"\\]|\\.)*+\"""")
# `{a,b}` or `{1..3}`, which bash would expand at a prompt and a POSIX shell does not.
_BRACES = regex(r"(?<!\$)\{(?=[^\s{}]*?(?:,|\.\.))[^\s{}]++\}")
# One call of a program that is no builtin, with words in which a shell would expand nothing: `grep -c 'a b' c.md`.
_ONE_CALL = regex(r"""(?:grep|rg|wc|git (?:grep|rev-list))(?: ++(?:[A-Za-z0-9_./:=,@%+-]|'[^']*+'|"[^"$`\\]*+")++)++""")


class _Launch(NamedTuple):
    """How a command is started.

    A lone call has its `program`, and no shell. Any other has a `trace` and the file that this reports to. With
    neither, the command could not be parsed, and the shell only checks its syntax.
    """

    argv: list[str]
    env: dict[str, str]
    program: str | None = None
    trace: Trace | None = None
    report_file: Path | None = None


class Shell:
    def __init__(self, session: Session, timeout: float) -> None:
        self._session, self._timeout, self._sandbox = session, timeout, session.sandbox
        self.environment = self._sandbox.environment if self._sandbox else build_command_environment()
        self._users_path = self.environment.get("PATH", os.defpath)
        self._program, self._is_bash = find_shell(self._users_path)
        self._direct = cache(self._program_for)

    @cached_property
    def _shims(self) -> list[str]:
        return [self._shim("first", "tallymark", own_tallymark()), self._shim("last", "python", [sys.executable])]

    @cached_property
    def _readable(self) -> list[Path]:
        return [*map(Path, self._shims), *lenders(self._session.repository)]

    @property
    def path(self) -> str:
        """Our Python is last, so that a project's own, with the project's packages, wins."""
        first, last = self._shims
        return os.pathsep.join([first, self._users_path, last])

    def _shim(self, folder: str, name: str, argv: list[str]) -> str:
        shim = self._session.workers.scratch / folder / name
        shim.parent.mkdir(exist_ok=True)
        shim.write_bytes(os.fsencode(f'#!/bin/sh\nexec {shlex.join(argv)} "$@"\n'))
        shim.chmod(0o755)
        return str(shim.parent)

    def _names(self, folder: Path) -> list[str]:
        repository = self._session.repository
        return [str(folder.resolve()), str(repository.root.resolve()), *filter(None, [repository.head])]

    def why_not(self, command: str, *, recursive: bool) -> Refusal | None:
        """Why the command may not run. A query that only needs another claim's value is `recursive`."""
        if self._session.options.awaits_trust:
            return Refusal(
                f"it was not run, because this clone is not trusted: {command}", TRUST_HINT, status="pending"
            )
        if self._session.options.commands == "none":
            hint = "run with --commands sandbox; or read the command, and run with --commands trust"
            return Refusal(f"it was not run, because of --commands none: {command}", hint, status="pending")
        above = {name for caller in callers() for name in caller.split("\t")}
        is_ours = above and not recursive and above & set(self._names(self._session.repository.root))
        if is_ours or len(callers()) >= _DEEPEST:
            return Refusal("it was not run, because a command of this record started this check", status="pending")
        if not self._program:
            hint = "put bash on the PATH; on Windows it comes with Git"
            return Refusal("it was not run, because there is no POSIX shell", hint, status="pending")
        if "{" in command and (braces := _BRACES.search(_QUOTED.sub("q", command))):
            message = f"it was not run, because bash would expand `{shortened(braces[0])}` and a POSIX shell would not"
            return Refusal(message, "write the words out, or put the braces in quotes")
        if self._session.repository.shallow and _READS_HISTORY.search(command):
            return Refusal(
                "it was not run, because it reads history and this clone is shallow", UNSHALLOW, status="pending"
            )
        return None

    def prepare(self, command: str, folder: Path, label: str, expect: int = 0) -> Callable[[], Outcome]:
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
        report_file = self._session.workers.scratch / f"calls-{next(_SERIAL)}"
        report_file.touch()
        try:
            trace = Trace(command, report_file.as_posix())
        except ShellSyntaxError:
            trace = None
        arguments = ["-c", WAIT_FOR_SUPERVISOR + trace.command] if trace else ["-n", "-c", command]
        argv = [*shell, *arguments, "sh"]
        if self._sandbox:
            argv = self._sandbox.command(argv, [folder, report_file], self._readable)
        running = "\n".join([*callers(), "\t".join(self._names(folder))])
        return _Launch(argv, self.environment | {"PATH": self.path, RUNNING: running}, None, trace, report_file)

    def _run(self, command: str, launch: _Launch, folder: Path, label: str, expect: int) -> Outcome:
        with self._session.options.watch(f"{label}: {command}"):
            try:
                process = start(launch.argv, folder, launch.env, launch.program)
            except (OSError, ValueError) as error:
                return Refusal(f"the command could not be started: {error}", "move a long command into a script")
            finished = self._session.workers.supervisor.finish(process, self._timeout, limits.OUTPUT_BYTES)
        if refusal := self._stopped(finished):
            return refusal
        if not (launch.program or launch.trace or finished.exit):
            message = "it was not run, because it is too long, or has syntax in which calls cannot be watched"
            return Refusal(message, "move it into a script", status="pending")
        report = _read_report(launch)
        if report.has_too_many_calls:
            message = f"the command makes more calls than can be watched; the limit is {limits.SHELL_CALLS:,}"
            return Refusal(message, "end its loop, or move it into a script")
        code = finished.exit if finished.exit >= 0 else 128 - finished.exit
        stderr = masked(mask_secrets(_decode(finished.stderr)))
        outcome = judge_calls(command, build_output(_decode(finished.stdout), code), stderr, report, expect)
        if self._sandbox and isinstance(outcome, FailedCall):
            outcome.hint = f"{outcome.hint}; the sandbox has no network, no home folder and only the system's programs"
        return outcome

    def _stopped(self, finished: Finished) -> Refusal | None:
        if finished.stopped == "time":
            hint = "make it quicker, or raise `timeout` in tallymark.yaml or with --timeout"
            return TimedOut(f"the command timed out after {self._timeout:g} s", hint)
        if finished.stopped == "output":
            message = f"the command printed more than the limit of {limits.in_mib(limits.OUTPUT_BYTES)}"
            return Refusal(message, "print only the value, or send the rest to /dev/null")
        return None


def build_output(printed: str, exit: int = 0) -> Output:
    """Return what a command or a query printed, with its secrets masked and kept apart."""
    text = printed.strip()
    safe = mask_secrets(text)
    return Output(safe, exit, unmasked=None if safe == text else text)


def _decode(data: bytes) -> str:
    return strip_colours(data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n"))


def _read_report(launch: _Launch) -> Report:
    if not launch.trace or not launch.report_file:
        return Report([])
    if launch.report_file.stat().st_size > limits.FILE_BYTES:
        return Report([], has_too_many_calls=True)
    return launch.trace.read_report(launch.report_file.read_text("utf-8", errors="replace"))
