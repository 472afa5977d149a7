import hashlib
import json

import pytest

from kit import brief, only, table

FAILS = ["fail pin PIN-01"]
SHA = "a" * 40


def pin(repo, source, version, where, **columns):
    head = " ; ".join(["ID ; SOURCE ; VERSION ; WHERE", *columns])
    return repo.put("SOURCES.md", table(head, " ; ".join(["PIN-01", source, version, where, *columns.values()])))


def lock(*versions):
    return "".join(f'[[package]]\nname = "py-lib"\nversion = "{version}"\n' for version in versions)


@pytest.mark.parametrize(
    ("name", "source", "good", "bad"),
    [
        ("requirements.txt", "Py.Lib", "py-lib-x==1\npy_lib[a]==2.1.0 \\\n --hash=x", "py-lib==2.10\n# py-lib==2.1"),
        (
            "requirements.txt",
            "lib",
            "-e git+https://a.example/lib@v2.1#egg=lib",
            "lib @ https://a.example/2.1/lib-3.0.zip",
        ),
        ("requirements.txt", "lib", "lib\\\n==2.1", "lib\\\n==2.2"),
        ("requirements/dev.txt", "py-lib", "py-lib>=2,<3 # why", "py-lib"),
        ("requirements.txt", "py-lib", "py-lib==1; os_name=='nt'\npy-lib==2.1; os_name!='nt'", "py-lib>=2\npy-lib<2.1"),
        (
            "pyproject.toml",
            "py-lib",
            '[project]\ndependencies = ["py-lib~=2.0"]',
            '[project]\ndependencies = ["py-lib>2.1"]',
        ),
        ("pyproject.toml", "py-lib", '[dependency-groups]\na = ["py-lib==2.*"]', "project = 1"),
        (
            "pyproject.toml",
            "py-lib",
            '[tool.poetry.dependencies]\npy-lib = "^2.0"',
            '[tool.poetry.dependencies]\npy-lib = "~2.0"',
        ),
        ("pyproject.toml", "python", '[project]\nrequires-python = ">=2"', "[project"),
        ("uv.lock", "py-lib", lock("1.0", "2.1"), lock("2.10")),
        ("poetry.lock", "py-lib", lock("2.1.0"), ""),
        (
            "web/package.json",
            "@a/b",
            '{"dependencies": {"@a/b": "^1 || >= 2.0"}}',
            '{"devDependencies": {"@a/b": "~2.0.3"}}',
        ),
        ("package.json", "b", '{"dependencies": {"b": "2.x"}}', '{"dependencies": {"b": "latest"}}'),
        ("package.json", "pnpm", '{"packageManager": "pnpm@2.1+sha1.0"}', '{"packageManager": "pnpm@2.2"}'),
        (
            "package.json",
            "pnpm",
            '{"engines": {"pnpm": ">=2"}, "volta": {"pnpm": "3.0.0"}}',
            '{"engines": {"pnpm": ">=3"}, "packageManager": "pnpm@2.1"}',
        ),
        ("Cargo.toml", "a", 'dependencies.a = "2.0"', 'dependencies.a = "2.0.*"'),
        ("Cargo.toml", "a", 'workspace.dependencies.a.version = ">= 1, <3"', 'dependencies.a = "*"'),
        (
            "Cargo.toml",
            "a",
            '[dependencies]\na = "=2.1"\nold = { package = "a", version = "1" }',
            '[dependencies]\na = "2"\n[dev-dependencies]\na = "~2.0"',
        ),
        ("Cargo.toml", "rust", 'package.rust-version = "2.1"', 'package.rust-version = "2.0"'),
        ("Cargo.toml", "workspace", 'workspace.package.version = "2.1"', 'workspace.package.version = "2.2"'),
        ("go.mod", "go", "go 2.0\ntoolchain go2.1", "go 2.0"),
        (
            "go.mod",
            "a.example/B",
            "require a.example/B v2.1",
            "require a.example/B v2.1\nreplace a.example/B => ../b",
        ),
        (".nvmrc", "node", "v2.1.1", "v2.10"),
        (".python-version", "Python", "2.0\n2.1", "2.10"),
        (".tool-versions", "nodejs", "nodejs 2.1", "nodejs 2.2\nruby 2.1"),
        ("rust-toolchain.toml", "rust", 'toolchain.channel = "2.1"', 'toolchain.channel = "stable"'),
        ("Dockerfile", "golang", "ARG V=2.1\nFROM golang:$V-alpine", "FROM golang:2.1\nFROM docker.io/golang:2.2"),
        (
            ".github/workflows/a.yml",
            "org/act",
            "- uses: org/act/sub@v2.1\n# - uses: org/act@v1\n- uses: org/act-b@v1",
            "- uses: org/act@v2.1\n- uses: 'org/act@v2'",
        ),
        (
            ".github/workflows/a.yml",
            "org/act",
            f"- uses: org/act@{SHA} # v2.1",
            f"- uses: org/act@{SHA} # v2.1.1, was v2.1",
        ),
    ],
    ids=lambda value: value[:24],
)
def test_each_known_kind_of_file(repo, name, source, good, bad):
    assert brief(pin(repo, source, "2.1", f"`{name}`").put(name, good).published()) == []
    assert brief(repo.put(name, bad).published()) == FAILS


