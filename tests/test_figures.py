"""Rounded figures, tolerances and exponents, in `check` and in `fix`."""

import random
from decimal import Decimal

import pytest

from kit import brief, only
from tallymark.syntax.figures import Quantity, parse_quantity, read_figures

# The old value, a text that holds for it, the new value, and the text after `fix`. `@` is the marker.
FIGURES = [
    ("0.83251", "0.833@", "0.7", "0.700@"),
    ("0.83251", "**83.3%**@", "0.9", "**90.0%**@"),
    ("83.251", "83.3 %@", "90", "90.0 %@"),
    ("0.83251", "83@%", "0.05", "5@%"),
    ("0.83251", "$83.3\\%$@", "0.9", "$90.0\\%$@"),
    ("0.83251", "83,3 %@", "0.9", "90,0 %@"),
    ("0.83251", ".83@", "0.9", ".90@"),
    ("0.83251", "a top-1 score of 0.83 F1@", "1", "a top-1 score of 1.00 F1@"),
    ("7654321", "7.7 million@", "12000000", "12.0 million@"),
    ("7654321", "7.7@M rows", "12000000", "12.0@M rows"),
    ("7654321", "eight million@", "12000000", "twelve million@"),
    ("7654321", "$7,654,321.00@", "12000000.5", "$12,000,000.50@"),
    ("7654321", "7.654.321,0 €@", "12000000.5", "12.000.000,5 €@"),
    ("7654321", "7 654 321@", "12000000", "12 000 000@"),
    ("7654", "7.7k tokens/s@", "9000", "9.0k tokens/s@"),
    ("512", "512B@", "640", "640B@"),
    ("7.1e9", "7B@", "1.3e10", "13B@"),
    ("20.5", "21×@", "8.2", "8×@"),
    ("20.5", "20ms@", "8.5", "9ms@"),
    ("-3.21", "−3.2@", "4", "4.0@"),
    ("3.21", "+3.2 points@", "-4", "-4.0 points@"),
    ("0.000123", "1.2e-04@", "0.0000999", "1.0e-04@"),
    ("1.23e-4", "1.2×10⁻⁴@", "5e-12", "5.0×10⁻¹²@"),
    ("1.23e-4", "$1.2 \\times 10^{-4}$@", "0.05", "$5.0 \\times 10^{-2}$@"),
    ("2", "2 (Table 2)@", "3", "3 (Table 2)@"),
    ("0.85", "0.85<sup>2</sup>[^1]@", "0.91", "0.91<sup>2</sup>[^1]@"),
    ("0.05", "5%@", "0.62", "62%@"),
    ("0.947", "94.7%@", "95.12", "95.1%@"),
    ("12.51ms", "12.5 ms@", "14ms", "14.0 ms@"),
    ("0.31", "12.5 ± 0.3@", "0.52", "12.5 ± 0.5@"),
]


def bind(repo, value, *texts, stated=None, name="README.md"):
    repo.put("r.json", f'{{"v": {value}}}').claim(stated or value, "tallymark get r.json v")
    return repo.put(name, "".join(f"It is {text}.\n\n".replace("@", "<!--~DRV-01-->") for text in texts))


def test_each_figure_holds_and_keeps_its_form(repo):
    def write(column):
        values = {f"v{number}": row[column] for number, row in enumerate(FIGURES)}
        return repo.put("r.json", str(values).replace("'", '"'))

    def format_text(column):
        return "".join(f"- It is {row[column]}\n".replace("@", f"<!--~DRV-{n}-->") for n, row in enumerate(FIGURES))

    rows = "".join(f"| DRV-{n} | {row[0]} | `tallymark get r.json v{n}` |\n" for n, row in enumerate(FIGURES))
    write(0).put("AGENTS.md", f"| ID | VALUE | COMMAND |\n| - | - | - |\n{rows}").put("README.md", format_text(1))
    assert brief(repo.published()) == []
    assert len(brief(write(2).published(only=["marker"]))) == len(FIGURES)
    assert "83.3% -> 90.0%" in repo.call("fix").out
    assert repo.read("README.md") == format_text(3)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("0.83251", "0.832"),
        ("0.83251", "0.8330"),
        ("1.2", "1.2M"),
        ("1.2", "1.2 million"),
        ("1200000", "1.2 MB"),
        ("0.5%", "50%"),
        ("12s", "12 ms"),
    ],
)
def test_a_wrong_figure(value, text):
    assert not any(figure.is_rounding_of(parse_quantity(value)) for figure in read_figures(text, ""))


def test_what_is_written_for_a_number_is_a_rounding_of_it():
    chance = random.Random(3)
    for _ in range(2000):
        text = chance.choice(["1.5", "12%", "0,25", "1,234.5 ms", "-$3.00", "2.5M", "1.25e-3", "4×10⁵", "+7 pp"])
        value = Quantity(Decimal(chance.randint(-(10**6), 10**6)).scaleb(chance.randint(-8, 4)))
        (figure,) = read_figures(text, "")
        new_text = text.replace(figure.text, figure.format_number(figure.list_scaled_values(value)[0]))
        assert any(new.is_rounding_of(value) for new in read_figures(new_text, "")), (text, value, new_text)


