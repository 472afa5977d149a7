"""Run a record's shell commands."""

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
from tallymark.model import limits
from tallymark.model.errors import UNSHALLOW_HINT, CheckError
from tallymark.model.facts import CommandOutcome, CommandOutput, CommandTimeoutError, FailedCallError
from tallymark.model.options import TRUST_HINT
from tallymark.session.snapshots import Snapshot
from tallymark.shell.git_usage import GitUsage, classify_git_usage
from tallymark.shell.script import ShellSyntaxError
from tallymark.shell.trace import CommandTrace, TraceReport
from tallymark.system.environment import build_command_environment, mask_environment_secrets
from tallymark.system.processes import (
    PACKAGE_VARIABLE,
    RUNNING_VARIABLE,
    WAIT_FOR_SUPERVISOR,
    ProcessResult,
    build_tallymark_command,
    list_parent_runs,
    start_process,
)
from tallymark.system.shells import find_shell
from tallymark.util.regexes import lazy_regex
from tallymark.util.secret_detectors import mask_secrets
from tallymark.util.text import shorten
from tallymark.util.values import strip_colours

_MAX_NESTED_RUNS = 4
# ripgrep would skip a tracked file that only this user or this clone ignores.
_RIPGREP_SETTINGS = b"--no-ignore-global\n--no-ignore-exclude\n"
_REPORT_FILE_NUMBERS = itertools.count()  # All the shells of a run share one scratch folder.
# `\;`, `'a b'` or `"a b"`.
_QUOTED_TEXT = lazy_regex(r"""\\.|'[^']*+'|"(?:[^"\\]|\\.)*+\"""")
# `{a,b}` or `{1..3}`, which bash would expand at a prompt and a POSIX shell does not.
_BRACE_EXPANSION = lazy_regex(r"(?<!\$)\{(?=[^\s{}]*?(?:,|\.\.))[^\s{}]++\}")
# One call of a program that is not a builtin, with nothing that a shell would expand: `grep -c 'a b' c.md`.
_SINGLE_PLAIN_CALL = lazy_regex(
    r"""(?:grep|rg|wc|git (?:grep|rev-list))(?: ++(?:[A-Za-z0-9_./:=,@%+-]|'[^']*+'|"[^"$`\\]*+")++)++"""
)


class StartFolder(NamedTuple):
    """Where a command starts."""

    checkout: Path  # The root of the working tree, or of a copy.
    package: str = ""  # The folder of the row's package in it.

    @property
    def path(self) -> Path:
        return self.checkout / self.package


class _CommandLaunch(NamedTuple):
    """The details of how a command is started.

    A single plain call has a `program`, and runs without a shell. Any other command has a `trace`, which reports to
    `report_file`. If it has neither, the command could not be parsed, and the shell only checks its syntax.
    """

    argv: list[str]
    env: dict[str, str]
    program: str | None = None
    trace: CommandTrace | None = None
    report_file: Path | None = None


