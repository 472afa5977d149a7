"""Recognize the commands that run tests, linters, type checkers and builds, directly or through a task runner."""

from collections.abc import Sequence
from typing import Literal, get_args

from tallymark.agents.audit.word_lists import make_word_set
from tallymark.util.regexes import lazy_regex

CheckKind = Literal["tests", "lint", "types", "build"]
ALL_CHECK_KINDS: frozenset[CheckKind] = frozenset(get_args(CheckKind))

_PROGRAMS_BY_KIND: dict[CheckKind, str] = {
    "tests": """pytest py.test unittest doctest nose2 nosetests jest vitest mocha ava jasmine karma rspec phpunit pest
        ctest bats gotestsum ginkgo prove behave cucumber busted""",
    "lint": """ruff flake8 pylint eslint biome oxlint golangci-lint staticcheck rubocop shellcheck swiftlint stylelint
        ktlint phpcs clang-tidy markdownlint actionlint hadolint yamllint""",
    "types": "mypy pyright basedpyright ty tsc tsgo vue-tsc svelte-check phpstan",
    "build": "gcc g++ cc clang clang++ javac rustc swiftc webpack esbuild rollup msbuild py_compile compileall",
}
_KIND_BY_PROGRAM = {program: kind for kind, programs in _PROGRAMS_BY_KIND.items() for program in programs.split()}

# The words, in the name of a task or a script, that show which check it runs.
_TASK_WORDS_BY_KIND: dict[CheckKind, frozenset[str]] = {
    "tests": make_word_set("test tests t spec specs e2e unit integration coverage nextest smoke runtests selftest"),
    "lint": make_word_set("lint clippy vet credo analyze ultracite"),
    "types": make_word_set("typecheck type types tsc dialyzer"),
    "build": make_word_set("build compile package assemble xcodebuild cmake ninja"),
}
_ALL_CHECKS_TASK_WORDS = make_word_set("check checks ci verify validate precommit preflight quality qa all tox nox")
# A word of a name: `test` and `Debug` in `testDebug`, or `test` and `unit` in `test:unit`.
_NAME_WORD = lazy_regex(r"[A-Z]?[a-z0-9]+")
# A sign that an argument is a path or a setting, and not a task: the `/` of `src/app`, or the `=` of `CI=1`.
_NON_TASK_CHARACTER = lazy_regex("[/=.]")

_TASK_RUNNERS = make_word_set(
    """go cargo mix dotnet swift zig dart flutter stack cabal sbt lein bazel mvn mvnw gradle gradlew rake rails composer
    make gmake just task mise nx turbo lerna npm pnpm yarn bun deno next vite ng playwright cypress xcodebuild cmake
    ninja meson tox nox pre-commit poe invoke docker"""
)
# These take one task, and the words after it are its arguments.
_SINGLE_TASK_RUNNERS = make_word_set("go cargo mix dotnet swift deno docker")
_JVM_BUILD_TOOLS = make_word_set("mvn mvnw gradle gradlew")
_NON_CHECK_TASKS = make_word_set(
    "install i add remove get list ls info view why init new mod clean tasks doc help uninstall"
)
# `python3.11`, `node` or `bash`.
_INTERPRETER = lazy_regex(r"python[0-9.]*|py|node|tsx|ts-node|ruby|php|bash|sh|zsh|pwsh")

# With one of these arguments, a program does not run its check.
NO_RUN_ARGUMENTS = make_word_set(
    "--version --help -h --collect-only --co --no-run --listTests --list -list --dry-run --init format"
)
# These can run another program that is named in their arguments.
WRAPPER_PROGRAMS = make_word_set(
    """time timeout gtimeout env sudo nice nohup command exec xargs stdbuf xvfb-run npx bunx pnpx uv uvx poetry pipenv
    pdm hatch pipx conda micromamba bundle coverage docker podman docker-compose kubectl nix nix-shell devbox direnv ssh
    python python3 py npm pnpm yarn bun mise rtk dotenv cross-env doppler caffeinate"""
)
NON_CHECK_PROGRAMS = make_word_set(
    """echo printf ls cd pwd wc find fd sed awk sort uniq cut tr jq diff tree which type stat file du df ps mkdir rm cp
    mv touch chmod ln git pip pip3 brew apt apt-get export set unset source . sleep true false : test [ [[ for done fi }
    date kill pkill lsof open tee nl od xxd exit gofmt prettier black isort"""
)


