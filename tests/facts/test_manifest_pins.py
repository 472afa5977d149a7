"""What each manifest and lock file admits for a pin, and the version to which `fix --pins` would move it."""

import json

import pytest

from tallymark.facts.manifests import check_source
from tallymark.model.errors import CheckError
from tallymark.parse.manifests.sources import ManifestFiles, SourceQuery

SHA = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
WORKFLOW = ".github/workflows/a.yml"
GIT = 'git = "https://a.example/a"'


def look_up(files, where, source, version, record_folder=""):
    """`files` has a text, or the data of a JSON file, for each path."""

    def read(path):
        content = files.get(path)
        return None if content is None else (content if isinstance(content, str) else json.dumps(content)).encode()

    def list_folder(folder):
        prefix = f"{folder}/".lstrip("/")
        return {path.removeprefix(prefix).split("/")[0] for path in files if path.startswith(prefix)}

    path, _, workspace = where.partition("#")
    query = SourceQuery(ManifestFiles(read, list_folder), path, source, record_folder, workspace or None)
    return check_source(query, version)


def expect(files, where, source, good, bad, **more):
    """The versions in `good` hold and those in `bad` do not, also when the files are saved on Windows."""
    windows = {path: "\ufeff" + text.replace("\n", "\r\n") for path, text in files.items() if isinstance(text, str)}
    for saved_files in (files, files | windows):
        lookups = {version: look_up(saved_files, where, source, version, **more) for version in f"{good} {bad}".split()}
        held = [v for v, lookup in lookups.items() if any(d.text for d in lookup.declarations) and not lookup.conflicts]
        assert held == good.split()


def needs(npm_range, **more):
    return {"dependencies": {"a": npm_range}, **more}


