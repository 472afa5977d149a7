import pytest

from kit import brief
from tallymark.diff.moved_lines import LineLocator


def list_moves(repo):
    return [(f.expected, f.actual) for f in repo.check(only=["link"]).findings if "is now at" in f.message]


@pytest.mark.parametrize(
    ("old", "new", "lines", "moved"),
    [
        ("abcd", "xabcd", (2,), (3,)),
        ("abcd", "xxabcd", (2, 3), (4, 5)),
        ("abcd", "xabycd", (2, 3), (3, 5)),
        ("abcd", "abcdx", (2, 3), ()),
        ("abcd", "abycd", (2, 3), ()),
        ("abcd", "aycd", (2,), ()),
        ("ab}cd}ef", "xab}cd}ef", (6,), (7,)),
        ("ab}cd}ef", "ab}cdyef", (6,), ()),
        ("abcd", "xabcd", (9,), ()),
    ],
)
def test_where_lines_are_now(old, new, lines, moved):
    assert LineLocator(list(old), list(new)).find_new_lines(lines) == moved


def test_a_link_is_followed_from_the_commit_that_wrote_it(repo, forge):
    text = "# A guide to the code\n\nSee [y](/src/b.py#L2) and https://github.com/org/log/blob/main/src/b.py#L1-L2.\n"
    repo.put("a.md", text).push()
    assert list_moves(repo) == []
    repo.put("src/b.py", "import os\r\n\r\nx = 2\r\n    y = 3\r\n")
    moves = [("L2", "L4"), ("L1-L2", "L3-L4")]
    assert list_moves(repo) == moves
    repo.edit("a.md", "See", "Read").commit()
    repo.git("mv", "a.md", "b.md")
    repo.add("[os](src/b.py#L1)", "b.md").push()
    assert (list_moves(repo), brief(repo.check())) == (moves, [])
    assert list_moves(forge.clone("log", "--depth=1")) == []
    repo.edit("b.md", "b.py#L2", "b.py#L4")
    assert list_moves(repo) == moves[1:]


def test_a_link_past_the_end_still_fails_and_a_merge_did_not_write_it(repo, forge):
    repo.push()
    repo.git("switch", "--quiet", "--create", "topic")
    repo.put("a.md", "[y](src/b.py#L2)\n").commit()
    repo.git("switch", "--quiet", "main")
    repo.put("src/b.py", "y = 3\n").commit()
    repo.git("merge", "--quiet", "--no-edit", "topic")
    assert (brief(repo.published()), list_moves(repo)) == (["fail link"], [("L2", "L1")])
    assert brief(forge.clone("log", "--filter=blob:none").check(only=["link"])) == ["fail link"]