class ShellExecutor:
    """Runs shell commands under a time limit, in the session's sandbox if it has one, and watches for failed calls."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshots = snapshot.snapshots
        self._session = snapshot.session
        self._timeout = snapshot.config.timeout
        self._sandbox = snapshot.session.sandbox
        self.environment = self._sandbox.environment if self._sandbox else build_command_environment()
        self._user_search_path = self.environment.get("PATH", os.defpath)
        self._shell_program, self._is_bash = find_shell(self._user_search_path)
        self._find_program_cached = cache(self._find_program)

    @cached_property
    def _full_environment(self) -> dict[str, str]:
        """The environment for a command that may call git or ripgrep, which also read files of settings."""
        if self._sandbox:  # It hides those files.
            return self.environment
        from tallymark.git.command_settings import hide_output_settings

        folder = self._session.workers.scratch_folder
        ripgrep_file = folder / "ripgreprc"
        if not ripgrep_file.exists():
            ripgrep_file.write_bytes(_RIPGREP_SETTINGS)
        environment = hide_output_settings(self.environment, self._snapshots.git_settings, folder)
        return environment | {"RIPGREP_CONFIG_PATH": str(ripgrep_file)}

    @cached_property
    def _shim_folders(self) -> list[str]:
        """The folders with our `tallymark` and our `python`, which go first and last on the PATH."""
        return [
            self._write_shim("first", "tallymark", build_tallymark_command()),
            self._write_shim("last", "python", [sys.executable]),
        ]

    @cached_property
    def _readable_folders(self) -> list[Path]:
        """The folders outside its checkout that a command in the sandbox needs to read."""
        return [*map(Path, self._shim_folders), *list_object_folders(self._session.repository)]

    @property
    def search_path(self) -> str:
        """The PATH for commands. Our Python is last, so that a project's own, with the project's packages, wins."""
        first, last = self._shim_folders
        return os.pathsep.join([first, self._user_search_path, last])

    def _write_shim(self, folder_name: str, name: str, argv: list[str]) -> str:
        """Write a script that runs `argv` with its own arguments added, and return the script's folder."""
        shim = self._session.workers.scratch_folder / folder_name / name
        shim.parent.mkdir(exist_ok=True)
        shim.write_bytes(os.fsencode(f'#!/bin/sh\nexec {shlex.join(argv)} "$@"\n'))
        shim.chmod(0o755)
        return str(shim.parent)

    def _list_repository_identifiers(self, folder: Path) -> list[str]:
        """Return the paths and the commit by which a nested run can tell that it checks the same repository."""
        repository = self._session.repository
        identifiers = [str(folder.resolve()), str(repository.root.resolve())]
        if repository.head:
            identifiers.append(repository.head)
        return identifiers

    def find_reason_not_to_run(self, command: str, *, allow_recursion: bool) -> CheckError | None:
        """Return the reason why the command may not run, or None if it may.

        Set `allow_recursion` for a query that only needs the value of another claim of the record that started it.
        """
        if self._session.options.needs_trust:
            message = f"it was not run, because this clone is not trusted: {command}"
            return CheckError(message, TRUST_HINT, status="pending")
        if self._session.options.command_mode == "none":
            hint = "run with --commands sandbox; or read the command, and run with --commands trust"
            return CheckError(f"it was not run, because of --commands none: {command}", hint, status="pending")
        is_forbidden_recursion = not allow_recursion and self._is_started_by_same_repository()
        if is_forbidden_recursion or len(list_parent_runs()) >= _MAX_NESTED_RUNS:
            return CheckError("it was not run, because a command of this record started this check", status="pending")
        if not self._shell_program:
            hint = "put bash on the PATH; on Windows it comes with Git"
            return CheckError("it was not run, because there is no POSIX shell", hint, status="pending")
        if braces := _find_brace_expansion(command):
            message = f"it was not run, because bash would expand `{shorten(braces)}` and a POSIX shell would not"
            return CheckError(message, "write the words out, or put the braces in quotes")
        if self._session.repository.is_shallow and (missing := _name_missing_git_data(command)):
            message = f"it was not run, because it reads {missing} and this clone is shallow"
            return CheckError(message, UNSHALLOW_HINT, status="pending")
        return None

    def _is_started_by_same_repository(self) -> bool:
        """Tell whether this process was started by a command from another check of this repository."""
        parent_identifiers = {identifier for run in list_parent_runs() for identifier in run.split("\t")}
        if not parent_identifiers:
            return False
        return not parent_identifiers.isdisjoint(self._list_repository_identifiers(self._session.repository.root))

    def prepare_command(
        self, command: str, folder: StartFolder, label: str, expected_exit_code: int = 0
    ) -> Callable[[], CommandOutcome]:
        """Return a function that runs the command in `folder`. Any thread may call that function."""
        launch = self._plan_launch(command, folder)
        return partial(self._run_command, command, launch, folder, label=label, expected_exit_code=expected_exit_code)

    def _find_program(self, name: str) -> str | None:
        """Return the program that the shell would run for a name, or None if only the shell can be sure."""
        if not self._is_bash or self._sandbox or sys.platform == "win32":
            return None
        if not all(map(os.path.isabs, self._user_search_path.split(os.pathsep))):
            return None
        return shutil.which(name, path=self._user_search_path)

    def _plan_launch(self, command: str, folder: StartFolder) -> _CommandLaunch:
        if _SINGLE_PLAIN_CALL.fullmatch(command):
            words = shlex.split(command)
            if program := self._find_program_cached(words[0]):  # Starting bash would double its time.
                env = self._full_environment if words[0] in ("git", "rg") else self.environment
                return _CommandLaunch(list(map(_spell_in_utf8, words)), env, program=program)
        return self._plan_shell_launch(command, folder)

    def _plan_shell_launch(self, command: str, folder: StartFolder) -> _CommandLaunch:
        assert self._shell_program
        report_file = self._session.workers.scratch_folder / f"calls-{next(_REPORT_FILE_NUMBERS)}"
        report_file.touch()
        try:
            trace = CommandTrace(command, os.fsencode(report_file.as_posix()).decode(errors="surrogateescape"))
        except ShellSyntaxError:
            trace = None
        argv = [self._shell_program]
        if self._is_bash:
            argv += ["--posix", "+B"]  # +B turns brace expansion off.
        if trace:
            argv += ["-c", WAIT_FOR_SUPERVISOR + _spell_in_utf8(trace.rewritten_command)]
        else:
            argv += ["-n", "-c", _spell_in_utf8(command)]  # -n only checks the syntax.
        argv.append("sh")  # This is `$0`, the name that the shell uses in its messages.
        if self._sandbox:
            argv = self._sandbox.wrap_command(
                argv, [folder.checkout, report_file], self._readable_folders, folder.package
            )
        this_run = "\t".join(self._list_repository_identifiers(folder.checkout))
        runs = "\n".join([*list_parent_runs(), this_run])
        env = self._full_environment | {
            "PATH": self.search_path,
            RUNNING_VARIABLE: runs,
            PACKAGE_VARIABLE: folder.package,
        }
        return _CommandLaunch(argv, env, trace=trace, report_file=report_file)

    def _run_command(
        self, command: str, launch: _CommandLaunch, folder: StartFolder, *, label: str, expected_exit_code: int
    ) -> CommandOutcome:
        with self._session.options.track_progress(f"{label}: {command}"):
            try:
                process = start_process(launch.argv, folder.path, launch.env, launch.program)
            except (OSError, ValueError) as error:
                return CheckError(f"the command could not be started: {error}", "move a long command into a script")
            result = self._session.workers.supervisor.wait_for(process, self._timeout, limits.MAX_OUTPUT_BYTES)
        if limit_error := self._find_limit_error(result):
            return limit_error
        is_syntax_check = not launch.program and not launch.trace
        if is_syntax_check and not result.exit_code:
            message = "it was not run, because it is too long, or has syntax in which calls cannot be watched"
            return CheckError(message, "move it into a script", status="pending")
        report = _read_report(launch)
        if report.has_too_many_calls:
            message = f"the command makes more calls than can be watched; the limit is {limits.MAX_TRACED_CALLS:,}"
            return CheckError(message, "end its loop, or move it into a script")
        # For a process that signal N killed, Python gives -N and a shell gives 128 + N.
        exit_code = result.exit_code if result.exit_code >= 0 else 128 - result.exit_code
        stderr = mask_secrets(mask_environment_secrets(_decode_output(result.stderr)))
        output = build_output(_decode_output(result.stdout), exit_code)
        outcome = determine_outcome(command, output, stderr, report, expected_exit_code)
        if self._sandbox and isinstance(outcome, FailedCallError):
            outcome.hint = f"{outcome.hint}; the sandbox has no network, no home folder and only the system's programs"
        return outcome

    def _find_limit_error(self, result: ProcessResult) -> CheckError | None:
        """Return the error for a process that was stopped at the time limit or the output limit."""
        if result.exceeded_limit == "time":
            hint = "make it quicker, or raise `timeout` in tallymark.yaml or with --timeout"
            return CommandTimeoutError(f"the command timed out after {self._timeout:g} s", hint)
        if result.exceeded_limit == "output":
            message = f"the command printed more than the limit of {limits.format_mib(limits.MAX_OUTPUT_BYTES)}"
            return CheckError(message, "print only the value, or send the rest to /dev/null")
        return None