@pytest.mark.parametrize(
    ("path", "content", "good", "bad"),
    [
        ("package.json", needs("^18.2.0"), "18 v18 18.2 18.3 18.2.0", "1 17 18.1 19 18.0.0"),
        ("package.json", needs(">1.2.3 <1.2.9"), "1 1.2 1.2.4", "1.3 1.2.3"),
        ("package.json", needs("^1.2.3-beta.2"), "1.2.3-beta.10 1.2.3 1.2", "1.2.3-alpha 1.2.4-beta.2 2.0.0-rc.1"),
        ("package.json", needs("1.2.3-beta.2"), "1.2.3-beta.2", "1.2.3"),
        ("package.json", needs("<1.2.3 || >=2"), "1.2.2 2.0.0", "1.2.3-rc.1 3.0.0-rc.1 next"),
        ("package.json", needs("v1.2.3 - 2"), "1.2.3 2.9.0", "1.2.2 3"),
        ("package.json", needs("npm:@b/c@~2.1.3"), "2.1", "2.2"),
        ("package.json", needs("patch:a@npm%3A1.2.0#./a.patch"), "1.2.0", "1.2.1"),
        ("package.json", needs("acme/a#v1.2.0"), "v1.2.0 1.2.0", "1.2 v1.2.1 0"),
        ("package.json", needs("github:acme/a#a@1.2.0-rc.1&path:/b"), "1.2.0-rc.1 a@1.2.0-rc.1", "1.2.0 1"),
        ("package.json", needs("git+ssh://git@a.example/a-2.0.git#semver:^1.2"), "1.3.0", "2.0"),
        ("package.json", needs(f"https://a.example/a.git#commit={SHA}"), f"{SHA[:7]} {SHA}", "4 4b825dd"),
        ("package.json", needs(f"https://a.example/2.0/a-1.2.0.tgz#{SHA}"), "1.2.0", f"2.0 {SHA}"),
        ("package.json", {"packageManager": "a@9.1.0+sha512.0", "engines": {"a": ">=8"}}, "9 9.1.0", "8 9.2.0"),
        ("package.json", needs("^1.0.0", overrides={"a": "1.4.0"}), "1.4.0", "1.0.0"),
        ("package.json", needs("^1.0.0", overrides={"a": {".": "2.0.0", "b": "1"}}), "2", "1"),
        ("package.json", needs("^1.0.0", overrides={"b": {"a": "2.0.0"}, "a@3": "4.0.0"}), "1", "2 4"),
        ("package.json", needs("~1.2.0", overrides={"a": "$a"}), "1.2.5", "1.3"),
        ("package.json", {"overrides": {"b": {"a": "2.0.0"}}}, "2", "1"),
        ("package.json", needs("^1.0.0", resolutions={"**/a": "1.4.0", "@b/c/a": "1.5.0"}), "1.4", "1.0 1.5"),
        ("package.json", needs("^1.0.0", pnpm={"overrides": {"a@>1.1 <1.4": "1.4.0", "b@1>a": "2"}}), "1.4", "1.2 2"),
        ("requirements.txt", "a==2.3.0+cpu", "2 2.3 2.3.0 2.3.0+cpu", "2.3.0+cu121 2.3.1 2.30"),
        ("requirements.txt", "a>=2.3.1,!=2.3.1", "2.3 2.3.2", "2.3.1 2.2"),
        ("requirements.txt", "a==2.0rc1", "2.0rc1 2", "2.0"),
        ("requirements.txt", "a @ git+ssh://git@a.example/a@v1.2#subdirectory=b", "v1.2", "1"),
        ("requirements.txt", "-e git+https://a.example/a@release/1.2#subdirectory=b&egg=a", "1.2", "1"),
        ("pyproject.toml", f'tool.poetry.dependencies.a = {{ {GIT}, rev = "v1.2.0" }}', "v1.2.0", "1.2 1.3.0"),
        ("pyproject.toml", f'tool.poetry.dependencies.a = {{ {GIT}, rev = "{SHA[:8]}" }}', SHA, "4"),
        ("pyproject.toml", 'tool.poetry.dependencies.a = "^1.2.3 | 3.0.0+cpu"', "1.2 3.0.0", "2"),
        (
            "pyproject.toml",
            f'project.dependencies = ["a>=1"]\ntool.uv.sources.A = {{ {GIT}, tag = "v2.0" }}',
            "2.0",
            "1",
        ),
        ("pyproject.toml", 'project.dependencies = ["a>=1"]\ntool.uv.sources.a.index = "b"', "1 2", "0.9"),
        (
            "pyproject.toml",
            f'project.dependencies = ["a==1.0"]\ntool.uv.sources.a = [{{ {GIT}, tag = "2.0", extra = "b" }}]',
            "1.0 2.0",
            "3.0",
        ),
        ("pyproject.toml", 'project.dependencies = ["a<2"]\ntool.uv.override-dependencies = ["a==3.0"]', "3", "1"),
        ("pyproject.toml", 'project.dependencies = ["a>=1"]\ntool.uv.constraint-dependencies = ["a<3"]', "2", "3 0.9"),
        (
            "pyproject.toml",
            'project.dependencies = ["a"]\n[tool.uv]\n'
            'override-dependencies = ["a>=2"]\nconstraint-dependencies = ["a<3"]',
            "2",
            "1 3",
        ),
        ("requirements.txt", "a==2023.3.post1", "2023.3", "2023.4"),
        ("requirements.txt", "-r /opt/base.txt\na==1.0", "1.0", "2.0"),
        ("package.json", needs("acme/a#s3-v1.2.0", pnpm=None), "1.2.0", "3"),
        (WORKFLOW, f"- uses: a/b@{SHA} # see #12, a/s3-sync@v4.", "v4", "12 3-sync"),
        (WORKFLOW, f"- uses: a/b@{SHA} # 12", "12", "1"),
        ("Cargo.toml", 'dependencies.b = { package = "a", version = "0.7" }', "0.7", "0.8"),
        ("Cargo.toml", 'dependencies = { a = "0.8", b = { package = "a", version = "0.7" } }', "0.8", "0.7"),
        ("Cargo.toml", 'dependencies.a = "0.7.3"', "0 0.7 0.7.9", "0.8 0.7.2 0.7.4-rc.1"),
        ("Cargo.toml", f'dependencies.a = {{ {GIT}, tag = "v1.2.0", version = "1" }}', "1.2.0", "1.3.0"),
        ("Cargo.toml", f'dependencies.a = {{ {GIT}, rev = "{SHA}", version = "1" }}', f"1.3.0 {SHA[:7]}", "2"),
        ("Cargo.toml", f'dependencies.a = "1"\npatch.crates-io.a = {{ {GIT}, tag = "v1.2.0" }}', "1.2.0", "1.3.0"),
        ("Cargo.lock", '[[package]]\nname = "a"\nversion = "0.11.0+wasi"', "0.11 0.11.0", "0.1"),
        ("go.mod", "require a v2.1.0+incompatible", "v2 v2.1 v2.1.0", "v2.1.1"),
        ("go.mod", "require a v0.0.0-20240101000000-4b825dc642cb", "v0.0.0-20240101000000-4b825dc642cb", "v0.0.0"),
        ("Dockerfile", "FROM a:16.2-alpine", "16 16.2 16.2-alpine", "1 16.2.0"),
        (".tool-versions", "a 20.11.1", "20 20.11", "2 20.1"),
        ("pdm.lock", '[[package]]\nname = "A"\nversion = "2.3.0+cpu"', "2.3 2.3.0", "2.4"),
        (
            "poetry.lock",
            f'[[package]]\nname = "a"\nversion = "1.0"\n'
            f'source = {{ type = "git", reference = "b", resolved_reference = "{SHA}" }}',
            f"1.0 b {SHA[:7]}",
            "c",
        ),
        (WORKFLOW, "jobs:\n  env:\n    steps:\n      - uses: &a a/b@v4.1\n      - uses: *a\n", "v4.1", "v4 v3"),
        (WORKFLOW, f"env:\n  A: &a a/b@{SHA} # v4\nsteps:\n  - &s {{uses: *a}}\n  - *s\n", "v4", "v3"),
        (
            WORKFLOW,
            "steps:\n- uses: >-\n    a/b@v4\n  with: {uses: a/b@v3}\n- run: |\n    uses: a/b@v2\n",
            "v4",
            "v3 v2",
        ),
    ],
)
def test_one_file(path, content, good, bad):
    expect({path: content}, path, "a", good, bad)


