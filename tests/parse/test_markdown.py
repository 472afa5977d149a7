"""Seeded properties of source positions, and GitHub's anchors."""

import itertools
import random
import re

import pytest

from tallymark.parse import inlines
from tallymark.parse.files import parse_document


class Author:
    """Writes nested Markdown in which each word is unique and says what it is, such as `code12z`."""

    def __init__(self, seed):
        self.random, self.serial = random.Random(seed), itertools.count()

    def word(self, kind):
        return f"{kind}{next(self.serial)}z"

    def line(self):
        forms = [
            lambda: self.word("seen"),
            lambda: f"é😀\u2028 {self.word('seen')}",
            lambda: f"**{self.word('seen')}**",
            lambda: f"`{self.word('code')}`",
            lambda: f"`` {self.word('code')} ` ``",
            lambda: f"[{self.word('seen')}]({self.word('link')})",
            lambda: f'![*{self.word("seen")}*](<{self.word("link")}> "title")',
            lambda: f"<!-- {self.word('hidden')} -->",
        ]
        return " ".join([self.word("seen"), *(self.random.choice(forms)() for _ in range(self.random.randint(0, 3)))])

    def block(self, depth):
        kind = self.random.choice(
            ["text", "heading", "setext", "fence", "comment", "table"] + ["list", "quote"] * depth
        )
        if kind == "text":
            return [self.line() + self.random.choice(["", " ", "\t"]) for _ in range(self.random.randint(1, 3))]
        if kind == "heading":
            return [
                f"{'#' * self.random.randint(1, 6)}  {self.word('head')} {self.line()}{self.random.choice(['', ' ##'])}"
            ]
        if kind == "setext":
            return [f"{self.word('head')} {self.line()}", "==="]
        if kind == "fence":
            return ["```", f"# {self.word('hidden')}", "", f"[a]({self.word('hidden')})", "```"]
        if kind == "comment":
            return ["<!--", "", f"# {self.word('hidden')}", "-->"]
        if kind == "table":
            return [f"| {self.word('cell')} | {self.word('cell')} {self.line()} |", "|-|-|", f"{self.word('cell')} |"]
        if kind == "quote":
            return [f"> {line}" for line in self.blocks(depth - 1)]
        marker, lines = self.random.choice(["- ", "*   ", "1. "]), []
        for _ in range(self.random.randint(1, 3)):
            first, *rest = self.blocks(depth - 1)
            opening = (
                [marker + first]
                if self.random.random() < 0.9 or len(marker) > 3
                else [marker, " " * len(marker) + first]
            )
            lines += [*opening, *(" " * len(marker) + line for line in rest)]
        return [*lines, "", "***"]

    def blocks(self, depth):
        return [line for _ in range(self.random.randint(1, 3)) for line in (*self.block(depth), "")][:-1]


@pytest.mark.parametrize("seed", range(10))
def test_everything_is_found_at_its_true_line_and_column(seed):
    for round in range(25):
        author = Author(seed * 1000 + round)
        lines = author.blocks(3)
        ending, bom = author.random.choice(["\n", "\r\n"]), author.random.choice(["", "\ufeff"])
        document = parse_document("a.md", (bom + ending.join(lines) + author.random.choice(["", ending])).encode())
        truth = {
            match[0]: (number, match.start() + 1)
            for number, line in enumerate(lines, 1)
            for match in re.finditer(r"[a-z]+\d+z", line)
        }

        def words(kind, truth=truth):
            return {word: place for word, place in truth.items() if word.startswith(kind)}

        def at(offset, document=document):
            return document.source.to_place(offset)[1:]

        in_prose = {match[0]: at(match.start()) for match in re.finditer(r"[a-z]+\d+z", document.prose)}
        assert in_prose == words(("seen", "code", "head", "cell"))
        assert {heading.text.split()[0]: at(heading.start) for heading in document.headings} == words("head")
        cells = [cell for table in document.tables for row in (table.head, *table.rows) for cell in row.cells]
        assert {cell.raw.split()[0]: at(cell.start) for cell in cells} == words("cell")
        text = document.source.text
        assert [text[slice(*span)].strip("` ") for span in document.code_spans] == list(words("code"))
        assert [link.target for link in document.links] == list(words("link"))
        for link in document.links:
            assert re.fullmatch(rf'!?\[[^]]*\]\(<?{link.target}(> "title")?\)', text[slice(*link.span)])


@pytest.mark.parametrize("seed", range(5))
def test_any_text_gives_prose_of_the_same_shape_and_ordered_blocks(seed):
    pieces = [
        "\n",
        "\n",
        "\n\n",
        "- ",
        "> ",
        "2. ",
        "    ",
        "\t",
        "```",
        "# ",
        "|",
        "---",
        "a",
        "`",
        "[",
        "](x)",
        "<!--",
        "-->",
    ]
    pieces += ["<div>", "=", " ", "\u00a0", "[a]: b", "\x0c", "http://a"]
    choose = random.Random(seed)
    for _ in range(600):
        document = parse_document("a.md", "".join(choose.choices(pieces, k=choose.randint(1, 30))).encode())
        text = document.source.text
        assert list(map(len, document.prose.split("\n"))) == list(map(len, text.split("\n"))), text
        assert all(one.end <= other.start for one, other in itertools.pairwise(document.blocks)), text
        assert all(text[start] == text[end - 1] == "`" for start, end in document.code_spans), text


@pytest.mark.parametrize("seed", range(3))
def test_the_quick_inline_search_agrees_with_mistune(seed):
    pieces = ["`", "`a`", "` a `", "[", "]", "[a](b.md#c)", "(", ")", "!", " ", "a", "\\", "<b>", "\n", "%20", "*"]
    choose = random.Random(seed)

    def gist(found):
        return [(token["type"], token.get("raw"), token.get("attrs", {}).get("url"), *at) for token, *at in found]

    for _ in range(3000):
        text = "".join(choose.choices(pieces, k=choose.randint(1, 8)))
        assert gist(inlines.find_inlines(text, {})) == gist(inlines.find_inlines_with_mistune(text, {})), text


@pytest.mark.parametrize(
    ("heading", "anchor"),
    [
        ("E1. The *cause* — `a_b()`", "e1-the-cause--a_b"),
        ("🚀 Launch", "-launch"),
        ("Größe & Maß", "größe--maß"),
        ("हिन्दी x²", "हिन्दी-x"),
        ("[A link](x.md) &amp; <b>bold</b>", "a-link--bold"),
        ("_Emphasis_ but snake_case", "emphasis-but-snake_case"),
    ],
)
def test_anchors_follow_github(heading, anchor):
    assert parse_document("a.md", f"## {heading}\n".encode()).anchors == {anchor}


def test_repeated_headings_are_numbered_past_those_that_exist():
    document = parse_document("a.md", b"# B\n# B-1\n# B\n# B\n")
    assert [heading.anchor for heading in document.headings] == ["b", "b-1", "b-2", "b-3"]


def test_front_matter_is_no_heading_but_a_rule_hides_no_entry():
    assert not parse_document("a.md", b"---\ntitle: x\n---\ntext\n").headings
    assert parse_document("a.md", b"---\n### E1. One\nStatus: x\n\n---\n").headings[0].text == "E1. One"


def test_a_line_of_spaces_ends_a_paragraph():
    assert not parse_document("a.md", b"text\n      \n---\n").headings