def test_a_package_lock_is_read_at_its_top_level(repo):
    packages = {"node_modules/b": {"version": "2.0.0"}, "node_modules/a/node_modules/b": {"version": "1.0.0"}}
    repo.put("package-lock.json", json.dumps({"packages": packages}))
    assert brief(pin(repo, "b", "2.0.0", "package-lock.json").published()) == []
    finding = only(pin(repo, "b", "1.0.0", "package-lock.json").published())
    assert (finding.expected, finding.actual) == ("1.0.0", "2.0.0")


@pytest.mark.parametrize(
    ("match", "words"),
    [
        (r"`^FROM (?:a|b):(\S+)`", None),
        (r"`a:(\S+)`", "says 3.3"),
        (r"`TO (\S+)`", "finds nothing"),
        ("`FROM`", "no group"),
        ("`(`", "no regular expression"),
        ("-", "add a MATCH"),
    ],
)
def test_match_serves_any_other_file(repo, match, words):
    repo.put("images.txt", "# was 3.1\nFROM b:3.2\nFROM a:3.3\n")
    findings = pin(repo, "image", "3.2", "images.txt", MATCH=match).published().findings
    assert [words in f"{finding.message} {finding.hint}" for finding in findings] == [True] * bool(words)


def test_a_match_that_first_hits_a_comment_gets_a_note(repo):
    repo.put("build.cfg", "name = a\n# version = 1.0\nversion = 2.0\n")
    note = only(pin(repo, "a", "1.0", "build.cfg", MATCH=r"`version = (\S+)`").published(), "note")
    assert "in a comment, on line 2" in note.message
    assert pin(repo, "a", "2.0", "build.cfg", MATCH=r"`^version = (\S+)`").published().findings == ()
    assert pin(repo, "a", "1.0", "build.cfg", MATCH=r"`# version = (\S+)`").published().findings == ()