def test_an_image_that_a_workflow_uses():
    expect({WORKFLOW: "- uses: docker://alpine:3.19.1"}, WORKFLOW, "docker://alpine", "3.19", "3.1")


def test_includes_are_followed_from_the_file_that_has_them():
    files = {
        "requirements.txt": "a\n-r deps/base.txt  # why\n",
        "deps/base.txt": "--requirement=../requirements.txt\n-cpins.txt\na>=2\n",
        "deps/pins.txt": "a<3\n",
        "pyproject.toml": 'tool.setuptools.dynamic.dependencies.file = "deps/base.txt"',
    }
    for where in "requirements.txt", "pyproject.toml":
        expect(files, where, "a", "2", "1 3")
    assert [(item.path, item.line) for item in look_up(files, "requirements.txt", "a", "3").conflicts] == [
        ("deps/pins.txt", 1)
    ]


def test_an_include_from_outside_matters_only_if_the_version_is_open():
    include = "-c https://a.example/constraints.txt\n"
    expect({"requirements.txt": include + "a==1.0"}, "requirements.txt", "a", "1.0", "2.0")
    with pytest.raises(CheckError) as caught:
        look_up({"requirements.txt": include + "a>=1"}, "requirements.txt", "a", "1")
    assert caught.value.status == "pending"


def test_an_npm_workspace():
    member = {"dependencies": {"a": "^1.0.0", "lib": "*", "near": "file:../lib"}, "overrides": {"a": "1.1.0"}}
    files = {
        "package.json": {"workspaces": ["p/*", "!p/out"], "overrides": {"a": "1.4.0"}, "packageManager": "npm@10.0.0"},
        "p/app/package.json": member,
        "p/out/package.json": member,
        "p/lib/package.json": {"name": "lib", "version": "2.1.0"},
    }
    expect(files, "p/app/package.json", "a", "1.4", "1.1")
    expect(files, "p/out/package.json", "a", "1.1", "1.4")
    expect(files, "p/lib/package.json", "a", "", "1.4")
    expect(files, "p/app/package.json", "npm", "10", "9")
    for source in "lib", "near":
        expect(files, "p/app/package.json", source, "2.1.0", "2.2.0")


def test_only_the_overrides_of_the_project_s_own_tool_apply():
    manifest = needs("^1.0.0", overrides={"a": "2.0.0"}, resolutions={"a": "3.0.0"})
    expect({"package.json": manifest, "yarn.lock": ""}, "package.json", "a", "3", "1 2")
    expect({"package.json": manifest | {"packageManager": "npm@10.0.0"}}, "package.json", "a", "2", "1 3")


def test_a_pnpm_workspace():
    settings = (
        "packages: ['p/**']\ncatalog: {a: ^2.0.0, c: ^1.0.0}\ncatalogs: {old: {b: ~1.1.0}}\noverrides: {c: 3.0.0}\n"
    )
    dependencies = {"a": "catalog:", "b": "catalog:old", "c": "catalog:", "lib": "workspace:^"}
    files = {
        "pnpm-workspace.yaml": settings,
        "p/app/package.json": {"dependencies": dependencies},
        "p/deep/lib/package.json": {"name": "lib", "version": "2.1.0"},
    }
    for source, good, bad in ("a", "2", "1"), ("b", "1.1", "1.2"), ("c", "3", "1"):
        expect(files, "p/app/package.json", source, good, bad)
        expect(files, "pnpm-workspace.yaml", source, good, bad)
    expect(files, "p/app/package.json", "lib", "2.1.0", "2.2.0")


