import random

import pytest
import yaml

from tallymark.model.document import SourceText
from tallymark.model.errors import CheckError
from tallymark.parse.yaml_text import _parse_flat_mapping, read_yaml, to_plain_data


def read(text):
    return read_yaml(SourceText("x.yaml", text))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a:\tb\t\n", "b"),
        ("a: b\t# why\n\t\n", "b"),
        ("a: b\tc\n", "b\tc"),
        ("a: 'b\tc'\n", "b\tc"),
        ("a: [\n\tb,\tc\n]\n", ["b", "c"]),
        ("a: |\n  b\n  \tc\n", "b\n\tc\n"),
    ],
)
def test_a_tab_is_white_space(text, value):
    assert to_plain_data(read(text)) == {"a": value}


def test_a_tab_is_no_indent():
    with pytest.raises(CheckError, match="bad YAML"):
        read("a:\n\tb: c\n")


def test_flat_lines_are_read_as_pyyaml_reads_them():
    chance, read_flat = random.Random(7), 0
    pieces = ["a", "b c", "é", "1.10", " ", "-", ", ", "'", '"', "%", "(x)", "#", " #", ": ", "[", "&", "=", "/"]
    for _ in range(3000):
        keys = chance.choices(["a", "Caught by", "x-1", "b ", "_"], k=chance.randint(1, 2))
        text = "".join(f"{key}: {''.join(chance.choices(pieces, k=chance.randint(1, 3)))}\n" for key in keys)
        try:
            ours = read(text)
        except CheckError:
            continue
        assert to_plain_data(ours) == yaml.load(text, yaml.BaseLoader), text
        assert ours == read(text + "# A comment takes the long way.\n") or text.endswith((": \n", "  \n")), text
        read_flat += _parse_flat_mapping(text, 0) is not None
    assert read_flat > 200