def test_a_finding_names_the_file_that_has_the_version(repo):
    repo.put("package.json", '{"workspaces": ["p/*"], "overrides": {"a": "2.0.0"}}')
    repo.put("p/x/package.json", '{"dependencies": {"a": "^1.0.0", "y": "*"}}')
    repo.put("p/y/package.json", '{"name": "y", "version": "3.0.0"}')
    message = only(pin(repo, "a", "1.0.0", "p/x/package.json").published()).message
    assert message == "the table says a 1.0.0, an override in package.json says 2.0.0"
    assert brief(pin(repo, "y", "3.0.0", "p/x/package.json").published()) == []
    repo.put("package-lock.json", json.dumps({"packages": {"p/x": {}, "p/x/node_modules/a": {"version": "2.0.0"}}}))
    assert "`#p/x`" in only(pin(repo, "a", "2.0.0", "package-lock.json").published()).hint
    assert brief(pin(repo, "a", "2.0.0", "package-lock.json#p/x").published()) == []
    message = only(pin(repo, "a", "1.0.0", "package-lock.json#p/x").published()).message
    assert message == "the table says a 1.0.0, package-lock.json says 2.0.0"


def test_a_file_of_another_repository(repo, forge):
    lib = forge.create("lib").put("requirements.txt", "-r base.txt\n").put("base.txt", "a==1.0\n")
    lib.push()
    repo.put("tallymark.yaml", "repositories: {lib: org/lib}\n")
    assert brief(pin(repo, "a", "1.0", "lib:requirements.txt").published()) == []
    assert brief(repo.check(network="offline")) == ["skip pin PIN-01"]
    lib.put("base.txt", "a==2.0\n").push()
    assert only(repo.check()).message == "the table says a 1.0, lib:base.txt says 2.0"
    repo.call("fix", "--pins")
    assert brief(repo.published()) == []
    assert brief(pin(repo, "a", "2.0", "org/lib:base.txt", MATCH="`==(.+)`").published()) == []
    assert brief(pin(repo, "a", "2.0", "lib:package.json").published()) == FAILS
    forge.bare("lib").rename(forge.folder / "away")
    assert brief(repo.check()) == ["pending pin PIN-01"]


@pytest.mark.parametrize("where", ["gone.txt", "../outside.txt", "git:--upload-pack=x", "nobody:package.json"])
def test_a_pin_that_points_nowhere(repo, where):
    assert brief(pin(repo, "a", "1", where).published()) == FAILS


def test_sha256_pins_the_bytes_as_git_stores_them(repo):
    repo.put(".gitattributes", "*.txt text eol=crlf\n").put("spec.txt", "a\r\n")
    pin(repo, "spec", "1", "spec.txt", SHA256=hashlib.sha256(b"a\n").hexdigest()).git("add", ".")
    assert (brief(repo.check(), "fail"), brief(repo.published())) == ([], [])
    assert only(repo.put("spec.txt", "b\r\n").check(), "fail").actual == hashlib.sha256(b"b\n").hexdigest()


def test_match_or_sha256_decides_alone_in_a_dockerfile(repo):
    repo.put("Dockerfile", "FROM a:3.2\n")
    assert brief(pin(repo, "image", "3.2", "Dockerfile").published()) == FAILS
    assert brief(pin(repo, "image", "3.2", "Dockerfile", MATCH=r"`a:(\S+)`").published()) == []
    digest = hashlib.sha256(b"FROM a:3.2\n").hexdigest()
    assert brief(pin(repo, "image", "1", "Dockerfile", SHA256=digest).published()) == []


def test_a_cell_that_cannot_be_checked_is_a_skip(repo):
    repo.put("requirements.txt", "a==1")
    assert brief(pin(repo, "a", "1", "requirements.txt", COMMIT="abc1234").published()) == ["skip pin PIN-01"]
    assert brief(pin(repo, "a", "1", "requirements.txt", READ="lately").published()) == FAILS


def test_commit_is_compared_with_each_use_that_has_one(repo):
    repo.put(".github/workflows/a.yml", f"- uses: org/act@v2\n- uses: org/act@{SHA} # v2")
    assert brief(pin(repo, "org/act", "v2", ".github/workflows/a.yml", COMMIT=SHA).published()) == []
    assert brief(pin(repo, "org/act", "v2", ".github/workflows/a.yml", COMMIT="b" * 40).published()) == FAILS