def test_a_uv_workspace():
    root = '[tool.uv]\nworkspace = { members = ["p/*"], exclude = ["p/out"] }\noverride-dependencies = ["a==3.0"]\n'
    member = 'project.dependencies = ["a>=1", "my-lib"]'
    files = {
        "pyproject.toml": root + "sources.my-lib.workspace = true",
        "p/app/pyproject.toml": member,
        "p/out/pyproject.toml": member,
        "p/lib/pyproject.toml": 'project = { name = "my_lib", version = "2.1.0" }',
    }
    expect(files, "p/app/pyproject.toml", "a", "3", "1")
    expect(files, "p/out/pyproject.toml", "a", "1 3", "0.9")
    expect(files, "p/app/pyproject.toml", "my-lib", "2.1.0", "2.2.0")


def test_a_cargo_workspace():
    root = '[workspace]\nmembers = ["c/*"]\npackage = { version = "0.3.0", rust-version = "1.75" }\n'
    files = {
        "Cargo.toml": root + 'dependencies = { a = "1.2", lib.path = "c/lib" }',
        "c/app/Cargo.toml": 'package = { name = "app", rust-version.workspace = true }\n'
        "dependencies = { a.workspace = true, lib.workspace = true }",
        "c/lib/Cargo.toml": 'package = { name = "lib", version.workspace = true }',
    }
    for source, good, bad in ("a", "1.3", "1.1"), ("lib", "0.3.0", "0.3.1"), ("rust", "1.75", "1.76"):
        expect(files, "c/app/Cargo.toml", source, good, bad)
    expect(files, "c/lib/Cargo.toml", "lib", "0.3.0", "0.4.0")
    expect(files, "c/lib/Cargo.toml", "a", "", "1.3")


def test_a_go_workspace():
    files = {"go.work": "go 1.24.1\nuse (\n\t./m\n)\nreplace a => a v1.3.0\n", "m/go.mod": "require a v1.2.0"}
    expect(files, "m/go.mod", "a", "v1.3.0", "v1.2.0")
    expect(files | {"n/go.mod": files["m/go.mod"]}, "n/go.mod", "a", "v1.2.0", "v1.3.0")
    expect(files, "go.work", "go", "1.24", "1.23")


