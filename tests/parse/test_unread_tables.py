import pytest

from kit import table
from tallymark.parse.files import parse_document
from tallymark.parse.unread_tables import report_unread_tables


@pytest.mark.parametrize(
    ("head", "count"),
    [
        ("**Id** ; Fact ; Value ; `Command`", 1),
        ("ID ; COMMAND ; EXPECT", 1),
        ("ID ; SOURCE ; VERSION ; WHERE", 1),
        ("ID ; CLAIM ; DATE ; SOURCE", 1),
        ("ID ; SECTION ; SHA-256", 1),
        ("HASH ; REPOSITORY", 1),
        ("COMMAND ; PURPOSE", 0),
    ],
)
@pytest.mark.parametrize("indent", ["", "    "])
def test_each_kind_of_checked_table_outside_the_record_is_named(head, count, indent):
    text = "!!! note\n\n" + "".join(indent + line for line in table(head, head).splitlines(keepends=True))
    assert len(list(report_unread_tables({"a.mdx": parse_document("a.mdx", text.encode())}, []))) == count