def test_a_tag(repo, forge):
    lib = forge.create("lib")
    first = lib.commit()
    lib.git("tag", "--annotate", "--message=x", "v1.9")
    lib.push()
    pin(repo, "lib", "v1.9", "git:org/lib", COMMIT=first[:7]).push()
    assert (brief(repo.check(network="offline")), repo.check().findings) == (["skip pin PIN-01"], ())
    for tag in "v1.10", "v2.0-rc1":
        lib.git("tag", tag)
    lib.push()
    assert "newer tag, v1.10" in only(repo.check(), "note").message
    lib.git("tag", "--force", "v1.9")
    lib.push()
    pin(repo, "lib", "v1.9", "git:org/lib", COMMIT=lib.git("rev-parse", "v1.9")).push()
    assert (brief(repo.check(network="offline")), brief(repo.check())) == (["skip pin PIN-01"], [])
    assert brief(pin(repo, "lib", "v1.9", "git:org/lib", COMMIT=first).published()) == FAILS
    assert "did you mean `v1.10`" in only(pin(repo, "lib", "1.10", "git:org/lib").published()).message
    forge.bare("lib").rename(forge.folder / "away")
    assert brief(repo.check()) == ["pending pin PIN-01"]


@pytest.mark.parametrize(
    ("page", "status", "requests"),
    [
        ("<p>Version <b>v0</b>.2-draft</p>", None, 1),
        ("<b>Version</b><b>v0.2</b><b>Latest</b>", None, 1),
        ([(503, ""), "v0.2"], None, 2),
        ("v0.21 and v0.2.1", "fail", 1),
        ("<a href='v0.2'>v0.3</a><script>v0.2</script><!-- v0.2 -->", "fail", 1),
        ((410, "v0.2"), "fail", 1),
        ((401, "v0.2"), "pending", 1),
        ((429, "v0.2", {"Retry-After": "soon"}), "pending", 2),
    ],
)
def test_a_page(repo, web, page, status, requests):
    web.pages["/spec"] = page
    pin(repo, "spec", "v0.2", f"[the spec]({web.url}/spec)").add(f"See <{web.url}/link>.").push()
    assert brief(repo.check(network="offline")) == ["skip pin PIN-01"]
    assert brief(repo.check()) == [f"{status} pin PIN-01"] * bool(status)
    assert len(web.requests) == requests


def test_match_serves_a_page_that_lists_old_versions(repo, web):
    web.pages["/"] = "<h1>Latest:\n  v0.3</h1><li>v0.2</li>"
    assert only(pin(repo, "spec", "v0.2", web.url, MATCH=r"`Latest: (\S+)`").published()).actual == "v0.3"


def test_a_page_that_is_no_text_is_pinned_by_its_digest(repo, web):
    web.pages["/a.pdf"] = 200, b"\xff\x00", {"Content-Type": "application/pdf"}
    assert brief(pin(repo, "spec", "1", f"{web.url}/a.pdf").published()) == FAILS
    pin(repo, "spec", "1", f"{web.url}/a.pdf", SHA256=hashlib.sha256(b"\xff\x00").hexdigest())
    assert brief(repo.published()) == []


def test_a_page_that_times_out_is_pending(repo, web):
    web.delay = 2
    pin(repo, "spec", "1", web.url).push()
    assert "nothing in 0.2 s" in only(repo.check(only=["pin"], timeout=0.2), "pending").message


def test_an_include_in_a_submodule_matters_only_if_the_version_is_open(repo):
    pin(repo, "a", "1.0", "requirements.txt")
    repo.put("requirements.txt", "-r lib/requirements.txt\na==1.0\n").push()
    (repo.path / "lib").mkdir()
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'a' * 40},lib")
    assert brief(repo.check(only=["pin"])) == []
    repo.put("requirements.txt", "-r lib/requirements.txt\na>=1.0\n")
    assert "outside the repository" in only(repo.check(only=["pin"]), "pending").message
