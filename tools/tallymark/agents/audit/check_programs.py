"""The programs that run tests, linters, type checkers and builds, and the words by which a task runner names them."""

import re
from collections.abc import Sequence
from typing import Literal, get_args

from tallymark.agents.audit.word_lists import make_word_set
from tallymark.util.regexes import lazy_regex

CheckKind = Literal["tests", "lint", "types", "build"]
ALL_CHECK_KINDS: frozenset[CheckKind] = frozenset(get_args(CheckKind))

_PROGRAMS: dict[CheckKind, str] = {
    "tests": """pytest py.test unittest doctest nose2 nosetests jest vitest mocha ava jasmine karma rspec phpunit pest
        ctest bats gotestsum ginkgo prove behave cucumber busted""",
    "lint": """ruff flake8 pylint eslint biome oxlint golangci-lint staticcheck rubocop shellcheck swiftlint stylelint
        ktlint phpcs clang-tidy markdownlint actionlint hadolint yamllint""",
    "types": "mypy pyright basedpyright ty tsc tsgo vue-tsc svelte-check phpstan",
    "build": "gcc g++ cc clang clang++ javac rustc swiftc webpack esbuild rollup msbuild py_compile compileall",
}
_KIND_OF = {program: kind for kind, programs in _PROGRAMS.items() for program in programs.split()}
_TASKS: dict[CheckKind, str] = {
    "tests": r"tests?|t|specs?|e2e|unit|integration|coverage|nextest|smoke|runtests|selftest",
    "lint": r"lint|clippy|vet|credo|analyze|ultracite",
    "types": r"typecheck|types?|tsc|dialyzer",
    "build": r"build|compile|package|assemble|xcodebuild|cmake|ninja",
}
_EVERYTHING = lazy_regex(r"check|checks|ci|verify|validate|precommit|preflight|quality|qa|all|tox|nox")
_TASK_RUNNERS = make_word_set(
    """go cargo mix dotnet swift zig dart flutter stack cabal sbt lein bazel mvn mvnw gradle gradlew rake rails composer
    make gmake just task mise nx turbo lerna npm pnpm yarn bun deno next vite ng playwright cypress xcodebuild cmake
    ninja meson tox nox pre-commit poe invoke docker"""
)
NO_RUN_ARGUMENTS = make_word_set(
    "--version --help -h --collect-only --co --no-run --listTests --list -list --dry-run --init format"
)
_NO_TASK = make_word_set("install i add remove get list ls info view why init new mod clean tasks doc help uninstall")
_INTERPRETER = lazy_regex(r"python[0-9.]*|py|node|tsx|ts-node|ruby|php|bash|sh|zsh|pwsh")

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
    return program in _KIND_OF or program in _TASK_RUNNERS or _INTERPRETER.fullmatch(program) is not None


def _named(words: Sequence[str]) -> frozenset[CheckKind]:
    parts = re.findall(r"[A-Z]?[a-z0-9]+", " ".join(words))
    kinds = frozenset(kind for kind, names in _TASKS.items() for part in parts if re.fullmatch(names, part.lower()))
    return kinds or (ALL_CHECK_KINDS if any(_EVERYTHING.fullmatch(part) for part in parts) else kinds)


def _of_a_task(program: str, words: Sequence[str]) -> frozenset[CheckKind]:
    tasks = [word for word in words[1:] if not word.startswith("-") and not re.search("[/=.]", word)]
    if program in (
        "go",
        "cargo",
        "mix",
        "dotnet",
        "swift",
        "deno",
        "docker",
    ):  # What follows their first word is no task.
        tasks = [task for task in tasks if not task.startswith("+")][:1]
    if program in ("mvn", "mvnw", "gradle", "gradlew") and {"install", "package", "build"} & set(tasks):
        return frozenset({"build"} if {"-DskipTests", "-x"} & set(words) else {"build", "tests"})
    if _NO_TASK & set(tasks[:1]) or (program, *tasks[:1]) == ("npm", "ci") or (program == "make" and "-n" in words):
        return frozenset()
    if (program, *tasks[:1]) == ("cargo", "check") or (program == "go" and "-c" in words):
        return frozenset({"build", "types"})
    bare = "build" if program in ("make", "gmake") and not tasks else "check" if program == "pre-commit" else program
    return _named(tasks) or _named([bare])


def detect_check_kinds(program: str, words: Sequence[str]) -> frozenset[CheckKind]:
    """Those of the checks that this simple command runs, which may be none."""
    if program in NON_CHECK_PROGRAMS or NO_RUN_ARGUMENTS.intersection(words[1:]):
        return frozenset()
    if program in _KIND_OF:
        return frozenset({_KIND_OF[program]})
    if program in _TASK_RUNNERS:
        return _of_a_task(program, words)
    if _INTERPRETER.fullmatch(program):
        if words[1:3] in (["-m", "build"], ["-m", "tox"], ["-m", "nox"]):
            return _named(words[2:3])
        if "-m" in words[:-1] and (module := _KIND_OF.get(words[words.index("-m") + 1])):
            return frozenset({module})
        return (
            frozenset()
            if {"-c", "-e", "-m"} & set(words)
            else _named([word[-40:].rpartition("/")[2] for word in words[1:3]])
        )
    return _named([program]) if "/" in words[0] else frozenset()