def build_output(printed_text: str, exit_code: int = 0) -> CommandOutput:
    """Return the output of a command or a query, with its secrets masked and the unmasked text kept apart."""
    text = printed_text.strip()
    masked_text = mask_environment_secrets(text)
    indent = printed_text[: len(printed_text) - len(printed_text.lstrip())].rpartition("\n")[2] if text else ""
    return CommandOutput(masked_text, exit_code, unmasked_text=None if masked_text == text else text, indent=indent)


def _spell_in_utf8(argument: str) -> str:
    """Return the text that reaches a program as the argument's UTF-8, whichever encoding our locale has."""
    return os.fsdecode(argument.encode(errors="surrogateescape"))


def has_quoted_bar(command: str) -> bool:
    """Tell, without loading the parser, whether a command has a `|` that is no pipe."""
    return "|" in command and any("|" in text for text in _QUOTED_TEXT.findall(command))


def _find_brace_expansion(command: str) -> str | None:
    """Return the first unquoted braces that bash would expand, such as `{a,b}`, or None."""
    if "{" not in command:
        return None
    match = _BRACE_EXPANSION.search(_QUOTED_TEXT.sub("q", command))
    return match[0] if match else None


def _name_missing_git_data(command: str) -> str | None:
    """Name what the command reads that a shallow clone has only a part of, or return None."""
    usage = classify_git_usage(command)
    if GitUsage.HISTORY in usage:
        return "history"
    return "branches or tags" if GitUsage.REFS in usage else None


def _decode_output(data: bytes) -> str:
    return strip_colours(data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n"))


def _read_report(launch: _CommandLaunch) -> TraceReport:
    """Return the calls that the trace reported. The report is empty for a command that was not traced."""
    if not launch.trace or not launch.report_file:
        return TraceReport([])
    if launch.report_file.stat().st_size > limits.MAX_FILE_BYTES:
        return TraceReport([], has_too_many_calls=True)
    return launch.trace.read_report(launch.report_file.read_text("utf-8", errors="replace"))
