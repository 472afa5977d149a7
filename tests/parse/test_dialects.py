"""Links in the Markdown of documentation sites: admonitions, footnotes, MDX and math."""

import pytest

from tallymark.parse.files import find_markdown_errors, parse_document


def list_targets(text, path="a.md"):
    document = parse_document(path, text.encode())
    assert not list(find_markdown_errors(document))
    assert all(document.source.text[link.span.start] in "[!<h" for link in document.links)
    return [link.target for link in document.links]


@pytest.mark.parametrize(
    "text",
    [
        "!!! note\n\n    See [a](x).\n\n        [code](no)\n\n    ```\n    [code](no)\n    ```",
        'Text\n???+ tip "Title"\n\t- one\n\n\t- [a](x)\n\nText\n\n    [code](no)',
        '=== "One"\n\n    !!! note\n\n        [a][b]\n\n=== "Two"\n\n    [b]: x',
        "- item\n\n    !!! warning\n\n        [a](x)\n\n- item",
        "> !!! note\n>\n>     [a](x)",
        "[^1]: [a](x)",
        "[^1]: One [a\n    b](x)",
        "[^1]: One\n    line.\n\n    Two [a](x)\n\n[^2]: word",
        "[^1]:\n    - [a](x)",
        '<source srcset="x 2x">',
        "$f[i](no)$, \\(g[j](no)\\) and $$h[k](no)$$ [a](x)",
        "$$\nf[i](no)\n+ g[j](no)\n\nh[k](no)\n$$\n\n[a](x)",
        "From $5 [a](x) to $6",
        "`$` [a](x) `$`",
        "Costs $$\n\n[a](x)\n\nCosts $$",
        "[https://example.com/no](x)",
        '<a href="x">https://example.com/no</a>',
    ],
)
def test_the_one_link_of_a_text(text):
    assert list_targets(text) == ["x"]


def test_each_image_of_a_srcset():
    assert list_targets('<img srcset="a.png, b,c.png 2x,\n d.png 640w">') == ["a.png", "b,c.png", "d.png"]


@pytest.mark.parametrize(
    "text",
    [
        "---\ntitle: A\n---\nimport A from './a'\nexport const b = c[0](no)\n\n[a](x)",
        "<Tabs>\n  <Tab>\n    ```js\nc[0](no)\n\n    ```\n      [a](x)\n  </Tab>\n</Tabs>",
        "<div>\n[a](x)\n</div>",
        '<Card title="A"\n    href="x" />\n<img src={logo} /> <Snippet src="no" />',
        "{/* [a](no)\n\n[b](no) */}\n\nText {/* [c](no) */} [a](x)",
        "{/* [c](no) */} [a](x)",
        "We\nimport [a](x)",
    ],
)
def test_the_one_link_of_an_mdx_text(text):
    assert list_targets(text, "a.mdx") == ["x"]