# In each lock file, the root has `a` at 1.0.0, and p/x at 2.0.0. Only p/x and p/y have `b`, and `c` is indirect.
NODE_MANIFESTS = {
    "package.json": {"workspaces": ["p/*"], "dependencies": {"a": "^1.0.0", "x": "*"}},
    "p/x/package.json": {"name": "x", "version": "5.0.0", "dependencies": {"a": "^2.0.0", "@s/b": "1.1.0"}},
    "p/y/package.json": {"name": "y", "devDependencies": {"@s/b": "1.2.0"}},
    "p/z/package.json": {"name": "z"},
}
PNPM_9 = """\
---
lockfileVersion: '9.0'
importers: {.: {configDependencies: {}}}
---
lockfileVersion: '9.0'
importers:
  .:
    dependencies:
      a: {specifier: ^1.0.0, version: 1.0.0(c@3.0.0)}
      x: {specifier: '*', version: 'link:p/x'}
  p/x:
    dependencies:
      a: {specifier: ^2.0.0, version: other@2.0.0}
      '@s/b': {specifier: 1.1.0, version: 1.1.0}
  p/y:
    devDependencies:
      '@s/b': {specifier: 1.2.0, version: 'https://a.example/b/tar.gz/0'}
  p/z: {}
packages:
  '@s/b@https://a.example/b/tar.gz/0':
    resolution: {tarball: 'https://a.example/b/tar.gz/0'}
    version: 1.2.0
  c@3.0.0:
    engines: {node: '>=18'}
  c-d@4.0.0: {}
snapshots:
  c@4.0.0: {}
"""
PNPM_5 = """\
lockfileVersion: 5.4
importers:
  .:
    dependencies: {a: 1.0.0_c@3.0.0, x: 'link:p/x'}
  p/x:
    dependencies: {a: /other/2.0.0, '@s/b': 1.1.0}
  p/y:
    devDependencies: {'@s/b': 1.2.0}
  p/z:
    specifiers: {}
packages:
  /c/3.0.0_d@4.0.0:
    dev: false
"""
YARN_1 = """\
# yarn lockfile v1

"@s/b@1.1.0":
  version "1.1.0"

"@s/b@1.2.0":
  version "1.2.0"

a@1.x, a@^1.0.0:
  version "1.0.0"
  dependencies:
    version "4.0.0"

a@^2.0.0:
  version "2.0.0"

c@^3:
  version "3.0.0"
"""
YARN_4 = """\
__metadata:
  version: 8

"@s/b@npm:1.1.0":
  version: 1.1.0

"@s/b@npm:1.2.0":
  version: 1.2.0

? "a@npm:1.x, a@npm:^1.0.0"
:
  version: 1.0.0

"a@npm:^2.0.0":
  version: 2.0.0

"c@npm:^3":
  version: 3.0.0

"x@npm:*, x@workspace:p/x":
  version: 0.0.0-use.local
  resolution: "x@workspace:p/x"
"""
NPM_PACKAGES = {
    "node_modules/a": {"version": "1.0.0"},
    "node_modules/a/node_modules/c": {"version": "3.0.0"},
    "node_modules/x": {"link": True, "resolved": "p/x"},
    "p/x": {"version": "5.0.0"},
    "p/x/node_modules/a": {"version": "2.0.0"},
    "p/x/node_modules/@s/b": {"version": "1.1.0"},
    "p/y": {},
    "p/y/node_modules/@s/b": {"version": "1.2.0"},
    "p/y/node_modules/c": {"version": "4.0.0"},
    "p/z": {},
}
NODE_LOCKS = {
    "pnpm 9": ("pnpm-lock.yaml", PNPM_9),
    "pnpm 5": ("pnpm-lock.yaml", PNPM_5),
    "yarn 1": ("yarn.lock", YARN_1),
    "yarn 4": ("yarn.lock", YARN_4),
    "npm": ("package-lock.json", {"packages": NPM_PACKAGES}),
}


@pytest.mark.parametrize("kind", NODE_LOCKS)
def test_each_member_has_its_own_locked_copy(kind):
    name, content = NODE_LOCKS[kind]
    files = NODE_MANIFESTS | {name: content}
    expect(files, name, "a", "1.0.0", "2.0.0 4.0.0")
    expect(files, f"{name}#p/x", "a", "2.0.0", "1.0.0")
    expect(files, name, "a", "2.0.0", "1.0.0", record_folder="p/x/docs")
    expect(files, f"{name}#.", "a", "1.0.0", "2.0.0", record_folder="p/x")
    expect(files, f"{name}#p/y", "@s/b", "1.2.0", "1.1.0")
    expect(files, name, "c", "3.0.0", "4.0.0")
    expect(files, name, "x", "5.0.0", "0.0.0")
    if kind != "npm":
        expect(files, name, "@s/b", "1", "1.1.0 1.2.0")
    with pytest.raises(CheckError, match="only for p/x"):
        look_up(files, name if kind == "npm" else f"{name}#p/z", "@s/b", "1.1.0")
    with pytest.raises(CheckError, match="no workspace p/w"):
        look_up(files, f"{name}#p/w", "a", "1.0.0")


def test_the_first_npm_lock_format():
    tree = {"dependencies": {"a": {"version": "npm:b@1.0.0", "dependencies": {"c": {"version": "3.0.0"}}}}}
    expect({"package-lock.json": tree}, "package-lock.json", "a", "1.0.0", "3.0.0")
    expect({"package-lock.json": tree}, "package-lock.json", "c", "3.0.0", "1.0.0")


def test_cargo_lock_prefers_the_copy_that_the_project_depends_on():
    packages = [
        'name = "app"\nversion = "0.1.0"\ndependencies = ["a 2.0.0", "b"]',
        'name = "old"\nversion = "0.1.0"\ndependencies = ["a 1.0.0"]',
        'name = "a"\nversion = "1.0.0"\nsource = "registry+b"',
        f'name = "a"\nversion = "2.0.0"\nsource = "git+https://a.example/a?tag=two#{SHA}"',
    ]
    files = {
        "r/Cargo.lock": "".join(f"[[package]]\n{package}\n" for package in packages),
        "r/Cargo.toml": 'package.name = "app"',
        "r/c/Cargo.toml": 'package.name = "old"',
    }
    expect(files, "r/Cargo.lock", "a", f"2.0.0 two {SHA[:7]}", "1.0.0")
    expect(files, "r/Cargo.lock#c", "a", "1.0.0", "2.0.0")