@pytest.mark.parametrize(
    ("value", "text", "reason"),
    [
        ("12500", "12.5 s@", "another unit"),
        ("0.947", "94.7@", "another unit"),
        ("12.5", "12.5 ± 3.0@", "one part of a longer figure"),
        ("0.62", "5%@", "far from the value in each scale"),
        ("0.4", "0.5 (0.1)@", "one part of a longer figure"),
        ("0.0034", "p < 0.001@", "is a limit"),
        ("22", "21st@", "ordinal"),
        ("-3.2", "lower by 3.2@", "its sign in words"),
    ],
)
def test_fix_leaves_what_may_be_another_quantity(repo, value, text, reason):
    before = bind(repo, value, text).push() and repo.files()
    assert reason in repo.call("fix", exit=1).out
    assert repo.files() == before


def test_fix_does_not_round_a_value_to_nothing(repo):
    bind(repo, "0.004", "0.95@", stated="0.95").push()
    assert "would be `0.00` at this precision" in repo.call("fix", exit=1).out


def test_a_marker_that_can_round_nothing(repo):
    assert "no number before it" in only(bind(repo, "3", "very high@").published()).message
    assert "no number that can be rounded" in only(repo.put("r.json", '{"v": "x"}').check(only=["marker"])).message


def test_an_exact_marker_on_a_rounded_figure_names_the_other(repo):
    bind(repo, "0.94736", "94.7%<!--=DRV-01-->")
    assert "`<!--~DRV-01-->`" in only(repo.published()).hint


def test_a_template_binds_a_rounded_figure(repo):
    bind(repo, "0.94736").put("README.md", '<!--~DRV-01 in "f1-{}%25"-->\n![](https://example.com/f1-94.7%25-blue)\n')
    assert brief(repo.published()) == []
    repo.put("r.json", '{"v": 0.96}').call("fix")
    assert "f1-96.0%25-blue" in repo.read("README.md")


def test_a_comment_that_opens_with_a_tilde_is_no_marker(repo):
    bind(repo, "1").put("README.md", "<!--~ Licensed to all -->\n\n<!--~~~~~~-->\n\nA<!--~-->\n")
    assert repo.published().checked["markers"] == 0


@pytest.mark.parametrize(
    ("name", "marker"),
    [("a.mdx", "{/*~DRV-01*/}"), ("a.mdx", "<!--~DRV-01-->"), ("a.qmd", "<!--~DRV-01-->"), ("a.Rmd", "<!--=DRV-01-->")],
)
def test_markers_in_other_kinds_of_document(repo, name, marker):
    text = f"It is 0.5{marker}, `7{marker}`.\n\n| a |\n| - |\n| 0.5{marker} |\n\n```{{r}}\n9{marker}\n```\n"
    links = "" if name.endswith("mdx") else "\n![plot](a_files/plot.png)\n"
    report = bind(repo, "0.5").put(name, text + links).published()
    assert (brief(report), report.checked["markers"]) == ([], 2)
    repo.put("r.json", '{"v": 0.7}').call("fix")
    assert repo.read(name) == text.replace("0.5", "0.7") + links


@pytest.mark.parametrize(
    ("bound", "inside", "outside"),
    [
        ("12.5 ± 0.5", "13", "13.01"),
        ("-20 +/- 5%", "-19", "-21.5"),
        ("1e-3 ± 10%", "1.1e-3", "0"),
        ("<1e-3", "5e-4", "1"),
    ],
)
def test_a_bound(repo, bound, inside, outside):
    assert brief(bind(repo, inside, stated=bound).published()) == []
    repo.put("r.json", f'{{"v": {outside}}}').push()
    assert "move the bound" in repo.call("fix", exit=1).out


def test_markers_of_a_tolerance_bind_what_it_states(repo):
    bind(repo, "12.9", "13 ms@", "12.5<!--=DRV-01-->", "12.5 ± 0.5<!--=DRV-01-->", stated="12.5 ± 0.5")
    assert brief(repo.published()) == []


def test_fix_does_not_take_a_tolerance_away(repo):
    bind(repo, "12.6", stated="12.5 ± 0.5 ms").push()
    assert "would lose its tolerance" in repo.call("fix", exit=1).out


def test_a_command_that_prints_a_spread_is_compared_as_text(repo):
    bind(repo, '"12.5 ± 0.3"', "12.5 ± 0.3<!--=DRV-01-->", stated="12.5 ± 0.3").push()
    repo.put("r.json", '{"v": "12.6 ± 0.2"}').call("fix")
    assert "12.6 ± 0.2<" in repo.read("README.md")


@pytest.mark.parametrize(
    ("new", "is_looser"), [("10 ± 2", True), ("20 ± 10%", False), ("11 ± 1", False), (">= 9", True)]
)
def test_a_wider_tolerance_is_a_weaker_check(repo, new, is_looser):
    bind(repo, "10", stated="10 ± 1").push()
    report = repo.edit("AGENTS.md", "10 ± 1", new).check(only=["append-only"])
    assert any("looser" in finding.message for finding in report.findings) == is_looser


def test_exponents_in_calc(repo):
    bind(repo, "2e-12", stated="2E-12").commit()
    answers = {"DRV-01 * 1e12": "2", "1.5e3 + 1": "1501", "DRV-01 / 4": "0.0000000000005", "1e2": "100", "0": "0"}
    assert {text: repo.call("calc", text).out.strip() for text in answers} == answers
    assert brief(repo.check(only=["claim"])) == []
