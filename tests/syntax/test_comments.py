import pytest

from tallymark.syntax.comments import find_comment_around


@pytest.mark.parametrize(
    ("path", "text", "opening"),
    [
        ("a.toml", "a = 1  # it's HERE", "#"),
        ("a.toml", '# why\na = "b # HERE"', None),
        ("a.sh", "curl https://a.example/#HERE", None),
        ("a.sh", "#!/usr/bin/HERE", None),
        ("Makefile", "# HERE", "#"),
        ("a.h", "#define VERSION HERE", None),
        ("a.js", "/* a\n * HERE */", "/*"),
        ("a.js", "/* a */ b = '//' + HERE", None),
        ("a.gradle", "a 'b' // HERE", "//"),
        ("pom.xml", "<a>it's</a><!--\nHERE -->", "<!--"),
        ("a.md", "# Version HERE", None),
        ("a.sql", "-- HERE", "--"),
        ("a.ini", "; HERE", ";"),
    ],
)
def test_a_comment_is_known_by_the_kind_of_file(path, text, opening):
    comment = find_comment_around(path, text, text.index("HERE"))
    assert (comment and comment["opening"]) == opening
