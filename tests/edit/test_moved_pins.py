"""`fix --pins` moves pins to what their files say, and plain `fix` does not."""

import pytest

from kit import brief, table

HEAD = "ID ; SOURCE ; VERSION ; WHERE ; MATCH ; COMMIT"
README = """\
It uses [flask {0}](https://a.example/{0})<!--=PIN-01--> and Node {1}<!--=PIN-02-->.

<!--=PIN-01 in "flask=={{}}"-->
```sh
pip install flask=={0}
```
"""


def pins(*rows):
    return table(HEAD, *(f"PIN-0{number} ; {row}" for number, row in enumerate(rows, 1)))


def sources(flask, node):
    return pins(
        f"flask ; **[{flask}](https://a.example/{flask})** ; requirements.txt ; - ; -",
        f"node ; `{node}` ; .nvmrc ; - ; -",
    )


@pytest.fixture
def bumped(repo):
    """A record whose pins held, after a bot has raised both versions."""
    repo.put("AGENTS.md", sources("3.0.0", "20")).put("README.md", README.format("3.0.0", "20"))
    repo.put("requirements.txt", "flask==3.0.0\n").put(".nvmrc", "v20.11.1\n").push()
    repo.put("requirements.txt", "flask==3.1.0\n").put(".nvmrc", "v22.1.0\n").push()
    return repo


def test_pins_move_with_their_markers_only_when_asked(bumped):
    before = bumped.files()
    assert "run `tallymark fix --pins` to write 3.1.0" in bumped.call("fix", exit=1).out
    assert "+pip install flask==3.1.0" in bumped.call("fix", "--pins", "--dry-run").out
    assert bumped.files() == before
    assert "pin PIN-02: 20 -> 22" in bumped.call("fix", "--pins").out
    assert (bumped.read("AGENTS.md"), bumped.read("README.md")) == (
        sources("3.1.0", "22"),
        README.format("3.1.0", "22"),
    )
    assert brief(bumped.published()) == []


def test_only_the_named_pin_moves(bumped):
    bumped.call("fix", "--pins", "PIN-02", exit=1)
    assert (bumped.read("AGENTS.md"), bumped.read("README.md")) == (
        sources("3.0.0", "22"),
        README.format("3.0.0", "22"),
    )


def test_a_marker_that_is_already_new_is_left_alone(bumped):
    bumped.put("README.md", README.format("3.1.0", "22"))
    assert "README.md" not in bumped.call("fix", "--pins").out
    bumped.git("checkout", "AGENTS.md")
    assert "no failure left" in bumped.call("fix", "--pins", "--dry-run").err


def test_a_commit_and_a_match_move_too(repo):
    def write(version, commit):
        return pins(f"a/b ; {version} ; action.yml ; - ; {commit}", f"c ; {version} ; c.cfg ; `c = (\\S+)` ; -")

    repo.put("action.yml", f"- uses: a/b@{'b' * 40} # v2.0\n").put("c.cfg", "c = v2.0\n")
    repo.put("SOURCES.md", write("v1.0", "a" * 8)).push()
    repo.call("fix", "--pins")
    assert repo.read("SOURCES.md") == write("v2.0", "b" * 8)


def test_what_is_not_sure_is_left(repo, web):
    web.pages["/"] = "Latest: 2.0"
    rows = pins(
        f"page ; 1.0 ; {web.url} ; `Latest: (\\S+)` ; -",
        "commented ; 1.0 ; c.cfg ; `c = (\\S+)` ; -",
        "markup ; 1.0 ; c.cfg ; `d = (\\S+)` ; -",
        "a/b ; v1 ; action.yml ; - ; abcdef1",
    )
    repo.put("c.cfg", "# c = 0.9\nc = 2.0\nd = <b>2|0\n").put("action.yml", "- uses: a/b@v2\n")
    repo.put("SOURCES.md", rows).push()
    assert "nothing to fix, 4 failures left" in repo.call("fix", "--pins", exit=1).out


def test_each_package_moves_its_own_pin(repo):
    lock = "importers:\n  p/x: {dependencies: {a: 2.0.0}}\n  p/y: {dependencies: {a: 1.0.0}}\n"
    text = pins("a ; 1.0.0 ; ../../pnpm-lock.yaml ; - ; -") + "\nIt has 1.0.0<!--=PIN-01-->.\n"
    repo.put("pnpm-lock.yaml", lock).put("p/x/AGENTS.md", text).put("p/y/AGENTS.md", text).push()
    repo.call("fix", "--pins")
    assert (repo.read("p/x/AGENTS.md"), repo.read("p/y/AGENTS.md")) == (text.replace("1.0.0", "2.0.0"), text)
