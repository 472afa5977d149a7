import json
import subprocess
import sys
from pathlib import Path

import pytest

import tallymark
from tallymark.model.errors import CheckError
from tallymark.parse.manifests.readers import is_version_manifest, read_declarations
from tallymark.parse.manifests.scripts import find_script_runner, read_scripts
from tallymark.parse.manifests.versions import find_lowest_version

PYPROJECT = """\
[project]
name = "Demo"
version = "1.2.0"
requires-python = ">=3.9,<4"
dependencies = ["Py_Lib[a] (>= 2.1, <3); os_name == 'nt'", "any", "zip @ https://a.example/zip-1.0.zip"]
[tool.poetry.dependencies]
python = "^3.10"
tagged = { git = "https://a.example/a", tag = "v2.0" }
"""
PACKAGE = {
    "version": "1.0.0-rc.1",
    "dependencies": {"React": "^18.2.0", "own": "workspace:*", "alias": "npm:@a/b@~2.1", "//": ["why"]},
    "engines": {"node": ">=20 || ^18.17"},
    "packageManager": "pnpm@9.1.0+sha512.abc",
    "volta": {"node": "20.11.0", "extends": "../package.json"},
}
CARGO = """\
[package]
name = "demo"
version.workspace = true
rust-version.workspace = true
[dependencies]
serde.workspace = true
old = { package = "rand", version = "0.7" }
local = { path = "../local" }
[target.'cfg(unix)'.dev-dependencies]
libc = ">=0.2.100, <0.3"
[workspace.package]
version = "0.3.0"
rust-version = "1.75"
[workspace.dependencies]
serde = "1"
"""
GO_MOD = """\
module example.com/demo

go 1.24.0 // why
toolchain go1.25rc1

require example.com/One v1.2.3
require (
\t"example.com/two" v2.0.0+incompatible // indirect
\texample.com/moved v1.0.0
\texample.com/forked v1.0.0
)
exclude (
\texample.com/three v1.0.0
)
replace example.com/moved => example.com/moved v1.1.0
replace example.com/forked v1.0.0 => ../forked
replace example.com/One v0.1.0 => example.com/One v0.2.0
"""
DOCKERFILE = """\
# FROM ruby:2
ARG GO="1.24" SUFFIX=-alpine
ARG IMAGE=golang:${GO}$SUFFIX
FROM --platform=$BUILDPLATFORM $IMAGE AS Build
ARG GO=9
RUN python <<EOF
from os import path
EOF
RUN echo "a <<b" \\
  # why
  from here
FROM build
FROM scratch
from docker.io/library/python:3.12-slim@sha256:abc
FROM arm64v8/node:${NODE:-20}
FROM rust:1.${MINOR}
FROM localhost:5000/postgres:16-alpine
FROM mcr.microsoft.com/playwright/python:v1.40.0
FROM $UNKNOWN
FROM golang:$GO
"""
# Each declaration is `role name version`, with a `+` after a minimum.
MANIFESTS = {
    "pyproject.toml": (
        PYPROJECT,
        "d py_lib 2.1, d any, d zip, t python 3.9+, p demo 1.2.0, t python 3.10+, d tagged 2.0",
    ),
    "requirements/dev.in": ("-r base.in\na==1.* \\\n  --hash=x\nb<2 # why\n", "d a 1, d b"),
    "web/package.json": (
        json.dumps(PACKAGE),
        "d react 18.2.0, d own, d alias 2.1, t node 18.17+, p  1.0.0-rc.1, t pnpm 9.1.0, t node 20.11.0",
    ),
    "Cargo.toml": (CARGO, "p demo 0.3.0, t rust 1.75+, d rand 0.7, d local, d serde 1, d libc 0.2.100"),
    "go.mod": (
        GO_MOD,
        "t go 1.24.0+, t go 1.25rc1, d example.com/one 1.2.3, d example.com/two 2.0.0, d example.com/moved 1.1.0, "
        "d example.com/forked",
    ),
    ".nvmrc": ("# why\nv20.11.0\n", "t node 20.11.0"),
    ".node-version": ("lts/*\n", "t node"),
    ".python-version": ("3.13t\n3.12.1\npypy3.10-7.3\n", "t python 3.13, t python 3.12.1, t python"),
    ".tool-versions": (
        "nodejs 20.1.0 system\ngolang 1.24 # why\njava temurin-17.0.2+8\nredis 7\n",
        "t node 20.1.0, t node, t go 1.24, t java 17.0.2, d redis 7",
    ),
    "rust-toolchain": ("nightly-2024-01-01\n", "t rust"),
    "a/rust-toolchain": ('[toolchain]\nchannel = "1.80"\n', "t rust 1.80"),
    "rust-toolchain.toml": ('[toolchain]\nchannel = "1.80.1"\n', "t rust 1.80.1"),
    "Dockerfile.dev": (
        DOCKERFILE,
        "t go 1.24, t python 3.12, t node 20, t rust, d postgres 16, d playwright/python 1.40.0, t go 1.24",
    ),
}
MAKEFILE = """\
TOOLS := fmt \\
  $(MORE)
MORE = vet $(TOOLS)
URL = https://a.example
.PHONY: build ghost
define HELP
usage: make
endef
ifeq ($(OS),a:b)
build test:: dep ## Build: all
\tgo build \\
./...
else
\techo a: b
endif
only-variable: A = 1
%.o: %.c ; cc $(FLAGS)
$(TOOLS): ; run
$(BIN)/app dist-${OS}$(ARCH): $(SRC:.c=.o)
$(UNKNOWN) $(patsubst a:%, b, $(c)):
$(info a: b)
export PATH := a:b
export: build
"""
JUSTFILE = """\
set shell := ["bash", "-c"]
text := '''
fake: recipe
'''
alias b := build
mod docs

# It's a comment: really
[group('a:b')]
@build target="a:b" *args: lint
    echo it's built

    cargo build
lint:
"""
TASKFILE = """\
version: '3'
tasks:
  build:
    aliases: [b]
    cmds:
      - go build
      - task: docs:serve
  docs:serve: mkdocs serve
  empty:
"""
BUILD = "go build ./...\necho a: b"
SCRIPTS = {
    "Makefile": (
        MAKEFILE,
        {"build": BUILD, "test": BUILD, "%.o": "cc $(FLAGS)", "fmt": "run", "vet": "run"}
        | {"%/app": "", "dist-%": "", "export": ""},
    ),
    "justfile": (JUSTFILE, {"docs": "", "lint": ""} | dict.fromkeys(["build", "b"], "echo it's built\ncargo build")),
    "Taskfile.yml": (
        TASKFILE,
        {"docs:serve": "mkdocs serve", "empty": ""} | dict.fromkeys(["build", "b"], "go build\ndocs:serve"),
    ),
    "package.json": ('{"scripts": {"lint": "eslint .", "//": ["why"]}}', {"lint": "eslint ."}),
    "pyproject.toml": (
        '[project]\nscripts.a = "m:a"\ngui-scripts.b = "m:b"\n[tool.poetry.scripts]\nc = { callable = "m:c" }\n',
        {"a": "m:a", "b": "m:b", "c": "m:c"},
    ),
}