def test_uv_lock_gives_each_member_its_copy():
    packages = [
        'name = "x"\nsource.virtual = "."\ndependencies = [{ name = "a", version = "2.0" }]',
        'name = "y"\nsource.editable = "p/y"\ndev-dependencies.dev = [{ name = "a", version = "1.0" }]',
        'name = "a"\nversion = "1.0"',
        'name = "a"\nversion = "2.0"',
    ]
    files = {"uv.lock": "".join(f"[[package]]\n{package}\n" for package in packages)}
    expect(files, "uv.lock", "a", "2.0", "1.0")
    expect(files, "uv.lock#p/y", "a", "1.0", "2.0")


@pytest.mark.parametrize(
    ("path", "content", "words"),
    [
        ("requirements.txt", "a==1\n-r ../base.txt", "requirements.txt:2 includes ../base.txt"),
        ("package.json", needs("catalog:"), "catalog `default`"),
        ("package.json", needs("1 || " * 300 + "2"), "limit of 1,000"),
        ("package.json", needs("1", overrides=["a"]), "not laid out"),
        ("Cargo.toml", "dependencies.a.workspace = true", "no workspace above it"),
        ("Cargo.lock", "[[package]]", "not laid out"),
        ("yarn.lock", "a@1:\n<<<<<<< HEAD\n", "line 2"),
        ("pnpm-lock.yaml", "importers:\n  a: b: c\n", "pnpm-lock.yaml:2"),
        (WORKFLOW, "steps:\n  - uses: *gone\n", "a.yml:2"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_answer_says_why(path, content, words):
    with pytest.raises(CheckError, match=words):
        look_up({path: content}, path, "a", "1")


@pytest.mark.parametrize(
    ("path", "content", "old", "new"),
    [
        ("requirements.txt", "a==3.1.2", "3.0.0", "3.1.2"),
        ("requirements.txt", "a==3.1.2", "v2", "v3"),
        ("requirements.txt", "a==3.1.2+cpu", "3.0.0", "3.1.2"),
        ("requirements.txt", "a==3.1.2+cpu", "3.0.0+cpu", "3.1.2+cpu"),
        ("requirements.txt", "a==3.1rc1", "3.0", "3.1rc1"),
        ("requirements.txt", "a>=2\na>=3.1,<4", "1.0.0", "3.1.0"),
        ("requirements.txt", "a>=1,<3", "3.0.0", None),
        ("requirements.txt", "a>=1\na<3", "3.0.0", None),
        ("requirements.txt", "a==2.5.0\na<3", "3.0.0", "2.5.0"),
        ("requirements.txt", "a>=1,!=1.5.*", "1.5", None),
        ("package.json", needs("^2 || ^4"), "3", None),
        ("uv.lock", 'package = [{ name = "a", version = "0.9", source.git = "b?tag=v1.2" }]', "v1.1", "v1.2"),
        (WORKFLOW, "- uses: a/b@fix-123", "v4", "fix-123"),
        (WORKFLOW, f"- uses: a/b@{SHA} # until 123 is fixed", "v4", SHA),
        ("requirements.txt", "a>3", "2.0.0", None),
        ("requirements.txt", "a==1; os_name=='nt'\na==2; os_name!='nt'", "3", None),
        ("package.json", needs("^19.1.0"), "18.2", "19.1"),
        ("package.json", needs("^19.1.0"), "^18.2.0", "^19.1.0"),
        ("package.json", needs("acme/a#v1.3.0"), "v1.2.0", "v1.3.0"),
        ("package.json", needs("acme/a#a-v1.3.0"), "a-v1.2.0", "a-v1.3.0"),
        ("Dockerfile", "FROM a:3.13.1-slim", "3.12", "3.13"),
        ("Dockerfile", "FROM a:3.13-slim", "3.12-slim", "3.13-slim"),
        ("Dockerfile", "FROM a:latest", "3.12", None),
        (WORKFLOW, f"- uses: a/b@{SHA} # v5.0.1", "v4.2.0", "v5.0.1"),
        (WORKFLOW, f"- uses: a/b@{SHA} # v5.0.1", "abcdef12", SHA[:8]),
        (WORKFLOW, "- uses: a/b@v5\n- uses: a/b@v6", "v4", None),
    ],
)
def test_the_version_to_move_to(path, content, old, new):
    assert look_up({path: content}, path, "a", old).new_version == new