def is_known_program(program: str) -> bool:
    """Tell whether a program is a checker, a task runner or an interpreter."""
    return program in _KIND_BY_PROGRAM or program in _TASK_RUNNERS or _INTERPRETER.fullmatch(program) is not None


def detect_check_kinds(program: str, words: Sequence[str]) -> frozenset[CheckKind]:
    """Return the kinds of check that a simple command runs, if any. `program` is its first word, normalized."""
    if program in NON_CHECK_PROGRAMS or NO_RUN_ARGUMENTS.intersection(words[1:]):
        return frozenset()
    if program in _KIND_BY_PROGRAM:
        return frozenset({_KIND_BY_PROGRAM[program]})
    if program in _TASK_RUNNERS:
        return _detect_task_runner_kinds(program, words)
    if _INTERPRETER.fullmatch(program):
        return _detect_interpreter_kinds(words)
    if "/" in words[0]:
        return _infer_kinds_from_names([program])
    return frozenset()


def _infer_kinds_from_names(names: Sequence[str]) -> frozenset[CheckKind]:
    """Return the kinds of check that the names of tasks or scripts suggest. A name such as `ci` suggests all."""
    words = _NAME_WORD.findall(" ".join(names))
    lowercase_words = {word.lower() for word in words}
    kinds = frozenset(kind for kind, task_words in _TASK_WORDS_BY_KIND.items() if task_words & lowercase_words)
    if not kinds and _ALL_CHECKS_TASK_WORDS.intersection(words):
        return ALL_CHECK_KINDS
    return kinds


def _list_tasks(program: str, words: Sequence[str]) -> list[str]:
    """Return the arguments of a task runner that may be the names of tasks."""
    tasks = [word for word in words[1:] if not word.startswith("-") and not _NON_TASK_CHARACTER.search(word)]
    if program in _SINGLE_TASK_RUNNERS:
        return [task for task in tasks if not task.startswith("+")][:1]  # `+nightly` selects a toolchain.
    return tasks


def _detect_task_runner_kinds(program: str, words: Sequence[str]) -> frozenset[CheckKind]:
    tasks = _list_tasks(program, words)
    first_task = tasks[0] if tasks else ""
    if program in _JVM_BUILD_TOOLS and {"install", "package", "build"}.intersection(tasks):
        if {"-DskipTests", "-x"}.intersection(words):
            return frozenset({"build"})
        return frozenset({"build", "tests"})
    if first_task in _NON_CHECK_TASKS or (program, first_task) == ("npm", "ci"):
        return frozenset()
    if program == "make" and "-n" in words:  # A dry run.
        return frozenset()
    if (program, first_task) == ("cargo", "check") or (program == "go" and "-c" in words):
        return frozenset({"build", "types"})
    return _infer_kinds_from_names(tasks) or _infer_default_kinds(program, tasks)


def _infer_default_kinds(program: str, tasks: Sequence[str]) -> frozenset[CheckKind]:
    """Return the kinds of check that a task runner runs when none of its tasks names one."""
    if program in ("make", "gmake") and not tasks:
        return frozenset({"build"})
    if program == "pre-commit":
        return ALL_CHECK_KINDS
    return _infer_kinds_from_names([program])


def _detect_interpreter_kinds(words: Sequence[str]) -> frozenset[CheckKind]:
    """Return the kinds of check that an interpreter runs, going by the name of its module or script."""
    if words[1:3] in (["-m", "build"], ["-m", "tox"], ["-m", "nox"]):
        return _infer_kinds_from_names([words[2]])
    if "-m" in words[:-1]:
        module = words[words.index("-m") + 1]
        if module in _KIND_BY_PROGRAM:
            return frozenset({_KIND_BY_PROGRAM[module]})
    if {"-c", "-e", "-m"}.intersection(words):
        return frozenset()
    file_names = [word[-40:].rpartition("/")[2] for word in words[1:3]]
    return _infer_kinds_from_names(file_names)