def describe(declaration):
    return f"{declaration.role[0]} {declaration.name} {declaration.version}{'+' * declaration.is_minimum}".strip()


def save_on_windows(text):
    return "\ufeff" + text.removesuffix("\n").replace("\n", "\r\n")


@pytest.mark.parametrize("path", MANIFESTS)
def test_the_declarations_of_each_format(path):
    text, expected = MANIFESTS[path]
    assert is_version_manifest(path)
    declarations = read_declarations(path, text)
    assert ", ".join(map(describe, declarations)) == expected
    assert read_declarations(path, save_on_windows(text)) == declarations


def test_a_constraint_is_kept_as_written():
    assert read_declarations("pyproject.toml", PYPROJECT)[0].constraint == ">= 2.1, <3"
    assert read_declarations("Containerfile", "FROM python:3.12-slim")[0].constraint == "3.12-slim"


@pytest.mark.parametrize(
    ("constraint", "version"),
    [
        ("<4, >= 3.9, >=3.10", "3.10"),
        ("^10 || ^9.1", "9.1"),
        ("1.2 - 2", "1.2"),
        ("18.x.x", "18"),
        ("~=2.0.post1", "2.0.post1"),
        ("==2.0rc1", "2.0rc1"),
        *[(text, "") for text in ("", "*", ">1", "!=1", "^2 || <1", "latest", "a/b#v1.2", "file:1.2", "9" * 5000)],
    ],
    ids=lambda value: value[:20],
)
def test_the_lowest_version_of_a_range(constraint, version):
    assert find_lowest_version(constraint) == version


@pytest.mark.parametrize(
    "path", ["uv.lock", "package-lock.json", ".github/workflows/a.yml", "dockerfile.go", "Dockerfile.a.dockerignore"]
)
def test_what_is_no_version_manifest(path):
    assert not is_version_manifest(path)


@pytest.mark.parametrize("path", SCRIPTS)
def test_the_scripts_of_each_format(path):
    text, expected = SCRIPTS[path]
    assert read_scripts(path, text) == expected
    assert read_scripts(path, save_on_windows(text)) == expected


def test_the_runner_follows_from_the_name():
    paths = ["a/package.json", "a.mk", ".justfile", "a.just", "taskfile.dist.yaml", "pyproject.toml", "Makefile.md"]
    assert list(map(find_script_runner, paths)) == ["npm", "make", "just", "just", "task", "python", None]


@pytest.mark.parametrize(
    ("read", "path", "text"),
    [
        (read_declarations, "package.json", "[]"),
        (read_declarations, "package.json", '{"dependencies": {"a": {}}}'),
        (read_declarations, "pyproject.toml", "[project]\nversion = []"),
        (read_declarations, "Cargo.toml", "[dependencies]\na = 1"),
        (read_declarations, "go.mod", "require (\na v1\n"),
        (read_declarations, "go.mod", "go\n"),
        (read_declarations, "rust-toolchain", "[toolchain"),
        (read_scripts, "package.json", "{"),
        (read_scripts, "pyproject.toml", "project.scripts.a = 1"),
        (read_scripts, "Taskfile.yml", "tasks: [a]"),
    ],
)
def test_a_broken_file_is_an_error_that_names_it(read, path, text):
    with pytest.raises(CheckError, match=path):
        read(path, text)


def test_packaging_is_imported_only_for_a_python_file():
    script = (
        "import sys; from tallymark.parse.manifests import readers, scripts\n"
        "readers.is_version_manifest('pyproject.toml'); readers.read_declarations('package.json', '{}')\n"
        "assert 'packaging' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(tallymark.__file__).parents[1])
