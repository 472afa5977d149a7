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

from tallymark.facts import trace
from tallymark.facts.session import UNSHALLOW, Session
from tallymark.git.checkout import lenders
from tallymark.model import limits
from tallymark.model.detectors import masked
from tallymark.model.facts import FailedCall, Outcome, Output, TimedOut
from tallymark.model.findings import Refusal
from tallymark.model.options import TRUST_HINT
from tallymark.model.regexes import regex
from tallymark.model.wording import shortened
from tallymark.system.processes import (
    KEY_VARIABLE,
    RUNNING,
    Finished,
    callers,
    find_shell,
    own_tallymark,
    start,
)

_DEEPEST = 4
_SERIAL = itertools.count()  # All the shells of a run share one scratch folder.
_UNSET = ("BASH_ENV", "ENV", "CDPATH", "SHELLOPTS", "BASHOPTS", KEY_VARIABLE)
_READS_HISTORY = regex(
    r"\bgit\b[^|;&]{0,500}(?: (?:log|rev-list|shortlog|describe|blame|merge-base|tag|[0-9a-f]{7,64})\b|HEAD[~^])"
)


class _Launch(NamedTuple):
    """`notes` is the file in which the trap notes the calls, and `program` is what runs in place of a shell."""

    argv: list[str]
    env: dict[str, str]
    notes: Path | None = None
    program: str | None = None


class Shell:
    def __init__(self, session: Session, timeout: float) -> None:
        self._session, self._timeout, self._sandbox = session, timeout, session.sandbox
        inherited = {name: value for name, value in os.environ.items() if name not in _UNSET}
        self._environment = self._sandbox.environment if self._sandbox else inherited
        self._users_path = self._environment.get("PATH", os.defpath)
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
        if braces := trace.braces_in(command):
            message = f"it was not run, because bash would expand `{shortened(braces)}` and a POSIX shell would not"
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
        if (words := trace.as_one_call(command)) and (program := self._direct(words[0])):
            return _Launch(words, self._environment, program=program)
        notes = self._session.workers.scratch / f"calls-{next(_SERIAL)}"
        notes.touch()
        argv = [self._program, "-c", command, "sh"]
        if self._is_bash:
            argv = [
                self._program,
                "--posix",
                "-c",
                trace.PRELUDE + command,
                "sh",
                notes.as_posix(),
                str(limits.SHELL_CALLS),
            ]
        if self._sandbox:
            argv = self._sandbox.command(argv, [folder, notes], self._readable)
        running = "\n".join([*callers(), "\t".join(self._names(folder))])
        return _Launch(argv, self._environment | {"PATH": self.path, RUNNING: running}, notes)

    def _run(self, command: str, launch: _Launch, folder: Path, label: str, expect: int) -> Outcome:
        argv, env, notes, program = launch
        with self._session.options.watch(f"{label}: {command}"):
            try:
                process = start(argv, folder, env, program)
            except (OSError, ValueError) as error:
                return Refusal(f"the command could not be started: {error}", "move a long command into a script")
            finished = self._session.workers.supervisor.finish(process, self._timeout, limits.OUTPUT_BYTES)
        if refusal := self._stopped(finished):
            return refusal
        is_long = notes and notes.stat().st_size > limits.FILE_BYTES
        noted = notes.read_text("utf-8", errors="replace") if notes and not is_long else ""
        if is_long or trace.TOO_MANY_CALLS in noted:
            message = f"the command makes more calls than can be watched; the limit is {limits.SHELL_CALLS:,}"
            return Refusal(message, "end its loop, or move it into a script")
        return self._outcome(command, finished, noted, expect)

    def _stopped(self, finished: Finished) -> Refusal | None:
        if finished.stopped == "time":
            hint = "make it quicker, or raise `timeout` in tallymark.yaml or with --timeout"
            return TimedOut(f"the command timed out after {self._timeout:g} s", hint)
        if finished.stopped == "output":
            message = f"the command printed more than the limit of {limits.in_mib(limits.OUTPUT_BYTES)}"
            return Refusal(message, "print only the value, or send the rest to /dev/null")
        return None

    def _outcome(self, command: str, finished: Finished, notes: str, expect: int) -> Outcome:
        stderr = trace.complaints(command, finished.stderr.decode(errors="replace"))
        calls = list(dict.fromkeys(trace.non_zero_calls(notes)))
        code = finished.exit if finished.exit >= 0 else 128 - finished.exit
        if code and all(call.exit != code for call in calls):
            calls.append(trace.Call(command, code))
        text = finished.stdout.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").strip()
        if trace.broke(calls, stderr):
            hint = "mend the command; if it needs a file or tool that not every machine has, say so in a NEEDS column"
            if expect or command.startswith("!"):
                hint = "mend the command; if it is meant to complain, add 2>/dev/null to that call"
            if self._sandbox:
                hint += "; the sandbox has no network, no home folder and only the system's programs"
            return FailedCall(f"a call in the command failed: {_last_words(stderr)}", hint, Output(text, code))
        if lost := next((call for call in calls if call.never_finished and call.exit != expect), None):
            what = "was killed" if lost.exit > 128 else "could not be started"
            return Refusal(f"a call in the command {what}: exit {lost.exit}", "run it by hand, with stderr showing")
        if not text and any(call.counted_nothing for call in calls):
            text = "0"
        if stderr and not self._is_bash:
            message = f"without bash there is no telling whether a call failed when it said: {_last_words(stderr)}"
            return Refusal(message, "install bash", status="pending")
        if text == "0" and trace.may_have_broken(command, stderr):
            message = f"the command gives 0, but a call that cannot be watched said: {_last_words(stderr)}"
            return Refusal(message, "mend that call, or send what is harmless to /dev/null", status="pending")
        answered = not code or any(call.exit == code and (call.answered or call.found_nothing) for call in calls)
        return Output(text, code, answered, _last_words(stderr))


def _last_words(stderr: str) -> str:
    return shortened("\n".join(masked(stderr).split("\n")[-3:]), 300)
