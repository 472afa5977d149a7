from stating import Page, fail, list_stale, note, package


def put_old_manifests(repo):
    dependencies = {"vue": "^3.4.2", "vite": "~5.1.0", "@sea/charts": "2.0.1"}
    repo.put("package.json", package(engines={"node": ">=20"}, dependencies=dependencies))
    repo.put("pyproject.toml", '[project]\nname = "h"\nrequires-python = ">=3.9"\ndependencies = ["django==4.2.1"]\n')
    repo.put("Cargo.toml", '[package]\nname = "h"\nrust-version = "1.75"\n[dependencies]\ntokio = "1.35"\n')
    return repo.put("go.mod", "module h\n\ngo 1.22.3\n").put("requirements.txt", "flask==2.3.0\n")


def put_new_manifests(repo):
    repo.edit("package.json", "3.4.2", "3.5.0").edit("package.json", "5.1.0", "6.0.2").edit(
        "package.json", "=20", "=22"
    )
    repo.edit("package.json", "2.0.1", "2.0.10").edit("go.mod", "1.22.3", "1.23.0")
    repo.edit("pyproject.toml", "3.9", "3.10").edit("pyproject.toml", "4.2.1", "5.0.3")
    repo.edit("Cargo.toml", "1.75", "1.80").edit("Cargo.toml", "1.35", "1.40")
    return repo.edit("requirements.txt", "2.3.0", "3.0.0")


def check_after_upgrading(repo, page):
    put_old_manifests(repo).put("CLAUDE.md", page.text).commit()
    assert list_stale(repo) == []
    put_new_manifests(repo).commit()
    return list_stale(repo)


def test_toolchains_and_dependencies_at_the_precision_written(blank):
    page = Page(
        "It uses Vue 3.",
        ("| Branch | Needs |\n| - | - |\n| v0.38.x | Go 1.22 |\n| main | Go 1.22.3 |", fail("1.22.3", "1.23.0")),
        ("It uses Vue 3.4.", fail("3.4", "3.5.0")),
        ("It uses Vue v3.4.2.", fail("3.4.2", "3.5.0")),
        ("It uses Vite\n5 for builds.", fail("5", "6.0.2")),
        ("It uses **Vite** 5.", fail("5", "6.0.2")),
        ("It uses Vite 5.x.", fail("5", "6.0.2")),
        ("It uses `@sea/charts` 2.0.1.", fail("2.0.1", "2.0.10")),
        ("It needs Node.js 20 or later.", fail("20", "22")),
        ("It needs Python 3.9+.", fail("3.9", "3.10")),
        ("It needs Python >= 3.9.", fail("3.9", "3.10")),
        ("It needs Go 1.22.", fail("1.22", "1.23.0")),
        ("It needs Rust 1.75.", fail("1.75", "1.80")),
        ("It uses Django 4.2 and Flask 2.3.", fail("4.2", "5.0.3"), fail("2.3", "3.0.0")),
        ("- **Tokio**: 1.35", fail("1.35", "1.40")),
        ("| Tool | Version |\n| --- | --- |\n| Django | 4.2.1 |", fail("4.2.1", "5.0.3")),
        ("```sh\npip install django==4.2.1\n```", fail("4.2.1", "5.0.3")),
        ("```sh\nnpm install vite@5.1.0\n```", fail("5.1.0", "6.0.2")),
        ('```toml\ntokio = "1.35"\n```', fail("1.35", "1.40")),
        ("![Python](https://img.shields.io/badge/python-3.9%2B-blue)", fail("3.9", "3.10")),
        "It needs Go 1.2, Vue 2, Svelte 5 and Python 3.",
    )
    assert check_after_upgrading(blank, page) == page.findings


def test_a_minimum_is_compared_with_the_declared_one(blank):
    manifest = '[project]\nname = "h"\nrequires-python = ">={}"\n'
    blank.put("pyproject.toml", manifest.format("3.9")).put(".python-version", "3.9.2\n")
    blank.put("CLAUDE.md", "It needs Python 3.9+.\n").commit()
    assert list_stale(blank.put(".python-version", "3.13.1\n")) == []
    blank.put(".python-version", "3.9.2\n").put("pyproject.toml", manifest.format("3.8"))
    assert list_stale(blank) == [(1, *fail("3.9", "3.8"))]


def test_what_is_not_the_present(blank):
    page = Page(
        "Python 3.9 was dropped.",
        "It no longer runs on Go 1.22.",
        "The old Vite 5 build was slow.",
        "Generics were added in Go 1.22.",
        "We will pin Django 4.2.",
        "It uses Django 4.2<!--=historic-->.",
        "## Release notes\n\nIt uses Django 4.2.",
        "## Upgrade guide\n\nIt uses Django 4.2.",
        "- 0.3.0: uses Django 4.2",
        "It uses Django 4.2<!--=DRV-01-->.",
        "| ID | VALUE | COMMAND |\n| --- | --- | --- |\n| DRV-01 | 4.2 | `cat version` |",
        ("It uses Django 4.2.", fail("4.2", "5.0.3")),
    )
    assert check_after_upgrading(blank, page) == page.findings


def test_the_version_of_the_project_needs_strong_evidence(blank):
    page = Page(
        ("Harbor 1.5.0 is the one to use.", fail("1.5.0", "1.6.0")),
        ("```sh\nnpm install harbor@1.5.0\n```", fail("1.5.0", "1.6.0")),
        ("![Release](https://img.shields.io/badge/version-1.5.0-green)", fail("1.5.0", "1.6.0")),
        ("**Version:** 1.5.0", fail("1.5.0", "1.6.0")),
        ("These pages describe Harbor 1.5.0.", note("1.5.0", "1.6.0")),
    )
    blank.put("package.json", package(version="1.4.0")).put("README.md", "Harbor 1.4.0 is the one to use.\n").commit()
    blank.put("package.json", package(version="1.5.0")).put("README.md", page.text).commit()
    assert list_stale(blank) == []
    blank.put("package.json", package(version="1.6.0")).commit()
    assert list_stale(blank) == page.findings


def test_the_version_of_the_project_is_stale_once_any_source_moves(blank):
    blank.put("pyproject.toml", '[project]\nname = "harbor"\nversion = "1.5.0"\n')
    blank.put("harbor/__init__.py", '__version__ = "1.5.0"\n').put("package.json", package(version="1.5.0"))
    blank.put("README.md", "Version: 1.5.0\n").commit()
    for path in "pyproject.toml", "harbor/__init__.py", "package.json":
        assert list_stale(blank.edit(path, "1.5.0", "2.0.0")) == [(1, *fail("1.5.0", "2.0.0"))], path
        blank.edit(path, "2.0.0", "1.5.0")
    assert list_stale(blank) == []


def test_a_dependency_that_is_gone_has_no_actual_version(blank):
    blank.put("package.json", package(dependencies={"vue": "3.4.2"})).put("CLAUDE.md", "It uses Vue 3.4.\n").commit()
    blank.put("package.json", package(dependencies={"svelte": "5.0.0"})).commit()
    assert list_stale(blank) == [(1, *fail("3.4"))]


def test_a_line_that_followed_a_release_fails_before_the_next_one_is_committed(blank):
    for version in "1.1.0", "1.2.0":
        blank.put("package.json", f'{{"name": "harbor", "version": "{version}"}}')
        blank.put("README.md", f"The beta is at v{version} today.\n").commit()
    blank.edit("package.json", "1.2.0", "1.3.0")
    assert [finding.status for finding in blank.check(only=["stale"]).findings] == ["fail"]
