import pytest

from tallymark.syntax.version_names import has_version
from tallymark.util import values
from tallymark.util.globs import filter_by_globs
from tallymark.util.numerals import parse_trailing_number


@pytest.mark.parametrize(
    ("text", "normal"), [(" 1,774 ", "1774"), ("1\u202f774 rows", "1774 rows"), ("1,2", "1,2"), ("1.10", "1.10")]
)
def test_only_thousands_separators_are_dropped(text, normal):
    assert values.normalize_value(text) == normal


@pytest.mark.parametrize(
    ("text", "version", "held"),
    [
        ("v0.2-draft", "v0.2", True),
        ("It is v0.2.", "0.2", True),
        ("版本v0.2已发布", "v0.2", True),
        ("버전0.2를", "0.2", True),
        ("v0.21", "v0.2", False),
        ("v0.2.1", "v0.2", False),
        ("10.2 and 1.0.2 and 0.2b1", "0.2", False),
    ],
)
def test_versions_match_whole(text, version, held):
    assert has_version(text, version) is held


@pytest.mark.parametrize(
    "form", ["2026-07-{}", "July {}, 2026", "{} July 2026", "2026.07.{}", "{}/07/2026", "07/{}/2026"]
)
def test_dates_as_people_write_them(form):
    assert values.has_date(form.format(31))
    assert not values.has_date(form.format(32))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("holds 15", "15"),
        ("1,005", "1005"),
        ("0.5", "0.5"),
        ("from 3-5", "5"),
        ("it is -5", "-5"),
        ("40%", "40"),
        ("Twenty-Five", "25"),
        ("one hundred and five", "105"),
        ("two thousand three hundred", "2300"),
        ("cats and five", "5"),
        ("someone", None),
        ("E5", None),
    ],
)
def test_the_number_that_prose_ends_with(text, value):
    numeral = parse_trailing_number(text)
    assert (numeral and numeral.value) == value


@pytest.mark.parametrize(
    ("glob", "found"),
    [
        ("*.md", ["a.md", ".b.md"]),
        ("d/*", ["d/c.md"]),
        ("./d/**", ["d/c.md", "d/e/f.md", "d/e/g.py"]),
        ("**/*.md", ["a.md", ".b.md", "d/c.md", "d/e/f.md"]),
        ("d/**/[fg].p?", ["d/e/g.py"]),
        ("d/e", ["d/e/f.md", "d/e/g.py"]),
        ("a", []),
    ],
)
def test_only_two_stars_cross_folders(glob, found):
    assert filter_by_globs([glob], ["a.md", ".b.md", "d/c.md", "d/e/f.md", "d/e/g.py"]) == found
